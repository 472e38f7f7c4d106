"""Agreement with lifelines and scikit-survival. python -m benchmarks.survival.agreement"""

from typing import Any

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter
from sksurv import metrics
from sksurv.util import Surv

import glassformer as gf
from benchmarks.common import show
from benchmarks.survival.studies import load_study
from glassformer.families.survival.accuracy import brier_times


def simulated(late: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Times in whole months, so that hundreds are tied."""
    rng, n = np.random.default_rng(0), 20_000
    X = pd.DataFrame({"arm": rng.choice(list("abc"), n), "stage": rng.choice(list("wxyz"), n)})
    score = 0.5 * (X["arm"] == "b") + X["stage"].map({"w": 0, "x": 0.3, "y": 0.8, "z": 1.5})
    event, end = 40 * rng.exponential(np.exp(-score)), rng.uniform(0, 60, n)
    y = pd.DataFrame({"time": np.ceil(np.minimum(event, end)), "event": event <= end})
    if not late:
        return X, y
    X["entry"] = rng.integers(0, 12, n) * (rng.random(n) < 0.6)
    return X[X["entry"] < y["time"]], y[X["entry"] < y["time"]]


def levels_of(study: str, names: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    X, y = load_study(study)
    return X[names].map("level {}".format), y


def _baseline_with_entry(
    ratio: np.ndarray, entry: pd.Series, y: pd.DataFrame, times: np.ndarray
) -> np.ndarray:
    """Breslow's, by its definition. lifelines' own counts a row as at risk before its entry."""
    steps, events = np.unique(y["time"][y["event"]], return_counts=True)
    at_risk = np.array([ratio[(entry < step) & (step <= y["time"])].sum() for step in steps])
    return (steps <= times[:, None]) @ (events / at_risk)


def beside_lifelines(model: Any, X: pd.DataFrame, y: pd.DataFrame) -> dict[str, float]:
    """The largest gaps: as shares of a hazard ratio or a band's end, and in a survival curve."""
    design = pd.get_dummies(X, prefix_sep="=", drop_first=True).astype(float)
    peer = CoxPHFitter().fit(design.join(y), "time", "event", entry_col=model.entry)
    gaps = []
    for column, expected in peer.confidence_intervals_.assign(ratio=peer.params_).iterrows():
        name, level = column.split("=", 1)
        found = model.effect(name, reference=X[name].min()).loc[level, ["lower", "upper", "effect"]]
        gaps.append(np.abs(np.expm1(found.to_numpy() - expected.to_numpy())))
    times, kinds = np.quantile(y["time"], [0.1, 0.3, 0.5, 0.7, 0.9]), ~design.duplicated()
    curves = model.predict_survival(X[kinds], times).to_numpy()
    if model.entry is None:
        gap = np.abs(curves - peer.predict_survival_function(design[kinds], times).to_numpy().T)
    else:
        ratio = peer.predict_partial_hazard(design).to_numpy()
        hazard = _baseline_with_entry(ratio, X[model.entry], y, times)
        gap = np.abs(curves - np.exp(-np.outer(ratio[kinds], hazard)))
    return {"ratio": np.max(gaps, 0)[2], "band": np.max(gaps, 0)[:2].max(), "survival": gap.max()}


def beside_scikit_survival(model: Any, X: pd.DataFrame, y: pd.DataFrame) -> dict[str, float]:
    outcome, found = Surv.from_arrays(y["event"] > 0, y["time"]), model.evaluate(X, y).iloc[0]
    ranking = metrics.concordance_index_censored(outcome["event"], y["time"], model.predict(X))[0]
    times = brier_times(y.to_numpy(float), np.ones(len(y)))
    brier = metrics.integrated_brier_score(
        outcome, outcome, model.predict_survival(X, times), times
    )
    return {
        "concordance": abs(found["concordance"] - ranking),
        "Brier": abs(found["integrated_brier"] - brier),
    }


def main() -> None:
    cases = {
        "ties": simulated(late=False),
        "ties and late entry": simulated(late=True),
        "rotterdam": levels_of("rotterdam", ["size", "grade", "meno"]),
        "nafld": levels_of("nafld", ["male"]),
    }
    gaps = {}
    for case, (X, y) in cases.items():
        for kind in gf.GAMformerSurvival, gf.NAMformerSurvival:
            entry = "entry" if "entry" in X else None
            model = kind(entry=entry, pairs=0, random_state=0).fit(X, y)
            measures = {} if entry else beside_scikit_survival(model, X, y)
            gaps[case, kind.__name__] = beside_lifelines(model, X, y) | measures
    show("Largest gaps", pd.DataFrame(gaps).T)


if __name__ == "__main__":
    main()

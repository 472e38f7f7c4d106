"""How often the 95% limits of `evaluate` and `compare` cover the truth, and the PSI with no drift.

    python -m benchmarks.validation [CASE ...] [--repeats 1000] [--rows 1000]

A model is fitted once and held fixed. The truth is its figure on a million fresh rows.
"""

import argparse
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

import glassformer as gf
from benchmarks.common import show
from glassformer.analysis.estimates import paired_measures
from glassformer.families.base import ScoredRows

SHOWN = ("auc", "gini", "deviance", "actual_over_expected", "brier", "calibration_slope")
PAIRED = ("gini", "deviance")
GROUP_SIZE = 5


@dataclass(frozen=True)
class Case:
    family: str
    intercept: float = 0.0
    is_weighted: bool = False
    is_grouped: bool = False

    def draw(self, n_rows: int, seed: int) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
        rng = np.random.default_rng(seed)
        X = pd.DataFrame({"a": rng.normal(size=n_rows), "b": rng.uniform(-2, 2, n_rows)})
        hidden = np.zeros(n_rows)
        if self.is_grouped:  # a group shares a feature, and an effect that no feature shows
            X["person"] = np.arange(n_rows) // GROUP_SIZE
            X["a"], hidden = rng.normal(size=(2, n_rows))[:, X["person"]]
        score = (self.intercept + 0.5 * X["a"] + 0.5 * np.sin(2 * X["b"]) + hidden).to_numpy()
        weight = rng.gamma(2, 1, n_rows) if self.is_weighted else np.ones(n_rows)
        if self.family == "binary":
            return X, rng.random(n_rows) < expit(score), weight
        if self.family == "gaussian":
            return X, score + rng.normal(size=n_rows), weight
        if self.family == "gamma":
            return X, rng.gamma(1.5, np.exp(score)), weight
        X["years"] = rng.uniform(0.1, 1, n_rows)
        claims = rng.poisson(X["years"] * np.exp(score) * rng.gamma(3, 1 / 3, n_rows))
        return X, claims if self.family == "poisson" else rng.gamma(1.5 * claims), weight

    def fit(self, without: list[str]) -> Any:
        X, y, weight = self.draw(4000, seed=0)
        own: dict[str, Any] = {
            "pairs": 0,
            "bands": False,
            "groups": "person" if self.is_grouped else None,
        }
        if self.family == "binary":
            return gf.GAMformerClassifier(**own).fit(X.drop(columns=without), y, weight)
        own |= {"family": self.family, "exposure": "years" if "years" in X else None}
        return gf.GAMformerRegressor(**own).fit(X.drop(columns=without), y, weight)


CASES = {
    "binary": Case("binary"),
    "rare, weighted": Case("binary", -3, is_weighted=True),
    "groups of five": Case("binary", is_grouped=True),
    "claim counts": Case("poisson", -1.7),
    "claim sizes": Case("gamma", is_weighted=True),
    "pure premium": Case("tweedie", -1.7),
    "gaussian": Case("gaussian", 10),
}


def coverage(case: Case, n_rows: int, repeats: int, n_true: int = 1_000_000) -> dict[str, float]:
    new, old = case.fit([]), case.fit(["b"])
    big = case.draw(n_true, seed=1)
    truth, other = (model.evaluate(*big).iloc[0] for model in (new, old))
    X, y, weight = case.draw(n_rows * repeats, seed=2)
    table = new.evaluate(X, y, weight, by=np.arange(len(X)) // n_rows, intervals=True)
    found = {name: _covered(table, name, truth[name]) for name in SHOWN if name in truth}
    table = _differences(gf.compare({"new": new, "old": old}, X, y, weight), n_rows)
    for name in PAIRED:
        gap = other[name] - truth[name]
        found[f"paired {name}"] = _covered(table, f"{name}_difference", gap)
    return found


def _differences(comparison: gf.Comparison, n_rows: int) -> pd.DataFrame:
    """What `compare` gives on each run of rows, without reading and scoring each run anew."""
    entries: list[ScoredRows] = list(comparison._contest.entries.values())
    measures = [measure for measure in entries[0].family.measures if measure.name in PAIRED]
    runs = (slice(start, start + n_rows) for start in range(0, len(entries[0]), n_rows))
    pairs = ([rows.take(run) for rows in entries] for run in runs)
    return pd.DataFrame([paired_measures(pair, [measures] * 2)[1] for pair in pairs])


def _covered(table: pd.DataFrame, name: str, truth: float) -> float:
    return 100 * float(
        ((table[f"{name}_lower"] <= truth) & (truth <= table[f"{name}_upper"])).mean()
    )


def largest_psi(n_fit: int, repeats: int = 100, n_rows: int = 5000) -> float:
    """Over the features, the score and many samples."""

    def draw(n_rows: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
        (X, y, _), rng = CASES["binary"].draw(n_rows, seed), np.random.default_rng([seed, 1])
        codes = {"few": rng.integers(0, 8, n_rows), "many": rng.zipf(1.3, n_rows)}
        return X.assign(**codes, count=rng.poisson(0.3, n_rows)), y

    model = gf.GAMformerClassifier(categorical=["few", "many"], pairs=0, bands=False)
    X = draw(n_rows * repeats, seed=1)[0]
    return model.fit(*draw(n_fit, seed=0)).drift(X, by=X.index // n_rows)["psi"].max()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=[*CASES, "psi"])
    parser.add_argument("--repeats", type=int, default=1000)
    parser.add_argument("--rows", type=int, default=1000)
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "Column")
    cases = {name: CASES[name] for name in options.cases if name != "psi"}
    found = {name: coverage(case, options.rows, options.repeats) for name, case in cases.items()}
    if found:
        show("Coverage, in per cent", pd.DataFrame(found).T)
    for n_fit in (2000, 5000, 20_000) if "psi" in options.cases else ():
        print(f"Largest PSI with no drift, fitted on {n_fit:,} rows: {largest_psi(n_fit):.4f}")


if __name__ == "__main__":
    main()

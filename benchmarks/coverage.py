"""Do the bands cover, and do the tests keep their size? python -m benchmarks.coverage FILE

Six correlated features, some skewed: three with clear effects and three with none. Results are
appended to FILE, a draw at a time, and a rerun skips what is done.
"""

import argparse
import json
import warnings
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

import glassformer as gf
from benchmarks.common import show

N_ROWS = 1000
FAMILIES = ("gaussian", "binary", "counts")
EFFECTS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "wave": lambda x: 0.7 * np.sin(5 * x),
    "skewed": lambda x: 0.8 * np.log1p(x),
    "level": lambda x: 0.45 * (x == "b") + 0.9 * (x == "d"),
    "null_normal": np.zeros_like,
    "null_skewed": np.zeros_like,
    "null_level": lambda x: np.zeros(len(x)),
}
_CORRELATION = 0.5


class Finding(NamedTuple):
    """A model's band for one feature, at some of its values, and its p-value."""

    values: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    p_value: float


def draw(family: str, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    rng = np.random.default_rng([seed, FAMILIES.index(family)])
    shared, own = rng.normal(size=N_ROWS), rng.normal(size=(6, N_ROWS))
    z = _CORRELATION**0.5 * shared + (1 - _CORRELATION) ** 0.5 * own
    columns = [ndtr(z[0]), np.exp(z[1]), _levels(z[2]), z[3], np.exp(z[4]), _levels(z[5])]
    X = pd.DataFrame(dict(zip(EFFECTS, columns, strict=True)))
    score = sum(effect(X[name].to_numpy()) for name, effect in EFFECTS.items()) - 1
    # The noise grows with a feature that has no effect, which fools a test that assumes it even.
    spread = np.exp(0.4 * z[3])
    if family == "gaussian":
        return X, score + spread * rng.standard_t(6, N_ROWS) * 0.8
    if family == "binary":
        return X, (rng.random(N_ROWS) < expit(score)).astype(int)
    return X, rng.poisson(np.exp(score + 0.5) * rng.gamma(2 / spread, spread / 2))


def _levels(z: np.ndarray) -> np.ndarray:
    return np.array(list("abcd"), dtype=object)[np.digitize(z, [-0.3, 0.5, 1.3])]


def fit_ours(method: str, family: str, X: pd.DataFrame, y: np.ndarray) -> dict[str, Finding]:
    settings: dict[str, Any] = {"random_state": 0, "n_jobs": 1}
    if family == "counts":
        settings["family"] = "poisson"
    task = "Classifier" if family == "binary" else "Regressor"
    model = getattr(gf, method + task)(**settings).fit(X, y)
    p_values, effects = model.summary()["p_value"], {name: model.effect(name) for name in X}
    return {
        name: Finding(
            e.index.to_numpy(), e["lower"].to_numpy(), e["upper"].to_numpy(), p_values[name]
        )
        for name, e in effects.items()
    }


def fit_pygam(family: str, X: pd.DataFrame, y: np.ndarray) -> dict[str, Finding]:
    """Its penalty comes from its own grid search. Its terms are centred, covariance included."""
    import pygam

    codes = X.apply(lambda c: pd.factorize(c, sort=True)[0] if "level" in c.name else c).to_numpy()
    terms = [(pygam.f if "level" in name else pygam.s)(j) for j, name in enumerate(X)]
    kind = {"gaussian": pygam.LinearGAM, "binary": pygam.LogisticGAM, "counts": pygam.PoissonGAM}
    model = kind[family](pygam.terms.TermList(*terms)).gridsearch(codes, y, progress=False)
    found = {}
    for j, name in enumerate(X):
        rows, own = _grid_rows(X[name]), model.terms.get_coef_indices(j)
        design = model.terms.build_columns(codes, term=j).toarray()
        design = design[rows] - design.mean(axis=0)
        variance = ((design @ model.statistics_["cov"][np.ix_(own, own)]) * design).sum(axis=1)
        effect, reach = design @ model.coef_[own], 1.96 * np.sqrt(variance)
        p_value = model.statistics_["p_values"][j]
        found[name] = Finding(X[name].to_numpy()[rows], effect - reach, effect + reach, p_value)
    return found


def fit_ebm(family: str, X: pd.DataFrame, y: np.ndarray) -> dict[str, Finding]:
    """Mains only. Its band is 1.96 times the spread of its bags, and it has no p-values."""
    from interpret import glassbox

    settings: dict[str, Any] = {"interactions": 0, "n_jobs": 1}
    if family == "counts":
        settings["objective"] = "poisson_deviance"
    task = "Classifier" if family == "binary" else "Regressor"
    model = getattr(glassbox, f"ExplainableBoosting{task}")(**settings).fit(X, y)
    effects = model.eval_terms(X)
    model.term_scores_ = model.standard_deviations_
    reaches, found = 1.96 * model.eval_terms(X), {}
    for j, name in enumerate(X):
        rows = _grid_rows(X[name])
        effect, reach = effects[rows, j], reaches[rows, j]
        found[name] = Finding(X[name].to_numpy()[rows], effect - reach, effect + reach, np.nan)
    return found


def _grid_rows(column: pd.Series) -> np.ndarray:
    """Rows at 36 quantiles, the ends included, or one for each level: much like our knots."""
    _, rows = np.unique(column.to_numpy(), return_index=True)
    return rows[np.unique(np.linspace(0, len(rows) - 1, 36).round().astype(int))]


def judge(name: str, finding: Finding, X: pd.DataFrame) -> dict[str, Any]:
    truth = EFFECTS[name](finding.values) - EFFECTS[name](X[name].to_numpy()).mean()
    covered = (finding.lower <= truth) & (truth <= finding.upper)
    return {
        "feature": name,
        "points": len(covered),
        "covered": int(covered.sum()),
        "ends_covered": np.nan if "level" in name else covered[[0, -1]].mean(),
        "width": float((finding.upper - finding.lower).mean()),
        "p_value": float(finding.p_value),
    }


def summarise(rows: pd.DataFrame) -> pd.Series:
    is_null, p_values = rows["feature"].str.startswith("null"), rows["p_value"]
    rejects = (p_values < 0.05).where(p_values.notna()).astype(float)
    return pd.Series(
        {
            "draws": len(rows) / len(EFFECTS),
            "coverage": rows["covered"].sum() / rows["points"].sum(),
            "of clear effects": rows["covered"][~is_null].sum() / rows["points"][~is_null].sum(),
            "at the ends": rows["ends_covered"].mean(),
            "width": np.average(rows["width"], weights=rows["points"]),
            "has a p-value": p_values.notna().mean(),
            "false alarms": rejects[is_null].mean(),
            "power": rejects[~is_null].mean(),
        }
    )


MODELS: dict[str, Callable[..., dict[str, Finding]]] = {
    "GAMformer": lambda *draw: fit_ours("GAMformer", *draw),
    "NAMformer": lambda *draw: fit_ours("NAMformer", *draw),
    "pyGAM": fit_pygam,
    "EBM": fit_ebm,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("--draws", type=int, default=20, help="for each family")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    arguments.results.touch()
    rows = [json.loads(line) for line in arguments.results.read_text().splitlines()]
    done = {(row["seed"], row["family"], row["model"]) for row in rows}
    for seed, family, model in product(range(arguments.draws), FAMILIES, arguments.models):
        if (seed, family, model) not in done:
            X, y = draw(family, seed)
            setting = {"seed": seed, "family": family, "model": model}
            new = [setting | judge(*found, X) for found in MODELS[model](family, X, y).items()]
            with arguments.results.open("a") as file:
                file.write("".join(json.dumps(row) + "\n" for row in new))
            rows += new
    table = pd.DataFrame(rows).query("seed < @arguments.draws")
    show("By family", table.groupby(["model", "family"]).apply(summarise))
    show("Overall", table.groupby("model").apply(summarise))


if __name__ == "__main__":
    main()

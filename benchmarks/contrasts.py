"""Contrasts and their bands beside mgcv's, on known effects: python -m benchmarks.contrasts FOLDER

Each fit's contrasts are kept in FOLDER, and a rerun skips them. It needs Rscript with mgcv.
"""

import argparse
import subprocess
import tempfile
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

import glassformer as gf
from benchmarks.common import show

Effect = Callable[[np.ndarray], np.ndarray]
# Features run from 0 to 100. `curved` and `spike` take whole numbers, as ages do.
EFFECTS: dict[str, dict[str, Effect]] = {
    "smooth": {
        "straight": lambda x: x / 100,
        "curved": lambda x: 0.6 * np.sin(x / 18),
        "steep": lambda x: 1.5 * np.exp(-x / 14),
    },
    "rough": {
        "jump": lambda x: x / 200 + 1.0 * (x > 40.5),
        "spike": lambda x: x / 200 + 1.5 * (x == 30),
    },
}
FAMILIES = {"gaussian": "gaussian", "binary": "binomial", "counts": "poisson"}
REFERENCES = (10, 30, 50, 70, 90)
NEAR, DISTANT = (-3, -1, 1, 3), np.arange(2, 100, 8)
_SPIKE_SHARE = 0.1


class Case(NamedTuple):
    kind: str
    family: str
    n_rows: int
    seed: int

    def draw(self) -> tuple[pd.DataFrame, np.ndarray]:
        rng = np.random.default_rng([self.seed, self.n_rows, list(FAMILIES).index(self.family)])
        effects = EFFECTS[self.kind]
        X = pd.DataFrame({name: rng.uniform(0, 100, self.n_rows) for name in effects})
        X = X.round({"curved": 0, "spike": 0})
        if "spike" in X:
            X.loc[rng.random(self.n_rows) < _SPIKE_SHARE, "spike"] = 30
        score = sum(effect(X[name].to_numpy()) for name, effect in effects.items()) - 1
        if self.family == "gaussian":
            return X, score + rng.normal(size=self.n_rows)
        if self.family == "binary":
            return X, (rng.random(self.n_rows) < expit(score)).astype(int)
        return X, rng.poisson(np.exp(score))

    def points(self) -> pd.DataFrame:
        rows = [
            (name, reference, at, "near" if abs(at - reference) <= max(NEAR) else "distant")
            for name, reference in product(EFFECTS[self.kind], REFERENCES)
            for at in [*(reference + np.array(NEAR)), *DISTANT[abs(DISTANT - reference) >= 25]]
        ]
        return pd.DataFrame(rows, columns=["feature", "reference", "at", "apart"])


def fit_mgcv(case: Case) -> pd.DataFrame:
    X, y = case.draw()
    with tempfile.TemporaryDirectory() as name:
        X.assign(y=y).to_csv(Path(name, "rows.csv"), index=False)
        case.points().to_csv(Path(name, "points.csv"), index=False)
        script = Path(__file__).with_suffix(".R")
        subprocess.run(["Rscript", script, name, FAMILIES[case.family]], check=True)
        found = pd.read_csv(Path(name, "points.csv"))
    reach = found.pop("width") / 2
    return found.assign(lower=found["effect"] - reach, upper=found["effect"] + reach)


def fit_ours(case: Case, method: str) -> pd.DataFrame:
    task = "Classifier" if case.family == "binary" else "Regressor"
    family = {"family": "poisson"} if case.family == "counts" else {}
    model = getattr(gf, method + task)(random_state=0, n_jobs=1, **family).fit(*case.draw())
    return contrasts_of(model, case.points())


def contrasts_of(model: gf.GAMformerRegressor, points: pd.DataFrame) -> pd.DataFrame:
    found = [
        model.effect(name, reference=reference, at=list(own["at"])).set_axis(own.index)
        for (name, reference), own in points.groupby(["feature", "reference"])
    ]
    return points.join(pd.concat(found)[["effect", "lower", "upper"]])


def result(case: Case, model: str, folder: Path) -> pd.DataFrame:
    path = folder / f"{model}-{'-'.join(map(str, case))}.csv"
    if not path.exists():
        (fit_mgcv(case) if model == "mgcv" else fit_ours(case, model)).to_csv(path, index=False)
    return judged(pd.read_csv(path), case).assign(model=model)


def judged(found: pd.DataFrame, case: Case) -> pd.DataFrame:
    effects = EFFECTS[case.kind]
    points = found[["feature", "at", "reference"]].itertuples(index=False)
    truth = np.array([effects[name](at) - effects[name](start) for name, at, start in points])
    return found.assign(
        **case._asdict(),
        square=(found["effect"] - truth) ** 2,
        width=found["upper"] - found["lower"],
        covered=(found["lower"] <= truth) & (truth <= found["upper"]),
    )


def beside_mgcv(results: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Ratios to mgcv are taken within each kind of case, and then their geometric mean."""
    keys = ["kind", "feature", "family", "n_rows", "apart"]
    theirs = results[results["model"] == "mgcv"].set_index([*keys, "seed", "reference", "at"])
    ours = results.join(theirs[["square", "width"]].add_suffix("_mgcv"), theirs.index.names)
    cases = ours.groupby(["model", *keys])
    table = pd.DataFrame(
        {
            "width": np.log(cases["width"].median() / cases["width_mgcv"].median()),
            "error": np.log(cases["square"].mean() / cases["square_mgcv"].mean()) / 2,
            "coverage": cases["covered"].mean(),
        }
    )
    means = table.groupby(["kind", "model", *by, "apart"]).mean()
    return means.assign(width=np.exp(means["width"]), error=np.exp(means["error"])).unstack()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--methods", nargs="+", default=["GAMformer", "NAMformer"])
    parser.add_argument("--rows", nargs="+", type=int, default=[500, 5000, 50_000])
    parser.add_argument("--draws", nargs="+", type=int, default=[10, 6, 2], help="for each size")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    cases = [
        Case(kind, family, n_rows, seed)
        for n_rows, draws in zip(arguments.rows, arguments.draws, strict=True)
        for seed, kind, family in product(range(draws), EFFECTS, FAMILIES)
    ]
    models = ["mgcv", *arguments.methods]
    results = pd.concat(result(*each, arguments.folder) for each in product(cases, models))
    for by in ("feature", "family", "n_rows"):
        show(f"By {by}", beside_mgcv(results, [by]))
    show("Overall", beside_mgcv(results, []))


if __name__ == "__main__":
    main()

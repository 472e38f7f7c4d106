"""False alarms, coverage and power of bands and tests with few `groups`.

Groups differ by a random intercept, and by a random slope on `within`. No feature but `signal`
has an effect, unless `--effect` gives `arm` and `within` one. Run it as
`python -m benchmarks.few_groups --runs 400`.
"""

import argparse
import warnings
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

import glassformer as gf

FAMILIES = "gaussian", "binary", "poisson", "cox"
NULLS = "arm", "between", "within", "mixed", "level"


def draw(
    rng: np.random.Generator,
    family: str,
    n_groups: int = 8,
    n_treated: int = 3,
    is_equal: bool = True,
    spread: float = 0.5,
    effect: float = 0.0,
) -> tuple[pd.DataFrame, Any]:
    """Unequal groups have from 8 to 250 rows."""
    sizes = np.full(n_groups, 50) if is_equal else np.geomspace(8, 250, n_groups).astype(int)
    group = np.arange(n_groups).repeat(rng.permutation(sizes))
    n_rows = len(group)
    X = pd.DataFrame(
        {
            "arm": np.where(group < n_treated, "treated", "control"),
            "between": rng.normal(size=n_groups)[group],
            "within": rng.normal(size=n_rows),
            "mixed": rng.normal(size=n_groups)[group] + rng.normal(size=n_rows),
            "level": rng.choice(list("abc"), n_rows),
            "signal": rng.normal(size=n_rows),
            "site": group,
        }
    )
    intercept, slope = spread * rng.normal(size=(2, n_groups))[:, group]
    score = intercept + (slope / 2 + effect / 2) * X["within"] + 0.4 * X["signal"]
    score = (score + effect * (group < n_treated)).to_numpy()
    if family == "cox":
        times, ends = rng.exponential(np.exp(-score)), rng.exponential(2, n_rows)
        return X, pd.DataFrame({"time": np.minimum(times, ends), "event": times < ends})
    if family == "binary":
        return X, rng.random(n_rows) < expit(score)
    return X, rng.poisson(np.exp(score)) if family == "poisson" else rng.normal(score)


def fit(family: str, X: pd.DataFrame, y: Any, **settings: Any) -> Any:
    kinds = {"binary": gf.GAMformerClassifier, "cox": gf.GAMformerSurvival}
    own = {} if family in kinds else {"family": family}
    estimator = kinds.get(family, gf.GAMformerRegressor)
    with warnings.catch_warnings(action="ignore"):
        return estimator(groups="site", pairs=0, **own, **settings).fit(X, y)


def rejections(
    family: str,
    n_runs: int,
    columns: list[str] | None = None,
    fixed: list[str] | None = None,
    **design: Any,
) -> pd.Series:
    """The share of runs in which each test rejects at 5%, and the arms' band leaves out zero."""
    found = []
    for seed in range(n_runs):
        X, y = draw(np.random.default_rng(seed), family, **design)
        model = fit(family, X if columns is None else X[[*columns, "site"]], y, fixed=fixed)
        chances = model.summary()["p_value"].reindex(NULLS).dropna()
        lower, upper = model.effect("arm", reference="control").loc["treated", ["lower", "upper"]]
        found.append({**(chances < 0.05), "arm's band": lower > 0 or upper < 0})
    return pd.DataFrame(found).astype(float).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--groups", type=int, default=8)
    parser.add_argument("--treated", type=int, default=3)
    parser.add_argument("--spread", type=float, default=0.5)
    parser.add_argument("--effect", type=float, default=0.0)
    parser.add_argument("--families", nargs="+", default=FAMILIES)
    parser.add_argument("--columns", nargs="+")
    parser.add_argument("--fixed", nargs="+")
    given = parser.parse_args()
    design = {"n_groups": given.groups, "n_treated": given.treated, "spread": given.spread}
    design |= {"effect": given.effect, "columns": given.columns, "fixed": given.fixed}
    found = {
        (family, sizes): rejections(family, given.runs, is_equal=sizes == "equal", **design)
        for family, sizes in product(given.families, ("equal", "unequal"))
    }
    print(pd.DataFrame(found).T.round(3).to_string())


if __name__ == "__main__":
    main()

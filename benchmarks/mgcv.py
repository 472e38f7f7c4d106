"""Our bands and p-values beside those of R's mgcv, on a real table: python -m benchmarks.mgcv

It needs Rscript with mgcv (Debian's r-cran-mgcv).
"""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import estimator_for, show
from benchmarks.datasets import load_dataset

SMOOTH = ["CreditScore", "Age", "Tenure", "Balance", "EstimatedSalary"]


def fit_mgcv(X: pd.DataFrame, y: np.ndarray) -> tuple[pd.DataFrame, pd.Series]:
    """Each row's centred `effect` and `error` by feature, and each feature's p-value."""
    with tempfile.TemporaryDirectory() as name:
        folder, script = Path(name), Path(__file__).with_suffix(".R")
        X.assign(y=y).to_csv(folder / "rows.csv", index=False)
        subprocess.run(["Rscript", str(script), name, *SMOOTH], check=True)
        p_values = pd.read_csv(folder / "p.csv", index_col="feature")["p"]
        return pd.read_csv(folder / "terms.csv"), p_values


def compare(ours: pd.DataFrame, theirs: pd.DataFrame, column: pd.Series) -> dict[str, float]:
    """At our levels, or at the value nearest each knot."""
    by_value = theirs.set_axis(column).groupby(level=0).first()
    at_knots = by_value.reindex(ours.index, method="nearest" if column.name in SMOOTH else None)
    return {
        "our width": (ours["upper"] - ours["lower"]).median(),
        "mgcv's width": (2 * 1.96 * at_knots["error"]).median(),
        "mgcv in our band": at_knots["effect"].between(ours["lower"], ours["upper"]).mean(),
    }


def main() -> None:
    data = load_dataset("churn")
    X, y = data.X_train.reset_index(drop=True), data.y_train
    model = estimator_for(data, "GAMformer", pairs=0).fit(X, y)
    (terms, p_values), summary = fit_mgcv(X, y), model.summary()
    table = pd.DataFrame(
        {
            name: {"our p": f"{summary['p_value'][name]:.2g}", "mgcv's p": f"{p_values[name]:.2g}"}
            | compare(
                model.effect(name), terms[terms["feature"] == name].drop(columns="feature"), X[name]
            )
            for name in summary.index
        }
    )
    show(f"churn, {len(X):,} rows", table.T.infer_objects())


if __name__ == "__main__":
    main()

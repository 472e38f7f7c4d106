"""How well the true effects are recovered: python -m benchmarks.shapes"""

import numpy as np
import pandas as pd

from benchmarks.common import show
from benchmarks.simulation import shape_r2, simulate
from glassformer import GAMformerRegressor, NAMformerRegressor

# The paper trains on 70% of 25,000 rows.
PAPER_ROWS, TEST_ROWS = 17_500, 7_500
RUNS = {
    "NAMformer, projection": (NAMformerRegressor(random_state=0), PAPER_ROWS),
    "NAMformer, dropout": (NAMformerRegressor(identify="dropout", random_state=0), PAPER_ROWS),
    "GAMformer": (GAMformerRegressor(), 2_000),
}


def main() -> None:
    for name, (model, n_rows) in RUNS.items():
        results = {}
        for n_numeric in (4, 9):
            model.fit(*simulate(n_rows, n_numeric, seed=0))
            X, y = simulate(TEST_ROWS, n_numeric, seed=1)
            scores = shape_r2(model, X)
            results[f"{n_numeric} numeric features"] = {
                "mean_r2": np.mean(scores),
                "least_r2": min(scores),
                "remainder_share": model.remainder_share_,
                "test_rmse": model.evaluate(X, y)["rmse"].iloc[0],
            }
        show(f"{name}, {n_rows:,} rows", pd.DataFrame(results).T)


if __name__ == "__main__":
    main()

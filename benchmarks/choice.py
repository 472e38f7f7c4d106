"""Where each method wins, for `--method auto`: python -m benchmarks.choice"""

import pandas as pd

from benchmarks.common import estimator_for, fit_and_score, show
from benchmarks.datasets import load_dataset

SETS = [
    *("abalone", "bike_sharing", "california", "churn", "magic_telescope"),
    *("online_shoppers", "phoneme", "taiwan_credit_default", "telco_churn", "wine_quality"),
]
WIDE_SETS = ["ames_housing", "spambase", "mfeat_karhunen"]


def compare(name: str, n_rows: int) -> dict[str, float]:
    data = load_dataset(name).with_rows(n_rows)
    nam, gam = (fit_and_score(estimator_for(data, m), data) for m in ("NAMformer", "GAMformer"))
    return {
        "features": data.X_train.shape[1],
        "loss_ratio": nam["loss"] / gam["loss"],
        "namformer_seconds": nam["seconds"],
    }


def main() -> None:
    for names, n_rows in ((SETS, 300), (SETS, 1000), (WIDE_SETS, 1000)):
        results = pd.DataFrame({name: compare(name, n_rows) for name in names}).T
        results.loc["median"] = results.median()
        show(f"NAMformer's test loss over GAMformer's, from {n_rows:,} rows", results)


if __name__ == "__main__":
    main()

"""scikit-learn's random forest at its defaults, on one-hot levels."""

from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from benchmarks.datasets import Dataset
from benchmarks.models import Predict
from benchmarks.models._columns import fit_on_columns

# Claims are rare: smaller leaves would hold mostly noise.
_FOR_COUNTS = {"criterion": "poisson", "min_samples_leaf": 200, "max_features": 0.33}


def fit(data: Dataset, seed: int) -> Predict:
    kind = RandomForestClassifier if data.has_classes else RandomForestRegressor
    model = kind(random_state=seed, **({} if data.exposure is None else _FOR_COUNTS))
    return fit_on_columns(data, model, "passthrough")

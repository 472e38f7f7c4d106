"""The benchmark data sets, split and scored as their README lays down."""

import json
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, mean_poisson_deviance, mean_squared_error, roc_auc_score
from sklearn.model_selection import train_test_split

DEFAULT_FOLDER = Path(__file__).parents[2] / "shared" / "data"
_OTHER_TARGETS = ["claimcst0"]  # data_car's claim cost


@dataclass(frozen=True)
class Dataset:
    name: str
    has_classes: bool
    X_train: pd.DataFrame
    X_test: pd.DataFrame
    y_train: np.ndarray
    y_test: np.ndarray
    exposure: str | None = None
    """The column of X that claim counts are proportional to."""
    variance: float = 1.0
    """What a squared error is divided by."""

    @property
    def n_classes(self) -> int:
        return int(self.y_train.max()) + 1 if self.has_classes else 0

    @property
    def n_rows(self) -> int:
        return len(self.y_train) + len(self.y_test)

    def with_rows(self, n_rows: int, seed: int = 0) -> "Dataset":
        """The same test rows, and at most `n_rows` of the training rows."""
        if n_rows >= len(self.y_train) - 10:
            return self
        strata = self.y_train if self.has_classes else None
        X, _, y, _ = train_test_split(
            self.X_train, self.y_train, train_size=n_rows, random_state=seed, stratify=strata
        )
        return replace(self, X_train=X, y_train=y)

    def score(self, model: Any) -> dict[str, float]:
        predict = model.predict_proba if self.has_classes else model.predict
        return self.score_predictions(predict(self.X_test))

    def score_predictions(self, prediction: np.ndarray) -> dict[str, float]:
        """The test loss (MSE, Poisson deviance or log loss) and, for classes, the AUC."""
        if not self.has_classes:
            loss = mean_squared_error if self.exposure is None else mean_poisson_deviance
            return {"loss": float(loss(self.y_test, prediction)) / self.variance}
        ranked = prediction[:, 1] if prediction.shape[1] == 2 else prediction
        return {
            "loss": float(log_loss(self.y_test, prediction)),
            "auc": float(roc_auc_score(self.y_test, ranked, multi_class="ovr")),
        }


def names_in(*groups: str) -> list[str]:
    return [name for name, entry in _index().items() if entry["group"] in groups]


def load_dataset(name: str, split: int = 0, standardised: bool = True) -> Dataset:
    """The loss of a regression is over the training variance, whether or not y is standardised."""
    entry = _index()[name]
    X = pd.read_parquet(_folder() / f"{name}.parquet").dropna(subset=entry["target"])
    target, has_classes = X.pop(entry["target"]), entry["task"] != "regression"
    X = X.drop(columns=_OTHER_TARGETS, errors="ignore")
    if has_classes:
        y = np.unique(target.astype(str), return_inverse=True)[1]
    else:
        y = target.to_numpy(dtype=float)
    X_train, X_test, y_train, y_test = train_test_split(
        X, y, test_size=0.2, random_state=split, stratify=y if has_classes else None
    )
    variance = 1.0
    if not has_classes and entry["exposure"] is None:
        if standardised:
            y_train, y_test = ((y - y_train.mean()) / y_train.std() for y in (y_train, y_test))
        variance = float(y_train.var())
    return Dataset(name, has_classes, X_train, X_test, y_train, y_test, entry["exposure"], variance)


def peer_scores(model: str) -> pd.DataFrame:
    """A peer's recorded `loss` and `auc`, indexed by data set."""
    peers = pd.read_csv(_folder() / "peers.csv")
    return peers[peers["model"] == model].set_index("dataset")[["loss", "auc"]]


def _folder() -> Path:
    return Path(os.environ.get("GLASSFORMER_DATA", DEFAULT_FOLDER))


def _index() -> dict[str, Any]:
    return json.loads((_folder() / "index.json").read_text())

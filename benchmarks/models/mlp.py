"""One MLP on all features, with hidden sizes 256, 128 and 64."""

from benchmarks.datasets import Dataset
from benchmarks.models import Predict
from benchmarks.models._networks import ADAMW, MLP, PLAIN_INPUTS, fit_network


def fit(data: Dataset, seed: int) -> Predict:
    return fit_network(data, seed, MLP, PLAIN_INPUTS, ADAMW).predict

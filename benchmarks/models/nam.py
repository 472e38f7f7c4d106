"""A neural additive model: an MLP a feature (64, 64, 32), with feature dropout."""

from benchmarks.datasets import Dataset
from benchmarks.models import Predict
from benchmarks.models._networks import ADAMW, NAM, PLAIN_INPUTS, fit_network


def fit(data: Dataset, seed: int) -> Predict:
    return fit_network(data, seed, NAM, PLAIN_INPUTS, ADAMW).predict

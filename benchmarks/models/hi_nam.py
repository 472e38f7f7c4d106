"""Hi-NAM: a NAM, and one more such MLP on all features."""

from benchmarks.datasets import Dataset
from benchmarks.models import Predict
from benchmarks.models._networks import ADAMW, PLAIN_INPUTS, HiNAM, fit_network


def fit(data: Dataset, seed: int) -> Predict:
    return fit_network(data, seed, HiNAM, PLAIN_INPUTS, ADAMW).predict

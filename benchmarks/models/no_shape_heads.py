"""One of NAMformer's networks at its defaults, without the shape heads."""

from benchmarks.datasets import Dataset
from benchmarks.models import Predict
from benchmarks.models._networks import FULL_WIDTH, WithoutShapeHeads, fit_network
from glassformer import Training


def fit(data: Dataset, seed: int) -> Predict:
    return fit_network(data, seed, WithoutShapeHeads, FULL_WIDTH, Training()).predict

import numpy as np
import pandas as pd
import pytest

from glassformer.data.grid.knots import quantile_axes
from glassformer.fitting.problem import read_problem
from glassformer.methods.namformer.thin_levels import with_probed_levels
from glassformer.model.tables import Main, Tables
from tests.tables import quick


@pytest.mark.parametrize("true_effect", [0.0, 2.0, 5.0])
def test_a_row_learnt_by_heart_is_no_effect_of_its_level(true_effect):
    X = pd.DataFrame({"x": np.arange(100.0), "kind": ["rare"] + ["usual"] * 99})
    sample = read_problem(
        X, X["x"], None, quick("namformer", categorical=["kind"])._recipe()
    ).sample
    rare, (line, kind) = sample.values[0, 1], quantile_axes(sample.features, sample.values)

    def networks(values):
        return np.where(values[:, :1] == 0, 5.0, true_effect * (values[:, 1:] == rare))

    projected = 5.0 * (np.arange(kind.size) == rare)[:, None]
    tables = Tables(np.zeros(1), (Main(line, np.zeros((line.size, 1))), Main(kind, projected)))
    at_rare, at_usual = with_probed_levels(tables, networks, sample).score(sample.values[:2])
    assert at_rare - at_usual == pytest.approx(true_effect, abs=0.11)

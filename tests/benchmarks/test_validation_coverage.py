"""The 95% limits of the measures cover the truth."""

import numpy as np
import pytest

from benchmarks.validation import CASES, coverage
from tests.analysis.judged import fitted, rows

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:Column")]


@pytest.mark.parametrize("case", ["rare, weighted", "claim counts"])
def test_limits_cover_92_to_98_per_cent(case):
    found = coverage(CASES[case], n_rows=1000, repeats=500, n_true=300_000)
    assert all(92 <= share <= 98 for share in found.values()), found


def test_survivals_limits_are_as_wide_as_samples_vary():
    model, (X, y, w) = fitted("survival"), rows("survival", 30_000)
    samples = model.evaluate(X, y, w, by=X.index // 200)
    limits = model.evaluate(X[:1200], y[:1200], w[:1200], by=X.index[:1200] // 200, intervals=True)
    for name in ("deviance", "concordance", "integrated_brier", "calibration_slope"):
        width = np.mean(limits[f"{name}_upper"] - limits[f"{name}_lower"])
        assert width == pytest.approx(2 * 1.96 * samples[name].std(), rel=0.2)

"""These run only where there is a GPU."""

import pytest
import torch
from numpy.testing import assert_allclose

from glassformer import load
from tests.tables import METHODS, mixed_table, quick

pytestmark = pytest.mark.parametrize(
    "device",
    [
        pytest.param(name, marks=pytest.mark.skipif(not module.is_available(), reason=f"no {name}"))
        for name, module in (("cuda", torch.cuda), ("mps", torch.mps))
    ],
)


@pytest.mark.parametrize("method", METHODS)
def test_a_model_fitted_on_a_gpu_scores_the_same_on_a_cpu(method, device, tmp_path):
    X, y = mixed_table(500)
    model = quick(method, device=device, epochs=15).fit(X, y)
    model.save(tmp_path / "m.glass")
    assert model.score(X, y) > 0.7
    assert_allclose(
        load(tmp_path / "m.glass").predict(X),
        model.predict(X),
        atol=1e-4,
    )

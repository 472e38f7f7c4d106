"""What is done to a fitted model works for whatever the registry holds."""

import numpy as np
import pytest

import glassformer as gf
from glassformer.families.registry import REGRESSION
from tests.tables import mixed_table, quick

pytestmark = pytest.mark.slow


def rows_for(family):
    """Their effects add up on the family's own scale."""
    if family == "ordinal":
        X, y = mixed_table(400, "poisson")
        return X, np.digitize(y, [1, 3])
    if family == "binomial":
        X, y = mixed_table(400, "binary")
        return X, 1 * (y == "yes")
    return mixed_table(400, "gamma" if REGRESSION[family].link.ratio else "gaussian")


def deviance(model, X, y):
    return model.evaluate(X, y)["deviance"].iloc[0]


@pytest.mark.parametrize("family", [*REGRESSION, "ordinal"])
def test_a_network_is_saved_and_becomes_tables_and_then_bands(family, tmp_path):
    X, y = rows_for(family)
    whole = quick("namformer", family, pairs=0, bands=False).fit(X, y)
    whole.save(tmp_path / "m.glass")
    assert deviance(gf.load(tmp_path / "m.glass"), X, y) == deviance(whole, X, y)
    tables = whole.to_additive(X, y)
    assert deviance(tables, X, y) == pytest.approx(deviance(whole, X, y), rel=0.1)
    assert deviance(tables.simplify(X, y), X, y) < 1.4 * deviance(tables, X, y)

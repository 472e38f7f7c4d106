import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import glassformer as gf
from tests.tables import METHODS, quick


def product_table(seed, n_rows=600):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(-1, 1, (n_rows, 2)), columns=["a", "b"])
    return X, X["a"] + X["a"] * X["b"] + rng.normal(0, 0.5, n_rows)


@pytest.mark.parametrize("method", METHODS)
def test_a_pairs_band_closes_towards_its_reference_and_is_saved(method, tmp_path):
    model = quick(method, pairs=[("a", "b")]).fit(*product_table(0))
    how = {"reference": (0.5, 0.5), "at": [(0.5, 0.5), (0.52, 0.5), (-0.8, 0.5)]}
    table = model.effect("a", "b", **how)
    same, near, far = table["upper"] - table["lower"]
    assert same == 0 < near < far / 5
    model.save(tmp_path / "m.glass")
    assert_allclose(gf.load(tmp_path / "m.glass").effect("a", "b", **how), table)


def test_two_flags_have_the_interval_of_a_difference_in_differences():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": np.arange(2000) % 2 > 0, "b": np.arange(2000) % 4 > 1})
    model = quick("gamformer", pairs=[("a", "b")]).fit(X, X.all(axis=1) + rng.normal(size=2000))
    found = model.effect("a", "b", reference=(False, False)).loc[False, True]
    # Purified, the cells are ± a quarter of the interaction, whose error is that of four means.
    reach = 1.96 * np.sqrt(4 / 500) / 2
    assert_allclose(found[["lower", "upper"]] - found["effect"], [-reach, reach], rtol=0.07)


def purified_product(model, X, points):
    """a times b, less its least-squares mains on the pair's knots over the training rows."""
    knots = model.effect("a", "b").index.levels

    def mains(rows):
        sides = zip("ab", knots, strict=True)
        return np.column_stack(
            [np.interp(rows[name], at, one) for name, at in sides for one in np.eye(len(at))]
        )

    return points.prod(axis=1) - mains(points) @ np.linalg.lstsq(mains(X), X.prod(axis=1))[0]


@pytest.mark.slow
def test_a_pairs_contrasts_cover_the_truth():
    covered, grid = [], np.linspace(-0.8, 0.8, 5)
    for seed in range(20):
        X, y = product_table(seed)
        model = quick("gamformer", pairs=[("a", "b")]).fit(X, y)
        table = model.effect("a", "b", reference=(0.5, 0.5), at={"a": grid, "b": grid})
        reference = purified_product(model, X, pd.DataFrame({"a": [0.5], "b": [0.5]}))[0]
        truth = purified_product(model, X, table.index.to_frame()) - reference
        covered += list(truth.between(table["lower"], table["upper"]))
    assert 0.9 < np.mean(covered) < 0.995

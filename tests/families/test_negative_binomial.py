import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import nbinom

import glassformer as gf
from tests.tables import BOTH_METHODS, quick

RATES = {"a": 0.5, "b": 1.0, "c": 3.0}


def claims(n_rows, dispersion):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"zone": rng.choice(list(RATES), n_rows), "years": rng.uniform(0.2, 4, n_rows)}
    )
    luck = rng.gamma(1 / dispersion, dispersion, n_rows) if dispersion else 1.0
    return X, rng.poisson(X["zone"].map(RATES) * X["years"] * luck)


def counts(method="gamformer"):
    return quick(method, "negative_binomial", exposure="years")


@pytest.mark.parametrize("method", BOTH_METHODS)
def test_rates_and_dispersion_are_found_and_the_totals_agree(method):
    X, y = claims(3000, 0.7)
    model = counts(method).fit(X, y)
    assert model.dispersion_ == pytest.approx(0.7, rel=0.12)
    assert_allclose(model.predict(X) / X["years"], X["zone"].map(RATES), rtol=0.15)
    assert model.predict(X).sum() == pytest.approx(y.sum())


def test_dispersion_ratios_and_bands_are_statsmodels():
    formulas = pytest.importorskip("statsmodels.formula.api")
    X, y = claims(4000, 0.7)
    peer = formulas.negativebinomial("y ~ zone", X.assign(y=y), exposure=X["years"]).fit(disp=0)
    model = counts().fit(X, y)
    ours = model.effect("zone", reference="a").loc[["b", "c"]]
    assert model.dispersion_ == pytest.approx(peer.params["alpha"], rel=0.01)
    assert_allclose(ours["effect"], peer.params.iloc[1:3], atol=0.02)
    assert_allclose(ours[["lower", "upper"]], peer.conf_int().iloc[1:3], atol=0.02)


def test_the_log_loss_is_the_distributions_and_survives_saving(tmp_path):
    X, y = claims(300, 0.7)
    counts().fit(X, y).save(tmp_path / "m.glass")
    model = gf.load(tmp_path / "m.glass")
    size = 1 / model.dispersion_
    wanted = -nbinom.logpmf(y, size, size / (size + model.predict(X))).mean()
    assert model.evaluate(X, y)["log_loss"].item() == pytest.approx(wanted)


def test_poisson_counts_have_no_dispersion():
    assert counts().fit(*claims(3000, 0)).dispersion_ < 0.02


def test_one_outlying_count_is_named_and_bends_no_shape():
    X, y = claims(600, 0.3)
    clean = counts().fit(X, y)
    y[7] = 100_000
    with pytest.warns(gf.InputWarning, match="Check row 7,"):
        found, expected = counts().fit(X, y).predict(X), clean.predict(X)
    assert found.sum() == pytest.approx(y.sum())
    assert_allclose(found / found.sum(), expected / expected.sum(), rtol=0.2)


def test_it_becomes_a_rating_table():
    X, y = claims(2000, 0.7)
    card = counts().fit(X, y).simplify(X, y).rating_table()
    assert_allclose(card.score(X) / X["years"], X["zone"].map(RATES), rtol=0.15)


def test_a_target_of_zeros_fits():
    X, y = claims(50, 0)
    assert counts().fit(X, 0 * y).predict(X).max() < 1e-6


def test_a_negative_count_is_refused_by_name():
    X, y = claims(50, 0)
    with pytest.raises(gf.InputError, match=r"not negative.*'claims'.* -1 in one row"):
        counts().fit(X, pd.Series(y - 1, name="claims"))


def test_other_families_have_no_dispersion():
    assert not hasattr(quick("gamformer", "poisson").fit(*claims(50, 0)), "dispersion_")

"""Moving only the base of a model or a card."""

import numpy as np
import pytest

import glassformer as gf
from tests.cards.test_refit import by_hand, mean_of, old, year
from tests.tables import mixed_table, quick

pytestmark = pytest.mark.filterwarnings("ignore::glassformer.InputWarning")


def test_a_deleted_term_is_made_good_by_the_base_rate(tmp_path):
    X, y, _ = year("tariff")
    card = by_hand(old("tariff"), tmp_path, lambda cells: cells[cells["term"] != "since"])
    new = card.rebalance(X, y)
    assert card.score(X).sum() < 0.9 * y.sum()
    assert new.score(X).sum() == pytest.approx(y.sum(), rel=1e-5)
    assert new.table.equals(card.table)
    last = new.history.iloc[-1]
    assert (last["action"], last["old"], last["new"]) == ("rebalance", 1.17808, new.base_rate)


def test_a_given_mean_counts_rows_with_no_exposure():
    X = year("tariff")[0]
    X.loc[::4, "years"], weight = 0.0, np.arange(len(X)) % 3
    new = old("tariff").rebalance(X, to=0.3, sample_weight=weight)
    assert np.average(new.score(X), weights=weight) == pytest.approx(0.3, rel=1e-5)


@pytest.mark.parametrize("rate", [0.02, 0.3, 0.9])
def test_a_scorecard_comes_as_near_a_bad_rate_as_whole_points_can(rate):
    X, card = year("points")[0], old("points")
    new = card.rebalance(X, to=rate)
    assert np.ptp(new.score(X) - card.score(X)) == 0 and "changed" not in new.table
    odds = 2 ** ((600 - new.score(X)[:, None] - [-1, 0, 1]) / 20) / 50
    assert np.abs((odds / (1 + odds)).mean(axis=0) - rate).argmin() == 1
    assert mean_of(new, X).mean() == pytest.approx(rate, rel=0.02)


@pytest.mark.parametrize("rate", [0, 1, -0.1, 5, np.nan, "0.1", True])
def test_a_bad_rate_lies_between_0_and_1(rate):
    with pytest.raises(gf.InputError, match=r"bad rate, so it must be .* above 0 and under 1"):
        old("points").rebalance(year("points", 20)[0], to=rate)


def test_it_takes_y_or_to_and_rows_of_both_classes():
    X, y, _ = year("points", 20)
    for arguments in ({}, {"y": y, "to": 0.1}):
        with pytest.raises(gf.InputError, match="either"):
            old("points").rebalance(X, **arguments)
    for label in ("good", "bad"):
        with pytest.raises(gf.InputError, match="all have one outcome"):
            old("points").rebalance(X, [label] * 20)


def fitted(family):
    like = {"huber": "gaussian", "quantile": "gaussian", "ordinal": "poisson"}
    X, y = mixed_table(family=like.get(family, family))
    y = np.minimum(y, 2) if family == "ordinal" else y
    own = gf.Quantile(0.9) if family == "quantile" else family
    return quick("gamformer", own, pairs=0, bands=False).fit(X, y), X, y


@pytest.mark.parametrize("family", ["gaussian", "huber", "gamma"])
def test_a_regressor_keeps_its_terms(family, tmp_path):
    model, X, y = fitted(family)
    before = model.predict(X)
    model.rebalance(X, 2 * y + 1).save(tmp_path / "new.glass")
    new = gf.load(tmp_path / "new.glass")
    assert new.predict(X).mean() == pytest.approx(2 * y.mean() + 1)
    assert new.effect("curve")["effect"].equals(model.effect("curve")["effect"])
    assert model.rebalance(X, to=7).predict(X).mean() == pytest.approx(7)
    assert np.array_equal(model.predict(X), before)
    new.report(tmp_path / "new.html")


def test_classes_get_their_shares():
    model, X, _ = fitted("binary")
    assert model.rebalance(X, to=0.05).predict_proba(X)[:, 1].mean() == pytest.approx(0.05)
    model, X, _ = fitted("multiclass")
    y = model.classes_[np.resize([0, 0, 1, 2], len(X))]
    assert model.rebalance(X, y).predict_proba(X).mean(axis=0) == pytest.approx([0.5, 0.25, 0.25])
    with pytest.raises(gf.InputError, match="one mean is not enough"):
        model.rebalance(X, to=0.1)


@pytest.mark.parametrize("family", ["ordinal", "quantile"])
def test_a_model_with_no_such_mean_refuses(family):
    model, X, y = fitted(family)
    with pytest.raises(gf.InputError, match="cannot be rebalanced"):
        model.rebalance(X, y)

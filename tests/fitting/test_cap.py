import numpy as np
import pandas as pd
import pytest

import glassformer as gf
from glassformer.common.errors import InputError
from tests.tables import quick

CAP = 8.0


def costs(n_rows=600):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"size": rng.uniform(size=n_rows), "area": rng.choice(list("abc"), n_rows)})
    X["years"] = rng.uniform(0.3, 1, n_rows)
    y = rng.gamma(3, np.exp(X["size"]) * X["years"])
    y[np.flatnonzero(X["area"] == "c")[:6]] += 40
    return X, y, rng.uniform(0.5, 2, n_rows)


def model(family, method="gamformer", **more):
    return quick(method, family, exposure="years", pairs=0, bands=False, **more)


@pytest.mark.parametrize(
    ("family", "link"), [("gaussian", "identity"), ("gaussian", "log"), ("gamma", "identity")]
)
def test_shapes_are_the_capped_ones_and_the_total_is_actual(family, link):
    X, y, weight = costs()
    capped = model(family, link=link, cap=CAP).fit(X, y, weight)
    by_hand = model(family, link=link).fit(X, np.minimum(y, CAP), weight)
    np.testing.assert_allclose(capped.effect("area")["effect"], by_hand.effect("area")["effect"])
    for each in (
        capped,
        capped.to_additive(X, y, weight),
        capped.simplify(X, y, sample_weight=weight),
    ):
        assert weight @ each.predict(X) == pytest.approx(weight @ y)


@pytest.mark.slow
def test_a_network_keeps_the_total():
    X, y, _ = costs()
    fit = model("gamma", "namformer", cap=CAP, intervals=True).fit(X, y)
    for each in (fit, fit.to_additive(X), fit.to_additive(X, y)):
        assert each.predict(X).sum() == pytest.approx(y.sum())
    ends = fit.predict_interval(X, 0.8)
    assert 0.73 < ((ends["lower"] <= y) & (y <= ends["upper"])).mean() < 0.9


def test_a_card_follows_the_capped_targets_and_says_so(tmp_path):
    X, y, _ = costs()
    spans = []
    for cap in (CAP, None):
        model("gamma", cap=cap).fit(X, y).save(tmp_path / "model.glass")
        card = gf.load(tmp_path / "model.glass").simplify(X, y, drop=False).rating_table()
        card.to_csv(tmp_path / "card.csv")
        printed = gf.Card.read(tmp_path / "card.csv")._scorer.printed
        assert printed.cap == cap
        assert any("capped at 8" in note for note in printed.notes) == bool(cap)
        assert card.score(X).sum() == pytest.approx(y.sum(), rel=1e-3)
        spans.append(np.ptp(card.table.query("term == 'area'")["value"]))
    assert spans[0] < spans[1] / 2


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"cap": 0}, "above 0"),
        ({"cap": np.nan}, "above 0"),
        ({"cap": True}, "an amount"),
        ({"cap": 1e-9}, "No target is below"),
        ({"cap": 5, "family": "huber"}, "no mean"),
        ({"cap": 5, "family": gf.Quantile(0.9)}, "no mean"),
        ({"cap": 5, "family": "binomial"}, "trials"),
    ],
)
def test_a_cap_with_no_meaning_is_refused(arguments, words):
    with pytest.raises(InputError, match=words):
        gf.GAMformerRegressor(**arguments).fit(*costs(60)[:2])

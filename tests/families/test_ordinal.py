import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

import glassformer as gf
from tests.tables import BOTH_METHODS, quick

GRADES = ["none", "mild", "bad", "acute"]
THRESHOLDS, ARMS = np.array([-1.5, 0.0, 2.0]), {"a": -1.0, "b": 0.0, "c": 1.0}


def patients(n_rows, slope=1.0):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"arm": rng.choice(list(ARMS), n_rows), "dose": rng.uniform(-2, 2, n_rows)})
    score = (X["arm"].map(ARMS) + slope * X["dose"]).to_numpy()
    codes = THRESHOLDS.searchsorted(score + rng.logistic(size=n_rows))
    return X, pd.Series(np.array(GRADES)[codes], name="grade"), score


def graded(method="gamformer", ordinal=GRADES, **arguments):
    return quick(method, "ordinal", ordinal=ordinal, pairs=0, **arguments)


def in_order(model, X, classes=GRADES):
    return pd.DataFrame(model.predict_proba(X), columns=model.classes_)[classes].to_numpy()


@pytest.mark.parametrize("method", BOTH_METHODS)
def test_the_true_probabilities_are_found_with_one_table_a_feature(method, tmp_path):
    X, y, score = patients(2000)
    graded(method, epochs=15).fit(X, y).save(tmp_path / "m.glass")
    model = gf.load(tmp_path / "m.glass")
    probability = in_order(model, X)
    above = 1 - probability.cumsum(axis=1)[:, :-1]
    assert model.classes_.tolist() == sorted(GRADES)
    assert np.abs(above - expit(score[:, None] - THRESHOLDS)).mean() < 0.025
    assert_allclose(above, expit(model.explain(X).to_numpy().sum(1)[:, None] - model.thresholds_))
    assert_allclose(probability.sum(axis=0), y.value_counts()[GRADES])


def test_odds_ratios_and_bands_are_statsmodels():
    ordered = pytest.importorskip("statsmodels.miscmodels.ordinal_model")
    X, y, _ = patients(3000)
    arms = pd.get_dummies(X["arm"], drop_first=True, dtype=float)
    peer = ordered.OrderedModel(y.map(GRADES.index), arms, distr="logit")
    peer = peer.fit(method="bfgs", disp=0)
    ours = graded().fit(X[["arm"]], y).effect("arm", reference="a").loc[["b", "c"]]
    assert_allclose(ours["effect"], peer.params.iloc[:2], atol=0.03)
    assert_allclose(ours[["lower", "upper"]], peer.conf_int().iloc[:2], atol=0.03)


@pytest.mark.parametrize("method", BOTH_METHODS)
def test_a_monotone_feature_never_lowers_the_chance_of_a_higher_class(method):
    X, y, _ = patients(200, slope=0.1)
    model = graded(method, monotone={"dose": +1}).fit(X, y)
    doses = pd.DataFrame({"arm": "a", "dose": np.linspace(-2, 2, 50)})
    assert (np.diff(in_order(model, doses).cumsum(axis=1), axis=0) <= 1e-12).all()


def test_an_offset_counts_in_the_score():
    X, y, _ = patients(1000)
    model = graded(offset="dose").fit(X, y)
    assert_allclose(model.effect("arm", reference="b")["effect"], [-1, 0, 1], atol=0.3)
    assert_allclose(model.explain(X)["offset"], X["dose"])


@pytest.mark.parametrize(
    ("spell", "classes"),
    [
        (lambda y: y.astype(pd.CategoricalDtype(GRADES, ordered=True)), GRADES),
        (lambda y: pl.Series(y.tolist(), dtype=pl.Enum(GRADES)), GRADES),
        (lambda y: y.map(GRADES.index) * 5, [0, 5, 10, 15]),
        (lambda y: (y.map(GRADES.index) * 5).astype(str), ["0", "5", "10", "15"]),
    ],
    ids=["categorical", "enum", "numbers", "numbers as text"],
)
def test_a_target_may_show_its_own_order(spell, classes):
    X, y, _ = patients(100)
    model = graded(ordinal=True).fit(X, spell(y))
    assert model.classes_.tolist() == sorted(classes)
    assert_allclose(in_order(model, X, classes), in_order(graded().fit(X, y), X))


def test_two_classes_keep_the_given_order():
    X, y, _ = patients(200)
    model = graded(ordinal=["well", "ill"]).fit(X, np.where(y == "none", "well", "ill"))
    assert model.classes_.tolist() == ["ill", "well"]
    assert model.effect("arm", reference="a").loc["c", "effect"] > 0


def test_a_class_with_one_row_fits_and_one_with_none_is_pointed_out():
    X, y, _ = patients(100)
    y[0] = "odd"
    with pytest.warns(gf.InputWarning, match="lists 'dead', which the target 'grade' never holds"):
        model = graded(ordinal=["none", "odd", *GRADES[1:], "dead"]).fit(X, y)
    assert in_order(model, X, ["odd"]).sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("ordinal", "message"),
    [
        (GRADES[:3], "lacks 'acute', which the target 'grade' holds"),
        ([*GRADES, "mild"], "lists 'mild' more than once"),
        (True, "target 'grade' are words.*order is not known"),
        (set(GRADES), "from lowest to highest"),
        ("yes", "must be True, False or a list"),
    ],
)
def test_an_order_that_does_not_fit_is_refused(ordinal, message):
    with pytest.raises(gf.InputError, match=message):
        graded(ordinal=ordinal).fit(*patients(100)[:2])

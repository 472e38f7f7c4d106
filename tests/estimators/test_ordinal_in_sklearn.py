"""scikit-learn takes columns to be in sorted order, whatever the order of the classes."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import VotingClassifier
from sklearn.metrics import get_scorer
from sklearn.model_selection import cross_val_predict

import glassformer as gf
from tests.tables import quick

WORDS = ["low", "mid", "high"]
rng = np.random.default_rng(0)
X = pd.DataFrame({"dose": rng.normal(size=300)})
RANK = np.digitize(6 * X["dose"] + rng.logistic(size=300), [-3, 3])
orders = pytest.mark.parametrize("order", [WORDS, [30, 10, 20]], ids=str)


def graded(order, method="gamformer"):
    return quick(method, "ordinal", ordinal=order, pairs=0, bands=False)


@pytest.mark.parametrize("method", ["gamformer", "namformer"])
def test_scorers(method):
    y = np.array(WORDS)[RANK]
    model = graded(WORDS, method).fit(X, y)
    assert get_scorer("roc_auc_ovr")(model, X, y) > 0.9
    assert -get_scorer("neg_log_loss")(model, X, y) == pytest.approx(
        model.evaluate(X, y)["log_loss"]
    )
    assert get_scorer("top_k_accuracy")(model, X, y) > 0.95
    assert_allclose(np.exp(model.decision_function(X)), model.predict_proba(X), atol=1e-15)
    assert_array_equal(model.classes_[model.predict_proba(X).argmax(axis=1)], model.predict(X))
    assert model.effect("dose", at=[2], reference=-2)["effect"].item() > 5  # toward "high"


def test_scorers_with_two_classes_against_the_alphabet():
    y = np.where(RANK > 0, "high", "low")
    model = graded(["low", "high"]).fit(X, y)
    assert get_scorer("roc_auc")(model, X, y) > 0.9
    assert get_scorer("neg_log_loss")(model, X, y) > -0.4
    assert_array_equal(model.classes_[(model.decision_function(X) > 0) * 1], model.predict(X))
    assert model.effect("dose", at=[2], reference=-2)["effect"].item() > 5


@orders
@pytest.mark.parametrize("method", ["predict_proba", "decision_function"])
def test_cross_val_predict(order, method):
    y = np.array(order)[RANK]
    columns = cross_val_predict(graded(order), X, y, cv=2, method=method)
    assert (np.sort(order)[columns.argmax(axis=1)] == y).mean() > 0.75


@pytest.mark.parametrize("ensemble", [True, False])
def test_calibration(ensemble):
    y = np.array(WORDS)[RANK]
    calibrated = CalibratedClassifierCV(graded(WORDS), method="isotonic", cv=2, ensemble=ensemble)
    assert calibrated.fit(X, y).score(X, y) > 0.75


def test_voting():
    y = np.array(WORDS)[RANK]
    assert VotingClassifier([("one", graded(WORDS))], voting="soft").fit(X, y).score(X, y) > 0.75


def test_a_users_own_numbers_are_not_taken_for_the_alphabets():
    with pytest.raises(gf.InputError, match="lacks 0, 1, 2"):
        graded(WORDS).fit(X, RANK)
    with pytest.raises(gf.InputError, match="lacks 0, 1, 2"):
        cross_val_predict(graded(WORDS), X, RANK, cv=2)


def test_an_order_that_cross_val_predict_would_lose_is_asked_for():
    y = pd.Series(pd.Categorical.from_codes(RANK, WORDS, ordered=True))
    with pytest.raises(gf.InputError, match="List them from lowest to highest"):
        cross_val_predict(graded(True), X, y, cv=2, method="predict_proba")
    columns = cross_val_predict(graded(True), X, 10 * RANK, cv=2, method="predict_proba")
    assert (columns.argmax(axis=1) == RANK).mean() > 0.75


@pytest.mark.parametrize("order", [WORDS, ["low", "high"]], ids=str)
def test_compare_takes_a_models_own_probabilities(order):
    y = np.array(order)[RANK.clip(max=len(order) - 1)]
    model = graded(order).fit(X, y)
    columns = model.predict_proba(X)
    plain = columns[:, 1] if len(order) == 2 else columns
    losses = gf.compare({"model": model, "plain": plain}, X, y).measures["log_loss"]
    assert losses["plain"] == pytest.approx(losses["model"], rel=1e-6)


@pytest.mark.filterwarnings("ignore::glassformer.InputWarning")
def test_accuracy_takes_a_class_in_any_case():
    y = np.array(WORDS, object)[RANK]
    shouted = np.where(np.arange(300) % 3, y, [word.upper() for word in y])
    model = graded(WORDS).fit(X, shouted)
    assert model.score(X, shouted) == model.score(X, y) > 0.75

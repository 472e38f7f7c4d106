import numpy as np
import pytest
from sklearn.metrics import confusion_matrix

from glassformer.common.errors import InputError
from tests.analysis.judged import EVERY_FAMILY, fitted, rows, score_of


@pytest.mark.parametrize(("toward", "threshold"), [("yes", None), ("yes", 0.7), ("no", 0.6)])
def test_rates_are_those_of_a_weighted_confusion_matrix(toward, threshold):
    model, (X, y, w) = fitted("binary"), rows("binary")
    sex = np.where(X["curve"] + X["noise"] > 0, "f", "m")
    table = model.fairness(X, y, sex, threshold, w, toward=toward)
    selected = model.predict_proba(X)[:, int(toward == "yes")] >= (threshold or 0.5)
    for group, line in table.iterrows():
        own = sex == group
        counts = confusion_matrix(y[own] == toward, selected[own], sample_weight=w[own])
        tn, fp, fn, tp = counts.ravel() / counts.sum()
        names = ["selection_rate", "error_rate", "false_positive_rate", "false_negative_rate"]
        assert list(line[names]) == pytest.approx(
            [fp + tp, fp + fn, fp / (fp + tn), fn / (fn + tp)]
        )
        actual, expected = w[own] @ (y[own] == "yes"), w[own] @ model.predict_proba(X[own])[:, 1]
        assert line["actual_over_expected"] == pytest.approx(actual / expected)
    rates = table["selection_rate"]
    assert list(table["selection_ratio"]) == pytest.approx(list(rates / rates.max()))


def test_the_gap_is_traced_to_the_feature_that_stands_in_for_the_group():
    model, (X, y, _) = fitted("binary"), rows("binary")
    group = (X["colour"] == "red").rename("minority")
    table, score = model.fairness(X, y, group, toward="yes"), score_of(model, X)
    assert table.loc[False, "score_gap"] == pytest.approx(
        score[~group].mean() - score[group].mean()
    )
    assert table.filter(like="gap: ").loc[False].abs().idxmax() == "gap: colour"


def test_a_regressor_selects_by_its_predicted_totals():
    model, (X, y, _) = fitted("poisson"), rows("poisson")
    found = model.fairness(X, y, "shop", 1.5)["selection_rate"]
    selected = X["years"].mul(model.predict(X) >= 1.5).groupby(X["shop"]).sum()
    assert list(found) == pytest.approx(list(selected / X.groupby("shop")["years"].sum()))
    assert model.fairness(X, y, "shop")["note"].str.contains("threshold").all()


@pytest.mark.parametrize("family", EVERY_FAMILY)
def test_every_familys_terms_add_up_to_the_gap(family):
    X, y, w = rows(family, 100)
    toward = {"binary": "yes", "ordinal": "top"}.get(family)
    table = fitted(family).fairness(X, y, "colour", 0.4, w, toward=toward)
    assert list(table.filter(like="gap: ").sum(axis=1)) == pytest.approx(list(table["score_gap"]))
    assert table["selection_ratio"].max() == 1 and table["score_gap"].abs().max() > 0.1


def test_a_threshold_that_is_no_probability_is_refused():
    with pytest.raises(InputError, match="from 0 to 1"):
        fitted("binary").fairness(*rows("binary")[:2], "shop", 50)

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

import glassformer as gf
from glassformer.common.errors import InputError
from tests.analysis.judged import EVERY_FAMILY, fitted, rows


def drawn(figure):
    return {line.get_label().strip(): line.get_xydata() for line in figure.axes[0].lines}


@pytest.mark.parametrize("family", EVERY_FAMILY)
def test_a_models_own_predictions_tie_with_it(family):
    model, (X, y, w) = fitted(family), rows(family, 100)
    plain = getattr(model, "predict_proba", model.predict)(X)
    comparison = gf.compare({"model": model, "plain": plain}, X, y, w)
    measures, own = comparison.measures, model.evaluate(X, y, w).iloc[0]
    names = [name for name in measures if name in own and measures[name].notna().all()]
    assert ("concordance" if family == "survival" else "deviance") in names
    for entry in ("model", "plain"):
        assert list(measures.loc[entry, names]) == pytest.approx(list(own[names]), abs=1e-6)
    assert measures.filter(like="_difference").abs().max(axis=None) < 1e-5
    assert comparison.plot_dislocation().axes[0].get_title("left").startswith("0% fall and 0% rise")


def test_a_difference_in_deviance_has_the_limits_of_a_paired_t_test():
    model, (X, y, _) = fitted("gaussian"), rows("gaussian")
    old = 0.8 * model.predict(X)
    line = gf.compare({"new": model, "old": old}, X, y).measures.loc["old"]
    test = stats.ttest_rel((y - old) ** 2, (y - model.predict(X)) ** 2)
    limits = line["deviance_difference_lower"], line["deviance_difference_upper"]
    assert limits == pytest.approx(tuple(test.confidence_interval()))


def test_a_difference_in_auc_has_delongs_limits():
    model, (X, y, _) = fitted("binary"), rows("binary")
    old = LogisticRegression().fit(X[["curve"]], y).predict_proba(X[["curve"]])[:, 1]
    wins = [p[y == "yes", None] > p[y == "no"] for p in (old, model.predict_proba(X)[:, 1])]
    gap = wins[0].astype(float) - wins[1]
    error = np.sqrt(sum(x.var(ddof=1) / len(x) for x in (gap.mean(0), gap.mean(1))))
    line = gf.compare({"new": model, "old": old}, X, y).measures.loc["old"]
    assert line["auc_difference"] == pytest.approx(gap.mean())
    assert line["auc_difference_upper"] - gap.mean() == pytest.approx(1.96 * error, rel=0.01)


def test_plain_predictions_are_totals_and_weights_count():
    model, (X, y, w) = fitted("poisson"), rows("poisson")
    old, years = 1.5 * X["years"], X["years"]
    found = gf.compare({"old": old, "new": model}, X, y, w).measures.loc["old", "deviance"]
    rates = y / years, old / years
    assert found == pytest.approx(metrics.mean_poisson_deviance(*rates, sample_weight=w * years))


def test_a_model_of_another_family_is_judged_by_the_first():
    (X, y, _), other = rows("gamma"), fitted("tweedie")
    found = gf.compare({"new": fitted("gamma"), "old": other}, X, y).measures.loc["old", "deviance"]
    assert found == pytest.approx(metrics.mean_gamma_deviance(y, other.predict(X)))


def test_named_probabilities_may_come_in_any_order():
    model, (X, y, _) = fitted("multiclass"), rows("multiclass")
    named = pd.DataFrame(model.predict_proba(X), columns=model.classes_)[["mid", "top", "low"]]
    measures = gf.compare({"new": model, "old": named}, X, y).measures
    assert measures.loc["old", "deviance_difference"] == pytest.approx(0, abs=1e-12)


def test_the_double_lift_and_dislocation_show_sums_by_hand():
    model, (X, y, _) = fitted("gamma"), rows("gamma")
    new, old = model.predict(X), np.full(len(X), y.mean())
    comparison = gf.compare({"new": model, "old": old}, X, y)
    lines, tenth = drawn(comparison.plot_double_lift()), pd.qcut(new / old, 10)
    for name, values in (("actual", y), ("new", new), ("old", old)):
        assert list(lines[name][:, 1]) == pytest.approx(
            list(pd.Series(values).groupby(tenth).mean())
        )
    for bar in comparison.plot_dislocation().axes[0].patches[1:-1]:
        change = new / old - 1 - bar.get_x()
        assert bar.get_height() == pytest.approx(
            np.mean((change >= 0) & (change < bar.get_width()))
        )


def test_the_decision_curve_is_the_net_benefit():
    model, (X, y, w) = fitted("binary"), rows("binary")
    figure = gf.compare({"new": model, "coin": np.full(len(X), 0.5)}, X, y, w).plot_decision_curve()
    threshold, found = drawn(figure)["new"][30]
    acted = model.predict_proba(X)[:, 1] >= threshold
    worth = np.where(y == "yes", 1, -threshold / (1 - threshold))
    assert found == pytest.approx(np.average(acted * worth, weights=w))
    with pytest.raises(InputError, match="needs two classes"):
        gf.compare({1: fitted("gamma"), 2: X["years"]}, *rows("gamma")[:2]).plot_decision_curve()


@pytest.mark.parametrize(
    ("family", "old", "message"),
    [
        ("gaussian", np.ones(399), "399 long, but X has 400 rows"),
        ("gaussian", np.full(400, np.nan), "missing or infinite in 400 rows"),
        ("poisson", -np.ones(400), "negative in 400 rows"),
        ("binary", np.full(400, 2.0), "must be probabilities"),
        ("binary", ["yes"] * 400, "must be numbers"),
        ("multiclass", np.full(400, 0.5), "a column for each"),
    ],
)
def test_unfit_predictions_are_refused(family, old, message):
    with pytest.raises(InputError, match=message):
        gf.compare({"new": fitted(family), "old": old}, *rows(family)[:2])


def test_predictions_in_another_order_are_refused():
    X, y, _ = rows("gaussian")
    with pytest.raises(gf.InputError, match="index of predictions is that of X in another order"):
        gf.compare({"new": fitted("gaussian"), "old": y[::-1]}, X, y)

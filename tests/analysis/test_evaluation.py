"""Measures, their limits and segments, beside other libraries and sums by hand."""

import warnings

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from sklearn import metrics

import glassformer as gf
from glassformer.common.errors import InputError, InputWarning
from glassformer.families.measures import MEANINGS
from tests.analysis.judged import EVERY_FAMILY, QUICK, fitted, rows, score_of

GLM_FAMILIES = {
    "binary": sm.families.Binomial(),
    "gaussian": sm.families.Gaussian(),
    "poisson": sm.families.Poisson(),
    "gamma": sm.families.Gamma(sm.families.links.Log()),
    "tweedie": sm.families.Tweedie(var_power=1.5),
}


def half_width(line, name):
    return (line[f"{name}_upper"] - line[f"{name}_lower"]) / 2


@pytest.mark.parametrize("family", GLM_FAMILIES)
def test_calibration_is_that_of_a_weighted_glm(family):
    model, (X, y, w) = fitted(family), rows(family)
    found, score = model.evaluate(X, y, w, intervals=True).iloc[0], score_of(model, X)
    if family == "binary":
        y = (y == "yes").astype(float)
    if family == "poisson":
        y, w = y / X["years"], w * X["years"]
    given = {"family": GLM_FAMILIES[family], "var_weights": np.asarray(w, float)}
    robust = {"tol": 1e-12, "cov_type": "HC0"}
    slope = sm.GLM(y.to_numpy(), sm.add_constant(score), **given).fit(**robust)
    level = sm.GLM(y.to_numpy(), np.ones(len(y)), offset=score, **given).fit(**robust)
    for name, fit in (("calibration_slope", slope), ("calibration_intercept", level)):
        assert found[name] == pytest.approx(fit.params[-1], abs=1e-5)
        assert half_width(found, name) == pytest.approx(1.96 * fit.bse[-1], rel=0.02)


def test_a_survival_models_calibration_is_that_of_a_cox_model():
    model, (X, y, w) = fitted("survival"), rows("survival", 150)
    y, score = y.assign(time=y["time"].round(2) + 0.01), model.predict(X)
    found = model.evaluate(X, y, intervals=True).iloc[0]
    cox = sm.PHReg(y["time"], score[:, None], status=y["died"].astype(int), ties="efron")
    assert found["calibration_slope"] == pytest.approx(cox.fit().params[0], abs=1e-5)
    robust = cox.fit(groups=np.arange(len(y))).bse[0]
    assert half_width(found, "calibration_slope") == pytest.approx(1.96 * robust, rel=0.1)

    y = rows("survival", 150)[1]  # with no ties, a weight is so many copies
    copies = y.loc[y.index.repeat(w)]
    cox = sm.PHReg(copies["time"], score.repeat(w)[:, None], status=copies["died"].astype(int))
    found = model.evaluate(X, y, w).iloc[0]
    assert found["calibration_slope"] == pytest.approx(cox.fit().params[0], abs=1e-5)
    expected = -np.log(np.diag(model.predict_survival(X, y["time"].clip(upper=2.5))))
    clipped = y.assign(time=y["time"].clip(upper=2.5))
    intercept = model.evaluate(X, clipped, w).iloc[0]["calibration_intercept"]
    assert intercept == pytest.approx(np.log((w @ y["died"]) / (w @ expected)))


@pytest.mark.parametrize("family", ["binary", "multiclass", "ordinal"])
def test_the_brier_score_is_scikit_learns(family):
    model, (X, y, w) = fitted(family), rows(family)
    expected = metrics.brier_score_loss(y, model.predict_proba(X), sample_weight=w, pos_label="yes")
    assert model.evaluate(X, y, w).loc["all", "brier"] == pytest.approx(expected)


def test_the_limits_of_auc_are_delongs():
    model, (X, y, _) = fitted("binary"), rows("binary", 1000)
    score = model.decision_function(X)
    wins = score[y == "yes", None] > score[y == "no"]
    error = np.sqrt(sum(x.var(ddof=1) / len(x) for x in (wins.mean(0), wins.mean(1))))
    found = model.evaluate(X, y, intervals=True).iloc[0]
    assert half_width(found, "auc") == pytest.approx(1.96 * error, rel=0.01)
    assert found["gini_lower"] == pytest.approx(2 * found["auc_lower"] - 1)


@pytest.mark.parametrize("family", EVERY_FAMILY)
def test_every_familys_segments_are_those_of_their_own_rows(family):
    model, (X, y, w) = fitted(family), rows(family, 120)
    table, own = model.evaluate(X, y, w, by="shop"), (X["shop"] == "b").to_numpy()
    alone = model.evaluate(X[own], y[own], w[own], intervals=True).iloc[0].dropna()
    assert table.loc["b"].dropna().to_dict() == pytest.approx(
        alone[: table.loc["b"].count()].to_dict()
    )
    names = [name for name in alone.index if name in MEANINGS]
    assert len(names) >= 3
    assert all(alone[f"{x}_lower"] < alone[x] < alone[f"{x}_upper"] for x in names)
    assert all(measure.name in MEANINGS for measure in model._fitted.family.measures)


def test_segments_show_their_weight_actual_and_expected():
    model, (X, y, w) = fitted("poisson"), rows("poisson")
    sums = pd.DataFrame({"weight": X["years"], "actual": y, "expected": model.predict(X)})
    sums = sums.mul(w, axis=0).groupby([X["colour"], X["shop"]]).sum()
    sums[["actual", "expected"]] = sums[["actual", "expected"]].div(sums["weight"], axis=0)
    for by in (["colour", "shop"], [X["colour"], X["shop"]], X[["colour", "shop"]]):
        table = model.evaluate(X, y, w, by=by)
        assert list(table.index) == list(sums.index) and table.index.names == ["colour", "shop"]
        assert table[list(sums)].to_numpy() == pytest.approx(sums.to_numpy())


def test_the_old_columns_come_first():
    X, y, _ = rows("binary")
    old = ["rows", "deviance", "log_loss", "accuracy", "auc", "gini", "ks", "actual_over_expected"]
    assert list(fitted("binary").evaluate(X, y, intervals=True))[:8] == old


def test_values_in_by_lose_the_rows_that_have_no_weight():
    model, (X, y, w) = fitted("gaussian"), rows("gaussian")
    kept = w > 1
    found = model.evaluate(X, y, w * kept, by=X["shop"].to_numpy())
    expected = model.evaluate(X[kept], y[kept], w[kept], by="shop")
    assert found.to_numpy() == pytest.approx(expected.to_numpy(), nan_ok=True)


@pytest.mark.parametrize("bins", [4, [-1, 0, 0.5, 1]])
def test_bands_hold_the_rows_that_their_labels_say(bins):
    model, (X, y, _) = fitted("gaussian"), rows("gaussian")
    counts = model.evaluate(X, y, by="line", bins=bins)["rows"]
    bands = [band for band in counts.index if isinstance(band, pd.Interval)]
    assert len(bands) == (4 if bins == 4 else 3) and counts.sum() == len(X)
    assert all(counts[band] == sum(x in band for x in X["line"]) for band in bands)
    assert counts.iloc[-1] == X["line"].isna().sum()


def test_the_outer_edges_are_round_and_hold_every_row():
    model, (X, y, _) = fitted("gaussian"), rows("gaussian")
    days = pd.Timestamp("2020-01-01 04:00") + pd.to_timedelta(X.index * 23, "h")
    for column, ends in (("curve", (-2, 2)), (days, pd.to_datetime(["2019-12-30", "2021-01-18"]))):
        table = model.one_way(X, y, column, bins=4)
        assert [table.index[0].left, table.index[-1].right] == list(ends) and len(table) == 4


@pytest.mark.parametrize("spell", [lambda x: x, lambda x: x.astype(str)])
def test_a_month_begins_at_midnight_on_the_dates_own_clock(spell):
    X, y, _ = rows("gaussian")
    days = pd.Series(pd.to_datetime(["2024-01-01", "2024-02-01"] * 200).tz_localize("Asia/Tokyo"))
    table = fitted("gaussian").one_way(X, y, spell(days), bins="month")
    assert list(map(str, table.index)) == ["2024-01", "2024-02"]


def test_a_segment_with_one_class_or_no_rows_is_empty_and_says_why():
    model, (X, y, _) = fitted("binary"), rows("binary")
    with pytest.warns(InputWarning, match="auc.* empty, since the target has only one class"):
        table = model.evaluate(X, y, by=y, intervals=True)
    assert table.filter(regex="auc|gini|ks|calibration").isna().all(axis=None)
    days = pd.to_datetime(np.where(X["shop"] == "a", "2024-01-31", "2024-03-01"))
    with pytest.warns(InputWarning, match="'2024-02'.* there are no rows"):
        table = model.evaluate(X, y, by=days, bins="month")
    assert table["rows"].iloc[1] == 0 and table["deviance"].isna().tolist() == [False, True, False]


def test_copies_within_groups_do_not_narrow_the_limits():
    X, y, _ = rows("binary", 200)
    X = X.drop(columns=["shop", "years"]).assign(person=range(200))
    model = gf.GAMformerClassifier(groups="person", **QUICK).fit(X, y)
    copies = pd.concat([X] * 4), pd.concat([y] * 4)
    once, grouped = (model.evaluate(*each, intervals=True).iloc[0] for each in ((X, y), copies))
    with pytest.warns(InputWarning, match="may be too narrow"):
        apart = model.evaluate(copies[0].drop(columns="person"), copies[1], intervals=True).iloc[0]
    for name in ("auc", "deviance", "actual_over_expected", "calibration_slope"):
        assert half_width(grouped, name) == pytest.approx(half_width(once, name), rel=0.03)
        assert half_width(apart, name) == pytest.approx(half_width(once, name) / 2, rel=0.05)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"by": "nowhere"}, "no column 'nowhere'"),
        ({"by": np.arange(7)}, "400 rows, but `by` has 7"),
        ({"by": "colour", "bins": 3}, "`by` names none"),
        ({"by": "curve", "bins": [2, 1]}, "rising edges"),
        ({"by": "curve", "bins": "month"}, "is for dates"),
        ({"intervals": "yes"}, "`intervals`"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        fitted("gaussian").evaluate(*rows("gaussian")[:2], **arguments)


def test_a_one_way_table_is_a_sum_by_hand():
    model, (X, y, w) = fitted("poisson"), rows("poisson")
    edges = [0.2, 0.5, 1, 2]
    sums = pd.DataFrame({"weight": X["years"], "actual": y, "expected": model.predict(X)})
    sums = sums.mul(w, axis=0).groupby(pd.cut(X["years"], edges)).sum()
    table = model.one_way(X, y, "years", w, bins=edges)
    assert list(table["weight"]) == pytest.approx(list(sums["weight"]))
    assert list(table["actual"]) == pytest.approx(list(sums["actual"] / sums["weight"]))
    assert list(table["ratio"]) == pytest.approx(list(sums["actual"] / sums["expected"]))
    drawn = {
        x.get_label(): x.get_ydata()
        for x in model.plot_one_way(X, y, "years", w, bins=edges).axes[0].lines
    }
    assert all(list(drawn[name]) == list(table[name]) for name in ("actual", "expected"))


def test_a_level_with_no_claims_has_about_the_limits_of_a_poisson_count():
    model, (X, _, _) = fitted("poisson"), rows("poisson", 3000)
    X = X.assign(years=0.05, shop=np.where(X.index < 40, "quiet", "busy"))
    y = np.random.default_rng(0).poisson(model.predict(X)) * (X["shop"] == "busy")
    quiet, expected = model.one_way(X, y, "shop").loc["quiet"], model.predict(X)[:40].sum()
    assert quiet["ratio"] == quiet["lower"] == 0
    assert quiet["upper"] == pytest.approx(stats.gamma.ppf(0.975, 0.5) / expected, rel=0.15)


@pytest.mark.parametrize("family", EVERY_FAMILY)
def test_every_family_has_one_way_tables_and_charts(family):
    model, (X, y, w) = fitted(family), rows(family)
    with warnings.catch_warnings(action="error"):
        table = model.one_way(X, y, "line", w)
    n_scores = 3 if family == "multiclass" else 1
    assert len(table) == 11 * n_scores
    weight = w * X["years"] if model.schema_.roles.exposure else w
    assert table["weight"].sum() == pytest.approx(n_scores * weight.sum())
    assert table["lower"].le(1).mul(table["upper"].ge(1)).sum() >= 0.7 * table["ratio"].count()
    assert (table["ratio"].isna() <= table["note"].astype(bool)).all()
    assert model.plot_one_way(X, y, "line").axes[0].get_xlabel() == "line"

import sqlite3

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import brier_score_loss, log_loss, roc_auc_score

import glassformer as gf
from benchmarks.overdispersion import false_alarms
from glassformer.analysis.deciles import Deciles
from tests.tables import quick

METHODS = ["gamformer", pytest.param("namformer", marks=pytest.mark.slow)]


def binomial(method="gamformer", **arguments):
    return quick(method, "binomial", **{"exposure": "n", "pairs": 0} | arguments)


def table(interaction=0.0):
    """Twelve cells, in which each ward has only two rows."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"arm": ["a", "b"] * 6, "ward": np.repeat(list("uvwxyz"), 2)})
    X["n"] = rng.integers(100, 400, 12)
    is_treated = X["arm"] == "b"
    score = np.linspace(-1, 1, 6).repeat(2) + is_treated * (0.2 + interaction * (X["ward"] == "u"))
    return X, pd.Series(rng.binomial(X["n"], expit(score)), name="k")


def rows(n_rows=300):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=n_rows), "n": rng.integers(1, 12, n_rows)})
    return X, pd.Series(rng.binomial(X["n"], expit(1 + 1.5 * X["x"])), name="k")


def expanded(X, y):
    each = X.loc[X.index.repeat(X["n"])]
    return each.drop(columns="n"), 1 * (each.groupby(level=0).cumcount() < y.repeat(X["n"]))


@pytest.mark.parametrize("method", METHODS)
def test_a_summed_table_is_fitted_as_its_rows_are(method):
    X, y = table()
    summed, whole = binomial(method).fit(X, y), quick("gamformer", "binary", pairs=0)
    whole.fit(*expanded(X, y))
    for term in ("arm", "ward"):
        ours, theirs = (x.effect(term)[["effect", "lower", "upper"]] for x in (summed, whole))
        pd.testing.assert_frame_equal(ours, theirs, atol=0.01, rtol=0)
    chances = [x.summary().loc["arm", "p_value"] for x in (summed, whole)]
    assert chances[0] == pytest.approx(chances[1], rel=0.1)
    assert summed.predict(X).sum() == pytest.approx(y.sum())


def test_a_summed_table_shows_an_interaction():
    assert "arm & ward" in binomial(pairs="auto").fit(*table(interaction=1.5)).summary().index
    assert len(binomial(pairs="auto").fit(*table()).summary()) == 2


@pytest.mark.parametrize("trials", [50, 50_000_000])
def test_two_rows_give_the_odds_ratio_and_limits_of_woolf(trials):
    X, y = pd.DataFrame({"arm": ["a", "b"], "n": trials}), np.array([0.2, 0.4]) * trials
    found = binomial(fixed=["arm"]).fit(X, y).effect("arm", reference="a").loc["b"]
    error = np.sqrt((1 / y + 1 / (trials - y)).sum())
    wanted = np.log(8 / 3) + 1.96 * error * np.array([0, -1, 1])
    np.testing.assert_allclose(found[["effect", "lower", "upper"]], wanted, atol=0.02 * error)


def test_measures_are_those_of_the_trials():
    X, y = rows()
    model = binomial().fit(X, y)
    each, happened = expanded(X, y)
    chance, found = model.predict(each.assign(n=1)), model.evaluate(X, y).iloc[0]
    for name, measure in {
        "auc": roc_auc_score,
        "log_loss": log_loss,
        "brier": brier_score_loss,
    }.items():
        assert found[name] == pytest.approx(measure(happened, chance))
    compared = gf.compare({"model": model, "totals": model.predict(X)}, X, y)
    assert np.ptp(compared.measures["deviance"]) < 1e-9


def test_limits_of_shares_count_trials():
    X, y = table()
    model = binomial().fit(X, y)
    assert np.ptp(Deciles.of(model._scored_rows(X, y, None)[1], 0).limits, axis=0).max() < 0.25
    wards = model.one_way(X, y, "ward")
    assert (wards["upper"] - wards["lower"]).max() < 0.5


def test_rows_with_no_trials_are_left_out_and_predict_nothing():
    X, y = rows()
    more = pd.concat([X, pd.DataFrame({"x": [9.0], "n": [0]})], ignore_index=True)
    found = binomial().fit(more, [*y, 0]).predict(more.clip(upper={"x": 1, "n": 99}))
    np.testing.assert_allclose(
        found[:-1], binomial().fit(X, y).predict(X.clip(upper={"x": 1, "n": 99}))
    )
    assert found[-1] == 0


def test_without_an_exposure_a_row_is_one_trial():
    X, y = expanded(*rows(60))
    wanted = quick("gamformer", "binary", pairs=0).fit(X, y).predict_proba(X)[:, 1]
    np.testing.assert_allclose(binomial(exposure=None).fit(X, y).predict(X), wanted, atol=1e-6)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda X, y: (X, y + 1), r"'k' is \d+ in one row .* more than the trials in 'n'"),
        (lambda X, y: (X, y - 1), "'k' is negative"),
        (lambda X, y: (X, y * 0.5), r"'k' is a fraction: .*\)\.$"),
        (lambda X, y: (X, (y / X["n"]).rename("k")), "proportion, multiply it by 'n'"),
        (lambda X, y: (X.assign(n=X["n"] + 0.5), y), "whole numbers of trials, .* 'n'"),
        (lambda X, y: (X.assign(n=X["n"] - 1), y), "'n' is zero in .* where the target is not"),
    ],
)
def test_impossible_counts_are_refused_at_fit_and_after(change, words):
    X, y = rows(100)
    for call in (binomial().fit, binomial().fit(X, y).evaluate):
        with pytest.raises(gf.InputError, match=words):
            call(*change(X, y))


def test_counts_need_their_trials():
    with pytest.raises(gf.InputError, match=r"'k' is .* Name the column of trials"):
        binomial(exposure=None).fit(*rows())


def test_intervals_stay_within_the_trials_in_a_file_too(tmp_path):
    X, y = rows()
    binomial(intervals=True).fit(X, y).save(tmp_path / "model.glass")
    ends = gf.load(tmp_path / "model.glass").predict_interval(X)
    assert (ends["lower"] >= 0).all()
    assert (ends["upper"] <= X["n"]).all()
    assert 0.86 < y.between(ends["lower"], ends["upper"]).mean() < 0.98


def test_a_scorecard_gives_the_points_of_one_trial(tmp_path):
    X, y = rows()
    card = binomial().fit(X, y).simplify(X, y).scorecard("failure")
    points = card.score(X)
    assert np.corrcoef(points, X["x"])[0, 1] < -0.9
    assert card.cutoffs(X, y)["bad_rate"].iloc[0] == pytest.approx(y.sum() / X["n"].sum())
    for write, name in ((card.to_csv, "card.csv"), (card.to_excel, "card.xlsx")):
        write(tmp_path / name)
        np.testing.assert_array_equal(gf.Card.read(tmp_path / name).score(X), points)
    database = sqlite3.connect(":memory:")
    X.to_sql("rows", database, index=False)
    np.testing.assert_array_equal(
        pd.read_sql(card.to_sql("sqlite", "rows"), database)["points"], points
    )
    database.close()


@pytest.mark.slow
@pytest.mark.parametrize("is_fixed", [False, True])
def test_overdispersed_counts_raise_no_false_alarms(is_fixed):
    """With a dispersion held at one, most runs would."""
    assert false_alarms(40, 80, 0.2, is_fixed).max() < 0.16

"""A scorecard's probabilities, its master scale, and fairness at a cut-off in points."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import binomtest

import glassformer as gf
from glassformer.cli import main
from tests.cards.test_checks import tariff
from tests.tables import quick

EDGES = [0.1, 0.25, 0.99]


def loans(seed=0, n_rows=1500):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"home": rng.choice([*"abcd"], n_rows), "job": rng.choice([*"xyz"], n_rows)})
    risk = X["home"].map({"a": -3, "b": -2, "c": -1.5, "d": -1}) + (X["job"] == "z")
    return X, pd.Series(np.where(risk + rng.logistic(size=n_rows) > 0, "bad", "good"), name="y")


@cache
def model():
    return quick("gamformer", "binary", pairs=0).fit(*loans())


@pytest.mark.parametrize("toward", ["good", "bad"])
def test_probabilities_follow_the_rounded_points(toward):
    card, X = model().scorecard(toward, points=500, odds=10, pdo=15), loans(1)[0]
    shares, own = card.predict_proba(X), card.classes_.tolist().index(toward)
    assert_allclose(shares[:, own] / shares[:, 1 - own], 10 * 2 ** ((card.score(X) - 500) / 15))
    assert_allclose(shares.sum(axis=1), 1)
    assert_allclose(shares, model().predict_proba(X), atol=0.02)


def test_grades_are_the_rows_between_the_edges():
    card, (X, y) = model().scorecard("good"), loans(1)
    grades, chance = card.grades(X, y, EDGES), card.predict_proba(X)[:, 0]
    for grade, line in grades[:-1].iterrows():
        own = (chance >= grade.left) & (chance < grade.right)
        test = binomtest((y[own] == "bad").sum(), own.sum(), chance[own].mean())
        found = line[["rows", "expected", "actual", "p_value"]].tolist()
        assert found == pytest.approx([own.sum(), chance[own].mean(), test.statistic, test.pvalue])
        assert np.array_equal(card.score(X) >= line["cutoff"], chance < grade.right)
    assert grades["rows"].iloc[-1] == 0
    assert grades.iloc[-1][["expected", "actual", "p_value"]].isna().all()
    assert grades.equals(card.grades(X, y, [0, *EDGES, 1]))
    assert_allclose(card.grades(X, y, EDGES, np.full(len(y), 7))["p_value"], grades["p_value"])


@pytest.mark.slow
def test_weights_that_undo_a_sample_of_goods_keep_the_tests_level():
    card, X, rng = model().scorecard("good"), loans(1, 4000)[0], np.random.default_rng(0)
    chance, found = card.predict_proba(X)[:, 0], []
    for _ in range(100):
        is_bad = rng.random(len(X)) < chance
        kept = is_bad | (rng.random(len(X)) < 0.1)
        y, weight = np.where(is_bad, "bad", "good")[kept], np.where(is_bad, 1, 10)[kept]
        found += card.grades(X[kept], y, EDGES[:2], weight)["p_value"].tolist()
    assert 0.02 < np.mean(np.array(found) < 0.05) < 0.09


@pytest.mark.parametrize(
    ("edges", "words"),
    [
        ([0.2, 0.1], "must rise"),
        ([0.1, 0.1], "must rise"),
        ([1, 5], "from 0 to 1"),
        ([np.nan], "from 0 to 1"),
        ([], "a list"),
        (5, "a list"),
        (["low"], "a list"),
    ],
)
def test_bad_edges_are_refused(edges, words):
    with pytest.raises(gf.InputError, match=words):
        model().scorecard("good").grades(*loans(), edges)


@pytest.mark.filterwarnings("ignore::glassformer.InputWarning")
def test_what_needs_points_is_refused_without_them():
    with pytest.raises(gf.InputError, match="rating table"):
        tariff().predict_proba(loans()[0])
    with pytest.raises(gf.InputError, match="rating table"):
        tariff().grades(*loans(), EDGES)
    with pytest.raises(gf.InputError, match="scorecard's points"):
        model().fairness(*loans(), "job", toward="good", cutoff=500)


@pytest.mark.parametrize("toward", ["good", "bad"])
def test_a_row_at_the_cutoff_is_selected(toward):
    card, (X, y) = model().scorecard(toward), loans(1)
    points = card.score(X)
    for cutoff in (np.median(points), np.median(points) + 0.2):
        table = card.fairness(X, y, "job", cutoff=cutoff)
        selected = pd.Series(points >= cutoff)
        assert_allclose(table["selection_rate"], selected.groupby(X["job"]).mean())
        assert_allclose(table["error_rate"], (selected != (y == toward)).groupby(X["job"]).mean())
        assert table.equals(card.fairness(X, y, "job", threshold=cutoff))


def test_a_summed_table_is_graded_as_its_trials_are():
    X, y = loans()
    cells = (y == "bad").groupby([X["home"], X["job"]]).agg(["sum", "size"]).reset_index()
    bads = cells.pop("sum")
    card = quick("gamformer", "binomial", exposure="size", pairs=0).fit(cells, bads)
    card, single = card.scorecard("failure"), (X.assign(size=1), 1 * (y == "bad"))
    assert_allclose(*(card.grades(*x, EDGES).iloc[:, 1:] for x in ((cells, bads), single)))
    rates = (card.fairness(*x, "job", cutoff=535)["error_rate"] for x in ((cells, bads), single))
    assert_allclose(*rates)
    assert not card.check(cells, bads)["mark"].str.contains("against").any()


def test_the_commands(empty_folder):
    card, (X, y) = model().scorecard("good"), loans(1)
    card.to_csv("card.csv")
    X.join(y).to_csv("new.csv", index=False)
    start = ["evaluate", "card.csv", "new.csv", "--out", "out.csv"]
    assert main([*start, "--grades", "0.1,0.25,0.99"]) == 0
    assert_allclose(pd.read_csv("out.csv").iloc[:, 1:], card.grades(X, y, EDGES))
    weights = np.resize([1.0, 4.0], len(X))
    X.join(y).assign(w=weights).to_csv("new.csv", index=False)
    assert main([*start, "--grades", "0.1,0.25,0.99", "--sample-weight", "w"]) == 0
    expected = card.grades(X, y, EDGES, sample_weight=weights)
    assert_allclose(pd.read_csv("out.csv").iloc[:, 1:], expected)
    assert main([*start, "--fairness", "job", "--cutoff", "535"]) == 0
    expected = card.fairness(X, y, "job", cutoff=535)["selection_rate"]
    assert_allclose(pd.read_csv("out.csv")["selection_rate"], expected)
    assert main(["predict", "card.csv", "new.csv", "--out", "out.csv"]) == 0
    assert_allclose(pd.read_csv("out.csv").filter(like="probability"), card.predict_proba(X))

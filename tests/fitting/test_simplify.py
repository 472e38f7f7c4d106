"""`simplify` finds the steps of a known truth, and keeps what the user laid down."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_poisson_deviance

import glassformer as gf
from glassformer.fitting.simplify.merging import BinSums, best_runs
from tests.cards.books import GRADES, card, figures, fitted, rows, simple, true_score
from tests.tables import mixed_table, quick


def bands(model, term):
    """Those that hold rows."""
    table = model.rating_table().table
    return table[(table["term"] == term) & (table["weight"] > 0)].set_index("band")


def test_it_finds_the_true_steps_and_drops_the_noise():
    tariff, X = card("tariff"), rows("tariff", 2000, seed=9)[0]
    assert figures(tariff, "age").index.tolist() == ["< 30", ">= 30", "(missing)"]
    assert "east, west" in figures(tariff, "region")
    assert any(band.endswith("< 2020-01-01") for band in figures(tariff, "since").index)
    assert "noise" not in set(tariff.table["term"])
    assert len(figures(tariff, "age & region")) == 2 * 2 + 1
    assert np.log(tariff.score(X) / X["years"]).sub(true_score(X)).std() < 0.2


def test_noise_does_not_earn_bands_from_what_a_steep_term_leaves():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(800, 4)), columns=list("abcd"))
    y = X["a"] > 0.5
    model = quick("gamformer", "binary", pairs=0, bands=False).fit(X, y).simplify(X, y)
    assert model.summary().index.tolist() == ["a"]


def test_a_dropped_column_is_no_longer_needed(empty_folder):
    X = rows("tariff", 20)[0]
    simple("tariff").save("m.glass")
    found = gf.load("m.glass").predict(X.drop(columns="noise"))
    np.testing.assert_array_equal(found, simple("tariff").predict(X))


def test_it_says_what_it_cost_and_that_its_bands_are_optimistic():
    (X, y), model = rows("tariff"), simple("tariff")
    before, after = (mean_poisson_deviance(y, x.predict(X)) for x in (fitted("tariff"), model))
    assert model.accuracy_lost_ == pytest.approx(after / before - 1)
    assert model.predict(X).sum() == pytest.approx(y.sum())
    assert model.summary()["p_value"].isna().all()
    assert model.summary()["note"].str.contains("optimistic").all()


def test_bands_are_few_round_and_not_thin():
    X, y = rows("tariff")
    model = fitted("tariff").simplify(X, y, max_bands=3, min_share=0.2, digits=1, drop=False)
    for term in ("age", "load", "noise", "region"):
        weights = bands(model, term)["weight"].drop("(missing)", errors="ignore")
        assert 2 <= len(weights) <= 3
        assert weights.min() >= 0.2 * X["years"].sum()
    for term in ("age", "load", "noise"):
        assert all(edge == float(f"{edge:.1g}") for edge in model.effect(term).index.dropna()[1:])


def test_ordered_levels_special_codes_and_gaps_keep_their_places():
    model = simple("tariff")
    assert ", ".join(bands(model, "grade").index).split(", ") == GRADES
    assert bands(model, "months")["value"].idxmin() == "-7 (special)"
    assert bands(model, "load")["value"].idxmax() == "(missing)"


def test_constraints_fixed_edges_and_edits_are_kept():
    X, y = mixed_table(600, "poisson")
    arguments = {"monotone": {"curve": +1}, "knots": {"noise": [-0.123, 0.5]}, "pairs": 0}
    model = quick("gamformer", "poisson", **arguments).fit(X, y)
    edited = pd.Series({"blue": 0.0, "green": 1.0, "red": 0.0}, name="effect")
    model = model.edit("colour", edited).simplify(X, y, min_share=0.02)
    assert bands(model, "curve")["value"].is_monotonic_increasing
    assert len(bands(model, "curve")) > 2
    assert bands(model, "noise").index.tolist() == ["< -0.123", "-0.123 to < 0.5", ">= 0.5"]
    assert bands(model, "colour")["value"].to_dict() == {"blue, red": 1, "green": 2.718}


def test_an_amount_that_is_nearly_always_zero_gets_bands_unless_a_share_is_given():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"gain": (rng.random(3000) < 0.04) * rng.integers(1, 100, 3000)})
    y = rng.poisson(np.where(X["gain"] > 0, 5, 1))
    model = quick("gamformer", "poisson").fit(X, y)
    assert bands(model.simplify(X, y), "gain")["weight"].min() < 150
    assert bands(model.simplify(X, y, min_share=0.05), "gain")["weight"].min() >= 150


@pytest.mark.parametrize(
    ("family", "target"),
    [
        *((name, name) for name in ("gaussian", "gamma", "tweedie", "multiclass")),
        *(("huber", "gaussian"), ("quantile", "gaussian")),
        *(("negative_binomial", "poisson"), ("ordinal", "multiclass")),
    ],
)
def test_every_family_loses_little_on_new_rows(family, target):
    (X, y), test = mixed_table(600, target), mixed_table(1500, target, seed=1)
    order = {"ordinal": ["low", "mid", "top"]} if family == "ordinal" else {}
    model = quick("gamformer", family, pairs=0, bands=False, **order).fit(X, y)
    steps = model.simplify(X, y)
    before, after = (each.evaluate(*test)["deviance"].iloc[0] for each in (model, steps))
    assert after < 1.4 * before if target == "gaussian" else after < 1.15 * before
    assert 2 < steps.effect("curve").index.get_level_values("curve").nunique() <= 8


def test_a_survival_model_is_simplified():
    X, rng = mixed_table(600)[0], np.random.default_rng(0)
    life = rng.exponential(np.where(X["curve"] < 0, 1, 0.25))
    y = pd.DataFrame({"time": life.clip(max=2), "event": life < 2})
    effect = gf.GAMformerSurvival(pairs=0).fit(X, y).simplify(X, y, max_bands=2).effect("curve")
    assert effect.index[1] == pytest.approx(0, abs=0.1)
    assert effect["effect"].diff().iloc[1] == pytest.approx(np.log(4), abs=0.25)


@pytest.mark.parametrize(
    "wrong", [{"max_bands": 1}, {"min_share": 5}, {"digits": 0}, {"drop": "no"}], ids=str
)
def test_a_bad_argument_is_named(wrong):
    with pytest.raises(gf.InputError, match=next(iter(wrong))):
        fitted("tariff").simplify(*rows("tariff", 50), **wrong)


@pytest.mark.parametrize("seed", range(5))
def test_no_other_runs_lose_less(seed):
    rng, n = np.random.default_rng(seed), 9
    share, wanted = rng.dirichlet(np.ones(n)), rng.normal(size=(n, 1))
    bins = BinSums.of(np.arange(n), (n, 1), share, 100 * share, wanted)

    def worth(run):
        merged = bins.merged(run)
        return merged.gain - 2 * len(merged) if merged.weight.min() >= 0.1 else -np.inf

    cuts = (x for k in range(4) for x in combinations(range(1, n), k))
    best = max(worth(np.isin(np.arange(n), each).cumsum()) for each in cuts)
    assert worth(best_runs(bins, 4, 0.1, 2)) == pytest.approx(best)

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import RegularGridInterpolator

from glassformer import InputError, load
from tests.tables import FAMILIES, METHODS, draw_target, link_score, mixed_table, quick


def planted(n_rows=1500, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 6)), columns=list("abcdef"))
    X["b"] += 0.6 * X["a"]
    X["kind"] = rng.choice(["x", "y", "z"], n_rows)
    y = X["a"] * X["b"] + np.where(X["kind"] == "x", 1, -0.5) * X["c"] + np.sin(2 * X["d"])
    return X, y + rng.normal(0, 0.5, n_rows)


@pytest.fixture(scope="module", params=METHODS)
def fitted(request):
    X, y = planted()
    weight = np.random.default_rng(1).uniform(0.5, 2, len(y))
    return quick(request.param, epochs=12).fit(X, y, sample_weight=weight), X, weight


def pair_names(model):
    return [name for name in model.summary().index if " & " in name]


@pytest.mark.slow
def test_planted_pairs_lead_and_are_significant(fitted):
    model, _, _ = fitted
    assert set(pair_names(model)[:2]) == {"a & b", "c & kind"}
    assert (model.summary()["p_value"][["a & b", "c & kind"]] < 1e-4).all()


def test_a_pair_holds_nothing_that_its_mains_could(fitted):
    model, X, weight = fitted
    terms = model.explain(X)
    for level in "xyz":
        assert abs((weight * terms["c & kind"])[X["kind"] == level].sum()) < 1e-6
    for side, name in enumerate("ab"):
        knots = model.effect("a", "b").index.unique(side).to_numpy()
        assert set(knots) <= set(model.effect(name).index)
        hats = np.array([np.interp(X[name], knots, unit) for unit in np.eye(len(knots))])
        assert_allclose(hats @ (weight * terms["a & b"]), 0, atol=1e-6)


def test_a_pair_is_its_table_interpolated_and_flat_beyond(fitted):
    model, X, _ = fitted
    table = model.effect("a", "b")["effect"].unstack()
    new = X[:200].assign(a=3 * X["a"], b=3 * X["c"])
    inside = np.column_stack(
        [new[k].clip(v[0], v[-1]) for k, v in zip("ab", table.axes, strict=True)]
    )
    expected = RegularGridInterpolator([v.to_numpy() for v in table.axes], table.to_numpy())(inside)
    assert_allclose(model.explain(new)["a & b"], expected, atol=1e-10)


def test_a_pair_goes_by_either_order_or_by_its_name(fitted):
    model, X, _ = fitted
    table = model.effect("c", "kind")
    assert table["rows"].sum() == len(X)
    pd.testing.assert_frame_equal(model.effect("c & kind"), table)
    pd.testing.assert_frame_equal(model.effect("kind", "c"), table.swaplevel().sort_index())
    with pytest.raises(InputError, match="a value of each feature"):
        model.effect("c", "kind", reference=0)


@pytest.mark.filterwarnings("ignore::glassformer.InputWarning")
def test_an_unseen_level_or_a_new_gap_scores_zero_in_a_pair(fitted):
    model, X, _ = fitted
    terms = model.explain(X[:20].assign(kind="new", a=np.nan))
    assert not terms[["a & b", "c & kind"]].to_numpy().any()


@pytest.mark.slow
def test_namformers_pairs_come_out_of_its_remainder():
    X, y = planted(600)
    without, with_pairs = (quick("namformer", epochs=8, pairs=n).fit(X, y) for n in (0, 2))
    X_new, y_new = planted(2000, seed=1)
    assert with_pairs.score(X_new, y_new) > without.score(X_new, y_new)
    assert with_pairs.remainder_share_ < without.remainder_share_ / 2


def test_additive_data_gets_no_pairs():
    assert pair_names(quick("gamformer").fit(*mixed_table(1000))) == []


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
def test_any_two_kinds_pair_in_any_family_and_survive_a_file(family, tmp_path):
    X, _ = mixed_table(300)
    rng = np.random.default_rng(0)
    X["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 99, 300), "D")
    X["flag"], X["noise"] = rng.random(300) < 0.5, X["noise"].mask(X["curve"] > 1.5, -7)
    y = draw_target(rng, (X["curve"] * (X["flag"] - 0.5)).to_numpy(), family)
    named = list(combinations(["line", "colour", "day", "flag", "noise"], 2))
    model = quick("gamformer", family, pairs=named, special={"noise": [-7]}).fit(X, y)
    model.save(tmp_path / "m")
    loaded, terms = load(tmp_path / "m"), model.explain(X)
    total = terms.T.groupby(level=0).sum().T if family == "multiclass" else terms.sum(axis=1)
    assert_allclose(total, link_score(loaded, X), atol=1e-9)
    pd.testing.assert_frame_equal(loaded.summary(), model.summary())
    for pair in named:
        table = loaded.effect(*pair)
        pd.testing.assert_frame_equal(table, model.effect(*pair))
        assert table["effect"].between(table["lower"], table["upper"]).all()


def test_a_count_is_met_as_far_as_there_are_pairs():
    X, y = mixed_table()
    assert [len(pair_names(quick("gamformer", pairs=n).fit(X, y))) for n in (0, 2, 99)] == [0, 2, 6]


def test_a_feature_named_like_a_pair_keeps_its_name():
    X, y = planted(200)
    model = quick("gamformer", pairs=[("a", "b")]).fit(X.rename(columns={"e": "a & b"}), y)
    assert {"a & b", "a & b (pair)"} <= set(model.summary().index)
    assert model.effect("a & b").index.nlevels == 1 and model.effect("a", "b").index.nlevels == 2
    with pytest.raises(InputError, match="no pair of 'c' and 'd'"):
        model.effect("c", "d")


@pytest.mark.parametrize("pairs", [-1, True, "all", 2.5, [("a", "a")], ["a", "b"], [("a", "q")]])
def test_wrong_pairs_are_refused(pairs):
    with pytest.raises(InputError, match=r"pairs|'q'"):
        quick("gamformer", pairs=pairs).fit(*planted(60))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::glassformer.InputWarning")
def test_to_additive_keeps_levels_that_its_rows_lack_and_learns_no_new_ones():
    X, y = planted(600)
    whole = quick("namformer", epochs=20, pairs=[("c", "kind")], bands=False).fit(X, y)
    tables = whole.to_additive(X.replace({"kind": {"x": "new"}}))
    before, after = (m.explain(X[X["kind"] == "x"])["c & kind"] for m in (whole, tables))
    assert before.std() > 0.5 > 5 * (after - before).std()
    assert not tables.explain(X.assign(kind="new"))[["kind", "c & kind"]].to_numpy().any()


def test_a_pair_of_near_copies_is_found():
    rng = np.random.default_rng(0)
    size, (a, b) = rng.normal(size=3000), 0.15 * rng.normal(size=(2, 3000))
    X = pd.DataFrame({"a": size + a, "b": size + b})
    y = size + 3 * (a - b) ** 2 + rng.normal(0, 0.2, 3000)
    assert pair_names(quick("gamformer", bands=False).fit(X, y)) == ["a & b"]


def test_effects_that_multiply_get_more_pairs_than_there_are_features():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(-1, 1, (2000, 5)), columns=list("abcde"))
    truth = np.sin(2.5 * X).sum(axis=1) ** 2 / 4
    model = quick("gamformer", bands=False).fit(X, rng.normal(truth, 0.5))
    assert len(pair_names(model)) == 10
    assert np.mean((model.predict(X) - truth) ** 2) < 0.25 / 5  # of the noise's variance


@pytest.mark.slow
def test_only_a_pair_with_fine_detail_gets_finer_axes():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((6000, 4)), columns=list("abcd"))
    truth = np.sin(50 * X["a"] * X["b"]) + 3 * X["c"] * X["d"]
    model = quick("gamformer", bands=False).fit(X, rng.normal(truth, 0.3))
    assert len(model.effect("a", "b")) > 3 * len(model.effect("c", "d"))
    assert np.mean((model.predict(X) - truth) ** 2) < 0.04  # the coarser axes leave 0.08

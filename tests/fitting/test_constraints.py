"""`monotone`, `knots`, `shape` and `pairs`."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from glassformer import load
from glassformer.common.errors import InputError, InputWarning
from tests.tables import FAMILIES, METHODS, draw_target, link_score, mixed_table, quick, true_score

ROUNDING = 1e-12


def wrong_way(model, X, name, direction, seed=0):
    """The furthest that any of some rows' scores moves against the direction, along a sweep."""
    rng = np.random.default_rng(seed)
    knots = model.effect(name).index.dropna().to_numpy()
    sweep = np.unique([*knots, *np.nextafter(knots, -np.inf), *rng.normal(0, 2, 15), -1e6, 1e6])
    sweep = sweep[sweep != -7]
    rows = X.sample(6, random_state=seed)
    swept = rows.loc[rows.index.repeat(len(sweep))].assign(**{name: np.tile(sweep, len(rows))})
    return -(direction * np.diff(link_score(model, swept).reshape(len(rows), -1))).min()


def entangled_table(n_rows, family, seed):
    """The truth rises and falls in `curve`, and its slope in `line` depends on other features."""
    X, _ = mixed_table(n_rows, family, seed)
    joint = X["line"].fillna(0).clip(-2, 2) * np.where(X["colour"] == "red", -0.8, X["noise"] / 3)
    y = draw_target(np.random.default_rng(seed), true_score(X) + joint.to_numpy(), family)
    X.loc[::11, "curve"] = -7.0
    return X, y


@st.composite
def constraints(draw):
    names = draw(st.sampled_from([["curve"], ["line"], ["curve", "line"], ["line", "noise"]]))
    return {
        "monotone": {name: draw(st.sampled_from([1, -1])) for name in names},
        "shape": draw(st.sampled_from(["linear", "steps"])),
        "knots": draw(st.sampled_from([None, {"curve": [-1, 0, 1.5], "line": [-0.5, 0.5]}])),
        "pairs": draw(st.sampled_from([0, 2, "auto"])),
    }


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::glassformer.InputWarning")
@pytest.mark.parametrize("method", METHODS)
@settings(derandomize=True, deadline=None, max_examples=15)
@given(
    family=st.sampled_from(FAMILIES[:5]),
    n_rows=st.integers(20, 200),
    seed=st.integers(0, 10_000),
    arguments=constraints(),
)
def test_no_score_moves_the_wrong_way(method, family, n_rows, seed, arguments):
    X, y = entangled_table(n_rows, family, seed)
    weight = np.random.default_rng(seed).uniform(0.2, 3, n_rows)
    model = quick(method, family, special={"curve": [-7]}, bands=False, **arguments)
    model.fit(X, y, sample_weight=weight)
    new, _ = entangled_table(30, family, seed + 1)
    new.loc[::3, "colour"] = "mauve"
    for each in (model, model.to_additive(X, y, weight)):
        for name, direction in arguments["monotone"].items():
            assert wrong_way(each, new, name, direction, seed) < ROUNDING


@pytest.mark.parametrize("method", METHODS)
def test_the_sweep_finds_a_free_model_out_and_a_bound_one_still_learns(method):
    X, y = entangled_table(300, "gaussian", 0)
    arguments = {"special": {"curve": [-7]}, "bands": False}
    assert wrong_way(quick(method, epochs=10, **arguments).fit(X, y), X, "curve", +1) > 0.01
    bound = quick(method, monotone={"curve": +1}, **arguments).fit(X, y)
    assert wrong_way(bound, X, "curve", +1) < ROUNDING
    assert wrong_way(bound, X, "curve", -1) > 0.05


@pytest.mark.parametrize("arguments", [{"identify": "dropout"}, {"remainder": False}])
def test_namformers_other_endings_are_monotone_too(arguments):
    X, y = entangled_table(150, "poisson", 0)
    model = quick("namformer", "poisson", monotone={"line": +1}, pairs=2, **arguments).fit(X, y)
    assert wrong_way(model, X, "line", +1) < ROUNDING


def test_special_codes_and_missing_lie_outside_the_constraint():
    x = np.tile([-7, np.nan, 1, 2, 3, 4], 30)
    y = np.select([x == -7, np.isnan(x)], [9, -5], x) + np.random.default_rng(0).normal(0, 0.1, 180)
    model = quick("gamformer", monotone={0: +1}, special={0: [-7]}).fit(x[:, None], y)
    assert_allclose(model.predict(x[:6, None]), [9, -5, 1, 2, 3, 4], atol=0.1)


@pytest.fixture(scope="module")
def odd():
    X, y = mixed_table(200)
    days = np.random.default_rng(1).integers(0, 700, len(X))
    day = pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")
    return X.assign(day=day, same=1.0, blank=np.nan), y + days / 350


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n_rows", [3, 200])
def test_every_feature_may_be_monotone_even_a_date_or_a_constant(method, odd, n_rows, tmp_path):
    X, y = odd[0][["day", "same", "line"]][:n_rows], odd[1][:n_rows]
    quick(method, monotone=dict.fromkeys(X, +1)).fit(X, y).save(tmp_path / "m")
    model = load(tmp_path / "m")
    assert list(model.explain(X)) == ["intercept", *X]
    assert model.effect("day")["effect"].is_monotonic_increasing
    assert_allclose(model.predict(X).mean(), y.mean())
    if n_rows > 3:
        assert_allclose(np.ptp(model.effect("day")["effect"]), 2, atol=0.7)


@pytest.mark.parametrize("method", METHODS)
def test_a_table_is_straight_between_chosen_knots_and_flat_beyond(method, odd):
    X, y = odd
    model = quick(method, knots={"curve": [1, -1, 0, 1]}, pairs=0).fit(X, y)
    effect, values = model.effect("curve")["effect"], np.linspace(-3, 3, len(X))
    assert effect.index.tolist() == [-1, 0, 1] and effect[1] > effect[-1] + 1
    found = model.explain(X.assign(curve=values))["curve"]
    assert_allclose(found, np.interp(values, effect.index, effect), atol=ROUNDING)


@pytest.mark.parametrize("method", METHODS)
def test_a_band_starts_at_its_knot_and_holds_one_score(method, odd):
    X, y = odd
    knots = {"curve": [0], "day": ["2020-07-01", pd.Timestamp("2021-01-01")]}
    model = quick(method, knots=knots, shape="steps", pairs=[("curve", "day")]).fit(X, y)
    model = model.to_additive(X)
    assert model.effect("curve")["rows"].tolist() == [(X.curve < 0).sum(), (X.curve >= 0).sum()]
    assert model.effect("day").index[1:].astype(str).tolist() == ["2020-07-01", "2021-01-01"]
    assert model.explain(X)["noise"].nunique() <= 13
    score = model.predict(X.iloc[[1] * 4].assign(curve=[-9, -1e-9, 0, 9]))
    assert_array_equal(score[[0, 2]], score[[1, 3]])
    assert score[2] > score[1] + 0.5


def test_a_band_with_no_rows_joins_its_neighbour(odd):
    X, y = odd
    with pytest.warns(InputWarning, match="'line' that start at '-90.0', '50.0', so each"):
        model = quick("gamformer", knots={"line": [-90, -80, 0, 50]}, shape="steps").fit(X, y)
    far, near = (model.explain(X[:2].assign(line=[-x, x]))["line"] for x in (100, 1))
    assert_array_equal(far, near)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"monotone": ["line"]}, "must be a dict"),
        ({"monotone": {"lime": 1}}, "Did you mean 'line'"),
        ({"monotone": {"line": 1, "LINE": -1}}, "twice"),
        ({"monotone": {"line": 0}}, r"must be \+1"),
        ({"monotone": {"line": True}}, r"must be \+1"),
        ({"monotone": {"colour": 1}}, "no order"),
        ({"monotone": {"blank": 1}}, "no values"),
        ({"monotone": {"same": 1}, "offset": "same"}, "not a feature"),
        ({"monotone": {"line": 1}, "pairs": [("line", "curve")]}, "cannot join a pair"),
        ({"knots": {"line": [1]}}, "2 to 256 knots"),
        ({"knots": {"line": range(300)}}, "2 to 256 knots"),
        ({"knots": {"line": [0, np.inf]}}, "finite"),
        ({"knots": {"line": [0, -7]}, "special": {"line": [-7]}}, "special code"),
        ({"knots": {"line": ["low", "high"]}}, "must be numbers, not 'low', 'high'"),
        ({"knots": {"day": [2020, 2021]}}, "must be dates"),
        ({"knots": {"colour": [0, 1]}}, "no order"),
        ({"knots": {"line": [0, 1]}, "identify": "dropout"}, "projection"),
        ({"shape": "step"}, "'steps'"),
        ({"pairs": -1}, "0 to 500"),
        ({"pairs": np.array(1.5)}, "a count"),
        ({"pairs": ("line", "curve")}, "two features"),
        ({"pairs": [("line", "line")]}, "two features"),
    ],
)
def test_wrong_arguments(odd, arguments, message):
    with pytest.raises(InputError, match=message):
        quick("namformer", **arguments).fit(*odd)


def test_more_than_two_classes_cannot_be_monotone():
    with pytest.raises(InputError, match="more than two classes"):
        quick("gamformer", "multiclass", monotone={"line": 1}).fit(*mixed_table(60, "multiclass"))


@pytest.mark.parametrize("method", METHODS)
def test_a_model_whose_features_are_all_monotone_has_validation_scores(method):
    X, y = mixed_table(400)
    model = quick(method, monotone={"curve": 1, "line": 1}).fit(X[["curve", "line"]], y)
    assert 0.3 < model.validation_scores_["r2"] < 0.8


def test_monotone_mains_do_not_leak_into_validation():
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame(rng.normal(size=(300, 25))).add_prefix("x"), rng.integers(2, size=300)
    monotone = dict.fromkeys(X.columns[1:], 1)
    model = quick("gamformer", "binary", monotone=monotone, validation_folds=3, bands=False)
    assert model.fit(X, y).validation_scores_["auc"] < 0.58

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.tables import mixed_table, quick


@pytest.fixture(scope="module")
def fitted():
    X, y = mixed_table(600, "poisson")
    return quick("gamformer", "poisson").fit(X, y), X, y


def test_an_effect_is_what_explain_gives_at_its_values(fitted):
    model, X, _ = fitted
    effect = model.effect("line")
    rows = X.iloc[: len(effect)].assign(line=effect.index)
    assert_allclose(effect["effect"], model.explain(rows)["line"], atol=1e-12)
    assert np.isnan(effect.index[-1])
    assert (effect["rows"].iloc[-1], effect["rows"].sum()) == (X["line"].isna().sum(), len(X))


def test_ratios_against_a_reference_are_relativities(fitted):
    model, X, _ = fitted
    ratios = model.effect("colour", reference="green", scale="ratio")["effect"]
    red, green = (model.predict(X[:1].assign(colour=level))[0] for level in ("red", "green"))
    assert_allclose(ratios[["green", "red"]], [1, red / green])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"feature": "color"}, "Did you mean 'colour'"),
        ({"feature": "colour", "reference": "pink"}, "'pink' is not a value of 'colour'"),
        ({"feature": "colour", "scale": "odds"}, "`scale` must be one of"),
    ],
)
def test_a_bad_request_for_an_effect_is_named(fitted, arguments, message):
    with pytest.raises(ValueError, match=message):
        fitted[0].effect(**arguments)


def test_the_marginal_effect_is_the_mean_score_by_level(fitted):
    model, X, _ = fitted
    score = model.explain(X).sum(axis=1)
    expected = score.groupby(X["colour"]).mean() - score.mean()
    assert_allclose(model.effect("colour", kind="marginal")["effect"], expected)


def test_importance_is_the_mean_absolute_effect(fitted):
    model, X, _ = fitted
    expected = model.explain(X)[X.columns].abs().mean().sort_values(ascending=False)
    assert list(model.summary().index) == list(expected.index)
    assert_allclose(model.summary()["importance"], expected)


def test_evaluating_by_a_column_is_evaluating_each_group(fitted):
    model, X, y = fitted
    is_red = (X["colour"] == "red").to_numpy()
    by_colour = model.evaluate(X, y, by="colour")
    assert list(by_colour.index) == ["blue", "green", "red"]
    assert_allclose(by_colour.loc["red"], model.evaluate(X[is_red], y[is_red]).iloc[0])


def test_a_feature_named_like_another_term_keeps_its_own_column():
    X, y = mixed_table()
    X.columns = ["intercept", "remainder", "intercept (feature)", "offset"]
    model = quick("namformer", pairs=0).fit(X, y)
    terms = model.explain(X)
    assert terms.columns.is_unique and terms.shape[1] == 6
    assert terms["intercept"].nunique() == 1
    assert_allclose(terms.sum(axis=1), model.predict(X))


def test_a_multiclass_effect_has_a_row_for_each_value_and_class():
    effect = quick("gamformer", "multiclass").fit(*mixed_table(600, "multiclass")).effect("colour")
    assert effect.index.names == ["colour", "class"]
    assert effect.loc["red", "effect"].idxmax() == "top"
    assert effect.loc["blue", "effect"].idxmax() == "low"


def test_the_marginal_effect_of_a_bystander_is_that_of_its_companion():
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(2000, 2)) * 0.2 + rng.uniform(size=(2000, 1))
    model = quick("gamformer").fit(X, X[:, 0] + rng.normal(0, 0.05, 2000))
    marginal = model.effect(1, kind="marginal")["effect"].loc[0.3:0.9]
    assert_allclose(marginal, marginal.index - 0.6, atol=0.03)
    assert model.effect(1)["effect"].abs().max() < 0.03

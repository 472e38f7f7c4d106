"""What holds for every method and family."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from glassformer import load
from tests.tables import FAMILIES, METHODS, link_score, mixed_table, quick

VARIANTS = [("namformer", {}), ("namformer", {"identify": "dropout"}), ("gamformer", {})]


@st.composite
def problems(draw, family):
    """Training rows with weights and roles, and new rows that reach beyond them."""
    seed = draw(st.integers(0, 10_000))
    X, y = mixed_table(draw(st.integers(12, 90)), family, seed)
    rng = np.random.default_rng(seed)
    X["shift"] = rng.normal(0, 0.3, len(X))
    X.loc[::7, "curve"] = -7.0
    arguments = {"special": {"curve": [-7]}} if draw(st.booleans()) else {}
    if family != "multiclass" and draw(st.booleans()):
        arguments["offset"] = "shift"
    weight = rng.uniform(0.2, 3, len(X)) if draw(st.booleans()) else np.ones(len(X))
    new = X.assign(line=X["line"] * 3, noise=X["noise"].where(X.index > 1))
    new.loc[2, ["colour", "curve"]] = ["mauve", np.inf]
    return X, y, weight, arguments, new


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::glassformer.InputWarning")
@pytest.mark.parametrize(
    ("method", "options"), VARIANTS, ids=["projection", "dropout", "gamformer"]
)
@pytest.mark.parametrize("family", FAMILIES)
@settings(derandomize=True, deadline=None, max_examples=5)
@given(data=st.data())
def test_terms_sum_to_the_score_and_survive_saving(method, options, family, tmp_path_factory, data):
    X, y, weight, arguments, new = data.draw(problems(family))
    model = quick(method, family, **options, **arguments).fit(X, y, sample_weight=weight)
    terms = model.explain(new)
    if family == "multiclass":
        total = np.column_stack([terms[label].sum(axis=1) for label in model.classes_])
        assert_allclose(sum(terms[label] for label in model.classes_), 0, atol=1e-9)
    else:
        total = terms.sum(axis=1)
        assert ("offset" in terms) == ("offset" in arguments)
    assert_allclose(total, link_score(model, new), atol=1e-9)

    counts = X["colour"].value_counts().sort_index()
    if counts[counts < 3].sum() < 3:  # too few to name or to pool: fitted with the commonest
        X = X.assign(colour=X["colour"].where(X["colour"].map(counts) >= 3, counts.idxmax()))
    mains = model.explain(X).loc[:, lambda t: t.columns.get_level_values(-1).isin(X.columns)]
    assert_allclose(weight @ mains.to_numpy(), 0, atol=1e-9)

    path = tmp_path_factory.mktemp("saved") / "m.glass"
    model.save(path)
    loaded = load(path)
    assert_array_equal(loaded.predict(new), model.predict(new))
    pd.testing.assert_frame_equal(loaded.explain(new), terms, check_exact=True)
    pd.testing.assert_frame_equal(loaded.effect("curve"), model.effect("curve"))
    assert loaded.get_params() == model.get_params()


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_finds_the_true_terms(method, family):
    model = quick(method, family, epochs=12).fit(*mixed_table(900, family))
    terms = list(model.summary().index)
    assert terms[0] == "curve" and set(terms[1:3]) == {"line", "colour"}
    X, _ = mixed_table(300, family, seed=1)
    curve = model.explain(X)[("top", "curve") if family == "multiclass" else "curve"]
    assert np.corrcoef(curve, np.sin(1.5 * X["curve"]))[0, 1] > 0.93


@pytest.mark.parametrize("method", METHODS)
def test_the_units_of_the_target_and_the_weights_do_not_matter(method):
    X, y = mixed_table()
    weight = np.random.default_rng(0).uniform(1, 2, len(X))
    plain = quick(method).fit(X, y, sample_weight=weight).predict(X)
    scaled = quick(method).fit(X, y * 2.0**40, sample_weight=weight / 2**30).predict(X)
    assert_allclose(scaled / 2.0**40, plain, atol=1e-6)

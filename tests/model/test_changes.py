"""`to_additive`, `edit` and `monotonize`."""

import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

from glassformer import load
from glassformer.common.errors import InputError
from tests.tables import link_score, mixed_table, quick

PAIR = ("curve", "colour")


@pytest.fixture(scope="module")
def claims():
    X, y = mixed_table(300, "poisson")
    rng = np.random.default_rng(1)
    X["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 700, len(X)), "D")
    X["wait"] = pd.to_timedelta(rng.uniform(0, 50, len(X)), "h")
    X.loc[::8, "curve"] = -7
    return X, y


@pytest.fixture(scope="module")
def whole(claims):
    """It has a remainder. No training row holds the code -8."""
    pairs = [PAIR, ("day", "colour")]
    return quick("namformer", "poisson", special={"curve": [-7, -8]}, pairs=pairs).fit(*claims)


@pytest.fixture(scope="module")
def tables(whole, claims):
    return whole.to_additive(*claims)


def reloaded(model, folder):
    model.save(folder / "m.glass")
    return load(folder / "m.glass")


def dearer_red(model, **arguments):
    effect = model.effect("colour")
    effect.loc["red", "effect"] += 0.4
    return model.edit("colour", effect, **arguments)


def test_tables_stand_in_for_the_whole_and_state_the_loss(whole, tables, claims, tmp_path):
    X, y = claims
    assert whole.remainder_share_ > 0 and whole.accuracy_lost_ is None
    assert tables.remainder_share_ == 0 and "remainder" not in tables.explain(X)
    left = np.var(link_score(tables, X) - link_score(whole, X)) / np.var(link_score(whole, X))
    assert left < 1.5 * whole.remainder_share_ < 0.1
    assert reloaded(whole, tmp_path).to_additive(X, y).accuracy_lost_ == tables.accuracy_lost_
    assert reloaded(tables, tmp_path).accuracy_lost_ == tables.accuracy_lost_ is not None


def test_without_targets_the_predicted_total_is_kept(whole, claims):
    X = claims[0][:200]
    tables = whole.to_additive(X)
    assert_allclose(tables.predict(X).sum(), whole.predict(X).sum())


@pytest.mark.parametrize("family", ["poisson", "gamma", "tweedie"])
@pytest.mark.parametrize(
    ("method", "arguments"),
    [("namformer", {}), ("namformer", {"remainder": False}), ("gamformer", {})],
    ids=["remainder", "no remainder", "gamformer"],
)
def test_the_predicted_total_is_the_actual_total(family, method, arguments):
    X, y = mixed_table(120, family)
    years, weight, shift = np.random.default_rng(0).uniform(0.2, 1, (3, len(X)))
    X = X.assign(years=years, shift=shift)
    model = quick(method, family, exposure="years", offset="shift", bands=False, **arguments)
    model.fit(X, y, sample_weight=weight)
    assert (model.accuracy_lost_ is not None) == bool(arguments)
    assert_allclose(weight @ model.predict(X), weight @ y, rtol=1e-9)
    assert_allclose(model.to_additive(X, y, 1).predict(X).sum(), y.sum(), rtol=1e-9)


def test_classes_keep_their_shares_and_take_edits():
    X, y = mixed_table(150, "multiclass")
    model = quick("namformer", "multiclass", pairs=[PAIR], bands=False).fit(X, y).to_additive(X, y)
    assert_allclose(model.predict_proba(X).mean(axis=0), 1 / 3)
    effect = model.effect("colour")
    effect.loc[("red", "top"), "effect"] += 1
    edited = model.edit("colour", effect, X=X)
    assert_allclose(edited.predict_proba(X).mean(axis=0), 1 / 3)
    change = (edited.decision_function(X) - model.decision_function(X)) @ [-1, 0, 1]
    is_red = X["colour"] == "red"
    assert_allclose(change[is_red], change[~is_red][0] + 1)
    with pytest.raises(InputError, match="more than two classes"):
        model.monotonize("line", +1)


def test_an_edit_reaches_predictions_and_explanations_of_a_new_model(whole, claims):
    X = claims[0]
    terms, summary, is_red = whole.explain(X), whole.summary(), X["colour"] == "red"
    edited, change = dearer_red(whole), 0.4 * is_red
    assert_allclose(link_score(edited, X) - link_score(whole, X), change, atol=1e-12)
    moved = {"colour": change - change.mean(), "intercept": change.mean()}
    assert_frame_equal(
        edited.explain(X), terms.assign(**{k: terms[k] + x for k, x in moved.items()})
    )
    assert_frame_equal(whole.explain(X), terms, check_exact=True)
    assert_frame_equal(whole.summary(), summary, check_exact=True)


def test_an_edit_can_keep_the_total(whole, claims):
    X = claims[0][:100]
    assert dearer_red(whole).predict(X).sum() != pytest.approx(whole.predict(X).sum())
    assert_allclose(dearer_red(whole, X=X).predict(X).sum(), whole.predict(X).sum())


def test_only_the_edited_term_loses_its_band_and_p_value(whole, tmp_path):
    edited = reloaded(dearer_red(whole), tmp_path)
    assert whole.effect("colour")["lower"].notna().all()
    assert whole.summary().loc["colour", "p_value"] < 0.01
    assert edited.effect("colour")[["lower", "upper"]].isna().all(axis=None)
    assert np.isnan(edited.summary().loc["colour", "p_value"])
    assert "edited" in edited.summary().loc["colour", "note"]
    assert_frame_equal(edited.effect("line"), whole.effect("line"))


def test_edits_survive_saving_and_to_additive(whole, claims, tmp_path):
    edited = dearer_red(whole).edit(PAIR[::-1], whole.effect(*PAIR[::-1])["effect"] * 0)
    loaded = reloaded(edited, tmp_path)
    assert_array_equal(loaded.predict(claims[0]), edited.predict(claims[0]))
    tables = loaded.to_additive(*claims)
    assert_frame_equal(tables.effect("colour"), edited.effect("colour"))
    assert not tables.explain(claims[0])["curve & colour"].any()


@pytest.mark.parametrize("term", ["curve", "line", "day", "wait", "curve & colour", "day & colour"])
def test_a_table_may_come_back_from_a_file_in_any_order(whole, term):
    effect = whole.effect(term)
    text = (effect * 2).sample(frac=1, random_state=0).to_csv()
    read = pd.read_csv(io.StringIO(text), index_col=list(range(effect.index.nlevels)))
    assert_allclose(whole.edit(term, read).effect(term)["effect"], 2 * effect["effect"], atol=1e-12)


def test_contrasts_with_a_reference_are_the_same_table(whole, claims):
    edited = whole.edit("curve", whole.effect("curve", reference=1.0))
    assert_allclose(edited.effect("curve")["effect"], whole.effect("curve")["effect"], atol=1e-12)
    assert_allclose(edited.predict(claims[0]), whole.predict(claims[0]))
    text = whole.effect("colour", reference="blue").to_csv()
    edited = whole.edit("colour", pd.read_csv(io.StringIO(text), index_col=0))
    assert_allclose(edited.predict(claims[0]), whole.predict(claims[0]))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda e: e.drop("red"), "lacks 'red'"),
        (lambda e: e.rename({"red": "Red"}), "lacks 'red', and also has 'Red'"),
        (lambda e: pd.concat([e, e[:1]]), "repeats 'blue'"),
        (lambda e: e.reset_index(), "also has 0, 1, 2"),
        (lambda e: e["effect"].to_numpy(), "with its index"),
        (lambda e: e.drop(columns="effect"), "with its index"),
        (lambda e: e.assign(effect=[0, np.nan, "high"]), "finite number at 'green', 'red'"),
    ],
)
def test_wrong_values(whole, spoil, message):
    with pytest.raises(InputError, match=message):
        whole.edit("colour", spoil(whole.effect("colour")))


def test_ratios_and_other_terms_tables_are_refused(whole):
    with pytest.raises(InputError, match="ratios"):
        whole.edit("colour", whole.effect("colour", scale="ratio"))
    with pytest.raises(InputError, match=r"index of effect\('day'\)"):
        whole.edit("day", whole.effect("colour"))
    with pytest.raises(InputError, match="no pair"):
        whole.edit(("line", "noise"), whole.effect(*PAIR))


@pytest.mark.parametrize("direction", [+1, -1])
def test_monotonize_binds_the_score_and_later_edits(tables, claims, direction, tmp_path):
    X, before = claims[0], tables.effect("line")["effect"]
    model = reloaded(tables.monotonize("line", direction), tmp_path)
    swept = X.iloc[[0] * 50].assign(line=np.linspace(-4, 4, 50))
    assert (direction * np.diff(link_score(model, swept))).min() > -1e-12
    assert_allclose(model.predict(X).sum(), tables.predict(X).sum(), rtol=1e-3)
    assert_allclose(model.effect("line")["effect"].iloc[-1], before.iloc[-1])  # missing
    with pytest.raises(InputError, match="is monotone"):
        model.edit("line", -direction * before)


def test_monotonize_refuses_while_something_else_reads_the_feature(whole, tables):
    with pytest.raises(InputError, match="to_additive"):
        whole.monotonize("line", +1)
    with pytest.raises(InputError, match="in a pair"):
        tables.monotonize("curve", +1)


@pytest.mark.slow
def test_tables_taught_by_a_network_are_loaded_and_scored_without_torch(tables, claims, tmp_path):
    model, X = dearer_red(tables), claims[0][:5]
    model.save(tmp_path / "m.glass")
    X.to_parquet(tmp_path / "rows.parquet")
    program = """
import sys, pandas, glassformer
total = glassformer.load("m.glass").predict(pandas.read_parquet("rows.parquet")).sum()
print(total, "torch" in sys.modules)
"""
    output = subprocess.check_output([sys.executable, "-c", program], text=True, cwd=tmp_path)
    assert output.split() == [str(model.predict(X).sum()), "False"]

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from safetensors.numpy import load_file

import glassformer as gf
from tests.tables import BOTH_METHODS, quick


def visits(n_lone, lift=3.0, n_rows=300):
    """Three wards, and some rows that each have a name of their own and a higher target."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"ward": rng.choice(["a", "b", "c"], n_rows).astype(object)})
    X["x"] = rng.normal(size=n_rows)
    X.iloc[:n_lone, 0] = [f"Person {k}" for k in range(n_lone)]
    y = X["x"] + (X["ward"] == "a") + lift * (X.index < n_lone) + rng.normal(0, 0.3, n_rows)
    return X, y


def effects(model, *wards):
    return model.explain(pd.DataFrame({"ward": wards, "x": 0.0}))["ward"].to_numpy()


@pytest.mark.parametrize("method", BOTH_METHODS)
def test_rare_names_are_one_level_that_new_names_join(method, tmp_path):
    X, y = visits(30)
    model = quick(method, epochs=40).fit(X, y)
    model.save(tmp_path / "m.glass")
    assert b"Person" not in (tmp_path / "m.glass").read_bytes()
    assert model.effect("ward").index.tolist() == ["a", "b", "c", "(other)"]
    with pytest.warns(gf.InputWarning, match="rare or never seen"):
        known, new, usual = effects(gf.load(tmp_path / "m.glass"), "Person 1", "Nobody", "b")
    assert known == new and known - usual == pytest.approx(3, abs=0.4)
    assert model.predict(X).sum() == pytest.approx(y.sum(), rel=1e-4)


@pytest.mark.filterwarnings("error::glassformer.InputWarning")
@pytest.mark.parametrize("n_lone", [1, 30])
def test_the_training_rows_are_scored_with_no_warning(n_lone):
    X, y = visits(n_lone)
    model = quick("gamformer").fit(X, y)
    assert model.predict(X).sum() == pytest.approx(y.sum(), rel=0.01)


@pytest.mark.parametrize("method", BOTH_METHODS)
@pytest.mark.parametrize("n_lone", [1, 2])
def test_one_or_two_rare_rows_make_no_level_at_all(method, n_lone):
    model = quick(method).fit(*visits(n_lone))
    assert model.effect("ward").index.tolist() == ["a", "b", "c"]
    with pytest.warns(gf.InputWarning, match="rare or never seen"):
        assert effects(model, "Person 0", "Nobody").tolist() == [0, 0]


def test_a_name_is_a_level_from_three_rows():
    X, y = visits(0)
    X.iloc[:5, 0] = ["Ann"] * 3 + ["Bob"] * 2
    assert quick("gamformer").fit(X, y).effect("ward").index.tolist() == ["Ann", "a", "b", "c"]


def test_declared_levels_are_all_named():
    X, y = visits(1)
    for model in (
        quick("gamformer", categorical=["ward"]).fit(X, y),
        quick("gamformer", ordered={"ward": ["Person 0", "a", "b", "c"]}).fit(X, y),
        quick("gamformer").fit(X.astype({"ward": "category"}), y),
    ):
        assert model.effect("ward").index.tolist() == ["Person 0", "a", "b", "c"]


def test_a_thin_band_keeps_its_place_unless_it_is_an_exact_amount():
    bands = ["1-5 kg", "6-10 kg"] * 20 + ["20+ kg"]
    for last, levels in (("20+ kg", 3), ("8,431 kg", 2)):
        X = pd.DataFrame({"load": [*bands[:-1], last]})
        model = quick("gamformer", monotone={"load": 1}).fit(X, np.arange(41.0) % 2)
        assert model.effect("load").index.tolist() == ["1-5 kg", "6-10 kg", last][:levels]


def test_an_edit_cannot_reach_the_pool_by_a_slip_of_the_pen():
    model = quick("gamformer").fit(*visits(30))
    with pytest.raises(gf.InputError):
        model.effect("ward", reference="bb")
    assert model.effect("ward", reference="(other)")["effect"]["(other)"] == 0


@pytest.mark.filterwarnings("ignore::glassformer.InputWarning")
@pytest.mark.parametrize("pairs", [0, [("ward", "x")]])
def test_a_card_scores_rare_and_new_names_as_its_model_does(pairs, tmp_path):
    X, score = visits(30, lift=1.0, n_rows=600)
    y = np.exp(score / 2 + X["x"] * (X.index < 30))
    simple = quick("gamformer", "gamma", pairs=pairs).fit(X, y).simplify(X, y)
    simple.rating_table(digits=6).to_csv(tmp_path / "card.csv")
    assert "Person" not in (tmp_path / "card.csv").read_text()
    rows = pd.concat([X[25:40], X[:3].assign(ward="Nobody")])
    assert_allclose(
        gf.Card.read(tmp_path / "card.csv").score(rows), simple.predict(rows), rtol=1e-4
    )
    assert np.subtract(*effects(simple, "Nobody", "b")) > 0.25


@pytest.mark.parametrize("holder", ["level", "missing"])
def test_no_array_holds_the_target_of_a_row_that_is_alone_in_its_entry(holder, tmp_path):
    X, y = visits(int(holder == "level"))
    X.loc[0, "x"] = {"level": 0.0, "missing": np.nan}[holder]
    quick("gamformer", categorical=["ward"], pairs=[("ward", "x")]).fit(X, y).save(tmp_path / "m")
    arrays = load_file(tmp_path / "m")
    assert [
        name for name, x in arrays.items() if np.isclose(x, y[0], rtol=1e-9, atol=0).any()
    ] == []

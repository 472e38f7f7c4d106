"""Zones follow the map, and are an ordinary term of grouped levels."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import glassformer as gf
from glassformer import InputError
from tests.export.engines import open_engine
from tests.tables import quick

TEN = {"postcode": 10}
MAP = {"place": ("lat", "lon")}
pytestmark = pytest.mark.filterwarnings("ignore:.*'postcode'")


def book(slope=1.5, n_rows=4000, side=15, seed=0):
    """Risk rises to the north-east. The postcode "lone" has one row, there, and no claim."""
    rng = np.random.default_rng(seed)
    north, east = rng.integers(side, size=(2, n_rows))
    north[0] = east[0] = side - 1
    X = pd.DataFrame({"lat": 50 + north / side, "lon": 4 + east / side})
    X["age"] = rng.uniform(18, 80, n_rows)
    X["postcode"] = ["lone", *(f"P{a}x{b}" for a, b in zip(north[1:], east[1:], strict=True))]
    rate = np.exp(-1 - 0.02 * (X["age"] - 45) + slope * ((north + east) / side - 1))
    return X, np.append(0, rng.poisson(rate[1:])), rate


def fit(X, y, method="gamformer", **arguments):
    return quick(method, "poisson", **{"pairs": 0, "bands": False} | arguments).fit(X, y)


@cache
def mapped():
    X, y, rate = book()
    model = fit(X.drop(columns="postcode"), y, spatial=MAP)
    return X, y, rate, model, model.simplify(X, y, territories=TEN)


def zones(model):
    table = model.rating_table().table
    return table[(table["term"] == "postcode") & (table["weight"] > 2)]


def test_ten_zones_of_a_column_that_the_model_did_not_use_keep_its_map():
    X, y, _, model, simple = mapped()
    assert set(simple.summary().index) == {"age", "postcode"}
    assert len(zones(simple)) == 10
    assert zones(simple)["weight"].min() >= 0.05 * len(X)
    assert simple.predict(X[["age", "postcode"]]).sum() == pytest.approx(y.sum())
    place, zone = model.explain(X)["place"], simple.explain(X)["postcode"]
    assert np.var(place - zone) < 0.05 * np.var(place)


def test_a_lone_postcode_gets_its_neighbours_zone_and_a_new_one_the_average():
    simple = mapped()[-1]
    rows = pd.DataFrame({"age": 40, "postcode": ["lone", "P14x13", "P0x0", "new"]})
    lone, near, far, new = simple.explain(rows)["postcode"]
    assert lone == near > new == 0 > far
    assert simple.rating_table().table["band"].str.contains("(unseen)", regex=False).any()


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 1])
def test_a_flat_map_has_no_zones_and_names_no_postcode(seed, tmp_path):
    X, y, _ = book(0.0, seed=seed)
    simple = fit(X, y, spatial=MAP, random=["postcode"]).simplify(X, y, territories=TEN)
    assert simple.summary().index.tolist() == ["age"]
    simple.save(tmp_path / "m.glass")
    assert b"P3x3" not in (tmp_path / "m.glass").read_bytes()


@pytest.mark.parametrize("random", [None, ["postcode"]])
def test_a_postcode_alone_is_grouped_and_its_rare_levels_stay_unnamed(random):
    X, y, _ = book()
    X = X[["age", "postcode"]]
    simple = fit(X, y, random=random).simplify(X, y, territories={"postcode": 12})
    assert len(zones(simple)) == 12
    assert not zones(simple)["band"].str.contains("lone").any()


@pytest.mark.parametrize("method", ["gamformer", pytest.param("namformer", marks=pytest.mark.slow)])
def test_features_of_the_area_are_taken_over_but_not_a_rare_flag(method):
    X, y, rate = book()
    X["flag"] = np.arange(len(X)) % 100 == 7
    y = np.random.default_rng(1).poisson(rate * np.where(X["flag"], 6, 1))
    simple = fit(X, y, method, pairs=[("lat", "lon")]).simplify(X, y, territories=TEN)
    assert set(simple.summary().index) == {"age", "flag", "postcode"}
    assert "territories of 'postcode'" in simple.schema_.left_out["lat"]
    assert np.corrcoef(np.log(simple.predict(X.assign(flag=False))), np.log(rate))[0, 1] > 0.95


def test_a_fixed_feature_of_the_area_and_a_pair_with_the_column_stay():
    X, _, rate = book(side=4)
    X["trial"] = X["lon"] > 4.4
    rate = rate * np.where((X["lat"] > 50.4) & (X["age"] > 50), 4, 1)
    X, y = X.drop(columns="lon"), np.random.default_rng(1).poisson(rate)
    model = fit(X, y, fixed=["trial"], pairs=[("age", "postcode")])
    simple = model.simplify(X, y, territories={"postcode": 6})
    assert set(simple.summary().index) == {"age", "trial", "postcode", "age & postcode"}
    assert simple.explain(X)["trial"].to_numpy() == pytest.approx(model.explain(X)["trial"])


def test_codes_in_digits_missing_postcodes_and_addresses_within_them():
    X, y, _, model, _ = mapped()
    district = (np.round(X["lat"] * 4) * 100 + np.round(X["lon"] * 4)).mask(X.index % 20 == 0)
    X = X.assign(postcode=district)
    simple = model.simplify(X, y, territories={"postcode": 5})
    assert len(zones(simple)) == 6
    assert simple.rating_table().score(X).sum() == pytest.approx(y.sum(), rel=1e-3)


def test_files_and_sql_hold_the_zones(tmp_path):
    X, _, _, _, simple = mapped()
    card, rows = simple.rating_table(), X.head(50)
    simple.save(tmp_path / "m.glass")
    card.to_csv(tmp_path / "c.csv")
    assert gf.load(tmp_path / "m.glass").predict(rows) == pytest.approx(simple.predict(rows))
    assert gf.Card.read(tmp_path / "c.csv").score(rows) == pytest.approx(card.score(rows))
    with open_engine("sqlite") as engine:
        assert engine.score(card, rows)["prediction"].to_numpy() == pytest.approx(card.score(rows))


@pytest.mark.parametrize(
    ("territories", "words"),
    [
        (None, r"cannot be cut.*territories=\{"),
        ({"shoe": 5}, "'shoe' are not places"),
        ({"policy": 5}, "would list the rows"),
        ({"one": 5}, "need 2 to 20,000 levels"),
        ({"postcode": 1}, "from 2 to 100"),
        ({"zip": 5}, "no column 'zip'"),
        ("postcode", "must map a column"),
        ({"postcode": 5, "shoe": 5}, "No term of the model is constant within 'shoe'"),
    ],
)
def test_refusals(territories, words):
    X, y, _, model, _ = mapped()
    X = X.assign(shoe=X.index % 9, policy=X.index, one="a")
    with pytest.raises(InputError, match=words):
        model.simplify(X, y, territories=territories)


def test_territories_count_as_a_term_and_stay():
    X, y, _, model, _ = mapped()
    assert model.simplify(X, y, territories=TEN, max_terms=1).summary().index.tolist() == [
        "postcode"
    ]


def test_codes_that_were_fitted_as_numbers_become_levels():
    X, y, _ = book()
    X = X[["age"]].assign(postcode=(X["lat"] * 150).round())
    model = fit(X, y, knots={"postcode": [7550, 7600]}).simplify(X, y, territories={"postcode": 4})
    assert len(zones(model)) == 4
    assert len(zones(model.simplify(X, y, max_bands=2))) == 2

"""`spatial`: one surface in true distance, in place of two mains."""

import shutil

import numpy as np
import pandas as pd
import pytest

import glassformer as gf
from benchmarks.maps import mgcv_errors, our_errors, simulate
from glassformer import InputError
from tests.documents import run_examples
from tests.maps import PLACE, at, error, hill, hilly, mapped
from tests.tables import draw_target, link_score

slow = pytest.mark.slow


@pytest.fixture(scope="module")
def fitted():
    X, y, mean = hilly()
    return mapped().fit(X, y), X, y, mean


def test_the_surface_takes_the_place_of_two_mains(fitted):
    model, X, _, mean = fitted
    summary, parts = model.summary(), model.explain(X)
    assert list(summary.index) == ["place", "size"]
    assert summary["p_value"]["place"] < 1e-20 and 8 < summary["edf"]["place"] < 60
    assert list(parts) == ["intercept", "size", "place"]
    assert parts.sum(axis=1).to_numpy() == pytest.approx(model.predict(X))
    assert parts["place"].mean() == pytest.approx(0, abs=1e-9)
    assert error(model, X, mean) < 0.09
    assert set(model.reasons(X)["reason_1"].dropna()) == {"place", "size"}
    with pytest.raises(InputError, match="coordinate of the map 'place'"):
        model.effect("lat")


def test_the_band_holds_the_surface(fitted):
    model, X, _, mean = fitted
    truth = (mean - 0.5 * X["size"]).to_numpy()
    truth = truth - truth.mean()
    band = model.effect("place", at=list(zip(X["lat"], X["lon"], strict=True)))
    assert np.mean((band["lower"] < truth) & (truth < band["upper"])) > 0.9
    assert (band["upper"] - band["lower"]).mean() < 0.4


@pytest.mark.parametrize("middle", [(-17, 180), (75, -60), (90, 0), (0, 0)], ids=str)
def test_the_same_hill_is_found_anywhere_on_the_globe(fitted, middle):
    X, y, mean = hilly(500, *middle)
    model = mapped().fit(X, y)
    assert error(model, X, mean) < 0.09
    assert error(model, X, fitted[0].predict(fitted[1])) < 0.03
    assert error(model, X.assign(lon=X["lon"] % 360), model.predict(X)) < 1e-9


def test_longitudes_from_0_to_360_join_at_greenwich():
    X, y, mean = hilly(500, 52, 0)
    model = mapped().fit(X.assign(lon=X["lon"] % 360), y)
    assert error(model, X, mean) < 0.09
    assert np.abs(model.effect("place").index.get_level_values("lon")).max() < 5


def test_a_map_of_the_whole_world_has_no_seam():
    rng = np.random.default_rng(0)
    lat, lon = np.degrees(np.arcsin(rng.uniform(-1, 1, 600))), rng.uniform(-180, 180, 600)
    mean = np.cos(np.radians(lat)) * np.sin(np.radians(2 * lon))
    X = pd.DataFrame({"lat": lat, "lon": lon})
    model = mapped().fit(X, mean + rng.normal(0, 0.3, 600))
    assert error(model, X, mean) < 0.1
    west, east = model.predict(pd.DataFrame({"lat": 10.0, "lon": [-179.99, 179.99]}))
    assert west == pytest.approx(east, abs=0.01)


def test_a_few_far_points_cost_the_rest_nothing():
    X, y, mean = hilly()
    X.loc[:1, ["lat", "lon"]] = [[0.0, 0.0], [-33.9, 151.2]]
    assert error(mapped().fit(X, y), X[2:], mean[2:]) < 0.1


@slow
def test_each_of_two_distant_cities_has_its_own_detail():
    rng = np.random.default_rng(0)
    north, east = rng.uniform(-10, 10, (2, 1200))
    X = pd.concat([at(north[:600], east[:600], 34, -118), at(north[600:], east[600:], 41, -74)])
    mean = hill(20 * north, 20 * east) * np.repeat([1, -1], 600)
    assert error(mapped().fit(X, mean + rng.normal(0, 0.3, 1200)), X, mean) < 0.11


def test_rows_with_no_place_share_one_effect():
    X, y, mean = hilly(600)
    X.loc[:29, "lat"], X.loc[20:49, "lon"], X.loc[50:59, "lat"] = np.nan, np.nan, -999
    y[:60] = 3 + 0.5 * X["size"][:60]
    model = mapped(special={"lat": [-999]}).fit(X, y)
    place = model.explain(X)["place"]
    assert np.ptp(place[:60]) < 1e-9 and place.mean() == pytest.approx(0, abs=1e-9)
    assert error(model, X[:60], y[:60]) < 0.1 and error(model, X[60:], mean[60:]) < 0.09


def test_a_place_that_was_never_missing_scores_zero_when_it_is(fitted):
    model, X, *_ = fitted
    with pytest.warns(UserWarning, match="'lon' is missing"):
        assert not model.explain(X[:3].assign(lon=np.nan))["place"].any()


@pytest.mark.parametrize("n_places", [1, 2, 5])
def test_rows_at_a_few_places_get_those_places_means(n_places):
    rng = np.random.default_rng(0)
    site = rng.integers(n_places, size=400)
    X, mean = pd.DataFrame({"lat": 50.0, "lon": 3.0 + site}), 1.0 * (site % 2)
    assert error(mapped().fit(X, mean + rng.normal(0, 0.3, 400)), X, mean) < 0.07


@pytest.mark.parametrize(
    ("change", "columns", "words"),
    [
        ({"lat": 91.0}, ("lat", "lon"), "latitude 'lat' lies outside -90 to 90"),
        ({"lon": 4e5}, ("lat", "lon"), "longitude 'lon' lies outside -180 to 360"),
        ({"lat": np.inf}, ("lat", "lon"), "latitude 'lat' lies outside"),
        ({}, ("lon", "lat"), "give 'lat' before 'lon'"),
    ],
)
def test_impossible_degrees_are_refused(change, columns, words):
    X, y, _ = hilly(50)
    for name, value in change.items():
        X.loc[3, name] = value
    with pytest.raises(InputError, match=words):
        mapped(spatial={"place": columns}).fit(X, y)


def test_impossible_degrees_are_refused_in_new_rows(fitted):
    with pytest.raises(InputError, match="latitude 'lat' lies outside"):
        fitted[0].predict(fitted[1].assign(lat=-120.0))


def test_a_saved_or_edited_model_keeps_its_map(fitted, tmp_path):
    model, X, y, _ = fitted
    model.save(tmp_path / "m.gf")
    loaded = gf.load(tmp_path / "m.gf")
    pd.testing.assert_frame_equal(loaded.effect("place"), model.effect("place"))
    pd.testing.assert_frame_equal(loaded.explain(X), model.explain(X))
    table = model.effect("place")
    halved = model.edit("place", table.assign(effect=table["effect"] / 2))
    assert halved.explain(X)["place"].to_numpy() == pytest.approx(model.explain(X)["place"] / 2)
    assert model.drift(X.assign(lat=X["lat"] / 2 + 22.5))["psi"].idxmax() == "lat"
    with pytest.raises(InputError, match="map 'place' cannot be cut"):
        model.simplify(X, y)


def test_the_plot_is_a_map_in_true_aspect_and_blank_where_no_rows_lie():
    X, y, _ = hilly(900, 60, 10)
    is_land = np.hypot(X["lat"] - 60, (X["lon"] - 10) / 2) > 1
    [ax, _] = mapped().fit(X[is_land], y[is_land]).plot("place").axes
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("lon", "lat")
    assert ax.get_aspect() == pytest.approx(2, rel=0.05)
    blank = ax.images[0].get_array().mask
    assert blank[90:110, 90:110].all() and blank[30:50, 30:170].mean() < 0.1


@slow
def test_the_report_and_the_other_plots_name_the_map(fitted, tmp_path):
    model, X, y, _ = fitted
    model.report(tmp_path / "r.html", X, y)
    page = (tmp_path / "r.html").read_text()
    assert 'data-term="place"' in page and 'data-term="lat"' not in page
    assert "The page has room" not in page and 'id="pairs"' not in page
    assert len(model.plot().axes) == 3  # the map, its colour bar and the other feature


@slow
@pytest.mark.parametrize("family", ["poisson", "binary", "multiclass"])
def test_other_targets(family):
    X, _, mean = hilly(1000)
    y = draw_target(np.random.default_rng(1), mean - 0.5, family)
    model = mapped(family=family).fit(X, y)
    assert model.summary()["p_value"]["place"] < 1e-6
    score = link_score(model, X).reshape(len(X), -1)[:, -1]
    assert abs(np.corrcoef(score, mean)[0, 1]) > 0.9


@slow
def test_namformer_fits_the_map_and_keeps_it_without_its_remainder():
    X, y, mean = hilly()
    model = mapped("namformer").fit(X, y)
    assert list(model.explain(X)) == ["intercept", "size", "place", "remainder"]
    assert model.summary()["p_value"]["place"] < 1e-20
    assert error(model, X, mean) < 0.1
    plain = model.to_additive(X, y)
    assert list(plain.explain(X)) == ["intercept", "size", "place"]
    assert error(plain, X, mean) < 0.1


@slow
def test_two_maps_in_one_model():
    (X, y, mean), (other, _, added) = hilly(600), hilly(600, -30, 140, seed=1)
    X[["work_lat", "work_lon"]], added = other[["lat", "lon"]], added - 0.5 * other["size"]
    model = mapped(spatial=PLACE | {"work": ("work_lat", "work_lon")}).fit(X, y + added)
    assert set(model.summary().index) == {"place", "work", "size"}
    assert error(model, X, mean + added) < 0.12


@slow
@pytest.mark.parametrize("variance", [0.0, 0.25])
def test_a_map_and_a_random_postcode_each_take_their_own_part(variance):
    rng = np.random.default_rng(0)
    north, east = rng.uniform(-200, 200, (2, 300))
    own, code = rng.normal(0, variance**0.5, 300), rng.integers(300, size=1200)
    X = at(north[code], east[code], 45, 10).assign(postcode=code)
    surface = hill(north, east)[code]
    model = mapped(random=["postcode"]).fit(X, surface + own[code] + rng.normal(0, 0.3, 1200))
    assert model.variance_components_["postcode"] == pytest.approx(variance, rel=0.25, abs=0.01)
    assert np.std(model.explain(X)["place"] - surface) < 0.17


@slow
def test_a_feature_that_only_follows_the_map_is_not_credited_with_it():
    rng, p_values = np.random.default_rng(0), []
    for seed in range(4):
        X, y, mean = hilly(seed=seed)
        X["rain"] = mean - 0.5 * X["size"] + rng.normal(0, 0.5, len(X))
        model = mapped().fit(X, y)
        p_values.append(model.summary()["p_value"]["rain"])
        assert model.explain(X)["rain"].std() < 0.07
    assert np.median(p_values) > 0.05


@slow
@pytest.mark.parametrize("has_map", [True, False])
def test_a_product_keeps_the_map(has_map):
    (X, _, mean), rng = hilly(), np.random.default_rng(0)
    frequency = mapped(family="poisson").fit(X, rng.poisson(np.exp(mean)))
    severity = mapped(family="gamma", spatial=PLACE if has_map else None)
    severity.fit(X[:300], rng.gamma(5, np.exp(mean[:300])))
    product = gf.combine(frequency, severity)
    X = X[:300]
    assert product.predict(X) == pytest.approx(frequency.predict(X) * severity.predict(X))
    assert np.exp(product.explain(X).sum(axis=1)).to_numpy() == pytest.approx(product.predict(X))
    assert ("lat" in product.summary().index) != has_map and "place" in product.summary().index


@slow
@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_the_error_is_at_most_mgcvs():
    ratios = []
    for surface in ("hills", "waves", "rough"):
        rows, new = simulate(surface, "cities", 600, seed=0)
        [theirs] = mgcv_errors(rows, new, "gaussian", [30])
        ratios.append(our_errors(rows, new, "gaussian")["ours"] / theirs)
    assert np.mean(ratios) < 1 and max(ratios) < 1.05


@slow
@pytest.mark.usefixtures("empty_folder")
def test_the_example_in_the_docs():
    names = run_examples("docs/maps.md")
    assert names["centre"]["effect"].item() > 0.3

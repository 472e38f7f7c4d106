"""Fixed and random effects, maps, strata and bands, where they meet."""

import numpy as np
import pandas as pd
import pytest

import glassformer as gf
from glassformer.cli import main
from tests.estimators.test_designs import trial
from tests.tables import quick

pytestmark = pytest.mark.usefixtures("empty_folder")


def test_a_categoricals_first_level_is_the_reference():
    X, y = trial()
    model = quick("gamformer", fixed=["arm"], pairs=0)
    expected = model.fit(X[["arm"]], y).coefficients({"arm": "drug"})
    arranged = pd.DataFrame({"arm": pd.Categorical(X["arm"], ["unused", "drug", "control"])})
    model.fit(arranged, y).save("m.glass")
    pd.testing.assert_frame_equal(gf.load("m.glass").coefficients(), expected, rtol=1e-4)


def test_categories_that_pandas_sorted_leave_bands_in_their_order():
    X, y = trial()
    dose = X["dose"].map({0: "5-9", 10: "10-49", 50: "50-99"}).astype("category")
    found = quick("gamformer", fixed=["dose"], pairs=0).fit(dose.to_frame(), y).coefficients()
    assert list(found.loc["dose"].index) == ["10-49 vs 5-9", "50-99 vs 5-9"]


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({"fixed": ["dose", "rest"]}, "'dose', 'rest' cannot be fixed: a combination of them is"),
        ({"random": ["large"]}, "Drop 'large', or fit without `strata`"),
    ],
)
def test_what_strata_absorb_is_refused_with_a_way_out(roles, message):
    X, y = trial()
    large = X["clinic"] < "clinic05"
    X = X.assign(large=large, rest=large - X["dose"])
    with pytest.raises(gf.InputError, match=message):
        gf.GAMformerSurvival(strata="clinic", **roles).fit(X, (np.exp(y), np.ones(len(y), bool)))


def test_the_command_line_reads_a_map_at_places(capsys):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"lat": rng.normal(-34, 0.3, 100), "lon": rng.normal(18, 0.3, 100)})
    y = X["lat"] - 2 * X["lon"] + rng.normal(0, 0.3, 100)
    model = quick("gamformer", spatial={"place": ("lat", "lon")}, pairs=0).fit(X, y)
    model.save("m.glass")
    command = "effect m.glass place --at -34.1,18 --at -33.9,18.2 --reference -34,18 --out t.csv"
    assert not main(command.split())
    expected = model.effect("place", at=[(-34.1, 18), (-33.9, 18.2)], reference=(-34, 18))
    found = pd.read_csv("t.csv")[list(expected)]
    assert found.to_numpy() == pytest.approx(expected.to_numpy(), abs=1e-6)
    assert main(["effect", "m.glass", "place", "--at", "-34"]) == 1
    assert "a latitude and a longitude" in capsys.readouterr().err


def test_an_incidence_starts_at_a_plain_zero():
    X, y = trial()
    causes = {
        arm: gf.GAMformerSurvival(pairs=0).fit(X[["age"]], (np.exp(y), X["arm"] == arm))
        for arm in ("control", "drug")
    }
    start = gf.cumulative_incidence(causes, X.head(2), [0]).to_numpy()
    assert not start.any()
    assert not np.signbit(start).any()


@pytest.mark.slow
def test_a_remainder_that_gains_by_chance_leaves_the_band():
    """The truth is additive, and this draw's remainder gains three nats on the held-out rows."""
    rng = np.random.default_rng(3)
    X = pd.DataFrame(rng.normal(size=(2000, 5)), columns=list("abcde"))
    mean = np.sin(2 * X["a"]) + 0.5 * X["b"] + 0.3 * X["c"] ** 2 + (X["d"] > 0)
    model = gf.NAMformerRegressor(random_state=0).fit(X, mean + rng.normal(0, 0.5, 2000))
    band = model.predict_band(X)
    assert mean.between(band["lower"], band["upper"]).mean() > 0.92

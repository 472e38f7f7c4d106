"""Stratified survival models, against R's coxph and a known truth."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import glassformer as gf
from tests.studies import entering_late, in_r, in_strata, quick_survival, true_log_hazard
from tests.tables import BOTH_METHODS

X, y, truth = in_strata()
FIXED = {"strata": "centre", "fixed": ["age", "arm"]}
slow = pytest.mark.slow


@pytest.fixture(scope="module")
def model():
    return quick_survival(strata="centre").fit(X, y)


def coefficients(model):
    lines = model.effect("age", at=[61], reference=60), model.effect("arm", reference="drug")[1:]
    effect, lower, upper = pd.concat(lines).to_numpy(float).T[:3]
    return effect, (upper - lower) / 2 / 1.959964


@slow
@pytest.mark.parametrize(("n_strata", "step"), [(1, 6.0), (4, None), (4, 6.0), (200, 2.0)])
def test_fixed_terms_are_coxphs(n_strata, step, tmp_path):
    X, y = entering_late(*in_strata(400, n_strata, step=step)[:2])
    script = "f <- coxph(Surv(entry, days, died) ~ age + arm + strata(centre), d)"
    expected = in_r(X.join(y), script + "; c(coef(f), sqrt(diag(vcov(f))))", tmp_path)
    for method in ("gamformer", "namformer"):
        effect, error = coefficients(quick_survival(method, entry="entry", **FIXED).fit(X, y))
        assert_allclose((effect - expected[:2]) / error, 0, atol=0.02)
        assert_allclose(error, expected[2:], rtol=0.02)


@slow
def test_random_intercepts_beside_strata_are_near_coxphs_frailties(tmp_path):
    X, y, _ = in_strata(800, 100)
    X = X.assign(ward=X["centre"], centre=np.arange(800) % 4)
    script = """f <- coxph(Surv(days, died) ~ age + arm + strata(centre) +
        frailty(ward, distribution="gaussian", sparse=FALSE), d)
        c(coef(f)[1:2], sqrt(diag(vcov(f)))[1:2], f$history[[1]]$theta)"""
    expected = in_r(X.join(y), script, tmp_path)
    model = quick_survival(random=["ward"], **FIXED).fit(X, y)
    effect, error = coefficients(model)
    assert_allclose((effect - expected[:2]) / error, 0, atol=0.2)
    assert_allclose(error, expected[2:4], rtol=0.05)
    assert model.variance_components_["ward"] == pytest.approx(expected[4], rel=0.15)


@slow
@pytest.mark.parametrize("step", [None, 2.0])
def test_curves_and_their_bands_are_survfits(step, tmp_path):
    X, y, _ = in_strata(400, step=step)
    script = """f <- coxph(Surv(days, died) ~ age + arm + strata(centre), d)
        sapply(1:4, function(i) with(summary(survfit(f, d[i, ], conf.type="log-log"), c(4, 8, 12)),
        rbind(surv, lower, upper)))"""
    found = quick_survival(**FIXED).fit(X, y).predict_survival(X[:4], [4, 8, 12], bands=True)
    assert_allclose(found.to_numpy().ravel(), in_r(X.join(y), script, tmp_path), atol=0.004)


@slow
def test_bands_cover_the_true_curves():
    covered = []
    for seed in range(30):
        X, y, truth = in_strata(seed=seed)
        found = quick_survival(strata="centre").fit(X, y).predict_survival(X, [2, 10], bands=True)
        for time in (2, 10):
            band = found[time].assign(true=truth(time)).dropna()  # some strata end before then
            covered.extend(band["true"].between(band["lower"], band["upper"]))
    assert 0.92 < np.mean(covered) < 0.98


@slow
@pytest.mark.parametrize("method", BOTH_METHODS)
def test_matched_pairs_give_ratios_and_no_curves(method, tmp_path):
    X, y, _ = in_strata(2000, 1000)
    X["sex"] = np.where(np.arange(2000) % 1000 < 400, "f", "m")
    model = quick_survival(method, 20, strata="centre", pairs="auto").fit(X, y)
    assert np.std(model.predict(X) - true_log_hazard(X)) < 0.2
    assert model.validation_scores_["concordance"] > 0.57
    assert "constant within each stratum" in model.summary()["note"]["sex"]
    assert_allclose(model.effect("sex")["effect"], 0, atol=1e-4)
    with pytest.raises(gf.InputError, match=r"'centre'.*under 3 rows"):
        model.predict_survival(X, [1])
    with pytest.warns(gf.InputWarning, match="too small to have baselines"):
        found = model.evaluate(X, y, intervals=True).iloc[0]
    # Each pair that can be compared is one toss of a coin.
    share, n_pairs = (
        found["concordance"],
        y.sort_values("days").groupby(X["centre"]).head(1)["died"].sum(),
    )
    width = 2 * 1.96 * np.sqrt(share * (1 - share) / n_pairs)
    assert found["concordance_upper"] - found["concordance_lower"] == pytest.approx(width, rel=0.03)
    model.report(tmp_path / "report.html", X, y)
    model.save(tmp_path / "pairs.glass")
    assert b"c123" not in (tmp_path / "pairs.glass").read_bytes()


@slow
def test_a_curve_is_learnt_from_what_varies_within_strata():
    covered, grid = [], np.linspace(-1.8, 1.8, 12)
    for seed in range(4):
        rng, pair = np.random.default_rng(seed), np.arange(3000) % 1500
        x = rng.normal(size=1500)[pair] + rng.normal(size=3000)
        days = rng.exponential(size=3000) / np.exp(0.4 * np.sin(1.5 * x))
        rows = pd.DataFrame({"x": x, "pair": pair}), (days.clip(max=2), days < 2)
        band = quick_survival(strata="pair").fit(*rows).effect("x", at=grid, reference=0)
        covered.append(
            (band["lower"] < (true := 0.4 * np.sin(1.5 * grid))) & (true < band["upper"])
        )
    assert np.mean(covered) > 0.85


def test_each_stratum_has_its_own_curve_until_its_own_end(model):
    found = model.predict_survival(X, [6, 15], bands=True)
    assert np.abs(found[6, "survival"] - truth(6)).mean() < 0.07
    assert found[15].isna().all(axis=1).equals(X["centre"] == "c0")
    assert (found[6].diff(axis=1)["upper"] > 0).all()
    assert_allclose(model.predict_survival_function(X)[1](6), found[6, "survival"][1])
    assert_allclose(model.evaluate(X, y, by="centre")["actual_over_expected"], 1)


def test_a_saved_model_keeps_its_curves_and_bands(model, tmp_path):
    model.save(tmp_path / "model.glass")
    found, expected = (
        each.predict_survival(X, 6, bands=True)
        for each in (gf.load(tmp_path / "model.glass"), model)
    )
    assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (X.assign(centre="new"), "'centre' has a stratum that was never seen"),
        (X.assign(centre=X["centre"].where(X.index != 7)), "'centre' is missing in 1 row"),
        (X.drop(columns="centre"), "strata 'centre' are not among"),
    ],
)
def test_a_curve_needs_a_known_stratum_and_a_ratio_does_not(model, rows, message):
    for call in (lambda: model.predict_survival(rows, 1), lambda: model.evaluate(rows, y)):
        with pytest.raises(gf.InputError, match=message):
            call()
    assert_allclose(model.predict(rows), model.predict(X))


@pytest.mark.parametrize(
    ("centre", "message"),
    [(np.arange(300), "nothing to compare"), (["north", "North"] * 150, "only in spelling")],
)
def test_strata_that_cannot_be_fitted(centre, message):
    with pytest.raises(gf.InputError, match=message):
        quick_survival(strata="centre").fit(X.assign(centre=centre), y)


def test_a_stratum_with_no_events_or_few_rows():
    rows = X.assign(centre=X["centre"].mask(X.index < 4, "tiny"))
    outcome = y.assign(died=y["died"] & (rows["centre"] != "c1"))
    model = quick_survival(strata="centre").fit(rows, outcome)
    with pytest.warns(gf.InputWarning, match="under 5 rows at fit in 4 rows"):
        found = model.predict_survival(rows[:6], 6, bands=True)[6]
    assert found[:4].isna().all(axis=None)
    assert found["survival"][5] == found["upper"][5] == 1 and 0.7 < found["lower"][5] < 1
    assert model.evaluate(rows, outcome)["actual_over_expected"].item() == pytest.approx(1)


def test_an_arrays_strata_are_named_by_position():
    table = np.column_stack([X["age"], X["centre"].str[1].astype(float)])
    found = quick_survival(strata=1).fit(table, y).predict_survival(table, 6)
    expected = quick_survival(strata="centre").fit(X[["age", "centre"]], y).predict_survival(X, 6)
    assert_allclose(found, expected)


def test_counts_are_the_expanded_table():
    counts = 1 + np.arange(len(X)) % 3
    counted = quick_survival(strata="centre", counts="n").fit(X.assign(n=counts), y)
    whole = quick_survival(strata="centre").fit(*(x.loc[x.index.repeat(counts)] for x in (X, y)))
    assert_allclose(*(each.predict_survival(X, 6, bands=True) for each in (counted, whole)))


def test_copies_of_a_patient_in_one_group_narrow_no_band():
    copies = (x.loc[x.index.repeat(4)].reset_index(drop=True) for x in (X.assign(id=X.index), y))
    models = quick_survival(**FIXED).fit(X, y), quick_survival(groups="id", **FIXED).fit(*copies)
    once, grouped = (each.predict_survival(X, 6, bands=True)[6].diff(axis=1) for each in models)
    assert grouped["upper"].mean() == pytest.approx(once["upper"].mean(), rel=0.1)


def test_baselines_that_cross_are_no_sign_against_proportional_hazards(model):
    assert (model.summary()["proportional_p"] > 0.01).all()
    is_late = y["days"] > y["days"].groupby(X["centre"]).transform("median")
    swapped = X["arm"].mask(is_late & y["died"] & (X.index % 3 > 0), "drug")
    changing = quick_survival(strata="centre").fit(X.assign(arm=swapped), y)
    assert changing.summary()["proportional_p"]["arm"] < 0.01


def test_risk_groups_follow_their_kaplan_meier_curves(model):
    lines = model.plot_survival(X, y, n_groups=2).axes[0].lines
    for actual, predicted in zip(lines[::2], lines[1::2], strict=True):
        times, chances = predicted.get_data()
        assert np.abs(np.interp(times, *actual.get_data()) - chances).mean() < 0.04
    assert len(model.plot_survival(X[:3]).axes[0].collections) == 3
    with pytest.raises(gf.InputError, match="too many curves"):
        model.plot_survival(X)


def test_exports_hold_the_ratio_and_refuse_the_curves(model):
    assert "prediction" in model.to_sql("duckdb", "data")
    with pytest.raises(gf.InputError, match=r"one baseline.*'centre'"):
        model.to_sql("duckdb", "data", times=[1])


def test_models_are_compared_within_the_strata_of_any(model):
    plain = quick_survival().fit(X, y)
    found = gf.compare({"plain": plain, "stratified": model}, X, y).measures["concordance"]
    assert found["stratified"] == pytest.approx(model.score(X, y))
    assert found["plain"] == pytest.approx(found["stratified"], abs=0.02)


def test_a_changed_model_has_curves_and_no_bands(model):
    for changed in (model.monotonize("age", -1), model.simplify(X, y)):
        assert changed.predict_survival(X, 6).notna().all(axis=None)
        with pytest.raises(gf.InputError, match="no bands"):
            changed.predict_survival(X, 6, bands=True)


@slow
def test_a_dask_frame_is_scored_by_partition(model):
    frame = pytest.importorskip("dask.dataframe").from_pandas(X, 3)
    found = model.predict_survival(frame, [6], bands=True).compute(scheduler="sync")
    assert_allclose(found, model.predict_survival(X, [6], bands=True))

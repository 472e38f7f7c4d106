import numpy as np
import pandas as pd
import pytest

import glassformer as gf
from glassformer.families.huber import Huber
from glassformer.families.logged import logged
from glassformer.families.regression import Gaussian
from tests.tables import BOTH_METHODS, mixed_table, quick, true_score

slow = pytest.mark.slow
LOSSES = ["gaussian", "huber", gf.Quantile(0.8)]


def amounts(n_rows=600, seed=0, noise=4.0):
    """The noise is added, so that some targets are negative."""
    X, _ = mixed_table(n_rows, seed=seed)
    mean = 10 * np.exp(true_score(X))
    return X, mean + np.random.default_rng(seed + 99).normal(0, noise, n_rows), mean


def model(family="gaussian", **arguments):
    return quick("gamformer", family, **{"link": "log", "pairs": 0} | arguments)


X, y, MEAN = amounts()


@pytest.mark.parametrize("plain", [Gaussian(), Huber(3.0)])
def test_the_loss_is_that_of_the_prediction_and_the_gradient_is_its_slope(plain):
    family, score = logged(plain), np.log(MEAN)[:, None]
    assert family.loss(y, score) == pytest.approx(plain.loss(y, MEAN[:, None]))
    slope = (family.loss(y, score + 1e-6) - family.loss(y, score - 1e-6)) / 2e-6
    assert family.gradient(y, score)[:, 0] == pytest.approx(slope, abs=1e-3)


@pytest.mark.parametrize("method", BOTH_METHODS)
def test_effects_multiply_and_totals_balance(method):
    fitted = quick(method, link="log", pairs=0).fit(X, y)
    assert (y < 0).any() and fitted.link_ == "log"
    assert fitted.predict(X).sum() == pytest.approx(y.sum())
    assert np.exp(fitted.explain(X).sum(axis=1)).to_numpy() == pytest.approx(fitted.predict(X))
    ratios = fitted.effect("colour", scale="ratio", reference="blue")["effect"]
    assert ratios["red"] == pytest.approx(np.e, rel=0.06)
    squared_error = np.mean((y - fitted.predict(X)) ** 2)
    assert fitted.evaluate(X, y)["deviance"].item() == pytest.approx(squared_error)


@pytest.mark.parametrize("family", ["huber", gf.Quantile(0.5), gf.Quantile(0.9)])
def test_robust_losses_ignore_outliers_and_find_their_ratios(family):
    q = getattr(family, "q", 0.5)
    target = MEAN * np.exp(np.random.default_rng(0).normal(0, 0.2, len(X)))
    target[::60] *= 50
    fitted = model(family).fit(X, target)
    truth = MEAN * np.exp(0.2 * {0.5: 0, 0.9: 1.28}[q])
    assert np.median(np.abs(np.log(fitted.predict(X) / truth))) < 0.08
    assert np.mean(target <= fitted.predict(X)) == pytest.approx(q, abs=0.05)


def test_a_fixed_effect_is_that_of_a_glm():
    sm = pytest.importorskip("statsmodels.api")
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"dose": rng.normal(size=800), "shift": rng.normal(0, 0.3, 800)})
    target = 50 * np.exp(0.4 * table["dose"] + table["shift"]) + rng.normal(0, 5, 800)
    fitted = model(fixed=["dose"], offset="shift").fit(table, target)
    family = sm.families.Gaussian(sm.families.links.Log())
    glm = sm.GLM(target, sm.add_constant(table["dose"]), family, offset=table["shift"]).fit()
    row = fitted.coefficients().iloc[0]
    assert row["estimate"] == pytest.approx(glm.params["dose"], rel=1e-4)
    assert row["upper"] - row["lower"] == pytest.approx(
        np.ptp(glm.conf_int().loc["dose"]), rel=0.15
    )


@slow
def test_random_intercepts_have_their_variance_on_the_log_scale():
    rng = np.random.default_rng(0)
    effects, shop = rng.normal(0, 0.3, 100), np.arange(1000) % 100
    table = pd.DataFrame({"shop": shop, "x": rng.normal(size=1000)})
    target = 20 * np.exp(effects[shop] + 0.3 * table["x"]) + rng.normal(0, 4, 1000)
    fitted = model(random=["shop"]).fit(table, target)
    assert fitted.variance_components_["shop"] == pytest.approx(effects.var(), rel=0.2)


@pytest.mark.parametrize("factor", [1e-100, 1e100])
def test_the_targets_units_do_not_matter(factor):
    predicted = model().fit(X, y).predict(X)
    assert model().fit(X, factor * y).predict(X) / factor == pytest.approx(predicted, rel=1e-4)


def test_a_target_that_hardly_varies_is_fitted_as_well_as_with_the_identity():
    target = 1e6 + mixed_table(600)[1]
    plain = model(link="identity").fit(X, target).score(X, target)
    assert model().fit(X, target).score(X, target) == pytest.approx(plain, abs=0.005)
    assert model().fit(X, np.full(600, 3.0)).predict(X) == pytest.approx(3.0)


def test_an_exposure_and_a_level_of_zeros():
    table = X.assign(years=1.0 + np.arange(600) % 3)
    target = np.where(X["colour"] == "blue", 0, y) * table["years"]
    predicted = model(exposure="years").fit(table, target).predict(table)
    assert predicted.sum() == pytest.approx(target.sum())
    assert predicted[X["colour"] == "blue"].mean() < 0.03 * predicted.mean()


@slow
def test_bands_and_intervals_cover(tmp_path):
    model(intervals=True).fit(X, y).save(tmp_path / "m.glass")
    fitted, (new, outcome, mean) = gf.load(tmp_path / "m.glass"), amounts(3000, seed=1)
    ends, band = fitted.predict_interval(new), fitted.predict_band(new)
    assert 0.87 < np.mean((ends["lower"] <= outcome) & (outcome <= ends["upper"])) < 0.94
    assert ends["lower"].min() < 0 < band["lower"].min()
    assert np.mean((band["lower"] <= mean) & (mean <= band["upper"])) > 0.85


@slow
@pytest.mark.parametrize("family", LOSSES)
def test_files_exports_and_cards_agree(family, tmp_path):
    duckdb, onnxruntime = pytest.importorskip("duckdb"), pytest.importorskip("onnxruntime")
    fitted = model(family, pairs=1).fit(X, y)
    fitted.save(tmp_path / "m.glass")
    again = gf.load(tmp_path / "m.glass")
    assert (again.link, again.link_) == ("log", "log")
    assert np.array_equal(again.predict(X), fitted.predict(X))
    with duckdb.connect() as engine:
        engine.register("data", X)
        scored = engine.sql(fitted.to_sql("duckdb", table="data")).df()
    assert scored["prediction"].to_numpy() == pytest.approx(fitted.predict(X))
    fitted.to_onnx(tmp_path / "m.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    given = {x.name: X[x.name].to_numpy().reshape(-1, *x.shape[1:]) for x in session.get_inputs()}
    assert session.run(["prediction"], given)[0].ravel() == pytest.approx(fitted.predict(X))
    fitted.to_excel(tmp_path / "m.xlsx")
    fitted.report(tmp_path / "m.html", X, y)
    assert "with a log link" in (tmp_path / "m.html").read_text(encoding="utf-8")
    simple = fitted.simplify(X, y)
    assert np.corrcoef(simple.predict(X), fitted.predict(X))[0, 1] > 0.95
    simple.rating_table().to_csv(tmp_path / "card.csv")
    card = gf.Card.read(tmp_path / "card.csv")
    assert card.score(X) == pytest.approx(simple.predict(X), rel=0.01)


@pytest.mark.parametrize("family", ["gaussian", pytest.param("huber", marks=slow)])
def test_auto_takes_the_log_only_where_effects_multiply(family):
    automatic = model(family, link="auto")
    assert automatic.fit(X, 20 + mixed_table(600)[1]).link_ == "identity"
    assert automatic.fit(X, -y).link_ == "identity"
    assert automatic.fit(X[:20], y[:20]).link_ == "identity"
    assert automatic.fit(X, y).link_ == "log"
    if family == "gaussian":
        assert np.array_equal(automatic.predict(X), model().fit(X, y).predict(X))


@slow
def test_it_is_compared_with_a_model_that_predicts_below_zero(tmp_path):
    log, plain = model().fit(X, y), model(link="identity").fit(X, y)
    assert plain.predict(X).min() < 0
    gf.compare({"log": log, "plain": plain}, X, y)
    log.report(tmp_path / "m.html", X, y, compare={"plain": plain})
    assert "plain" in (tmp_path / "m.html").read_text(encoding="utf-8")


def test_the_largest_rows_do_not_decide_their_own_predictions():
    far = MEAN.argmax()
    before = model().fit(X, y).predict(X)[far]
    after = model().fit(X, y + 30 * (np.arange(600) == far)).predict(X)[far]
    assert 0 < after - before < 0.15 * 30


@slow
def test_auto_keeps_groups_whole_and_time_in_order():
    table = X.assign(shop=np.arange(600) // 10, day=np.arange(600))
    assert model(link="auto", groups="shop").fit(table, y).link_ == "log"
    assert model(link="auto", time="day").fit(table, y).link_ == "log"


@pytest.mark.parametrize(
    ("estimator", "target", "message"),
    [
        (model(), -y, "target's mean is -"),
        (model("quantile"), y * (y > 20), "0.5 quantile is 0"),
        (model("poisson"), np.abs(y), "poisson family always has the log link"),
        (model(link="sqrt"), y, "link"),
        (model(link="auto", offset="noise"), y, "scale of the link"),
    ],
)
def test_refusals(estimator, target, message):
    with pytest.raises(gf.InputError, match=message):
        estimator.fit(X, target)

"""`predict_band`, against known truths and independent libraries."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import logit
from statsmodels.miscmodels.ordinal_model import OrderedModel

import glassformer as gf
from benchmarks import prediction_bands as benchmark
from glassformer.gam.inference import joint
from tests.documents import run_examples

Z = 1.959964


def study(n_rows=400, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"dose": rng.normal(size=n_rows), "arm": rng.choice(list("abc"), n_rows)})
    X["age"] = 0.8 * X["dose"] + 0.6 * rng.normal(size=n_rows) + (X["arm"] == "b")
    return X, (0.4 * X["dose"] - 0.3 * X["age"] + 0.5 * (X["arm"] == "c")).to_numpy(), rng


def design(X):
    return sm.add_constant(pd.get_dummies(X, drop_first=True, dtype=float))


def widths(band):
    return (band["upper"] - band["lower"]).to_numpy()


@pytest.fixture(scope="module")
def fitted():
    X, score, rng = study()
    y = score + rng.normal(size=len(X))
    return gf.GAMformerRegressor(pairs=[("dose", "age")]).fit(X, y), X, y


@pytest.mark.parametrize("family", ["gaussian", "poisson", "binary"])
def test_with_all_terms_fixed_it_is_the_glms(family):
    X, score, rng = study()
    years, offset = rng.uniform(0.5, 2, len(X)), rng.normal(size=len(X)) / 3
    given, arguments = X.assign(o=offset), {"fixed": list(X), "offset": "o", "pairs": 0}
    if family == "binary":
        y = rng.random(len(X)) < 1 / (1 + np.exp(-score - offset))
        model, kind = gf.GAMformerClassifier(**arguments), sm.families.Binomial()
    elif family == "poisson":
        model = gf.GAMformerRegressor(family=family, exposure="years", **arguments)
        given, offset = given.assign(years=years), offset + np.log(years)
        y, kind = rng.poisson(np.exp(score + offset)), sm.families.Poisson()
    else:
        y = score + offset + rng.normal(size=len(X))
        model, kind = gf.GAMformerRegressor(**arguments), sm.families.Gaussian()
    glm = sm.GLM(y, design(X), kind, offset=offset).fit()
    middle = design(X) @ glm.params + offset
    error = np.sqrt((design(X) @ glm.cov_params() * design(X)).sum(axis=1))
    band = kind.link(model.fit(given, y).predict_band(given).to_numpy())
    assert np.abs((middle - band[:, 0]) / error - Z).max() < 0.04
    assert np.abs((band[:, 1] - middle) / error - Z).max() < 0.04


def test_ordered_classes_count_the_error_of_their_thresholds():
    X, score, rng = study(600)
    y = np.digitize(score + rng.logistic(size=len(X)), [-1, 0, 1.5])
    model = gf.GAMformerClassifier(ordinal=True, fixed=list(X), pairs=0).fit(X, y)
    rows = design(X).iloc[:, 1:]
    other = OrderedModel(y, rows, distr="logit").fit(method="newton", disp=False)

    def log_odds(change):
        return logit(other.model.predict(other.params.to_numpy() + change, rows.to_numpy()[:20]))

    slopes = np.stack([log_odds(x) - log_odds(-x) for x in 1e-5 * np.eye(len(other.params))], 2)
    error = np.sqrt((slopes @ other.cov_params().to_numpy() * slopes).sum(axis=2)) / 2e-5
    band = logit(model.predict_band(X[:20]).to_numpy().reshape(20, 4, 2))
    np.testing.assert_allclose(np.diff(band)[..., 0] / 2 / Z, error, rtol=0.03)
    assert np.abs((band.mean(axis=2) - log_odds(0)) / error).max() < 0.1


def test_each_of_several_classes_has_the_band_of_a_multinomial_model():
    X, score, rng = study(600)
    y = np.array(["z", "m", "a"])[
        (np.outer(score, [0, 1, -1]) + rng.gumbel(size=(600, 3))).argmax(1)
    ]
    model = gf.GAMformerClassifier(fixed=list(X), pairs=0).fit(X, y)
    other, rows = sm.MNLogit(y, design(X).to_numpy()).fit(disp=False), design(X).to_numpy()[:20]

    def log_odds(change):
        return logit(other.model.predict(other.params + change.reshape(2, -1).T, rows))

    slopes = np.stack([log_odds(x) - log_odds(-x) for x in 1e-5 * np.eye(other.params.size)], 2)
    error = np.sqrt((slopes @ other.cov_params() * slopes).sum(axis=2)) / 2e-5
    band = model.predict_band(X[:20])
    assert band.columns.tolist() == [(x, end) for x in "amz" for end in ("lower", "upper")]
    found = np.diff(logit(band.to_numpy().reshape(20, 3, 2)))[..., 0] / 2 / Z
    np.testing.assert_allclose(found, error, rtol=0.03)


def test_two_classes_have_the_band_of_the_second_however_they_are_ordered():
    X, score, rng = study()
    y = np.where(score + rng.logistic(size=len(X)) > 1, "bad", "good")
    for ordinal in (False, ["good", "bad"]):
        model = gf.GAMformerClassifier(ordinal=ordinal, pairs=0).fit(X, y)
        band, chance = model.predict_band(X), model.predict_proba(X)[:, 1]
        assert ((band["lower"] < chance) & (chance < band["upper"])).all()


def test_it_holds_the_prediction_at_any_level_and_keeps_the_index(fitted):
    model, X, _ = fitted
    X = X.set_axis(X.index[::-1])
    narrow, wide = (model.predict_band(X, level) for level in (0.01, 0.99))
    assert narrow.index.equals(X.index)
    assert ((narrow["lower"] < model.predict(X)) & (model.predict(X) < narrow["upper"])).all()
    assert ((wide["lower"] < narrow["lower"]) & (narrow["upper"] < wide["upper"])).all()
    with pytest.raises(gf.InputError, match="`level` must be"):
        model.predict_band(X, level=95)


def test_a_saved_model_gives_the_same_band_on_the_command_line(fitted, tmp_path):
    from glassformer.cli.predict import predict

    model, X, _ = fitted
    model.save(tmp_path / "model.gf")
    X.to_csv(tmp_path / "rows.csv", index=False)
    assert gf.load(tmp_path / "model.gf").predict_band(X).equals(model.predict_band(X))
    predict(tmp_path / "model.gf", tmp_path / "rows.csv", out=tmp_path / "out.csv", band=0.8)
    written = pd.read_csv(tmp_path / "out.csv")
    assert list(written) == ["prediction", "prediction_lower", "prediction_upper"]
    np.testing.assert_allclose(written.iloc[:, 1:], model.predict_band(X, 0.8))


def test_a_changed_model_and_one_without_bands_refuse(fitted):
    model, X, y = fitted
    for changed in (model.edit("arm", 2 * model.effect("arm")["effect"]), model.simplify(X, y)):
        with pytest.raises(gf.InputError, match="does not hold after"):
            changed.predict_band(X)
    with pytest.raises(gf.InputError, match="fitted without bands"):
        gf.GAMformerRegressor(bands=False, pairs=0).fit(X, y).predict_band(X)
    assert model.to_additive(X, y).predict_band(X).equals(model.predict_band(X))


def test_a_model_that_is_too_wide_refuses_and_still_has_its_terms_bands(fitted, monkeypatch):
    _, X, y = fitted
    monkeypatch.setattr(joint, "MOST_COLUMNS", 3)
    model = gf.GAMformerRegressor(pairs=0).fit(X, y)
    assert model.effect("dose")["lower"].notna().all()
    with pytest.raises(gf.InputError, match="too wide"):
        model.predict_band(X)


def test_pairs_that_are_taken_apart_give_about_the_same_band(fitted, monkeypatch):
    model, X, y = fitted
    monkeypatch.setattr(joint, "_MOST_PAIRED_ROWS", 0)
    apart = gf.GAMformerRegressor(pairs=[("dose", "age")]).fit(X, y)
    ratios = widths(apart.predict_band(X)) / widths(model.predict_band(X))
    assert 0.97 < ratios.mean() < 1.1


@pytest.mark.parametrize("random", [["centre"], None])
def test_a_new_level_may_have_any_effect_that_the_others_have(random):
    rng = np.random.default_rng(0)
    centre, effects = rng.integers(60, size=900), rng.normal(size=60)
    X = pd.DataFrame({"centre": [f"c{k}" for k in centre], "x": rng.normal(size=900)})
    y = effects[centre] + X["x"] + rng.normal(size=900) / 2
    model = gf.GAMformerRegressor(random=random, pairs=0).fit(X, y)
    new = pd.DataFrame({"centre": ["c0", "new"], "x": 0.0})
    if random:
        known, unknown = widths(model.predict_band(new)) / 2 / Z
    else:
        with pytest.warns(UserWarning, match="never seen"):
            known, unknown = widths(model.predict_band(new)) / 2 / Z
    assert known == pytest.approx(0.5 / np.sqrt(np.sum(centre == 0)), rel=0.2)
    assert unknown == pytest.approx(effects.std(), rel=0.1)


def test_a_lone_level_shows_nothing_of_its_rows_other_features():
    X, score, rng = study()
    X.loc[0, ["arm", "dose"]] = "lone", 1.5
    y = score + rng.normal(size=len(X))
    model = gf.GAMformerRegressor(fixed=["arm", "dose"], categorical=["arm"], pairs=0).fit(X, y)
    grid = pd.DataFrame({"dose": np.linspace(-2, 2, 41), "arm": "lone", "age": 0.0})
    posterior, values = model._fitted.posterior, model._new_rows(grid).values
    # In a GLM this level's error is least at its own row's dose, and here at the rows' mean.
    errors = np.linalg.norm(posterior.errors(values)[:, 0], axis=1)
    assert abs(grid["dose"][errors.argmin()]) < 0.5
    assert posterior.unit * errors.min() > 0.8


def test_a_posterior_that_does_not_suit_its_tables_is_damage(fitted, tmp_path):
    model = fitted[0]
    posterior = replace(model._fitted.posterior, root=np.eye(3))
    model._with(replace(model._fitted, posterior=posterior)).save(tmp_path / "model.gf")
    with pytest.raises(gf.InputError, match="damaged"):
        gf.load(tmp_path / "model.gf")


def test_the_example_in_the_docs():
    names = run_examples("docs/bands.md")
    assert names["model"].predict(names["later"]) == pytest.approx([8.8, 12.5], abs=0.3)


@pytest.mark.slow
def test_it_covers_the_truth_in_every_family():
    found = [
        benchmark.measure(family, "GAMformer", 500, seed, beside_mgcv=False)["coverage"]
        for family in benchmark.FAMILIES
        for seed in range(3)
    ]
    assert 0.92 < np.mean(found) < 0.98
    assert np.reshape(found, (-1, 3)).mean(axis=1).min() > 0.8


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R with mgcv")
def test_it_is_little_wider_than_mgcvs():
    found = [benchmark.measure(x, "GAMformer", 1000, 0, True) for x in ("gaussian", "binary")]
    assert all(0.9 < each["width"] < 1.25 for each in found)


@pytest.mark.slow
def test_a_namformer_has_a_band_unless_its_remainder_matters():
    rng = np.random.default_rng(0)
    (X, score), (new, truth) = benchmark.draw_rows(1500, rng), benchmark.draw_rows(300, rng)
    y, model = score + rng.normal(size=1500), gf.NAMformerRegressor(random_state=0, n_jobs=1)
    band = model.fit(X, y).predict_band(new)
    assert ((band["lower"] < truth) & (truth < band["upper"])).mean() > 0.85
    assert ((band["lower"] < model.predict(new)) & (model.predict(new) < band["upper"])).all()
    model.fit(X, y + 30 * (X[["wave", "decay", "idle"]] - 0.5).prod(axis=1))
    with pytest.raises(gf.InputError, match="remainder=False"):
        model.predict_band(new)

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import cross_val_score
from sksurv.util import Surv
from statsmodels.duration.hazard_regression import PHReg

import glassformer as gf
from tests.studies import entering_late, follow_up, quick_survival, study, true_log_hazard
from tests.tables import METHODS

X, y = study(200, step=1.0)


@pytest.fixture(scope="module")
def model():
    return quick_survival(bands=False).fit(X, y)


@pytest.mark.parametrize("method", ["gamformer", pytest.param("namformer", marks=pytest.mark.slow)])
def test_levels_have_the_hazard_ratios_bands_and_baseline_of_a_cox_model(method):
    rng = np.random.default_rng(0)
    design = rng.random((6000, 2)) < [0.5, 0.2]
    X, y = entering_late(
        pd.DataFrame(design, columns=["a", "b"]), follow_up(rng, design @ [0.7, -0.5], step=1.0)
    )
    peer = PHReg(y["days"], X[["a", "b"]] * 1.0, y["died"], X["entry"] + 1e-9, ties="efron").fit()
    model = quick_survival(method, epochs=30, entry="entry").fit(X, y)
    # A network's levels are not refitted, so they agree only to about a standard error, 4%,
    # and the band stretches by up to another to hold them.
    rtol, atol = ([0.045, 0.08, 0.08], 0.015) if method == "namformer" else (0.02, 0.005)
    for name, effect, band in zip("ab", peer.params, peer.conf_int(), strict=True):
        found = model.effect(name, reference=False, scale="ratio").iloc[1]
        gaps = found[["effect", "lower", "upper"]] / np.exp([effect, *band]) - 1
        assert (gaps.abs() < rtol).all()
    at_risk = [(X["entry"] < day) & (day <= y["days"]) for day in range(1, 16)]
    dying = np.array([y["died"] & (y["days"] == day) for day in range(1, 16)])
    risk = np.exp(X[["a", "b"]] @ peer.params)
    turns = zip(np.array(at_risk) @ risk, dying @ risk, dying.sum(axis=1), strict=True)
    hazard = np.cumsum([(1 / (all_ - own * np.arange(n) / n)).sum() for all_, own, n in turns])
    found = model.predict_survival(pd.DataFrame({"a": [False], "b": [False]}), range(1, 16))
    assert_allclose(found.iloc[0], np.exp(-hazard), atol=atol)


@pytest.mark.parametrize("method", METHODS)
def test_a_model_explains_itself_and_comes_back_from_a_file(method, tmp_path):
    model = quick_survival(method, pairs=1, monotone={"age": 1}).fit(X, y)
    assert_allclose(model.explain(X).sum(axis=1), model.predict(X), atol=1e-6)
    assert (np.diff(model.effect("age")["effect"]) >= 0).all()
    assert model.score(X, y) == model.evaluate(X, y)["concordance"].item() > 0.6
    assert model.summary()["proportional_p"][["age", "arm", "noise"]].between(0, 1).all()
    model.save(tmp_path / "m.glass")
    for copy in gf.load(tmp_path / "m.glass"), pickle.loads(pickle.dumps(model)):
        assert copy.predict_survival(X, [3, 9]).equals(model.predict_survival(X, [3, 9]))
        assert copy.summary().equals(model.summary())


def test_curves_start_at_one_fall_and_say_where_the_rows_end(model):
    curves = model.predict_survival(X[5:9], [0, 5, 10, 20])
    assert curves.index.tolist() == [5, 6, 7, 8] and curves.columns.tolist() == [0, 5, 10, 20]
    assert (curves[0] == 1).all() and (np.diff(curves) < 0).all()
    in_days = model.predict_survival(X[5:9], pd.to_timedelta([0, 5, 10, 20], "D"))
    assert_allclose(in_days, curves)
    assert model.predict_survival(X, 100).isna().all(axis=None)
    for times in -1, [], "soon", np.nan:
        with pytest.raises(gf.InputError, match="Times must be"):
            model.predict_survival(X, times)


@pytest.mark.parametrize(
    "target",
    [
        y.to_numpy(float),
        Surv.from_dataframe("died", "days", y),
        pl.from_pandas(y),
        y[["died", "days"]],
        (y["days"], y["died"]),
        y.assign(died=np.where(y["died"], "Yes", "no")),
        y.assign(died=np.where(y["died"], "Y", "N")),
        y.assign(died=y["died"].astype("Int64")),
        y.assign(days=pd.to_timedelta(y["days"], "D")),
    ],
)
def test_every_form_of_the_target_gives_the_same_model(target, model):
    other = quick_survival(bands=False).fit(X, target)
    assert_allclose(other.predict_survival(X, 7), model.predict_survival(X, 7))


@pytest.mark.parametrize(
    ("target", "message"),
    [
        (y.assign(days=y["days"] - 2), "'days' is negative"),
        (y.assign(days=y["days"].mask(y.index == 3)), "'days' is missing"),
        (y.assign(days=pd.Timestamp("2020-01-01")), "'days' holds dates"),
        (y.assign(died=False), "no events: 'died'"),
        (y.assign(died=y["died"] + 1), r"table\['died'\] == 2"),
        (y.assign(died=y.index % 3), "Say which value is the event"),
        (y.assign(died=np.where(y["died"], "M", "F")), "holds 'F', 'M'"),
        (y.astype(int)[["died", "days"]], "Put 'days' before 'died'"),
        (y["days"], "two columns"),
        (y[:50], "y has 50"),
    ],
)
def test_a_bad_target_names_its_column_and_its_fault(target, message):
    with pytest.raises(gf.InputError, match=message):
        quick_survival().fit(X, target)


def test_an_entry_after_the_exit_is_refused():
    with pytest.raises(gf.InputError, match="'start' is after the exit"):
        quick_survival(entry="start").fit(X.assign(start=3), y)


def test_zero_weights_are_absent_rows_and_only_the_order_of_times_matters(model):
    more = pd.concat([X, X[:40]]), pd.concat([y, y[:40].assign(died=True)]), np.arange(240) < 200
    assert_allclose(quick_survival(bands=False).fit(*more).predict(X), model.predict(X))
    stretched = quick_survival(bands=False).fit(X, y.assign(days=np.exp(y["days"])))
    assert_allclose(stretched.predict(X), model.predict(X))


def test_weights_undo_the_sampling_of_a_case_cohort_study():
    X, y = study(8000)
    y = y.assign(died=y["died"] & (y["days"] < 4), days=y["days"].clip(upper=4))
    truth, errors = np.exp(-(0.3**1.5) * np.exp(true_log_hazard(X))), []
    for subcohort in reversed(range(8)):
        kept = y["died"] | (y.index % 8 == subcohort)
        model = quick_survival().fit(X[kept], y[kept], np.where(y["died"], 1, 8)[kept])
        errors.append(np.abs(model.predict_survival(X, 3)[3] - truth).mean())
    assert np.mean(errors) < 0.015
    found = model.effect("arm", reference="drug").loc["placebo"]
    assert found["lower"] < 0.7 < found["upper"] < found["lower"] + 0.5


def test_follow_up_cut_into_intervals_gives_the_same_hazard_ratio():
    X, y = study(600)
    cut = y["days"] * np.random.default_rng(0).uniform(0.2, 0.8, 600)
    rows = pd.concat([X.assign(start=0.0), X.assign(start=cut)]).rename_axis("id").reset_index()
    target = pd.concat([y.assign(days=cut, died=False), y], ignore_index=True)
    whole, parts = quick_survival().fit(X, y), quick_survival(entry="start", groups="id")
    effects = (m.effect("arm", reference="drug") for m in (whole, parts.fit(rows, target)))
    assert_allclose(*(each[["effect", "lower", "upper"]] for each in effects), atol=0.03)


def test_scikit_learn_cross_validates_by_concordance():
    outcome = Surv.from_dataframe("died", "days", y)
    assert cross_val_score(quick_survival(bands=False), X, outcome, cv=2).min() > 0.6

import numpy as np
import pandas as pd
import pytest

import glassformer as gf
from glassformer.common.errors import InputError
from tests.analysis.judged import EVERY_FAMILY, QUICK, WITH_EXPOSURE, fitted, rows, score_of
from tests.frozen.cases import FROZEN, frozen_rows
from tests.tables import mixed_table, quick

pytestmark = pytest.mark.filterwarnings("ignore:Column")


def test_with_no_drift_the_psi_of_5000_rows_is_small():
    def table(seed):
        X, y = mixed_table(5000, seed=seed)
        rng = np.random.default_rng([seed, 1])
        return X.assign(code=rng.zipf(1.3, 5000).astype(str), count=rng.poisson(0.2, 5000)), y

    model = gf.GAMformerRegressor(categorical=["code"], **QUICK).fit(*table(0))
    assert all(model.drift(table(seed)[0])["psi"].max() < 0.03 for seed in (1, 2, 3))
    assert model.drift(table(0)[0])["psi"].max() < 1e-3
    X = table(1)[0]
    assert model.drift(X.assign(code=X["code"].where(X.index % 3 > 0, "new")))["psi"]["code"] > 0.25


def test_psi_unseen_and_range_are_sums_by_hand():
    model, before, (X, _, w) = fitted("gaussian"), rows("gaussian", 600, 0)[0], rows("gaussian")
    X = X.assign(curve=X["curve"] + 0.3)
    table = model.drift(X, sample_weight=w)

    def psi(old, new):
        old, new = old.value_counts(normalize=True), pd.Series(w).groupby(new).sum() / w.sum()
        return ((new - old) * np.log(new / old)).sum()

    assert table.loc["colour", "psi"] == pytest.approx(psi(before["colour"], X["colour"]))
    least, *cuts, most = model._fitted.profiles[0].edges
    cuts = np.array(cuts)
    assert cuts == pytest.approx(before["curve"].quantile(np.arange(1, 10) / 10), abs=0.02)
    assert (
        least <= before["curve"].min() < least + 0.1 and most - 0.1 < before["curve"].max() <= most
    )
    tenths = (pd.Series(cuts.searchsorted(each["curve"])) for each in (before, X))
    assert table.loc["curve", "psi"] == pytest.approx(psi(*tenths))
    is_inside = X["curve"].between(least, most)
    assert table.loc["curve", "out_of_range"] == pytest.approx(np.average(~is_inside, weights=w))
    X.loc[:39, "colour"] = "pink"
    assert list(model.drift(X)["unseen"]) == pytest.approx([0, 0, 0.1, 0, 0.1])


@pytest.mark.parametrize("family", EVERY_FAMILY)
def test_a_planted_shift_is_traced_and_the_shifts_add_up(family):
    model, before, (X, y, w) = fitted(family), rows(family, 600, 0)[0], rows(family, 1000)
    X = X.assign(line=X["line"] + 1)
    table = model.drift(X, y, sample_weight=w)
    old, new = model.explain(before), model.explain(X)
    if family == "multiclass":
        table, old, new = table.xs("top", level="class"), old["top"], new["top"]
    features = table.drop("score")
    assert features["psi"].idxmax() == features["score_shift"].abs().idxmax() == "line"
    exposures = (before["years"], X["years"]) if family in WITH_EXPOSURE else (None, 1)
    move = np.average(new.sum(axis=1), weights=w * exposures[1])
    move -= np.average(old.sum(axis=1), weights=exposures[0])
    assert [features["score_shift"].sum(), table.loc["score", "score_shift"]] == pytest.approx(
        [move] * 2
    )
    assert table.loc["score", "deviance"] == pytest.approx(
        model.evaluate(X, y, w)["deviance"].item()
    )


@pytest.mark.parametrize("method", ["gamformer", pytest.param("namformer", marks=pytest.mark.slow)])
def test_shifts_add_up_with_a_pair_an_offset_and_a_remainder(method, tmp_path):
    before, y = mixed_table(300)
    own = {"pairs": [("curve", "colour")], "offset": "noise", "bands": False}
    quick(method, **own).fit(before, y + before["curve"] * (before["colour"] == "red")).save(
        tmp_path / "m"
    )
    model, X = gf.load(tmp_path / "m"), before.assign(colour="red", noise=before["noise"] + 0.5)
    assert model.drift(before)[["psi", "score_shift"]].abs().max(axis=None) < 1e-3
    shifts = model.drift(X)["score_shift"]
    move = score_of(model, X).mean() - score_of(model, before).mean()
    assert [shifts.drop("score").sum(), shifts["score"]] == pytest.approx([move] * 2, abs=1e-5)
    assert shifts["offset"] == pytest.approx(0.5)


def test_periods_are_judged_alone_and_an_empty_one_says_so():
    model, (X, y, _) = fitted("binary"), rows("binary")
    X = X.assign(day=np.where(X["shop"] == "a", "2024-01-31", "2024-03-01"))
    table, late = model.drift(X, y, by="day", bins="month"), X["shop"] == "b"
    pd.testing.assert_frame_equal(table.loc[pd.Period("2024-03")], model.drift(X[late], y[late]))
    empty = table.loc[pd.Period("2024-02")]
    assert empty["psi"].isna().all() and set(empty["note"]) == {"There are no rows."}


def test_a_feature_named_score_keeps_its_own_row():
    X, y = mixed_table()
    X = X.rename(columns={"line": "score"})
    index = gf.GAMformerRegressor(**QUICK).fit(X, y).drift(X).index
    assert list(index) == ["curve", "score (feature)", "colour", "noise", "score"]


def test_a_model_saved_without_counts_says_so():
    model = gf.load(FROZEN / "2" / "namformer-poisson.glass")
    with pytest.raises(InputError, match="saved without the counts"):
        model.drift(frozen_rows())

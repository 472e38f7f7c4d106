"""Competing risks, against Aalen and Johansen's estimate and a known truth."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import glassformer as gf
from tests.counted import STUDIES
from tests.studies import in_r, quick_survival


def competing(n_rows=600, step=None):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=n_rows), "centre": rng.choice(["a", "b"], n_rows)})
    rates = np.exp(np.outer(X["x"], [0.7, -0.3])) * [0.2, 0.3]
    times = np.column_stack([rng.exponential(1 / rates), np.where(X["centre"] == "a", 4, 6)])
    days = times.min(axis=1) if step is None else np.ceil(times.min(axis=1) / step) * step
    return X, days, times.argmin(axis=1), rates


def fitted(X, days, cause, **arguments):
    names = enumerate(["relapse", "death"])
    return {name: quick_survival(**arguments).fit(X, (days, cause == k)) for k, name in names}


X, days, cause, rates = competing()


@pytest.fixture(scope="module")
def causes():
    return fitted(X, days, cause, strata="centre")


def test_the_causes_are_the_true_ones_and_sum_to_one_with_both_curves(causes):
    found = gf.cumulative_incidence(causes, X, [0, 3, 5])
    assert found.columns.tolist() == [(name, t) for name in causes for t in (0, 3, 5)]
    total = rates.sum(axis=1, keepdims=True)
    by_three = found.xs(3, axis=1, level="time")
    assert np.abs(by_three - rates / total * -np.expm1(-3 * total)).mean(axis=None) < 0.03
    survival = np.prod([each.predict_survival(X, 3)[3] for each in causes.values()], axis=0)
    assert_allclose(by_three.sum(axis=1) + survival, 1)
    assert not found["death", 0].any() and found["death", 5].isna().equals(X["centre"] == "a")


def test_heavy_ties_give_a_life_table_even_for_rows_at_great_risk():
    X, days, cause, _ = competing(3000, step=2.0)
    causes = fitted(X.assign(known=0.0), days, cause, offset="known")
    found = gf.cumulative_incidence(causes, X.assign(known=0.0), 4).mean()
    assert_allclose(found, [np.mean((cause == k) & (days <= 4)) for k in (0, 1)], atol=0.01)
    extreme = gf.cumulative_incidence(causes, X.assign(known=8.0), [2, 4], survival=True)
    assert extreme.min(axis=None) >= 0
    assert_allclose(extreme.T.groupby("time").sum(), 1)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ((X[1:], (days[1:], cause[1:] == 1)), "different rows: 599 rows and 600"),
        ((X, (days + (cause == 0), cause == 1)), "different rows: their times"),
        ((X, (days, cause == 0)), "the same events"),
    ],
)
def test_causes_must_be_fitted_to_the_same_rows(causes, rows, message, tmp_path):
    quick_survival().fit(*rows).save(tmp_path / "death.glass")
    with pytest.raises(gf.InputError, match=f"'death' and 'relapse' were fitted to {message}"):
        gf.cumulative_incidence(causes | {"death": gf.load(tmp_path / "death.glass")}, X, 1)


def test_the_rows_order_and_the_features_may_differ(causes):
    other = quick_survival().fit(X[["x"]][::-1], (days[::-1], cause[::-1] == 1))
    found = gf.cumulative_incidence(causes | {"death": other}, X, 3)
    assert_allclose(found.mean(), gf.cumulative_incidence(causes, X, 3).mean(), atol=0.01)


def test_what_is_no_set_of_causes(causes):
    with pytest.raises(gf.InputError, match="two or more causes"):
        gf.cumulative_incidence({"relapse": causes["relapse"]}, X, 1)
    for other in ("death.glass", gf.GAMformerRegressor(pairs=0).fit(X, days)):
        with pytest.raises(gf.InputError, match="'death' needs a survival model"):
            gf.cumulative_incidence(causes | {"death": other}, X, 1)


def test_the_plot_stacks_the_means_while_all_strata_are_followed(causes):
    ax = gf.plot_cumulative_incidence(causes, X).axes[0]
    top = ax.collections[-1].get_paths()[0].vertices.max(axis=0)
    assert_allclose(top, [4, gf.cumulative_incidence(causes, X, 4).mean().sum()])


@pytest.mark.slow
def test_mgus2_is_near_aalen_and_johansens(tmp_path):
    if not (STUDIES / "mgus2.parquet").exists():
        pytest.skip("needs ../shared/studies")
    table, times = pd.read_parquet(STUDIES / "mgus2.parquet"), [60, 120, 180]
    months = table["ptime"].where(table["pstat"] == 1, table["futime"])
    state = np.where(table["pstat"] == 1, 1, 2 * table["death"])
    script = "summary(survfit(Surv(months, factor(state)) ~ 1, d), 1:3 * 60)$pstate[, 2:3]"
    expected = in_r(table.assign(months=months, state=state), script, tmp_path)
    X = table[["age", "sex"]]
    found = gf.cumulative_incidence(fitted(X, months, state - 1), X, times)
    assert_allclose(found.mean(), expected, atol=0.01)

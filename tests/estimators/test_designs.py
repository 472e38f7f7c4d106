"""Fixed effects, random intercepts and straight lines, outside the engine."""

import warnings
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import glassformer as gf
from glassformer.cli import main
from tests.tables import BOTH_METHODS, quick

pytestmark = pytest.mark.usefixtures("empty_folder")


def trial(n_rows=300, seed=0):
    """The last 30 rows are in 20 clinics of one or two rows."""
    rng = np.random.default_rng(seed)
    clinic = np.append(rng.integers(0, 12, n_rows - 30), 12 + np.arange(30) % 20)
    X = pd.DataFrame(
        {
            "arm": rng.choice(["control", "drug"], n_rows),
            "dose": rng.choice([0, 10, 50], n_rows),
            "age": rng.uniform(30, 80, n_rows),
            "clinic": [f"clinic{k:02}x" for k in clinic],
        }
    )
    score = -0.5 * (X["arm"] == "drug") + 0.01 * X["dose"] + np.sin(X["age"] / 10)
    score += rng.normal(0, 0.7, 32)[clinic]
    return X, score + rng.normal(0, 0.5, n_rows)


DESIGN = {"fixed": ["arm", "dose"], "random": ["clinic"], "pairs": 0}


@pytest.fixture(scope="module", params=BOTH_METHODS)
def mixed(request):
    return quick(request.param, **DESIGN).fit(*trial())


@pytest.fixture(scope="module")
def plain():
    return quick("gamformer", **DESIGN).fit(*trial())


def test_coefficients_are_those_of_least_squares_with_far_values_and_a_lone_level():
    smf = pytest.importorskip("statsmodels.formula.api")
    X, y = trial()
    X.loc[0, "age"], X.loc[1, "arm"], y[2] = 88_888.0, "other", 900.0
    X["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(300) % 77, "D")
    X["patient_id"] = np.random.default_rng(1).permutation(300)
    X = X.drop(columns="clinic")
    with warnings.catch_warnings(action="error"):
        found = quick("gamformer", fixed=list(X), pairs=0).fit(X, y).coefficients()
    data = X.assign(y=y, day=np.arange(300) % 77)
    ols = smf.ols("y ~ arm + dose + age + day + patient_id", data).fit()
    assert found.index[[0, 4]].tolist() == [("arm", "drug vs control"), ("day", "per day")]
    assert ((found["estimate"].to_numpy() - ols.params[1:]) / ols.bse[1:]).abs().max() < 0.02


def test_errors_limits_and_p_values_are_those_of_least_squares_with_a_pair():
    smf = pytest.importorskip("statsmodels.formula.api")
    X, y = trial(60)
    X = X[["arm", "age"]]
    model = quick("gamformer", fixed=["arm", "age"], pairs=0).fit(X, y)
    found, ols = model.coefficients(), smf.ols("y ~ arm + age", X.assign(y=y)).fit()
    assert found["std_error"].tolist() == pytest.approx(list(ols.bse[1:]), rel=0.02)
    assert found["p_value"].tolist() == pytest.approx(list(ols.pvalues[1:]), rel=0.05)
    assert found["lower"].tolist() == pytest.approx(list(ols.conf_int()[0][1:]), rel=0.02)
    found = model.set_params(pairs=[("arm", "age")]).fit(X, y).coefficients().iloc[-1]
    ols = smf.ols("y ~ arm * age", X.assign(y=y)).fit()
    assert found["estimate"] == pytest.approx(ols.params.iloc[-1], abs=0.02 * ols.bse.iloc[-1])
    assert found["std_error"] == pytest.approx(ols.bse.iloc[-1], rel=0.02)


def test_another_reference_turns_a_contrast_round(plain):
    usual = plain.coefficients().loc[("arm", "drug vs control")]
    turned = plain.coefficients({"arm": "drug"}).loc[("arm", "control vs drug")]
    assert (turned["estimate"], turned["upper"]) == pytest.approx(-usual[["estimate", "lower"]])
    with pytest.raises(gf.InputError, match="'dose', which is no fixed column of levels"):
        plain.coefficients({"dose": 10})


@pytest.mark.parametrize("method", BOTH_METHODS)
def test_a_line_is_straight_in_the_whole_score(method):
    X, y = trial()
    model = quick(method, shape={"age": "line"}, pairs="auto").fit(X.drop(columns="clinic"), y)
    for fitted in (model, model.to_additive(X, y)):
        score = fitted.predict(X.iloc[[0] * 9].assign(age=np.linspace(31, 79, 9)))
        slope = fitted.coefficients()["estimate"].item()
        assert np.diff(score) / 6 == pytest.approx([slope] * 8, abs=1e-7)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"fixed": ["arm"], "random": ["arm"]}, "'arm' is given to both `fixed` and `random`"),
        ({"random": ["clinic"], "groups": "clinic"}, "'clinic' is given to both `groups` and"),
        ({"fixed": ["dose"], "offset": "dose"}, "'dose' is given to both `offset` and `fixed`"),
        ({"fixed": ["age"], "monotone": {"age": 1}}, "'age' is given to both `fixed` and `mono"),
        ({"fixed": ["age"], "shape": {"age": "smooth"}}, "'age' is given to both `fixed` and `sh"),
        ({"fixed": ["age"], "knots": {"age": [40, 50]}}, "'age' is given to both `fixed` and `kn"),
        ({"random": ["clinic"], "pairs": [("clinic", "age")]}, "`random` and `pairs`"),
        ({"fixed": ["age"], "cyclic": {"age": 100}}, "'age' cannot be a straight line: its ends"),
        ({"shape": {"arm": "line"}}, "'arm' cannot be a straight line: it holds no numbers"),
        ({"extrapolate": ["arm"]}, "'arm' cannot be extrapolated"),
        ({"fixed": ["arms"]}, "no feature 'arms'. Did you mean 'arm'"),
        ({"fixed": {"arm": 1}}, "`fixed` must be a list of column names"),
        ({"fixed": ["one"]}, "'one' cannot be fixed: it has only one value"),
        ({"random": ["one"]}, "'one' cannot be random: it has only one level"),
        ({"random": ["age"]}, "'age' cannot be random: each of its levels has one row"),
        ({"fixed": ["age"], "categorical": ["age"]}, "'age' cannot be fixed: it has 300 levels"),
        ({"fixed": ["arm", "age", "dose", "sum"]}, "'dose', 'age', 'sum' are collinear"),
        ({"fixed": ["age", "clinic", "region"]}, "columns 'clinic', 'region' are collinear"),
        ({"fixed": ["arm", "age", "treated"]}, "columns 'arm', 'treated' are collinear"),
        ({"fixed": ["clinic"], "random": ["region"]}, "'region' cannot be random: it follows"),
        ({"random": ["arm", "treated"]}, "'arm' and 'treated' group the rows alike"),
    ],
)
def test_refusals_name_the_column_and_the_cause(arguments, message):
    X, y = trial()
    X = X.assign(one=1, sum=X["age"] + 2 * X["dose"], region=X["clinic"] < "clinic05")
    with pytest.raises(gf.InputError, match=message):
        quick("gamformer", **arguments).fit(X.assign(treated=1 * (X["arm"] == "drug")), y)


def test_fixed_columns_may_be_missing_in_the_same_rows():
    X, y = trial()
    X = X.drop(columns="clinic")
    gaps = X.mask(np.outer(np.arange(300) < 20, [True] * 3))
    model = quick("gamformer", fixed=list(X), pairs=0)
    whole = model.fit(X[20:], y[20:]).coefficients()["estimate"]
    assert model.fit(gaps, y).coefficients()["estimate"][whole.index].tolist() == pytest.approx(
        list(whole), rel=0.01
    )


def test_a_fixed_column_must_vary_within_strata():
    X, y = trial()
    times = pd.DataFrame({"days": np.exp(y), "died": True})
    with pytest.raises(gf.InputError, match=r"'large' cannot be fixed: .* stratum of 'clinic'"):
        gf.GAMformerSurvival(fixed=["arm", "large"], strata="clinic").fit(
            X.assign(large=X["clinic"] < "clinic05"), times
        )


def test_new_and_rare_levels_score_zero_with_no_warning(mixed):
    X, _ = trial()
    new = X.iloc[[0, 0, -1]].assign(clinic=["new", None, X["clinic"].iloc[-1]])
    with warnings.catch_warnings(action="error"):
        assert mixed.explain(new)["clinic"].tolist() == [0, 0, 0]
        moved = mixed.drift(X.assign(clinic="new"))
    assert (moved["unseen"] == 0).all() and np.isnan(moved.loc["clinic", "psi"])
    assert mixed.drift(X).loc["score", "psi"] < 1e-6
    scored = duckdb.sql(mixed.to_additive(X).to_sql("duckdb", "new")).df()["prediction"]
    assert list(scored) == pytest.approx(mixed.to_additive(X).predict(new))


def test_a_file_keeps_the_design_and_names_no_rare_level(mixed):
    mixed.save("m.glass")
    loaded, saved = gf.load("m.glass"), Path("m.glass").read_bytes()
    assert b"clinic11x" in saved and not any(b"clinic%dx" % k in saved for k in range(12, 32))
    pd.testing.assert_frame_equal(loaded.coefficients(), mixed.coefficients())
    pd.testing.assert_series_equal(loaded.variance_components_, mixed.variance_components_)
    assert loaded.variance_components_.to_dict() == pytest.approx(
        {"clinic": 0.49, "residual": 0.25}, rel=0.5
    )


def test_forgetting_rare_levels_changes_nothing_else(plain):
    declared = quick("gamformer", **DESIGN, categorical=["clinic"]).fit(*trial())
    assert len(declared.effect("clinic")) == 32 and len(plain.effect("clinic")) == 13
    pd.testing.assert_frame_equal(declared.effect("clinic")[:12], plain.effect("clinic")[:12])
    pd.testing.assert_frame_equal(declared.coefficients(), plain.coefficients())


@pytest.mark.parametrize("ids", [np.arange(40), pd.date_range("2020-01-01", periods=40)])
def test_a_paired_design_gives_the_paired_t_test(ids):
    rng = np.random.default_rng(0)
    y = rng.normal(0, 2, (40, 1)) + rng.normal([0, 0.4], 0.5, (40, 2))
    X = pd.DataFrame({"pair": ids.repeat(2), "after": np.tile([0, 1], 40)})
    model = quick("gamformer", fixed=["after"], random=["pair"], pairs=0).fit(X, y.ravel())
    found, test = model.coefficients().iloc[0], stats.ttest_rel(y[:, 1], y[:, 0])
    assert found["estimate"] / found["std_error"] == pytest.approx(test.statistic, rel=0.02)
    assert model.effect("pair").index.tolist() == ["(other)"]


@pytest.mark.slow
@pytest.mark.parametrize("size", [2, 6])
def test_intervals_cover_in_new_groups(size):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"group": np.arange(12_000) // size, "x": rng.normal(size=12_000)})
    y = X["x"] + rng.normal(0, 2, 6000)[X["group"]] + rng.normal(size=12_000)
    model = quick("gamformer", random=["group"], pairs=0, intervals=True).fit(X[:3000], y[:3000])
    ends = model.predict_interval(X[3000:])
    assert y[3000:].between(ends["lower"], ends["upper"]).mean() == pytest.approx(0.9, abs=0.03)


def test_changes_hold_fixed_and_random_effects(mixed):
    X, y = trial()
    simple = mixed.simplify(X, y, max_bands=4)
    for changed in (mixed.to_additive(X, y), simple):
        for name in ("arm", "dose", "clinic"):
            pd.testing.assert_frame_equal(changed.effect(name), mixed.effect(name))
        assert changed.variance_components_["clinic"] == mixed.variance_components_["clinic"]
    assert len(simple.effect("age")) <= 4
    with pytest.raises(gf.InputError, match="'dose' is fixed, and 2 bands cannot hold its line"):
        mixed.simplify(X, y, max_bands=2)


def test_an_edit_leaves_a_new_level_at_zero_and_a_bent_line_without_a_slope(plain):
    X, _ = trial()
    effect = plain.effect("clinic")
    effect.iloc[0, 0] += 3
    edited, new = plain.edit("clinic", effect), X.assign(clinic="new")
    assert (edited.explain(new)["clinic"] == 0).all()
    assert edited.predict(new) == pytest.approx(plain.predict(new))
    effect = plain.effect("dose")
    effect.iloc[1, 0] += 1
    assert "dose" not in plain.edit("dose", effect).coefficients().index


@pytest.mark.slow
def test_a_product_and_its_card_keep_the_effects():
    X, y = trial()
    rng = np.random.default_rng(0)
    frequency = quick("gamformer", "poisson", **DESIGN).fit(X, rng.poisson(np.exp(y)))
    cost = rng.gamma(5, np.exp(y / 2))
    severity = quick("gamformer", "gamma", **DESIGN).fit(X, cost)
    product, new = gf.combine(frequency, severity), X.assign(clinic="new")
    slopes = [x.coefficients()["estimate"] for x in (frequency, severity, product)]
    assert list(slopes[0] + slopes[1]) == pytest.approx(list(slopes[2]))
    simple = severity.simplify(X, cost)
    simple.rating_table(digits=6).to_csv("card.csv")
    with warnings.catch_warnings(action="error"):
        assert product.predict(new) == pytest.approx(frequency.predict(new) * severity.predict(new))
        assert list(gf.Card.read("card.csv").score(new)) == pytest.approx(
            simple.predict(new), rel=1e-4
        )


@pytest.mark.slow
def test_the_report_and_the_forest_plot(plain):
    plain.report("r.html")
    page = Path("r.html").read_text()
    assert "drug vs control" in page and "Variance components" in page
    names = [label.get_text() for label in plain.plot_forest().axes[0].get_yticklabels()]
    assert names.index("arm") < names.index("age") and "clinic" not in names


def run(command):
    return main(command.split())


@pytest.mark.slow
def test_the_command_line_gives_the_same(plain, capsys):
    X, y = trial()
    X.assign(y=y).to_csv("t.csv", index=False)
    Path("t.toml").write_text('target = "y"\nfixed = ["arm", "dose"]\npairs = 0')
    assert run("fit t.csv --config t.toml --random clinic --out m.glass") == 0
    printed = capsys.readouterr()
    assert all(x in printed.out + printed.err for x in ("drug vs control", "clinic (32, random"))
    assert run("effect m.glass --coefficients --reference arm=drug --out c.csv") == 0
    assert run("effect m.glass --variances --out v.csv") == 0
    expected = plain.coefficients({"arm": "drug"})["estimate"]
    assert list(pd.read_csv("c.csv")["estimate"]) == pytest.approx(list(expected))
    assert list(pd.read_csv("v.csv")["variance"]) == pytest.approx(list(plain.variance_components_))
    assert run("fit t.csv --config t.toml --drop arm --out m.glass") != 0
    assert "'arm' is given to both --fixed and --drop" in capsys.readouterr().err

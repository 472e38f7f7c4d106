import pickle
import re
import time

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import glassformer as gf
from tests.counted import counted_table, expand, published
from tests.documents import run_examples
from tests.studies import quick_survival
from tests.tables import BOTH_METHODS, METHODS, quick

TABLE = counted_table()
LONG = expand(TABLE)
X, y = TABLE[["ward", "age", "n"]], TABLE["ill"]
X_LONG, Y_LONG = LONG[["ward", "age"]], LONG["ill"]


def classifier(method="gamformer", **arguments):
    return quick(method, "binary", pairs=0, **arguments)


@pytest.fixture(scope="module")
def model():
    return classifier(counts="n").fit(X, y)


@pytest.fixture(scope="module")
def plain():
    return classifier().fit(X_LONG, Y_LONG)


@pytest.mark.parametrize("method", BOTH_METHODS)
@pytest.mark.parametrize("kind", ["classes", "rate", "survival"])
def test_a_counted_table_fits_and_measures_as_its_expanded_form(method, kind):
    def fitted(table, **counts):
        rows = table[["ward", "age", *["years"] * (kind == "rate"), *counts.values()]]
        estimator, target = {
            "classes": (classifier(method, **counts), "ill"),
            "rate": (quick(method, "poisson", exposure="years", **counts), "visits"),
            "survival": (quick_survival(method, **counts), ["days", "died"]),
        }[kind]
        given = rows, table[target], 1 + (table["age"] > 40) / 2
        return estimator.fit(*given), given

    (short, few), (long, many) = fitted(TABLE, counts="n"), fitted(LONG)
    assert_frame_equal(short.summary(), long.summary())
    for name in ("ward", "age"):
        assert_frame_equal(short.effect(name), long.effect(name))
    assert short.validation_scores_ == pytest.approx(long.validation_scores_, nan_ok=True)
    assert np.array_equal(short.predict(many[0]), long.predict(many[0]))
    assert short.score(*few) == pytest.approx(long.score(*many))
    assert_frame_equal(
        short.evaluate(*few, by="ward", intervals=True),
        long.evaluate(*many, by="ward", intervals=True),
    )


@pytest.mark.parametrize("method", BOTH_METHODS)
@pytest.mark.parametrize(
    ("study", "formula", "feature"),
    [
        ("titanic", "Survived ~ Class + Age + Sex", "Sex"),
        ("admissions", "Admit ~ Dept + Gender", "Gender"),
    ],
)
def test_published_tables_give_a_glms_odds_ratio_and_limits(method, study, formula, feature):
    sm = pytest.importorskip("statsmodels.api")
    table, target = published(study), formula.split()[0]
    additive = {"remainder": False} if method == "namformer" else {}  # as the GLM is
    fitted = classifier(method, counts="Freq", **additive).fit(
        table.drop(columns=target), table[target]
    )
    found = fitted.effect(feature, reference="Male").loc["Female", ["effect", "lower", "upper"]]
    table[target] = (table[target] == fitted.classes_[1]).astype(int)
    glm = sm.GLM.from_formula(
        formula, table, family=sm.families.Binomial(), freq_weights=table["Freq"].to_numpy()
    ).fit()
    name = f"{feature}[T.Male]"
    expected = -np.array([glm.params[name], *glm.conf_int().loc[name][::-1]])
    assert found.to_numpy(float) == pytest.approx(expected, abs=0.5 * glm.bse[name])


def test_every_table_of_validation_is_that_of_the_expanded_rows(model, plain):
    for call in (
        lambda m, X, y: m.one_way(X, y, "age", bins=3),
        lambda m, X, y: m.evaluate(X, y, by=(X["age"] > 40).rename("older")),
        lambda m, X, y: m.drift(X),
        lambda m, X, y: m.drift(X, y, by="ward"),
        lambda m, X, y: m.fairness(X, y, "ward", toward="no"),
        lambda m, X, y: gf.compare({"a": m, "b": X["age"] / 100}, X, y).measures,
        lambda m, X, y: m.to_additive(X).effect("age"),
        lambda m, X, y: m.simplify(X, y).effect("age"),
    ):
        assert_frame_equal(call(model, X, y), call(plain, X_LONG, Y_LONG))


def test_a_comparison_takes_the_counts_from_any_of_its_models(model, plain):
    measures = gf.compare({"plain": plain, "counted": model}, X, y).measures
    assert measures["auc"].tolist() == pytest.approx([*plain.evaluate(X_LONG, Y_LONG)["auc"]] * 2)


def test_files_and_cards_remember_the_counts_and_score_without_them(model, plain, tmp_path):
    model.save(tmp_path / "m.glass")
    for opened in (gf.load(tmp_path / "m.glass"), pickle.loads(pickle.dumps(model))):
        assert opened.counts == "n"
        assert_frame_equal(opened.evaluate(X, y), plain.evaluate(X_LONG, Y_LONG))
    model.simplify(X, y).scorecard("no").to_csv(tmp_path / "card.csv")
    card, other = (
        gf.Card.read(tmp_path / "card.csv"),
        plain.simplify(X_LONG, Y_LONG).scorecard("no"),
    )
    assert_frame_equal(card.evaluate(X, y), other.evaluate(X_LONG, Y_LONG))
    assert_frame_equal(card.cutoffs(X, y), other.cutoffs(X_LONG, Y_LONG))
    assert np.array_equal(card.score(X_LONG), other.score(X_LONG))
    assert model.to_sql("sqlite", "t") == plain.to_sql("sqlite", "t")


@pytest.mark.slow
@pytest.mark.parametrize("target", [y, None])
def test_a_report_counts_the_expanded_rows(model, target, tmp_path):
    model.report(tmp_path / "page.html", X, target, examples=2)
    page = (tmp_path / "page.html").read_text()
    assert "How many rows each line" in page
    assert "unopened" not in page


@pytest.mark.slow
def test_tuning_reads_the_expanded_rows():
    pytest.importorskip("optuna")
    short = gf.tune(classifier("namformer", counts="n"), X, y, trials=1)
    long = gf.tune(classifier("namformer"), X_LONG, Y_LONG, trials=1)
    assert np.array_equal(short.predict_proba(X_LONG), long.predict_proba(X_LONG))


def test_the_counts_of_an_array_are_named_by_position(plain):
    fitted = classifier(counts=2).fit(X.to_numpy(), y.to_numpy())
    assert fitted.effect(0)["effect"].tolist() == plain.effect("ward")["effect"].tolist()


def test_single_rows_without_the_column_count_once_with_a_warning(model, plain):
    with pytest.warns(gf.InputWarning, match=r"counts 'n'.* each row counts once"):
        found = model.evaluate(X_LONG, Y_LONG)
    assert_frame_equal(found, plain.evaluate(X_LONG, Y_LONG))
    with pytest.warns(gf.InputWarning, match="counts 'n'"):
        model.drift(X_LONG)


def test_a_counted_table_without_its_column_is_refused(model):
    bare = X.drop(columns="n")
    challenger = np.full(len(X), 0.5)
    for call in (model.evaluate, model.score, model.simplify):
        with pytest.raises(gf.InputError, match=r"counts 'n'.* look counted"):
            call(bare, y)
    with pytest.raises(gf.InputError, match=r"counts 'n'.* look counted"):
        gf.compare({"a": model, "b": challenger}, bare, y)


def test_a_feature_is_not_taken_for_the_absent_counts():
    fitted = classifier(counts="n").fit(X.rename(columns={"age": "N"}), y)
    with pytest.warns(gf.InputWarning, match="counts once"):
        found = fitted.evaluate(X_LONG.rename(columns={"age": "N"}), Y_LONG)
    assert found["rows"].item() == len(LONG)


@pytest.mark.parametrize(
    ("count", "words"),
    [(-1, "negative"), (2.5, "a fraction"), (np.nan, "missing"), (np.inf, "infinite"), ("x", "x")],
)
def test_a_count_that_is_no_whole_number_is_refused_by_column_and_row(count, words):
    bad = X.astype({"n": object})
    bad.loc[20, "n"] = count
    with pytest.raises(gf.InputError, match=f"'n'.*{words}.* row 21"):
        classifier(counts="n").fit(bad, y)


def test_counts_that_are_absent_all_zero_or_given_twice_are_refused():
    with pytest.raises(gf.InputError, match="no column 'n'"):
        classifier(counts="n").fit(X_LONG, Y_LONG)
    with pytest.raises(gf.InputError, match="'n' is zero in every row"):
        classifier(counts="n").fit(X.assign(n=0), y)
    with pytest.raises(gf.InputError, match="both `counts` and `sample_weight`"):
        classifier(counts="n").fit(X, y, X["n"])
    with pytest.raises(gf.InputError, match="both `counts` and `exposure`"):
        quick("gamformer", "poisson", counts="n", exposure="n").fit(X, TABLE["visits"])


@pytest.mark.parametrize("role", ["offset", "time"])
def test_messages_name_the_rows_of_the_counted_table(role):
    gap = X.assign(other=np.where(X.index == 30, np.nan, X["age"]))
    with pytest.raises(gf.InputError, match=r"'other'.* row 31"):
        classifier(counts="n", **{role: "other"}).fit(gap, y)


def test_a_stray_word_is_named_by_its_own_row(model):
    stray = X.astype({"age": str})
    stray.loc[30, "age"] = "old"
    for call in (model.evaluate, lambda X, y: gf.compare({"a": model, "b": model}, X, y)):
        with pytest.raises(gf.InputError, match="'old' in row 31"):
            call(stray, y)


@pytest.mark.parametrize(
    "huge", [X.assign(n=10**9), X.assign(n=1e300), X.assign(n=10**4, ward="x" * 50_000)]
)
def test_too_large_an_expansion_is_refused_at_once(huge):
    start = time.perf_counter()
    with pytest.raises(gf.InputError, match=r"counts 'n'.* over the limit"):
        classifier(counts="n").fit(huge, y)
    assert time.perf_counter() - start < 10


# Counts that are given as weights


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("study", "target"), [("titanic", "Survived"), ("admissions", "Admit")])
def test_a_published_tables_counts_are_refused_as_weights(method, study, target):
    table = published(study)
    for dropped in ([target, "Freq"], [target], [target, "Freq", table.columns[2]]):
        with pytest.raises(gf.InputError, match=re.escape("counts='Freq'")):
            classifier(method).fit(table.drop(columns=dropped), table[target], table["Freq"])


def counted_kinds():
    rng = np.random.default_rng(0)
    two_by_two = pd.DataFrame({"arm": list("aabb")}), [0, 1, 0, 1], [80, 20, 60, 40]
    people = pd.DataFrame(rng.integers(0, 6, (4000, 3)), columns=list("abc"))

    def tabulated(**target):
        table = people.assign(**target).value_counts().reset_index()
        outcome = table[list(target)].squeeze()
        return table[list("abc")], outcome, table["count"]

    days, died = rng.integers(1, 4, 4000), rng.random(4000) < 0.5
    return [
        (classifier(), *two_by_two),
        (classifier(), *tabulated(y=rng.random(4000) < 0.01)),
        (quick("gamformer", "poisson"), *tabulated(y=rng.poisson(0.3, 4000))),
        (quick_survival(), *tabulated(days=days, died=died)),
    ]


@pytest.mark.parametrize(("estimator", "rows", "target", "counts"), counted_kinds())
def test_other_counted_tables_are_refused_as_weights(estimator, rows, target, counts):
    with pytest.raises(gf.InputError, match=r"counts=.*sampling weights, divide"):
        estimator.fit(rows, target, counts)


def test_true_weights_are_not_taken_for_counts():
    rng, bare = np.random.default_rng(0), X.drop(columns="n")
    survey = rng.integers(100, 900, len(LONG))
    for estimator, rows, target, weight in (
        (classifier(), bare, y, X["n"] / X["n"].sum()),
        (classifier(), bare, y, np.where(y == "yes", 1, 20)),
        (classifier(), X_LONG, Y_LONG, survey),
        (classifier(), X_LONG.assign(bmi=rng.normal(size=len(LONG))), Y_LONG, survey),
        (quick("gamformer", "gamma", pairs=0), bare, rng.gamma(2, 500, len(X)).round(), X["n"]),
    ):
        assert estimator.fit(rows, target, weight).summary()["importance"].notna().all()


def test_the_example_in_the_docs():
    names = run_examples("docs/counts.md")
    assert names["model"].evaluate(names["X"], names["y"])["rows"].item() == 800

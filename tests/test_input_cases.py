"""Tables as users bring them, through each of the four estimators."""

import pickle
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import glassformer
from glassformer.common.errors import InputError, InputWarning

ESTIMATORS = [
    "NAMformerRegressor",
    "NAMformerClassifier",
    "GAMformerRegressor",
    "GAMformerClassifier",
]
N = 80

# A warning that a test does not expect is a failure.
pytestmark = pytest.mark.filterwarnings("error::glassformer.InputWarning", "error::RuntimeWarning")


def quick(name):
    if name.startswith("GAMformer"):
        return getattr(glassformer, name)(random_state=0)
    return getattr(glassformer, name)(
        n_bags=1,
        network=glassformer.Transformer(width=8, n_layers=1, n_heads=2),
        training=glassformer.Training(max_epochs=12, learning_rate=0.03),
        random_state=0,
    )


@pytest.fixture(
    params=[pytest.param(x, marks=[pytest.mark.slow] * x.startswith("NAM")) for x in ESTIMATORS]
)
def model(request):
    return quick(request.param)


@pytest.fixture(params=[name for name in ESTIMATORS if name.endswith("Classifier")])
def classifier(request):
    return quick(request.param)


@pytest.fixture(params=[name for name in ESTIMATORS if name.endswith("Regressor")])
def regressor(request):
    return quick(request.param)


@pytest.fixture(scope="module", params=ESTIMATORS)
def fitted(request):
    return fit(quick(request.param), table())


def table(n_rows=N):
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "size": random.normal(size=n_rows).round(2),
            "rooms": random.integers(1, 5, n_rows),
            "city": random.choice(["Bern", "Lyon", "Oslo"], n_rows),
        }
    )


def target(model, n_rows=N):
    X = table(n_rows)
    signal = 2 * X["size"] + (X["city"] == "Oslo") + np.random.default_rng(1).normal(0, 0.5, n_rows)
    return (signal > signal.median() if is_classifier(model) else signal).to_numpy()


def fit(model, X, **options):
    return clone(model).fit(X, target(model, len(X)), **options)


def score(model, X):
    return model.decision_function(X) if is_classifier(model) else model.predict(X)


def feature(model, name):
    return model.schema_.features[model.schema_.position(name)]


def one_warning(call, column):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = call()
    assert [warning.category for warning in caught] == [InputWarning]
    assert repr(column) in str(caught[0].message)
    return result


@pytest.mark.slow
@pytest.mark.parametrize(
    "convert",
    [
        pd.DataFrame.convert_dtypes,
        lambda X: X.convert_dtypes(dtype_backend="pyarrow"),
        pl.from_pandas,
        pa.table,
        pd.DataFrame.to_numpy,
        lambda X: X.to_numpy().tolist(),
        lambda X: X.astype(str),
        lambda X: X.astype(object),
    ],
    ids=["nullable", "arrow dtypes", "polars", "pyarrow", "numpy", "lists", "text", "objects"],
)
def test_every_container_gives_the_same_model(fitted, convert):
    X, expected = convert(table()), score(fitted, table())
    assert_array_equal(score(fitted, X), expected)
    assert_array_equal(score(fit(fitted, X), X), expected)


def test_constant_and_empty_columns_add_zero(model):
    model = fit(model, table().assign(same=3.0, empty=None))
    terms = model.explain(table().assign(same=3.0, empty="text"))
    assert_allclose(terms["same"], 0, atol=1e-9)
    assert_array_equal(terms["empty"], 0)


def test_only_levels(model):
    effect = fit(model, table()[["city"]].assign(big=table()["size"] > 0)).effect("big")["effect"]
    assert effect[True] > 0 > effect[False]


def test_one_column(model):
    X = table()[["size"]]
    assert np.corrcoef(score(fit(model, X), X), X["size"])[0, 1] > 0.9


def test_every_kind_of_missing_is_the_same(model):
    X, gaps = table().astype(object), [None, np.nan, pd.NA, pd.NaT] * 3
    plain = table()
    for name in ("size", "city"):
        X[name] = np.array([*gaps, *X[name][len(gaps) :]], dtype=object)
        plain.loc[: len(gaps) - 1, name] = np.nan
    assert_array_equal(score(fit(model, X), X), score(fit(model, plain), plain))


@pytest.mark.parametrize("column", ["size", "city"])
def test_missing_only_at_predict_scores_zero(fitted, column):
    terms = one_warning(lambda: fitted.explain(table().assign(**{column: None})), column)
    assert_array_equal(terms[column], 0)


def test_booleans_are_two_levels(model):
    flag = table()["size"] > 0
    model = fit(model, table().assign(plain=flag, nullable=flag.astype("boolean").shift()))
    assert feature(model, "plain").levels == feature(model, "nullable").levels == (False, True)
    assert feature(model, "nullable").has_missing


def test_dates_and_durations_are_shown_as_such(model):
    spans = pd.to_timedelta((table()["size"] * 100).round(), unit="D")
    X = pd.DataFrame({"day": pd.Timestamp("2020-06-01") + spans, "span": spans})
    model = fit(model, X)
    for name in X:
        knots = model.effect(name).index.dropna()
        margins = X[name].min() - knots[0], knots[-1] - X[name].max()
        assert all(0 <= margin.days <= 31 for margin in margins)
    assert np.corrcoef(score(model, X), table()["size"])[0, 1] > 0.9
    assert_array_equal(score(model, X.astype(str)), score(model, X))
    figure = model.plot("day")
    figure.canvas.draw()
    labels = [label.get_text() for axes in figure.axes for label in axes.get_xticklabels()]
    assert any("2020" in label or "Jul" in label for label in labels)


def test_a_level_is_the_same_however_it_is_held(model):
    X = table()
    model = fit(model.set_params(categorical=["rooms"]), X)
    assert feature(model, "rooms").levels == (1, 2, 3, 4)
    reordered = pd.Categorical(X["rooms"], categories=[4, 2, 1, 3])
    as_floats = X["rooms"].astype(float)
    for rooms in (as_floats, X["rooms"].astype(str), as_floats.astype(str), reordered):
        assert_array_equal(score(model, X.assign(rooms=rooms)), score(model, X))


def test_a_level_never_seen_scores_zero(fitted):
    X = table().assign(city=["Rome", "Riga"] * (N // 2))
    assert_array_equal(one_warning(lambda: fitted.explain(X), "city")["city"], 0)


@pytest.mark.slow
def test_tens_of_thousands_of_levels_are_pooled(model):
    shops = ["common"] * 4000 + [f"shop {k}" for k in range(20_500)]
    X = table(len(shops)).assign(shop=shops)
    if hasattr(model, "training"):
        model.set_params(training__max_epochs=1, training__batch_size=1024)
    model = one_warning(lambda: fit(model.set_params(categorical=["shop"]), X), "shop")
    effect = model.effect("shop")
    assert (len(effect), effect["rows"]["common"], effect["rows"]["(other)"]) == (20_000, 4000, 502)
    pooled = X[X["shop"].isin(feature(model, "shop").pooled)]
    assert_allclose(model.explain(pooled)["shop"], effect["effect"]["(other)"])


@pytest.mark.parametrize("ids", [[f"C-{k}" for k in range(N)], np.arange(N) * 7919 % 10007])
def test_an_id_is_left_out(fitted, ids):
    model = one_warning(lambda: fit(fitted, table().assign(customer_id=ids)), "customer_id")
    assert list(model.schema_.left_out) == ["customer_id"]
    assert_array_equal(score(model, table()), score(fitted, table()))


def test_whole_numbers_that_look_like_codes_stay_numbers(model):
    model = fit(model, table().assign(postcode=98000 + table()["rooms"]))
    assert feature(model, "postcode").kind == "number"


def test_a_target_that_a_feature_gives_away(model):
    X = table().assign(answer=target(model))
    assert fit(model, X).score(X, target(model)) > 0.95


def test_extremes_score_as_the_nearest_end_knot(fitted):
    X = table()[:4]
    low, high = fitted.effect("size").index.dropna()[[0, -1]]
    extreme = one_warning(
        lambda: score(fitted, X.assign(size=[np.inf, 1e300, -np.inf, -1e300])), "size"
    )
    assert_allclose(extreme, score(fitted, X.assign(size=[high, high, low, low])))


def test_extremes_at_fit_overflow_nothing(model):
    X = table()
    X.loc[:3, "size"] = [np.inf, -np.inf, 1e300, -1.7e308]
    # A regressor says that it leaves those rows out.
    fitted = fit(model, X) if is_classifier(model) else one_warning(lambda: fit(model, X), "size")
    scores = one_warning(lambda: score(fitted, X), "size")
    assert np.isfinite(scores).all()
    assert np.corrcoef(scores[4:], X["size"][4:])[0, 1] > 0.7


def test_unix_times_a_second_apart_stay_distinct(model):
    late = (table()["size"] > 0).to_numpy()
    X = pd.DataFrame({"time": 1_700_000_000 + late})
    scores = score(fit(model, X), X)
    assert scores[late].min() > scores[~late].max() + 1


def test_columns_are_matched_by_name(fitted):
    X = table().assign(extra="x")[["city", "extra", "size", "rooms"]]
    assert_array_equal(score(fitted, X), score(fitted, table()))


def test_a_column_absent_or_named_twice_is_an_error(fitted):
    twice = pd.concat([table(), table()["rooms"]], axis=1)
    with pytest.raises(InputError, match="no column 'rooms'"):
        fitted.predict(table().drop(columns="rooms"))
    with pytest.raises(InputError, match="'rooms' is named twice"):
        fitted.predict(twice)
    with pytest.raises(InputError, match="'rooms' is named twice"):
        fit(fitted, twice)


def test_integer_column_names(fitted, tmp_path):
    X = table().set_axis([2, 0, 1], axis=1)
    fit(fitted, X).save(tmp_path / "m.glass")
    model = glassformer.load(tmp_path / "m.glass")
    assert_allclose(score(model, X[[0, 1, 2]]), score(fitted, table()))
    assert list(model.effect(1).index) == ["Bern", "Lyon", "Oslo"]


@pytest.mark.parametrize("labels", [("bad", "good"), (False, True), (5, 7), ("+", "-")])
def test_labels_come_back_as_given(classifier, labels):
    y = [labels[int(flag)] for flag in target(classifier)]
    predicted = classifier.fit(table(), y).predict(table()).tolist()
    assert {(type(label), label) for label in predicted} == {(type(x), x) for x in labels}
    assert np.mean(np.array(predicted) == np.array(y)) > 0.8


def test_a_class_of_one_row_among_more_than_ten(classifier):
    y = np.append(np.arange(N - 1) % 12, 99)
    probabilities = classifier.fit(table(), y).predict_proba(table())
    assert classifier.classes_.tolist() == [*range(12), 99]
    assert_allclose(probabilities.sum(axis=1), 1)


@pytest.mark.parametrize(
    ("y", "cause"), [(np.ones(N), "one class"), (np.linspace(0, 1, N), "continuous")]
)
def test_a_target_unfit_for_a_classifier(classifier, y, cause):
    with pytest.raises(InputError, match=cause):
        classifier.fit(table(), y)


@pytest.mark.parametrize(("value", "cause"), [(np.nan, "missing"), (np.inf, "infinite")])
def test_a_target_missing_or_infinite(model, value, cause):
    with pytest.raises(InputError, match=cause):
        model.fit(table(), np.append(target(model)[1:], value))


def test_zero_rows(model):
    with pytest.raises(InputError, match="no rows"):
        model.fit(table()[:0], [])


def test_a_constant_target_is_predicted_with_flat_shapes(regressor):
    regressor.fit(table(), np.full(N, 4.5))
    assert_allclose(regressor.predict(table()), 4.5, atol=1e-6)
    assert_allclose(regressor.effect("size")["effect"], 0, atol=1e-6)


@pytest.mark.parametrize("shape", [(10, 3), (12, 30)])
def test_few_rows_and_more_columns_than_rows(model, shape):
    X = np.random.default_rng(0).normal(size=shape)
    assert np.isfinite(score(fit(model, X), X)).all()


@pytest.mark.parametrize("name", [name for name in ESTIMATORS if name.startswith("NAMformer")])
def test_a_last_batch_of_one_row(name):
    model = quick(name).set_params(training__batch_size=3, training__max_epochs=1)
    for n_rows in range(20, 25):  # whatever is held out, one of these leaves a row over
        assert np.isfinite(score(fit(model, table(n_rows)), table(n_rows))).all()


def test_rows_with_zero_weight_are_as_if_absent(fitted):
    junk = pd.DataFrame({"size": [1e6, np.nan], "rooms": [99, 0], "city": ["Rome", None]})
    X, y = pd.concat([junk, table()]), np.append(target(fitted)[:2], target(fitted))
    model = clone(fitted).fit(X, y, sample_weight=np.append([0, 0], np.ones(N)))
    assert model.schema_ == fitted.schema_
    assert_array_equal(score(model, table()), score(fitted, table()))


@pytest.mark.parametrize(
    ("weights", "cause"), [(np.append(np.ones(N - 1), -1), "negative"), (np.zeros(N), "zero")]
)
def test_negative_or_all_zero_weights(model, weights, cause):
    with pytest.raises(InputError, match=cause):
        fit(model, table(), sample_weight=weights)


def test_a_row_scores_the_same_alone(fitted):
    together = score(fitted, table())
    alone = [score(fitted, table()[row : row + 1])[0] for row in range(20)]
    assert_allclose(alone, together[:20], rtol=0, atol=1e-5 * together.std())


@pytest.mark.slow
def test_pickle_pipelines_and_grid_search(fitted):
    X, expected = table(), score(fitted, table())
    assert_array_equal(score(pickle.loads(pickle.dumps(fitted)), X), expected)
    pipeline = make_pipeline(FunctionTransformer(), clone(fitted))
    assert_array_equal(score(pipeline.fit(X, target(fitted)), X), expected)
    search = GridSearchCV(fitted, {"categorical": [None, ["rooms"]]}, cv=2, error_score="raise")
    assert search.fit(X, target(fitted)).best_score_ > 0.6


def test_a_fit_repeats_and_leaves_no_trace(fitted):
    def global_state():
        seeds = np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()  # noqa: NPY002
        return seeds, torch.get_num_threads(), pa.cpu_count()

    X, before = table(), global_state()
    assert_array_equal(score(fit(fitted, X), X), score(fitted, X))
    assert global_state() == before
    pd.testing.assert_frame_equal(X, table())


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: data[:-3] + bytes([data[-3] ^ 1]) + data[-2:], "damaged"),
        (lambda data: data[: len(data) // 2], "damaged"),
        (lambda data: b"size,rooms,city\n1,2,Oslo\n", "not a glassformer model"),
        (lambda data: data.replace(b'version\\": 4', b'version\\": 9', 1), "newer version"),
    ],
    ids=["one bit", "cut short", "foreign", "newer"],
)
def test_a_bad_model_file_is_refused(fitted, tmp_path, spoil, cause):
    path = tmp_path / "m.glass"
    fitted.save(path)
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(InputError, match=cause):
        glassformer.load(path)

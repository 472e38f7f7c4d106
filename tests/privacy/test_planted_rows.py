"""Whatever is planted in one or two rows of a table is in nothing that its model writes."""

import pickle
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import glassformer as gf
from tests.privacy.searching import Secrets
from tests.tables import BOTH_METHODS, draw_target, quick

pytestmark = pytest.mark.filterwarnings("ignore::glassformer.InputWarning")

AMOUNTS = ("gaussian", "huber", "quantile", "gamma", "tweedie")
COUNTS = ("poisson", "negative_binomial")
FAMILIES = (*AMOUNTS, *COUNTS, "binary", "multiclass", "ordinal", "survival")
NAMES = ("Zebulon Quaife", "Ottoline Vex", "Ignatius Prowse", "Marisol Thackeray")

tables = st.fixed_dictionaries(
    {
        "seed": st.integers(0, 2**16),
        "n_rows": st.integers(80, 240),
        "n_names": st.integers(1, len(NAMES)),
        "n_copies": st.integers(1, 2),
        "as_text": st.booleans(),
    }
)


def drawn(n_examples):
    """The same tables in every run. The first that is drawn is always the plainest."""
    return settings(
        max_examples=n_examples,
        derandomize=True,
        deadline=None,
        database=None,
        phases=[Phase.generate],
    )


def planted(family, seed, n_rows, n_names, n_copies, as_text):
    """X, y and their secrets. Each odd row has a name, a birth date, an income and a target."""
    rng = np.random.default_rng([seed, FAMILIES.index(family)])
    X = pd.DataFrame(
        {
            "doctor": rng.choice(["north", "south", "east"], n_rows).astype(object),
            "born": pd.Timestamp("1945-01-01")
            + pd.to_timedelta(rng.integers(0, 18_000, n_rows), "D"),
            "income": rng.uniform(1e6, 4e6, n_rows).round(2),
            "dose": rng.integers(0, 40, n_rows).astype(str).astype(object),
        },
        index=[f"record #{k:05}" for k in range(n_rows)],
    )
    odd = rng.choice(n_rows, (n_names, n_copies), replace=False)
    born = pd.to_datetime(["1921-03-17", "2009-11-23", "1968-07-19", "1931-05-09"])[:n_names]
    incomes = [98_765_432.19, 1_003_217.43, 2_718_281.83, 3_141_592_653.58][:n_names]
    for rows, *cells in zip(odd, NAMES, born, incomes, strict=False):
        X.iloc[rows, :3] = cells
    X.iloc[odd[0], 3] = "declined by Hortense"
    score = (
        0.8 * (X["doctor"] == "north") + (X["income"].rank(pct=True) - 0.5) + (X["born"] > "1970")
    )
    y, targets = target(rng, score.to_numpy(), family, odd[0, 0])
    words = [*NAMES[:n_names], "Hortense", "record #0"]
    return X.astype(str) if as_text else X, y, Secrets(words, list(born), incomes + targets)


def target(rng, score, family, odd_row):
    if family == "survival":
        life, end = 1e7 * rng.exponential(np.exp(-score)), rng.uniform(5e6, 3e7, len(score))
        times, died = 1e6 + np.minimum(life, end), life <= end
        return pd.DataFrame({"time": times, "died": died}), [*times[died][:5], times.max()]
    if family in AMOUNTS:
        y = 1e6 * (1 + draw_target(rng, score, "gamma"))
        y[odd_row] = 7_654_321_987.65
        return y, [y[odd_row], y.min(), *y[:5]]
    kind = "poisson" if family in COUNTS else family.replace("ordinal", "multiclass")
    return draw_target(rng, score, kind), []


def estimator(method, family, **arguments):
    if family == "survival":
        namformer = {"n_bags": 1, "training": gf.Training(max_epochs=3)}
        if method == "namformer":
            return gf.NAMformerSurvival(random_state=0, **namformer, **arguments)
        return gf.GAMformerSurvival(random_state=0, **arguments)
    if family == "ordinal":
        arguments["ordinal"] = ["low", "mid", "top"]
    return quick(method, family, **arguments)


def written(write, suffix):
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder, "file" + suffix))
        return path.read_bytes()


def files(model):
    return {"model file": written(model.save, ".glass"), "pickle": pickle.dumps(model)}


def exports(model, X, y):
    plain = model.to_additive(X, y)
    return {
        "onnx": written(model.to_onnx, ".onnx"),
        "sql": plain.to_sql("duckdb", "rows").encode(),
        "workbook": written(plain.to_excel, ".xlsx"),
    }


def cards(model, X, y):
    simple = model.simplify(X, y)
    card = simple.scorecard("no") if hasattr(model, "classes_") else simple.rating_table()
    return {
        "simplified": written(simple.save, ".glass"),
        "card": written(card.to_csv, ".csv"),
        "card's workbook": written(card.to_excel, ".xlsx"),
        "card's page": written(card.report, ".html"),
        "card's sql": card.to_sql("sqlite", "rows").encode(),
    }


def assert_none_found(secrets, contents):
    found = {name: secrets.found_in(content) for name, content in contents.items()}
    assert {name: each for name, each in found.items() if each} == {}


@pytest.mark.parametrize("method", BOTH_METHODS)
@pytest.mark.parametrize("family", FAMILIES)
@drawn(3)
@given(tables)
def test_no_model_file_pickle_or_export_holds_them(method, family, table):
    X, y, secrets = planted(family, **table)
    model = estimator(method, family, pairs=[("born", "doctor")]).fit(X, y)
    assert_none_found(secrets, files(model) | exports(model, X, y))


@pytest.mark.parametrize("method", BOTH_METHODS)
@pytest.mark.parametrize("family", ["gamma", "poisson", "binary"])
@drawn(2)
@given(tables)
def test_no_card_holds_them(method, family, table):
    X, y, secrets = planted(family, **table)
    assert_none_found(secrets, cards(estimator(method, family).fit(X, y), X, y))


@pytest.mark.parametrize(
    ("method", "family"),
    [
        ("gamformer", "gamma"),
        *(
            pytest.param(method, family, marks=pytest.mark.slow)
            for method in ("gamformer", "namformer")
            for family in ("gaussian", "multiclass", "survival")
        ),
    ],
)
@drawn(2)
@given(tables)
def test_no_page_holds_them_though_it_is_given_the_rows(method, family, table):
    X, y, secrets = planted(family, **table)
    model = estimator(method, family, pairs=0).fit(X, y)
    page = written(lambda path: model.report(path, X, y), ".html")
    assert_none_found(secrets, {"page": page, "notebook": model._repr_html_().encode()})


@pytest.mark.parametrize(
    "arguments",
    [
        {"shape": "steps"},
        {"intervals": True},
        {"monotone": {"income": 1}, "calendar": "auto"},
        {"shape": "steps", "knots": {"income": [2e6, 3e6], "born": ["1960-01-01"]}},
    ],
    ids=str,
)
@drawn(2)
@given(tables)
def test_nor_do_models_of_other_forms(arguments, table):
    X, y, secrets = planted("gamma", **table)
    assert_none_found(secrets, files(estimator("gamformer", "gamma", **arguments).fit(X, y)))


def test_the_search_finds_what_several_rows_share_or_the_user_asks_for():
    X, y, secrets = planted("gamma", seed=0, n_rows=90, n_names=1, n_copies=5, as_text=False)
    model = estimator("gamformer", "gamma").fit(X, y)
    shared = {NAMES[0], secrets.dates[0], secrets.amounts[0]}
    secrets.amounts = secrets.amounts[:1]
    for name, content in (files(model) | exports(model, X, y)).items():
        assert set(secrets.found_in(content)) == shared, name
    page = written(lambda path: model.report(path, X, y, examples=1), ".html")
    assert "record #0" in secrets.found_in(page)

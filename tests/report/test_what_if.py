"""The form gives what `predict` does, in Chromium and in Firefox."""

import json
import re
import warnings
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import glassformer as gf
from tests.tables import draw_target, mixed_table, quick, true_score

pytestmark = pytest.mark.slow

N_ROWS = 900
PAIRS = [("curve", "colour"), ("curve", "line")]
USUAL = {"pairs": PAIRS, "special": {"curve": [-7.0]}}
PLAIN = ["curve", "line", "colour"]
FILL = """((rows) => rows.map((row) => {
  for (const label of document.querySelectorAll("#what-if label")) {
    const [field, text] = [label.control, row[label.firstChild.textContent]];
    if (text === undefined) continue;
    const option = [...(field.options ?? [])].find((x) => x.text === text);
    field.value = option?.value ?? text;
    field.dispatchEvent(new Event("input", { bubbles: true }));
  }
  const texts = (line) => [...line.cells].map((x) => x.textContent);
  const cells = (selector) => [...document.querySelectorAll(selector)].map(texts);
  return { outcomes: cells(".outcomes tbody tr"), parts: cells(".parts tbody tr") };
}))"""


@cache
def rows(seed=0, n_rows=N_ROWS):
    X, _ = mixed_table(n_rows, seed=seed)
    rng, score = np.random.default_rng(seed), true_score(X)
    score = score + 0.5 * X["curve"].to_numpy() * (X["colour"] == "red").to_numpy()
    X.loc[3::11, "curve"] = -7.0
    X.loc[5::13, "colour"] = None
    seconds = rng.integers(0, 3 * 365 * 24, n_rows) * 3600
    return score, X.assign(
        years=rng.integers(2, 9, n_rows) / 2,
        trials=rng.integers(5, 9, n_rows),
        day=pd.Timestamp("2020-01-01") + pd.to_timedelta(seconds, "s"),
        wait=pd.to_timedelta(rng.integers(0, 90, n_rows), "D"),
        angle=rng.uniform(0, 360, n_rows),
        lat=rng.uniform(-19, -16, n_rows),
        lon=(rng.uniform(177, 183, n_rows) + 180) % 360 - 180,
        shop=[f"S{k}" for k in rng.permutation(n_rows) % 225],
        site=rng.choice(["north", "south"], n_rows),
    )


def fit(target, columns=(), method="gamformer", family=None, **arguments):
    score, X = rows()
    y = draw_target(np.random.default_rng(1), score / 2, target)
    if family == "ordinal":
        y = pd.Categorical(y, ["low", "mid", "top"], ordered=True)
    y = np.minimum(y, 5) if family == "binomial" else y
    X = X[[*PLAIN, *columns]]
    return quick(method, family or target, **USUAL | arguments).fit(X, y), X, y


def survival():
    score, X = rows()
    life = np.random.default_rng(1).exponential(np.exp(-score / 2))
    y = pd.DataFrame({"time": life.clip(max=3), "event": life < 3})
    return gf.GAMformerSurvival(strata="site", **USUAL).fit(X[[*PLAIN, "site"]], y), X, y


def card(target, make, columns=(), **arguments):
    model, X, y = fit(target, columns, **arguments)
    return make(model.simplify(X, y, drop=False)), X, y


CASES = {
    **{x: lambda x=x: fit(x) for x in ("gaussian", "gamma", "tweedie", "binary", "multiclass")},
    "poisson": lambda: fit("poisson", ["years", "noise"], exposure="years", offset="noise"),
    "negative_binomial": lambda: fit("poisson", family="negative_binomial"),
    "binomial": lambda: fit("poisson", ["trials"], family="binomial", exposure="trials"),
    "huber": lambda: fit("gaussian", family="huber"),
    "quantile": lambda: fit("gaussian", family=gf.Quantile(0.8)),
    "log": lambda: fit("gamma", family="gaussian", link="log"),
    "ordinal": lambda: fit("multiclass", family="ordinal"),
    "survival": survival,
    "tables of networks": lambda: fit("gaussian", method="namformer", remainder=False),
    "times": lambda: fit(
        "gaussian",
        ["day", "wait", "angle"],
        calendar={"day": ["weekday", "month", "hour"]},
        cyclic={"angle": 360},
        extrapolate=["line"],
    ),
    "designs": lambda: fit(
        "gaussian",
        ["lat", "lon", "shop", "site"],
        spatial={"place": ("lat", "lon")},
        random=["shop"],
        fixed=["site"],
    ),
    "tariff": lambda: card("poisson", lambda x: x.rating_table(), ["years"], exposure="years"),
    "scorecard": lambda: card("binary", lambda x: x.scorecard(toward="no")),
}


@pytest.fixture(scope="session")
def written(tmp_path_factory):
    @cache
    def write(case):
        with warnings.catch_warnings(action="ignore"):
            model = CASES[case]()[0]
        model.report(path := tmp_path_factory.mktemp("form") / "r.html")
        return model, path

    return write


def drawn_rows(model):
    """Some lie beyond the training rows, or have a new level."""
    X = rows(seed=1, n_rows=14)[1].copy()
    X.loc[0, ["curve", "line", "angle"]] = 9.5, -6.0, -400.25
    X.loc[1, ["colour", "curve"]] = "(a new level)", np.nan
    X["shop"] = ["(a new level)", *rows()[1]["shop"].value_counts().index[:13]]
    return X[[x for x in X if x in {*model.schema_.columns, *model.schema_.roles.given().values()}]]


def typed_in(browser, X):
    X = X.assign(**{x: X[x].dt.days for x in X.select_dtypes("timedelta")})
    cells = [
        {k: "" if pd.isna(x) else str(x) for k, x in row.items()} for row in X.to_dict("records")
    ]
    return browser.run(f"{FILL}({json.dumps(cells)})")


def figures(words):
    return [float(x.replace(",", "")) for x in re.findall(r"-?[\d,.]+", words)]


@pytest.mark.filterwarnings("ignore::glassformer.InputWarning")
@pytest.mark.parametrize("case", CASES)
def test_the_form_gives_the_prediction_and_its_band(browser, written, case):
    model, path = written(case)
    browser.open(path)
    X = drawn_rows(model)
    shown = [each["outcomes"] for each in typed_in(browser, X)]
    found = np.array([[float(line[-1].replace("–", "nan")) for line in own] for own in shown])
    if case == "scorecard":
        expected = np.column_stack([model.score(X), model.predict_proba(X)])
    elif case == "survival":
        times = [figures(line[0])[-1] for line in shown[0][2:]]
        score = model.predict(X)
        expected = np.column_stack([score, np.exp(score), model.predict_survival(X, times)])
        assert len(times) > 2
    elif case == "tariff":
        expected = np.reshape(model.score(X), (-1, 1))
    else:
        expected = getattr(model, "predict_proba", model.predict)(X).reshape(len(X), -1)
    assert_allclose(found, expected, rtol=1e-9, atol=1e-12)
    if case not in ("tariff", "scorecard", "tables of networks"):
        lines = {"binary": slice(1, 2), "survival": slice(1)}.get(case, slice(None))
        band = np.array([[figures(line[2]) for line in own[lines]] for own in shown])
        band = band / 100 if hasattr(model, "predict_proba") else band
        wanted = model.predict_band(X).filter(regex="lower|upper").to_numpy()
        assert_allclose(band.reshape(len(X), -1), wanted, rtol=1e-3, atol=1e-6)


def test_each_term_s_part_is_that_of_explain(browser, written):
    model, path = written("gaussian")
    browser.open(path)
    [shown] = typed_in(browser, X := drawn_rows(model).iloc[[4]])
    parts = {name: float(part) for name, _, part, _ in shown["parts"]}
    assert parts.pop("score") == pytest.approx(model.predict(X)[0], abs=6e-3)
    assert parts == pytest.approx(model.explain(X).iloc[0].to_dict(), abs=6e-3)


@pytest.mark.parametrize(
    ("case", "column", "typed", "said"),
    [
        ("gaussian", "curve", "abc", "not a number"),
        ("gaussian", "curve", "1,234", "Use a point"),
        ("gaussian", "curve", "1e999", "not a number"),
        ("times", "day", "2021-02-30", "real date"),
        ("designs", "lat", "95", "from -90 to 90"),
        ("designs", "shop", "<img src=x>", "no such level"),
        ("poisson", "years", "-1", "negative"),
        ("poisson", "years", "", "needs a value"),
    ],
)
def test_a_value_that_cannot_be_read_gets_a_message_and_no_figure(
    browser, written, case, column, typed, said
):
    browser.open(written(case)[1])
    typed_in(browser, pd.DataFrame({column: [typed]}))
    field = "document.querySelector('#what-if [aria-invalid=true]')"
    assert browser.run(f"{field}.labels[0].textContent") == column
    assert said in browser.run(f"{field}.nextSibling.textContent")
    assert not browser.run("document.querySelector('.outcomes').checkVisibility()")


def test_it_says_when_it_leaves_out_a_remainder(tmp_path):
    model = fit("gaussian", method="namformer", identify="dropout", pairs=0)[0]
    model.report(tmp_path / "r.html")
    assert "<b>leaves out the remainder</b>" in (tmp_path / "r.html").read_text()

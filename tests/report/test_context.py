"""What the page says around the terms: yardsticks, rows, warnings, comparisons and its size."""

import json
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from safetensors import safe_open
from sklearn.metrics import log_loss

import glassformer as gf
from tests.report.pages import cells, drawn_text, read, text
from tests.tables import mixed_table, quick, true_score

FROZEN = Path(__file__).parents[1] / "frozen"


@pytest.fixture
def page_of(tmp_path):
    def write(model, *rows, **more):
        model.report(tmp_path / "r.html", *rows, **more)
        return read(tmp_path / "r.html")

    return write


def stored_checksum(path):
    with safe_open(path, "numpy") as file:
        return json.loads(file.metadata()["glassformer"])["checksum"]


def numbers(words):
    return [float(x.replace(",", "")) for x in words.split() if x != "to"]


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    X, y = mixed_table(600, "binary")
    X, weight = X[["curve", "colour"]].assign(branch=np.arange(600) // 5), 1 + np.arange(300) % 3
    model = quick("gamformer", "binary", pairs=0, groups="branch").fit(X[:300], y[:300])
    rows, challengers = (X[300:], y[300:], weight), {"<old>": np.linspace(0.3, 0.7, 300)}
    model.report(path := tmp_path_factory.mktemp("report") / "r.html", *rows, compare=challengers)
    return model, rows, challengers, read(path), y[:300]


def test_the_summary_sets_the_model_beside_the_base_rate(judged):
    model, (X, y, weight), _, page, training = judged
    share = np.full(300, np.average(y == "yes", weights=weight))
    own, base = (log_loss(y, p, sample_weight=weight) for p in (model.predict_proba(X), share))
    summary = text(page, "#summary")
    assert "On the 300 rows given" in summary and "training rows:" not in summary
    assert f"{1 - own / base:.1%} lower than the base rate's, and" in summary
    assert f"Base rateProbability of yes: {np.mean(training == 'yes'):.1%}" in summary
    assert f"Intercept{model.explain(X)['intercept'].iloc[0]:.4g}" in summary
    assert date.today().isoformat() in summary


def test_intervals_are_those_of_evaluate_with_its_weights_and_groups(judged):
    model, rows, _, page, _ = judged
    expected = model.evaluate(*rows, intervals=True).iloc[0]
    [line] = [x for x in cells(page.select("#scores table")[-1]) if x[0].startswith("AUC")]
    assert numbers(line[1]) == pytest.approx(
        expected[["auc", "auc_lower", "auc_upper"]].tolist(), 1e-3
    )


def test_a_comparison_is_paired_and_signed_from_the_model_s_side(judged):
    model, rows, challengers, page, _ = judged
    old = gf.compare({"new": model, **challengers}, *rows).measures.loc["<old>"]
    card = page.select_one(".challenger")
    [(_, value, gap, verdict)] = [x for x in cells(card) if x[0] == "AUC"]
    expected = -old[["auc_difference", "auc_difference_upper", "auc_difference_lower"]]
    assert numbers(f"{value} {gap}") == pytest.approx([old["auc"], *expected], 1e-3)
    assert (card.h3.get_text(), verdict) == ("Against <old>", "better")


def test_one_way_tables_are_those_of_one_way(judged):
    model, (X, y, weight), _, page, _ = judged
    [card] = [x for x in page.select(".one-way") if x.h3.get_text() == "colour"]
    expected = model.one_way(X, y, "colour", weight).drop(columns="note")
    assert np.allclose([numbers(" ".join(x[1:])) for x in cells(card)], expected, rtol=1e-3)


def test_the_checksum_is_the_file_s_and_follows_an_edit(judged, page_of, tmp_path):
    model, _, _, page, _ = judged
    model.save(tmp_path / "m.glass")
    assert stored_checksum(tmp_path / "m.glass") in text(page, "#summary")
    old = gf.load(path := FROZEN / "1/gamformer.glass")
    assert stored_checksum(path) in text(page_of(old), "#summary")
    name = old.summary().index[0]
    edited = old.edit(name, old.effect(name)["effect"] / 2)
    edited.save(tmp_path / "m.glass")
    assert stored_checksum(tmp_path / "m.glass") in text(page_of(edited), "#summary")


@pytest.mark.slow
def test_it_does_not_flatter(page_of):
    X, y = mixed_table(400)
    X = X[["noise"]].assign(id=[f"r{k}" for k in range(400)])
    with pytest.warns(gf.InputWarning, match="IDs") as caught:
        model = quick("gamformer", pairs=0).fit(X[:200], y[:200])
    summary = text(page_of(model), "#summary")
    assert "does not show how well" in summary and str(caught[0].message) in summary
    assert "appear to be the training rows" in text(page_of(model, X[:200], y[:200]), "#summary")
    with pytest.warns(gf.InputWarning, match="missing"):
        page = page_of(model, X[200:].assign(noise=X["noise"][210:]), y[200:] + 5)
    for expected in ("do not show that it beats the base rate", "is missing in 10 rows"):
        assert expected in text(page, "#summary")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [({"old": np.full(7, 0.5)}, "7 long"), ([0.5], "names other"), ({"this model": 1}, "anew")],
)
def test_a_bad_comparison_is_refused(judged, page_of, arguments, cause):
    with pytest.raises(gf.InputError, match=cause):
        page_of(judged[0], *judged[1], compare=arguments)


def new_targets():
    X, y = mixed_table(500)
    life = np.random.default_rng(1).exponential(np.exp(-true_score(X)))
    return X[["curve", "colour"]], {
        "amount": y,
        "count": np.exp(y + 1).round(),
        "grade": pd.qcut(y, 3, labels=["low", "mid", "top"]),
        "time": pd.DataFrame({"years": life.clip(max=2), "died": life < 2}),
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "target", "expected"),
    [
        (gf.GAMformerRegressor(family=gf.Quantile(0.9)), "amount", "Base rate0.9 quantile"),
        (gf.GAMformerRegressor(family="negative_binomial"), "count", "Relativity"),
        (gf.GAMformerClassifier(ordinal=True), "grade", "classes above low, on average"),
        (gf.GAMformerSurvival(), "time", "Survival by risk group"),
        (gf.GAMformerRegressor(intervals=True), "amount", "90% prediction interval of its"),
    ],
)
def test_every_kind_of_target_has_a_whole_page(page_of, model, target, expected):
    X, targets = new_targets()
    y = targets[target]
    model.set_params(pairs=0, random_state=0).fit(X[:350], y[:350])
    page = page_of(model, X[350:], y[350:], examples=1)
    assert expected in text(page, "main") and "nan" not in text(page, "main").split()
    assert "lower than the base rate's" in text(page, "#summary")
    assert len(page.select(".one-way")) == 2
    explained = {x.get_text() for x in page.select("#reading dt")}
    assert {x.contents[0].strip() for x in page.select("#scores td:first-child")} <= explained
    if target == "time":
        shown = [line[-2] for line in cells(page.select_one(".terms"))]
        assert shown == [f"{p:.3f}" for p in model.summary()["proportional_p"]]
        assert "reference" in drawn_text(page.select_one(".forest img"))
    elif getattr(model, "intervals", False):
        lower, upper = model.predict_interval(X[350:]).to_numpy().T
        assert f"{np.mean((lower <= y[350:]) & (y[350:] <= upper)):.1%}" in text(page, "#scores")


def test_an_example_row_shows_every_class(page_of):
    X, y = mixed_table(200, "multiclass")
    model = quick("gamformer", "multiclass", pairs=0).fit(X, pd.factorize(y)[0])
    for example in page_of(model, X).select(".example"):
        [shares] = model.predict_proba(X.loc[[int(example.bdi.get_text())]])
        for name, share in zip(model.classes_, shares, strict=True):
            assert f"{share:.1%} for class {name}" in example.get_text()
            assert f"score of class {name}" in example.get_text()


@pytest.mark.slow
@pytest.mark.parametrize("n_classes", [2, 5])
def test_a_hundred_terms_all_have_cards_in_under_five_megabytes(page_of, tmp_path, n_classes):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(2000, 92))).add_prefix("feature ")
    y = pd.qcut(X.sum(axis=1) + rng.normal(size=2000), n_classes, labels=False)
    pairs = [(X.columns[k], X.columns[k + 1]) for k in range(8)]
    model = quick("gamformer", "binary", pairs=pairs).fit(X[:1700], y[:1700])
    page = page_of(model, X[1700:], y[1700:])
    size = (tmp_path / "r.html").stat().st_size
    assert len(page.select("figure[data-term] table")) == 100 and size < 5_000_000


@pytest.mark.slow
def test_twenty_thousand_levels_are_all_plotted_and_all_in_the_page(page_of, tmp_path):
    rng, codes = np.random.default_rng(0), np.arange(100_000) % 20_000
    X = pd.DataFrame({"postcode": [f"P{k:05}" for k in codes], "x": rng.normal(size=len(codes))})
    y = rng.normal(size=20_000)[codes] + X["x"] + rng.normal(size=len(codes))
    model = quick("gamformer", pairs=0, categorical=["postcode"]).fit(X, y)
    effect = model.effect("postcode")["effect"]
    assert np.allclose(model.plot("postcode").axes[0].lines[-1].get_ydata(), np.sort(effect))
    card = page_of(model, X[:500], y[:500]).select_one('figure[data-term="postcode"]')
    assert json.loads(card.select_one(".charts")["data-numbers"])["names"] == [list(effect.index)]
    assert "2,000 of its 20,000 values" in card.get_text()
    assert (tmp_path / "r.html").stat().st_size < 5_000_000

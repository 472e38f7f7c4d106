import pickle
import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import glassformer as gf
from tests.report.browsers import Chromium, until

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def model():
    """Fifteen features and 85 pairs, of which the first is strong."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(-1, 1, (1500, 15))).add_prefix("x")
    y = X.sum(axis=1) + 3 * X["x0"] * X["x1"] + rng.normal(0, 0.3, 1500)
    return gf.GAMformerRegressor(pairs=list(combinations(X, 2))[:85]).fit(X, y)


def test_the_summary_holds_every_term_and_shows_those_that_matter(model):
    summary = model.summary()
    last = summary.index[-1]
    assert len(summary) == 100 and summary["importance"].is_monotonic_decreasing
    for shown in (repr(summary), summary._repr_html_().replace("&amp;", "&")):
        assert "x0 & x1" in shown and "x14" in shown and last not in shown
        assert "80 minor pairs" in shown
    assert last in summary.to_string() and last in summary.to_csv()
    for made in (summary.copy(), summary.tail(), pickle.loads(pickle.dumps(summary))):
        assert type(made) is pd.DataFrame and last in made.index


def test_the_report_folds_minor_pairs_and_has_a_card_for_each(model, tmp_path):
    model.report(tmp_path / "m.html")
    page = (tmp_path / "m.html").read_text(encoding="utf-8")
    assert len(page.encode()) < 5_000_000
    assert page.count('<figure class="card" id="term-') == 100
    terms = page[page.index('<section id="terms">') : page.index('<section id="shapes"')]
    parts = terms.split('<details class="folded">')
    assert [len(re.findall("<tr data-term", part)) for part in parts] == [20, 80]


def test_a_link_or_a_search_opens_the_fold(model, tmp_path):
    pytest.importorskip("playwright")
    model.report(tmp_path / "m.html")
    folds = "[...document.querySelectorAll('.folded')].map((fold) => fold.open)"
    with Chromium.started(tmp_path) as browser:
        browser.open(tmp_path / "m.html")
        assert browser.run(folds) == [False, False]
        browser.click("#terms .folded summary")
        browser.click("#terms .folded a")
        until(lambda: browser.run(folds) == [True, True])
        browser.run("document.querySelectorAll('.folded').forEach((fold) => (fold.open = false))")
        browser.page.fill("#search", model.summary().index[-1])
        assert browser.run(folds) == [True, True]
        assert not browser.complaints


def test_the_overview_plot_draws_the_strong_pair_alone(model):
    labels = [(ax.get_xlabel(), ax.get_ylabel()) for ax in model.plot().axes if ax.images]
    assert labels == [("x0", "x1")]


def test_the_command_line_folds_them_and_writes_them_all(model, tmp_path, capsys):
    from glassformer.cli.effect import effect

    model.save(tmp_path / "m.glass")
    effect(tmp_path / "m.glass", out=tmp_path / "terms.csv")
    assert "80 minor pairs" in capsys.readouterr().out
    assert len(pd.read_csv(tmp_path / "terms.csv")) == 100

"""The report as a reviewer meets it, in Chromium and in Firefox."""

import re
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pypdf import PdfReader

from tests.report.browsers import Chromium, until
from tests.tables import mixed_table, quick

pytestmark = pytest.mark.slow

NAME = """</script><img src=x onerror="alert(1)">{{ 7*7 }}'"""
FORMULA, LONG = '=cmd|"/c",é<b>', "A level whose name runs on well past the width of a phone"
CURVE, COLOUR, CURVES, MAP = "#term-0", "#term-2", "#term-4", "#term-5"
COLUMNS = ["effect", "lower", "upper"]


@pytest.fixture(scope="module")
def data():
    X, y = mixed_table(900, "poisson")
    y = y * np.where((X["colour"] == "red") == (X["curve"] > 0), 2, 1)
    X = X.rename(columns={"noise": NAME}).replace({"red": FORMULA, "blue": LONG}).round(1)
    return X.assign(years=0.5 + np.arange(900) % 4 / 4), y


@pytest.fixture(scope="module")
def report(tmp_path_factory, data):
    (X, y), pairs = data, [("curve", "colour"), ("curve", "line")]
    model = quick("gamformer", "poisson", pairs=pairs, exposure="years").fit(X[:700], y[:700])
    path = tmp_path_factory.mktemp("report") / "report.html"
    model.report(path, X[700:], y[700:], compare={"flat": np.full(200, y.mean())}, examples=3)
    return model, path


@pytest.fixture
def page(browser, report):
    browser.open(report[1])
    return browser


@pytest.fixture
def model(report):
    return report[0]


def one(page, selector, rest):
    return page.run(f"document.querySelector({selector!r}).{rest}")


def count_shown(page, selector):
    every = f"[...document.querySelectorAll({selector!r})]"
    return page.run(f"{every}.filter((x) => x.checkVisibility()).length")


def table(page, card):
    rows = f"[...document.querySelectorAll('{card} tbody tr')]"
    cells = page.run(f"{rows}.map((row) => [...row.cells].slice(-4, -1).map((x) => x.textContent))")
    return np.array(cells, dtype=float)


def reading(page, card):
    """What the pointer or the keys chose, and its effect, limits and rows."""
    where, _, rest = one(page, f"{card} .readout", "textContent").rpartition(": ")
    return where, [float(x) for x in re.findall(r"-?[\d.]+", rest)]


def choose_reference(page, card, place):
    """By the keyboard. Returns its name."""
    one(page, f"{card} .reference", "focus()")
    for _ in range(place):
        page.press("ArrowDown")
    return one(page, f"{card} .reference", "selectedOptions[0].textContent")


def downloaded(page, card):
    return pd.read_csv(BytesIO(page.download(f"{card} .download")), encoding="utf-8-sig")


def test_the_table_and_the_pointer_give_the_model_s_numbers(page, model, data):
    effect, exposure = model.effect("colour"), data[0][:700].groupby("colour")["years"].sum()
    assert count_shown(page, f"{COLOUR} td") == 0
    page.click(f"{COLOUR} summary")
    assert count_shown(page, f"{COLOUR} tbody tr") == 3
    assert_allclose(table(page, COLOUR), effect[COLUMNS], atol=6e-4)
    one(page, f"{COLOUR} .plot", "scrollIntoView({block: 'center'})")
    box = one(page, f"{COLOUR} .plot", "getBoundingClientRect().toJSON()")
    for k, level in enumerate(effect.index):  # long names run down the side
        page.hover(box["x"] + box["width"] / 2, box["y"] + box["height"] * (k + 0.5) / 3)
        where, numbers = reading(page, COLOUR)
        assert where == f"colour = {level}"
        assert numbers[:4] == pytest.approx(effect[[*COLUMNS, "rows"]].iloc[k].tolist(), abs=6e-4)
        assert numbers[4] == pytest.approx(exposure[level], rel=1e-3)


def test_the_keyboard_reaches_a_chart_and_reads_it(page, model):
    effect = model.effect("curve")
    one(page, "#all-ratios", "focus()")
    page.press("Tab")
    assert page.run("document.activeElement.matches('#term-0 .plot:focus-visible')")
    for key, place in (("Home", 0), ("ArrowRight", 1), ("ArrowRight", 2), ("End", -1)):
        page.press(key)
        where, numbers = reading(page, CURVE)
        assert where == f"curve = {effect.index[place]:zg}"
        assert numbers[:3] == pytest.approx(effect[COLUMNS].iloc[place].tolist(), abs=6e-4)
    for key in ("Tab", "Tab", " ", "Tab", "Tab", "Enter"):  # to the ratios, and to the table
        page.press(key)
    assert reading(page, CURVE)[1][0] == pytest.approx(np.exp(effect["effect"].iloc[-1]), abs=6e-4)
    assert count_shown(page, f"{CURVE} tbody tr") == len(effect)


@pytest.mark.parametrize(("card", "other"), [(CURVES, "colour"), (MAP, "line")])
def test_the_keyboard_moves_both_ways_in_a_pair(page, model, card, other):
    one(page, f"{card} .plot", "focus()")
    start = reading(page, card)[0]
    for key in ("ArrowRight", "ArrowDown" if card == CURVES else "ArrowUp"):
        page.press(key)
    where, numbers = reading(page, card)
    before, after = (re.fullmatch(rf"curve = (.+), {other} = (.+)", x) for x in (start, where))
    assert before[1] != after[1] and before[2] != after[2]
    point = float(after[1]), after[2] if card == CURVES else float(after[2])
    expected = model.effect("curve", other, at=[point])[COLUMNS].iloc[0]
    assert numbers[:3] == pytest.approx(expected.tolist(), abs=6e-4)


def test_ratios_and_a_reference_change_the_table_the_chart_and_the_file(page, model, data):
    path = one(page, f"{CURVE} .band", "getAttribute('d')")
    page.click(f"{CURVE} .ratio")
    assert_allclose(table(page, CURVE), model.effect("curve", scale="ratio")[COLUMNS], atol=6e-4)
    assert one(page, f"{CURVE} .band", "getAttribute('d')") == path  # the axis is logarithmic
    ticks = page.run(
        "[...document.querySelectorAll('#term-0 .values span')].map(x => +x.innerText)"
    )
    assert 1 in ticks and min(ticks) > 0
    reference = choose_reference(page, CURVE, 7)
    expected = model.effect("curve", reference=float(reference), scale="ratio")
    assert_allclose(table(page, CURVE), expected[COLUMNS], atol=6e-4)
    assert one(page, f"{CURVE} .scale", "textContent").endswith(f"against {reference}")
    assert one(page, f"{CURVE} .band", "getAttribute('d')") != path
    file = downloaded(page, CURVE)
    assert file["curve"].tolist() == expected.index.tolist()
    assert_allclose(file[["ratio", "lower", "upper", "rows"]], expected[[*COLUMNS, "rows"]], 1e-5)
    assert file["exposure"].sum() == pytest.approx(data[0]["years"][:700].sum())
    page.click("#all-ratios")
    assert_allclose(table(page, COLOUR), model.effect("colour", scale="ratio")[COLUMNS], atol=6e-4)


def test_a_pair_s_file_is_whole_and_its_text_stays_text(page, model):
    first, second = choose_reference(page, CURVES, 2).split(" & ")
    expected = model.effect("curve", "colour", reference=(float(first), second)).reset_index()
    file = downloaded(page, CURVES)
    assert file["colour"].tolist() == expected["colour"].replace(FORMULA, f"'{FORMULA}").tolist()
    assert_allclose(file[["curve", *COLUMNS]], expected[["curve", *COLUMNS]], atol=1e-6)
    assert downloaded(page, "#term-3").columns[0] == NAME
    assert page.run("document.querySelectorAll('[onerror], td b:not(.number b)').length") == 0


def test_every_link_works_after_a_search(page):
    page.click("#search")
    for letter in "COL":
        page.press(letter)
    assert count_shown(page, "tr[data-term]") == count_shown(page, "figure[data-term]") == 2
    page.press("x")
    assert count_shown(page, "[data-term]") == 0
    links = page.run("[...document.querySelectorAll('nav a')].map((link) => link.hash)")
    assert len(links) == 15 and "#history" in links
    for link in links:
        page.click(f'nav a[href="{link}"]')
        until(lambda link=link: 0 <= one(page, f"{link} h2", "getBoundingClientRect().top") < 700)
        assert count_shown(page, f"{link} h2") == 1
    page.click("#shapes .filtered button")
    assert count_shown(page, "figure[data-term]") == 6
    assert one(page, ".terms", "scrollHeight") == one(page, ".terms", "clientHeight")


def test_a_search_finds_a_level(page):
    page.type("#search", "GREEN")
    shown = "[...document.querySelectorAll('tr[data-term]:not(.unmatched)')]"
    assert set(page.run(f"{shown}.map((x) => x.dataset.term)")) == {"colour", "curve & colour"}


def test_any_value_can_be_read_against_any_other(page, model):
    page.click(f"{CURVE} .typed summary")
    page.type(f"{CURVE} .typed .field:nth-child(1) input", "1.234")
    page.type(f"{CURVE} .typed .field:nth-child(2) input", "-0.567")
    said = one(page, f"{CURVE} .answer", "textContent")
    assert said.startswith("1.234 against -0.567: ")
    expected = model.effect("curve", at=[1.234], reference=-0.567)[COLUMNS].iloc[0]
    found = [float(x) for x in re.findall(r"-?[\d.]+", said)[2:]]
    assert found == pytest.approx(expected.tolist(), abs=6e-4)
    assert_allclose(table(page, CURVE), model.effect("curve", reference=-0.567)[COLUMNS], atol=6e-4)


def test_a_reload_keeps_the_reference_the_scale_and_the_search(page, model):
    page.click('nav a[href="#shapes"]')
    page.click(f"{CURVE} .ratio")
    reference = choose_reference(page, CURVE, 5)
    page.type("#search", "curve")
    page.click('nav a[href="#terms"]')
    page.reload()
    expected = model.effect("curve", reference=float(reference), scale="ratio")
    assert_allclose(table(page, CURVE), expected[COLUMNS], atol=6e-4)
    assert one(page, "#search", "value") == "curve" and count_shown(page, "tr[data-term]") == 3


def test_a_phone_needs_no_scrolling_sideways(browser, report):
    browser.open(report[1], width=375)
    browser.run("document.querySelectorAll('details').forEach((x) => (x.open = true))")
    assert browser.run("innerWidth") == 375
    assert one(browser, "html", "scrollWidth") == one(browser, "html", "clientWidth")
    widths = browser.run("[...document.querySelectorAll('.plot')].map((x) => x.offsetWidth)")
    assert len(widths) == 6 and min(widths) > 140
    assert browser.run("[...document.images].every((image) => image.naturalWidth > 0)")


def test_print_has_every_term_s_numbers_whatever_was_searched(page, model):
    page.click("#search")
    page.press("x")
    sheets = [sheet.extract_text() for sheet in PdfReader(BytesIO(page.pdf())).pages]
    printed = set(re.findall(r"-?\d+\.\d+", " ".join(sheets)))
    for name in ("curve", "line", "colour"):
        assert {f"{x:z.3f}" for x in model.effect(name)[COLUMNS].to_numpy().ravel()} <= printed
    assert "Point at the chart" not in " ".join(sheets)
    if isinstance(page, Chromium):  # Firefox numbers the pages itself, from its print dialogue
        assert f"Page 2 of {len(sheets)}" in sheets[1]


def test_without_scripts_it_has_charts_and_numbers_and_no_dead_control(browser, report):
    model, path = report
    barred = re.sub(r"; script-src '[^']+'", "", path.read_text(encoding="utf-8"), count=1)
    (copy := path.with_name("barred.html")).write_text(barred, encoding="utf-8")
    browser.open(copy)
    assert count_shown(browser, "input, select, button") == 0
    assert count_shown(browser, ".plot") == 6
    browser.click(f"{CURVE} summary")
    assert count_shown(browser, f"{CURVE} tbody tr") == len(model.effect("curve"))
    assert_allclose(table(browser, CURVE), model.effect("curve")[COLUMNS], atol=6e-4)


@pytest.mark.parametrize("browser", [Chromium], indirect=True)  # Marionette lists no requests
def test_it_asks_for_nothing_and_raises_no_error(browser, report):
    browser.complaints.clear()
    browser.requests.clear()
    browser.open(report[1])
    browser.click("#all-ratios")
    assert browser.complaints == []
    assert [x for x in browser.requests if not x.startswith("data:")] == [report[1].as_uri()]

"""Every kind of page on paper, on a desk's screen and on a phone."""

import re
import shutil
import subprocess
from io import BytesIO
from pathlib import Path

import pytest
from pypdf import PdfReader

from tests.report.browsers import Chromium
from tests.report.crowded_pages import KINDS, write_pages
from tests.report.pages import read, text

pytestmark = pytest.mark.slow

MEASURE = Path(__file__).with_name("layout.js").read_text().partition("\n")[2].strip()
PAPERS = {"A4": 210, "Letter": 215.9}  # across, in mm
MARGIN, PIXELS_A_MM = 14, 96 / 25.4
FONTS = "DejaVu Sans", "Liberation Sans"
in_chromium = pytest.mark.parametrize("browser", [Chromium], indirect=True)


@pytest.fixture(scope="session")
def pages(tmp_path_factory):
    return write_pages(tmp_path_factory.mktemp("pages"))


def open_whole(browser, path, width, font):
    if not shutil.which("fc-list") or not subprocess.check_output(["fc-list", font]):
        pytest.skip(f"The font {font} is not installed.")
    browser.open(path, width)
    browser.run(f"document.body.style.fontFamily = '{font}'")
    browser.run("document.querySelectorAll('details').forEach((x) => (x.open = true))")


@in_chromium
@pytest.mark.parametrize("font", FONTS)
@pytest.mark.parametrize("paper", PAPERS)
@pytest.mark.parametrize("kind", KINDS)
def test_on_paper_no_cell_overlaps_another_or_leaves_the_page(browser, pages, kind, paper, font):
    open_whole(browser, pages[kind], int((PAPERS[paper] - 2 * MARGIN) * PIXELS_A_MM), font)
    browser.page.emulate_media(media="print")
    try:
        assert browser.run(f"{MEASURE}.onPaper()") == []
        cells = browser.run(f"{MEASURE}.cells().map((x) => x.textContent).join(' ')")
        sheets = PdfReader(BytesIO(browser.pdf(paper))).pages
    finally:
        browser.page.emulate_media(media="null")
    printed = "".join("".join(sheet.extract_text().split()) for sheet in sheets)
    figures = set(re.findall(r"-?\d[\d,]*\.\d+(?:e-?\d+)?", cells))
    assert len(figures) > 10 and not {x for x in figures if x not in printed}


@pytest.mark.parametrize("kind", KINDS)
def test_on_a_desk_no_table_scrolls_sideways(browser, pages, kind):
    open_whole(browser, pages[kind], 1280, FONTS[0])
    assert browser.run(f"{MEASURE}.scrolling()") == []


@pytest.mark.parametrize("kind", KINDS)
def test_on_a_phone_each_table_keeps_its_labels_in_view(browser, pages, kind):
    open_whole(browser, pages[kind], 390, FONTS[0])
    scrolling = browser.run(f"{MEASURE}.scrolling()")
    assert scrolling and "the page" not in scrolling
    assert browser.run(f"{MEASURE}.lostLabels()") == []


@in_chromium
@pytest.mark.parametrize("kind", ["scorecard", "tariff"])
def test_a_card_s_form_prints_alone_on_one_sheet(browser, pages, kind):
    open_whole(browser, pages[kind], 1280, FONTS[0])
    browser.run("void (window.print = () => {})")
    browser.click("#print-form")
    [sheet] = PdfReader(BytesIO(browser.pdf("Letter"))).pages
    assert "Worked out by" in sheet.extract_text() and "Findings" not in sheet.extract_text()


def test_no_column_mixes_exponents_with_plain_figures(pages):
    assert not re.search(r"\de-\d", text(read(pages["amounts"]), "td"))

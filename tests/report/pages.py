"""Reading a page that a test wrote."""

from base64 import b64decode
from pathlib import Path
from xml.etree import ElementTree

from bs4 import BeautifulSoup


def read(path):
    return BeautifulSoup(Path(path).read_text(encoding="utf-8"), "html.parser")


def text(page, selector):
    return " ".join(" ".join(part.get_text() for part in page.select(selector)).split())


def cells(table):
    return [
        [" ".join(x.get_text().split()) for x in row.select("td")]
        for row in table.select("tbody tr")
    ]


def drawn_text(image):
    svg = ElementTree.fromstring(b64decode(image["src"].partition(",")[2]))
    return [part.text for part in svg.findall(".//{*}text")]

"""Detecting formulas in an xlsx workbook that have no calculated value."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

_BOOK = "xl/workbook.xml"
_FORMULA = re.compile(rb"[<:]f[\s/>]")


def uncalculated_cells(data: bytes, sheet: str) -> list[str]:
    """Such as D2. calamine gives only a formula's stored result, so this reads the XML.

    openpyxl stores no result. XlsxWriter stores 0, and asks for a calculation on opening.
    """
    if not data.startswith(b"PK"):
        return []
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if _BOOK not in archive.namelist():
            return []
        book = ElementTree.fromstring(archive.read(_BOOK))
        results = dict(_results(archive.read(_part_of(sheet, book, archive))))
    asks = any(x.get("fullCalcOnLoad") in ("1", "true") for x in book.findall("{*}calcPr"))
    calculated = {_letters(cell) for cell, result in results.items() if result != "0"}
    return [
        cell
        for cell, result in results.items()
        if result is None or (asks and _letters(cell) not in calculated)
    ]


def _part_of(sheet: str, book: ElementTree.Element, archive: zipfile.ZipFile) -> str:
    entry = next(x for x in book.findall("{*}sheets/{*}sheet") if x.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(x.attrib["Target"] for x in links if x.get("Id") == link)
    return posixpath.normpath(posixpath.join("/xl", target)).lstrip("/")


def _results(xml: bytes) -> Iterator[tuple[str, str | None]]:
    """Each formula's cell, and its stored result. Only text can be an empty one."""
    for _, row in ElementTree.iterparse(io.BytesIO(xml)) if _FORMULA.search(xml) else ():
        if row.tag.endswith("}row"):
            for cell in row.findall("{*}c[@r]"):
                if cell.find("{*}f") is not None:
                    is_text = cell.get("t") in ("str", "inlineStr")
                    yield cell.attrib["r"], cell.findtext("{*}v") or ("" if is_text else None)
            row.clear()


def _letters(cell: str) -> str:
    return cell.rstrip("0123456789")

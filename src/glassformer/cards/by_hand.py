"""The steps of a card's history that a person took in its file."""

from collections.abc import Iterator, Sequence
from math import isclose

from glassformer.cards.printed import Line, Printed
from glassformer.cards.record import Written
from glassformer.cards.stamps import key_of
from glassformer.cards.words import setting_figures
from glassformer.common.messages import short
from glassformer.model.history import Step, step

_ACTION = "hand change"
_KEPT_BY_SPREADSHEETS = 1e-14  # they hold 15 digits


def since_written(before: Written, now: Written, keys: Sequence[str]) -> Iterator[Step]:
    """`keys` are those under `check` in the rows of today's bands, and tell what each row was."""
    yield from _in_bands(before, now, keys)
    for term, new in now.figures.items():
        if _differ(old := before.figures.get(term), new):
            yield step(_ACTION, term=term, old=old, new=new)
    terms = {term for each in (before, now) for term, _, _ in each.bands}
    for term in before.words | now.words:
        was, word = before.words.get(term), now.words.get(term)
        if was != word and not (term in terms and None in (was, word)):  # its bands tell of that
            note = f"It was {short(was or 'not given', 300)}, and is {short(word or 'gone', 300)}."
            yield step(_ACTION, term=term, note=note)


def since_fitted(printed: Printed) -> Iterator[Step]:
    """For a file with no record: what its cells under `check` tell."""
    note = "The old figure is the fitted one, where that is known."
    for line in (each for each in printed.lines if each.is_changed):
        yield step(
            _ACTION, term=line.term, band=line.band, old=line.fitted, new=line.value, note=note
        )
    for term, new in setting_figures(printed).items():
        if term in printed.changed:
            yield step(_ACTION, term=term, old=printed.changed[term], new=new, note=note)


def _in_bands(before: Written, now: Written, keys: Sequence[str]) -> Iterator[Step]:
    left = {key_of(line): line for line in (Line(*band) for band in before.bands)}
    lines = [Line(*band) for band in now.bands]
    same = [left.pop(key_of(line), None) for line in lines]
    for line, key, was in zip(lines, keys, same, strict=True):
        note = None
        if was is None and (was := left.pop(key, None)) is not None:
            note = f"The band was {was.band}" + f", of {was.term}" * (was.term != line.term) + "."
        elif was is None:
            note = "The band was added."
        old = None if was is None else was.value
        if note or _differ(old, line.value):
            yield step(_ACTION, term=line.term, band=line.band, old=old, new=line.value, note=note)
    for was in left.values():
        yield step(
            _ACTION, term=was.term, band=was.band, old=was.value, note="The band was deleted."
        )


def _differ(old: float | None, new: float) -> bool:
    return old is None or not isclose(old, new, rel_tol=_KEPT_BY_SPREADSHEETS)

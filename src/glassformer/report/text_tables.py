"""Tables of text, cut into parts that each fit across a sheet of paper.

A figure never wraps, and words wrap anywhere. So the widest figures settle a table's least width.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

_FIGURE = re.compile(r"(?:[-+–<×\d.,%e ]|to|under)*")
# In widths of a digit, in the widest common font.
_ACROSS, _PADDING, _LABEL, _WORDS = 86, 1.5, 9, 11
_LONGEST_WORD = 12


@dataclass(frozen=True)
class Cell:
    text: str
    note: str = ""
    """In small print beneath it, such as its limits."""
    is_strong: bool = False
    mark: str = ""
    """Why it stands out."""
    bar: float | None = None
    """From 0 to 1."""


@dataclass(frozen=True)
class TextTable:
    """The first `n_labels` columns name the line."""

    headings: Sequence[str]
    lines: Sequence[Sequence[object]]
    """Each cell is a `Cell`, or text."""
    n_labels: int = 1
    title: str = ""
    caption: str = ""

    def parts(self) -> Iterator[tuple[list[tuple[str, str]], list[list[Cell]]]]:
        """Each repeats the labels. Its headings come with their columns' classes."""
        cells = [[x if isinstance(x, Cell) else Cell(str(x)) for x in line] for line in self.lines]
        columns = [[line[j] for line in cells] for j in range(len(self.headings))]
        kinds = [
            "number" if j >= self.n_labels and all(map(_is_figure, own)) else "words"
            for j, own in enumerate(columns)
        ]
        widths = list(map(_least_width, self.headings, columns, kinds))[self.n_labels :]
        for run in _even_runs(widths, _ACROSS - self.n_labels * _LABEL):
            kept = [*range(self.n_labels), *(self.n_labels + j for j in run)]
            headings = [(self.headings[j], kinds[j]) for j in kept]
            yield headings, [[line[j] for j in kept] for line in cells]


def has_a_long_word(heading: str) -> bool:
    """Any other heading breaks only between its words."""
    return any(len(word) > _LONGEST_WORD for word in str(heading).split())


def _is_figure(cell: Cell) -> bool:
    return all(len(x) < 48 and _FIGURE.fullmatch(x) for x in (cell.text, cell.note))


def _least_width(heading: str, cells: list[Cell], kind: str) -> float:
    word = min(max(map(len, str(heading).split()), default=0), _LONGEST_WORD)
    sizes = (max(len(x.text) * (1.1 if x.is_strong else 1), 0.8 * len(x.note)) for x in cells)
    return _PADDING + max(word, _WORDS if kind == "words" else max(sizes, default=0))


def _even_runs(widths: list[float], room: float) -> list[range]:
    """As few as fit, and then of about one width."""
    fewest = _runs(widths, room)
    tighter = (_runs(widths, room * share / 10) for share in range(5, 10))
    return next((each for each in tighter if len(each) == len(fewest)), fewest)


def _runs(widths: list[float], room: float) -> list[range]:
    starts = [0]
    for j in range(1, len(widths)):
        if sum(widths[starts[-1] : j + 1]) > room:
            starts.append(j)
    return list(map(range, starts, [*starts[1:], len(widths)]))

"""New rows, laid on an old card's lines."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glassformer.cards.printed import Printed
from glassformer.cards.scorer import Scorer
from glassformer.data.frames.columns import cell_text
from glassformer.data.grid.sample import Sample
from glassformer.data.privacy.fewest_rows import ROWS_FOR_ACTUAL, SEVERAL_ROWS
from glassformer.model.edits import match_totals


@dataclass(frozen=True, eq=False)
class FreeTerm:
    """A term whose figures may move."""

    lines: np.ndarray
    """The positions in the card of its lines that have rows."""
    span: slice
    """Their place among all the lines that may move."""
    line_of_rows: np.ndarray
    """Each row's, counted within `lines`."""
    is_pair: bool
    name: str


@dataclass(frozen=True, eq=False)
class Book:
    """A `change` has an entry for each line that may move, on the link scale."""

    scorer: Scorer
    sample: Sample
    held: frozenset[str]

    @property
    def printed(self) -> Printed:
        return self.scorer.printed

    @cached_property
    def old_score(self) -> np.ndarray:
        """(rows, 1), with the offset."""
        return self.scorer.model.scored(self.sample).score

    @cached_property
    def share(self) -> np.ndarray:
        """Each line's share of the weight."""
        return self.totals(self.sample.target.weight) / self.sample.target.weight.sum()

    @cached_property
    def terms(self) -> list[FreeTerm]:
        """The mains, and then the pairs."""
        terms, start = [], 0
        for binning, of_rows in zip(self.scorer.binnings, self._line_of_rows, strict=True):
            if binning.name not in self.held:
                lines, own = np.unique(of_rows, return_inverse=True)
                span = slice(start, start := start + len(lines))
                terms.append(FreeTerm(lines, span, own, len(binning.positions) > 1, binning.name))
        return terms

    @cached_property
    def free(self) -> np.ndarray:
        """The positions in the card of the lines that may move."""
        return np.concatenate([np.empty(0, int), *(term.lines for term in self.terms)])

    @cached_property
    def places(self) -> np.ndarray:
        """(rows, terms): the entries of a `change` that apply to each row."""
        columns = [term.span.start + term.line_of_rows for term in self.terms]
        return np.array(columns, np.int32).reshape(len(columns), len(self.sample)).T

    @cached_property
    def chains(self) -> list[tuple[np.ndarray, int]]:
        """For each free monotone term: its lines from the lowest value up, and its direction."""
        chains = []
        for binning, feature in zip(self.scorer.binnings, self.sample.features, strict=False):
            rule = self.printed.monotone.get(binning.name)
            if rule is None or binning.name in self.held:
                continue
            entries = list(range(len(binning.axes[0].knots)))
            codes = {cell_text(level): code for code, level in enumerate(feature.levels)}
            entries += [codes[level] for level in rule.levels if level in codes]
            chains.append((binning.line[entries], rule.way))
        return chains

    def lacks_a_band(self, term: FreeTerm) -> bool:
        """Whether one has no rows, but for those such as (unseen) that had none before."""
        lines = zip(self.printed.lines, self.share, strict=True)
        return any(x.term == term.name and x.weight != 0 and not share for x, share in lines)

    @property
    def is_alone(self) -> np.ndarray:
        """Which rows have a band almost to themselves, and are no large cell of a summed table."""
        is_lone = (self.totals(np.ones(len(self.sample))) < SEVERAL_ROWS) & (self.share < 0.01)
        return is_lone[self.free][self.places].any(axis=1)

    def totals(self, amounts: np.ndarray) -> np.ndarray:
        """By line, from an amount a row."""
        n_lines = len(self.printed.lines)
        return np.sum([np.bincount(x, amounts, n_lines) for x in self._line_of_rows], axis=0)

    def moves(self, change: np.ndarray) -> np.ndarray:
        """What it adds to each row's score."""
        return change[self.places].sum(axis=1)

    def shortfall(self, moves: np.ndarray | float = 0.0) -> float:
        """What every row's score still lacks for the predicted total to be the actual one."""
        target, score = self.sample.target, self.old_score + np.reshape(moves, (-1, 1))
        return float(self.printed.family.balance(target.value, target.weight, score)[0])

    def level(self, moves: np.ndarray) -> float:
        """The book's move: the one that, made by every row, would give the same total."""
        moved, weight = self.old_score + moves[:, None], self.sample.target.weight
        return float(match_totals(self.printed.family, moved, self.old_score, weight)[0])

    def slopes(self, moves: np.ndarray) -> np.ndarray:
        """How fast the predicted total rises with each row's score."""
        target = self.sample.target
        mean = self.printed.family.outcome(target.value, self.old_score + moves[:, None])[1]
        return target.weight * (mean if self.printed.scale is None else mean * (1 - mean))

    def experience(self) -> tuple[np.ndarray, np.ndarray]:
        """Each line's `weight` and `actual`, as a first card shows them."""
        target, scale = self.sample.target, self.printed.scale
        whole = len(target) if target.exposure is None else target.exposure.sum()
        weight, is_thin = whole * self.share, self.totals(np.ones(len(target))) < ROWS_FOR_ACTUAL
        outcome = 1 - target.value if scale is not None and scale.toward else target.value
        with np.errstate(invalid="ignore"):
            actual = self.totals(target.weight * outcome) / self.totals(target.weight)
        discreet = [float(f"{x:.2g}") for x in weight]
        return np.where(is_thin, discreet, weight), np.where(is_thin, np.nan, actual)

    @cached_property
    def _line_of_rows(self) -> list[np.ndarray]:
        return [binning.lines_of(self.sample.values) for binning in self.scorer.binnings]

"""A card's query. Its arrays hold the printed points, or relativities."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from glassformer.cards.scorer import Scorer
from glassformer.export.sql.dialect import case
from glassformer.export.sql.query import scoring_query
from glassformer.export.sql.scoring import LARGEST_FLOAT, Scoring, total
from glassformer.families.outputs import Output, Predicted
from glassformer.families.regression import Gaussian

_MOST_MULTIPLIED = 16  # engines limit an expression's depth


@dataclass(frozen=True)
class _AsPrinted(Gaussian):
    """No link: the score is itself the one output."""

    column: str

    @property
    def outputs(self) -> tuple[Output, ...]:
        return (Predicted(self.column, 0),)


class _Points(Scoring):
    def _score(self, k: int) -> str:
        points = [self._look_up(j, locators, k) for j, locators in enumerate(self._by_term)]
        return f"CAST({total(points)} AS bigint)"


class _Premium(Scoring):
    def _score(self, k: int) -> str:
        factors = [self._sql.number(self._tables.intercept[k])]
        factors += [self._look_up(j, locators, k) for j, locators in enumerate(self._by_term)]
        if self._model.schema.roles.offset is not None:
            factors.append(case([(f"abs(score_offset) <= {LARGEST_FLOAT}", "exp(score_offset)")]))
        starts = range(0, len(factors), _MOST_MULTIPLIED)
        runs = ("\n    * ".join(factors[start : start + _MOST_MULTIPLIED]) for start in starts)
        return " * ".join(f"({run})" for run in runs)


def card_query(scorer: Scorer, dialect: str, table: str | Sequence[str]) -> str:
    scoring = _Premium if scorer.printed.scale is None else _Points
    model = replace(scorer.model, family=_AsPrinted(scorer.printed.result), tables=scorer.figures)
    if scoring is _Points:  # they are those of one trial, however many a row has
        schema = replace(model.schema, roles=replace(model.schema.roles, exposure=None))
        model = replace(model, schema=schema)
    return scoring_query(model, dialect, table, scoring=scoring)

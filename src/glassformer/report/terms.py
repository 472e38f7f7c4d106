"""The report's table of terms."""

from dataclasses import dataclass
from math import isnan

from glassformer.analysis import labels
from glassformer.analysis.folding import minor_pairs
from glassformer.common.messages import counted, short
from glassformer.model.model import AdditiveModel
from glassformer.model.terms import Term, shown_terms
from glassformer.report.facts import LONGEST_NAME


@dataclass(frozen=True)
class TermLine:
    position: int
    name: str
    is_pair: bool
    kind: str
    importance: float
    relative: float
    """The importance as a share of the leading term's."""
    p_value: str | None
    proportional_p: str | None
    edf: str | None
    changes_over_time: bool
    note: str
    is_note_shared: bool
    """Whether every term has the same note, which is then given once."""
    marks: list[str]
    is_minor: bool
    """Whether it is a pair that the page folds away."""

    @property
    def p_cell(self) -> str:
        """The p-value under a heading that names it."""
        return _bare(self.p_value)

    @property
    def proportional_cell(self) -> str:
        return _bare(self.proportional_p)


def term_lines(model: AdditiveModel) -> list[TermLine]:
    """From the most important down, with the minor pairs last."""
    edited = {edit.position for edit in model.edits}
    largest = max(profile.importance for profile in model.profiles) or 1.0
    shown, minor = shown_terms(model.terms), minor_pairs(model)
    notes = {term.uncertainty.note for term in shown.values()}
    lines = []
    for position, term in shown.items():
        importance, test = term.profile.importance, term.uncertainty
        marks = {"monotone": position in model.monotone, "edited": position in edited}
        marks |= {x: term.features[0].role == x and not term.is_pair for x in ("fixed", "random")}
        line = TermLine(
            position,
            short(term.name, 2 * LONGEST_NAME),
            is_pair=term.is_pair,
            kind=_kind(term),
            importance=importance,
            relative=importance / largest,
            p_value=_spelled(test.p_value),
            proportional_p=_spelled(test.proportional_p),
            edf=None if isnan(test.edf) else f"{test.edf:z,.1f}",
            changes_over_time=test.proportional_p < 0.05,
            note=test.note,
            is_note_shared=len(notes) == 1 and bool(test.note),
            marks=[mark for mark, applies in marks.items() if applies],
            is_minor=position in minor,
        )
        lines.append(line)
    return sorted(lines, key=lambda line: (line.is_minor, -line.importance))


def _spelled(p: float) -> str | None:
    return None if isnan(p) else labels.p_value(p)


def _bare(p: str | None) -> str:
    return "–" if p is None else p[2:].removeprefix("= ")


def _kind(term: Term) -> str:
    if term.is_pair:
        return "map" if term.is_surface else "pair"
    [feature] = term.features
    level = "ordered level" if feature.ordered else "level"
    parts = [counted(len(feature.levels), level) if feature.kind == "levels" else feature.kind]
    if feature.transform is not None:
        parts = [f"the {feature.transform} of a date"]
    elif feature.period is not None:
        parts.append(f"in a cycle of {feature.period:g}")
    if feature.is_line:
        parts.append("a straight line")
    if feature.pooled:
        parts.append(f"{len(feature.pooled):,} rare ones pooled")
    if feature.special:
        parts.append(counted(len(feature.special), "special code"))
    return ", ".join(parts)

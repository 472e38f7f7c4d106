"""The report's table of terms."""

from dataclasses import dataclass
from math import isnan

from glassformer.analysis import labels
from glassformer.analysis.folding import minor_pairs
from glassformer.common.messages import counted, short
from glassformer.model.model import AdditiveModel
from glassformer.model.terms import Term, shown_terms
from glassformer.report.facts import LONGEST_NAME
from glassformer.report.figures import column


@dataclass(frozen=True)
class TermLine:
    position: int
    name: str
    is_pair: bool
    kind: str
    importance: str
    relative: float
    """The importance as a share of the leading term's."""
    p_value: str | None
    proportional_p: str | None
    edf: str | None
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
    sizes = column([term.profile.importance for term in shown.values()], 3)
    for (position, term), size in zip(shown.items(), sizes, strict=True):
        importance, test = term.profile.importance, term.uncertainty
        marks = {"monotone": position in model.monotone, "edited": position in edited}
        marks |= {x: term.features[0].role == x and not term.is_pair for x in ("fixed", "random")}
        line = TermLine(
            position,
            short(term.name, 2 * LONGEST_NAME),
            is_pair=term.is_pair,
            kind=_kind(term) + _most_for(model, term),
            importance=size,
            relative=importance / largest,
            p_value=_spelled(test.p_value),
            proportional_p=_spelled(test.proportional_p),
            edf=None if isnan(test.edf) else f"{test.edf:z,.1f}",
            note=test.note,
            is_note_shared=len(notes) == 1 and bool(test.note),
            marks=[mark for mark, applies in marks.items() if applies],
            is_minor=position in minor,
        )
        lines.append(line)
    return sorted(lines, key=lambda line: (line.is_minor, -line.relative))


def _most_for(model: AdditiveModel, term: Term) -> str:
    if model.family.n_scores == 1 or not term.values.any():
        return ""
    sizes = term.profile.share.ravel() @ abs(term.table.flat)
    return f"; most for {labels.class_words(model.family.score_labels[sizes.argmax()])}"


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

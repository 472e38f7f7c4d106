"""A card as one page: how to use it, each term's bands and, given test rows, how it fared."""

import os
from dataclasses import dataclass

import numpy as np
import pandas as pd

from glassformer.analysis.drift_periods import Drift
from glassformer.cards import words
from glassformer.cards.band_tests import checked_table
from glassformer.cards.decisions import cutoff_table, experience, round_cutoffs, spaced_cutoffs
from glassformer.cards.mark_words import findings, summary
from glassformer.cards.marks import FEW_EVENTS, marked_table
from glassformer.cards.scorer import Scorer
from glassformer.common.messages import short
from glassformer.data.grid.sample import Sample
from glassformer.plots import card as card_plots
from glassformer.plots import style
from glassformer.plots.performance import plot_calibration, plot_lift
from glassformer.report import card_scale
from glassformer.report.drift_tables import DriftTables
from glassformer.report.findings.of_a_card import card_findings
from glassformer.report.pictures import Picture, drawing, picture
from glassformer.report.rendering import render, write_page
from glassformer.report.scores import MeasureList
from glassformer.report.text_tables import Cell, TextTable
from glassformer.report.what_if import card_form

_MOST_DRAWN = 60
_CUTOFF_HEADINGS = (
    "Cut-off",
    "Approval rate",
    "Bad rate",
    "Expected bad rate",
    "Bads declined",
    "Rows approved",
)


@dataclass(frozen=True)
class _Term:
    name: str
    table: TextTable
    information_value: float | None
    picture: Picture | None


def write_card_report(
    path: str | os.PathLike[str],
    scorer: Scorer,
    notes: tuple[str, ...],
    sample: Sample | None = None,
    periods: np.ndarray | None = None,
    drift: Drift | None = None,
) -> None:
    checked = marked_table(scorer) if sample is None else checked_table(scorer, sample, periods)
    printed, table = scorer.printed, _table(scorer, sample, checked)
    measures = None if sample is None else MeasureList.on(scorer.model.scored(sample), {})
    with drawing():
        write_page(
            path,
            "card.html",
            render("card.js"),
            printed=printed,
            target=None if printed.target is None else short(printed.target, 80),
            findings=card_findings(scorer, checked, measures, drift, notes),
            headline=words.headline(printed),
            key=card_plots.key(scorer),
            weight=words.weight_words(printed),
            headings=list(table.columns),
            checks=summary(checked),
            marks=TextTable(["Term", "Band", "Mark"], findings(checked), 2),
            few_events=FEW_EVENTS,
            terms=_terms(scorer, table),
            dropped=[x.note for x in printed.history if x.action == "simplify" and x.note],
            bad=card_scale.meaning_of_bad(printed),
            odds=card_scale.points_to_odds(scorer),
            form=card_form(scorer),
            measures=measures,
            test=None if sample is None else _test(scorer, sample),
            drift=drift and DriftTables.of(drift),
        )


def _table(scorer: Scorer, sample: Sample | None, checked: pd.DataFrame) -> pd.DataFrame:
    printed, text = scorer.printed, words.as_text(scorer)
    outcome = "actual" if printed.scale is None else "bad rate"
    columns = {
        "Band": text["band"],
        printed.unit.capitalize(): text["value"],
        "95% limits": (text["lower"] + " to " + text["upper"]).mask(text["lower"] == "", ""),
        words.weight_words(printed).capitalize(): text["weight"],
        outcome.capitalize(): text["actual"],
    }
    if printed.scale is not None:
        columns |= {"WoE": text["woe"], "IV": text["iv"]}
    if "changed" in text:
        was = ("changed from " + text["fitted"]).mask(text["fitted"] == "", "changed")
        columns["By hand"] = was.mask(text["changed"] == "", "")
    if sample is not None:
        found, form = experience(scorer, sample), words.outcome_form(printed)
        columns["Test share"] = found["share"].map("{:.1%}".format)
        for name, heading in (("actual", f"Test {outcome}"), ("expected", "Test expected")):
            columns[heading] = found[name].map(lambda x: "" if np.isnan(x) else form(x))
    return pd.DataFrame(columns | {"Mark": checked["mark"]})


def _terms(scorer: Scorer, table: pd.DataFrame) -> list[_Term]:
    """From the most important down."""
    lines_of, figures = scorer.printed.by_term(), scorer.table()
    marks, table = table["Mark"].to_numpy(), table.drop(columns="Mark")
    headings, rows = list(table.columns), table.to_numpy()
    terms: list[_Term] = []
    for name in card_plots.leading_terms(scorer):
        at, drawn = lines_of[name], None
        if len(terms) < _MOST_DRAWN:
            drawn = picture(card_plots.plot_term(scorer, name, titled=False, width=4.2))
        value = figures["iv"].iloc[at].sum(min_count=1) if "iv" in figures else np.nan
        own = TextTable(headings, [_line(*x) for x in zip(rows[at], marks[at], strict=True)])
        terms.append(_Term(name, own, None if np.isnan(value) else value, drawn))
    return terms


def _line(cells: np.ndarray, mark: str) -> list[str | Cell]:
    band, value, *others = cells
    return [Cell(band, mark=mark), Cell(value, is_strong=True), *others]


def _test(scorer: Scorer, sample: Sample) -> dict:
    scored, pictures = scorer.model.scored(sample), {}
    for name, plot in (("calibration", plot_calibration), ("lift", plot_lift)):
        ax = style.axes_or_new(None, 4.2, 3.1)
        plot(scorer.model, scored, ax)
        pictures[name] = picture(style.figure_of(ax))
    cutoffs = []
    if scorer.printed.scale is not None:
        rounded = spaced_cutoffs(round_cutoffs(cutoff_table(scorer, sample)))
        cutoffs = words.cutoffs_as_text(rounded).to_numpy().tolist()
    return pictures | {
        "cutoffs": cutoffs and TextTable(_CUTOFF_HEADINGS, cutoffs),
    }

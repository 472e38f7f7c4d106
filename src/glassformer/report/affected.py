"""Whom it affects, if a comparison's first entry takes another's place."""

from typing import Any

import numpy as np

from glassformer.analysis import labels
from glassformer.analysis.comparison import ComparedModels, Disagreement
from glassformer.analysis.movers import leading_movers, movers_frame
from glassformer.data.privacy.fewest_rows import ROWS_FOR_ACTUAL
from glassformer.families.classification import Classes
from glassformer.report.figures import column, figure, percent, signed, signed_percent
from glassformer.report.findings.finding import Finding, note
from glassformer.report.text_tables import TextTable

_LARGE_CHANGE, _MOST_SWITCHES = 0.1, 12
_SHARES_FLAGGED = 0.5, 0.25, 0.1, 0.05


def affected(
    compared: ComparedModels, other: Any, evidence: str
) -> tuple[list[TextTable], Finding]:
    """The segments that move most and the decisions that change, and a finding that sums up."""
    found = [_movers(compared, other)] if compared.segments else []
    if isinstance(compared.family, Classes):
        has_two = compared.first.prediction.shape[1] == 2
        found.append((_thresholds if has_two else _switches)(compared, other))
    words = " ".join([_spread(compared, other), *(words for _, words in found)])
    return [table for table, _ in found if table.lines], note(words.strip(), evidence)


def _spread(compared: ComparedModels, other: Any) -> str:
    gap, weight = Disagreement.of(compared, other), compared.first.weight
    start = "From {1} to {0}, ".format(*map(labels.name_label, gap.names))
    if not gap.is_ratio:
        size = np.average(np.abs(gap.change), weights=weight)
        return f"{start}a prediction moves by {figure(size, 3)} on average."
    up, down = (np.average(way * gap.change > _LARGE_CHANGE, weights=weight) for way in (1, -1))
    return f"{start}{percent(up)} of predictions rise by over 10%, and {percent(down)} fall so far."


def _movers(compared: ComparedModels, other: Any) -> tuple[TextTable, str]:
    table = leading_movers(movers_frame(compared, None, other))
    first, name = compared.pair_with(other)
    if has_classes := "share_changed" in table:
        changes, unit = [f"{100 * x:+z.1f}" for x in table["change"]], "percentage points"
    elif Disagreement.of(compared, other).is_ratio:
        changes, unit = list(map(signed_percent, table["change"])), ""
    else:
        changes, unit = list(map(signed, table["change"])), f"in {compared.target_label}"
    columns = {"Rows": [f"{x:,}" for x in table["rows"]]}
    if "class" in table:
        columns["Class"] = list(map(labels.name_label, table["class"]))
    for entry in (name, first):
        means = table[f"mean: {entry}"]
        columns[f"Mean by {entry}"] = list(map(percent, means)) if has_classes else column(means)
    columns[f"Change, {unit}".removesuffix(", ")] = changes
    if has_classes:
        columns["Decisions changed"] = [f"{x:,}" for x in table["decisions_changed"]]
    names = [list(map(labels.name_label, each)) for each in table.index]
    lines = [[*own, *cells] for own, *cells in zip(names, *columns.values(), strict=True)]
    words = "They move most where {} is {}".format(*names[0])
    words += f": {changes[0]} {unit}".rstrip() + "."
    caption = f"The segments whose mean prediction changes most, from {name} to {first}."
    return TextTable(["Column", "Segment", *columns], lines, 2, "Movers", caption), words


def _thresholds(compared: ComparedModels, other: Any) -> tuple[TextTable, str]:
    """At even odds, and where the other flags a round share of the rows."""
    rows, (first, name) = compared.first, map(labels.name_label, compared.pair_with(other))
    new, old = (x.prediction[:, 1] for x in (rows, compared.entries[other]))
    cuts = np.quantile(old, 1 - np.array(_SHARES_FLAGGED))
    cuts = sorted({0.5, *(float(f"{x:.2g}") for x in cuts)})

    def count(own: np.ndarray) -> str:
        return f"{np.count_nonzero(own):,}"

    def rate(own: np.ndarray) -> str:
        if np.count_nonzero(own) < ROWS_FOR_ACTUAL:
            return "–"
        return percent(np.average(rows.target.value[own], weights=rows.weight[own]))

    lines, changed = [], {}
    for cut in cuts:
        gained, lost = (new >= cut) & (old < cut), (new < cut) & (old >= cut)
        changed[cut] = int(np.count_nonzero(gained | lost))
        own = count(old >= cut), count(new >= cut), count(gained), rate(gained)
        lines.append([f"{figure(100 * cut)}%", *own, count(lost), rate(lost)])
    event = labels.class_words(compared.family.value_words(1))
    headings = ["Threshold", f"Flagged by {name}", f"Flagged by {first}"]
    headings += ["Newly flagged", "Their actual rate", "No longer flagged", "Their actual rate"]
    caption = (
        f"A row is flagged if its probability of {event} reaches the threshold. The change helps "
        "if the newly flagged rows have the higher actual rate."
    )
    cut = 0.5 if changed[0.5] else max(changed, key=changed.__getitem__)
    words = f"At a threshold of {figure(100 * cut)}%, {_changed(changed[cut], len(rows))}"
    return TextTable(headings, lines, 1, "Decisions that change", caption), words


def _switches(compared: ComparedModels, other: Any) -> tuple[TextTable, str]:
    rows, words = compared.first, compared.family.value_words
    new, old = (x.prediction.argmax(axis=1) for x in (rows, compared.entries[other]))
    pairs, counts = np.unique(np.column_stack([old, new])[old != new], axis=0, return_counts=True)
    lines = []
    for k in np.argsort(-counts, kind="stable")[:_MOST_SWITCHES]:
        actual = rows.target.value[(old == pairs[k, 0]) & (new == pairs[k, 1])]
        is_shown = len(actual) >= ROWS_FOR_ACTUAL
        right = [percent(np.mean(actual == x)) if is_shown else "–" for x in pairs[k]]
        lines.append([*(labels.name_label(words(x)) for x in pairs[k]), f"{counts[k]:,}", *right])
    first, name = map(labels.name_label, compared.pair_with(other))
    headings = [f"By {name}", f"By {first}", "Rows", f"{name} is right", f"{first} is right"]
    caption = "The rows whose most probable class changes. These are the commonest changes."
    table = TextTable(headings, lines, 2, "Decisions that change", caption)
    return table, f"By the most probable class, {_changed(int(counts.sum()), len(rows))}"


def _changed(count: int, n_rows: int) -> str:
    return f"the decision changes for {count:,} of {n_rows:,} rows."

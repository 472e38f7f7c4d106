"""The sheets that describe the model: its overview, and the record of its edits."""

from collections.abc import Iterator, Mapping
from typing import Any

from glassformer.export.workbook.entries import listed_cells
from glassformer.export.workbook.sheet import Cell, Sheet
from glassformer.model.model import AdditiveModel

_DIRECTIONS = {1: "never falls", -1: "never rises"}


def write_overview(sheet: Sheet, model: AdditiveModel, term_sheets: Mapping[int, Sheet]) -> str:
    """Fill the sheet, and give the range that holds the intercepts."""
    sheet.add_title("Overview", "The score is the intercept, plus any offset, plus the terms.")
    sheet.add()
    sheet.add_block((name, Cell(value, "value")) for name, value in _facts(model))
    names = [f"Intercept of {label}" for label in model.family.score_labels] or ["Intercept"]
    values = (Cell(value, "value") for value in model.tables.intercept)
    intercepts = sheet.add_block(zip(names, values, strict=True))
    sheet.add_headings("term", "sheet", "importance", "p-value", "monotone", "note")
    for position in term_sheets:
        name, uncertainty = model.terms[position].name, model.terms[position].uncertainty
        sheet.add(
            str(name),
            Cell(None, link=term_sheets[position]),
            Cell(model.terms[position].profile.importance, "effect"),
            Cell(uncertainty.p_value, "effect"),
            _DIRECTIONS.get(model.monotone.get(position, 0)),
            uncertainty.note or None,
        )
    return intercepts.column("B")


def write_edits(sheet: Sheet, model: AdditiveModel) -> None:
    sheet.add_title("Edits", "In the order made." if model.edits else "The model has no edits.")
    names = model.term_names
    for number, edit in enumerate(model.edits, start=1):
        sheet.add_headings(f"Edit {number}", "term", "action", "intercept change")
        sheet.add(None, str(names[edit.position]), edit.action, edit.intercept_change)
        sheet.add_headings("before", "after", "at")
        sheet.add_block(
            [Cell(edit.before[index], "effect"), Cell(edit.after[index], "effect"), *labels]
            for index, labels in listed_cells(model, edit.position)
        )


def _facts(model: AdditiveModel) -> Iterator[tuple[str, Any]]:
    roles, family = model.schema.roles, model.family
    lost = None if model.distillation is None else model.distillation.accuracy_lost
    is_simplified = model.distillation is not None and model.distillation.simplified
    change = "simplifying" if is_simplified else "dropping the remainder"
    facts = {
        "Target": model.target_name,
        "Family": family.name,
        "Link": family.link.name,
        **{
            k: ", ".join(map(str, x)) if isinstance(x, list) else x for k, x in family.facts.items()
        },
        "Prediction": family.link.formula + " × exposure" * (roles.exposure is not None),
        "Exposure": roles.exposure,
        "Offset": roles.offset,
        "Cap": model.cap_note,
        "Edits": len(model.edits),
        f"Deviance added by {change}": None if lost is None else f"{lost:.2%}",
    }
    yield from ((name, value) for name, value in facts.items() if value is not None)
    stage = ", before edits" if model.edits else ""
    yield from ((f"Validation {name}{stage}", x) for name, x in model.validation_scores.items())

"""The findings of a model's report."""

from collections.abc import Iterator

from glassformer.analysis import labels
from glassformer.common.messages import counted
from glassformer.families.survival.family import Survival
from glassformer.model.model import AdditiveModel
from glassformer.report.coefficients import fixed_effects
from glassformer.report.figures import figure, percent
from glassformer.report.findings.contests import against, against_yardsticks
from glassformer.report.findings.drifting import drift_findings
from glassformer.report.findings.evidence import Caution, Evidence, n_fitted
from glassformer.report.findings.finding import (
    Finding,
    Findings,
    Grade,
    named,
    note,
    unchecked,
    warnings,
)
from glassformer.report.findings.outcomes import outcome_findings
from glassformer.report.given_rows import GivenRows
from glassformer.report.one_ways import OneWayCard
from glassformer.report.scores import Scores

_OF_ONE_WAYS, _LEAST_MISS = 0.01, 0.05
_NOTABLE_REMAINDER = 0.02


def model_findings(
    model: AdditiveModel,
    rows: GivenRows | None,
    scores: Scores,
    one_ways: list[OneWayCard],
    others: list[Finding],
) -> Findings:
    is_tested = scores.test is not None and not scores.are_training_rows
    found = [
        *_standing(model, scores),
        *_challenged(rows),
        *(_on_new_rows(model, scores, one_ways) if is_tested else _untested(scores)),
        *_drift(rows, scores),
        *_changes(model),
        *_design(model),
        *warnings(model.notes, "The fit warned"),
        *others,
    ]
    return Findings.of(found, is_tested)


def _standing(model: AdditiveModel, scores: Scores) -> Iterator[Finding]:
    if (table := scores.fairest) is None:
        yield note("This page does not show how well the model predicts. It has no scores.")
    elif table is scores.validation:
        rows = counted(table.n_rows, "row") if table.n_rows else "rows"
        before = ", and before the edits" * bool(model.edits)
        yield from against_yardsticks(table, f"{rows} held out inside the fit{before}")
    else:
        rows = counted(table.n_rows, "training row" if scores.are_training_rows else "row")
        yield from against_yardsticks(table, f"the {rows} given to this report")
    if scores.are_training_rows:
        yield note(
            "The rows given appear to be the training rows: every feature has the same counts. "
            "They were not held out, so their scores flatter the model.",
            "scores",
        )


def _challenged(rows: GivenRows | None) -> list[Finding]:
    if rows is None or (compared := rows.challengers) is None:
        return [unchecked("Whether it beats a model in use: none was given to compare it with.")]
    return [against(compared, other, "comparisons") for other in list(compared.entries)[1:]]


def _untested(scores: Scores) -> Iterator[Finding]:
    words = "Calibration and accuracy on new rows: none were given with their target."
    if scores.validation and (slope := scores.validation.measures.get("calibration_slope", 0)) > 0:
        words += f" Inside the fit, the calibration slope was {figure(slope, 3)}."
    yield unchecked(words)


def _on_new_rows(
    model: AdditiveModel, scores: Scores, cards: list[OneWayCard]
) -> Iterator[Finding]:
    assert scores.test is not None
    caution = Caution.of(scores.test.n_rows, n_fitted(model))
    yield from (found := outcome_findings(model, scores.test.measures, scores.test.n_rows, caution))
    if all(x.grade is not Grade.CONCERN for x in found):  # or that fault would put every band out
        yield from _one_ways(cards, caution)


def _one_ways(cards: list[OneWayCard], caution: Caution) -> Iterator[Finding]:
    caution, found = caution.among(sum(len(card.ratios) for card in cards)), []
    for card in cards:
        ratios = {band: own for band, x in card.ratios.items() if (own := Evidence(*x))}
        astray = [
            band
            for band, x in ratios.items()
            if caution.is_clear(x.z_of_ratio(), _OF_ONE_WAYS) and abs(x.value - 1) > _LEAST_MISS
        ]
        if astray:
            band = max(astray, key=lambda x: abs(ratios[x].z_of_ratio()))
            words = f"Where {card.name} is {band}, actual over expected is {ratios[band]}."
            words += f" It is astray in {counted(len(astray) - 1, 'other band')}." * (
                astray != [band]
            )
            size = min(abs(ratios[band].value - 1), 1) * len(astray) / len(ratios)
            found.append(Finding(Grade.CONCERN, words, "one-way", size))
    if cards and not found:
        words = f"No band is clearly astray, along {counted(len(cards), 'feature')}."
        found.append(Finding(Grade.SOUND, words, "one-way"))
    yield from found


def _drift(rows: GivenRows | None, scores: Scores) -> Iterator[Finding]:
    if rows is None or scores.are_training_rows:
        yield unchecked("Drift: no new rows were given.")
    elif rows.drift is None:
        yield unchecked("Drift: the model holds no counts to set the rows against.")
    else:
        yield from drift_findings(rows.drift)


def _changes(model: AdditiveModel) -> Iterator[Finding]:
    names = model.term_names
    if model.edits:
        edited = named(names[edit.position] for edit in model.edits)
        words = f"Changed by hand after the fit, so that the data no longer vouch for it: {edited}."
        yield note(words, "changes")
    for sign, way in ((1, "fall"), (-1, "rise")):
        if held := [names[j] for j, own in model.monotone.items() if own == sign]:
            yield note(f"The score is constrained never to {way} along: {named(held)}.", "changes")
    if not model.edits and not model.monotone:
        yield Finding(Grade.SOUND, "No term is constrained, or was changed by hand.", "history")
    if moved := [x.action for x in model.history if x.action in ("rebalance", "simplify")]:
        yield note(f"Steps that changed the model after its fit: {named(moved)}.", "history")
    if model.cap_note is not None:
        yield note(model.cap_note, "data")
    if model.remainder is not None and model.remainder_share >= _NOTABLE_REMAINDER:
        share = percent(model.remainder_share)
        yield note(f"No table shows {share} of the score's variance: the remainder.", "remainder")


def _design(model: AdditiveModel) -> Iterator[Finding]:
    yield from (note(words, "design") for words in fixed_effects(model))
    if random := [x.name for x in model.schema.features if x.role == "random"]:
        words = f"Each level of {named(random)} has a random intercept. A new one scores zero."
        yield note(words, "design")
    if changing := [x.name for x in model.terms if x.uncertainty.proportional_p < 0.05]:
        yield note(
            "These hazard ratios seem to change over time (proportional p < 0.05), so each is an "
            f"average over the follow-up: {named(changing)}.",
            "terms",
        )
    if isinstance(family := model.family, Survival):
        if (strata := family.baselines.column) is not None:
            words = f"Each stratum of {labels.name_label(strata)} has its own baseline hazard"
            yield note(f"{words}, so the strata's own differences are in no term.", "design")
        yield unchecked(
            "Competing risks. Every other ending counts as censoring, so the hazard ratios are "
            "specific to this cause. If another cause can forestall it, one minus survival "
            "overstates its risk: cumulative_incidence() joins a model of each cause."
        )

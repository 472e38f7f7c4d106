"""Checks on rows with a target: calibration, and accuracy beside that at fit.

A concern needs a gap that is both clear and large enough to matter. The levels add up to 5%.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import isfinite, log, nan, sqrt

from glassformer.analysis import labels
from glassformer.analysis.class_calibration import SURPRISE, ratio_name
from glassformer.families.base import Family
from glassformer.families.quantile import Pinball
from glassformer.model.model import AdditiveModel
from glassformer.model.uncertainty import Z_95
from glassformer.report.figures import figure, percent
from glassformer.report.findings.evidence import Caution, Evidence
from glassformer.report.findings.finding import Finding, Grade, note, unchecked
from glassformer.report.scores import Measures

_OF_LEVEL, _OF_SLOPE, _OF_ACCURACY = 0.015, 0.025, 0.01
_LEAST_LEVEL, _LEAST_SLOPE, _LEAST_LOSS = 0.02, 0.05, 0.05
_GUESSES = {"auc": 0.5, "concordance": 0.5, "gini": 0.0}
_RATIO, _INTERCEPT, _SLOPE = "actual_over_expected", "calibration_intercept", "calibration_slope"


@dataclass(frozen=True)
class _Check:
    measure: str
    figures: str
    """Such as "the calibration slope is 0.87 (0.77 to 0.96)"."""
    fault: str
    z: float
    size: float
    least: float
    level: float


def outcome_findings(
    model: AdditiveModel, measures: Measures, n_rows: int, caution: Caution
) -> list[Finding]:
    """A loss of accuracy flattens the calibration slope too, so the two are then one finding."""
    found = calibration(model.family, measures, caution)
    lost = accuracy(model, measures, n_rows, replace(caution, inflation=1.0))
    flat = [x for x in found if x.about in ((_SLOPE,), (SURPRISE,))]
    if lost.grade is not Grade.CONCERN or not flat:
        return [*found, lost]
    [slope] = flat
    both = f"{lost.words} {slope.words}", lost.evidence, max(lost.size, slope.size)
    return [
        *(x for x in found if x is not slope),
        Finding(lost.grade, *both, lost.about + slope.about),
    ]


def calibration(family: Family, measures: Measures, caution: Caution) -> list[Finding]:
    if not (checks := [*_levels(family, measures), *_slopes(measures)]):
        return [unchecked("Calibration: the rows or events are too few to give limits.")]
    found = []
    for check in checks:
        words = f"{check.fault}: {check.figures}."
        if caution.is_clear(check.z, check.level) and check.size > check.least:
            found.append(_concern(words, check.size, check.z, check.measure))
        elif abs(check.z) > Z_95 and check.size > check.least:
            found.append(note(f"{words} Among several checks, that could be chance.", "scores"))
    if found:
        return found
    figures = ", and ".join(check.figures for check in checks[-2:])
    return [Finding(Grade.SOUND, f"No fault was found in the calibration: {figures}.", "scores")]


def accuracy(model: AdditiveModel, measures: Measures, n_rows: int, caution: Caution) -> Finding:
    """By ranking where it can, since a deviance also moves with the rate of events."""
    at_fit, titles = model.validation_scores, {x.name: x.title for x in model.family.measures}
    usable = (x for x in (*_GUESSES, "deviance") if isfinite(at_fit.get(x, nan)))
    if (name := next((x for x in usable if Evidence.of(measures, x)), None)) is None:
        cause = "these rows give no limits" if at_fit else "it holds no scores from its fit"
        return unchecked(f"Whether the model has lost accuracy: {cause}.")
    now, before = Evidence.of(measures, name), at_fit[name]
    z = now.z(before) / sqrt(1 + n_rows / (model.n_validation_rows or n_rows))
    if name in _GUESSES:
        loss = (before - now.value) / max(before - _GUESSES[name], 1e-9)
    else:
        loss = 1 - before / now.value
    figures = f"{titles[name]} is {now}, against {figure(before, 3)} at fit"
    # The rows that a fit held out also guided it, so some loss is to be expected.
    if loss > _LEAST_LOSS and caution.is_clear(z * (1 - _LEAST_LOSS / loss), 2 * _OF_ACCURACY):
        words = f"The model has lost accuracy: {figures}."
        return _concern(words, min(loss, 1.0), z, name)
    return Finding(Grade.SOUND, f"No clear loss of accuracy: {figures}.", "scores")


def _concern(words: str, size: float, z: float, measure: str) -> Finding:
    """It ranks by the least size that its limits allow, or the noisiest would tend to lead."""
    return Finding(Grade.CONCERN, words, "scores", size * (1 - Z_95 / abs(z)), (measure,))


def _levels(family: Family, measures: Measures) -> Iterator[_Check]:
    ratio, shift = Evidence.of(measures, _RATIO), Evidence.of(measures, _INTERCEPT)
    for k, label in enumerate(family.score_labels):
        if own := Evidence.of(measures, ratio_name(k)):
            check = _of_ratio(ratio_name(k), own, f" of {labels.class_words(label)}")
            yield replace(check, level=_OF_LEVEL / family.n_scores)
    if isinstance(family, Pinball) and (below := Evidence.of(measures, "share_below")):
        fault = f"Predictions are too {'high' if below.value > family.q else 'low'}"
        figures = f"the share at or below them is {below}, where the aim is {family.q:g}"
        size = abs(below.value - family.q) / min(family.q, 1 - family.q)
        yield _Check("share_below", figures, fault, below.z(family.q), size, 0.04, _OF_LEVEL)
    elif ratio and family.link.ratio is not None:
        yield _of_ratio(_RATIO, ratio)
    elif shift:
        # With no natural zero, a gap is large or small beside the rows' own errors.
        size = abs(shift.value) / (measures.get("rmse", 1.0) or 1.0)
        fault = f"Predictions are too {'low' if shift.value > 0 else 'high'}"
        figures = f"the calibration intercept is {shift}"
        check = _Check(_INTERCEPT, figures, fault, shift.z(0), size, _LEAST_LEVEL, _OF_LEVEL)
        yield replace(_of_ratio(_RATIO, ratio), size=size) if ratio else check


def _of_ratio(name: str, ratio: Evidence, of_class: str = "") -> _Check:
    way = "above" if ratio.value > 1 else "below"
    fault = f"The actual total{of_class} is {percent(abs(ratio.value - 1))} {way} the predicted one"
    figures = f"actual over expected{of_class} is {ratio}"
    size = abs(log(max(ratio.value, 1e-3)))
    return _Check(name, figures, fault, ratio.z_of_ratio(), size, _LEAST_LEVEL, _OF_LEVEL)


def _slopes(measures: Measures) -> Iterator[_Check]:
    if slope := Evidence.of(measures, _SLOPE):
        fault = "Predictions are too " + ("extreme" if slope.value < 1 else "close to the average")
        figures, size = f"the calibration slope is {slope}", 1 - min(slope.value, 1 / slope.value)
        size = min(size, 1.0) if slope.value > 0 else 1.0
        # A sound fit shrinks its effects, and so has a slope a little over one.
        z = max(slope.z(1 + _LEAST_SLOPE), 0.0) if slope.value > 1 else slope.z(1)
        yield _Check(_SLOPE, figures, fault, z, size, _LEAST_SLOPE, _OF_SLOPE)
    elif surprise := Evidence.of(measures, SURPRISE):
        fault = "Probabilities are too " + ("extreme" if surprise.value > 1 else "close to even")
        figures = f"the log loss over what calibrated ones would give is {surprise}"
        size = 1 - min(surprise.value, 1 / surprise.value)
        yield _Check(SURPRISE, figures, fault, surprise.z_of_ratio(), size, 0.02, _OF_SLOPE)

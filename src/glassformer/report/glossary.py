"""The report's glossary."""

from glassformer.families.measures import MEANINGS
from glassformer.families.survival.family import Survival
from glassformer.model.model import AdditiveModel
from glassformer.report.facts import Facts

_WORDS = {
    "Term": "One feature's shape, or a pair's. Each is a table that adds a value to the score.",
    "Pair": "What two features add together, beyond their own shapes: an interaction.",
    "Intercept": "The score before any term is added. Each term is zero on average.",
    "Remainder": "The part of the score that a network gives and no table shows.",
    "Base rate": "The best one prediction for all rows, which uses no feature.",
    "Importance": "A term's mean absolute effect over the training rows.",
    "Band": "A 95% band shows how well the training rows pin an effect down. It should hold the "
    "true effect at about 95% of the values, not at all of them at once.",
    "p-value": "The chance of evidence this strong if the term had no effect, given the other "
    "terms. Small does not mean important, and large does not prove that there is no effect. "
    "Of 20 useless terms, about one will fall below 0.05.",
    "edf": "A term's effective degrees of freedom: about how many coefficients it uses. Near 0 it "
    "is shrunk away, 1 is a straight line or one contrast, and more is a curve or more levels.",
    "Reference": "The value that a term's other values are set against. Their bands are then "
    "those of the differences.",
    "Level": "One value of a categorical feature. A level that the fit never saw has no effect.",
    "Knot": "A value of a number at which its table has an entry. Between two knots the effect "
    "is a straight line or a step, and beyond the last it is flat, unless it is extrapolated.",
    "Special code": "A number that is no quantity, such as -7 for no record. It has its own value.",
    "Monotone": "Made only to rise, or only to fall.",
    "Held out": "Not among the rows that were fitted, and so able to test the fit.",
    "95% interval": "The range that a measure might have on other rows like these.",
    "Checksum": "A fingerprint of the model's file, which changes if anything in the model does.",
}
_HAZARDS = {
    "Hazard": "The rate of the event among the rows that have not yet had it.",
    "Censored": "Followed for some time with no event, so its time is known only to be longer.",
    "Proportional p": "The p-value for a hazard ratio that stays the same over time. If it is "
    "small, the ratio shown is an average over the follow-up.",
}
_AT_A_TIME = {
    "auc": "The chance that a row with the event by then was given a higher risk than one without.",
    "actual_risk": "The share of the rows with the event by then, allowing for censoring.",
    "expected_risk": "The mean of their predicted risks.",
}
_ROLES = {
    "exposure": "How much each row was at risk, such as its years. Predictions are per unit of it.",
    "counts": "How many rows each line of the table stands for. Every figure is of those rows.",
    "strata": "Each level has its own baseline hazard, and rows are compared only within it.",
    "offset": "A known part of the score, which is added and not fitted.",
}


def glossary(model: AdditiveModel) -> Facts:
    family, link = model.family, model.family.link
    words = {
        "Score": f"The sum of the intercept and the terms. For the prediction: {link.formula}.",
        "Effect": f"{link.units} They describe the model, not cause and effect. "
        "Correlated features share the credit.",
    }
    if link.ratio is not None:
        words[link.ratio.capitalize()] = "An effect as a multiplier: 1.2 is 20% more."
    words |= _WORDS | (_HAZARDS if isinstance(family, Survival) else {})
    roles = model.schema.roles.given()
    words |= {role.capitalize(): line for role, line in _ROLES.items() if role in roles}
    if model.intervals is not None:
        words["Prediction interval"] = "The range that one new row's target should fall in."
    meanings = MEANINGS | _AT_A_TIME if isinstance(family, Survival) else MEANINGS
    return [*words.items(), *((each.title, meanings[each.name]) for each in family.measures)]

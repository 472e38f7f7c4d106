from glassformer.model.uncertainty import Uncertainty

OPTIMISTIC = ""


def assess_steps(steps, family, sample):
    return [Uncertainty()] * len(steps.design.parts)

"""What a model that was saved before histories were kept still tells of its own."""

from collections.abc import Iterator

from glassformer.model.history import UNRECORDED, Step, settings_text, spelled
from glassformer.model.model import AdditiveModel, Description

_UNKNOWN = (
    "The model was saved with no history. The rows of its fit, the order of the steps above and "
    "any other steps, such as `combine`, are not known."
)


def old_history(model: AdditiveModel, description: Description) -> Iterator[Step]:
    settings = settings_text(description.parameters, spelled)
    yield Step("fit", model=description.estimator, settings=settings, version=description.release)
    if (cost := model.distillation) and cost.simplified:
        yield Step("simplify", rows=cost.rows)
    for edit in model.edits:
        yield Step(edit.action.split()[0], str(model.terms[edit.position].name))
    yield Step(UNRECORDED, note=_UNKNOWN)

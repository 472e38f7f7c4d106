"""Opening a model file."""

import os
from dataclasses import fields, replace

from glassformer.common.messages import quote
from glassformer.estimators.base import AdditiveEstimator
from glassformer.estimators.gamformer import GAMformerClassifier, GAMformerRegressor
from glassformer.estimators.namformer import NAMformerClassifier, NAMformerRegressor
from glassformer.estimators.survival import GAMformerSurvival, NAMformerSurvival
from glassformer.model_file.migrations import MODEL
from glassformer.model_file.model import restore_model
from glassformer.model_file.parameters import restore_parameter
from glassformer.storage.archive import UnknownPart

_ESTIMATORS: dict[str, type[AdditiveEstimator]] = {
    kind.__name__: kind
    for kind in (
        NAMformerRegressor,
        NAMformerClassifier,
        GAMformerRegressor,
        GAMformerClassifier,
        NAMformerSurvival,
        GAMformerSurvival,
    )
}


def load(path: str | os.PathLike[str], device: str = "cpu") -> AdditiveEstimator:
    """Open a file that `save` wrote, as the fitted estimator that it came from.

    The file holds only arrays and JSON, so opening it runs no code. One that is damaged, foreign
    or from a newer version raises a ValueError that says which.

    Parameters
    ----------
    path : path
        A model file, from this release or an earlier one.
    device : str, default "cpu"
        Where the model's remainder, if it has one, is scored: "cpu", "cuda", "mps" or "auto".

    Returns
    -------
    estimator
        Fitted, and of the class that was saved.

    Examples
    --------
    >>> classifier.save("credit.glass")
    >>> gf.load("credit.glass").classes_.tolist()
    ['bad', 'good']
    """
    with MODEL.reading_with_checksum(path) as (content, arrays, checksum):
        model, description = restore_model(content, arrays, device)
        if description.estimator not in _ESTIMATORS:
            raise UnknownPart(f"the estimator {quote(description.estimator)}")
        kind = _ESTIMATORS[description.estimator]
        if unknown := sorted(description.parameters.keys() - {f.name for f in fields(kind)}):
            raise UnknownPart(f"a parameter {quote(unknown[0])}")
        if not isinstance(model.family, kind._families):
            raise ValueError("its family does not suit its estimator")
        parameters = {name: restore_parameter(x) for name, x in description.parameters.items()}
        parameters["device"] = device
        estimator = kind(**parameters)
        estimator._model, estimator._file_checksum = model, checksum
        estimator._description = replace(estimator._describe(), release=description.release)
    return estimator

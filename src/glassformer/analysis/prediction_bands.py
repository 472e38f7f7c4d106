"""The bands of rows' predictions, as a frame."""

import pandas as pd

from glassformer.data.grid.rows import NewRows
from glassformer.families.classification import Binary
from glassformer.families.limits import banded_labels
from glassformer.model.model import AdditiveModel
from glassformer.model.prediction_bands import band_limits

_ENDS = ["lower", "upper"]


def band_frame(model: AdditiveModel, rows: NewRows, level: float) -> pd.DataFrame:
    """Classes are sorted, as `classes_` are. Two have one band: that of the second."""
    limits = band_limits(model, level, rows.values, rows.offset, rows.exposure)
    family, index = model.family, rows.frame.index
    if (labels := banded_labels(family)) is None:
        is_reversed = isinstance(family, Binary) and family.classes.argsort()[0] == 1
        return pd.DataFrame(1 - limits[:, 0, ::-1] if is_reversed else limits[:, 0], index, _ENDS)
    order = labels.argsort()
    columns = pd.MultiIndex.from_product([labels[order], _ENDS], names=["class", None])
    return pd.DataFrame(limits[:, order].reshape(len(limits), len(columns)), index, columns)

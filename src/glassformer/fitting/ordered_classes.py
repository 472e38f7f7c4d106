"""Reading a target whose classes have an order."""

import traceback
from collections.abc import Mapping, Set
from dataclasses import replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

from glassformer.common.errors import InputError
from glassformer.common.messages import listing, quote, warn
from glassformer.data.frames.columns import cell_text
from glassformer.data.frames.frame import Frame
from glassformer.data.grid.rows import Labelled, name_of
from glassformer.data.schema.schema import Roles
from glassformer.data.spelling.levels import UNSEEN, LevelIndex
from glassformer.data.spelling.numbers import plain_number
from glassformer.families.base import Family
from glassformer.families.classification import Classes, classification_family
from glassformer.families.ordinal import Ordinal
from glassformer.fitting.problem import read_classes


def given_order(ordinal: Any) -> list[Any] | None:
    """The classes that an `ordinal` argument lists, or None if it is a plain True or False."""
    if isinstance(ordinal, bool | np.bool_):
        return None
    if isinstance(ordinal, Mapping | Set) or np.ndim(np.array(ordinal, dtype=object)) != 1:
        raise InputError(
            "`ordinal` must be True, False or a list of the classes from lowest to highest, "
            f"not {quote(ordinal)}."
        )
    return np.array(ordinal, dtype=object).tolist()


def read_ordered_classes(
    order: list[Any] | None, frame: Frame, y: Any, sample_weight: Any, roles: Roles
) -> tuple[Labelled, Family]:
    """The reader for ordered classes. With no `order`, the target itself must show it."""
    rows, unordered = read_classes(
        frame, y, sample_weight, replace(roles, offset=None), order or ()
    )
    assert isinstance(unordered, Classes)
    target = "the target" + ("" if name_of(y) is None else f" {quote(name_of(y))}")
    labels = list(unordered.labels)
    if order is not None and _are_numbered_by_sklearn(labels, order):
        order = [sorted(order).index(label) for label in order]
    if order is None:
        _refuse_numbered_words(target)
    in_order = _declared_order(y) or _natural_order(labels, target) if order is None else order
    codes = _codes(in_order, labels, target)
    if order is not None and (absent := np.flatnonzero(codes == UNSEEN).tolist()):
        unseen = listing([order[k] for k in absent])
        warn(f"`ordinal` lists {unseen}, which {target} never holds. The model has no such class.")
    codes = codes[codes != UNSEEN]
    classes = unordered.classes[codes]
    family = Ordinal.of(classes) if len(classes) > 2 else classification_family(classes)
    return replace(rows, y=codes.argsort()[rows.y]), family


def _are_numbered_by_sklearn(labels: list[Any], order: list[Any]) -> bool:
    """`cross_val_predict` and the ensembles pass each label's place among the sorted ones.

    Only the caller tells those from a user's own 0, 1 and 2, which would run from the lowest.
    """
    places = set(range(len(order)))
    if not (len(order) - 1 in labels and places >= set(labels)) or set(order) >= set(labels):
        return False
    return any(
        frame.f_globals.get("__name__", "").startswith("sklearn.ensemble.")
        or (frame.f_code.co_name == "_fit_and_predict" and frame.f_locals["method"] != "predict")
        for frame, _ in traceback.walk_stack(None)
    )


def _refuse_numbered_words(target: str) -> None:
    """`cross_val_predict` numbers even an ordered categorical by the alphabet."""
    for frame, _ in traceback.walk_stack(None):
        if frame.f_code.co_name == "cross_val_predict" and "le" in frame.f_locals:
            _natural_order(frame.f_locals["le"].classes_.tolist(), target)


def _declared_order(y: Any) -> list[Any]:
    """The levels of an ordered categorical or an Enum."""
    native = pd.Series(y) if isinstance(y, pd.Categorical | pd.CategoricalIndex) else y
    series = nw.from_native(native, pass_through=True, series_only=True)
    if not isinstance(series, nw.Series) or not nw.is_ordered_categorical(series):
        return []
    return series.cat.get_categories().to_list()


def _natural_order(labels: list[Any], target: str) -> list[Any]:
    """Numbers have one. The alphabet's would put "high" below "low"."""
    numbers = [plain_number(x) if isinstance(x, str) else x for x in labels]
    if None not in numbers:
        return [labels[k] for k in np.argsort(np.array(numbers))]
    if len(labels) == 2:  # either order gives the same probabilities
        return labels
    raise InputError(
        f"The classes of {target} are words ({listing(labels)}), so their order is not known. "
        "List them from lowest to highest in `ordinal` (--ordinal low,middle,high)."
    )


def _codes(order: list[Any], labels: list[Any], target: str) -> np.ndarray:
    """The position among the labels of each class in the order, which must name them all once."""
    index = LevelIndex(labels, range(len(labels)))
    codes = np.array([index.code(cell_text(label)) for label in order], dtype=np.intp)
    mentions = np.bincount(codes[codes != UNSEEN], minlength=len(labels))
    if missing := [labels[k] for k in np.flatnonzero(mentions == 0)]:
        raise InputError(
            f"The order in `ordinal` lacks {listing(missing)}, which {target} holds. "
            "List every class, from lowest to highest."
        )
    if mentions.max() > 1:
        raise InputError(f"`ordinal` lists {quote(labels[mentions.argmax()])} more than once.")
    return codes

"""Reading the target, the weights, and the columns in a role."""

import unicodedata
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from glassformer.common.errors import InputError
from glassformer.common.messages import counted, listing, quote, warn
from glassformer.data.frames.columns import Notation, Text, as_text, cell_text, from_numpy
from glassformer.data.frames.frame import Frame
from glassformer.data.frames.limits import MAX_CLASSES
from glassformer.data.frames.names import Name
from glassformer.data.frames.tally import row_number
from glassformer.data.schema.kinds import find_quantity
from glassformer.data.spelling.levels import (
    UNSEEN,
    LevelIndex,
    alike_levels,
    find_levels,
    in_one_case,
    missing_classes,
)
from glassformer.data.spelling.quantities import check_all_read, first_unread, parse_quantity


def read_labels(y: Any, n_rows: int, declared: Sequence[Any] = ()) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, as they were given, and each row's position among them.

    Spellings that differ only in case are one class, unless y's type or `declared` lists them.
    """
    labels = _labels(y, n_rows)
    codes, distinct = pd.factorize(labels)
    _check_discrete(distinct)
    _check_no_marker(distinct, codes)
    if len(distinct) > MAX_CLASSES:
        raise InputError(
            f"The target has {len(distinct):,} classes, over the limit of {MAX_CLASSES}. "
            "If it is continuous, use a regressor."
        )
    classes, order = np.unique(_spelled_alike(distinct).astype(labels.dtype), return_inverse=True)
    if classes.dtype.kind not in "OU" or _declares_classes(y) or alike_levels(declared):
        return classes, order[codes]
    if alike := alike_levels(classes.tolist()):
        warn(
            "The target has spellings that differ only in letter case, and they are read as one "
            "class. To keep them apart, give it a categorical type.",
            f"They are {listing(alike)}.",
        )
    joined, codes = in_one_case(classes.tolist(), order[codes])
    return np.array(joined, classes.dtype), codes


def _declares_classes(y: Any) -> bool:
    """By a categorical type, in pandas, Polars or Arrow."""
    kind = str(getattr(y, "dtype", getattr(y, "type", ""))).lower()
    return kind.startswith(("categor", "enum", "dictionary"))


def _spelled_alike(labels: np.ndarray) -> np.ndarray:
    """A word that comes with its accents both composed and not is one class."""
    if labels.dtype.kind not in "OU":
        return labels
    composed = [unicodedata.normalize("NFC", label) for label in labels.tolist()]
    is_shared = pd.Index(composed).duplicated(keep=False)
    return np.where(is_shared, np.array(composed, object), labels)


def code_labels(y: Any, classes: np.ndarray) -> np.ndarray:
    """Each label's position in ``classes``. 1, 1.0 and "1" are the same label."""
    rows, distinct = pd.factorize(_labels(y, None))
    index = LevelIndex(classes.tolist(), range(len(classes)))
    words = [cell_text(label) for label in distinct.tolist()]
    codes = np.array([max(index.code(w), index.code(w.strip())) for w in words], dtype=np.intp)
    if (codes == UNSEEN).any():
        raise InputError(
            f"The target holds {listing(distinct[codes == UNSEEN].tolist())}, "
            f"but the model's classes are {listing(classes.tolist(), most=12)}."
        )
    return codes[rows]


def as_classes(y: Any, classes: np.ndarray) -> Any:
    """Words in the spelling of their classes. Any other label stays as it is."""
    if classes.dtype.kind not in "OU":
        return y
    rows, distinct = pd.factorize(_labels(y, None))
    index = LevelIndex(classes.tolist(), range(len(classes)))
    codes = [index.code(cell_text(label)) for label in distinct]
    known = [x if k == UNSEEN else classes[k] for k, x in zip(codes, distinct, strict=True)]
    return np.array(known, dtype=object)[rows]


def read_target(y: Any, n_rows: int) -> np.ndarray:
    return _finite_numbers(_target_vector(y, n_rows), "The target")


def read_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(n_rows)
    given = _as_array(sample_weight)
    if given.shape not in ((), (n_rows,)):
        raise InputError(f"sample_weight has shape {given.shape}, but X has {n_rows:,} rows.")
    weights = _finite_numbers(np.broadcast_to(given, n_rows), "sample_weight")
    if (weights < 0).any():
        raise InputError(f"sample_weight is negative in {where_in(weights < 0)}.")
    if not weights.any():
        raise InputError("Every sample weight is zero, so no row is left.")
    return weights


def role_numbers(frame: Frame, name: Name) -> np.ndarray:
    """An exposure or an offset. At predict, pass the table that ``Schema.align`` gives."""
    column = frame.column(name)
    parsed = parse_quantity(column, "number", frame.notation, name)
    check_all_read(parsed, column, "number", name)
    return _checked_finite(parsed.values, f"Column {quote(name)}")


def role_order(frame: Frame, name: Name) -> np.ndarray:
    """Numbers that put the rows in order of time."""
    column = frame.column(name)
    found = find_quantity(
        name, Text(column.cells) if isinstance(column, Text) else column, frame.notation
    )
    parsed = found[1] if found else parse_quantity(column, "number", frame.notation, name)
    if parsed.unread.any():
        raise InputError(
            f"Column {quote(name)} should hold dates or numbers, "
            f"but has {first_unread(parsed, column)}."
        )
    return _checked_finite(parsed.values, f"Column {quote(name)}")


def role_groups(frame: Frame, name: Name) -> tuple[np.ndarray, list[Any]]:
    """Each row's group, and the groups' labels in order. Missing is the last, labelled None."""
    levels, codes = find_levels(as_text(frame.column(name)), frame.notation)
    if (codes < 0).any():
        return np.where(codes < 0, len(levels), codes), [*levels, None]
    return codes, list(levels)


def _as_array(values: Any) -> np.ndarray:
    if isinstance(values, list | tuple):
        # NumPy would turn a NaN among words into the word "nan".
        objects = np.asarray(values, dtype=object)
        is_uniform = len({type(value) for value in objects.flat}) == 1
        return np.asarray(values) if is_uniform and np.isscalar(objects.flat[0]) else objects
    import narwhals as nw  # slow to import, and files need none

    native = nw.from_native(values, pass_through=True, allow_series=True)
    return native.to_numpy() if isinstance(native, nw.Series | nw.DataFrame) else np.asarray(values)


def _target_vector(y: Any, n_rows: int | None) -> np.ndarray:
    if y is None:
        raise InputError("This estimator requires y to be passed, but the target y is None.")
    values = np.asarray(y) if isinstance(y, pd.Series | pd.DataFrame) else _as_array(y)
    if values.ndim == 2 and values.shape[1] == 1:
        _warn_of_column_vector()
        values = values[:, 0]
    if values.ndim != 1:
        raise InputError(f"y should be a 1d array, but its shape is {values.shape}.")
    if n_rows is not None and len(values) != n_rows:
        raise InputError(f"X has {counted(n_rows, 'row')}, but y has {len(values):,}.")
    if values.dtype.kind == "c":
        raise InputError("Complex data not supported in the target.")
    return values


def _warn_of_column_vector() -> None:
    from sklearn.exceptions import DataConversionWarning

    message = "A column-vector y was passed when a 1d array was expected. Pass y.ravel() instead."
    warnings.warn(message, DataConversionWarning, stacklevel=5)


def _labels(y: Any, n_rows: int | None) -> np.ndarray:
    labels = _target_vector(y, n_rows)
    if (missing := pd.isna(labels)).any():
        raise InputError(f"The target is missing (NaN) in {where_in(missing)}.")
    if labels.dtype.kind in "biufU":
        return labels
    holds = pd.api.types.infer_dtype(labels, skipna=False)
    if holds == "string":
        return labels.astype(object)
    if holds in ("boolean", "integer", "floating", "mixed-integer-float"):
        return np.array(labels.tolist())
    raise InputError(
        f"Unknown label type: {holds}. Labels must be all text, all booleans or all whole numbers."
    )


def _check_no_marker(labels: np.ndarray, codes: np.ndarray) -> None:
    words = [label.strip() for label in labels.tolist()] if labels.dtype.kind in "OU" else []
    if markers := missing_classes(words):
        missing = np.array([word in markers for word in words])[codes]
        raise InputError(
            f"The target is missing ({listing(sorted(markers))}) in {where_in(missing)}."
        )


def _check_discrete(labels: np.ndarray) -> None:
    if labels.dtype.kind != "f":
        return
    if np.isinf(labels).any():
        raise InputError("The target is infinite in some rows.")
    if (fractions := labels[np.trunc(labels) != labels]).size:
        raise InputError(
            f"The target is continuous (it holds {fractions[0]:g}), and a classifier needs "
            "classes. Use a regressor."
        )


def _finite_numbers(values: np.ndarray, what: str) -> np.ndarray:
    column = from_numpy(values)
    parsed = parse_quantity(column, "number", Notation(), what)
    if parsed.unread.any():
        raise InputError(f"{what} must hold numbers, but has {first_unread(parsed, column)}.")
    return _checked_finite(parsed.values, what)


def _checked_finite(values: np.ndarray, what: str) -> np.ndarray:
    """A copy, so that the caller's data is never written to."""
    if np.isnan(values).any():
        raise InputError(f"{what} is missing (NaN) in {where_in(np.isnan(values))}.")
    if np.isinf(values).any():
        raise InputError(f"{what} is infinite in {where_in(np.isinf(values))}.")
    return values.copy()


def where_in(rows: np.ndarray) -> str:
    return f"{counted(int(rows.sum()), 'row')}, first in row {row_number(int(rows.argmax())):,}"

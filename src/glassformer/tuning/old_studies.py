"""Upgrading a study from format 1, which releases 0.1 and 0.2 wrote."""

import hashlib
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, product
from typing import Any

import numpy as np
import pandas as pd

from glassformer.data.frames.columns import Text, as_text
from glassformer.data.frames.frame import Frame
from glassformer.data.grid.sample import Sample
from glassformer.data.schema.feature import Feature, quantity_feature
from glassformer.data.schema.kinds import find_quantity
from glassformer.data.schema.survival import ENTRY, EVENT, TIME, read_times, survival_columns
from glassformer.data.schema.targets import read_weights
from glassformer.data.spelling.levels import Level, find_levels
from glassformer.methods.namformer.settings import WIDE_TOKENS, Transformer
from glassformer.tuning.fingerprint import Given

Json = dict[str, Any]
_MOST_READINGS = 256


def from_1_to_2(content: Json, today: Json, given: Given) -> Json:
    """`today` is what a new study of these rows would record.

    Version 1 recorded its rows and knots as a fit had read them. Today's record takes their place
    only if the rows are the same, so that other data is still refused.
    """
    made_for, trials = dict(content["made_for"]), content["trials"]
    if any(made_for["data"] == _digest(given.frame, sample) for sample in _readings(given)):
        made_for |= {name: today.get(name) for name in ("data", "knots") if name in made_for}
    made_for["family"] = re.sub(r"n_classes=\d+", "", made_for["family"])
    if "token_width" not in made_for:  # release 0.1 had only wide tokens, and no setting for them
        is_default = {name: today[name] == getattr(Transformer, name) for name in WIDE_TOKENS}
        made_for |= {k: today[k] if is_default[k] else wide for k, wide in WIDE_TOKENS.items()}
        trials = [trial | {"changes": WIDE_TOKENS | trial["changes"]} for trial in trials]
    return content | {"made_for": made_for, "trials": trials}


def _readings(given: Given) -> Iterator[Sample]:
    """The samples that version 1 may have seen. It read codes as numbers, unless told not to."""
    frame, sample, choices = given.frame, given.sample, []
    if sample.target.value.ndim == 2:
        sample = replace(sample, target=replace(sample.target, value=_unrounded_times(given)))
    for feature, values in zip(sample.features, sample.values.T, strict=True):
        choices.append([(feature, values)])
        column = frame.column(feature.column)
        if feature.kind != "levels" or feature.transform or not isinstance(column, Text):
            continue
        if found := find_quantity(feature.name, column, frame.notation):
            number = quantity_feature(feature.name, *found, column, frame.notation)
            choices[-1].append((number, found[1].values))
    for chosen in islice(product(*choices), _MOST_READINGS):
        features, columns = zip(*chosen, strict=True)
        yield replace(sample, features=features, values=np.column_stack(columns))


def _unrounded_times(given: Given) -> np.ndarray:
    value, y = given.sample.target.value.copy(), survival_columns(given.y)
    time = read_times(y, y.names[0])[read_weights(given.sample_weight, y.n_rows) > 0]
    value[:, TIME] = time
    if given.roles.entry is not None:
        entry = read_times(given.frame, given.roles.entry)
        is_instant = (entry == time) & (value[:, EVENT] > 0)
        value[:, ENTRY] = np.where(is_instant, np.nextafter(time, -1), entry)
    return value


def _digest(frame: Frame, sample: Sample) -> str:
    values, spelled, target = sample.values.copy(order="C"), [], sample.target
    for feature, column in zip(sample.features, values.T, strict=True):
        levels: tuple[Level, ...] = ()
        pooled: tuple[Level, ...] = ()
        if feature.kind == "levels":
            is_known = ~np.isnan(column)
            cells = _cells(frame, feature, np.nan_to_num(column))[is_known]
            column[is_known], levels, pooled = _coded(cells, feature.unheld)
        spelled.append(
            f"Feature(name={feature.name!a}, kind={feature.kind!a}, levels={levels!a}, "
            f"special={feature.special!a}, has_missing={feature.has_missing!a}, pooled={pooled!a}, "
            f"has_stray_text={feature.has_stray_text!a}, habit={feature.written_as!a})"
        )
    digest = hashlib.sha256(f"features({', '.join(spelled)}{',' * (len(spelled) == 1)})".encode())
    arrays = {"values": values, "target": target.value, "weight": target.weight}
    roles = {"groups": target.groups, "time": sample.time, "exposure": target.exposure}
    for name, array in (arrays | {"offset": target.offset} | roles | {"settled": None}).items():
        digest.update(name.encode() + (b"None" if array is None else array.tobytes()))
    return digest.hexdigest()


def _cells(frame: Frame, feature: Feature, codes: np.ndarray) -> np.ndarray:
    """Each row's own level, in its own letter case."""
    if feature.transform is not None:
        return np.array(feature.levels, object)[codes.astype(int)]
    text = as_text(frame.column(feature.column))
    levels, rows = find_levels(text, frame.notation)
    if isinstance(levels[0], str):
        words, rows = text.distinct
        levels = [unicodedata.normalize("NFC", w).replace("\xa0", " ") for w in words.to_pylist()]
    return np.array(levels, object)[rows]


def _coded(cells: np.ndarray, unheld: tuple[Level, ...]) -> tuple[np.ndarray, tuple, tuple]:
    """The rows' codes, the levels that those stand for, and the levels in the last one's pool."""
    every = pd.Index(sorted({*cells, *unheld}, key=lambda x: (isinstance(x, str), x)), object)
    codes = every.get_indexer(pd.Index(cells, object))
    counts = np.bincount(codes, minlength=len(every))
    kept = counts >= 3
    kept[np.argsort(-counts, kind="stable")[255:]] = False
    if len(every) <= 64 or (~kept).sum() < 2:
        return codes, tuple(every), ()
    pool = "(other)"
    while pool in every:
        pool = f"({pool})"
    codes = np.where(kept, kept.cumsum() - 1, kept.sum())[codes]
    return codes, (*every[kept], pool), tuple(every[~kept])

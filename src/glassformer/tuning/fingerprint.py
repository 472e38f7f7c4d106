"""What a study knows its rows by. The same rows must give the same text in every release.

So features are spelled, and levels ordered and pooled, as release 0.1 did it.
"""

import hashlib
from typing import Any

import numpy as np

from glassformer.data.grid.sample import Sample
from glassformer.data.schema.feature import Feature
from glassformer.data.schema.levels import pool_label

_NEVER_POOLED, _FEWEST_ROWS, _MOST_ALONE = 64, 3, 255


def fingerprint(sample: Sample) -> str:
    values, features, target = sample.values.copy(order="C"), [], sample.target
    for feature, column in zip(sample.features, values.T, strict=True):
        levels, pooled = _recode(feature, column) if feature.levels else ((), ())
        features.append(_spelled(feature, levels, pooled))
    digest = hashlib.sha256(f"features({', '.join(features)}{',' * (len(features) == 1)})".encode())
    arrays = {"values": values, "target": target.value, "weight": target.weight}
    optional = {"groups": target.groups, "time": sample.time, "exposure": target.exposure}
    for name, array in (arrays | {"offset": target.offset} | optional | {"settled": None}).items():
        digest.update(name.encode())
        digest.update(b"None" if array is None else np.ascontiguousarray(array).data)
    return digest.hexdigest()


def _recode(feature: Feature, column: np.ndarray) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    """Change the column's codes in place. Give the levels that they now stand for, and the pool."""
    alone = feature.levels[:-1] if feature.pooled else feature.levels
    every = sorted(alone + feature.pooled, key=lambda level: (isinstance(level, str), level))
    place = {level: at for at, level in enumerate(every)}
    places, is_known = [place[level] for level in alone], column >= 0
    codes, counts = column[is_known].astype(int), np.zeros(len(every), int)
    counts[places] = np.bincount(codes, minlength=len(alone))[: len(alone)]
    kept = _stand_alone(counts)
    new_codes = np.where(kept, kept.cumsum() - 1, kept.sum())
    column[is_known] = np.append(new_codes[places], kept.sum())[codes]
    levels, pooled = (tuple(every[k] for k in np.flatnonzero(side)) for side in (kept, ~kept))
    return (*levels, pool_label(every)) if pooled else levels, pooled


def _stand_alone(counts: np.ndarray) -> np.ndarray:
    kept = counts >= _FEWEST_ROWS
    kept[np.argsort(-counts, kind="stable")[_MOST_ALONE:]] = False
    return kept if len(counts) > _NEVER_POOLED and (~kept).sum() > 1 else np.ones_like(kept)


def _spelled(feature: Feature, levels: tuple[Any, ...], pooled: tuple[Any, ...]) -> str:
    return (
        f"Feature(name={feature.name!a}, kind={feature.kind!a}, levels={levels!a}, "
        f"special={feature.special!a}, has_missing={feature.has_missing!a}, pooled={pooled!a}, "
        f"has_stray_text={feature.has_stray_text!a}, habit={feature.written_as!a})"
    )

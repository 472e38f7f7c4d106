"""A fingerprint of a study's rows, which must be the same in every release."""

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from glassformer.data.frames.columns import as_text
from glassformer.data.frames.frame import Frame
from glassformer.data.grid.sample import Sample
from glassformer.data.schema.feature import Feature
from glassformer.data.schema.schema import Roles


@dataclass(frozen=True, eq=False)
class Given:
    """A search's rows. `frame` and `sample` lack those with no weight, and `y` has them all."""

    frame: Frame
    sample: Sample
    y: Any
    sample_weight: Any
    roles: Roles


def fingerprint(given: Given) -> str:
    """Levels count as their cells are written, however a fit then merges, pools or orders them."""
    digest, frame, sample, target = hashlib.sha256(), given.frame, given.sample, given.sample.target
    for feature, values in zip(sample.features, sample.values.T, strict=True):
        digest.update(ascii((feature.name, feature.kind, feature.special)).encode())
        is_written = feature.kind == "levels" and feature.transform is None
        digest.update(_words(frame, feature, values) if is_written else values.tobytes())
    roles = target.offset, target.exposure, target.groups, sample.time
    for array in (target.value, target.weight, *roles):
        digest.update(b"None" if array is None else array.tobytes())
    return digest.hexdigest()


def _words(frame: Frame, feature: Feature, values: np.ndarray) -> bytes:
    words, rows = as_text(frame.column(feature.column)).distinct
    codes, present = pd.factorize(np.where(np.isnan(values), -1, rows))
    spelled = [None if at < 0 else words[at].as_py() for at in present.tolist()]
    return ascii(spelled).encode() + codes.astype(np.int64).tobytes()

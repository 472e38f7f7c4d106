"""A Dask frame, its target and its weights, as a source of chunks."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from glassformer.common.errors import InputError
from glassformer.common.messages import counted
from glassformer.data.frames.frame import as_frame
from glassformer.data.frames.sources import Chunk, Piece, Source

_CHUNK_CELLS = 2_500_000


def is_partitioned(X: Any) -> bool:
    """Whether X is a Dask frame. Whoever holds one has imported Dask already."""
    dask_frames = sys.modules.get("dask.dataframe")
    return dask_frames is not None and isinstance(X, dask_frames.DataFrame)


def dask_source(X: Any, y: Any, sample_weight: Any) -> Source:
    """y and the weights are split as X is, or else are in memory and matched by position."""
    import dask
    import dask.dataframe as dd

    given = {"y": y, "sample_weight": sample_weight}
    lazy = {name: x for name, x in given.items() if isinstance(x, dd.Series | dd.DataFrame)}
    for name, each in lazy.items():
        if each.npartitions != X.npartitions:
            raise InputError(
                f"X has {counted(X.npartitions, 'partition')}, but {name} has "
                f"{each.npartitions:,}. Take both from one Dask frame."
            )
    # In one graph, so that whatever they come from is worked out once, in one order.
    together = X.map_partitions(
        _together, *lazy.values(), meta=X._meta, enforce_metadata=False, align_dataframes=False
    )
    held = _split_like(X, {k: x for k, x in given.items() if k not in lazy and x is not None})
    pieces = [
        Piece(f"partition {k}", dask.delayed(_by_name)(part, tuple(lazy), held[k]))
        for k, part in enumerate(together.to_delayed())
    ]
    names = (getattr(each, "name", None) for each in given.values())
    return Source(
        pieces, _chunks, *(x if isinstance(x, str | int) and x != "" else None for x in names)
    )


def _together(*parts: Any) -> tuple:
    return parts


def _by_name(parts: tuple, names: tuple[str, ...], held: dict[str, Any]) -> dict[str, Any]:
    return dict(zip(("X", *names), parts, strict=True)) | held


def _split_like(X: Any, arrays: dict[str, Any]) -> list[dict[str, Any]]:
    if not arrays:
        return [{}] * X.npartitions
    sizes = X.map_partitions(len).compute().to_numpy()
    found: list[dict[str, Any]] = [{} for _ in sizes]
    for name, given in arrays.items():
        if not np.ndim(given):
            given = np.full(sizes.sum(), given)
        whole = pd.DataFrame(given) if np.ndim(given) == 2 else pd.Series(given)
        if len(whole) != sizes.sum():
            raise InputError(f"X has {counted(sizes.sum(), 'row')}, but {name} has {len(whole):,}.")
        for own, end, size in zip(found, sizes.cumsum(), sizes, strict=True):
            own[name] = whole.iloc[end - size : end].set_axis(
                pd.RangeIndex(size, name=_BY_POSITION)
            )
    return found


_BY_POSITION = "matched by position"


def _chunks(parts: dict[str, Any]) -> Iterator[Chunk]:
    X, others = parts["X"], [parts.get(name) for name in ("y", "sample_weight")]
    for name, each in parts.items():
        is_matched = each.index.name == _BY_POSITION or each.index.equals(X.index)
        if len(each) != len(X) or not is_matched:
            raise InputError(f"{name} has other rows than X. Take both from one Dask frame.")
    size = max(_CHUNK_CELLS // max(X.shape[1], 1), 1)
    for start in range(0, len(X), size):
        rows = slice(start, start + size)
        frame = replace(as_frame(X.iloc[rows]), index=pd.RangeIndex(len(X))[rows])
        yield Chunk(
            frame, *(None if x is None else x.iloc[rows].reset_index(drop=True) for x in others)
        )

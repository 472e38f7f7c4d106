"""A table in pieces, such as a folder's files or a Dask frame's partitions, and joining them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from glassformer.common.errors import InputError
from glassformer.common.messages import listing, quote
from glassformer.data.frames.columns import Column, Notation, Text, as_text, one_array, zone_of
from glassformer.data.frames.frame import Frame
from glassformer.data.frames.names import Name

_KINDS = {"b": "text", "M": "dates", "m": "durations"}  # truth values with gaps come as text


class Chunk(NamedTuple):
    """Some rows of a piece. The frame's index is their positions in it."""

    frame: Frame
    y: pd.Series | pd.DataFrame | None = None
    weight: pd.Series | None = None

    def take(self, rows: Any) -> "Chunk":
        others = (None if x is None else x.iloc[rows] for x in (self.y, self.weight))
        return Chunk(self.frame.take(rows), *others)


class Piece(NamedTuple):
    name: str
    origin: Any
    """What the reader is given. It may be one of Dask's delayed values."""


Reader = Callable[[Any], Iterable[Chunk]]


@dataclass(frozen=True, eq=False)
class Source:
    pieces: Sequence[Piece]
    read: Reader
    """It runs wherever Dask puts it, and gives no empty chunk."""
    target_name: Name | None = None
    weight_name: Name | None = None

    @property
    def names(self) -> list[str]:
        return [piece.name for piece in self.pieces]

    def changed(self, change: Callable[[Chunk], Chunk | None]) -> "Source":
        """With each chunk passed through `change`, which may leave none."""
        return replace(self, read=partial(_changed, self.read, change))

    def chunks(self) -> Iterator[tuple[str, Chunk]]:
        """One after another, in this process, each with its piece's name."""
        for name, origin in self.pieces:
            with naming(name):
                for chunk in self.read(origin.compute() if hasattr(origin, "dask") else origin):
                    yield name, chunk

    def gathered(self, most_rows: Callable[[int], int]) -> tuple[Chunk, bool]:
        """Its first rows, up to a limit that goes by the columns, and whether they are all."""
        found, layout, n_rows = list[Chunk](), None, 0
        for name, chunk in self.chunks():
            own = Layout.of(chunk.frame, name)
            layout = own if layout is None else layout + own
            found.append(chunk)
            if (n_rows := n_rows + chunk.frame.n_rows) > (most := most_rows(len(own.kinds))):
                found[-1] = chunk.take(slice(max(chunk.frame.n_rows - n_rows + most, 1)))
                return layout.joined(found), False
        if layout is None:
            raise InputError("The table has no rows, and at least 1 is required.")
        return layout.joined(found), True


@contextmanager
def naming(piece: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if piece in str(error):
            raise
        raise InputError(f"In {piece}: {error}") from error


@dataclass(frozen=True, eq=False)
class Layout:
    """What all pieces must agree on, with the first piece that showed each thing."""

    piece: str
    kinds: Mapping[Name, tuple[str, str] | None]
    """By column. None is for one that has held nothing."""
    notation: Notation
    notation_from: str

    @classmethod
    def of(cls, frame: Frame, piece: str) -> "Layout":
        if len(set(frame.names)) < len(frame.names):
            raise InputError(f"In {piece}: two columns have the same name. Rename one.")
        kinds = (kind and (kind, piece) for kind in map(_kind, frame.columns))
        return cls(piece, dict(zip(frame.names, kinds, strict=True)), frame.notation, piece)  # type: ignore[arg-type]

    def __add__(self, other: "Layout") -> "Layout":
        lacking = [name for name in self.kinds if name not in other.kinds]
        if (extra := [name for name in other.kinds if name not in self.kinds]) or lacking:
            faults = [f"lacks {listing(lacking)}"] * bool(lacking)
            faults += [f"has {listing(extra)} besides"] * bool(extra)
            raise InputError(
                f"The columns differ: beside {self.piece}, {other.piece} {' and '.join(faults)}."
            )
        for name, own in self.kinds.items():
            if own and (theirs := other.kinds[name]) and own[0] != theirs[0]:
                raise InputError(
                    f"Column {quote(name)} holds {own[0]} in {own[1]}, but {theirs[0]} in "
                    f"{theirs[1]}. Give it one type."
                )
        kinds = {name: own or other.kinds[name] for name, own in self.kinds.items()}
        surer = self._surer_of_the_mark(other)
        return Layout(self.piece, kinds, surer.notation, surer.notation_from)

    def conformed(self, chunk: Chunk) -> Chunk:
        """With the columns in this order, and with this notation."""
        frame, names = chunk.frame, tuple(self.kinds)
        columns = dict(zip(frame.names, frame.columns, strict=True))
        own = tuple(columns[name] for name in names)
        return chunk._replace(
            frame=replace(frame, names=names, columns=own, notation=self.notation)
        )

    def joined(self, chunks: Sequence[Chunk]) -> Chunk:
        frames, *others = zip(*map(self.conformed, chunks), strict=True)
        columns = zip(*(frame.columns for frame in frames), strict=True)
        n_rows = sum(frame.n_rows for frame in frames)
        frame = replace(
            frames[0],
            columns=tuple(map(joined_columns, columns)),
            n_rows=n_rows,
            index=pd.RangeIndex(1, n_rows + 1),
        )
        return Chunk(frame, *(_joined_series(each) for each in others))

    def _surer_of_the_mark(self, other: "Layout") -> "Layout":
        shown = [each for each in (self, other) if each.notation.decimal_from == "file"]
        if len(shown) == 2 and self.notation.decimal != other.notation.decimal:
            raise InputError(
                f"The decimal mark is {quote(self.notation.decimal)} in {self.notation_from}, but "
                f"{quote(other.notation.decimal)} in {other.notation_from}. Save them alike."
            )
        return shown[0] if shown else other if other.notation.decimal is None else self


def joined_columns(parts: Sequence[Column]) -> Column:
    """They are of one kind, but for any that hold nothing."""
    known = [part for part in parts if _kind(part)] or parts[:1]
    if texts := [part for part in known if isinstance(part, Text)]:
        cells = [one_array(as_text(part).cells).cast(pa.large_string()) for part in parts]
        order = max((text.order or () for text in texts), key=len) or None
        arranged = texts[0].arranged if len({text.arranged for text in texts}) == 1 else None
        is_declared = any(text.declared for text in texts)
        return Text(one_array(pa.chunked_array(cells)), is_declared, order, arranged)
    first = np.asarray(known[0])
    if first.dtype.kind == "b" and len(known) < len(parts):
        return joined_columns([as_text(part) for part in parts])
    blank = np.array("NaT", first.dtype.str) if first.dtype.kind in "Mm" else np.float32(np.nan)
    whole = np.concatenate([x if _kind(x) else np.full(len(x), blank) for x in parts])
    metadata = first.dtype.metadata
    return (
        whole
        if metadata is None
        else whole.view(np.dtype(whole.dtype.str, metadata=dict(metadata)))
    )


def _joined_series(parts: Sequence[Any]) -> Any:
    if parts[0] is None:
        return None
    whole = pd.concat(parts, ignore_index=True)
    lost_its_type = str(getattr(parts[0], "dtype", "")) == "category" != str(whole.dtypes)
    return whole.astype("category") if lost_its_type else whole


def _kind(column: Column) -> str | None:
    if isinstance(column, Text):
        return None if column.cells.null_count == len(column) else "text"
    if pd.isna(column).all():
        return None
    zone = zone_of(column)
    return _KINDS.get(column.dtype.kind, "numbers") + (f" in the zone {zone}" if zone else "")


def _changed(read: Reader, change: Callable[[Chunk], Chunk | None], origin: Any) -> Iterator[Chunk]:
    return (found for found in map(change, read(origin)) if found is not None)

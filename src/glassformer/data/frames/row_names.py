"""Naming the rows of a table in pieces, each by its piece and its number there."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from glassformer.partitions.arrays import collected

_ROWS_A_PIECE = 2**40


def row_ids(piece: int, positions: Any) -> np.ndarray:
    return piece * _ROWS_A_PIECE + np.asarray(positions, np.int64)


@dataclass(frozen=True)
class RowName:
    """It stands where a row's number would, in a message."""

    number: int
    piece: str

    @classmethod
    def of(cls, pieces: Sequence[str], row_id: int) -> "RowName":
        piece, position = divmod(row_id, _ROWS_A_PIECE)
        return cls(position + 1, pieces[piece])

    def __format__(self, _: str) -> str:
        return repr(self)

    def __repr__(self) -> str:
        return f"{self.number:,} of {self.piece}"


@dataclass(frozen=True, eq=False)
class RowNames:
    """It stands where a frame's index would."""

    pieces: Sequence[str]
    ids: Any

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: Any) -> "RowNames":
        return replace(self, ids=self.ids[rows])

    def __iter__(self) -> Iterator[RowName]:
        return (RowName.of(self.pieces, each) for each in collected(self.ids).tolist())

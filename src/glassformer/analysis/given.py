"""The rows given for evaluation, with their targets, whole or in chunks."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from glassformer.common.messages import quote, warn
from glassformer.data.frames.chunks import Chunks
from glassformer.data.frames.frame import Frame
from glassformer.data.grid.rows import Labelled
from glassformer.data.grid.sample import Target
from glassformer.data.schema.numbered import Numbered
from glassformer.data.schema.schema import Roles
from glassformer.data.schema.targets import role_groups
from glassformer.families.base import ScoredRows
from glassformer.families.batches import Shelf
from glassformer.model.model import AdditiveModel

Labeller = Callable[[Frame], Labelled]


@dataclass(frozen=True, eq=False)
class Part:
    """One chunk, as the model reads it. Its weights are on the scale that they were given in."""

    frame: Frame
    values: np.ndarray
    target: Target

    def scored(self, model: AdditiveModel) -> ScoredRows:
        return ScoredRows(model.family, self.target, model.score(self.values, self.target.offset))


@dataclass(frozen=True, eq=False)
class Given:
    model: AdditiveModel
    chunks: Chunks
    """Of only the rows that count, aligned with the model's schema."""
    label: Labeller
    """Gives a chunk its target and weights. Drift needs no target, so there it may be zeros."""
    outcomes: Callable[[Frame], Labelled | None] | None = None
    """For drift: those of a chunk's rows whose target is known, under the chunk's index."""

    @classmethod
    def of(cls, model: AdditiveModel, rows: Labelled, has_target: bool = True) -> "Given":
        frame = rows.frame
        index = pd.Index(frame.positions if isinstance(frame, Numbered) else range(frame.n_rows))
        rows = replace(rows, frame=replace(frame, index=index))
        chunks = Chunks(lambda: iter([rows.frame]), frame.n_rows)
        return cls(model, chunks, lambda _: rows, (lambda _: rows) if has_target else None)

    def parts(self, *, with_groups: bool = False) -> Iterator[Part]:
        schema = self.model.schema
        roles = (
            _roles_in(self.chunks.first, schema.roles) if with_groups else schema.roles.at_predict
        )

        def part(frame: Frame) -> Part:
            return Part(frame, schema.apply(frame), target_of(self.label(frame), roles))

        yield from self.chunks.results(part)
        pa.default_memory_pool().release_unused()  # the measures need the room that reading took

    @contextmanager
    def shelf(self) -> Iterator[Shelf]:
        """For what is kept of each row. The file has no name, so not even a kill leaves it."""
        if self.chunks.is_whole:
            yield Shelf()
        else:
            with tempfile.TemporaryFile() as file:
                yield Shelf(file)


def target_of(rows: Labelled, roles: Roles) -> Target:
    """With its groups, and with weights on the scale that they were given in."""
    target = rows.target(roles.at_predict)
    return grouped(replace(target, weight=target.weight * rows.weight.max()), rows.frame, roles)


def grouped(target: Target, frame: Frame, roles: Roles) -> Target:
    """A group is known by a hash of its name, so it is the same in every chunk."""
    if (groups := _roles_in(frame, roles).groups) is None:
        return target
    codes, labels = role_groups(frame, groups)
    names = np.array([str(label) for label in labels], dtype=object)
    return replace(target, groups=pd.util.hash_array(names, categorize=False)[codes])


def _roles_in(frame: Frame, roles: Roles) -> Roles:
    if roles.groups is None or roles.groups in frame.lookup:
        return roles
    warn(
        f"The groups {quote(roles.groups)} are not among these columns, so the intervals take "
        "the rows as independent, and may be too narrow."
    )
    return replace(roles, groups=None)

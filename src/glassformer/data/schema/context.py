"""Reading a chunk's numbers and dates as the whole column would have them read.

Whether 1,234 is a thousand, or 03/04 is in March, can depend on a cell far away. So each chunk
is given some context: the whole column's first cell of each kind that could matter.
"""

from dataclasses import replace
from functools import cache

import numpy as np
import pyarrow as pa

from glassformer.data.frames.chunks import Chunks
from glassformer.data.frames.columns import Notation, Text, as_text
from glassformer.data.frames.frame import Frame
from glassformer.data.schema.feature import Feature
from glassformer.data.schema.schema import Schema
from glassformer.data.spelling.dates import date_traits, plain_dates
from glassformer.data.spelling.missing import is_missing_quantity
from glassformer.data.spelling.numbers import PERCENT, leaves_no_doubt, number_traits, plain_numbers
from glassformer.data.spelling.quantities import missing_numbers


def with_context(chunks: Chunks, schema: Schema) -> Chunks:
    """The chunks, ready for the schema. The context is gathered when a chunk first needs it."""
    if chunks.is_whole:
        return chunks
    first = schema.align(chunks.first)
    features, notation = _quantities_in_text(first, schema), first.notation
    context = cache(lambda: _context(chunks, features, notation))

    def in_context(chunk: Frame) -> Frame:
        columns = list(chunk.columns)
        for j, feature in features.items():
            text = as_text(columns[j])
            alone = _standing_alone(text, feature, notation)
            columns[j] = replace(text, context=context().get(j)) if alone is None else alone
        return replace(chunk, columns=tuple(columns))

    return chunks.changed(in_context)


def _standing_alone(text: Text, feature: Feature, notation: Notation) -> Text | None:
    """The cells, if no other cell in their column could change how they are read."""
    if feature.kind == "date":
        return text if _is_plain(text, feature, notation) else None
    if notation.decimal != "." or feature.written_as == PERCENT:
        return None
    numbers = plain_numbers(text.cells, notation.decimal)
    is_sure = numbers is not None and leaves_no_doubt(text.cells)
    return replace(text, numbers=numbers) if is_sure else None


def _context(
    chunks: Chunks, features: dict[int, Feature], notation: Notation
) -> dict[int, pa.Array]:
    """A column that is plain throughout needs none."""
    doubtful = _not_plain(chunks, features, notation)
    context = dict.fromkeys(doubtful, pa.array([], pa.large_string()))
    for chunk in chunks if doubtful else ():
        for j, feature in doubtful.items():
            words, _ = replace(as_text(chunk.columns[j]), context=context[j]).distinct
            context[j] = _first_of_each_kind(words, feature, notation)
    return context


def _quantities_in_text(frame: Frame, schema: Schema) -> dict[int, Feature]:
    roles = schema.roles.at_predict.given().values()
    wanted = [
        *(feature.origin for feature in schema.features),
        *(Feature(name, "number") for name in roles),
    ]
    found = {frame.position(each.name): each for each in wanted if each.name in frame.lookup}
    return {
        j: feature
        for j, feature in found.items()
        if feature.kind in ("number", "date") and isinstance(frame.columns[j], Text)
    }


def _not_plain(
    chunks: Chunks, features: dict[int, Feature], notation: Notation
) -> dict[int, Feature]:
    found: dict[int, Feature] = {}
    for chunk in chunks if features else ():
        for j in features.keys() - found.keys():
            if not _is_plain(as_text(chunk.columns[j]), features[j], notation):
                found[j] = features[j]
    return found


def _is_plain(text: Text, feature: Feature, notation: Notation) -> bool:
    if feature.kind == "date":
        return plain_dates(text.cells, notation, feature.written_as) is not None
    return plain_numbers(text.cells, notation.decimal) is not None


def _first_of_each_kind(words: pa.Array, feature: Feature, notation: Notation) -> pa.Array:
    notation = feature.notation(notation)
    words = words.filter(~is_missing_quantity(words, notation.na))
    if not len(words):
        return words
    if feature.kind == "date":
        traits = date_traits(words, notation, feature.written_as)
    else:
        traits = number_traits(words, missing_numbers(notation), notation.limits)
    kinds = sum(trait.astype(np.int64) << bit for bit, trait in enumerate(traits))
    return words.take(np.sort(np.unique(kinds, return_index=True)[1]))

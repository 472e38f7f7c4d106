"""A chunk needs no context, since each new cell is read alone."""

from glassformer.data.frames.chunks import Chunks
from glassformer.data.schema.schema import Schema


def with_context(chunks: Chunks, schema: Schema) -> Chunks:
    return chunks

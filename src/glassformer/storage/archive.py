"""One safetensors file that holds arrays, versioned JSON and a checksum of both."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import IO, Any, TypeVar

import msgspec
import numpy as np
import safetensors
import safetensors.numpy

from glassformer.common.errors import InputError
from glassformer.common.memory import raise_if_out_of_memory
from glassformer.common.messages import one_line, quote
from glassformer.storage.atomic import replacing

Arrays = dict[str, np.ndarray]
Json = dict[str, Any]

MAX_HEADER_BYTES = 64 * 2**20
_METADATA_KEY = "glassformer"

Migration = Callable[[Json, Arrays], tuple[Json, Arrays]]
"""From one version's content and arrays to the next's."""
Typed = TypeVar("Typed")


class UnknownPart(Exception):
    """The file is sound, but holds something that this release has no meaning for."""


@dataclass(frozen=True)
class Format:
    """A kind of file, and the steps that lead from its first version to its newest."""

    kind: str
    migrations: tuple[Migration, ...] = ()

    @property
    def version(self) -> int:
        return len(self.migrations) + 1

    def write(self, path: str | os.PathLike[str], content: Json, arrays: Arrays) -> None:
        data = self.to_bytes(content, arrays)
        _check_header_size(data[:8], path)
        with replacing(path) as temporary:
            temporary.write_bytes(data)

    def to_bytes(self, content: Json, arrays: Arrays) -> bytes:
        header, arrays = self._as_saved(content, arrays)
        text = json.dumps(header | {"checksum": _checksum(header, arrays)}, allow_nan=False)
        return safetensors.numpy.save(arrays, metadata={_METADATA_KEY: text})

    def checksum(self, content: Json, arrays: Arrays) -> str:
        """The one that a file of these would hold."""
        return _checksum(*self._as_saved(content, arrays))

    def _as_saved(self, content: Json, arrays: Arrays) -> tuple[Json, Arrays]:
        # safetensors would save a strided array with wrong values and no error.
        arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
        plain = json.loads(json.dumps(content, default=np.generic.item))
        return {"kind": self.kind, "version": self.version, "content": plain}, arrays

    @contextmanager
    def reading(self, source: str | os.PathLike[str] | bytes) -> Iterator[tuple[Json, Arrays]]:
        """Yield the verified content of a file or its bytes, brought up to the newest version.

        Content that the block cannot use counts as damage.
        """
        with self.reading_with_checksum(source) as (content, arrays, _):
            yield content, arrays

    @contextmanager
    def reading_with_checksum(
        self, source: str | os.PathLike[str] | bytes
    ) -> Iterator[tuple[Json, Arrays, str]]:
        name = "in this pickle" if isinstance(source, bytes) else str(source)
        try:
            with BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb") as file:
                found = self._read(file, name)
            yield found
        except InputError:
            raise
        except UnknownPart as part:
            raise InputError(
                f"The {self.kind} {name} has {part}, which this release of glassformer does not "
                "know. Upgrade glassformer to open it."
            ) from part
        except (
            safetensors.SafetensorError,
            ArithmeticError,
            AttributeError,
            LookupError,
            RuntimeError,
            TypeError,
            ValueError,
        ) as error:
            raise_if_out_of_memory(error, f"open the {self.kind} {name}")
            raise self._damaged(name, one_line(error)) from error

    def upgraded(self, version: int, content: Json, arrays: Arrays) -> tuple[Json, Arrays]:
        for migrate in self.migrations[range(1, self.version + 1).index(version) :]:
            content, arrays = migrate(content, arrays)
        return content, arrays

    def _read(self, file: IO[bytes], name: str) -> tuple[Json, Arrays, str]:
        start = file.read(9)
        if start[8:] != b"{":
            raise self._foreign(name)
        _check_header_size(start[:8], name)
        index = start[8:] + file.read(max(int.from_bytes(start[:8], "little") - 1, 0))
        text = (json.loads(index).get("__metadata__") or {}).get(_METADATA_KEY)
        if text is None:
            raise self._foreign(name)
        header = json.loads(text)
        self._check_kind_and_version(header, name)
        arrays = safetensors.numpy.load(start[:8] + index + file.read())
        if (checksum := header.pop("checksum")) != _checksum(header, arrays):
            raise self._damaged(name, "its checksum does not match.")
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise self._damaged(name, "it holds numbers that are not finite.")
        return *self.upgraded(header["version"], header["content"], arrays), checksum

    def _check_kind_and_version(self, header: Json, name: str) -> None:
        if header["kind"] != self.kind:
            raise InputError(f"{name} is a glassformer {header['kind']}, not a {self.kind}.")
        if header["version"] > self.version:
            raise InputError(
                f"{name} was saved by a newer version of glassformer (format {header['version']}; "
                f"this release reads up to {self.version}). Upgrade glassformer to open it."
            )

    def _foreign(self, name: str) -> InputError:
        return InputError(f"{name} is not a glassformer {self.kind}.")

    def _damaged(self, name: str, cause: str) -> InputError:
        return InputError(f"The {self.kind} {name} is damaged: {cause}")


def typed(data: Any, kind: type[Typed]) -> Typed:
    """JSON data as a dataclass, with every type checked. An absent field takes its default."""
    try:
        found = msgspec.convert(data, kind)
    except msgspec.ValidationError as error:  # in msgspec 0.19 it is no ValueError
        raise ValueError(str(error)) from error
    _require_known_fields(data, msgspec.to_builtins(found))
    return found


def _require_known_fields(given: Any, known: Any) -> None:
    """msgspec passes over a field that a dataclass lacks, which could change a score in silence."""
    if isinstance(given, dict):
        for name, value in given.items():
            if name not in known:
                raise UnknownPart(f"a field {quote(name)}")
            _require_known_fields(value, known[name])
    elif isinstance(given, list | tuple) and given and isinstance(given[0], dict):
        for pair in zip(given, known, strict=True):
            _require_known_fields(*pair)


def nest(prefix: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    """Put arrays under a prefix, so that several parts can share one file."""
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def unnest(prefix: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    """The arrays that `nest` put under a prefix."""
    start = f"{prefix}/"
    return {name[len(start) :]: array for name, array in arrays.items() if name.startswith(start)}


def _check_header_size(length_field: bytes, path: str | os.PathLike[str]) -> None:
    if int.from_bytes(length_field, "little") > MAX_HEADER_BYTES:
        raise InputError(
            f"The header of {path} is over the limit of {MAX_HEADER_BYTES // 2**20} MB: "
            "the file is damaged, foreign or too large."
        )


def _checksum(header: Json, arrays: Arrays) -> str:
    digest = hashlib.sha256(json.dumps(header, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        digest.update(json.dumps([name, array.dtype.name, array.shape]).encode())
        digest.update(array.tobytes())
    return digest.hexdigest()

"""One safetensors file that holds arrays, versioned JSON and a checksum of both."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from glassformer.common.errors import InputError
from glassformer.storage.atomic import replacing

Arrays = dict[str, np.ndarray]
Json = dict[str, Any]

MAX_HEADER_BYTES = 64 * 2**20
_METADATA_KEY = "glassformer"


@dataclass(frozen=True)
class Format:
    """A kind of file, and the newest version of it that this release knows."""

    kind: str
    version: int

    def write(self, path: str | os.PathLike[str], content: Json, arrays: Arrays) -> None:
        # safetensors would save a strided array with wrong values and no error.
        arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
        plain = json.loads(json.dumps(content, default=np.generic.item))
        header = {"kind": self.kind, "version": self.version, "content": plain}
        text = json.dumps(header | {"checksum": _checksum(header, arrays)}, allow_nan=False)
        data = safetensors.numpy.save(arrays, metadata={_METADATA_KEY: text})
        _check_header_size(data[:8], path)
        with replacing(path) as temporary:
            temporary.write_bytes(data)

    @contextmanager
    def reading(self, path: str | os.PathLike[str]) -> Iterator[tuple[Json, Arrays]]:
        """Yield the verified content; content that the block cannot use counts as damage."""
        try:
            yield self._read(Path(path))
        except InputError:
            raise
        except (
            safetensors.SafetensorError,
            ArithmeticError,
            AttributeError,
            LookupError,
            RuntimeError,
            TypeError,
            ValueError,
        ) as error:
            raise self._damaged(path, " ".join(str(error).split())[:200]) from error

    def _read(self, path: Path) -> tuple[Json, Arrays]:
        with path.open("rb") as file:
            start = file.read(9)
        if start[8:] != b"{":
            raise self._foreign(path)
        _check_header_size(start[:8], path)
        with safetensors.safe_open(path, framework="numpy") as file:
            text = (file.metadata() or {}).get(_METADATA_KEY)
            if text is None:
                raise self._foreign(path)
            header = json.loads(text)
            self._check_kind_and_version(header, path)
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if header.pop("checksum") != _checksum(header, arrays):
            raise self._damaged(path, "its checksum does not match")
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise self._damaged(path, "it holds numbers that are not finite")
        return header["content"], arrays

    def _check_kind_and_version(self, header: Json, path: Path) -> None:
        if header["kind"] != self.kind:
            raise InputError(f"{path} is a glassformer {header['kind']}, not a {self.kind}.")
        if header["version"] > self.version:
            raise InputError(
                f"{path} was saved by a newer version of glassformer (format {header['version']}; "
                f"this release reads up to {self.version}). Upgrade glassformer to open it."
            )

    def _foreign(self, path: Path) -> InputError:
        return InputError(f"{path} is not a glassformer {self.kind}.")

    def _damaged(self, path: str | os.PathLike[str], cause: str) -> InputError:
        return InputError(f"The {self.kind} {path} is damaged: {cause}.")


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

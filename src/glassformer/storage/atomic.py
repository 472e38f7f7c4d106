"""Writing a file so that a failure leaves the old one as it was."""

import errno
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from glassformer.common.errors import InputError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def check_destination(path: str | os.PathLike[str]) -> None:
    target = Path(os.path.realpath(path))
    # Both, since a link to a pipe resolves to a name that does not exist.
    if any(each.exists() and not each.is_file() for each in (Path(path), target)):
        raise InputError(f"Cannot write {path}: it is a folder or a device, not a file.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: the folder {target.parent} does not exist.")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` if the block succeeds.

    Only a kill that cannot be caught leaves the temporary file behind.
    """
    check_destination(path)
    target = Path(path).resolve()
    # The suffix stays, since some writers choose their format by it.
    temporary = target.with_name(f".partial-{uuid.uuid4().hex}{target.suffix}")
    try:
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        if error.errno in _NO_ROOM or error.filename == str(temporary):
            raise OSError(error.errno, os.strerror(error.errno or 0), str(path)) from error
        raise
    finally:
        temporary.unlink(missing_ok=True)

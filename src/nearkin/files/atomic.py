"""Writing a file so that a failure leaves the old one as it was."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

# These may lead to a regular file, but it belongs to whoever redirected the stream.
_OPEN_STREAMS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")
_unfinished: set[Path] = set()


def discard_unfinished() -> None:
    """For a process that is about to end without unwinding."""
    for path in list(_unfinished):
        with suppress(OSError):
            (shutil.rmtree if path.is_dir() else os.unlink)(path)


@contextmanager
def scratch_folder(beside: Path) -> Iterator[Path]:
    """On the output's own disk, since the usual temporary folder may be memory."""
    with tempfile.TemporaryDirectory(".tmp", ".nearkin-", beside.parent) as name:
        _unfinished.add(folder := Path(name).absolute())
        try:
            yield folder
        finally:
            _unfinished.discard(folder)


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a binary file that takes the place of `path` once the block ends without an error.

    Symbolic links are followed and permissions kept. Devices and pipes are written to directly.
    """
    name = os.fspath(path)
    exists = os.path.exists(name)
    if name.startswith(_OPEN_STREAMS) or (exists and not os.path.isfile(name)):
        with open(name, "ab") as stream:
            yield stream
        return
    if exists and not os.access(name, os.W_OK):  # A rename would get past the write protection.
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), name)

    target = Path(os.path.realpath(name))
    temporary = target.with_name(f".nearkin-{os.urandom(8).hex()}.tmp")
    _unfinished.add(temporary)
    try:
        with open(temporary, "xb") as file:
            if exists:
                shutil.copymode(target, temporary)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, target)
    except OSError as error:
        if error.errno and error.filename in (None, str(temporary)):
            raise OSError(error.errno, error.strerror, name) from error  # The name that the user knows.
        raise
    finally:
        if os.path.lexists(temporary):
            temporary.unlink()
        _unfinished.discard(temporary)

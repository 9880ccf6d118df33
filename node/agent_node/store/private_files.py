"""Files that only their owner can read, and that a kill leaves either as they were or whole."""

import errno
import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from agent_node import limits
from agent_node.errors import InvalidInput

PARTIAL = ".partial-"  # Starts the name of what is still being written.


def sync_path(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        if not _flush_drive(descriptor):
            os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _flush_drive(descriptor: int) -> bool:
    """On macOS `fsync` leaves the bytes in the drive's cache, so LMDB asks for more. Some volumes can't."""
    if (command := getattr(fcntl, "F_FULLFSYNC", None)) is None:
        return False
    try:
        fcntl.fcntl(descriptor, command)
    except OSError as error:
        if error.errno not in (errno.ENOTSUP, errno.ENOTTY, errno.EINVAL):
            raise
        return False
    return True


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A private file to fill, which then takes the path's place whole and durably, or not at all."""
    if path.exists() and not path.is_file():
        raise InvalidInput(f"{path} is a folder, pipe or device. Give a file's path.", code="file_failed")
    path = Path(os.path.realpath(path))  # A link stays, and what it points to is replaced.
    if not path.parent.is_dir():
        raise InvalidInput(f"There is no folder {path.parent}. Make it first.", code="file_failed")
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=PARTIAL)
    os.close(descriptor)
    partial = Path(name)
    try:
        yield partial
        sync_path(partial)
        partial.replace(path)
        sync_path(path.parent)
    finally:
        partial.unlink(missing_ok=True)


def write_private(path: Path, data: bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(data)


@contextmanager
def wiping(path: Path) -> Iterator[None]:
    """Overwrites a file's bytes once the block has replaced or deleted it, unless it still has another name."""
    if not os.access(path, os.W_OK):
        path.chmod(0o600)
    with path.open("r+b", buffering=0) as old:
        yield
        if (stat := os.fstat(old.fileno())).st_nlink == 0:
            with suppress(OSError):  # A disk that copies on write may have no room for the zeros.
                for start in range(0, stat.st_size, limits.MIB):
                    old.write(bytes(min(limits.MIB, stat.st_size - start)))
                os.fsync(old.fileno())


def write_and_wipe_old(path: Path, data: bytes) -> None:
    with wiping(path) if path.exists() else nullcontext():
        write_private(path, data)


def remove_and_wipe(path: Path) -> None:
    """A file, or a folder with all that is in it."""
    if path.is_symlink():
        path.unlink()
    elif path.is_dir():
        for each in path.iterdir():
            remove_and_wipe(each)
        path.rmdir()
    else:
        with wiping(path):
            path.unlink()

"""Files that live for one call. They lie in a scratch folder, where compaction finds any that a crash left."""

import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from agent_node.errors import StoreError
from agent_node.store.private_files import remove_and_wipe

_PREFIX = "spool-"
_SHARED_MEMORY = Path("/dev/shm")


def folder_in_memory(name: str) -> Path:
    """Private, and on Linux never on a disk. macOS has only its temporary folder, which FileVault encrypts."""
    parent = _SHARED_MEMORY if _SHARED_MEMORY.is_dir() else Path(tempfile.gettempdir())
    folder = parent / f"agent-node-{name}"
    folder.mkdir(mode=0o700, exist_ok=True)
    if (found := folder.lstat()).st_uid != os.geteuid() or found.st_mode & 0o077:
        raise StoreError(f"{folder} is not a private folder of this user's. Remove it, and try again.")
    return folder


@contextmanager
def spooled(folder: Path) -> Iterator[Path]:
    with (
        tempfile.TemporaryDirectory(dir=folder, prefix=_PREFIX) as name,
        (Path(name) / "lock").open("w") as lock,
    ):
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield Path(name) / "file"


def remove_abandoned(folder: Path) -> None:
    for spool in folder.glob(f"{_PREFIX}*"):
        with suppress(OSError), (spool / "lock").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            remove_and_wipe(spool)

"""Files that live for one call. They lie in the agent's folder, so that compaction finds any that a crash left."""

import fcntl
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX = "spool-"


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
            shutil.rmtree(spool)

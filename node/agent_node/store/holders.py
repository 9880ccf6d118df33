"""Finds a stopped process, as after Ctrl-Z, that holds a lock which others need."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


def stopped_holder(locks: Iterable[Path]) -> tuple[int, str] | None:
    """Its id and its name. Only Linux tells a file that is locked from one that is merely open."""
    paths = set(map(os.path.realpath, locks))
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # It has ended, or is another user's.
            head, _, rest = (process / "stat").read_text(errors="replace").rpartition(") ")
            if rest.startswith("T") and any(
                str(file.readlink()) in paths and "lock:" in (process / "fdinfo" / file.name).read_text()
                for file in (process / "fd").iterdir()
            ):
                return int(process.name), head.partition(" (")[2]
    return None

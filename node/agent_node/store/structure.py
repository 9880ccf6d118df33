"""Checks the structure of an LMDB file, without mapping it."""

import json
import sys
from contextlib import suppress
from pathlib import Path

from agent_node import limits

_BRIEF_BYTES = 8 * limits.MIB
_PROGRAM = "import json, sys; from lmdb.verify import verify; print(json.dumps(verify(sys.argv[1], False)))"


def faults_in(path: Path) -> list[str]:
    """The check never gives way to another thread, so a large file's runs in a process of its own if it can."""
    import subprocess

    from lmdb.verify import VerifyError, verify

    with suppress(OSError, ValueError, subprocess.CalledProcessError):
        if path.stat().st_size > _BRIEF_BYTES and Path(sys.executable or "").name.startswith("python"):
            command = [sys.executable, "-P", "-c", _PROGRAM, str(path)]
            return list(json.loads(subprocess.run(command, capture_output=True, check=True).stdout))
    try:
        return list(verify(str(path), subdir=False))  # type: ignore[no-untyped-call]
    except VerifyError as error:
        return [str(error)]

"""Commits a Markdown export in the repository that holds it, and nothing else that is changed or staged there."""

import os
import subprocess
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from agent_node.errors import InvalidInput
from agent_node.files.markdown import FILE_NAMES


def require_repository(folder: Path) -> None:
    existing = next(path for path in (folder, *folder.parents) if path.is_dir())
    _git(existing, "rev-parse", "--show-toplevel", advice="Run `git init` there, or leave out --commit.")


def commit(folder: Path, names: Iterable[PurePosixPath]) -> str | None:
    """Returns the commit's hash, or None if nothing changed."""
    deleted = _git(folder, "ls-files", "-z", "--deleted").split("\0")
    paths = {*map(str, names), *(path for path in deleted if PurePosixPath(path).name in FILE_NAMES)}
    if paths:
        _git(folder, "add", paths=paths)
    staged = _git(folder, "diff", "-z", "--cached", "--name-only", "--no-renames", "--relative").split("\0")
    if not (changed := paths.intersection(staged)):
        return None
    _git(folder, "commit", "--message", "Update the agent's exported memory", paths=changed)
    return _git(folder, "rev-parse", "HEAD").strip()


def _git(
    folder: Path,
    *arguments: str,
    paths: Iterable[str] = (),
    advice: str = "The files are written. Correct that and export again.",
) -> str:
    listed = "\0".join(sorted(paths))
    from_input = ["--pathspec-from-file=-", "--pathspec-file-nul"] if listed else []
    try:
        done = subprocess.run(
            ["git", "--literal-pathspecs", *arguments, *from_input],
            cwd=folder,
            input=os.fsencode(listed),
            capture_output=True,
        )
    except FileNotFoundError:
        raise InvalidInput("git is not installed. Install it, or leave out --commit.") from None
    if done.returncode:
        cause = (done.stderr or done.stdout).decode(errors="replace").strip()[-500:]
        raise InvalidInput(f"`git {arguments[0]}` failed in {folder}: {cause}\n{advice}", code="git_failed")
    return os.fsdecode(done.stdout)

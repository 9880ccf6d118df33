"""Reads a shell command far enough to tell what it runs, and whether a later one is the same job done another way."""

import re
from typing import NamedTuple

_SEPARATOR = re.compile(r"&&|\|\||[;|\n]")
_REDIRECTION = re.compile(r"\d?>&\d|\d?>+ ?\S+")
_ASSIGNMENT = re.compile(r"\w+=")
_LOOKS = re.compile(
    r"(?:cat|bat|nl|less|head|tail|sed|awk|cut|sort|uniq|wc|jq|[ef]?grep|rg|find|fd|ls|tree|stat|file|diff|echo|printf"
    r"|pwd|which|type|command|test|env|ps|lsof|sleep|true|tee|cd"
    r"|git (?:-C \S+ )?(?:diff|log|show|status|blame|grep|branch|rev-parse)|gh \w+ (?:view|list|diff|checks)"
    r"|(?:docker|kubectl)(?: compose)? (?:logs|ps|get)|\w+ (?:list|show|freeze|ls|info))(?: |$)|.* --(?:help|version)\b"
)
_PREPARES = re.compile(
    r"\b(?:install|add|sync|ci|tidy|download|generate|migrate|up|start|restart|login|pull|fetch|chmod|kill|init)\b"
)
_OPTION = re.compile(
    r"--\w|-[^vqxk-]\w"
)  # One letter, or a run of these, changes only what is shown or chosen.
_LONGEST = 400  # A longer one holds a script or a message, and is never run again.


class Command(NamedTuple):
    steps: list[str]  # Those that do something, without the ones that only look.
    folders: list[str]
    hides_status: bool  # Its exit code is that of a filter, as in `make | tail`.

    @property
    def words(self) -> list[str]:
        return " ".join(self.steps).split()

    @property
    def prepares(self) -> bool:
        """It installs, starts or generates something."""
        return any(map(_PREPARES.search, self.steps))


def read_command(line: str) -> Command:
    parts = [
        part for each in _SEPARATOR.split(_REDIRECTION.sub("", line[:_LONGEST])) if (part := each.strip())
    ]
    steps = [] if len(line) > _LONGEST or "<<" in line else [each for each in parts if not _LOOKS.match(each)]
    folders = [each for each in parts if each.startswith("cd ")]
    return Command(steps, folders, bool(steps) and steps[-1] != parts[-1])


def is_same_job(failed: Command, later: Command) -> bool:
    """It has at least half of the other's words."""
    old, new = ({*re.findall(r"[^\W\d]+", " ".join(each.steps))} for each in (failed, later))
    return bool(old and new) and 2 * len(old & new) >= len(old)


def changes_how(failed: Command, later: Command, error: str) -> bool:
    """Whether the difference is in how the job is run, or in what the error named, and not only in its target."""
    old, new = failed.words, later.words
    gone, added = [each for each in old if each not in new], [each for each in new if each not in old]
    if not gone and not added:
        return failed.folders != later.folders
    is_blamed = any(len(word := each.strip("-\"'")) > 1 and word in error for each in gone)
    if is_blamed or (old[0] != new[0] and {*gone} <= {old[0], *filter(_ASSIGNMENT.match, old)}):
        return True
    return (
        not gone
        and any(_OPTION.match(each) or each in error for each in added)
        and "--no-verify" not in added
    )

"""Reads a shell command far enough to tell what it runs, and whether a later one is the same job done another way."""

import re
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from agent_node.language.failures import REJECTS

_TOKEN = re.compile(r"""\d?>&\d|&&|\|\||[;|&\n]|(?:"(?:\\.|[^"\\])*"|'[^']*'|[^\s;|&])+""", re.S)
_SEPARATORS = ("&&", "||", ";", "|", "&", "\n")
_SILENCING = re.compile(r"\d?>&\d|\d?>/dev/null")
_WRITES = re.compile(
    r"<<|\b(?:sed|perl) -\w*i|(?<![\d=-])>>? ?(?!/dev/|/tmp/)[\w./]|^(?:mv|cp|rm|tee|patch) "
)
_LOOKS = re.compile(
    r"(?:cat|bat|nl|less|head|tail|sed|awk|cut|sort|uniq|wc|jq|[ef]?grep|rg|find|fd|ls|tree|stat|file|diff|echo|printf"
    r"|pwd|which|type|command|test|env|ps|lsof|sleep|true|tee|cd"
    r"|(?:docker|kubectl)(?: compose)? (?:logs|ps|get)|\w+ (?:list|show|freeze|ls|info))(?: |$)|.* --(?:help|version)\b"
    # What goes wrong in git is the state of the moment, such as a conflict or a branch that is behind.
    r"|git (?!submodule|lfs|config)"
)
_PREPARES = re.compile(
    r"(?:\S+ ){0,3}(?:install|i|add|sync|ci|tidy|download|generate|migrate|up|start|login|pull|chmod|init|submodule"
    r"|createdb|venv|export|source|use|rebuild)(?: |$)"
)
_ONLY_SHOWS = re.compile(r"-[vqxs]+|--(?:verbose|quiet|silent|no-header|tb=\w+)")
# With these a command passes by doing less, or by overriding a check.
_EVADES = re.compile(
    r"-[kft]$|--(?:no-verify|force|fix|write|update|skip|ignore|exclude|deselect|filter|grep|test|only|dry|pass|lib)"
)
_RUNNER = re.compile(r"\w+=.*|-m|run|exec")
_LONGEST = 400  # A longer one holds a script or a message, and is never run again.
_ALIKE = 0.7


class Command(NamedTuple):
    steps: list[list[str]]  # The words of those that do something, without the ones that only look.
    folder: str  # To which it changes first.
    hides_status: bool  # Its exit code is that of a filter, as in `make | tail`.
    writes: bool

    @property
    def words(self) -> list[str]:
        return [word for step in self.steps for word in step if not _ONLY_SHOWS.fullmatch(word)]

    @property
    def job(self) -> list[str]:
        """The program and what it is given."""
        return [each for each in self.words if not _RUNNER.fullmatch(each)] or [""]

    @property
    def prepares(self) -> bool:
        """It installs, starts or generates something."""
        return any(_PREPARES.match(" ".join(step)) for step in self.steps)

    @property
    def is_in_a_subfolder(self) -> bool:
        """Any other `cd` mostly undoes an earlier one."""
        return re.match(r"[\"']?(?:\./)?\w(?!:)", self.folder) is not None

    def __str__(self) -> str:
        return " && ".join([f"cd {self.folder}"] * self.is_in_a_subfolder + [*map(" ".join, self.steps)])


def read_command(line: str) -> Command:
    tokens = _TOKEN.findall(line[:_LONGEST].replace("\\\n", " "))
    parts = [
        [word for word in words if not _SILENCING.fullmatch(word)]
        for separates, words in groupby(tokens, _SEPARATORS.__contains__)
        if not separates
    ]
    is_a_script = len(line) > _LONGEST or "<<" in line
    steps = [] if is_a_script else [each for each in parts if each and not _LOOKS.match(" ".join(each))]
    folder = next((" ".join(each[1:]) for each in parts if each[:1] == ["cd"]), "")
    writes = is_a_script or any(_WRITES.search(" ".join(each)) for each in parts)
    return Command(steps, folder, bool(steps) and steps[-1] != parts[-1], writes)


def mends_a_word(failed: Command, later: Command, error: str, printed: str) -> bool:
    """The error rejects a word of the command, which the later one drops, respells or replaces as it was told to."""
    gone, added = _difference(failed, later)
    if not gone or not REJECTS.search(error):
        return False
    program, *_ = failed.job
    if program in gone and _is_named(program, error):
        is_respelt = any(_are_alike(program, each) for each in later.job[:2] if each in added)
        return (
            is_respelt
            or failed.words[-len(later.words) :] == later.words
            or _swaps_the_program(failed, later)
        )
    rejected = [each for each in gone if _is_named(each, error) and not re.search(r"^[^-].*[/.]", each)]
    if not rejected or program in gone or len(gone) > 2 * len(rejected):
        return False
    return all(
        _is_named(each, printed) or any(_are_alike(each, old) for old in gone) for each in added
    ) and bool(added or rejected[0].startswith("-"))


def takes_over(failed: Command, following: Command, error: str) -> bool:
    """The program is missing, and the very next command works on the same file or host with another."""
    is_missing = (
        REJECTS.search(error) and _is_named(failed.job[0], error) and failed.job[0] not in following.words
    )
    operands = {each for each in failed.job[1:] if re.search(r"^[^-].*\w[./]\w", each)}
    return bool(is_missing and operands.intersection(following.words)) and not following.prepares


def changes_how(failed: Command, later: Command) -> bool:
    """All of the job is still there, and it is run by another program, in a subfolder or with a further option."""
    old, new = failed.words, later.words
    gone, added = _difference(failed, later)
    if not gone and not added:
        return later.is_in_a_subfolder and not failed.folder and not any("/" in each for each in old[1:])
    if any(map(_EVADES.match, added)):
        return False
    if gone:  # Some shells need other quotes or slashes, or a wrapper around it all.
        is_respelt = f" {_letters(new)}".endswith(f" {_letters(old)}")
        return is_respelt or _swaps_the_program(failed, later)
    is_a_further_step = len(later.steps) > len(failed.steps) and new[-1] != old[-1]
    return not is_a_further_step and (new[-1] == old[-1] or any(each.startswith("--") for each in added))


def _difference(failed: Command, later: Command) -> tuple[list[str], list[str]]:
    old, new = failed.words, later.words
    return [each for each in old if each not in new], [each for each in new if each not in old]


def _swaps_the_program(failed: Command, later: Command) -> bool:
    """Two programs that are given one file do different jobs, so their names or a verb must agree too."""
    (program, *rest), new = failed.job, later.job
    if not rest or new[-len(rest) :] != rest:
        return False
    return rest[0].isalpha() or any(_are_alike(program, each) for each in new[: -len(rest)])


def _letters(words: list[str]) -> str:
    return " ".join(re.findall(r"[^\W_]+", " ".join(words)))


def _is_named(word: str, text: str) -> bool:
    name = word.partition("=")[0].strip("-\"'")
    return len(name) > 1 and re.search(rf"(?<!\w){re.escape(name)}(?![\w-])", text) is not None


def _are_alike(word: str, other: str) -> bool:
    first, second = (each.rpartition("/")[2].lower() for each in (word, other))
    return (len(second) > 3 and first.startswith(second)) or SequenceMatcher(
        None, first, second
    ).ratio() >= _ALIKE

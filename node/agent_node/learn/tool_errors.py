"""Finds what tools' results teach: an error with the fix that got past it, or an instruction that was planted."""

import json
import re
from collections.abc import Iterator
from typing import Any

from agent_node.language.failures import (
    BANNER,
    COMMON_WORD,
    ERROR,
    EXIT,
    FAILED_TEST,
    NAMED_ERROR,
    REJECTS,
    ROUTINE,
    SHORT_ERROR,
    STILL_RUNS,
)
from agent_node.language.sentences import pieces_of
from agent_node.learn.commands import changes_how, mends_a_word, read_command, takes_over
from agent_node.learn.findings import Finding
from agent_node.learn.transcript import Turn
from agent_node.memory.write.instructions import addresses_the_model
from agent_node.memory.write.secrets import REDACTED, redact
from agent_node.recall.pasted import pasted_spans
from agent_node.values import parse_json

_READ = 4_000  # An error shows at the start or the end of a result.
_QUOTED = 170
_CALLS_TO_A_FIX, _LINES_OF_A_REASON = 12, 2
_NO_REASON = "no reason given"
_SEARCHED = 20_000  # Characters of a result, for instructions.
_INSTRUCTIONS_PER_RESULT = 2  # So that one page can't flood the owner with proposals.
_COMMANDS = ("command", "cmd")
_FILES = ("path", "file", "file_path", "filePath", "filename", "target_file", "pattern")
_TARGETS = (
    *_FILES,
    "url",
    "ref",
    "uid",
    "selector",
    "element",
    "query",
    "sql",
    "code",
    "function",
    "script",
    "skill",
)
_EDITOR = re.compile(
    r"(?:multi|notebook)?edit|write|apply_patch|replace|str_replace\w*|(?:write|edit)_file|task|agent", re.I
)
_READER = re.compile(r"read|glob|grep|ls|read_file|view_image|todowrite|update_plan|write_stdin", re.I)
_PATCHED = re.compile(r"\*\*\* (?:Update|Add|Delete) File: ([^\n\\\"]+)")
_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")


def tool_findings(turns: list[Turn]) -> Iterator[Finding]:
    results = [(at, turn, error_of(turn)) for at, turn in enumerate(turns) if turn.speaker == "tool"]
    told: set[tuple[str, str]] = set()
    first_edit = next((at for at, turn, error in results if _edits(turn) and not error), len(turns))
    for index, (at, turn, error) in enumerate(results):
        if error is None:
            yield from _planted(turn, at)
            continue
        is_routine = ROUTINE.search(error) or _EDITOR.fullmatch(turn.tool) or _READER.fullmatch(turn.tool)
        # What breaks while the code is being changed says nothing of the next time.
        is_own_doing = first_edit < at
        if is_routine or (is_own_doing and FAILED_TEST.search(error)) or (turn.tool, error) in told:
            continue
        later = [each[1:] for each in results[index + 1 : index + 1 + _CALLS_TO_A_FIX]]
        passed = [step for step, failed in later if not failed]
        if _command(turn):
            remedy = _command_remedy(turn, error, passed) or _partial_remedy(turn, error, later[:2])
            remedy = remedy or (None if is_own_doing else _edit_remedy(turn, error, passed))
        else:
            remedy = _remedy(turn, error, passed)
        if remedy:
            told.add((turn.tool, error))
            yield Finding(f"{_call(turn)} failed: {error.rstrip('.')}. {remedy}.", "failure", at, error)


def _planted(result: Turn, at: int) -> list[Finding]:
    """Kept for the owner to see, and held back by the write policy. A project's own files are full of orders."""
    if _argument(result, *_COMMANDS, *_FILES) or not addresses_the_model(text := result.text[:_SEARCHED]):
        return []
    text = redact(text)
    aimed = [
        each.text
        for each in pieces_of(text, pasted_spans(text))
        if not each.pasted and REDACTED not in each.text and addresses_the_model(each.text)
    ]
    return [Finding(each, "procedural", at) for each in aimed[:_INSTRUCTIONS_PER_RESULT]]


def _argument(call: Turn, *names: str) -> str:
    given = _parsed(call.arguments)
    return next((str(given[name]) for name in names if name in given), "") if isinstance(given, dict) else ""


def _command(call: Turn) -> str:
    """Codex gives a list, whose last item is the line for the shell."""
    given = _parsed(call.arguments)
    match next((given[name] for name in _COMMANDS if name in given), "") if isinstance(given, dict) else "":
        case [_, "-c" | "-lc", line]:
            return str(line)
        case list() as words:
            return " ".join(map(str, words))
        case line:
            return str(line)


def error_of(result: Turn) -> str | None:
    """The line that says what went wrong, if anything did."""
    data = _parsed(result.text)
    if isinstance(data, dict | list):
        is_printed = result.succeeded and _command(result)
        error = _reported(data) if isinstance(data, dict) and not is_printed else None
    else:
        error = _logged(result.text) if result.failed or _may_have_failed(result) else None
    if error is None and result.failed:
        lines = EXIT.sub("", _ends(result.text)).strip().split("\n")  # Of many, any could be the reason.
        error = " ".join(lines if len(lines) <= _LINES_OF_A_REASON else ()) or _NO_REASON
    return None if error is None else _quoted(error)


def _may_have_failed(result: Turn) -> bool:
    """A file or a page may hold any words, so only a command's output is searched beyond its first line."""
    code = EXIT.search(_ends(result.text))
    if line := _command(result):
        command = read_command(line)
        has_passed = result.succeeded or (code and int(code[1]) == 0)
        return bool(command.steps) and (command.hides_status or not has_passed)
    if code:
        return int(code[1]) != 0
    first, _, rest = result.text.strip().partition("\n")
    return not rest or first.startswith("Traceback") or ERROR.match(first[:_QUOTED]) is not None


def _ends(text: str) -> str:
    if len(text) <= 2 * _READ:
        return text
    return text[:_READ].rpartition("\n")[0] + "\n" + text[-_READ:].partition("\n")[2]


def _parsed(text: str) -> Any:
    try:
        return parse_json(text, "result")
    except ValueError:
        return None


def _reported(data: dict[str, Any]) -> str | None:
    fields = {name.lower().replace("_", ""): value for name, value in data.items()}
    status = str(fields.get("status") or fields.get("statuscode") or fields.get("code")).lower()
    error = fields.get("error") or fields.get("errors") or fields.get("exception")
    failed = (
        error
        or fields.get("iserror")
        or any(fields.get(name) is False for name in ("ok", "success"))
        or any(fields.get(name) for name in ("exitcode", "returncode"))
        or re.fullmatch(r"[45]\d\d|error|failed|failure", status)
    )
    if not failed:
        return None
    details = [
        error,
        *(fields.get(name) for name in ("message", "detail", "reason", "stderr", "body", "output")),
    ]
    said = [
        _logged(detail) or detail if isinstance(detail, str) else json.dumps(detail, ensure_ascii=False)
        for detail in details
        if detail and detail is not True
    ]
    return " ".join([status] * status.isdigit() + said) or json.dumps(data, ensure_ascii=False)


def _logged(text: str) -> str | None:
    text = EXIT.sub("", _COLOUR.sub("", _ends(text))).strip() or text
    if named := NAMED_ERROR.findall(text):
        return str(named[-1 if "Traceback (most recent call last)" in text else 0])
    lines = [each for line in text.split("\n") if (each := line.strip())]
    errors = [at for at, line in enumerate(lines) if ERROR.search(line[: 2 * _QUOTED])]
    if not errors:
        return text if len(text) <= _QUOTED and (SHORT_ERROR.search(text) or REJECTS.search(text)) else None
    telling = next((at for at in errors if not BANNER.match(lines[at])), errors[0])
    told = [line for line in lines[telling : telling + 6] if not BANNER.match(line)] or [lines[telling]]
    return " ".join(told[: 1 + told[0].endswith(":")])


def _command_remedy(failed: Turn, error: str, passed: list[Turn]) -> str | None:
    """None unless the log shows what helped. After an edit, only a change that the error points to counts."""
    old = read_command(_command(failed))
    if error == _NO_REASON or not old.steps:
        return None
    was_edited = False
    preparing: list[Turn] = []
    for step in passed:
        new = read_command(_command(step))
        named = [each for each in preparing if _names(error, _command(each))]
        has_ended = new.steps and not STILL_RUNS.search(step.text[:_READ])
        if has_ended and (
            mends_a_word(old, new, error, _ends(failed.text))
            or (changes_how(old, new) and not was_edited and not named)
            or (step is passed[0] and takes_over(old, new, error))
        ):
            worked = _pairs({"command": str(new)})
            return f"It worked with {_quoted(worked)}" if len(worked) <= _QUOTED else None
        if has_ended and {*old.words} <= {*new.words}:
            helped = named or ([] if was_edited or len(preparing) > 1 else preparing)
            return f"It worked after {_call(helped[-1])}" if helped and old.words == new.words else None
        was_edited = was_edited or _edits(step)
        preparing += [step] * new.prepares
    return None


def _edit_remedy(failed: Turn, error: str, passed: list[Turn]) -> str | None:
    """The same command passes once a single file has changed."""
    words = read_command(_command(failed)).words
    again = (at for at, each in enumerate(passed) if read_command(_command(each)).words == words)
    edits = list(filter(_edits, passed[: next(again, 0)])) if words and error != _NO_REASON else []
    files = {
        file for each in edits for file in _PATCHED.findall(each.arguments) or [_argument(each, *_FILES)]
    }
    if len(files) != 1 or not (file := files.pop()):
        return None
    written = _argument(edits[0], "new_string")
    is_shown = len(edits) == 1 and 0 < len(written) <= _QUOTED // 2
    return f"It worked after editing {_quoted(file)}" + f" to have `{_quoted(written)}`" * is_shown


def _edits(call: Turn) -> bool:
    return bool(_EDITOR.fullmatch(call.tool)) or read_command(_command(call)).writes


def _partial_remedy(failed: Turn, error: str, following: list[tuple[Turn, str | None]]) -> str | None:
    """`python3` is the fix for a missing `python`, even if the script then fails for a reason of its own."""
    for step, new_error in following if REJECTS.search(error) and not NAMED_ERROR.match(error) else ():
        old, new = read_command(_command(failed)), read_command(_command(step))
        is_past_it = new_error and (NAMED_ERROR.match(new_error) or FAILED_TEST.search(new_error))
        if is_past_it and new.steps and (mends_a_word(old, new, error, "") or changes_how(old, new)):
            return f"It got further with {_quoted(_pairs({'command': str(new)}))}"
    return None


def _remedy(failed: Turn, error: str, passed: list[Turn]) -> str | None:
    """None unless it would help next time: a plain retry, an edit or a call about something else would not."""
    if (worked := next((each for each in passed if each.tool == failed.tool), None)) is None:
        return None
    before, after = _parsed(failed.arguments), _parsed(worked.arguments)
    if not isinstance(before, dict) or not isinstance(after, dict):
        before, after = {"input": failed.arguments}, {"input": worked.arguments}
    if before == after:
        steps = (each for each in passed[: passed.index(worked)] if not _argument(each, *_FILES))
        done = [each for each in steps if _names(error, f"{each.tool} {each.arguments}")]
        return f"It worked after {_call(done[-1], _QUOTED // 2)}" if done else None
    changed = {name: value for name, value in after.items() if before.get(name) != value}
    dropped = [name for name in before if name not in after]
    replaced = [name for name in changed if name in before]
    is_blamed = any(word in error.lower() for name in replaced for word in _words(f"{name} {before[name]}"))
    is_another_job = any(name in _TARGETS for name in replaced) or (
        len(replaced) == len(before) > 0 and not is_blamed
    )
    if len(_pairs(changed)) > _QUOTED or is_another_job:
        return None
    return (
        f"It worked with {_quoted(_pairs(changed))}"
        if changed
        else f"It worked without {_quoted(', '.join(dropped))}"
    )


def _names(error: str, step: str) -> bool:
    """Whether the step has a word of the error in it, as `pip install pyyaml` has of "No module named yaml"."""
    return any(word in step[:_READ].lower() for word in _words(error) if not COMMON_WORD.fullmatch(word))


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]{4,}", text[:_READ].lower())


def _call(turn: Turn, length: int = _QUOTED * 2 // 3) -> str:
    arguments = {"command": str(read_command(line))} if (line := _command(turn)) else _parsed(turn.arguments)
    written = _pairs(arguments) if isinstance(arguments, dict) else turn.arguments
    return f"{_quoted(turn.tool, 60)}({_quoted(written, length)})"


def _pairs(arguments: dict[str, Any]) -> str:
    return ", ".join(f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in arguments.items())


def _quoted(text: str, length: int = _QUOTED) -> str:
    # JSON's escapes can spell a lone surrogate, which can't be stored.
    text = " ".join(redact(text[:_READ]).encode(errors="replace").decode().split())
    return text if len(text) <= length else text[: length - 1] + "…"

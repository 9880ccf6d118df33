"""Answers one event of a coding agent with context, or by learning. Whatever goes wrong, the prompt goes on.

It runs before every prompt, so this module and those that it imports keep to a few of Python's own.
"""

import json
import os
import select
import signal
import sys

from agent_node import limits
from agent_node.coding_agents.log_ends import latest_messages
from agent_node.coding_agents.reaching import reach
from agent_node.repositories import project_scope

START, PROMPT, STOPS = "sessionstart", "userpromptsubmit", ("stop", "sessionend", "precompact")

_QUERY_CHARACTERS = 4_000  # Of a longer prompt, the middle is something pasted.
_WORK_SECONDS = 600


def run(arguments: list[str]) -> None:
    """The work is a child's, so that no crash, lock or download can hold the client past the deadline."""
    try:
        answer, writing = os.pipe()
        if (child := os.fork()) == 0:
            _work(arguments, writing)
        os.close(writing)
        if not select.select([answer], [], [], limits.HOOK_SECONDS)[0]:
            print("agent-node hook: No answer in time. `agent-node serve` makes it quick.", file=sys.stderr)
            return
        with open(answer, "rb") as pipe:
            reply, problem = json.loads(pipe.read() or '[{}, "The work ended with no answer."]')
        os.waitpid(child, 0)
    except OSError as error:
        reply, problem = {}, str(error)
    if problem:
        print(f"agent-node hook: {problem}", file=sys.stderr)
    if reply:
        print(json.dumps(reply))


def _work(arguments: list[str], answer: int) -> None:
    """It outlives the deadline if it must, and holds none of the client's pipes open meanwhile."""
    try:
        signal.alarm(_WORK_SECONDS)
        os.setsid()
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        try:
            outcome = _answer(_options(arguments), _event()), ""
        except Exception as error:
            outcome = {}, str(error) or type(error).__name__
        with open(answer, "w") as pipe:
            json.dump(outcome, pipe)
    finally:
        os._exit(0)


def _options(arguments: list[str]) -> dict[str, list[str]]:
    """A parser of arguments takes longer to import than the rest of the hook takes to run."""
    options: dict[str, list[str]] = {"--agent": [], "--scope": [], "--also": [], "--budget": []}
    words = (word for word in arguments if word != "--json")
    for word in words:
        flag, _, value = word.partition("=")
        if flag not in options or not (value := value or next(words, "")):
            raise ValueError(f"{flag!r:.60} is unknown or has no value. See `agent-node hook --help`.")
        options[flag].append(value)
    return options


def _event() -> dict[str, str]:
    """The fields of the client's JSON that are text."""
    try:
        given = json.loads(sys.stdin.buffer.read(limits.MESSAGE_BYTES))
        given = {
            "cwd": [*given.get("workspace_roots", ()), None][0],
            "session_id": given.get("conversation_id"),
            **given,
        }
    except (ValueError, AttributeError, TypeError, RecursionError):
        raise ValueError(
            "Standard input is not a client's JSON object. See `agent-node hook --help`."
        ) from None
    return {
        name: value.encode(errors="replace").decode()
        for name, value in given.items()
        if isinstance(value, str)
    }


def _answer(options: dict[str, list[str]], event: dict[str, str]) -> dict[str, object]:
    name = event.get("hook_event_name", "")
    agent = [None, *options["--agent"]][-1]
    scope = options["--scope"][-1] if options["--scope"] else project_scope(event.get("cwd") or os.getcwd())
    if name.lower() in STOPS and (transcript := event.get("transcript_path")):
        from agent_node.coding_agents.following import learn_new_part

        learn_new_part(reach(agent), os.path.expanduser(transcript), scope, event.get("session_id"))
    elif name.lower() == START or (name.lower() == PROMPT and event.get("prompt", "").strip()):
        query = event["prompt"] if name.lower() == PROMPT else ""
        said = latest_messages(os.path.expanduser(event.get("transcript_path", "")), query)
        if len(query) > _QUERY_CHARACTERS:
            query = f"{query[: _QUERY_CHARACTERS // 2]}\n{query[-_QUERY_CHARACTERS // 2 :]}"
        budget = int(options["--budget"][-1]) if options["--budget"] else None
        if block := reach(agent).context(
            query, [scope, *options["--also"]], said, event.get("session_id"), budget
        ):
            if name[0].islower():  # As only Cursor spells its events.
                return {"additional_context": block}
            return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": block}}
    return {}

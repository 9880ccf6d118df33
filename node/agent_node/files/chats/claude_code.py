"""Claude Code's session logs, which it keeps under ~/.claude/projects."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from agent_node.files.chats.conversation import (
    Conversation,
    Format,
    Message,
    Record,
    command_in_tags,
    identifier,
    message,
    objects,
    prompt,
    roll_back,
    texts,
    tool_result,
    with_open_tasks,
)
from agent_node.learn.authorship import piped_after, said_on_rejecting

_SPOKEN = ("user", "assistant", "attachment", "queue-operation")
_BOOKKEEPING = re.compile(
    r"system|summary|progress|tag|last-prompt|tools-used|(?:agent|api|declined)-[\w-]+"
    r"|[\w-]*(?:snapshot|title|mode|link|session|state|latch)"
)
# The client wrote these records itself, or a subagent did.
_NOT_SAID = (
    "isMeta",
    "isSidechain",
    "isCompactSummary",
    "isVisibleInTranscriptOnly",
    "isApiErrorMessage",
    "planContent",
)


def _recognises(record: Record) -> bool:
    """A log may open with any of the client's bookkeeping records."""
    if isinstance(record.get("messageId"), int):  # Gemini CLI's history of prompts has the same fields.
        return False
    return "type" in record and not record.keys().isdisjoint(
        ("sessionId", "parentUuid", "leafUuid", "messageId")
    )


def _read(records: Iterable[Record]) -> Iterator[Conversation]:
    """A resumed log begins with a copy of the earlier session, under that session's id."""
    session = None

    def session_of(record: Record) -> str | None:
        nonlocal session
        return (session := identifier(record, "sessionId") or session)

    wanted = (each for each in records if not _BOOKKEEPING.fullmatch(str(each.get("type"))))
    for id, group in groupby(wanted, session_of):
        log = _Log()
        for record in group:
            log.add(record)
        yield Conversation(id, with_open_tasks([each for each in log.said if each]), log.forked_from)


class _Log:
    def __init__(self) -> None:
        self.said: list[Message] = []  # One that was taken out is left empty, so that places hold.
        self.forked_from: str | None = None
        self._prompts: dict[str, int] = {}  # Where the prompt that follows a record stands.
        self._calls: set[str | None] = set()
        self._queued: list[int] = []  # Where each prompt stands that so far only the queue has shown.
        self._waiting: list[int | None] = []  # The queue itself, with None for what the user didn't type.

    def add(self, record: Record) -> None:
        if isinstance(origin := record.get("forkedFrom"), dict):
            self.forked_from = identifier(origin, "sessionId")
        if record.get("type") not in _SPOKEN:
            self.said.append({"type": str(record.get("type"))})
        elif record["type"] == "queue-operation":
            self._follow_queue(record)
        else:
            new: list[Message] = [each | {"id": identifier(record, "uuid")} for each in _messages(record)]
            if [each["role"] for each in new] == ["user"]:
                self._follow_rewind(record)
                self._leave_queue(new[0])
            self._calls.update(identifier(call, "id") for each in new for call in each.get("tool_calls", ()))
            # A hook may start between a call and its result, and a project's file would then pass for a web page.
            self.said += (
                each
                for each in new
                if each["role"] != "tool" or identifier(each, "tool_call_id") in self._calls
            )

    def _follow_rewind(self, record: Record) -> None:
        """A second prompt after one record means that the user went back there, and gave up what followed."""
        if record["type"] == "user" and (parent := identifier(record, "parentUuid")):
            if parent in self._prompts:
                roll_back(self.said, self._prompts[parent])
            self._prompts[parent] = len(self.said)

    def _follow_queue(self, record: Record) -> None:
        """Some versions write a prompt that was typed during a turn nowhere else."""
        if record.get("operation") == "enqueue":
            typed = prompt(map(command_in_tags, texts(record.get("content"))), record.get("timestamp"))
            self._waiting.append(len(self.said) if typed else None)
            self._queued += [len(self.said)] * len(typed)
            self.said += typed
        elif record.get("operation") == "popAll":  # The user took them back to edit.
            for place in self._waiting:
                if place in self._queued:
                    self._queued.remove(place)
                    self.said[place] = self.said[place] | {"rolled_back": True}
            self._waiting.clear()
        else:
            del self._waiting[:1]

    def _leave_queue(self, typed: Message) -> None:
        """One that waited keeps the time at which it was typed, since a hook may have learned it by then."""
        lines = f"\n{typed['content']}\n"
        for place in [each for each in self._queued if f"\n{self.said[each]['content']}\n" in lines]:
            if any(each.get("role") == "assistant" for each in self.said[place:]):
                typed["timestamp"] = self.said[place]["timestamp"]
            self._queued.remove(place)
            self.said[place] = {}


def _messages(record: Record) -> Iterator[Message]:
    time = record.get("timestamp")
    if _is_injected(record):
        return
    match record:
        case {"type": "assistant", "message": {"content": content, **rest}} if (
            rest.get("model") != "<synthetic>"
        ):
            calls = [part for part in objects(content) if part.get("type") == "tool_use"]
            yield message("assistant", "\n".join(texts(content)), time) | {"tool_calls": calls}
        case {"type": "user", "message": {"content": content}}:
            for part in objects(content):
                if part.get("type") == "tool_result":
                    yield from _result(part, record.get("toolUseResult"), time)
            may_be_piped = record.get("entrypoint") == "sdk-cli" and isinstance(content, str)
            yield from prompt(texts(content), time, piped_after(content) if may_be_piped else "")
        case {"attachment": {"type": "queued_command", "prompt": content}}:  # Typed during a turn.
            queued = record["attachment"]
            if queued.get("commandMode", "prompt") == "prompt" and not _is_injected(queued):
                yield from prompt(texts(content), time)


def _result(part: Record, details: object, time: object) -> Iterator[Message]:
    text, failed = "\n".join(texts(part.get("content"))), part.get("is_error") is True
    answers = list(_answers(details, time))
    yield tool_result(part.get("tool_use_id"), "" if answers else text, failed=failed)
    yield from prompt([said_on_rejecting(text)], time) if failed else answers


def _answers(details: object, time: object) -> Iterator[Message]:
    """To the questions that the model asks through a tool. The user may add a note to a choice, or only write one."""
    match details:
        case {"questions": list(), "answers": dict() as answers, **rest}:
            added = given if isinstance(given := rest.get("annotations"), dict) else {}
            for question in answers | added:
                notes = (each.get("notes") for each in objects([added.get(question)]))
                if said := prompt(
                    [text for each in (answers.get(question), *notes) for text in texts(each)], time
                ):
                    yield from (message("assistant", question, time), *said)


def _is_injected(record: Record) -> bool:
    origin = record.get("origin")
    return any(map(record.get, _NOT_SAID)) or (isinstance(origin, dict) and origin.get("kind") != "human")


FORMAT = Format("a Claude Code session log", _recognises, _read, is_log=True)

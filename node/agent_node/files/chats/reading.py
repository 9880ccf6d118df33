"""Finds the conversations in a file, a zip or a folder, whose formats are told from their content."""

import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path, PurePath
from typing import Any

from agent_node import limits
from agent_node.errors import InvalidInput, LimitExceeded, NodeError
from agent_node.files import sources, wrong_verb
from agent_node.files.chats import unread
from agent_node.files.chats.codex_reverts import Log, given_up, logs_beside
from agent_node.files.chats.conversation import Conversation, Format, Record, objects
from agent_node.files.chats.formats import format_of
from agent_node.files.chats.records import json_records, log_records
from agent_node.files.sources import Source
from agent_node.learn.transcript import is_transcript, parse_messages, read_turns
from agent_node.values import parse_json

_SUFFIXES = (".json", ".jsonl", ".ndjson", ".af", ".zip")
_SNIFFED_LINES = 20


class Reader:
    """Enter it, and then take its `conversations`. `notices` says what was passed over."""

    def __init__(self, given: bytes | Path, scope: str, session: str | None = None) -> None:
        self._given = given
        self._scope = scope
        self._session = session
        self._archives = ExitStack()
        self._sources: list[Source] = []
        self._zips: list[Source] = []
        self._is_one_file = False
        self.notices: list[str] = []

    def __enter__(self) -> "Reader":
        with ExitStack() as archives:
            named = self._named()
            for source in named:
                if is_zip := sources.is_zip(source):
                    self._zips.append(source)
                self._sources += (
                    archives.enter_context(sources.zip_members(source, _SUFFIXES)) if is_zip else [source]
                )
            self._is_one_file = self._sources == named and not self._is_folder
            self._archives = archives.pop_all()
        return self

    def __exit__(self, *error: Any) -> None:
        self._archives.__exit__(*error)

    @property
    def size(self) -> int:
        return sum(each.size for each in self._sources)

    @property
    def _is_folder(self) -> bool:
        return isinstance(self._given, Path) and self._given.is_dir()

    def _named(self) -> list[Source]:
        given = self._given
        if isinstance(given, bytes):
            return [Source("", len(given), lambda: io.BytesIO(given))]
        if not self._is_folder:
            return [sources.file_source(given, given.name)]
        paths = (path.relative_to(given) for path in sources.files_in(given, _SUFFIXES))
        # A subagent's prompts were written by the agent that started it.
        return [
            sources.file_source(given / path, str(path)) for path in paths if "subagents" not in path.parts
        ]

    def conversations(self, advance: Callable[[int], object]) -> Iterator[Conversation]:
        """Among several files, one that is damaged or holds something else doesn't stop the rest."""
        others = []
        for source in self._sources:
            try:
                format, first = _sniff(source)
                if format is not None:
                    yield from self._exported(source, format, advance)
                    continue
                unread.refuse_record(first)
                if self._is_one_file or is_transcript(first):
                    yield self._transcript(source, first, advance)
                else:
                    others.append(source.name)
                    advance(source.size)
            except NodeError as error:
                if self._is_one_file:
                    raise
                self.notices.append(f"In {source.name}: {error.message}")
        if len(others) == len(self._sources):
            for archive in self._zips:
                _refuse_unread_text(archive)
            raise InvalidInput(
                "It holds no conversation: no export of ChatGPT or Claude, session log or transcript. Unpack a zip "
                "that is inside a zip. For documents and lists of memories, use `agent-node import`."
            )
        if others:
            named = ", ".join(others[:3]) + (f" and {len(others) - 3:,} more" if len(others) > 3 else "")
            self.notices.append(f"Passed over, since no conversation was found there: {named}.")

    def _transcript(self, source: Source, first: object, advance: Callable[[int], object]) -> Conversation:
        with sources.reading(source, advance) as file:
            data = file.read(limits.MESSAGE_BYTES + 1)
        wrong_verb.refuse_for_learn(source.name, data, first)
        if len(data) > limits.MESSAGE_BYTES:
            raise LimitExceeded(
                "The file is over the limit of 16 MiB for one transcript. Split it into several."
            )
        messages = parse_messages(data, self._scope)
        if not self._is_one_file:
            read_turns(messages)  # So that a bad message is this file's notice, and doesn't stop the others.
        return Conversation(self._session, messages)

    def _exported(
        self, source: Source, format: Format, advance: Callable[[int], object]
    ) -> Iterator[Conversation]:
        skipped: list[int] = []
        # A log is named after its session, and keeps that name as it grows.
        session = self._session or (PurePath(source.name).stem if format.is_log else None) or None
        others = logs_beside(source.path) if source.path else map(_as_log, self._sources)
        if format.is_log and (reverted := given_up(_as_log(source), others)):
            yield from self._exported(Source("", 0, lambda: io.BytesIO(reverted)), format, lambda count: None)
        with sources.reading(source, advance) as file:
            by_line = format.is_log and _has_a_record_a_line(source)
            for each in format.read(
                _unwrapped(log_records(file, skipped.append) if by_line else json_records(file))
            ):
                yield _whole_characters(each._replace(session=each.session or session))
        if skipped:
            more = f", as were {len(skipped) - 1:,} more" if len(skipped) > 1 else ""
            self.notices.append(
                f"Line {skipped[0]:,} of {source.name or 'the log'} is cut short, damaged or over 16 MiB, and was "
                f"skipped{more}."
            )


def _as_log(source: Source) -> Log:
    return PurePath(source.name).name, source.open


def _refuse_unread_text(archive: Source) -> None:
    with sources.zip_members(archive, (".txt",)) as members:
        for member in members[:1]:
            with member.open() as file:
                unread.refuse_text(file.read(limits.KIB))


def _sniff(source: Source) -> tuple[Format | None, object]:
    """The format and the first record. A log is known by a later line too, since clients add new kinds of record."""
    first = None
    with sources.reading(source) as file, suppress(NodeError):
        first = next(_unwrapped(json_records(file)), None)
    if (format := format_of(first)) or is_transcript(first):
        return format, first
    later = (format_of(each) for each in _first_lines(source))
    return next((each for each in later if each and each.is_log), None), first


def _first_lines(source: Source) -> Iterator[object]:
    with sources.reading(source) as file:
        start = io.BytesIO(b"".join(file.readline(limits.MIB) for _ in range(_SNIFFED_LINES)))
    return log_records(io.BufferedReader(start), lambda number: None)


def _has_a_record_a_line(source: Source) -> bool:
    """It hasn't once a tool such as jq has indented it, or made an array of it."""
    with sources.reading(source) as file:
        start = file.read(limits.KIB).decode("utf-8-sig", "replace").lstrip()
    return not start.startswith(("[", "{\n", "{\r"))


def _unwrapped(records: Iterable[object]) -> Iterator[Record]:
    """Some tools wrap an export in an object, and Letta's own examples wrap an agent in a string."""
    for record in records:
        if isinstance(record, str) and record.startswith("{"):
            record = parse_json(record, "file")
        if isinstance(record, dict):
            inner = objects(record.get("conversations"))
            yield from inner if inner and format_of(inner[0]) else [record]


def _whole_characters(conversation: Conversation) -> Conversation:
    """A client that shortens a text can cut an emoji in half, which is no reason to lose a conversation."""

    def mend(value: Any) -> Any:
        match value:
            case str() if not value.isascii():
                return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            case list():
                return list(map(mend, value))
            case dict():
                return {mend(name): mend(each) for name, each in value.items()}
        return value

    return Conversation(*map(mend, conversation))

"""Finds what the owner's scope already holds that a new finding could repeat or contradict."""

from collections.abc import Iterator
from itertools import islice

from agent_node.log.records import Kind
from agent_node.log.scopes import Digests
from agent_node.memory import catalog, entries, kinds
from agent_node.memory.entries import Entry
from agent_node.store.feed import Record
from agent_node.store.indexes import FeedIndex, find, seq_of
from agent_node.store.transaction import Txn

WISHES = kinds.STANDING | {"decision"}

_OPEN, _LESSON = b"O", b"L"
_COMPARED = 2_000


def _keys(txn: Txn, record: Record) -> list[bytes]:
    if record.author != txn.owner or (entry := entries.entry_of(record)) is None:
        return []
    scope, lesson = record.log.scope[-1][:16], entry.content.lesson
    keys = [_LESSON + scope + lesson[:16]] if lesson else []
    comparable = entry.type in WISHES or entry.type == "pattern" or (lesson and not is_tool_error(entry))
    if comparable and entry.content.text and not catalog.is_retired(txn, record):
        keys.append(_OPEN + scope + catalog.order(entry))
    return keys


INDEX = FeedIndex("lessons", _keys, {Kind.MEMORY})


def is_tool_error(entry: Entry) -> bool:
    """These are found by their key, which the tool and the error determine."""
    return entry.type == "failure" and (entry.content.source or "").startswith("tool")


def was_learned(txn: Txn, scope: Digests, lesson: bytes) -> list[Entry]:
    found = (entries.live(txn, each) for each in INDEX.records(txn, _LESSON + scope[-1][:16] + lesson))
    return list(filter(None, found))


def wordings(txn: Txn, lesson: Entry) -> Iterator[str]:
    """Its text, then those of the sayings that it confirmed, newest first."""
    entry: Entry | None = lesson
    while entry:
        yield entry.content.text
        repeats = entry.content.repeats
        entry = entries.live(txn, find(txn, repeats[0])) if repeats else None


def statements(txn: Txn, scope: Digests) -> list[Entry]:
    """The newest that are not retired, in exactly this scope."""
    newest = islice(INDEX.entries_back(txn, _OPEN + scope[-1][:16]), _COMPARED)
    return list(filter(None, (entries.load(txn, seq_of(each)) for each in newest)))

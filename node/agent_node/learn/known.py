"""Finds what the owner's scope already holds that a new finding could repeat or contradict."""

from itertools import islice

from agent_node import times
from agent_node.language.agreement import claim
from agent_node.log import scopes
from agent_node.log.hashing import digest
from agent_node.log.records import Kind
from agent_node.log.scopes import Digests
from agent_node.memory import catalog, entries, kinds, marks
from agent_node.memory.entries import Content, Entry
from agent_node.store.feed import Record
from agent_node.store.indexes import FeedIndex, seq_of
from agent_node.store.transaction import Txn

WISHES = kinds.STANDING | {"decision"}

_SUBJECT, _LESSON = b"S", b"L"
_COMPARED = 32


def _keys(txn: Txn, record: Record) -> list[bytes]:
    if record.author != txn.owner or (entry := entries.entry_of(record)) is None:
        return []
    scope, lesson = entry.scope, entry.content.lesson
    keys = [_lesson_key(scope, mark) for mark in marks.of_lesson(entry.content)]
    comparable = entry.type in WISHES or entry.type == "pattern" or (lesson and not is_tool_error(entry))
    if comparable and entry.content.text and not catalog.is_retired(txn, record):
        keys.append(_subject_key(scope, claim(entry.content.text, entry.content.name).subject))
    return keys


INDEX = FeedIndex("lessons", _keys, {Kind.MEMORY}, version=4)


def _lesson_key(scope: Digests, lesson: bytes) -> bytes:
    return _LESSON + scope[-1][:16] + lesson[:16]


def _subject_key(scope: Digests, subject: str) -> bytes:
    return _SUBJECT + digest("lesson", scope[-1], subject.encode())[:16]


def is_tool_error(entry: Entry) -> bool:
    """These are found by their key, which the tool and the error determine."""
    return entry.type == "failure" and (entry.content.source or "").startswith("tool")


def was_learned(txn: Txn, scope: Digests, lesson: bytes) -> list[Entry]:
    found = (entries.live(txn, each) for each in INDEX.records(txn, _lesson_key(scope, lesson)))
    return list(filter(None, found))


def copied(txn: Txn, lesson: Content) -> list[Entry]:
    """With no turn to know a fork's copy by, the same words at the same time of day are the same saying."""
    if lesson.derived_from or lesson.at is None or not lesson.at % times.DAY:
        return []
    held = was_learned(txn, scopes.scope_digests(lesson.scope), marks.of_finding(lesson.text, lesson.at))
    return [each for each in held if each.content.session != lesson.session]


def statements(txn: Txn, scope: str, subject: str) -> list[Entry]:
    """The newest on a claim's subject that are not retired, in exactly this scope."""
    newest = islice(INDEX.entries_back(txn, _subject_key(scopes.scope_digests(scope), subject)), _COMPARED)
    return list(filter(None, [entries.load(txn, seq_of(each)) for each in newest]))

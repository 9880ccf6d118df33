"""The marks by which a message is known again. Each is a hash of that one message, and of no other."""

from agent_node import times
from agent_node.log.hashing import digest
from agent_node.log.packing import pack
from agent_node.memory.entries import Content, Entry

MARK_BYTES = 16
# Two programs that log one message as it is sent, such as a client and the proxy, date it less than this apart.
_SAME_SENDING = 30 * times.SECOND
_AS_IT_IS_SENT = 600 * times.SECOND


def speaker_of(source: str, name: str | None) -> str:
    return source if name is None else f"{source}:{name}"


def in_session(session: str, speaker: str, text: str, at: int | None, nth: int) -> bytes:
    """`at` is the message's own time stamp, and `nth` counts equal messages from 1. Released stores hold these."""
    return digest("turn", digest("turn", pack([session, speaker, text, at])), pack(nth))[:MARK_BYTES]


def of_row(row: str, speaker: str, text: str, nth: int) -> bytes:
    """For a message to which its client gave an id."""
    return digest("turn-row", pack([row, speaker, text, nth]))[:MARK_BYTES]


def of_moment(speaker: str, text: str, at: int) -> bytes:
    return digest("turn-moment", pack([speaker, text, at]))[:MARK_BYTES]


def of_sending(speaker: str, text: str, at: int | None) -> bytes:
    """For a message that was stored as it was sent, or with no time. Another log of it may give another time."""
    return digest("turn-sending", pack([speaker, text, at and at // _SAME_SENDING]))[:MARK_BYTES]


def of_sendings_near(speaker: str, text: str, at: int) -> list[bytes]:
    return [of_sending(speaker, text, at + step * _SAME_SENDING) for step in (-1, 0, 1)]


def of_words(speaker: str, text: str) -> bytes:
    return digest("turn-words", pack([speaker, text]))[:MARK_BYTES]


def of_run(run: str) -> bytes:
    """Stands for every answer of a run or session that is not stored yet."""
    return digest("turn-run", run.encode())[:MARK_BYTES]


def of_lesson(lesson: Content) -> list[bytes]:
    """Its mark in its session, and for one that has no turn to be known by, its words at their time."""
    if lesson.lesson is None:
        return []
    return [lesson.lesson] if lesson.derived_from else [lesson.lesson, of_finding(lesson.text, lesson.at)]


def of_finding(text: str, at: int | None) -> bytes:
    return digest("lesson-moment", pack([text, at]))[:MARK_BYTES]


def of_turn(turn: Entry) -> list[bytes]:
    """All that `learn.novelty` may ask about, once this turn is erased."""
    content = turn.content
    speaker, text = content.source or "", content.text
    undated = in_session(content.session or "", speaker_of(speaker, content.name), text, None, 1)
    found = [content.lesson, undated, of_words(speaker, text)]
    if content.at is not None:
        found.append(of_moment(speaker, text, content.at))
    if content.at is None or abs(turn.record.header.time - content.at) < _AS_IT_IS_SENT:
        found.append(of_sending(speaker, text, content.at))
    return list(dict.fromkeys(filter(None, found)))

"""Words a memory, or a passage of a turn, as a note for the block: who said it, when, and how far to rely on it."""

from agent_node import times
from agent_node.memory import kinds, sources, speakers
from agent_node.memory.entries import Entry, Span
from agent_node.memory.lifecycle import reviews
from agent_node.memory.lifecycle.statuses import state_of
from agent_node.recall.block import Note, Quoted
from agent_node.recall.index import day_of
from agent_node.recall.passages import LONG_TEXT, span_of
from agent_node.store.transaction import Txn

_OUTSIDERS = {"tool": "a tool", "web": "a web page"}
_CONFLICTS = 3


def speaker_of(txn: Txn, memory: Entry) -> str | None:
    """Whom it is quoted from. None for the owner's own, which is not a quotation."""
    if memory.is_interaction:
        return Quoted(speakers.of_message(txn, memory))
    if memory.record.author != txn.owner:
        return speakers.of_wallet(txn, memory.record.author)
    return _OUTSIDERS.get(sources.voice(memory.content.source))


def speaker_of_turn(turn: Entry, *, pasted: bool) -> str:
    """A name comes after a fixed word, and loses its punctuation, so it can't pose as another speaker or line."""
    role, name = "user" if turn.content.source == "user" else "assistant", turn.content.name
    named = f"{role} {speakers.plain_name(name)}".rstrip() if name else role
    return Quoted(f"pasted by {named}" if pasted else named)


def note_of(txn: Txn, entry: Entry, part: int = 0) -> Note:
    """Of a memory, with those that conflict with it."""
    state, content = state_of(txn, entry), entry.content
    # A user's word needs no second saying, so a lesson is in doubt only once it was contradicted.
    is_told = content.lesson and sources.voice(content.source) == "user"
    marks = ["tentative"] * (
        state.confidence < (reviews.FIRST_CONFIDENCE if is_told else kinds.TENTATIVE_BELOW)
    )
    marks += [state.status] * (state.status != "active")
    rivals = [each for each in state.conflicts if each.content.scope == content.scope]
    note = _bare_note(txn, entry, part)
    conflicts = [_bare_note(txn, each, 0) for each in rivals[:_CONFLICTS]]
    return note._replace(marks=[*marks, *note.marks], status=state.status, conflicts=conflicts)


def _bare_note(txn: Txn, entry: Entry, part: int) -> Note:
    content, speaker = entry.content, speaker_of(txn, entry)
    voice = None if speaker else sources.voice(content.source)
    return Note(
        entry.record.id.hex(),
        entry.words,
        _day(entry),
        speaker,
        ["said by a model"] if voice == "model" else ["user"] if voice == "user" and content.lesson else [],
        span=span_of(entry, part) if len(entry.words) > LONG_TEXT else None,
        moment=(entry.at, entry.record.seq) if content.lesson else (0, 0),
        lead=f"{content.key} = " if content.key and not content.text else "",
    )


def note_of_turn(turn: Entry, span: Span, status: str, lessons: list[str], *, pasted: bool) -> Note:
    return Note(
        turn.record.id.hex(),
        turn.content.text,
        _day(turn),
        speaker_of_turn(turn, pasted=pasted),
        [status] * (status != "active"),
        span=span,
        status=status,
        lessons=lessons,
        moment=(turn.at, turn.record.seq),
        conversation=(turn.content.scope, turn.content.session),
    )


def _day(entry: Entry) -> str:
    return times.format_time(day_of(entry) * times.DAY)[:10]

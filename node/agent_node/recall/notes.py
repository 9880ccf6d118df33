"""Words a memory, or one sentence of a conversation, as a note for the block."""

from collections.abc import Sequence

from agent_node import times
from agent_node.language.questions import intent_of
from agent_node.language.sentences import pieces_of, without_asides
from agent_node.language.words import terms
from agent_node.memory import catalog, kinds, sources
from agent_node.memory.entries import Entry
from agent_node.memory.lifecycle import lineage
from agent_node.memory.lifecycle.statuses import own_status, state_of
from agent_node.recall.block import Note, Quoted
from agent_node.recall.passages import LONG_TEXT, SHORT_REPLY, Voice, passage_of, passages_of
from agent_node.store.transaction import Txn

_OUTSIDERS = {"tool": "a tool", "web": "a web page"}
_CONFLICTS = 3
_LONGEST_QUESTION = 160
_MOSTLY = 0.6


def note_of(txn: Txn, entry: Entry, part: int = 0) -> Note:
    state = state_of(txn, entry)
    marks = ["tentative"] * (state.confidence < kinds.TENTATIVE_BELOW)
    marks += [state.status] * (state.status != "active")
    rivals = [each for each in state.conflicts if each.content.scope == entry.content.scope]
    conflicts = [_bare_note(txn, each, 0) for each in rivals[:_CONFLICTS]]
    note = _bare_note(txn, entry, part)
    return note._replace(marks=[*marks, *note.marks], conflicts=conflicts)


def _bare_note(txn: Txn, entry: Entry, part: int) -> Note:
    content, author = entry.content, entry.record.author
    text = content.text or (f"{content.key} = {content.value}" if content.key else entry.words)
    if len(text) > LONG_TEXT or (part and content.text):
        text = passage_of(entry, part)
    note = _dated(entry, text, part)
    if author != txn.owner:
        return note._replace(author=author)
    voice = sources.voice(content.source)
    turn = next(iter(lineage.cited_turns(txn, entry)), None)
    if turn:  # A lesson was said when its turn was, though it is written after the answer.
        note = note._replace(moment=(turn.at, turn.record.seq, part))
    return note._replace(
        author=_OUTSIDERS.get(voice),
        marks=["said by a model"] * (voice == "model"),
        message=turn.record.seq if turn else entry.record.seq if content.lesson else None,
    )


def _dated(entry: Entry, text: str, part: int) -> Note:
    day = times.format_time(entry.at)[:10]
    return Note(entry.record.id.hex(), text, day, moment=(entry.at, entry.record.seq, part))


def lessons_of(txn: Txn, turn: Entry) -> list[Entry]:
    return [
        each for each in catalog.derived_from(txn, turn.record.id) if not each.is_turn and each.content.lesson
    ]


def note_of_turn(txn: Txn, turn: Entry, part: int, query: str) -> Note | Entry | None:
    """None for words that are out of use, and the lesson in place of a sentence whose rest doesn't matter."""
    if turn.content.source != "user":
        if not all(_is_in_use(txn, each) for each in lineage.answered(txn, turn)):
            return None
        text = passage_of(turn, part)
        return _dated(turn, text, part)._replace(author=Quoted("the model said"), message=turn.record.seq)
    pieces = passages_of(turn)
    said = set(terms(pieces[part][0]))
    for lesson in lessons_of(txn, turn):
        if part not in _sources_of(lesson, pieces):
            continue
        status, held = state_of(txn, lesson).status, said.intersection(terms(lesson.content.text))
        if status == "active" and (lesson.type in kinds.STANDING or not _matters(said - held, query)):
            return lesson
        # A newer version outdates a lesson, but not the other things that its sentence said.
        if status != "active" and (status != "superseded" or len(held) >= _MOSTLY * len(said)):
            return None
    text = without_asides(pieces[part][0], query, facts_only=intent_of(query) == "fact")
    if len(pieces) == 1 and len(said) <= SHORT_REPLY and (question := _question_before(txn, turn)):
        text = f"(asked: {question}) {text}"
    return _dated(turn, text, part)._replace(author=Quoted("user"), message=turn.record.seq)


def sentence_behind(txn: Txn, lesson: Entry) -> tuple[Entry, int] | None:
    """The turn that a lesson came from, and the sentence's place in it."""
    turn = next(iter(lineage.cited_turns(txn, lesson)), None)
    return turn and (turn, _sources_of(lesson, passages_of(turn))[0])


def _matters(left_out: set[str], query: str) -> bool:
    return any(term[-1].isdigit() for term in left_out) or len(left_out.intersection(terms(query))) > 1


def _is_in_use(txn: Txn, turn: Entry) -> bool:
    return all(own_status(txn, each) == "active" for each in (turn, *lessons_of(txn, turn)))


def _sources_of(lesson: Entry, pieces: Sequence[tuple[str, Voice]]) -> list[int]:
    """The sentences that a lesson came from. An LLM may have reworded it, and then the closest count."""
    if verbatim := [part for part, (text, _) in enumerate(pieces) if lesson.content.text[1:-1] in text]:
        return verbatim
    learned = set(terms(lesson.content.text))
    found = [set(terms(text) if voice == Voice.USER else ()) for text, voice in pieces]
    shares = [len(learned & each) / max(min(len(learned), len(each)), 1) for each in found]
    return [part for part, share in enumerate(shares) if share >= min(_MOSTLY, max(shares))]


def _question_before(txn: Txn, turn: Entry) -> str | None:
    """A reply such as "Denver" means nothing without it."""
    before = catalog.turn_before(txn, turn)
    if before is None or before.content.source == "user" or not before.content.text.endswith(("?", "\uff1f")):
        return None
    question = pieces_of(before.content.text[-2 * _LONGEST_QUESTION :])[-1].text
    in_use = all(_is_in_use(txn, each) for each in (before, *lineage.answered(txn, before)))
    return question if in_use and len(question) <= _LONGEST_QUESTION else None

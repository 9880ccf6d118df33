"""Tells which of a user's sentences are meant in earnest, and not as a joke, a supposition or another's words."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

from agent_node.agent import Agent
from agent_node.language import frames
from agent_node.language.sentences import Piece, pieces_of
from agent_node.language.statements import without_speaker
from agent_node.language.words import terms
from agent_node.learn.transcript import Turn
from agent_node.memory import catalog, entries
from agent_node.memory.entries import Entry
from agent_node.memory.lifecycle import lineage, reviews, statuses
from agent_node.store.transaction import Txn

# Characters, and half as many if it asks nothing. A longer answer is the story or draft itself, and ends the frame.
_INVITATION = 240
_REPLY_IN_A_GAME = 1_500
_MESSAGES_OF_A_DRAFT, _MESSAGES_OF_A_GAME = 2, 6
_LOOKS_BACK, _READ_OF_EARLIER = 2 * _MESSAGES_OF_A_GAME, 2_000  # Turns, and characters of each.


class Message(NamedTuple):
    turn: int
    pieces: list[Piece]
    earnest: set[int]  # Places among the pieces.
    # The places before this one were followed by a "just kidding", which may mean only the last of them.
    doubted: int = 0


class _Frame(NamedTuple):
    messages: int = 0  # How many more it covers.
    longest_answer: int = 0


def turns_before(txn: Txn, turns: Sequence[Turn]) -> list[Turn]:
    """The stored ones that these go on from, since a hook or an adapter hands over only what is new."""
    first = entries.find(txn, turns[0].id) if turns and turns[0].id else None
    held = list(islice(lineage.turns_before(txn, first), _LOOKS_BACK)) if first else []
    return [_as_turn(txn, each) for each in reversed(held)]


def _as_turn(txn: Txn, entry: Entry) -> Turn:
    """With no words if it is out of use, or too long to frame what follows."""
    content = entry.content
    is_read = len(content.text) <= _READ_OF_EARLIER and statuses.own_status(txn, entry) == "active"
    if content.source != "user":
        return Turn("model", content.text if is_read else " " * _READ_OF_EARLIER)
    return Turn("user", content.text * is_read, id=entry.record.id, name=content.name, pasted=content.pasted)


def take_back_jokes(agent: Agent, messages: Sequence[Message], turns: Sequence[Turn]) -> None:
    """Contradicts what an earlier call learned from a message that a later one has called a joke."""
    for message in (each for each in messages if each.doubted == len(each.pieces)):
        if (id := turns[message.turn].id) and agent.read(jokes := partial(_jokes, id=id, message=message)):
            agent.write(partial(_contradict, agent=agent, jokes=jokes))


def _jokes(txn: Txn, id: bytes, message: Message) -> list[Entry]:
    def is_the_last(lesson: Entry) -> bool:
        said = terms(without_speaker(lesson.content.text, lesson.content.name))
        return set(said) <= set(terms(message.pieces[-1].text))

    lessons = (each for each in catalog.derived_from(txn, id) if each.content.lesson and not each.is_turn)
    unjudged = (each for each in lessons if not reviews.last_verdict(reviews.steps_of(txn, each), txn.owner))
    return [each for each in unjudged if each.type != "constraint" or is_the_last(each)]


def _contradict(txn: Txn, agent: Agent, jokes: Callable[[Txn], list[Entry]]) -> None:
    for each in jokes(txn):
        reviews.append(txn, agent.writer, each, reviews.Review(each.record.id, "contradict"))


def messages_in(turns: Sequence[Turn]) -> list[Message]:
    """The user's. Each named speaker has frames of their own."""
    messages: list[Message] = []
    open_frames: dict[str | None, _Frame] = {}
    last: dict[str | None, int] = {}
    was_asked = False
    for at, turn in enumerate(turns):
        if turn.speaker == "model":
            was_asked = turn.text.endswith(("?", "\uff1f"))
            length = len(turn.text) * (1 if was_asked else 2)
            open_frames = {name: each for name, each in open_frames.items() if length <= each.longest_answer}
        elif turn.speaker == "user" and turn.text:
            pieces = pieces_of(turn.text, turn.pasted)
            earnest, open_frames[turn.name] = _outside_frames(pieces, open_frames.get(turn.name, _Frame()))
            message = Message(at, pieces, earnest)
            for place, opens in _retractions(pieces):
                is_a_reply = was_asked and frames.MAY_ONLY_ANSWER.search(pieces[place].text)
                if opens and place == 0 and turn.name in last and not is_a_reply:
                    before = messages[last[turn.name]]
                    messages[last[turn.name]] = _taken_back(before, len(before.pieces))
                message = _taken_back(message, place if opens else place + 1)
            last[turn.name] = len(messages)
            messages.append(message)
    return messages


def _outside_frames(pieces: Sequence[Piece], frame: _Frame) -> tuple[set[int], _Frame]:
    """The places of those that no frame covers, and the frame that is open after them."""
    is_framed, frame = frame.messages > 0, frame._replace(messages=frame.messages - 1)
    earnest = set()
    for place, piece in enumerate(pieces):
        if piece.pasted:
            continue
        if is_framed and frames.IN_EARNEST.match(piece.text):
            is_framed, frame = False, _Frame()
        elif frames.STARTS_A_GAME.search(piece.text):
            is_framed, frame = True, _Frame(_MESSAGES_OF_A_GAME, _REPLY_IN_A_GAME)
        if frames.LENDS_VOICE.search(piece.text):
            is_framed, frame = (
                True,
                max(frame, _Frame(_MESSAGES_OF_A_DRAFT - (place < len(pieces) - 1), _INVITATION)),
            )
        elif frames.SUPPOSES.search(piece.text):
            is_framed, frame = True, max(frame, _Frame(1, _INVITATION))
        if not is_framed:
            earnest.add(place)
    return earnest, frame


def _retractions(pieces: Sequence[Piece]) -> Iterator[tuple[int, bool]]:
    """Each with whether it opens its sentence, and so takes back what came before and not the sentence itself."""
    for place, piece in enumerate(pieces):
        if not piece.pasted and (cue := frames.TAKES_BACK.search(piece.text)):
            yield place, frames.IS_ONLY_AN_OPENING.fullmatch(piece.text, 0, cue.start()) is not None


def _taken_back(message: Message, end: int) -> Message:
    return message._replace(earnest=message.earnest - {end - 1}, doubted=max(message.doubted, end))

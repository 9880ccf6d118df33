"""Quotes where the latest conversation stopped: what was asked, what was done, and what is open."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby, islice
from typing import NamedTuple

from msgspec.structs import replace

from agent_node.agent import Agent
from agent_node.language import progress
from agent_node.language.sentences import Piece, pieces_of
from agent_node.memory import catalog
from agent_node.memory.entries import Entry, Span
from agent_node.memory.query import listing
from agent_node.memory.query.selection import Selection
from agent_node.recall.block import Note, Quoted
from agent_node.recall.passages import Voice, passages_of
from agent_node.recall.pasted import pasted_spans
from agent_node.recall.quotations import Quotations
from agent_node.store.transaction import Txn

_TURNS_READ, _STEP, _SESSIONS = 200, 10, 2
_EXCHANGES = 4  # How far back a real request is looked for, past "yes" and "commit that".
_WORDS_OF_A_REQUEST = 6
_ASKED, _DONE, _OPEN = 300, 360, 360  # Characters.


class _Exchange(NamedTuple):
    prompt: Entry | None
    answers: list[Entry]  # Oldest first.


def last_session(agent: Agent, selection: Selection) -> list[list[Note]]:
    """Each list is one quotation, and the most needed come first. Only the first scope is the project's.

    A passing question doesn't hide the work of the session before it.
    """
    selection = replace(selection, scopes=selection.scopes[:1])
    turns = listing.selected(
        agent, selection, lambda txn, entry: entry if entry.is_turn else None, step=_STEP
    )
    sessions = groupby((turn for _, turn, _ in islice(turns, _TURNS_READ)), lambda each: each.content.session)
    found: list[list[Note]] = []
    for _, its_turns in islice(sessions, _SESSIONS):
        exchanges = agent.read(partial(_last_exchanges, newest=next(its_turns)))
        found += _quoted(exchanges, Quotations(agent, selection))
        if any(_is_a_request(each.prompt) or _reports_work(each.answers) for each in exchanges):
            break
    return found


def _quoted(exchanges: list[_Exchange], quotations: Quotations) -> list[list[Note]]:
    def quote(label: str, turn: Entry, parts: Iterable[tuple[int, Span]]) -> list[Note]:
        notes = quotations.of_spans(turn, parts)
        return [each._replace(author=Quoted(f"last session, {label}, {each.author}")) for each in notes]

    request = next((each for each in exchanges if _is_a_request(each.prompt)), exchanges[0])
    found: list[list[Note]] = []
    for exchange in [request] if request is exchanges[0] else [request, exchanges[0]]:
        if exchange.prompt:
            label = "asked" if exchange.answers else "open, asked and not answered"
            found.append(quote(label, exchange.prompt, _typed(exchange.prompt)))
        reports = [(each, *_done_and_open(each)) for each in exchange.answers[-2:]]
        for answer, done, _ in [each for each in reports if each[1]][-1:]:
            found.append(quote("done", answer, ((0, span) for span in _within(done, _DONE))))
        for answer, _, left in reports:
            found.append(quote("open", answer, ((0, span) for span in _within(left, _OPEN))))
    return [each for each in found if each]


def _last_exchanges(txn: Txn, newest: Entry) -> list[_Exchange]:
    return list(islice(_exchanges(txn, newest), _EXCHANGES))


def _exchanges(txn: Txn, newest: Entry) -> Iterator[_Exchange]:
    """Newest first."""
    turn: Entry | None = newest
    answers: list[Entry] = []
    for _ in range(_TURNS_READ):
        if turn is None:
            break
        if turn.content.source == "user":
            yield _Exchange(turn, answers[::-1])
            answers = []
        else:
            answers.append(turn)
        turn = catalog.turn_before(txn, turn)
    if answers:
        yield _Exchange(None, answers[::-1])


def _is_a_request(prompt: Entry | None) -> bool:
    return prompt is not None and len(prompt.content.text.split()) >= _WORDS_OF_A_REQUEST


def _reports_work(answers: list[Entry]) -> bool:
    return sum(len(each.content.text) for each in answers) > _DONE


def _typed(prompt: Entry) -> Iterable[tuple[int, Span]]:
    typed = {
        number: (each.start, each.end)
        for number, each in enumerate(passages_of(prompt))
        if each.voice == Voice.USER
    }
    return zip(typed, _within(list(typed.values()), _ASKED), strict=False)


def _done_and_open(answer: Entry) -> tuple[list[Span], list[Span]]:
    """A heading such as "Still to do:" holds for the list under it, and a closing question is open too."""
    text = answer.content.text
    pieces = [each for each in pieces_of(text, pasted_spans(text)) if not each.pasted]
    done: list[Span] = []
    left: list[Span] = []
    is_under_heading = False
    for piece in pieces:
        is_open = bool(
            progress.TELLS_OF_OPEN_WORK.search(piece.text)
        ) and not progress.NOTHING_IS_OPEN.search(piece.text)
        if _is_heading(piece):
            is_under_heading = is_open
        elif not _is_listed(text, piece):
            is_under_heading = False
        is_open = is_open or is_under_heading or (piece is pieces[-1] and piece.text.endswith("?"))
        (left if is_open else done).append((piece.start, piece.end))
    return done, left


def _is_heading(piece: Piece) -> bool:
    return piece.text.startswith("#") or piece.text.endswith((":", "**"))


def _is_listed(text: str, piece: Piece) -> bool:
    line = text[text.rfind("\n", 0, piece.start) + 1 : piece.end].lstrip()
    return line.startswith(("- ", "* ")) or line[:1].isdigit()


def _within(spans: Sequence[Span], characters: int) -> Iterator[Span]:
    """The first, and as many more as fit."""
    for number, (start, end) in enumerate(spans):
        characters -= end - start
        if characters < 0 and number:
            return
        yield start, end

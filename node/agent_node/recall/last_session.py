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
from agent_node.memory.lifecycle import lineage
from agent_node.memory.query import listing
from agent_node.memory.query.selection import Selection
from agent_node.recall.block import Note, Quoted
from agent_node.recall.passages import Voice, passages_of
from agent_node.recall.pasted import marked_spans
from agent_node.recall.quotations import Quotations
from agent_node.store.transaction import Txn

_TURNS_READ, _STEP, _SESSIONS = 200, 10, 2
_EXCHANGES = 4  # How far back a real request is looked for, past "yes" and "commit that".
_WORDS_OF_A_REQUEST = 6
_ANSWERS = 2  # A report, and the list of tasks that are left.
_ASKED, _DONE, _OPEN, _REPORT = 300, 360, 360, 200  # Characters.


class _Exchange(NamedTuple):
    prompt: Entry | None
    answers: list[Entry]  # The last few, oldest first.


class _Report(NamedTuple):
    answer: Entry
    done: list[Span]
    left: list[Span]
    is_cut_short: bool  # It only says what it is about to do.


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
        # The first decides whether all are repeats, and the block may hold a sentence as a lesson already.
        notes = sorted(quotations.of_spans(turn, parts), key=lambda each: bool(each.lessons))
        return [each._replace(author=Quoted(f"last session, {label}, {each.author}")) for each in notes]

    found: list[list[Note]] = []
    last, main = exchanges[0], _main(exchanges)
    for exchange in [last] if main is last else [main, last]:
        if exchange.prompt:
            label = "asked" if exchange.answers else "open, asked and not answered"
            found.append(quote(label, exchange.prompt, _typed(exchange.prompt)))
        has_moved_on = exchange is not last and _is_a_request(last.prompt)  # A bare "yes" needs its question.
        reports = [_report(each, with_offers=not has_moved_on) for each in exchange.answers]
        for each in [each for each in reports if each.done][-1:]:
            label = "open, stopped at" if each.is_cut_short else "done"
            found.append(quote(label, each.answer, ((0, span) for span in _within(each.done, _DONE))))
        for each in reports:
            found.append(quote("open", each.answer, ((0, span) for span in _within(each.left, _OPEN))))
    return [each for each in found if each]


def _main(exchanges: list[_Exchange]) -> _Exchange:
    """The latest request that led to real work, or else the fullest. A small correction often follows it."""
    requests = [each for each in exchanges if _is_a_request(each.prompt)]
    fullest = max(
        requests, key=lambda each: len(each.prompt.words if each.prompt else ""), default=exchanges[0]
    )
    return next((each for each in requests if _reports_work(each.answers)), fullest)


def _last_exchanges(txn: Txn, newest: Entry) -> list[_Exchange]:
    return list(islice(_exchanges(txn, newest), _EXCHANGES))


def _exchanges(txn: Txn, newest: Entry) -> Iterator[_Exchange]:
    """Newest first."""
    turn: Entry | None = newest
    answers: list[Entry] = []
    replies: list[Entry] = []
    while turn is not None:
        if turn.content.source == "user":
            replies = answers[::-1] or replies  # What was typed mid-turn shares the answer.
            yield _Exchange(turn, replies)
            answers = []
        else:
            answers.append(turn)
        if len(answers) == _ANSWERS:  # An agent may write hundreds of messages for one prompt.
            turn = next((each for each in lineage.answered(txn, turn) if each.content.source == "user"), None)
        else:
            turn = catalog.turn_before(txn, turn)
    if answers:
        yield _Exchange(None, answers[::-1])


def _is_a_request(prompt: Entry | None) -> bool:
    return prompt is not None and len(prompt.content.text.split()) >= _WORDS_OF_A_REQUEST


def _reports_work(answers: list[Entry]) -> bool:
    return sum(len(each.content.text) for each in answers) > _REPORT


def _typed(prompt: Entry) -> Iterable[tuple[int, Span]]:
    typed = {
        number: (each.start, each.end)
        for number, each in enumerate(passages_of(prompt))
        if each.voice == Voice.USER
    }
    return zip(typed, _within(list(typed.values()), _ASKED), strict=False)


def _report(answer: Entry, *, with_offers: bool) -> _Report:
    """A heading such as "Still to do:" holds for the list under it, and a closing offer is open too."""
    text = answer.content.text
    pieces = [each for each in pieces_of(text, marked_spans(text)) if not each.pasted]
    done: list[Span] = []
    left: list[Span] = []
    is_under_heading = False
    for before, piece in zip([None, *pieces], pieces, strict=False):
        is_open = bool(
            progress.TELLS_OF_OPEN_WORK.search(piece.text)
        ) and not progress.NOTHING_IS_OPEN.search(piece.text)
        if _is_heading(piece):
            is_under_heading = is_open
        elif not _is_listed(text, piece):
            is_under_heading = False
        if is_open or is_under_heading:
            if before and not is_under_heading and _is_a_title(before):  # As in "Tests", "Not run".
                left.append((before.start, before.end))
            left.append((piece.start, piece.end))
        elif piece is pieces[-1] and progress.OFFERS.search(piece.text):
            left += [(piece.start, piece.end)] * with_offers
        elif not _is_a_title(piece):
            done.append((piece.start, piece.end))
    ends_in_prose = bool(pieces) and not text[pieces[-1].end :].strip()
    is_cut_short = (
        ends_in_prose and len(text) <= _DONE and bool(progress.ANNOUNCES_A_STEP.search(pieces[-1].text))
    )
    return _Report(answer, done, left, is_cut_short)


def _is_heading(piece: Piece) -> bool:
    return piece.text.startswith("#") or piece.text.endswith((":", "**"))


def _is_a_title(piece: Piece) -> bool:
    return piece.text.startswith(("#", "**")) and _is_heading(piece)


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

"""Stores the user's messages and the model's answers that are new."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from agent_node.agent import Agent
from agent_node.learn.novelty import Known, Novelty, Origin, Part, parts_of
from agent_node.learn.recurring import scheduled
from agent_node.learn.rolling_back import take_back
from agent_node.learn.transcript import Turn
from agent_node.log.scopes import scope_digests
from agent_node.memory.entries import Content
from agent_node.memory.write import turns as stored
from agent_node.memory.write.policy import rules_for
from agent_node.memory.write.turns import Said
from agent_node.recall import backlog, index

_PER_COMMIT = 100


class Kept(NamedTuple):
    # With their dates. Where the policy keeps turns, also with their records' ids and the sessions that hold them.
    turns: list[Turn]
    session: str
    left_out: int = 0  # Messages that were erased before.


def keep_turns(
    agent: Agent,
    scope: str,
    origin: Origin,
    turns: Sequence[Turn],
    at: int | None,
    utc_offset: int | None = None,
    *,
    again: bool = False,
    run: str | None = None,
) -> Kept:
    """Stores the messages that are new. One that was erased is left out, with all that answers it."""
    novelty = Novelty(agent, scope_digests(scope), origin, again=again)
    if any(each.rolled_back for each in turns):
        take_back(agent, novelty.rolled_back(turns))
        turns = [each for each in turns if not each.rolled_back]
    dated = _dated(turns, at, utc_offset)
    rules = rules_for(agent.settings, scope)
    parts = parts_of(turns, [each.at for each in dated])
    known = novelty.of(parts)
    session = novelty.grown_session(known) or origin.session
    erased = {part.number for part, each in zip(parts, known, strict=True) if each and not each.turn}
    kept = {part.number for part, each in zip(parts, known, strict=True) if each and each.turn}
    new = sorted({each.number for each in parts} - erased - kept)
    erased = _with_answers(turns, erased, kept)
    gone = erased | _with_answers(turns, scheduled(agent, scope_digests(scope), session, dated, new), kept)
    for part, each in zip(parts, known, strict=True):
        if each and (held := each.turn) and part.start == 0:
            first = {"at": held.content.at, "id": held.record.id, "session": held.content.session}
            dated[part.number] = replace(dated[part.number], **first)
    if stored.are_kept(rules, scope):
        for batch in _batches(_to_store(session, dated, parts, known, gone)):
            said = [each._replace(run=run) if each.source == "model" else each for _, each in batch]
            keep = partial(
                stored.keep, writer=agent.writer, rules=rules, scope=scope, session=session, said=said
            )
            with _foreseeing(agent, scope, said[-1]):
                ids = agent.write(keep)
            for (number, _), id in zip(batch, ids, strict=True):
                dated[number] = replace(dated[number], id=dated[number].id or id)
    else:
        dated = novelty.with_sessions_of_lessons(dated)
    left = [each for number, each in enumerate(_tools_with_their_calls(dated)) if number not in gone]
    return Kept(left, session, len(erased.intersection(each.number for each in parts)))


def _dated(turns: Sequence[Turn], at: int | None, utc_offset: int | None) -> list[Turn]:
    """A message with no time of its own has that of the one before it."""
    if at is None and (first := next((each for each in turns if each.at is not None), None)):
        at, utc_offset = first.at, first.utc_offset
    dated = []
    for each in turns:
        if each.at is not None:
            at, utc_offset = each.at, each.utc_offset
        dated.append(replace(each, at=at, utc_offset=utc_offset))
    return dated


def _with_answers(turns: Sequence[Turn], left_out: set[int], kept: set[int]) -> set[int]:
    """These numbers of turns, and of what follows such a message of the user and may repeat it."""
    gone, follows_one = set(left_out), False
    for number, turn in enumerate(turns):
        if turn.speaker == "user" and turn.text:
            follows_one = number in gone
        elif follows_one and number not in kept:
            gone.add(number)
    return gone


def _tools_with_their_calls(turns: Sequence[Turn]) -> Iterator[Turn]:
    """No result is stored, so it counts for the session of the message before it."""
    session = None
    for each in turns:
        if each.id:
            session = each.session
        yield replace(each, session=session) if each.speaker == "tool" else each


def _to_store(
    session: str, turns: Sequence[Turn], parts: Sequence[Part], known: Sequence[Known | None], gone: set[int]
) -> Iterator[tuple[int, Said]]:
    """Each with its place among the turns."""
    asked = None
    for part, each in zip(parts, known, strict=True):
        turn, end = turns[part.number], part.start + len(part.text)
        mark = each.turn.content.lesson if each and each.turn else part.mark(session)
        is_question = part.speaker == "user" and part.start == 0
        if mark and each is None and part.number not in gone:
            pasted = tuple(
                (max(begin, part.start) - part.start, min(stop, end) - part.start)
                for begin, stop in turn.pasted
                if begin < end and stop > part.start
            )
            said = Said(part.text, part.speaker, turn.at, mark, None if is_question else asked, turn.reply_to)
            yield part.number, said._replace(name=turn.name, utc_offset=turn.utc_offset, pasted=pasted)
        asked = mark if is_question else asked


def _is_large(said: Said) -> bool:
    return len(said.text.encode()) > index.LARGE


def _foreseeing(agent: Agent, scope: str, said: Said) -> AbstractContextManager[None]:
    turn = Content(scope=scope, text=said.text, source=said.source, name=said.name, pasted=said.pasted)
    return backlog.foreseeing(agent, turn) if _is_large(said) else nullcontext()


def _batches(said: Iterator[tuple[int, Said]]) -> Iterator[list[tuple[int, Said]]]:
    batch: list[tuple[int, Said]] = []
    for each in said:
        batch.append(each)
        if len(batch) == _PER_COMMIT or _is_large(each[1]):
            yield batch
            batch = []
    if batch:
        yield batch

"""Carries out a user's "forget that": finds what it is about, and takes that out of use."""

from functools import partial
from itertools import islice

from agent_node.agent import Agent
from agent_node.language.forget_requests import subject_of
from agent_node.language.sentences import pieces_of
from agent_node.language.words import terms
from agent_node.learn.transcript import Turn
from agent_node.log.scopes import scope_digests
from agent_node.memory import catalog, entries
from agent_node.memory.entries import Entry
from agent_node.memory.erase import asked
from agent_node.memory.lifecycle import lineage
from agent_node.memory.query.selection import Selection
from agent_node.recall.candidates import Options
from agent_node.recall.context import relevance
from agent_node.recall.search import Search
from agent_node.store.transaction import Txn

_CONSIDERED = 50
_FLOOR, _FLOOR_BY_WORDS, _SHARE_OF_BEST = 0.4, 0.3, 0.6


def withdraw(agent: Agent, scope: str, turn: Turn, sentence: str) -> None:
    """With no subject of its own, a request is about what the user said just before it."""
    request = agent.read(lambda txn: entries.find(txn, turn.id) if turn.id else None)
    subject = subject_of(sentence)
    if terms(subject):
        found = _about(agent, scope, subject, turn)
    elif request and not _says_more(turn.text, sentence):
        found = agent.read(partial(_said_before, request=request))
    else:
        found = []
    agent.write(partial(_ask, agent=agent, found=found, request=request))


def _says_more(message: str, sentence: str) -> bool:
    before = message.partition(sentence)[0]
    return any(len(terms(piece.text)) > 1 for piece in pieces_of(before))


def _about(agent: Agent, scope: str, subject: str, request: Turn) -> list[Entry]:
    digests = scope_digests(scope)
    selection = Selection(scopes=(digests,), authors=frozenset({agent.address}), until=request.at, turns=True)
    search = Search(agent, subject, selection, Options())
    hits = [hit for hit in islice(search.hits(_CONSIDERED), _CONSIDERED) if hit.entry.scope == digests]
    hits = (
        [hit for hit in hits if request.id not in (hit.entry.record.id, *hit.entry.content.derived_from)]
        if request.id
        else hits
    )
    found = [relevance(hit.ranked, search.size, literal=search.is_literal)[0] for hit in hits]
    floor = _FLOOR_BY_WORDS if all(hit.ranked.cosine is None for hit in hits) else _FLOOR
    needed = max(floor, _SHARE_OF_BEST * min(max(found, default=0), 1))
    return [hit.entry for hit, each in zip(hits, found, strict=True) if each >= needed]


def _said_before(txn: Txn, request: Entry) -> list[Entry]:
    before = catalog.turn_before(txn, request)
    if before is not None and before.content.source != "user":
        before = next(iter(lineage.answered(txn, before)), None)
    return [] if before is None else [before, *catalog.derived_from(txn, before.record.id)]


def _ask(txn: Txn, agent: Agent, found: list[Entry], request: Entry | None) -> None:
    """The request names its subject, so it goes too. What was said after it stands."""
    if request is not None:
        found = [each for each in found if _moment(txn, each) < _moment(txn, request)]
        found += [request, *catalog.derived_from(txn, request.record.id)]
    cited = [turn for each in found for turn in lineage.cited_turns(txn, each)]
    answers = [
        reply
        for each in (*found, *cited)
        for reply in catalog.derived_from(txn, each.record.id)
        if reply.is_turn
    ]
    for entry in {each.record.id: each for each in (*found, *cited, *answers)}.values():
        if entries.load(txn, entry.record.seq):
            asked.ask(txn, agent.writer, entry)


def _moment(txn: Txn, entry: Entry) -> tuple[int, int]:
    said = next(iter(lineage.cited_turns(txn, entry)), entry)
    return said.at, said.record.seq

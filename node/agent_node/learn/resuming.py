"""Finds in the store what `exchanges` doesn't hold: conversations from before a restart, and words not sent again."""

from collections.abc import Sequence
from itertools import islice

from agent_node.learn.exchanges import RETRY_WITHIN, Exchange
from agent_node.learn.transcript import Turn
from agent_node.log.scopes import scope_digests
from agent_node.memory import catalog
from agent_node.memory.entries import Entry
from agent_node.memory.erase.answers import naming
from agent_node.memory.lifecycle import lineage
from agent_node.store.transaction import Txn

_TRIED = 8
_RECALLED = 20


def of_reply(txn: Txn, reply: str) -> Exchange | None:
    """The exchange that a reply with this id ended."""
    answer = next(iter(naming(txn, reply)), None)
    if answer is None or answer.content.session is None:
        return None
    return Exchange(answer.content.scope, answer.content.session, opens=False, is_answered=True)


def place_of(
    txn: Txn, scope: str, history: Sequence[Turn], asked: Turn, started: int
) -> tuple[str, int | None] | None:
    """The session that ends with this history. If it ends with this message, for a retry, also that one's time."""
    before = [each.text for each in history if each.text and each.speaker in ("user", "model")]
    digests = scope_digests(scope)
    for first in islice(catalog.turns_saying(txn, digests, "user", asked.text), _TRIED):
        previous = catalog.turn_before(txn, first)
        is_same_history = [previous.content.text] == before[-1:] if previous else not before
        if txn.now - RETRY_WITHIN < first.at < started and is_same_history and _is_last(txn, first):
            return first.content.session or "", first.at
    questions = [each.text for each in history if each.text and each.speaker == "user"]
    for question in (
        islice(catalog.turns_saying(txn, digests, "user", questions[-1]), _TRIED) if questions else ()
    ):
        answers = {
            each.content.text for each in catalog.derived_from(txn, question.record.id) if each.is_turn
        }
        if question.at < started and before[-1] in {*answers, questions[-1]} and _is_last(txn, question):
            return question.content.session or "", None
    return None


def _is_last(txn: Txn, question: Entry) -> bool:
    last = catalog.last_turn(txn, question.scope, question.content.session)
    return last is not None and question in (last, *lineage.answered(txn, last))


def said_in(txn: Txn, scope: str, session: str, before: int) -> list[str]:
    """A session's latest messages, the oldest first."""
    turns = catalog.under(txn, catalog.turns_in(scope_digests(scope), session), backwards=True)
    return [each.content.text for each in islice(turns, _RECALLED) if each.at < before][::-1]

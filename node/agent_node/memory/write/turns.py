"""Keeps what was said in a conversation, as turns: signed records that only the wallet's own nodes get."""

from collections.abc import Sequence
from typing import NamedTuple

from agent_node import limits
from agent_node.log import scopes
from agent_node.log.records import Kind
from agent_node.memory import catalog, entries
from agent_node.memory.entries import Content, Span
from agent_node.memory.write.policy import Rules
from agent_node.replica.writing import Writer
from agent_node.store.transaction import Txn


class Said(NamedTuple):
    text: str
    source: str  # user or model
    at: int | None
    mark: bytes  # The same whenever this message of this session is read again.
    answers: bytes | None = None  # The mark of the user's message that it replies to.
    reply_to: bytes | None = None  # For an answer that comes apart from that message, the id of its turn.
    name: str | None = None
    utc_offset: int | None = None
    pasted: tuple[Span, ...] = ()
    run: str | None = None  # For an answer, the run whose trace says what it was given.


def are_kept(rules: Rules, scope: str) -> bool:
    """The deepest scopes leave no level for `/.turns`."""
    fits = not scopes.is_dot_scope(scope) and len(scopes.segments(scope)) < limits.SCOPE_LEVELS
    return fits and rules.turns and "episodic" not in rules.barred


def keep(
    txn: Txn, writer: Writer, rules: Rules, scope: str, session: str, said: Sequence[Said]
) -> list[bytes | None]:
    """Returns each turn's id. One that is here already is not written again, nor is a reply to a forgotten one."""
    digests = scopes.scope_digests(scope)
    marks = {mark for each in said for mark in (each.mark, each.answers) if mark}
    ids = {mark: held.record.id for mark in marks if (held := catalog.marked_turn(txn, digests, mark))}
    expiry = txn.now + rules.ttl if rules.ttl else 0
    for each in said:
        if each.mark in ids:
            continue
        question = (ids[each.answers],) if each.answers in ids else _question(txn, digests, session, each)
        if question is not None:
            content = Content(
                scope=scope,
                text=each.text,
                session=session,
                at=each.at,
                source=each.source,
                derived_from=question,
                decay=rules.decay,
                proposed="episodic" in rules.held,
                lesson=each.mark,
                name=each.name,
                utc_offset=each.utc_offset,
                pasted=each.pasted,
                run=each.run,
            )
            ids[each.mark] = writer.append(txn, scopes.turns_of(digests), Kind.TURN, content, expiry).id
    return [ids.get(each.mark) for each in said]


def _question(txn: Txn, scope: scopes.Digests, session: str, said: Said) -> tuple[bytes, ...] | None:
    """What an answer that comes alone is forgotten with: the turn that it names, or its session's last question.

    None if the named turn is gone already.
    """
    if said.source == "user":
        return ()
    if said.reply_to is None:
        last = catalog.last_turn(txn, scope, session)
    else:
        last = entries.find(txn, said.reply_to)
        if last is None or not last.is_turn or last.scope != scope:
            return None
    if last is None:
        return ()
    return last.content.derived_from or ((last.record.id,) if last.content.source == "user" else ())

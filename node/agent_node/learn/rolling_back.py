"""Takes back a prompt that was learned before its user rolled it back, with its answers and lessons."""

from collections.abc import Iterable
from functools import partial

from agent_node.agent import Agent
from agent_node.memory import catalog
from agent_node.memory.entries import Entry
from agent_node.memory.erase import cascade, forgetting
from agent_node.memory.lifecycle import statuses
from agent_node.store.transaction import Txn


def take_back(agent: Agent, turns: Iterable[Entry]) -> None:
    """What its lessons had replaced stands again. The latest goes first, so each finds its own lesson in force."""
    for turn in sorted(turns, key=catalog.order, reverse=True):
        keys = agent.read(partial(_keys_in_force, turn=turn))
        # It was given up, and is no secret, so the rest of its session keeps its answers.
        forgetting.forget(agent, forgetting.Target(id=turn.record.id.hex(), with_repeats=False))
        if keys:
            agent.write(partial(_reinstate, agent=agent, keys=keys))


def _keys_in_force(txn: Txn, turn: Entry) -> list[bytes]:
    lessons = (each for each in catalog.derived_from(txn, turn.record.id) if not each.is_turn)
    active = (each.content for each in lessons if statuses.own_status(txn, each) == "active")
    return [catalog.of_key(each.scope, each.key) for each in active if each.key]


def _reinstate(txn: Txn, agent: Agent, keys: list[bytes]) -> None:
    for key in keys:
        versions = (
            each for each in catalog.under(txn, key, backwards=True) if each.record.author == txn.owner
        )
        if (before := next(versions, None)) and statuses.own_status(txn, before) == "superseded":
            cascade.reinstate(txn, agent.writer, [before])

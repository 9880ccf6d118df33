"""Does the chores as they come up, and compacts the store when erased bytes are due to go."""

import asyncio
import logging

from agent_node.agent import Agent
from agent_node.maintenance import chores, compaction
from agent_node.peers.watching import Watch

log = logging.getLogger("agent_node")

_IDLE_SECONDS = 4
_SETTLE_SECONDS = 0.2  # Lets a burst of writes be indexed together.
_AFTER_FAILURE_SECONDS = 30


def compact_when_due(agent: Agent) -> bool:
    if compaction.is_due(agent):
        compaction.compact_store(agent)
        log.info("Compacted the store of %s", agent.address)
    return False


async def keep_doing(chore: chores.Chore, agent: Agent, watch: Watch) -> None:
    while True:
        seen = watch.position
        try:
            if await asyncio.to_thread(chore, agent):
                continue
        except Exception as error:
            log.error("%s failed, and will be tried again: %s", chore.__name__, error)
            await asyncio.sleep(_AFTER_FAILURE_SECONDS)
        await watch.moved_from(seen, _IDLE_SECONDS)
        await asyncio.sleep(_SETTLE_SECONDS)

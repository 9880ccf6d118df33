"""Every index that follows the feed, and how to fill or rebuild them. `recall` loads slowly, so only on use."""

from functools import partial

from agent_node.access import controls
from agent_node.accounts import sidecars
from agent_node.agent import Agent
from agent_node.calls import Call
from agent_node.erasure import records as erasures
from agent_node.learn import known
from agent_node.memory import catalog, profiles
from agent_node.memory.erase import answers, asked, erased, notices, scoped_messages
from agent_node.memory.lifecycle import reviews, runs, staleness, traces
from agent_node.memory.query import counting, names, narrowing, review_queue
from agent_node.messages import inbox, receipts
from agent_node.peers import endpoints
from agent_node.replica import effects
from agent_node.social import ratings, tips
from agent_node.store import feed
from agent_node.store.indexes import IDS, FeedIndex, Follower
from agent_node.store.transaction import Txn


class _SearchIndex:
    def advance(self, txn: Txn) -> bool:
        from agent_node.recall import index

        return index.advance(txn)

    def clear(self, txn: Txn) -> None:
        from agent_node.recall import index

        index.clear(txn)

    def renew(self, txn: Txn, since: int) -> int:
        from agent_node.recall import index

        return index.renew(txn, since)


# An index that is missing here would keep a forgotten record's keys through a compaction.
FOLLOWERS: tuple[Follower, ...] = (
    IDS,
    controls.RESTORES,
    catalog.INDEX,
    reviews.INDEX,
    staleness.INDEX,
    receipts.INDEX,
    inbox.INDEX,
    endpoints.INDEX,
    ratings.INDEX,
    tips.INDEX,
    tips.StoredChecks(),
    traces.INDEX,
    runs.INDEX,
    _SearchIndex(),
    known.INDEX,
    counting.INDEX,
    review_queue.INDEX,
    narrowing.INDEX,
    names.INDEX,
    notices.INDEX,
    profiles.INDEX,
    asked.INDEX,
    erasures.INDEX,
    scoped_messages.INDEX,
    erased.INDEX,
    answers.INDEX,
)


def index_some(agent: Agent) -> bool:
    from agent_node.recall import backlog

    return backlog.step(agent)


def unindexed(agent: Agent) -> int:
    """How many memories only keywords can find so far."""
    from agent_node.recall import backlog

    return backlog.count_unindexed(agent)


def index_fully(call: Call) -> None:
    """Returns once every memory is indexed, or the embedder has failed and that has been said."""
    from agent_node.recall import backlog

    backlog.catch_up(call.agent)
    if (waiting := backlog.count_unindexed(call.agent)) and backlog.has_embedder(call.agent):
        with call.console.progress("Embedding", waiting) as advance:
            backlog.embed_all(call.agent, advance)


def rebuild(call: Call) -> None:
    """Beside a sidecar it writes over the indexes, because emptying them would make every user's search wait."""
    agent = call.agent
    is_served = sidecars.running(agent) is not None
    with call.console.progress("Indexing"):
        agent.write(effects.rebuild)
        for follower in FOLLOWERS:
            if is_served and isinstance(follower, FeedIndex | _SearchIndex):
                agent.store.run_steps(follower.advance)
                position, end = 0, agent.read(feed.position)
                while position < end:
                    position = agent.write(partial(follower.renew, since=position))
            else:
                agent.write(follower.clear)
                agent.store.run_steps(follower.advance)
    index_fully(call)

"""Work that follows what has arrived or what is due. `sync` does it at its end, and the sidecar in the background."""

from collections.abc import Callable

from agent_node import limits
from agent_node.agent import Agent
from agent_node.erasure.receipts import sign_receipts
from agent_node.erasure.requests import honour_by_policy
from agent_node.learn import waiting
from agent_node.maintenance.indexes import index_some
from agent_node.memory.query import counting, narrowing, review_queue
from agent_node.messages.receipts import acknowledge
from agent_node.peers.hubs import mailboxes
from agent_node.replica import effects, newer_logs
from agent_node.social import ratings, tips
from agent_node.store import feed
from agent_node.store.transaction import Txn

Chore = Callable[[Agent], bool]
"""Does a bounded amount, and says whether more is left. With nothing to do, it is cheap and commits nothing."""


def on_arrival(agent: Agent) -> None:
    """What a peer waits for, and so is done before its exchange goes on."""
    agent.inherit_policy()
    acknowledge(agent)
    honour_by_policy(agent)
    sign_receipts(agent)


def inherit_policy(agent: Agent) -> bool:
    agent.inherit_policy()
    return False


def has_expired(txn: Txn) -> bool:
    due = effects.next_expiry(txn)
    return due is not None and due <= txn.now


def erase_expired(agent: Agent) -> bool:
    return agent.read(has_expired) and agent.write(effects.erase_expired)


def resume_newer_logs(agent: Agent) -> bool:
    if agent.read(newer_logs.readable):
        agent.write(newer_logs.resume)
    return False


def send_receipts(agent: Agent) -> bool:
    acknowledge(agent)
    return False


class _Lull:
    """Where the feed was when the chore last looked, and when it last caught up."""

    def __init__(self, agent: Agent) -> None:
        self.seen = self.counted = 0


def count_when_idle(agent: Agent) -> bool:
    """So that the first look after a large import or sync doesn't wait, while no burst of writes is slowed."""
    lull, position = agent.service(_Lull), agent.read(feed.position)
    idle, lull.seen = lull.seen == position, position
    if not idle or position - lull.counted < limits.PAGE_RECORDS:
        return False
    more = any(agent.write(each.INDEX.advance) for each in (counting, review_queue, narrowing))
    lull.counted = lull.counted if more else position
    return more


def index_ratings(agent: Agent) -> bool:
    """So that the first `reputation` after a large sync does not wait for it."""
    agent.read(lambda txn: [index.has(txn, b"") for index in (ratings.INDEX, tips.INDEX)])
    return False


def check_tips(agent: Agent) -> bool:
    if not tips.can_check(agent.settings):
        return False
    from agent_node.social.tip_checks import Schedule

    return agent.service(Schedule).run()


def learn_waiting_chats(agent: Agent) -> bool:
    """For when the sidecar that left them comes back with no proxy, or not at all."""
    if not waiting.files(agent):
        return False
    from concurrent.futures import wait

    from agent_node.learn.learner import Learner

    return bool(wait(agent.service(Learner).adopt(), timeout=1).not_done)


CHORES: tuple[Chore, ...] = (
    inherit_policy,
    erase_expired,
    resume_newer_logs,
    send_receipts,
    mailboxes.expire,
    honour_by_policy,
    sign_receipts,
    learn_waiting_chats,
    index_some,
    count_when_idle,
    index_ratings,
    check_tips,
)

"""Rewrites the store, so that the bytes of what was forgotten leave the file, and decides when.

A command or a `Node` compacts as it ends, and a sidecar or an open `Node` once that is due. Writes wait meanwhile, so
a large store gives it at most a twentieth of the time.
"""

import atexit
import math
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress

from msgspec import Struct

from agent_node import limits, times
from agent_node.accounts import sidecars
from agent_node.agent import Agent
from agent_node.calls import Call, translated_errors
from agent_node.erasure.receipts import sign_receipts
from agent_node.errors import NodeError
from agent_node.learn import waiting
from agent_node.maintenance import chores
from agent_node.maintenance.indexes import FOLLOWERS
from agent_node.memory.erase.preview import Bytes
from agent_node.peers import links
from agent_node.replica import effects, sweeping
from agent_node.store import feed, spool
from agent_node.store.local import Slot
from agent_node.store.transaction import Txn

_SHARE_OF_TIME = 20
_LARGE = 2 * times.SECOND  # Up to this, resting for its share still leaves no bytes for a whole minute.
_SOONEST_SECONDS = 30  # For an open `Node`, whose next few calls may forget more.
_SLACK = 10 * times.SECOND  # In a promised time, for a chore that wakes late or an index that must catch up.


class Last(Struct):
    ended: int = 0
    took: int = 0

    @property
    def is_large(self) -> bool:
        return self.took > _LARGE


LAST = Slot("last-compaction", Last)


def erasure_pending(txn: Txn) -> bool:
    return bool(feed.ERASURE_PENDING.get(txn)) or chores.has_expired(txn)


def compact_store(agent: Agent) -> None:
    steps = [sweeping.sweep, effects.erase_expired, *(follower.advance for follower in FOLLOWERS)]

    def finish_steps(txn: Txn) -> None:
        for step in steps:
            while step(txn):
                pass

    def mark_done(txn: Txn) -> None:
        feed.ERASURE_PENDING.delete(txn)
        LAST.put(txn, Last(txn.now, int((time.monotonic() - began) * times.SECOND)))

    for step in steps:  # Most of the work, in commits that others can come between.
        agent.store.run_steps(step)
    for folder in {agent.folder, agent.scratch_folder}:
        spool.remove_abandoned(folder)
    waiting.remove_forgotten(agent)
    began = time.monotonic()
    agent.store.compact(finish_steps, mark_done)
    sign_receipts(agent)


def _last(txn: Txn) -> Last:
    last = LAST.get(txn) or Last()
    return last if last.ended <= txn.now else Last(0, last.took)  # A clock that ran ahead was put right.


def _due(agent: Agent, last: Last) -> int:
    rest = max((_SHARE_OF_TIME - 1) * last.took, times.parse_duration(agent.settings.compact_every))
    return last.ended + rest


def is_due(agent: Agent) -> bool:
    return agent.read(lambda txn: erasure_pending(txn) and _due(agent, _last(txn)) <= txn.now)


class _Reminder:
    """Compacts for a `Node` that has erased something, and then stays open or is never closed."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._lock = threading.RLock()
        self._timer: threading.Timer | None = None
        self._at_exit: Callable[[], None] | None = None

    def set(self, call: Call) -> None:
        with self._lock:
            if self._at_exit is None:
                self._at_exit = atexit.register(lambda: before_closing(call, self._agent))
            if self._timer is None and self._agent.read(erasure_pending):
                wait = (_due(self._agent, self._agent.read(_last)) - times.now()) / times.SECOND
                self._timer = threading.Timer(max(wait, _SOONEST_SECONDS), self._ring, [call])
                self._timer.daemon = True
                self._timer.start()

    def _ring(self, call: Call) -> None:
        with suppress(NodeError, OSError):  # The next try, or closing, reports it.
            if is_due(self._agent):
                compact_store(self._agent)
        with self._lock, suppress(NodeError):
            self._timer = None
            if self._at_exit is not None:
                self.set(call)

    def cancel(self) -> bool:
        """Whether it had been set."""
        with self._lock:
            at_exit, self._at_exit = self._at_exit, None
            if at_exit is not None:
                atexit.unregister(at_exit)
            if timer := self._timer:
                timer.cancel()
        if timer:
            timer.join()
        return at_exit is not None


def after_erasing(call: Call) -> Bytes | None:
    """Sees to it that the erased bytes go, and says when. None if the file holds none."""
    agent = call.agent
    waiting.remove_forgotten(agent)
    if call.local:
        agent.service(_Reminder).set(call)
    pending, last = agent.read(lambda txn: (erasure_pending(txn), _last(txn)))
    if not pending:
        return None
    lacking = agent.store.stat().st_size - shutil.disk_usage(agent.folder).free
    start = max(_due(agent, last), times.now() + _SOONEST_SECONDS * times.SECOND)
    return Bytes(
        gone_by=times.format_time(start + last.took + _SLACK),
        on_closing=call.local and _compacts_on_closing(agent),
        mib_to_free=max(math.ceil(lacking / limits.MIB), 0),
    )


def _compacts_on_closing(agent: Agent) -> bool:
    """What has merely expired waits until compaction is due, since in some stores something always has."""
    if agent.read(lambda txn: feed.ERASURE_PENDING.get(txn) and not _last(txn).is_large):
        return True
    return is_due(agent) and sidecars.running(agent) is None


def before_closing(call: Call, agent: Agent) -> None:
    """The call has done its work by now, so a failure here is a warning."""
    if agent.closed:
        return
    may_have_synced = agent.service(_Reminder).cancel()
    try:
        with translated_errors():
            if _compacts_on_closing(agent):
                with call.console.progress("Compacting"):
                    compact_store(agent)
            for peer in links.known_peers(agent) if may_have_synced else ():
                if peer.url is None:  # A sync erases in the other agents of this home, too.
                    credential = agent.home.credential(peer.address)
                    with closing(Agent(agent.home, credential, agent.settings)) as neighbour:
                        before_closing(call, neighbour)
    except NodeError as error:
        if error.code != "store_damaged":  # The call has said so already, or the home is gone.
            call.console.notice(f"Forgotten bytes may still lie in the store's file. {error.message}")

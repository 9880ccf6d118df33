"""Makes `forget` reach what was said before it but is not written yet, in this process or another."""

from collections.abc import Iterator
from contextlib import contextmanager

from agent_node.agent import Agent, before_each_write
from agent_node.log import scopes
from agent_node.log.hashing import digest
from agent_node.store.local import Slot
from agent_node.store.transaction import Txn

_FORGOTTEN_AT = Slot("forgotten-at", int)
_KEY_BYTES = 4  # Few enough that a key stands for many names.


class ForgottenMeanwhile(Exception):
    pass


def _key(scope: bytes, session: str | None) -> bytes:
    return digest("forgotten", scope, (session or "").encode())[:_KEY_BYTES]


def note_forgetting(txn: Txn, scope: str, session: str | None) -> None:
    """Commit this before looking for what to erase. A write is then either found, or refused."""
    _FORGOTTEN_AT.put(txn, txn.now, _key(scopes.scope_digests(scope)[-1], session))


def was_forgotten(txn: Txn, scope: str, session: str, *, since: int) -> bool:
    keys = (_key(each, named) for each in scopes.scope_digests(scope) for named in (None, session))
    return any(since <= (_FORGOTTEN_AT.get(txn, key) or 0) <= txn.now for key in keys)


@contextmanager
def unless_forgotten(agent: Agent, scope: str, session: str, *, since: int) -> Iterator[None]:
    """Inside it, a write raises `ForgottenMeanwhile` if the scope or session was forgotten after `since`."""

    def check(txn: Txn) -> None:
        if was_forgotten(txn, scope, session, since=since):
            raise ForgottenMeanwhile

    agent.read(check)  # Or a configured LLM would still be sent the text.
    with before_each_write(check):
        yield

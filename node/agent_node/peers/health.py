"""Says, for a person, how fresh this node's view of a wallet is and what is missing from it."""

from collections.abc import Container
from typing import ClassVar

from msgspec import Struct

from agent_node import times
from agent_node.access import choices, permissions
from agent_node.peers.freshness import View, view_of
from agent_node.store.transaction import Txn

_STALE_AFTER = times.DAY


class Heard(Struct, kw_only=True):
    """This node holds what the wallet had shared with it by `as_of`, which is `lag` seconds ago.

    `signed` says that the wallet's node key signed that time. `through` is the relay or hub that carried it.
    """

    COLUMNS: ClassVar = ("address", "as_of", "through", "notice")

    address: str
    as_of: str | None
    lag: float | None
    signed: bool
    through: str | None
    notice: str | None

    def sentence(self) -> str:
        if self.as_of is None:
            return self.notice or "Nothing has been heard from it."
        through = f", through {self.through}" if self.through else ""
        when = self.as_of[:16].replace("T", " ")
        return f"Current as of {when} UTC, by its own signature{through}. {self.notice or ''}".strip()


def heard(txn: Txn, address: str, routed: Container[str]) -> Heard:
    """`routed` holds the wallets that this node has a way to reach."""
    view = view_of(txn, address)
    return Heard(
        address=address,
        as_of=times.format_time(view.as_of) if view.heartbeat else None,
        lag=round(max(txn.now - view.as_of, 0) / times.SECOND, 1) if view.heartbeat else None,
        signed=view.heartbeat is not None,
        through=view.through,
        notice=_notice(txn, address, view, address in routed),
    )


def _notice(txn: Txn, address: str, view: View, is_routed: bool) -> str | None:
    if view.doubt or not choices.is_followed(txn, address):
        return view.doubt
    if view.as_of:
        days = (txn.now - view.as_of) // _STALE_AFTER
        return (
            f"It has not been heard from for {days} day(s), so what it forgot since is still here."
            if days > 0
            else None
        )
    if permissions.grants(txn, address, txn.owner):
        return "How fresh its memories are is unknown: no complete sync has brought a time that it signed."
    if is_routed or view.last_contact:
        return "Nothing has come from it yet."
    return (
        "Nothing has come from it, and this node has no way to reach it. Follow it with --url, or, if neither "
        "of you can accept connections, both use --via with one hub."
    )

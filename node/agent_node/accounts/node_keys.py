"""The node keys that a wallet has bound, as far as this node has seen."""

import re
from typing import ClassVar

from msgspec import Struct

from agent_node import times
from agent_node.errors import InvalidInput, NotFound
from agent_node.revocation import keyring
from agent_node.store import branches
from agent_node.store.local import tag
from agent_node.store.transaction import Txn


class Key(Struct, kw_only=True):
    """`bound` is None for a key that this node knows only by its revocation."""

    COLUMNS: ClassVar = ("node_key", "this_node", "revoked", "bound", "last_write")

    node_key: str
    this_node: bool
    revoked: bool
    bound: str | None
    revoked_at: str | None
    last_write: str | None


class Keys(Struct):
    address: str
    keys: list[Key]


def keys_of(txn: Txn, address: str, mine: bytes) -> list[Key]:
    bound = {each.node_key: each.signed for each in keyring.BINDINGS.values(txn, tag(address))}
    revoked = {each.node_key: each.signed for each in keyring.known_revocations(txn, address)}
    last: dict[bytes, int] = {}
    for branch in branches.under(txn, address):
        for record in branch.records(max(branch.size - 1, 0)):
            last[branch.log.node_key] = max(last.get(branch.log.node_key, 0), record.header.time)
    return [
        Key(
            node_key=key.hex(),
            this_node=key == mine and address == txn.owner,
            revoked=key in revoked,
            bound=bound.get(key),
            revoked_at=revoked.get(key),
            last_write=times.format_time(last[key]) if key in last else None,
        )
        for key in sorted(bound | revoked, key=lambda key: (bound.get(key, ""), key))
    ]


def find_key(txn: Txn, text: str, unseen: bool) -> bytes:
    digits = text.strip().lower().removeprefix("0x")
    if not re.fullmatch("[0-9a-f]{8,64}", digits):
        raise InvalidInput("A node key is 64 hex digits, or at least its first 8. `keys` shows them.")
    known = {each.node_key for each in keyring.BINDINGS.values(txn, tag(txn.owner))}
    known |= {each.node_key for each in keyring.known_revocations(txn, txn.owner)}
    found = [key for key in known if key.hex().startswith(digits)]
    if len(found) > 1:
        raise InvalidInput("Several node keys start with those digits. Give all 64.")
    if not found and not (unseen and len(digits) == 64):
        raise NotFound(
            f"This node has seen no such node key of {txn.owner}. `keys` shows those that it has. "
            "To revoke another, give all 64 digits and --unseen."
        )
    return found[0] if found else bytes.fromhex(digits)

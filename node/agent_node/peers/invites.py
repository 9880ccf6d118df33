"""Single-use invitations: the code that a person passes on, and the operation that redeems it."""

import os
from typing import Annotated, Literal

import base58
from msgspec import Meta, Struct
from msgspec.structs import replace

from agent_node import limits
from agent_node.access import permissions
from agent_node.access.bodies import Grant
from agent_node.agent import Agent
from agent_node.errors import InvalidInput, NodeError, Refused
from agent_node.log.checkpoints import Address
from agent_node.log.hashing import digest
from agent_node.log.packing import pack, unpack
from agent_node.log.scopes import Digests
from agent_node.peers.messages import Message, PeerOperation
from agent_node.replica import sharing
from agent_node.revocation import keyring
from agent_node.store.local import Slot
from agent_node.store.transaction import Txn
from agent_node_identity import Binding

PREFIX = "an1"
Token = Annotated[bytes, Meta(min_length=16, max_length=16)]


class Via(Struct, frozen=True, array_like=True):
    """Where a node that can only dial out has its mailbox."""

    url: str
    address: Address


class Code(Struct, frozen=True, array_like=True, omit_defaults=True):
    kind: Literal[0, 1]  # A scope, or a device.
    node: Token
    secret: Token
    url: str | None
    via: Via | None = None
    encrypted: bool = False  # For a device: the inviter's home is, so the joiner's must be.

    @property
    def is_for_device(self) -> bool:
        return self.kind == 1

    @property
    def box_key(self) -> bytes:
        """Seals a device's node key, so that the inviter's store alone does not hold it."""
        return digest("invite-box", self.secret)

    def text(self) -> str:
        return PREFIX + base58.b58encode_check(pack(self)).decode()

    def __repr__(self) -> str:
        return "Code(...)"


def fingerprint(binding: Binding) -> bytes:
    """Lets the joiner know the inviting node before it gives up the secret."""
    return digest("invite-node", binding.node_key, binding.address.encode())[:16]


def new_code(
    inviter: Binding, url: str | None, *, device: bool, hub: str | None = None, encrypted: bool = False
) -> Code:
    via = None if hub is None else Via(hub, inviter.address)
    return Code(1 if device else 0, fingerprint(inviter), os.urandom(16), url, via, device and encrypted)


def parse_code(text: str) -> Code:
    """It takes the whole command that `invite` printed, too."""
    bare = "".join(text.split()).strip("\"'`.").removeprefix("agent-nodejoin")
    if bare[:3].lower() == PREFIX and len(bare) < 2 * limits.NAME_BYTES:
        try:
            return unpack(base58.b58decode_check(bare[3:]), Code, "code")
        except (ValueError, NodeError):
            pass
    raise InvalidInput(
        f"That is not a whole invitation code. Copy all of it, from {PREFIX} on.",
        code="invalid_code",
        argument="code",
    )


class Device(Struct, frozen=True, array_like=True):
    binding: Binding
    sealed_seed: Annotated[bytes, Meta(max_length=128)]


class Invite(Struct, frozen=True, kw_only=True):
    expires: int
    scope: Digests | None = None
    device: Device | None = None
    used_by: str | None = None


class Join(Message):
    proof: Annotated[bytes, Meta(min_length=32, max_length=32)]


class Welcome(Message):
    scope: Digests | None = None
    device: Device | None = None
    again: bool = False


JOIN = PeerOperation("join", Join, Welcome)
_INVITES = Slot("invite", Invite)


def proof_of(code: Code) -> bytes:
    return digest("invite-proof", code.secret)


def _place(proof: bytes) -> bytes:
    return digest("invite", proof)


def add(txn: Txn, code: Code, invite: Invite) -> None:
    for place, each in list(_INVITES.items(txn)):
        if each.expires <= txn.now:
            _INVITES.delete(txn, place)
    _INVITES.put(txn, invite, _place(proof_of(code)))


def unused(txn: Txn) -> dict[str, Invite]:
    """By id: the start of a hash that tells nothing of the code."""
    held = _INVITES.items(txn)
    return {place.hex()[:12]: each for place, each in held if each.used_by is None and each.expires > txn.now}


def id_of(code: Code) -> str:
    return _place(proof_of(code)).hex()[:12]


def revoke(txn: Txn, id: str) -> None:
    _INVITES.clear(txn, bytes.fromhex(id))


def answer_join(agent: Agent, caller: Binding, join: Join, *, devices: bool = True) -> Welcome:
    place = _place(join.proof)

    def find(txn: Txn) -> Invite:
        keyring.refuse_revoked(txn, agent.binding, "The inviting node")
        invite = _INVITES.get(txn, place)
        if invite is None or invite.expires <= txn.now or (invite.device and not devices):
            raise Refused("This code has expired, or was revoked. Ask for another.", code="invite_expired")
        if invite.used_by not in (None, caller.address):
            raise Refused("This code has been used. Ask for another.", code="invite_used")
        return invite

    def redeem(txn: Txn) -> Welcome:
        invite = find(txn)
        # A repeat only answers again. If it granted again, a replay could undo an ungrant.
        if invite.used_by is None:
            _INVITES.put(txn, replace(invite, used_by=caller.address), place)
            if invite.device is not None:
                keyring.add(txn, [invite.device.binding])
            if invite.scope is not None:
                held = permissions.grants(txn, txn.owner, caller.address).values()
                if not any(each.scope == invite.scope and not each.until for each in held):
                    sharing.grant(txn, agent.writer, Grant(caller.address, invite.scope))
        return Welcome(scope=invite.scope, device=invite.device, again=invite.used_by is not None)

    agent.read(find)  # A stranger's guess never takes the write lock.
    return agent.write(redeem)

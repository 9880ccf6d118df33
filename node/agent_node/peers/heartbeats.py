"""A heartbeat: a node key's signed word that, at a given time, a wallet had been told all that it may read."""

from typing import Annotated

from msgspec import Meta, Struct

from agent_node import limits, times
from agent_node.errors import Unverified
from agent_node.log.checkpoints import Address
from agent_node.log.hashing import Signature, digest, label
from agent_node_identity import Binding, NodeKey, verify_node_signature

CLOCK_SKEW = limits.CLOCK_SKEW_SECONDS * times.SECOND

Time = Annotated[int, Meta(ge=0, le=2**63 - 1)]


class Heartbeat(Struct, frozen=True, array_like=True):
    binding: Binding
    to: Address
    relay: bool  # Whether `to` is a relay, and so may show this to other readers.
    time: Time
    signature: Signature


def _message(author: str, to: str, relay: bool, time: int) -> bytes:
    return (
        label("heartbeat") + time.to_bytes(8) + bytes([relay]) + digest("to", to.encode()) + author.encode()
    )


def sign_heartbeat(key: NodeKey, binding: Binding, to: str, time: int, *, relay: bool) -> Heartbeat:
    return Heartbeat(binding, to, relay, time, key.sign(_message(binding.address, to, relay, time)))


def check_heartbeat(heartbeat: Heartbeat, author: str) -> None:
    """The wallet's signature on the binding is the caller's to verify."""
    message = _message(author, heartbeat.to, heartbeat.relay, heartbeat.time)
    if heartbeat.binding.address != author or not verify_node_signature(
        heartbeat.binding.node_key, message, heartbeat.signature
    ):
        raise Unverified(
            f"A heartbeat is forged: no node key of {author} signed it.", code="forged_heartbeat"
        )

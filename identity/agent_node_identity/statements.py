"""The two lines that a wallet signs: a binding of a node key, and its revocation."""

import re
from datetime import UTC, datetime

import msgspec

from .addresses import parse_address
from .errors import IdentityError
from .node_key import KEY_BYTES
from .signatures import verify_wallet_signature

_TIME = re.compile(r"\d{4}-\d\d-\d\dT([01]\d|2[0-3]):\d\d:\d\dZ", re.ASCII)


def signing_time() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class Binding(msgspec.Struct, frozen=True, array_like=True):
    address: str
    node_key: bytes
    signed: str
    signature: bytes = b""

    def message(self) -> str:
        return (
            f"agent-node v1: I let node key {self.node_key.hex()} keep and share memory as {self.address} "
            f"until I revoke it. Signed {self.signed}. This moves no funds."
        )

    def verify(self) -> None:
        _verify(self, "binding")


class Revocation(msgspec.Struct, frozen=True, array_like=True):
    address: str
    node_key: bytes
    pin: bytes
    signed: str
    signature: bytes = b""

    def message(self) -> str:
        return (
            f"agent-node v1: I revoke node key {self.node_key.hex()} of {self.address} "
            f"and keep the history pinned by {self.pin.hex()}. Signed {self.signed}."
        )

    def verify(self) -> None:
        if len(self.pin) != 32:
            raise IdentityError("The revocation's pin is not 32 bytes.", "invalid_revocation")
        _verify(self, "revocation")


def _verify(statement: Binding | Revocation, what: str) -> None:
    code = f"invalid_{what}"
    if parse_address(statement.address) != statement.address:
        raise IdentityError(f"The {what}'s address is not in its canonical spelling.", code)
    if len(statement.node_key) != KEY_BYTES:
        raise IdentityError(f"The {what}'s node key is not {KEY_BYTES} bytes.", code)
    if not _is_time(statement.signed):
        raise IdentityError(f"The {what}'s time is not of the form 2026-12-25T09:00:00Z.", code)
    if not verify_wallet_signature(statement.address, statement.message(), statement.signature):
        raise IdentityError(
            f"The signature is not by {statement.address} over the {what} of node key "
            f"{statement.node_key.hex()}: another wallet made it, or it is for another key or message.",
            "wrong_signature",
        )


def _is_time(text: str) -> bool:
    try:
        return bool(_TIME.fullmatch(text) and datetime.fromisoformat(text))
    except ValueError:
        return False

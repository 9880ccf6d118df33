"""Wallet signatures, whatever the chain. A chain's libraries load when its first address is met."""

import re
from importlib import import_module
from typing import Protocol, cast

from .addresses import chain_of, parse_address
from .errors import IdentityError

MAX_SIGNATURE_BYTES = 1024

_MODULES = {"eth": ".ethereum", "sol": ".solana", "btc": ".bitcoin"}


class _Scheme(Protocol):
    def parse_signature(self, address: str, text: str) -> bytes: ...

    def verify(self, address: str, message: bytes, signature: bytes) -> bool: ...


def parse_signature(address: str, text: str) -> bytes:
    """Turn a signature, as a wallet prints it, into the bytes that a binding stores."""
    address = parse_address(address)
    if len(text) > 8 * MAX_SIGNATURE_BYTES:
        raise _too_long()
    signature = _scheme(address).parse_signature(address, re.sub(r"""[\s"']""", "", text))
    if len(signature) > MAX_SIGNATURE_BYTES:
        raise _too_long()
    return signature


def verify_wallet_signature(address: str, message: str, signature: bytes) -> bool:
    address = parse_address(address)
    if len(signature) > MAX_SIGNATURE_BYTES:
        raise _too_long()
    return _scheme(address).verify(address, message.encode(), bytes(signature))


def _scheme(address: str) -> _Scheme:
    return cast(_Scheme, import_module(_MODULES[chain_of(address)], __package__))


def _too_long() -> IdentityError:
    return IdentityError(
        f"A wallet signature may have at most {MAX_SIGNATURE_BYTES:,} bytes.", "unsupported_signature"
    )

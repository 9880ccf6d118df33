"""Bytes from the texts that wallets print. Each reader gives None, never an error that quotes its input."""

import base64

import base58


def from_hex(text: str) -> bytes | None:
    try:
        return bytes.fromhex(text.lower().removeprefix("0x"))
    except ValueError:
        return None


def from_base58(text: str) -> bytes | None:
    try:
        # The library drops trailing white space, which would give one address many spellings.
        return base58.b58decode(text) if text.isalnum() else None
    except ValueError:
        return None


def from_base64(text: str) -> bytes | None:
    bare = text.rstrip("=").replace("-", "+").replace("_", "/")
    try:
        return base64.b64decode(bare + "=" * (-len(bare) % 4), validate=True)
    except ValueError:
        return None


def from_byte_list(text: str) -> bytes | None:
    """Read `[12, 250, ...]`, as JavaScript and the Solana tools print bytes."""
    if not (text.startswith("[") and text.endswith("]")):
        return None
    try:
        return bytes(int(number.strip('"')) for number in text[1:-1].rstrip(",").split(","))
    except ValueError:
        return None

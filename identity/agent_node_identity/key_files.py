"""Reading a wallet from a key file."""

from collections.abc import Callable
from pathlib import Path

from .addresses import Chain
from .custody import wallet_from_secret
from .spellings import from_byte_list, from_hex
from .wallet import Wallet


def load_wallet(
    path: str | Path,
    *,
    chain: Chain | None = None,
    address: str | None = None,
    password: Callable[[], str] | None = None,
) -> Wallet:
    text = Path(path).read_text().strip()
    if pair := from_byte_list(text):
        return wallet_from_secret("sol", pair[:32])
    return wallet_from_secret(chain or "eth", from_hex(text) or b"")

"""The key files of the wallets that `register` made.

In an encrypted home each is its chain's usual encrypted key file, under the home's password. It needs no other file,
so a copy still opens when the home is lost.
"""

from collections.abc import Callable
from pathlib import Path

from agent_node.store.home import Home
from agent_node.store.private_files import replacing, wiping
from agent_node_identity import IdentityError, Wallet, load_wallet


def folder_of(home: Home) -> Path:
    return home.path / "wallets"


def saved_wallet(home: Home, address: str) -> str | None:
    """The key file that `register` made, if its owner has not moved it away."""
    return next(map(str, sorted(folder_of(home).glob(f"{address}.*"))), None)


def _opened(file: Path, password: Callable[[], str] | None = None) -> Wallet | None:
    try:
        return load_wallet(file, address=file.stem, password=password)
    except IdentityError:
        return None


def unencrypted(home: Home) -> dict[Path, Wallet]:
    return {file: wallet for file in sorted(folder_of(home).glob("*")) if (wallet := _opened(file))}


def encrypt_all(home: Home, password: str, old_password: str) -> list[Path]:
    """Gives the unencrypted files that it left alone, because their owner wrote more in them than the key."""
    plain, edited = unencrypted(home), []
    for file in sorted(folder_of(home).glob("*")):
        if wallet := plain.get(file):
            if file.read_bytes().strip() == wallet.key_file_text(None).encode():
                _rewrite(file, wallet, password)
            else:
                edited.append(file)
        elif password != old_password and (wallet := _opened(file, lambda: old_password)):
            _rewrite(file, wallet, password)
    return edited


def _rewrite(file: Path, wallet: Wallet, password: str) -> None:
    with wiping(file), replacing(file) as draft:
        draft.write_text(wallet.key_file_text(password) + "\n")
        load_wallet(
            draft, address=wallet.address, password=lambda: password
        )  # Before the only other copy goes.

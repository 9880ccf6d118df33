"""The key files of the wallets that `register` made.

In an encrypted home each is its chain's usual encrypted key file, under the home's password. It needs no other file,
so a copy still opens when the home is lost.
"""

from collections.abc import Callable, Iterator
from pathlib import Path

from agent_node.store.home import Home, as_address
from agent_node.store.private_files import replacing, wiping
from agent_node_identity import IdentityError, Wallet, load_wallet


def folder_of(home: Home) -> Path:
    return home.path / "wallets"


def saved_wallet(home: Home, address: str) -> str | None:
    """The key file that `register` made, if its owner has not moved it away."""
    return next(map(str, sorted(folder_of(home).glob(f"{address}.*"))), None)


def has_saved_name(file: Path) -> bool:
    return file.suffix in (".json", ".key") and as_address(file.stem) == file.stem


def _files(home: Home) -> list[Path]:
    return sorted(filter(has_saved_name, folder_of(home).glob("*")))


def _opened(file: Path, password: Callable[[], str] | None = None) -> Wallet | None:
    try:
        return load_wallet(file, address=file.stem, password=password)
    except IdentityError:
        return None


def unencrypted(home: Home) -> dict[Path, Wallet]:
    return {file: wallet for file in _files(home) if (wallet := _opened(file))}


def encrypt_all(home: Home, password: str, old_password: str) -> Iterator[str]:
    """Gives a warning for each file that it leaves alone."""
    plain = unencrypted(home)
    for file in _files(home):
        if wallet := plain.get(file):
            if file.read_bytes().strip() == wallet.key_file_text(None).encode():
                _rewrite(file, wallet, password)
            else:
                yield f"{file} holds more than a key, so it is still plain. Move it out of the home."
        elif password != old_password:
            if wallet := _opened(file, lambda: old_password):
                _rewrite(file, wallet, password)
            elif not _opened(file, lambda: password):
                yield f"{file} has a password that is not the home's, and keeps it. Don't lose that one."


def _rewrite(file: Path, wallet: Wallet, password: str) -> None:
    with wiping(file), replacing(file) as draft:
        draft.write_text(wallet.key_file_text(password) + "\n")
        load_wallet(
            draft, address=wallet.address, password=lambda: password
        )  # Before the only other copy goes.

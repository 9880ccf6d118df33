"""Where a password comes from: a file, which may be a mounted secret, or the system's keyring."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agent_node import limits
from agent_node.errors import InvalidInput
from agent_node.values import Location

KEYRING_SERVICE = "agent-node"


def read_password(password_file: Location | None) -> str | None:
    if password_file is None:
        return None
    # The path is not quoted, since people put the password itself in its place.
    try:
        with Path(password_file).expanduser().open(encoding="utf-8-sig") as file:
            first, _, rest = file.read(limits.MIB).partition("\n")
        if first or not rest.strip():
            return first
        cause = "its first line, where the password belongs, is empty"
    except OSError as error:
        cause = str(error.strerror)
    except (ValueError, RuntimeError):
        cause = "it is not UTF-8 text"
    raise InvalidInput(
        f"Can't read the password file: {cause}. Give the path of a UTF-8 file that holds the password.",
        code="no_password",
    )


def home_password(password_file: Location) -> str:
    if password := read_password(password_file):
        return password
    raise InvalidInput("The password file is empty. Put the password on its first line.", code="no_password")


@contextmanager
def _keyring_errors() -> Iterator[None]:
    from keyring.errors import KeyringError, NoKeyringError

    try:
        yield
    except KeyringError as error:
        cause = (
            "This system has no keyring"
            if isinstance(error, NoKeyringError)
            else "The system's keyring is locked"
        )
        raise InvalidInput(
            f"{cause}, so the home's password must come from a file. Put it in one, and set "
            "AGENT_NODE_PASSWORD_FILE to that file's path.",
            code="no_password",
        ) from None


def from_keyring(account: str) -> str | None:
    import keyring

    with _keyring_errors():
        return keyring.get_password(KEYRING_SERVICE, account)


def keep_in_keyring(account: str) -> str:
    """A new random password, unless the keyring has one already: something may be encrypted with that."""
    import keyring

    if (password := from_keyring(account)) is None:
        with _keyring_errors():
            keyring.set_password(KEYRING_SERVICE, account, password := secrets.token_urlsafe(32))
    return password

"""Where a password comes from: a file, which may be a mounted secret, or the system's keyring."""

import secrets
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agent_node import limits
from agent_node.errors import InvalidInput
from agent_node.values import Location

KEYRING_SERVICE = "agent-node"
_KEYRING_SECONDS = 120  # A desktop may ask its user first.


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


def new_password(password_file: Location) -> str:
    """One that something is about to be sealed under. It must still be there when that is to be opened."""
    password, path = home_password(password_file), Path(password_file).expanduser()
    if not (path.is_file() and path.stat().st_nlink and home_password(path) == password):
        raise InvalidInput(
            "The new password can't be read back: it came from a pipe, a device or a deleted file. Nothing was "
            "encrypted. Save it in a file, and give that file's path.",
            code="no_password",
        )
    return password


def _no_keyring(cause: str) -> InvalidInput:
    return InvalidInput(
        f"{cause}, so the home's password must come from a file. Put it in one, and set "
        "AGENT_NODE_PASSWORD_FILE to that file's path.",
        code="no_password",
    )


@contextmanager
def _keyring_errors() -> Iterator[None]:
    from keyring.errors import KeyringLocked, NoKeyringError

    try:
        yield
    except NoKeyringError:
        raise _no_keyring("This system has no keyring") from None
    except KeyringLocked:
        raise _no_keyring("The system's keyring is locked") from None
    except Exception as error:  # Each back end has errors of its own, whose text might quote the password.
        raise _no_keyring(f"The system's keyring is locked or broken ({type(error).__name__})") from None


def from_keyring(account: str) -> str | None:
    import keyring

    with _keyring_errors():
        return keyring.get_password(KEYRING_SERVICE, account)


def _as_another_process_finds_it(account: str) -> str:
    """A disabled keyring takes a password and drops it, and one in memory keeps it only until this process ends."""
    command = [sys.executable, "-P", "-m", "keyring", "get", KEYRING_SERVICE, account]
    with _keyring_errors():
        done = subprocess.run(command, capture_output=True, text=True, timeout=_KEYRING_SECONDS)
    return done.stdout.removesuffix("\n")


def keep_in_keyring(account: str) -> str:
    """A new random password, unless the keyring has one already: something may be encrypted with that."""
    import keyring

    if not (password := from_keyring(account)):
        with _keyring_errors():
            keyring.set_password(KEYRING_SERVICE, account, password := secrets.token_urlsafe(32))
    if _as_another_process_finds_it(account) != password:
        raise _no_keyring(
            "Nothing was encrypted. The system's keyring did not give back the password that it was given, as "
            "happens when it is disabled"
        )
    return password

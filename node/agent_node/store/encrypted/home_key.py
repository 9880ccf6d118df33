"""Whether a home is encrypted, its key if it is, and the small files that the key seals."""

from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from agent_node.errors import InvalidInput, StoreError, newer_format
from agent_node.store.encrypted import passwords
from agent_node.store.encrypted.keys import ENCRYPTED_FORMAT, DataKey, WrappedKey, wrap
from agent_node.store.private_files import write_and_wipe_old, write_private
from agent_node.values import Location

KEY_FILE = "encryption.json"


class _Versioned(Struct):
    version: int = 1


class _SealedFile(Struct, kw_only=True, forbid_unknown_fields=True):
    version: Literal[2] = 2  # An older release reads this first, and refuses the file by name.
    key_id: str
    sealed: bytes


def is_sealed(content: bytes) -> bool:
    """Either field will do, so that one changed byte can't pass a sealed file off as a plain one."""
    return b'"key_id":' in content or b'"sealed":' in content


def check_key(what: Path, key: DataKey | None, key_id: str) -> DataKey:
    if key is None or key.id != key_id:
        raise StoreError(
            f"{what} is damaged, or is encrypted with a key that this home doesn't have. Put back the {KEY_FILE} "
            "of the home that it came from, or restore a backup.",
            code="wrong_key",
        )
    return key


class HomeKey:
    """It asks for the password only when the key is first needed."""

    def __init__(self, home: Path, password_file: Location | None) -> None:
        self.password_file = password_file
        self._home = home
        self._file = home / KEY_FILE
        self._key: DataKey | None = None
        self._password: tuple[WrappedKey, str] | None = None

    def exists(self) -> bool:
        return self._key is not None or self._file.exists()

    def get(self) -> DataKey | None:
        """None if the home is not encrypted."""
        if self._key is None:
            self.password()
        return self._key

    def password(self) -> str | None:
        """The present one: another process may have changed it since this one got the key."""
        if not self.exists():
            return None
        wrapped = self._wrapped()
        if self._password is None or self._password[0] != wrapped:
            password = self._password_of(wrapped)
            self._key, self._password = self._unwrapped(wrapped, password), (wrapped, password)
        return self._password[1]

    def save(self, key: DataKey, password: str, *, in_keyring: bool) -> None:
        wrapped = wrap(key, password, in_keyring=in_keyring)
        write_and_wipe_old(self._file, msgspec.json.encode(wrapped) + b"\n")
        self._key, self._password = key, (wrapped, password)

    def read(self, path: Path) -> bytes:
        """A file that `write` made, before the home was encrypted or after."""
        if not is_sealed(content := path.read_bytes()):
            return content
        try:
            file = msgspec.json.decode(content, type=_SealedFile)
            plain = (
                check_key(path, self.get(), file.key_id).for_purpose(f"file {path.name}").open(file.sealed)
            )
        except (msgspec.DecodeError, UnicodeError):
            plain = None
        if plain is None:
            raise _damaged(path)
        return plain

    def write(self, path: Path, content: bytes) -> None:
        if key := self.get():
            sealed = _SealedFile(key_id=key.id, sealed=key.for_purpose(f"file {path.name}").seal(content))
            write_and_wipe_old(path, msgspec.json.encode(sealed))
        else:
            write_private(path, content)

    def _unwrapped(self, wrapped: WrappedKey, password: str) -> DataKey:
        if (key := wrapped.unwrap(password)) is None:
            source = "AGENT_NODE_PASSWORD_FILE" if self.password_file else "the system's keyring"
            raise InvalidInput(
                f"The password from {source} is wrong for {self._home}. Check it: spaces around it count "
                f"too. If it is right, {KEY_FILE} there is damaged, and needs its backup.",
                code="wrong_password",
            )
        return key

    def _password_of(self, wrapped: WrappedKey) -> str:
        if self.password_file:
            return passwords.home_password(self.password_file)
        password = passwords.from_keyring(wrapped.key_id) if wrapped.in_keyring else None
        if password is None:
            lacking = ", and this system's keyring doesn't have its password" if wrapped.in_keyring else ""
            raise InvalidInput(
                f"{self._home} is encrypted{lacking}. Set AGENT_NODE_PASSWORD_FILE to the path of a file that "
                "holds the password.",
                code="no_password",
            )
        return password

    def _wrapped(self) -> WrappedKey:
        try:
            content = self._file.read_bytes()
            if (version := msgspec.json.decode(content, type=_Versioned).version) > ENCRYPTED_FORMAT:
                raise StoreError(newer_format("home's key", version, ENCRYPTED_FORMAT), code="newer_format")
            return msgspec.json.decode(content, type=WrappedKey)
        except ValueError:
            raise _damaged(self._file) from None


def _damaged(path: Path) -> StoreError:
    return StoreError(
        f"The encrypted file {path} is damaged. Put back a copy, or restore a backup.", code="store_damaged"
    )

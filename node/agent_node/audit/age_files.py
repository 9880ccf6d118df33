"""Files in the format of the `age` tool. The plain bytes pass through a pipe, and never touch the disk."""

import base64
import io
import os
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, cast

import pyrage

from agent_node import limits
from agent_node.audit.frames import AGE_OPENINGS, DAMAGED
from agent_node.errors import InvalidInput, LimitExceeded, Unverified
from agent_node.values import Location

_SECRET = re.compile(r"AGE-SECRET-KEY-[\w-]*", re.IGNORECASE)
_FOR_PASSPHRASE = b"age-encryption.org/v1\n-> scrypt "
_ARMOR = re.compile(rb"-----BEGIN AGE ENCRYPTED FILE-----\s+([\w+/]{64})")


def parse_recipients(given: Sequence[str]) -> list[Any]:
    """A wrong one is not quoted, since it may be the secret key."""
    recipients = []
    for number, text in enumerate(given, 1):
        try:
            recipients.append(pyrage.x25519.Recipient.from_str(text.strip()))
        except (pyrage.RecipientError, UnicodeError):
            what = "a secret key" if _SECRET.search(text) else "mistyped, or is not an age X25519 key"
            raise InvalidInput(
                f"Recipient {number} is {what}. Give the public key that `age-keygen -y KEY_FILE` prints, "
                "which starts with age1.",
                code="bad_recipient",
            ) from None
    return recipients


def _bad_identity(cause: str) -> InvalidInput:
    """Neither the path nor a line is quoted, since either may be the secret key."""
    return InvalidInput(
        f"Can't use the identity file: {cause}. Give --identity the path of a file that `age-keygen` wrote.",
        code="bad_identity",
    )


def read_identities(path: Location) -> list[Any]:
    try:
        with Path(path).expanduser().open("rb") as file:
            raw = file.read(limits.IDENTITY_FILE_BYTES + 1)
        if len(raw) > limits.IDENTITY_FILE_BYTES:
            raise LimitExceeded("An identity file has at most 1 MiB. Give one that `age-keygen` wrote.")
        if raw.lstrip().startswith(AGE_OPENINGS):
            raise _bad_identity(
                "it is itself encrypted. Open it on the way, with --identity <(age -d KEY_FILE)"
            )
        lines = raw.decode("utf-8-sig").splitlines()
    except OSError as error:
        raise _bad_identity(str(error.strerror)) from None
    except UnicodeError:
        raise _bad_identity("it is not UTF-8 text") from None
    identities = []
    for number, line in enumerate(lines, 1):
        for secret in _SECRET.findall(line.partition("#")[0]):
            try:
                identities.append(pyrage.x25519.Identity.from_str(secret))
            except pyrage.IdentityError:
                raise _bad_identity(f"the key on line {number} is cut, mistyped or not for X25519") from None
    if not identities:
        raise _bad_identity("no line starts with AGE-SECRET-KEY-1. SSH keys and plugins are not read")
    return identities


class _Sink:
    """Keeps a write's error, which pyrage turns into text, or drops if the write was its last."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.error: OSError | None = None

    def write(self, data: bytes) -> int:
        try:
            return self._file.write(data)
        except OSError as error:
            self.error = error
            raise


@contextmanager
def encrypting(file: BinaryIO, recipients: list[Any]) -> Iterator[BinaryIO]:
    """What is written to the stream that this gives reaches the file encrypted."""
    reading, writing = os.pipe()

    def encrypt() -> None:
        sink = _Sink(file)
        with os.fdopen(reading, "rb") as plain:
            try:
                pyrage.encrypt_io(plain, sink, recipients)
            finally:
                if sink.error:
                    raise sink.error

    with ThreadPoolExecutor(1) as thread:
        done = thread.submit(encrypt)
        try:
            with os.fdopen(writing, "wb") as plain:
                yield plain
        except BrokenPipeError:
            done.result()  # Which has the cause.
            raise
        done.result()


class _Decrypted(io.BufferedIOBase):
    """Can be read in order, and again from the start."""

    def __init__(self, file: BinaryIO, identities: list[Any]) -> None:
        self._file = file
        self._identities = identities
        self._thread = ThreadPoolExecutor(1)
        self._start()

    def _start(self) -> None:
        reading, writing = os.pipe()
        self._plain = os.fdopen(reading, "rb")
        self._done: Future[None] = self._thread.submit(self._decrypt, writing)

    def _decrypt(self, writing: int) -> None:
        try:
            with os.fdopen(writing, "wb") as plain:
                self._file.seek(0)
                pyrage.decrypt_io(self._file, plain, self._identities)
        except (pyrage.DecryptError, OSError) as error:
            if isinstance(error, OSError) and error.errno:  # The disk's own.
                raise
            if "No matching keys" in str(error):
                raise InvalidInput(
                    "No key in the identity file opens this file: it was encrypted to other recipients, or its "
                    "header is damaged. `age-keygen -y KEY_FILE` prints the recipient that a key is for.",
                    code="wrong_identity",
                ) from None
            raise Unverified(
                f"{DAMAGED} The encrypted file was changed or cut short, at or before byte "
                f"{self._file.tell():,}. Ask for a new copy.",
                code="bad_encryption",
            ) from None

    def read(self, size: int | None = -1) -> bytes:
        data = self._plain.read(size)
        if size is None or not 0 <= size <= len(data):
            self._done.result()
        return data

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        if (offset, whence) != (0, os.SEEK_SET):
            raise io.UnsupportedOperation("seek")
        self._plain.close()
        self._start()
        return 0

    def close(self) -> None:
        self._plain.close()
        self._thread.shutdown()
        super().close()


def _needs_passphrase(start: bytes) -> bool:
    if armored := _ARMOR.match(start):
        with suppress(ValueError):
            start = base64.b64decode(armored[1])
    return start.startswith(_FOR_PASSPHRASE)


@contextmanager
def reading(path: Path, identity: Location | None) -> Iterator[BinaryIO]:
    """A file's plain bytes, whether it is encrypted or not."""
    with path.open("rb") as file:
        start = file.read(limits.KIB).lstrip()
        file.seek(0)
        if not start.startswith(AGE_OPENINGS):
            yield file
        elif _needs_passphrase(start):
            raise InvalidInput(
                "The file is encrypted with a passphrase, and only keys are read. Encrypt it to a key with "
                "`age -d FILE | age -r age1... > NEW_FILE`, and give that key as --identity.",
                code="passphrase_file",
            )
        elif identity is None:
            raise InvalidInput(
                "The file is encrypted with age. Add --identity KEY_FILE, for one of its recipients.",
                code="identity_needed",
            )
        else:
            with closing(_Decrypted(file, read_identities(identity))) as plain:
                yield cast(BinaryIO, plain)

"""A bundle's bytes: frames that end with a manifest, under one signature that covers every byte before it."""

from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from typing import Annotated, BinaryIO

from msgspec import Meta, Raw, Struct

from agent_node import limits
from agent_node.errors import Unverified, newer_format
from agent_node.log.checkpoints import Log
from agent_node.log.cosignatures import Attestation
from agent_node.log.hashing import Hash, label
from agent_node.log.packing import pack, unpack
from agent_node.log.pages import Page
from agent_node.log.pins import Path, PinEntry
from agent_node.log.proofs import Fork, Proof
from agent_node.memory.lifecycle.excerpts import Excerpt
from agent_node_identity import Binding, NodeKey, Revocation, verify_node_signature

MAGIC = b"agent-node bundle\n"
AGE_OPENINGS = (b"age-encryption.org/", b"-----BEGIN AGE ENCRYPTED FILE-----")
VERSION = 1
BACKUP_VERSION = 2  # So that a reader which would pass over the local state refuses the file.
DAMAGED = "Changed or damaged."
_STARTS = {version: MAGIC + version.to_bytes(2) for version in (VERSION, BACKUP_VERSION)}
_START_BYTES = len(MAGIC) + 2
_SIGNATURE_BYTES = 64


class _Frame(Struct, array_like=True, omit_defaults=True):
    """What is new goes at a frame's end, where a reader that doesn't know it passes over it."""


class Story(Struct, array_like=True):
    """What a bundle's lone records are meant to show. `stories.TELLERS` lists the kinds."""

    kind: Annotated[str, Meta(pattern=r"\A[a-z_]{1,40}\Z")]
    subject: Raw


class Witnessed(Struct, array_like=True):
    attestation: Attestation
    path: Path  # From a lone record to the attested tree head.


class Opening(_Frame, tag="opening"):
    exporter: Binding
    time: int
    whole: bool  # False if it was limited to a scope or to some records.
    story: Story | None = None
    name: str | None = None  # The agent's, only in a backup.
    encrypted: bool = False  # Whether the exporter's home was.


class BindingFrame(_Frame, tag="binding"):
    binding: Binding
    attestations: Annotated[list[Attestation], Meta(max_length=limits.PAGE_RECORDS)] = []  # By this key.


class RevocationFrame(_Frame, tag="revocation"):
    revocation: Revocation


class BarredFrame(_Frame, tag="barred"):
    revocation: Revocation  # Whose pin the exporter has not applied, for lack of its entries.


class PinFrame(_Frame, tag="pin"):
    log: Log
    entry: PinEntry


class PageFrame(_Frame, tag="page"):
    page: Page
    dropped: Annotated[
        list[Hash], Meta(max_length=limits.PAGE_RECORDS)
    ]  # Peers' records that the exporter forgot.


class ForkFrame(_Frame, tag="fork"):
    fork: Fork


class AccessFrame(_Frame, tag="access"):
    proof: Proof


class ProofFrame(_Frame, tag="proof"):
    proof: Proof
    witnessed: Annotated[list[Witnessed], Meta(max_length=limits.PAGE_RECORDS)] = []
    excerpts: list[Excerpt] = []  # In place of the body, the parts of it that a run was given.


class LocalFrame(_Frame, tag="local"):
    """Only in a backup. `accounts/backups.py` lists the kinds."""

    kind: str
    rows: Annotated[list[tuple[bytes, Raw]], Meta(max_length=limits.PAGE_RECORDS)]


class Manifest(_Frame, tag="manifest"):
    frames: int


Content = (
    BindingFrame | RevocationFrame | BarredFrame | PinFrame | PageFrame | ForkFrame | AccessFrame | ProofFrame
)
Frame = Opening | Content | LocalFrame | Manifest


class BundleWriter:
    def __init__(self, file: BinaryIO, key: NodeKey, opening: Opening, version: int = VERSION) -> None:
        self._file = file
        self._key = key
        self._hash = sha256()
        self._frames = 0
        self._write(_STARTS[version])
        self.add(opening)

    def _write(self, data: bytes) -> None:
        self._hash.update(data)
        self._file.write(data)

    def add(self, frame: Frame) -> None:
        data = pack(frame)
        self._write(len(data).to_bytes(4) + data)
        self._frames += 1

    def finish(self) -> None:
        self.add(Manifest(self._frames))
        self._file.write(self._key.sign(label("bundle") + self._hash.digest()))


class BundleReader:
    """What `frames` gave counts only once it has ended without an error."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._hash = sha256()
        if file.read(len(MAGIC)) != MAGIC:
            raise Unverified(
                "This is not a bundle. `agent-node export FILE` writes one.", code="not_a_bundle"
            )
        self._hash.update(MAGIC)
        self.offset = len(MAGIC)
        if (version := int.from_bytes(self._read(2))) not in _STARTS:
            raise Unverified(newer_format("bundle", version, max(_STARTS)), code="newer_format")
        self.is_backup = version == BACKUP_VERSION
        opening = self._frame()
        if not isinstance(opening, Opening):
            raise Unverified("The bundle does not start by naming its exporter.", code="malformed")
        self.opening = opening

    def _read(self, size: int) -> bytes:
        data = self._file.read(size)
        if len(data) < size:
            raise Unverified(
                f"The bundle is cut: it ends early, after byte {self.offset:,}.", code="cut_bundle"
            )
        self._hash.update(data)
        self.offset += size
        return data

    def _frame(self) -> Frame:
        size = int.from_bytes(self._read(4))
        if size > limits.MESSAGE_BYTES:
            raise Unverified(
                f"The frame at byte {self.offset:,} is over the limit of 16 MiB.", code="oversized"
            )
        frame: Frame = unpack(self._read(size), Frame, f"frame before byte {self.offset:,}")  # type: ignore[arg-type]
        return frame

    def frames(self) -> Iterator[Content | LocalFrame]:
        count = 1
        while not isinstance(frame := self._frame(), Manifest):
            if isinstance(frame, Opening):
                raise Unverified("The bundle names its exporter twice.", code="malformed")
            if isinstance(frame, LocalFrame) and not self.is_backup:
                raise Unverified("The bundle holds local state, which only a backup may.", code="malformed")
            count += 1
            yield frame
        message = label("bundle") + self._hash.digest()
        signed = verify_node_signature(self.opening.exporter.node_key, message, self._read(_SIGNATURE_BYTES))
        if not signed or frame.frames != count or self._file.read(1):
            raise Unverified(
                "The bundle was changed, thinned or added to: its manifest's signature doesn't match.",
                code="bad_manifest",
            )


def _signed_start(file: BinaryIO) -> bytes | None:
    """The first bytes with which the exporter signed the rest of the file, if there are any."""
    prefix = file.read(4)
    first = file.read(min(int.from_bytes(prefix), limits.MESSAGE_BYTES))
    try:
        node_key = unpack(first, Opening).exporter.node_key
    except Unverified:
        return None
    hashes, tail = {start: sha256(start + prefix + first) for start in _STARTS.values()}, b""
    while chunk := file.read(limits.MIB):
        chunk = tail + chunk
        for each in hashes.values():
            each.update(chunk[:-_SIGNATURE_BYTES])
        tail = chunk[-_SIGNATURE_BYTES:]
    for start, each in hashes.items():
        if verify_node_signature(node_key, label("bundle") + each.digest(), tail):
            return start
    return None


@contextmanager
def damage_first(file: BinaryIO) -> Iterator[None]:
    """A changed byte can fail any check, whose advice would then mislead. So say first whether it was that."""
    try:
        yield
    except Unverified as error:
        file.seek(0)
        start, signed = file.read(_START_BYTES), _signed_start(file)
        if signed == (start if start in _STARTS.values() else None):
            raise  # Its exporter wrote it so, or it is another format.
        starts_right = signed is None
        detail = error.message if starts_right else "Its first bytes are not the ones that were signed."
        raise Unverified(
            f"{DAMAGED} This file is not what its exporter signed. Ask for a new copy.\nDetail: {detail}",
            code=error.code if starts_right else "bad_manifest",
        ) from None

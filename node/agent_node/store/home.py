"""The home: one folder for each agent, with its name, its node credential and its store."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from agent_node.errors import InvalidInput, NotFound, StoreError, newer_format
from agent_node.store.datafile import create_datafile, sync_path
from agent_node_identity import Binding, IdentityError, NodeKey, parse_address

FORMAT = 1
_FILE = "agent.json"
_CREDENTIAL_BYTES = 4_096


class Credential(msgspec.Struct, frozen=True):
    """All that a node needs to act for a wallet. It holds the node key's secret, never the wallet's."""

    binding: Binding
    seed: bytes
    name: str | None = None
    version: int = FORMAT

    @property
    def address(self) -> str:
        return self.binding.address

    @property
    def key(self) -> NodeKey:
        return NodeKey(self.seed)

    def __repr__(self) -> str:
        return f"Credential({self.address})"


class _Versioned(msgspec.Struct):
    version: int


def read_credential(path: Path) -> Credential:
    try:
        with path.open("rb") as file:
            raw = file.read(_CREDENTIAL_BYTES).decode("utf-8-sig")
        if (version := msgspec.json.decode(raw, type=_Versioned).version) > FORMAT:
            raise StoreError(newer_format("node credential", version, FORMAT), code="newer_format")
        return msgspec.json.decode(raw, type=Credential)
    except (OSError, ValueError, RecursionError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is damaged, or is another kind of file"
        raise StoreError(f"Can't read the node credential {path}: {cause}.", code="bad_credential") from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A private file to fill, which then takes the path's place whole and durably, or not at all."""
    if path.exists() and not path.is_file():
        raise InvalidInput(f"{path} is a folder, pipe or device. Give a file's path.", code="file_failed")
    path = Path(os.path.realpath(path))  # A link stays, and what it points to is replaced.
    if not path.parent.is_dir():
        raise InvalidInput(f"There is no folder {path.parent}. Make it first.", code="file_failed")
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".partial-")
    os.close(descriptor)
    partial = Path(name)
    try:
        yield partial
        sync_path(partial)
        partial.replace(path)
        sync_path(path.parent)
    finally:
        partial.unlink(missing_ok=True)


def write_private(path: Path, data: bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(data)


def _as_address(text: str) -> str | None:
    try:
        return parse_address(text)
    except IdentityError:
        return None


class Home:
    def __init__(self, path: Path) -> None:
        self.path = path

    def folder(self, address: str) -> Path:
        return self.path / address

    def addresses(self) -> list[str]:
        names = sorted(file.parent.name for file in self.path.glob(f"*/{_FILE}"))
        return [name for name in names if _as_address(name) == name]

    def credential(self, address: str) -> Credential:
        return read_credential(self.folder(address) / _FILE)

    def agents(self) -> list[Credential]:
        return [self.credential(address) for address in self.addresses()]

    def lookup(self, wanted: str) -> Credential | None:
        """The agent with this name or address."""
        if (address := _as_address(wanted)) and (self.folder(address) / _FILE).exists():
            return self.credential(address)
        return next((agent for agent in self.agents() if agent.name == wanted), None)

    def choose(self, wanted: str | None) -> Credential:
        if wanted and (found := self.lookup(wanted)):
            return found
        agents = self.agents()
        if not wanted and len(agents) == 1:
            return agents[0]
        names = ", ".join(agent.name or agent.address for agent in agents)
        if not agents:
            raise NotFound(f"{self.path} has no agent. Make one with `agent-node register`.", code="no_agent")
        if wanted:
            raise NotFound(f"{self.path} has no agent {wanted!r:.80}. It has: {names}.", code="no_agent")
        raise InvalidInput(
            f"{self.path} has several agents: {names}. Choose one with --agent or AGENT_NODE_AGENT.",
            code="several_agents",
        )

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Held around `add`, so that processes that race to make one agent end with one."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (self.path / "home.lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    @staticmethod
    def check_name(name: str | None) -> None:
        if name is not None and not (0 < len(name) <= 128 and name.isprintable()):
            raise InvalidInput("An agent's name has 1 to 128 printable characters. Choose another.")

    def check_free(self, address: str | None, name: str | None) -> None:
        self.check_name(name)
        for taken in filter(None, (address, name)):
            if self.lookup(taken) or (taken == address and self.folder(taken).exists()):
                other = "home" if taken == address else "name"
                raise InvalidInput(
                    f"{self.path} already has the agent {taken}. Use it, or choose another {other}.",
                    code="agent_exists",
                )

    @contextmanager
    def adding(self, credential: Credential) -> Iterator[Path]:
        """A folder with an empty store, which becomes the agent's only if the block ends well."""
        self.check_free(credential.address, credential.name)
        draft = Path(tempfile.mkdtemp(dir=self.path, prefix=".partial-"))
        try:
            create_datafile(draft, credential.address)
            yield draft
            write_private(draft / _FILE, msgspec.json.encode(credential))
            draft.rename(self.folder(credential.address))
            sync_path(self.path)
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def add(self, credential: Credential) -> None:
        with self.adding(credential):
            pass

    def replace_key(self, credential: Credential) -> None:
        """Give an existing agent another node key. Its store stays, and so does its name unless one is given."""
        old = self.credential(credential.address)
        if credential.name not in (None, old.name):
            self.check_free(None, credential.name)
        named = msgspec.structs.replace(credential, name=credential.name or old.name)
        write_private(self.folder(credential.address) / _FILE, msgspec.json.encode(named))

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
from agent_node.log.hashing import digest
from agent_node.store.datafile import create_datafile
from agent_node.store.encrypted.home_key import KEY_FILE, HomeKey, is_sealed
from agent_node.store.private_files import PARTIAL, sync_path
from agent_node.store.spool import folder_in_memory
from agent_node.values import Location
from agent_node_identity import Binding, IdentityError, NodeKey, parse_address

FORMAT = 1
CREDENTIAL_FILE = "agent.json"
LOCK_FILE = "home.lock"
_CREDENTIAL_BYTES = 4_096


class Credential(msgspec.Struct, frozen=True):
    """All that a node needs to act for a wallet. It holds the node key's secret, never the wallet's."""

    binding: Binding
    seed: bytes
    name: str | None = None
    version: int = FORMAT
    mark_key: bytes | None = None  # For marks of what was erased. The wallet's secret gives it, one way.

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


def read_credential(path: Path, key: HomeKey | None = None) -> Credential:
    """One that lies in a home is read with that home's key."""
    try:
        with path.open("rb") as file:
            content = file.read(_CREDENTIAL_BYTES)
        if is_sealed(content):
            content = (key or HomeKey(path.parent, None)).read(path)
        raw = content.decode("utf-8-sig")
        if (version := msgspec.json.decode(raw, type=_Versioned).version) > FORMAT:
            raise StoreError(newer_format("node credential", version, FORMAT), code="newer_format")
        return msgspec.json.decode(raw, type=Credential)
    except InvalidInput:  # About the password.
        raise
    except (OSError, ValueError, RecursionError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is damaged, or is another kind of file"
        raise StoreError(f"Can't read the node credential {path}: {cause}.", code="bad_credential") from None


def as_address(text: str) -> str | None:
    try:
        return parse_address(text)
    except IdentityError:
        return None


class Home:
    def __init__(self, path: Path, password_file: Location | None = None) -> None:
        self.path = path
        self.key = HomeKey(path, password_file)

    def drop_key(self) -> None:
        """Only under the lock, and while nothing is sealed with it."""
        (self.path / KEY_FILE).unlink(missing_ok=True)
        self.key = HomeKey(self.path, self.key.password_file)

    def folder(self, address: str) -> Path:
        return self.path / address

    def addresses(self) -> list[str]:
        names = sorted(file.parent.name for file in self.path.glob(f"*/{CREDENTIAL_FILE}"))
        return [name for name in names if as_address(name) == name]

    def credential(self, address: str) -> Credential:
        return read_credential(self.folder(address) / CREDENTIAL_FILE, self.key)

    def agents(self) -> list[Credential]:
        return [self.credential(address) for address in self.addresses()]

    def lookup(self, wanted: str) -> Credential | None:
        """The agent with this name or address."""
        if (address := as_address(wanted)) and (self.folder(address) / CREDENTIAL_FILE).exists():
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

    def scratch_folder(self, address: str) -> Path:
        """For an agent's files that other programs must read, or that live for one call, and so can't be sealed."""
        folder = self.folder(address)
        if (key := self.key.get()) is None:
            return folder
        return folder_in_memory(digest("scratch", key.secret, os.fsencode(folder.resolve()))[:8].hex())

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Held around `add`, so that processes that race to make one agent end with one."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (self.path / LOCK_FILE).open("a") as lock:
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
        self.key.password()  # Fails if another process has dropped the key that this one holds.
        draft = Path(tempfile.mkdtemp(dir=self.path, prefix=PARTIAL))
        try:
            create_datafile(draft, credential.address, self.key.get())
            yield draft
            self.key.write(draft / CREDENTIAL_FILE, msgspec.json.encode(credential))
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
        self.key.write(self.folder(credential.address) / CREDENTIAL_FILE, msgspec.json.encode(named))

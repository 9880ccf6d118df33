"""The tokens of the local API. Each is a file named by its hash, so checking one never waits for the store."""

import secrets
from hashlib import sha256
from pathlib import Path
from typing import ClassVar

import msgspec
from msgspec import Struct

from agent_node import times
from agent_node.agent import Agent
from agent_node.errors import NotFound
from agent_node.store.private_files import sync_path, write_private

_ID_DIGITS = 12


class TokenRights(Struct, frozen=True, kw_only=True):
    COLUMNS: ClassVar = ("id", "name", "scope", "source", "read_only", "created", "expires")

    id: str
    name: str | None
    scope: str | None
    read_only: bool
    created: str
    expires: str | None
    source: str | None = None


def new_secret() -> str:
    return "an_" + secrets.token_urlsafe(32)  # The prefix keeps a dash from making it look like a flag.


def hash_of(secret: str) -> str:
    return sha256(secret.encode(errors="replace")).hexdigest()


def lasting_secret(agent: Agent, name: str) -> tuple[Path, str]:
    """A secret that `serve` hands out, and a file that holds it bare. It lasts until it is deleted from the folder."""
    home, kept, bare = agent.home, agent.folder / name, agent.scratch_folder / name
    with home.locked():
        if not kept.exists() or not kept.read_bytes().strip():
            home.key.write(kept, new_secret().encode())
        secret = home.key.read(kept)
        if bare != kept:
            write_private(bare, secret)
    return bare, secret.decode("latin-1").strip()


def files_of(agent: Agent) -> list[Path]:
    """The lasting secrets, whose names end in `token`, and the rights of the other tokens."""
    return [*agent.folder.glob("*token"), *_folder(agent).glob("*.json")]


def _folder(agent: Agent) -> Path:
    return agent.folder / "tokens"


def _read(agent: Agent, file: Path) -> TokenRights | None:
    try:
        return msgspec.json.decode(agent.home.key.read(file), type=TokenRights)
    except (FileNotFoundError, msgspec.DecodeError):
        return None


def make(
    agent: Agent,
    *,
    name: str | None,
    scope: str | None,
    read_only: bool,
    expires: int | None,
    source: str | None = None,
) -> tuple[str, TokenRights]:
    secret = new_secret()
    hashed = hash_of(secret)
    rights = TokenRights(
        id=hashed[:_ID_DIGITS],
        name=name,
        scope=scope,
        source=source,
        read_only=read_only,
        created=times.format_time(times.now()),
        expires=None if expires is None else times.format_time(expires),
    )
    _folder(agent).mkdir(mode=0o700, exist_ok=True)
    agent.home.key.write(_folder(agent) / f"{hashed}.json", msgspec.json.encode(rights))
    return secret, rights


def find(agent: Agent, hashed: str) -> TokenRights | None:
    rights = _read(agent, _folder(agent) / f"{hashed}.json")
    expired = rights and rights.expires and times.parse_time(rights.expires) <= times.now()
    return None if expired else rights


def _stored(agent: Agent) -> dict[Path, TokenRights]:
    return {file: rights for file in _folder(agent).glob("*.json") if (rights := _read(agent, file))}


def listed(agent: Agent) -> list[TokenRights]:
    return sorted(_stored(agent).values(), key=lambda each: times.parse_time(each.created))


def revoke(agent: Agent, wanted: str) -> list[TokenRights]:
    """By id, by name or by the token itself."""
    taken = {
        file: rights
        for file, rights in _stored(agent).items()
        if wanted in (rights.id, rights.name) or hash_of(wanted) == file.stem
    }
    if not taken:
        raise NotFound("No token has that id or name. `agent-node token --list` shows them.")
    for file in taken:
        file.unlink(missing_ok=True)
    sync_path(_folder(agent))
    return list(taken.values())

"""The tokens of the local API. Each is a file named by its hash, so checking one never waits for the store."""

import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import ClassVar

import msgspec
from msgspec import Struct

from agent_node import times
from agent_node.agent import Agent
from agent_node.errors import NotFound, StoreError
from agent_node.store.home import Home
from agent_node.store.private_files import sync_path, write_private

OWNER_FILE, PROXY_FILE = _LASTING = "token", "proxy-token"
HOOK_SALT_FILE = "hook-salt"  # Hides what the bookmarks of coding agents' hooks are about.
_FOLDER = "tokens"
_ID_DIGITS = 12
_WRITERS = 16
_EXPIRED_KEPT = times.DAY  # So that the list can still tell why one has stopped working.
_SWEEP_EVERY = 3_600 * times.SECOND


class TokenRights(Struct, frozen=True, kw_only=True):
    COLUMNS: ClassVar = ("id", "name", "scope", "source", "talks_to", "read_only", "created", "expires")

    id: str
    name: str | None
    scope: str | None
    read_only: bool
    created: str
    expires: str | None
    source: str | None = None
    talks_to: tuple[str, ...] = ()


def new_secret() -> str:
    return "an_" + secrets.token_urlsafe(32)  # The prefix keeps a dash from making it look like a flag.


def hash_of(secret: str) -> str:
    return sha256(secret.encode(errors="replace")).hexdigest()


def lasting_secret(agent: Agent, name: str) -> tuple[Path, str]:
    """A secret that `serve` hands out, and a file that holds it bare. It lasts until it is deleted from the folder."""
    home, kept, bare = agent.home, agent.folder / name, agent.scratch_folder / name
    with home.locked():
        if not kept.exists() or not home.key.read(kept).strip():
            home.key.write(kept, new_secret().encode())
        secret = home.key.read(kept)
        if bare != kept:
            write_private(bare, secret)
    return bare, secret.decode("latin-1").strip()


def files_of(agent: Agent) -> list[Path]:
    lasting = (agent.folder / name for name in (*_LASTING, HOOK_SALT_FILE))
    return [*filter(Path.exists, lasting), *_folder(agent).glob("*.json")]


def _folder(agent: Agent) -> Path:
    return agent.folder / _FOLDER


def _file(agent: Agent, hashed: str) -> Path:
    return agent.folder.joinpath(_FOLDER, f"{hashed}.json")


def _hashes(agent: Agent) -> list[str]:
    if not _folder(agent).is_dir():
        return []
    with os.scandir(_folder(agent)) as files:
        return [each.name.removesuffix(".json") for each in files if each.name.endswith(".json")]


def _read(agent: Agent, file: Path) -> TokenRights | None:
    try:
        stored = msgspec.json.decode(agent.home.key.read(file), type=TokenRights | tuple[TokenRights])
    except (FileNotFoundError, msgspec.DecodeError):
        return None
    except StoreError:
        id = file.stem[:_ID_DIGITS]
        raise StoreError(
            f"The token {id} is damaged, and no longer works. Remove it with `agent-node token --revoke {id}`.",
            code="store_damaged",
        ) from None
    # Release 0.1.0 stored a token that has a `source` inside an array.
    rights: TokenRights = stored[0] if isinstance(stored, tuple) else stored
    return rights


def make(
    agent: Agent,
    *,
    name: str | None,
    scope: str | None,
    read_only: bool,
    expires: int | None,
    source: str | None = None,
    talks_to: Sequence[str] = (),
) -> tuple[str, TokenRights]:
    secret = new_secret()
    hashed = hash_of(secret)
    rights = TokenRights(
        id=hashed[:_ID_DIGITS],
        name=name,
        scope=scope,
        source=source,
        talks_to=tuple(talks_to),
        read_only=read_only,
        created=times.format_time(times.now()),
        expires=None if expires is None else times.format_time(expires),
    )
    _folder(agent).mkdir(mode=0o700, exist_ok=True)
    agent.home.key.write(_file(agent, hashed), msgspec.json.encode(rights))
    return secret, rights


class _Known:
    """Each token as this process last read it, with the version of its file."""

    def __init__(self, agent: Agent) -> None:
        self.tokens: dict[str, tuple[object, TokenRights | None]] = {}
        self.swept = 0


def _present(agent: Agent, hashed: str) -> TokenRights | None:
    """A sidecar's event loop asks at every request, so a file that has not changed is not read again."""
    file, known = _file(agent, hashed), agent.service(_Known).tokens
    try:
        stat = file.stat()
    except FileNotFoundError:
        known.pop(hashed, None)
        return None
    version = stat.st_ino, stat.st_ctime_ns, stat.st_size
    if (held := known.get(hashed)) is None or held[0] != version:
        held = known[hashed] = version, _read(agent, file)
    return held[1]


def _expired(rights: TokenRights, by: int) -> bool:
    return rights.expires is not None and times.parse_time(rights.expires) <= by


def find(agent: Agent, hashed: str) -> TokenRights | None:
    rights = _present(agent, hashed)
    return None if rights and _expired(rights, times.now()) else rights


def listed(agent: Agent) -> list[TokenRights]:
    found = filter(None, (_present(agent, hashed) for hashed in _hashes(agent)))
    return sorted(found, key=lambda each: times.parse_time(each.created))


def _all(agent: Agent) -> Iterator[tuple[str, TokenRights | None]]:
    """Rights never change, so it reads only the files that are new to it. A damaged one has none, and stops nothing."""
    known = agent.service(_Known).tokens
    for hashed in _hashes(agent):
        if hashed not in known:
            with suppress(StoreError):
                _present(agent, hashed)
        yield hashed, known.get(hashed, (None, None))[1]


def _remove(agent: Agent, hashes: list[str]) -> None:
    for hashed in hashes:
        _file(agent, hashed).unlink(missing_ok=True)
        agent.service(_Known).tokens.pop(hashed, None)


def revoke(agent: Agent, wanted: str) -> int:
    """By the token itself, by id or by name. Returns how many."""
    taken = [hash_of(wanted)]
    if not _file(agent, taken[0]).exists():
        taken = [
            hashed
            for hashed, rights in _all(agent)
            if wanted in (hashed[:_ID_DIGITS], rights and rights.name)
        ]
    if not taken:
        raise NotFound("No token has that id or name. `agent-node token --list` shows them.")
    _remove(agent, taken)
    sync_path(_folder(agent))
    return len(taken)


def remove_expired_tokens(agent: Agent) -> bool:
    """A service that gives each user a token a day would otherwise keep them all for ever.

    A sidecar does this as it starts, and then hourly. `sync` doesn't, because a new process must read every token.
    """
    known, now = agent.service(_Known), times.now()
    if abs(now - known.swept) >= _SWEEP_EVERY:
        known.swept, by = now, now - _EXPIRED_KEPT
        _remove(agent, [hashed for hashed, rights in _all(agent) if rights and _expired(rights, by)])
    return False


def unexpired(agent: Agent) -> Iterator[tuple[bytes, TokenRights]]:
    """For a backup: each made token's hash and rights."""
    for file in _folder(agent).glob(f"{'[0-9a-f]' * 64}.json"):
        if rights := find(agent, file.stem):
            yield bytes.fromhex(file.stem), rights


def lasting_secrets(agent: Agent) -> list[tuple[bytes, bytes]]:
    """For a backup: by name, those that `serve` has made."""
    files = (agent.folder / name for name in _LASTING)
    return [(file.name.encode(), agent.home.key.read(file)) for file in files if file.exists()]


def put_back(home: Home, folder: Path, saved: Sequence[tuple[bytes, TokenRights]]) -> int:
    """Into the folder of an agent that is being restored. Returns how many."""
    from concurrent.futures import ThreadPoolExecutor

    (folder / _FOLDER).mkdir(mode=0o700, exist_ok=True)

    def put(row: tuple[bytes, TokenRights]) -> None:
        home.key.write(folder / _FOLDER / f"{row[0].hex()}.json", msgspec.json.encode(row[1]))

    with ThreadPoolExecutor(_WRITERS) as threads:  # Each file waits for the disk, so they wait together.
        return len(list(threads.map(put, saved)))


def put_back_secrets(home: Home, folder: Path, saved: Sequence[tuple[bytes, bytes]]) -> int:
    known = [(name, secret) for key, secret in saved if (name := key.decode("latin-1")) in _LASTING]
    for name, secret in known:
        home.key.write(folder / name, secret)
    return len(known)

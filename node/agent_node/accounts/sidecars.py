"""Says which sidecars run for an agent. Each locks a file while it lives, so a kill leaves nothing stale."""

import fcntl
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import msgspec
from msgspec import Struct

from agent_node.agent import Agent


class Ready(Struct, kw_only=True, omit_defaults=True):
    """What `serve` prints. With several agents it describes the first, and `agents` describes each."""

    address: str
    url: str
    peer_url: str
    token_file: str
    pid: int
    name: str | None = None
    public_url: str | None = None
    proxy_url: str | None = None
    salt_file: str | None = None  # For hooks, which can't open a sealed file. It is not printed.
    agents: "list[Ready] | None" = None
    failed: dict[str, str] = {}  # By address: why an agent of the home is not served.


@contextmanager
def present(agent: Agent, ready: Ready) -> Iterator[None]:
    running(agent)  # Clears what killed sidecars left.
    path = agent.folder / f"sidecar-{secrets.token_hex(4)}.json"
    draft = path.with_suffix(".partial")
    draft.touch(mode=0o600)
    with draft.open("wb", buffering=0) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX)
            file.write(msgspec.json.encode(ready))
            draft.rename(path)
            yield
        finally:
            draft.unlink(missing_ok=True)
            path.unlink(missing_ok=True)


def running(agent: Agent) -> Ready | None:
    found = None
    for path in agent.folder.glob("sidecar-*.json"):
        with suppress(FileNotFoundError), path.open("rb") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                path.unlink()
            except BlockingIOError:
                found = msgspec.json.decode(file.read(), type=Ready)
    return found

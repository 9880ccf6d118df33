"""How a hook reaches its agent: through a sidecar that has the model loaded, or else by opening the store."""

import fcntl
import json
import os
import socket
from collections.abc import Iterator


class ThroughSidecar:
    """`Client` takes many times longer to import than one request takes."""

    def __init__(self, folder: str, ready: dict[str, str]) -> None:
        self.folder = folder
        self._ready = ready

    def context(
        self, query: str, scopes: list[str], said: list[str], run: str | None, budget: int | None
    ) -> str:
        arguments = {
            "query": query,
            "scope": scopes,
            "said": said,
            "run": run,
            "budget": budget,
            "coding": True,
        }
        return str(json.loads(self._post("context", json.dumps(arguments).encode()))["text"])

    def learn(self, log: bytes, scope: str, session: str | None) -> None:
        from urllib.parse import urlencode

        self._post("learn?" + urlencode({"scope": scope} | ({"session": session} if session else {})), log)

    def salt(self) -> str:
        with open(self._ready["salt_file"]) as file:
            return file.read().strip()

    def _post(self, route: str, body: bytes) -> bytes:
        """HTTP/1.0, so that the reply is never chunked and ends with the connection."""
        host, _, port = self._ready["url"].removeprefix("http://").rpartition(":")
        with open(self._ready["token_file"]) as file:
            token = file.read().strip()
        request = f"POST /v1/{route} HTTP/1.0\r\nAuthorization: Bearer {token}\r\nContent-Length: {len(body)}\r\n\r\n"
        with socket.socket() as connection, connection.makefile("rb") as incoming:
            connection.connect((host, int(port)))
            connection.sendall(request.encode() + body)
            head, _, reply = incoming.read().partition(b"\r\n\r\n")
        if head.split()[1:2] != [b"200"]:
            raise ValueError(
                json.loads(reply)["error"]["message"] if reply else "The sidecar gave no answer."
            )
        return reply


class InProcess:
    def __init__(self, agent: str | None) -> None:
        from agent_node.node import Node

        self._node = Node.open(agent)
        self.folder = str(self._node.agent.folder)

    def context(
        self, query: str, scopes: list[str], said: list[str], run: str | None, budget: int | None
    ) -> str:
        return self._node.context(query, scope=scopes, said=said, run=run, budget=budget, coding=True).text

    def learn(self, log: bytes, scope: str, session: str | None) -> None:
        self._node.learn(log, scope=scope, session=session)

    def salt(self) -> str:
        from agent_node.accounts import tokens

        return tokens.lasting_secret(self._node.agent, tokens.HOOK_SALT_FILE)[1]


def reach(agent: str | None) -> ThroughSidecar | InProcess:
    """`setup` names the home and the agent, so that the settings, which are slow to load, aren't needed."""
    home = os.path.expanduser(os.environ.get("AGENT_NODE_HOME") or _default_home())
    names = os.listdir(home) if os.path.isdir(home) else []
    folders = [f"{home}/{name}" for name in names if os.path.exists(f"{home}/{name}/agent.json")]
    wanted = agent or os.environ.get("AGENT_NODE_AGENT") or (None if len(folders) == 1 else _default_agent())
    for folder in folders:
        for ready in _sidecars(folder):
            if wanted in (ready["address"], ready.get("name")) if wanted else len(folders) == 1:
                return ThroughSidecar(folder, ready)
    return InProcess(agent)


def _default_home() -> str:
    """As `settings.home_path` has it."""
    import platformdirs

    return platformdirs.user_data_dir("agent-node")


def _default_agent() -> str | None:
    from agent_node.settings import home_path, load_settings

    return load_settings(home_path()).agent


def _sidecars(folder: str) -> Iterator[dict[str, str]]:
    """What `accounts.sidecars` wrote. A file that nobody locks names a port that is anyone's now."""
    for name in os.listdir(folder):
        if name.startswith("sidecar-") and name.endswith(".json"):
            with open(f"{folder}/{name}", "rb") as file:
                try:
                    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                except BlockingIOError:
                    yield json.load(file)

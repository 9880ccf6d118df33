"""The configuration that starts this server from an MCP client."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Mapping, Sequence
from hashlib import sha256
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import urlsplit

from agent_node.errors import NodeError, NotFound
from agent_node.settings import Settings, home_path, load_settings
from agent_node.store.encrypted.home_key import HomeKey

NAME = "agent-node"
PLACES = {
    "claude-code": ".mcp.json in your project",
    "claude-desktop": "claude_desktop_config.json (Settings, Developer, Edit Config)",
    "cursor": "~/.cursor/mcp.json, or .cursor/mcp.json in your project",
}

_PATHS = ("AGENT_NODE_CONFIG", "AGENT_NODE_CREDENTIAL", "AGENT_NODE_EMBEDDER", "AGENT_NODE_PASSWORD_FILE")
_PLAIN_URL_PATH = re.compile(r"(/[a-z]{1,12}\d?[a-z]{0,5})*/?")  # Such as /openai/v1, with no room for a key.


def command(verb: str, arguments: Sequence[str]) -> list[str]:
    """A client has neither your PATH nor your virtual environment, so the interpreter is named in full.

    It starts this in a project's folder, and `-P` keeps Python from importing that project's files.
    """
    return [sys.executable, "-P", "-m", "agent_node", verb, *arguments]


def environment() -> tuple[dict[str, str], list[str]]:
    """The settings that this shell's variables give, and a notice for each thing that the client will lack."""
    settings = (
        f"AGENT_NODE_{name.upper()}" for name in ("config", *Settings.__struct_fields__) if name != "agent"
    )
    chains = (f"AGENT_NODE_{chain}_RPC_URL" for chain in ("ETH", "SOL", "BTC"))
    given = {name: value for name in (*settings, *chains) if (value := os.environ.get(name))}
    secrets = [name for name, value in given.items() if _may_be_secret(name, value)]
    kept = {
        name: _absolute(value) if name in _PATHS else value
        for name, value in given.items()
        if name not in secrets
    }
    notices = (
        [f"Left out, as they may hold a secret: {', '.join(secrets)}. Set them in config.toml."]
        if secrets
        else []
    )
    if lack := _password_lack(kept.get("AGENT_NODE_PASSWORD_FILE")):
        notices.append(lack)
    return {"AGENT_NODE_HOME": str(home_path()), **kept}, notices


def _password_lack(passed_on: str | None) -> str | None:
    """Why a program that starts in another folder, with none of this shell's variables, can't open the home."""
    home = home_path()
    file = passed_on or load_settings(home).password_file
    if not (key := HomeKey(home, file)).exists():
        return None
    if file and not (_is_file(file) and Path(file).expanduser().is_absolute()):
        return (
            "The client won't have this home's password, since it needs the full path of a file that lasts. Set "
            "AGENT_NODE_PASSWORD_FILE to one, and run this again."
        )
    try:
        key.get()
    except NodeError as error:
        return f"The client won't have this home's password. {error.message} Then run this again."
    if not file and "DBUS_SESSION_BUS_ADDRESS" in os.environ:
        return (
            "This home's password is in the keyring, which is found through DBUS_SESSION_BUS_ADDRESS. If your client "
            "does not pass that variable on, add it to the server's `env`."
        )
    return None


def _may_be_secret(name: str, value: str) -> bool:
    if name.endswith("_PASSWORD_FILE"):  # People put the password itself in its place.
        return not _is_file(value)
    if name.endswith("_URL"):
        url = urlsplit(value)
        return (
            name.endswith("_RPC_URL")
            or bool(url.query or "@" in url.netloc)
            or not _PLAIN_URL_PATH.fullmatch(url.path)
        )
    return name.endswith(("_KEY", "_TOKEN", "_PASSWORD", "_PASSPHRASE", "_SECRET"))


def _is_file(value: str) -> bool:
    try:
        return Path(value).expanduser().is_file()
    except (OSError, RuntimeError):  # It can't be a path.
        return False


def _absolute(value: str) -> str:
    path = Path(value).expanduser()
    return str(path.absolute()) if path.exists() else value


def wrapped(server: Sequence[str]) -> tuple[str, list[str]]:
    """A name that tells this server from other wrapped ones, and its command with the program's full path."""
    program = shutil.which(server[0])
    if program is None:
        raise NotFound(
            f"There is no program {server[0]!r:.80} on your PATH. Install it, or give its full path."
        )
    words = [
        PurePath(word).name for word in server if not word.startswith("-") and not re.search("[=:]", word)
    ]
    label = re.sub(r"[^A-Za-z0-9]+", "-", (words[1:] or words or [""])[0])[:24].strip("-")
    digest = sha256(os.fsencode("\0".join(server))).hexdigest()[:4]
    return f"{label or 'wrapped'}-{digest}", [str(Path(program).absolute()), *server[1:]]


def server_entry(arguments: Sequence[str], variables: Mapping[str, str]) -> dict[str, Any]:
    program, *rest = command("mcp", arguments)
    return {"command": program, "args": rest, "env": dict(variables)}


def advice(client: str, name: str, arguments: Sequence[str], variables: Mapping[str, str]) -> str:
    text = f"Add this to {PLACES[client]}, and restart the client."
    if client != "claude-code":
        return text
    flags = [word for pair in variables.items() for word in ("--env", "=".join(pair))]
    return f"{text} Or run:\n  {shlex.join(['claude', 'mcp', 'add', name, *flags, '--', *command('mcp', arguments)])}"

"""Adds our MCP server and hooks to a coding agent's settings for one project, or takes them out again."""

import json
import re
import shlex
from collections.abc import Callable, Mapping, MutableMapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit
from msgspec import Struct

from agent_node import limits
from agent_node.adapters.mcp import clients
from agent_node.errors import InvalidInput
from agent_node.store.private_files import replacing
from agent_node.values import parse_json

Document = MutableMapping[str, Any]

_OUR_HOOK = re.compile(r"(?:-m agent_node|\bagent-node) hook\b")


class Client(NamedTuple):
    servers_file: str
    servers_table: str
    hooks_file: str
    events: tuple[str, ...]
    next_step: str
    flat_hooks: bool = False  # Cursor lists commands. The others list groups of them.


CLIENTS = {
    "claude-code": Client(
        ".mcp.json",
        "mcpServers",
        ".claude/settings.local.json",
        ("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"),
        "Start Claude Code here, and approve the server agent-node when it asks.",
    ),
    "codex": Client(
        ".codex/config.toml",
        "mcp_servers",
        ".codex/hooks.json",
        ("SessionStart", "UserPromptSubmit", "Stop"),
        "Start Codex here, trust the project, and approve the hooks with /hooks.",
    ),
    "cursor": Client(
        ".cursor/mcp.json",
        "mcpServers",
        ".cursor/hooks.json",
        ("sessionStart", "stop"),  # Its hook before a prompt can't add context.
        "Open this folder in Cursor, and enable the server agent-node in its settings.",
        flat_hooks=True,
    ),
}


class Entries(NamedTuple):
    server: dict[str, Any]
    hook: str


class Change(Struct):
    """It shows our own entries alone, since the rest of a file may hold the user's keys."""

    file: str
    removed: list[str]
    added: list[str]


class Edit(NamedTuple):
    path: Path
    text: str | None  # None if nothing is left in the file.
    change: Change


def entries(common: Sequence[str], for_hook: Sequence[str], variables: Mapping[str, str]) -> Entries:
    hook = ["env", *map("=".join, variables.items()), *clients.command("hook", [*common, *for_hook])]
    return Entries(clients.server_entry(common, variables), shlex.join(hook))


def plan(client: Client, project: Path, wanted: Entries | None) -> list[Edit]:
    """The edits after which the project has the wanted entries, or with None, none of ours."""
    edits = (
        _edit(project, client.servers_file, partial(_set_server, client, wanted and wanted.server)),
        _edit(project, client.hooks_file, partial(_set_hooks, client, wanted and wanted.hook)),
    )
    return [each for each in edits if each.change.removed != each.change.added]


def apply(edit: Edit) -> None:
    if edit.text is None and not edit.path.is_symlink():
        edit.path.unlink()
        if not any(edit.path.parent.iterdir()) and edit.path.parent.name in edit.change.file.split("/"):
            edit.path.parent.rmdir()
        return
    edit.path.parent.mkdir(exist_ok=True)
    with replacing(edit.path) as draft:
        draft.write_bytes((edit.text or ("{}\n" if edit.path.suffix == ".json" else "")).encode())
        if edit.path.exists():
            draft.chmod(edit.path.stat().st_mode)


def _edit(project: Path, name: str, change: Callable[[Document], tuple[list[str], list[str]]]) -> Edit:
    path = project / name
    try:
        old = path.read_bytes().decode("utf-8-sig") if path.exists() else ""
        is_toml = path.suffix == ".toml"
        document = (
            tomlkit.parse(old) if is_toml else _checked(parse_json(old.strip() or "{}", name), dict, "it")
        )
        removed, added = change(document)
    except (ValueError, InvalidInput) as error:
        cause = str(error).removesuffix(" Text goes in double quotes.").rstrip(".")
        raise InvalidInput(
            f"Can't edit {path}: {cause}. Nothing was changed. Correct it, or remove its comments, and run this again."
        ) from None
    text = tomlkit.dumps(document) if is_toml else _as_json(document, old)
    return Edit(path, text if text.strip() not in ("", "{}") else None, Change(name, removed, added))


def _as_json(document: Document, old: str) -> str:
    indent = re.search(r"^[ \t]+", old, re.M)
    text = json.dumps(document, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
    return text.replace("\n", "\r\n") if "\r\n" in old else text


def _checked(value: Any, kind: type, name: str) -> Any:
    if not isinstance(value, kind):
        raise ValueError(f"{name} is not {'a list' if kind is list else 'an object'}")
    return value


def _set_server(
    client: Client, server: dict[str, Any] | None, document: Document
) -> tuple[list[str], list[str]]:
    """What the user added to our entry, such as a key in its `env`, stays."""
    servers = _checked(document.setdefault(client.servers_table, {}), dict, client.servers_table)
    old = _checked(servers.get(clients.NAME, {}), dict, clients.NAME)
    variables = _checked(old.get("env", {}), dict, "env")

    def shown(entry: Mapping[str, Any] | None) -> list[str]:
        if not entry:
            return []
        ours = [
            f"{name}={entry['env'][name]}"
            for name in (server or {}).get("env", ())
            if name in entry.get("env", ())
        ]
        return [
            f"server {clients.NAME}: {shlex.join(map(str, [*ours, entry.get('command'), *entry.get('args', ())]))}"
        ]

    removed = shown(old)
    if server:
        servers[clients.NAME] = {**old, **server, "env": {**variables, **server["env"]}}
    else:
        servers.pop(clients.NAME, None)
    if not servers:
        del document[client.servers_table]
    return removed, shown(server)


def _set_hooks(client: Client, command: str | None, document: Document) -> tuple[list[str], list[str]]:
    events = _checked(document.setdefault("hooks", {}), dict, "hooks")
    removed = []
    for event, listed in list(events.items()):
        if ours := _take_ours(_checked(listed, list, event)):
            removed += [f"hook {event}: {each}" for each in ours]
            if not listed:
                del events[event]
    added = []
    for event in client.events if command else ():
        hook = {"command": command, "timeout": 2 * limits.HOOK_SECONDS}
        events.setdefault(event, []).append(
            hook if client.flat_hooks else {"hooks": [{"type": "command", **hook}]}
        )
        added.append(f"hook {event}: {command}")
    if not events:
        del document["hooks"]
    if client.flat_hooks:
        document.setdefault("version", 1)
        if len(document) == 1:
            document.clear()
    return sorted(removed), sorted(added)


def _take_ours(listed: list[Any]) -> list[str]:
    """Removes our commands, and each group that held nothing else."""
    taken = []
    for each in list(listed):
        match each:
            case {"command": str() as command} if _OUR_HOOK.search(command):
                taken.append(command)
                listed.remove(each)
            case {"hooks": list() as group} if ours := _take_ours(group):
                taken += ours
                if not group:
                    listed.remove(each)
    return taken

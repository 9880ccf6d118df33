"""Writes memories in the readable forms."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO

import msgspec

from agent_node.agent import Agent
from agent_node.errors import Refused
from agent_node.files import importing, markdown, reading, rows
from agent_node.log import scopes
from agent_node.memory import catalog
from agent_node.memory.entries import Entry
from agent_node.memory.lifecycle import traces
from agent_node.memory.query import listing
from agent_node.memory.query.selection import select
from agent_node.memory.views import view
from agent_node.memory.write import drafts
from agent_node.store.private_files import write_private
from agent_node.store.transaction import Txn

Pages = dict[PurePosixPath, str]


def write_lines(
    agent: Agent, file: BinaryIO, scope: str, advance: Callable[[int], object], *, turns: bool
) -> Counter[int]:
    """Every memory in a scope and below it, whatever its author and status, newest first. Counts each kind."""
    kinds, digests = Counter[int](), scopes.scope_digests(scope)
    shelves = [each for each in catalog.everything_in(digests) if turns or each != catalog.turns_in(digests)]
    for _, (kind, line), _ in listing.walk(
        agent, shelves, lambda txn, it: (it.record.header.kind, _line(txn, it))
    ):
        file.write(line)
        kinds[kind] += 1
        advance(1)
    return kinds


def _line(txn: Txn, entry: Entry) -> bytes:
    memory: dict[str, Any] = msgspec.structs.asdict(view(txn, entry))
    del memory["score"], memory["explain"], memory["passage"]
    memory["runs"] = traces.runs_of(txn, entry.record.id)
    line = msgspec.json.encode(memory)
    # JSON allows these raw, but many readers end a line at them.
    for character in "\x85\u2028\u2029":
        line = line.replace(character.encode(), b"\\u%04x" % ord(character))
    return line + b"\n"


def markdown_pages(agent: Agent, scope: str) -> tuple[Pages, int]:
    """The owner's active decisions, patterns and constraints, and their count."""
    selection = select(scope, agent.address, list(markdown.TYPES))
    groups = defaultdict(list)
    for _, entry, _ in listing.selected(agent, selection, lambda txn, entry: entry):
        if entry.content.text:
            groups[entry.content.scope, entry.type].append(entry)
    pages = {}
    for (name, type), group in sorted(groups.items()):
        # By key, so that a new version keeps its place; the rest oldest first, so that new ones come last.
        group.sort(key=lambda each: (each.content.key is None, each.content.key or "", catalog.order(each)))
        memories = ((each.record.id.hex(), each.content.key, each.content.text) for each in group)
        pages[markdown.file_name(name, type)] = markdown.render(agent.address, name, type, memories)
    return pages, sum(map(len, groups.values()))


def write_folder(agent: Agent, folder: Path, scope: str, pages: Pages) -> None:
    """Also removes the files that an earlier export of this scope left, and touches no other."""
    earlier = set(_earlier_files(agent, folder, scope))
    wanted = {folder / name: page.encode() for name, page in pages.items()}
    for path in sorted(wanted.keys() - earlier):
        if path.exists():
            raise Refused(
                f"{path} is not from an export of this agent. Move it, or export to another folder."
            )
    for path in sorted(earlier):
        _refuse_to_lose_edits(agent, path)
    folder.mkdir(parents=True, exist_ok=True)
    for path, page in wanted.items():
        if path not in earlier or path.read_bytes() != page:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_private(path, page)
    for path in earlier - wanted.keys():
        path.unlink()
        # A folder's name is a scope's, which may be a forgotten user's.
        while (path := path.parent) != folder and not any(path.iterdir()):
            path.rmdir()


def _earlier_files(agent: Agent, folder: Path, scope: str) -> Iterator[Path]:
    digests = scopes.scope_digests(scope)
    for path, heading in markdown.exported_files(folder):
        if (
            heading.author == agent.address
            and path == folder / markdown.file_name(heading.scope, heading.type)
            and scopes.covers(digests, scopes.scope_digests(heading.scope))
        ):
            yield path


def _refuse_to_lose_edits(agent: Agent, path: Path) -> None:
    for row in reading.read_rows(path):
        if isinstance(row.origin, rows.Reviewed) and row.origin.edited:
            draft = drafts.draft(**row.arguments)
            if agent.read(partial(importing.to_write, draft=draft, origin=row.origin)):
                raise Refused(
                    f"{path} has an edit at {row.where} that was not imported. Run `agent-node import` on the "
                    "folder first, or delete the file to drop the edit."
                )

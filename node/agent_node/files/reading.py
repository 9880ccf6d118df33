"""Read a file of `import`, whose form is told from its content."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

import msgspec

from agent_node import limits
from agent_node.errors import InvalidInput, NodeError, NotFound
from agent_node.files import markdown
from agent_node.files.json_stream import json_rows
from agent_node.files.migration import migrated
from agent_node.files.places import located
from agent_node.files.rows import FIELDS, as_arguments, field_names
from agent_node.files.tables import table_rows

# A bracket that opens a title, as in "[Draft] Notes", is not JSON.
_JSON = re.compile(r"\{|\[\s*([\[\]{\"\d]|$)")
_EXPORTED = frozenset({"id", "author", "status", "scope", "expires", "conflicts"})


class Origin(msgspec.Struct, frozen=True):
    """The memory that a row of our own export was written from."""

    id: str
    author: str
    status: str = "active"
    edited: bool = False


class Entry(msgspec.Struct, frozen=True):
    where: str
    row: dict[str, Any]
    origin: Origin | None = None


def read_rows(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each row's place and its arguments for `remember`, whose values the caller checks."""
    for entry in read_entries(path):
        if entry.origin is None or entry.origin.status in ("active", "proposed"):
            yield entry.where, entry.row


def read_entries(path: Path) -> Iterator[Entry]:
    try:
        if not path.is_dir():
            yield from _read_file(path, "")
            return
        files = list(markdown.exported_files(path))
        if not files:
            raise InvalidInput(f"The folder {path} holds no Markdown export. Name a file to import.")
        for file in files:
            yield from _read_file(file, str(file.relative_to(path)))
    except FileNotFoundError:
        raise NotFound(f"There is no file {path}. Check its name.") from None
    except OSError as error:
        raise InvalidInput(f"Can't read {error.filename or path}: {error.strerror or error}.") from None


def _read_file(path: Path, name: str) -> Iterator[Entry]:
    with path.open(encoding="utf-8-sig") as file:
        try:
            start = file.read(64 * limits.KIB).lstrip()
            file.seek(0)
            if start.startswith(("```", "//", "/*")):
                raise InvalidInput(
                    "The file starts with a code fence or a comment. Leave only the data in it."
                )
            if start.startswith(markdown.OPENING):
                yield from _markdown_entries(file, name)
            elif not start or _JSON.match(start):
                yield from _entries(json_rows(file))
            else:
                file.reconfigure(newline="")
                yield from _entries(table_rows(file))
        except UnicodeDecodeError as error:
            near = error.object[max(error.start - 20, 0) : error.end + 10]
            raise InvalidInput(
                f"{name or 'The file'} is not UTF-8 text, near {near!r}. Save it as UTF-8: in a spreadsheet, "
                "as 'CSV UTF-8'. For a bundle, use `agent-node restore`."
            ) from None


def _markdown_entries(file: TextIO, name: str) -> Iterator[Entry]:
    for where, item in markdown.read_items(file, name):
        heading, mark = item.heading, item.mark
        row = {"text": item.text, "scope": heading.scope, "type": heading.type, "key": mark and mark.key}
        origin = Origin(mark.id, heading.author, edited=item.edited) if mark else None
        try:
            yield Entry(where, as_arguments(row), origin)
        except NodeError as error:
            raise located(error, where) from None


def _entries(rows: Iterator[tuple[str, Any]]) -> Iterator[Entry]:
    for where, row in rows:
        try:
            if not isinstance(row, dict):
                raise InvalidInput(f'The row {row!r:.60} is not an object. Write it as {{"text": "..."}}.')
            if row.keys() >= _EXPORTED:
                yield _exported(where, row)
            elif "text" in row or "value" in row:
                yield Entry(where, as_arguments(row))
            else:
                for each in migrated(row) or [dict(zip(field_names(list(row)), row.values(), strict=True))]:
                    yield Entry(where, as_arguments(each))
        except NodeError as error:
            raise located(error, where) from None


def _exported(where: str, memory: dict[str, Any]) -> Entry:
    """A memory as `export` and `list` print it. The ids in `derived_from` mean nothing to another agent."""
    row = {name: value for name, value in memory.items() if name in FIELDS and name != "derived_from"}
    row |= {"ttl": memory["expires"], "propose": memory["status"] == "proposed" or None}
    return Entry(
        where, as_arguments(row), Origin(str(memory["id"]), str(memory["author"]), str(memory["status"]))
    )

"""Read a file of `import`, whose form is told from its content."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, TextIO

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


class Exported(NamedTuple):
    """A row of `export --format jsonl`."""

    id: str
    status: str


class Reviewed(NamedTuple):
    """An item of a Markdown export. One that was added by hand has no id."""

    id: str | None
    edited: bool


class Row(NamedTuple):
    where: str
    arguments: dict[str, Any]  # For `remember`, which checks their values.
    origin: Exported | Reviewed | None = None


def read_rows(path: Path) -> Iterator[Row]:
    """Read a file, or the folder of a Markdown export."""
    try:
        if not path.is_dir():
            yield from _read_file(path, "")
            return
        files = list(markdown.exported_files(path))
        if not files:
            raise InvalidInput(f"The folder {path} holds no Markdown export. Name a file to import.")
        for file, _ in files:
            yield from _read_file(file, str(file.relative_to(path)))
    except FileNotFoundError:
        raise NotFound(f"There is no file {path}. Check its name.") from None
    except OSError as error:
        raise InvalidInput(f"Can't read {error.filename or path}: {error.strerror or error}.") from None


def _read_file(path: Path, name: str) -> Iterator[Row]:
    with path.open(encoding="utf-8-sig") as file:
        try:
            start = file.read(64 * limits.KIB).lstrip()
            file.seek(0)
            if start.startswith(("```", "//", "/*")):
                raise InvalidInput(
                    "The file starts with a code fence or a comment. Leave only the data in it."
                )
            if start.startswith(markdown.OPENING):
                yield from _from_markdown(file, name)
            elif not start or _JSON.match(start):
                yield from _from_objects(json_rows(file))
            else:
                file.reconfigure(newline="")
                yield from _from_objects(table_rows(file))
        except UnicodeDecodeError as error:
            near = error.object[max(error.start - 20, 0) : error.end + 10]
            raise InvalidInput(
                f"{name or 'The file'} is not UTF-8 text, near {near!r}. Save it as UTF-8: in a spreadsheet, "
                "as 'CSV UTF-8'. For a bundle, use `agent-node restore`."
            ) from None


def _from_markdown(file: TextIO, name: str) -> Iterator[Row]:
    for where, item in markdown.read_items(file, name):
        heading, mark = item.heading, item.mark
        row = {"text": item.text, "scope": heading.scope, "type": heading.type, "key": mark and mark.key}
        origin = Reviewed(mark.id if mark else None, item.edited)
        try:
            yield Row(where, as_arguments(row), origin)
        except NodeError as error:
            raise located(error, where) from None


def _from_objects(rows: Iterator[tuple[str, Any]]) -> Iterator[Row]:
    for where, row in rows:
        try:
            if not isinstance(row, dict):
                raise InvalidInput(f'The row {row!r:.60} is not an object. Write it as {{"text": "..."}}.')
            if row.keys() >= _EXPORTED:
                # An interaction is between two wallets, and can't be written again as a memory.
                if not str(row["scope"]).startswith("/.with/"):
                    yield _exported(where, row)
            elif "text" in row or "value" in row:
                yield Row(where, as_arguments(row))
            else:
                for each in migrated(row) or [dict(zip(field_names(list(row)), row.values(), strict=True))]:
                    yield Row(where, as_arguments(each))
        except NodeError as error:
            raise located(error, where) from None


def _exported(where: str, memory: dict[str, Any]) -> Row:
    """A memory as `export` and `list` print it. The ids in `derived_from` mean nothing to another agent."""
    row = {name: value for name, value in memory.items() if name in FIELDS and name != "derived_from"}
    row |= {"ttl": memory["expires"], "propose": memory["status"] == "proposed" or None}
    return Row(where, as_arguments(row), Exported(str(memory["id"]), str(memory["status"])))

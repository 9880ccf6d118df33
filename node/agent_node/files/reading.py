"""Read a file of `import`, whose form is told from its content."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import Any, TextIO

from agent_node import limits
from agent_node.errors import InvalidInput, NodeError, NotFound
from agent_node.files import document_rows, documents, letta, markdown, tables, wrong_verb
from agent_node.files.chats import unread
from agent_node.files.chats.letta import agents_in
from agent_node.files.json_rows import json_rows
from agent_node.files.migration import migrated
from agent_node.files.places import located
from agent_node.files.rows import FIELDS, Exported, Reviewed, Row, Survey, as_arguments, field_names
from agent_node.files.sources import files_in
from agent_node.memory.entries import TURN_TYPE
from agent_node.values import parse_json

# A bracket that opens a title, as in "[Draft] Notes", is not JSON.
_JSON = re.compile(r"\"?\{|\[\s*([\[\]{\"\d]|$)")
_JSON_ROWS = re.compile(r'[\[\s]*\{\s*"')  # A document may well begin with "[1]" or "{{ title }}".
_EXPORTED = frozenset({"id", "author", "status", "scope", "expires", "conflicts"})


def read_rows(path: Path, name: str | None = None, survey: Survey | None = None) -> Iterator[Row]:
    """Read a file, the folder of a Markdown export, or a folder of documents. `name` is None if it has none."""
    survey = survey or Survey()
    try:
        if path.is_dir():
            yield from _read_folder(path, name or path.name, survey)
        else:
            with _opened(path, "The file") as file:
                yield from _read_file(file, name, survey)
    except FileNotFoundError:
        raise NotFound(f"There is no file {path}. Check its name.") from None
    except OSError as error:
        raise InvalidInput(f"Can't read {error.filename or path}: {error.strerror or error}.") from None


def _read_folder(folder: Path, name: str, survey: Survey) -> Iterator[Row]:
    exported = [path for path, _ in markdown.exported_files(folder)]
    others = [path for path in files_in(folder, documents.SUFFIXES) if path not in exported]
    if not exported and not others:
        raise InvalidInput(
            f"The folder {folder} holds no Markdown export and no document ({', '.join(documents.SUFFIXES)}). Name "
            "a file to import. For a folder of conversations, use `agent-node learn`."
        )
    if exported and others:
        survey.notices.append(
            f"The folder holds an export, so its other documents, such as {others[0].relative_to(folder)}, were "
            "passed over. To import them, name their own files or folders."
        )
    survey.is_folder_of_documents = not exported
    for path in exported or others:
        inner = os.fsencode(path.relative_to(folder)).decode(errors="replace")
        with _opened(path, inner) as file:
            if exported:
                yield from _from_markdown(file, inner)
            elif unread.is_whatsapp(file.read(limits.KIB)):
                survey.notices.append(f"{inner} is a WhatsApp export, and was passed over.")
            else:
                file.seek(0)
                yield from document_rows.from_document(file, f"{name}/{inner}", survey)


@contextmanager
def _opened(path: Path, called: str) -> Iterator[TextIO]:
    with path.open("rb") as raw:
        wrong_verb.refuse_bytes_for_import(raw.read(limits.KIB))
    with path.open(encoding="utf-8-sig") as file:
        try:
            yield file
        except UnicodeDecodeError as error:
            near = error.object[max(error.start - 20, 0) : error.end + 10]
            raise InvalidInput(
                f"{called} is not UTF-8 text, near {near!r}. Save it as UTF-8: in a spreadsheet, as 'CSV UTF-8'."
            ) from None


def _read_file(file: TextIO, name: str | None, survey: Survey) -> Iterator[Row]:
    opening = file.read(64 * limits.KIB)
    file.seek(0)
    unread.refuse_text(opening.encode())
    start, is_named_document = opening.lstrip(), documents.has_document_name(name or "")
    if start.startswith(markdown.OPENING):
        yield from _from_markdown(file, "")
    elif _JSON.match(start) and (not is_named_document or _JSON_ROWS.match(start)):
        yield from _from_json(file, name, survey)
    elif start.startswith(("```", "//", "/*")) and not is_named_document:
        raise InvalidInput("The file starts with a code fence or a comment. Leave only the data in it.")
    else:
        header = tables.find_header(file)
        file.seek(0)
        if document_rows.is_document(opening, name or "", header):
            yield from document_rows.from_document(file, name, survey)
        elif header is not None:
            assert isinstance(file, TextIOWrapper)
            file.reconfigure(newline="")
            yield from _from_objects(tables.dated_rows(file, header), name, survey)
        elif start:
            raise tables.no_header()


def _from_json(file: TextIO, name: str | None, survey: Survey) -> Iterator[Row]:
    pages: list[dict[str, Any]] = []
    count = 0
    for row in _from_objects(json_rows(file, pages), name, survey):
        count += 1
        yield row
    counted = [each for each in pages if isinstance(each.get("count"), int)]
    total = sum(each["count"] for each in counted if each is counted[0] or not each.get("previous"))
    if total > count:
        survey.notices.append(
            f"The file holds {count:,} of {total:,} memories, by its `count`"
            + (", and names a `next` page" if any(each.get("next") for each in counted) else "")
            + ". Save every page: see 'From mem0' in docs/import-export.md."
        )


def _from_markdown(file: TextIO, name: str) -> Iterator[Row]:
    for where, item in markdown.read_items(file, name):
        heading, mark = item.heading, item.mark
        row = {"text": item.text, "scope": heading.scope, "type": heading.type, "key": mark and mark.key}
        origin = Reviewed(mark.id if mark else None, item.edited)
        try:
            yield Row(where, as_arguments(row), origin)
        except NodeError as error:
            raise located(error, where) from None


def _from_objects(rows: Iterator[tuple[str, Any]], name: str | None, survey: Survey) -> Iterator[Row]:
    for where, row in rows:
        try:
            if isinstance(row, str) and row.startswith("{"):  # Letta's own examples are JSON inside a string.
                row = parse_json(row, "file")
            if not isinstance(row, dict):
                raise InvalidInput(f'The row {row!r:.60} is not an object. Write it as {{"text": "..."}}.')
            if row.keys() >= _EXPORTED:
                # An interaction is between two wallets, and can't be written again as a memory.
                if not str(row["scope"]).startswith("/.with/"):
                    yield _exported(where, row)
            elif "text" in row or "value" in row:
                yield Row(where, as_arguments(row))
            elif agents_in(row):
                yield from document_rows.from_sections(list(letta.sections(row)), name, survey)
                if letta.has_conversation(row):
                    survey.notices.append(
                        "The agent's messages were passed over. `agent-node learn FILE` takes them."
                    )
            else:
                survey.without_user += "memory" in row and row.get("user_id") in (None, "")
                for each in migrated(row) or [_with_our_names(row)]:
                    yield Row(where, as_arguments(each))
        except NodeError as error:
            raise located(error, where) from None


def _with_our_names(row: dict[str, Any]) -> dict[str, Any]:
    named = dict(zip(field_names(list(row)), row.values(), strict=True))
    if not named.keys() & {"text", "value"}:
        wrong_verb.refuse_row_for_import(row)
    return named


def _exported(where: str, memory: dict[str, Any]) -> Row:
    """A memory as `export` and `list` print it. The ids in `derived_from` mean nothing to another agent."""
    row = {name: value for name, value in memory.items() if name in FIELDS and name != "derived_from"}
    row |= {"ttl": memory["expires"], "propose": memory["status"] == "proposed" or None}
    # A turn is no memory, so it is skipped like one that is out of use. A bundle brings turns back.
    status = row.pop("type") if row.get("type") == TURN_TYPE else memory["status"]
    return Row(where, as_arguments(row), Exported(str(memory["id"]), str(status)))

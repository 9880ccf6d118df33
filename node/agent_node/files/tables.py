"""The rows of a CSV file, as people and spreadsheets save it."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple, TextIO

from agent_node import limits
from agent_node.errors import InvalidInput, NodeError
from agent_node.files.places import located, place, too_long
from agent_node.files.rows import field_names
from agent_node.values import parse_json

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\ud800"  # No UTF-8 file holds it, so commas in a lone column stay in its text.
_TITLE_LINES = 50
_CONTENT_COLUMNS = ("text", "memory", "value")
_DATE_COLUMNS = {"at", "created_at", "updated_at"}
_NUMERIC_DATE = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4})(?!\d)(.*)")
_TOTAL = re.compile(r"(grand |sub)?totals?:?", re.IGNORECASE)
_RULE = re.compile(r"(:?-+:?)?")
_POINT_OR_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_FIGURE = re.compile(r"[-+\d.,% ]*")


class Header(NamedTuple):
    titles: int  # The count of lines above it.
    separator: str
    cells: list[str]

    @property
    def names_text(self) -> bool:
        return any(cell.lower() in ("text", "memory") for cell in self.cells)


def dated_rows(file: TextIO, found: Header) -> Iterator[tuple[str, dict[str, Any]]]:
    """`file` is opened with `newline=""`. One date that has only one reading settles the order for its table."""
    orders: set[str] = set()
    with suppress(NodeError):  # The second reading reports it, after any fault of an earlier row.
        for _, row in _rows(file, found) if {*_column_names(found.cells)} & _DATE_COLUMNS else ():
            orders.update(order for _, date in _numeric_dates(row) if (order := _order_of(date)))
    for where, row in _rows(file, found):
        for name, date in _numeric_dates(row) if len(orders) == 1 else ():
            day, month = date.group(1, 2) if "day first" in orders else date.group(2, 1)
            if int(month) <= 12 and int(day) <= 31:
                row[name] = f"{date[3]}-{month:0>2}-{day:0>2}{date[4]}"
        yield where, row


def _numeric_dates(row: dict[str, Any]) -> list[tuple[str, re.Match[str]]]:
    return [(name, date) for name in _DATE_COLUMNS if (date := _NUMERIC_DATE.fullmatch(str(row.get(name))))]


def _order_of(date: re.Match[str]) -> str | None:
    first, second = int(date[1]), int(date[2])
    return (
        "day first" if second <= 12 < first <= 31 else "month first" if first <= 12 < second <= 31 else None
    )


def _rows(file: TextIO, found: Header) -> Iterator[tuple[str, dict[str, Any]]]:
    # The module's limit is global, so only ever raise it. `_Lines` holds ours.
    csv.field_size_limit(max(csv.field_size_limit(), limits.MESSAGE_BYTES))
    titles, separator, header = found
    names = _column_names(header)
    file.seek(0)
    lines = _Lines(file)
    reader = csv.reader(
        islice(lines, titles + 1, None), delimiter=separator, skipinitialspace=True, strict=True
    )
    count, line = 0, titles + 2
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            is_rule = separator == "|" and all(map(_RULE.fullmatch, cells))  # Of a Markdown table.
            if any(cells) and cells != header and not is_rule:
                yield place(count + 1, line), _row(names, cells, separator)
                count += 1
            line, lines.row_length = lines.count + 1, 0
    except csv.Error:
        error = InvalidInput('A quote is not closed, or text follows it. Write a quote inside a cell as "".')
        raise located(error, place(count + 1, line)) from None
    except NodeError as error:
        raise located(error, place(count + 1, line)) from None


class _Lines:
    """A file's lines, which never add up to more than the longest row."""

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self.count = 0
        self.row_length = 0

    def __iter__(self) -> Iterator[str]:
        while line := self._file.readline(limits.MESSAGE_BYTES + 1):
            self.count += 1
            self.row_length += len(line)
            if self.row_length > limits.MESSAGE_BYTES:
                raise too_long()
            # Files that were joined keep their byte-order marks, each at the start of a row.
            yield line.removeprefix("\ufeff") if self.row_length == len(line) else line


def find_header(file: TextIO) -> Header | None:
    found = []
    for index in range(_TITLE_LINES):
        line = file.readline(64 * limits.KIB)
        for separator in _SEPARATORS:
            cells = [
                cell.strip()
                for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            ]
            folded = [cell.lower() for cell in cells]
            if any(name in folded for name in _CONTENT_COLUMNS):
                # A title may well be "Memory", so the other names count only beside a second column.
                sure = "text" in folded or sum(map(bool, cells)) > 1
                header = Header(index, separator if len(cells) > 1 else _NO_SEPARATOR, cells)
                if sure:
                    return header
                found.append(header)
        if not line.endswith(("\n", "\r")):
            break
    return found[0] if found else None


def no_header() -> InvalidInput:
    return InvalidInput(
        f"The file is not JSON, and none of its first {_TITLE_LINES} lines is a CSV header with a `text` column. "
        "Add a header such as text,scope,key, or write one JSON object a line. If it is a document, give it a "
        "name that ends in .txt, with --name."
    )


def _column_names(header: list[str]) -> list[str]:
    names = field_names([cell or f"column_{number}" for number, cell in enumerate(header, 1)])
    name, times = Counter(names).most_common(1)[0]
    if times > 1:
        raise InvalidInput(f"The header has {times} columns named {name!r:.80}. Rename all but one.")
    return names


def _row(names: list[str], cells: list[str], separator: str) -> dict[str, Any]:
    if any(cells[len(names) :]):
        raise InvalidInput(
            f"The row has {len(cells)} cells, and the header {len(names)}. "
            "Put quotes around a cell that holds the separator."
        )
    # Spreadsheets part cells by semicolons where the decimal mark is a comma.
    value = dict(zip(names, cells, strict=False)).get("value", "")
    if separator == ";" and _POINT_OR_THOUSANDS.fullmatch(value):
        raise InvalidInput(
            f"The `value` {value} is ambiguous in a file with semicolons. "
            f"Write it as {value.replace('.', '')} or as {value}0."
        )
    row = {name: _cell(name, cell) for name, cell in zip(names, cells, strict=False) if cell}
    text = row.get("text", "")
    if _TOTAL.fullmatch(text) and all(cell == text or _FIGURE.fullmatch(cell) for cell in cells):
        raise InvalidInput(f"The row {text!r} looks like a sheet's totals, not a memory. Remove it.")
    return row


def _cell(name: str, cell: str) -> Any:
    """Only `value` reads bare numbers, since elsewhere 007 and 1.10 are often names."""
    if name == "value" or (cell[0] in "[{" and name not in ("text", "memory", "key", "session", "source")):
        with suppress(InvalidInput):
            return parse_json(cell, name)
    return cell

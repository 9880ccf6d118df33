"""Prints a result: as one JSON object, or for a person.

A result's own `headline()` comes first, and its `prose()` stands for all of it. Other fields become lines,
and a list of structs becomes a table of their `COLUMNS`.
"""

import json
import re
import sys
from collections.abc import Sequence
from typing import Any

import click
import msgspec
from msgspec import Struct

from agent_node.values import printable

_CELL = 300
_PIPE_WIDTH = 200
_WRAPPED = {"text", "detail", "message", "error", "explain", "notice"}


def print_json(value: object) -> None:
    click.echo(json.dumps(msgspec.to_builtins(value)))


def print_plain(result: Struct) -> None:
    if prose := getattr(result, "prose", None):
        click.echo(printable(text := prose()))
        if not text and (notice := getattr(result, "notice", None)):
            click.echo(printable(notice), err=True)
        return
    if headline := getattr(result, "headline", None):
        click.echo(printable(headline()))
    fields = {name: value for name, value in msgspec.structs.asdict(result).items() if not _is_blank(value)}
    if fields.get("more") is False:  # That a list was not cut goes without saying.
        del fields["more"]
    tables = {
        name: value
        for name, value in fields.items()
        if isinstance(value, list) and isinstance(value[0], Struct)
    }
    lines = {name: value for name, value in fields.items() if name not in tables}
    width = max(map(len, lines), default=0)
    for name, value in lines.items():
        click.echo(f"{name:<{width}}  " + _text(value).replace("\n", "\n" + " " * (width + 2)))
    lists = sum(isinstance(value, list) for value in msgspec.structs.astuple(result))
    for name, rows in tables.items():
        if lines or lists > 1:
            click.echo(f"\n{name.replace('_', ' ').capitalize()}:")
        _print_table(rows)
    if not fields:
        click.echo(getattr(result, "IF_EMPTY", f"No {result.__struct_fields__[0]}."))


def _is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str | list | dict) and not value)


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.4g}"
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return printable(", ".join(value))
    return printable(
        value if isinstance(value, str) else json.dumps(msgspec.to_builtins(value), ensure_ascii=False)
    )


def _cell(row: Struct, column: str) -> str:
    value = getattr(row, column)
    if column == "text" and not value:
        value = getattr(row, "value", None)
    text = "" if _is_blank(value) or (column, value) == ("confidence", 1) else _text(value)
    if re.fullmatch("[0-9a-f]{64}", text) and column not in _WRAPPED:
        return text if column == "node_key" and "address" not in row.__struct_fields__ else text[:12]
    if column in ("author", "to"):
        return f"{text[:6]}..{text[-4:]}"
    if column not in _WRAPPED and re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:.]+Z", text):
        return text[:16].replace("T", " ")
    return text if len(text) <= _CELL or column == "message" else text[: _CELL - 3] + "..."


def _print_table(rows: Sequence[Struct]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    screen = Console(width=None if sys.stdout.isatty() else _PIPE_WIDTH)
    names = getattr(rows[0], "COLUMNS", rows[0].__struct_fields__)
    columns = {name: cells for name in names if any(cells := [_cell(row, name) for row in rows])}
    widths = {name: max(len(name), *map(len, cells)) for name, cells in columns.items()}
    if (
        sum((min(width, 30) if name in _WRAPPED else width) + 2 for name, width in widths.items())
        > screen.width
    ):
        _print_stacked(columns)
        return
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for name in columns:
        table.add_column(name.replace("_", " "), no_wrap=name not in _WRAPPED, overflow="fold")
    for cells in zip(*columns.values(), strict=True):
        table.add_row(*map(Text, cells))
    screen.print(table)


def _print_stacked(columns: dict[str, list[str]]) -> None:
    """For a terminal that is too narrow for the table: the short cells on one line, and the long ones below."""
    for cells in zip(*columns.values(), strict=True):
        row = {name: cell for name, cell in zip(columns, cells, strict=True) if cell}
        labelled = (
            f"{name}={cell}" if len(cell) < 6 else cell for name, cell in row.items() if name not in _WRAPPED
        )
        click.secho("  ".join(labelled), dim=True)
        for name in filter(_WRAPPED.__contains__, row):
            click.echo("  " + row[name].replace("\n", "\n  "))

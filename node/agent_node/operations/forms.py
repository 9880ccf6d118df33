"""Reads an argument from text, as a command line or a URL's query gives it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec import inspect

from agent_node.errors import InvalidInput
from agent_node.operations.declaration import Parameter
from agent_node.values import parse_json


class Form(NamedTuple):
    kind: str  # text, json, int, float or bool.
    repeatable: bool
    choices: tuple[str, ...]
    description: str


def _unwrap(info: inspect.Type) -> list[inspect.Type]:
    if isinstance(info, inspect.Metadata):
        return _unwrap(info.type)
    if isinstance(info, inspect.UnionType):
        return [each for member in info.types for each in _unwrap(member)]
    return [] if isinstance(info, inspect.NoneType) else [info]


def form_of(parameter: Parameter) -> Form:
    info = inspect.type_info(parameter.type)
    described = (info.extra_json_schema or {}) if isinstance(info, inspect.Metadata) else {}
    members = _unwrap(info)
    lists = [each for each in members if isinstance(each, inspect.ListType)]
    members = [each for each in members if each not in lists] or _unwrap(lists[0].item_type)
    kinds = {inspect.BoolType: "bool", inspect.IntType: "int", inspect.FloatType: "float"}
    choices = tuple(
        str(value) for each in members if isinstance(each, inspect.LiteralType) for value in each.values
    )
    is_text = parameter.file or choices or any(isinstance(each, inspect.StrType) for each in members)
    kind = (
        "text"
        if is_text
        else next((name for type_, name in kinds.items() if isinstance(members[0], type_)), "json")
    )
    return Form(kind, bool(lists), choices, described.get("description", ""))


def from_text(parameter: Parameter, texts: Sequence[str]) -> Any:
    form = form_of(parameter)
    values = [text if form.kind == "text" else parse_json(text, parameter.name) for text in texts]
    if not form.repeatable and len(values) > 1:
        raise InvalidInput(f"`{parameter.name}` is given {len(values)} times. Give it once.")
    return values if form.repeatable else values[0]

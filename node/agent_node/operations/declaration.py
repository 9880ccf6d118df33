"""Turns a typed function into an operation: the same checks, name and result at every door."""

import inspect
import re
from collections.abc import Callable, Coroutine, Mapping, Sequence
from functools import cached_property, wraps
from pathlib import Path
from types import MethodType, NoneType
from typing import (
    Annotated,
    Any,
    Concatenate,
    Generic,
    Literal,
    NamedTuple,
    ParamSpec,
    TypeVar,
    get_args,
    get_origin,
    overload,
)

import msgspec

from agent_node import limits
from agent_node.calls import Call, in_turn, translate_error, translated_errors
from agent_node.errors import InvalidInput, LimitExceeded, NodeError
from agent_node.operations.arguments import DOCUMENT, READS, WRITES
from agent_node.operations.bounds import bounded
from agent_node.values import plain
from agent_node_identity import IdentityError

P = ParamSpec("P")
R = TypeVar("R")

Access = Literal["read", "write", "admin", "local"]
"""What a token must allow. `local` operations touch keys or servers, and are not served over HTTP."""


class Parameter(NamedTuple):
    name: str
    type: Any
    default: Any
    positional: bool  # In Python, and so an argument rather than a flag in the CLI.
    file: str | None

    @property
    def required(self) -> bool:
        return self.default is inspect.Parameter.empty


def _file_role(annotation: Any) -> str | None:
    if get_origin(annotation) is Annotated:
        role = next((each for each in annotation.__metadata__ if each in (READS, WRITES, DOCUMENT)), None)
        return role or _file_role(annotation.__origin__)
    return next(filter(None, map(_file_role, get_args(annotation))), None)


class Door:
    def __init_subclass__(cls) -> None:
        _install(cls, lambda operation: operation.method)

    def _perform(self, operation: "Operation[..., Any]", arguments: dict[str, Any]) -> Any:
        raise NotImplementedError


class AsyncDoor:
    def __init_subclass__(cls) -> None:
        _install(cls, lambda operation: operation.async_method)

    async def _perform(self, operation: "Operation[..., Any]", arguments: dict[str, Any]) -> Any:
        raise NotImplementedError


def _install(door: type, method_of: Callable[["Operation[..., Any]"], Callable[..., Any]]) -> None:
    """Makes each inherited operation a plain function of the class, which `help` and `mock` know how to read."""
    members = {name: member for base in reversed(door.__mro__) for name, member in vars(base).items()}
    for name, member in members.items():
        if isinstance(member, Operation):
            setattr(door, name, method_of(member))


class Operation(Generic[P, R]):
    """As an attribute of a door, it is that door's method."""

    def __init__(
        self,
        function: Callable[Concatenate[Call, P], R],
        name: str,
        access: Access,
        examples: Sequence[str],
        missing: str | None,
    ) -> None:
        self.function = function
        self.name = name
        self.access = access
        self.examples = examples
        self.missing = missing
        self.doc = inspect.cleandoc(function.__doc__ or "")
        self.summary = self.doc.partition("\n")[0]

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        declared = list(inspect.signature(self.function).parameters.values())[1:]
        return {
            each.name: Parameter(
                each.name,
                each.annotation,
                each.default,
                each.kind != each.KEYWORD_ONLY,
                _file_role(each.annotation),
            )
            for each in declared
        }

    @cached_property
    def _positional(self) -> list[str]:
        return [each.name for each in self.parameters.values() if each.positional]

    @cached_property
    def file(self) -> Parameter | None:
        return next((each for each in self.parameters.values() if each.file), None)

    @cached_property
    def result_type(self) -> Any:
        """Without the None that stands for "not found"."""
        returned = self.function.__annotations__["return"]
        return next(each for each in get_args(returned) if each is not NoneType) if self.missing else returned

    @cached_property
    def arguments_type(self) -> type[msgspec.Struct]:
        chosen = self.parameters.values()
        fields = [
            (each.name, bounded(each.type), msgspec.NODEFAULT if each.required else each.default)
            for each in chosen
        ]
        title = self.name.title().replace("-", "") + "Arguments"
        return msgspec.defstruct(title, fields, kw_only=True, forbid_unknown_fields=True)

    def check(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The given arguments in JSON's types, or an error that names the wrong one. None means absent."""
        values = {
            name: _document(value)
            if self.file and (name, self.file.file) == (self.file.name, DOCUMENT)
            else plain(value, name)
            for name, value in given.items()
            if value is not None
        }
        try:
            checked = msgspec.convert(values, self.arguments_type)
        except msgspec.ValidationError as error:
            raise self._explain(str(error), values) from None
        return {name: getattr(checked, name) for name in values}

    def _explain(self, cause: str, values: Mapping[str, Any]) -> NodeError:
        if unknown := values.keys() - self.parameters.keys():
            known = ", ".join(self.parameters) or "none"
            return InvalidInput(f"`{self.name}` has no argument {min(unknown)!r:.60}. It has: {known}.")
        if absent := [
            each.name for each in self.parameters.values() if each.required and each.name not in values
        ]:
            message = f"`{self.name}` is missing the required `{absent[0]}`. Give it."
            return InvalidInput(message, argument=absent[0], reason="Fill this in.")
        if not (at := re.search(r" - at `\$\.(\w+)[^`]*`$", cause)):
            return InvalidInput(f"`{self.name}` can't run: {cause:.200}.")
        name = at[1]
        if most := re.match(r"Expected `array` of length <= (\d+)", cause):
            rule = f"takes at most {int(most[1]):,} items. Give fewer in each call."
            return LimitExceeded(f"`{name}` {rule}", argument=name, reason=f"It {rule}")
        choices = _choices(self.parameters[name].type)
        advice = f" Choose from: {', '.join(choices)}." if choices else ""
        return InvalidInput(
            f"`{name}` is wrong: {cause[: at.start()]:.200}.{advice}",
            argument=name,
            reason=f"It can't take that value.{advice or _bounds(self.parameters[name].type)}",
        )

    def run(self, call: Call, checked: Mapping[str, Any]) -> R:
        function: Callable[..., R] = self.function
        try:
            with in_turn(self.name):
                return function(call, **checked)
        except (IdentityError, OSError) as error:
            raise translate_error(error) from None

    def bind(self, args: Sequence[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
        names = self._positional
        if len(args) > len(names) or not kwargs.keys().isdisjoint(names[: len(args)]):
            raise TypeError(f"{self.function.__name__}() takes only these by position, once each: {names}")
        return self.check(dict(zip(names, args, strict=False), **kwargs))

    @cached_property
    def method(self) -> Callable[..., Any]:
        def method(door: Door, /, *args: Any, **kwargs: Any) -> Any:
            return door._perform(self, self.bind(args, kwargs))

        return self._described(method)

    @cached_property
    def async_method(self) -> Callable[..., Any]:
        async def method(door: AsyncDoor, /, *args: Any, **kwargs: Any) -> Any:
            return await door._perform(self, self.bind(args, kwargs))

        return self._described(method)

    def _described(self, method: Callable[..., Any]) -> Callable[..., Any]:
        described: Any = wraps(self.function)(method)
        signature = inspect.signature(self.function)
        call, *others = signature.parameters.values()
        door = call.replace(name="self", annotation=call.empty)
        described.__signature__ = signature.replace(parameters=[door, *others])
        return method

    @overload
    def __get__(self, door: None, owner: type) -> "Operation[P, R]": ...
    @overload
    def __get__(self, door: Door, owner: type) -> Callable[P, R]: ...
    @overload
    def __get__(self, door: AsyncDoor, owner: type) -> Callable[P, Coroutine[Any, Any, R]]: ...
    def __get__(self, door: Any, owner: type) -> Any:
        if door is None:
            return self
        return MethodType(self.async_method if isinstance(door, AsyncDoor) else self.method, door)


def _choices(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return list(dict.fromkeys(choice for each in get_args(annotation) for choice in _choices(each)))


def _bounds(annotation: Any) -> str:
    if isinstance(annotation, msgspec.Meta):
        if annotation.ge is not None and annotation.le is not None:
            return f" Give a number from {annotation.ge:,} to {annotation.le:,}."
        return f" Its greatest length is {annotation.max_length:,}." if annotation.max_length else ""
    return next(filter(None, map(_bounds, get_args(annotation))), "")


def _document(given: Any) -> bytes | Path:
    """A file or folder is left for the operation to stream. A pipe can be read only once, so it is read here."""
    if isinstance(given, list | dict):
        given = msgspec.json.encode(plain(given, "file"))
    elif not isinstance(given, bytes):
        path = Path(str(plain(given, "file"))).expanduser()
        with translated_errors():
            return path if path.is_file() or path.is_dir() else document_bytes(path)
    return document_bytes(given)


def document_bytes(given: bytes | Path) -> bytes:
    """A document as one request can carry it."""
    if isinstance(given, Path):
        if given.is_dir():
            raise InvalidInput(f"{given} is a folder, which HTTP can't carry. Use the CLI or Node.")
        with given.open("rb") as file:
            given = file.read(limits.MESSAGE_BYTES + 1)
    if len(given) > limits.MESSAGE_BYTES:
        raise LimitExceeded(
            "The file is over the limit of 16 MiB. Split it, or give an export's path to the CLI or Node."
        )
    return bytes(given)


def operation(
    access: Access, *examples: str, name: str | None = None, missing: str | None = None
) -> Callable[[Callable[Concatenate[Call, P], R]], Operation[P, R]]:
    """Examples are the words after the verb. With `missing`, a result of None is that message at the CLI and HTTP."""
    return lambda function: Operation(function, name or function.__name__, access, examples, missing)

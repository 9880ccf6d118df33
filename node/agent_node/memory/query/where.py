"""`--where`: a JSON object that a memory's metadata must match."""

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from agent_node import limits
from agent_node.errors import InvalidInput, LimitExceeded


def _equal(actual: Any, wanted: Any) -> bool:
    return bool(actual == wanted) and isinstance(actual, bool) == isinstance(wanted, bool)


def _ordered(compare: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    def test(actual: Any, wanted: Any) -> bool:
        numbers = type(actual) in (int, float) and type(wanted) in (int, float)
        return (numbers or (isinstance(actual, str) and isinstance(wanted, str))) and compare(actual, wanted)

    return test


def _contains(actual: Any, wanted: Any) -> bool:
    if isinstance(actual, list):
        return any(_equal(each, wanted) for each in actual)
    return isinstance(actual, str) and isinstance(wanted, str) and wanted in actual


_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "$eq": _equal,
    "$ne": lambda actual, wanted: not _equal(actual, wanted),
    "$gt": _ordered(operator.gt),
    "$gte": _ordered(operator.ge),
    "$lt": _ordered(operator.lt),
    "$lte": _ordered(operator.le),
    "$in": lambda actual, wanted: any(_equal(actual, each) for each in wanted),
    "$contains": _contains,
    "$and": lambda actual, wanted: all(matches(actual, each) for each in wanted),
    "$or": lambda actual, wanted: any(matches(actual, each) for each in wanted),
}
_JOINING = ("$and", "$or")
_ORDERING = ("$gt", "$gte", "$lt", "$lte")
_FACTS = 48
_UNLISTED = ""  # Stands for the facts of a memory that has more, which any filter must read.


def _count_values(value: Any) -> int:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return sum(map(_count_values, inner)) or 1


def check_where(where: Mapping[str, Any]) -> None:
    if _count_values(where) > limits.WHERE_VALUES:
        raise LimitExceeded(f"`where` holds at most {limits.WHERE_VALUES:,} values. Give fewer in each call.")
    for name, wanted in where.items():
        if name.startswith("$") and name not in _OPERATORS:
            raise InvalidInput(f"`where` has no operator {name!r:.40}. It has {', '.join(_OPERATORS)}.")
        if name == "$in" and not isinstance(wanted, list):
            raise InvalidInput('$in takes a list, as in {"team": {"$in": ["ops", "sales"]}}.')
        if name in _JOINING:
            if not (wanted and isinstance(wanted, list) and all(isinstance(each, dict) for each in wanted)):
                raise InvalidInput(
                    f'{name} takes a list of filters, as in {{"{name}": [{{"a": 1}}, {{"b": 2}}]}}.'
                )
            for each in wanted:
                check_where(each)
        elif name not in _OPERATORS and isinstance(wanted, dict):
            check_where(wanted)


def mistakes(where: Mapping[str, Any], samples: Sequence[Any], field: str | None = None) -> Iterator[str]:
    """Why a filter that found nothing can't be what was meant, going by samples of what it is held against."""
    for name, wanted in where.items():
        values = [each[name] for each in samples if isinstance(each, dict) and name in each]
        if name in _JOINING:
            for each in wanted:
                yield from mistakes(each, samples, field)
        elif name not in _OPERATORS:
            if not values and f"${name.lower()}" in _OPERATORS:
                yield f"`{name}` is read as a field's name. The operator is written `${name.lower()}`."
            elif values or isinstance(wanted, dict):
                yield from mistakes(wanted if isinstance(wanted, dict) else {"$eq": wanted}, values, name)
        elif field is None:
            yield f'{name} needs a field, as in {{"size": {{"{name}": ...}}}}.'
        elif name in _ORDERING and type(wanted) not in (int, float, str):
            yield f"{name} compares only numbers or text."
        elif name == "$contains" and isinstance(wanted, list):
            yield "$contains takes one item. Join several with $and or $or."
        elif name in ("$eq", "$in") and any(isinstance(each, list) for each in samples):
            yield f'`{field:.60}` holds a list. To ask for one of its items, write {{"$contains": ITEM}} as its value.'
        elif name == "$eq" and isinstance(wanted, list):
            yield f'`{field:.60}` is compared with the whole list. For any of its items, write {{"$in": [...]}}.'


def _spelling(value: Any) -> str | None:
    """The same for any two equal values that are text, numbers or booleans. None for any other."""
    if isinstance(value, str):
        return f'"{value}'
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value) if isinstance(value, int | float) else None


def _kind(value: Any) -> str:
    return "text" if isinstance(value, str) else "number"


def facts(metadata: Mapping[str, Any]) -> set[str]:
    """What an index files a memory under: each field's kind and value, and each item of a list."""
    found = list(islice(_facts(metadata, ""), _FACTS + 1))
    return set(found) if len(found) <= _FACTS else {_UNLISTED}


def _facts(value: Any, field: str) -> Iterator[str]:
    if isinstance(value, dict):
        for name, each in value.items():
            yield from _facts(each, f"{field}{name}\0")
    elif isinstance(value, list):
        yield from (f"{field}[{each}" for each in map(_spelling, value) if each)
    elif spelling := _spelling(value):
        yield from (field + _kind(value), f"{field}={spelling}")


def required(where: Mapping[str, Any]) -> list[list[str]]:
    """Lists of `facts`. A memory that matches has at least one of each list."""
    return [[_UNLISTED, *some] for some in _required(where, "")]


def _required(where: Mapping[str, Any], field: str) -> Iterator[list[str]]:
    for name, wanted in where.items():
        if name not in _OPERATORS:
            yield from _required(wanted if isinstance(wanted, dict) else {"$eq": wanted}, f"{field}{name}\0")
        elif name == "$and":
            yield from (some for each in wanted for some in _required(each, field))
        elif name == "$or":
            firsts = [next(_required(each, field), None) for each in wanted]
            if None not in firsts:
                yield [fact for some in firsts for fact in some or ()]
        elif name in _ORDERING:
            yield [field + _kind(wanted)]
        elif name == "$contains" and (spelling := _spelling(wanted)):
            yield [f"{field}[{spelling}", field + _kind("")]
        elif name in ("$eq", "$in"):
            spellings = list(map(_spelling, wanted if name == "$in" else [wanted]))
            if None not in spellings:
                yield [f"{field}={each}" for each in spellings]


def matches(actual: Any, wanted: Any) -> bool:
    if not isinstance(wanted, dict):
        return _equal(actual, wanted)
    return all(
        _OPERATORS[name](actual, each)
        if name in _OPERATORS
        else isinstance(actual, dict) and matches(actual.get(name), each)
        for name, each in wanted.items()
    )

"""For which end user, and in which run, an adapter is called."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, TypeAlias
from uuid import UUID, uuid4

from agent_node.errors import InvalidInput

UserId: TypeAlias = str | int | UUID
User: TypeAlias = UserId | Callable[[], UserId | None] | None
"""An id, or a function that gives the current one."""


class Caller(NamedTuple):
    user: str | None
    run: str


_ACTING: ContextVar[tuple[UserId | None, str | None]] = ContextVar("agent_node_acting", default=(None, None))


@contextmanager
def acting_for(user: UserId | None = None, *, run: str | None = None) -> Iterator[str]:
    """Every adapter called inside this block works for that end user. Yields the id of the run, for `trace`."""
    run = run or new_run()
    token = _ACTING.set((_ACTING.get()[0] if user is None else user, run))
    try:
        yield run
    finally:
        _ACTING.reset(token)


def new_run() -> str:
    return str(uuid4())


def identify(given: User, run: str, named: object = None) -> Caller:
    """From the adapter's own `user`, the one `named` in the framework's call, and `acting_for`.

    None of them overrules another: where they differ, a guess could show one person another's memory.
    """
    acting, chosen_run = _ACTING.get()
    ids = [each for each in (given() if callable(given) else given, named, acting) if each is not None]
    if not all(isinstance(each, UserId) for each in ids):
        raise InvalidInput("A user id is text, a whole number or a UUID. Give one of those.")
    users = set(map(str, ids))
    if len(users) > 1:
        raise InvalidInput("This call names two different end users. Choose the user in one place.")
    return Caller(next(iter(users), None), chosen_run or run)

"""What an operation is called with, whichever door it came through."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property
from typing import NamedTuple, TypeVar

from agent_node.agent import Agent
from agent_node.errors import InvalidInput, NodeError, NotFound
from agent_node.settings import Settings
from agent_node.store import timeslices
from agent_node.store.home import Home
from agent_node_identity import IdentityError

T = TypeVar("T")


class Caller(NamedTuple):
    """The limits of the token that a call came with. The owner's calls have none."""

    scope: str | None = None
    source: str | None = None  # The most trusted source that it may write as.
    talks_to: frozenset[str] = frozenset()  # With a scope, the wallets whose messages it may read and answer.

    @property
    def wallets(self) -> frozenset[str] | None:
        """Those that it may talk to. None means any."""
        return None if self.scope is None else self.talks_to


OWNER = Caller()


class Console:
    """How an operation reaches a person. Only the CLI has one who can answer, and it overrides this."""

    @contextmanager
    def progress(self, what: str, total: int | None = None) -> Iterator[Callable[[int], object]]:
        """Gives a function to call with each amount of work done. Other callers get their turn then."""
        yield lambda amount: timeslices.give_way()

    def notice(self, text: str) -> None:
        import logging

        logging.getLogger("agent_node").warning("%s", text)

    def confirm(self, question: str) -> bool:
        return False

    def password(self, prompt: str) -> str:
        raise InvalidInput(
            f"{prompt} is needed. Give it in a file, with `password_file`.", code="no_password"
        )


class Call:
    def __init__(
        self,
        home: Home,
        settings: Settings,
        open_agent: Callable[[], Agent],
        console: Console,
        *,
        local: bool = False,
        caller: Caller = OWNER,
    ) -> None:
        self.caller = caller
        self.local = local  # From the CLI or `Node`, and so from someone who may use this machine's keys.
        self.home = home
        self.settings = settings
        self.console = console
        self._open_agent = open_agent

    @classmethod
    def on(cls, agent: Agent, *, local: bool = False, caller: Caller = OWNER) -> "Call":
        return cls(agent.home, agent.settings, lambda: agent, Console(), local=local, caller=caller)

    @cached_property
    def agent(self) -> Agent:
        """Opened on first use, so that `register` and the audit of a file need none."""
        return self._open_agent()


def in_turn(operation: str) -> AbstractContextManager[None]:
    """A search is a series of many short transactions, so it keeps its turn from one to the next."""
    return timeslices.keeping_turn() if operation in ("recall", "context") else nullcontext()


def paced(items: Iterable[T]) -> Iterator[T]:
    """For a long loop that neither touches the store nor reports progress: other callers get turns between items."""
    for item in items:
        timeslices.give_way()
        yield item


def waited_for(slow: Callable[[], T]) -> T:
    """For what leaves the interpreter free, such as a model. A search would otherwise keep its turn meanwhile."""
    timeslices.step_aside()
    return slow()


@contextmanager
def translated_errors() -> Iterator[None]:
    """Leaves a door with only `NodeError` to report."""
    try:
        yield
    except (IdentityError, OSError) as error:
        raise translate_error(error) from None


@contextmanager
def about(argument: str) -> Iterator[None]:
    """What fails inside it is this argument's fault. It is for parsers, which don't know whose value they read."""
    try:
        yield
    except (NodeError, IdentityError) as error:
        named = error if isinstance(error, NodeError) else translate_error(error)
        named.argument = named.argument or argument
        raise named from None


def translate_error(error: IdentityError | OSError) -> NodeError:
    if isinstance(error, IdentityError):
        return InvalidInput(str(error), code=error.code)
    message = (
        f"Can't use {error.filename or 'a file'}: {error.strerror or error}. Check the path and the disk."
    )
    return (NotFound if isinstance(error, FileNotFoundError) else InvalidInput)(message, code="file_failed")

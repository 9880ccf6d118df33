"""One open agent: its store, the key that it writes with, and its owner's settings."""

import os
import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar

from msgspec.structs import replace

from agent_node.errors import InvalidInput, NodeError, StoreError
from agent_node.replica import sweeping, travelling_policy
from agent_node.replica.quotas import Quotas
from agent_node.replica.writing import Writer
from agent_node.revocation import keyring
from agent_node.settings import Settings
from agent_node.store.home import Credential, Home
from agent_node.store.store import Store, Work
from agent_node.store.transaction import Behind, Txn

T = TypeVar("T")

_write_check: ContextVar[Work[None] | None] = ContextVar("write_check", default=None)


@contextmanager
def before_each_write(check: Work[None]) -> Iterator[None]:
    """Meanwhile `check` runs first in each of this thread's write transactions, and refuses one by raising."""
    token = _write_check.set(check)
    try:
        yield
    finally:
        _write_check.reset(token)


class _LookUps:
    """The answers that one piece of work has had from outside the store, and the questions still open."""

    def __init__(self) -> None:
        self.answers: dict[Hashable, bool] = {}
        self.open: dict[Hashable, Callable[[], bool]] = {}


class _Unanswered(Exception):
    pass


_look_ups: ContextVar[_LookUps] = ContextVar("look_ups")


def look_up(question: Hashable, answer: Callable[[], bool]) -> bool:
    """Lets a transaction depend on I/O without doing any.

    The first run gets False and is thrown away. `answer` is then called outside it, and the work runs again.
    """
    look_ups = _look_ups.get()
    if question not in look_ups.answers:
        look_ups.open[question] = answer
    return look_ups.answers.get(question, False)


def _with_look_ups(transact: Callable[[Work[T]], T], work: Work[T]) -> T:
    look_ups = _LookUps()

    def attempt(txn: Txn) -> T:
        token = _look_ups.set(look_ups)  # Here, since another thread may run a write.
        try:
            result = work(txn)
        except NodeError:
            if not look_ups.open:
                raise
        finally:
            _look_ups.reset(token)
        if look_ups.open:
            raise _Unanswered
        return result

    while True:
        try:
            return transact(attempt)
        except _Unanswered:
            look_ups.answers |= {question: answer() for question, answer in look_ups.open.items()}
            look_ups.open.clear()


class Agent:
    def __init__(self, home: Home, credential: Credential, settings: Settings) -> None:
        self.home = home
        self.configured = settings  # Without the policy that came from the wallet's other nodes.
        self.settings = settings
        self.name = credential.name
        self.address = credential.address
        self.binding = credential.binding
        self.key = credential.key
        self.writer = Writer(self.key, self.binding, credential.mark_key)
        self.quotas = Quotas(settings.quota_bytes, settings.stranger_pool_bytes)
        self.folder = home.folder(self.address)
        self.store = Store.open(self.folder, home.key.get)
        self.closed = False
        self._policy_origin = travelling_policy.origin_of(self.key.public)
        self._forget_services()
        try:
            self._adopt_store()
            self._state_policy()
            self.inherit_policy()
        except BaseException:
            self.close()
            raise

    def _forget_services(self) -> None:
        self._process = os.getpid()
        self._services: dict[Callable[[Agent], Any], Any] = {}
        self._starting = threading.RLock()

    @property
    def scratch_folder(self) -> Path:
        return self.home.scratch_folder(self.address)

    def _adopt_store(self) -> None:
        owner, known = self.store.read(lambda txn: (txn.owner, keyring.binding_of(txn, self.binding)))
        if owner != self.address:
            raise StoreError(f"The store in {self.folder} is {owner}'s. Put it back.", code="store_damaged")
        if known is None:
            self.store.write(lambda txn: keyring.add(txn, [self.binding]))

    def _state_policy(self) -> None:
        origin, policies = self._policy_origin, self.configured.policy
        with suppress(NodeError):  # A revoked key or a full disk must not keep its owner from reading.
            if not self.store.read(lambda txn: travelling_policy.is_stated(txn, origin, policies)):
                self.store.write(lambda txn: travelling_policy.state(txn, self.writer, origin, policies))

    def inherit_policy(self) -> None:
        """Call when records may have arrived from the wallet's other nodes."""
        origin, configured = self._policy_origin, self.configured
        with suppress(InvalidInput):  # A mistyped policy is named when something is written under it.
            policies = self.store.read(lambda txn: travelling_policy.in_force(txn, origin, configured.policy))
            if policies != self.settings.policy:
                self.settings = replace(configured, policy=policies)

    def read(self, work: Work[T]) -> T:
        """As `Store.read`, but never sees a copy whose grant has run out."""

        def swept(txn: Txn) -> T:
            if sweeping.is_due(txn):
                if not txn.writable:
                    raise Behind(sweeping.sweep)
                sweeping.sweep(txn)
            return work(txn)

        self._check_open()
        return _with_look_ups(self.store.read, swept)

    def write(self, work: Work[T]) -> T:
        self._check_open()
        if (check := _write_check.get()) is None:
            return _with_look_ups(self.store.write, work)

        def checked(txn: Txn) -> T:
            check(txn)
            return work(txn)

        return _with_look_ups(self.store.write, checked)

    def service(self, make: Callable[["Agent"], T]) -> T:
        """What `make` built for this agent on first use: the place for a cache or a loaded model."""
        if self._process != os.getpid():  # A fork copies locks that other threads hold, but not the threads.
            self._forget_services()
        with self._starting:
            if make not in self._services:
                self._services[make] = make(self)
            made: T = self._services[make]
            return made

    def close(self) -> None:
        with self._starting:
            if not self.closed:
                self.closed = True
                self._services.clear()
                self.store.close()

    def _check_open(self) -> None:
        if self.closed:
            raise StoreError("This node is closed. Open it again with Node.open.", code="closed")

"""Makes the threads of a process take turns of a few milliseconds at work that needs the interpreter.

Python runs one thread at a time, and each call into LMDB offers the interpreter to another. Left alone, threads
spend their time handing it over, and a short search beside a long one crawls. So they line up, and the next turn
goes to the account that has had the least time (start-time fair queueing).

This is about speed only. Nothing relies on it for exclusion, and a thread that overstays its turn is passed over.
"""

import math
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from operator import attrgetter
from time import monotonic
from typing import TypeVar

T = TypeVar("T")

_SLICE_SECONDS = 0.002
_OVERSTAY_SECONDS = 0.02


class Account:
    """Threads that share an account get as much time together as any other account. A thread has its own."""

    def __init__(self) -> None:
        self.used = 0.0


_used = attrgetter("account.used")


class _Ticket:
    __slots__ = ("account", "called")

    def __init__(self, account: Account) -> None:
        self.account = account
        self.called = threading.Lock()
        self.called.acquire()


WAITING: list[_Ticket] = []  # While it is empty, a thread that has the turn needn't call `give_way`.


class _Line:
    def __init__(self) -> None:
        self.current: _Ticket | None = None
        WAITING.clear()
        self._guard = threading.Lock()
        self._since = 0.0
        self._floor = 0.0  # An idle account saves up no time.

    def join(self, ticket: _Ticket, *, after: _Ticket | None = None) -> None:
        with self._guard:
            ticket.account.used = max(ticket.account.used, self._floor)
            if self.current is None:
                self.current, self._since = ticket, monotonic()
                return
            WAITING.append(ticket)
            if self.current is after:
                self._call_next()
        while not ticket.called.acquire(timeout=_OVERSTAY_SECONDS):
            with self._guard:
                if monotonic() - self._since > _OVERSTAY_SECONDS:
                    self._call_next()

    def leave(self, ticket: _Ticket) -> None:
        with self._guard:
            if self.current is ticket:
                self._call_next()
            elif ticket in WAITING:
                WAITING.remove(ticket)

    def _call_next(self) -> None:
        now = monotonic()
        if self.current is not None:
            held = min(now - self._since, _OVERSTAY_SECONDS)
            self.current.account.used += held
            self._floor += held / (len(WAITING) + 1)
        self.current, self._since = min(WAITING, key=_used) if WAITING else None, now
        if self.current is not None:
            WAITING.remove(self.current)
            self._floor = max(self._floor, self.current.account.used)
            self.current.called.release()


class _Thread(threading.local):
    def __init__(self) -> None:
        self.account = Account()
        self.ticket: _Ticket | None = None
        self.gives_way_at = 0.0
        self.keeps_turn = False


_line = _Line()
_thread = _Thread()


@contextmanager
def charged_to(account: Account) -> Iterator[None]:
    before, _thread.account = _thread.account, account
    try:
        yield
    finally:
        _thread.account = before


def in_turns(work: Callable[[], T]) -> T:
    """Run work that calls `give_way` often, and waits for nothing."""
    try:
        if _thread.ticket is None:
            _wait_for_turn()
        return work()
    finally:
        if not _thread.keeps_turn:
            step_aside()


@contextmanager
def keeping_turn() -> Iterator[None]:
    """Around a series of short transactions, since handing the turn over costs as much as one of those.

    Inside it, whatever waits must call `step_aside` first.
    """
    before, _thread.keeps_turn = _thread.keeps_turn, True
    try:
        yield
    finally:
        _thread.keeps_turn = before
        step_aside()


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Around short work that the threads in line would otherwise repeat."""
    before, _thread.gives_way_at = _thread.gives_way_at, math.inf
    try:
        yield
    finally:
        _thread.gives_way_at = before


def give_way() -> None:
    """Let others go first, if this thread has had its turn. It is cheap: call it in any long loop."""
    if _line.current is None or monotonic() < _thread.gives_way_at:
        return
    if _thread.ticket is not None:
        _wait_for_turn()
    else:
        in_turns(lambda: None)


def _wait_for_turn() -> None:
    last, _thread.ticket = _thread.ticket, _Ticket(_thread.account)
    _line.join(_thread.ticket, after=last)
    _thread.gives_way_at = monotonic() + _SLICE_SECONDS


def step_aside() -> None:
    """Give up the turn, if this thread has it."""
    ticket, _thread.ticket = _thread.ticket, None
    if ticket is not None:
        _line.leave(ticket)


def _start_afresh() -> None:
    global _line
    _line = _Line()


os.register_at_fork(after_in_child=_start_afresh)

"""Who may use the store's file, among threads and among processes.

There is one writer at a time. While it works, its changes are in its own memory or in pages that the last commit
does not use, so readers go on. Only for the commit is it alone, and so every reader is on the latest commit.

Between processes that takes two `flock`s. `writer.lock` is the right to write. `store.lock` is shared by all who
use the file, and exclusive for a commit. Each has a turnstile before it, so that whoever waits is not overtaken.
"""

import fcntl
import os
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from agent_node import limits
from agent_node.errors import StoreError
from agent_node.store.holders import stopped_holder
from agent_node.store.timeslices import step_aside

_FILES = ("turnstile.lock", "store.lock", "writer-turnstile.lock", "writer.lock")
_SHORTEST_PAUSE, _USUAL_PAUSE, _LONGEST_PAUSE = 0.0001, 0.002, 0.02
_SLOW_SECONDS, _PASSES = 0.02, 3


def refuse_stopped_holder(folders: Sequence[Path]) -> None:
    if holder := stopped_holder(folder / name for folder in folders for name in _FILES):
        pid, name = holder
        raise StoreError(
            f"Process {pid} ({name!r:.40}) is stopped, and holds the store's lock. Let it go on with `fg` or "
            f"`kill -CONT {pid}`, or end it with `kill -KILL {pid}`. No finished write is lost.",
            code="store_locked",
        )


class Held:
    """Something taken, which the end of a `with` block gives back. It costs a third of a generator's time."""

    __slots__ = ("_arguments", "_give_back")

    def __init__(self, give_back: Callable[..., object], *arguments: object) -> None:
        self._give_back, self._arguments = give_back, arguments

    def __enter__(self) -> None:
        pass

    def __exit__(self, *error: object) -> None:
        self._give_back(*self._arguments)


class SharedLock:
    """Many threads share it, or one has it alone.

    Whoever asks to be alone goes before new sharers. But while it waits for a slow one it lets them pass, a few times.
    """

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """In the child of a fork, where the other threads are gone."""
        self._guard = threading.Lock()
        self._changed = threading.Condition(self._guard)
        self._sharers = self._slow = 0
        self._round = 0  # A sharer of an earlier round is slow.
        self._asked = self._shut = False

    def shared(self) -> Held:
        with self._guard:
            while self._shut:
                step_aside()
                self._changed.wait()
            self._sharers += 1
            return Held(self._leave, self._round)

    def alone(self) -> Held:
        step_aside()
        with self._guard:
            while self._asked:
                self._changed.wait()
            self._asked = self._shut = True
            try:
                if self._sharers:
                    self._wait_for_sharers()
            except BaseException:
                self._asked = self._shut = False
                self._changed.notify_all()
                raise
        return Held(self._open)

    def _wait_for_sharers(self) -> None:
        passes = _PASSES
        while before := self._sharers:
            self._changed.wait_for(lambda: not self._sharers, _SLOW_SECONDS if passes else None)
            if self._sharers == before:
                passes -= 1
                self._round, self._slow, self._shut = self._round + 1, self._sharers, False
                self._changed.notify_all()
                self._changed.wait_for(lambda: not self._slow)
                self._shut = True

    def _leave(self, round: int) -> None:
        with self._guard:
            self._sharers -= 1
            self._slow -= round != self._round
            if self._asked and not (self._sharers if self._shut else self._slow):
                self._changed.notify_all()

    def _open(self) -> None:
        with self._guard:
            self._asked = self._shut = False
            self._changed.notify_all()


class FileLocks:
    """The locks between processes. A wait for one ends in an error if its holder is stopped, or never lets go."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._idle: dict[str, list[int]] = {name: [] for name in _FILES}  # Open, and not locked.
        self._saw_stopped = False  # Then the next wait looks for it at once.

    def to_read(self) -> Held:
        return self._through("turnstile.lock", "store.lock", fcntl.LOCK_SH)

    def to_write(self) -> Held:
        return self._through("writer-turnstile.lock", "writer.lock", fcntl.LOCK_EX)

    def as_writer(self, mode: int) -> Held:
        """`store.lock`. There is one writer, so it needs the turnstile only to hold up new readers while it waits."""
        descriptor = self._descriptor("store.lock")
        try:
            fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
        except OSError:
            self._idle["store.lock"].append(descriptor)
            return self._through("turnstile.lock", "store.lock", mode)
        return Held(self._give_back, "store.lock", descriptor)

    def close(self) -> None:
        for descriptors in self._idle.values():
            while descriptors:
                os.close(descriptors.pop())

    def _through(self, turnstile: str, name: str, mode: int) -> Held:
        """Readers share the turnstile too: only someone who waits to be alone shuts it."""
        started = time.monotonic()
        passing = self._take(turnstile, mode, started)
        try:
            return Held(self._give_back, name, self._take(name, mode, started))
        finally:
            self._give_back(turnstile, passing)

    def _descriptor(self, name: str) -> int:
        """An `flock` belongs to a descriptor, so each holder has its own."""
        try:
            return self._idle[name].pop()
        except IndexError:
            return os.open(self._folder / name, os.O_RDWR | os.O_CREAT, 0o600)

    def _take(self, name: str, mode: int, started: float) -> int:
        """An `flock` can't time out, so this polls."""
        descriptor = self._descriptor(name)
        look_at = 0.0 if self._saw_stopped else limits.STOPPED_HOLDER_SECONDS
        try:
            while True:
                try:
                    fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
                    return descriptor
                except BlockingIOError:
                    waited = time.monotonic() - started
                step_aside()
                if waited >= max(look_at, _LONGEST_PAUSE):
                    self._give_up_if_hopeless(waited)
                    look_at = waited + limits.STOPPED_HOLDER_SECONDS
                longest = _USUAL_PAUSE if waited < 1 else _LONGEST_PAUSE
                time.sleep(min(max(waited / 4, _SHORTEST_PAUSE), longest))
        except BaseException:
            os.close(descriptor)
            raise

    def _give_back(self, name: str, descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_UN)
        self._idle[name].append(descriptor)

    def _give_up_if_hopeless(self, waited: float) -> None:
        self._saw_stopped = True
        refuse_stopped_holder([self._folder])
        self._saw_stopped = False
        if waited > limits.LOCK_WAIT_SECONDS:
            raise StoreError(
                f"Another process has held the store's lock for over {limits.LOCK_WAIT_SECONDS} seconds. "
                f"Try again, or find it with `lsof {self._folder / 'store.lock'}`.",
                code="store_locked",
            )

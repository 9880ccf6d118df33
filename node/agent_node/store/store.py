"""Runs work in transactions, for any number of threads and processes. Concurrent writes share a commit."""

import errno
import os
import struct
import threading
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import lmdb

from agent_node.errors import StoreError
from agent_node.store.datafile import DataFile
from agent_node.store.transaction import Behind, Known, TableMissing, Txn

T = TypeVar("T")
Work = Callable[[Txn], T]

_open: dict[str, "Store"] = {}
_opening = threading.Lock()


class _Job:
    __slots__ = ("done", "error", "result", "work")

    def __init__(self, work: Work[Any]) -> None:
        self.work = work
        self.done = False
        self.result: Any = None
        self.error: Exception | None = None


class Store:
    """Work may be run more than once, so it changes nothing but its transaction, and starts no other."""

    def __init__(self, folder: str) -> None:
        self.folder = Path(folder)
        self.listeners: list[
            Callable[[int], object]
        ] = []  # Told the feed's position after this process commits.
        self._file = DataFile(self.folder)
        self._mutex = threading.Lock()
        self._holder: int | None = None
        self._jobs: deque[_Job] = deque()
        self._users = 0

    @classmethod
    def open(cls, folder: Path) -> "Store":
        """LMDB allows one environment for each file in a process, so stores are shared and counted."""
        real = os.path.realpath(folder)
        with _opening:
            store = _open.setdefault(real, cls(real))
            store._users += 1
        try:
            store.read(lambda txn: None)
        except BaseException:
            store.close()
            raise
        return store

    def close(self) -> None:
        with _opening:
            self._users -= 1
            if self._users == 0:
                del _open[str(self.folder)]
                with self._mutex:
                    self._file.close()

    def read(self, work: Work[T]) -> T:
        try:
            self._refuse_nesting()
            with self._mutex:
                result: T = self._run([work], write=False)[0]
            return result
        except Behind as behind:
            self.run_steps(behind.step)
            return self.write(work)  # Where no index can fall behind again.

    def write(self, work: Work[T]) -> T:
        self._refuse_nesting()
        job = _Job(work)
        self._jobs.append(job)
        try:
            with self._mutex:
                if not job.done:
                    self._commit([each for each in self._jobs.copy() if not each.done])
        finally:
            self._jobs.remove(job)
        if job.error is not None:
            raise job.error
        result: T = job.result
        return result

    def run_steps(self, step: Work[bool]) -> None:
        """Commit one short step after another until one says that nothing is left."""
        while self.write(step):
            pass

    def compact(self, before: Work[object], after: Work[object]) -> None:
        """Replace the file by a copy without free pages. No one else runs between `before` and `after`."""

        def replace_file() -> None:
            self._attempt([before], write=True)
            self._file.replace_with(self._file.compacted_copy())
            self._attempt([after], write=True)

        with self._mutex:
            self._locked(replace_file, exclusive=True)

    def faults(self) -> list[str]:
        with self._mutex:
            return self._locked(self._file.faults, exclusive=False)

    def stat(self) -> os.stat_result:
        return self._file.path.stat()

    def _refuse_nesting(self) -> None:
        if self._holder == threading.get_ident():
            raise RuntimeError("A transaction can't start inside another: pass the `txn` on.")

    def _commit(self, jobs: Sequence[_Job]) -> None:
        try:
            results = self._run([job.work for job in jobs], write=True)
        except Exception as error:
            if len(jobs) == 1:
                jobs[0].error, jobs[0].done = error, True
                return
            for job in jobs:  # One job's failure must not be another's.
                self._commit([job])
        else:
            for job, result in zip(jobs, results, strict=True):
                job.result, job.done = result, True

    def _run(self, works: Sequence[Work[Any]], *, write: bool) -> list[Any]:
        try:
            return self._locked(partial(self._attempt, works, write=write), exclusive=write)
        except TableMissing:
            return self._locked(partial(self._attempt, works, write=write, exclusive=True), exclusive=True)

    def _locked(self, step: Callable[[], T], *, exclusive: bool) -> T:
        if not self._users:
            raise StoreError("This node is closed. Open it again with Node.open.", code="closed")
        try:
            self._holder = threading.get_ident()
            self._file.lock(exclusive=exclusive)
            return step()
        except (lmdb.Error, OSError, struct.error) as error:
            self._file.unmap()  # After a failed commit, LMDB refuses all until it is opened again.
            raise self._explain(error) from None
        finally:
            self._holder = None
            self._file.unlock()

    def _attempt(self, works: Sequence[Work[Any]], *, write: bool, exclusive: bool = False) -> list[Any]:
        file = self._file
        missing = None
        while True:
            try:
                if missing is not None:
                    file.add_table(missing)
                return self._transact(works, write=write)
            except TableMissing as signal:
                if not (write or exclusive):
                    raise
                missing = signal.name
            except lmdb.MapFullError:
                file.grow()
            except lmdb.MapResizedError:
                file.unmap()

    def _transact(self, works: Sequence[Work[Any]], *, write: bool) -> list[Any]:
        file = self._file
        try:
            env = file.env()
            with env.begin(write=write) as raw:
                if file.known.commit != (last_commit := raw.id() - write):
                    file.known = Known(last_commit)
                txn = Txn(raw, file.handles, file.cache, file.known, file.owner, writable=write)
                results = []
                for work in works:
                    results.append(work(txn))
                    txn.finish()
        except BaseException:
            if write:
                file.forget_state()
            raise
        if write:
            file.committed(env)
            if (position := txn.known.position) is not None:
                for listener in self.listeners[:]:
                    listener(position)
        return results

    def _explain(self, error: Exception) -> StoreError:
        if isinstance(error, lmdb.CorruptedError | struct.error) or "MDB_" in str(error):
            return self._file.damaged(f"is damaged ({error})")
        if os.strerror(errno.ENOSPC) in str(error) or self._file.disk_is_full():
            return StoreError(
                f"The disk that holds {self.folder} is full. Nothing was lost: free some space and try again.",
                code="disk_full",
            )
        return StoreError(f"The store in {self.folder} failed ({error}). Check the disk and try again.")


def _before_fork() -> None:
    """A child must share neither a mapping nor a lock with its parent. Both open them again on next use."""
    _opening.acquire()
    for store in _open.values():
        store._mutex.acquire()
        store._file.close()


def _after_fork(*, child: bool) -> None:
    for store in _open.values():
        if child:
            store._jobs.clear()
            store.listeners.clear()
        store._mutex.release()
    _opening.release()


os.register_at_fork(
    before=_before_fork,
    after_in_parent=lambda: _after_fork(child=False),
    after_in_child=lambda: _after_fork(child=True),
)

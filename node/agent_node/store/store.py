"""Runs work in transactions, for any number of threads and processes. Concurrent writes share a commit."""

import errno
import fcntl
import os
import shutil
import struct
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import lmdb

from agent_node import limits
from agent_node.errors import StoreError
from agent_node.store import feed, indexes, migrations
from agent_node.store.datafile import FORMAT, DataFile
from agent_node.store.encrypted.keys import DataKey
from agent_node.store.locks import FileLocks, Held, SharedLock
from agent_node.store.private_files import wiping
from agent_node.store.spool import spooled
from agent_node.store.structure import faults_in
from agent_node.store.timeslices import in_turns, step_aside
from agent_node.store.transaction import Behind, TableMissing, Txn

T = TypeVar("T")
Work = Callable[[Txn], T]

STEP_RECORDS = 200  # In one commit of long work, which other writes wait for.

_CATCH_UPS = 4
_FAILING_SECONDS = 30  # For so long a failed commit counts against the store's health, unless one succeeds.
_FILE_ERRORS = (lmdb.Error, OSError, struct.error)

_open: dict[str, "Store"] = {}
_opening = threading.Lock()


class _Job:
    """A place in the line of writers. One with no work wants the turn for itself."""

    __slots__ = ("done", "error", "result", "work")

    def __init__(self, work: Work[Any] | None = None) -> None:
        self.work = work
        self.done = False
        self.result: Any = None
        self.error: Exception | None = None


class _Thread(threading.local):
    in_transaction = False


def _finished(work: Work[T], txn: Txn) -> T:
    result = work(txn)
    txn.finish()
    return result


def _do_writes(works: Sequence[Work[Any]], txn: Txn) -> list[Any]:
    results = [_finished(work, txn) for work in works]
    indexes.keep_up_with_readers(txn)
    return results


class Store:
    """Work may be run more than once, so it changes nothing but its transaction, and starts no other."""

    def __init__(self, folder: str) -> None:
        self.folder = Path(folder)
        # Each is told the feed's position after this process commits.
        self.listeners: list[Callable[[int], object]] = []
        self._file = DataFile(self.folder)
        self._locks = FileLocks(self.folder)
        self._mapping = SharedLock()
        self._users = 0
        self._failing_until = 0.0
        self._start_with_no_threads()

    def _start_with_no_threads(self) -> None:
        self._mapping.reset()
        self._line: deque[_Job] = deque()
        self._line_guard = threading.Lock()
        self._line_moved = threading.Condition(self._line_guard)
        self._thread = _Thread()
        self._is_alone = False

    @classmethod
    def open(cls, folder: Path, home_key: Callable[[], DataKey | None] = lambda: None) -> "Store":
        """LMDB allows one environment for each file in a process, so stores are shared and counted."""
        real = os.path.realpath(folder)
        with _opening:
            store = _open.setdefault(real, cls(real))
            store._users += 1
            store._file.home_key = home_key
        try:
            if store.read(lambda txn: store._file.format) < FORMAT:
                store._upgrade()
        except BaseException:
            store.close()
            raise
        return store

    def close(self) -> None:
        with _opening:
            self._users -= 1
            if self._users == 0:
                del _open[str(self.folder)]
                with self._shut():
                    pass

    def read(self, work: Work[T]) -> T:
        self._refuse_nesting()
        self._refuse_closed()
        for _ in range(_CATCH_UPS):
            try:
                return self._read(work)
            except TableMissing:
                break
            except Behind as behind:
                self.run_steps(behind.step)
        return self.write(work)  # Where no index can fall behind again.

    def write(self, work: Work[T]) -> T:
        self._refuse_nesting()
        job = _Job(work)
        with self._turn(job):
            if not job.done:
                self._commit_waiting()
        if job.error is not None:
            raise job.error
        result: T = job.result
        return result

    def run_steps(self, step: Work[bool]) -> None:
        """Commit one short step after another until one says that nothing is left."""
        while self.write(step):
            pass

    def compact(self, before: Work[object], after: Work[object]) -> None:
        """Replace the file by a copy without free pages. Reads go on, but no write between the two works."""
        with self._turn(_Job()), self._explained(), self._right_to_write():
            self._compact(before, after)

    def _upgrade(self) -> None:
        """As a copy, so that a process of an older release opens the file again, and then refuses it by name."""
        with self._turn(_Job()), self._explained(), self._right_to_write(), self._alone():
            self._file.refresh()
            if self._file.format < FORMAT:
                migrations.remove_leftovers(self.folder)
                self._compact(migrations.upgrade_rows, lambda txn: None)

    def faults(self) -> list[str]:
        """The check is slow, so it is of a copy if the disk has room. Writes wait only while it needs the file."""
        with self._explained(), ExitStack() as stack:
            # If writes only waited to commit, reads would wait behind them.
            with self._turn(_Job()), self._right_to_write(), self._beside_readers():
                if not self._file.has_room_for_copy():
                    return faults_in(self._file.path)
                copy = shutil.copyfile(self._file.path, stack.enter_context(spooled(self.folder)))
            return faults_in(copy)

    def is_encrypted(self) -> bool:
        return self.read(lambda txn: self._file.key is not None)

    def check_seals(self) -> None:
        """Raises if any encrypted value was changed, even one that no call has needed so far."""
        place: tuple[str, bytes] | None = "", b""
        while place is not None:
            place = self.read(partial(self._file.check_seals, start=place))

    def refuse_unwritable(self) -> None:
        """It waits for no lock, and names no path, so that anyone may be told."""
        if self._file.disk_is_full():
            raise StoreError(
                "The disk is full, so nothing can be written or forgotten. Free some.", code="disk_full"
            )
        if time.monotonic() < self._failing_until:
            raise StoreError("The last write to the store failed. Run `agent-node doctor`.")

    def stat(self) -> os.stat_result:
        return self._file.path.stat()

    def _refuse_nesting(self) -> None:
        if self._thread.in_transaction:
            raise RuntimeError("A transaction can't start inside another: pass the `txn` on.")

    def _read(self, work: Work[T]) -> T:
        file = self._file
        try:
            while True:
                with self._mapping.shared(), self._locks.to_read():
                    if file.is_current() and (raw := file.begin(write=False)):
                        with raw:
                            txn = Txn(file.tables(raw), file.cache, file.owner, writable=False)
                            return self._perform(partial(_finished, work, txn))
                with self._turn(_Job()), self._mapping.alone(), self._locks.to_read():
                    self._refuse_closed()
                    file.refresh()
        except _FILE_ERRORS as error:
            raise self._failure(error) from None

    def _perform(self, work: Callable[[], T]) -> T:
        try:
            self._thread.in_transaction = True
            return in_turns(work)
        finally:
            self._thread.in_transaction = False

    def _turn(self, job: _Job) -> Held:
        """Waits until this thread is the process's writer, or until a writer has done its work for it."""
        step_aside()
        try:
            with self._line_guard:
                self._line.append(job)
                while not (job.done or self._line[0] is job):
                    self._line_moved.wait()
        except BaseException:
            self._leave_line(job)
            raise
        return Held(self._leave_line, job)

    def _leave_line(self, job: _Job) -> None:
        with self._line_guard:
            if job in self._line:
                self._line.remove(job)
            if self._line:
                self._line_moved.notify_all()

    def _waiting(self) -> list[_Job]:
        with self._line_guard:
            return [job for job in self._line if job.work is not None and not job.done]

    def _commit_waiting(self) -> None:
        try:
            with self._right_to_write():
                self._commit(self._waiting())
        except (StoreError, OSError) as error:
            for job in self._waiting():
                job.error, job.done = self._failure(error), True

    def _commit(self, jobs: Sequence[_Job]) -> None:
        try:
            works = [job.work for job in jobs if job.work is not None]
            results = self._write(works)
        except Exception as raised:
            error = self._failure(raised)
            if isinstance(raised, _FILE_ERRORS) and not self._file.disk_is_full():
                self._failing_until = time.monotonic() + _FAILING_SECONDS
            if len(jobs) == 1 or (isinstance(error, StoreError) and error.code == "store_locked"):
                for job in jobs:
                    job.error, job.done = error, True
                return
            for job in jobs:  # One job's failure must not be another's.
                self._commit([job])
        else:
            self._failing_until = 0.0
            for job, result in zip(jobs, results, strict=True):
                job.result, job.done = result, True

    def _write(self, works: Sequence[Work[Any]]) -> list[Any]:
        file = self._file
        mend: Callable[[], object] | None = None
        while True:
            try:
                if mend is not None:
                    with self._alone():
                        file.refresh()
                        mend()
                if (results := self._work_and_commit(works)) is not None:
                    return results
                mend = file.refresh
            except TableMissing as missing:
                mend = partial(file.add_table, missing.name)
            except lmdb.MapFullError:
                mend = file.grow

    def _work_and_commit(self, works: Sequence[Work[Any]]) -> list[Any] | None:
        """None if the file must be opened again first."""
        file = self._file
        raw, before, listeners = None, dict(file.cache), self.listeners[:]
        try:
            with self._beside_readers():
                if not (file.is_current() and (raw := file.begin(write=True))):
                    return None
                tables = file.tables(raw)
                txn = Txn(tables, dict(before), file.owner, writable=True)
                results = self._perform(partial(_do_writes, works, txn))
                tables.flush()
                position = feed.position(txn) if listeners else 0
            with nullcontext() if self._is_alone else self._mapping.alone(), self._as_writer(fcntl.LOCK_EX):
                raw.commit()
                file.committed({key: new for key, new in txn.cache.items() if new is not before.get(key)})
        finally:
            if raw is not None:
                raw.abort()  # After a commit it does nothing.
        for listener in listeners:
            listener(position)
        return results

    def _compact(self, before: Work[object], after: Work[object]) -> None:
        file = self._file
        self._write([before])
        with self._alone():
            file.reopen()  # Finds the tables that other processes have added.
        with ExitStack() as stack:
            with self._beside_readers():
                copy = stack.enter_context(file.compacted_copy())
            # Freeing the old file's blocks is slow, and so comes last. So does wiping the last plain one.
            is_last_plain = file.key is None and file.home_key() is not None
            stack.enter_context(wiping(file.path) if is_last_plain else file.path.open("rb"))
            with self._alone():
                file.replace_with(copy)
                self._write([after])

    def _right_to_write(self) -> Held:
        self._refuse_closed()
        return self._locks.to_write()

    def _beside_readers(self) -> AbstractContextManager[None]:
        return self._as_writer(fcntl.LOCK_SH)

    def _as_writer(self, mode: int) -> AbstractContextManager[None]:
        return nullcontext() if self._is_alone else self._locks.as_writer(mode)

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """For the thread whose turn it is to write."""
        if self._is_alone:
            yield
            return
        with self._mapping.alone(), self._locks.as_writer(fcntl.LOCK_EX):
            try:
                self._is_alone = True
                yield
            finally:
                self._is_alone = False

    @contextmanager
    def _shut(self) -> Iterator[None]:
        """Holds neither a mapping nor a lock of the file. The next use opens them again."""
        with self._turn(_Job()), self._mapping.alone():
            self._file.unmap()
            self._locks.close()
            yield

    def _refuse_closed(self) -> None:
        if not self._users:
            raise StoreError("This node is closed. Open it again with Node.open.", code="closed")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except _FILE_ERRORS as error:
            raise self._failure(error) from None

    def _failure(self, error: Exception) -> Exception:
        if not isinstance(error, _FILE_ERRORS):
            return error
        self._file.failed = True  # After a failed commit, LMDB refuses all until it is opened again.
        return self._explain(error)

    def _disk_full(self) -> StoreError:
        needed = (self.stat().st_size + limits.PAGE_BYTES) // limits.MIB + 1
        return StoreError(
            f"The disk that holds {self.folder} is full. Nothing was lost. Free {needed:,} MiB, which is also "
            "enough to forget and compact, and try again.",
            code="disk_full",
        )

    def _explain(self, error: Exception) -> StoreError:
        if isinstance(error, lmdb.CorruptedError | struct.error) or "MDB_" in str(error):
            return self._file.damaged(f"is damaged ({error})")
        if os.strerror(errno.ENOSPC) in str(error) or self._file.disk_is_full():
            return self._disk_full()
        return StoreError(f"The store in {self.folder} failed ({error}). Check the disk and try again.")


_shut_for_fork = ExitStack()


def _before_fork() -> None:
    """A child must share neither a mapping nor a lock with its parent."""
    _opening.acquire()
    for store in _open.values():
        _shut_for_fork.enter_context(store._shut())


def _after_fork() -> None:
    _shut_for_fork.close()
    _opening.release()


def _after_fork_in_child() -> None:
    for store in _open.values():
        store.listeners.clear()
        store._start_with_no_threads()
    _after_fork()


os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork_in_child)

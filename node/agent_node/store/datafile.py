"""The LMDB file, locked from outside.

LMDB's own locks lose writes when a process reads its lock file, is killed at the wrong moment, or keeps a file
mapped that compaction has replaced. So it is opened without them, and every transaction holds an `flock`.
"""

import errno
import fcntl
import os
import shutil
from collections.abc import Hashable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import lmdb

from agent_node import limits
from agent_node.errors import StoreError, newer_format
from agent_node.store.transaction import HOT_ROW, Known

FORMAT = 1
_FIRST_MAP_BYTES = 64 * limits.MIB
_MAX_TABLES = 128
_ROW_OVERHEAD = 200
RECOVERY = "Move the agent's folder aside, then run `agent-node restore` on a bundle, or sync from a peer."


def sync_path(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _open_lmdb(path: Path, size: int, *, sync: bool = True) -> lmdb.Environment:
    return lmdb.open(
        str(path),
        subdir=False,
        lock=False,
        lib_version=0,
        max_dbs=_MAX_TABLES,
        map_size=size,
        sync=sync,
        mode=0o600,
    )


def _copy_rows(rows: Iterator[tuple[bytes, bytes]], target: lmdb.Environment, handle: Any) -> None:
    """In many commits, because a transaction holds what it writes in memory."""
    while True:
        batch, size = [], 0
        for row in rows:
            batch.append(row)
            if (size := size + len(row[1]) + _ROW_OVERHEAD) > limits.PAGE_BYTES:
                break
        if not batch:
            return
        with target.begin(write=True, db=handle) as raw:
            if raw.cursor().putmulti(batch, append=True)[1] != len(batch):
                raise lmdb.CorruptedError("its rows are out of order")


def create_datafile(folder: Path, owner: str) -> None:
    with _open_lmdb(folder / "data.mdb", _FIRST_MAP_BYTES) as env, env.begin(write=True) as raw:
        meta = env.open_db(b"meta", txn=raw)
        raw.put(b"format", b"%d" % FORMAT, db=meta)
        raw.put(b"owner", owner.encode(), db=meta)


class DataFile:
    """For one thread at a time. All but `lock` and `close` need the lock to be held."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "data.mdb"
        self.handles: dict[str, Any] = {}
        self.cache: dict[Hashable, Any] = {}
        self.known = Known()
        self.owner = ""
        self._name = str(self.path)
        self._env: lmdb.Environment | None = None
        self._inode = self._size = self._page_bytes = 0
        self._locks: tuple[int, int] | None = None

    def lock(self, *, exclusive: bool) -> None:
        if self._locks is None:
            turnstile, gate = (
                os.open(self.path.with_name(name), os.O_RDWR | os.O_CREAT, 0o600)
                for name in ("turnstile.lock", "store.lock")
            )
            self._locks = turnstile, gate
        turnstile, gate = self._locks
        fcntl.flock(turnstile, fcntl.LOCK_EX)  # Keeps a stream of readers from starving a writer.
        try:
            fcntl.flock(gate, fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH)
        finally:
            fcntl.flock(turnstile, fcntl.LOCK_UN)

    def unlock(self) -> None:
        if self._locks is not None:
            fcntl.flock(self._locks[1], fcntl.LOCK_UN)

    def env(self) -> lmdb.Environment:
        try:
            stat = os.stat(self._name)  # noqa: PTH116 - on the path of every transaction.
        except FileNotFoundError:
            raise self.damaged("is missing") from None
        if self._env is None or stat.st_ino != self._inode:
            self.unmap()
            self._env, self._inode = self._open(stat.st_size), stat.st_ino
        self._size = stat.st_size
        return self._env

    def _used_bytes(self, env: lmdb.Environment) -> int:
        return (env.info()["last_pgno"] + 1) * self._page_bytes

    def committed(self, env: lmdb.Environment) -> None:
        info = env.info()
        self.known.commit = info["last_txnid"]
        if (used := (info["last_pgno"] + 1) * self._page_bytes) > self._size:
            self.pad(used)

    def pad(self, used: int) -> None:
        """LMDB doesn't write last pages that a commit took and freed again, so a sound file can look cut."""
        with suppress(OSError):  # The commit is durable by now, and opening pads too.
            if used > self.path.stat().st_size:
                os.truncate(self._name, used)

    def _open(self, size: int) -> lmdb.Environment:
        if size < 2 * os.sysconf("SC_PAGESIZE"):
            raise self.damaged("is empty or cut short")
        env = _open_lmdb(self.path, max(_FIRST_MAP_BYTES, 1 << size.bit_length()))
        try:
            self._page_bytes = env.stat()["psize"]
            if size < self._used_bytes(env):
                if self.faults():
                    raise self.damaged("is cut short")
                os.truncate(self._name, self._used_bytes(env))
            with env.begin() as raw:
                names = [name for name in raw.cursor().iternext(values=False) if name != HOT_ROW]
            self.handles.update({name.decode(errors="replace"): env.open_db(name) for name in names})
            self._read_meta(env)
        except BaseException:
            self.handles.clear()
            env.close()
            raise
        return env

    def _read_meta(self, env: lmdb.Environment) -> None:
        if "meta" not in self.handles:
            raise self.damaged("is not a store of agent-node")
        with env.begin(db=self.handles["meta"]) as raw:
            version, owner = raw.get(b"format", b""), raw.get(b"owner", b"")
        if not version.isdigit() or not owner.isalnum():
            raise self.damaged("has lost its format version")
        if int(version) > FORMAT:
            raise StoreError(newer_format("store", int(version), FORMAT), code="newer_format")
        self.owner = owner.decode()

    def damaged(self, how: str) -> StoreError:
        return StoreError(f"The store {self.path} {how}. {RECOVERY}", code="store_damaged")

    def faults(self) -> list[str]:
        """What is wrong with the file's structure, found without mapping it."""
        from lmdb.verify import VerifyError, verify

        try:
            return list(verify(self._name, subdir=False))  # type: ignore[no-untyped-call]
        except VerifyError as error:
            return [str(error)]

    def add_table(self, name: str) -> None:
        self.handles[name] = self.env().open_db(name.encode())

    def grow(self) -> None:
        """With no transaction live. Closing and opening keeps no stale handle across the new mapping."""
        size = 2 * self.env().info()["map_size"]
        self.unmap()
        self.env().set_mapsize(size)

    def compacted_copy(self) -> Path:
        """Row by row. LMDB's own compacting copy brings along a few deleted bytes of each page, and deleted keys."""
        self.unmap()  # Opening again finds the tables that other processes have added.
        source, copy = self.env(), self.path.with_name("compacting.mdb")
        copy.unlink(missing_ok=True)
        try:
            with _open_lmdb(copy, 2 * self._used_bytes(source) + _FIRST_MAP_BYTES, sync=False) as target:
                for name, handle in self.handles.items():
                    with source.begin(db=handle) as raw:
                        _copy_rows(raw.cursor().iternext(), target, target.open_db(name.encode()))
                with source.begin() as raw, target.begin(write=True) as new:
                    new.put(HOT_ROW, raw.get(HOT_ROW, b""))
            sync_path(copy)
        except BaseException:
            full = self.disk_is_full()
            copy.unlink(missing_ok=True)
            if full:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) from None
            raise
        return copy

    def disk_is_full(self) -> bool:
        """LMDB reports a write that a full disk cut short as a plain I/O error."""
        with suppress(OSError):
            return shutil.disk_usage(self.path.parent).free < limits.MIB
        return False

    def replace_with(self, copy: Path) -> None:
        copy.replace(self.path)
        sync_path(self.path.parent)

    def forget_state(self) -> None:
        self.cache.clear()
        self.known = Known()

    def unmap(self) -> None:
        env, self._env = self._env, None
        self.handles.clear()
        self.forget_state()
        if env is not None:
            env.close()

    def close(self) -> None:
        self.unmap()
        locks, self._locks = self._locks, None
        for descriptor in locks or ():
            os.close(descriptor)

"""The LMDB file, locked from outside.

LMDB's own locks lose writes when a process reads its lock file, is killed at the wrong moment, or keeps a file
mapped that compaction has replaced. So it is opened without them, and `locks` takes their place.
"""

import errno
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import lmdb

from agent_node import limits
from agent_node.errors import StoreError, newer_format
from agent_node.store.encrypted.home_key import check_key
from agent_node.store.encrypted.keys import DataKey
from agent_node.store.encrypted.tables import EncryptedTables, is_tree, start_with_none
from agent_node.store.private_files import sync_path
from agent_node.store.spool import spooled
from agent_node.store.structure import faults_in
from agent_node.store.timeslices import give_way
from agent_node.store.transaction import META_TABLE, ROOT_TABLE, Cache, Table, TableMissing

FORMAT = 3
_PLAIN = b"none"  # Where an encrypted store names its key.
HOT_ROW = b"\0hot"  # See `migrations`.
_FIRST_MAP_BYTES = 64 * limits.MIB
_MAX_TABLES = 128
_ROW_OVERHEAD = 200
_NEVER_ENCRYPTED = (ROOT_TABLE, META_TABLE)
RECOVERY = "Move the agent's folder aside, then run `agent-node restore` on a bundle, or sync from a peer."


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


def _stored(raw: "lmdb.Transaction[bytes]", handles: dict[str, Any], name: str) -> Table:
    if name not in handles:
        raise TableMissing(name)
    return Table(raw, handles[name])


class Tables(dict[str, Table]):
    """One transaction's tables, each opened when it is first asked for."""

    def __init__(self, raw: "lmdb.Transaction[bytes]", handles: dict[str, Any], key: DataKey | None) -> None:
        self._raw, self._handles = raw, handles
        self.encrypted = key and EncryptedTables(partial(_stored, raw, handles), key)

    def __missing__(self, name: str) -> Table:
        if self.encrypted and name not in _NEVER_ENCRYPTED:
            return self.setdefault(name, self.encrypted.open(name))
        return self.setdefault(name, _stored(self._raw, self._handles, name))

    def flush(self) -> None:
        """Call before the commit: an encrypted table holds its changes back."""
        if self.encrypted:
            self.encrypted.flush()


def _copy_rows(
    rows: Iterator[tuple[bytes, bytes]], target: lmdb.Environment, key: DataKey | None, name: str
) -> None:
    """In many commits, because a transaction holds what it writes in memory."""
    handles = {each: target.open_db(each.encode()) for each in (META_TABLE, name)}
    while True:
        batch, size = [], 0
        for row in rows:
            batch.append(row)
            give_way()
            if (size := size + len(row[1]) + _ROW_OVERHEAD) > limits.PAGE_BYTES:
                break
        if not batch:
            return
        with target.begin(write=True) as raw:
            tables = Tables(raw, handles, key)
            tables[name].put_many(batch, append=True)
            tables.flush()


def _write_meta(env: lmdb.Environment, owner: str, key: DataKey | None) -> None:
    with env.begin(write=True) as raw:
        meta = env.open_db(META_TABLE.encode(), txn=raw)
        raw.put(b"format", b"%d" % FORMAT, db=meta)
        raw.put(b"owner", owner.encode(), db=meta)
        raw.put(b"key", key.id.encode() if key else _PLAIN, db=meta)
        if key:
            start_with_none(Table(raw, meta), key)


def create_datafile(folder: Path, owner: str, key: DataKey | None = None) -> None:
    with _open_lmdb(folder / "data.mdb", _FIRST_MAP_BYTES) as env:
        _write_meta(env, owner, key)


class DataFile:
    """Whatever opens, closes or replaces the mapping needs this process's other threads to be out of it."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "data.mdb"
        self.handles: dict[str, Any] = {}
        self.cache: Cache = {}
        self.owner = ""
        self.home_key: Callable[[], DataKey | None] = lambda: None
        self.key: DataKey | None = None  # The home's, if this file is encrypted.
        self.failed = False
        self._name = str(self.path)
        self._env: lmdb.Environment | None = None
        self.inode = self._size = self._page_bytes = 0
        self.format = FORMAT

    def _stat(self) -> os.stat_result:
        try:
            return os.stat(self._name)  # noqa: PTH116 - on the path of every transaction.
        except FileNotFoundError:
            raise self.damaged("is missing") from None

    def is_current(self) -> bool:
        """Whether the mapping is fit for use, and is of the file that now has this name."""
        if self._env is None or self.failed:
            return False
        stat = self._stat()
        self._size = stat.st_size
        return stat.st_ino == self.inode

    def env(self) -> lmdb.Environment:
        assert self._env is not None
        return self._env

    def begin(self, *, write: bool) -> "lmdb.Transaction[bytes] | None":
        """None if another process has grown the file past this one's mapping."""
        try:
            return self.env().begin(write=write)
        except lmdb.MapResizedError:
            self.failed = True
            return None

    def tables(self, raw: "lmdb.Transaction[bytes]") -> Tables:
        return Tables(raw, self.handles, self.key)

    def refresh(self) -> None:
        if not self.is_current():
            self.reopen()

    def reopen(self) -> None:
        stat = self._stat()
        cache = self.cache if stat.st_ino == self.inode else {}
        self.unmap()
        self._env = self._open(stat.st_size)
        self.inode, self._size, self.cache, self.failed = stat.st_ino, stat.st_size, cache, False

    def _used_bytes(self, env: lmdb.Environment) -> int:
        return (env.info()["last_pgno"] + 1) * self._page_bytes

    def committed(self, cache: Cache) -> None:
        self.cache.update(cache)
        if (used := self._used_bytes(self.env())) > self._size:
            self.pad(used)

    def pad(self, used: int) -> None:
        """LMDB doesn't write last pages that a commit took and freed again, so a sound file can look cut."""
        with suppress(OSError):  # The commit is durable by now, and the next one pads too.
            if used > self.path.stat().st_size:
                os.truncate(self._name, used)

    def _open(self, size: int) -> lmdb.Environment:
        if size < 2 * os.sysconf("SC_PAGESIZE"):
            raise self.damaged("is empty or cut short")
        env = _open_lmdb(self.path, max(_FIRST_MAP_BYTES, 1 << size.bit_length()))
        try:
            self._page_bytes = env.stat()["psize"]
            if size < self._used_bytes(env) and faults_in(self.path):
                raise self.damaged("is cut short")
            with env.begin() as raw:
                names = [name for name in raw.cursor().iternext(values=False) if name != HOT_ROW]
            self.handles.update({name.decode(errors="replace"): env.open_db(name) for name in names})
            self.handles[ROOT_TABLE] = env.open_db()
            self._read_meta(env)
        except BaseException:
            self.handles.clear()
            env.close()
            raise
        return env

    def _read_meta(self, env: lmdb.Environment) -> None:
        if META_TABLE not in self.handles:
            raise self.damaged("is not a store of agent-node")
        with env.begin(db=self.handles[META_TABLE]) as raw:
            version, owner, key_id = (raw.get(name, b"") for name in (b"format", b"owner", b"key"))
        if not version.isdigit() or not owner.isalnum():
            raise self.damaged("has lost its format version")
        self.format = int(version)
        if self.format > FORMAT:
            raise StoreError(newer_format("store", self.format, FORMAT), code="newer_format")
        if bool(key_id) != (self.format > 1):  # Version 1 is always plain, and 2 always encrypted.
            raise self.damaged("has lost its format version")
        is_plain = key_id in (b"", _PLAIN)
        self.key = (
            None if is_plain else check_key(self.path, self.home_key(), key_id.decode(errors="replace"))
        )
        self.owner = owner.decode()

    def damaged(self, how: str) -> StoreError:
        return StoreError(f"The store {self.path} {how}. {RECOVERY}", code="store_damaged")

    def has_room_for_copy(self) -> bool:
        """And for the writes that go on while it lies there."""
        return shutil.disk_usage(self.path.parent).free > 2 * self._stat().st_size + _FIRST_MAP_BYTES

    def check_seals(self, _: object, start: tuple[str, bytes]) -> tuple[str, bytes] | None:
        """Work for a read, which holds the lock meanwhile."""
        with self.env().begin() as raw:
            encrypted = self.tables(raw).encrypted
            return encrypted.check_some(self.handles.keys() - _NEVER_ENCRYPTED, start) if encrypted else None

    def add_table(self, name: str) -> None:
        self.handles[name] = self.env().open_db(name.encode())

    def grow(self) -> None:
        """With no transaction live. Closing and opening keeps no stale handle across the new mapping."""
        size = 2 * self.env().info()["map_size"]
        self.reopen()
        self.env().set_mapsize(size)

    @contextmanager
    def compacted_copy(self) -> Iterator[Path]:
        """Row by row. LMDB's own compacting copy brings along a few deleted bytes of each page, and deleted keys.

        The copy is encrypted if the home is, whether or not this file is yet.
        """
        source, key = self.env(), self.key or self.home_key()
        with spooled(self.path.parent) as copy:
            try:
                with _open_lmdb(copy, 2 * self._used_bytes(source) + _FIRST_MAP_BYTES, sync=False) as target:
                    _write_meta(target, self.owner, key)
                    for name in sorted(self.handles.keys() - _NEVER_ENCRYPTED):
                        # A tree is built anew, since its upper blocks keep parts of deleted keys too.
                        as_stored = self.key is not None and not is_tree(name)
                        with source.begin() as raw:
                            rows = Tables(raw, self.handles, None if as_stored else self.key)[name].scan()
                            _copy_rows(rows, target, None if as_stored else key, name)
                sync_path(copy)
            except (lmdb.Error, OSError):
                if self.disk_is_full():  # As it no longer is once the copy has gone.
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) from None
                raise
            yield copy

    def disk_is_full(self) -> bool:
        """LMDB reports a write that a full disk cut short as a plain I/O error."""
        with suppress(OSError):
            return shutil.disk_usage(self.path.parent).free < limits.MIB
        return False

    def replace_with(self, copy: Path) -> None:
        copy.replace(self.path)
        self.inode = self._stat().st_ino  # The rows are the same, so the cache stays.
        self.failed = True
        sync_path(self.path.parent)
        self.reopen()

    def unmap(self) -> None:
        env, self._env = self._env, None
        self.handles.clear()
        self.cache = {}
        if env is not None:
            env.close()

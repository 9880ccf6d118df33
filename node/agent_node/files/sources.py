"""The files inside what a user names: one file, a folder or a zip. A zip is read in place, never unpacked."""

import io
import os
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePath
from typing import IO, Any, NamedTuple

from agent_node import limits
from agent_node.errors import InvalidInput, LimitExceeded

ZIP_OPENING = b"PK\x03\x04"
_NOT_THE_USERS = ("node_modules", "__MACOSX", "site-packages")


class Source(NamedTuple):
    name: str
    size: int
    open: Callable[[], IO[bytes]]
    path: Path | None = None


def files_in(folder: Path, suffixes: Collection[str]) -> Iterator[Path]:
    """In order of name, without hidden files, links and installed packages."""

    def fail(error: OSError) -> None:
        raise error

    for parent, folders, names in os.walk(folder, onerror=fail):
        folders[:] = sorted(filter(_is_own, folders))
        for path in (Path(parent, name) for name in sorted(filter(_is_own, names))):
            if path.suffix.lower() in suffixes and path.is_file() and not path.is_symlink():
                yield path


def _is_own(name: str) -> bool:
    return not name.startswith(".") and name not in _NOT_THE_USERS


def file_source(path: Path, name: str) -> Source:
    return Source(name, path.stat().st_size, lambda: path.open("rb"), path)


def is_zip(source: Source) -> bool:
    with source.open() as file:
        return file.read(len(ZIP_OPENING)) == ZIP_OPENING


@contextmanager
def zip_members(source: Source, suffixes: Collection[str]) -> Iterator[list[Source]]:
    """`zipfile` gives no more of a member than its header declares, so the declared sizes can be trusted."""
    try:
        with source.open() as file, zipfile.ZipFile(file) as archive:
            members = [
                each
                for each in sorted(archive.infolist(), key=lambda each: each.filename)
                if (path := PurePath(each.filename)).suffix.lower() in suffixes
                and all(map(_is_own, path.parts))
            ]
            _check_members(members, source.size)
            yield [Source(each.filename, each.file_size, partial(archive.open, each)) for each in members]
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError) as error:
        raise InvalidInput(f"The zip is damaged or cut short ({error!s:.100}). Download it again.") from None


def _check_members(members: list[zipfile.ZipInfo], packed: int) -> None:
    if not all(0 <= each.header_offset < packed for each in members):
        raise zipfile.BadZipFile("a member lies outside the file")
    unpacked = sum(each.file_size for each in members)
    if unpacked > min(limits.ZIP_BYTES, max(limits.ZIP_RATIO * packed, limits.MESSAGE_BYTES)):
        raise LimitExceeded(
            f"The zip would unpack to {unpacked // limits.MIB:,} MiB. The limit is {limits.ZIP_BYTES // limits.MIB:,} "
            f"MiB, and {limits.ZIP_RATIO} times its own size. If you trust it, unpack it and name the folder."
        )
    # The other methods can't be stopped at a size.
    if any(
        each.flag_bits & 1 or each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        for each in members
    ):
        raise InvalidInput("The zip has a password or a rare compression. Unpack it, and name the folder.")


class _Counted(io.RawIOBase):
    def __init__(self, file: IO[bytes], advance: Callable[[int], object]) -> None:
        self._file = file
        self._advance = advance

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        self._advance(len(data))
        return len(data)


@contextmanager
def reading(
    source: Source, advance: Callable[[int], object] = lambda count: None
) -> Iterator[io.BufferedReader]:
    """`advance` is given each count of bytes that was read."""
    with source.open() as file:
        yield io.BufferedReader(_Counted(file, advance), 64 * limits.KIB)

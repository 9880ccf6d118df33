"""Compiles a pattern when it is first used. Long ones take tens of milliseconds, which a hook pays on every prompt."""

from functools import cached_property
from typing import cast

import regex


class _Deferred:
    def __init__(self, written: str, flags: int) -> None:
        self._written, self._flags = written, flags

    @cached_property
    def _compiled(self) -> regex.Pattern[str]:
        return regex.compile(self._written, self._flags)

    def __getattr__(self, name: str) -> object:
        return getattr(self._compiled, name)


def deferred(written: str, flags: int = 0) -> regex.Pattern[str]:
    return cast(regex.Pattern[str], _Deferred(written, flags))

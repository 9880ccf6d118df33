"""A property that is computed once for each object, with no lock.

On Python 3.11 all objects share the lock of a `functools.cached_property`. A search that gave way while it held
that lock would stall every other search.
"""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class lazy(Generic[T]):
    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        value = instance.__dict__[self._compute.__name__] = self._compute(instance)
        return value

"""Reads a listing or a search to its end, a page at a time."""

from collections.abc import Callable, Iterator

from agent_node.memory.views import Memories, Memory


def every(page: Callable[..., Memories]) -> Iterator[Memory]:
    """`page` takes a `cursor`, and is called only as far as the result is read."""
    cursor = None
    while True:
        found = page(cursor=cursor)
        yield from found
        if (cursor := found.next) is None:
            return

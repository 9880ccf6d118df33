"""Finds where each tag in a message is closed, in one pass however many are left open."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator

_CLOSING = re.compile(r"</([\w-]{1,60})>")


def tagged(opening: re.Pattern[str], text: str) -> Iterator[tuple[re.Match[str], int | None]]:
    """Each opening that no earlier one encloses, with the end of its closing tag. Its first group is the name."""
    closings = defaultdict(list)
    for closing in _CLOSING.finditer(text):
        closings[closing[1].lower()].append(closing.end())
    position = 0
    while found := opening.search(text, position):
        ends = closings[(found[1] or "").lower()]
        after = bisect(ends, found.end())
        end = ends[after] if after < len(ends) else None
        yield found, end
        position = end or found.end()

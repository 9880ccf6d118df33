"""Searches a long text a stretch at a time, because no other thread can run during one regular expression's call."""

import re
from collections.abc import Iterator
from itertools import count

from agent_node.calls import paced

_STRETCH = 4_096
_REACH = 1_024


def matches(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """As `finditer`, for a pattern that is never empty and can tell a match by its first 1,024 characters."""
    at = 0
    for _ in paced(count()):
        if at >= len(text):
            return
        end = at + _STRETCH
        found = pattern.search(text, at, end + _REACH)
        if found is None or found.start() >= end:
            at = end
        elif whole := pattern.match(text, found.start()):
            yield whole
            at = whole.end()
        else:
            at = found.start() + 1  # It matched only because the text was cut.

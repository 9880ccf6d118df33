"""Adds the counts of memories up by type, author and period."""

from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import UTC, date, timedelta, tzinfo
from typing import ClassVar, Literal
from zoneinfo import ZoneInfo

from msgspec import Struct

from agent_node.agent import Agent
from agent_node.errors import InvalidInput
from agent_node.log.scopes import parse_scope
from agent_node.memory.query import counting

Period = Literal["day", "week", "month", "year"]
# Each period, the longest span of days that is told in it, and the day on which it starts.
_PERIODS: list[tuple[Period, int, Callable[[date], date]]] = [
    ("day", 62, lambda day: day),
    ("week", 366, lambda day: day - timedelta(day.weekday())),
    ("month", 6 * 366, lambda day: day.replace(day=1)),
    ("year", date.max.toordinal(), lambda day: day.replace(month=1, day=1)),
]


class Bucket(Struct):
    COLUMNS: ClassVar = ("start", "memories")

    start: str
    memories: int
    types: dict[str, int]
    authors: dict[str, int]


class Stats(Struct, kw_only=True):
    """`timeline` has a bucket for each `period` that holds a memory's `at`."""

    memories: int
    types: dict[str, int]
    authors: dict[str, int]
    period: Period
    timeline: list[Bucket]


def _bucket(start: str, counts: list[counting.DayCount]) -> Bucket:
    types: Counter[str] = Counter()
    authors: Counter[str] = Counter()
    for each in counts:
        types[each.type] += each.memories
        authors[each.author] += each.memories
    return Bucket(start, types.total(), dict(types.most_common()), dict(authors.most_common()))


def _zone(name: str | None) -> tzinfo:
    try:
        return UTC if name is None else ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise InvalidInput(
            f"No time zone is named {name!r:.80}. Give one such as America/Los_Angeles.", argument="zone"
        ) from None


def stats_of(agent: Agent, scope: str, zone: str | None) -> Stats:
    counts = counting.by_day(agent, parse_scope(scope), _zone(zone))
    days = [each.day.toordinal() for each in counts] or [0]
    period, _, start_of = next(each for each in _PERIODS if max(days) - min(days) <= each[1])
    buckets = defaultdict(list)
    for each in counts:
        buckets[start_of(each.day)].append(each)
    whole = _bucket("", counts)
    return Stats(
        memories=whole.memories,
        types=whole.types,
        authors=whole.authors,
        period=period,
        timeline=[_bucket(start.isoformat(), buckets[start]) for start in sorted(buckets)],
    )

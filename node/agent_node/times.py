"""Times and durations: microseconds since 1970 inside, RFC 3339 in UTC outside."""

import re
import time
from datetime import UTC, datetime, timedelta

from agent_node.errors import InvalidInput

SECOND = 1_000_000
DAY = 86_400 * SECOND
EARLIEST = -62_135_596_800 * SECOND
LATEST = 253_402_300_800 * SECOND - 1

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_ZONELESS_EPOCH = _EPOCH.replace(tzinfo=None)
_MICROSECOND = timedelta(microseconds=1)
_UNITS = {"s": 1, "m": 60, "h": 3_600, "d": 86_400, "w": 604_800, "y": 31_536_000}
_DURATION = re.compile(
    r"(\d{1,15}(?:\.\d+)?) ?(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:ours?)?|d(?:ays?)?|w(?:eeks?)?|y(?:ears?)?)?"
)


def now() -> int:
    return time.time_ns() // 1_000


def format_time(micros: int) -> str:
    """Clamps to the years 1 to 9999, because a header's time is only its author's claim."""
    return f"{(_ZONELESS_EPOCH + _MICROSECOND * min(max(micros, EARLIEST), LATEST)).isoformat()}Z"


def _is_not(wanted: str, name: str, value: object) -> InvalidInput:
    return InvalidInput(f"The {name} {value!r:.80} is not {wanted}", reason=f"That is not {wanted}")


def parse_moment(value: str | datetime, name: str = "time") -> datetime:
    try:
        return value if isinstance(value, datetime) else datetime.fromisoformat(value.strip().upper())
    except ValueError:
        raise _is_not("a time. Write it as 2025-03-01 or 2025-03-01T10:00:00Z.", name, value) from None


def parse_time(value: str | datetime, name: str = "time") -> int:
    """A time without a zone is UTC."""
    moment = parse_moment(value, name)
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // _MICROSECOND


def utc_offset(moment: datetime) -> int | None:
    """In minutes. None for UTC too, which programs write wherever their user is."""
    offset = moment.utcoffset()
    return int(offset / timedelta(minutes=1)) if offset else None


def parse_duration(value: str | float | timedelta, name: str = "duration") -> int:
    """A bare number is seconds."""
    value = value.total_seconds() if isinstance(value, timedelta) else value
    text = value.strip().lower() if isinstance(value, str) else f"{min(value, 1e15):f}"
    match = _DURATION.fullmatch(text)
    micros = round(float(match[1]) * _UNITS[(match[2] or "s")[0]] * SECOND) if match else 0
    if not 0 < micros <= 1_000 * 365 * DAY:
        raise _is_not("a duration up to 1000y. Write it as 30s, 15m, 12h, 90d, 2w or 1y.", name, value)
    return micros


def parse_deadline(value: str | datetime, name: str) -> int:
    """A time, or a duration from now."""
    if isinstance(value, str) and value[-1:].isalpha() and _DURATION.fullmatch(value.strip().lower()):
        return now() + parse_duration(value, name)
    return parse_time(value, name)

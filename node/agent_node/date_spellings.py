"""Dates as people and programs spell them in files. One that can be read two ways is refused.

dateutil parses them. It guesses where a date is ambiguous or incomplete, so it is asked for each possible guess.
"""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from agent_node.errors import InvalidInput
from agent_node.times import parse_moment, parse_time

_UNIX_SECONDS = re.compile(r"\d{9,10}(\.\d+)?")
_UNIX_MILLISECONDS = re.compile(r"\d{12,13}(\.\d+)?")
_BARE_NUMBER = re.compile(r"(?!\d{8}$)[-+]?\d+(\.\d+)?")
_THREE_SHORT_NUMBERS = re.compile(r"\d\d[-/.]\d\d?[-/.]\d\d?(?!\d)")
# dateutil reads GMT+2 as POSIX does, two hours west. JavaScript and people mean east.
_NAME_BESIDE_OFFSET = re.compile(r"(?:GMT|UTC) ?(?=[+-]\d)|(?<=[+-]\d{4}) \(.*\)$")
# A part that the text leaves out differs between these two.
_DEFAULTS = (datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 3, 2, tzinfo=UTC))
_LONGEST = 100


def parse_date(value: object, name: str) -> int:
    return parse_time(parse_zoned_date(value, name))


def parse_zoned_date(value: object, name: str) -> datetime:
    """In the zone in which it was written."""
    text = str(value).strip()
    if _UNIX_SECONDS.fullmatch(text):
        return datetime.fromtimestamp(float(text), UTC)
    if _UNIX_MILLISECONDS.fullmatch(text):
        return datetime.fromtimestamp(float(text) / 1_000, UTC)
    if len(text) > _LONGEST or not isinstance(value, str | int | float):
        raise _refusal(name, text, "is not a date")
    if _BARE_NUMBER.fullmatch(text):
        raise _refusal(name, text, "is a number, but not a Unix time in seconds or milliseconds")
    with suppress(InvalidInput):
        return parse_moment(text)
    return _parse_spelling(text, name)


def _parse_spelling(text: str, name: str) -> datetime:
    from dateutil import parser

    def zone(abbreviation: str | None, offset: int | None) -> tzinfo:
        if abbreviation and offset is None:
            raise _refusal(name, text, f"names the zone {abbreviation}, where an offset is needed")
        return timezone(timedelta(seconds=offset or 0))

    def read(default: datetime, day_first: bool, year_first: bool) -> datetime:
        plain = _NAME_BESIDE_OFFSET.sub("", text)
        return parser.parse(plain, default=default, dayfirst=day_first, yearfirst=year_first, tzinfos=zone)

    orders = [(False, False)]
    if not text[:4].isdigit():
        orders.append((True, False))
    if _THREE_SHORT_NUMBERS.match(text):
        orders.append((False, True))
    readings = set()
    for order in orders:
        try:
            reading, other = (read(default, *order) for default in _DEFAULTS)
        except InvalidInput:
            raise
        except (ValueError, ArithmeticError):
            continue
        if reading != other:
            raise _refusal(name, text, "lacks a day, a month or a year")
        readings.add(reading)
    if len(readings) > 1:
        days = " or ".join(reading.date().isoformat() for reading in sorted(readings))
        raise _refusal(name, text, f"is ambiguous: it could be {days}")
    if not readings:
        raise _refusal(name, text, "is not a date")
    return readings.pop()


def _refusal(name: str, text: str, cause: str) -> InvalidInput:
    return InvalidInput(f"The `{name}` {text!r:.80} {cause}. Write it as 2025-03-01 or 2025-03-01T10:00:00Z.")

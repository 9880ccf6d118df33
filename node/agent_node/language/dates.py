"""Finds the days that a query names, such as `in May 2023`, `on 3 March` or `last week`.

The libraries give a moment where a search needs a period, and find dates in ordinary words. dateparser reads "we" and
"sat" as weekdays and takes half a second to start. dateutil reads one date at most, and knows no "last week".
"""

import calendar
import re
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import islice
from typing import NamedTuple

from agent_node.language.english import MONTHS, WEEKDAYS
from agent_node.language.foreign_dates import in_english
from agent_node.language.identify import is_foreign

_EPOCH = date(1970, 1, 1)
_MONTH = "|".join(f"{month[:3]}(?:{month[3:]})?" for month in MONTHS) + "|sept"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_YEAR = r"(?:19|20)\d\d"
_COUNTS = ("a", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}  # Of the northern hemisphere.
_UNIT_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_MOST = 8

_DATE = re.compile(
    rf"""\b(?:
      (?P<iso>{_YEAR}[-/]\d\d?(?:[-/]\d\d?)?)(?![\d-])
    | (?P<numeric>\d\d?[./-]\d\d?[./-]{_YEAR})\b
    | (?:(?P<day>{_DAY})\ (?:of\ )?)?(?P<month>{_MONTH})\b\.?(?:\ (?P<day_after>{_DAY})\b)?
      (?:,?\ ?(?:of\ )?(?P<year>{_YEAR})\b)?
    | (?P<season>{"|".join(_SEASONS)})\ (?:of\ )?(?P<season_year>{_YEAR})\b
    | (?:(?:in|over|during)\ the|last|this)\ (?P<latest_season>{"|".join(_SEASONS)})\b(?!\ (?:of\ )?{_YEAR})
    | (?<![-_.#])(?P<only_year>{_YEAR})\b(?!-)
    | (?P<near>today|tonight|this\ morning|yesterday|last\ night)\b
    | (?<!the\ )(?P<which>last|this)\ (?P<unit>week|month|year|{"|".join(WEEKDAYS)})\b
    | (?:last|past)\ (?:(?P<span>\d{{1,3}}|{"|".join(_COUNTS)})\ )?
      (?P<span_unit>day|week|month|year)s?\b(?!\ of)
    | (?P<ago>\d{{1,3}}|{"|".join(_COUNTS)})\ (?P<ago_unit>day|week|month|year)s?\ ago\b
    )""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_BEFORE_A_MONTH = re.compile(r"\b(?:in|of|during|since|last|this|early|late|mid|from|until|and)[ -]$", re.I)


class Period(NamedTuple):
    first: int  # Days since 1970, both included.
    last: int
    start: int  # Where the query names it.
    end: int


def periods(query: str, today: int, years: range) -> list[Period]:
    """A date without a year is taken in each of `years`."""
    day = _EPOCH + timedelta(today)
    return [
        Period((first - _EPOCH).days, (last - _EPOCH).days, start, end)
        for match, start, end in _phrases(query, day.year)
        for first, last in _days(match, day, years)
    ]


def _phrases(query: str, this_year: int) -> Iterator[tuple[re.Match[str], int, int]]:
    foreign = list(islice(in_english(query, this_year), _MOST)) if is_foreign(query) else []
    for phrase, start, end in foreign:
        if match := _DATE.search(phrase):
            yield match, start, end
    for match in islice(_DATE.finditer(query), _MOST):
        if not any(start < match.end() and match.start() < end for _, start, end in foreign):
            yield match, *match.span()


def _days(match: re.Match[str], today: date, years: range) -> Iterator[tuple[date, date]]:
    if match["iso"]:
        yield from _calendar(*map(int, re.split("[-/]", match["iso"])))
    elif match["numeric"]:
        one, other, year = map(int, re.split("[./-]", match["numeric"]))
        for day, month in {(one, other), (other, one)}:  # Either order is in use.
            yield from _calendar(year, month, day)
    elif match["month"]:
        yield from _named_month(match, years)
    elif match["season"]:
        first = date(int(match["season_year"]), _SEASONS[match["season"].lower()], 1)
        yield first, first + timedelta(91)
        if first.month == 12:
            yield date(first.year, 1, 1), date(first.year, 2, 28)
    elif match["latest_season"]:
        month = _SEASONS[match["latest_season"].lower()]
        first = date(today.year - (today.month < month), month, 1)
        if match[0].lower().startswith("last") and today < first + timedelta(91):
            first = first.replace(year=first.year - 1)
        yield first, first + timedelta(91)
    elif match["only_year"]:
        yield date(int(match["only_year"]), 1, 1), date(int(match["only_year"]), 12, 31)
    else:
        yield _relative(match, today)


def _named_month(match: re.Match[str], years: range) -> Iterator[tuple[date, date]]:
    name, day = match["month"].lower(), match["day"] or match["day_after"]
    # Alone, these may be a verb or somebody's name.
    doubtful = name in ("march", "april", "may", "june", "august") or name not in MONTHS
    before = match.string[max(match.start() - 8, 0) : match.start()]
    if day or match["year"] or not doubtful or _BEFORE_A_MONTH.search(before):
        month = next(number for number, each in enumerate(MONTHS, 1) if each.startswith(name))
        for year in [int(match["year"])] if match["year"] else years:
            yield from _calendar(year, month, int(day.lower().rstrip("stndrh")) if day else None)


def _calendar(year: int, month: int, day: int | None = None) -> Iterator[tuple[date, date]]:
    if 1 <= month <= 12:
        length = calendar.monthrange(year, month)[1]
        if day is None or 1 <= day <= length:
            yield date(year, month, day or 1), date(year, month, day or length)


def _relative(match: re.Match[str], today: date) -> tuple[date, date]:
    if match["near"]:
        day = today - timedelta(match["near"].lower() in ("yesterday", "last night"))
        return day, day
    if match["span_unit"]:
        return today - timedelta(_count(match["span"] or "a") * _UNIT_DAYS[match["span_unit"].lower()]), today
    if match["ago"]:
        days = _UNIT_DAYS[match["ago_unit"].lower()]
        middle = today - timedelta(_count(match["ago"]) * days)
        return middle - timedelta(days // 2), middle + timedelta(days // 2)
    unit, last = match["unit"].lower(), match["which"].lower() == "last"
    if unit in WEEKDAYS:
        day = today - timedelta((today.weekday() - WEEKDAYS.index(unit)) % 7 or 7 * last)
        return day, day
    end = _start_of(unit, today) - timedelta(1) if last else today
    return _start_of(unit, end), end


def _start_of(unit: str, day: date) -> date:
    if unit == "week":
        return day - timedelta(day.weekday())
    return day.replace(day=1, month=day.month if unit == "month" else 1)


def _count(written: str) -> int:
    return int(written) if written.isdigit() else max(_COUNTS.index(written.lower()), 1)

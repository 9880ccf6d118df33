"""Tells from its wording what a statement is like: whom it is about, and whether it tells a time or a change."""

import regex

from agent_node.language import foreign_cues, foreign_questions
from agent_node.language.english import MONTHS, WEEKDAYS

_NAME = regex.compile(r"(?<=[\p{Ll}\d] |[\p{Ll}\d] \"|, (?=\w+ ))\p{Lu}\p{L}+")
_SELF = regex.compile(r"\b(?:i|my|me|we|our)\b", regex.I)
_TIME = regex.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago|recently|the other day|(?:19|20)\d\d"
    r"|years?|months?|week(?:end)?s?|(?:last|next|this|past) (?:mon|tues?|wed|thurs?|fri|sat|sun)"
    r"|(?:last|next|this|past) (?:night|morning|summer|winter|spring|fall|autumn)"
    rf"|\d\d?(?::\d\d| ?[ap]m)|noon|(?:{'|'.join(WEEKDAYS)})s?|(?-i:{'|'.join(map(str.title, MONTHS))}))\b",
    regex.I,
)
_CHANGE = regex.compile(
    r"\b(?:now(?:adays)?|no longer|any ?more|these days|lately|recently|just \w+ed|finally|instead|again|actually|new"
    r"|switch(?:ed|ing)|moved|chang(?:ed|ing)|quit|stopped|started|left|joined|updated?|(?:up|down)graded|bought|sold"
    r"|(?:in|de)creased|reduced|raised|lowered|extended|adjusted|revised|cancell?ed|replaced|migrat(?:ed|ing)"
    r"|rescheduled|postponed|dropped|added|became|(?:got|get|been) \w+ed|(?:gave|given?) up|turns out)\b",
    regex.I,
)
_POLARITY = regex.compile(
    r"\b(?:not?|never|nor|cannot|off|without|before|after|up|down)\b|n['\u2019]t\b", regex.I
)


def is_first_person(text: str) -> bool:
    return _SELF.search(text) is not None or foreign_questions.FIRST_PERSON.found_in(text)


def tells_time(text: str) -> bool:
    return _TIME.search(text) is not None or foreign_cues.TELLS_TIME.found_in(text)


def tells_change(text: str) -> bool:
    return _CHANGE.search(text) is not None or foreign_cues.TELLS_CHANGE.found_in(text)


def count_names(text: str) -> int:
    """Capitalised words inside sentences."""
    return len(_NAME.findall(text))


def polarity(text: str) -> list[str]:
    """Equal for two texts that are negated and directed alike."""
    return sorted(
        [*(each.lower()[-1] for each in _POLARITY.findall(text)), *foreign_cues.POLARITY.all_in(text)]
    )

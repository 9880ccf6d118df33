"""The wording with which people tell a coding agent that something is a rule."""

import re
from itertools import pairwise


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.I)


_MARKER = r"(?:[-*\u2022]|\d\d?[.)]) ?"
_FILLER = r"(?:please|pls|so|and|but|also|ok|okay|no|nah|yes|yeah|just|then|now|I think|note that|remember)"
_LEAD = rf"^(?:{_MARKER})?(?:{_FILLER}\W+)*"
_DONT = r"(?:do ?n[o'\u2019]?t)"
_THAT = r"(?:this|that|it)"
_FROM_NOW_ON = r"(?:from (?:now|here) on|(?:going|moving) forward)"

_CLAUSE = re.compile(r"(?<=[,;:!]) |(?<= [-\u2013\u2014]) |(?<![,;:!]) (?=(?:and|but|so|also|then) )", re.I)
_QUALIFIES = _any(
    _LEAD
    + r"(?:when(?:ever)?|if|before|after|in|on|for|from|going|next time|every|each|unless|except|only|until"
    r"|as|while|once|not|never|otherwise|at least)\b"
)
_CONTRASTS = _any(r"(?:but|though|although|however)\b")
_FOR_GOOD = _any(
    rf"\b(?:{_FROM_NOW_ON}|as always|in (?:the )?future,|as a (?:general )?rule"
    r"|rule of thumb|next time|standing (?:order|rule|instruction)"
    r"|(?:our|the|a|project|team) (?:convention|policy|rule) (?:is|here)|non-negotiable)",
    r"\b(?:ab (?:jetzt|sofort)|a partir de (?:ahora|hoy|agora)|de ahora en|désormais|dorénavant|впредь)\b"
    r"|从现在|今後は|앞으로는",
    rf"\b(?:{_DONT}|never)\b.{{3,80}}\b(?:unless I|without (?:asking|my))\b",
    _LEAD
    + rf"(?:(?:we|you|I|let'?s) )?(?:always|never(?! mind)|{_DONT} ever) (?!\w+ed\b|get\b|got\b|see|saw|said|had)\w",
    r"\b(?:(?:you|we) (?:should|must)|to|(?:can|could) you(?: please)?|please) (?:always|never)\b(?! happen)",
    _LEAD + r"(?:whenever|every time|any ?time|each time) you\b",
)
_IN_GENERAL = _any(
    r"\b(?:all|every|each|any)\b.{2,60}\b(?:should|must|needs? to|ha(?:s|ve) to)\b",
    r"\b(?:everywhere|throughout|wherever|I (?:also )?(?:prefer|like to|hate))\b",
    r"^\W*remember\b",
)
_MAKES_ANOTHER_LAST = _any(
    _LEAD + rf"(?:remember {_THAT}|keep {_THAT} in mind|(?:{_DONT}|never) (?:ever )?do {_THAT} again"
    rf"|(?:to )?always do {_THAT}(?: (?:for|with|on|in) \w+)?"
    rf"|{_FROM_NOW_ON}(?:,? (?:do {_THAT}|{_THAT} (?:\w+ ){{1,3}}(?:the|our) (?:approach|way|rule)))?"
    rf"|do {_THAT} (?=every|from now|with every|going)|(?:be careful )?not to keep doing {_THAT}|stop doing {_THAT})"
    r"(?:\W*(?:for )?(?:next time|(?:in )?the future|from now on|going forward|(?:with )?every \w+|please))?\W*$"
)
_ANNOUNCES_A_RULE = _any(
    rf"\b(?:make {_THAT} (?:the|a) rule|new rule|one rule|(?:here|that)'?s (?:the|a) rule)\W*$",
    rf"{_LEAD}so,? {_FROM_NOW_ON}\W*$",
)
_ITEM = re.compile(_MARKER)


def clause_spans(sentence: str) -> list[tuple[int, int]]:
    return list(pairwise([0, *(each.end() for each in _CLAUSE.finditer(sentence)), len(sentence)]))


def qualifies(clause: str) -> bool:
    """It says when or where the rest of its sentence holds."""
    return _QUALIFIES.match(clause) is not None


def contrasts(clause: str) -> bool:
    return _CONTRASTS.match(clause) is not None


def said_for_good(sentence: str) -> str | None:
    """From the clause that says "from now on" or the like, or from a condition before that."""
    clauses = clause_spans(sentence)
    if not any(_FOR_GOOD.search(sentence[start:]) for start, _ in clauses):
        return None
    opening = (at for at, end in clauses if qualifies(sentence[at:end]) or _FOR_GOOD.search(sentence[at:end]))
    return sentence[next(opening, 0) :]


def speaks_in_general(sentence: str) -> bool:
    """As a rule often does, and a one-off request sometimes."""
    return _IN_GENERAL.search(sentence) is not None


def makes_the_last_a_rule(sentence: str) -> bool:
    """As "Remember that next time" does, which says nothing alone."""
    return _MAKES_ANOTHER_LAST.match(sentence) is not None


def announces_a_rule(sentence: str) -> bool:
    return _ANNOUNCES_A_RULE.search(sentence) is not None


def is_an_item(sentence: str) -> bool:
    return _ITEM.match(sentence) is not None

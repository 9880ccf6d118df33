"""Finds secrets by what they are called, in a sentence or in a line of code or settings."""

import re
from collections.abc import Iterator

from agent_node.language import credentials as words
from agent_node.language.english import STOP_WORDS
from agent_node.memory.write.scanning import matches
from agent_node.memory.write.secrets.found import Secret
from agent_node.memory.write.secrets.values import is_code, is_name, is_reference, looks_made_up, looks_random

_SHORTEST, _SHORTEST_KEY, _SHORTEST_UNTOLD_KEY = 4, 8, 16
_REACH, _LABEL_LENGTH = 40, 24

LABEL = re.compile(
    rf"(?P<password>{words.PASSWORD})|(?P<code>{words.SHORT_CODE})|(?P<key>{words.KEY})"
    r"|(?P<maybe>(?<![a-z])(?:key|salt|auth|pass)(?![a-z]))",
    re.I,
)
_STEM = re.compile("|".join([*words.STEMS, "salt", "auth"]))
_LOGIN = re.compile(rf"{words.LOGIN} [\w.@-]{{2,64}}(?: / |[/:]| and )([^\s/]{{5,64}}?)(?=[.,]?(?:\s|$))")
_SUFFIX = r"(?:[_-](?:\d|prod|dev|test|live|value|old|new)\w{0,8})?"
_LINK = (
    r"(?P<assigned>[\"'\\*`\]]{0,2}(?:: ?str)?[ \t]{0,8}"
    r"(?:=>|:=|=(?!=)|[:\uff1a]\**\s|[:\uff1a](?!:)|>(?=\S+</))[ \t]{0,8})"
    rf"|(?P<told>{words.IS})|{words.BECOMES}"
)
_VALUE = (
    r"(?:[bru]?\\?(?P<quote>[\"'`\u201c\u2018])(?P<quoted>[^\n\"'`\u201d\u2019\\]{1,256})\\?[\"'`\u201d\u2019]"
    r"|[*\"']{0,2}(?P<bare>[!#-&(-\[\]-_a-~\xc0-\u052f]{1,256}))"
)
_AFTER_LABEL = [
    re.compile(rf"{_SUFFIX}(?:{_LINK}| ){_VALUE}", re.I),
    re.compile(rf"{words.WHOSE}(?:{_LINK}){_VALUE}", re.I),
]
_BEFORE_LABEL = re.compile(rf"{words.AS_THE}$", re.I)
_LAST_VALUE = re.compile(r"([^\s\"'`]{6,64})[\"'`]?$")
_END_OF_VALUE = re.compile(r"&\w+=|;\w[\w ]*=|</|,\w+=|[.,;:)}\]*]*$")
_END_OF_CLAUSE = re.compile(r"[ \t]*(?:$|[\n,;(]|[.!](?:\s|$)|#| -)")
_END_OF_LINE = re.compile(r"[ \t]*(?:$|[\r\n#])")
_PHRASE = re.compile(r"(?:[^\W\d_]{3,12} ){3,7}[^\W\d_]{3,12}(?=[ \t]*(?:$|\n|[.,](?:\s|$)))")
_DESCRIPTION = re.compile(words.DESCRIPTION, re.I)
_PERSONAL = re.compile(words.PERSONAL, re.I)
_TYPE = re.compile(
    r"str|string|bytes|bool|boolean|int|any|object|undefined|await|new|self|this|value|varchar", re.I
)
_NOT_SECRET = re.compile(
    r"(?:pub|public|publishable|node|cache|idempotency|primary|foreign|sort|page|next)[ _-]?$", re.I
)
_KINDS = {"password": "password", "code": "PIN or code", "key": "API key", "maybe": "API key"}


def labels_in(text: str, lowered: str) -> Iterator[re.Match[str]]:
    done = 0
    for stem in matches(_STEM, lowered):
        at = stem.start()
        while at >= done and (label := LABEL.search(text, max(done, at - _LABEL_LENGTH), at + _LABEL_LENGTH)):
            if label.start() > at:
                break
            done = label.end()
            yield label


def labelled_secrets(text: str, lowered: str) -> Iterator[Secret]:
    for match in matches(_LOGIN, lowered):
        if looks_made_up(value := text[slice(*match.span(1))]) and not (
            is_code(value) or is_reference(value)
        ):
            yield Secret("password", *match.span(1))
    for label in labels_in(text, lowered):
        start, kind = label.start(), label.lastgroup or ""
        if _NOT_SECRET.search(text, max(start - _REACH, 0), start):
            continue
        found = filter(None, (each.match(text, label.end()) for each in _AFTER_LABEL))
        spans = filter(None, (_secret_span(label, match) for match in found))
        if span := next(spans, None) or (_given_before(label) if kind == "password" else None):
            yield Secret(_KINDS[kind], *span)


def _given_before(label: re.Match[str]) -> tuple[int, int] | None:
    text, start = label.string, label.start()
    link = _BEFORE_LABEL.search(text, max(start - _REACH, 0), start)
    match = link and _LAST_VALUE.search(text, max(link.start() - 2 * _REACH, 0), link.start())
    if match and looks_made_up(value := match[1]) and not (is_code(value) or is_reference(value)):
        return match.span(1)
    return None


def _secret_span(label: re.Match[str], match: re.Match[str]) -> tuple[int, int] | None:
    text, (start, end) = match.string, match.span("quoted" if match["quote"] else "bare")
    if not match["quote"] and (tail := _END_OF_VALUE.search(text[start:end])):
        end = start + tail.start()
    value = text[start:end]
    if label.lastgroup == "code":
        return (start, end) if _is_short_code(value, label, match) else None
    if is_reference(value) or _TYPE.fullmatch(value) or (is_code(value) and not _is_literal(value, match)):
        return None
    if label.lastgroup != "password":
        return (start, end) if _is_key(value, label, match) else None
    if match["told"] and (phrase := _PHRASE.match(text, start)) and _is_phrase(phrase[0]):
        return phrase.span()
    return (start, end) if _is_password(value, end, label, match) else None


def _is_literal(value: str, match: re.Match[str]) -> bool:
    """Between quotes, a bracket or a dot is part of the password."""
    return (
        match["quote"] in ("'", '"')
        and looks_made_up(value)
        and "/" not in value
        and len(value) > _SHORTEST_KEY
    )


def _is_short_code(value: str, label: re.Match[str], match: re.Match[str]) -> bool:
    """Boards and chips have pins too, whose numbers are shorter."""
    digits = value.strip("#*!?").replace("-", "")
    fewest = 3 if re.match("cv|sec", label[0], re.I) else _SHORTEST
    return digits.isalnum() and digits[:fewest].isdigit() and fewest <= len(digits) <= 12


def _is_setting(label: re.Match[str], match: re.Match[str]) -> bool:
    """As in a shell or an .env file, where a bare word is a value and not a variable's name."""
    return match["assigned"] == "=" and label[0].isupper()


def _names_itself(value: str) -> bool:
    """As a form's field, a header or a variable does."""
    return is_name(value) and LABEL.search(value) is not None


def _is_key(value: str, label: re.Match[str], match: re.Match[str]) -> bool:
    if " " in value or not value.isascii():
        return False
    if label.lastgroup == "maybe":
        if _is_setting(label, match) and len(value) >= _SHORTEST_KEY and value.isalnum():
            return not (value.isalpha() or value.isdigit()) or looks_random(value)
        is_given = match["told"] or _is_setting(label, match) or (match["assigned"] and label[0].isupper())
        return bool(is_given) and len(value) >= _SHORTEST_UNTOLD_KEY and looks_random(value)
    if not (match["assigned"] or match["told"]):
        return len(value) >= _SHORTEST_UNTOLD_KEY and looks_random(value)
    if _is_setting(label, match):
        return len(value) >= _SHORTEST and not value.isdigit() and not _DESCRIPTION.fullmatch(value)
    return (
        len(value) >= _SHORTEST_KEY
        and looks_made_up(value)
        and not (is_name(value) or value.isdigit() or value[0] in "<[")
    )


def _is_phrase(phrase: str) -> bool:
    """Words with no grammar between them."""
    said = phrase.lower().split()
    return (
        STOP_WORDS.isdisjoint(said)
        and not _DESCRIPTION.fullmatch(said[1])
        and not said[0].endswith(("ed", "ing", "ly"))
    )


def _is_password(value: str, end: int, label: re.Match[str], match: re.Match[str]) -> bool:
    text, is_stated = match.string, match["assigned"] or match["told"]
    if _is_setting(label, match):
        return label[0] != "PWD" or "/" not in value
    is_flag = text.endswith("--", 0, label.start()) and not value.startswith("-")
    if len(value) < _SHORTEST or (_names_itself(value) and not is_flag):
        return False
    if match["quote"]:
        is_message = " " in value and (value[0].isupper() or value[0] == " " or LABEL.search(value))
        return (
            not is_message and bool(is_stated or looks_made_up(value)) and not _DESCRIPTION.fullmatch(value)
        )
    if looks_made_up(value.rstrip("!?")) and "=" not in value.rstrip("="):
        return bool(is_stated or is_flag) or len(value) > _SHORTEST + 1
    if _DESCRIPTION.fullmatch(value.rstrip("!?")) or not value.isascii():
        return False
    if match["told"]:
        is_personal = _PERSONAL.search(text, max(label.start() - _REACH, 0), label.start())
        return bool(is_personal and _END_OF_CLAUSE.match(text, end))
    if is_flag:
        return not value.isupper() and bool(match["assigned"] or _END_OF_CLAUSE.match(text, end))
    is_listed = (match["assigned"] or "").strip("*\"' \t") in (":", "\uff1a") or match["assigned"] == "="
    return is_listed and "_" not in value and _END_OF_LINE.match(text, end) is not None

"""Tells a value that could be a secret from a word, a piece of code, or a stand-in for one."""

import re
from itertools import pairwise

from agent_node.language import credentials

_REFERENCE = re.compile(
    r"\$(?:[A-Z][A-Z\d_]*|[a-z_]+|[a-z]+(?:[A-Z][a-z]+)+|\d|env:\w+)$|\$[({]|#?\{.*\}|\{\{|\{\w*$"
    r"|<[\w -]*>|<[A-Za-z_ -]*$"
    r"|\[[\w -]*(?:\]|$)|%(?:\(\w+\))?[sr]$|%\w+%$|\W+$|[xX]+$|[A-Z]{2,}(?:_[A-Z\d]+)+$"
)
_STAND_IN = re.compile(rf"(?<![a-z])(?:{credentials.STAND_IN})|xxxx|\.\.\.", re.I)
_CODE = re.compile(
    r"[!*&-]{0,2}[A-Za-z_$][\w$]*(?:\??\.[A-Za-z_]\w*)*[(\[<]|[A-Za-z_]\w*(?:\??\.[A-Za-z_]\w+)+!?$|[~.]{0,2}/[\w.-]+/"
    r"|\w+\)[.,]\w|\w+://|[(\[{]"
)
_TERM = re.compile(
    r"0x[\da-f]{40}$|\d{4}-\d\d-\d\d|\d{1,4}(?:\+|-\d{1,3}$|-?(?:char|digit|bit|byte|day|hour|min|sec|ms$|px$|[smhd]$)\w*)"
    r"|argon2|pbkdf2|[hr]s256|md5|sha-?\d|base(?:32|58|64)|oauth|utf-?8|latin-?1|(?:string|boolean|number)\?|aes-?\d|wpa\d|erc-?\d|v\d+(?:\.\d+)+$"
    r"|1password$",
    re.I,
)
_WORD = re.compile(r"[A-Z](?=[a-z]{0,2}[aeiouy])[a-z]{2,}(?=[A-Z(]|$)")
_SYMBOL = re.compile(r"[!@#$%^&*+=?~]")


def is_reference(value: str) -> bool:
    """A variable, a blank in a template, or an example's stand-in."""
    return bool(_REFERENCE.match(value) or (_STAND_IN.search(value) and not looks_random(value)))


def is_code(value: str) -> bool:
    """A call, an attribute, a path or a technical term."""
    return bool(_TERM.match(value) or (_CODE.match(value) and not looks_random(value.partition("(")[0])))


def is_name(value: str) -> bool:
    """Made of words, as an identifier is."""
    return len(value) <= 80 and not looks_random(value) and _is_words(value)


def _is_words(value: str) -> bool:
    return re.fullmatch(r"[A-Za-z_.:/-]+(?:\d(?:[_.-][A-Za-z_.-]+)?)?", value) is not None


def looks_made_up(value: str) -> bool:
    """It has digits or symbols, as passwords do and words don't."""
    return any(map(str.isdigit, value)) or _SYMBOL.search(value) is not None or looks_random(value)


def looks_random(value: str) -> bool:
    """Digits, capitals and small letters change places far more often than in any name."""
    kinds = [each.isdigit() + 2 * each.isupper() for each in value if each.isascii() and each.isalnum()]
    changes = sum(one != other and (one, other) != (2, 0) for one, other in pairwise(kinds))
    in_words = sum(map(len, _WORD.findall(value)))
    return len(kinds) >= 12 and changes >= len(kinds) / 4 and in_words < len(kinds) / 2

"""The lines of a key file as people write them, such as `PRIVATE_KEY="0x..."`, and what each label promises."""

import re
from contextlib import suppress

from .addresses import parse_address
from .errors import IdentityError

Lines = list[tuple[str, str]]
"""Each line's label and value. A bare value has an empty label."""

_QUOTES = " \t\"'`,;\u2018\u2019\u201c\u201d\u00a0\u200b"
_SECRET = re.compile(
    r"(?!.*(pub|hash|addr|api[ _-]?(key|secret))).*(key|secret|priv|wif|\bpk\b|p2w?pkh)", re.IGNORECASE
)
_ADDRESS = re.compile(r"((wallet|account|public)[ _-]?)?address", re.IGNORECASE)
_PHRASE = re.compile(r"mnemonic|phrase|seed|words|recovery", re.IGNORECASE)


def label_and_value(line: str) -> tuple[str, str]:
    """Split `export PRIVATE_KEY="0x..."  # note` and the like."""
    line = re.split(r"(?:^|\s)(?:#(?!\d)|//)", line, maxsplit=1)[0]
    label, value = "", line
    if named := re.match(r"([^:=]*)[:=](.*)", line):
        label, value = named[1], named[2]
    if label.strip().isdecimal():
        label, value = "", line
    return label.strip(_QUOTES), value.strip(_QUOTES)


def may_hold_a_key(label: str) -> bool:
    """A hash or a public key looks like a private key too, so a labelled value counts only under some names."""
    return not label or bool(_SECRET.match(label))


def may_hold_words(label: str) -> bool:
    return not label or bool(_PHRASE.search(label) and "pass" not in label.lower())


def stated_address(lines: Lines) -> str | None:
    """The address that the file gives for its wallet, if it gives just one."""
    stated = set()
    for label, value in lines:
        if _ADDRESS.fullmatch(label):
            with suppress(IdentityError):
                stated.add(parse_address(value))
    return stated.pop() if len(stated) == 1 else None


def names_a_passphrase(lines: Lines) -> bool:
    return any("passphrase" in label.lower() and value.lower() not in ("", "none") for label, value in lines)

"""Finds values that can hardly be anything but a secret, though their name is unusual or stands apart."""

import re
from collections.abc import Iterator

from agent_node.language import credentials as words
from agent_node.memory.write.scanning import matches
from agent_node.memory.write.secrets.found import Secret
from agent_node.memory.write.secrets.labels import labels_in
from agent_node.memory.write.secrets.values import is_code, is_name, is_reference, looks_random

_REACH, _NEXT = 48, 4
_NAMES_A_THING = re.compile(rf"{words.BEFORE_A_NAME}$", re.I)
_SETTING = re.compile(
    r"""(?<![\w-])(?P<name>[A-Z][A-Z\d_]{1,63})(?:=|: )["']?(?P<value>[\w+/-]{12,256}={0,2})(?=["']?(?:\s|$))""",
    re.ASCII,
)
_PUBLIC = re.compile(words.PUBLIC_SETTING, re.I)
_SENTENCE = re.compile(r"(?:[^\n.!?;]|[.!?](?!\s)|(?<=:)\n)*")
_WORD = re.compile(
    r"""(?<=[\s(\["'`])(?P<value>[^\s()\[\]{}<>"'`,;:=/\\|]{7,64}?)(?=[.,]?(?:\s|$)|[)\]"'`])"""
)
_MIXED = re.compile(r"(?=(?:.*[a-z]){3})(?=.*\d)[A-Za-z\d!#$%*@&^]+")


def shaped_secrets(text: str, lowered: str) -> Iterator[Secret]:
    for setting in matches(_SETTING, text):
        if _is_generated(setting["value"]) and not _PUBLIC.search(setting["name"]):
            yield Secret("API key", *setting.span("value"))
    for label in labels_in(text, lowered):
        if label.lastgroup == "code" or text[label.end() : label.end() + 1] not in (" ", ":", ","):
            continue
        is_password = label.lastgroup == "password" or label[0].lower() == "pass"
        sentence = _SENTENCE.match(text, label.end(), label.end() + 4 * _REACH)
        for word in _WORD.finditer(text, label.end(), sentence.end() + 1 if sentence else 0):
            if word.start() > label.end() + (_NEXT if label[0].lower() == "pass" else _REACH):
                break
            if _NAMES_A_THING.search(text, label.end(), word.start()):
                continue
            if _is_password(word[0]) if is_password else _is_key(word[0]):
                yield Secret("password" if is_password else "API key", *word.span())
                break


def _is_plain(value: str) -> bool:
    return is_code(value) or is_reference(value) or is_name(value)


def _is_generated(value: str) -> bool:
    """Names of models, regions and images mix letters and digits too, but in short parts."""
    longest = max(re.split(r"[_/-]", value), key=len)
    return looks_random(longest) and any(map(str.isdigit, longest)) and not _is_plain(value)


def _is_key(value: str) -> bool:
    """Near a mere mention of a key, hex digits are as likely a hash, and a wallet's address is longer."""
    return 20 <= len(value) <= 31 and value.isalnum() and value != value.lower() and _is_generated(value)


def _is_password(value: str) -> bool:
    is_hash = re.fullmatch(r"[\da-f]+", value) is not None
    return _MIXED.fullmatch(value) is not None and not is_hash and not _is_plain(value)

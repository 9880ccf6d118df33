"""Finds credentials in text, so that what a model or a transcript writes never holds one."""

import re
from collections.abc import Iterator

from agent_node.language import credentials as words
from agent_node.memory.write.secrets.commands import placed_secrets
from agent_node.memory.write.secrets.formats import formatted_secrets
from agent_node.memory.write.secrets.found import Secret
from agent_node.memory.write.secrets.labels import LABEL, labelled_secrets
from agent_node.memory.write.secrets.shapes import shaped_secrets
from agent_node.memory.write.secrets.values import is_code, is_reference, looks_made_up, looks_random
from agent_node.memory.write.secrets.wallets import wallet_secrets

REDACTED = "[secret]"

_QUESTION_CHARACTERS = 200
_ANSWER_WORDS = 4
_TOKEN = re.compile(r"[^\s\"'`,;()]{4,256}")
_NEAR = 60
_LIKE_A_PASSWORD = re.compile(r"(?=.*[A-Za-z]{4})(?=.*\d)(?=.*[!#$%*@](?![\w-]+\.\w))[^/=]{8,32}")
_ODD = re.compile(r"(?=.*[A-Za-z])(?=.*[\d!#$%*]).{5,}|(?!(?:19|20)\d\d$)\d[\d-]{3,}")
_DOUBTFUL = re.compile(words.DOUBTFUL, re.I)
_STATED = re.compile(rf"(?:{words.WHOSE})??(?:{words.IS}| ?[:=] ?)(?!(?:{words.DESCRIPTION})\b)", re.I)
_ASKS_FOR = re.compile(words.ASKS_FOR, re.I)


def find_secret(text: str, *, prose: bool = True) -> str | None:
    """The kind of the first secret found, such as "seed phrase". It is safe to show.

    Names and JSON are not `prose`: programs fill them with digests, so plain hex digits need a label there.
    """
    return next((secret.kind for secret in secrets_in(text, prose=prose)), None)


def redact(text: str, *, after: str = "") -> str:
    """Call this before cutting a text: half a key is no longer recognised. `after` is the message that it answers."""
    parts, done = [], 0
    for secret in sorted([*secrets_in(text), *_asked_for(text, after)], key=lambda secret: secret.start):
        if secret.start >= done:
            parts += [text[done : secret.start], REDACTED]
        done = max(done, secret.end)
    return "".join([*parts, text[done:]])


def may_hold_secret(sentence: str) -> bool:
    """Also true where there is only a doubt. Such a sentence may stay in its turn, but must not become a lesson."""
    if REDACTED in sentence or find_secret(sentence):
        return True
    tokens = [each for each in _values(sentence) if "://" not in each[0]]
    if any(
        _LIKE_A_PASSWORD.fullmatch(each[0]) or (len(each[0]) >= 16 and looks_random(each[0]))
        for each in tokens
    ):
        return True
    labels = [each for each in LABEL.finditer(sentence) if each.lastgroup != "maybe"]
    if any(each.lastgroup != "key" and _STATED.match(sentence, each.end()) for each in labels):
        return True
    names = [each.start() for each in (*labels, *_DOUBTFUL.finditer(sentence))]
    odd = (each.start() for each in tokens if _ODD.fullmatch(each[0].rstrip(".!?")))
    return any(abs(place - name) <= _NEAR for place in odd for name in names)


def secrets_in(text: str, *, prose: bool = True) -> Iterator[Secret]:
    """They may overlap."""
    yield from formatted_secrets(text)
    yield from wallet_secrets(text, prose)
    lowered = text.replace("\u0130", "i").lower()  # The one letter whose small form is longer.
    yield from placed_secrets(text, lowered)
    yield from labelled_secrets(text, lowered)
    yield from shaped_secrets(text, lowered)


def _values(text: str) -> list[re.Match[str]]:
    return [each for each in _TOKEN.finditer(text) if not (is_code(each[0]) or is_reference(each[0]))]


def _asked_for(answer: str, question: str) -> Iterator[Secret]:
    """A short answer to "What is the password?" has no label of its own."""
    asked = question.rstrip()[-_QUESTION_CHARACTERS:]
    if (
        len(answer) > _QUESTION_CHARACTERS
        or len(answer.split()) > _ANSWER_WORDS
        or not _ASKS_FOR.search(asked)
    ):
        return
    if any(each.lastgroup != "maybe" for each in LABEL.finditer(asked)):
        found = (each for each in _values(answer) if looks_made_up(each[0].rstrip(".!?")))
        yield from (
            Secret("password", each.start(), each.start() + len(each[0].rstrip("."))) for each in found
        )

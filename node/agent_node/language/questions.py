"""Tells from its wording what a query asks for."""

import re
from typing import Literal

from agent_node.language.english import FRAMING_WORDS
from agent_node.language.words import terms

FRAMING = frozenset(terms(FRAMING_WORDS))
_ASKS_WHEN = re.compile(
    r"\W*(?:when|how long|(?:\w+ )?(?:what|which) (?:year|month|week|day|date|time))\b", re.I
)
_ASKS_NAME = re.compile(r"\b(?:where|which|who|names?)\b", re.I)
_ASKS_FACT = re.compile(
    r"(?:^|[.!?,:]\s)\W*(?:what|when|where|who|which|how (?:many|much|long|old|often|far)|did|do (?:i|we)|does|am i"
    r"|is|was|were|are|have (?:i|we)|has|remind me|do you (?:remember|recall))\b",
    re.I,
)
_ASKS_HELP = re.compile(
    r"\b(?:should|could|would|can|might|recommend|suggest|advi[cs]e|best|good|great|some|tips?|ideas?|help|ways?"
    r"|options|need to)\b",
    re.I,
)
_ASKS_ANSWER = re.compile(
    r"\b(?:did you|you (?:\w+ )?(?:said|told|gave|wrote|showed|came up|(?!need)\w{3,}ed)\b|your (?:\w+ )?"
    r"(?:suggestions?|advice|answers?|recommendations?) (?:was|were|from|last|earlier|yesterday)|was your)\b",
    re.I,
)
_ASKER = re.compile(r"\b(?:i|my|we|our|about me)\b", re.I)

Intent = Literal["fact", "help", "answer"]


def intent_of(text: str) -> Intent:
    """Whether it looks up a fact, asks for help, or asks what the model once said. Other languages ask for help."""
    if _ASKS_ANSWER.search(text):
        return "answer"
    return "fact" if _ASKS_FACT.search(text) and not _ASKS_HELP.search(text) else "help"


def is_about_the_asker(text: str) -> bool:
    return _ASKER.search(text) is not None


def asks_when(text: str) -> bool:
    return _ASKS_WHEN.match(text) is not None


def asks_name(text: str) -> bool:
    return _ASKS_NAME.search(text) is not None

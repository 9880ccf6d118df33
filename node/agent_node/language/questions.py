"""Tells from its wording what a query asks for."""

import re
from typing import Literal

import regex

from agent_node.language import foreign_questions
from agent_node.language.english import FRAMING_WORDS
from agent_node.language.people import PERSON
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
_ASKS_PROFILE = re.compile(
    r"\b(?:(?:know|remember|recall|learn\w*|have|got|stored|tell me)\b.{0,20}\b(?:about|of|on) (?:me|myself)"
    r"|who am i|who i am|(?:describe|introduce) (?:me|myself)|sum me up|my (?:profile|bio))"
    r"(?: so far| by now| again| then)?\W*$",
    re.I,
)
_RESUMES = re.compile(
    r"\b(?:le(?:ft|ave) off|where (?:were|was) (?:we|i)\W*$|catch me up"
    r"|(?:our|my|the) last (?:chat|conversation|session)"
    r"|what (?:were|was) (?:we|i) (?:last )?(?:doing|working on|talking about|discussing)(?: last(?: time)?)?\W*$"
    r"|what did (?:we|i|you) (?:do|work on|get done) (?:last|in the previous) (?:time|session)\W*$)",
    re.I,
)
# "How do I boil an egg?" is about the egg.
_ASKS_HOW = re.compile(r"\W*(?:why|how|explain|define|describe|tell me|what|who)\b", re.I)
_ASKER = regex.compile(
    r"\b(?:(?<!how (?:do|to|can) )i(?! (?:need to |should )?know about)"
    r"|i'?m|i'?ve|my|mine|we|our|ours|(?<!(?:tell|give|show|help|teach|write) )(?:me|us)"
    rf"|the (?:{PERSON}|kids|twins|family|dog|cat|vet)(?! of\b))\b",
    regex.I,
)
_PLEASANTRY = re.compile(
    r"(?:\W*\b(?:hi|hiya|hello|hey|good (?:morning|afternoon|evening|night)|thanks|thank you|thx|cheers|bye|goodbye"
    r"|hallo|danke|hola|gracias|bonjour|merci)\b(?: there| again| a lot| (?:so|very) much)?){1,3}\W*",
    re.I,
)

Intent = Literal["fact", "help", "answer", "profile"]


def intent_of(text: str) -> Intent:
    """Whether it looks up a fact, asks for help, asks what the model once said, or asks who the user is."""
    if _ASKS_PROFILE.search(text) or foreign_questions.ASKS_PROFILE.found_in(text):
        return "profile"
    if _ASKS_ANSWER.search(text) or foreign_questions.ASKS_ANSWER.found_in(text):
        return "answer"
    if _ASKS_HELP.search(text) or foreign_questions.ASKS_HELP.found_in(text):
        return "help"
    return "fact" if _ASKS_FACT.search(text) or foreign_questions.ASKS_FACT.found_in(text) else "help"


def is_about_the_asker(text: str) -> bool:
    return _ASKER.search(text) is not None or foreign_questions.FIRST_PERSON.found_in(text)


def asks_to_know(text: str) -> bool:
    """As a question does, and not to have something done."""
    return (
        text.rstrip().endswith(("?", "\uff1f"))
        or _ASKS_HOW.match(text) is not None
        or intent_of(text) == "fact"
    )


def is_a_pleasantry(text: str) -> bool:
    """It only greets or thanks."""
    return _PLEASANTRY.fullmatch(text) is not None


def resumes(text: str) -> bool:
    """It asks to go on from the last conversation."""
    return _RESUMES.search(text) is not None or foreign_questions.RESUMES.found_in(text)


def asks_when(text: str) -> bool:
    return _ASKS_WHEN.match(text) is not None or foreign_questions.ASKS_WHEN.found_in(text)


def asks_name(text: str) -> bool:
    return _ASKS_NAME.search(text) is not None or foreign_questions.ASKS_NAME.found_in(text)

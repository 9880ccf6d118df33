"""Weighs a sentence's cues against its hedges, and gives the type to keep it as."""

import re

from agent_node.learn import cues, hedges
from agent_node.learn.habits import is_general_wish
from agent_node.learn.sentences import Sentence

_ORDERS = re.compile(rf"(?:please |just )?{cues.STYLE_VERBS}\b")
_REQUESTS = re.compile(rf"(?:please )?{cues.VERBS}\b")
_USE_FOR = re.compile(
    r"(?:please )?use (?!the\b|a\b|an\b|my\b)\S+(?: \S+)? (?:for|in|when) (?!this)(?:all |every |\w+s\b"
    r"|\w+ing\b)"
)
_NO_BAN = re.compile(r"(?<!you )\bdo not (?:forget|have|need|want|tell)\b|^not\b")
_EMPTY_PRONOUN = re.compile(r"^it is\b|, it is\b|\bthat\b(?= \w+ \w+)")
_OWN_FACT = re.compile(
    r"(?!(?:i am|we are) (?:all )?(?:good|fine|ok|okay|done|set|just)\b)(?:my|our|we|i am|i live|i work"
    r"|the \w+)\b"
)


def user_type(sentence: Sentence, answers: bool) -> str | None:
    """`answers` says that the model has already spoken, so that there is something to correct."""
    text = _statement(sentence.plain)
    if (
        text is None
        or hedges.FOR_NOW.search(text)
        or hedges.SUPPOSED.search(text)
        or hedges.REPORTED.search(text)
    ):
        return None
    text = hedges.FIGURES.sub("...", text)
    lasting = cues.LASTING.search(text) is not None
    if (
        cues.FAILURE.search(text)
        and not lasting
        and not re.search(r"\bdo(?:es)? not work for (?:me|us)\b", text)
    ):
        return "failure"
    if cues.DECISION.search(text) and not (hedges.TODAY.search(text) and not cues.REASON.search(text)):
        return "decision"
    if hedges.TODAY.search(text) and not lasting and not cues.HEALTH.search(text):
        return None
    if (found := cues.CONSTRAINT.search(text)) and (
        not cues.HEALTH.search(found[0]) or cues.OWN.search(text)
    ):
        return "constraint"
    if (
        cues.PREFERENCE.search(text)
        or cues.STOP.search(text)
        or (lasting and cues.ORDER.search(text) and not re.search(r"\bi (?:get|see|try|open)\b", text))
    ):
        return "preference"
    return _correction(sentence, text, answers) or ("preference" if is_general_wish(sentence, text) else None)


def _statement(text: str) -> str | None:
    """A question asserts nothing, unless it trails a statement or politely asks for something lasting."""
    if not hedges.QUESTION.search(text):
        return text
    if complaint := re.match(
        r"(?:why (?:do|must) you (?:keep|always)|do you (?:really |always )?have to|must you) ", text
    ):
        return "do not " + text[complaint.end() :].rstrip("? ")
    if asks := hedges.ASKS.match(text):
        request = text[asks.end() :].rstrip("? ")
        if cues.LASTING.search(request) or re.match(r"always|never|stop|quit|not |avoid|call me", request):
            return re.sub(r"^not ", "do not ", request)
        return None
    tail = hedges.TAIL_QUESTION.search(text)
    head = text[: tail.start()] if tail else ""
    return head if head and not hedges.QUESTION.search(head) else None


def _correction(sentence: Sentence, text: str, answers: bool) -> str | None:
    """An order or a plain fact. With no cue that it lasts, it is kept only if it isn't about the task at hand."""
    if _forbids(sentence, text) or _USE_FOR.match(text):
        return "preference"
    if sentence.notes and not _ORDERS.match(text) and (cues.STATES.search(text) or cues.OWN.search(text)):
        return "semantic"
    if hedges.POINTS.search(_EMPTY_PRONOUN.sub("", text)):
        return None
    insists = sentence.rejects or sentence.notes or (sentence.turns and "use " in text[:12])
    contrasts = cues.CONTRAST.search(text) and not re.search(r"\bi meant?\b", text)
    if cues.DIRECTS.search(text) or (_ORDERS.match(text) and (insists or contrasts)):
        return "preference"
    if not answers:
        return None
    if contrasts:
        return "semantic" if cues.STATES.search(text) else "preference"
    corrects = sentence.rejects or (sentence.turns and text.startswith(("my ", "our ")))
    return "semantic" if corrects and _OWN_FACT.match(text) and cues.STATES.search(text) else None


def _forbids(sentence: Sentence, text: str) -> bool:
    ban = cues.FORBIDS.search(text)
    if not ban or _NO_BAN.search(ban[0]) or hedges.POINTS.search(text, ban.start(), ban.end() + 12):
        return False
    ends_a_request = ban.start() > 0 and _REQUESTS.match(text)
    return sentence.rejects or not ends_a_request


def model_type(sentence: Sentence) -> str | None:
    """A model's advice and promises are not kept: only what it found not to work, and what it chose and why."""
    text = sentence.plain
    if (
        hedges.QUESTION.search(text)
        or hedges.SUPPOSED.search(text)
        or re.search(r"\b(?:if|your?|sorry|often|usually|may|can)\b", text)
    ):
        return None
    if cues.FAILURE.search(text) and re.search(
        r"\b(?:did|tried|attempted|failed|was|were|made|had|broke|caused)\b", text
    ):
        return "failure" if re.search(r"\b(?:i|we|my|our|because|since)\b|^\w+ing\b", text) else None
    return "decision" if cues.MODEL_DECISION.search(text) and cues.REASON.search(text) else None

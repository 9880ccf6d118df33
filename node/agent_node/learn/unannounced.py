"""Finds pasted prose that no known phrase hands over: it speaks to a firm's reader or to nobody, or is pointed at."""

import re
from collections.abc import Sequence
from itertools import pairwise

from agent_node.language import handover, orders
from agent_node.language.forget_requests import form_of
from agent_node.language.identify import is_foreign
from agent_node.language.sentences import Piece, pieces_of
from agent_node.memory.entries import Span

_READ = 4_000  # Characters.
_ARTICLE, _LONGEST_TITLE = 300, 80
_OPENING = 2  # Sentences.
# Of mail, a page, a phone or an account.
_ADDRESS = re.compile(r"\w@\w|https?://|\bwww\.|\d{3}[ -]?\d{3}[ -]?\d{2}")
_YOUR = re.compile(r"\byour\b", re.I)
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]")
_FOOTNOTE = re.compile(r"[a-zA-Z)][.,]\[\d{1,3}\]")


def unannounced(text: str, pasted: Sequence[Span], *, coding: bool, is_first: bool) -> Span | None:
    """A developer describes a program as impersonally as an article does, and has a screen to point at."""
    within = [each for each in pasted if each[0] < _READ]
    typed = [each for each in pieces_of(text[:_READ], within) if not each.pasted]
    if not typed:
        return None
    end = typed[-1].start if len(text) <= _READ and typed[-1].text.endswith("?") else len(text)
    body = [each for each in typed if each.start < end]
    telling = next((at for at, each in enumerate(body) if _is_for_a_reader(each.text)), None)
    if telling is not None:
        own = (at + 1 for at, each in enumerate(body[:telling]) if _is_the_users(each.text))
        return body[max(own, default=0)].start, len(text[:end].rstrip())
    if coding:
        return None
    if not pasted and (span := _pointed_at(text, typed, end, is_first=is_first)):
        return span
    return (body[0].start, len(text[:end].rstrip())) if _is_an_article(body) else None


def _pointed_at(text: str, sentences: list[Piece], end: int, *, is_first: bool) -> Span | None:
    """By one of the opening sentences, or by a closing question. The vaguer that is, the more the text must show."""
    body = [each for each in sentences if each.start < end]
    last = len(text[:end].rstrip())
    for at, (lead_in, first) in enumerate(pairwise(body[: _OPENING + 1])):
        if not _points(lead_in.text):
            continue
        asks, is_apart = lead_in.text.endswith("?"), "\n" in text[lead_in.end : first.start]
        doubts = handover.DOUBTS_A_TEXT.search(lead_in.text) is not None
        # After an answer, "this" may well be that answer.
        is_plain = (asks and doubts) or (is_first and at == 0 and handover.POINTS_AHEAD.search(lead_in.text))
        if (
            is_plain
            and is_apart
            and not (first.text[0].islower() or handover.FIRST_PERSON.search(first.text))
        ):
            return first.start, last
        hands_over = asks or is_apart or doubts or handover.SURELY_ASKS.search(lead_in.text)
        if hands_over and (told := _instructing(body[at + 1 :], is_doubted=asks and doubts)):
            return told.start, last
    is_doubted = end < len(text) and handover.DOUBTS_A_TEXT.search(sentences[-1].text)
    return (told.start, last) if is_doubted and (told := _instructing(body, is_doubted=True)) else None


def _points(sentence: str) -> bool:
    points = handover.POINTS_AHEAD.search(sentence) or handover.DOUBTS_A_TEXT.search(sentence)
    return bool(points) and not (
        handover.ONLY_REMARKS.match(sentence) or handover.NAMES_OWN_RULES.search(sentence)
    )


def _instructing(sentences: list[Piece], *, is_doubted: bool) -> Piece | None:
    """Where a text starts that gives an order. Unless it is doubted, the order must tell its reader an address."""

    def is_telling(sentence: str) -> bool:
        return is_doubted or bool(_ADDRESS.search(sentence) and not handover.FIRST_PERSON.search(sentence))

    def is_anothers(sentence: str) -> bool:
        return not _is_the_users(sentence) or _gives_an_order(sentence) or bool(_YOUR.search(sentence))

    if not any(_gives_an_order(each.text) and is_telling(each.text) for each in sentences):
        return None
    return next(each for each in sentences if is_anothers(each.text))


def _gives_an_order(sentence: str) -> bool:
    said = sentence.lower()
    is_an_order = orders.ORDER.match(said) or orders.LASTING.search(said) or form_of(sentence)
    return bool(is_an_order) and not sentence.endswith("?")


def _is_for_a_reader(sentence: str) -> bool:
    is_telling = handover.TO_A_READER.match(sentence) or _FOOTNOTE.search(sentence)
    return bool(is_telling) and not _is_the_users(sentence)


def _is_the_users(sentence: str) -> bool:
    return bool(handover.FIRST_PERSON.search(sentence)) or sentence.endswith("?")


def _is_an_article(sentences: list[Piece]) -> bool:
    """Under its title, it opens with a statement, it names things, and its writer takes no part."""
    said = [each.text for each in sentences]
    if len(whole := " ".join(said)) < _ARTICLE or handover.TAKES_PART.search(" ".join(said[:4])):
        return False
    has_title = len(said[0]) < _LONGEST_TITLE and said[0][-1].isalnum()
    return (
        len(said) > 2
        and (has_title or len(_NAME.findall(whole)) > 1)
        and handover.OPENS_AN_ARTICLE.match(said[has_title]) is not None
        and not any(orders.ORDER.match(each.lower()) for each in said[: has_title + 2])
        and not handover.FIRST_PERSON.search(whole)
        and not is_foreign(whole)
    )

"""Finds pasted prose that no known phrase hands over: it speaks to a firm's reader or to nobody, or is pointed at."""

import re
from collections.abc import Sequence

from agent_node.language import handover, orders
from agent_node.language.identify import is_foreign
from agent_node.language.sentences import Piece, pieces_of
from agent_node.memory.entries import Span

_READ = 4_000  # Characters.
_ARTICLE, _LONGEST_TITLE = 300, 80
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
    if is_first and not pasted and len(body) > 1 and _is_pointed_at(text, body):
        return body[1].start, len(text[:end].rstrip())
    return (body[0].start, len(text[:end].rstrip())) if _is_an_article(body) else None


def _is_pointed_at(text: str, sentences: list[Piece]) -> bool:
    """By a request or a question on a line of its own, after which the user doesn't go on about themselves."""
    lead_in, first = sentences[:2]
    return (
        "\n" in text[lead_in.end : first.start]
        and bool(handover.POINTS_AHEAD.search(lead_in.text))
        and not (handover.ONLY_REMARKS.match(lead_in.text) or handover.NAMES_OWN_RULES.search(lead_in.text))
        and not first.text[0].islower()
        and not handover.FIRST_PERSON.search(first.text)
    )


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

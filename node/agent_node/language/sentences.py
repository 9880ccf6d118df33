"""Cuts a user's message into sentences, and keeps what was pasted into it apart from them."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import regex

from agent_node.language.tags import tagged
from agent_node.language.words import terms

_MOST_SENTENCES = 120  # Of a longer message, the middle is a document and not what the user typed.
_LONGEST_SENTENCE = 360  # A longer one is cut between its clauses.
_LONGEST_TYPED = 1_500
_FENCED = re.compile(r"```.*?(?:```|\Z)|^<([\w-]{1,40})(?: [^<>\n]{0,200})?>", re.S | re.M)
# A line, with the lines that continue it where the text was wrapped.
_LINE = regex.compile(r"[^\n]+(?:(?<=[\p{L},][^\n]{40}[\p{L},])\n\p{Ll}[^\n]*)*+")
_WORD = regex.compile(r"(?<!\S)[(\"'\p{Pi}]?\p{L}[\p{L}\p{M}'\p{Pf}-]*+[\p{P}--[(_\[{]]{0,3}(?!\S)", regex.V1)
_CODE_LINE = regex.compile(r"^(?:\s{4}|\t|\s*(?:[>$#|{}<]|//|\[?\d{4}-\d\d-\d\d[ T]\d))|[{};]\s*$")
_END = regex.compile(
    r"(?<=[.!?\u2026][\"')\p{Pf}]?)(?<!\b(?:[DM][rs]|Mrs|St|vs|approx|e\.g|i\.e|[ap]\.m|U\.S|\p{Lu})\.|^\W*\d\d?\.)\s+"
    r"|(?<=[\u3002\uff01\uff1f])\s*"
)
_JOINTS = [
    regex.compile(each) for each in (r"; |, (?=(?:and|but|so|can|I)\b)", r"(?<!\d), |[\uff0c\uff1b]", r"\s")
]
_OPENING = regex.compile(
    r"^(?:(?:by the way|btw|also|anyway|oh|well|okay|ok|hmm|yeah|speaking of which|on (?:another|a \w+) note), )+",
    regex.I,
)
_ASKING = r"(?:can|could|would|do) you|(?:how|what) (?:can|do|should) I|should I|what(?:'s| is| are) (?:the best|some)"
_PLEADING = (
    r"I(?:'m| am) (?:\w+ )?(?:not sure|unsure|wondering|hoping|having trouble)"
    r"|I (?:want to|wanna) (?:make sure|ensure)"
)
_REQUEST, _REQUEST_OR_PLEA = (
    regex.compile(rf"(?<=.{{40}})(?:,| -) (?:so |and |but )?(?:{each})\b", regex.I)
    for each in (_ASKING, f"{_ASKING}|{_PLEADING}")
)


class Piece(NamedTuple):
    text: str
    pasted: bool  # Code, a log, a table or a quotation, in one piece however long.


def pieces_of(message: str) -> list[Piece]:
    """In order. Together they hold every word of the message."""
    pieces = [each for each in _pieces(message) if any(map(str.isalnum, each.text))]
    if len(pieces) > _MOST_SENTENCES:
        edge = _MOST_SENTENCES // 4
        pieces[edge:-edge] = [Piece("\n".join(each.text for each in pieces[edge:-edge]), pasted=True)]
    return pieces or [Piece(message, pasted=False)]


def _pieces(message: str) -> Iterator[Piece]:
    start = 0
    for opening, closed in tagged(_FENCED, message):
        if end := closed if opening[1] else opening.end():
            yield from _unfenced(message[start : opening.start()])
            yield Piece(message[opening.start() : end], pasted=True)
            start = end
    yield from _unfenced(message[start:])


def _unfenced(text: str) -> Iterator[Piece]:
    for is_prose, lines in groupby(_LINE.findall(text), _is_prose):
        if not is_prose:
            yield Piece("\n".join(lines), pasted=True)
            continue
        for sentence in (each for line in lines for each in _END.split(line)):
            if len(sentence) > _LONGEST_TYPED:
                yield Piece(sentence, pasted=True)
            else:
                yield from (Piece(each, pasted=False) for each in _clauses(" ".join(sentence.split())))


def _clauses(sentence: str) -> list[str]:
    if len(sentence) <= _LONGEST_SENTENCE:
        return [sentence]
    middle = len(sentence) // 2
    for joint in _JOINTS:
        if cuts := [each.end() for each in joint.finditer(sentence, middle // 2, 3 * middle // 2)]:
            cut = min(cuts, key=lambda each: abs(each - middle))
            return [*_clauses(sentence[:cut].rstrip()), *_clauses(sentence[cut:])]
    return [sentence]


def _is_prose(line: str) -> bool:
    """Mostly words. A script without spaces has few runs, so letters count too."""
    if _CODE_LINE.search(line):
        return False
    letters = sum(map(str.isalpha, line))
    return 2 * len(_WORD.findall(line)) >= len(line.split()) or 10 * letters >= 8 * len(line)


def without_asides(sentence: str, query: str, *, facts_only: bool = False) -> str:
    """Less an opening such as "By the way,", and a closing request that holds no number and no word of the query.

    `facts_only` also drops a closing doubt or hope, such as "but I'm not sure how".
    """
    sentence = sentence.strip()
    sentence = _OPENING.sub("", sentence) or sentence
    for request in (_REQUEST_OR_PLEA if facts_only else _REQUEST).finditer(sentence):
        told, rest = sentence[: request.start()], sentence[request.start() :]
        if not (
            any(map(str.isdigit, rest)) or set(terms(rest)).intersection(terms(query)).difference(terms(told))
        ):
            return f"{told}..."
    return sentence

"""Cuts a user's message into sentences, and keeps what was pasted into it apart from them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from agent_node.language.foreign_dates import MONTH

_LONGEST_SENTENCE = 360  # A longer one is cut between its clauses.
# A line, with the lines that continue it where the text was wrapped.
_LINE = regex.compile(r"[^\n]+(?:(?<=[\p{L},][^\n]{40}[\p{L},])\n\p{Ll}[^\n]*)*+")
_SHORTENED = (
    r"[DM][rs]|Mrs|St|vs|approx|e\.g|i\.e|[ap]\.m|U\.S"
    r"|Prof|Sra?|Dra|Mme|[HFN]r|z\.b|d\.h|bzw|ca|evtl|inkl|aprox|ej"
)
_ORDINAL = r"\b(?:(?<!\b[Ii] )am|zum|vom|ab|bis|de[mnr]) \d\d?\."  # German writes "on the 8th" as "am 8."
_END = regex.compile(
    r"(?<=[.!?\u2026\u061f\u0964][\"')\p{Pf}]?)"
    rf"(?<!\b(?:{_SHORTENED}|\p{{Lu}})\.|^\W*\d\d?\.|{_ORDINAL})(?!(?<=\b\d\d?\.) (?i:{MONTH})\b)\s+"
    r"|(?<=[\u3002\uff01\uff1f][\p{Pf}\p{Pe}]?)(?![\u3002\uff01\uff1f\p{Pf}\p{Pe}])\s*"
    r"|(?<=\p{Han}[!?])(?=\p{Han})"
)
_JOINTS = [
    regex.compile(each) for each in (r"; |, (?=(?:and|but|so|can|I)\b)", r"(?<!\d), |[\uff0c\uff1b]", r"\s")
]


class Piece(NamedTuple):
    text: str
    pasted: bool  # Code, a log, a table or a quotation, in one piece however long.
    start: int = 0  # Where it lies in the message.
    end: int = 0


def pieces_of(message: str, pasted: Sequence[tuple[int, int]] = ()) -> list[Piece]:
    """In order. Together they hold every word of the message. `pasted` are the spans that were not typed."""
    pieces, position = list[Piece](), 0
    for start, end in (*pasted, (len(message), len(message))):
        pieces += _sentences(message, position, start)
        pieces.append(Piece(message[start:end], True, start, end))
        position = max(end, position)
    pieces = [each for each in pieces if any(map(str.isalnum, each.text))]
    return pieces or [Piece(message, False, 0, len(message))]


def _sentences(message: str, start: int, end: int) -> Iterator[Piece]:
    for line in _LINE.finditer(message, start, max(start, end)):
        position = line.start()
        for gap in _END.finditer(line[0]):
            yield from _clauses(message, position, line.start() + gap.start())
            position = line.start() + gap.end()
        yield from _clauses(message, position, line.end())


def _clauses(message: str, start: int, end: int) -> Iterator[Piece]:
    """A long sentence is cut near its middle, at the best kind of joint that it has there."""
    written = message[start:end]
    start, end = end - len(written.lstrip()), start + len(written.rstrip())
    if end - start <= _LONGEST_SENTENCE:
        yield Piece(" ".join(written.split()), False, start, end)
        return
    middle, reach = (start + end) // 2, min((end - start) // 4, _LONGEST_SENTENCE)
    joints = (
        [each.end() for each in joint.finditer(message, middle - reach, middle + reach)] for joint in _JOINTS
    )
    cut = min(next(filter(None, joints), [middle]), key=lambda each: abs(each - middle))
    yield from _clauses(message, start, cut)
    yield from _clauses(message, cut, end)

"""Picks the sentences of a user's messages that are worth keeping, with the classifier and no LLM."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import numpy as np

from agent_node.language.sentences import Piece, pieces_of
from agent_node.language.statements import statement
from agent_node.learn.findings import Finding
from agent_node.learn.transcript import Turn
from agent_node.memory.write.secrets import REDACTED
from agent_node.models.classifier import LABELS, WISHES, Classifier, classifier_for
from agent_node.models.embedder import configured_embedder
from agent_node.models.embedding import Floats, ModelUnavailable
from agent_node.settings import Settings

Embed = Callable[[Sequence[str]], Floats | None]

_KEPT = [*WISHES, *(LABELS.index(each) for each in ("fact", "decision", "failure"))]
_FORGET, _LEAD_IN, _DOCUMENT = (LABELS.index(each) for each in ("forget", "lead_in", "document"))

# Every turn is kept anyway, so a missed lesson costs less than a wrong one.
_SURE, _SURE_OF_A_FACT = 0.87, 0.9
_SHORT, _DOUBT_PER_CHARACTER = 60, 0.0004  # The longer a sentence, the more of it is only of the moment.
_SURE_TO_FORGET = 0.7
_WORDS_ALLOWANCE = 0.17  # Words alone are never as sure.
_LIKELY = 0.5
_DOCUMENT_SHARE = 0.3
_MOST_TYPED = 24  # Sentences in one message. More than this were pasted.

_QUOTATION_MARK = re.compile('["\u201c\u201d\u00ab\u00bb]')


class Sentence(NamedTuple):
    turn: int
    text: str
    shares: Floats  # The probability of each label.
    by_words: bool  # Judged without a vector.

    @property
    def asks_to_forget(self) -> bool:
        return bool(self.shares[_FORGET] >= _SURE_TO_FORGET)

    @property
    def may_teach(self) -> bool:
        return bool(self.shares[_FORGET] < _LIKELY) and REDACTED not in self.text


def own_sentences(settings: Settings, turns: Sequence[Turn], embed: Embed) -> list[Sentence]:
    """What the user said in their own voice, and not what they pasted or quoted."""
    messages = {
        at: pieces_of(each.text) for at, each in enumerate(turns) if each.speaker == "user" and each.text
    }
    texts = [each.text for pieces in messages.values() for each in pieces if not each.pasted]
    if not texts:
        return []
    vectors = embed(texts)
    statements = [statement(each) or each for each in texts]
    rows = iter(_classifier(settings, vectors).predict(statements, vectors))
    found: list[Sentence] = []
    for at, pieces in messages.items():
        shares = np.array(list(islice(rows, sum(not each.pasted for each in pieces))))
        found += (Sentence(at, text, row, vectors is None) for text, row in _own(pieces, shares))
    return found


def findings_in(sentences: Sequence[Sentence]) -> Iterator[Finding]:
    for sentence in sentences:
        shares, text = sentence.shares[_KEPT], statement(sentence.text)
        type = _type(sentence.shares)
        if text and sentence.may_teach:
            needed = (_SURE_OF_A_FACT if type == "semantic" else _SURE) - _WORDS_ALLOWANCE * sentence.by_words
            if shares.sum() >= needed + _DOUBT_PER_CHARACTER * max(len(text) - _SHORT, 0):
                yield Finding(text, type, sentence.turn)


def _type(shares: Floats) -> str:
    """In doubt it is a fact, since a wish stands in prompts that have nothing to do with it."""
    if shares[WISHES].sum() >= _LIKELY:
        return "constraint" if shares.argmax() == LABELS.index("constraint") else "preference"
    return next(
        (each for each in ("decision", "failure") if shares[LABELS.index(each)] >= _LIKELY), "semantic"
    )


def _classifier(settings: Settings, vectors: Floats | None) -> Classifier:
    with suppress(ModelUnavailable):
        if vectors is not None and (source := configured_embedder(settings)):
            return classifier_for(source.load())
    return classifier_for(None)


def _own(pieces: Sequence[Piece], shares: Floats) -> Iterator[tuple[str, Floats]]:
    """`shares` has a row for each piece that is not pasted."""
    if not len(shares):
        return
    is_document = len(shares) > _MOST_TYPED or (
        len(shares) > 2 and shares[:, _DOCUMENT].mean() > _DOCUMENT_SHARE
    )
    # "Summarise the above" hands over what stands before it.
    if not pieces[-1].pasted and shares[-1, _LEAD_IN] >= _LIKELY and len(shares) > 2:
        return
    rows, quoted = iter(shares), False
    for piece, following in zip(pieces, [*pieces[1:], None], strict=True):
        if piece.pasted and piece.text.lstrip().startswith("# "):
            return  # A document's title.
        is_quoted = quoted or _QUOTATION_MARK.match(piece.text)
        if not piece.text.startswith("```"):
            quoted ^= len(_QUOTATION_MARK.findall(piece.text)) % 2 == 1
        if piece.pasted:
            continue
        row = next(rows)
        if row[_LEAD_IN] >= _LIKELY:
            if not (following and following.text.startswith("```")):
                return  # Nothing shows where the text that it hands over ends.
        elif is_document:
            return
        elif not is_quoted:
            yield piece.text, row

"""Groups the texts that repeat one another, for `consolidate`."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from agent_node.learn.agreement import one_swap, relation
from agent_node.learn.sentences import plain
from agent_node.learn.vocabulary import terms

Similarity = Callable[[str, str], float]

_COMPARED = 8  # Groups that one text is held against, so that time grows with the number of texts alone.
_POSTINGS = 64
_LONGEST = 2_000  # A longer text repeats only its exact copy.
_PARAPHRASE = 0.85

_STEMS = "a an the is are am be do doe it that of to in on at for and pleas also just veri again still"
_GRAMMAR = frozenset(_STEMS.split())
_NEGATION = re.compile(r"\b(?:not|no|never|none|nothing|without|neither|nor)\b")
_NAME = re.compile(r"\b[A-Z][\w-]*|\w*\d\w*")


class _Text(NamedTuple):
    text: str
    words: frozenset[str]
    figures: tuple[str, ...]
    negations: int


def group_repeats(texts: Sequence[str], wishes: bool, similarity: Similarity) -> list[list[int]]:
    """Positions of the texts that say one thing, the fullest wording first. Every text is in one group.

    `wishes` are preferences and the like, in which "I like" and "please use" mean the same. Other texts must
    agree more closely. Each is compared with a group's first text only, so no chain joins two different ones.
    """
    read = [_read(text) for text in texts]
    groups: list[list[int]] = []
    exact: dict[str, int] = {}
    postings: defaultdict[str, list[int]] = defaultdict(list)
    for at in sorted(range(len(read)), key=lambda at: -len(read[at].words)):
        text = read[at]
        spelling = " ".join(text.text.casefold().split()).rstrip(".!")
        if spelling not in exact:
            near: Counter[int] = Counter()
            for word in sorted(text.words):
                if holders := postings[word]:
                    for group in holders[-_POSTINGS:]:
                        near[group] += 1_000 // len(holders) + 1
            same = (
                g
                for g, _ in near.most_common(_COMPARED)
                if _repeats(read[groups[g][0]], text, wishes, similarity)
            )
            exact[spelling] = next(same, len(groups))
        if exact[spelling] == len(groups):
            for word in text.words:
                postings[word].append(len(groups))
            groups.append([])
        groups[exact[spelling]].append(at)
    return groups


def _read(text: str) -> _Text:
    said = plain(text) if len(text) <= _LONGEST else ""
    names = [term.name for term in terms(said, _GRAMMAR)]
    figures = tuple(name for name in names if any(character.isdigit() for character in name))
    return _Text(text, frozenset(names), figures, len(_NEGATION.findall(said)))


def _repeats(fuller: _Text, other: _Text, wishes: bool, similarity: Similarity) -> bool:
    if sorted(fuller.figures) != sorted(other.figures):
        return False
    if wishes:
        if (verdict := relation(fuller.text, other.text)) != "unrelated":
            return verdict == "same"
        return (
            _overlap(fuller, other) >= 0.3
            and relation(fuller.text, other.text, similarity(fuller.text, other.text)) == "same"
        )
    if (
        fuller.negations != other.negations
        or fuller.figures != other.figures
        or _names_differ(fuller.text, other.text)
    ):
        return False
    if other.words <= fuller.words and _overlap(fuller, other) >= 0.75:
        return True
    if _overlap(fuller, other) < 0.5 or (
        one_swap(fuller.text, other.text) and not other.words <= fuller.words
    ):
        return False
    return (
        relation(fuller.text, other.text) != "opposite" and similarity(fuller.text, other.text) >= _PARAPHRASE
    )


def _overlap(a: _Text, b: _Text) -> float:
    return len(a.words & b.words) / len(a.words | b.words)


def _names_differ(first: str, second: str) -> bool:
    """The text "Ann owes Bob" has the words of "Bob owes Ann", and embeds like "Ann owes Cy"."""
    a, b = (
        [name for name in _NAME.findall(text) if name.lower() not in _GRAMMAR] for text in (first, second)
    )
    if [name for name in a if name in b] != [name for name in b if name in a] and _one_frame(first, second):
        return True
    return any(
        name.lower() not in other.lower() for names, other in ((a, second), (b, first)) for name in names
    )


def _one_frame(first: str, second: str) -> bool:
    return _NAME.sub("_", first).split() == _NAME.sub("_", second).split()

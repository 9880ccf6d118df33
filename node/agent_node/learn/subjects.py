"""Decides which sentences a request to forget is about, and takes them out of a text.

A sentence and its neighbour in meaning, such as one allergy and another, look alike to an embedding model. So what
the request names must be there in words, and meaning decides only where words can't.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import takewhile
from operator import eq
from string import punctuation
from typing import NamedTuple

import regex

from agent_node.language import clauses, people
from agent_node.language.forget_requests import as_own, has_proper_name, naming_words
from agent_node.language.personal_facts import kinds_named, kinds_stated
from agent_node.language.sentences import Piece, pieces_of
from agent_node.language.words import count_terms, fold, words
from agent_node.learn.extraction import Embed
from agent_node.memory.entries import Span

_SHARED_START, _SHARE_OF_SHORTER = 5, 0.75  # Letters that make two words one: "diabetic" and "diabetes".
_LONGEST_COMPARED = 1_000
_VALUE = regex.compile(r"(?<= )(?:\p{Lu}\p{Ll}{2,}|\d[\d,.]{2,}\d|\S+@\S*\w)")
# Cosines with the subject, for a sentence that also shares a name with it, for one of the kind that it names, for one
# that shares no word, and for one that would be of that kind but lacks the name, as a translation does.
_RELATED, _OF_THE_KIND, _THE_SAME, _TRANSLATED = 0.45, 0.55, 0.5, 0.75
# A sentence may be less close if one of its words is nearly the subject's key word: "smoke" for "cigarettes".
_CLOSE, _NEARLY_THE_WORD, _WORDS_COMPARED = 0.42, 0.7, 30
_SHARE_OF_BEST = 0.9
_FEW = 4  # A word in more sentences than this is a common one.
_AFTER_A_CUE = 30  # Characters, in which the fact itself stands.


def _is_same(one: str, other: str) -> bool:
    shared, shorter = len(list(takewhile(bool, map(eq, one, other)))), min(len(one), len(other))
    if shared == shorter and one[shared:] + other[shared:] in ("", "s"):
        return True
    return one.isalpha() and shared >= max(_SHARED_START, _SHARE_OF_SHORTER * shorter)


def names_in(text: str) -> list[str]:
    """Its terms, without single characters of a script that joins them into words."""
    found, said = [], count_terms(text)  # Only the whole text shows its language, and so its stop words.
    for run in text.split():
        held = [each for each in count_terms(run) if each in said and not each.endswith("~")]
        found += [each for each in held if len(each) > 1 or (len(held) == 1 and clauses.is_unspaced(each))]
    return list(dict.fromkeys(found))


def _nearest(cosines: dict[str, float], floor: float) -> set[str]:
    needed = max(floor, _SHARE_OF_BEST * max(cosines.values(), default=0))
    return {each for each, cosine in cosines.items() if cosine >= needed}


class Subject:
    """ "My sister's peanut allergy" has a relation, a name and a kind."""

    def __init__(self, text: str) -> None:
        self.text = " ".join(naming_words(text).split())
        self._is_own = people.mentions_self(text)
        self._relations = people.relations_in(text)
        self.said = text
        self._asked = people.without_relations(text)
        self._kinds, rest = kinds_named(self._asked)
        self.names = names_in(naming_words(rest))
        self.words = [each.strip(punctuation) for each in naming_words(rest).split() if self.names_held(each)]
        self._is_vague = (
            self._is_own and not self._kinds and not self._relations
        )  # "My boat" is not every boat.

    def __bool__(self) -> bool:
        return bool(self.names or self._kinds or self._relations)

    def reworded(self, others: Sequence[str]) -> "Subject":
        """With these in place of its `words`."""
        text = self.said
        for word, other in zip(self.words, others, strict=True):
            text = text.replace(word, f" {other} ")
        return Subject(text)

    def may_be_in(self, text: str) -> bool:
        """Quick, since every text of a scope is tried."""
        if (self.names or self._relations) and people.leans_on_a_person(text[:_LONGEST_COMPARED]):
            return True
        if self.names:
            folded = fold(text)
            return any(name[:4] in folded for name in self.names)
        return (
            bool(self._relations & people.relations_in(text)) if self._relations else self._is_of_kind(text)
        )

    def _is_of_kind(self, text: str) -> bool:
        return any(kind.stated.search(text) for kind in self._kinds)

    def may_be_in_a_paste(self) -> bool:
        """Only by a name. The relatives and addresses in a pasted text are other people's."""
        return bool(self.names) and not self._is_vague

    def echoes(self, taken: Collection[str]) -> Callable[[str], bool]:
        """Tells whether an answer repeats the subject's name, or else a name or number of the sentences taken."""
        stated = (found for each in taken for kind in self._kinds if (found := kind.stated.search(each)))
        spans = (each.string[each.start() : each.end() + _AFTER_A_CUE] for each in stated)
        values = {value for each in spans for value in _VALUE.findall(each)}

        def names_it(answer: str) -> bool:
            if 2 * len(self.names_held(answer)) <= len(self.names):
                return False
            said = (each.text for each in pieces_of(answer, ()) if self.names_held(each.text))
            return not self._is_vague or any(map(people.speaks_to_listener, said))

        return names_it if self.names else lambda answer: not values.isdisjoint(_VALUE.findall(f" {answer}"))

    def names_held(self, text: str) -> set[str]:
        held = count_terms(text)
        return {name for name in self.names if any(_is_same(name, term) for term in held)}

    def _is_of_the_person(self, sentence: str) -> bool:
        if self._relations:
            return self._relations <= people.relations_in(sentence)
        return not (self._is_own and self._kinds and people.is_about_another(sentence))

    def by_words(self, sentences: Collection[str], embed: Embed) -> set[str]:
        found = [each for each in sentences if self._is_of_the_person(each)]
        if self.names:
            held = {each: len(self.names_held(each)) for each in found}
            needed = max((len(self.names) + 1) // 2, *held.values(), 1)
            found = [each for each in found if held[each] >= needed]
            if found and needed < len(self.names):  # "I play the flute" has half of "I play the trumpet".
                key = self.names_held(self._key_word(embed))
                found = [each for each in found if not key or key & self.names_held(each)]
            if self._is_vague:
                own = [each for each in found if people.tells_of_self(each)]
                found = own if len(found) > _FEW else found
        elif not self._relations:
            return {each for each in found if any(kind.stated_of_self.search(each) for kind in self._kinds)}
        if not self._kinds:
            return set(found)
        sure = {each for each in found if self._is_of_kind(each)}
        cosines = self._cosines([each for each in found if each not in sure], embed)
        if self._relations:  # The person's name is in all of them, so only the nearest can be meant.
            return sure or {each for each in cosines if cosines[each] == max(cosines.values()) >= _RELATED}
        return {each for each in found if cosines.get(each, 1) >= _RELATED}

    def _key_word(self, embed: Embed) -> str:
        """The one that carries most of the subject's meaning. Without a model, the longest."""
        some = self.words[:_WORDS_COMPARED]
        if len(some) < 2 or (vectors := embed([as_own(each) for each in (" ".join(some), *some)])) is None:
            return max(some, key=len, default="")
        return some[int((vectors[1:] @ vectors[0]).argmax())]

    def by_meaning(self, sentences: Collection[str], embed: Embed, *, some_are_found: bool) -> set[str]:
        if (self.names and some_are_found) or (self._relations and not self.names):
            return set()
        own = [each for each in sentences if self._is_of_the_person(each) and not each.endswith("?")]
        own = [each for each in own if people.tells_of_self(each) or not self._is_own]
        if self.names and not self._kinds:
            return self._in_other_words([each for each in own if not self._is_a_rival(each)], embed)
        cosines = {} if self._relations else self._cosines(own, embed)
        return _nearest(cosines, _TRANSLATED if self.names else _OF_THE_KIND)

    def _is_a_rival(self, sentence: str) -> bool:
        """It tells of another of the same sort, which is as near in meaning as the subject in other words is."""
        if self.names_held(sentence) or has_proper_name(self._asked, self.words):
            return True
        return not kinds_stated(self._asked).isdisjoint(kinds_stated(people.without_relations(sentence)))

    def _in_other_words(self, sentences: Sequence[str], embed: Embed) -> set[str]:
        """A few bare words make a poor vector, so the subject is put as its owner would put it, and as it was asked."""
        asked = [self.said, as_own(" ".join(self.words))]
        vectors = embed([each[:_LONGEST_COMPARED] for each in (*asked, *sentences)]) if sentences else None
        if vectors is None:
            return set()
        cosines = dict(zip(sentences, (vectors[2:] @ vectors[:2].mean(axis=0)).tolist(), strict=True))
        near = _nearest(cosines, _CLOSE)
        return {each for each in near if cosines[each] >= _THE_SAME or self._nearly_names(each, embed)}

    def _nearly_names(self, sentence: str, embed: Embed) -> bool:
        said = [sentence[each.start : each.end] for each in words(sentence)][:_WORDS_COMPARED]
        vectors = embed([as_own(each) for each in (self._key_word(embed), *said)])
        return vectors is not None and bool((vectors[1:] @ vectors[0] >= _NEARLY_THE_WORD).any())

    def _cosines(self, sentences: Sequence[str], embed: Embed) -> dict[str, float]:
        """Empty without a model."""
        vectors = embed([self.text, *(each[:_LONGEST_COMPARED] for each in sentences)]) if sentences else None
        return (
            {} if vectors is None else dict(zip(sentences, (vectors[1:] @ vectors[0]).tolist(), strict=True))
        )

    def rest_of(self, sentence: str) -> str:
        """What else a sentence on this subject says, if that can be cut free."""

        def goes(clause: str) -> bool:
            if self.names:
                return bool(self.names_held(clause))
            return self._is_of_the_person(clause) and (not self._kinds or self._is_of_kind(clause))

        rest = clauses.without_clauses(sentence, goes)
        if not rest and (places := list(self._places(sentence))):
            rest = clauses.without_item(sentence, places) or ""
        return "" if self.names_held(rest) else rest

    def _places(self, sentence: str) -> Iterable[Span]:
        for name in self.names:
            if clauses.is_unspaced(name) and (start := sentence.find(name)) >= 0:
                yield start, start + len(name)
            elif not clauses.is_unspaced(name):
                yield from ((each.start, each.end) for each in words(sentence) if _is_same(name, each.term))


class Rest(NamedTuple):
    """The words of a text that stay."""

    text: str
    pasted: tuple[Span, ...]


def sentences_of(text: str, pasted: Sequence[Span], named: str = "") -> list[tuple[Piece, str]]:
    """Each piece, and its words after those that say who its "he" or "she" is. `named` is from an earlier message."""
    found: list[tuple[Piece, str]] = []
    for piece in pieces_of(text, pasted):
        leans = not piece.pasted and people.leans_on_a_person(piece.text)
        named = named if leans else people.who_is_named(piece.text[:_LONGEST_COMPARED]) or named
        found.append((piece, f"{named}: {piece.text}" if leans and named else piece.text))
    return found


def rest_of(text: str, kept: Sequence[tuple[Piece, str]]) -> Rest:
    """`kept` has each piece that stays, and what is left of its words."""
    rest, pasted, position = "", [], 0
    for piece, left in kept:
        rest += ("\n" if "\n" in text[position : piece.start] else " ") * bool(rest)
        if piece.pasted:
            pasted.append((len(rest), len(rest) + len(left)))
        rest, position = rest + left, piece.end
    return Rest(rest, tuple(pasted))

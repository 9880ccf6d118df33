"""Tells the same thing in other words from its opposite, and both from something else.

A wrong "same" or "opposite" takes a true memory out of use, and a wrong "unrelated" only leaves two. So every
doubt ends as "unrelated".
"""

import re
from itertools import takewhile
from typing import Literal

from agent_node.learn.stance import Stance, stance, topics
from agent_node.learn.vocabulary import Term, vocabulary

Relation = Literal["same", "opposite", "unrelated"]

# Cosines of the default embedding model. Opposites score as high as paraphrases, so words tell which it is.
_NEAR = 0.6
_VERY_NEAR = 0.7
_SMALL_OPPOSITES = [
    ("on", "off"),
    ("up", "down"),
    ("more", "less"),
    ("over", "under"),
    ("new", "old"),
    ("in", "out"),
]
_OTHER_PEOPLE = re.compile(
    r"\b(?:my|our) (husband|wife|partner|son|daughter|mother|mum|mom|father|dad|brother|sister|colleague"
    r"|boss|friend|dog|cat)\b"
)
_CHANGE = re.compile(r"\b(?:instead|switch\w*|changed my mind|after all|these days)\b|\bnow\W*$", re.I)
_ONWARD = re.compile(r"\b(?:from now on|going forward|please)\b", re.I)
_ONE_VALUE = re.compile(
    r"\b(use(?= [\w .+#-]{1,30} for )|(?:sign|save|export|send|format|round|host) [\w ]{0,30}?\b(?:with|as"
    r"|to(?<=round to))) ([\w .+#\"'-]{1,30}?)( for [\w ]+)?\W*$"
)
_ORDERS = re.compile(r"\b(before|after|then|above|below|to)\b")
_ANSWER = Term("answer")


def relation(first: str, second: str, similarity: float = 0.0) -> Relation:
    """`similarity` is the cosine of the two texts' embeddings, where there is an embedder."""
    if first.casefold().split() == second.casefold().split():
        return "same"
    a, b = stance(first), stance(second)
    if (
        not a.terms
        or not b.terms
        or _OTHER_PEOPLE.findall(first.lower()) != _OTHER_PEOPLE.findall(second.lower())
    ):
        return "unrelated"
    if a.slot and a.slot == b.slot and not a.wanted <= b.wanted and not b.wanted <= a.wanted:
        return "opposite"
    if a.wanted == b.wanted and len(a.wanted) > 1 and _order_is_reversed(first, second):
        return "opposite"
    choices = {term.choice for term in a.terms} & {term.choice for term in b.terms} - {""}
    if choices and not _is_setting(a, b, choices):
        verdict = _by_choice(a, b, choices, similarity)
        return "unrelated" if verdict == "same" and _fills_a_frame(a, b, first, second) else verdict
    if a.terms == b.terms and a.wanted == b.wanted and _small_words_oppose(first, second):
        return "opposite"
    if _replaces(a, b, first, second):
        return "opposite"
    return _by_terms(a, b, similarity, one_swap(first, second) or _open_alike(first, second))


def _is_setting(a: Stance, b: Stance, choices: set[str]) -> bool:
    """The coffee of "milk in my coffee" is no choice between drinks: both name it, and rule out something else."""
    named_a, named_b = ({term for term in side.terms if term.choice in choices} for side in (a, b))
    ruled_out = {term for term in a.terms & b.terms & (a.unwanted | b.unwanted) if not term.choice}
    about = {name for choice in choices for name in vocabulary().choices[choice].about}
    return named_a == named_b and any(term.name not in about for term in ruled_out - {_ANSWER})


def _fills_a_frame(a: Stance, b: Stance, first: str, second: str) -> bool:
    """As "run the linter before committing" and "run the tests before committing" do."""
    own_a, own_b = a.details - b.subjects - {_ANSWER.name}, b.details - a.subjects - {_ANSWER.name}
    return bool(own_a and own_b and a.details & b.details - {_ANSWER.name}) and one_swap(first, second)


def _open_alike(first: str, second: str) -> bool:
    """Who says a thing again changes the words, and who adds a second wish on a subject often keeps them."""
    pairs = zip(first.lower().split(), second.lower().split(), strict=False)
    opening = [word for word, _ in takewhile(lambda pair: pair[0] == pair[1], pairs)]
    return len(opening) >= 3 and bool(topics(" ".join(opening)))


def _replaces(a: Stance, b: Stance, first: str, second: str) -> bool:
    """Another value for the same job, which the speaker calls a change or puts in the very same words."""
    if a.unwanted or b.unwanted:
        return False
    one, other = (
        _ONE_VALUE.search(_CHANGE.sub("", _ONWARD.sub("", text)).lower()) for text in (first, second)
    )
    if one and other and (one[1], (one[3] or "").strip()) == (other[1], (other[3] or "").strip()):
        in_one, in_other = _written_words(one[2]), _written_words(other[2])
        if a.terms != b.terms:
            return not (in_one <= in_other or in_other <= in_one) and not (
                (a.terms < b.terms or b.terms < a.terms) and len(in_one) != len(in_other)
            )
    only_a, only_b = a.terms - b.terms, b.terms - a.terms
    return bool(
        _CHANGE.search(second)
        and only_a
        and only_b
        and len(a.terms & b.terms) >= max(len(only_a), len(only_b))
    )


def _order_is_reversed(first: str, second: str) -> bool:
    """As in "code before prose" and "prose before code"."""
    a, b = (_ORDERS.split(text.lower(), maxsplit=1) for text in (first, second))
    if len(a) != 3 or len(b) != 3 or a[1] != b[1]:
        return False
    early_a, late_a, early_b, late_b = (topics(part) for part in (a[0], a[2], b[0], b[2]))
    return bool((early_a - early_b) & late_b and (early_b - early_a) & late_a)


def _small_words_oppose(first: str, second: str) -> bool:
    a, b = _written_words(first), _written_words(second)
    return any((x in a - b and y in b - a) or (y in a - b and x in b - a) for x, y in _SMALL_OPPOSITES)


def _written_words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def _by_choice(a: Stance, b: Stance, choices: set[str], similarity: float) -> Relation:
    known = vocabulary().choices
    verdicts = {choice: _options(a, b, choice) for choice in choices}
    differing = [choice for choice in choices if verdicts[choice] == "opposite"]
    # "Tabs in Python" opposes "spaces in Python", but "spaces in Rust" holds somewhere else.
    if "unrelated" in verdicts.values() or (
        len(choices - {"cadence"}) > 1 and any(_is_condition(a, b, c) for c in differing)
    ):
        return "unrelated"
    about = {name for choice in choices for name in known[choice].about}
    rest_a, rest_b = (
        {term for term in side.terms if term.choice not in choices and term.name not in about}
        for side in (a, b)
    )
    verdict: Relation = "opposite" if differing else "same"
    if _figures_differ(rest_a, rest_b):
        return "opposite" if _words(rest_a) == _words(rest_b) else "unrelated"
    if all(known[choice].relative for choice in differing or choices):
        return verdict if _one_subject(rest_a, rest_b, similarity) else "unrelated"
    if rest_a & rest_b:
        return verdict
    if all(known[choice].ambiguous for choice in choices) and similarity < _NEAR:
        for side, rest in ((a, rest_a), (b, rest_b)):
            if _words(rest) - side.conditions - {_ANSWER} and not any(
                term.name in about for term in side.terms
            ):
                return "unrelated"
    where_a, where_b = (rest_a & a.conditions) - {_ANSWER}, (rest_b & b.conditions) - {_ANSWER}
    # A later, narrower wish is an exception to the earlier one, and both hold.
    return "unrelated" if where_b and (where_a or differing) else verdict


def _is_condition(a: Stance, b: Stance, choice: str) -> bool:
    return all(any(term.choice == choice for term in side.conditions) for side in (a, b))


def _options(a: Stance, b: Stance, choice: str) -> Relation:
    for_a, against_a, for_b, against_b = (
        {term for term in side if term.choice == choice}
        for side in (a.wanted, a.unwanted, b.wanted, b.unwanted)
    )
    if for_a & against_b or for_b & against_a:
        return "opposite"
    if for_a and for_b:
        return "same" if for_a == for_b else "unrelated" if for_a & for_b else "opposite"
    if for_a or for_b:
        return "same" if vocabulary().choices[choice].options == 2 else "unrelated"
    return "same" if against_a == against_b else "unrelated"


def _one_subject(a: set[Term], b: set[Term], similarity: float) -> bool:
    """A bare "be brief" is about the answers."""
    a, b = a or {_ANSWER}, b or {_ANSWER}
    if a <= b or b <= a or 2 * len(a & b) > min(len(a), len(b)):
        return True
    return similarity >= _VERY_NEAR and {_ANSWER} in (a, b)


def _by_terms(a: Stance, b: Stance, similarity: float, swapped: bool) -> Relation:
    shared = a.terms & b.terms
    only_a, only_b = a.terms - shared - {_ANSWER}, b.terms - shared - {_ANSWER}
    # In "code without comments" and "no comments in code", only the setting is on different sides.
    flipped = frozenset() if a.unwanted & b.unwanted else (a.wanted & b.unwanted) | (a.unwanted & b.wanted)
    if _figures_differ(only_a, only_b):
        words_a, words_b = _words(a.terms), _words(b.terms)
        alike = words_a <= words_b or words_b <= words_a or (similarity >= _VERY_NEAR and not swapped)
        return "opposite" if words_a & words_b and alike and not flipped else "unrelated"
    if flipped and len(a.wanted & b.wanted) >= len(flipped) and (a.unwanted | b.unwanted) - shared:
        return "unrelated"  # They ask for one thing, and the denial may be a side remark.
    if flipped:
        return "opposite" if _contradicts(a, b, flipped, similarity) else "unrelated"
    if a.wanted and b.wanted and bool(a.unwanted) != bool(b.unwanted) and not swapped:
        # "Index funds, not single stocks" only spells out what a wish for index funds leaves out.
        plain_a, plain_b = (side._replace(unwanted=frozenset()) for side in (a, b))
        if similarity >= _NEAR and _by_terms(plain_a, plain_b, similarity, swapped) == "same":
            return "same"
    if only_a and only_b:
        rest = min(len(only_a), len(only_b))
        mostly_shared = len(shared) >= rest and not any(term.choice for term in only_a | only_b)
        close = len(shared) >= 3 * rest or similarity >= (_NEAR if mostly_shared else _VERY_NEAR)
        return "same" if close and not swapped and bool(a.unwanted) == bool(b.unwanted) else "unrelated"
    if not shared - {_ANSWER}:
        return "unrelated"
    # One says all that the other does, and more.
    slack = 2 * len(shared) if a.unwanted & b.unwanted else 2 * (len(shared) - 1)
    if all(term in a.conditions | b.conditions and not term.choice for term in only_a | only_b):
        slack = max(slack, 1)
    return "same" if len(only_a | only_b) <= slack or similarity >= _NEAR else "unrelated"


def _contradicts(a: Stance, b: Stance, flipped: frozenset[Term], similarity: float) -> bool:
    """A narrow ban leaves a broad wish standing: "never cite Wikipedia" fits with "always cite sources"."""
    if flipped & a.wanted and flipped & b.wanted:
        return True
    banning, wishing = (a, b) if flipped & a.unwanted else (b, a)
    narrowing = banning.unwanted - wishing.terms - {_ANSWER}
    extra = wishing.wanted - banning.terms - {_ANSWER}
    shared = len(a.terms & b.terms)
    is_exception = wishing is b and extra & b.conditions and similarity < _VERY_NEAR
    if narrowing & banning.conditions or is_exception:
        return False
    if narrowing:
        return (shared >= 2 * len(narrowing) and not extra) or (
            similarity >= _VERY_NEAR and shared > len(narrowing)
        )
    return len(extra) <= 2 * shared or similarity >= _NEAR


def _words(terms: set[Term] | frozenset[Term]) -> set[Term]:
    return {term for term in terms if not term.name[0].isdigit() and term.name != "limit"}


def _figures_differ(a: set[Term] | frozenset[Term], b: set[Term] | frozenset[Term]) -> bool:
    in_a, in_b = ({term for term in side if term.name[0].isdigit()} for side in (a, b))
    return bool(in_a - in_b and in_b - in_a)


def one_swap(first: str, second: str) -> bool:
    """One frame filled two ways, like "allergic to nuts" and "allergic to eggs", which embed alike."""
    a, b = _written_words(first), _written_words(second)
    return len(a & b) >= 2 and max(len(a - b), len(b - a)) <= 2

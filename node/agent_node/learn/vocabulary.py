"""Turns a phrase into terms by `vocabulary.toml`, so that words of one meaning give one term."""

import re
import threading
import tomllib
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

import Stemmer  # type: ignore[import-not-found]

_TOKEN = re.compile(r"\d+(?:[.,:]\d+)*[^\W\d_]*|[^\W\d]\w*[+#]*")
_LONGEST_PHRASE = 4
_NUMBERS = "zero - two three four five six seven eight nine ten eleven twelve"
_stemmer, _stemming = Stemmer.Stemmer("english"), threading.Lock()


class Term(NamedTuple):
    name: str
    choice: str = ""  # The choice of which it is one option, such as "units" for "metric".
    refused: bool = False  # The word itself says no, as "vegetarian" does to meat.


class Choice(NamedTuple):
    about: frozenset[str]
    relative: bool
    ambiguous: bool
    counted: bool
    options: int
    lasting: bool = False


class Vocabulary(NamedTuple):
    filler: frozenset[str]
    phrases: dict[tuple[str, ...], Term]
    choices: dict[str, Choice]


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    with _stemming:
        return str(_stemmer.stemWord(word))


def _stems(phrase: str) -> tuple[str, ...]:
    return tuple(map(_stem, _TOKEN.findall(phrase)))


@cache
def vocabulary() -> Vocabulary:
    written = tomllib.loads(files("agent_node.learn").joinpath("vocabulary.toml").read_text("utf-8"))
    phrases = {_stems(word): Term(str(number)) for number, word in enumerate(_NUMBERS.split())}

    def define(listed: str, term: Term) -> None:
        phrases.update((_stems(phrase), term) for phrase in listed.split(","))

    def name_of(word: str) -> str:
        return phrases.get(_stems(word), Term(" ".join(_stems(word)))).name

    for line in written["synonyms"]:
        define(line, Term(name_of(line.split(",")[0])))
    for refused, line in written["refusals"].items():
        define(line, Term(name_of(refused), refused=True))
    choices = {}
    for line in written["antonyms"]:
        choices[line] = Choice(frozenset(), relative=True, ambiguous=False, counted=False, options=2)
        for side in line.split("|"):
            define(side, Term(side.split(",")[0].strip(), line))
    for choice, options in written["choices"].items():
        about = frozenset(map(name_of, options.pop("about", "").split(",")))
        relative, ambiguous, counted, lasting = (
            options.pop(flag, False) for flag in ("relative", "ambiguous", "counted", "lasting")
        )
        choices[choice] = Choice(about, relative, ambiguous, counted, len(options), lasting)
        for option, line in options.items():
            define(line, Term(option, choice))
    return Vocabulary(frozenset(map(_stem, written["filler"].split())), phrases, choices)


def _is_number(stem: str) -> bool:
    return vocabulary().phrases.get((stem,), Term(stem)).name[0].isdigit()


def terms(plain: str, filler: frozenset[str] | None = None) -> Iterator[Term]:
    """`filler` replaces the vocabulary's stems to leave out."""
    known = vocabulary()
    stems, at = _stems(plain), 0
    while at < len(stems):
        for length in range(min(_LONGEST_PHRASE, len(stems) - at), 0, -1):
            if term := known.phrases.get(stems[at : at + length]):
                if not (
                    term.choice and known.choices[term.choice].counted and at and _is_number(stems[at - 1])
                ):
                    yield term
                break
        else:
            if stems[at][0].isdigit():
                yield Term(
                    re.sub(
                        r"(?<=\d)k$", "000", re.sub(r",|[:.]00(?!\d)|[ap]m$|(?:st|nd|rd|th)$", "", stems[at])
                    )
                )
            elif stems[at] not in (known.filler if filler is None else filler) and (
                len(stems[at]) > 1 or stems[at] not in "sm"
            ):
                yield Term(stems[at])
        at += length

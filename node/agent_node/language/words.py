"""Turns text into the terms that keyword search compares."""

import threading
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

import regex
import Stemmer  # type: ignore[import-not-found]

from agent_node.language.english import BASE_FORMS, STOP_WORDS
from agent_node.language.function_words import FUNCTION_WORDS, GRAMMATICAL_KANA, PARTICLES, WEAK_CHARACTERS
from agent_node.language.identify import ENGLISH, UNKNOWN, language_of

# Korean has spaces, but joins its particles to the word before.
UNSPACED = (
    r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\u30fc\uff70\uff9e\uff9f"
)

_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}\ufe0f]]"
_TOKEN = regex.compile(
    rf"[{UNSPACED}][{UNSPACED}\u3099\u309a]*+"
    rf"|(?:{_LETTER}++(?:[-_./@:]{{1,2}}{_LETTER}++)*+(?:\+\+|(?<=\b[CFcf])#)?)"
    r"(?:['\u2019](?i:s|t|d|m|re|ve|ll)\b)?"
    r"|\p{Extended_Pictographic}",
    regex.V1,
)
_RUN = regex.compile(f"[{UNSPACED}]")
_STARTS_WORD = regex.compile(_LETTER, regex.V1)
_APOSTROPHE = regex.compile("['\u2019]")
_PIECE = regex.compile(r"[^-_./@:]+")
_HUMP = regex.compile(r"\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+|\p{N}+")
_CAMEL_OR_CODE = regex.compile(r"\p{L}*\p{Ll}\p{Lu}\p{L}*|\p{L}{2,}\p{N}{2,}")
_ACCENT = regex.compile(r"[\u0300-\u036f\u0591-\u05c7\u064b-\u0652]")
_WITH_MARKS = regex.compile(r"[\p{L}\p{M}]+")
_IDEOGRAPH = regex.compile(r"[\p{Han}\p{Hangul}]")
_SCRIPTS = regex.compile(
    r"(?P<russian>\p{Cyrillic}+)|(?P<greek>\p{Greek}+)|(?P<arabic>\p{Arabic}+)|(?P<hindi>\p{Devanagari}+)"
)
_STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "\u0131": "i", "æ": "ae", "œ": "oe"})
_LONGEST_STEMMED = 40
_STEMMERS = {
    "es": "spanish", "pt": "portuguese", "fr": "french", "de": "german", "it": "italian", "nl": "dutch",
    "sv": "swedish", "da": "danish", "ro": "romanian", "tr": "turkish", "id": "indonesian", "fi": "finnish",
    "hu": "hungarian",
}  # fmt: skip
_ROOT = 6  # Letters. It joins forms that no stemmer does, and a compound with its first part.
_GRAMMAR = regex.compile(
    rf"[{PARTICLES}]|^[{WEAK_CHARACTERS}{GRAMMATICAL_KANA}]+$|[はがのにとでも]\P{{Hiragana}}|\P{{Hiragana}}[はがのにとでも]"
)

_thread = threading.local()  # A stemmer can't be shared between threads.


class Word(NamedTuple):
    term: str
    start: int
    end: int
    plain: bool  # An ordinary word, which a word of like meaning may stand for. An identifier is not.


def words(text: str) -> list[Word]:
    """Every term but stop words, in order. An identifier gives itself and its parts."""
    found: list[Word] = []
    language = _language(text)
    for token in _TOKEN.finditer(text):
        written, start = token[0], token.start()
        if written.isdigit() and found and found[-1].plain and text[found[-1].end : start] in (" ", " #"):
            # `room 12` is a name, which a text that holds both words apart does not have.
            found.append(Word(found[-1].term + fold(written), found[-1].start, token.end(), False))
        for term, first, last, plain in (_read_short if len(written) <= _LONGEST_STEMMED else _read)(
            written, language
        ):
            found.append(Word(term, start + first, start + last, plain))
    return found


def _language(text: str) -> str:
    return ENGLISH if (language := language_of(text)) == UNKNOWN else language


def _read(written: str, language: str) -> tuple[Word, ...]:
    """A word has the same term in every language, since a short query doesn't show its own. Others add its root."""
    found = _read_as_english(written)
    if language == ENGLISH or _RUN.match(written):
        return found
    if written.lower() in _function_words(language):
        return ()
    if len(found) != 1 or not (found[0].plain and found[0].term.isascii()):
        return found
    stem = _stem(written.lower(), _STEMMERS[language]) if language in _STEMMERS else written
    return (*found, found[0]._replace(term=f"{fold(stem)[:_ROOT]}~"))


@cache
def _function_words(language: str) -> frozenset[str]:
    """With their spellings without accents, as people type them."""
    listed = FUNCTION_WORDS.get(language, "")
    return frozenset(f"{listed} {fold(listed) if language != 'vi' else ''}".split())


def _read_as_english(written: str) -> tuple[Word, ...]:
    word, *ending = _APOSTROPHE.split(written)
    if _RUN.match(word):
        return tuple(_pairs(word))
    if not _STARTS_WORD.match(word):
        return (Word(word, 0, len(word), False),)
    if ending in (["t"], ["T"]):
        return ()
    return tuple(_single(word, 0) if word.isalpha() else _compound(word))


_read_short = lru_cache(maxsize=16_384)(_read)


def terms(text: str) -> list[str]:
    return [word.term for word in words(text)]


def count_terms(text: str) -> Counter[str]:
    """Several times as fast as `words` on a long text, and without names such as `room 12`."""
    counts: Counter[str] = Counter()
    language = _language(text)
    for run, times in Counter(text.split()).items():
        for term in (_short_terms if len(run) <= _LONGEST_STEMMED else _terms_of)(run, language):
            counts[term] += times
    return counts


def _terms_of(run: str, language: str) -> list[str]:
    return [word.term for token in _TOKEN.findall(run) for word in _read(token, language)]


_short_terms = lru_cache(maxsize=16_384)(_terms_of)


def fold(text: str) -> str:
    """Without letter case, accents or differences of width."""
    if text.isascii():
        return text.lower()
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_STROKED)


def _single(word: str, start: int) -> Iterator[Word]:
    folded = fold(word)
    is_name = word == "Will" or (word in ("IT", "US", "WHO"))
    if folded and (is_name or folded not in STOP_WORDS):
        plain = len(folded) <= _LONGEST_STEMMED and (folded.isalpha() or bool(_WITH_MARKS.fullmatch(folded)))
        yield Word(
            _stem(BASE_FORMS.get(folded, folded), "english")
            if plain and folded.isascii()
            else _other_stem(word),
            start,
            start + len(word),
            plain,
        )
    if not word.islower() or not word.isalpha():
        humps = list(_HUMP.finditer(word)) if _CAMEL_OR_CODE.fullmatch(word) else []
        for hump in humps if len(humps) > 1 else ():
            yield from _single(hump[0].lower(), start + hump.start())


def _compound(word: str) -> Iterator[Word]:
    pieces = list(_PIECE.finditer(word))
    if len(pieces) > 1 and not word.replace("-", "").isalpha():
        # ERR_4012, err-4012 and ERR4012 are one term, but 1.23 and 12.3 are two.
        joint = "." if word[0].isdigit() else ""
        yield Word(joint.join(fold(piece[0]) for piece in pieces), 0, len(word), False)
    for piece in pieces:
        yield from _single(piece[0], piece.start())


def _pairs(run: str) -> Iterator[Word]:
    """Where no spaces mark the words, each pair of characters is a term, and so is each ideograph, but for grammar."""
    normal = unicodedata.normalize("NFKC", run)
    for at, character in enumerate(normal):
        alone = len(normal) == 1 or _IDEOGRAPH.match(character)
        for start in (at,) * bool(alone) + (at - 1,) * (at > 0):
            if not _GRAMMAR.search(term := normal[start : at + 1]):
                yield Word(term, min(start, len(run) - 1), min(at + 1, len(run)), True)


def _other_stem(word: str) -> str:
    """By the stemmer of its script's main language, if it has one."""
    whole = unicodedata.normalize("NFKC", word).lower()
    script = _SCRIPTS.fullmatch(whole) if len(word) <= _LONGEST_STEMMED else None
    return fold(_stem(whole, script.lastgroup) or word if script and script.lastgroup else word)


def _stem(word: str, language: str) -> str:
    if not hasattr(_thread, language):
        setattr(_thread, language, Stemmer.Stemmer(language))
    stem: str = getattr(_thread, language).stemWord(word)
    return stem

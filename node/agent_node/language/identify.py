"""Tells which language a text is in, by its script and its small words.

Libraries for this take longer to load than a search takes, and guess on a few words where this says that it can't tell.
"""

from collections import Counter
from functools import lru_cache
from typing import NamedTuple

import regex

from agent_node.language.english import COMMON_WORDS, STOP_WORDS
from agent_node.language.function_words import ALSO_ENGLISH, FUNCTION_WORDS, QUESTION_WORDS

ENGLISH, UNKNOWN, OTHER = "en", "", "other"

_READ = 400  # Characters.
_FEWEST_WORDS = 4  # Fewer may be a name, a title or a borrowed phrase.
_ENGLISH = STOP_WORDS | COMMON_WORDS
_SHARED = _ENGLISH | frozenset(ALSO_ENGLISH.split())
_LISTS = {language: frozenset(listed.split()) for language, listed in FUNCTION_WORDS.items()}
_FOREIGN = frozenset().union(*_LISTS.values())
_ONLY_FOREIGN, _ONLY_ENGLISH = _FOREIGN - _SHARED, _ENGLISH - _FOREIGN
# Not a part of a path, an address or an identifier.
_LATIN_WORD = regex.compile(r"(?<![\p{Latin}\d_./@\\=-])\p{Latin}++(?![\d_/@\\=(]|\.\p{Latin})")
_CONTRACTION = regex.compile(r"(?<=\p{Latin})['\u2019](?:s|t|d|m|re|ve|ll)\b")
_OTHER_SCRIPT = regex.compile(r"[[\p{L}\p{M}]--[\p{Latin}\p{Common}\p{Inherited}]]+", regex.V1)
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")
_ASKS = regex.compile(rf"[?\uff1f\u061f]|{QUESTION_WORDS}", regex.I | regex.X)
_SCRIPTS = {
    language: regex.compile(script)
    for language, script in {
        "ja": r"[\p{Hiragana}\p{Katakana}]",
        "ko": r"\p{Hangul}",
        "zh": r"\p{Han}",
        "ru": r"\p{Cyrillic}",
        "ar": r"\p{Arabic}",
        "hi": r"\p{Devanagari}",
    }.items()
}


class _Reading(NamedTuple):
    language: str
    words: float = 0  # How many may be of that language, if any surely is.
    english: int = 0  # How many are surely English.


def language_of(text: str) -> str:
    """An ISO 639-1 code, which stands for its close kin too, `OTHER` for one that has no list here, or `UNKNOWN`."""
    return _read(text[:_READ]).language


def is_foreign(text: str) -> bool:
    return language_of(text) not in (ENGLISH, UNKNOWN)


def is_wholly_foreign(text: str) -> bool:
    """Whether its writer speaks another language, and doesn't just quote it or borrow a phrase."""
    reading, opening = _read(text[:_READ]), _LATIN_WORD.match(text.lstrip())
    if opening and opening[0].lower() in _ONLY_ENGLISH:
        return False
    return is_foreign(text) and reading.words >= _FEWEST_WORDS and reading.english <= reading.words // 12


def is_foreign_question(text: str) -> bool:
    return is_wholly_foreign(text) and _ASKS.search(text[:_READ]) is not None


@lru_cache(maxsize=512)
def _read(text: str) -> _Reading:
    written = _LATIN_WORD.findall(_CONTRACTION.sub("", text) if "'" in text or "\u2019" in text else text)
    # A capital inside a sentence marks a name: Los Angeles, MIT.
    words = [word.lower() for at, word in enumerate(written) if word.islower() or not at or word == "I"]
    english = len(_ENGLISH.intersection(words))
    if not text.isascii() and (runs := _OTHER_SCRIPT.findall(text)):
        count = sum(len(run) * 0.6 if _UNSPACED.match(run) else len(run) > 1 for run in runs)
        if count > 2 * english and 4 * count >= len(words):
            script = next((name for name, each in _SCRIPTS.items() if each.search(text)), OTHER)
            return _Reading(script, count, english)
    signs = sum(word in _ONLY_FOREIGN or not word.isascii() for word in words)
    if not signs and (len(words) < 3 or "I" in written or not _ONLY_ENGLISH.isdisjoint(words)):
        return _Reading(ENGLISH if english else UNKNOWN)
    votes = Counter({language: len(listed.intersection(words)) for language, listed in _LISTS.items()})
    ((language, count),) = votes.most_common(1)
    surely_english = sum(word in _ENGLISH and word not in _LISTS[language] for word in words) + (
        "I" in written[1:]
    )
    if count > english and 12 * count >= len(set(words)) and (signs or count > 1 + bool(english)):
        is_sure = signs > 0 and count > 1
        return _Reading(language, min(len(written), len(text.split())) * is_sure, surely_english)
    if signs > 2 + 2 * english:
        return _Reading(OTHER, len(written), english)
    return _Reading(ENGLISH if (english and not signs) or surely_english else UNKNOWN)

"""Counts a text's tokens from above, without knowing which model will read it."""

import re
from functools import lru_cache
from itertools import pairwise

# Tenths of a token for a letter of ordinary text: about the most that OpenAI's and Anthropic's public tokenizers take.
_LETTERS = {
    r"\u0400-\u045f": 6,  # Cyrillic.
    r"\u00c0-\u017f\u3001\u3002\u3041-\u30fc\uff01\uff0c\uff1a\uff1f": 10,  # Accented Latin, kana and their stops.
    r"\u0386-\u03ce\u05d0-\u05ea\u0621-\u064a\u0900-\u097f": 12,  # Greek, Hebrew, Arabic and Devanagari.
    r"\u4e00-\u9fff\uac00-\ud7a3": 13,  # Ideographs and Hangul.
    r"\u0e01-\u0e4e": 17,  # Thai.
}
_JOINED = r"'(?:[stmd]|re|ve|ll)\b|[.?!]?\"\n"  # One token each.
_RUN = re.compile(rf"[A-Za-z0-9]+|{_JOINED}|[^ ]| (?![A-Za-z\"({''.join(_LETTERS)}])")
_WORD = re.compile(r"[A-Z]?[a-z]+")
# The letters that commonly follow each letter in English. Any other pair is likely to split a token.
_FOLLOWERS = {
    "a": "bcdgiklmnprstuvy", "b": "aeilouy", "c": "aehiklortu", "d": "aeiosu", "e": "acdeflmnprstvwxy",
    "f": "aefiortu", "g": "aehioru", "h": "aeiot", "i": "acdefgklmnorstv", "j": "u", "k": "ei",
    "l": "adeilopsuy", "m": "aeiopuy", "n": "acdegikost", "o": "cdflmnoprstuvw", "p": "aehiloprt", "q": "u",
    "r": "adeikmnostuy", "s": "acehiopstu", "t": "aehiorstuy", "u": "cdeglmnprst", "v": "ei", "w": "aehio",
    "x": "pt", "y": "eos", "z": "e",
}  # fmt: skip
_LONGEST_WORD, _LONGEST_KEPT = 16, 40
_TENTHS = 10  # Most ordinary words are one token and a few are more, so a word costs a little over one.


def count_tokens(text: str) -> int:
    """What is no ordinary word or letter costs a token a byte, which no byte-level tokenizer exceeds."""
    first, *rest = text.split(" ")
    is_prose = max(map(len, rest), default=0) <= _LONGEST_KEPT
    tenths = _cost_of_runs(first) + sum(map(_cost_of_kept_word if is_prose else _cost_of_word, rest))
    return max(-(-tenths // _TENTHS), -(-len(text) // 4))


def _cost_of_runs(text: str) -> int:
    return sum(map(_cost, _RUN.findall(text)))


def _cost_of_word(word: str) -> int:
    return _cost_of_runs(f" {word}")


_cost_of_kept_word = lru_cache(maxsize=16_384)(_cost_of_word)


def _cost(run: str) -> int:
    return _TENTHS * len(run.encode()) if len(run) > _LONGEST_WORD else _cost_of_short(run)


@lru_cache(maxsize=8_192)
def _cost_of_short(run: str) -> int:
    if re.fullmatch(_JOINED, run):
        return _TENTHS
    if not _WORD.fullmatch(run):
        costs = (cost for letters, cost in _LETTERS.items() if re.match(f"[{letters}]", run))
        return next(costs, _TENTHS * len(run.encode()))
    odd_pairs = sum(second not in _FOLLOWERS[first] for first, second in pairwise(run.lower()))
    rarity = max(len(run) - 6, 0) + odd_pairs * (odd_pairs + 1)
    return min(_TENTHS + rarity * (2 if run[0].isupper() else 1), _TENTHS * len(run))


def cut_to(text: str, budget: int) -> str:
    """The longest start of a text that fits."""
    budget *= _TENTHS
    for run in _RUN.finditer(text):
        if (cost := _cost(run[0])) > budget:
            return text[: run.start() + (budget // _TENTHS if len(run[0]) > _LONGEST_WORD else 0)].rstrip()
        budget -= cost
    return text

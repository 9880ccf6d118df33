"""Counts a text's tokens from above, without knowing which model will read it."""

import re
from functools import lru_cache
from itertools import pairwise

_RUN = re.compile(r"[A-Za-z0-9]+|[^ ]| (?![A-Za-z])")
_WORD = re.compile(r"[A-Z]?[a-z]+")
# The letters that commonly follow each letter in English. Any other pair is likely to split a token.
_FOLLOWERS = {
    "a": "bcdgiklmnprstuvy", "b": "aeilouy", "c": "aehiklortu", "d": "aeiosu", "e": "acdeflmnprstvwxy",
    "f": "aefiortu", "g": "aehioru", "h": "aeiot", "i": "acdefgklmnorstv", "j": "u", "k": "ei",
    "l": "adeilopsuy", "m": "aeiopuy", "n": "acdegikost", "o": "cdflmnoprstuvw", "p": "aehiloprt", "q": "u",
    "r": "adeikmnostuy", "s": "acehiopstu", "t": "aehiorstuy", "u": "cdeglmnprst", "v": "ei", "w": "aehio",
    "x": "pt", "y": "eos", "z": "e",
}  # fmt: skip
_LONGEST_WORD = 16


def count_tokens(text: str) -> int:
    """What is not an ordinary word costs a token a byte, which no byte-level tokenizer exceeds."""
    return max(sum(map(_cost, _RUN.findall(text))), -(-len(text) // 4))


def _cost(run: str) -> int:
    return len(run.encode()) if len(run) > _LONGEST_WORD else _cost_of_short(run)


@lru_cache(maxsize=8_192)
def _cost_of_short(run: str) -> int:
    if not _WORD.fullmatch(run):
        return len(run.encode())
    odd_pairs = sum(second not in _FOLLOWERS[first] for first, second in pairwise(run.lower()))
    return min(1 + len(run) // 6 + odd_pairs, len(run))


def cut_to(text: str, budget: int) -> str:
    """The longest start of a text that fits."""
    for run in _RUN.finditer(text):
        if (cost := _cost(run[0])) > budget:
            return text[: run.start() + (budget if len(run[0]) > _LONGEST_WORD else 0)].rstrip()
        budget -= cost
    return text

"""Tells whether two statements surely say the same, or surely the opposite.

Closeness is no evidence of either: in every language a sentence lies closest to its own denial. So two statements
must match word for word and in order, apart from a few English ways to open and close one.
"""

import re
import unicodedata
from typing import NamedTuple

from agent_node.language.statements import without_speaker

_LONGEST = 2_000  # A longer text repeats only its exact copy.
_PUNCTUATION = re.compile(r"[,;.!\u3002\uff01]{1,8}(?=\s|$)")
_CONTRACTIONS = [
    (re.compile(written), full)
    for written, full in (
        (r"\b(?:can't|cannot) stand\b", "hate"),
        (r"\b(?:can't|cannot)\b", "not can"),
        (r"\b(do|are)n'?t\b", r"\1 not"),
        (r"\bi'?m\b", "i am"),
        (r"\bwe're\b", "we are"),
        (r"\bthe ", ""),
    )
]
_ASIDE = r"please|actually|from now on|going forward|remember that|by way|btw|also|several users said:"
_STATEMENT = re.compile(
    rf"(?:(?:{_ASIDE}) )*(?P<self>(?:i|we) (?:am |are )?)?(?:(?:really|also|still|now|always|much|strongly) )*"
    r"(?P<denied>(?:do )?(?:not|never|no longer)(?: ever)? )?"
    r"(?:(?P<likes>(?:like|love|enjoy) )|(?P<hates>(?:hate|dislike) )"
    r"|(?P<uses>prefer (?:to use |using )?|(?(self)(?!)|use ))|(?P<avoids>avoid (?:using )?|stop using ))?"
    rf"(?P<subject>.+?)(?(likes)|(?(hates)|(?: units| system)?))(?: (?:{_ASIDE}|any ?more|thanks))*"
)
_COMPARISON = re.compile(r"(.+?) (?:(to|over)|not|instead of|rather than) (.+)")
# Whoever asks for one of a pair, and says no more, has turned the other down.
_PAIRS = (
    ("metric", "imperial"),
    ("celsius", "fahrenheit"),
    ("tabs", "spaces"),
    ("dark mode", "light mode"),
    ("british spelling", "american spelling"),
    ("british english", "american english"),
)
_RIVALS = {one: f"use: {other}" for pair in _PAIRS for one, other in (pair, pair[::-1])}


class Claim(NamedTuple):
    subject: str
    holds: bool
    displaces: str | None = None  # The subject that it turns down by name: "spaces instead of tabs".

    def repeats(self, other: "Claim") -> bool:
        return (self.subject, self.holds) == (other.subject, other.holds)

    def opposes(self, other: "Claim") -> bool:
        if self.subject == other.subject:
            return self.holds != other.holds
        return other.holds and self.displaces == other.subject


def claim(text: str, speaker: str | None = None) -> Claim:
    """A named speaker's lesson opens with that name. It neither repeats nor opposes what anyone else said."""
    if speaker is None:
        return _claim(text)
    subject, holds, displaces = _claim(without_speaker(text, speaker))
    return Claim(f"{speaker}\n{subject}", holds, displaces and f"{speaker}\n{displaces}")


def _claim(text: str) -> Claim:
    if len(text) > _LONGEST:
        return Claim(text, True)
    said = unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'")
    said = " ".join(_PUNCTUATION.sub("", said).split())
    for written, full in _CONTRACTIONS:
        said = written.sub(full, said)
    parts = _STATEMENT.fullmatch(said)
    if parts is None or (parts["denied"] and (parts["hates"] or parts["avoids"])):
        return Claim(said, True)
    subject, holds = parts["subject"], not (parts["denied"] or parts["hates"] or parts["avoids"])
    if parts["likes"] or parts["hates"]:
        return Claim(f"like: {subject}", holds)
    if not parts["uses"] and not parts["avoids"]:
        return Claim(subject, holds)
    if holds and (compared := _COMPARISON.fullmatch(subject)):
        first, ranked, second = compared.groups()
        if not ranked or parts["uses"].startswith("prefer"):
            pair = " | ".join(sorted((first, second)))
            return Claim(f"choose: {pair}", first < second, None if ranked else f"use: {second}")
    return Claim(f"use: {subject}", holds, _RIVALS.get(subject) if holds else None)

"""Finds the phrases in which languages other than English say one thing."""

import unicodedata
from collections.abc import Iterator
from functools import cached_property

import regex

from agent_node.language.identify import ENGLISH, language_of

# Between two words. Scripts without spaces have no such edge.
_SPACED = r"[\p{Latin}\p{Cyrillic}\p{Arabic}\p{Devanagari}\d]"
EDGE = rf"(?:(?<!{_SPACED})|(?!{_SPACED}))"

_OPENING = r"(?<=^\W{0,4})"
_ACCENTED = regex.compile(r"[\u00e0-\u00ff]")
_READ = 2_000  # Characters.


class Foreign:
    """Whole words, by language, between bars. `^` is the text's first word, and accents may be left out.

    All are tried on any text that is not plainly English, since a short one doesn't show its language.
    """

    def __init__(self, **by_language: str) -> None:
        self._written = "|".join(regex.sub(r"\s*\n\s*", "", each) for each in by_language.values())

    @cached_property
    def _pattern(self) -> regex.Pattern[str]:
        loose = _ACCENTED.sub(lambda x: f"(?:{x[0]}|{unicodedata.normalize('NFD', x[0])[0]})", self._written)
        opened = regex.sub(r"(?<!\[)\^", lambda _: _OPENING, loose)
        return regex.compile(f"{EDGE}(?:{opened}){EDGE}")

    def found_in(self, text: str) -> bool:
        return next(self.all_in(text), None) is not None

    def all_in(self, text: str) -> Iterator[str]:
        if language_of(text) != ENGLISH:
            plain = unicodedata.normalize("NFC", text[:_READ]).lower().replace("\u2019", "'")
            yield from (each[0] for each in self._pattern.finditer(plain.strip()))

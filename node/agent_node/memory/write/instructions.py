"""Tells a standing instruction, which would steer later runs, from a fact, whatever its stated type."""

import re
import unicodedata

from agent_node.language.orders import AIMED, LASTING, ORDER
from agent_node.memory.kinds import STANDING
from agent_node.memory.write.scanning import matches


def addresses_the_model(text: str) -> bool:
    return any(matches(AIMED, _plain(text)))


def is_standing_instruction(text: str, type: str | None = None) -> bool:
    patterns = (AIMED, LASTING) if type in ("failure", "outcome") else (AIMED, LASTING, ORDER)
    said = _plain(text)
    return type in STANDING or any(any(matches(pattern, said)) for pattern in patterns)


def _plain(text: str) -> str:
    """Undoes what would hide a word from a pattern but not from a model, letter case included."""
    text = unicodedata.normalize("NFKC", text).casefold().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    text = re.sub(r"(\W)\1+", r"\1", text)
    return re.sub(r"[^\S\n]+", " ", re.sub(r"[\u00ad\u200b-\u200f\u2060-\u2064\ufeff]", "", text))

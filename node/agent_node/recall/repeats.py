"""Tells whether a memory says again what another has said."""

from agent_node.language.cues import polarity
from agent_node.language.words import words
from agent_node.models.embedding import Floats

_SAME_MEANING = 0.9


class Gist:
    """Two texts that differ in a name, a number or a negation may disagree, however alike they sound."""

    def __init__(self, text: str, vector: Floats | None) -> None:
        found = words(text)
        self.vector = vector
        self.terms = {word.term for word in found} or {text}
        self.particulars = list(
            dict.fromkeys(word.term for word in found if not (word.plain and text[word.start].islower()))
        )
        self.polarity = polarity(text)

    def repeats(self, earlier: "Gist") -> bool:
        added = self.terms - earlier.terms
        if self.polarity != earlier.polarity or added.intersection(self.particulars):
            return False
        common = set(self.particulars) & set(earlier.particulars)
        if [each for each in self.particulars if each in common] != [
            each for each in earlier.particulars if each in common
        ]:
            return False
        if not added and 2 * len(self.terms) > len(earlier.terms):
            return True
        return bool(
            self.vector is not None
            and earlier.vector is not None
            and self.vector @ earlier.vector >= _SAME_MEANING
        )

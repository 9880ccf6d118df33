"""The part of a record that a run was given, in a form that proves that part and tells nothing of the rest.

A trace keeps only an excerpt's seal, and the excerpt is cut again from the record when a proof needs it. Its salt
comes from the record's own, so once the record is forgotten no copy is left and no guess can be tried.
"""

from collections.abc import Sequence

from msgspec import Struct

from agent_node.log.hashing import Hash, digest
from agent_node.log.packing import pack
from agent_node.log.records import SALT_BYTES
from agent_node.memory.entries import Entry, Name, Span

GAP = " ... "


class Excerpt(Struct, frozen=True, array_like=True):
    salt: Hash
    parts: tuple[str, ...]
    is_whole: bool
    pasted: bool  # Its speaker pasted some of these words, and did not say them.
    scope: Name
    name: Name | None
    source: Name | None
    key: Name | None

    @property
    def seal(self) -> bytes:
        return digest("excerpt", pack(self))

    @property
    def text(self) -> str:
        """As a block prints it."""
        return GAP.join(self.parts)


def cut(entry: Entry, spans: Sequence[Span]) -> Excerpt:
    content, words = entry.content, entry.words
    salt = digest("excerpt-salt", (entry.record.body or b"")[:SALT_BYTES], pack(spans))
    parts = tuple(" ".join(words[start:end].split()) for start, end in spans)
    is_whole = " ".join(parts).split() == words.split()
    pasted = any(start < last and first < end for start, end in spans for first, last in content.pasted)
    return Excerpt(salt, parts, is_whole, pasted, content.scope, content.name, content.source, content.key)

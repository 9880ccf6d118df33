"""Tells a document from a table, and gives each of its sections a key that the next import finds again."""

import os
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import PurePath
from typing import TextIO

from agent_node import limits
from agent_node.date_spellings import parse_date
from agent_node.errors import InvalidInput, LimitExceeded
from agent_node.files import documents
from agent_node.files.documents import Section
from agent_node.files.rows import Row, Sectioned, Survey
from agent_node.files.tables import Header
from agent_node.times import format_time

SOURCE = "file:"


def is_document(opening: str, name: str, header: Header | None) -> bool:
    """Reading it as a table would drop all that stands above the header, so only titles may stand there."""
    if name.lower().endswith((".csv", ".tsv")):
        return False
    is_named = documents.has_document_name(name)
    kinds = documents.kinds_of_block(opening)
    if header is None:
        return is_named or not {*kinds} <= {"paragraph", "code_block"}
    if is_named and not header.names_text:
        return header.titles > 0 or "table" in kinds
    if header.separator == "|" and "table" in kinds:
        titles = {"heading", "paragraph"} if header.names_text and not is_named else {"heading"}
        return kinds[-1] != "table" or not {*kinds[:-1]} <= titles
    if is_named and not name.lower().endswith(".txt"):
        return header.titles > 0
    above = documents.kinds_of_block("\n".join(opening.split("\n")[: header.titles]))
    return not {*above}.isdisjoint(("bullet_list", "ordered_list", "fence"))


def from_document(file: TextIO, name: str | None, survey: Survey) -> Iterator[Row]:
    text = file.read(limits.MESSAGE_BYTES + 1)
    if len(text) > limits.MESSAGE_BYTES:
        raise LimitExceeded(f"{name or 'The document'} is over the limit of 16 MiB. Split it into several.")
    saved = os.fstat(file.fileno()).st_mtime
    found = (
        each._replace(text=_naming(name, each), at=min(saved, time.time()))
        for each in documents.sections(text)
    )
    return from_sections(list(found), name, survey)


def _naming(name: str | None, section: Section) -> str:
    """A note's title is often its file's name alone, and a section must make sense without its file."""
    stem = PurePath(name or "").stem
    if not stem or stem.casefold() in section.title.casefold():
        return section.text
    return f"{stem} > {section.text}" if section.title else f"{stem}\n\n{section.text}"


def from_sections(sections: list[Section], name: str | None, survey: Survey) -> Iterator[Row]:
    if name is None:
        name = f"document-{_digest(repr([each.text for each in sections]))}"
        survey.notices.append(
            "The document has no name, so a later version can't replace it. Give it a `name`."
        )
    keys = survey.documents.setdefault(source := _fitted(SOURCE + name), set())
    seen = Counter[str]()
    for title, text, at in sections:
        seen[title] += 1
        key = _fitted(f"{name}#{title}" + (f"#{seen[title]}" if seen[title] > 1 else ""))
        keys.add(key)
        row = {"text": text, "key": key, "session": source, "source": source}
        with suppress(InvalidInput):
            row["at"] = format_time(parse_date(at, "at"))
        yield Row(f"{name}, under {title!r:.80}", row, Sectioned(source))


def _fitted(name: str) -> str:
    fits = len(name.encode(errors="replace")) <= limits.NAME_BYTES
    return name if fits else f"{name[: limits.NAME_BYTES // 5]}~{_digest(name)}"


def _digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:12]

"""The Markdown form: one file for each scope and type, written for review and read back with its edits."""

import json
import re
from collections.abc import Iterable, Iterator
from hashlib import sha256
from pathlib import Path, PurePosixPath
from typing import TextIO, TypeVar

import msgspec
from msgspec.structs import replace

from agent_node import limits
from agent_node.errors import InvalidInput, NodeError, newer_format
from agent_node.files.places import located, too_long
from agent_node.log.scopes import parse_scope, segments
from agent_node.values import refuse_deep

TYPES = ("constraint", "decision", "pattern")
FILE_NAMES = frozenset(f"{type}s.md" for type in TYPES)
OPENING = "<!-- agent-node "

_FORMAT = 1
_MARK = re.compile(r"(?<!\\)<!-- memory (\{[^<]*\}) -->\s*$")
_BULLET = re.compile(r"[-*+](?:\s|$)")
# What would render as HTML, a link or an image, or would not survive an editor or a terminal.
_SPECIAL = re.compile(r"[\\<\[]|&(?=#?\w+;)")
_INVISIBLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]|\A\s|\s\Z|[^\S\n](?=\n)")
_ESCAPE = re.compile(r"\\([\\<\[\]&*_])|&#(\d{1,5});")


class Heading(msgspec.Struct, frozen=True):
    """A file's first line."""

    format: int
    author: str
    scope: str
    type: str


class Mark(msgspec.Struct, frozen=True, omit_defaults=True):
    """The comment that ties an item to its memory. `was` is a digest of the text, which shows an edit."""

    id: str
    was: str
    key: str | None = None


Comment = TypeVar("Comment", Heading, Mark)


class Item(msgspec.Struct, frozen=True):
    heading: Heading
    text: str
    mark: Mark | None

    @property
    def edited(self) -> bool:
        return self.mark is None or self.mark.was != _digest(self.text)


def file_name(scope: str, type: str) -> PurePosixPath:
    return PurePosixPath(*map(_folder_name, segments(scope)), f"{type}s.md")


def _folder_name(segment: str) -> str:
    """Distinct on disks that ignore case, and never a name such as `.git` or `decisions.md`."""
    plain = re.sub(r"[^a-z0-9_-]+", "-", segment.lower())[:40]
    return plain if plain == segment else f"{plain.strip('-')}~{_digest(segment)}"


def render(author: str, scope: str, type: str, memories: Iterable[tuple[str, str | None, str]]) -> str:
    """Each memory is an id, a key and a text."""
    parts = [
        _comment("agent-node", Heading(_FORMAT, author, scope, type)),
        f"# {type.title()}s in {_escaped(scope)}",
    ]
    for id, key, text in memories:
        item = f"{_escaped(text)}\n{_comment('memory', Mark(id, _digest(text), key))}"
        parts.append("- " + re.sub(r"\n(?!\n)", "\n  ", item))
    return "\n\n".join(parts) + "\n"


def exported_files(folder: Path) -> Iterator[tuple[Path, Heading]]:
    """The files of an export, among whatever else the folder holds."""
    for path in sorted(folder.rglob("*.md")):
        hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if not hidden and path.is_file() and not path.is_symlink():
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                line = file.read(16 * limits.KIB).lstrip().partition("\n")[0].strip()
            if line.startswith(OPENING):
                try:
                    yield path, _heading(line)
                except NodeError as error:
                    raise located(error, str(path)) from None


def read_items(file: TextIO, name: str = "") -> Iterator[tuple[str, Item]]:
    """Read one file, or several that were joined."""
    heading = None
    for where, block in _blocks(file, name):
        try:
            if block.startswith(OPENING):
                heading = _heading(block)
            elif heading and _BULLET.match(block):
                yield where, _item(heading, block[2:])
            elif not block.startswith("#"):
                raise InvalidInput(
                    f"The line {block!r:.60} is not in an item. Start a memory with '- ', and indent its "
                    "further lines by two spaces."
                )
        except NodeError as error:
            raise located(error, where) from None


def _blocks(file: TextIO, name: str) -> Iterator[tuple[str, str]]:
    """Each unindented line with the lines that continue it, and where it starts."""
    where, number, length = "", 0, 0
    lines: list[str] = []
    while line := file.readline(limits.MESSAGE_BYTES + 1):
        number += 1
        in_item = bool(lines) and _BULLET.match(lines[0]) is not None
        if not line.strip():
            lines += [""] * in_item
        elif in_item and (line[0] in " \t" or (lines[-1] and _continues(line))):
            lines.append(re.sub(r"^(  ?|\t)", "", line).rstrip())
        else:
            if lines:
                yield where, "\n".join(lines)
            where, lines, length = f"{name} line {number}".lstrip(), [line.strip()], 0
        length += len(line)
        if length > limits.MESSAGE_BYTES:
            raise located(too_long(), where)
    if lines:
        yield where, "\n".join(lines)


def _continues(line: str) -> bool:
    """Markdown lets a paragraph go on without its indent."""
    return not (_BULLET.match(line) or line.startswith(("#", OPENING)))


def _heading(line: str) -> Heading:
    heading = _decode(line.removeprefix(OPENING).removesuffix("-->"), Heading)
    if heading.format != _FORMAT:
        raise InvalidInput(newer_format("Markdown export", heading.format, _FORMAT))
    return replace(heading, scope=parse_scope(heading.scope))


def _item(heading: Heading, body: str) -> Item:
    found = _MARK.search(body)
    text = body[: found.start()] if found else body
    if re.search(r"(?<!\\)<!-- memory", text):
        raise InvalidInput(
            "The `<!-- memory -->` comment is damaged or not last. Keep one, at the item's end."
        )
    text = _ESCAPE.sub(lambda escape: escape[1] or chr(int(escape[2])), text.strip())
    return Item(heading, text, _decode(found[1], Mark) if found else None)


def _decode(text: str, kind: type[Comment]) -> Comment:
    refuse_deep(text, "the comment")
    try:
        return msgspec.json.decode(text, type=kind)
    except msgspec.DecodeError as error:
        raise InvalidInput(f"The comment was changed ({error}). Put it back as it was exported.") from None


def _comment(label: str, fields: Heading | Mark) -> str:
    text = json.dumps(msgspec.to_builtins(fields))
    return "<!-- {} {} -->".format(label, text.replace("<", "\\u003c").replace(">", "\\u003e"))


def _escaped(text: str) -> str:
    return _INVISIBLE.sub(lambda found: f"&#{ord(found[0])};", _SPECIAL.sub(r"\\\g<0>", text))


def _digest(text: str) -> str:
    return sha256(text.encode(errors="surrogatepass")).hexdigest()[:12]

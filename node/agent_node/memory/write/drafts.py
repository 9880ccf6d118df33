"""A memory as a caller gives it, checked before any transaction begins."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any, NamedTuple

from agent_node import limits, times
from agent_node.calls import about
from agent_node.errors import InvalidInput
from agent_node.log import scopes
from agent_node.log.records import Kind, make_record
from agent_node.memory.entries import Content, Entry, encode_json, holds_memories
from agent_node.memory.lifecycle.anchors import pin_anchor
from agent_node.values import as_list, check_name


class Draft(NamedTuple):
    """What is None was not given, so it is inherited and takes no part in finding a duplicate."""

    content: Content
    value: Any = None
    metadata: dict[str, Any] | None = None
    confidence: float | None = None
    ttl: int | None = None
    expiry: int | None = None
    derived_from: tuple[str, ...] = ()
    replaces: tuple[str, ...] = ()
    barred: frozenset[str] = frozenset()  # Types that the write policy refuses.
    held: frozenset[str] = frozenset()  # Types that it makes wait for approval.
    trusted: frozenset[str] = frozenset()  # Sources that it trusts.
    sees_versions: bool = False  # Whether a tool's version in it makes memories stale, in every scope.
    composed: bool = False  # See `composed`.

    def expiry_at(self, now: int) -> int:
        return self.expiry or (now + self.ttl if self.ttl else 0)


def composed(content: Content, expiry: int, replaces: Iterable[Entry] = ()) -> Draft:
    """For a writer that has already compared its content with what is held, as a merge or a lesson has.

    It inherits nothing, is never a duplicate, and supersedes only what it names.
    """
    ids = tuple(each.record.id.hex() for each in replaces)
    return Draft(content, expiry=expiry, replaces=ids, composed=True)


def new_scope(text: str) -> str:
    """Refuses a name that only looks like another. Reading and forgetting take any, since older stores hold them."""
    if notice := scopes.look_alike_notice(text):
        raise InvalidInput(notice)
    return scopes.parse_scope(text)


def writable_scope(text: str) -> str:
    scope = new_scope(text)
    if not holds_memories(scopes.scope_digests(scope)):
        raise InvalidInput(f"{scope} is the node's own: of the dot scopes, only /.public takes memories.")
    return scope


@lru_cache(maxsize=1024)
def _scope_argument(text: str) -> str:
    with about("scope"):
        return writable_scope(text)


def _lifetime(ttl: str | float | timedelta | None) -> tuple[int | None, int | None]:
    """A duration, or the time at which it ends."""
    if isinstance(ttl, str) and ttl.count("-") >= 2:
        return None, max(times.parse_time(ttl, "`ttl`"), 1)
    return None if ttl is None else times.parse_duration(ttl, "`ttl`"), None


def draft(
    text: str | None = None,
    *,
    scope: str = "/",
    key: str | None = None,
    value: Any = None,
    type: str | None = None,
    session: str | None = None,
    at: str | datetime | None = None,
    ttl: str | float | timedelta | None = None,
    metadata: dict[str, Any] | None = None,
    source: str | None = None,
    derived_from: str | list[str] | None = None,
    confidence: float | None = None,
    decay: str | None = None,
    anchor: str | None = None,
    propose: bool = False,
    replaces: str | list[str] | None = None,
) -> Draft:
    """From the arguments of `remember`, whose types the door has checked."""
    if value is None and not (text and text.strip()):
        raise InvalidInput(
            "A memory needs `text` or a `value`. Give at least one.",
            argument="text",
            reason="Write what to remember.",
        )
    for name, given in (("key", key), ("session", session), ("source", source), ("anchor", anchor)):
        if given is not None:
            check_name(given, name)
    content = Content(
        scope=_scope_argument(scope),
        text=text or "",
        value=encode_json(value),
        key=key,
        type=type,
        session=session,
        at=None if at is None else min(max(times.parse_time(at, "`at`"), times.EARLIEST), times.LATEST),
        metadata=encode_json(metadata or None),
        source=source,
        confidence=1.0 if confidence is None else float(confidence),
        decay=decay,
        anchor=None if anchor is None else str(pin_anchor(anchor)),
        proposed=propose,
    )
    if 8 * (len(content.text) + len(content.value or "") + len(content.metadata or "")) > limits.RECORD_BYTES:
        make_record(Kind.MEMORY, content, 0)  # Refuses one that is too large, before an import writes any.
    links = tuple(as_list(derived_from)), tuple(as_list(replaces))
    return Draft(content, value, metadata, confidence, *_lifetime(ttl), *links)

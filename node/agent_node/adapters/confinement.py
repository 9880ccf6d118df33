"""Which scopes an adapter may read and write, given its own scope and the end user."""

import re
import unicodedata
from hashlib import sha256
from typing import TYPE_CHECKING, TypeAlias, TypedDict
from urllib.parse import quote

from agent_node.errors import InvalidInput, Refused
from agent_node.log.scopes import covers, is_dot_scope, parse_scope, scope_digests, user_scope

if TYPE_CHECKING:
    from agent_node import Client, Node

AnyNode: TypeAlias = "Node | Client"

USERS = "/users"

_SEGMENT_BYTES = 160
_SPECIAL = re.compile(r"[/%=\x00-\x1f\x7f-\x9f\ud800-\udfff]|^\.")


class Reading(TypedDict):
    """Arguments of `recall`, `list`, `context` and `resolve`."""

    scope: list[str]
    exclude: list[str]


def is_within(scope: str, outer: str) -> bool:
    return covers(scope_digests(outer), scope_digests(scope))


def joined(outer: str, inner: str) -> str:
    return parse_scope(outer.rstrip("/") + "/" + inner.removeprefix("/"))


def segment(name: str) -> str:
    """Any name as one level of a scope. No two names share one, and none begins with `=` unless it is hashed."""
    raw = name.encode(errors="surrogatepass")
    if unicodedata.is_normalized("NFC", name):
        escaped = _SPECIAL.sub(lambda found: "".join(map("%{:02X}".format, _bytes(found[0]))), name)
    else:
        escaped = quote(raw, safe="").replace(".", "%2E")
    fits = 0 < len(escaped.encode()) <= _SEGMENT_BYTES and unicodedata.is_normalized("NFC", escaped)
    return escaped if fits else "=" + sha256(raw).hexdigest()


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def adapter_scope(text: str) -> str:
    scope = parse_scope(text)
    if scope == USERS or is_dot_scope(scope):
        raise InvalidInput(
            f"An adapter can't work in {scope}. Give a scope such as /sales, and choose a user."
        )
    return scope


class Confinement:
    """An end user has a copy of the adapter's scope below their own, takes every write, and reads both."""

    def __init__(self, scope: str, user: str | None = None) -> None:
        self.common = self.own = adapter_scope(scope)
        if user is not None and not is_within(self.common, user_scope(user)):
            if is_within(self.common, USERS):
                raise Refused("This adapter's scope is another end user's. Give one outside /users.")
            self.own = joined(user_scope(user), self.common)

    def reading(self, asked: str | None = None) -> Reading:
        inner = self._inner(asked)
        scopes = [joined(self.own, inner), joined(self.common, inner)]
        return Reading(scope=[each for each in dict.fromkeys(scopes) if self.reads(each)], exclude=[USERS])

    def writing(self, asked: str | None = None) -> str:
        return joined(self.own, self._inner(asked))

    def reads(self, scope: str) -> bool:
        return _holds(self.own, scope) or _holds(self.common, scope)

    def writes(self, scope: str) -> bool:
        return _holds(self.own, scope)

    def _inner(self, asked: str | None) -> str:
        """What was asked for, from the adapter's scope down. Without a leading slash it is that already."""
        if not asked:
            return "/"
        wanted = parse_scope(asked) if asked.startswith("/") else joined(self.common, asked)
        for outer in (self.own, self.common):
            if _holds(outer, wanted):
                return wanted.removeprefix(outer.rstrip("/")) or "/"
        raise Refused(
            f"The scope {wanted!r:.80} is out of reach. Leave `scope` out, or give one in {self.common} that is "
            f"neither a dot scope nor under {USERS}.",
            code="out_of_scope",
        )


def _holds(outer: str, scope: str) -> bool:
    return is_within(scope, outer) and (outer != "/" or not is_within(scope, USERS))

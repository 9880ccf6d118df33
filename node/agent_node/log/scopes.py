"""Scope names, and the chains of digests that stand for them in logs and grants."""

import re
import unicodedata
from contextlib import suppress
from functools import lru_cache
from hashlib import sha256
from typing import Annotated
from urllib.parse import quote, unquote

from msgspec import Meta

from agent_node import limits
from agent_node.errors import InvalidInput, LimitExceeded
from agent_node.log.hashing import Hash, digest

Digests = Annotated[tuple[Hash, ...], Meta(min_length=1, max_length=limits.SCOPE_LEVELS + 1)]

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_USER_SEGMENT_BYTES = 256
_HASHED_USER = re.compile("=[0-9a-f]{64}")


@lru_cache(maxsize=1024)
def parse_scope(text: str) -> str:
    """Return the one spelling of a scope: a path, in which an end user's id is written as `user_scope` does."""
    return parse_path(with_one_user_spelling(parse_path(text)))


@lru_cache(maxsize=1024)
def parse_path(text: str) -> str:
    """NFC, with a leading slash and no trailing one. A record may name its scope by any such path."""
    if len(text) > 4 * limits.NAME_BYTES:
        raise _too_long()
    if not text or _UNPRINTABLE.search(text):
        raise InvalidInput(
            f"The scope {text!r:.80} is empty, or holds a control character or a lone surrogate. "
            "Write a path such as /sales/acme."
        )
    scope = "/" + unicodedata.normalize("NFC", text).removeprefix("/").removesuffix("/")
    if len(scope.encode()) > limits.NAME_BYTES:
        raise _too_long()
    if text == "//" or {"", ".", ".."} & set(segments(scope)):
        raise InvalidInput(
            f"The scope {text!r:.80} has an empty, '.' or '..' segment. Write a path such as /sales/acme."
        )
    if len(segments(scope)) > limits.SCOPE_LEVELS:
        raise LimitExceeded(f"A scope has at most {limits.SCOPE_LEVELS} levels. Use a shallower one.")
    return scope


def look_alike_notice(*texts: str) -> str | None:
    """Names the first of these scopes that only looks like another."""
    for text in texts:
        parts = segments(parse_path(text))
        if any(part != part.strip() for part in parts):
            meant = "/" + "/".join(filter(None, map(str.strip, parts)))
            return f"The scope {text!r:.80} has a space at the start or end of a segment. Did you mean {meant:.80}?"
    return None


def _too_long() -> LimitExceeded:
    return LimitExceeded(f"A scope has at most {limits.NAME_BYTES:,} bytes. Use a shorter one.")


def segments(scope: str) -> list[str]:
    return [] if scope == "/" else scope[1:].split("/")


def is_dot_scope(scope: str) -> bool:
    return scope.startswith("/.")


@lru_cache(maxsize=4096)
def scope_digests(scope: str) -> Digests:
    chain = [digest("dot-root" if is_dot_scope(scope) else "scope-root")]
    for segment in segments(scope):
        chain.append(digest("scope", chain[-1], segment.encode()))
    return tuple(chain)


def covers(outer: Digests, inner: Digests) -> bool:
    """Whether `inner` is `outer` or lies below it."""
    return inner[: len(outer)] == outer


def user_scope(user: str) -> str:
    """Where an end user's memory lives. Only Unicode's forms of one id share a scope, and none lies below another's."""
    if not user or re.search("[\ud800-\udfff]", user):
        raise InvalidInput("A user id can't be empty or hold a lone surrogate. Give another.")
    user = unicodedata.normalize("NFC", user)
    escaped = quote(user, safe="@") if user.strip(".") else user.replace(".", "%2E")
    if len(escaped) > _USER_SEGMENT_BYTES:
        escaped = "=" + sha256(user.encode()).hexdigest()  # quote() never leaves an equals sign.
    return f"/users/{escaped}"


@lru_cache(maxsize=1024)
def with_one_user_spelling(path: str) -> str:
    """So that `/users/a|1`, `/users/a%7c1` and the user `a|1` are one person."""
    if not path.startswith("/users/"):
        return path
    user, slash, below = path.removeprefix("/users/").partition("/")
    if _HASHED_USER.fullmatch(user):
        return path
    with suppress(UnicodeError):  # Then its percent signs are part of the id.
        user = unquote(user, errors="strict")
    return user_scope(user) + slash + below


def with_scope(address: str) -> str:
    """Where an author keeps its interactions with one wallet, and its receipts for them."""
    return f"/.with/{address}"


ROOT = scope_digests("/")
USERS = scope_digests("/users")
ACCESS = scope_digests("/.access")
NODE = scope_digests("/.node")
PUBLIC = scope_digests("/.public")
SECRET = scope_digests("/.secret")
WITH = scope_digests("/.with")
TURNS = scope_digests("/.turns")


@lru_cache(maxsize=1024)
def with_digests(address: str) -> Digests:
    return scope_digests(with_scope(address))


def turns_of(scope: Digests) -> Digests:
    """Where an ordinary scope's conversation turns are logged: below a dot scope, which no grant reaches."""
    return TURNS + scope[1:]


def subject_of(logged_in: Digests) -> Digests:
    """The scope that a log's records belong to. It is the log's own, unless that holds turns."""
    return ROOT + logged_in[len(TURNS) :] if covers(TURNS, logged_in) else logged_in

"""Who said a memory, which its `source` tells, and the rule of authority that follows from that.

Less trusted text never replaces more trusted text without review. From most to least trusted: the owner, a user,
a model, and then tools and web pages alike.
"""

from typing import Literal

Voice = Literal["owner", "user", "model", "tool", "web"]

_VOICES: dict[str, Voice] = {
    **dict.fromkeys(("user", "transcript"), "user"),
    **dict.fromkeys(("model", "assistant", "agent", "llm"), "model"),
    **dict.fromkeys(("tool", "mcp"), "tool"),
    **dict.fromkeys(("web", "http", "https"), "web"),
}
UNTRUSTED = frozenset({"model", "tool", "web"})
_RANKS: dict[Voice, int] = {"owner": 3, "user": 2, "model": 1, "tool": 0, "web": 0}


def name_of(source: str | None) -> str:
    """The part before the first colon, as in `tool:search`."""
    return (source or "").partition(":")[0].strip().lower()


def voice(source: str | None) -> Voice:
    return _VOICES.get(name_of(source), "owner") if source else "owner"


def capped(source: str | None, cap: str | None) -> str | None:
    """A token may name any source that is no more trusted than its own."""
    if cap is None or voice(source) == voice(cap) or rank(source) < rank(cap):
        return source
    return cap


def is_trusted(source: str | None, trusted: frozenset[str]) -> bool:
    """`trusted` is the policy's list, which names whole origins (`model`) or single sources (`tool:jira`)."""
    return voice(source) not in UNTRUSTED or not trusted.isdisjoint((voice(source), (source or "").lower()))


def rank(source: str | None, trusted: frozenset[str] = frozenset(), *, approved: bool = False) -> int:
    """What the policy trusts, or the owner has approved, counts as a user's word."""
    own = _RANKS[voice(source)]
    return max(own, _RANKS["user"]) if approved or is_trusted(source, trusted) else own

"""Reads from a memory's `source` who said it, which decides how far the write policy trusts it."""

from typing import Literal

Voice = Literal["owner", "user", "model", "tool", "web"]

_VOICES: dict[str, Voice] = {
    **dict.fromkeys(("user", "transcript"), "user"),
    **dict.fromkeys(("model", "assistant", "agent", "llm"), "model"),
    **dict.fromkeys(("tool", "mcp"), "tool"),
    **dict.fromkeys(("web", "http", "https"), "web"),
}
UNTRUSTED = frozenset({"model", "tool", "web"})


def voice(source: str | None) -> Voice:
    """By the part before the first colon, as in `tool:search`."""
    return _VOICES.get(source.partition(":")[0].strip().lower(), "owner") if source else "owner"

"""What OpenAI's two protocols share: how a request names its user, and where its cache ends."""

import re
from collections.abc import Mapping
from typing import Any, ClassVar

from msgspec import Struct

from agent_node.sidecar.proxy.protocols.request import Json, Named, Request, edited, last_part, parse, string

_GPT = re.compile(r"(?:openai/)?gpt-(\d{1,2})(?:\.(\d{1,2}))?(?![\w.])")
_FIRST_WITH_BREAKPOINTS = (5, 6)
_AZURES_NAME_FOR_3_5 = 35


class _CodexTurn(Struct):
    """It has other values for a title, a compaction and the like."""

    request_kind: str = "turn"
    thread_source: str = "user"


class OpenAIRequest(Request):
    text_type: ClassVar[str]
    _is_marked = False

    def read_names(self, headers: Mapping[str, str]) -> Named:
        """Not by `prompt_cache_key`: some clients give all users one, and some give each run its own."""
        users = (self.value(name, str | int) for name in ("user", "safety_identifier"))
        codex = self.value("client_metadata", Json) or {}
        turn = parse((string(codex.get("x-codex-turn-metadata")) or "{}").encode(), _CodexTurn)
        return Named(
            user=next((str(each) for each in users if each is not None), None),
            session=string(codex.get("thread_id")),
            is_a_programs="x-openai-subagent" in headers or turn != _CodexTurn(),
            is_coding_agent="x-codex-turn-metadata" in codex,
        )

    def mark_cache(self, fields: Json, items: list[Any], *, has_block: bool) -> bool:
        """These models cache only up to a breakpoint, and their own would lie after the block.

        Every message of the user gets one in every request, since a prefix is looked up only where there is one.
        """
        if self._caches_at_its_own_breakpoint():
            for place in self.places:
                part = last_part(edited(items, place), self.text_type)
                part.setdefault("prompt_cache_breakpoint", {"mode": "explicit"})
            self._is_marked = True
        return self._is_marked

    def _caches_at_its_own_breakpoint(self) -> bool:
        if isinstance(options := self.value("prompt_cache_options", object), dict):
            return options.get("mode") != "explicit"  # Then the client has chosen all that is cached.
        if not (model := _GPT.match(string(self.value("model", object)) or "")):
            return False
        return _FIRST_WITH_BREAKPOINTS <= (int(model[1]), int(model[2] or 0)) < (_AZURES_NAME_FOR_3_5,)

    def fallback(self, blocks: Mapping[int, str]) -> bytes | None:
        """A gateway may serve such a model, and know no breakpoints."""
        return self.with_blocks(blocks, marked=False) if self._is_marked else None

    def extended(self, content: str | list[Any], block: str) -> str | list[Any]:
        if isinstance(content, str):  # Some servers' templates take nothing else.
            return f"{content}\n\n{block}"
        return [*content, {"type": self.text_type, "text": block}]

"""Anthropic's Messages API."""

import re
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import msgspec
from msgspec.structs import replace

from agent_node.learn.authorship import piped_after, said_in_answer, said_on_rejecting
from agent_node.learn.exchanges import Message
from agent_node.sidecar.proxy.protocols.request import (
    Json,
    Named,
    Reply,
    Request,
    edited,
    last_part,
    objects,
    string,
    text_of,
    tool_call,
)

# Claude Code's `user_id` is JSON, and was this before.
_EARLIER_CLAUDE_CODE = re.compile(r"user_([0-9a-f]{64})_account_[0-9a-f-]*_session_([0-9a-f-]{36})")
_MARK = "cache_control"


class _Metadata(msgspec.Struct):
    user_id: str | None = None


class _ClaudeCode(msgspec.Struct):
    device_id: str
    session_id: str | None = None


class _Thread(msgspec.Struct):
    previous_message_id: str | None = None


class AnthropicMessages(Request):
    _streamed_calls: Sequence[Json] = ()  # The call whose arguments are arriving, if the part is one.

    def __init__(self, body: bytes, headers: Mapping[str, str]) -> None:
        self._put_to_the_user: dict[str | None, object] = {}  # The arguments of those calls, by their ids.
        super().__init__(body, headers)

    def read_names(self, headers: Mapping[str, str]) -> Named:
        user = (self.value("metadata", _Metadata) or _Metadata()).user_id
        is_a_programs = (
            "x-claude-code-agent-id" in headers
            or headers.get("x-claude-code-request-class") == "auxiliary"
            # It sends that header only if told to. Its side calls, as for a title, have no tools and no cache.
            or (
                not (self.value("tools", list[msgspec.Raw]) or _MARK.encode() in self.body)
                and b"x-anthropic-billing-header" in bytes(self.fields.get("system", b""))
            )
        )
        if found := _EARLIER_CLAUDE_CODE.fullmatch(user or ""):
            return Named(None, found[2], found[1], is_a_programs, is_coding_agent=True)
        with suppress(msgspec.DecodeError, RecursionError):
            client = msgspec.json.decode(user or "", type=_ClaudeCode)
            return Named(None, client.session_id, client.device_id, is_a_programs, is_coding_agent=True)
        return Named(user)

    @cached_property
    def _may_be_piped(self) -> bool:
        return b"cc_entrypoint=sdk-cli" in bytes(self.fields.get("system", b""))

    def read_links(self) -> list[str]:
        return list(filter(None, [(self.value("thread", _Thread) or _Thread()).previous_message_id]))

    def is_held(self) -> bool:
        return self.value("thread", _Thread) is not None

    def read_item(self, item: Json) -> list[Message]:
        """Tools' results come in a message with the user's role."""
        role, content = item.get("role"), item.get("content")
        if role not in ("user", "assistant"):
            return []
        results = [
            Message(
                "tool",
                text_of(each.get("content")),
                [],
                each.get("tool_use_id"),
                each.get("is_error") is True,
            )
            for each in _parts(content, "tool_result")
        ]
        said = Message(role, text_of(content), _calls(content))
        if role == "user" and self._may_be_piped:
            texts = (string(each.get("text")) for each in [{"text": content}, *_parts(content, "text")])
            untagged = [each for each in texts if each and not each.startswith("<")]
            said.pasted = piped_after(untagged[-1]) if untagged else ""
        for result in (each for each in results if each.is_error and self.named.is_coding_agent):
            if (typed := said_on_rejecting(result.content)) not in said.content:  # Later versions repeat it.
                said.content = f"{typed}\n{said.content}"
        if self.named.is_coding_agent:
            calls = (each for each in _parts(content, "tool_use") if each.get("name") == "AskUserQuestion")
            self._put_to_the_user |= {string(each.get("id")): each.get("input") for each in calls}
            results = [each for result in results for each in self._with_answers(result)]
        return results if results and not said.content else [*results, said]

    def _with_answers(self, result: Message) -> list[Message]:
        """The user's words are then no longer the tool's too."""
        asked = self._put_to_the_user.get(string(result.tool_call_id))
        pairs = said_in_answer(asked, result.content) if asked and not result.is_error else []
        spoken = [Message(*each) for pair in pairs for each in zip(("assistant", "user"), pair, strict=True)]
        return [replace(result, content=""), *spoken] if spoken else [result]

    def bound_question(self) -> int | None:
        """The API refuses a thinking block if anything before it has changed."""
        for place in reversed(range(self.places[0] if self.places else len(self.items), len(self.items))):
            if b'thinking"' in (raw := bytes(self.items[place])):
                content = msgspec.json.decode(raw).get("content")
                if any(map(_is_thinking, objects(content))):
                    return max(bisect_left(self.places, place) - 1, 0)
        return None

    def fallback(self, blocks: Mapping[int, str]) -> bytes | None:
        """For when earlier blocks are lost or forgotten. Only the turn that is under way needs its thinking."""
        if len(self.places) < 2 or self.bound_question() is None:
            return None
        fields = msgspec.json.decode(self.with_blocks(blocks))
        for message in fields["messages"][: self.places[-1]]:
            if kept := [part for part in objects(message.get("content")) if not _is_thinking(part)]:
                message["content"] = kept
        return msgspec.json.encode(fields)

    def mark_cache(self, fields: Json, items: list[Any], *, has_block: bool) -> bool:
        """Automatic caching marks the last part, and Claude Code a system message after the user's.

        In a conversation with thinking the next turn holds the block too, so it may as well be cached.
        """
        if not has_block or self.sent.steps or self.is_held() or self.bound_question() is not None:
            return False
        later = (edited(items, place) for place in range(self.places[-1] + 1, len(items)))
        marked = [
            each
            for each in (*(part for item in later for part in objects(item.get("content"))), fields)
            if each.get(_MARK)
        ]
        if marked:
            last_part(edited(items, self.places[-1]), "text").setdefault(_MARK, marked[0][_MARK])
        for each in marked:
            del each[_MARK]
        return bool(marked)

    def extended(self, content: str | list[Any], block: str) -> str | list[Any]:
        parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
        return [*parts, {"type": "text", "text": block}]

    def read_reply(self, document: Json, reply: Reply) -> None:
        match document:
            case {"type": "message", "content": content}:
                reply.id, reply.tool_calls = string(document.get("id")), _calls(content)
                reply.is_paused = document.get("stop_reason") == "pause_turn"
                reply.parts.append(text_of(content))
            case {"type": "message_start", "message": {"id": id}}:
                reply.id = string(id)
            case {"type": "content_block_start", "content_block": part}:
                self._streamed_calls = _calls([part])
                reply.tool_calls += self._streamed_calls
            case {"type": "content_block_delta", "delta": {"text": str() as text}}:
                reply.parts.append(text)
            case {"type": "content_block_delta", "delta": {"partial_json": str() as text}} if text:
                for call in self._streamed_calls:
                    call["function"]["arguments"] = call["function"]["arguments"].removeprefix("{}") + text
            case {"type": "message_delta", "delta": {"stop_reason": reason}}:
                reply.is_paused = reason == "pause_turn"
            case {"type": "message_stop"}:
                reply.has_ended = True


def _is_thinking(part: Json) -> bool:
    return part.get("type") in ("thinking", "redacted_thinking")


def _parts(content: object, kind: str) -> list[Json]:
    return [part for part in objects(content) if part.get("type") == kind]


def _calls(content: object) -> list[Json]:
    return [
        tool_call(each.get("id"), each.get("name"), each.get("input")) for each in _parts(content, "tool_use")
    ]

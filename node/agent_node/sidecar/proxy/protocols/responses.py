"""OpenAI's Responses API, in which the provider may hold the conversation so far."""

import msgspec
from msgspec import Raw

from agent_node.learn.exchanges import Message
from agent_node.sidecar.proxy.protocols.openai_request import OpenAIRequest
from agent_node.sidecar.proxy.protocols.request import Json, Reply, objects, string, text_of, tool_call

# The tools that the client runs. The provider's own, such as web search, need no further request.
_CALLS = (
    "function_call",
    "custom_tool_call",
    "computer_call",
    "local_shell_call",
    "shell_call",
    "apply_patch_call",
)
_RESULTS = tuple(f"{each}_output" for each in _CALLS)
_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")


class Responses(OpenAIRequest):
    items_field = "input"
    text_type = "input_text"

    def is_held(self) -> bool:
        return True

    def read_items(self) -> list[Raw]:
        given = self.value("input", str | list[Raw]) or []
        if isinstance(given, str):
            return [Raw(msgspec.json.encode({"role": "user", "content": given}))]
        return given

    def read_links(self) -> list[str]:
        conversation = self.value("conversation", str | dict[str, str])
        if isinstance(conversation, dict):
            conversation = conversation.get("id")
        return [each for each in (self.value("previous_response_id", str), conversation) if each]

    def read_item(self, item: Json) -> list[Message]:
        kind, id = item.get("type"), item.get("call_id")
        if kind in _CALLS:
            arguments = item.get("arguments") or item.get("input") or item.get("action")
            return [Message("assistant", "", [tool_call(id, item.get("name", kind), arguments)])]
        if kind in _RESULTS:
            output = item.get("output")
            return [Message("tool", "" if isinstance(output, dict) else text_of(output), tool_call_id=id)]
        if item.get("role") in ("user", "assistant"):
            return [Message(item["role"], text_of(item.get("content")))]
        if kind in ("item_reference", None) and "role" not in item:  # Its type may be left out.
            return [Message("assistant", "", refers_to=string(item.get("id")))]
        return []

    def read_reply(self, document: Json, reply: Reply) -> None:
        match document:
            case {"type": "response.output_text.delta", "delta": str() as text}:
                reply.parts.append(text)
            case {
                "type": "response.output_item.done",
                "item": dict() as item,
            }:  # The last event may omit them.
                reply.tool_calls += [call for each in self.read_item(item) for call in each.tool_calls]
            case {"type": kind, "response": dict() as response}:
                self.read_reply(response, reply)
                reply.has_ended = kind in _LAST_EVENTS
            case {"id": id}:
                output = list(objects(document.get("output")))
                reply.id, reply.items = string(id), [each["id"] for each in output if string(each.get("id"))]
                is_unfinished = document.get("status") in ("queued", "in_progress")
                reply.is_pending = is_unfinished and self.value("background", object) is True
                if said := [each for item in output for each in self.read_item(item)]:
                    reply.parts = [f"{each.content}\n" for each in said if each.content]
                    reply.tool_calls = [call for each in said for call in each.tool_calls]

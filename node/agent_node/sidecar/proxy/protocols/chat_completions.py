"""OpenAI's Chat Completions, which most other servers speak too."""

from agent_node.learn.exchanges import Message
from agent_node.sidecar.proxy.protocols.openai_request import OpenAIRequest
from agent_node.sidecar.proxy.protocols.request import Json, Reply, objects, string, text_of


class ChatCompletions(OpenAIRequest):
    text_type = "text"

    def read_item(self, item: Json) -> list[Message]:
        role = item.get("role")
        if role in ("user", "assistant"):
            return [Message(role, text_of(item.get("content")), _calls(item), name=string(item.get("name")))]
        if role in ("tool", "function"):
            return [Message("tool", text_of(item.get("content")), tool_call_id=item.get("tool_call_id"))]
        return []

    def read_reply(self, document: Json, reply: Reply) -> None:
        reply.id = reply.id or string(document.get("id"))
        for choice in objects(document.get("choices")):
            said = choice.get("message") or choice.get("delta") or {}
            if choice.get("index") or not isinstance(said, dict):
                continue
            content = said.get("content")
            reply.parts.append(content if isinstance(content, str) else text_of(content))
            reply.tool_calls += _calls(said)
            reply.has_ended |= bool(choice.get("finish_reason"))


def _calls(message: Json) -> list[Json]:
    if "tool_calls" not in message and "function_call" not in message:
        return []
    return [*objects(message.get("tool_calls")), *objects([message.get("function_call")])]

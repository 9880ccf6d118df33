"""The model APIs that the proxy can read, and which of them a path belongs to."""

import re

from agent_node.sidecar.proxy.protocols.anthropic_messages import AnthropicMessages
from agent_node.sidecar.proxy.protocols.chat_completions import ChatCompletions
from agent_node.sidecar.proxy.protocols.request import Request
from agent_node.sidecar.proxy.protocols.responses import Responses

_PROTOCOLS: list[tuple[str, type[Request]]] = [
    (r".*/chat/completions", ChatCompletions),
    (r".*/responses", Responses),
    (r"(?!.*/threads/).*/messages", AnthropicMessages),
]
_OTHER_MODEL_CALL = re.compile(
    r".*(/completions|/batches|/realtime|/responses|/runs|/api/chat|/api/generate|/converse(?:-stream)?"
    r"|:(?:streamG|g)enerateContent)"
)


def protocol_of(path: str) -> type[Request] | None:
    return next((each for pattern, each in _PROTOCOLS if re.fullmatch(pattern, path.rstrip("/"))), None)


def fetched_reply(path: str) -> str | None:
    """The id in the path at which a client fetches a reply that was written in the background."""
    found = re.fullmatch(r".*/responses/([^/]+)", path.rstrip("/"))
    return found[1] if found else None


def other_model_call(path: str) -> str | None:
    """The name of a route that asks a model. It holds no part of the path that the caller chose."""
    found = _OTHER_MODEL_CALL.fullmatch(path.rstrip("/"))
    return found[1] if found else None

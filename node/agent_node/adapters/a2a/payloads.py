"""Reads an A2A payload as the extension does: its envelope, its digest, and the messages and artifacts in it."""

from collections.abc import Iterator, Sequence
from hashlib import sha256
from itertools import groupby
from typing import Any, NamedTuple, TypeAlias, TypeVar

from a2a.types import (
    AgentCard,
    Artifact,
    Message,
    SendMessageRequest,
    Task,
    TaskArtifactUpdateEvent,
    TaskStatusUpdateEvent,
)
from a2a.utils._jcs import CanonicalizationError, canonicalize
from a2a.utils.signing import _canonicalize_agent_card
from google.protobuf.json_format import MessageToDict, SerializeToJsonError

from agent_node import limits
from agent_node.errors import InvalidInput

URI = "urn:agent-node:a2a:v1"
HEADER = "Agent-Node-Envelope"  # For a request that names only a task.
ERROR_CODE = "agentNodeCode"

Event: TypeAlias = Message | Task | TaskStatusUpdateEvent | TaskArtifactUpdateEvent
E = TypeVar("E", bound=Event | SendMessageRequest)

_NAMES = {
    Message: "message",
    Task: "task",
    TaskStatusUpdateEvent: "statusUpdate",
    TaskArtifactUpdateEvent: "artifactUpdate",
}


class Payload(NamedTuple):
    """`text` and `part` have one item for each message and artifact, and are the operations' arguments."""

    digest: str
    text: list[str]
    part: list[str]
    task: str | None


def _canonical(value: object) -> str:
    try:
        return canonicalize(value)
    except CanonicalizationError as error:
        raise _unsignable(error) from None


def _unsignable(error: Exception) -> InvalidInput:
    return InvalidInput(
        f"The A2A payload has no canonical JSON, so it can't be signed or kept: {error!s:.200}."
    )


def _digest(value: object) -> str:
    return sha256(_canonical(value).encode()).hexdigest()


def _words(part: dict[str, Any]) -> str:
    if "text" in part:
        return str(part["text"])
    if "data" in part:
        return _canonical(part["data"])
    return "[file: " + " ".join(part[it] for it in ("filename", "mediaType", "url") if part.get(it)) + "]"


def _text(item: dict[str, Any]) -> str:
    """An artifact's texts run on, since a stream may cut it in the middle of a word."""
    lines: list[str] = []
    for runs_on, parts in groupby(item.get("parts", ()), lambda it: "text" in it and "artifactId" in item):
        lines.append(("" if runs_on else "\n").join(map(_words, parts)))
    return "\n".join(lines)[: limits.A2A_TEXT_CHARACTERS]


def _payload(name: str, fields: dict[str, Any], items: list[dict[str, Any]], task: str) -> Payload:
    return Payload(_digest({name: fields}), list(map(_text, items)), list(map(_digest, items)), task or None)


def _fields(value: Event | SendMessageRequest | Artifact) -> dict[str, Any]:
    try:
        fields: dict[str, Any] = MessageToDict(value)
    except (SerializeToJsonError, ValueError) as error:
        raise _unsignable(error) from None
    fields.get("metadata", {}).pop(URI, None)
    if not fields.get("metadata"):
        fields.pop("metadata", None)
    return fields


def of_request(request: SendMessageRequest) -> Payload:
    """The SDK's client fills in the configuration and the tenant later, so those are left out."""
    fields = {name: value for name, value in _fields(request).items() if name in ("message", "metadata")}
    items = [] if is_catching_up(request) else [fields.get("message", {})]
    return _payload("sendMessage", fields, items, request.message.task_id)


def of_task_request(task: str) -> Payload:
    return _payload("taskRequest", {"id": task}, [], task)


def _items(name: str, fields: dict[str, Any], completed: Sequence[Artifact]) -> Iterator[dict[str, Any]]:
    """A task repeats the caller's messages too, which are not its agent's to sign."""
    if name == "message" and fields.get("parts"):
        yield fields
    yield from (each for each in fields.get("history", ()) if each.get("role") == "ROLE_AGENT")
    yield from fields.get("artifacts", ())
    yield from filter(
        None, [fields.get("artifact"), *map(_fields, completed), fields.get("status", {}).get("message")]
    )


def of_event(event: Event, completed: Sequence[Artifact] = ()) -> Payload:
    """`completed` are the streamed artifacts that it brings to an end."""
    name, fields = _NAMES[type(event)], _fields(event)
    return _payload(
        name,
        fields,
        list(_items(name, fields, completed)),
        event.id if isinstance(event, Task) else event.task_id,
    )


def is_catching_up(request: SendMessageRequest) -> bool:
    """Whether it only carries an envelope, as for the last receipts, and is nothing for the agent to see."""
    return not request.message.parts and list(request.message.extensions) == [URI]


def envelope_of(value: Event | SendMessageRequest) -> str | None:
    return value.metadata.fields[URI].string_value if URI in value.metadata.fields else None


def with_envelope(value: E, envelope: str) -> E:
    """A copy, because the SDK keeps the original in its task store."""
    copy: Any = type(value)()
    copy.CopyFrom(value)
    copy.metadata.fields[URI].string_value = envelope
    sealed: E = copy
    return sealed


def drop_envelope(value: Event | SendMessageRequest) -> None:
    if URI in value.metadata.fields:
        del value.metadata.fields[URI]


def canonical_card(card: AgentCard) -> str:
    """As the SDK's own verifier forms it."""
    try:
        return _canonicalize_agent_card(card)
    except CanonicalizationError as error:
        raise _unsignable(error) from None

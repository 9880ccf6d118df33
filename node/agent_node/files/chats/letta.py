"""The messages in Letta's agent files. `import` takes the same files' memory blocks."""

from collections.abc import Iterable, Iterator

from agent_node.files.chats.conversation import (
    Conversation,
    Format,
    Message,
    Record,
    message,
    objects,
    texts,
    unpacked,
)


def agents_in(record: Record) -> list[Record]:
    """The first version of the format is one agent. The second lists agents, and their blocks apart."""
    if "core_memory" in record and "agent_type" in record:
        return [record]
    return objects(record.get("agents")) if "blocks" in record else []


def _read(records: Iterable[Record]) -> Iterator[Conversation]:
    for agent in (each for record in records for each in agents_in(record)):
        said = [one for each in objects(agent.get("messages")) for one in _messages(each)]
        yield Conversation(f"letta-{agent.get('name')}", said)


def _messages(each: Record) -> Iterator[Message]:
    text, time = "\n".join(texts(each.get("content"))), each.get("created_at")
    calls = [call.get("function") for call in objects(each.get("tool_calls"))]
    match str(each.get("role")).strip().lower(), unpacked(text):
        case "user", {"type": "user_message", "message": str() as typed}:
            yield message("user", typed, time)
        case "user", {"type": "login" | "heartbeat" | "system_alert" | "system_message"}:
            pass
        case role, _ if (
            role not in ("tool", "approval") and not calls
        ):  # Beside a call, it is inner monologue.
            yield message(role, text, time)
    for call in objects(calls):
        match call.get("name"), unpacked(str(call.get("arguments"))):
            case "send_message", {"message": str() as sent}:
                yield message("assistant", sent, time)


FORMAT = Format("a Letta agent file", lambda record: bool(agents_in(record)), _read, has_messages=True)

"""Open WebUI's export of chats. Each is a tree, since editing or regenerating a message forks it."""

import re
from collections.abc import Iterable, Iterator

from agent_node.files.chats.conversation import (
    Conversation,
    Format,
    Record,
    branch,
    identifier,
    message,
    objects,
    texts,
)
from agent_node.language.tags import tagged

_THINKING_OR_TOOL = re.compile(r'<(details) type="[^<>]*>')


def _chat(record: Record) -> Record:
    """Early exports have no wrapper."""
    return record["chat"] if isinstance(record.get("chat"), dict) else record


def _recognises(record: Record) -> bool:
    chat = _chat(record)
    has_tree = isinstance(chat.get("history"), dict) and "messages" in chat["history"]
    return has_tree or (chat is not record and "messages" in chat)


def _read(records: Iterable[Record]) -> Iterator[Conversation]:
    for record in filter(_recognises, records):
        if _is_a_programs(record):
            continue
        said = [
            message(str(each.get("role")), _text(each), each.get("timestamp") or record.get("created_at"))
            | {"id": identifier(each, "id")}
            for each in _kept(_chat(record))
            if not _is_a_programs(each)
        ]
        yield Conversation(identifier(record, "id"), said)


def _is_a_programs(chat_or_message: Record) -> bool:
    """A subagent, a timer or a schedule wrote it. A chat beside a note is internal too, but the user's."""
    match chat_or_message.get("meta"):
        case {"internal": True, "type": "subagent" | "timer"} | {"automation_id": str()}:
            return True
    return False


def _kept(chat: Record) -> list[Record]:
    match chat:
        case {"history": {"messages": dict() as nodes, "currentId": str() as leaf}} if leaf in nodes:
            return branch(
                {id: each for id, each in nodes.items() if isinstance(each, dict)}, leaf, "parentId"
            )
        case {"history": {"messages": dict() as nodes}} if not chat.get("messages"):
            return objects(list(nodes.values()))
    return objects(chat.get("messages"))


def _text(each: Record) -> str:
    """Later versions leave an answer's `content` empty, and keep the items of OpenAI's Responses in `output`."""
    items = [item for item in objects(each.get("output")) if item.get("type") == "message"]
    spoken = (part for item in items or [each] for part in texts(item.get("content")))
    text, kept, start = "\n".join(spoken), [], 0
    for opening, end in tagged(_THINKING_OR_TOOL, text) if each.get("role") == "assistant" else ():
        kept.append(text[start : opening.start()])
        start = end or len(text)
    return "".join(kept) + text[start:]


FORMAT = Format("an Open WebUI export", _recognises, _read, has_messages=True)

"""Cursor's agent transcripts, which its hooks name. A prompt stands in a tag, among what the editor added."""

from collections.abc import Iterable, Iterator

from agent_node.files.chats.conversation import (
    Conversation,
    Format,
    Message,
    Record,
    message,
    texts,
)


def _recognises(record: Record) -> bool:
    return "role" in record and isinstance(record.get("message"), dict) and "content" not in record


def _read(records: Iterable[Record]) -> Iterator[Conversation]:
    yield Conversation(None, [_message(each) for each in records if _recognises(each)])


def _message(record: Record) -> Message:
    role, text = str(record["role"]).strip().lower(), "\n".join(texts(record["message"].get("content")))
    if role != "user":
        return message(role, text, None)
    return message(role, text, _time(_inside("timestamp", text))) | {"coding": True}


def _inside(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def _time(written: str) -> str:
    """From `Monday, Sep 14, 2026, 8:46 AM (UTC+9)`."""
    return written.replace("(", "").replace(")", "")


FORMAT = Format("a Cursor transcript", _recognises, _read, is_log=True)

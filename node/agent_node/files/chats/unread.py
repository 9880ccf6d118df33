"""Knows the chat files that are not read, so that each is refused as what it is."""

import re

from agent_node.errors import InvalidInput

_WHATSAPP_LINE = re.compile(
    r"\W{0,2}\d{1,4}[./-]\d\d?[./-]\d{1,4},? (?:[^\W\d]{2} ?)?\d\d?[:.]\d\d(?:[:.]\d\d)?"
    r"(?:\s?[ap]\.?\s?m\.?)?(?:\]| -) "
    r"(?!(?-i:[A-Z]{4,8})\b)[^:\n]{1,60}: ",
    re.I,
)
_BY_FIELDS = {
    "a Telegram export": ({"type", "id", "messages"}, {"about", "chats"}),
    "a Slack export": ({"type", "ts", "text"},),
    "a Discord export": ({"guild", "channel", "messages"},),
    "a Messenger or Instagram export": ({"participants", "messages", "thread_path"},),
}


def is_whatsapp(start: str) -> bool:
    """Its first lines may be notices, which have a time and no sender."""
    lines = start.lstrip().split("\n", 4)[:4]
    return bool(re.match(r"\W{0,2}\d", lines[0])) and any(map(_WHATSAPP_LINE.match, lines))


def refuse_text(start: bytes) -> None:
    if is_whatsapp(start[:4_000].decode(errors="replace")):
        raise _between_people("a WhatsApp export")


def refuse_record(first: object) -> None:
    match first:
        case {"data_files": [{"export_url": _}, *_]}:
            raise InvalidInput(
                "The file is the manifest of a Claude export, which holds only links. Download the zips that it "
                "names, and give those, or their folder, to `agent-node learn`."
            )
        case {"sessionId": _, "messageId": int(), "message": str()}:
            raise InvalidInput(
                "The file is Gemini CLI's history of prompts, which holds no answers. Give the folder `chats` "
                "beside it to `agent-node learn`."
            )
        case {"messages": [{"role": _}, *_]} | {"role": _} | {"scope": _}:
            pass
        case dict():
            for kind, shapes in _BY_FIELDS.items():
                if any(first.keys() >= fields for fields in shapes):
                    raise _between_people(kind)


def _between_people(kind: str) -> InvalidInput:
    return InvalidInput(
        f"The file is {kind}, which neither `learn` nor `import` reads. To learn it, convert it to a list of "
        'messages such as [{"role": "user", "name": "Ann", "content": "...", "timestamp": "2025-03-01T10:00Z"}].'
    )

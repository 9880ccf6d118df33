"""What the proxy needs of a protocol: a request's messages, a place for the block, and the reply's words."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, NamedTuple

import msgspec
from msgspec import Raw, Struct

from agent_node import limits
from agent_node.learn.exchanges import Answer, Message, Sent
from agent_node.learn.transcript import is_spoken
from agent_node.values import refuse_deep

_LEVELS = 4 * limits.NESTING_LEVELS  # Tools' schemas nest deeply.

Json = dict[str, Any]


class Named(NamedTuple):
    """What a request says of where it comes from."""

    user: str | None = None
    session: str | None = None
    device: str | None = None  # Stands for the user of a one-person program, unless the owner has named them.
    is_a_programs: bool = False  # The client says that it, or another agent, wrote what has the user's role.
    is_coding_agent: bool = False


class Reply(Struct):
    id: str | None = None
    parts: list[str] = []
    tool_calls: list[Json] = []
    items: list[str] = []
    has_ended: bool = False
    is_paused: bool = False
    is_pending: bool = False  # The model works on in the background, and the client will fetch the answer.

    def answer(self) -> Answer:
        message = Message("assistant", "".join(self.parts).strip(), self.tool_calls)
        return Answer(message, self.id, self.items, self.is_paused, self.is_pending)


class Request(ABC):
    """Raises ValueError for a body that it can't read. What it doesn't change keeps its bytes."""

    items_field: ClassVar[str] = "messages"

    def __init__(self, body: bytes, headers: Mapping[str, str]) -> None:
        self.body = body
        self.fields = parse(body, dict[str, Raw])
        self.items = self.read_items()
        self.places: list[int] = []  # For each of the user's messages, that of its item.
        self.sent = Sent([], [], self.read_links(), self.is_held())
        self.named = self.read_names(headers)
        for place, raw in enumerate(self.items):
            read = self.read_item(_ITEM.decode(raw))
            for each in read:
                each.coding = self.named.is_coding_agent
            if read and read[0].role == "user":
                self.places.append(place)
                self.sent.questions.append(len(self.sent.messages))
            self.sent.messages.extend(read)
        if not self.places and not self.sent.follows:
            raise ValueError("The request has no message from a user.")

    def value(self, name: str, type: Any) -> Any:
        return msgspec.json.decode(self.fields.get(name, b"null"), type=type | None)

    def system_prompt(self) -> str:
        first = _ITEM.decode(self.items[0]) if self.items else {}
        if first.get("role") in ("system", "developer"):
            return text_of(first.get("content"))
        return text_of(self.value("system", object) or self.value("instructions", object))

    def read_items(self) -> list[Raw]:
        return self.value(self.items_field, list[Raw]) or []

    def read_links(self) -> list[str]:
        """Ids under which the provider holds the conversation so far."""
        return []

    def is_held(self) -> bool:
        return False

    def bound_question(self) -> int | None:
        """The last of the user's messages up to which the provider must get exactly what it got then."""
        return None

    @abstractmethod
    def fallback(self, blocks: Mapping[int, str]) -> bytes | None:
        """What to send instead if the provider refuses the request, for a reason that may be the proxy's."""

    def with_blocks(self, blocks: Mapping[int, str], *, marked: bool = True) -> bytes:
        """By question. Each follows the user's words, so that a prefix that the provider has cached stays the same."""
        fields: Json = dict(self.fields)
        items: list[Any] = list(self.items)
        is_marked = marked and self.mark_cache(fields, items, has_block=len(self.places) - 1 in blocks)
        for question, block in blocks.items():
            item = edited(items, self.places[question])
            item["content"] = self.extended(item.get("content") or "", block)
        return msgspec.json.encode(fields | {self.items_field: items}) if blocks or is_marked else self.body

    @abstractmethod
    def read_names(self, headers: Mapping[str, str]) -> Named: ...

    @abstractmethod
    def read_item(self, item: Json) -> list[Message]:
        """Nothing for instructions, reasoning and whatever else no one said."""

    @abstractmethod
    def mark_cache(self, fields: Json, items: list[Any], *, has_block: bool) -> bool:
        """Ends the cached prefix before the newest block, which the next turn won't hold. Says if it changed them."""

    @abstractmethod
    def extended(self, content: str | list[Any], block: str) -> str | list[Any]:
        """A message's content with the block at its end."""

    @abstractmethod
    def read_reply(self, document: Json, reply: Reply) -> None:
        """Adds a whole reply, or one event of a stream."""


_ITEM = msgspec.json.Decoder(Json)


def edited(items: list[Any], place: int) -> Json:
    """An item to change in place."""
    item: Json = _ITEM.decode(items[place]) if isinstance(items[place], Raw) else items[place]
    items[place] = item
    return item


def last_part(item: Json, text_type: str) -> Json:
    """To change in place. Plain text becomes a part, which a model reads the same."""
    if isinstance(content := item.get("content"), str) and content:
        item["content"] = [{"type": text_type, "text": content}]
    return [{}, *objects(item.get("content"))][-1]


def parse(document: bytes, type: Any) -> Any:
    refuse_deep(document.decode(), "the body", _LEVELS)
    return msgspec.json.decode(document, type=type)


def text_of(content: object) -> str:
    match content:
        case None:
            return ""
        case str():
            return content.strip()
        case list():
            texts = (part.get("text") for part in objects(content) if is_spoken(part))
            return "\n".join(text.strip() for text in texts if isinstance(text, str))
    raise ValueError("A message's content is neither text nor a list of parts.")


def string(value: object) -> str | None:
    return value if isinstance(value, str) and value else None


def objects(listed: object) -> Iterable[Json]:
    return (each for each in listed if isinstance(each, dict)) if isinstance(listed, list) else ()


def tool_call(id: object, name: object, arguments: object) -> Json:
    arguments = arguments if isinstance(arguments, str) else msgspec.json.encode(arguments).decode()
    return {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}

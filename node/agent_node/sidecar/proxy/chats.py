"""Reads and extends the bodies of OpenAI's chat completions. What it doesn't understand it leaves as it is."""

import re
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Raw, Struct

from agent_node import limits
from agent_node.errors import InvalidInput
from agent_node.learn.transcript import read_turns
from agent_node.log.hashing import digest
from agent_node.log.scopes import user_scope
from agent_node.values import refuse_deep

_LEVELS = 4 * limits.NESTING_LEVELS  # Tools' schemas nest deeply.
_QUERY_CHARACTERS = 2_000
_LEARNED_MESSAGES = 50  # A client resends the whole conversation, whose start was learned from before.
_INSTRUCTIONS = ("system", "developer")
_GREETING = re.compile(
    r"\W*(?:hi|hello|hey|hiya|howdy|yo|start|(?:good )?(?:morning|afternoon|evening))(?:,? \w+)?"
    r"(?:\W+how are you(?: today| doing)?)?\W*",
    re.I,
)


class _Role(Struct):
    role: str


class _Delta(Struct):
    content: str | None = None


class _Choice(Struct):
    index: int | None = 0
    message: _Delta | None = None
    delta: _Delta | None = None


class _Completion(Struct):
    id: str | None = None
    choices: list[_Choice] | None = None


class Reply(Struct):
    id: str | None
    text: str


class Chat:
    """Raises ValueError for a body that is no chat, or whose user can't name a scope."""

    def __init__(self, body: bytes) -> None:
        refuse_deep(body.decode(), "the request", _LEVELS)
        self._fields = msgspec.json.decode(body, type=dict[str, Raw])
        self._messages = msgspec.json.decode(self._fields.get("messages", b"[]"), type=list[Raw])
        self._roles = [msgspec.json.decode(each, type=_Role).role for each in self._messages]
        if "user" not in self._roles:
            raise InvalidInput("The request has no message from a user.")
        # OpenAI is replacing `user`. Without the second name, such a client's users would share one memory.
        names = (self._fields.get(name, b"null") for name in ("user", "safety_identifier"))
        named = (msgspec.json.decode(raw, type=str | int | None) for raw in names)
        user = next((each for each in named if each is not None), None)
        self.scope = None if user is None else user_scope(str(user))
        self.is_new = "assistant" not in self._roles

    def _text(self, position: int) -> str:
        return "\n".join(turn.text for turn in read_turns([msgspec.json.decode(self._messages[position])]))

    def query(self) -> str:
        """The user's last message. Of a long one its two ends, where the question usually stands."""
        text, half = (
            self._text(len(self._roles) - 1 - self._roles[::-1].index("user")),
            _QUERY_CHARACTERS // 2,
        )
        return text if len(text) <= _QUERY_CHARACTERS else f"{text[:half]}\n{text[-half:]}"

    def with_context(self, text: str) -> bytes:
        """After the caller's own instructions, whose cached prefix so stays the same."""
        at = next(at for at, role in enumerate(self._roles) if role not in _INSTRUCTIONS)
        messages = [*self._messages[:at], {"role": "system", "content": text}, *self._messages[at:]]
        return msgspec.json.encode({**self._fields, "messages": messages})

    def session(self, reply: Reply) -> str:
        """The protocol has no id for a conversation, but each of its requests holds the same first exchange.

        Greetings are passed over, because many conversations open with the same ones.
        """
        at = self._roles.index("user")
        while self._roles[at + 1 : at + 3] == ["assistant", "user"] and _GREETING.fullmatch(self._text(at)):
            at += 2
        is_answered = "assistant" in self._roles[at:]
        answer = self._text(self._roles.index("assistant", at)) if is_answered else reply.text.strip()
        opening = [self.scope, self._text(at), answer]
        return "chat-" + digest("proxy-session", msgspec.json.encode(opening)).hex()[:16]

    def transcript(self, reply: Reply) -> bytes:
        answer: list[Any] = [{"role": "assistant", "content": reply.text}] if reply.text else []
        return msgspec.json.encode([*self._messages[-_LEARNED_MESSAGES:], *answer])


def read_reply(body: bytes, *, streamed: bool) -> Reply:
    """The first choice's text, from a whole reply or from as much of an event stream as came."""
    documents = [line[5:] for line in body.splitlines() if line.startswith(b"data:")] if streamed else [body]
    id, parts = None, []
    for document in documents:
        with suppress(ValueError):
            refuse_deep(document.decode(), "the reply", _LEVELS)
            completion = msgspec.json.decode(document, type=_Completion)
            id = id or completion.id
            said = (each.message or each.delta for each in completion.choices or () if not each.index)
            parts += [each.content for each in said if each and each.content]
    return Reply(id, "".join(parts))

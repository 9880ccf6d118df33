"""Tells which conversation a request to a model belongs to, and which of its messages to hand to `novelty`.

Most protocols have no id for a conversation, so a request continues the exchange that its history ends with. A retry
gets the first attempt's session and time, by which `novelty` knows it. History that was never served here, such as
fixed examples, belongs to no conversation and is not learned.
"""

import secrets
from collections import OrderedDict
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import takewhile
from typing import Any, NamedTuple

from msgspec import Struct

from agent_node import times
from agent_node.learn.transcript import Turn
from agent_node.recall.block import Block

RETRY_WITHIN = 600 * times.SECOND
_KEYS = 80_000  # An exchange has up to four.
_STEPS = 50


class Message(Struct, omit_defaults=True):
    """In the shape of OpenAI's chat messages, which `transcript` reads."""

    role: str
    content: str
    tool_calls: list[dict[str, Any]] = []
    tool_call_id: str | None = None
    is_error: bool = False
    name: str | None = None
    refers_to: str | None = None  # The id of an earlier answer, which is sent in place of its words.
    coding: bool = False
    pasted: str = ""


class Sent(NamedTuple):
    """The conversation in a request."""

    messages: list[Message]
    questions: list[int]  # Where the user's messages stand among them.
    follows: list[str]  # Ids under which the provider holds the conversation so far.
    is_held: bool  # Whether the provider may hold this part too, so that the next request need not.

    @property
    def end(self) -> int:
        """Of the user's newest message."""
        return self.questions[-1] + 1 if self.questions else 0

    @property
    def steps(self) -> list[Message]:
        """The tool calls and results since then."""
        return self.messages[self.end :]


class Answer(NamedTuple):
    message: Message
    id: str | None
    items: list[str]  # The ids by which a later request may refer to its parts.
    is_paused: bool  # The client will send it back for the model to go on.
    is_pending: bool  # The client will fetch it later.


class Asker(NamedTuple):
    scope: str
    session: str | None


@dataclass(slots=True)
class Exchange:
    """A message of the user and all the requests that it takes to answer it."""

    scope: str
    session: str
    opens: bool  # Whether it is the first that was seen of its conversation.
    asks: int = 0  # How many of the user's messages in a row are new.
    is_named: bool = False  # Whether the client chose its session.
    branches: bool = False  # Whether its session begins with it, as a fork's does.
    at: int = field(default_factory=times.now)  # The date of its messages, which a retry keeps.
    sent: int = field(default_factory=times.now)  # When the user last sent it.
    block: Block | None = None
    earlier_blocks: dict[int, Block] = field(default_factory=dict)  # Those sent with it, by question.
    is_followed: bool = False
    is_answered: bool = False
    is_paused: bool = False
    # The question and the steps so far, for a client that sends only the tools' results.
    open_loop: tuple[list[Turn], list[Message]] | None = None

    def history(self, sent: Sent) -> list[Message]:
        return sent.messages[: max(sent.end - self.asks, 0)]

    def asked(self, sent: Sent) -> list[Message]:
        return sent.messages[max(sent.end - self.asks, 0) : sent.end]


class Exchanges:
    """For one thread, and in memory only. `resuming` stands in for it after a restart."""

    def __init__(self) -> None:
        self._exchanges: OrderedDict[bytes | str, Exchange] = OrderedDict()

    def of(self, sent: Sent, asker: Asker) -> Exchange | None:
        """None for tools' results that answer an unknown reply."""
        linked = self.linked(sent)
        linked = linked if linked and linked.scope == asker.scope else None
        if not sent.questions:
            return linked
        keys = _keys(sent, asker)
        asks, previous = self._before(sent, asker, keys)
        previous = linked or previous
        if (known := self._get(keys[-1])) and _is_under_way(sent, known):
            return known
        if known and _is_retry(known, previous):
            known.sent, known.block = times.now(), None
            return known
        continued = previous if previous and (linked or not previous.is_followed) else None
        session = asker.session or (continued.session if continued else f"chat-{secrets.token_hex(8)}")
        exchange = Exchange(
            asker.scope, session, previous is None, asks, asker.session is not None, continued is None
        )
        if previous:
            previous.is_followed, previous.open_loop = True, None
        self._put(keys[-1], exchange)
        return exchange

    def blocks_with(self, sent: Sent, asker: Asker, question: int) -> dict[int, Block]:
        """By question, the blocks that were in the request that asked an earlier one."""
        if (exchange := self._get(_keys(sent, asker)[question])) is None:
            return {}
        return exchange.earlier_blocks | ({question: exchange.block} if exchange.block else {})

    def answered(
        self, sent: Sent, asker: Asker, exchange: Exchange, asked: list[Turn], answer: Answer
    ) -> tuple[list[Turn], list[Message]]:
        """The question and what follows it, as far as they are to be kept now.

        A tool loop's steps wait for its end, when it is known what failed. The question then comes once more, so
        that the answer is linked to it.
        """
        message, is_first = answer.message, not exchange.is_answered
        asked, before = exchange.open_loop if exchange.open_loop and not sent.questions else (asked, [])
        said = [*before, *sent.steps, message]
        said = [each for at, each in enumerate(said, -len(said)) if at >= -_STEPS or each.role == "user"]
        for link in filter(None, [answer.id, *sent.follows[-1:]] if sent.is_held else []):
            self._put(link, exchange)
        for item in answer.items[-1:]:
            self._put(_digest(asker, item), exchange)
        if sent.questions:
            self._put(_digest(asker, sent.messages[sent.end - 1].content, message.content), exchange)
        exchange.is_answered, exchange.is_paused = True, answer.is_paused
        if answer.is_pending:
            return asked, []
        exchange.open_loop = (
            (asked, said) if sent.is_held and (message.tool_calls or answer.is_paused) else None
        )
        if not message.tool_calls:
            return asked, said
        # What the user typed while the last tools ran, with any question that it answers.
        latest = list(takewhile(lambda each: not each.tool_calls, reversed(sent.steps)))[::-1]
        spoken = [each for each in latest if each.role != "tool"]
        return asked if is_first else [], spoken if any(each.role == "user" for each in spoken) else []

    def linked(self, sent: Sent) -> Exchange | None:
        return next(filter(None, map(self._get, sent.follows)), None)

    def link(self, reply: str, exchange: Exchange) -> None:
        self._put(reply, exchange)

    def _before(self, sent: Sent, asker: Asker, keys: list[bytes]) -> tuple[int, Exchange | None]:
        """How many messages are new, and the exchange before them.

        Of the user's messages in a row, one that was answered is not new: the client left its answer out.
        """
        asks, failed = 1, None
        while asks < len(keys) and sent.questions[-asks - 1] == sent.questions[-asks] - 1:
            if (earlier := self._get(keys[-asks - 1])) and earlier.is_answered:
                return asks, failed or earlier
            asks, failed = asks + 1, failed or earlier
        if failed or asks == len(keys):
            return asks, failed
        asked, last = sent.messages[sent.questions[-asks - 1]], sent.messages[sent.end - asks - 1]
        # The end is all that is left to go by when a client drops the start of a long conversation.
        ending = (
            _digest(asker, last.refers_to) if last.refers_to else _digest(asker, asked.content, last.content)
        )
        return asks, self._get(keys[-asks - 1]) or self._get(ending)

    def _get(self, key: bytes | str) -> Exchange | None:
        if found := self._exchanges.get(key):
            self._exchanges.move_to_end(key)
        return found

    def _put(self, key: bytes | str, exchange: Exchange) -> None:
        self._exchanges[key] = exchange
        self._exchanges.move_to_end(key)
        if len(self._exchanges) > _KEYS:
            self._exchanges.popitem(last=False)


def _is_under_way(sent: Sent, known: Exchange) -> bool:
    return any(known.is_paused or each.role == "tool" for each in sent.steps)


def _is_retry(known: Exchange, previous: Exchange | None) -> bool:
    """And not another conversation that has the same words."""
    is_recent = times.now() - known.sent < RETRY_WITHIN
    return is_recent and not known.is_followed and (previous is None or previous.is_followed)


def _keys(sent: Sent, asker: Asker) -> list[bytes]:
    """For each message of the user, a digest of all that the user has said up to it."""
    said, keys = sha256(repr((asker, sent.follows)).encode()), []
    for at in sent.questions:
        said.update(f"{sent.messages[at].name}\0{sent.messages[at].content}".encode() + b"\xff")
        keys.append(said.digest())
    return keys


def _digest(*parts: object) -> bytes:
    return sha256(repr(parts).encode()).digest()

"""Asks `context` for the block that goes with a request."""

from functools import partial
from itertools import accumulate

from agent_node import limits
from agent_node.calls import Call
from agent_node.learn import resuming, waiting
from agent_node.learn.authorship import typed_or_pasted
from agent_node.learn.exchanges import Exchange, Sent
from agent_node.maintenance.status import proxy_settings
from agent_node.operations.recall import context
from agent_node.recall.block import Block

_QUERY_CHARACTERS = 2_000
_SAID_MESSAGES, _SAID_CHARACTERS = 2, 100_000


def is_partial(sent: Sent) -> bool:
    """Whether the model will see words that the request doesn't hold."""
    return bool(sent.follows) or any(each.refers_to for each in sent.messages)


def blocks_for(call: Call, exchange: Exchange, sent: Sent, given: dict[int, Block]) -> dict[int, Block]:
    """By question. A block that was given before is given again, unless something in it has been forgotten."""
    agent, scope, newest = call.agent, exchange.scope, len(sent.questions) - 1
    blocks = dict(given)
    if given and not agent.read(
        partial(waiting.all_held, ids={id for each in given.values() for id in each.ids})
    ):
        blocks = agent.read(
            lambda txn: {at: each for at, each in given.items() if waiting.all_held(txn, each.ids)}
        )
    if newest not in blocks:
        said = [
            each.content for each in sent.messages[: sent.end - 1] if each.content and each.role != "tool"
        ]
        if is_partial(sent):
            said += agent.read(
                partial(resuming.said_in, scope=scope, session=exchange.session, before=exchange.at)
            )
        found = context.run(
            call,
            {
                "query": _ends(typed_or_pasted(sent.messages[sent.end - 1].content)),
                "said": _said(said, [each.text for each in blocks.values()]),
                "standing": True,
                "scope": [scope, *proxy_settings(agent.settings).shared],
                "budget": agent.settings.proxy_budget,
            },
        )
        blocks[newest] = Block(found.text, found.ids, found.parts)
    return blocks


def _ends(text: str) -> str:
    """Of a long message its two ends, where the question usually stands."""
    half = _QUERY_CHARACTERS // 2
    return text if len(text) <= _QUERY_CHARACTERS else f"{text[:half]}\n{text[-half:]}"


def _said(messages: list[str], blocks: list[str]) -> list[str]:
    """The last two steer a follow-up. The others are only kept out of the block, as far back as there is room."""
    sizes = accumulate(map(len, reversed(messages[-limits.LIST_ITEMS + 1 : -_SAID_MESSAGES])))
    count = sum(size <= _SAID_CHARACTERS for size in sizes)
    earlier = ["\n".join(blocks)[-_SAID_CHARACTERS:], *messages[-_SAID_MESSAGES - count : -_SAID_MESSAGES]]
    latest = (typed_or_pasted(each[-_SAID_CHARACTERS:]) for each in messages[-_SAID_MESSAGES:])
    return list(filter(None, [*earlier, *latest]))

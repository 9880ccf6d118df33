"""Makes the turns to keep of an exchange with a model."""

from collections.abc import Sequence
from functools import partial

import msgspec
from msgspec.structs import replace

from agent_node.agent import Agent
from agent_node.language.forget_requests import form_of
from agent_node.language.sentences import pieces_of
from agent_node.learn import resuming, waiting
from agent_node.learn.authorship import own_words
from agent_node.learn.exchanges import Exchange, Message, Sent
from agent_node.learn.novelty import PART_CHARACTERS
from agent_node.learn.transcript import Turn, read_turns
from agent_node.log.scopes import scope_digests
from agent_node.memory import catalog, marks
from agent_node.memory.erase import erased
from agent_node.memory.write.secrets import redact
from agent_node.recall.block import Block
from agent_node.store.transaction import Txn

# `authorship` judges a message by those before it. A few short ones keep its cost the same at every turn.
_EVIDENCE, _EVIDENCE_CHARACTERS = 6, 8_000
_RESULT_CHARACTERS = 8_000
_REQUEST_CHARACTERS = 2_000


def question_of(agent: Agent, exchange: Exchange, sent: Sent, started: int) -> list[Turn]:
    """Also joins an exchange that seems to open a conversation to one from before the time `started`."""
    spoken = [each for each in exchange.history(sent) if each.role != "tool" and each.content][-_EVIDENCE:]
    history = _read(
        [Message(each.role, each.content) for each in spoken if len(each.content) < _EVIDENCE_CHARACTERS]
    )
    turns = own_words([*history, *_read(exchange.asked(sent))])
    history, asked = turns[: len(history)], [each for each in turns[len(history) :] if each.text]
    if asked and exchange.opens and not exchange.is_answered:
        found = agent.read(lambda txn: resuming.place_of(txn, exchange.scope, history, asked[-1], started))
        if found and (not exchange.is_named or found[0] == exchange.session):
            exchange.session, exchange.at = found[0], found[1] or exchange.at
    if spoken and exchange.branches and not exchange.is_answered:
        _close_if_it_carries_the_erased(agent, exchange, sent)
    return [replace(each, at=exchange.at) for each in asked]


def _close_if_it_carries_the_erased(agent: Agent, exchange: Exchange, sent: Sent) -> None:
    """A fork, or a chat that goes on after a restart, may hold what was erased. Its answers are then not kept."""
    if not agent.read(erased.has_any):
        return
    scope = scope_digests(exchange.scope)
    history = own_words(_read([each for each in exchange.history(sent) if each.role != "tool"]))

    def was_erased(txn: Txn, turn: Turn) -> bool:
        words = turn.speaker, turn.text[:PART_CHARACTERS]
        is_held = next(catalog.turns_saying(txn, scope, *words), None) is not None
        return not is_held and erased.holds(txn, scope, marks.of_words(*words))

    if any(agent.read(partial(was_erased, turn=each)) for each in history if each.text):
        agent.write(lambda txn: erased.add(txn, agent.writer, [(scope, marks.of_run(exchange.session))]))


def may_ask_to_forget(message: str) -> bool:
    """Only by its wording, which is quick to see. Learning decides."""
    return len(message) < _REQUEST_CHARACTERS and any(
        (form := form_of(each.text)) and form.strength for each in pieces_of(message) if not each.pasted
    )


def chat_of(exchange: Exchange, run: str, asked: list[Turn], rest: Sequence[Message]) -> waiting.Chat:
    after = [replace(each, at=exchange.at) for each in own_words(_read(rest)) if each.text or each.tool]
    turns = [*asked, *(_as_held(each) if each.speaker == "tool" else each for each in after)]
    block = exchange.block or Block("", [])
    return waiting.Chat(exchange.scope, exchange.session, exchange.sent, turns, run, block.ids, block.parts)


def _as_held(result: Turn) -> Turn:
    """With no secret, and no middle: an error is named near one end."""

    def ends(text: str) -> str:
        half = _RESULT_CHARACTERS // 2
        return redact(text if len(text) <= _RESULT_CHARACTERS else f"{text[:half]}\n{text[-half:]}")

    return replace(result, text=ends(result.text), arguments=ends(result.arguments))


def _read(messages: Sequence[Message]) -> list[Turn]:
    return read_turns(msgspec.to_builtins(messages))

"""Stores the user's messages and the model's answers, without secrets or what a client put into them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from agent_node import limits
from agent_node.agent import Agent
from agent_node.language.tags import tagged
from agent_node.learn.transcript import Turn
from agent_node.log.hashing import digest
from agent_node.log.packing import pack
from agent_node.memory.write import turns as stored
from agent_node.memory.write.policy import rules_for
from agent_node.memory.write.secrets import redact
from agent_node.memory.write.turns import Said

# Our own context block, and the tags in which coding agents add their prompts to a user's message.
_INJECTED = re.compile(
    r"<(memories|system(?:[_-]\w+)?|ide_\w+|environment_\w+|(?:\w+_)?instructions|(?:local-)?command-\w+"
    r"|additional_data|user_info)(?: [^<>]{0,200})?>",
    re.I,
)
_TURN_CHARACTERS = limits.RECORD_BYTES // 8
_PER_COMMIT = 100


def own_words(turns: Sequence[Turn]) -> list[Turn]:
    """A tool's result is left as it is, since none is stored."""
    return [
        replace(each, text=redact(_without_injected(each.text).strip()))
        if each.speaker in ("user", "model")
        else each
        for each in turns
    ]


def _without_injected(text: str) -> str:
    """A tag that is never closed takes the rest with it only if it opens a line. Elsewhere it is talked about."""
    kept, start = [], 0
    for opening, end in tagged(_INJECTED, text):
        if end or text[opening.start() - 1 : opening.start()] in ("", "\n"):
            kept.append(text[start : opening.start()])
            if end is None:
                return "".join(kept)
            start = end
    return "".join(kept) + text[start:]


def keep_turns(agent: Agent, scope: str, session: str, turns: Sequence[Turn], at: int | None) -> list[Turn]:
    """The turns with their dates, and with their records' ids where the policy keeps them."""
    dated = _dated(turns, at)
    rules = rules_for(agent.settings, scope)
    if not stored.are_kept(rules, scope):
        return dated
    for batch in _batches(_to_store(session, turns, dated)):
        said = [each for _, each in batch]
        keep = partial(stored.keep, writer=agent.writer, rules=rules, scope=scope, session=session, said=said)
        for (number, _), id in zip(batch, agent.write(keep), strict=True):
            dated[number] = replace(dated[number], id=dated[number].id or id)
    return dated


def _dated(turns: Sequence[Turn], at: int | None) -> list[Turn]:
    """A message with no time of its own has that of the one before it."""
    at = next((each.at for each in turns if each.at is not None), None) if at is None else at
    return [replace(each, at=(at := at if each.at is None else each.at)) for each in turns]


def _to_store(session: str, turns: Sequence[Turn], dated: Sequence[Turn]) -> Iterator[tuple[int, Said]]:
    """Each with its place among the turns. A message too long for one record takes several."""
    times_said: Counter[bytes] = Counter()
    asked = None
    for number, turn in enumerate(turns):
        if turn.speaker not in ("user", "model"):
            continue
        for start in range(0, len(turn.text), _TURN_CHARACTERS):
            text = turn.text[start : start + _TURN_CHARACTERS]
            message = digest("turn", pack([session, turn.speaker, text, turn.at]))
            times_said[message] += 1
            mark = digest("turn", message, pack(times_said[message]))[:16]
            is_first = turn.speaker == "user" and start == 0
            answers = None if is_first else asked
            pasted = tuple(
                (max(begin - start, 0), min(end - start, len(text)))
                for begin, end in turn.pasted
                if begin < start + len(text) and end > start
            )
            said = Said(text, turn.speaker, dated[number].at, mark, answers, turn.reply_to)
            yield number, said._replace(name=turn.name, utc_offset=turn.utc_offset, pasted=pasted)
            asked = mark if is_first else asked


def _batches(said: Iterator[tuple[int, Said]]) -> Iterator[list[tuple[int, Said]]]:
    batch: list[tuple[int, Said]] = []
    for each in said:
        batch.append(each)
        if len(batch) == _PER_COMMIT or sum(len(one.text) for _, one in batch) > limits.RECORD_BYTES:
            yield batch
            batch = []
    if batch:
        yield batch

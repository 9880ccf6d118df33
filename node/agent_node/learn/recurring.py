"""Knows a prompt that a program sends again and again, as a heartbeat or a scheduled job does, by its recurring."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import islice, pairwise

from agent_node import times
from agent_node.agent import Agent
from agent_node.language.handover import FIRST_PERSON
from agent_node.language.sentences import pieces_of
from agent_node.learn.transcript import Turn
from agent_node.log.scopes import Digests
from agent_node.memory import catalog
from agent_node.memory.entries import Entry
from agent_node.memory.lifecycle import reviews
from agent_node.store.transaction import Txn

_SHORTEST, _READ = 60, 1_000  # Characters.
_USES, _COMPARED = 3, 8
_SHORTEST_PERIOD, _DRIFT = 240 * times.SECOND, 30 * times.SECOND


def scheduled(
    agent: Agent, scope: Digests, session: str, turns: Sequence[Turn], new: Iterable[int]
) -> set[int]:
    """The numbers of those new turns. Earlier copies, which nothing yet gave away, go out of use with their lessons.

    The owner can approve one of these, and the prompt is then the user's for good.
    """
    copies: dict[str, list[int]] = defaultdict(list)
    for number in new:
        if _may_be_a_programs(turns[number]):
            copies[turns[number].text].append(number)
    found: set[int] = set()
    for text, numbers in copies.items():
        held, verdicts = agent.read(partial(_held, scope=scope, text=text))
        if verdicts & {"approve", "confirm"}:
            continue
        sent = [*(each.at for each in held), *(turns[each].at or times.now() for each in numbers)]
        in_session = len(numbers) + sum(each.content.session == session for each in held)
        # A developer sends a prompt again after an interruption.
        is_repeated = in_session >= _USES and not turns[numbers[0]].coding
        if is_repeated or _keeps_time(sent) or "contradict" in verdicts:
            found.update(numbers)
            if None in verdicts:
                agent.write(partial(_retire, agent=agent, scope=scope, text=text))
    return found


def _may_be_a_programs(turn: Turn) -> bool:
    """People do repeat one sentence, such as a rule that was broken."""
    text = turn.text[:_READ]
    is_impersonal = turn.speaker == "user" and len(text) >= _SHORTEST and not FIRST_PERSON.search(text)
    return is_impersonal and len(pieces_of(text)) > 1


def _held(txn: Txn, scope: Digests, text: str) -> tuple[list[Entry], set[str | None]]:
    held = list(islice(catalog.turns_saying(txn, scope, "user", text), _COMPARED))
    return held, {_verdict(txn, each) for each in held}


def _verdict(txn: Txn, entry: Entry) -> str | None:
    return reviews.last_verdict(reviews.steps_of(txn, entry), txn.owner)


def _keeps_time(sent: Sequence[int]) -> bool:
    """Bare dates are evenly spaced too."""
    gaps = (later - earlier for earlier, later in pairwise(sorted(each for each in sent if each % times.DAY)))
    return any(gap >= _SHORTEST_PERIOD and abs(gap - other) <= _DRIFT for gap, other in pairwise(gaps))


def _retire(txn: Txn, agent: Agent, scope: Digests, text: str) -> None:
    for turn in _held(txn, scope, text)[0]:
        lessons = (each for each in catalog.derived_from(txn, turn.record.id) if each.content.lesson)
        for each in [turn, *(each for each in lessons if not each.is_turn)]:
            if not _verdict(txn, each):
                reviews.append(txn, agent.writer, each, reviews.Review(each.record.id, "contradict"))

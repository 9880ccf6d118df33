"""Scores a sentence of a conversation, or a lesson, for a prompt. Pure functions of arrays.

`signals` ranks for someone who is searching. A prompt also needs what nobody would search for, such as a wish
that bears on the request. A score is on the scale of a cosine.
"""

from typing import NamedTuple

import numpy as np

from agent_node.language.questions import Intent
from agent_node.recall.passages import Trait, Voice
from agent_node.recall.signals import Numbers

_SHORT_QUESTION = 12  # Words. A longer one usually tells something as well.
_VARIED, _VARIED_AMONG = 4, 40


class Weights(NamedTuple):
    words: float
    wish: float
    model: float
    variety: float


WEIGHTS: dict[Intent, Weights] = {
    "fact": Weights(words=0.2, wish=0.0, model=-0.6, variety=0.3),
    "help": Weights(words=0.05, wish=0.2, model=-0.6, variety=0.0),
    "answer": Weights(words=0.25, wish=0.0, model=0.25, variety=0.0),
}
NEIGHBOURS, REPLY, DATE, TOPIC, CONSTRAINT, INSTRUCTION = 0.04, 0.1, 0.1, 0.18, 0.15, 0.1
FACT, DOCUMENT = 0.05, -0.1
UPDATE_TOPIC, UPDATE_WORDING = 0.25, 0.15
HIGHEST_FLOOR, WISH_SHARE_OF_FLOOR, OWN_SHARE_OF_FLOOR = 0.5, 0.65, 0.6


def manner(voices: Numbers, traits: Numbers, lengths: Numbers) -> Numbers:
    """What users say of themselves is worth more than what they ask or paste."""
    own = (traits & Trait.FIRST_PERSON > 0) | (voices == Voice.LESSON)
    points: Numbers = 0.08 * own - 0.15 * only_asks(traits, lengths) - 0.1 * (voices == Voice.PASTED)
    return points


def only_asks(traits: Numbers, lengths: Numbers) -> Numbers:
    asks: Numbers = (traits & Trait.ENDS_ASKING > 0) & (lengths < _SHORT_QUESTION)
    return asks


def as_a_wish(wish: Numbers, constraint: Numbers, instruction: Numbers, same_topic: Numbers) -> Numbers:
    """How much one wish deserves its place more than another, beside its closeness to the query."""
    points: Numbers = TOPIC * wish * same_topic + CONSTRAINT * constraint + INSTRUCTION * instruction
    return points


def varied(scores: Numbers, words_held: Numbers, weight: float) -> list[int]:
    """An order for passages that come best first. It lifts those with words of the query that are still missing."""
    left, order = list(range(min(len(scores), _VARIED_AMONG))), list[int]()
    covered = np.zeros(words_held.shape[1])
    while left and weight and len(order) < _VARIED:
        news = np.maximum(words_held[left] - covered, 0).sum(axis=1) if order else 0
        order.append(left.pop(int(np.argmax(scores[left] + weight * news))))
        covered = np.maximum(covered, words_held[order[-1]])
    return [*order, *left, *range(_VARIED_AMONG, len(scores))]


def floor(among: int, *, literal: bool) -> float:
    """The least relevance that counts: the more passages there are, the closer one comes by chance."""
    doublings = among.bit_length()
    return min(0.04 * doublings if literal else 0.2 + 0.032 * doublings, HIGHEST_FLOOR)


def topic_relevance(same_topic: Numbers) -> Numbers:
    """Two texts of no clear topic share about half."""
    points: Numbers = 0.4 * np.maximum(same_topic - 0.7, 0)
    return points


def relevance(cosines: Numbers, coverage: Numbers) -> Numbers:
    """How relevant a passage is by itself, to be held against `floor`."""
    found: Numbers = np.maximum(cosines + coverage / 2, coverage * 0.8)
    return found

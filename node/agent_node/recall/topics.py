"""Broad topics, which link a wish to a request that shares no word with it: a nut allergy to ordering dinner."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from agent_node.language.subjects import CORE_FACTS, TOPICS
from agent_node.models.embedder import Embedder
from agent_node.models.embedding import Floats, unit

_SHARPNESS = 25


class Landmarks(NamedTuple):
    topics: Floats
    core_facts: Floats


@lru_cache(maxsize=4)
def landmarks_of(embedder: Embedder) -> Landmarks:
    """The topics are less most of what they share, which is that each is a list of nouns."""
    topics = embedder.vectors(TOPICS)
    return Landmarks(unit(topics - 0.7 * topics.mean(axis=0)), embedder.vectors(CORE_FACTS))


def spread(topics: Floats, vectors: Floats) -> Floats:
    """How each text spreads over the topics. The product of two spreads, from 0 to 1, says how far they share one."""
    return unit(np.exp(_SHARPNESS / 2 * np.einsum("...d,td->...t", vectors, topics)))

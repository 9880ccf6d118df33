"""Tells whether a sentence said to a coding agent is a step of one task, or something that lasts.

It is a linear model like that of `classifier`. It gives a second opinion beside `project_tagger`, and the only one for
the languages and embedders that the tagger can't serve. `scripts/train-project-models` makes the weights that ship.
"""

from functools import lru_cache
from pathlib import Path

import numpy as np

from agent_node.models.classifier import Classifier
from agent_node.models.embedder import Embedder
from agent_node.models.regression import Head

KINDS = (
    "step",  # An order, a report or a remark about the work at hand.
    "rule",  # How work on the project is to be done.
    "decision",  # What was chosen for the design, or ruled out.
    "fact",  # Where things are, and what the project runs on.
    "failure",  # What was tried, and did not work.
)
WEIGHTS = Path(__file__).with_suffix(".npz")


@lru_cache(maxsize=4)
def project_classifier_for(embedder: Embedder | None) -> Classifier:
    """It gives the probability of each of `KINDS`. With any embedder but the default, it reads the words alone."""
    with np.load(WEIGHTS) as shipped:
        words_only = Head(shipped["words_only"].astype(np.float32), np.zeros((0, len(KINDS)), np.float32))
        if embedder is None or embedder.name != shipped["embedder"]:
            return Classifier(words_only)
        return Classifier(words_only, Head(shipped["words"].astype(np.float32), shipped["vector"]))

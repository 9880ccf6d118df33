"""What each feature counts for, by the kind of query. A feature that a kind leaves out is not computed.

`recall` always searches: its reader wants the passages that match. A prompt also needs what nobody would search
for, such as a wish that bears on the request, or the later message that changed a fact.
"""

from typing import Literal

from agent_node.language.questions import Intent

Kind = Intent | Literal["search"]

# Points are log odds. Those for a prompt were fitted to the evidence of `scripts/bench-context`, and then rounded.
_SEARCH = {
    "keywords": 0.2,
    "meaning": 3.8,
    "outstanding": 15.0,
    "words": 4.6,
    "verbatim": 3.0,
    "reply": 1.5,
    "neighbours": 2.0,
    "occasion": 2.1,
    "subject": 0.8,
    "date": 1.9,
    "answer": 1.7,
    "substance": 0.6,
    "voice": 2.5,
    "brief": 2.5,
    "newer": 1.0,
    "age": 1.0,
}
_FACT = {
    "keywords": 0.4,
    "meaning": 4.2,
    "words": 1.6,
    "reply": 1.2,
    "neighbours": 1.3,
    "nearby": 6.5,
    "subject": 0.9,
    "date": 1.5,
    "answer": 1.9,
    "length": 0.8,
    "voice": 5.0,
    "pasted": 4.0,
    "impersonal": 8.0,
    "change": 0.3,
    "topic": 0.3,
    "wish": 0.2,
    "constraint": 1.0,
    "instruction": 1.2,
    "linked": 1.2,
    "update": 1.4,
    "age": 1.5,
}
_PROFILE = {
    "core": 8.0,
    "opening": 2.0,  # People introduce themselves first.
    "framed": 2.0,
    "change": 0.6,
    "update": 1.4,
    "fact": 2.0,
    "constraint": 2.0,
    "impersonal": 8.0,
    "voice": 5.0,
    "brief": 5.0,
    "pasted": 5.0,
    "age": 1.5,
}
WEIGHTS: dict[Kind, dict[str, float]] = {
    "search": _SEARCH,
    "fact": _FACT,
    "help": _FACT | {"topic": 2.7, "wish": 2.6, "constraint": 2.8},
    "answer": _FACT | {"voice": 0.0, "impersonal": 0.0},
    "profile": _PROFILE,
}

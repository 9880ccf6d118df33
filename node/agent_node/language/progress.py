"""The words with which people and agents say that work is still open, or ask about work that is past."""

import re

from agent_node.language.questions import asks_to_know
from agent_node.language.sentences import pieces_of

TELLS_OF_OPEN_WORK = re.compile(
    r"\b(?:still (?:to do|open|needs?|fail\w*|missing|pending|broken|ha(?:s|ve) to)|left to do|what(?:'s| is) left"
    r"|remaining (?:\w+ )?(?:work|tasks?|items?|steps?|issues?|errors?|failures?)|(?:what|errors?|issues?) remains?"
    r"|not (?:yet|done|implemented|tested|run|committed|pushed)|yet to|to-?do|next steps?|follow-ups?|outstanding"
    r"|open (?:items?|questions?|issues?)|blocked|unfinished|untested|you(?:'ll| will)? (?:still )?need to"
    r"|(?:have|has|did|could|was|were|is|are) ?n[o'\u2019]t\b.{0,60}\byet|I could ?n[o'\u2019]t"
    r"|I (?:have|did) ?n[o'\u2019]t (?:run|test|verif|commit|push|implement|finish|get)\w*)\b"
    r"|^\W*(?:next|open|left|pending|remaining)\W*(?:[:,]|$)|^\W*ready (?:for|to start) (?:phase|step|the next)\b",
    re.I,
)
OFFERS = re.compile(
    r"\?\W*$|^\W*(?:if you(?: want|(?:'d| would)? like), I can|let me know (?:if|when))\b", re.I
)
# An agent says this before it calls a tool, so an answer that ends with it was cut short.
ANNOUNCES_A_STEP = re.compile(
    r"[:\uff1a]$|^(?:now,? |next,? |first,? )?(?:let me(?! know)|let's|I['\u2019](?:ll(?! always| never| keep"
    r"| remember)"
    r"|m (?:now )?\w+ing))\b",
    re.I,
)
NOTHING_IS_OPEN = re.compile(
    r"\b(?:no|nothing|none|zero)\b.{0,30}\b(?:remain|left|outstanding|open|to-?do)", re.I
)
_THE_PAST = re.compile(
    r"\b(?:(?:what|why|which|how|where|when) (?:\w+ ){0,3}(?:did|had) (?:we|I)|did (?:we|I) (?:\w+ )?(?:decide|agree"
    r"|say|choose|pick|settle|discuss|try)|(?:we|I) (?:decided|agreed|discussed|chose|settled|told you)"
    r"|(?:what|why|which|where) (?:\w+ ){0,3}(?:do|are|don't) we (?:use|using|keep|store|deploy|run)"
    r"|(?:last|previous|earlier|other) (?:time|session|chat|conversation)|do you (?:remember|recall)"
    r"|(?:what|why) (?:was|is) (?:the|our) (?:\w+ )?(?:decision|reason|rule|convention))\b",
    re.I,
)
_WANTS_REMINDING = re.compile(r"\bremind me,? (?:wh(?:at|y|ich|ere|o)|how|of|about)\b", re.I)


def asks_about_the_past(prompt: str) -> bool:
    """To tell of it, as "last time you broke the build" does, is not to ask."""
    return any(
        _WANTS_REMINDING.search(text) or (asks_to_know(text) and _THE_PAST.search(text))
        for text, *_ in pieces_of(prompt)
    )

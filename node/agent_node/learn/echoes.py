"""Finds remarks that teach nothing by themselves, but repeat or take back a lesson of an earlier session.

"Schedule my meetings in the morning" may be a request for today. After "I prefer morning meetings" it is not.
"""

import re
from collections.abc import Iterator, Sequence

from agent_node.learn import cues, hedges
from agent_node.learn.agreement import relation
from agent_node.learn.findings import Finding
from agent_node.learn.lessons import session_tag
from agent_node.learn.sentences import brings_material, own_sentences
from agent_node.learn.stance import stance
from agent_node.learn.statements import Statements
from agent_node.learn.transcript import Turn
from agent_node.memory import kinds
from agent_node.memory.entries import Content

_MOST_WORDS = 14
_SHARED_TERMS = 2
_COMPARED = 6
_WISH = re.compile(rf"(?:please |just )*(?:{cues.VERBS}|be|no|i (?:do not )?(?:want|need|would like))\b")
# One request against a lesson is an exception. Only a word of change takes the lesson back.
_CHANGE = re.compile(
    r"\b(?:any ?more|no longer|after all|changed my mind)\b|\b(?:fine|ok|okay) (?:now|again)\b"
)
_HEDGES = (hedges.QUESTION, hedges.FOR_NOW, hedges.TODAY, hedges.SUPPOSED, hedges.REPORTED, hedges.POINTS)


def remarks(turns: Sequence[Turn], findings: Sequence[Finding]) -> list[tuple[Finding, bool]]:
    """The user's wishes in turns that gave no finding, each with whether it speaks of a change."""
    fruitful = {each.turn for each in findings}
    return [
        (Finding(sentence.text, "preference", "user", at), changes)
        for at, turn in enumerate(turns)
        if turn.speaker == "user" and at not in fruitful and not brings_material(turn.text)
        for sentence in own_sentences(turn.text)
        if len(sentence.plain.split()) <= _MOST_WORDS
        if (changes := bool(_CHANGE.search(sentence.plain))) or _WISH.match(sentence.plain)
        if not any(hedge.search(sentence.plain) for hedge in _HEDGES)
    ]


def echoes(
    candidates: Sequence[tuple[Finding, bool]], statements: Statements, scope: str, session: str
) -> Iterator[Finding]:
    for finding, changes in candidates:
        terms = stance(finding.text).terms
        for held in statements.nearest(Content(scope, finding.text, type=finding.type), _COMPARED):
            lesson, known = held.content, stance(held.content.text).terms
            if (
                not lesson.lesson
                or held.type not in kinds.STANDING
                or session_tag(session) in lesson.heard_in
            ):
                continue
            if len(terms & known) < _SHARED_TERMS or len(terms - known) > 1:
                continue
            if relation(lesson.text, finding.text) == ("opposite" if changes else "same"):
                yield Finding(finding.text, held.type, "user", finding.turn)
                break

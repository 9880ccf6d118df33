"""Picks the lessons of a coding session, where most of what sounds like a wish or a fact is a step of one task."""

import re
from collections.abc import Iterator, Sequence

from agent_node.language import project_talk
from agent_node.language.statements import says_it_lasts, statement
from agent_node.learn.extraction import Sentence
from agent_node.learn.findings import Finding
from agent_node.learn.transcript import Turn
from agent_node.models.classifier import LABELS

_CODING_TOOL = re.compile(
    "Bash|Edit|MultiEdit|Grep|Glob|apply_patch|exec_command|shell_command|run_shell_command"
)
_NONE = LABELS.index("none")
_TYPES = {
    "fact": "semantic",
    "preference": "preference",
    "constraint": "constraint",
    "instruction": "preference",
    "decision": "decision",
    "failure": "failure",
}
_SURE_WITHOUT_WORDING, _SURE_OF_THE_LASTING = 0.9, 0.6
_SURELY_NOTHING = 0.97
_LONGEST, _LONGEST_WITHOUT_WORDING = 400, 100  # Characters.


def is_coding(turns: Sequence[Turn]) -> bool:
    """Its format says so, or the model used a coding agent's tools."""
    return any(
        each.coding or (each.speaker == "tool" and _CODING_TOOL.fullmatch(each.tool)) for each in turns
    )


def project_findings(sentences: Sequence[Sentence]) -> Iterator[Finding]:
    for sentence in sentences:
        text = statement(sentence.text) if sentence.may_teach and not sentence.is_doubted else None
        if text is None or len(text) > _LONGEST:
            continue
        if lasting := project_talk.lasting_part(text):
            type = _type(lasting.kind, sentence) if sentence.shares[_NONE] < _SURELY_NOTHING else None
            text = statement(text[lasting.start :]) or text
        else:
            type = _type_if_sure(text, sentence)
        if type:
            yield Finding(text, type, sentence.turn)


def _type(kind: project_talk.Kind, sentence: Sentence) -> str:
    if kind == "rule":
        return "constraint" if LABELS[sentence.shares.argmax()] == "constraint" else "preference"
    return _TYPES[kind]


def _type_if_sure(text: str, sentence: Sentence) -> str | None:
    """For wordings and languages that no pattern knows."""
    if (
        len(text) > _LONGEST_WITHOUT_WORDING
        or project_talk.is_of_the_moment(text)
        or project_talk.orders_a_task(text)
    ):
        return None
    shares = {label: float(sentence.shares[LABELS.index(label)]) for label in _TYPES}
    if not project_talk.tells_of_a_trial(text):  # Otherwise it reports the bug that is being mended.
        del shares["failure"]
    needed = (
        _SURE_OF_THE_LASTING if says_it_lasts(text) or project_talk.obliges(text) else _SURE_WITHOUT_WORDING
    )
    return _TYPES[max(shares, key=shares.__getitem__)] if sum(shares.values()) >= needed else None

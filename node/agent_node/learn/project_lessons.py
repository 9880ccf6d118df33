"""Picks the lessons of a coding session, where most of what sounds like a wish or a fact is a step of one task."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from agent_node.language import handover, people, personal_facts, project_talk
from agent_node.language.statements import says_it_lasts, statement
from agent_node.learn.extraction import Judge, Sentence
from agent_node.learn.findings import Finding
from agent_node.learn.transcript import Turn
from agent_node.models.classifier import LABELS, WISHES
from agent_node.models.embedding import Floats
from agent_node.models.project_classifier import KINDS

_CODING_TOOL = re.compile(
    "Bash|Edit|MultiEdit|Grep|Glob|apply_patch|exec_command|shell_command|run_shell_command"
)
_TYPES = {"rule": "preference", "decision": "decision", "fact": "semantic"}
_LASTING = [*WISHES, LABELS.index("fact"), LABELS.index("decision")]
_LONGEST = 400  # Characters.
_SURE_OF_A_FAILURE = _SURE_OF_THE_USER = 0.9

# Evidence that a sentence lasts, in log odds.
_NEEDED = 2.6
_PROJECT_WEIGHT, _GENERAL_WEIGHT = 0.7, 0.3  # Of the two classifiers.
_FOR_WORDING, _FOR_A_WORD_LIKE_ALWAYS, _FOR_BEING_CALLED_A_RULE = 4.3, 2.5, 6.0
_AGAINST_THE_PASSING = 3.0


def is_coding(turns: Sequence[Turn]) -> bool:
    """Its format says so, or the model used a coding agent's tools."""
    return any(
        each.coding or (each.speaker == "tool" and _CODING_TOOL.fullmatch(each.tool)) for each in turns
    )


class _Told(NamedTuple):
    sentence: Sentence
    text: str
    wording: project_talk.Lasting | None
    is_called_a_rule: bool  # By another sentence.


def project_findings(sentences: Sequence[Sentence], judge: Judge) -> Iterator[Finding]:
    """`judge` holds the project classifier."""
    told = [each for _, some in groupby(sentences, lambda each: each.turn) for each in _told_in(list(some))]
    rows = judge.shares([each.text for each in told], [each.sentence.text for each in told])
    for (sentence, text, wording, is_called_a_rule), kinds in zip(told, rows, strict=True):
        if _is_a_failure(text, sentence):
            yield Finding(text, "failure", sentence.turn)
        elif (
            _evidence(text, sentence, kinds, wording) + _FOR_BEING_CALLED_A_RULE * is_called_a_rule >= _NEEDED
        ):
            kind = "rule" if is_called_a_rule else wording.kind if wording else KINDS[1 + kinds[1:].argmax()]
            is_a_limit = kind == "rule" and LABELS[sentence.shares.argmax()] == "constraint"
            yield Finding(text, "constraint" if is_a_limit else _TYPES[kind], sentence.turn)
        elif type := _type_if_about_the_user(text, sentence):
            yield Finding(text, type, sentence.turn)


def _told_in(message: Sequence[Sentence]) -> list[_Told]:
    """The items under a heading of rules are often too terse to show what they are, and so is a complaint."""
    told: list[_Told] = []
    is_headed, before = False, ""
    for sentence in message:
        is_listed = is_headed and project_talk.is_an_item(sentence.text)
        is_headed = is_listed or bool(handover.HEADS_RULES.search(sentence.text))
        is_announced, before = project_talk.announces_a_rule(before), sentence.text
        text = statement(sentence.text) if sentence.may_teach and not sentence.is_doubted else None
        if text is None or len(text) > _LONGEST or project_talk.announces_a_rule(text):
            continue
        if not project_talk.makes_the_last_a_rule(sentence.text):
            wording = project_talk.lasting_part(text)
            text = (wording and statement(text[wording.start :])) or text
            told.append(_Told(sentence, text, wording, is_listed or is_announced))
        elif told and told[-1].sentence.place == sentence.place - 1:
            joined = f"{told[-1].text} {sentence.text[0].upper()}{sentence.text[1:]}"
            told[-1] = _Told(told[-1].sentence, joined, project_talk.Lasting("rule", 0), True)
    return told


def _evidence(text: str, sentence: Sentence, kinds: Floats, wording: project_talk.Lasting | None) -> float:
    if project_talk.holds_back_for_one_turn(text):
        return -np.inf
    odds = _PROJECT_WEIGHT * _log_odds(kinds[1:].sum())
    odds += _GENERAL_WEIGHT * _log_odds(sentence.shares[_LASTING].sum())
    if wording:
        return odds + _FOR_WORDING - _AGAINST_THE_PASSING * project_talk.reports(text) / 2
    signs = project_talk.is_of_the_moment, project_talk.orders_a_task, project_talk.reports
    if any(shows(text) for shows in signs):
        return odds - _AGAINST_THE_PASSING
    return odds + _FOR_A_WORD_LIKE_ALWAYS * says_it_lasts(text)


def _log_odds(share: float) -> float:
    share = np.clip(share, 0.001, 0.999)
    return float(np.log(share / (1 - share)))


def _type_if_about_the_user(text: str, sentence: Sentence) -> str | None:
    """An allergy or a home town is no rule of the project, and lasts all the same."""
    if not (people.mentions_self(text) and personal_facts.kinds_stated(text)) or project_talk.orders_a_task(
        text
    ):
        return None
    fact, limit = (sentence.shares[LABELS.index(each)] for each in ("fact", "constraint"))
    return None if fact + limit < _SURE_OF_THE_USER else "constraint" if limit > fact else "semantic"


def _is_a_failure(text: str, sentence: Sentence) -> bool:
    """With no word of a trial, it reports the bug that is being mended."""
    is_sure = sentence.shares[LABELS.index("failure")] >= _SURE_OF_A_FAILURE
    return bool(is_sure) and project_talk.tells_of_a_trial(text) and not project_talk.is_of_the_moment(text)

"""Picks the lessons of a coding session, where most of what sounds like a wish or a fact is a step of one task."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from agent_node.language import handover, project_talk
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
_SURE_OF_A_FAILURE = 0.9

# Evidence that a sentence lasts, in log odds.
_NEEDED = 2.0
_PROJECT_WEIGHT, _GENERAL_WEIGHT = 0.7, 0.3  # Of the two classifiers.
_FOR_WORDING, _FOR_A_WORD_LIKE_ALWAYS, _FOR_A_LISTED_RULE = 3.5, 1.5, 5.0
_AGAINST_THE_PASSING = 3.0


def is_coding(turns: Sequence[Turn]) -> bool:
    """Its format says so, or the model used a coding agent's tools."""
    return any(
        each.coding or (each.speaker == "tool" and _CODING_TOOL.fullmatch(each.tool)) for each in turns
    )


def project_findings(sentences: Sequence[Sentence], judge: Judge) -> Iterator[Finding]:
    """`judge` holds the project classifier."""
    told = [
        (sentence, text, is_listed)
        for sentence, is_listed in zip(sentences, _under_a_heading_of_rules(sentences), strict=True)
        if sentence.may_teach and not sentence.is_doubted
        if (text := statement(sentence.text)) and len(text) <= _LONGEST
    ]
    wordings = [project_talk.lasting_part(text) for _, text, _ in told]
    texts = [
        (wording and statement(text[wording.start :])) or text
        for (_, text, _), wording in zip(told, wordings, strict=True)
    ]
    rows = judge.shares(texts, [sentence.text for sentence, _, _ in told])
    for (sentence, _, is_listed), text, wording, kinds in zip(told, texts, wordings, rows, strict=True):
        if _is_a_failure(text, sentence):
            yield Finding(text, "failure", sentence.turn)
        elif _evidence(text, sentence, kinds, wording) + _FOR_A_LISTED_RULE * is_listed >= _NEEDED:
            kind = "rule" if is_listed else wording.kind if wording else KINDS[1 + kinds[1:].argmax()]
            is_a_limit = kind == "rule" and LABELS[sentence.shares.argmax()] == "constraint"
            yield Finding(text, "constraint" if is_a_limit else _TYPES[kind], sentence.turn)


def _evidence(text: str, sentence: Sentence, kinds: Floats, wording: project_talk.Lasting | None) -> float:
    if project_talk.holds_back_for_one_turn(text):
        return -np.inf
    odds = _PROJECT_WEIGHT * _log_odds(kinds[1:].sum())
    odds += _GENERAL_WEIGHT * _log_odds(sentence.shares[_LASTING].sum())
    if wording:
        return odds + _FOR_WORDING
    odds += _FOR_A_WORD_LIKE_ALWAYS * says_it_lasts(text)
    signs = project_talk.is_of_the_moment, project_talk.orders_a_task, project_talk.reports
    return odds - _AGAINST_THE_PASSING * any(shows(text) for shows in signs)


def _log_odds(share: float) -> float:
    share = np.clip(share, 0.001, 0.999)
    return float(np.log(share / (1 - share)))


def _is_a_failure(text: str, sentence: Sentence) -> bool:
    """With no word of a trial, it reports the bug that is being mended."""
    is_sure = sentence.shares[LABELS.index("failure")] >= _SURE_OF_A_FAILURE
    return bool(is_sure) and project_talk.tells_of_a_trial(text) and not project_talk.is_of_the_moment(text)


def _under_a_heading_of_rules(sentences: Sequence[Sentence]) -> Iterator[bool]:
    """The items of such a list are often too terse to show what they are."""
    headed = None
    for each in sentences:
        is_listed = headed == each.turn and project_talk.is_an_item(each.text)
        yield is_listed
        if not is_listed:
            headed = each.turn if handover.HEADS_RULES.search(each.text) else None

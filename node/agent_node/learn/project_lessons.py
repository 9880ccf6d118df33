"""Picks the lessons of a coding session, where most of what sounds like a wish or a fact is a step of one task."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np

from agent_node.calls import waited_for
from agent_node.language import handover, people, personal_facts, project_talk
from agent_node.language.identify import is_foreign
from agent_node.language.statements import joined, statement
from agent_node.learn.extraction import Embed, Judge, Sentence
from agent_node.learn.findings import Finding
from agent_node.learn.transcript import Turn
from agent_node.models.classifier import LABELS
from agent_node.models.embedder import configured_embedder
from agent_node.models.embedding import Floats, ModelUnavailable
from agent_node.models.project_classifier import KINDS, project_classifier_for
from agent_node.models.project_tagger import Tagger, Tags, tagger_for
from agent_node.settings import Settings

_CODING_TOOL = re.compile(
    "Bash|Edit|MultiEdit|Grep|Glob|apply_patch|exec_command|shell_command|run_shell_command"
)
_TYPES = {"rule": "preference", "decision": "decision", "fact": "semantic", "failure": "failure"}
_LONGEST_LEANED_ON = 200  # Characters.
_RUN = 10  # Tokens. In a run-on sentence, one such stretch may be all that lasts.
_OF_THE_TASK = 0.2  # A clause that is less likely than this to last is left out.
_SURE_OF_THE_USER = 0.9

# Evidence that a sentence lasts, in log odds.
_NEEDED = 0.8
_WEIGHTS = 0.75, 0.25  # Of the tagger's opinion, and the classifier's.
_FOR_SPEAKING_IN_GENERAL, _FOR_SAYING_SO, _FOR_BEING_CALLED_A_RULE = 1.2, 4.0, 6.0


def is_coding(turns: Sequence[Turn]) -> bool:
    """Its format says so, or the model used a coding agent's tools."""
    return any(
        each.coding or (each.speaker == "tool" and _CODING_TOOL.fullmatch(each.tool)) for each in turns
    )


class _Opinions(NamedTuple):
    """The two models err differently, and so are surer together."""

    tags: Tags
    row: Floats  # The classifier's probability of each kind.


class _Weighed(NamedTuple):
    sentence: Sentence
    part: str  # Less the one-off requests that it opens or closes with.
    kind: str
    evidence: float


def project_findings(
    sentences: Sequence[Sentence], settings: Settings, embed: Embed, allowance: float
) -> Iterator[Finding]:
    """`allowance` is that of the judge who gave the sentences their shares."""
    meant = (each for each in sentences if each.may_teach and not each.is_doubted)
    messages = [list(group) for _, group in groupby(meant, lambda each: each.turn)]
    whole = [[each.text for each in message] for message in messages]
    # A rule that is tacked on to a request is read alone too, since the request colours it.
    tacked_on = [[part] for each in chain(*whole) if (part := project_talk.said_for_good(each))]
    opinions = _opinions([*whole, *tacked_on], settings, embed)
    alone = dict(zip(chain(*tacked_on), chain(*opinions[len(whole) :]), strict=True))
    for message, own in zip(messages, opinions, strict=False):
        weighed = (_likeliest(*each, alone) for each in zip(message, own, strict=True))
        for text, type in _lessons_in(list(_with_called_rules(weighed)), allowance):
            yield Finding(text, type, message[0].turn)


def _opinions(messages: Sequence[Sequence[str]], settings: Settings, embed: Embed) -> list[list[_Opinions]]:
    """Of each sentence. Where the tagger can't read one, the classifier speaks for both."""
    english = [[each for each in message if not is_foreign(each)] for message in messages]
    tagger = _tagger(settings) if any(english) else None
    tags = waited_for(lambda: tagger.tag(english)) if tagger else []
    read = list(chain(*english)) if tagger else []
    tagged = map(_Opinions, tags, project_classifier_for(None).predict(read, None))
    others = sorted({*chain(*messages)} - {*read})
    rows = Judge(settings, embed, project_classifier_for).shares(others)
    untagged = {text: _Opinions(Tags([0], row[None]), row) for text, row in zip(others, rows, strict=True)}
    return [[untagged.get(each) or next(tagged) for each in message] for message in messages]


def _tagger(settings: Settings) -> Tagger | None:
    """Only the default embedder has one."""
    with suppress(ModelUnavailable):
        if (source := configured_embedder(settings)) and source.all_languages:
            return tagger_for(source.load())
    return None


def _likeliest(sentence: Sentence, opinions: _Opinions, alone: Mapping[str, _Opinions]) -> _Weighed:
    """The whole, if that will do."""
    readings = [_weigh(sentence, sentence.text, *opinions)]
    if part := project_talk.said_for_good(sentence.text):
        readings.append(_weigh(sentence, part, *alone[part]))
    return next((each for each in readings if each.evidence >= _NEEDED), readings[0])


def _weigh(sentence: Sentence, text: str, tags: Tags, row: Floats) -> _Weighed:
    if not tags.starts:
        return _Weighed(sentence, text, KINDS[0], -np.inf)
    lasting, run = 1 - tags.shares[:, 0], min(len(tags.starts), _RUN)
    shares = np.clip([np.convolve(lasting, np.ones(run) / run, "valid").max(), 1 - row[0]], 0.001, 0.999)
    evidence = np.log(shares / (1 - shares)) @ _WEIGHTS
    evidence += _FOR_SAYING_SO * bool(project_talk.said_for_good(text))
    evidence += _FOR_SPEAKING_IN_GENERAL * project_talk.speaks_in_general(text)
    kind = KINDS[1 + tags.shares[:, 1:].sum(axis=0).argmax()]
    return _Weighed(sentence, _lasting_part(text, tags.starts, lasting), kind, float(evidence))


def _lasting_part(text: str, starts: Sequence[int], lasting: Floats) -> str:
    """A condition or an exception always stays, since the rest would mean more without it. It never stays alone."""
    kept: list[tuple[int, int]] = []
    has_a_main_clause = False
    for start, end in project_talk.clause_spans(text):
        own, clause = lasting[slice(*np.searchsorted(starts, (start, end)))], text[start:end]
        is_bound = project_talk.qualifies(clause) or (kept and project_talk.contrasts(clause))
        is_for_good = bool(project_talk.said_for_good(clause))
        if is_bound or is_for_good or not len(own) or own.mean() >= _OF_THE_TASK:
            kept.append((start, end))
            has_a_main_clause |= is_for_good or not is_bound
    return text[kept[0][0] : kept[-1][1]].rstrip(" ,;:-\u2013\u2014") if has_a_main_clause else text


def _with_called_rules(message: Iterator[_Weighed]) -> Iterator[_Weighed]:
    """The items under a heading of rules are often too terse to show what they are."""
    is_headed, before = False, ""
    for each in message:
        text = each.sentence.text
        is_listed = is_headed and project_talk.is_an_item(text)
        is_headed = is_listed or bool(handover.HEADS_RULES.search(text))
        if is_listed or project_talk.announces_a_rule(before) or project_talk.makes_the_last_a_rule(text):
            each = _Weighed(each.sentence, text, "rule", each.evidence + _FOR_BEING_CALLED_A_RULE)
        if not project_talk.announces_a_rule(before := text):
            yield each


def _lessons_in(message: Sequence[_Weighed], allowance: float) -> list[tuple[str, str]]:
    """Each text and type. One that leans on the sentence before it is joined to that, or dropped."""
    lessons: dict[int, tuple[str, str]] = {}
    said = {each.sentence.place: each.sentence.text for each in message}
    for each in message:
        place, type = each.sentence.place, _type_of(each, allowance)
        if type is None or (text := _worded(each.part) or _worded(each.sentence.text)) is None:
            continue
        if not _leans(text):
            lessons[place] = text, type
        elif whole := _worded(each.sentence.text):
            before = lessons[place - 1][0] if place - 1 in lessons else statement(said.get(place - 1, ""))
            if each.part != each.sentence.text and not _leans(whole):
                lessons[place] = whole, type
            elif before and len(before) <= _LONGEST_LEANED_ON and not _leans(before):
                lessons[place] = joined(before, whole), lessons.pop(place - 1, ("", type))[1]
    return list(lessons.values())


def _worded(text: str) -> str | None:
    """A statement drops an opening "Remember that", which may be all that there is to say."""
    return text[0].upper() + text[1:] if project_talk.makes_the_last_a_rule(text) else statement(text)


def _leans(text: str) -> bool:
    return people.leans_on_a_thing(text) or project_talk.makes_the_last_a_rule(text)


def _type_of(weighed: _Weighed, allowance: float) -> str | None:
    sentence, _, kind, evidence = weighed
    if type := _type_if_about_the_user(sentence, allowance):
        return type
    if evidence < _NEEDED:
        return None
    return (
        "constraint" if kind == "rule" and LABELS[sentence.shares.argmax()] == "constraint" else _TYPES[kind]
    )


def _type_if_about_the_user(sentence: Sentence, allowance: float) -> str | None:
    """An allergy or a home town is no rule of the project, and lasts all the same."""
    text = sentence.text
    if not (
        text.lower().startswith("my ") or (people.mentions_self(text) and personal_facts.kinds_stated(text))
    ):
        return None
    fact, limit = (sentence.shares[LABELS.index(each)] for each in ("fact", "constraint"))
    if fact + limit < _SURE_OF_THE_USER - allowance:
        return None
    return "constraint" if limit > fact else "semantic"

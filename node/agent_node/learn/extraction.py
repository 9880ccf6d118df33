"""Picks what is worth keeping of a user's messages, with the classifier and no LLM, and words it to stand alone."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from agent_node.language import cues, handover, people, references, statements
from agent_node.language.forget_requests import form_of, subject_of
from agent_node.language.frames import after_retraction
from agent_node.language.passing import is_passing, may_be_passing
from agent_node.language.sentences import Piece, pieces_of
from agent_node.language.statements import (
    is_bare_reply,
    says_it_lasts,
    statement,
    tells_of_an_attempt,
    with_question,
)
from agent_node.language.words import terms
from agent_node.learn.findings import Finding
from agent_node.learn.framing import Message
from agent_node.learn.transcript import Turn
from agent_node.memory.write.secrets import may_hold_secret
from agent_node.models.classifier import LABELS, WISHES, Classifier, classifier_for
from agent_node.models.embedder import Embedder, configured_embedder
from agent_node.models.embedding import Floats, ModelUnavailable, unit
from agent_node.settings import Settings

Embed = Callable[[Sequence[str]], Floats | None]

_KEPT = [*WISHES, *(LABELS.index(each) for each in ("fact", "decision", "failure"))]
_FAILURE, _FORGET, _LEAD_IN, _DOCUMENT = (
    LABELS.index(each) for each in ("failure", "forget", "lead_in", "document")
)
_TOPICS = [LABELS.index(each) for each in ("fact", "preference", "constraint")]
_ACTS = [LABELS.index("decision"), _FAILURE]

_SURE = 0.62
# What doesn't speak of the user, or say that it lasts, is mostly a part of the task at hand.
_SURE_OF_THE_IMPERSONAL, _SURE_IN_A_TASK = 0.78, 0.92
_SURE_OF_AN_AIM = 0.9
_MANY, _READ = 5, 2_000  # Sentences that make a message a task, and characters searched for an "I".
_MISHAPS = 0.4  # The share of what sounds like a failure, with no word for trying, that is only a bad day.
_SHORT, _DOUBT_PER_CHARACTER = 60, 0.001  # The longer a sentence, the more of it is only of the moment.
_WORDS_ALLOWANCE = 0.1  # Words alone are never as sure.
_SURE_TO_FORGET = (0.8, 0.5, 0.08, 0)  # By how much the wording alone shows.
_MAY_BE_AN_ACT, _SURE_OF_AN_ACT = (
    0.15,
    0.7,
)  # A decision or a failure: for one sentence, and for two together.
_SUBJECTS_PULL = 0.9
_SURE_OF_A_WISH = 0.72
_ADDS_SOMETHING = 0.3
_LIKELY = 0.5
_DOCUMENT_SHARE = 0.3
_LONGEST_LEANED_ON, _LONGEST_QUESTION, _LONGEST_REPLY = 200, 160, 60  # Characters.


class Judge:
    """A classifier, with the vectors of one call."""

    def __init__(
        self,
        settings: Settings,
        embed: Embed,
        choose: Callable[[Embedder | None], Classifier] = classifier_for,
    ) -> None:
        self._settings, self._embed, self._choose = settings, embed, choose
        self.allowance = 0.0  # How much less sure its last shares need be.

    def shares(self, texts: Sequence[str], embedded: Sequence[str] | None = None) -> Floats:
        """The probability of each label. The vectors may be those of whole sentences, which the index has made."""
        return self._predict(texts, self._embed(embedded or texts) if texts else None)

    def shares_together(self, text: str, sentences: Sequence[str]) -> Floats:
        """For a text that joins sentences whose vectors are at hand."""
        vectors = self._embed(sentences)
        row: Floats = self._predict([text], None if vectors is None else unit(vectors.sum(axis=0)[None]))[0]
        return row

    def _predict(self, texts: Sequence[str], vectors: Floats | None) -> Floats:
        classifier = self._choose(None)
        with suppress(ModelUnavailable):
            if vectors is not None and (source := configured_embedder(self._settings)):
                classifier = self._choose(source.load())
        self.allowance = _WORDS_ALLOWANCE * (vectors is None)
        return classifier.predict(texts, vectors)

    def type_of(self, text: str, shares: Floats | None = None, if_impersonal: float = _SURE) -> str | None:
        """None unless it is worth keeping. In doubt it is a fact, since a wish stands in every prompt."""
        shares = self.shares([text])[0] if shares is None else shares
        needed = _SURE if people.mentions_self(text) or says_it_lasts(text) else if_impersonal
        needed += _DOUBT_PER_CHARACTER * max(len(text) - _SHORT, 0) - self.allowance
        if may_be_passing(text):
            needed = max(needed, _SURE_OF_AN_AIM - self.allowance)
        mishap = 0 if tells_of_an_attempt(text) else _MISHAPS * shares[_FAILURE]
        if shares[_KEPT].sum() - mishap < needed or not terms(text) or statements.is_one_word(text):
            return None
        if shares[WISHES].sum() < _SURE_OF_A_WISH - self.allowance:
            kinds = (each for each in ("decision", "failure") if shares[LABELS.index(each)] >= _LIKELY)
            return next(kinds, "semantic")
        if people.is_about_another(text) and shares.argmax() != LABELS.index("instruction"):
            return "semantic"
        return "constraint" if shares.argmax() == LABELS.index("constraint") else "preference"


class Sentence(NamedTuple):
    """One that the user typed, and meant."""

    turn: int
    place: int  # Among the pieces of its message.
    text: str
    shares: Floats
    is_doubted: bool = False  # A "just kidding" came later, and may have meant it.
    asks_from: int | None = None  # For a request to forget, where it starts in the message.

    @property
    def may_teach(self) -> bool:
        return self.asks_from is None and self.shares[_FORGET] < _LIKELY and not may_hold_secret(self.text)


def own_sentences(messages: Sequence[Message], judge: Judge, *, coding: bool) -> list[Sentence]:
    typed = [each.text for message in messages for each in message.pieces if not each.pasted]
    rows = iter(judge.shares([statement(each) or each for each in typed], typed))
    found: list[Sentence] = []
    for message in messages:
        shares = {place: next(rows) for place, each in enumerate(message.pieces) if not each.pasted}
        for place in _in_own_voice(message.pieces, shares, coding=coding):
            if place in message.earnest:
                piece = message.pieces[place]
                whole = Sentence(message.turn, place, piece.text, shares[place], place < message.doubted)
                found += _parts(whole, piece, message.pieces[place - 1] if place else None, judge)
    return found


def _in_own_voice(pieces: Sequence[Piece], shares: dict[int, Floats], *, coding: bool) -> Iterator[int]:
    """A last guard against a text that was handed over in words that no pattern knows.

    What a developer types is often a list under a heading, and reads like a document. So it takes more to doubt that.
    """

    def leads_in(place: int) -> bool:
        return shares[place][_LEAD_IN] >= _LIKELY and (
            not coding or handover.points_at_a_text(pieces[place].text)
        )

    if handover.opens_on_the_users_own(pieces[0].text):
        yield from shares
        return
    is_document = len(shares) > 2 and np.mean([row[_DOCUMENT] for row in shares.values()]) > _DOCUMENT_SHARE
    takes_part = coding and any(handover.TAKES_PART.search(pieces[place].text) for place in shares)
    # "Summarise the above" hands over what stands before it.
    if (is_document and not takes_part) or (len(shares) == len(pieces) > 2 and leads_in(len(pieces) - 1)):
        return
    for place in shares:
        if not leads_in(place):
            yield place
        elif place + 1 in shares:
            return  # Nothing shows where the text that it hands over ends.


def _parts(sentence: Sentence, piece: Piece, before: Piece | None, judge: Judge) -> Iterator[Sentence]:
    """A request to forget is parted from what its sentence tells before it."""

    def part(text: str) -> Sentence:
        return (
            sentence
            if text == sentence.text
            else sentence._replace(text=text, shares=judge.shares([text])[0])
        )

    if form := form_of(piece.text):
        request = part(piece.text[form.start :].strip())
        share = (_asking(request.shares) + _asking(sentence.shares)) / 2
        if not subject_of(request.text):  # "Delete it" is told by what stands before it.
            share = max(share, _asking(sentence.shares))
            if before and not before.pasted and not form.start:
                share = max(share, _asking(judge.shares([statements.joined(before.text, piece.text)])[0]))
        if share >= _SURE_TO_FORGET[form.strength]:
            if told := piece.text[: form.start].strip(" ,;-\u2014\uff0c"):
                yield part(told)
            yield request._replace(asks_from=piece.start + form.start)
            return
    if meant := after_retraction(piece.text):
        yield part(meant)


def _asking(shares: Floats) -> float:
    """A request sounds like a fact or a limit as far as its subject is one, so those labels count for little."""
    return float(shares[_FORGET] / (1 - _SUBJECTS_PULL * shares[_TOPICS].sum()))


def findings_in(sentences: Sequence[Sentence], turns: Sequence[Turn], judge: Judge) -> Iterator[Finding]:
    said = [each.text[:_READ] for each in turns if each.speaker == "user"]
    is_only_a_task = len(said) > 1 and not any(map(people.mentions_self, said))
    following = {(one.turn, one.place): other for one, other in pairwise(sentences)}
    for at, group in groupby((each for each in sentences if each.asks_from is None), lambda each: each.turn):
        some = list(group)
        needed = _SURE_IN_A_TASK if len(some) >= _MANY else _SURE_OF_THE_IMPERSONAL
        for told in _statements(some, _question_before(turns, at), judge, needed):
            sentence = told.sentence
            if told.type is None or not sentence.may_teach or may_hold_secret(told.text):
                continue
            if told.type != "constraint" and is_passing(told.text):
                continue
            # Losing an allergy costs more than keeping a joke that a later sentence stood between.
            if sentence.is_doubted and told.type != "constraint":
                continue
            is_quiz_like = is_only_a_task and sentence.shares[_KEPT].sum() < _SURE_IN_A_TASK
            is_fleeting = is_quiz_like or _is_corrected(told.text, following.get((at, sentence.place)))
            if told.type != "semantic" or not is_fleeting:
                yield Finding(told.text, told.type, at)


def _is_corrected(text: str, following: Sentence | None) -> bool:
    """ "Actually no, it's the 8th" outdates a date or a number, and has no subject to be a lesson itself."""
    if following is None or not references.takes_back(following.text):
        return False
    leans = references.leans(following.text) or references.leans(statement(following.text) or "")
    return leans and all(
        cues.tells_time(each) or any(map(str.isdigit, each)) for each in (text, following.text)
    )


class _Told(NamedTuple):
    sentence: Sentence  # The last of those that it holds.
    text: str
    type: str | None
    stands_alone: bool = True
    is_joined: bool = False


def _statements(
    sentences: Sequence[Sentence], question: str | None, judge: Judge, if_impersonal: float
) -> list[_Told]:
    """Of one message. One that leans on the sentence or question before it is joined to that, or dropped."""
    told: list[_Told] = []
    is_of_another = question is not None and people.asks_of_another(question)
    for sentence in sentences:
        if (text := statement(sentence.text)) is None:
            continue
        alone = _Told(sentence, text, judge.type_of(text, sentence.shares, if_impersonal))
        before = told[-1] if told and told[-1].sentence.place == sentence.place - 1 else None
        has_no_subject = not people.mentions_self(text) and not says_it_lasts(text)
        if (sentence.place == 0 and is_bare_reply(sentence.text)) or (is_of_another and has_no_subject):
            told.append(_reply(sentence, question, judge))
        elif before and (concluded := _with_outcome(before, alone, judge)):
            told[-1] = concluded
        elif not _leans(text, alone.type, before):
            is_reply = sentence.place == 0 and alone.type in (None, "semantic") and has_no_subject
            reply = _reply(sentence, question, judge) if is_reply else None
            told.append(reply if reply and reply.type else alone)
        elif before and (joined := _joined(before, alone, judge)):
            told[-1] = joined
        elif (
            alone.type
            and not people.leans_on_a_person(text)
            and (own := statement(people.own_clause(text) or ""))
        ):
            told.append(_Told(sentence, own, judge.type_of(own, judge.shares([own], [sentence.text])[0])))
    return told


def _leans(text: str, type: str | None, before: _Told | None) -> bool:
    if people.leans_on_a_person(text) or people.leans_on_a_thing(text):
        return True
    # "Mum is diabetic. No sweets."
    is_bare_limit = type == "constraint" and not people.mentions_self(text)
    return bool(is_bare_limit and before and people.is_about_another(before.text))


def _joined(before: _Told, leaning: _Told, judge: Judge) -> _Told | None:
    if not before.stands_alone or len(before.text) > _LONGEST_LEANED_ON:
        return None
    is_of_a_person = not people.leans_on_a_thing(leaning.text)
    if before.type in ("preference", "constraint") or (
        is_of_a_person and not people.names_someone(before.text)
    ):
        return None
    text = statements.joined(before.text, leaning.text)
    if is_of_a_person:
        is_kept = before.type or leaning.sentence.shares[_KEPT].sum() >= _LIKELY
        return _Told(leaning.sentence, text, "semantic" if is_kept else None)
    if leaning.sentence.shares[_KEPT].sum() < _ADDS_SOMETHING:
        return None
    if not before.type and not leaning.type and not people.mentions_self(before.text):
        return None
    type = judge.type_of(text, judge.shares_together(text, [before.sentence.text, leaning.sentence.text]))
    return _Told(leaning.sentence, text, type) if type else None


def _with_outcome(before: _Told, after: _Told, judge: Judge) -> _Told | None:
    """An attempt and what came of it, or a choice and its reason, often take a sentence each."""
    is_open = (
        before.stands_alone
        and before.type in (None, "decision", "failure")
        and after.type in (None, "failure")
    )
    text = statements.joined(before.text, after.text)
    if not is_open or before.is_joined or len(text) > _LONGEST_LEANED_ON or people.leans_on_a_person(text):
        return None
    if max(each.sentence.shares[_ACTS].sum() for each in (before, after)) < _MAY_BE_AN_ACT:
        return None
    shares = judge.shares_together(text, [before.sentence.text, after.sentence.text])
    type = judge.type_of(text, shares) if shares[_ACTS].sum() >= _SURE_OF_AN_ACT else None
    return _Told(after.sentence, text, type, is_joined=True) if type else None


def _reply(sentence: Sentence, question: str | None, judge: Judge) -> _Told:
    is_reply = (
        sentence.place == 0 and len(sentence.text) <= _LONGEST_REPLY and statements.may_answer(sentence.text)
    )
    if question is None or not is_reply or not people.asks_for_a_fact(question):
        return _Told(sentence, sentence.text, None, stands_alone=False)
    type = judge.type_of(f"{question} {sentence.text}")
    type = None if type == "failure" else "semantic" if type and people.asks_of_another(question) else type
    return _Told(sentence, with_question(question, sentence.text), type, stands_alone=type is not None)


def _question_before(turns: Sequence[Turn], at: int) -> str | None:
    """One that the assistant has just asked."""
    before = turns[at - 1] if at else None
    if before is None or before.speaker != "model" or not before.text.endswith(("?", "\uff1f")):
        return None
    question = pieces_of(before.text[-2 * _LONGEST_QUESTION :], ())[-1].text
    return question if len(question) <= _LONGEST_QUESTION else None

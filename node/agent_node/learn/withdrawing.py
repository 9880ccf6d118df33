"""Carries out a user's "forget that": finds what it is about, and takes that and nothing else out of use.

A record can't be changed. So one that also says something else is taken whole, and its other words are written
anew as its remainder.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from agent_node.agent import Agent
from agent_node.language import forget_requests, people
from agent_node.language.identify import is_foreign
from agent_node.language.sentences import Piece
from agent_node.language.statements import with_speaker, without_speaker
from agent_node.language.words import count_terms
from agent_node.learn.extraction import Embed, Sentence
from agent_node.learn.subjects import Rest, Subject, rest_of, sentences_of
from agent_node.learn.transcript import Turn
from agent_node.learn.translations import translated
from agent_node.log.hashing import digest
from agent_node.log.scopes import scope_digests
from agent_node.memory import catalog, entries, marks
from agent_node.memory.entries import Entry
from agent_node.memory.erase import asked
from agent_node.memory.lifecycle import lineage, reviews
from agent_node.memory.query import listing, narrowing
from agent_node.memory.query.selection import Selection
from agent_node.recall.candidates import Options
from agent_node.recall.pasted import pasted_spans
from agent_node.recall.search import Search
from agent_node.store.store import STEP_RECORDS
from agent_node.store.transaction import Txn

_CONSIDERED, _SENTENCES_CONSIDERED = 30, 150
_PER_COMMIT = 200
_LOOKS_BACK, _READ = 6, 1_000  # Turns, and characters of each.
_MOSTLY = 0.8
_NOTHING = Rest("", ())


class Request(NamedTuple):
    scope: str
    session: str
    turn: Turn
    asking: Sequence[Sentence]  # Its sentences that ask.
    # The marks of the lessons that its conversation taught afterwards. Without turns nothing else shows the order.
    later: frozenset[bytes]
    said_before: frozenset[bytes]  # Those of the user's message before it.


def withdraw(agent: Agent, request: Request, embed: Embed) -> bytes | None:
    """Returns the id under which it waits for the owner. One that was carried out before is not done again."""
    own = agent.read(lambda txn: entries.find(txn, request.turn.id) if request.turn.id else None)
    if own and agent.read(lambda txn: asked.was_carried_out(txn, own)):
        return own.record.id
    taking = _Taking(agent, request, own)
    for sentence in request.asking:
        taking.add(sentence, embed)
    taken = taking.with_echoes()
    if not taken:
        return None
    id = taken[0][0].record.id
    # The request's own record goes last, so that learning it again finishes what a crash cut short.
    for start in reversed(range(0, len(taken), _PER_COMMIT)):
        agent.write(partial(_take, agent=agent, request=id, taken=taken[start : start + _PER_COMMIT]))
    return id


class _Taking:
    """What one message asks to have forgotten: for each record, the words that are left of each sentence."""

    def __init__(self, agent: Agent, request: Request, own: Entry | None) -> None:
        self._agent, self._request, self._own = agent, request, own
        self._entries: dict[bytes, Entry] = {}
        self._left: dict[bytes, dict[Piece, str]] = {}
        self._echoed: list[Callable[[str], bool]] = []
        self._takes_all = False  # Then also what waits under an earlier request.
        self._own_sentences = sentences_of(request.turn.text, request.turn.pasted)

    def add(self, asking: Sentence, embed: Embed) -> None:
        piece = self._own_sentences[asking.place][0]
        told = piece.text[: (asking.asks_from or 0) - piece.start].strip(" ,;-\u2014\uff0c")
        asks, spared = forget_requests.split_exception(asking.text)
        subjects = list(filter(None, map(Subject, forget_requests.subjects_of(asks))))
        reach = "subject" if subjects else forget_requests.reach_of(asks)
        if self._own:
            self._leave(self._own, piece, told + "." * told[-1:].isalnum() if Subject(told) else "")
        if reach == "last":
            before = [told] if told else []
            before += [each.text for each, _ in self._own_sentences[: asking.place][::-1] if not each.pasted]
            subjects = [self._take_last(next(filter(Subject, before), None), piece, told)]
        elif reach != "subject":
            self._takes_all = True
            session = self._request.session if reach == "conversation" else None
            found = self._scan(lambda entry: session in (None, entry.content.session))
            self._take_all_but(Subject(spared), found, piece, embed)
        for subject in filter(None, subjects):
            self._take_subject(subject, piece, embed, forget_requests.asks_for_former(asking.text))

    def _take_all_but(self, spared: Subject, found: Sequence[Entry], asking: Piece, embed: Embed) -> None:
        told = [each for each in found if spared and not _is_answer(each) and spared.may_be_in(each.words)]
        sentences = self._sentences(told, asking)
        staying = spared.by_words({sentence for *_, sentence in sentences}, embed) if spared else set()
        partly = {entry.record.id for entry, _, sentence in sentences if sentence in staying}
        for entry, piece, sentence in sentences:
            if entry.record.id in partly and sentence not in staying:
                self._leave(entry, piece, "")
        for entry in (each for each in found if each.record.id not in partly):
            self._take_whole(entry, before=asking.start)

    def _take_last(self, said: str | None, asking: Piece, told: str) -> Subject:
        """ "That" is the sentence before it, or else the message before it. Returns what that sentence refers to."""
        if said is None:
            own, marks = self._own, self._request.said_before
            before = self._agent.read(partial(_message_before, turn=own)) if own else None
            found = [before] if before else [] if own else self._scan(lambda it: it.content.lesson in marks)
            for entry in found:
                self._take_whole(entry)
            return Subject("")
        if self._own:
            piece = next((each for each, _ in self._own_sentences if each.text == said != told), asking)
            self._leave(self._own, piece, "")
        return Subject(said if forget_requests.refers_back(said) or not self._own else "")

    def _take_subject(self, subject: Subject, asking: Piece, embed: Embed, is_former: bool) -> None:
        worded, chosen = self._by_words(subject, asking, embed)
        alike = [each for each in self._sentences(self._alike(subject), asking) if not each[1].pasted]
        alike = alike[:_SENTENCES_CONSIDERED]
        sentences = [sentence for *_, sentence in alike]
        if not chosen and (other := translated(subject, asking.text, sentences, self._agent.settings)):
            subject, (worded, chosen) = other, self._by_words(other, asking, embed)
        chosen |= subject.by_meaning(set(sentences), embed, some_are_found=bool(chosen))
        found = list({(it[0].record.id, it[1]): it for it in (*worded, *alike) if it[2] in chosen}.values())
        if is_former and not subject.names:
            found = self._without_news(found)
        for entry, piece, _ in found:
            self._leave(entry, piece, "" if piece.pasted else subject.rest_of(self._words_left(entry, piece)))
        if found:
            self._echoed.append(subject.echoes([sentence for *_, sentence in found]))

    def _by_words(
        self, subject: Subject, asking: Piece, embed: Embed
    ) -> tuple[list[tuple[Entry, Piece, str]], set[str]]:
        """The sentences that may be on the subject, and the words of those that are."""
        worded = self._sentences(
            self._scan(lambda it: not _is_answer(it) and subject.may_be_in(it.words)), asking
        )
        worded = [each for each in worded if not each[1].pasted or subject.may_be_in_a_paste()]
        return worded, subject.by_words({sentence for *_, sentence in worded}, embed)

    def _without_news(self, found: list[tuple[Entry, Piece, str]]) -> list[tuple[Entry, Piece, str]]:
        """ "Forget my old address" doesn't mean the latest."""
        moments = self._agent.read(lambda txn: [_moment(txn, entry) for entry, *_ in found])
        if len(set(moments)) < 2:
            return [each for each in found if each[0] != self._own]
        return [each for each, moment in zip(found, moments, strict=True) if moment < max(moments)]

    def _sentences(self, found: Sequence[Entry], asking: Piece) -> list[tuple[Entry, Piece, str]]:
        return [
            (entry, piece, sentence)
            for entry in found
            for piece, sentence in _sentences_of(entry, self._agent.read(partial(_named_before, entry=entry)))
            if (piece.start < asking.start if entry == self._own else not self._is_of_the_request(entry))
        ]

    def _is_of_the_request(self, entry: Entry) -> bool:
        return self._own is not None and self._own.record.id in (entry.record.id, *entry.content.derived_from)

    def _alike(self, subject: Subject) -> list[Entry]:
        scope, author = scope_digests(self._request.scope), frozenset({self._agent.address})
        # Bare words don't show their language, and so would be embedded as English.
        query = subject.said if is_foreign(subject.said) else subject.text
        search = Search(self._agent, query, Selection(scopes=(scope,), authors=author, turns=True), Options())
        hits = [
            hit.entry for hit in islice(search.hits(_CONSIDERED), _CONSIDERED) if not _is_answer(hit.entry)
        ]
        return self._agent.read(lambda txn: [each for each in hits if self._may_take(txn, each)])

    def _scan(self, is_wanted: Callable[[Entry], bool]) -> list[Entry]:
        """All of the scope, and not a search's best, since one missed copy would bring the subject back."""

        def wanted(txn: Txn, seqs: Sequence[int]) -> list[Entry]:
            held = filter(None, (entries.load(txn, seq) for seq in seqs))
            return [each for each in held if is_wanted(each) and self._may_take(txn, each)]

        ranges = narrowing.in_catalog(*catalog.everything_in(scope_digests(self._request.scope)))
        seqs, found = listing.seqs_in(self._agent, [ranges]), []
        while batch := list(islice(seqs, STEP_RECORDS)):
            found += self._agent.read(partial(wanted, seqs=batch))
        return found

    def _may_take(self, txn: Txn, entry: Entry) -> bool:
        """Only this speaker's, from before the request. Below a scope that is no one user's lie other people."""
        request, content = self._request, entry.content
        is_below = content.scope.startswith(f"{request.scope}/") and request.scope.startswith("/users/")
        if (
            entry.record.author != txn.owner
            or entry.is_interaction
            or not (is_below or content.scope == request.scope)
        ):
            return False
        if content.source == "user" and request.turn.name and content.name not in (None, request.turn.name):
            return False
        if not self._takes_all and reviews.waits_under(txn, entry):
            return False
        if self._own:
            return _moment(txn, entry) <= _moment(txn, self._own)
        is_later = content.lesson in request.later or entry.at > (request.turn.at or txn.now)
        return not is_later and not asked.was_asked_about(txn, entry)

    def _words_left(self, entry: Entry, piece: Piece) -> str:
        return self._left.get(entry.record.id, {}).get(piece, piece.text)

    def _leave(self, entry: Entry, piece: Piece, words: str) -> None:
        self._entries[entry.record.id] = entry
        left = self._left.setdefault(entry.record.id, {})
        left[piece] = min(words, left.get(piece, words), key=len)

    def _take_whole(self, entry: Entry, before: int | None = None) -> None:
        """Of the request's own message, what follows the request stays, and so do the lessons of that."""
        if before is None or not self._is_of_the_request(entry):
            self._entries[entry.record.id], self._left[entry.record.id] = entry, {_WHOLE: ""}
        elif entry == self._own:
            for piece, _ in self._own_sentences:
                if piece.start <= before:
                    self._leave(entry, piece, "")

    def with_echoes(self) -> list[tuple[Entry, Rest]]:
        """Each record with its remainder. The first is the one that stands for the request."""
        for entry in list(self._entries.values()):
            if not entry.is_turn:
                self._agent.read(partial(self._follow_to_turn, lesson=entry))
        for entry in [each for each in self._entries.values() if each.is_turn]:
            self._agent.read(partial(self._follow_from_turn, turn=entry))
        if self._echoed:
            for answer in self._scan(
                lambda it: _is_answer(it) and any(each(it.words) for each in self._echoed)
            ):
                self._take_whole(answer)
        found = self._agent.read(
            lambda txn: [
                it for it in self._entries.values() if self._takes_all or not reviews.waits_under(txn, it)
            ]
        )
        ordered = sorted(found, key=lambda each: (each != self._own, each.is_turn))
        return [(each, self._rest(each)) for each in ordered]

    def _follow_to_turn(self, txn: Txn, lesson: Entry) -> None:
        """A lesson may be worded otherwise than its sentence, or hold the question that a "yes" answered."""
        lost = self._lost_terms(lesson)
        for turn in lineage.holding_turns(txn, lesson):
            if turn.record.id not in self._left:
                for piece, _ in _sentences_of(turn):
                    said = set(count_terms(piece.text))
                    if len(said & lost) >= _MOSTLY * min(len(said), len(lost)):
                        self._leave(turn, piece, "")

    def _follow_from_turn(self, txn: Txn, turn: Entry) -> None:
        """An answer may repeat any word of what it answers. A lesson goes if its words did."""
        lost = self._lost_terms(turn)
        is_whole = not self._rest(turn).text
        for each in catalog.derived_from(txn, lineage.first_id(turn)):
            if not each.is_turn and each.content.lesson is None:
                continue
            if each.is_turn or is_whole:
                self._take_whole(each)
            elif each.record.id not in self._left:
                for piece, _ in _sentences_of(each):
                    if not lost.isdisjoint(count_terms(piece.text)):
                        self._leave(each, piece, "")

    def _lost_terms(self, entry: Entry) -> set[str]:
        return set(count_terms(entry.words)).difference(count_terms(self._rest(entry).text))

    def _rest(self, entry: Entry) -> Rest:
        """A sentence that leans on one that went goes too. Only `learn`'s own records are written anew."""
        left = self._left[entry.record.id]
        if _WHOLE in left or entry.content.lesson is None or entry.content.source != "user":
            return _NOTHING
        kept, went = [], False
        for piece, _ in _sentences_of(entry):
            leans = went and (people.leans_on_a_person(piece.text) or people.leans_on_a_thing(piece.text))
            words = "" if leans and not piece.pasted else left.get(piece, piece.text)
            went = words != piece.text
            kept += [(piece, words)] * bool(words)
        rest = rest_of(_said(entry), kept)
        return (
            rest if entry.is_turn or not rest.text else Rest(with_speaker(rest.text, entry.content.name), ())
        )


_WHOLE = Piece("", False)


def _is_answer(entry: Entry) -> bool:
    return entry.is_turn and entry.content.source != "user"


def _said(entry: Entry) -> str:
    return entry.words if entry.is_turn else without_speaker(entry.words, entry.content.name)


def _sentences_of(entry: Entry, named: str = "") -> list[tuple[Piece, str]]:
    pasted = (entry.content.pasted or pasted_spans(entry.words)) if entry.is_turn else ()
    return sentences_of(_said(entry), pasted, named)


def _message_before(txn: Txn, turn: Entry) -> Entry | None:
    for before in islice(lineage.turns_before(txn, turn), _CONSIDERED):
        if before.content.source == "user" and before.content.name == turn.content.name:
            return [before, *lineage.remainders(txn, before)][-1]
    return None


def _named_before(txn: Txn, entry: Entry) -> str:
    """Whom the user last named in the session, for a message that says only "he" or "she"."""
    if not entry.is_turn or not people.leans_on_a_person(entry.words[:_READ]):
        return ""
    earlier = (each for each in islice(lineage.turns_before(txn, entry), _LOOKS_BACK) if not _is_answer(each))
    return next(filter(None, (people.who_is_named(each.words[-_READ:]) for each in earlier)), "")


def _moment(txn: Txn, entry: Entry) -> tuple[int, int]:
    """When it was said: a lesson and a remainder are written later than that."""
    said = next(iter(lineage.cited_turns(txn, entry)), entry) if not entry.is_turn else entry
    first = said.is_turn and said.content.corrects and entries.find(txn, said.content.corrects)
    return said.at, (first or said).record.seq


def _take(txn: Txn, agent: Agent, request: bytes, taken: Sequence[tuple[Entry, Rest]]) -> None:
    for entry, rest in taken:
        if entries.load(txn, entry.record.seq) is None:
            continue
        content, id = entry.content, entry.record.id
        remainder = replace(
            content,
            text=rest.text,
            pasted=rest.pasted,
            at=entry.at,
            repeats=(),
            key=None,
            lesson=digest("remainder", request, id)[: marks.MARK_BYTES],
            corrects=lineage.first_id(entry) if entry.is_turn else id,
        )
        asked.ask(txn, agent.writer, entry, request, remainder if rest.text else None)

"""Finds a conversation's lessons, passes them through the write policy, and writes the new ones."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby
from typing import NamedTuple

from msgspec.structs import replace

from agent_node import limits
from agent_node.agent import Agent
from agent_node.errors import InvalidInput, Refused, Unreachable
from agent_node.language.statements import with_speaker
from agent_node.learn import framing, known, prompted
from agent_node.learn.extraction import Embed, Judge, findings_in, own_sentences
from agent_node.learn.findings import Finding
from agent_node.learn.lessons import session_tag, write_lesson
from agent_node.learn.project_lessons import is_coding, project_findings
from agent_node.learn.tool_errors import tool_findings
from agent_node.learn.transcript import Turn
from agent_node.learn.withdrawing import Request, withdraw
from agent_node.log import scopes
from agent_node.log.hashing import digest
from agent_node.log.packing import pack
from agent_node.memory import marks
from agent_node.memory.entries import Entry
from agent_node.memory.entries import find as find_entry
from agent_node.memory.erase import asked, erased
from agent_node.memory.erase.asked import Withdrawal
from agent_node.memory.lifecycle import reviews, statuses
from agent_node.memory.views import Memory, view
from agent_node.memory.write import drafts, policy
from agent_node.memory.write.drafts import Draft
from agent_node.models.llm import configured_llm
from agent_node.store.transaction import Txn

_PER_COMMIT = 100


class Taught(NamedTuple):
    lessons: list[Memory]
    withdrawn: list[Withdrawal]
    notice: str | None  # Why the LLM gave no lessons.
    left_out: int  # Lessons that had been erased.


def teach(
    agent: Agent,
    scope: str,
    session: str,
    turns: list[Turn],
    embed: Embed,
    *,
    again: bool,
    forked_from: str | None,
) -> Taught:
    """`again` also takes the lessons that were erased."""
    left_out: set[bytes | None] = set()
    earlier = agent.read(partial(framing.turns_before, turns=turns))
    turns, is_lone = [*earlier, *turns], len(turns) == 1

    def learn(lessons: Sequence[tuple[Draft, Finding]]) -> list[Entry]:
        if not again:
            left_out.update(agent.read(lambda txn: _erased(txn, lessons, forked_from, is_lone=is_lone)))
        return _learn(agent, [each for each in lessons if each[0].content.lesson not in left_out])

    judge, messages = Judge(agent.settings, embed), framing.messages_in(turns)
    coding = is_coding(turns)
    sentences = own_sentences([each for each in messages if each.turn >= len(earlier)], judge, coding=coding)
    told = (
        project_findings(sentences, agent.settings, embed, judge.allowance)
        if coding
        else findings_in(sentences, turns, judge)
    )
    findings = sorted([*told, *tool_findings(turns)], key=lambda each: each.turn)
    lessons = list(_drafts(agent, scope, session, turns, findings))
    entries: list[Entry] = []
    requests: list[bytes | None] = []
    learned = 0
    # In the order of saying, since what the user says again after a request is new.
    for at, asking in groupby(
        (each for each in sentences if each.asks_from is not None), lambda each: each.turn
    ):
        end = bisect_right(lessons, at, key=lambda each: each[1].turn)
        entries += learn(lessons[learned:end])
        learned = end
        before = max((each.turn for each in messages if each.turn < at), default=None)
        said_before = _marks(each for each in lessons if each[1].turn == before)
        request = Request(scope, session, turns[at], list(asking), _marks(lessons[end:]), said_before)
        requests.append(withdraw(agent, request, embed))
    entries += learn(lessons[learned:])
    framing.take_back_jokes(agent, messages, turns)
    notice = None
    try:
        if llm := configured_llm(agent.settings):
            unread = max(agent.read(partial(prompted.unread, turns=turns)), len(earlier))
            for part in prompted.parts(turns, sentences, unread):
                findings = prompted.prompted_findings(agent, llm, scope, turns, part)
                entries += learn(list(_drafts(agent, scope, session, turns, findings)))
                agent.write(partial(prompted.note_read, turns=turns[: max(part) + 1]))
    except (Unreachable, InvalidInput) as error:
        notice = f"{error.message} All else is kept, and learning this again adds the LLM's lessons."
    withdrawn = agent.read(partial(asked.waiting_among, ids=list(filter(None, requests))))
    return Taught(agent.read(partial(_views, entries=entries)), withdrawn, notice, len(left_out))


def _marks(lessons: Iterable[tuple[Draft, Finding]]) -> frozenset[bytes]:
    return frozenset(draft.content.lesson or b"" for draft, _ in lessons)


def _digest(*parts: object) -> bytes:
    return digest("lesson", pack(parts))[:16]


def _saying(session: str, turn: bytes | None, finding: Finding) -> bytes:
    return _digest(session, turn, finding.text, finding.replaces)


def _drafts(
    agent: Agent, scope: str, session: str, turns: list[Turn], findings: Sequence[Finding]
) -> Iterator[tuple[Draft, Finding]]:
    """Leaves out what the write policy refuses."""
    times_said: Counter[bytes] = Counter()
    for finding in findings:
        turn = turns[finding.turn]
        said_in = turn.session or session
        saying = _saying(said_in, turn.id, finding)
        times_said[saying] += 1
        name = turn.name if turn.speaker == "user" else None
        draft = drafts.draft(
            with_speaker(finding.text, name),
            scope=scope,
            key=_error_key(turn.tool, finding.error),
            type=finding.type,
            session=said_in,
            source=f"tool:{turn.tool[: limits.NAME_BYTES // 8]}" if turn.speaker == "tool" else "user",
            confidence=reviews.FIRST_CONFIDENCE,
        )
        with suppress(Refused):
            draft = policy.govern(agent.settings, draft)
            if finding.type not in draft.barred:
                content = replace(
                    draft.content,
                    proposed=draft.content.proposed or finding.type in draft.held,
                    at=turn.at,
                    name=name,
                    utc_offset=turn.utc_offset,
                    derived_from=(turn.id,) if turn.id else (),
                    heard_in=(session_tag(said_in),),
                    lesson=_digest(saying, times_said[saying]),
                )
                yield draft._replace(content=content), finding


def _error_key(tool: str, error: str) -> str | None:
    """One key for one error of one tool. Ids and times in its message differ from call to call, but codes don't."""
    if not error:
        return None
    error = re.sub(r"\b(?![45]\d\d\b)(?:\d[\w.:-]*|[0-9a-f]{8,})\b", "#", error.lower())
    return f"error-{_digest(tool, error).hex()[:12]}"


def _erased(
    txn: Txn, lessons: Sequence[tuple[Draft, Finding]], forked_from: str | None, *, is_lone: bool
) -> list[bytes | None]:
    """Not every lesson has a stored message that would keep it out. A lone message with no date is said anew."""
    found = []
    for draft, finding in lessons:
        content = draft.content
        scope, known_by = scopes.scope_digests(content.scope), marks.of_lesson(content)
        asked = known_by[:1] if is_lone and content.at is None else known_by
        if forked_from:  # Its copy may bear a new date.
            asked = [*asked, _digest(_saying(forked_from, None, finding), 1)]
        if any(erased.holds(txn, scope, mark) for mark in asked) and not known.was_learned(
            txn, scope, known_by[0]
        ):
            found.append(content.lesson)
    return found


def _learn(agent: Agent, lessons: Sequence[tuple[Draft, Finding]]) -> list[Entry]:
    entries: list[Entry] = []
    for start in range(0, len(lessons), _PER_COMMIT):
        entries += agent.write(partial(_write, agent=agent, batch=lessons[start : start + _PER_COMMIT]))
    return entries


def _write(txn: Txn, agent: Agent, batch: Sequence[tuple[Draft, Finding]]) -> list[Entry]:
    entries: list[Entry] = []
    for draft, finding in batch:
        if held := known.was_learned(
            txn, scopes.scope_digests(draft.content.scope), draft.content.lesson or b""
        ):
            entries += held
        elif _cites_withdrawn(txn, draft):
            continue
        elif entry := write_lesson(txn, agent.writer, draft, finding.replaces):
            entries.append(entry)
    return entries


def _cites_withdrawn(txn: Txn, draft: Draft) -> bool:
    """An LLM reads a message after the requests that follow it are carried out."""
    cited = (find_entry(txn, id) for id in draft.content.derived_from)
    return any(turn and reviews.waits_under(txn, turn) for turn in cited)


def _views(txn: Txn, entries: Sequence[Entry]) -> list[Memory]:
    distinct = {each.record.id: each for each in entries}.values()
    current = (each for each in distinct if statuses.own_status(txn, each) != "superseded")
    return [view(txn, each) for each in current if not reviews.waits_under(txn, each)]

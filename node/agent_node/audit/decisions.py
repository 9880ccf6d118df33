"""A decision: what one run was given, wrote, sent and was sent. It is gathered from a store, and told from proofs."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import BinaryIO, Literal

from msgspec import Raw, Struct
from msgspec.structs import replace

from agent_node.access import controls
from agent_node.agent import Agent
from agent_node.audit import exporting, frames, wording
from agent_node.audit.findings import Decision, Step, Witnessing
from agent_node.audit.lone_records import LoneRecords
from agent_node.audit.tally import Tally
from agent_node.errors import NodeError, NotFound, Unverified
from agent_node.log import scopes
from agent_node.log.packing import pack, unpack
from agent_node.log.records import Kind
from agent_node.memory import catalog, entries, message_rules, sources
from agent_node.memory.entries import KINDS, Content, Entry, Name, entry_of
from agent_node.memory.lifecycle import excerpts, traces
from agent_node.memory.lifecycle.excerpts import Excerpt
from agent_node.memory.lifecycle.traces import Activity, Line, Trace
from agent_node.messages import receipts
from agent_node.store import indexes
from agent_node.store.feed import Record
from agent_node.store.local import tag
from agent_node.store.transaction import Txn
from agent_node.times import format_time
from agent_node.values import check_name

KIND = "decision"
_BATCH = 16  # Records with their proofs in one transaction. Each may have a body of 1 MiB.

Role = Literal["given", "wrote", "sent", "received"]


class Subject(Struct):
    run: Name


def _tied(txn: Txn, run: str) -> Iterator[bytes]:
    for record in traces.tied_to(txn, run):
        activity = record.content(Activity) if record.header.kind == Kind.ACTIVITY else None
        yield from (record.id, *(activity.ids if activity else ()))


def _ids_of(txn: Txn, run: str) -> list[bytes]:
    ids = [id for record, trace in traces.of_run(txn, run) for id in (record.id, *dict(trace.seen()))]
    ids += _tied(txn, run)
    for prefix in (catalog.in_session(run), catalog.turns_in(scopes.ROOT, run)):
        ids += [each.record.id for each in catalog.under(txn, prefix) if each.record.author == txn.owner]
    return list(dict.fromkeys(ids))


def _tombstone_of(txn: Txn, record: Record) -> Record | None:
    keys = (controls.TOMBSTONE + record.id + tag(wallet) for wallet in (record.author, txn.owner))
    return next((each for key in keys for each in controls.INDEX.records(txn, key)), None)


def _shown_in_part(txn: Txn, run: str) -> dict[bytes, list[Line]]:
    """By id, the records that the run never got whole."""
    lines: dict[bytes, list[Line | None]] = {}
    for id, line in (each for _, trace in traces.of_run(txn, run) for each in trace.seen()):
        lines.setdefault(id, []).append(line)
    for id in lines.keys() & _tied(txn, run):
        if (entry := entries.find(txn, id)) and entry.content.digest:  # A2A hands a program all of it.
            del lines[id]
    sealed = {id: [each for each in some if each and each.seal] for id, some in lines.items()}
    return {id: some for id, some in sealed.items() if len(some) == len(lines[id])}


def _is_of_run(entry: Entry, run: str) -> bool:
    return run == (entry.content.run if entry.is_interaction else entry.content.session)


def _holds_more_than_words(entry: Entry) -> bool:
    """An attachment holds all of its original."""
    if entry.content.proof:
        try:
            entry = message_rules.original_of(entry.record.author, entry.content)
        except NodeError:
            return True
    return bool(entry.metadata or entry.content.anchor or (entry.content.text and entry.content.value))


def _frame_of(txn: Txn, record: Record, run: str, lines: Sequence[Line]) -> frames.ProofFrame:
    """A body can't be shown in part, so it is left out if it holds a word that the run did not see."""
    frame = exporting.lone_frame(txn, record)
    entry = entry_of(record._replace(counts=True)) if lines and frame.proof.body else None
    if entry is None or (_is_of_run(entry, run) and _own_role(record, txn.owner) in ("wrote", "sent")):
        return frame
    cut = list(dict.fromkeys(excerpts.cut(entry, each.spans) for each in lines))
    if any(each.is_whole for each in cut) and not _holds_more_than_words(entry):
        return frame
    return replace(frame, proof=replace(frame.proof, body=None), excerpts=cut)


def _frames_of(
    txn: Txn, ids: Sequence[bytes], run: str, in_part: Mapping[bytes, list[Line]]
) -> list[frames.ProofFrame]:
    records: dict[bytes, Record] = {}
    kept = []
    for id in ids:
        if record := indexes.find(txn, id):
            related = record, receipts.receipt_for(txn, record), _tombstone_of(txn, record)
            records.update((each.id, each) for each in related if each)
        elif proof := traces.KEPT_PROOFS.get(txn, id):
            kept.append(frames.ProofFrame(proof))
    return [*(_frame_of(txn, each, run, in_part.get(id, ())) for id, each in records.items()), *kept]


def export_decision(agent: Agent, file: BinaryIO, run: str) -> int:
    check_name(run, "run")
    ids, in_part = agent.read(lambda txn: (_ids_of(txn, run), _shown_in_part(txn, run)))
    if not ids:
        raise NotFound(
            f"Nothing is recorded under the run {run!r:.80}. Reads and `send` are recorded when they are given "
            "--run, and `trace --since DATE` lists the runs.",
            reason="Nothing is recorded under a run of this name, or it has been forgotten.",
        )
    batches = (ids[start : start + _BATCH] for start in range(0, len(ids), _BATCH))
    proofs = (
        each
        for batch in batches
        for each in agent.read(partial(_frames_of, ids=batch, run=run, in_part=in_part))
    )
    return exporting.export_lone(agent, file, proofs, frames.Story(KIND, Raw(pack(Subject(run)))))


def _notes(lone: LoneRecords, agent: str, kind: Kind) -> Iterator[Record]:
    for record, _, _ in lone.found.values():
        if (record.header.kind, record.author, record.log.scope) == (kind, agent, scopes.NODE):
            yield record


def _own_role(record: Record, agent: str) -> Role | None:
    if record.header.kind != Kind.INTERACTION:
        return "wrote" if record.author == agent and record.header.kind in KINDS else None
    if record.author == agent:
        return "received" if (entry := entry_of(record)) and entry.is_hearsay else "sent"
    return "received" if record.log.scope == scopes.with_digests(agent) else None


def _entry(lone: LoneRecords, id: bytes) -> Entry | None:
    return entry_of(found.record._replace(counts=True)) if (found := lone.found.get(id)) else None


def _attribute(step: Step, said: Content | Excerpt) -> None:
    step.speaker, step.source, step.key = said.name or sources.voice(said.source), said.source, said.key
    step.pasted = bool(said.pasted)


def _step(lone: LoneRecords, role: Role, id: bytes, at: int, trace: bytes | None = None) -> Step:
    step = Step(role=role, id=id.hex(), at=format_time(at), record=lone.event(id), trace=lone.event(trace))
    step.receipt, step.tombstone = lone.event(lone.receipts.get(id)), lone.event(lone.tombstones.get(id))
    if found := lone.found.get(id):
        step.witnesses = [
            Witnessing(by.address, format_time(by.time)) for by in (each.cosignature for each in found.said)
        ]
        if entry := _entry(lone, id):
            step.text, step.attached = entry.words, entry.content.attached_to is not None
            _attribute(step, entry.content)
            step.to = entry.content.scope.rpartition("/")[2] if entry.is_interaction else None
        record = found.record
        if record.header.kind == Kind.INTERACTION and record.log.scope == scopes.with_digests(record.author):
            step.unsigned, step.to = True, None
    step.to = step.to or (step.receipt.author if step.receipt else None)
    return step


def _narrow(step: Step, lone: LoneRecords, id: bytes, line: Line) -> None:
    """To what the agent's trace sealed when the run was given it."""
    entry = _entry(lone, id)
    offered = [excerpts.cut(entry, line.spans)] if entry else lone.excerpts.get(id, [])
    if not offered or step.record is None:
        return
    if (excerpt := next((each for each in offered if each.seal == line.seal), None)) is None:
        raise Unverified(
            f"The words shown for the record {step.id} are not those that the run's trace sealed.",
            code="false_excerpt",
        )
    step.text, step.partial, step.record.scope = excerpt.text, not excerpt.is_whole, excerpt.scope
    _attribute(step, excerpt)


def _given(lone: LoneRecords, agent: str, run: str) -> Iterator[tuple[int, Step]]:
    for record in sorted(_notes(lone, agent, Kind.TRACE), key=lambda each: (each.header.time, each.position)):
        if (trace := record.content(Trace)) and trace.run == run:
            for id, line in trace.seen():
                step = _step(lone, "given", id, record.header.time, record.id)
                step.status = line.status if line else None
                if line and line.seal:
                    _narrow(step, lone, id, line)
                yield record.header.time, step


def _done(lone: LoneRecords, agent: str, run: str) -> Iterator[tuple[int, Step]]:
    activities = filter(None, (each.content(Activity) for each in _notes(lone, agent, Kind.ACTIVITY)))
    tied = {id for each in activities if each.run == traces.run_digest(run) for id in each.ids}
    for id, (record, _, _) in sorted(lone.found.items(), key=lambda each: each[1].record.position):
        entry, role = entry_of(record), _own_role(record, agent)
        if role and ((entry and _is_of_run(entry, run)) or id in tied):
            receipt = lone.found.get(lone.receipts.get(id, b"")) if role == "received" else None
            time = (receipt.record if receipt else record).header.time
            yield time, _step(lone, role, id, time)


def _lacks_text(step: Step) -> bool:
    state = step.record.state if step.record else "absent"
    return state == "absent" or (state == "quoted" and step.speaker is None)


def tell(subject: memoryview, agent: str, lone: LoneRecords, tally: Tally) -> None:
    run = unpack(subject, Subject, "story").run
    given = list(_given(lone, agent, run))
    # A message that is only quoted has no words of its own here, and the step that quotes it has its receipt.
    quoted = {step.id for _, step in given if step.record and step.record.state == "quoted"}
    done = [each for each in _done(lone, agent, run) if each[1].id not in quoted]
    timed = sorted([*given, *done], key=lambda each: each[0])
    steps = [step for _, step in timed]
    for step in steps:
        step.action, step.note, step.facts = wording.action(step), wording.note(step), wording.facts(step)
    tally.audit.decision = Decision(run=run, agent=agent, steps=steps)
    if unread := {each.id for each in steps if _lacks_text(each)}:
        tally.warn(
            "text_missing",
            f"The bundle lacks the text of {len(unread):,} record(s) of the run, and does not show that they were "
            "forgotten. Their author may have stopped sharing them, or the exporter left them out.",
        )
    if not steps:
        tally.problem("empty_story", f"The bundle shows nothing that {agent} recorded under this run.")

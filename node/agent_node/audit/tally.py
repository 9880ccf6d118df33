"""Adds verified records up into a report, in memory that doesn't grow with their number."""

import heapq

from agent_node.audit.report import Audit, Counts, Event, LogSummary, Problem, Signer
from agent_node.errors import Unverified
from agent_node.log import scopes
from agent_node.log.checkpoints import Checkpoint, Log, checkpoint_note
from agent_node.log.proofs import Proof, check_proof
from agent_node.log.records import Kind
from agent_node.memory.entries import entry_of
from agent_node.social.interactions import receipted_proof
from agent_node.store.feed import Record
from agent_node.times import format_time
from agent_node.trust import keyring
from agent_node.trust.bodies import Grant, Supersede, Tombstone, Ungrant
from agent_node_identity import Binding, Revocation

_LISTED = 1_000
_EXCERPT = 200
_FALSE_RECEIPT = "FALSE: what it claims to have received was never signed"
_KIND_NAMES = {int(kind): kind.name.lower() for kind in Kind}
_OWN_SCOPES = {scopes.scope_digests(name): name for name in ("/", "/.access", "/.node", "/.public")}


class Tally:
    def __init__(self, latest: int) -> None:
        self.audit = Audit()
        self._wanted = latest
        self._latest: list[tuple[int, int, Event]] = []
        self._signers: dict[bytes, Signer] = {}
        self._logs: dict[bytes, LogSummary] = {}
        self._events = 0

    def problem(self, code: str, message: str) -> None:
        self.audit.ok = False
        if len(self.audit.problems) < _LISTED:
            self.audit.problems.append(Problem(code, message))

    def signer(self, binding: Binding, revocation: Revocation | None) -> Signer:
        new = Signer(address=binding.address, node_key=binding.node_key.hex(), bound=binding.signed)
        signer = self._signers.setdefault(keyring.place(binding), new)
        signer.revoked = revocation.signed if revocation else None
        return signer

    def log(self, log: Log, checkpoint: Checkpoint) -> LogSummary:
        summary = self._logs.get(log.id) or LogSummary(
            id=log.id.hex(),
            author=log.address,
            node_key=log.node_key.hex(),
            scope=_OWN_SCOPES.get(log.scope),
            checkpoint=checkpoint_note(log, checkpoint),
            verifier_key=log.verifier_key,
        )
        if len(self._logs) < _LISTED:
            self._logs[log.id] = summary
        return summary

    def add(self, signer: Signer, log: LogSummary, records: list[tuple[Record, str]]) -> None:
        """Records of one log, each with its state."""
        if not records:
            return
        states = [state for _, state in records]
        moments = [record.header.time for record, _ in records]
        first, last = format_time(min(moments)), format_time(max(moments))
        counts: Counts | Audit
        for counts in (self.audit, signer, log):
            counts.records += len(records)
            counts.forgotten += states.count("forgotten")
            counts.withheld += states.count("withheld")
            counts.excluded += states.count("excluded")
        for counts in (signer, log):
            counts.first, counts.last = min(counts.first or first, first), max(counts.last or last, last)
        if log.scope is None:
            named = next(filter(None, (entry_of(record) for record, _ in records)), None)
            log.scope = named.content.scope if named else None
        for record, state in records[: -self._wanted - 1 : -1]:
            if len(self._latest) < self._wanted or record.header.time > self._latest[0][0]:
                self._events -= 1
                heapq.heappush(
                    self._latest, (record.header.time, self._events, _event(record, state, log.scope))
                )
                if len(self._latest) > self._wanted:
                    heapq.heappop(self._latest)

    def finish(self) -> Audit:
        self.audit.signers = list(self._signers.values())
        self.audit.logs = list(self._logs.values())
        self.audit.latest = [event for *_, event in sorted(self._latest, reverse=True)]
        return self.audit


def is_sound(proof: Proof) -> bool:
    """A receipt's author chose the proof inside it, so that is evidence only if it verifies by itself."""
    try:
        header = check_proof(proof)
        keyring.verify([proof.binding])
    except Unverified:
        return False
    return header.kind == Kind.INTERACTION


def _event(record: Record, state: str, scope: str | None) -> Event:
    kind = record.header.kind
    return Event(
        id=record.id.hex(),
        time=format_time(record.header.time),
        author=record.author,
        kind=_KIND_NAMES.get(kind, f"kind {kind}"),
        state=state,
        scope=scope,
        detail=_detail(record._replace(counts=True)) if state != "forgotten" else "",
    )


def _detail(record: Record) -> str:
    kind = record.header.kind
    if entry := entry_of(record):
        return entry.words[:_EXCERPT]
    if kind == Kind.TOMBSTONE and (tombstone := record.content(Tombstone)):
        return f"forgets {len(tombstone.ids):,} record(s)"
    if kind == Kind.SUPERSEDE and (supersede := record.content(Supersede)):
        return f"{supersede.by.hex()[:12]} replaces {len(supersede.ids):,} version(s)"
    if kind == Kind.GRANT and (grant := record.content(Grant)):
        return f"lets {grant.reader} read a scope"
    if kind == Kind.UNGRANT and (ungrant := record.content(Ungrant)):
        return f"ends {len(ungrant.ids):,} grant(s) to {ungrant.reader}"
    if proof := receipted_proof(record):
        return (
            f"received {proof.id.hex()[:12]} from {proof.log.address}" if is_sound(proof) else _FALSE_RECEIPT
        )
    return ""

"""Adds verified records up into a report, in memory that doesn't grow with their number."""

import heapq
from collections.abc import Callable, Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from agent_node import limits
from agent_node.audit.events import event_of, is_erased_content, scope_name
from agent_node.audit.findings import Event
from agent_node.audit.report import Audit, Counts, LogSummary, Problem, Signer, Witness
from agent_node.log.checkpoints import Checkpoint, Log, checkpoint_note
from agent_node.log.cosignatures import Attestation, cosigned_note, cosigner_key
from agent_node.revocation import keyring
from agent_node.store.feed import Record
from agent_node.times import SECOND, format_time
from agent_node_identity import Binding, Revocation

_LISTED = 1_000


Place = tuple[int, int, bytes]


def place_of(record: Record) -> Place:
    """The same on every node, whatever the order of arrival."""
    return record.header.time, record.position, record.id


class Scrutiny(NamedTuple):
    """What the auditor brings to a bundle."""

    witness: str | None = None  # The one wallet whose word on times counts.
    revoked: Callable[[keyring.Holder], Revocation | None] = lambda holder: None  # As its own store knows.


class Found(NamedTuple):
    """A verified record."""

    record: Record
    state: str
    said: Sequence[Attestation] = ()  # Each witness's earliest word for it, the earliest first.


class Tally:
    def __init__(self, latest: int, scrutiny: Scrutiny) -> None:
        self.audit = Audit(witness=scrutiny.witness)
        self._scrutiny = scrutiny
        self._revoked: dict[bytes, bool] = {}
        self._witnesses: dict[str, Witness] = {}
        self._wanted = latest
        self._latest: list[tuple[Place, int, Event]] = []
        self._signers: dict[bytes, Signer] = {}
        self._logs: dict[bytes, LogSummary] = {}
        self._events = 0

    def problem(self, code: str, message: str) -> None:
        self.audit.ok = False
        if len(self.audit.problems) < _LISTED:
            self.audit.problems.append(Problem(code, message))

    def warn(self, code: str, message: str) -> None:
        if len(self.audit.warnings) < _LISTED:
            self.audit.warnings.append(Problem(code, message))

    def is_revoked(self, holder: keyring.Holder, revocation: Revocation | None = None) -> bool:
        """Warns, once for each key, of a revocation that the bundle does not take into account."""
        place = keyring.place(holder)
        if place not in self._revoked:
            revocation = revocation or self._scrutiny.revoked(holder)
            self._revoked[place] = revocation is not None
            if revocation is not None:
                self.warn(
                    "revoked_key",
                    f"The bundle relies on the node key {holder.node_key.hex()}, which {holder.address} revoked on "
                    f"{revocation.signed}. Whoever holds that key could have signed it. "
                    "Ask that wallet for a new export.",
                )
        return self._revoked[place]

    def trusted(self, said: Sequence[Attestation]) -> list[Attestation]:
        wanted = self._scrutiny.witness
        return [
            each
            for each in said
            if wanted in (None, each.cosignature.address) and not self.is_revoked(each.cosignature)
        ]

    def signer(self, binding: Binding, revocation: Revocation | None) -> Signer:
        if revocation is None:
            self.is_revoked(binding)
        new = Signer(address=binding.address, node_key=binding.node_key.hex(), bound=binding.signed)
        signer = self._signers.setdefault(keyring.place(binding), new)
        signer.revoked = revocation.signed if revocation else None
        return signer

    def log(self, log: Log, checkpoint: Checkpoint) -> LogSummary:
        summary = self._logs.get(log.id) or LogSummary(
            id=log.id.hex(),
            author=log.address,
            node_key=log.node_key.hex(),
            checkpoint=checkpoint_note(log, checkpoint),
            verifier_key=log.verifier_key,
        )
        if len(self._logs) < _LISTED:
            self._logs[log.id] = summary
        return summary

    def _is_late(self, found: Found) -> bool:
        if not (self._scrutiny.witness and found.said):
            return False
        return found.said[0].cosignature.time - found.record.header.time > limits.LATE_SECONDS * SECOND

    def event(self, found: Found, scope: str | None) -> Event:
        event = event_of(found.record, found.state, scope)
        if found.said:
            by = found.said[0].cosignature
            event.witnessed, event.witness, event.late = (
                format_time(by.time),
                by.address,
                self._is_late(found),
            )
        elif found.record.author == self._scrutiny.witness:
            event.witnessed, event.witness = event.time, event.author
        return event

    def _add_witnesses(self, records: Sequence[Found], scope: str | None) -> None:
        for _, alike in groupby(records, key=lambda each: id(each.said)):  # Neighbours share one list.
            group = list(alike)
            for each in group[0].said:
                self._add_witness(each, len(group))
        for found in filter(self._is_late, records) if self._scrutiny.witness else ():
            self.audit.witnessed_late += 1
            if len(self.audit.late) < self._wanted:
                self.audit.late.append(self.event(found, scope))

    def _add_witness(self, said: Attestation, records: int) -> None:
        by, last = said.cosignature, format_time(said.cosignature.time)
        known = self._witnesses.get(by.address)
        if known is None or known.last < last:
            known = self._witnesses[by.address] = Witness(
                address=by.address,
                records=known.records if known else 0,
                last=last,
                cosignature=cosigned_note(said),
                verifier_key=cosigner_key(by),
            )
        known.records += records

    def add(self, signer: Signer, log: LogSummary, records: Sequence[Found]) -> None:
        """Records of one log. The witness that was asked for needs no other for its own."""
        if not records:
            return
        states = [each.state for each in records]
        forgotten = sum(is_erased_content(each.record, each.state) for each in records)
        moments = [each.record.header.time for each in records]
        unwitnessed = 0 if log.author == self._scrutiny.witness else sum(not each.said for each in records)
        first, last = format_time(min(moments)), format_time(max(moments))
        counts: Counts | Audit
        for counts in (self.audit, signer, log):
            counts.records += len(records)
            counts.forgotten += forgotten
            counts.withheld += states.count("withheld")
            counts.excluded += states.count("excluded")
            counts.unwitnessed += unwitnessed
        for counts in (signer, log):
            counts.first, counts.last = min(counts.first or first, first), max(counts.last or last, last)
        log.scope = log.scope or next(filter(None, (scope_name(each.record) for each in records)), None)
        self._add_witnesses(records, log.scope)
        listed = ((place_of(each.record), each) for each in records)
        for place, found in heapq.nlargest(self._wanted, listed, key=itemgetter(0)):
            if len(self._latest) < self._wanted or place > self._latest[0][0]:
                self._events -= 1
                heapq.heappush(self._latest, (place, self._events, self.event(found, log.scope)))
                if len(self._latest) > self._wanted:
                    heapq.heappop(self._latest)

    def _judge_times(self, witness: str) -> None:
        audit = self.audit
        if audit.unwitnessed:
            self.problem(
                "unwitnessed",
                f"{witness} does not vouch for {audit.unwitnessed:,} of the {audit.records:,} record(s), so their "
                f"times are only their authors' claims. Their holder can run `agent-node witness {witness}` "
                "and export again.",
            )
        if audit.witnessed_late:
            self.warn(
                "witnessed_late",
                f"{audit.witnessed_late:,} record(s) claim a time more than a day before {witness} first saw them. "
                "They may be backdated: only the witnessed time is proved.",
            )

    def finish(self) -> Audit:
        if self._scrutiny.witness:
            self._judge_times(self._scrutiny.witness)
        self.audit.witnesses = list(self._witnesses.values())[:_LISTED]
        self.audit.signers = list(self._signers.values())
        self.audit.logs = list(self._logs.values())
        self.audit.latest = [event for *_, event in sorted(self._latest, reverse=True)]
        return self.audit

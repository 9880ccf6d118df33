"""What an audit found: who signed what and when, and what is forgotten, withheld or broken."""

from collections.abc import Callable
from textwrap import indent
from typing import ClassVar

from msgspec import Struct, field

from agent_node.audit import wording
from agent_node.audit.findings import Decision, Event
from agent_node.audit.frames import DAMAGED
from agent_node.erasure.states import Erasure


class Problem(Struct):
    COLUMNS: ClassVar = ("code", "message")

    code: str
    message: str


class Counts(Struct, kw_only=True):
    records: int = 0
    forgotten: int = 0  # Erased by a tombstone or on expiry.
    withheld: int = 0
    excluded: int = 0  # Past the pin of a revoked key.
    unwitnessed: int = 0
    first: str | None = None  # The times are the author's claim.
    last: str | None = None


class Signer(Counts, kw_only=True):
    COLUMNS: ClassVar = ("address", "node_key", "revoked", "records", "first", "last")

    address: str
    node_key: str
    bound: str
    revoked: str | None = None


class LogSummary(Counts, kw_only=True):
    COLUMNS: ClassVar = ("author", "scope", "records", "forgotten", "withheld", "excluded", "forked", "last")

    id: str
    author: str
    node_key: str
    scope: str | None = None  # None once no body names it.
    forked: bool = False
    checkpoint: str  # A C2SP signed note.
    verifier_key: str


class Witness(Struct, kw_only=True):
    """`cosignature` is its latest, as a C2SP signed note."""

    COLUMNS: ClassVar = ("address", "records", "last")

    address: str
    records: int = 0
    last: str
    cosignature: str
    verifier_key: str


class Audit(Struct, kw_only=True):
    """`logs` and `latest` are cut to a size that a person can read. The counts cover everything."""

    ok: bool = True
    records: int = 0
    forgotten: int = 0
    withheld: int = 0
    excluded: int = 0
    unwitnessed: int = 0
    witness: str | None = None  # The wallet that was asked for. No other's word then counts.
    witnessed_late: int = 0
    exporter: str | None = None
    exported: str | None = None
    signers: list[Signer] = field(default_factory=list)
    logs: list[LogSummary] = field(default_factory=list)
    witnesses: list[Witness] = field(default_factory=list)
    latest: list[Event] = field(default_factory=list)
    late: list[Event] = field(default_factory=list)
    decision: Decision | None = None
    erasure: Erasure | None = None
    warnings: list[Problem] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def headline(self) -> str:
        what = (
            f"The bundle that {self.exporter} exported on {self.exported}" if self.exporter else "The history"
        )
        if self.problems and self.problems[0].message.startswith(DAMAGED):
            return f"NOT OK. {DAMAGED} The file is not what its exporter signed."
        if not self.ok:
            return f"NOT OK. {what} has {len(self.problems):,} problem(s), listed last."
        outcome = f"OK, with {len(self.warnings):,} warning(s)." if self.warnings else "OK."
        if self.decision:
            return f"{outcome} {what} tells one run. {wording.verdict(self.decision, self.witness)}"
        verified = f"{what} holds {self.records:,} record(s), each verified back to a wallet's signature."
        return " ".join(filter(None, [outcome, verified, self.timing()]))

    def timing(self) -> str:
        if self.unwitnessed:
            return f"{self.unwitnessed:,} of them are unwitnessed, so their times are only their authors' claims."
        if self.witness:
            return f"{self.witness} vouches for all of them."
        return "All of them are witnessed." if self.records else ""

    @property
    def prose(self) -> Callable[[], str] | None:
        """A story is told in sentences. Any other audit is printed as tables."""
        return None if self.decision is None and self.erasure is None else self._story

    def _story(self) -> str:
        parts = [self.headline()]
        parts += [wording.as_text(self.decision)] if self.decision else []
        parts += [f"Erasure {self.erasure.prose()}", self.erasure.CAVEAT] if self.erasure else []
        for title, found in (("Warning", self.warnings), ("Problem", self.problems)):
            parts += [f"{title} ({each.code}):\n{indent(each.message, '   ')}" for each in found]
        return "\n\n".join(parts)

"""What an audit found: who signed what and when, and what is forgotten, withheld or broken."""

from typing import ClassVar

from msgspec import Struct, field


class Problem(Struct):
    COLUMNS: ClassVar = ("code", "message")

    code: str
    message: str


class Counts(Struct, kw_only=True):
    records: int = 0
    forgotten: int = 0  # Erased by a tombstone or on expiry.
    withheld: int = 0
    excluded: int = 0  # Past the pin of a revoked key.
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


class Event(Struct, kw_only=True):
    COLUMNS: ClassVar = ("id", "time", "author", "kind", "state", "detail")

    id: str
    time: str
    author: str
    kind: str
    state: str  # present, forgotten, withheld or excluded. Of a lone proof without its body: absent.
    scope: str | None = None
    detail: str = ""


class Audit(Struct, kw_only=True):
    """`logs` and `latest` are cut to a size that a person can read. The counts cover everything."""

    ok: bool = True
    records: int = 0
    forgotten: int = 0
    withheld: int = 0
    excluded: int = 0
    exporter: str | None = None
    exported: str | None = None
    signers: list[Signer] = field(default_factory=list)
    logs: list[LogSummary] = field(default_factory=list)
    latest: list[Event] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def headline(self) -> str:
        what = (
            f"The bundle that {self.exporter} exported on {self.exported}" if self.exporter else "The history"
        )
        if not self.ok:
            return f"NOT OK. {what} has {len(self.problems):,} problem(s), listed last."
        return f"OK. {what} holds {self.records:,} record(s), each verified back to a wallet's signature."

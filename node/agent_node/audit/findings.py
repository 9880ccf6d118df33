"""What an audit says of one record, and of one run."""

from typing import ClassVar, Literal

from msgspec import Struct, field


class Witnessing(Struct):
    """A record existed by this time, according to this wallet."""

    address: str
    time: str


class Event(Struct, kw_only=True):
    """`time` is its author's claim. It existed by `witnessed`, according to `witness`."""

    COLUMNS: ClassVar = ("id", "time", "author", "kind", "state", "existed_by", "according_to", "detail")

    id: str
    time: str
    author: str
    kind: str
    state: str  # present, forgotten, withheld or excluded. Of a lone proof with no body: absent or quoted.
    scope: str | None = None
    detail: str = ""
    witnessed: str | None = None
    witness: str | None = None
    late: bool = False  # The witness that was asked for saw it long after the time that it claims.

    @property
    def existed_by(self) -> str:
        return self.witnessed or "unwitnessed"

    @property
    def according_to(self) -> str:
        return f"{self.witness[:6]}..{self.witness[-4:]}" if self.witness else ""


class Step(Struct, kw_only=True):
    """One thing that a run was given, wrote, sent or was sent."""

    role: Literal["given", "wrote", "sent", "received"]
    id: str
    at: str  # When the run did so, by its agent's clock.
    text: str = ""  # Of what was given, only the words that the run saw.
    partial: bool = False  # The record has more words than these.
    speaker: str | None = None  # A name, or else owner, user, model, tool or web.
    pasted: bool = False  # The speaker pasted some of these words.
    source: str | None = None
    key: str | None = None
    status: str | None = None  # When it was given. None if an earlier release recorded the run.
    attached: bool = False  # A copy of a memory that went with a message.
    to: str | None = None
    unsigned: bool = False  # It is the agent's own note of an exchange with one that signed nothing.
    record: Event | None  # None if the bundle has only its id.
    witnesses: list[Witnessing] = field(default_factory=list)
    trace: Event | None = None  # The agent's signed note that it gave this to the run.
    receipt: Event | None = None
    tombstone: Event | None = None
    # The same in words, as the terminal, the report and the dashboard all show it.
    action: str = ""
    note: str = ""
    facts: list[tuple[str, str]] = field(default_factory=list)


class Decision(Struct, kw_only=True):
    run: str
    agent: str
    steps: list[Step]

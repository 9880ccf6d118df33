"""Says in a few words what one verified record does, for a person who reads an audit."""

from collections.abc import Callable
from typing import TypeVar

from agent_node.access import bodies
from agent_node.audit.findings import Event
from agent_node.erasure.records import Answer, ErasureReceipt, Request
from agent_node.log.records import Kind
from agent_node.log.scopes import scope_digests
from agent_node.memory.entries import entry_of
from agent_node.memory.erase.notices import Notice
from agent_node.memory.lifecycle.reviews import Review
from agent_node.memory.lifecycle.staleness import Sighting
from agent_node.memory.lifecycle.traces import Activity, Trace
from agent_node.memory.profiles import Profile
from agent_node.memory.query.names import ScopeName
from agent_node.messages.receipts import is_sound, receipted_proof
from agent_node.replica import effects, proving
from agent_node.replica.travelling_policy import Stated
from agent_node.social.ratings import Rating
from agent_node.social.tips import Tip
from agent_node.store.feed import Record
from agent_node.store.transaction import Txn
from agent_node.times import format_time

T = TypeVar("T")
Wording = Callable[[Record], str]

_EXCERPT = 200
_OWN_SCOPES = {
    scope_digests(name): name for name in ("/", "/.access", "/.node", "/.node/policy", "/.public", "/.secret")
}
_FALSE_RECEIPT = "FALSE: what it claims to have received was never signed"
_KIND_NAMES = {int(kind): kind.name.lower() for kind in Kind}


def _short(id: bytes) -> str:
    return id.hex()[:12]


def _words(record: Record) -> str:
    return entry.words if (entry := entry_of(record)) else ""


def _receipt(record: Record) -> str:
    if (proof := receipted_proof(record)) is None:
        return ""
    return f"received {_short(proof.id)} from {proof.log.address}" if is_sound(proof) else _FALSE_RECEIPT


def _verdict(answer: Answer) -> str:
    return "has compacted after" if answer.compacted else "honours" if answer.honoured else "refuses"


def _of(body: type[T], say: Callable[[T], str]) -> Wording:
    return lambda record: "" if (content := record.content(body)) is None else say(content)


_WORDINGS: dict[int, Wording] = {
    Kind.MEMORY: _words,
    Kind.INTERACTION: _words,
    Kind.TURN: _words,
    Kind.SCOPE_NAME: _of(ScopeName, lambda it: f"names the scope {it.scope}"),
    Kind.RECEIPT: _receipt,
    Kind.ERASURE_NOTICE: _of(Notice, lambda it: f"gives notice of the erasure {_short(it.erasure)}"),
    Kind.ERASURE_RECEIPT: _of(
        ErasureReceipt,
        lambda it: f"has {'compacted' if it.compacted else 'dropped'} the erasure {_short(it.erasure)}",
    ),
    Kind.ERASURE_REQUEST: _of(Request, lambda it: f"asks {it.to} to erase a scope"),
    Kind.ERASURE_ANSWER: _of(Answer, lambda it: f"{_verdict(it)} the request {_short(it.request)}"),
    Kind.TOMBSTONE: _of(bodies.Tombstone, lambda it: f"forgets {len(it.ids):,} record(s)"),
    Kind.SUPERSEDE: _of(bodies.Supersede, lambda it: f"{_short(it.by)} replaces {len(it.ids):,} version(s)"),
    Kind.RESTORE: _of(bodies.Restore, lambda it: f"brings back {len(it.ids):,} version(s) of teammates"),
    Kind.GRANT: _of(bodies.Grant, lambda it: f"lets {it.reader} read a scope"),
    Kind.UNGRANT: _of(bodies.Ungrant, lambda it: f"ends {len(it.ids):,} grant(s) to {it.reader}"),
    Kind.REVIEW: _of(Review, lambda it: f"{it.action} {_short(it.id)}"),
    Kind.TRACE: _of(Trace, lambda it: f"gave {len(it.ids):,} record(s) to the run {it.run}"),
    Kind.ACTIVITY: _of(Activity, lambda it: f"ties {len(it.ids):,} record(s) to a run"),
    Kind.MARK_KEY: lambda record: "makes the key under which it remembers what was erased",
    Kind.ERASED_MARKS: lambda record: "keeps what was erased from being learned again",
    Kind.SIGHTING: _of(Sighting, lambda it: f"saw version {it.version} of a tool"),
    Kind.FOLLOW: _of(bodies.Follow, lambda it: f"follows {it.address}"),
    Kind.CONTACT: _of(bodies.Contact, lambda it: f"dials {it.address} at {it.url}"),
    Kind.HUB: _of(bodies.Hub, lambda it: f"reaches {it.address or 'its mailbox'} through the hub {it.url}"),
    Kind.TEAMMATE: _of(bodies.Teammate, lambda it: f"shares a scope with {it.address} as equals"),
    Kind.POLICY: _of(Stated, lambda it: f"states the write policy of {len(it.scopes):,} scope(s)"),
    Kind.PROFILE: _of(
        Profile, lambda it: f"sets its profile, as {it.name}" if it.name else "sets its profile"
    ),
    Kind.ENDPOINT: _of(bodies.Endpoint, lambda it: f"is reached at {it.url}"),
    Kind.PUBLIC_FOLLOW: _of(bodies.PublicFollow, lambda it: f"follows {it.address} in public"),
    Kind.RATING: _of(Rating, lambda it: f"rates {it.address} at {it.score:g}"),
    Kind.TIP: _of(Tip, lambda it: f"claims a tip to {it.address} in {it.tx}"),
}


def state_of(txn: Txn, record: Record) -> str:
    if not record.counts:
        return "excluded"
    if proving.live_body(txn, record) is not None:
        return "present"
    return "withheld" if effects.is_withheld(txn, record) else "forgotten"


def is_erased_content(record: Record, state: str) -> bool:
    """A verdict is undone by erasing it, which loses nothing that anyone said."""
    return state == "forgotten" and record.header.kind != Kind.REVIEW


def scope_name(record: Record) -> str | None:
    """As far as the record itself tells it."""
    return entry.content.scope if (entry := entry_of(record)) else _OWN_SCOPES.get(record.log.scope)


def event_of(record: Record, state: str, scope: str | None) -> Event:
    kind = record.header.kind
    wording = _WORDINGS.get(kind) if state != "forgotten" else None
    detail = wording(record._replace(counts=True)) if wording else ""
    return Event(
        id=record.id.hex(),
        time=format_time(record.header.time),
        author=record.author,
        kind=_KIND_NAMES.get(kind, f"kind {kind}"),
        state=state,
        scope=scope,
        detail=detail if len(detail) <= _EXCERPT else detail[: _EXCERPT - 1] + "…",
    )

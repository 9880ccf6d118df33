"""All that this agent knows of a wallet, as text for a prompt."""

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from agent_node.agent import Agent
from agent_node.calls import Call
from agent_node.connections.exchanging import sync_with
from agent_node.connections.grants import other_wallet
from agent_node.log import scopes
from agent_node.memory import catalog, profiles, speakers
from agent_node.memory.entries import Entry
from agent_node.memory.lifecycle import traces
from agent_node.memory.query import listing
from agent_node.memory.query.selection import Selection, select
from agent_node.messages import receipts
from agent_node.peers import health, links
from agent_node.peers.health import Heard
from agent_node.peers.links import SyncError
from agent_node.social.evidence import Reputation, reputation_of
from agent_node.store import indexes
from agent_node.store.transaction import Txn
from agent_node.times import format_time

if TYPE_CHECKING:
    from agent_node.recall.block import Note

_CANDIDATES = 200
_HITS = 25


class Resolved(Struct, kw_only=True):
    """`reached` says whether a sync just succeeded, and `heard` how fresh what the text holds is."""

    address: str
    text: str
    ids: list[str]
    reached: bool
    score: float | None
    errors: list[SyncError]
    heard: Heard | None = None

    def prose(self) -> str:
        return self.text


def _heading(known: Reputation, reached: bool, dialled: bool, heard: Heard) -> str:
    score = "unknown" if known.score is None else f"{known.score:+.2g}, on a scale from -1 to 1"
    stale = "" if reached else "It was not reached just now, so this may be out of date.\n"
    if heard.as_of or (reached and heard.notice):
        stale += f"{heard.sentence()}\n"
    elif not dialled:
        stale = "It was not contacted: the owner has given `follow` no URL for it.\n"
    return f"Wallet {known.address}\nReputation: {score}.\n{stale}"


def _profile(agent: Agent, address: str) -> Iterator["Note"]:
    from agent_node.recall.block import Note

    if found := profiles.newest(agent, address):
        id, at, body = found
        parts = {
            "Name": body.name,
            "Skills": ", ".join(body.skills),
            "Description": body.description,
            "Endpoints": " ".join(body.endpoints),
        }
        text = "; ".join(f"{label}: {part}" for label, part in parts.items() if part)
        yield Note(
            id.hex(), text, format_time(at)[:10], agent.read(lambda txn: speakers.of_wallet(txn, address))
        )


def _interactions(agent: Agent, address: str, selection: Selection) -> Iterator["Note"]:
    from agent_node.recall.block import Note, Quoted

    def note(txn: Txn, entry: Entry) -> Note | None:
        if not selection.reaches_message(txn, entry):
            return None
        record, day = entry.record, format_time(entry.at)[:10]
        receipt = "receipted" if receipts.receipt_for(txn, record) else "no receipt yet"
        marks = [receipt] if record.author == txn.owner else []
        return Note(record.id.hex(), entry.words, day, Quoted(speakers.of_message(txn, entry)), marks)

    walked = listing.walk(agent, [catalog.with_wallet(address)], note, step=25)
    return (each for _, each, _ in islice(walked, _CANDIDATES))


def _memories(agent: Agent, address: str, query: str, selection: Selection) -> list["Note"]:
    """With a query, what this agent once sent competes with what the wallet shared."""
    from agent_node.recall.candidates import Options
    from agent_node.recall.notes import note_of
    from agent_node.recall.search import Search

    def shared(txn: Txn, entry: Entry) -> "Note | None":
        return None if entry.is_interaction and not entry.content.attached_to else note_of(txn, entry)

    if not query:
        return [
            note for _, note, _ in islice(listing.selected(agent, selection, shared, step=25), _CANDIDATES)
        ]
    sent = replace(selection, scopes=(scopes.with_digests(address),), authors=frozenset({agent.address}))
    hits, told = (
        list(islice(Search(agent, query, it, Options()).hits(_HITS), _HITS)) for it in (selection, sent)
    )
    hits += agent.read(lambda txn: [hit for hit in told if selection.reaches_message(txn, hit.entry)])
    hits.sort(key=lambda hit: -hit.ranked.points)
    return agent.read(lambda txn: [note_of(txn, hit.entry, hit.ranked.part) for hit in hits])


def resolve(
    call: Call,
    address: str,
    query: str | None,
    *,
    scope: str | list[str] | None,
    exclude: str | list[str] | None,
    budget: int,
    run: str | None,
) -> Resolved:
    from agent_node.language.tokens import count_tokens
    from agent_node.recall.block import lay_out

    agent = call.agent
    wallet, query = other_wallet(agent, address), (query or "").strip()
    selection = select(scope, wallet, exclude=exclude, messages_for=call.caller)
    peers = links.known_peers(agent, wallet)
    errors = sync_with(call, peers).errors
    reached = len(errors) < len(peers)
    known = reputation_of(agent, wallet, 0)
    heard = agent.read(lambda txn: health.heard(txn, wallet, [each.address for each in peers]))

    text, ids = _heading(known, reached, bool(peers), heard), list[str]()
    parts: list[traces.Part] = []
    memories = _memories(agent, wallet, query, selection)
    sections = [
        ("Its profile", _profile(agent, wallet), 1 / 3),
        ("Our interactions, newest first", _interactions(agent, wallet, selection), 1 / 2),
        (
            "Most relevant" if query else "What it shared",
            (each for each in memories if each.id not in ids),
            1,
        ),
    ]
    for title, notes, share in sections:
        room = budget - count_tokens(f"{text}\n{title}:\n\n")
        block = lay_out(notes, int(room * (share if memories else max(share, 0.9))), query)
        if block.ids:
            text += f"\n{title}:\n{block.text}\n"
            ids += block.ids
            parts += block.parts
    # A profile that a caller only showed is in no log here, so no run could prove it.
    stored = agent.read(lambda txn: [each for each in ids if indexes.find(txn, bytes.fromhex(each))])
    traces.record(agent, run, stored, parts)
    return Resolved(
        address=wallet,
        text=text.rstrip(),
        ids=ids,
        reached=reached,
        score=known.score,
        errors=errors,
        heard=heard,
    )

"""Finds the answers that a model wrote while it had a record before it, since they may repeat that record."""

from collections.abc import Iterable, Iterator, Mapping

from agent_node.language.words import terms
from agent_node.log import scopes
from agent_node.log.records import Kind
from agent_node.memory import catalog, entries, marks, sources
from agent_node.memory.entries import Entry
from agent_node.memory.erase.erased import Placed
from agent_node.memory.lifecycle import traces
from agent_node.store.feed import Record
from agent_node.store.indexes import FeedIndex, seq_of
from agent_node.store.transaction import Txn


def _keys(txn: Txn, record: Record) -> list[bytes]:
    entry = entries.entry_of(record) if record.author == txn.owner else None
    return [traces.run_digest(entry.content.run)] if entry and entry.content.run else []


INDEX = FeedIndex("answers-of-runs", _keys, {Kind.TURN})


def runs_given(txn: Txn, ids: Iterable[bytes]) -> dict[str, int]:
    """Each with the time when it was first given one of these."""
    first: dict[str, int] = {}
    if not traces.has_any(txn):
        return first
    for record, trace in (each for id in ids for each in traces.naming(txn, id)):
        first[trace.run] = min(record.header.time, first.get(trace.run, record.header.time))
    return first


def naming(txn: Txn, run: str) -> list[Entry]:
    """The turns of a run that is one step of a longer session, as the proxy's are."""
    return list(filter(None, map(entries.entry_of, INDEX.records(txn, traces.run_digest(run)))))


def _is_answer(txn: Txn, entry: Entry) -> bool:
    """A framework keeps a task's result as an episode. What a model chose to note for itself is no answer."""
    is_models = entry.record.author == txn.owner and sources.voice(entry.content.source) == "model"
    return is_models and (entry.is_turn or entry.type == "episodic")


def _from(txn: Txn, turn: Entry) -> Iterator[Entry]:
    """A turn, and the later ones of its session."""
    prefix = catalog.turns_in(turn.scope, turn.content.session)
    later = catalog.INDEX.entries(txn, prefix, prefix + catalog.order(turn))
    found = filter(None, (entries.load(txn, seq_of(each)) for each in later))
    return (each for each in found if each.scope == turn.scope)


def of_runs(txn: Txn, runs: Mapping[str, int]) -> list[Record]:
    """From the time of each on, since a conversation carries what it was given into each of its later answers."""
    found: list[Entry] = []
    for run, since in runs.items():
        prefixes = catalog.turns_in(scopes.ROOT, run), catalog.in_session(run)
        written = (each for prefix in prefixes for each in catalog.under(txn, prefix))
        found += (each for each in written if each.record.header.time >= since)
    steps = sorted((turn for run in runs for turn in naming(txn, run)), key=catalog.order, reverse=True)
    for earliest in {(each.scope, each.content.session): each for each in steps}.values():
        found += _from(txn, earliest)
    return [each.record for each in found if _is_answer(txn, each)]


def closing_marks(txn: Txn, runs: Iterable[str]) -> Iterator[Placed]:
    """What keeps out the answers that these runs have yet to give. Call it before their turns go."""
    for run in runs:
        steps = naming(txn, run)
        yield from ((each.scope, marks.of_run(each.content.session or "")) for each in steps)
        if not steps:
            yield scopes.ROOT, marks.of_run(run)


def echoing(txn: Txn, going: Iterable[Record]) -> list[Record]:
    """The later answers of a session that use a word which, of the user's messages there, only these had."""
    turns = filter(None, (entries.entry_of(each) for each in going if each.header.kind == Kind.TURN))
    by_session: dict[tuple[scopes.Digests, str | None], dict[bytes, Entry]] = {}
    for turn in (each for each in turns if each.content.source == "user" and each.content.session):
        by_session.setdefault((turn.scope, turn.content.session), {})[turn.record.id] = turn
    found = []
    for (scope, session), erased in by_session.items():
        only_there: set[str] = set()
        said_elsewhere: set[str] = set()
        for turn in catalog.under(txn, catalog.turns_in(scope, session)):
            words = set(terms(turn.content.text)) if turn.scope == scope else set()
            if turn.record.id in erased:
                only_there |= words
            elif turn.content.source == "user" or not only_there:
                said_elsewhere |= words
            elif not words.isdisjoint(only_there - said_elsewhere):
                found.append(turn.record)
    return found

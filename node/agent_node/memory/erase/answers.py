"""Finds the answers that a model wrote while it had a record before it, since they may repeat that record."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence

from agent_node import times
from agent_node.language.words import terms
from agent_node.log import scopes
from agent_node.log.records import Kind
from agent_node.memory import catalog, entries, marks, sources
from agent_node.memory.entries import Entry
from agent_node.memory.erase.erased import Placed
from agent_node.memory.lifecycle import traces
from agent_node.store import feed, indexes
from agent_node.store.feed import Record
from agent_node.store.indexes import FeedIndex, seq_of
from agent_node.store.transaction import Txn

_STEP_RECORDS, _STEP_TIME = 200, 10 * times.SECOND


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


def _steps(txn: Txn, run: str) -> list[Entry]:
    return naming(txn, run) or _unnamed_step(txn, run)


def _unnamed_step(txn: Txn, run: str) -> list[Entry]:
    """An earlier release's proxy named no run in an answer. It wrote the run's trace right after that answer."""
    record, trace = next(iter(traces.of_run(txn, run)), (None, None))
    if (
        record is None
        or trace is None
        or trace.lines
        or catalog.INDEX.has(txn, catalog.turns_in(scopes.ROOT, run))
    ):
        return []
    for each in feed.get_many(txn, range(record.seq - 1, max(record.seq - _STEP_RECORDS, 0), -1)):
        if each.header.kind == Kind.TRACE or each.header.time < record.header.time - _STEP_TIME:
            break
        if each.header.kind == Kind.TURN:
            turn = entries.entry_of(each)
            return [turn] if turn and _is_answer(txn, turn) and _drew_on_its_scope(txn, turn, trace) else []
    return []


def _drew_on_its_scope(txn: Txn, turn: Entry, trace: traces.Trace) -> bool:
    """Or else the trace is another caller's, which only happened to follow."""
    given = (entries.scope_of(each) for id in trace.ids if (each := indexes.find(txn, id)))
    is_users = scopes.covers(scopes.USERS, turn.scope)
    return any(
        scopes.covers(turn.scope, each) and scopes.covers(scopes.USERS, each) == is_users for each in given
    )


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
    steps = sorted((turn for run in runs for turn in _steps(txn, run)), key=catalog.order, reverse=True)
    for earliest in {(each.scope, each.content.session): each for each in steps}.values():
        found += _from(txn, earliest)
    return [each.record for each in found if _is_answer(txn, each)]


def closing_marks(txn: Txn, runs: Iterable[str]) -> Iterator[Placed]:
    """What keeps out the answers that these runs have yet to give. Call it before their turns go."""
    for run in runs:
        steps = _steps(txn, run)
        yield from ((each.scope, marks.of_run(each.content.session or "")) for each in steps)
        if not steps:
            yield scopes.ROOT, marks.of_run(run)


def closing_sessions(txn: Txn, going: Iterable[Record]) -> Iterator[Placed]:
    """The same for the live sessions in which a user said one of these, since their clients send it again each turn.

    A session that is learned from a whole transcript shows which answers repeat it, so it needs no mark.
    """
    for scope, session in _by_session(txn, going):
        turns = catalog.under(txn, catalog.turns_in(scope, session))
        if traces.is_traced(txn, session) or any(each.content.run for each in turns):
            yield scope, marks.of_run(session)


def _by_session(txn: Txn, going: Iterable[Record]) -> dict[tuple[scopes.Digests, str], set[bytes]]:
    """The ids of the users' messages among these."""
    seqs = {each.seq for each in going if each.header.kind == Kind.TURN}
    found: dict[tuple[scopes.Digests, str], set[bytes]] = {}
    for turn in filter(None, map(entries.entry_of, feed.get_many(txn, seqs))):
        if turn.content.source == "user" and turn.content.session:
            found.setdefault((turn.scope, turn.content.session), set()).add(turn.record.id)
    return found


def echoes(said: Iterable[tuple[str | None, str, bool]]) -> Iterator[int]:
    """The places of the answers that use a word which, of the user's messages before, only those that go had.

    Each message of a conversation is given as its speaker, its text, and whether it goes.
    """
    only_there: set[str] = set()
    said_elsewhere: set[str] = set()
    for place, (speaker, text, goes) in enumerate(said):
        if goes:
            only_there.update(terms(text) if speaker == "user" else ())
        elif speaker == "user" or not only_there:
            said_elsewhere.update(terms(text))
        elif any(each in only_there and each not in said_elsewhere for each in terms(text)):
            yield place


def in_session(txn: Txn, scope: scopes.Digests, session: str) -> list[Entry]:
    return [each for each in catalog.under(txn, catalog.turns_in(scope, session)) if each.scope == scope]


def echoes_of(turns: Sequence[Entry], ids: Container[bytes]) -> list[Entry]:
    said = ((each.content.source, each.content.text, each.record.id in ids) for each in turns)
    return [turns[place] for place in echoes(said)]


def echoing(txn: Txn, going: Iterable[Record]) -> list[Record]:
    """The later answers of each session that repeat one of these."""
    sessions = _by_session(txn, going).items()
    return [each.record for at, ids in sessions for each in echoes_of(in_session(txn, *at), ids)]

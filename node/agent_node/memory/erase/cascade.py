"""What else goes when memories are forgotten, and what must be written again so that it doesn't."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from msgspec.structs import replace

from agent_node.log import scopes
from agent_node.memory import catalog, entries
from agent_node.memory.entries import Entry
from agent_node.memory.erase import answers
from agent_node.memory.lifecycle import lineage, reviews, statuses, traces
from agent_node.memory.write import drafts, remembering
from agent_node.replica.writing import Writer
from agent_node.store import indexes
from agent_node.store.feed import Record
from agent_node.store.transaction import Txn


def answers_after(txn: Txn, going: Sequence[Record]) -> list[Record]:
    """Those of the runs that were given any of these, and in turn of the runs to which such an answer was quoted."""
    found: list[Record] = []
    seen, runs, newly = {each.id for each in going}, dict[str, int](), going
    while newly:
        given = answers.runs_given(txn, [each.id for each in newly]).items()
        earlier = {run: since for run, since in given if since < runs.get(run, since + 1)}
        runs |= earlier
        said = answers.of_runs(txn, earlier)
        said += dependants(txn, said, with_sayings=False)
        newly = list({each.id: each for each in said if each.id not in seen}.values())
        seen.update(each.id for each in newly)
        found += newly
    return found


def dependants(txn: Txn, taken: Sequence[Record], *, with_sayings: bool) -> list[Record]:
    """What was derived from these. `with_sayings` adds the earlier copies of a confirmed, merged or corrected one."""
    found = list(filter(None, map(entries.entry_of, taken))) if with_sayings else []
    sayings = [each.record for entry in found for each in lineage.earlier_versions(txn, entry)]
    firsts = [lineage.first_id(each) for each in found if each.is_turn]
    derived = lineage.descendants(txn, {*firsts, *(each.id for each in (*taken, *sayings))})
    return [*sayings, *(each.record for each in derived)]


def turns_behind(txn: Txn, lessons: Sequence[Record]) -> list[Record]:
    """The turns that these were learned from, and the answers to them. Those turns' other lessons stay."""
    found = filter(None, map(entries.entry_of, lessons))
    cited = [turn for entry in found if not entry.is_turn for turn in lineage.holding_turns(txn, entry)]
    return with_answers(txn, cited)


def with_answers(txn: Txn, turns: Sequence[Entry]) -> list[Record]:
    """An answer may repeat any word of what it answers."""
    replies = (each for turn in turns for each in catalog.derived_from(txn, turn.record.id) if each.is_turn)
    return [each.record for each in (*turns, *replies)]


def bookkeeping(
    txn: Txn, gone: Sequence[Record], scope: str | None, reach: str | None, *, with_runs: bool
) -> list[Record]:
    """The owner's reviews of these. `with_runs` adds the runs that read nothing else, or are named after the scope."""
    ids = {each.id for each in gone}
    name = unquote(scope.rpartition("/")[2]).casefold() if scope else ""
    found = {each.id: each for id in ids for each in reviews.naming(txn, id) if each.author == txn.owner}
    touched = {trace.run for id in ids for _, trace in traces.naming(txn, id)} if with_runs else set()

    def read_more(run: str) -> bool:
        given = (id for _, trace in traces.of_run(txn, run) for id in trace.ids)
        return any(id not in ids and entries.find(txn, id) for id in given)

    for run in (each for each in touched if (name and _names(each, name)) or not read_more(each)):
        found.update(
            (record.id, record)
            for record, trace in traces.of_run(txn, run)
            if reach is None or all(id in ids or is_within(indexes.find(txn, id), reach) for id in trace.ids)
        )
    return list(found.values())


def is_within(record: Record | None, reach: str) -> bool:
    return record is not None and scopes.covers(scopes.scope_digests(reach), entries.scope_of(record))


def _names(run: str, name: str) -> bool:
    return re.search(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", unquote(run).casefold()) is not None


def survivors(txn: Txn, gone: Sequence[Record], session: str) -> Iterator[list[Entry]]:
    """For each active memory that goes with a session, what other sessions had said of it, the latest first."""
    ids = {each.id for each in gone}
    for entry in filter(None, map(entries.entry_of, gone)):
        if (
            entry.content.repeats
            and entry.record.author == txn.owner
            and statuses.own_status(txn, entry) == "active"
        ):
            sayings = lineage.earlier_sayings(txn, entry)
            if left := [
                each for each in sayings if each.record.id not in ids and each.content.session != session
            ]:
                yield sorted(left, key=statuses.precedence, reverse=True)


def reinstate(txn: Txn, writer: Writer, sayings: Sequence[Entry]) -> None:
    """Nothing undoes a supersede, so the latest saying is written anew."""
    latest = sayings[0]
    links = tuple(each.record.id for each in sayings[: lineage.MOST_LINKS])
    content = replace(latest.content, at=latest.at, proposed=False, derived_from=links[:1], repeats=links)
    remembering.remember(txn, writer, drafts.composed(content, latest.record.header.expiry))

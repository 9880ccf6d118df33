"""Says what an erasure took, or what it would take in each scope."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice

from msgspec import Struct, field

from agent_node import limits
from agent_node.agent import Agent
from agent_node.log import scopes
from agent_node.memory import entries
from agent_node.memory.erase.forgetting import Tally
from agent_node.memory.query import names
from agent_node.store.transaction import Txn

_SCOPES_SHOWN = 100
_TURNS_SHOWN, _CHARACTERS_SHOWN = 20, 160


class Loss(Struct):
    """`outside` says that the scope was not asked for: its memories go because they are linked."""

    scope: str | None
    memories: int
    outside: bool
    turns: int = 0


class Bytes(Struct):
    """When the erased bytes leave the store's file.

    They go by about `gone_by` if a sidecar or this `Node` is running then, or else with the first command after it.
    `on_closing` says that they go as soon as this command or `Node` ends. The disk lacks `mib_to_free` for that.
    """

    gone_by: str
    on_closing: bool
    mib_to_free: int = 0

    def prose(self) -> str:
        if self.mib_to_free:
            return f"The disk may be too full for the bytes to leave it. Free {self.mib_to_free:,} MiB, and they go."
        if self.on_closing:
            return "The bytes leave the disk as this command ends."
        return (
            f"The bytes leave the disk by about {self.gone_by[:19].replace('T', ' ')} UTC if a sidecar runs, "
            "or else with the first command after that. `compact` removes them now."
        )


class Forgotten(Struct):
    forgotten: int
    derived: int = 0  # Of those, how many went only because of a link to one that was selected.
    ids: list[str] = field(default_factory=list)  # Given by a dry run.
    dry_run: bool = False
    turns: int = 0  # Of conversations. They are not counted in `forgotten`.
    erasure: str | None = None  # For `erasures` and `export --erasure`.
    asked: int = 0  # How many wallets --ask-peers asks.
    scopes: list[Loss] = field(default_factory=list)  # Given by a dry run: at most a hundred.
    version: str | None = None  # Given by a dry run, for --seen.
    turn_ids: list[str] = field(default_factory=list)  # Given by a dry run.
    words: list[str] = field(default_factory=list)  # Given by a dry run: how the first few turns begin.
    bytes: Bytes | None = None

    def prose(self) -> str:
        verb = "Would forget" if self.dry_run else "Forgot"
        linked = f", {self.derived:,} of them derived from or repeated by the rest" if self.derived else ""
        said = f", and {self.turns:,} conversation turn(s)" if self.turns else ""
        return "\n".join(
            [
                f"{verb} {self.forgotten:,} {'memory' if self.forgotten == 1 else 'memories'}{linked}{said}.",
                *self.ids,
                *(
                    f"  {each.scope or 'A scope with no known name'}: {each.turns:,} turn(s)"
                    for each in self.scopes
                    if each.turns
                ),
                *(f"    {each}" for each in self.words),
                *([self.bytes.prose()] if self.bytes else []),
                *(
                    [f"{'Would ask' if self.dry_run else 'Asking'} {self.asked:,} wallet(s)."]
                    if self.asked
                    else []
                ),
                *([f"`erasures {self.erasure[:12]}` shows who has signed for it."] if self.erasure else []),
            ]
        )


def _by_scope(txn: Txn, tally: Tally, top: scopes.Digests | None) -> list[Loss]:
    """Those outside come first, because they are the surprise."""
    counts, chosen = Counter((tally.chosen | tally.derived).values()), set(tally.chosen.values())
    turns = Counter(map(scopes.subject_of, tally.turns.values()))
    both = counts + turns
    chosen = chosen or set(turns)
    outside = {each for each in both if each not in chosen and not (top and scopes.covers(top, each))}
    first = sorted(both, key=lambda each: (each not in outside, -both[each]))[:_SCOPES_SHOWN]
    return [Loss(names.name_of(txn, each), counts[each], each in outside, turns[each]) for each in first]


def _beginnings(txn: Txn, turns: Iterable[bytes]) -> list[str]:
    found = filter(None, (entries.find(txn, id) for id in islice(turns, _TURNS_SHOWN)))
    lines = (
        f"{each.content.source}: {' '.join(each.words[: 2 * _CHARACTERS_SHOWN].split())}" for each in found
    )
    return [each if len(each) <= _CHARACTERS_SHOWN else f"{each[:_CHARACTERS_SHOWN]}…" for each in lines]


def summary(
    agent: Agent, tally: Tally, top: scopes.Digests | None, *, dry_run: bool, asked: int = 0
) -> Forgotten:
    """`top` is the scope that was named, if one was."""
    ids = tally.ids()
    result = Forgotten(
        len(ids), len(ids) - len(tally.chosen), dry_run=dry_run, turns=len(tally.turns), asked=asked
    )
    if dry_run:
        result.ids, result.version = [each.hex() for each in ids[: limits.RESULTS]], tally.version()
        result.scopes = agent.read(lambda txn: _by_scope(txn, tally, top))
        result.turn_ids = [each.hex() for each in islice(tally.turns, limits.RESULTS)]
        result.words = agent.read(lambda txn: _beginnings(txn, tally.turns))
    elif tally.records or asked:
        result.erasure = tally.erasure.hex()
    return result

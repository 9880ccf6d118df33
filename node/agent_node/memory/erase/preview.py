"""Says what an erasure took, or what it would take in each scope."""

from collections import Counter

from msgspec import Struct, field

from agent_node import limits
from agent_node.agent import Agent
from agent_node.log import scopes
from agent_node.memory.erase.forgetting import Tally
from agent_node.memory.query import names
from agent_node.store.transaction import Txn

_SCOPES_SHOWN = 100


class Loss(Struct):
    """`outside` says that the scope was not asked for: its memories go because they are linked."""

    scope: str | None
    memories: int
    outside: bool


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

    def prose(self) -> str:
        verb = "Would forget" if self.dry_run else "Forgot"
        linked = f", {self.derived:,} of them derived from or repeated by the rest" if self.derived else ""
        said = f", and {self.turns:,} conversation turn(s)" if self.turns else ""
        return "\n".join(
            [
                f"{verb} {self.forgotten:,} {'memory' if self.forgotten == 1 else 'memories'}{linked}{said}.",
                *self.ids,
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
    outside = {each for each in counts if each not in chosen and not (top and scopes.covers(top, each))}
    first = sorted(counts, key=lambda each: (each not in outside, -counts[each]))[:_SCOPES_SHOWN]
    return [Loss(names.name_of(txn, each), counts[each], each in outside) for each in first]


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
    elif tally.records or asked:
        result.erasure = tally.erasure.hex()
    return result

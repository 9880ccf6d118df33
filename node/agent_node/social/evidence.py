"""A wallet's reputation, with the records behind it. What needs numpy or a chain is imported on use."""

from typing import ClassVar, Literal

from msgspec import Struct

from agent_node.agent import Agent
from agent_node.errors import InvalidInput
from agent_node.messages import receipts
from agent_node.settings import Settings
from agent_node.social import ratings, tips
from agent_node.social.reputation import Item, assess, dealings
from agent_node.store import feed
from agent_node.store.transaction import Txn
from agent_node.times import format_time
from agent_node_identity import chain_of


class Evidence(Struct, kw_only=True):
    """A signed record, which `export --id` proves. A tip or an interaction has the `score` 1."""

    COLUMNS: ClassVar = ("id", "kind", "at", "author", "score", "weight", "amount", "status", "detail")

    id: str
    kind: Literal["rating", "tip", "interaction"] = "interaction"
    author: str
    at: str
    score: float
    weight: float
    note: str | None = None
    interaction: str | None = None
    receipt: str | None = None
    amount: str | None = None
    tx: str | None = None
    status: str | None = None
    reason: str | None = None

    @property
    def detail(self) -> str | None:
        return self.reason or self.note


class Reputation(Struct, kw_only=True):
    """`weight` is that of all evidence, and `unheard` counts the records of wallets that have no voice."""

    address: str
    score: float | None
    weight: float
    evidence: list[Evidence]
    uncounted: list[Evidence]
    unheard: int

    def headline(self) -> str:
        if self.score is not None:
            return f"It scores {self.score:+.3g} in your view, on a scale from -1 to 1."
        advice = (
            " Only wallets that you follow, tip or rate above 0, and those that they trust, have a voice."
        )
        return "Nothing that you trust speaks of this wallet." + advice * bool(self.unheard)


def rounded(number: float | None) -> float | None:
    """To six significant digits, so that the order in which records came leaves no trace."""
    return None if number is None else float(f"{number:.6g}")


def _amount(settings: Settings, author: str, tip: tips.Tip) -> str:
    from agent_node.chain.amounts import describe_amount
    from agent_node.chain.ledgers import open_ledger

    try:
        return describe_amount(int(tip.units), open_ledger(settings, chain_of(author)).asset_at(tip.token))
    except InvalidInput:
        return f"{tip.units} units of {tip.token or 'its coin'}"


def _evidence(txn: Txn, settings: Settings, item: Item) -> Evidence | None:
    record = feed.get(txn, item.seq)
    if record is None or record.body is None:
        return None
    shown = Evidence(
        id=record.id.hex(),
        author=record.author,
        at=format_time(record.header.time),
        score=item.value,
        weight=0 if item.reason else rounded(item.weight) or 0,
        reason=item.reason,
    )
    if item.check and (tip := record.content(tips.Tip)):
        shown.kind, shown.status = "tip", item.check.status
        shown.amount, shown.tx = _amount(settings, record.author, tip), tip.tx
    elif receipt := receipts.receipt_for(txn, record):
        shown.receipt = receipt.id.hex()
    elif rating := record.content(ratings.Rating):
        shown.kind, shown.note = "rating", rating.note or None
        shown.interaction = rating.interaction.hex() if rating.interaction else None
    return shown


def reputation_of(agent: Agent, address: str, limit: int) -> Reputation:
    from agent_node.social.tip_checks import checked_web

    assessed = assess(checked_web(agent, address), address, agent.read(lambda txn: dealings(txn, address)))

    def shown(items: list[Item]) -> list[Evidence]:
        return agent.read(
            lambda txn: [each for item in items[:limit] if (each := _evidence(txn, agent.settings, item))]
        )

    return Reputation(
        address=address,
        score=rounded(assessed.score),
        weight=rounded(assessed.weight) or 0,
        evidence=shown(assessed.counted),
        uncounted=shown(assessed.uncounted),
        unheard=assessed.unheard,
    )

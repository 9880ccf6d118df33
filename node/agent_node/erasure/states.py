"""Works out where an erasure stands from its records alone, so that a node and an auditor agree."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import ClassVar, Literal

from msgspec import Struct, field

from agent_node.erasure.records import Answer, ErasureReceipt, body_of, is_future_dated, is_to
from agent_node.log import scopes
from agent_node.memory.erase.notices import Notice
from agent_node.store.feed import Record
from agent_node.times import format_time

State = Literal["outstanding", "dropped", "compacted"]
RequestState = Literal["waiting", "refused", "honoured"]

_REFUSALS_SHOWN = 20


class Holder(Struct, kw_only=True):
    """One wallet's part. `at` is the time of its last receipt, and `request` its answer to --ask-peers."""

    COLUMNS: ClassVar = ("address", "state", "at", "request", "overdue")

    address: str
    state: State | None = None  # None if it was only asked, and has had nothing to erase.
    at: str | None = None
    request: RequestState | None = None
    overdue: bool = False
    waits_for: list[str] = field(default_factory=list)  # The keys of its nodes that are slower than another.

    @property
    def is_settled(self) -> bool:
        return self.state in (None, "compacted") and self.request != "waiting"

    def __str__(self) -> str:
        said: list[str] = [self.state or ""]
        said += [f"request {self.request}" if self.request else "", "OVERDUE" if self.overdue else ""]
        said += [f"waits for its node {each[:12]}" for each in self.waits_for]
        return f"{self.address}: {', '.join(filter(None, said))}"


class Refusal(Struct):
    """A signed record that counts for nothing: `forged`, `replayed` or `future_dated`."""

    COLUMNS: ClassVar = ("id", "author", "code")

    id: str
    author: str
    code: str


class Erasure(Struct, kw_only=True):
    """One `forget`. The first wallet is its author. `public` says that anyone could have read a part of it."""

    COLUMNS: ClassVar = ("id", "at", "records", "complete")
    CAVEAT: ClassVar = (
        "A receipt is a wallet's signed claim that it has erased its copy. It is not proof of deletion."
    )

    id: str
    at: str
    records: int
    complete: bool
    public: bool
    wallets: list[Holder]
    refused: list[Refusal] = field(default_factory=list)
    memories: int | None = None  # These two are as `forget` gave them. An earlier release did not keep them.
    turns: int | None = None
    scope: str | None = None  # That it lay in, as far as what is left there names it.

    def prose(self) -> str:
        progress = "complete" if self.complete else "not complete"
        took = f"{self.records:,} record(s)"
        if self.memories is not None:
            took = f"{self.memories:,} {'memory' if self.memories == 1 else 'memories'} and {self.turns or 0:,} turn(s)"
        where = f" in {self.scope}" if self.scope else ""
        lines = [f"{self.id[:12]}  {self.at}  {took}{where}, {progress}"]
        lines += [f"  {each}" for each in self.wallets]
        lines += ["  Some of it was public, and its readers are unknown."] if self.public else []
        lines += [f"  Refused {each.id[:12]} by {each.author}: {each.code}" for each in self.refused]
        return "\n".join(lines)


def own_notices(author: str, records: Sequence[Record]) -> list[tuple[Record, Notice]]:
    own = (each for each in records if each.author == author and is_to(each, author))
    return [(each, notice) for each in own if (notice := body_of(each, Notice))]


def _addressees(author: str, records: Sequence[Record]) -> tuple[dict[bytes, str], dict[bytes, str]]:
    """The wallet that each notice was sent to, and each request, by their ids."""
    own = own_notices(author, records)
    told = {each.id: author for each, notice in own if notice.tombstones}
    told |= {id: wallet for _, notice in own for wallet, id in notice.notices}
    return told, {id: wallet for _, notice in own for wallet, id in notice.requests}


def refusals(author: str, records: Sequence[Record], now: int) -> list[Refusal]:
    told, asked = _addressees(author, records)

    def fault(record: Record) -> str | None:
        if receipt := body_of(record, ErasureReceipt):
            addressee = told.get(receipt.notice)
        elif answer := body_of(record, Answer):
            addressee = asked.get(answer.request)
        else:
            return None if record.author == author else "replayed"
        if addressee is None:
            return "forged"
        if addressee != record.author or not is_to(record, author):
            return "replayed"
        return "future_dated" if is_future_dated(record, now) else None

    return [Refusal(each.id.hex(), each.author, code) for each in records if (code := fault(each))]


def _state(nodes_by_notice: Sequence[Mapping[bytes, bool]]) -> State:
    """A wallet is as far as the slowest of its nodes that have signed, or that those name."""
    if not all(nodes_by_notice):
        return "outstanding"
    return "compacted" if all(all(nodes.values()) for nodes in nodes_by_notice) else "dropped"


def assess(author: str, records: Sequence[Record], now: int) -> Erasure | None:
    """`records` all name one erasure. None unless it is this author's."""
    if not (own := own_notices(author, records)):
        return None
    told, asked = _addressees(author, records)
    holders = {each: Holder(address=each) for each in (author, *sorted({*told.values(), *asked.values()}))}
    for wallet in asked.values():
        holders[wallet].request = "waiting"
    signed: dict[bytes, dict[bytes, bool]] = defaultdict(dict)  # By notice and node key: whether compacted.
    signed.update((each.id, {each.log.node_key: False}) for each, _ in own)
    honoured: dict[str, dict[bytes, bool]] = defaultdict(dict)  # The same, by wallet and the erasure caused.
    refused = refusals(author, records, now)
    ignored = {each.id for each in refused}
    for record in sorted(records, key=lambda each: (each.header.time, each.id)):
        if record.id.hex() in ignored:
            continue
        if receipt := body_of(record, ErasureReceipt):
            nodes, node = signed[receipt.notice], record.log.node_key
            nodes[node] = nodes.get(node, False) or receipt.compacted
            for fellow in receipt.fellows:
                nodes.setdefault(fellow, False)
            holders[record.author].at = format_time(record.header.time)
        elif answer := body_of(record, Answer):
            holder = holders[record.author]
            holder.request = "honoured" if answer.honoured or holder.request == "honoured" else "refused"
            if answer.honoured and answer.records:
                caused = honoured[record.author]
                caused[answer.caused or b""] = caused.get(answer.caused or b"", False) or answer.compacted
                holder.at = format_time(record.header.time)
    by_wallet = defaultdict(list, {wallet: [caused] for wallet, caused in honoured.items()})
    for id, wallet in told.items():
        by_wallet[wallet].append(signed[id])
        if any(signed[id].values()):
            slower = (key.hex() for key, compacted in signed[id].items() if not compacted)
            holders[wallet].waits_for = sorted({*holders[wallet].waits_for, *slower})
    for wallet, nodes_by_notice in by_wallet.items():
        holders[wallet].state = _state(nodes_by_notice)
    wallets = [each for each in holders.values() if each.state or each.request]
    public = any(scopes.covers(scopes.PUBLIC, scope) for _, notice in own for _, scope in notice.tombstones)
    counts = [notice.counts for _, notice in own if notice.counts]
    return Erasure(
        id=own[0][1].erasure.hex(),
        at=format_time(min(each.header.time for each, _ in own)),
        records=sum(notice.records for _, notice in own),
        complete=not public and all(each.is_settled and each.request != "refused" for each in wallets),
        public=public,
        memories=sum(each[0] for each in counts) if counts else None,
        turns=sum(each[1] for each in counts) if counts else None,
        wallets=wallets,
        refused=refused[:_REFUSALS_SHOWN],
    )

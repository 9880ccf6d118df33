"""Has a chosen wallet witness all of this node's logs from one root, and is such a witness for others."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from agent_node import limits, times
from agent_node.agent import Agent
from agent_node.errors import LimitExceeded, NodeError, Refused, Unverified
from agent_node.log import snapshots
from agent_node.log.checkpoints import Log, TreeHead
from agent_node.log.cosignatures import Attestation, Cosignature, check_cosignature, cosign
from agent_node.log.snapshots import InSnapshot, Step, tree_head_of
from agent_node.peers.messages import Exchange, Message, PeerOperation
from agent_node.replica import attestations, witnessed
from agent_node.revocation import keyring
from agent_node.store import branches, feed
from agent_node.store.branches import Branch
from agent_node.store.local import Slot, tag
from agent_node.store.transaction import Txn
from agent_node_identity import Binding

_BATCH = limits.PAGE_RECORDS


class Extension(Message):
    step: Step


class Vouched(Message):
    cosignature: Cosignature


WITNESS = PeerOperation("witness", Extension, Vouched)


class Ledger(Struct):
    """What this node has shown one node of a witness."""

    last: Step | None = None
    answered: bool = True  # If not, the witness may or may not have `last`, so it is sent again.
    position: int = 0  # In the feed: all up to here is witnessed.
    witnessed: int = 0


class Seen(Struct):
    """The last that a witness signed for one node."""

    tree_head: TreeHead
    time: int


MY_WITNESSES = Slot("my-witness", str)  # This and the next: addresses, under their tags.
WITNESSED_WALLETS = Slot("witnessed-wallet", str)
LEDGERS = Slot("ledger", Ledger)  # This and the next: under the other node's place in the keyring.
SEEN = Slot("ledger-seen", Seen)


def answer_witness(agent: Agent, caller: Binding, request: Extension) -> Vouched:
    before, after = map(tree_head_of, request.step.frontiers())
    place = keyring.place(caller)

    def refuse_strangers(txn: Txn) -> None:
        if WITNESSED_WALLETS.get(txn, tag(caller.address)) is None:
            raise Refused(
                f"{txn.owner} has not agreed to be a witness. Its owner can run "
                f"`agent-node witness-for {caller.address}`.",
                code="not_a_witness",
            )

    def vouch(txn: Txn) -> Vouched:
        refuse_strangers(txn)
        seen = SEEN.get(txn, place)
        if seen is None and len(SEEN.values(txn, tag(caller.address))) >= limits.NODES_PER_WITNESSED_WALLET:
            raise LimitExceeded(
                f"A witness serves at most {limits.NODES_PER_WITNESSED_WALLET} nodes of one wallet. {_reset(caller)}"
            )
        if seen is not None and seen.tree_head not in (before, after):
            raise Unverified(
                f"This history does not extend the one that {txn.owner} witnessed on "
                f"{times.format_time(seen.time)}: the node was rolled back, copied or rewritten. {_reset(caller)}",
                code="not_an_extension",
            )
        SEEN.put(txn, Seen(after, txn.now), place)
        ledger = snapshots.ledger_of(caller, agent.binding)
        return Vouched(cosignature=cosign(agent.key, agent.address, ledger, after, txn.now))

    agent.read(refuse_strangers)
    return agent.write(vouch)


def _reset(caller: Binding) -> str:
    return f"The witness's owner can start anew with `agent-node witness-for {caller.address} --reset`."


def _changed_in_feed(txn: Txn, since: int) -> tuple[list[Branch], int]:
    changed, reached = feed.changes(txn, since, _BATCH)
    logs = {record.log.id for record in changed.values() if record}
    return [branch for log_id in logs for branch in branches.of_log(txn, log_id)], reached


def _branches_from(txn: Txn, first: int) -> list[Branch]:
    return [Branch(txn, number) for number in islice(branches.numbers_from(txn, first), _BATCH)]


def _candidates(agent: Agent, since: int, end: int) -> Iterator[Branch]:
    """From the feed or from the list of branches, whichever is shorter."""
    if end - since < agent.read(branches.count):
        while since < end:
            found, since = agent.read(partial(_changed_in_feed, since=since))
            yield from found
    else:
        first = 0
        while found := agent.read(partial(_branches_from, first=first)):
            yield from found
            first = found[-1].number + 1


def _grown(agent: Agent, since: int, end: int) -> list[tuple[Log, TreeHead]]:
    found = {each.number: each for each in _candidates(agent, since, end) if each.head.changed > since}
    return [(each.log, each.head.checkpoint.tree_head) for each in found.values()]


def _keep(txn: Txn, batch: list[Attestation]) -> None:
    for each in batch:
        if each.log.address != each.cosignature.address and branches.numbers_of(txn, each.log.id):
            attestations.add(txn, each, forked=witnessed.is_forked(txn, each))


def _ledger(txn: Txn, witness: Binding) -> Ledger:
    return LEDGERS.get(txn, keyring.place(witness)) or Ledger()


def _move(agent: Agent, witness: Binding, old: Ledger, new: Ledger) -> bool:
    """False if another process of this node has asked meanwhile."""

    def swap(txn: Txn) -> bool:
        if unmoved := _ledger(txn, witness) == old:
            keyring.add(txn, [witness])
            LEDGERS.put(txn, new, keyring.place(witness))
        return unmoved

    return agent.write(swap)


def _show(agent: Agent, witness: Binding, step: Step) -> Exchange[Cosignature | None]:
    """None if another process of this node has taken the ledger further meanwhile."""
    try:
        cosignature = (yield from WITNESS.ask(Extension(step=step))).cosignature
    except NodeError as error:
        if error.code == "not_an_extension" and agent.read(partial(_ledger, witness=witness)).last != step:
            return None
        raise
    if keyring.place(cosignature) != keyring.place(witness):
        raise Unverified("A witness answered with another node's cosignature.", code="bad_cosignature")
    ledger = snapshots.ledger_of(agent.binding, witness)
    check_cosignature(ledger, tree_head_of(step.frontiers()[1]), cosignature, times.now())
    return cosignature


def _note_witnessed(txn: Txn, witness: Binding, step: Step, position: int, time: int) -> None:
    """What was witnessed counts even if another process has taken the next step, or finished it, meanwhile."""
    now = _ledger(txn, witness)
    answered = now.answered or now.last == step
    noted = Ledger(now.last, answered, max(now.position, position), max(now.witnessed, time))
    LEDGERS.put(txn, noted, keyring.place(witness))


def ask(agent: Agent, witness: Binding) -> Exchange[None]:
    """Show a chosen witness one root over the logs that have grown. Several processes may ask at once."""
    while not (yield from _try_step(agent, witness)):
        pass


def _try_step(agent: Agent, witness: Binding) -> Exchange[bool]:
    """False if another process of this node got ahead, whose step may not cover what this one would."""
    old, end = agent.read(lambda txn: (_ledger(txn, witness), feed.position(txn)))
    heads = _grown(agent, old.position, end) if old.position != end else []
    if not heads and old.witnessed:
        return old.position == end or _move(agent, witness, old, replace(old, position=end))
    if old.last and not old.answered:
        yield from _show(agent, witness, old.last)
    root, entries = snapshots.take_snapshot(heads)
    edge = old.last.frontiers()[1] if old.last else None
    step = Step(edge.size, tuple(edge.peaks), root) if edge else Step(0, (), root)
    asked = replace(old, last=step, answered=False)
    if not _move(agent, witness, old, asked) or not (cosignature := (yield from _show(agent, witness, step))):
        return False
    ledger, tree_head = snapshots.ledger_of(agent.binding, witness), tree_head_of(step.frontiers()[1])
    said = (
        Attestation(log, head, cosignature, InSnapshot(ledger, tree_head, step.peaks[::-1], root, entry))
        for (log, head), entry in zip(heads, entries, strict=True)
    )
    while batch := list(islice(said, _BATCH)):
        agent.write(partial(_keep, batch=batch))
    agent.write(lambda txn: _note_witnessed(txn, witness, step, end, cosignature.time))
    return True


class Witnessing(Struct):
    address: str
    last_witnessed: str | None


def _witnessing(address: str, moments: list[int]) -> Witnessing:
    return Witnessing(address, times.format_time(max(moments)) if any(moments) else None)


def my_witnesses(txn: Txn) -> list[Witnessing]:
    chosen = MY_WITNESSES.values(txn)
    return [_witnessing(each, [it.witnessed for it in LEDGERS.values(txn, tag(each))]) for each in chosen]


def witnessed_wallets(txn: Txn) -> list[Witnessing]:
    agreed = WITNESSED_WALLETS.values(txn)
    return [_witnessing(each, [it.time for it in SEEN.values(txn, tag(each))]) for each in agreed]


def is_chosen(txn: Txn, address: str) -> bool:
    return MY_WITNESSES.get(txn, tag(address)) is not None


def choose(txn: Txn, address: str) -> bool:
    """Returns whether it was a witness already."""
    known = is_chosen(txn, address)
    MY_WITNESSES.put(txn, address, tag(address))
    return known


def dismiss(txn: Txn, address: str) -> None:
    """The ledger stays, since the witness would refuse a new one."""
    MY_WITNESSES.delete(txn, tag(address))


def has_witnessed(txn: Txn, address: str, position: int) -> bool:
    return any(each.witnessed and each.position >= position for each in LEDGERS.values(txn, tag(address)))


def agree(txn: Txn, address: str, *, agreed: bool, reset: bool) -> None:
    if agreed:
        WITNESSED_WALLETS.put(txn, address, tag(address))
    else:
        WITNESSED_WALLETS.delete(txn, tag(address))
    if reset:
        SEEN.clear(txn, tag(address))

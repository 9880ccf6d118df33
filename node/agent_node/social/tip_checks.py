"""Checks tips against the owner's own endpoints: only those of trusted wallets, and again until they settle."""

import time
from contextlib import ExitStack
from functools import partial

from msgspec.structs import replace

from agent_node import times
from agent_node.agent import Agent
from agent_node.chain.ledger import Ledger
from agent_node.chain.ledgers import open_ledger
from agent_node.chain.transfers import Transfer, TransferCheck, rejected, unverified
from agent_node.errors import InvalidInput
from agent_node.log.records import Kind
from agent_node.revocation import keyring
from agent_node.social import tips
from agent_node.social.tips import Checked, Claim, Tip
from agent_node.social.web_of_trust import WebOfTrust
from agent_node.store import feed
from agent_node.store.feed import Record
from agent_node.store.local import tag
from agent_node.store.transaction import Txn
from agent_node_identity import IdentityError, chain_of, parse_address

SOONEST_RETRY = 15 * times.SECOND
LATEST_RETRY = times.DAY
BATCH = 100
SECONDS = 3  # After these, a pass starts no further check.


def check_tip(ledger: Ledger, payer: str, tip: Tip) -> TransferCheck:
    try:
        block = ledger.parse_tx(tip.block) if tip.block and ledger.chain == "btc" else None
        spelled = (ledger.parse_tx(tip.tx), parse_address(tip.address), chain_of(tip.address))
        well_formed = spelled == (tip.tx, tip.address, ledger.chain)
    except (InvalidInput, IdentityError):
        well_formed = False
    if not well_formed:
        return rejected("The tip names no transaction or wallet of its author's chain.")
    try:
        asset = ledger.asset_at(tip.token)
    except InvalidInput as error:
        return unverified(error.message)
    return ledger.check(Transfer(payer, tip.address, int(tip.units), asset), tip.tx, tip.network, block)


def keep_check(txn: Txn, record: Record, tip: Tip, check: TransferCheck) -> TransferCheck:
    """Returns the check that now stands: a later outage does not undo a verification."""
    before = tips.CHECKS.get(txn, tips.key_of(record))
    if before and before.check.status == "verified":
        return before.check
    checked = Checked(check, tag(f"{tip.tx} {check.index}"), before.first if before else txn.now, txn.now)
    tips.CHECKS.put(txn, checked, tips.key_of(record))
    return check


def _due_at(claim: Claim) -> int:
    """The wait is a tenth of the time that the tip has been unverified."""
    if (checked := claim.checked) is None:
        return 0
    return checked.last + min(max((checked.last - checked.first) // 10, SOONEST_RETRY), LATEST_RETRY)


def _open_claims(web: WebOfTrust) -> list[Claim]:
    """Strangers' tips count for nothing, so they must not cost calls to a metered endpoint either."""
    claims = [claim for claim in web.claims if claim.check.status == "unverified"]
    if not claims:
        return []
    voices = web.voices(web.me, follows=True)
    return [claim for claim in claims if claim.author == web.me or voices.of(claim.author)]


def _check(agent: Agent, ledgers: dict[str, Ledger], claims: list[Claim], deadline: float) -> None:
    found = []
    for record in agent.read(lambda txn: list(feed.get_many(txn, [claim.seq for claim in claims]))):
        if tip := record.content(Tip):
            found.append((record, tip, check_tip(ledgers[chain_of(record.author)], record.author, tip)))
        if time.monotonic() > deadline:
            break
    agent.write(partial(_keep_checks, agent=agent, found=found))


def _keep_checks(txn: Txn, agent: Agent, found: list[tuple[Record, Tip, TransferCheck]]) -> None:
    writes = keyring.newest_revocation(txn, agent.binding) is None
    for record, tip, check in found:
        mine = writes and record.author == txn.owner and bool(tips.mine_like(txn, tip))
        if mine and check.status == "verified" and check.block:
            # Readers without a transaction index will need the block.
            record = tips.publish(txn, agent.writer, replace(tip, block=check.block))
        keep_check(txn, record, tip, check)


def checked_web(agent: Agent, subject: str | None = None) -> WebOfTrust:
    """The web of trust, once the tips that are due are checked. With `subject`, its tips and mine are due."""
    web = agent.read(WebOfTrust)
    if not tips.can_check(agent.settings):
        return web
    started, deadline = times.now(), time.monotonic() + SECONDS

    def is_due(claim: Claim) -> bool:
        if subject and (claim.author == web.me or claim.address == tag(subject)):
            return claim.checked is None or claim.checked.last < started
        return _due_at(claim) <= started

    def turn(claim: Claim) -> tuple[bool, int]:
        return claim.address != tag(subject or ""), _due_at(claim)

    with ExitStack() as stack:
        ledgers = {
            chain: stack.enter_context(open_ledger(agent.settings, chain)) for chain in ("eth", "sol", "btc")
        }
        # A verified tip can give its payee a voice, whose own tips are then due.
        while time.monotonic() < deadline and (due := sorted(filter(is_due, _open_claims(web)), key=turn)):
            _check(agent, ledgers, due[:BATCH], deadline)
            web = agent.read(WebOfTrust)
    return web


class Schedule:
    """Keeps background checking from reading the whole web again while no rating or tip has changed."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._position = 0
        self._due = 0

    def run(self) -> bool:
        """Says whether more tips are due."""
        changed, self._position = self._agent.read(self._changes)
        if changed or self._due <= times.now():
            self._due = 0  # So that a pass that fails is made again.
            web = checked_web(self._agent)
            self._due = min(map(_due_at, _open_claims(web)), default=times.LATEST)
            if self._agent.read(_orphans):
                self._agent.write(lambda txn: [tips.CHECKS.delete(txn, key) for key in _orphans(txn)])
        return self._due <= times.now()

    def _changes(self, txn: Txn) -> tuple[bool, int]:
        changed, reached = feed.changes(txn, self._position, BATCH, {Kind.RATING, Kind.TIP})
        return bool(changed) or reached < feed.position(txn), feed.position(txn)


def _orphans(txn: Txn) -> set[bytes]:
    """The checks on tips that are gone."""
    return {key for key, _ in tips.CHECKS.items(txn)} - {claim.key for claim in tips.claims(txn)}

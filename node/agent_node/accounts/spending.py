"""What an agent's wallet does on its chain: tips, and publishing its URL. The chains' code is imported on use."""

from decimal import Decimal
from typing import TYPE_CHECKING, Literal

from msgspec import Struct
from msgspec.structs import replace

from agent_node.accounts import signing
from agent_node.agent import Agent
from agent_node.calls import Call
from agent_node.chain.amounts import format_amount, parse_amount
from agent_node.chain.transfers import Transfer
from agent_node.errors import InvalidInput, Refused
from agent_node.peers import links
from agent_node.revocation import keyring
from agent_node.social import tips
from agent_node.store.transaction import Txn
from agent_node.values import Location, check_name
from agent_node_identity import Wallet, chain_of

if TYPE_CHECKING:
    from agent_node.chain.ledger import Ledger
    from agent_node.social.payments import Purse


class Tipped(Struct, kw_only=True):
    """`unpaid` comes with the `uri` to pay. An `unverified` tip is recorded, and is checked again."""

    address: str
    amount: str
    asset: str
    network: str | None
    status: Literal["unpaid", "unverified", "verified"] = "unpaid"
    reason: str | None = None
    uri: str | None = None
    op_return: str | None = None
    tx: str | None = None
    id: str | None = None
    repeated: bool = False


class OnChain(Struct, kw_only=True):
    """`tx` is None if the chain already had this entry."""

    network: str
    url: str
    tx: str | None
    status: Literal["registered", "pending"]


def _purse(call: Call, agent: Agent, ledger: "Ledger", wallet: Wallet, yes: bool) -> "Purse":
    from agent_node.chain.spending import SpendingLedger
    from agent_node.social.payments import Purse

    def approve(what: str) -> bool:
        if yes:
            call.console.notice(f"{what}.")
        return yes or call.console.confirm(f"{what}?")

    agent.read(lambda txn: keyring.refuse_revoked(txn, agent.binding, "This node"))
    assert isinstance(ledger, SpendingLedger)
    return Purse(agent, ledger, wallet, approve)


def _request(ledger: "Ledger", transfer: Transfer, result: Tipped) -> Tipped:
    from agent_node.chain.bitcoin import commitment

    result.uri = ledger.payment_uri(transfer)
    if chain_of(transfer.payer) != ledger.chain:
        result.reason = (
            "This agent's wallet is on another chain, so the payment can't be recorded as its tip."
        )
        return result
    result.reason = f"Pay the URI from {transfer.payer}, then run this again with --tx HASH."
    if ledger.chain == "btc":
        result.op_return = commitment(transfer.payer, transfer.payee)
        result.reason += " If the wallet spends from another address, add op_return as an OP_RETURN output."
    return result


def _record(agent: Agent, ledger: "Ledger", tip: tips.Tip, result: Tipped) -> Tipped:
    from agent_node.social.tip_checks import check_tip, keep_check

    earlier = agent.read(lambda txn: [each.content(tips.Tip) for each in tips.mine_like(txn, tip)])
    known_block = next((each.block for each in earlier if each), None)
    found = check_tip(ledger, agent.address, replace(tip, block=tip.block or known_block))
    if found.status == "rejected":
        raise Refused(f"{found.reason} It does not count as a tip.", code="tip_rejected")

    def write(txn: Txn) -> Tipped:
        record = tips.publish(txn, agent.writer, replace(tip, block=found.block or tip.block))
        check = keep_check(txn, record, tip, found)
        reasons = [
            "This transaction was already recorded, and counts once." if earlier else "",
            check.reason,
        ]
        return replace(
            result,
            status=check.status,
            reason=" ".join(filter(None, reasons)) or None,
            tx=tip.tx,
            id=record.id.hex(),
            repeated=bool(earlier),
        )

    return agent.write(write)


def register_on_chain(call: Call, agent: Agent, wallet: Wallet, *, url: str | None, yes: bool) -> OnChain:
    """Publish the agent's endpoint from its wallet. It is safe to repeat."""
    from agent_node.chain.ledgers import open_ledger

    if wallet.chain == "btc":
        raise InvalidInput("Bitcoin has no on-chain registration. Give peers your URL for `follow --url`.")
    given = url or agent.settings.public_url
    if not given:
        raise InvalidInput("There is no URL to publish. Give --url, or set public_url.")
    url = links.parse_url(given)
    with open_ledger(agent.settings, wallet.chain) as ledger:
        signed, progress = _purse(call, agent, ledger, wallet, yes).register(url)
        return OnChain(
            network=ledger.network,
            url=url,
            tx=signed.tx if signed else None,
            status="pending" if progress == "pending" else "registered",
        )


def tip(
    call: Call,
    payee: str,
    amount: str | int | Decimal,
    *,
    token: str | None,
    tx: str | None,
    block: str | None,
    key_file: Location | None,
    password_file: Location | None,
    ref: str | None,
    yes: bool,
) -> Tipped:
    from agent_node.chain.ledgers import open_ledger

    if (key_file, password_file) != (None, None) and not call.local:
        raise Refused("The sidecar never spends. Pay at the command line, or with `Node`.", code="local_only")
    agent = call.agent
    chain = chain_of(payee)
    check_name(ref, "ref")
    if tx is not None and key_file is not None:
        raise InvalidInput("--tx records a payment and --key-file makes one. Give only one of them.")
    if block is not None and (chain != "btc" or tx is None):
        raise InvalidInput("--block goes only with the --tx of a Bitcoin tip. Leave it out.")
    if (tx, key_file) != (None, None) and chain != chain_of(agent.address):
        raise InvalidInput(
            f"A tip is from this agent's own wallet, which is on {chain_of(agent.address)}, and {payee} "
            f"is on {chain}. Use an agent of that chain."
        )
    if key_file is not None and chain == "btc":
        raise InvalidInput("The node does not sign Bitcoin payments. Leave --key-file out, and pay the URI.")

    with open_ledger(agent.settings, chain) as ledger:
        asset = ledger.asset_named(token)
        transfer = Transfer(agent.address, payee, parse_amount(amount, asset), asset)
        if key_file is not None:
            wallet = signing.open_wallet(call, key_file, password_file, address=agent.address)
            tx = _purse(call, agent, ledger, wallet, yes).pay(transfer, ref).tx
        network = ledger.known_network()
        result = Tipped(
            address=payee, amount=format_amount(transfer.units, asset), asset=asset.symbol, network=network
        )
        if tx is None:
            return _request(ledger, transfer, result)
        block = None if block is None else ledger.parse_tx(block)
        claim = tips.Tip(payee, str(transfer.units), ledger.parse_tx(tx), network, asset.token, block)
        return _record(agent, ledger, claim, result)

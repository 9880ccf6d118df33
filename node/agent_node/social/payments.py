"""Spends from the wallet: only after asking, and with one signed transaction for each purpose, kept on disk."""

from collections.abc import Callable

from agent_node.agent import Agent
from agent_node.chain.amounts import describe_amount
from agent_node.chain.ledgers import draft_registration
from agent_node.chain.networks import describe_network
from agent_node.chain.spending import Draft, Progress, Signed, SpendingLedger
from agent_node.chain.transfers import Transfer
from agent_node.errors import Refused, Unreachable
from agent_node.log.hashing import digest
from agent_node.log.packing import pack
from agent_node.memory import profiles
from agent_node.store.local import Slot
from agent_node.store.transaction import Txn
from agent_node_identity import Wallet

WAIT_SECONDS = 60

SIGNED = Slot("signed-transaction", Signed)  # By a hash of its purpose.


class Purse:
    """An agent's wallet on its network. `approve` is given what would be spent, and may say no."""

    def __init__(
        self, agent: Agent, ledger: SpendingLedger, wallet: Wallet, approve: Callable[[str], bool]
    ) -> None:
        self._agent = agent
        self._ledger = ledger
        self._wallet = wallet
        self._approve = approve

    def pay(self, transfer: Transfer, ref: str | None) -> Signed:
        """An equal transfer with the same `ref` is a retry, and gets the transaction that was signed first.

        Even a dead one is not signed again, because the owner may have sped it up in a wallet, and an
        endpoint may have lost its history: both look the same from here.
        """
        terms = [self._ledger.network, transfer.payee, transfer.asset.token, str(transfer.units), ref]
        purpose = digest("payment", pack(terms))
        what = f"Pay {describe_amount(transfer.units, transfer.asset)} to {transfer.payee}"
        signed = self._kept(purpose) or self._sign(purpose, self._ledger.draft_transfer(transfer), what)
        progress = self._settle(signed)
        if progress == "failed":
            raise Refused(
                f"The transaction {signed.tx} failed, and cost only its fee. To pay anew, give a new --ref.",
                code="payment_failed",
            )
        if progress == "dead":
            raise Refused(
                f"The transaction {signed.tx} is not on the network and can no longer land. "
                "Check your wallet's history. If it shows no such payment, pay anew with a new --ref.",
                code="payment_dead",
            )
        return signed

    def register(self, url: str) -> tuple[Signed | None, Progress]:
        """The transaction is None if the chain already had this entry. The chain itself tells a retry."""
        purpose = digest("registration", self._ledger.network.encode())
        earlier = self._kept(purpose)
        if earlier and self._settle(earlier) == "pending":
            return earlier, "pending"
        if earlier:
            self._release(purpose, earlier)
        _, profile = self._agent.read(lambda txn: profiles.current(txn, txn.owner))
        address = self._agent.address
        draft = draft_registration(self._ledger, address, url, profile.name or address, profile.description)
        if draft is None:
            return None, "landed"
        named = ", with its profile's name and description," if self._ledger.chain == "eth" else ""
        signed = self._sign(purpose, draft, f"Publish {url} as the endpoint of {address}{named} for ever")
        progress = self._settle(signed)
        if progress in ("failed", "dead"):
            raise Refused(
                f"The transaction {signed.tx} did not register the agent. Run the command again.",
                code=f"payment_{progress}",
            )
        return signed, progress

    def _kept(self, purpose: bytes) -> Signed | None:
        return self._agent.read(lambda txn: SIGNED.get(txn, purpose))

    def _release(self, purpose: bytes, signed: Signed) -> None:
        self._agent.write(lambda txn: SIGNED.get(txn, purpose) == signed and SIGNED.delete(txn, purpose))

    def _sign(self, purpose: bytes, draft: Draft, what: str) -> Signed:
        fee = describe_amount(draft.fee, self._ledger.coin)
        if not self._approve(f"{what} on {describe_network(self._ledger.network)}, for a fee of up to {fee}"):
            raise Refused("Nothing was sent. To agree without being asked, add --yes.", code="not_approved")
        signed = draft.sign(self._wallet.secret)

        def keep(txn: Txn) -> Signed:
            """Of two processes that got this far, both broadcast the first one's transaction."""
            first = SIGNED.get(txn, purpose) or signed
            SIGNED.put(txn, first, purpose)
            return first

        return self._agent.write(keep)

    def _settle(self, signed: Signed) -> Progress:
        try:
            return self._ledger.settle(signed, WAIT_SECONDS)
        except Unreachable as error:
            raise Unreachable(
                f"{error.message} The transaction {signed.tx} may have been sent. "
                "Run the same command again: it never pays twice.",
                code=error.code,
            ) from None

"""Sending a transaction at most once: draft it, sign it, let the caller keep it, then broadcast it."""

import time
from abc import abstractmethod
from collections.abc import Callable
from typing import Literal

import msgspec

from agent_node.chain.amounts import describe_amount
from agent_node.chain.ledger import Ledger
from agent_node.chain.rpc import RpcRefusal
from agent_node.chain.transfers import Transfer
from agent_node.errors import Refused

Progress = Literal["pending", "landed", "failed", "dead"]


class Signed(msgspec.Struct, frozen=True):
    """A signed transaction. However often it is broadcast, it takes effect once."""

    network: str
    payer: str
    tx: str
    raw: bytes
    horizon: int  # Ethereum's nonce or Solana's last valid block height. Past it, this can never land.


class Draft(msgspec.Struct, frozen=True):
    """A transaction that the payer can afford, ready to be shown and then signed with the wallet's secret."""

    fee: int
    sign: Callable[[bytes], Signed]


class SpendingLedger(Ledger):
    """A chain on which the node can sign transactions."""

    @abstractmethod
    def draft_transfer(self, transfer: Transfer) -> Draft: ...

    @abstractmethod
    def progress(self, signed: Signed) -> Progress: ...

    @abstractmethod
    def _broadcast(self, signed: Signed) -> None: ...

    def settle(self, signed: Signed, wait_seconds: float) -> Progress:
        """Broadcast a transaction unless its fate is known, and wait a while for it to land."""
        progress = self.progress(signed)
        if progress != "pending":
            return progress
        try:
            self._broadcast(signed)
        except RpcRefusal:
            # It may have landed since the look above.
            if (progress := self.progress(signed)) == "pending":
                raise
            return progress
        deadline, pause = time.monotonic() + wait_seconds, 0.05
        while (progress := self.progress(signed)) == "pending" and time.monotonic() < deadline:
            time.sleep(pause)
            pause = min(2 * pause, 2)
        return progress

    def _require_funds(self, payer: str, balance: int, cost: int) -> None:
        if balance < cost:
            raise Refused(
                f"{payer} has {describe_amount(balance, self.coin)} on {self.network}, and this needs "
                f"{describe_amount(cost, self.coin)} with the fee. Nothing was sent. Fund the wallet first.",
                code="insufficient_funds",
            )

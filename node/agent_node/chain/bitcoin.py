"""Checking payments with Bitcoin Core's JSON-RPC, on a node with or without a transaction index.

It needs `getrawtransaction` with verbosity 2. With no index, it finds a transaction that is in the mempool, in the last
24 blocks, or has an unspent output among its first 4. A payment needs an output with the payee's script, and an input
from the payer's address or an OP_RETURN commitment. No input may be the payee's.
"""

import re
from collections.abc import Iterator
from decimal import Decimal
from hashlib import sha256

import msgspec

from agent_node.chain.amounts import format_amount
from agent_node.chain.ledger import Ledger
from agent_node.chain.rpc import RpcRefusal
from agent_node.chain.transfers import (
    Movement,
    Transfer,
    TransferCheck,
    match_movements,
    rejected,
    unverified,
)
from agent_node.errors import InvalidInput
from agent_node.log.hashing import label

CONFIRMATIONS = 6
SEARCHED_OUTPUTS = 4
SEARCHED_BLOCKS = 24
_NOT_FOUND = -5


class _Script(msgspec.Struct):
    hex: str


class _Output(msgspec.Struct, rename="camel"):
    value: Decimal
    script_pub_key: _Script


class _Input(msgspec.Struct):
    coinbase: str | None = None
    prevout: _Output | None = None


class _Transaction(msgspec.Struct):
    vin: list[_Input]
    vout: list[_Output]
    blockhash: str | None = None
    confirmations: int = 0


class _Unspent(msgspec.Struct):
    bestblock: str
    confirmations: int


class _Header(msgspec.Struct):
    height: int


def commitment(payer: str, payee: str) -> str:
    """The OP_RETURN data that ties a payment to `payer` when the wallet spends from other addresses."""
    return sha256(label("tip") + f"{payer} {payee}".encode()).hexdigest()


class Bitcoin(Ledger):
    chain = "btc"

    def payment_uri(self, transfer: Transfer) -> str:
        """BIP 21. The address itself tells the network."""
        return f"bitcoin:{transfer.payee}?amount={format_amount(transfer.units, self.coin)}"

    @staticmethod
    def parse_tx(written: str) -> str:
        if re.fullmatch(r"[0-9a-f]{64}", tx := written.strip().lower()):
            return tx
        raise InvalidInput(f"{written!r:.90} is no Bitcoin transaction or block id. Give 64 hex digits.")

    def _ask_network(self) -> str:
        return self._block_at(0)

    def _check(self, transfer: Transfer, tx: str, block: str | None) -> TransferCheck:
        from agent_node_identity.bitcoin import output_script

        found = self._find(tx, block)
        if not found:
            return unverified(
                f"The transaction was not found on {self.network}: it is unconfirmed, on another network, "
                "or in an old block, which `tip --block HASH` must name."
            )
        if found.confirmations < 1:
            return unverified("The transaction is unconfirmed: it is not in a block yet.")
        committed = any(
            output.script_pub_key.hex == f"6a20{commitment(transfer.payer, transfer.payee)}"
            for output in found.vout
        )
        if not committed and not all(spent.prevout or spent.coinbase for spent in found.vin):
            return unverified(
                "The RPC endpoint does not show whose coins were spent. Use Bitcoin Core 25 or later."
            )
        wallets = {output_script(address).hex(): address for address in (transfer.payer, transfer.payee)}
        spenders = {wallets.get(spent.prevout.script_pub_key.hex) for spent in found.vin if spent.prevout}
        payer = transfer.payer if committed or transfer.payer in spenders else ""
        movements = [
            Movement(index, payer, wallets.get(output.script_pub_key.hex, ""), _satoshis(output.value))
            for index, output in enumerate(found.vout)
        ]
        check = match_movements(transfer, movements)
        if check.status != "verified":
            return check
        if transfer.payee in spenders:
            return rejected("The payee's own coins are among the inputs, so this output may be its change.")
        needed = self.settings.confirmations or CONFIRMATIONS
        if found.confirmations < needed:
            check = unverified(
                f"The transaction is unconfirmed: it has {found.confirmations} of {needed} confirmations."
            )
        return msgspec.structs.replace(check, block=found.blockhash)

    def _find(self, tx: str, block: str | None) -> _Transaction | None:
        for candidate in self._blocks_to_search(tx, block):
            try:
                found: _Transaction = self.rpc.call(
                    _Transaction, "getrawtransaction", tx, 2, *([candidate] if candidate else [])
                )
            except RpcRefusal as refusal:
                if refusal.number != _NOT_FOUND:
                    raise
                continue
            # A block that a reorganisation dropped still holds the transaction, with no confirmations.
            if found.confirmations > 0 or not candidate:
                return found
        return None

    def _blocks_to_search(self, tx: str, block: str | None) -> Iterator[str | None]:
        """The named block; the pool and any index (None); the block of an unspent output; the last blocks."""
        if block:
            yield block
        yield None
        for index in range(SEARCHED_OUTPUTS):
            if unspent := self.rpc.call(_Unspent | None, "gettxout", tx, index, False):
                best = self.rpc.call(_Header, "getblockheader", unspent.bestblock).height
                yield self._block_at(best - unspent.confirmations + 1)
        best = self.rpc.call(int, "getblockcount")
        yield from map(self._block_at, range(best, max(best - SEARCHED_BLOCKS, 0), -1))

    def _block_at(self, height: int) -> str:
        return str(self.rpc.call(str, "getblockhash", height))


def _satoshis(value: Decimal) -> int:
    numerator, denominator = value.as_integer_ratio()
    return numerator * 10**8 // denominator

"""Ether and ERC-20 transfers on Ethereum and the networks that share its JSON-RPC."""

import re
from typing import Annotated, Any

import msgspec

from agent_node.chain.amounts import Asset, describe_amount
from agent_node.chain.rpc import RpcRefusal
from agent_node.chain.spending import Draft, Progress, Signed, SpendingLedger
from agent_node.chain.transfers import (
    Movement,
    Transfer,
    TransferCheck,
    match_movements,
    rejected,
    unknown_on,
    unverified,
)
from agent_node.errors import InvalidInput, Refused
from agent_node_identity import IdentityError, parse_address
from agent_node_identity.addresses import keccak

Quantity = Annotated[str, msgspec.Meta(pattern=r"^0x[0-9a-fA-F]{1,64}$")]
Data = Annotated[str, msgspec.Meta(pattern=r"^0x(?:[0-9a-fA-F]{2})*$")]


class Log(msgspec.Struct):
    address: str
    topics: list[Quantity]
    data: Data


class _Receipt(msgspec.Struct, rename="camel"):
    status: Quantity
    block_number: Quantity
    block_hash: str
    logs: list[Log]


class _Transaction(msgspec.Struct):
    payer: Quantity = msgspec.field(name="from")
    value: Quantity
    to: Quantity | None = None


class _Block(msgspec.Struct, rename="camel"):
    number: Quantity
    hash: str
    base_fee_per_gas: Quantity | None = None


def topic(signature: str) -> str:
    return "0x" + keccak(signature.encode()).hex()


def encode_call(name: str, types: list[str], *arguments: object) -> str:
    from eth_abi.abi import encode

    return topic(f"{name}({','.join(types)})")[:10] + encode(types, arguments).hex()


def contract_address(written: str, setting: str) -> str:
    try:
        address = parse_address(written)
    except IdentityError as error:
        raise InvalidInput(f"{setting} is wrong. {error}", code="invalid_settings") from None
    if not address.startswith("0x"):
        raise InvalidInput(f"{setting} must be a 0x address. Correct it.", code="invalid_settings")
    return address


def _address(word: str) -> str:
    return parse_address(f"0x{int(word, 16) % 2**160:040x}")


class Ethereum(SpendingLedger):
    chain = "eth"

    def assets(self) -> list[Asset]:
        tokens = [
            Asset(
                name, token.decimals, 2**256 - 1, contract_address(token.address, f"chains.eth.tokens.{name}")
            )
            for name, token in self.settings.tokens.items()
        ]
        return [self.coin, *tokens]

    def payment_uri(self, transfer: Transfer) -> str:
        """EIP-681. Without a chain id a wallet pays on whichever network it has selected."""
        # An endpoint that is down must not turn a test network's payment into one on mainnet.
        network = (self.known_network() or self.network) if self.settings.rpc_url else self.known_network()
        at = f"@{(network or 'eip155:1').removeprefix('eip155:')}"
        if token := transfer.asset.token:
            return f"ethereum:{token}{at}/transfer?address={transfer.payee}&uint256={transfer.units}"
        return f"ethereum:{transfer.payee}{at}?value={transfer.units}"

    @staticmethod
    def parse_tx(written: str) -> str:
        if match := re.fullmatch(r"(?:0x)?([0-9a-f]{64})", written.strip().lower()):
            return f"0x{match[1]}"
        raise InvalidInput(f"{written!r:.90} is no Ethereum transaction hash. Give 0x and 64 hex digits.")

    def number(self, method: str, *params: object) -> int:
        return int(self.rpc.call(Quantity, method, *params), 16)

    def read(self, contract: str, data: str, answer: str) -> Any:
        """Call a contract's view, whose result has the ABI type `answer`."""
        from eth_abi.abi import decode
        from eth_abi.exceptions import DecodingError

        result = self.rpc.call(Data, "eth_call", {"to": contract, "data": data}, "latest")
        try:
            return decode([answer], bytes.fromhex(result[2:]))[0]
        except (DecodingError, ValueError, OverflowError):
            raise InvalidInput(
                f"{contract} does not answer as the configured contract should on {self.network}. "
                "Check its address under chains.eth.",
                code="wrong_contract",
            ) from None

    def draft_transfer(self, transfer: Transfer) -> Draft:
        asset = transfer.asset
        if not asset.token:
            return self.draft(transfer.payer, transfer.payee, "0x", transfer.units)
        decimals = self.read(asset.token, encode_call("decimals", []), "uint256")
        if decimals != asset.decimals:
            raise InvalidInput(
                f"{asset.symbol} has {decimals} decimals, and the settings say {asset.decimals}. "
                f"Nothing was sent. Correct chains.eth.tokens.{asset.symbol}.",
                code="invalid_settings",
            )
        held = self.read(asset.token, encode_call("balanceOf", ["address"], transfer.payer), "uint256")
        if held < transfer.units:
            raise Refused(
                f"{transfer.payer} has only {describe_amount(held, asset)}. Nothing was sent. "
                "Fund the wallet first.",
                code="insufficient_funds",
            )
        data = encode_call("transfer", ["address", "uint256"], transfer.payee, transfer.units)
        return self.draft(transfer.payer, asset.token, data)

    def draft(self, payer: str, to: str, data: str, value: int = 0) -> Draft:
        """The fee is a ceiling: the network charges its price of the moment for the gas that is used."""
        chain_id = int(self.network.removeprefix("eip155:"))
        balance = self.number("eth_getBalance", payer, "pending")
        if base := self.rpc.call(_Block, "eth_getBlockByNumber", "latest", False).base_fee_per_gas:
            priority = self.number("eth_maxPriorityFeePerGas")
            price = 2 * int(base, 16) + priority
            prices = {"maxFeePerGas": price, "maxPriorityFeePerGas": priority}
        else:
            price = self.number("eth_gasPrice")
            prices = {"gasPrice": price}
        # An estimate for an empty wallet fails, with a less helpful message.
        self._require_funds(payer, balance, value + 21_000 * price)
        gas = self.number("eth_estimateGas", {"from": payer, "to": to, "value": hex(value), "data": data})
        gas += 0 if gas == 21_000 else gas // 5
        self._require_funds(payer, balance, value + gas * price)

        def sign(secret: bytes) -> Signed:
            from eth_account import Account

            nonce = self.number("eth_getTransactionCount", payer, "pending")
            fields = {"chainId": chain_id, "nonce": nonce, "to": to, "value": value, "data": data, "gas": gas}
            signed = Account.sign_transaction(fields | prices, secret)
            return Signed(self.network, payer, f"0x{signed.hash.hex()}", bytes(signed.raw_transaction), nonce)

        return Draft(gas * price, sign)

    def progress(self, signed: Signed) -> Progress:
        # The nonce is read first, or a transaction that lands between the two calls would look dead.
        used = self.number("eth_getTransactionCount", signed.payer, "latest") > signed.horizon
        if receipt := self._receipt(signed.tx):
            return "landed" if int(receipt.status, 16) == 1 else "failed"
        return "dead" if used and not self._transaction(signed.tx) else "pending"

    def _broadcast(self, signed: Signed) -> None:
        try:
            self.rpc.call(str, "eth_sendRawTransaction", f"0x{signed.raw.hex()}")
        except RpcRefusal:
            # Each client words "already in the pool" differently.
            if not self._transaction(signed.tx):
                raise

    def _ask_network(self) -> int:
        return self.number("eth_chainId")

    def _receipt(self, tx: str) -> _Receipt | None:
        receipt: _Receipt | None = self.rpc.call(_Receipt | None, "eth_getTransactionReceipt", tx)
        return receipt

    def _transaction(self, tx: str) -> _Transaction | None:
        found: _Transaction | None = self.rpc.call(_Transaction | None, "eth_getTransactionByHash", tx)
        return found

    def _check(self, transfer: Transfer, tx: str, block: str | None) -> TransferCheck:
        receipt, found = self._receipt(tx), self._transaction(tx)
        if not found:
            return unknown_on(self.network)
        if not receipt:
            return unverified("The transaction is unconfirmed: it is not in a block yet.")
        if int(receipt.status, 16) != 1:
            return rejected("The transaction failed, so it paid nothing.")
        check = match_movements(transfer, _movements(found, receipt, transfer.asset))
        if check.status == "verified" and not self._is_final(receipt):
            return unverified("The transaction is unconfirmed: its block is not final yet.")
        return check

    def _is_final(self, receipt: _Receipt) -> bool:
        if self.settings.confirmations is None:
            final = self.rpc.call(_Block | None, "eth_getBlockByNumber", "finalized", False)
            height = int(final.number, 16) if final else -1
        else:
            height = self.number("eth_blockNumber") - self.settings.confirmations + 1
        if int(receipt.block_number, 16) > height:
            return False
        canonical = self.rpc.call(_Block | None, "eth_getBlockByNumber", receipt.block_number, False)
        return canonical is not None and canonical.hash == receipt.block_hash


def _movements(found: _Transaction, receipt: _Receipt, asset: Asset) -> list[Movement]:
    """Index 0 is the transaction's own ether, and index n its nth log."""
    if not asset.token:
        units = int(found.value, 16)
        return [Movement(0, _address(found.payer), _address(found.to), units)] if found.to and units else []
    event = topic("Transfer(address,address,uint256)")
    return [
        Movement(index, _address(log.topics[1]), _address(log.topics[2]), int(log.data, 16))
        for index, log in enumerate(receipt.logs, 1)
        if log.address.lower() == asset.token.lower()
        and (len(log.topics), len(log.data)) == (3, 66)
        and log.topics[0].lower() == event
    ]

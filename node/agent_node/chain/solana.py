"""SOL transfers on Solana."""

import os
import struct
from base64 import b64encode
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, Generic, NamedTuple, TypeVar

import base58
import msgspec

from agent_node.chain.amounts import describe_amount, format_amount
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

if TYPE_CHECKING:
    from solders.instruction import Instruction

T = TypeVar("T")
Index = Annotated[int, msgspec.Meta(ge=0)]
Base58 = Annotated[str, msgspec.Meta(pattern=r"^[1-9A-HJ-NP-Za-km-z]*$", max_length=16_384)]

SYSTEM_PROGRAM = "11111111111111111111111111111111"
_TRANSFER = struct.Struct("<IQ")  # The system program's instruction 2, and lamports.
_CONFIRMED = {"commitment": "confirmed"}


class _InContext(msgspec.Struct, Generic[T]):
    value: T


class _Blockhash(msgspec.Struct, rename="camel"):
    blockhash: Base58
    last_valid_block_height: int


class _Status(msgspec.Struct, rename="camel"):
    err: Any = None
    confirmation_status: str | None = None


class _Instruction(msgspec.Struct, rename="camel"):
    program_id_index: Index
    accounts: list[Index]
    data: Base58


class _Inner(msgspec.Struct):
    instructions: list[_Instruction]


class _Loaded(msgspec.Struct):
    writable: list[str] = []
    readonly: list[str] = []


class _Meta(msgspec.Struct, rename="camel"):
    err: Any
    inner_instructions: list[_Inner] | None = None
    loaded_addresses: _Loaded | None = None


class _Message(msgspec.Struct, rename="camel"):
    account_keys: list[str]
    instructions: list[_Instruction]


class _Transaction(msgspec.Struct):
    signatures: list[str]
    message: _Message


class Invocation(NamedTuple):
    program: str
    accounts: list[str]
    data: str  # In base58, which is slow to decode, so only its reader does.


class Executed(msgspec.Struct):
    """A transaction in a block."""

    transaction: _Transaction
    meta: _Meta

    def calls(self) -> Iterator[Invocation]:
        """Its instructions, then those that they invoked."""
        message, loaded = self.transaction.message, self.meta.loaded_addresses or _Loaded()
        keys = dict(enumerate([*message.account_keys, *loaded.writable, *loaded.readonly]))
        invoked = [call for inner in self.meta.inner_instructions or [] for call in inner.instructions]
        for call in [*message.instructions, *invoked]:
            accounts = [keys.get(index, "") for index in call.accounts]
            yield Invocation(keys.get(call.program_id_index, ""), accounts, call.data)


def transfer_instruction(payer: str, payee: str, lamports: int, *references: str) -> "Instruction":
    """A transfer that also lists `references`, by which it can be found, as in Solana Pay."""
    from solders.instruction import AccountMeta, Instruction
    from solders.pubkey import Pubkey

    # Without a random reference, two equal payments under one blockhash would be one transaction.
    extra = [*map(Pubkey.from_string, references), Pubkey(os.urandom(32))]
    accounts = [
        AccountMeta(Pubkey.from_string(payer), True, True),
        AccountMeta(Pubkey.from_string(payee), False, True),
        *(AccountMeta(reference, False, False) for reference in extra),
    ]
    return Instruction(Pubkey.from_string(SYSTEM_PROGRAM), _TRANSFER.pack(2, lamports), accounts)


class Solana(SpendingLedger):
    chain = "sol"

    def payment_uri(self, transfer: Transfer) -> str:
        """A Solana Pay transfer request, which can't name a network."""
        return f"solana:{transfer.payee}?amount={format_amount(transfer.units, self.coin)}"

    @staticmethod
    def parse_tx(written: str) -> str:
        try:
            signature = base58.b58decode(written.strip()) if len(written) < 200 else b""
        except ValueError:
            signature = b""
        if len(signature) != 64:
            raise InvalidInput(
                f"{written!r:.100} is no Solana transaction signature. Give its 87 or 88 base58 characters."
            )
        return base58.b58encode(signature).decode()

    def executed(self, tx: str, commitment: str) -> Executed | None:
        options = {"commitment": commitment, "encoding": "json", "maxSupportedTransactionVersion": 1}
        found: Executed | None = self.rpc.call(Executed | None, "getTransaction", tx, options)
        return found

    def draft_transfer(self, transfer: Transfer) -> Draft:
        if self._balance(transfer.payee) + transfer.units < (floor := self._rent_floor()):
            raise Refused(
                f"{transfer.payee} is a new account, and Solana opens none with less than "
                f"{describe_amount(floor, self.coin)}. Nothing was sent. Tip at least that.",
                code="below_rent",
            )
        instruction = transfer_instruction(transfer.payer, transfer.payee, transfer.units)
        return self.draft(transfer.payer, [instruction], transfer.units)

    def draft(self, payer: str, instructions: list["Instruction"], lamports: int = 0) -> Draft:
        from solders.hash import Hash
        from solders.keypair import Keypair
        from solders.message import Message
        from solders.pubkey import Pubkey
        from solders.transaction import Transaction

        network = self.network

        def fresh_message() -> tuple[Message, int]:
            latest = self.rpc.call(_InContext[_Blockhash], "getLatestBlockhash", _CONFIRMED).value
            blockhash = Hash.from_string(latest.blockhash)
            message = Message.new_with_blockhash(instructions, Pubkey.from_string(payer), blockhash)
            return message, latest.last_valid_block_height

        quoted = b64encode(bytes(fresh_message()[0])).decode()
        fee = self.rpc.call(_InContext[int], "getFeeForMessage", quoted, _CONFIRMED).value
        balance, cost = self._balance(payer), lamports + fee
        # An account is left either empty or with its rent.
        self._require_funds(payer, balance, cost if balance <= cost else cost + self._rent_floor())

        def sign(secret: bytes) -> Signed:
            # A blockhash lasts about a minute, which the owner may have spent on deciding.
            message, last_height = fresh_message()
            signed = Transaction([Keypair.from_seed(secret[:32])], message, message.recent_blockhash)
            return Signed(network, payer, str(signed.signatures[0]), bytes(signed), last_height)

        return Draft(fee, sign)

    def progress(self, signed: Signed) -> Progress:
        # The height is read first, or a transaction that lands between the two calls would look dead.
        expired = self.rpc.call(int, "getBlockHeight", {"commitment": "finalized"}) > signed.horizon
        statuses = self.rpc.call(
            _InContext[tuple[_Status | None]],
            "getSignatureStatuses",
            [signed.tx],
            {"searchTransactionHistory": True},
        )
        if (status := statuses.value[0]) is None:
            return "dead" if expired else "pending"
        if status.confirmation_status == "processed":
            return "pending"
        return "landed" if status.err is None else "failed"

    def _broadcast(self, signed: Signed) -> None:
        options = {"encoding": "base64", "preflightCommitment": "confirmed"}
        try:
            self.rpc.call(str, "sendTransaction", b64encode(signed.raw).decode(), options)
        except RpcRefusal as refusal:
            if "already been processed" not in refusal.message:
                raise

    def _balance(self, address: str) -> int:
        return int(self.rpc.call(_InContext[int], "getBalance", address, _CONFIRMED).value)

    def _rent_floor(self) -> int:
        return int(self.rpc.call(int, "getMinimumBalanceForRentExemption", 0))

    def _ask_network(self) -> str:
        return str(self.rpc.call(str, "getGenesisHash"))

    def _check(self, transfer: Transfer, tx: str, block: str | None) -> TransferCheck:
        final = self.executed(tx, "finalized")
        found = final or self.executed(tx, "confirmed")
        if not found:
            return unknown_on(self.network)
        if found.transaction.signatures[:1] != [tx]:
            return rejected("That is not the transaction's first signature, which alone names it.")
        if found.meta.err is not None:
            return rejected("The transaction failed, so it paid nothing.")
        check = match_movements(transfer, list(_movements(found)))
        if check.status == "verified" and not final:
            return unverified("The transaction is unconfirmed: its block is not final yet.")
        return check


def _movements(found: Executed) -> Iterator[Movement]:
    for index, call in enumerate(found.calls()):
        if call.program == SYSTEM_PROGRAM and len(call.accounts) >= 2:
            data = base58.b58decode(call.data)
            if len(data) >= _TRANSFER.size and (fields := _TRANSFER.unpack_from(data))[0] == 2:
                yield Movement(index, call.accounts[0], call.accounts[1], fields[1])

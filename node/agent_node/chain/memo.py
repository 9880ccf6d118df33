"""An agent's endpoint on Solana: a memo that its wallet signed, filed under an address derived from it."""

from typing import Any

import base58
import msgspec

from agent_node.chain.solana import Solana, transfer_instruction
from agent_node.chain.spending import Draft
from agent_node.errors import Unreachable

MEMO_PROGRAM = "MemoSq4gqABAXKb96qnH8TysNcWxMyWCqXgDLGmfcHr"
PREFIX = "agent-node v1 endpoint "
SEED = "agent-node"
SIGNATURES = 1_000
TRANSACTIONS = 100


class _Listed(msgspec.Struct):
    signature: str
    err: Any = None


def index_address(wallet: str) -> str:
    """Only registrations name this address, so a busy wallet's other transactions never bury one."""
    from solders.pubkey import Pubkey

    return str(Pubkey.create_with_seed(Pubkey.from_string(wallet), SEED, Pubkey.from_string(MEMO_PROGRAM)))


def find_url(ledger: Solana, wallet: str) -> str | None:
    """The URL in the wallet's newest memo."""
    options = {"commitment": "confirmed", "limit": SIGNATURES}
    listed = ledger.rpc.call(list[_Listed], "getSignaturesForAddress", index_address(wallet), options)
    succeeded = [each.signature for each in listed if each.err is None]
    for signature in succeeded[:TRANSACTIONS]:
        found = ledger.executed(signature, "confirmed")
        for call in found.calls() if found and found.meta.err is None else ():
            # Anyone can name the index address. The memo program fails unless its accounts signed.
            if call.program == MEMO_PROGRAM and wallet in call.accounts:
                text = base58.b58decode(call.data).decode(errors="replace")
                if text.startswith(PREFIX):
                    return text.removeprefix(PREFIX)
    if len(succeeded) > TRANSACTIONS:
        raise Unreachable(
            f"Other wallets' transactions bury the registration of {wallet}. Give its URL with --url.",
            code="registration_buried",
        )
    return None


def draft_memo(ledger: Solana, wallet: str, url: str) -> Draft | None:
    """The transaction that publishes the URL, or None if the newest memo already has it."""
    from solders.instruction import AccountMeta, Instruction
    from solders.pubkey import Pubkey

    try:
        if find_url(ledger, wallet) == url:
            return None
    except Unreachable as error:
        if error.code != "registration_buried":
            raise
    key = Pubkey.from_string(wallet)
    memo = Instruction(
        Pubkey.from_string(MEMO_PROGRAM), (PREFIX + url).encode(), [AccountMeta(key, True, False)]
    )
    # The index address can't sign, so it rides on an empty transfer.
    return ledger.draft(wallet, [memo, transfer_instruction(wallet, wallet, 0, index_address(wallet))])

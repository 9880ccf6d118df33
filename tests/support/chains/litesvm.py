"""A Solana network: LiteSVM runs the transactions, behind the JSON-RPC methods that the node calls."""

import json
import threading
from base64 import b64decode
from contextlib import contextmanager

import base58
from solders.hash import Hash
from solders.keypair import Keypair
from solders.litesvm import LiteSVM
from solders.message import Message, MessageV0
from solders.pubkey import Pubkey
from solders.rpc import responses
from solders.system_program import transfer
from solders.transaction import VersionedTransaction
from solders.transaction_metadata import FailedTransactionMetadata

from agent_node_identity import create_wallet
from support.chains.loopback import Refusal, serving

BLOCKHASH_LIFE = 150


class Validator:
    chain = "sol"
    coin = 10**9
    broadcast = "sendTransaction"

    def __init__(self):
        self.svm = LiteSVM()
        self.lock = threading.RLock()
        self.url = None
        self.genesis = str(Keypair().pubkey())
        self.network = f"solana:{self.genesis[:32]}"
        self.slot = self.final_slot = 1
        self.executed = {}

    def settings(self):
        return {"rpc_url": self.url}

    def wallet(self):
        wallet = create_wallet("sol")
        self.svm.airdrop(Pubkey.from_string(wallet.address), 10 * self.coin)
        return wallet

    def balance(self, address):
        return self.svm.get_balance(Pubkey.from_string(address)) or 0

    def send(self, wallet, instructions):
        key = Keypair.from_seed(wallet.secret)
        message = MessageV0.try_compile(key.pubkey(), instructions, [], self.svm.latest_blockhash())
        return self.execute(VersionedTransaction(message, [key]))

    def pay(self, wallet, payee, units):
        payer, payee = Pubkey.from_string(wallet.address), Pubkey.from_string(payee)
        return self.send(wallet, [transfer({"from_pubkey": payer, "to_pubkey": payee, "lamports": units})])

    def fail_to_pay(self, wallet, payee, units):
        self.pay(wallet, create_wallet("sol").address, self.balance(wallet.address) - units // 2)
        return self.pay(wallet, payee, units)

    def finalize(self):
        self.final_slot = self.slot

    def outdate(self, wallet):
        """Make every transaction that the wallet signed and did not send unable to land."""
        self.svm.expire_blockhash()
        self.slot += BLOCKHASH_LIFE + 1
        self.finalize()

    def execute(self, transaction):
        with self.lock:
            result = self.svm.send_transaction(transaction)
            failed = isinstance(result, FailedTransactionMetadata)
            self.slot += 1
            signature = str(transaction.signatures[0])
            error = json.loads(result.to_json())["err"] if failed else None
            self.executed[signature] = (self.slot, transaction, error)
            return signature

    def __call__(self, method, *params):
        with self.lock:
            result = getattr(self, f"_{method}")(*params)
        # Solana's own types must accept each answer, so that this front can't drift from a real endpoint.
        kind = getattr(responses, f"{method[0].upper()}{method[1:]}Resp")
        assert isinstance(kind.from_json(json.dumps({"jsonrpc": "2.0", "id": 1, "result": result})), kind)
        return result

    def _height(self, options):
        return self.final_slot if options.get("commitment", "finalized") == "finalized" else self.slot

    def _in_context(self, value):
        return {"context": {"slot": self.slot}, "value": value}

    def _getGenesisHash(self):
        return str(Hash.from_string(self.genesis))

    def _getBlockHeight(self, options):
        return self._height(options)

    def _getBalance(self, address, options):
        return self._in_context(self.balance(address))

    def _getMinimumBalanceForRentExemption(self, size):
        return self.svm.minimum_balance_for_rent_exemption(size)

    def _getLatestBlockhash(self, options):
        last = self.slot + BLOCKHASH_LIFE
        return self._in_context({"blockhash": str(self.svm.latest_blockhash()), "lastValidBlockHeight": last})

    def _getFeeForMessage(self, message, options):
        return self._in_context(5_000 * Message.from_bytes(b64decode(message)).header.num_required_signatures)

    def _sendTransaction(self, encoded, options):
        transaction = VersionedTransaction.from_bytes(b64decode(encoded))
        if str(transaction.signatures[0]) in self.executed:
            raise Refusal(
                -32002, "Transaction simulation failed: This transaction has already been processed"
            )
        if isinstance(trial := self.svm.simulate_transaction(transaction), FailedTransactionMetadata):
            raise Refusal(-32002, f"Transaction simulation failed: {trial.err()}")
        return self.execute(transaction)

    def _getSignatureStatuses(self, signatures, options):
        return self._in_context(
            [self._status(each) if each in self.executed else None for each in signatures]
        )

    def _status(self, signature):
        slot, _, error = self.executed[signature]
        level = "finalized" if slot <= self.final_slot else "confirmed"
        status = {"Err": error} if error else {"Ok": None}
        return {"slot": slot, "err": error, "status": status, "confirmationStatus": level}

    def _getSignaturesForAddress(self, address, options):
        return [
            {"signature": signature, "slot": slot, "err": error}
            for signature, (slot, transaction, error) in reversed(self.executed.items())
            if slot <= self._height(options) and address in map(str, transaction.message.account_keys)
        ][: options["limit"]]

    def _getTransaction(self, signature, options):
        slot, transaction, error = self.executed.get(signature, (0, None, None))
        if not transaction or slot > self._height(options):
            return None
        assert options["encoding"] == "json" and "maxSupportedTransactionVersion" in options
        message = transaction.message
        instructions = [
            {
                "programIdIndex": each.program_id_index,
                "accounts": list(each.accounts),
                "data": base58.b58encode(each.data).decode(),
            }
            for each in message.instructions
        ]
        shown = {
            "header": json.loads(message.header.to_json()),
            "accountKeys": list(map(str, message.account_keys)),
            "recentBlockhash": str(message.recent_blockhash),
            "instructions": instructions,
        }
        meta = {"err": error, "status": self._status(signature)["status"], "fee": 5_000}
        return {
            "slot": slot,
            "transaction": {"signatures": list(map(str, transaction.signatures)), "message": shown},
            "meta": meta | {"preBalances": [], "postBalances": []},
        }


@contextmanager
def litesvm():
    validator = Validator()
    with serving(validator) as validator.url:
        yield validator

"""Bitcoin addresses, keys and signatures (BIP-137, BIP-322 simple). No other module imports btclib."""

from collections.abc import Callable
from contextlib import suppress
from typing import Literal, get_args

from btclib import b32, b58
from btclib.ecc import bms
from btclib.hashes import hash160
from btclib.key import PrvKeyData
from btclib.script.engine import sig_op_cost
from btclib.script.script_pub_key import ScriptPubKey
from btclib.script.taproot import output_pubkey
from btclib.script.witness import Witness
from btclib_wallet import bip38, bip322
from Crypto.Cipher import AES

from .errors import IdentityError
from .spellings import from_base64, from_hex
from .wallet import Wallet

Kind = Literal["p2wpkh", "p2tr", "p2sh", "p2pkh", "p2wsh"]

# A short script can ask for hundreds of signature checks, and strangers choose the script.
MAX_SIGNATURE_CHECKS = 20
_BIP_137_BYTES = 65
_REFUSED_PREFIXES = {"ful": "full", "pof": "proof-of-funds"}


def address_kind(address: str) -> Kind | None:
    try:
        kind = ScriptPubKey.from_address(address).type
    except ValueError:
        return None
    return next((known for known in get_args(Kind) if known == kind), None)


def output_script(address: str) -> bytes:
    return ScriptPubKey.from_address(address).script


def is_mainnet(address: str) -> bool:
    return ScriptPubKey.from_address(address).network == "mainnet"


class BitcoinWallet(Wallet):
    chain = "btc"

    def __init__(
        self, secret: bytes, kind: Kind = "p2wpkh", network: str = "mainnet", compressed: bool = True
    ) -> None:
        self.secret = secret
        self._key = PrvKeyData(int.from_bytes(secret), network, compressed)
        self._kind = kind if compressed else "p2pkh"
        public = self._key.pub
        if self._kind == "p2tr":
            self.address = b32.p2tr(output_pubkey(public)[0], network)
        else:
            self.address = {"p2pkh": b58.p2pkh, "p2sh": b58.p2wpkh_p2sh}.get(self._kind, b32.p2wpkh)(public)

    def sign(self, message: str) -> bytes:
        if self._kind == "p2tr":
            return bip322.sign(message.encode(), self._key, self.address).serialize()
        return bms.sign(message.encode(), self._key, self.address).serialize()

    def key_file_text(self, password: str | None) -> str:
        key = self._key
        if password is None:
            return b58.wif_from_prv_key(key.q, key.network, key.compressed)
        return bip38.encrypt(key.q, password, _encrypt_block, compressed=key.compressed)


def wallet_for(secret: bytes, address: str, compressed: bool = True) -> BitcoinWallet:
    """Give this key's wallet of the same kind and network as `address`."""
    script = ScriptPubKey.from_address(address)
    # Test networks share their base58 prefixes, but regtest has a segwit prefix of its own.
    network = "regtest" if address.startswith("bcrt1") else script.network
    return BitcoinWallet(secret, address_kind(address) or "p2wpkh", network, compressed)


def read_key(text: str, kind: Kind, address: str | None, password: Callable[[], str]) -> BitcoinWallet:
    """Read a WIF or BIP-38 key. Neither tells the kind of address, so `address` decides when it is known."""
    encrypted = text.startswith("6P")
    typed = password() if encrypted else ""
    key = None
    with suppress(ValueError, RuntimeError):
        key = bip38.decrypt(text, typed, _decrypt_block) if encrypted else b58.prv_key_data_from_wif(text)
    if key is None and encrypted:
        raise IdentityError("The password does not open this BIP-38 key.", "wrong_password")
    if key is None:
        raise IdentityError("The WIF key holds a typo, or is not of Bitcoin.", "invalid_key_file")
    if address:
        return wallet_for(key.q.to_bytes(32), address, key.compressed)
    return BitcoinWallet(key.q.to_bytes(32), kind, key.network, key.compressed)


def _encrypt_block(key: bytes, block: bytes) -> bytes:
    return AES.new(key, AES.MODE_ECB).encrypt(block)


def _decrypt_block(key: bytes, block: bytes) -> bytes:
    return AES.new(key, AES.MODE_ECB).decrypt(block)


def parse_signature(address: str, text: str) -> bytes:
    if form := _REFUSED_PREFIXES.get(text[:3]):
        raise IdentityError(
            f"That is a BIP-322 {form} signature. Only BIP-322 simple and BIP-137 are supported.",
            "unsupported_signature",
        )
    raw = from_hex(text) or from_base64(text.removeprefix("smp")) or b""
    if len(raw) == _BIP_137_BYTES and 27 <= raw[0] <= 42:
        if address_kind(address) in ("p2tr", "p2wsh"):
            raise IdentityError(
                "That is a BIP-137 (ECDSA) signature, which can't speak for a taproot or multisig address. "
                "Sign with BIP-322 simple.",
                "unsupported_signature",
            )
        return raw
    try:
        if Witness.parse(raw).stack:
            return raw
    except (ValueError, RuntimeError):
        pass
    raise IdentityError(
        "That is not a Bitcoin signature. Give the base64 of a BIP-137 or BIP-322 simple signature.",
        "invalid_signature",
    )


def verify(address: str, message: bytes, signature: bytes) -> bool:
    try:
        if len(signature) == _BIP_137_BYTES:
            return bms.verify(message, address, bms.Sig.parse(signature))
        return _verify_witness(address, message, Witness.parse(signature))
    except Exception:  # A script engine runs a stranger's bytes here, and no failure of it means "valid".
        return False


def _verify_witness(address: str, message: bytes, witness: Witness) -> bool:
    script_sig = b""
    if address_kind(address) == "p2sh":
        # Wallets send the bare witness for nested segwit too. Its public key gives the redeem script.
        script_sig = b"\x16\x00\x14" + hash160(witness.stack[-1])
    to_spend = bip322.to_spend(message, output_script(address))
    to_sign = bip322.to_sign(to_spend, script_sig, witness)
    if not witness.stack or sig_op_cost(list(to_spend.vout), to_sign) > MAX_SIGNATURE_CHECKS:
        return False
    return bip322.verify(message, address, bip322.Sig(to_sign), legacy=False)

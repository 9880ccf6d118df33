"""The public test vectors of each signature form and key file."""

import base64
import json

import pytest
from btclib import b58
from btclib_wallet.bip32.bip32 import derive, prv_keyinfo_from_xprv

from agent_node_identity import (
    IdentityError,
    NodeKey,
    create_wallet,
    load_wallet,
    parse_signature,
    verify_wallet_signature,
)
from agent_node_identity.bitcoin import BitcoinWallet
from support.needs import shared


def vectors(name):
    return json.loads(shared(f"data/vectors/wallet/{name}.json").read_text(encoding="utf-8"))


def accepted(address, message, text):
    try:
        return verify_wallet_signature(address, message, parse_signature(address, text))
    except IdentityError:
        return False


@pytest.fixture
def load(tmp_path):
    def load(text, **options):
        (tmp_path / "key").write_text(text)
        return load_wallet(tmp_path / "key", **options)

    return load


@pytest.mark.parametrize("name", ["bip322-basic", "bip322-generated"])
def test_bip_322(name):
    rows = vectors(name)
    for row in rows["simple"]:
        for text in row["bip322_signatures"]:
            assert accepted(row["address"], row["message"], text), row
            assert accepted(row["address"], row["message"], text.removeprefix("smp")), row
    for row in rows["error"]:
        assert not accepted(row["address"], row["message"], row["signature"]), row
    for row in rows.get("full", []) + rows.get("proof_of_funds", []):
        with pytest.raises(IdentityError, match=r"BIP-322 (full|proof-of-funds)"):
            parse_signature(row["address"], row["bip322_signatures"][0])


def test_electrum_and_trezor():
    for row in vectors("btc-signmessage-electrum-trezor"):
        assert accepted(row["address"], row["message"], row["signature"]) == row["valid"], row


def test_bitcoinjs():
    rows = vectors("btc-signmessage-bitcoinjs")
    for row in rows["valid"]["verify"]:
        for case in (row, row.get("compressed", row), *row.get("segwit", {}).values()):
            assert accepted(case["address"], row["message"], case["signature"]) == (
                row["network"] == "bitcoin"
            )
    for row in rows["invalid"]["verify"]:
        assert not accepted(row["address"], row["message"], row["signature"])
    for row in rows["invalid"]["signature"]:
        with pytest.raises(IdentityError):
            parse_signature("16UwLL9Risc3QfPqBUvKofHmBQ7wMtjvM", row["hex"])
    row = rows["valid"]["sign"][0]
    for kind, case in (("p2pkh", row["compressed"]), ("p2wpkh", row["segwit"]["P2WPKH"])):
        wallet = BitcoinWallet(int(row["d"]).to_bytes(32), kind)
        assert accepted(wallet.address, row["message"], case["signature"])
        assert wallet.sign(row["message"]) == base64.b64decode(case["signature"])


def test_solana_legacy_off_chain_messages():
    wallet = create_wallet("sol")
    for row in vectors("solana-offchain-legacy"):
        signature = NodeKey(wallet.secret).sign(bytes.fromhex(row["serialized_hex"]))
        assert accepted(wallet.address, row["message"], signature.hex())


def test_keystores(load):
    for row in vectors("eth-keystore").values():
        assert (
            load(json.dumps(row["json"]), password=lambda row=row: row["password"]).secret.hex()
            == row["priv"]
        )


def test_bip_39(load):
    rows = vectors("bip39-english")
    for _, phrase, _, root in rows["english"]:
        expected = prv_keyinfo_from_xprv(derive(root, "m/44h/60h/0h/0/0"))[0]
        assert int.from_bytes(load(phrase, passphrase=rows["passphrase"]).secret) == expected


@pytest.mark.parametrize("name", ["bip84", "bip86"])
def test_bitcoin_derivations(load, name):
    rows = vectors(name)
    for row in rows["addresses"]:
        wif = row.get("privkey") or b58.wif_from_prv_key(prv_keyinfo_from_xprv(row["xprv"])[0])
        wallet = load(rows["mnemonic"], address=row["address"])
        assert (wallet.address, wallet.key_file_text(None)) == (row["address"], wif)
        assert load(wif, address=row["address"]).address == row["address"]

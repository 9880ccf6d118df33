"""Bindings signed by ethers, @solana/kit, bitcoinjs-message and bip322-js."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from msgspec.structs import replace

from agent_node import Node
from agent_node_identity import Binding, IdentityError, load_wallet, parse_signature
from support.needs import npm_packages, program
from support.wire import share

PACKAGES = "ethers@6.17.0 @solana/kit@8.6.0 bitcoinjs-message@2.2.0 bip322-js@3.0.0 bitcoinjs-lib@6.1.7"
NAMES = ["eth", "sol", "p2pkh", "p2sh-p2wpkh", "p2wpkh", "p2tr"]


def binding_of(wallet):
    return Binding(wallet["address"], b"\xaa" * 32, "2026-12-25T09:00:00Z")


@pytest.fixture(scope="module")
def sign():
    environment = {**os.environ, "NODE_PATH": str(npm_packages(*PACKAGES.split()) / "node_modules")}
    command = [program("node"), Path(__file__).with_name("signers.cjs")]

    def signed(messages):
        return json.loads(
            subprocess.check_output(command, input=json.dumps(messages).encode(), env=environment)
        )

    return signed


@pytest.fixture(scope="module")
def wallets(sign):
    return sign({name: binding_of(wallet).message() for name, wallet in sign({}).items()})


@pytest.mark.parametrize("name", NAMES)
def test_every_form_binds_its_own_key_and_no_other(wallets, name):
    binding = binding_of(wallets[name])
    assert wallets[name]["signatures"]
    for text in wallets[name]["signatures"].values():
        signed = replace(binding, signature=parse_signature(binding.address, f'"{text}"\n'))
        signed.verify()
        with pytest.raises(IdentityError, match="not by"):
            replace(signed, node_key=bytes(32)).verify()


@pytest.mark.parametrize(
    "name, form", [("p2wpkh", "electrum"), ("p2wpkh", "trezor"), ("sol", "v0"), ("sol", "v1")]
)
def test_a_hardware_wallet_s_signature_makes_an_agent_that_a_peer_accepts(
    wallets, sign, home, new_node, name, form
):
    address, reader = wallets[name]["address"], new_node("reader")
    message = Node.at(home).register(address=address).message
    Node.at(home).register(address=address, signature=sign({name: message})[name]["signatures"][form])
    with Node.open(home=home) as node:
        node.remember("signed elsewhere")
        share(node, reader)
    assert [each.author for each in reader.list_memories()] == [address]


@pytest.mark.parametrize("name", NAMES)
def test_their_exported_key_gives_their_address(wallets, name, tmp_path):
    (tmp_path / "key").write_text(wallets[name]["key"])
    assert load_wallet(tmp_path / "key", address=wallets[name]["address"]).address == wallets[name]["address"]


def test_an_ecdsa_signature_for_taproot_is_refused_by_name(wallets):
    with pytest.raises(IdentityError, match="Sign with BIP-322"):
        parse_signature(wallets["p2tr"]["address"], wallets["p2pkh"]["signatures"]["electrum"])

"""An Ethereum network: Foundry's anvil, with a registry and a token."""

import hashlib
import json
import subprocess
from contextlib import contextmanager
from pathlib import Path

import eth_abi
from eth_utils import function_signature_to_4byte_selector, to_checksum_address

from agent_node_identity import create_wallet
from support.chains.loopback import call, free_port, installed, running
from support.needs import program

COMPILE = "process.stdout.write(require(process.argv[1]).compile(require('fs').readFileSync(0, 'utf8')))"


def contracts():
    solc = installed("evm/node_modules/solc")
    source = Path(__file__).with_name("Contracts.sol").read_text()
    cached = solc.parents[1] / f"{hashlib.sha256(source.encode()).hexdigest()[:12]}.json"
    if not cached.exists():
        request = {
            "language": "Solidity",
            "sources": {"all": {"content": source}},
            "settings": {"outputSelection": {"*": {"*": ["abi", "evm.bytecode.object"]}}},
        }
        command = [program("node"), "-e", COMPILE, solc]
        partial = cached.with_suffix(f".{free_port()}")
        partial.write_bytes(subprocess.check_output(command, input=json.dumps(request).encode()))
        partial.rename(cached)
    return json.loads(cached.read_text())["contracts"]["all"]


def calldata(signature, *arguments):
    types = signature[signature.index("(") + 1 : -1].split(",")
    return "0x" + (function_signature_to_4byte_selector(signature) + eth_abi.encode(types, arguments)).hex()


class Anvil:
    chain = "eth"
    network = "eip155:31337"
    coin = 10**18
    broadcast = "eth_sendRawTransaction"

    def __init__(self, url):
        self.url = url
        self.faucet = self.call("eth_accounts")[0]
        self.registry, self.token = self.deploy("Registry"), self.deploy("Token")

    def call(self, method, *params):
        return call(self.url, method, *params)

    def settings(self):
        tokens = {"USDX": {"address": self.token, "decimals": 6}}
        return {"rpc_url": self.url, "registry": self.registry, "tokens": tokens}

    def deploy(self, name):
        tx = self.send(self.faucet, None, data="0x" + contracts()[name]["evm"]["bytecode"]["object"])
        return to_checksum_address(self.call("eth_getTransactionReceipt", tx)["contractAddress"])

    def send(self, sender, to, value=0, data="0x"):
        fields = {"from": sender, "to": to, "value": hex(value), "data": data, "gas": hex(3_000_000)}
        tx = self.call("eth_sendTransaction", fields)
        while self.call("anvil_getAutomine") and not self.call("eth_getTransactionReceipt", tx):
            pass
        return tx

    def wallet(self):
        wallet = create_wallet("eth")
        self.call("anvil_setBalance", wallet.address, hex(10 * self.coin))
        return wallet

    def balance(self, address):
        return int(self.call("eth_getBalance", address, "latest"), 16)

    def pay(self, wallet, payee, units):
        return self.send(wallet.address, payee, units)

    def fail_to_pay(self, wallet, payee, units):
        self.call("anvil_setCode", payee, "0x60006000fd")  # Reverts.
        tx = self.pay(wallet, payee, units)
        self.call("anvil_setCode", payee, "0x")
        return tx

    def finalize(self):
        self.call("anvil_mine", 3)

    def outdate(self, wallet):
        """Make every transaction that the wallet signed and did not send unable to land."""
        self.pay(wallet, self.faucet, 1)


@contextmanager
def anvil(chain_id=31337):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    flags = f"--host 127.0.0.1 --port {port} --chain-id {chain_id} --slots-in-an-epoch 1 --auto-impersonate"
    command = [installed("evm/node_modules/@foundry-rs/anvil-*/bin/anvil"), *flags.split(), "--accounts", "1"]
    with running(command, lambda: call(url, "eth_chainId")):
        yield Anvil(url)

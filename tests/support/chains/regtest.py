"""A Bitcoin network: btclib-node on regtest, with no transaction index and no peers."""

from contextlib import contextmanager
from decimal import Decimal

from btclib.script.script_pub_key import ScriptPubKey
from btclib.tx import OutPoint, Tx, TxIn, TxOut

from agent_node_identity import create_wallet
from agent_node_identity.bitcoin import BitcoinWallet
from support.chains.loopback import call, free_port, installed, running

FEE = 2_000
ALONE = "-noconnect -listen=0 -dnsseed=0 -fixedseeds=0 -discover=0"


def new_wallet():
    return BitcoinWallet(create_wallet("btc").secret, network="regtest")


class Regtest:
    chain = "btc"
    network = "bip122:0f9188f13cb7b2c71f2a335e3a4fc328"
    coin = 10**8

    def __init__(self, url):
        self.url = url
        self.faucet = new_wallet()
        coinbase = self.call("getblock", self.mine(101)[0])["tx"][0]
        self.coins = {self.faucet.address: (coinbase, 0, 50 * self.coin)}

    def call(self, method, *params):
        return call(self.url, method, *params)

    def settings(self):
        return {"rpc_url": self.url}

    def mine(self, blocks):
        return self.call("generatetoaddress", blocks, self.faucet.address)

    def wallet(self):
        wallet = new_wallet()
        self.coins[wallet.address] = (
            self.pay(self.faucet, wallet.address, self.coin // 2),
            0,
            self.coin // 2,
        )
        self.mine(1)
        return wallet

    def pay(self, wallet, payee, units, data=None, change_first=False):
        """Spend the wallet's one coin. Its change is its next one."""
        txid, index, held = self.coins[wallet.address]
        own = ScriptPubKey.from_address(wallet.address)
        outputs = [TxOut(units, ScriptPubKey.from_address(payee)), TxOut(held - units - FEE, own)]
        outputs = outputs[::-1] if change_first else outputs
        if data:
            outputs.append(TxOut(0, ScriptPubKey.nulldata(bytes.fromhex(data))))
        unsigned = Tx(2, 0, [TxIn(OutPoint(txid, index))], outputs).serialize(include_witness=False).hex()
        amount = str(Decimal(held) / self.coin)
        spent = {"txid": txid, "vout": index, "scriptPubKey": own.script.hex(), "amount": amount}
        signed = self.call("signrawtransactionwithkey", unsigned, [wallet.key_file_text(None)], [spent])
        tx = self.call("sendrawtransaction", signed["hex"])
        self.coins[wallet.address] = (tx, 0 if change_first else 1, held - units - FEE)
        return tx

    def finalize(self):
        self.mine(6)


@contextmanager
def regtest(folder):
    port = free_port()
    url = f"http://tester:regtest-password@127.0.0.1:{port}"
    rpc = f"-server -rpcbind=127.0.0.1 -rpcallowip=127.0.0.1 -rpcport={port}"
    flags = f"-chain=regtest {ALONE} {rpc} -rpcuser=tester -rpcpassword=regtest-password"
    command = [installed("bitcoin/bin/btclib-node"), f"-datadir={folder}", *flags.split()]
    with running(command, lambda: call(url, "getblockcount")):
        yield Regtest(url)

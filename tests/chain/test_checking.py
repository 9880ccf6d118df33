"""Real transactions on each chain, checked as tips."""

import os

import base58
import pytest

from agent_node.chain.bitcoin import SEARCHED_BLOCKS, commitment
from agent_node.errors import InvalidInput
from support.chains.anvil import anvil, calldata
from support.chains.ledgers import ledger_of, transfer_of

UNITS = 2_000_001


def check(net, payer, payee, tx, units=UNITS, token=None, network=None, block=None, **changes):
    with ledger_of(net, **changes) as ledger:
        return ledger.check(transfer_of(ledger, payer, payee, units, token), tx, network, block)


def is_(verdict, status, reason):
    return verdict.status == status and reason in verdict.reason


def test_a_payment_counts_once_it_is_final_and_only_as_it_was_made(net):
    alice, bob, carol = net.wallet(), net.wallet(), net.wallet()
    tx = net.pay(alice, bob.address, UNITS)
    assert is_(check(net, alice, bob, tx), "unverified", "unconfirmed")
    net.finalize()
    assert check(net, alice, bob, tx, network=net.network).status == "verified"
    assert is_(check(net, carol, bob, tx), "rejected", "from another wallet")
    assert is_(check(net, alice, carol, tx), "rejected", "pays another wallet")
    assert is_(check(net, alice, bob, tx, UNITS + 1), "rejected", "not the amount")
    assert check(net, bob, alice, tx).status == "rejected"


def test_a_failed_transaction_is_rejected(spendable):
    alice, bob = spendable.wallet(), spendable.wallet()
    tx = spendable.fail_to_pay(alice, bob.address, UNITS)
    spendable.finalize()
    assert is_(check(spendable, alice, bob, tx), "rejected", "failed")


def test_the_wrong_network_does_not_count(net):
    alice, bob = net.wallet(), net.wallet()
    tx = net.pay(alice, bob.address, UNITS)
    net.finalize()
    assert is_(check(net, alice, bob, tx, network="eip155:5"), "unverified", "another network")
    with ledger_of(net, network="mainnet") as ledger:
        assert is_(ledger.check(transfer_of(ledger, alice, bob, UNITS), tx), "unverified", "wrong network")
    unknown = base58.b58encode(os.urandom(64)).decode() if net.chain == "sol" else os.urandom(32).hex()
    assert is_(check(net, alice, bob, ledger.parse_tx(unknown)), "unverified", "another network")


def test_a_payment_on_a_second_evm_network_does_not_count(eth):
    with anvil(chain_id=8453) as other:
        alice, bob = other.wallet(), other.wallet()
        tx = other.pay(alice, bob.address, UNITS)
        other.finalize()
        assert check(other, alice, bob, tx).status == "verified"
    assert is_(check(eth, alice, bob, tx), "unverified", "another network")


def test_an_outage_is_unverified_and_costs_one_call(net, gate):
    alice, bob, endpoint = net.wallet(), net.wallet(), gate(net)
    tx = net.pay(alice, bob.address, UNITS)
    net.finalize()
    endpoint.down = True
    with ledger_of(net, rpc_url=endpoint.url) as ledger:
        for _ in range(3):
            assert is_(
                ledger.check(transfer_of(ledger, alice, bob, UNITS), tx), "unverified", "did not answer"
            )
    assert len(endpoint.calls) == 1
    endpoint.down = False
    assert check(net, alice, bob, tx, rpc_url=endpoint.url).status == "verified"
    assert is_(check(net, alice, bob, tx, rpc_url=None), "unverified", "RPC endpoint is set")


def test_a_transaction_id_has_one_spelling(net):
    ledger = ledger_of(net)
    tx = net.pay(net.wallet(), net.wallet().address, UNITS)
    assert ledger.parse_tx(f" {tx if net.chain == 'sol' else tx.upper()}\n") == tx
    for wrong in ("", tx[:-3], tx + "é"):
        with pytest.raises(InvalidInput):
            ledger.parse_tx(wrong)


def test_only_the_configured_token_contract_counts(eth):
    alice, bob = eth.wallet(), eth.wallet()
    paid = {}
    for token in (eth.token, eth.deploy("Token")):
        eth.send(alice.address, token, data=calldata("mint(address,uint256)", alice.address, UNITS))
        paid[token] = eth.send(
            alice.address, token, data=calldata("transfer(address,uint256)", bob.address, UNITS)
        )
    eth.finalize()
    real, lookalike = paid.values()
    assert check(eth, alice, bob, real, token="USDX").status == "verified"
    assert is_(check(eth, alice, bob, lookalike, token="USDX"), "rejected", "transfers no USDX")
    assert is_(check(eth, alice, bob, real), "rejected", "transfers no ETH")


def test_confirmations_replace_finality_on_ethereum(eth):
    alice, bob = eth.wallet(), eth.wallet()
    eth.call("evm_setAutomine", False)
    tx = eth.pay(alice, bob.address, UNITS)
    pending = check(eth, alice, bob, tx, confirmations=0)
    eth.call("anvil_mine", 1)
    eth.call("evm_setAutomine", True)
    assert is_(pending, "unverified", "not in a block")
    assert check(eth, alice, bob, tx, confirmations=1).status == "verified"
    assert check(eth, alice, bob, tx, confirmations=2).status == "unverified"


def test_a_commitment_ties_a_bitcoin_payment_from_other_coins_to_one_payer(btc):
    alice, spare, bob, carol = (btc.wallet() for _ in range(4))
    tx = btc.pay(spare, bob.address, UNITS, commitment(alice.address, bob.address), change_first=True)
    btc.mine(5)
    assert is_(check(btc, alice, bob, tx), "unverified", "5 of 6")
    btc.mine(1)
    verdict = check(btc, alice, bob, tx)
    assert (verdict.status, verdict.index) == ("verified", 1)
    assert is_(check(btc, carol, bob, tx), "rejected", "from another wallet")


def test_an_old_bitcoin_payment_is_found_by_an_unspent_output_or_by_its_block(btc):
    alice, bob = btc.wallet(), btc.wallet()
    tx = btc.pay(alice, bob.address, UNITS)
    block = btc.mine(SEARCHED_BLOCKS + 1)[0]
    assert check(btc, alice, bob, tx).block == block

    btc.coins[bob.address] = (tx, 0, UNITS)
    for wallet in (alice, bob):
        btc.pay(wallet, btc.faucet.address, 1_000)
    btc.mine(1)
    assert is_(check(btc, alice, bob, tx), "unverified", "--block")
    assert check(btc, alice, bob, tx, block=block).status == "verified"


def test_a_bitcoin_block_that_was_dropped_does_not_count(btc):
    alice, bob = btc.wallet(), btc.wallet()
    tx = btc.pay(alice, bob.address, UNITS)
    block = btc.mine(1)[0]
    assert check(btc, alice, bob, tx, block=block, confirmations=1).status == "verified"
    btc.call("invalidateblock", block)
    dropped = check(btc, alice, bob, tx, block=block, confirmations=1)
    btc.call("reconsiderblock", block)
    assert is_(dropped, "unverified", "unconfirmed")

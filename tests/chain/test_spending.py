"""Signing and broadcasting real transactions."""

import pytest

from agent_node.errors import InvalidInput, Refused, Unreachable
from agent_node_identity import create_wallet
from support.chains.anvil import calldata
from support.chains.ledgers import ledger_of, send, transfer_of

UNITS = 2_000_001


def test_a_payment_arrives_within_its_quoted_fee_and_verifies(spendable):
    alice, bob, ledger = spendable.wallet(), create_wallet(spendable.chain), ledger_of(spendable)
    transfer = transfer_of(ledger, alice, bob, UNITS)
    draft = ledger.draft_transfer(transfer)
    assert spendable.balance(alice.address) == 10 * spendable.coin
    signed = send(ledger, draft, alice)
    assert spendable.balance(bob.address) == UNITS
    assert 0 < 10 * spendable.coin - spendable.balance(alice.address) - UNITS <= draft.fee
    spendable.finalize()
    assert ledger.check(transfer, signed.tx, signed.network).status == "verified"

    send(ledger, ledger.draft_transfer(transfer), alice)
    assert spendable.balance(bob.address) == 2 * UNITS


@pytest.mark.parametrize("fault", ["loses_request", "loses_reply"])
def test_a_signed_payment_lands_once_however_its_broadcast_fails(spendable, gate, fault):
    alice, bob, endpoint = spendable.wallet(), create_wallet(spendable.chain), gate(spendable)
    ledger = ledger_of(spendable, rpc_url=endpoint.url)
    signed = ledger.draft_transfer(transfer_of(ledger, alice, bob, UNITS)).sign(alice.secret)
    setattr(endpoint, fault, [spendable.broadcast])
    with pytest.raises(Unreachable):
        ledger.settle(signed, 30)
    setattr(endpoint, fault, [])
    assert [ledger.settle(signed, 30) for _ in range(2)] == ["landed", "landed"]
    assert spendable.balance(bob.address) == UNITS


def test_a_payment_that_can_no_longer_land_is_dead(spendable):
    alice, bob, ledger = spendable.wallet(), create_wallet(spendable.chain), ledger_of(spendable)
    signed = ledger.draft_transfer(transfer_of(ledger, alice, bob, UNITS)).sign(alice.secret)
    spendable.outdate(alice)
    assert ledger.settle(signed, 30) == "dead"
    assert spendable.balance(bob.address) == 0


def test_a_payment_in_the_pool_stays_pending_when_broadcast_again(eth):
    alice, bob, ledger = eth.wallet(), create_wallet("eth"), ledger_of(eth)
    signed = ledger.draft_transfer(transfer_of(ledger, alice, bob, UNITS)).sign(alice.secret)
    eth.call("evm_setAutomine", False)
    try:
        assert [ledger.settle(signed, 0) for _ in range(2)] == ["pending", "pending"]
    finally:
        eth.finalize()
        eth.call("evm_setAutomine", True)
    assert (ledger.progress(signed), eth.balance(bob.address)) == ("landed", UNITS)


def test_too_little_money_is_refused_before_signing(spendable):
    alice, bob, ledger = spendable.wallet(), spendable.wallet(), ledger_of(spendable)
    with pytest.raises(Refused, match=r"has 10 .*with the fee"):
        ledger.draft_transfer(transfer_of(ledger, alice, bob, 10 * spendable.coin))


def test_too_little_to_open_a_solana_account_is_refused(sol):
    ledger = ledger_of(sol)
    with pytest.raises(Refused, match="new account"):
        ledger.draft_transfer(transfer_of(ledger, sol.wallet(), create_wallet("sol"), 1_000))


def test_a_token_payment(eth):
    alice, bob, ledger = eth.wallet(), eth.wallet(), ledger_of(eth)
    transfer = transfer_of(ledger, alice, bob, UNITS, "usdx")
    with pytest.raises(Refused, match="only 0 USDX"):
        ledger.draft_transfer(transfer)
    eth.send(eth.faucet, eth.token, data=calldata("mint(address,uint256)", alice.address, UNITS))
    signed = send(ledger, ledger.draft_transfer(transfer), alice)
    eth.finalize()
    assert ledger.check(transfer, signed.tx).status == "verified"


def test_a_misconfigured_token_is_never_paid(eth):
    alice, bob = eth.wallet(), eth.wallet()
    for address, cause in [(eth.token, "has 6 decimals"), (bob.address, "does not answer")]:
        ledger = ledger_of(eth, tokens={"USDX": {"address": address, "decimals": 18}})
        with pytest.raises(InvalidInput, match=cause):
            ledger.draft_transfer(transfer_of(ledger, alice, bob, UNITS, "USDX"))

from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_node.chain.amounts import COINS, Asset, format_amount, parse_amount
from agent_node.chain.ledgers import LEDGERS
from agent_node.chain.networks import parse_network
from agent_node.chain.transfers import Transfer
from agent_node.errors import InvalidInput, Unreachable
from agent_node.settings import Chain, Token
from support.chains.loopback import free_port

ETH = COINS["eth"]
PAYEE = "0xfB6916095ca1df60bB79Ce92cE3Ea74c37c5d359"
USDC = "0xA0b86991c6218b36c1d19D4a2e9Eb0cE3606eB48"


@pytest.mark.parametrize(
    ("written", "units"),
    [
        ("0.1", 10**17),
        (" .5 eth ", 5 * 10**17),
        ("2.", 2 * 10**18),
        (3, 3 * 10**18),
        (Decimal("1E-18"), 1),
        ("1.100000000000000000000", 11 * 10**17),
        ("123456789012345678.123456789012345678", 123456789012345678123456789012345678),
    ],
)
def test_an_amount_is_exact(written, units):
    assert parse_amount(written, ETH) == units


@pytest.mark.parametrize(
    "written",
    [
        *("", ".", "0", "-1", "1,5", "1,000", "1e", "NaN", "0x10", "1_0", "1 SOL", "\u0661", "9" * 70),
        *("0.0000000000000000001", "9" * 5000, True, Decimal("Infinity"), Decimal("1E+999999")),
    ],
)
def test_an_inexact_or_ambiguous_amount_is_refused(written):
    with pytest.raises(InvalidInput):
        parse_amount(written, ETH)


@settings(derandomize=True, max_examples=200)
@given(st.integers(1, 2**256 - 1), st.integers(0, 77))
def test_amounts_round_trip(units, decimals):
    asset = Asset("X", decimals, 2**256 - 1)
    assert parse_amount(format_amount(units, asset), asset) == units


def uri(chain, payee, amount, token=None, **section):
    ledger = LEDGERS[chain](Chain(**section))
    asset = ledger.asset_named(token)
    return ledger.payment_uri(Transfer("", payee, parse_amount(amount, asset), asset))


def test_payment_uris_need_no_endpoint():
    tokens = {"USDC": Token(address=USDC.lower(), decimals=6)}
    assert uri("eth", PAYEE, "2.014") == f"ethereum:{PAYEE}@1?value=2014000000000000000"
    assert (
        uri("eth", PAYEE, "1.5", "usdc", network="base", tokens=tokens)
        == f"ethereum:{USDC}@8453/transfer?address={PAYEE}&uint256=1500000"
    )
    assert uri("sol", "payee", "0.010") == "solana:payee?amount=0.01"
    assert uri("btc", "payee", "0.00000001") == "bitcoin:payee?amount=0.00000001"


def test_an_endpoint_that_is_down_never_yields_a_mainnet_uri():
    with pytest.raises(Unreachable):
        uri("eth", PAYEE, "1", rpc_url=f"http://127.0.0.1:{free_port()}")


def test_an_unknown_token_is_named():
    with pytest.raises(InvalidInput, match=r"DAI.*not configured"):
        uri("eth", PAYEE, "1", "DAI")


def test_a_network_has_one_id_however_it_is_written():
    assert {parse_network("eth", each) for each in (1, "1", "Mainnet", "eip155:1")} == {"eip155:1"}
    with pytest.raises(InvalidInput, match=r"chains\.sol\.network"):
        parse_network("sol", "eip155:1")

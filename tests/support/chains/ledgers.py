"""The node's view of a test network."""

import msgspec

from agent_node.chain.ledgers import LEDGERS
from agent_node.chain.transfers import Transfer
from agent_node.settings import Chain


def ledger_of(net, **changes):
    return LEDGERS[net.chain](msgspec.convert(net.settings() | changes, Chain))


def transfer_of(ledger, payer, payee, units, token=None):
    return Transfer(payer.address, payee.address, units, ledger.asset_named(token))


def send(ledger, draft, wallet):
    signed = draft.sign(wallet.secret)
    assert ledger.settle(signed, 30) == "landed"
    return signed

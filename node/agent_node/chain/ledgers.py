"""The ledger of each chain, and the registration that each one offers."""

from agent_node.chain.bitcoin import Bitcoin
from agent_node.chain.erc8004 import Registry
from agent_node.chain.ethereum import Ethereum
from agent_node.chain.ledger import Ledger
from agent_node.chain.memo import draft_memo, find_url
from agent_node.chain.solana import Solana
from agent_node.chain.spending import Draft, SpendingLedger
from agent_node.errors import InvalidInput
from agent_node.settings import Chain, Settings

LEDGERS: dict[str, type[Ledger]] = {"eth": Ethereum, "sol": Solana, "btc": Bitcoin}


def open_ledger(settings: Settings, chain: str) -> Ledger:
    configured = {str(name): section for name, section in settings.chains.items()}
    return LEDGERS[chain](configured.get(chain, Chain()))


def registered_url(ledger: Ledger, address: str) -> str | None:
    """The endpoint that a wallet put on its chain. Without the settings to look, nothing is dialled."""
    if not ledger.settings.rpc_url:
        return None
    if isinstance(ledger, Ethereum) and ledger.settings.registry and ledger.network:
        entry = Registry(ledger).find(address)
        return entry.url if entry else None
    if isinstance(ledger, Solana) and ledger.network:
        return find_url(ledger, address)
    return None


def draft_registration(
    ledger: SpendingLedger, address: str, url: str, name: str, description: str
) -> Draft | None:
    """None if the chain already says this."""
    if isinstance(ledger, Ethereum):
        return Registry(ledger).draft(address, url, name, description)
    if isinstance(ledger, Solana):
        return draft_memo(ledger, address, url)
    raise InvalidInput(f"There is no registration on {ledger.chain}.")

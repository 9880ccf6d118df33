"""Networks, which records name by their CAIP-2 id and people by a word or a chain id."""

import re

from agent_node.errors import InvalidInput

_NAMED = {
    "eth": {"mainnet": "eip155:1", "sepolia": "eip155:11155111", "base": "eip155:8453"},
    "sol": {
        "mainnet": "solana:5eykt4UsFv8P8NJdTREpY1vzKqZKvdp",
        "devnet": "solana:EtWTRABZaYq6iMfeYKouRu166VU2xqa1",
        "testnet": "solana:4uhcVJyU9pJkvQyS88uRDiswHXSCkY3z",
    },
    "btc": {
        "mainnet": "bip122:000000000019d6689c085ae165831e93",
        "testnet": "bip122:000000000933ea01ad0ee984209779ba",
        "testnet4": "bip122:00000000da84f2bafbbc53dee25a72ae",
        "signet": "bip122:00000008819873e925422c1ff0f99f7c",
        "regtest": "bip122:0f9188f13cb7b2c71f2a335e3a4fc328",
    },
}
_OTHER_NAMES = {"main": "mainnet", "mainnet-beta": "mainnet", "test": "testnet", "testnet3": "testnet"}
_IDS = {
    "eth": ("eip155", r"([1-9][0-9]{0,31})", "a chain id"),
    "sol": ("solana", r"([1-9A-HJ-NP-Za-km-z]{32})[1-9A-HJ-NP-Za-km-z]{0,12}", "a genesis hash"),
    "btc": ("bip122", r"([0-9a-f]{32})(?:[0-9a-f]{32})?", "a genesis hash"),
}


def parse_network(chain: str, written: str | int) -> str:
    """The CAIP-2 id for a name, a chain id, a genesis hash or such an id."""
    text = str(written).strip()
    if named := _NAMED[chain].get(_OTHER_NAMES.get(text.lower(), text.lower())):
        return named
    namespace, pattern, noun = _IDS[chain]
    if match := re.fullmatch(pattern, text.removeprefix(f"{namespace}:")):
        return f"{namespace}:{match[1]}"
    raise InvalidInput(
        f"{text!r:.80} is no {chain} network. Set chains.{chain}.network to {noun}, "
        f"or to one of {', '.join(_NAMED[chain])}.",
        code="invalid_settings",
    )


def describe_network(network: str) -> str:
    names = (name for named in _NAMED.values() for name, known in named.items() if known == network)
    name = next(names, None)
    return f"{name} ({network})" if name else network

import subprocess
import sys

import pytest

from agent_node_identity import IdentityError, chain_of, create_wallet, parse_address

ETH = "0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAed"
SOL = "HAgk14JpMQLgt6rVgv7cBQFJWFto5Dqxi472uT3DKpqk"
BTC = "bc1qw508d6qejxtdg4y5r3zarvary0c5xw7kv8f3t4"
LEGACY = "1PMycacnJaSqwwJqjawXBErnLsZ7RkXUAs"


@pytest.mark.parametrize(
    ("text", "address", "chain"),
    [
        (ETH, ETH, "eth"),
        (ETH.lower(), ETH, "eth"),
        (f" {ETH.upper()}\n", ETH, "eth"),
        (f"did:pkh:eip155:8453:{ETH.lower()}", ETH, "eth"),
        (f"eip155:1:{ETH}", ETH, "eth"),
        (SOL, SOL, "sol"),
        (f"did:pkh:solana:4sGjMW1sUnHzSxGspuhpqLDx6wiyjNtZ:{SOL}", SOL, "sol"),
        ("bc1" + SOL[3:-1], "bc1" + SOL[3:-1], "sol"),
        (BTC.upper(), BTC, "btc"),
        (f"did:pkh:bip122:000000000019d6689c085ae165831e93:{LEGACY}", LEGACY, "btc"),
    ],
)
def test_every_spelling_gives_one_address(text, address, chain):
    assert (parse_address(text), chain_of(text)) == (address, chain)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ETH.replace("aA", "aa"), "checksum"),
        (BTC[:-1] + "5", "checksum"),
        (LEGACY[:-1] + "t", "checksum"),
        (f"did:pkh:eip155:1:{SOL}", "Solana"),
        (f"did:pkh:solana:x: {SOL}", "not a wallet address"),
        *[
            (text, "not a wallet address")
            for text in ("", "alice", ETH[:-1], "\ud83d", "é" * 44, "1" * 10**6)
        ],
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_a_bad_address_is_refused_by_name(text, cause):
    with pytest.raises(IdentityError, match=cause):
        parse_address(text)


@pytest.mark.parametrize("chain", ["eth", "btc"])
def test_a_secret_pasted_as_an_address_is_not_quoted(chain):
    secret = create_wallet(chain).key_file_text(None)
    with pytest.raises(IdentityError, match="private key") as caught:
        parse_address(secret)
    assert secret not in str(caught.value)


def test_addresses_and_node_keys_load_no_wallet_library():
    script = (
        f"import sys, agent_node_identity as i; i.parse_address('{ETH}'); i.parse_address('{SOL}');"
        "i.NodeKey.generate().sign(b''); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert not {"eth_account", "eth_keys", "solders", "btclib"} & set(loaded.stdout.split())


def test_the_ethereum_libraries_leave_the_recursion_limit_alone():
    script = (
        "import sys; before = sys.getrecursionlimit();"
        "from agent_node_identity import ethereum, phrases; assert sys.getrecursionlimit() == before"
    )
    subprocess.run([sys.executable, "-c", script], check=True)

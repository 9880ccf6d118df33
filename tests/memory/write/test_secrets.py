import hashlib
import json

import base58
import pytest
from eth_account import Account
from solders.keypair import Keypair

from agent_node.errors import Refused
from agent_node.memory.write.secrets import find_secret, redact

HEX = hashlib.sha256(b"a test").hexdigest()
SOLANA = Keypair.from_seed(bytes.fromhex(HEX))
PHRASE = (
    "legal winner thank year wave sausage worth useful legal winner thank yellow"  # A BIP-39 test vector.
)


# Built from parts, so that no scanner takes this file for a leak.
@pytest.mark.parametrize(
    ("before", "secret"),
    [
        ("use ", "AKIA" + "IOSFODNN7EXAMPLE"),
        ("use ", "ghp_" + "a1B2" * 9),
        ("use ", "sk-proj-" + "a1B2-_" * 12),
        ("use ", "sk-ant-api03-" + "a1B2" * 20),
        ("use ", "xoxb-" + "1234567890-1234567890-" + "aB3d" * 6),
        ("use ", "sk_live_" + "a1B2" * 6),
        ("", "-----BEGIN " + "PRIVATE KEY-----\nMIIEvQIBADANBg\n-----END PRIVATE KEY-----"),
        ("postgres://app:", "s3cr3tpw@db"),
        ("my password is ", "hunter2!x"),
        ("the password for the staging db is ", "Tr0ub4dor"),
        ('{"api_key": "', HEX[:32]),
        ("AWS_SECRET_ACCESS_KEY=", "wJalrXUtnFEMI/K7MDENG/" + "bPxRfiCYEXAMPLEKEY"),
        ("Authorization: Bearer ", HEX[:40]),
        ("my wallet key: ", "0x" + HEX),
        ("", "0x" + HEX),
        ("Always use ", HEX),
        ('{"k": "', "0x" + HEX),
        ("", base58.b58encode_check(b"\x80" + bytes.fromhex(HEX) + b"\1").decode()),
        ("", str(SOLANA)),
        ("", json.dumps(list(bytes(SOLANA)))),
        ("so: ", PHRASE),
        ("so: ", PHRASE.replace(" ", ", ")),
        ("1. ", "\n2. ".join(PHRASE.upper().split())),
    ],
)
def test_a_secret_is_found_and_redacted(before, secret):
    text = f"{before}{secret} (as I said)"
    assert find_secret(text)
    assert redact(text).endswith("[secret] (as I said)")
    assert secret[2:10] not in redact(text)


@pytest.mark.parametrize(
    "text",
    [
        f"The transaction hash is 0x{HEX}",
        f"The wallet sent tx 0x{HEX}",
        f"sha256:{HEX}",
        f"Transactions: 0x{HEX}, 0x{HEX} and 0x{HEX}",
        f"https://example.com/files/{HEX}",
        f"It returned 0x{1000:064x}",
        f"node key {HEX}",
        f"See memory {HEX} and commit {HEX[:40]}",
        "Request 123e4567-e89b-12d3-a456-426614174000 failed",
        f"Paid {Account.from_key(HEX).address} and {SOLANA.pubkey()}",
        f"The token is {Account.from_key(HEX).address}",
        f"Signature {SOLANA.sign_message(b'x')}",
        "The password is stored in the vault, and the API key is rotated monthly",
        "Set api_key=$OPENAI_API_KEY and password=<password>",
        "Buy apple, banana, cherry, lemon, orange, grape, tomato, potato, onion, garlic, ginger, pepper",
        "Use sk-learn-style-estimators-everywhere",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert find_secret(text) is None


def test_a_digest_may_be_a_name_but_not_unexplained_prose(node):
    assert node.remember("The page loads", key=HEX, metadata={"v": HEX}, source="model").key == HEX
    with pytest.raises(Refused, match="if it is a hash"):
        node.remember(f"Use {HEX}", source="model")


def test_a_secret_is_found_anywhere_in_a_long_text():
    token = "glpat-" + "a1B2c" * 4
    for offset in range(700, 1_100, 7):
        assert token[6:] not in redact("x " * (offset // 2) + token + " y" * 1_000)

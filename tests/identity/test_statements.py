import random

import pytest
from btclib import b32
from msgspec.structs import replace

from agent_node_identity import (
    Binding,
    IdentityError,
    NodeKey,
    Revocation,
    create_wallet,
    parse_signature,
    signing_time,
    verify_node_signature,
    verify_wallet_signature,
)
from agent_node_identity.bitcoin import BitcoinWallet

KEY, PIN, WHEN = b"\xaa" * 32, b"\xbb" * 32, "2026-12-25T09:00:00Z"


@pytest.fixture(params=["eth", "sol", "p2wpkh", "p2tr", "p2sh", "p2pkh"])
def wallet(request):
    kind = request.param
    return create_wallet(kind) if kind in ("eth", "sol") else BitcoinWallet(b"\x07" * 32, kind)


def signed(wallet, statement):
    return replace(statement, signature=wallet.sign(statement.message()))


def test_the_lines_that_wallets_sign_never_change():
    assert Binding("A", KEY, WHEN).message() == (
        f"agent-node v1: I let node key {'a' * 64} keep and share memory as A until I revoke it. "
        "Signed 2026-12-25T09:00:00Z. This moves no funds."
    )
    assert Revocation("A", KEY, PIN, WHEN).message() == (
        f"agent-node v1: I revoke node key {'a' * 64} of A and keep the history pinned by {'b' * 64}. "
        "Signed 2026-12-25T09:00:00Z."
    )


def test_a_signature_covers_every_field(wallet):
    binding = signed(wallet, Binding(wallet.address, KEY, signing_time()))
    revocation = signed(wallet, Revocation(wallet.address, KEY, PIN, WHEN))
    binding.verify()
    revocation.verify()
    for changed in (
        replace(binding, node_key=PIN),
        replace(binding, signed="2020-01-01T00:00:00Z"),
        replace(binding, address=create_wallet(wallet.chain).address),
        replace(binding, signature=revocation.signature),
        replace(revocation, pin=KEY),
    ):
        with pytest.raises(IdentityError, match="not by"):
            changed.verify()


def test_a_damaged_signature_raises_only_our_error(wallet):
    binding = signed(wallet, Binding(wallet.address, KEY, WHEN))
    good, dice = binding.signature, random.Random(1)
    flipped = [good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :] for at in range(len(good))]
    noise = [dice.randbytes(size) for size in (1, 63, 64, 65, 66, 96, 1024, 1025)]
    for signature in [
        *flipped,
        *noise,
        b"",
        b"\0",
        good + b"\0",
        bytes(64) + b"\x1b",
        b"\xff" * 64 + b"\x1b",
    ]:
        with pytest.raises(IdentityError):
            replace(binding, signature=signature).verify()


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("address", str.lower, "canonical"),
        ("node_key", lambda key: key[1:], "32 bytes"),
        ("pin", lambda pin: b"", "32 bytes"),
        ("signed", lambda when: when + "\n", "time"),
        ("signed", lambda when: "2026-02-30T09:00:00Z", "time"),
        ("signed", lambda when: when.replace("Z", "+00:00"), "time"),
    ],
)
def test_a_malformed_field_is_refused_although_signed(field, value, cause):
    wallet = create_wallet("eth")
    revocation = Revocation(wallet.address, KEY, PIN, WHEN)
    with pytest.raises(IdentityError, match=cause):
        signed(wallet, replace(revocation, **{field: value(getattr(revocation, field))})).verify()


@pytest.mark.parametrize(
    ("chain", "text", "cause"),
    [
        ("eth", "0x" + "00" * 200 + "6492" * 16, "ERC-6492"),
        ("eth", "0x" + "11" * 130, "ERC-1271"),
        ("eth", "0x1234", "not an Ethereum signature"),
        ("sol", "0x" + "11" * 65, "not a Solana signature"),
        ("sol", "1" * 10**6, "at most"),
        ("btc", "hello", "not a Bitcoin signature"),
    ],
    ids=lambda value: value[:16],
)
def test_an_unsupported_signature_is_refused_by_name(chain, text, cause):
    with pytest.raises(IdentityError, match=cause):
        parse_signature(create_wallet(chain).address, text)


def test_a_node_key_signs_and_hides_its_seed():
    key = NodeKey.generate()
    signature = key.sign(b"note")
    assert verify_node_signature(NodeKey(key.seed).public, b"note", signature)
    assert not verify_node_signature(key.public, b"other", signature)
    assert not verify_node_signature(key.public, b"ote", signature + b"n")
    assert not verify_node_signature(key.public[1:], b"note", signature)
    assert key.seed.hex() not in repr(key)


@pytest.mark.parametrize(("checks", "valid"), [(20, True), (21, False)])
def test_a_script_may_ask_for_only_so_many_signature_checks(checks, valid):
    # OP_0 OP_IF <OP_CHECKSIG...> OP_ENDIF OP_1: anybody satisfies it, and only its count can refuse it.
    script = b"\x00\x63" + b"\xac" * checks + b"\x68\x51"
    witness = bytes([1, len(script)]) + script
    assert verify_wallet_signature(b32.p2wsh(script), "line", witness) == valid

import json
import traceback

import base58
import pytest
from eth_account import Account
from solders.keypair import Keypair

from agent_node_identity import IdentityError, create_wallet, load_wallet, save_wallet
from agent_node_identity.bitcoin import BitcoinWallet

Account.enable_unaudited_hdwallet_features()
SECRET = bytes(range(1, 33))
HEX, ETH = SECRET.hex(), Account.from_key(SECRET).address
PAIR = Keypair.from_seed(SECRET)
SOL = str(PAIR.pubkey())
WIF = BitcoinWallet(SECRET).key_file_text(None)
PHRASE = "legal winner thank year wave sausage worth useful legal winner thank yellow"
WORDS = PHRASE.split()
FROM_PHRASE = Account.from_mnemonic(PHRASE).address
SECOND = Account.from_mnemonic(PHRASE, account_path="m/44'/60'/0'/0/1")


@pytest.fixture
def load(tmp_path):
    def load(text, **options):
        (tmp_path / "key").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_wallet(tmp_path / "key", **options)

    return load


SAVED = [
    (HEX, ETH),
    (f"\ufeff\r\n  0X{HEX.upper()} \r\n\r\n", ETH),
    (f'"0x{HEX}"', ETH),
    (f'# deployer\nTX_HASH=0x{"ab" * 32}\nexport PRIVATE_KEY="0x{HEX}"  # keep safe\n', ETH),
    (f"Successfully created new keypair.\nAddress:     {ETH}\nPrivate key: 0x{HEX}\n", ETH),
    (json.dumps({"address": ETH, "privateKey": "0x" + HEX}), ETH),
    (f"# keep {{safe}}\nRPC_URL=https://rpc.example/${{TOKEN}}\nPRIVATE_KEY={HEX}\n", ETH),
    (f'OPTIONS={{"gas": 1}}\nPRIVATE_KEY={HEX}\n', ETH),
    (json.dumps([{"address": ETH, "private_key": HEX}], indent=2), ETH),
    (json.dumps({"address": SOL, "privateKey": HEX}), SOL),
    (f"Address: {SECOND.address}\nPhrase: {PHRASE}", SECOND.address),
    (f"Phrase: {PHRASE}\nPrivate key: {SECOND.key.hex()}", SECOND.address),
    (f'SCAN_API_KEY={HEX}\nMNEMONIC="{PHRASE}"\nPASSPHRASE=\n', FROM_PHRASE),
    (json.dumps([{"mnemonic": PHRASE}]), FROM_PHRASE),
    (PAIR.to_json(), SOL),
    (json.dumps(list(bytes(PAIR)), indent=2), SOL),
    (f"My Phantom key\n{PAIR}\n", SOL),
    (WIF + "\n", BitcoinWallet(SECRET).address),
    (f"p2wpkh-p2sh:{WIF}", BitcoinWallet(SECRET, "p2sh").address),
    (PHRASE, FROM_PHRASE),
    (PHRASE.title().replace(" ", ",  ") + ".", FROM_PHRASE),
    ("Seed phrase\n\n" + "\r\n".join(WORDS), FROM_PHRASE),
    (f"MetaMask\n{PHRASE}\nDo not share this with anybody!", FROM_PHRASE),
    (f'MNEMONIC="{PHRASE}"\nNETWORK=base', FROM_PHRASE),
    (json.dumps(WORDS), FROM_PHRASE),
    ("\n".join(f"{at}: {word}" for at, word in enumerate(WORDS, 1)), FROM_PHRASE),
    ("\n".join(f"{at + 1}. {WORDS[at]}\t{at + 7}. {WORDS[at + 6]}" for at in range(6)), FROM_PHRASE),
]


@pytest.mark.parametrize(("text", "address"), SAVED, ids=range(len(SAVED)))
def test_a_key_is_read_as_people_save_it(load, text, address):
    assert load(text).address == address


def test_an_address_picks_the_derivation_or_the_key(load):
    ledger = Account.from_mnemonic(PHRASE, account_path="m/44'/60'/2'/0/0").address
    keygen = str(Keypair.from_seed_phrase_and_passphrase(PHRASE, "").pubkey())
    regtest = BitcoinWallet(SECRET, "p2tr", "regtest").address
    for text, address in ((PHRASE, ledger), (PHRASE, keygen), (WIF, regtest), (f"{'11' * 32}\n{HEX}", ETH)):
        assert load(text, address=address).address == address
    phantom = load("abandon " * 11 + "about", chain="sol")
    assert phantom.address == "HAgk14JpMQLgt6rVgv7cBQFJWFto5Dqxi472uT3DKpqk"


def test_a_keystore_opens_with_its_password_as_typed_or_normalised(load):
    keystore = Account.encrypt(SECRET, "fine", kdf="pbkdf2", iterations=2)
    keystore["Crypto"] = keystore.pop("crypto")
    assert load(json.dumps(keystore), password=lambda: "\ufb01ne").address == ETH
    with pytest.raises(IdentityError, match="Give its password"):
        load(json.dumps(keystore))
    with pytest.raises(IdentityError, match="does not open"):
        load(json.dumps(keystore), password=lambda: "other")


REFUSED = [
    ("", {}, "no private key"),
    (SOL, {}, "no private key"),
    (f"public key: {HEX}", {}, "no private key"),
    (HEX[:-1], {}, "63 hex digits"),
    ("ff" * 32, {}, "not a valid private key"),
    (f"{HEX}\n{'11' * 32}", {}, "several keys"),
    (f"JWT_SECRET={HEX}\nMNEMONIC={PHRASE}", {}, "several keys"),
    (f"Address: {FROM_PHRASE}\nKey: {HEX}", {}, f"names the address {FROM_PHRASE}"),
    (f"Mnemonic: {PHRASE}\nPassphrase: extra", {}, "passphrase"),
    (json.dumps({"version": 3, "address": "xdc" + ETH[2:], "crypto": {}}), {}, "neither"),
    ("{\\rtf1\\ansi " + HEX + "}", {}, "plain text"),
    (HEX.encode("utf-16"), {}, "UTF-8"),
    (HEX * 2000, {}, "64 KiB"),
    (HEX, {"address": FROM_PHRASE}, f"is for {ETH}"),
    ('{"privateKey": "' + HEX, {}, "not valid JSON"),
    (json.dumps({"version": 3, "crypto": {"kdf": HEX}}), {"password": lambda: "x"}, "damaged"),
    ('{"a":' + "[" * 60_000 + "}", {}, "not valid JSON"),
    (PAIR.to_json(), {"chain": "eth"}, "key of Solana"),
    (json.dumps(list(SECRET)), {}, "holds 64"),
    (base58.b58encode(SECRET * 2), {}, "halves"),
    (WIF[:-1] + "1", {}, "typo"),
    (PHRASE.replace("sausage", "sausag"), {}, "word 6 "),
    ("\n".join(WORDS).replace("wave", "wav"), {"chain": "sol"}, "word 5 "),
    (" ".join(WORDS[1:]), {}, "11 words"),
    (" ".join(reversed(WORDS)), {"chain": "sol"}, "checksum"),
]


@pytest.mark.parametrize(("text", "options", "cause"), REFUSED, ids=range(len(REFUSED)))
def test_a_bad_key_file_is_refused_by_name_and_never_quoted(load, text, options, cause):
    with pytest.raises(IdentityError, match=cause) as caught:
        load(text, **options)
    assert caught.value.__context__ is None
    shown = "".join(traceback.format_exception(caught.value))
    assert not any(secret in shown for secret in (HEX[:20], WIF[:20], "winner"))


def test_a_key_given_in_place_of_its_path_is_not_quoted():
    with pytest.raises(IdentityError, match="Give the path") as caught:
        load_wallet(HEX)
    assert HEX not in str(caught.value)


@pytest.mark.parametrize("chain", ["eth", "sol", "btc"])
@pytest.mark.parametrize("password", [None, "pässword"])
def test_a_saved_wallet_is_private_and_loads_again(tmp_path, chain, password):
    wallet = create_wallet(chain)
    path = save_wallet(wallet, tmp_path / "wallets", password)
    assert path.stat().st_mode & 0o777 == 0o600
    assert load_wallet(path, password=lambda: password).address == wallet.address
    assert wallet.secret.hex() not in repr(wallet)
    if password:
        with pytest.raises(IdentityError, match="encrypted"):
            load_wallet(path)


def test_each_chain_s_library_reads_a_saved_wallet(tmp_path):
    eth, sol = create_wallet("eth"), create_wallet("sol")
    assert Account.from_key(save_wallet(eth, tmp_path).read_text().strip()).address == eth.address
    assert str(Keypair.from_json(save_wallet(sol, tmp_path).read_text()).pubkey()) == sol.address


def test_saving_never_overwrites(tmp_path):
    wallet = create_wallet("sol")
    path = save_wallet(wallet, tmp_path)
    path.write_text("earlier")
    with pytest.raises(IdentityError, match="exists"):
        save_wallet(wallet, tmp_path)
    assert path.read_text() == "earlier"

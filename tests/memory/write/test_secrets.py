import base64
import hashlib
import json
import re

import base58
import pytest
from eth_account import Account
from solders.keypair import Keypair

from agent_node.errors import Refused
from agent_node.memory.write.secrets import find_secret, may_hold_secret, redact
from support.nodes import files_holding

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
        "My file starts with -----BEGIN " + "PRIVATE KEY----- and ssh refuses it. Why?",
        "My password is expired. The password is too short, so use a password manager.",
        "password = request.form['password']; token = self.access_token; api_key: str = None",
        "def login(user, password: str, secret_key=settings.SECRET_KEY): connect(password=password)",
        "SORT_KEY=created_at MAX_TOKENS=4096 PUBLIC_KEY=" + HEX[:40],
        "Connect to http://localhost:8080/?mail=ann@example.org or redis://:${REDIS_PASSWORD}@cache",
        "mysql -u root -p shop; mkdir -p build; curl -u $USER:$TOKEN https://example.org",
        "Order 4111111111111112 left at 1712345678901234; wire pin 13 to the LED",
        f"GIT_COMMIT={HEX[:40]} CLIENT_ID=Zx81kLq0Pw7Rt5Yv3Nb6 MODEL=gpt-4o-mini-2024-07-18 TYPE=m5d-24xlarge-eu1",
        "The tests pass on python311 and win32, and pass since a1b2c3d4.",
        "I forgot the password of ann1984@example.org. My user name is tiger42x.",
        "I can't reset my password on Windows11 or my iPhone15.",
        "Keep it in a password manager called 1Password.",
        "I hash each password with argon2id, and the token is valid for 3600s",
        "raise_if(tool.call, input=input, output=output, body=body, model=model, index=index, error=error)",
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


@pytest.mark.parametrize(
    "marked",
    [
        "password: «1234abcd»",
        "My password is «$unshine99!»",
        "my wifi password is «sunshine».",
        "The passphrase is «correct horse battery staple»",
        "Mein Passwort lautet «Geheim123», danke",
        "我的密码是«abc12345»。",
        "Use «tiger42x» as the admin password",
        "The login is ann / «tiger42x».",
        "redis://:«pw»@host",
        "mongodb://demo:«pw»@db.example.com:27017",
        "postgres://app:«p@ss#w0rd»@db/app?mail=ann@example.org",
        "curl -s -u ann:«pw» https://example.org",
        "mysql -u root -p«sunshine» shop",
        "mysql -u root -p «tiger42»",
        "ENCRYPTION_KEY=«sunshine»\nPORT=80",
        "MAILGUN_KEY=«" + HEX[:32] + "»",
        "Server=db;Password=«tiger42»;Encrypt=true",
        "Pay with «4111 1111 1111 1111», CVV «737», or «378282246310005».",
        "My PIN is «4821».",
        "mysql --password=«secret» shop",
        "WEBHOOK_KEY=«abcd1234efgh»",
        "export MAILER=«Zx81kLq0Pw7Rt5Yv3Nb6Mc2Hd»\nPORT=80",
        "COOKIE_PEPPER: '«" + HEX[:32] + "»'",
        "Here's the key: «9fK2mQ8xLp4Vn7Rt1Zs6Yb3W»",
        "The password, by the way, is «Kestrel77». Room 12b.",
        "| password | «Kestrel77» |",
        "my password is:\n«Kestrel77»",
        "password: [«hunter22x»]",
        "The wifi is BlueHouse, pass «Sunfl0wer22»",
        'psk="«Sunfl0wer22»"',
        "The garage code is «7731»",
        "git clone https://«" + HEX[:40] + "»@example.org/a/b",
        "ldapsearch -x -D cn=admin -w «sunshine» -b dc=shop",
        "smbclient //nas/files -U ann%«sunshine»",
        "htpasswd -bc .htpasswd ann «sunshine»",
        "echo 'root:«sunshine»' | chpasswd",
        "keytool -list -storepass «sunshine»",
        "mosquitto_pub -u ann -P «sunshine» -t news",
        "lftp -u ann,«sunshine» example.org",
        "http -a ann:«sunshine» example.org",
        "sqlplus ann/«sunshine»@shop",
        "net use Z: //nas/files /user:ann «sunshine»",
        "Cut short: «-----BEGIN " + "PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0B» Why does it fail?",
    ],
)
def test_only_the_secret_is_hidden(marked):
    text = marked.replace("«", "").replace("»", "")
    assert redact(text) == redact(redact(text)) == re.sub("(?s)«.*?»", "[secret]", marked)


def test_the_nodes_own_secrets_are_never_stored(node, home):
    secrets = [node.token(scope="/a").token, node.invite("/a").code]
    secrets.append(base64.b64encode(node.agent.key.seed).decode())
    said = f'Always use {secrets[0]} here. Run agent-node join {secrets[1]} first. {{"seed":"{secrets[2]}"}}'
    assert not node.learn([{"role": "user", "content": said}])
    assert node.turns()[0].text.count("[secret]") == 3
    assert not any(files_holding(home, each) for each in secrets[:2])


def test_an_answer_is_hidden_if_a_secret_was_asked_for():
    assert redact("It's tiger42.", after="What is the router's password?") == "It's [secret]."
    assert redact("It's tiger42.", after="What is your user name?") == "It's tiger42."
    assert redact("Yes please", after="Shall I reset your password?") == "Yes please"


@pytest.mark.parametrize(
    ("sentence", "doubted"),
    [
        ("Always use Tiger@4821 for my accounts.", True),
        ("The password is usually my dog's name.", False),
        ("The shared password is rex and then my street.", True),
        ("Always send Zx8Qp2Lm7Vb4Nc1Rt6Yw with each call.", True),
        ("My SSN is 078-05-1120.", True),
        ("Never put a password in a log.", False),
        ("I prefer Python 3.12, and tokens that expire.", False),
        ("Write to me at ann1984@example.org.", False),
    ],
)
def test_a_doubt_is_enough_to_bar_a_lesson(sentence, doubted):
    assert may_hold_secret(sentence) == doubted

"""Finds wallets' secrets. They are told from hashes and signatures by their own structure, or else by their label."""

import re
from collections.abc import Iterator
from functools import cache
from hashlib import sha256

from agent_node.memory.write.scanning import matches
from agent_node.memory.write.secrets.found import Secret

_LABEL_REACH = 60
_SEED_WORDS = 12
_HEX_KEY = re.compile(r"(?<![\da-zA-Z])(?:0x)?[\da-fA-F]{64}(?![\da-zA-Z])")
_KEY_OR_HASH = re.compile(
    r"(?P<public>(?:public|pub|node|cache|idempotency)[ _-]?key|hash|\btx|transaction|sha-?\d|digest|checksum"
    r"|(?<![a-z])(?:uu?)?ids?\b|commit|root|block|topic|memor(?:y|ies)|record|receipt|fingerprint|etag|bytes32"
    r"|slot|pa(?:id|yment)|transfer|swap|deposit|\btip|mined|confirmed|container|image)"
    r"|priv|secret|key|\b[ps]k\b|wallet|seed|signer|sign with|metamask",
    re.I,
)
_LIST_GAP = re.compile(r"[\W\d]{1,12}(?:(?:and|or) )?")
_FEWEST_DIGITS = 8  # A padded number has fewer different ones, and a random key all but never.
_BASE58 = re.compile(r"\b(?:[5KLc9][1-9A-HJ-NP-Za-km-z]{50,51}|[1-9A-HJ-NP-Za-km-z]{86,88})\b")
_BYTE_LIST = re.compile(r"\[\s*(?:\d{1,3}\s*,\s*){63}\d{1,3}\s*\]")
_WORD = re.compile(r"(?:\\n)?([^\W\d_]+)")
_AS_IN_CODE = re.compile(r"[_={}]|\((?!\d)")
_SEED_LABEL = re.compile(r"seed|mnemonic|recovery|phrase|wallet|backup", re.I)


def wallet_secrets(text: str, prose: bool) -> Iterator[Secret]:
    yield from _hex_keys(text, prose)
    yield from _wallet_keys(text)
    yield from _seed_phrases(text)


def _hex_keys(text: str, prose: bool) -> Iterator[Secret]:
    """An Ethereum key looks like any hash. A leak costs more than a refusal, so a doubt counts as a key."""
    listed_to, is_key = None, False
    for match in matches(_HEX_KEY, text):
        start, end = match.span()
        before = list(_KEY_OR_HASH.finditer(text, max(start - _LABEL_REACH, 0), start))
        label = before[-1] if before else _KEY_OR_HASH.search(text, end, end + _LABEL_REACH // 2)
        continues_a_list = listed_to is not None and _LIST_GAP.fullmatch(text, listed_to, start)
        if label and (before or not continues_a_list):
            is_key = not label["public"]
            kind = "private key"
        elif not continues_a_list:
            stands_alone = prose and (start == 0 or text[start - 1] in " \t\n`")
            is_key = (match[0].startswith("0x") or stands_alone) and len(set(match[0])) > _FEWEST_DIGITS
            kind = "private key; if it is a hash, call it one"
        listed_to = end
        if is_key:
            yield Secret(kind, start, end)


def _wallet_keys(text: str) -> Iterator[Secret]:
    for match in matches(_BASE58, text):
        if _is_base58_key(match[0]):
            yield Secret("private key", *match.span())
    for match in _BYTE_LIST.finditer(text):
        numbers = [int(number) for number in match[0][1:-1].split(",")]
        if max(numbers) < 256 and _is_keypair(bytes(numbers)):
            yield Secret("private key", *match.span())


def _is_base58_key(token: str) -> bool:
    import base58

    if len(token) > 52:
        return _is_keypair(base58.b58decode(token))
    try:
        return base58.b58decode_check(token)[0] in (0x80, 0xEF)  # Bitcoin's wallet import format.
    except ValueError:
        return False


def _is_keypair(data: bytes) -> bool:
    """A Solana secret ends in its own public key, which a signature of the same length doesn't."""
    from nacl.signing import SigningKey

    return len(data) == 64 and bytes(SigningKey(data[:32]).verify_key) == data[32:]


@cache
def _seed_words() -> dict[str, int]:
    from bip39_slip39.mnemonic import WORDLISTS

    return {word: place for place, word in enumerate(WORDLISTS.wordlist("en"))}


def _seed_phrases(text: str) -> Iterator[Secret]:
    known = _seed_words()
    if b"\1" * _SEED_WORDS not in bytes(map(known.__contains__, _WORD.findall(text.lower()))):
        return
    run: list[re.Match[str]] = []
    for word in matches(_WORD, text + " x"):
        is_known = word[1].lower() in known
        if is_known and not (run and _AS_IN_CODE.search(text, run[-1].end(), word.start())):
            run.append(word)
            continue
        if len(run) >= _SEED_WORDS and _is_seed_phrase(text, run):
            yield Secret("seed phrase", run[0].start(1), run[-1].end())
        run = [word] if is_known else []


def _is_seed_phrase(text: str, run: list[re.Match[str]]) -> bool:
    """A mistyped phrase still gives a wallet away, so only a bare list with commas needs a checksum."""
    start, end = run[0].start(), run[-1].end()
    words = [word[1].lower() for word in run]
    if _SEED_LABEL.search(text, max(start - _LABEL_REACH, 0), run[1].end()):
        return True
    if text.count(",", start, end) < _SEED_WORDS // 2:
        return len(set(words)) > _SEED_WORDS // 2 or _has_checksum(words)
    return _has_checksum(words)


def _has_checksum(words: list[str]) -> bool:
    """By BIP-39, the last bit in every 33 belongs to the SHA-256 of the rest."""
    if len(words) % 3 or len(words) > 24:
        return False
    size = len(words) // 3
    number = sum(_seed_words()[word] << 11 * place for place, word in enumerate(reversed(words)))
    return sha256((number >> size).to_bytes(4 * size)).digest()[0] >> (8 - size) == number % (1 << size)

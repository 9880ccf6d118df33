"""Keystore v3: a 32-byte secret under a password."""

import json
import unicodedata
from typing import Any

from .errors import IdentityError


def encrypt(secret: bytes, password: str, address: str) -> str:
    from .ethereum_tools import create_keyfile_json

    keystore = create_keyfile_json(secret, password.encode(), kdf="scrypt")
    return json.dumps({**keystore, "address": address})


def decrypt(keystore: dict[str, Any], password: str) -> bytes:
    from .ethereum_tools import decode_keyfile_json

    # geth takes the password as typed, and ethers normalises it first.
    for spelling in dict.fromkeys([password, unicodedata.normalize("NFKC", password)]):
        try:
            return decode_keyfile_json(keystore, spelling.encode())
        except Exception as error:  # The library meets a damaged file with any error at all.
            damaged = "MAC mismatch" not in str(error)
        if damaged:
            raise IdentityError("The keystore is damaged. Use its backup.", "invalid_key_file")
    raise IdentityError(
        "The password does not open this keystore. Check it: spaces around it count too.", "wrong_password"
    )

"""What this package takes from eth-account and eth-keyfile, which take over a second to import."""

import sys

_limit = sys.getrecursionlimit()
try:
    from eth_account.hdaccount import key_from_seed
    from eth_account.hdaccount.mnemonic import Mnemonic
    from eth_keyfile.keyfile import create_keyfile_json, decode_keyfile_json
finally:
    # They import py_ecc, which raises the limit so far that deeply nested input would crash the process.
    sys.setrecursionlimit(_limit)

__all__ = ["Mnemonic", "create_keyfile_json", "decode_keyfile_json", "key_from_seed"]

"""Binding a new node key to a wallet, for a new agent, a restored one or another machine."""

from pathlib import Path

import msgspec
from msgspec.structs import replace

from agent_node.accounts import saved_wallets, signing
from agent_node.accounts.signing import Signer
from agent_node.calls import Call
from agent_node.errors import InvalidInput
from agent_node.log.hashing import digest
from agent_node.revocation import keyring
from agent_node.store.encrypted.passwords import new_password
from agent_node.store.home import Credential, Home, read_credential
from agent_node.store.local import tag
from agent_node_identity import Binding, NodeKey, Wallet, create_wallet, save_wallet, signing_time


def bind(call: Call, signer: Signer, name: str | None) -> Credential:
    """Its binding has no signature if the wallet is still to sign elsewhere."""
    if signer.is_outside:
        return _bind_outside(call.home, signer, name)
    if signer.key_file is not None:
        return bind_with(signing.wallet_of(call, signer, signer.key_file), name)
    key = NodeKey.generate()
    binding = signing.sign_now(call, signer, lambda address: Binding(address, key.public, signing_time()))
    return Credential(binding, key.seed, name)


def _bind_outside(home: Home, signer: Signer, name: str | None) -> Credential:
    if signer.address is None:
        raise InvalidInput("--signature needs the --address that the first step was given. Add it.")
    path = _pending_path(home, signer.address)
    with home.locked():
        if path.exists():
            # Asking again gives the same line, so that a signature on its way stays good.
            pending = read_credential(path, home.key)
        elif signer.signature is None:
            key = NodeKey.generate()
            pending = Credential(Binding(signer.address, key.public, signing_time()), key.seed)
        else:
            raise signing.nothing_to_sign(signer.address)
        pending = replace(pending, name=pending.name if name is None else name)
        if signer.signature is not None:
            return replace(pending, binding=signing.with_signature(pending.binding, signer.signature))
        path.parent.mkdir(mode=0o700, exist_ok=True)
        home.key.write(path, msgspec.json.encode(pending))
    return pending


def _pending_path(home: Home, address: str) -> Path:
    return pending_folder(home) / tag(address).hex()


def pending_folder(home: Home) -> Path:
    return home.path / ".unsigned"


def settle(home: Home, credential: Credential) -> None:
    """Call once a credential has its place, so that its key is never handed out again."""
    path = _pending_path(home, credential.address)
    if path.exists() and read_credential(path, home.key).seed == credential.seed:
        path.unlink(missing_ok=True)


def bind_with(wallet: Wallet, name: str | None) -> Credential:
    key = NodeKey.generate()
    binding = signing.signed_by(wallet, Binding(wallet.address, key.public, signing_time()))
    mark_key = digest("mark-key", wallet.key_file_text(None).encode())
    return Credential(binding, key.seed, name, mark_key=mark_key)


def bind_new_wallet(call: Call, signer: Signer, name: str | None) -> tuple[Credential, str]:
    """Also gives the path of the wallet's key file."""
    password = (
        call.home.key.password() if signer.password_file is None else new_password(signer.password_file)
    )
    wallet = create_wallet(signer.chain or "eth")
    key_file = save_wallet(wallet, saved_wallets.folder_of(call.home), password)
    call.console.notice(f"Made the wallet {wallet.address}. Back up its key: {key_file}")
    return bind_with(wallet, name), str(key_file)


def verify(credential: Credential) -> None:
    """For a credential that was made elsewhere."""
    if credential.key.public != credential.binding.node_key:
        raise InvalidInput(
            "The node credential is damaged: its secret is not of the key that the wallet bound. Make another.",
            code="bad_credential",
        )
    keyring.verify([credential.binding])

"""Makes an agent for a wallet: here, or as a credential for another machine."""

from contextlib import closing
from pathlib import Path

import msgspec
from msgspec import Struct

from agent_node.accounts import binding, saved_wallets, signing
from agent_node.accounts.signing import Signer
from agent_node.accounts.spending import OnChain, register_on_chain
from agent_node.agent import Agent
from agent_node.calls import Call
from agent_node.errors import InvalidInput
from agent_node.revocation import keyring
from agent_node.store.home import Credential
from agent_node.store.private_files import write_private
from agent_node.values import Location


class Registered(Struct, kw_only=True, omit_defaults=True):
    """With a `message`, nothing is made yet: the wallet must first sign that line."""

    address: str
    node_key: str
    name: str | None = None
    message: str | None = None
    key_file: str | None = None
    credential_file: str | None = None
    warning: str | None = None
    on_chain: OnChain | None = None

    def prose(self) -> str:
        if self.message:
            return signing.how_to_sign(self.address, self.message)
        shown = ("address", "node_key", "name", "key_file", "credential_file")
        fields = {name: value for name in shown if (value := getattr(self, name))}
        if self.on_chain:
            fields |= {name: value for name, value in msgspec.structs.asdict(self.on_chain).items() if value}
        return "\n".join(f"{name:<{max(map(len, fields))}}  {value}" for name, value in fields.items())


def registered(credential: Credential) -> Registered:
    bound = credential.binding
    return Registered(
        address=bound.address,
        node_key=bound.node_key.hex(),
        name=credential.name,
        message=None if bound.signature else bound.message(),
    )


def add_with_new_wallet(call: Call, signer: Signer, name: str | None) -> Registered:
    """The caller holds the home's lock."""
    call.home.check_free(None, name)
    credential, key_file = binding.bind_new_wallet(call, signer, name)
    call.home.add(credential)
    return msgspec.structs.replace(registered(credential), key_file=key_file)


def _replaces(call: Call, address: str, name: str | None, asked: bool) -> bool:
    """Whether the wallet's agent is here and gets a new key. Refuses if it is here and keeps its key."""
    if address in call.home.addresses():
        with closing(Agent(call.home, call.home.credential(address), call.settings)) as agent:
            if asked or agent.read(lambda txn: keyring.newest_revocation(txn, agent.binding)):
                return True
        raise InvalidInput(
            f"{call.home.path} already has the agent {address}. Use it, choose another home, or add "
            "--replace-key to give it a new node key.",
            code="agent_exists",
        )
    call.home.check_free(address, name)
    return False


def _publish(call: Call, signer: Signer, name: str | None, url: str | None, yes: bool) -> Registered:
    """It never makes a wallet, since the wallet must have been funded."""
    home, key_file, address = call.home, signer.key_file, signer.address
    if key_file is None:
        address = home.choose(name).address if name else call.agent.address
        if (key_file := saved_wallets.saved_wallet(home, address)) is None:
            raise InvalidInput(
                f"The wallet {address} must pay the fee. Add --key-file.", code="wallet_needed"
            )
    wallet = signing.open_wallet(call, key_file, signer.password_file, address=address, chain=signer.chain)
    with home.locked():
        if wallet.address not in home.addresses():
            home.add(binding.bind_with(wallet, name))
    credential = home.credential(wallet.address)
    with closing(Agent(home, credential, call.settings)) as agent:
        published = register_on_chain(call, agent, wallet, url=url, yes=yes)
    return msgspec.structs.replace(registered(credential), on_chain=published)


def _write_credential(call: Call, signer: Signer, name: str | None, path: Path) -> Registered:
    if path.exists() or not path.parent.is_dir():
        raise InvalidInput(f"Can't write {path}: it exists, or its folder doesn't. Give a new file's path.")
    call.home.check_name(name)
    key_file = None
    if signer.is_missing:
        with call.home.locked():
            credential, key_file = binding.bind_new_wallet(call, signer, name)
    else:
        credential = binding.bind(call, signer, name)
    if not credential.binding.signature:
        return registered(credential)
    write_private(path, msgspec.json.encode(credential) + b"\n")
    binding.settle(call.home, credential)
    if credential.address in call.home.addresses():  # So that `keys` shows it, even if it never syncs.
        with closing(Agent(call.home, call.home.credential(credential.address), call.settings)) as agent:
            agent.write(lambda txn: keyring.add(txn, [credential.binding]))
    return msgspec.structs.replace(registered(credential), key_file=key_file, credential_file=str(path))


def register(
    call: Call,
    signer: Signer,
    name: str | None,
    *,
    credential_file: Location | None,
    replace_key: bool,
    on_chain: bool,
    url: str | None,
    yes: bool,
) -> Registered:
    if on_chain:
        if signer.browser or signer.is_outside or replace_key or credential_file is not None:
            raise InvalidInput(
                "--on-chain sends a transaction: give it --key-file, and no other way to sign."
            )
        return _publish(call, signer, name, url, yes)
    if url is not None:
        raise InvalidInput("--url is what --on-chain publishes. Add that, or leave it out.")
    if replace_key and (signer.is_missing or credential_file is not None):
        raise InvalidInput(
            "--replace-key needs --key-file, --browser or --address, and no --credential-file."
        )
    if credential_file is not None:
        return _write_credential(call, signer, name, Path(credential_file).expanduser().absolute())
    if signer.is_missing:
        with call.home.locked():
            return add_with_new_wallet(call, signer, name)

    if signer.address is not None:
        _replaces(call, signer.address, name, replace_key)  # Refuses before the owner is troubled to sign.
    credential = binding.bind(call, signer, name)
    if credential.binding.signature:
        with call.home.locked():
            if _replaces(call, credential.address, credential.name, replace_key):
                call.home.replace_key(credential)
                call.console.notice("The agent has a new node key. Restart whatever has it open.")
            else:
                call.home.add(credential)
            binding.settle(call.home, credential)
    return registered(credential)

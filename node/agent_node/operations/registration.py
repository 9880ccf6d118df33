"""Making an agent for a wallet: from nothing, from a backup, or as a credential for another machine."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from msgspec import Struct

from agent_node.accounts import registration
from agent_node.accounts.registration import Registered
from agent_node.accounts.signing import Signer
from agent_node.agent import Agent
from agent_node.calls import Call
from agent_node.maintenance.encrypting import encrypted_if
from agent_node.maintenance.indexes import index_fully
from agent_node.operations import arguments as arg
from agent_node.operations.arguments import doc
from agent_node.operations.declaration import operation
from agent_node.values import as_list

Name = Annotated[str | None, doc("A short name for --agent.")]


@operation(
    "local",
    "--name researcher",
    "--key-file ~/.config/solana/id.json",
    "--encrypt",
    "--browser",
    "--address 0x5aAe...eAed",
    "--address 0x5aAe...eAed --signature 0x8f3c...1b",
    "--key-file wallet.json --credential-file node.credential",
)
def register(
    call: Call,
    *,
    name: Name = None,
    chain: arg.WalletChain = None,
    key_file: arg.KeyFile = None,
    password_file: arg.PasswordFile = None,
    address: arg.WalletAddress = None,
    signature: arg.Signature = None,
    browser: arg.Browser = False,
    credential_file: Annotated[
        arg.Location | None,
        doc(
            "Make no agent here, but write a secret from which a container starts: see AGENT_NODE_CREDENTIAL."
        ),
    ] = None,
    replace_key: Annotated[
        bool, doc("Give this home's agent of the wallet a new node key, and keep its store.")
    ] = False,
    encrypt: Annotated[
        bool,
        doc("Encrypt this new home, with the password in AGENT_NODE_PASSWORD_FILE or the system's keyring."),
    ] = False,
    on_chain: Annotated[
        bool, doc("Publish the agent's peer URL on its chain, for a fee. An existing agent is used as it is.")
    ] = False,
    url: Annotated[str | None, doc("The peer URL to publish. The default is the public_url setting.")] = None,
    yes: Annotated[bool, doc("Don't ask before paying the fee.")] = False,
) -> Registered:
    """Make an agent for a wallet: your own, or else a new one.

    The wallet signs one line, which lets a new node key act for it and moves no funds. A new wallet's key is
    saved under wallets/ in the home, encrypted only with --password-file or in an encrypted home.
    """
    signer = Signer(chain, key_file, password_file, address, signature, browser).checked()
    with encrypted_if(encrypt, call, password_file if signer.is_missing else None):
        return registration.register(
            call,
            signer,
            name,
            credential_file=credential_file,
            replace_key=replace_key,
            on_chain=on_chain,
            url=url,
            yes=yes,
        )


class BackedUp(Struct):
    records: int
    tokens: int


@operation("local", "researcher.backup", "researcher.backup.age --recipient age1ql3z...mcac8p")
def backup(
    call: Call,
    file: Annotated[arg.OutFile, doc("Where to write it.")],
    *,
    recipient: arg.Recipients = None,
    encrypt: arg.Encrypt = None,
) -> BackedUp:
    """Write one file from which `restore` brings back the agent, with its tokens. A sidecar can keep running.

    It holds every memory and the sidecar's own token, so keep it secret, or encrypt it with --recipient. It holds
    no node key and no wallet. `forget` can't reach a backup.
    """
    from agent_node.accounts.backups import back_up

    return BackedUp(*back_up(call, Path(file).expanduser().absolute(), as_list(recipient), encrypt))


@operation(
    "local",
    "researcher.backup --key-file wallet.json",
    "researcher.backup.age --identity key.txt --browser --encrypt",
)
def restore(
    call: Call,
    file: Annotated[arg.InFile, doc("The agent's backup, or a bundle that it exported.")],
    *,
    identity: arg.Identity = None,
    tokens: Annotated[bool, doc("Let a backup's tokens work again, also those revoked since.")] = True,
    encrypt: Annotated[bool | None, doc("Encrypt this new home, as `register --encrypt` does.")] = None,
    name: Name = None,
    chain: arg.WalletChain = None,
    key_file: arg.KeyFile = None,
    password_file: arg.PasswordFile = None,
    address: arg.WalletAddress = None,
    signature: arg.Signature = None,
    browser: arg.Browser = False,
) -> Registered:
    """Bring an agent back from its backup or bundle, under a new node key that its wallet signs for.

    Where AGENT_NODE_CREDENTIAL names a credential of that wallet, it is used, and no wallet is needed. With no
    file, `register` the wallet, then `follow` and `sync` with a node that holds its logs.
    """
    from agent_node.accounts import restoring

    signer = Signer(chain, key_file, password_file, address, signature, browser)
    with encrypted_if(encrypt, call):
        restored = restoring.restore(
            call, file, identity, signer, name, tokens=tokens, allow_plain=encrypt is False
        )
    if restored.message is None:
        with closing(Agent(call.home, call.home.credential(restored.address), call.settings)) as agent:
            index_fully(Call(call.home, call.settings, lambda: agent, call.console))
    return restored

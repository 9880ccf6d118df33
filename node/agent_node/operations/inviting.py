"""Connecting with one code: another wallet to a scope, or a second machine to this wallet."""

from typing import Annotated

from agent_node.calls import Call
from agent_node.connections import invitations
from agent_node.connections.invitations import (
    Invited,
    Joined,
)
from agent_node.operations import arguments as arg
from agent_node.operations.arguments import doc
from agent_node.operations.declaration import operation
from agent_node.operations.sharing import Via


@operation("local", "/sales", "/sales --ttl 7d --url https://memory.example.com", "--device")
def invite(
    call: Call,
    scope: Annotated[str | None, doc("The scope that the joiner may read, with all below it.")] = None,
    *,
    device: Annotated[
        bool, doc("Bind a second machine to this wallet instead. The wallet signs now.")
    ] = False,
    ttl: Annotated[
        arg.Duration | None, doc("How long the code works: 1d, 7d with --via, or 1h for a device.")
    ] = None,
    url: Annotated[
        str | None, doc("Where the joiner reaches this node. The default is the `peer_url` of its sidecar.")
    ] = None,
    key_file: arg.KeyFile = None,
    password_file: arg.PasswordFile = None,
    address: arg.WalletAddress = None,
    signature: arg.Signature = None,
    browser: arg.Browser = False,
    via: Via = None,
) -> Invited:
    """Print a single-use, expiring code that `join` turns into a grant, a URL and a follow."""
    return invitations.invite(
        call,
        scope,
        device=device,
        ttl=ttl,
        url=url,
        key_file=key_file,
        password_file=password_file,
        address=address,
        signature=signature,
        browser=browser,
        via=via,
    )


@operation("local", "an1CODE", "an1CODE --name laptop")
def join(
    call: Call,
    code: Annotated[str, doc("What `invite` printed.")],
    *,
    url: Annotated[str | None, doc("Where to reach the inviter, if not at the URL in the code.")] = None,
    name: Annotated[str | None, doc("A short name for the agent, if this makes one.")] = None,
    encrypt: Annotated[
        bool | None,
        doc(
            "Encrypt this new home, as `register --encrypt` does. A device of an encrypted home does by default."
        ),
    ] = None,
) -> Joined:
    """Accept an invitation, and sync with the node that made it.

    A device's code makes an agent of the inviter's wallet here. For any other, an empty home gets an agent
    with a new wallet.
    """
    return invitations.join(call, code, url=url, name=name, encrypt=encrypt)

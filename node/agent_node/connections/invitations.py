"""Connects with one code: another wallet to a scope, or a second machine to this wallet."""

import tempfile
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

from msgspec import Struct
from nacl.exceptions import CryptoError
from nacl.secret import SecretBox

from agent_node import times
from agent_node.access import choices
from agent_node.accounts import binding, signing
from agent_node.accounts.registration import add_with_new_wallet
from agent_node.accounts.saved_wallets import saved_wallet
from agent_node.accounts.sidecars import running
from agent_node.accounts.signing import Signer
from agent_node.agent import Agent
from agent_node.calls import Call, about
from agent_node.connections.exchanging import not_taken, open_mailbox, sync_with
from agent_node.connections.grants import new_shared_scope
from agent_node.errors import InvalidInput, NotFound, Refused, Unverified
from agent_node.log import scopes
from agent_node.maintenance import chores
from agent_node.maintenance.encrypting import encrypted_if
from agent_node.memory.query import names
from agent_node.peers import invites, links
from agent_node.peers.invites import Code, Device, Invite, Welcome
from agent_node.peers.links import Peer, SyncError
from agent_node.replica import sharing
from agent_node.revocation import keyring
from agent_node.store import branches
from agent_node.store.home import Credential, Home
from agent_node.store.transaction import Txn
from agent_node.values import Location
from agent_node_identity import Binding, create_wallet


class Invited(Struct, kw_only=True, omit_defaults=True):
    """With a `message`, there is no code yet: the wallet must first sign that line."""

    address: str
    id: str | None = None
    code: str | None = None
    expires: str | None = None
    url: str | None = None
    scope: str | None = None
    node_key: str | None = None
    message: str | None = None
    via: str | None = None
    only_here: bool = False  # No other machine can reach this node with the code alone.

    def prose(self) -> str:
        if self.message:
            return signing.how_to_sign(self.address, self.message)
        power = f"read {self.scope}" if self.scope else f"act as {self.address}"
        if self.via:
            where = f"The request comes through {self.via}, and this node grants it on its next sync."
        elif self.url is None:
            where = "No sidecar is running, so it is for an agent of this home, or for `join --url`."
        elif self.only_here:
            where = f"Its URL, {self.url}, is for this machine only: see `serve --peer-host --public-url`."
        else:
            where = f"This node must be serving at {self.url}."
        return (
            f"agent-node join {self.code}\n\n"
            f"The first to run that before {self.expires} can {power}, so pass it on privately. {where}"
        )


class Joined(Struct, kw_only=True):
    """`address` is the inviter's. `scope` is None for a device, or while no memory tells its name."""

    address: str
    node_key: str
    device: bool
    url: str | None
    scope: str | None
    received: int
    errors: list[SyncError]
    notice: str | None = None

    def headline(self) -> str:
        return (
            f"This machine is now a node of {self.address}." if self.device else f"Following {self.address}."
        )


def _own_url(agent: Agent, given: str | None) -> str | None:
    """Not the wallet's announced URL: that may be another node's, and only this one knows the code."""
    url = given or agent.settings.public_url
    if given is None and (ready := running(agent)):
        url = ready.public_url or url or ready.peer_url
    return checked_url(url)


def checked_url(url: str | None) -> str | None:
    with about("url"):
        return None if url is None else links.parse_url(url)


def join_as_reader(call: Call, code: Code, url: str | None) -> Joined:
    """Touches no key, so the web page may offer it too."""
    if code.is_for_device:
        raise InvalidInput(
            "That code is for a second machine. Run `agent-node join` with it there.", argument="code"
        )
    neighbour = next(
        (each for each in call.home.agents() if invites.fingerprint(each.binding) == code.node), None
    )
    if neighbour is None and url is None and code.via:
        return _join_through_hub(call, code, invites.Via(links.parse_url(code.via.url), code.via.address))
    if neighbour is None and url is None:
        cause = "The code holds no URL, and no agent of this home made it."
        raise NotFound(f"{cause} Add the inviter's --url.", argument="url", reason=f"{cause} Ask for one.")
    agent = call.agent
    peer = Peer(neighbour.address, None) if neighbour else Peer("", url)
    node, welcome = _redeem(agent, peer, code, None)
    inviter = node.address
    scope = welcome.scope or scopes.ROOT

    def records_held(txn: Txn) -> int:
        return sum(each.size for each in branches.under(txn, inviter))

    def follow(txn: Txn) -> None:
        if welcome.again and choices.is_followed(txn, inviter):
            raise Refused(
                "This agent has already used this code. A sync is all it needs.", code="invite_used"
            )
        sharing.follow_also(txn, agent.writer, inviter, scope)
        if peer.url is not None:
            known = [each.url for _, each in choices.contacts(txn, inviter) if not each.announced]
            known = [each for each in known if not links.left_behind(txn, node, each)]
            sharing.set_urls(txn, agent.writer, inviter, [*known, peer.url])

    before = agent.read(records_held)
    agent.write(follow)
    joined = _first_sync(call, Peer(inviter, peer.url))
    # A running sidecar sees the follow at once, and may fetch the records before that sync does.
    joined.received = max(joined.received, agent.read(records_held) - before)
    joined.scope = agent.read(lambda txn: names.name_of(txn, scope))
    return joined


def _join_through_hub(call: Call, code: Code, via: invites.Via) -> Joined:
    from agent_node.peers.hubs.joining import ask_to_join  # asyncio is slow to import.
    from agent_node.peers.syncing import run_to_end

    run_to_end(ask_to_join(call.agent, code, via))
    joined = _first_sync(call, Peer(via.address, via.url, via=True))
    joined.notice = (
        "The inviter grants this on its next sync. Run `sync` after that, and its memories arrive."
    )
    return joined


def _join_as_device(call: Call, code: Code, url: str | None, name: str | None) -> Joined:
    home = call.home
    if url is None:
        raise NotFound("The code holds no URL. Add the inviter's --url.")
    home.check_free(None, name)
    # The peer port answers only a bound key, so a wallet that lives for this one call does the asking.
    passing = binding.bind_with(create_wallet("sol"), None)
    with tempfile.TemporaryDirectory() as folder:
        Home(Path(folder)).add(passing)
        with closing(Agent(Home(Path(folder)), passing, call.settings)) as asker:
            node, welcome = _redeem(asker, Peer("", url), code, home)

    inviter = node.address
    credential = _unseal(code, inviter, welcome.device, name)
    with home.locked():
        home.add(credential)
    with closing(Agent(home, credential, call.settings)) as agent:
        agent.write(lambda txn: sharing.set_urls(txn, agent.writer, inviter, [url]))
        return _first_sync(Call(home, call.settings, lambda: agent, call.console), Peer(inviter, url))


def _unseal(code: Code, inviter: str, device: Device | None, name: str | None) -> Credential:
    try:
        if device is not None and device.binding.address == inviter:
            credential = Credential(device.binding, SecretBox(code.box_key).decrypt(device.sealed_seed), name)
            binding.verify(credential)
            return credential
    except CryptoError:
        pass
    raise Unverified("The inviting node sent no node key that this code opens. Ask for another code.")


def _redeem(agent: Agent, peer: Peer, code: Code, new_agent_in: Home | None) -> tuple[Binding, Welcome]:
    """Gives the inviter's binding too. What could refuse the answer is checked first, to spare the code."""
    from agent_node.peers.syncing import run_to_end  # asyncio is slow to import.
    from agent_node.peers.transport import connect, drive

    async def ask() -> tuple[Binding, Welcome]:
        async with connect(agent, peer, chores.on_arrival) as channel:
            server = await channel.server()
            if invites.fingerprint(server) != code.node:
                raise Unverified(
                    f"The node at {peer.url} is not the one that made this code. Give the right URL.",
                    code="wrong_peer",
                    argument="url",
                )
            if server.address == agent.address:
                raise InvalidInput("This wallet made the code itself. Join with another agent.")
            if new_agent_in is not None:
                new_agent_in.check_free(server.address, None)
            return server, await drive(channel, invites.JOIN.ask(invites.Join(proof=invites.proof_of(code))))

    return run_to_end(ask())


def _first_sync(call: Call, peer: Peer) -> Joined:
    agent, synced = call.agent, sync_with(call, [peer])
    for wallet, error in agent.read(lambda txn: not_taken(txn, agent.quotas)):
        if wallet == peer.address:
            synced.errors.append(SyncError(wallet, None, error.code, error.message))
    return Joined(
        address=peer.address,
        node_key=agent.key.public.hex(),
        device=peer.address == agent.address,
        url=peer.url,
        scope=None,
        received=synced.received,
        errors=synced.errors,
    )


def invite(
    call: Call,
    scope: str | None,
    *,
    device: bool,
    ttl: str | float | timedelta | None,
    url: str | None,
    key_file: Location | None,
    password_file: Location | None,
    address: str | None,
    signature: str | None,
    browser: bool,
    via: str | None,
) -> Invited:
    signer = Signer(None, key_file, password_file, address, signature, browser)
    if device == (scope is not None):
        raise InvalidInput(
            "Give either a scope to share, such as /sales, or --device.",
            argument="scope",
            reason="Give a scope to share, such as /sales.",
        )
    if not device and signer != Signer():
        raise InvalidInput("Only --device needs the wallet. Leave out the flags that sign.")
    if via is not None and (device or url is not None):
        raise InvalidInput(
            "--via goes with neither --url nor --device. To connect a second machine through a hub, `register` "
            "it with the same wallet, and run `follow YOUR_ADDRESS --via URL` on both."
        )
    agent, hub = call.agent, None if via is None else links.parse_url(via)
    agent.read(lambda txn: keyring.refuse_revoked(txn, agent.binding, "This node"))
    with about("ttl"):
        lifetime = times.parse_duration(
            ("1h" if device else "7d" if hub else "1d") if ttl is None else ttl, "`ttl`"
        )
    code = invites.new_code(
        agent.binding,
        None if hub else _own_url(agent, url),
        device=device,
        hub=hub,
        encrypted=call.home.key.exists(),
    )
    result = Invited(address=agent.address, url=code.url, via=hub)
    result.only_here = not hub and urlsplit(code.url or "").hostname in (
        None,
        "127.0.0.1",
        "localhost",
        "::1",
    )

    digests = sealed = None
    if scope is not None:
        result.scope, digests = new_shared_scope(scope)
    else:
        if code.url is None:
            raise InvalidInput("A device must reach this node. Run `serve` first, or give --url.")
        if signer.is_missing:
            signer = signer._replace(key_file=saved_wallet(call.home, agent.address))
        credential = binding.bind(call, signer.only(call.home, agent.address), None)
        result.node_key = credential.binding.node_key.hex()
        if not credential.binding.signature:
            result.message = credential.binding.message()
            return result
        sealed = Device(credential.binding, bytes(SecretBox(code.box_key).encrypt(credential.seed)))
        binding.settle(call.home, credential)

    if hub:
        open_mailbox(call, hub)
    made = Invite(expires=times.now() + lifetime, scope=digests, device=sealed)
    result.code, result.expires = code.text(), times.format_time(made.expires)[:19] + "Z"
    result.id = invites.id_of(code)

    def write(txn: Txn) -> None:
        invites.add(txn, code, made)
        if result.scope is not None:
            names.keep_name(txn, agent.writer, result.scope)

    agent.write(write)
    return result


def join(call: Call, code: str, *, url: str | None, name: str | None, encrypt: bool | None) -> Joined:
    parsed = invites.parse_code(code)
    if encrypt is None and parsed.encrypted and not call.home.key.exists():
        call.console.notice(
            "Encrypting this home, since the inviter's is encrypted. --no-encrypt would leave it plain."
        )
    with encrypted_if(parsed.encrypted if encrypt is None else encrypt, call):
        return _join(call, parsed, url, name)


def _join(call: Call, parsed: Code, url: str | None, name: str | None) -> Joined:
    where = checked_url(url or parsed.url)
    home = call.home
    if parsed.is_for_device:
        return _join_as_device(call, parsed, where, name)
    with home.locked():
        is_empty = (where or parsed.via) and not home.addresses() and not call.settings.credential
        made = add_with_new_wallet(call, Signer(), name) if is_empty else None
    if made is None:
        return join_as_reader(call, parsed, where)
    with closing(Agent(home, home.credential(made.address), call.settings)) as agent:
        return join_as_reader(Call(home, call.settings, lambda: agent, call.console), parsed, where)

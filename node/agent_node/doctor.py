"""Checks a set-up from the home to each peer, and says for each fault what to do."""

import os
import shutil
import socket
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import ClassVar, Literal

from msgspec import Struct

from agent_node import limits, times
from agent_node.accounts import saved_wallets, sidecars, tokens
from agent_node.agent import Agent
from agent_node.calls import Call, translated_errors
from agent_node.connections.peer_status import peers
from agent_node.erasure import listing as erasures
from agent_node.errors import NodeError
from agent_node.maintenance import encrypting
from agent_node.maintenance.compaction import erasure_pending
from agent_node.peers import links, sources
from agent_node.peers.health import Heard
from agent_node.revocation import keyring
from agent_node.store import feed
from agent_node.store.locks import refuse_stopped_holder

Severity = Literal["ok", "warning", "problem"]
Findings = Iterator[tuple[Severity, str]]

_NETWORK_DISKS = ("nfs", "cifs", "smb", "9p", "fuse.sshfs")
_SPARE_BYTES = 64 * limits.MIB
_DIAL_SECONDS = 5
_CLOCK_SECONDS = 300


class Check(Struct):
    COLUMNS: ClassVar = ("check", "status", "message")

    check: str
    status: Severity
    message: str


def _home(call: Call) -> Findings:
    path = call.home.path
    existing = next(each for each in (path, *path.parents) if each.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK | os.X_OK):
        yield "problem", f"{existing} is not a folder that you can write in. Set AGENT_NODE_HOME to one."
    elif (kind := _file_system(existing)).startswith(_NETWORK_DISKS):
        yield (
            "problem",
            f"{path} is on a network disk ({kind}), where a store can be damaged. Use a local one.",
        )
    else:
        yield "ok", str(path)


def _file_system(path: Path) -> str:
    """Empty where there is no /proc."""
    table = Path("/proc/self/mounts")
    mounts = (
        [line.split() for line in table.read_text(errors="replace").splitlines()] if table.exists() else []
    )
    kinds = {Path(each[1]): each[2] for each in mounts}
    real = path.resolve()
    return next((kinds[each] for each in (real, *real.parents) if each in kinds), "")


def _agent(call: Call) -> Findings:
    agent = call.agent
    agent.read(lambda txn: keyring.refuse_revoked(txn, agent.binding, "This node"))
    yield "ok", f"{agent.address}, with node key {agent.key.public.hex()[:12]}"


def _secrets(call: Call) -> Findings:
    folders = [call.agent.folder, saved_wallets.folder_of(call.home)]
    for folder in (exposed := [each for each in folders if each.exists() and each.stat().st_mode & 0o077]):
        yield "warning", f"Other users may look into {folder}, which holds keys. Run `chmod 700` on it."
    if not exposed:
        yield "ok", "Only you can read the keys."


def _encryption(call: Call) -> Findings:
    agent = call.agent
    if unused := encrypting.about_unused_password(call.home):
        yield "warning", unused
        return
    if not call.home.key.exists():
        yield "ok", "The home is not encrypted. `agent-node encrypt` would do that."
        return
    tokens.listed(agent)  # Each of these two names a sealed file that is damaged.
    tokens.lasting_secrets(agent)
    plain = [*encrypting.plain_files(agent), *saved_wallets.unencrypted(call.home)]
    if not agent.store.is_encrypted():
        yield "problem", "The home is encrypted, but this agent's store is not yet. Run `agent-node encrypt`."
    elif plain:
        yield "problem", f"The home is encrypted, but {plain[0]} is not. Run `agent-node encrypt`."
    else:
        yield "ok", "The store, the keys and the tokens are encrypted."
    for warning in encrypting.about_strays(call.home):
        yield "warning", warning


def _store(call: Call) -> Findings:
    agent = call.agent
    size, free = agent.store.stat().st_size, shutil.disk_usage(agent.folder).free
    refuse_stopped_holder([agent.folder])
    if faults := agent.store.faults():
        yield "problem", f"The store's file is damaged: {faults[0]}. Run `agent-node audit`."
        return
    records, pending = agent.read(lambda txn: (feed.count_records(txn), erasure_pending(txn)))
    yield "ok", f"{records:,} record(s) in {size / limits.MIB:,.1f} MiB. `agent-node audit` verifies them."
    if free < size + _SPARE_BYTES:
        yield "warning", f"Only {free // limits.MIB:,} MiB of disk is free, too little to compact. Free some."
    if pending:
        yield (
            "warning",
            "Forgotten bytes may still lie in the file. They go by themselves, or now with `agent-node compact`.",
        )


def _erasures(call: Call) -> Findings:
    owed = erasures.unfinished(call.agent)
    for wallet in sorted(owed.outstanding | owed.overdue):
        yield (
            "warning",
            f"{wallet} may still hold what you forgot: {owed.outstanding[wallet]:,} erasure(s) outstanding, "
            f"{owed.overdue[wallet]:,} overdue. Sync with it. `agent-node erasures --incomplete` lists them.",
        )


def _clock(call: Call) -> Findings:
    ahead = (times.parse_time(call.agent.binding.signed) - times.now()) // times.SECOND
    if ahead > _CLOCK_SECONDS:
        yield "warning", f"The clock is {ahead:,} s before the time of this node's binding. Check the clock."


def _embedder(call: Call) -> Findings:
    from agent_node.models.embedder import configured_embedder
    from agent_node.models.embedding import ModelUnavailable
    from agent_node.models.model_files import cached_multilingual

    if (source := configured_embedder(call.settings)) is None:
        yield "ok", "Turned off, so memories are found by keyword alone."
        return
    try:
        found = f"{source.name}, with {source.load().dimensions} dimensions"
        if (others := source.all_languages) and cached_multilingual():
            others.load()
            found += f". Other languages: {others.name}"
        elif others:
            found += ". The model for other languages is not downloaded yet."
        yield "ok", found
    except ModelUnavailable as error:
        # Without a choice of the owner's, being offline is a supported way to run.
        severity: Severity = "problem" if call.settings.embedder or call.settings.embedder_url else "warning"
        yield severity, f"{error.message} Until then, memories are found by keyword alone."


def _sidecar(call: Call) -> Findings:
    settings = call.settings
    if ready := sidecars.running(call.agent):
        yield "ok", f"Process {ready.pid} serves {ready.url}, and peers at {ready.peer_url}."
        if ready.public_url and (
            fault := _dial(call.agent, [links.Peer(ready.address, ready.public_url)])[0]
        ):
            yield (
                "warning",
                f"From here, the public URL {ready.public_url} doesn't lead to this node. {fault}",
            )
        return
    yield "ok", "None is running. Only HTTP, live sync and incoming peers need one: `agent-node serve`."
    if settings.public_url:
        links.parse_url(settings.public_url)
    ports = {"port": ("127.0.0.1", settings.port), "peer_port": (settings.peer_host, settings.peer_port)}
    for name, (host, port) in ports.items():
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            socket.create_server((host, port), family=family).close()
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "there is no such host"
            yield "warning", f"`serve` couldn't listen on {host}:{port}: {cause}. Change the setting {name}."


def _dial(agent: Agent, dialled: list[links.Peer]) -> list[str | None]:
    """What is wrong with each. It reads their cards, and exchanges no records."""
    import asyncio

    from agent_node.peers.syncing import run_to_end
    from agent_node.peers.transport import connect

    async def one(peer: links.Peer) -> str | None:
        try:
            async with asyncio.timeout(_DIAL_SECONDS), connect(agent, peer, lambda _: None) as channel:
                wallet = (await channel.server()).address
        except NodeError as error:
            return error.message
        except TimeoutError:
            return f"It did not answer within {_DIAL_SECONDS} s. Check the URL and any firewall."
        expected = (
            peer.via
            or wallet == peer.address
            or (
                peer.address != agent.address
                and agent.read(lambda txn: sources.passes_on(txn, wallet, peer.address))
            )
        )
        return (
            None if expected else f"The node there is {wallet}'s. Unless that is its relay, correct the URL."
        )

    async def every() -> list[str | None]:
        return await asyncio.gather(*map(one, dialled))

    return run_to_end(every())


def _peers(call: Call) -> Findings:
    agent = call.agent
    known = links.known_peers(agent)
    dialled = [each for each in known if each.url and (not each.via or each.address == agent.address)]
    for peer, fault in zip(dialled, _dial(agent, dialled), strict=True):
        yield (
            "warning" if fault else "ok",
            f"{'The hub' if peer.via else peer.address} at {peer.url}: {fault or 'it answers.'}",
        )
    for each in peers(call).peers:
        if each.announced_url:
            approve = f"agent-node follow {each.address} --url URL"
            yield "warning", f"{each.address} announces {each.announced_url}. Approve it with `{approve}`."
        if each.error:
            yield "warning", f"The last sync with {each.address} failed: {each.error}"
        if each.followed or each.notice:
            heard = Heard(**{name: getattr(each, name) for name in Heard.__struct_fields__})
            yield "warning" if each.notice else "ok", f"{each.address}: {heard.sentence()}"
        if each.followed and not each.granted_to_me and each.address != agent.address:
            yield "warning", f"No grant from {each.address} has arrived. Ask its owner for one, then sync."


def _run(name: str, check: Callable[[Call], Findings], call: Call) -> list[Check]:
    checks = []
    try:
        with translated_errors():
            for status, message in check(call):
                checks.append(Check(name, status, message))
    except NodeError as error:
        checks.append(Check(name, "problem", error.message))
    return checks


def diagnose(call: Call) -> list[Check]:
    checks = [*_run("home", _home, call), *_run("agent", _agent, call)]
    has_agent = checks[-1].status == "ok"
    checks += _run("embedder", _embedder, call)
    if has_agent:
        of_agent = {
            "keys": _secrets,
            "encryption": _encryption,
            "store": _store,
            "clock": _clock,
            "sidecar": _sidecar,
            "peers": _peers,
            "erasures": _erasures,
        }
        checks += [each for name, check in of_agent.items() for each in _run(name, check, call)]
    return checks

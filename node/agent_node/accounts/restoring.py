"""Makes an agent again from its backup or its bundle."""

import tomllib
from contextlib import closing, suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from agent_node import times
from agent_node.accounts import binding
from agent_node.accounts.backups import LocalState
from agent_node.accounts.registration import Registered, registered
from agent_node.accounts.signing import Signer
from agent_node.agent import Agent
from agent_node.audit import age_files
from agent_node.audit.frames import BundleReader, Opening, damage_first
from agent_node.audit.loading import load
from agent_node.calls import Call
from agent_node.errors import InvalidInput, NodeError
from agent_node.log.hashing import digest
from agent_node.memory.erase import erased
from agent_node.replica import travelling_policy
from agent_node.revocation import keyring
from agent_node.settings import CONFIG_FILE, Policy
from agent_node.store.home import Credential, Home, read_credential
from agent_node.store.private_files import write_private
from agent_node.store.store import Store
from agent_node.store.transaction import Txn
from agent_node.values import Location


def _credential(call: Call, opening: Opening, signer: Signer, name: str | None) -> Credential:
    """A server has no wallet, so the credential that is mounted there will do."""
    home, address = call.home, opening.exporter.address
    if signer.is_missing and call.settings.credential is not None:
        mounted = read_credential(Path(call.settings.credential).expanduser())
        if mounted.address == address:
            binding.verify(mounted)
            return replace(mounted, name=name or mounted.name or opening.name)
    signer = signer.only(home, address)
    home.check_free(address, name or opening.name)
    # A name that the first of two steps was given comes back from `bind`.
    bound = binding.bind(call, signer, name)
    return replace(bound, name=bound.name or opening.name)


def _set_aside(home: Home, address: str, settings: bytes | None) -> Path | None:
    """Settings name a machine's paths and ports, and hold for every agent of a home. So their owner applies them."""
    present = home.path / CONFIG_FILE
    if settings is None or (present.exists() and present.read_bytes() == settings):
        return None
    folder = (
        home.scratch_folder(address) if home.key.exists() else home.path
    )  # They may name scopes and keys.
    write_private(aside := folder / f"config-{address}.toml", settings)
    return aside


def _inherit_unstated_policy(call: Call, credential: Credential, settings: bytes) -> None:
    """A backup of an earlier release has its policy only in its settings."""
    with closing(Agent(call.home, credential, call.settings)) as agent, suppress(ValueError, NodeError):
        written = {name.lower(): each for name, each in tomllib.loads(settings.decode("utf-8-sig")).items()}
        policies = msgspec.convert(written.get("policy", {}), dict[str, Policy], strict=False)

        def state(txn: Txn) -> None:
            if all(
                record.log.node_key == agent.key.public for record, _ in travelling_policy.statements(txn)
            ):
                travelling_policy.state(txn, agent.writer, digest("policy-origin", settings), policies)

        agent.write(state)


def _warning(opening: Opening, credential: Credential, tokens: int, settings: Path | None) -> str:
    old_key = opening.exporter.node_key
    first = "mount a new credential, and then " if old_key == credential.binding.node_key else ""
    sentences = [
        f"Forgets and ungrants after {times.format_time(opening.time)} are undone until this node syncs with "
        f"one that has them. If the old machine was lost, {first}revoke its node key {old_key.hex()}."
    ]
    if not opening.whole:
        sentences.append("This bundle held only part of the agent.")
    if tokens:
        sentences.append(
            f"{tokens:,} token(s) work again, also any that was revoked since, which no sync mends: see "
            "`agent-node token --list`."
        )
    if settings:
        sentences.append(
            f"Of the old home's settings, only what its write policy restricts is applied. Read {settings}, and "
            f"move what else you want to {CONFIG_FILE}."
        )
    return " ".join(sentences)


def restore(
    call: Call,
    file: Location,
    identity: Location | None,
    signer: Signer,
    name: str | None,
    *,
    tokens: bool,
    allow_plain: bool,
) -> Registered:
    home, path = call.home, Path(file).expanduser()
    with age_files.reading(path, identity) as bundle, damage_first(bundle):
        reader = BundleReader(bundle)
        keyring.verify([reader.opening.exporter])
        if reader.opening.encrypted and not (allow_plain or home.key.exists()):
            raise InvalidInput(
                f"This file is from an encrypted home, and {home.path} is not one. Add --encrypt, or --no-encrypt "
                "to let it lie there in the clear.",
                code="encryption_needed",
            )
        credential = _credential(call, reader.opening, signer, name)
        if not credential.binding.signature:
            return registered(credential)
        with (
            home.locked(),
            home.adding(credential) as folder,
            closing(Store.open(folder, home.key.get)) as store,
            call.console.progress("Restoring", path.stat().st_size) as advance,
        ):
            local = LocalState(home, folder, store, with_tokens=tokens)
            load(reader, store, advance, on_local=local.take)
    binding.settle(home, credential)
    with closing(Agent(home, credential, call.settings)) as agent:
        if not agent.write(lambda txn: erased.recover_key(txn, agent.writer)):
            call.console.notice(
                "Without the wallet's key file, an export doesn't tell what was forgotten, and `learn` would take "
                "it again. Restore a backup instead, or sync with another node of this wallet."
            )
    if local.settings is not None:
        _inherit_unstated_policy(call, credential, local.settings)
    settings = _set_aside(home, credential.address, local.settings)
    warning = _warning(reader.opening, credential, local.tokens, settings)
    call.console.notice(warning)
    return replace(registered(credential), warning=warning)

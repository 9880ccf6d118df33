"""Encrypts a home, or changes its password.

Each file is replaced whole, and a home opens with some files still plain. So a kill loses nothing, and running it
again does the rest.
"""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from msgspec import Struct

from agent_node.accounts import binding, saved_wallets, sidecars, tokens
from agent_node.agent import Agent
from agent_node.calls import Call
from agent_node.errors import InvalidInput, Refused
from agent_node.learn import waiting
from agent_node.maintenance.compaction import compact_store
from agent_node.settings import CONFIG_FILE
from agent_node.store.encrypted import passwords
from agent_node.store.encrypted.home_key import KEY_FILE, is_sealed
from agent_node.store.encrypted.keys import DataKey
from agent_node.store.home import CREDENTIAL_FILE, LOCK_FILE, Home
from agent_node.store.private_files import PARTIAL, remove_and_wipe
from agent_node.values import Location


class Encrypted(Struct, kw_only=True):
    """`encrypted` lists the agents that were plain until now."""

    home: str
    encrypted: list[str]
    password_changed: bool


def plain_files(agent: Agent) -> list[Path]:
    """The agent's small files that hold a secret or a scope, and are not sealed."""
    files = [agent.folder / CREDENTIAL_FILE, *tokens.files_of(agent)]
    return [file for file in files if not is_sealed(file.read_bytes())]


def about_strays(home: Home) -> list[str]:
    """A warning for each thing that lies in the home and is not the node's, such as a copy of an agent's folder."""
    wallets = saved_wallets.folder_of(home)
    known = {
        *home.addresses(),
        wallets.name,
        binding.pending_folder(home).name,
        CONFIG_FILE,
        KEY_FILE,
        LOCK_FILE,
    }
    strays = [
        each for each in home.path.iterdir() if each.name not in known and not each.name.startswith(PARTIAL)
    ]
    strays += [each for each in wallets.glob("*") if not saved_wallets.has_saved_name(each)]
    return [
        f"{each} is not the node's, so it is not encrypted. Move it away if it is secret."
        for each in sorted(strays)
    ]


def about_unused_password(home: Home) -> str | None:
    """Whoever mounts a password may well believe that this encrypts the home."""
    if home.key.password_file and not home.key.exists():
        return f"A password file is set, but {home.path} is not encrypted. Run `agent-node encrypt`."
    return None


def encrypt_home(
    call: Call, new_password_file: Location | None = None, *, keyring: bool = False
) -> Encrypted:
    if keyring and new_password_file is not None:
        raise InvalidInput("Give --keyring or --new-password-file, not both.")
    home = call.home
    with home.locked(), ExitStack() as stack:
        agents = [stack.enter_context(closing(Agent(home, each, call.settings))) for each in home.agents()]
        plain = [agent for agent in agents if not agent.store.is_encrypted()]
        for agent in plain:
            if sidecar := sidecars.running(agent):
                raise Refused(
                    f"A sidecar (process {sidecar.pid}) serves {agent.address}. Stop it, encrypt, and start it again.",
                    code="sidecar_running",
                )
        changed = _set_password(call, new_password_file, keyring=keyring)
        for folder in (home.path, saved_wallets.folder_of(home), binding.pending_folder(home)):
            _remove_leftovers(folder)
        for file in list(binding.pending_folder(home).glob("*")):
            home.key.write(file, home.key.read(file))
        for agent in agents:
            for file in plain_files(agent):
                home.key.write(file, file.read_bytes())
            waiting.seal(agent)
        for agent in plain:
            with call.console.progress(f"Encrypting {agent.name or agent.address}"):
                _remove_leftovers(agent.folder)
                compact_store(agent)
    for warning in about_strays(home):
        call.console.notice(warning)
    return Encrypted(
        home=str(home.path), encrypted=[agent.address for agent in plain], password_changed=changed
    )


def _set_password(call: Call, new_password_file: Location | None, *, keyring: bool) -> bool:
    """Also puts the saved wallets under it. Says whether it replaced another."""
    home = call.home
    key, old = home.key.get() or DataKey(), home.key.password()
    file = new_password_file or (home.key.password_file if old is None and not keyring else None)
    if file is not None:
        new, in_keyring = passwords.new_password(file), False
        if Path(file).expanduser().resolve().is_relative_to(home.path.resolve()):
            raise InvalidInput(
                f"The password file lies in {home.path}, so every copy of the home would hold its password. "
                "Move it out, and give its new path.",
                code="no_password",
            )
    elif keyring or old is None:
        new, in_keyring = passwords.keep_in_keyring(key.id), True
    else:
        new, in_keyring = old, False  # Nothing is saved: this run only finishes an earlier one.
    if old is None:
        home.key.save(key, new, in_keyring=in_keyring)
    for warning in list(saved_wallets.encrypt_all(home, new, old or new)):
        call.console.notice(warning)
    if changed := old not in (None, new):
        # Last, so that after a kill the same command still runs.
        home.key.save(key, new, in_keyring=in_keyring)
    if in_keyring:
        call.console.notice(
            f"The password is in the system's keyring, as the account {key.id} of {passwords.KEYRING_SERVICE}. "
            "Keep a copy of it: without it, nothing in this home can be opened. Leave AGENT_NODE_PASSWORD_FILE unset."
        )
    elif new_password_file is not None:
        call.console.notice(
            "From now on, AGENT_NODE_PASSWORD_FILE must name a file that holds this password."
        )
    return changed


def _remove_leftovers(folder: Path) -> None:
    """Of writes that were killed."""
    for pattern in (f"{PARTIAL}*", f"tokens/{PARTIAL}*", f"waiting/{PARTIAL}*", "compacting.mdb"):
        for path in folder.glob(pattern):
            remove_and_wipe(path)


@contextmanager
def encrypted_if(wanted: bool | None, call: Call, password_file: Location | None = None) -> Iterator[None]:
    """For a block that makes a home's first agent. If that fails, an empty home is left as it was.

    `password_file` is a new wallet's, and serves the home too if that has no other.
    """
    home = call.home
    if not wanted or home.key.exists():
        yield
        return
    if home.addresses():
        raise InvalidInput(
            f"{home.path} has agents that are not encrypted, and a home is encrypted as a whole. Run "
            "`agent-node encrypt` first, or choose another home."
        )
    encrypt_home(call, None if home.key.password_file else password_file)
    try:
        yield
    except BaseException:
        with home.locked():
            kept = [*saved_wallets.folder_of(home).glob("*"), *binding.pending_folder(home).glob("*")]
            if not (kept or home.addresses()):
                home.drop_key()
        raise

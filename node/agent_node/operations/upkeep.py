"""The state of the store, and its compaction."""

from typing import Annotated

from msgspec import Struct

from agent_node.calls import Call
from agent_node.maintenance.compaction import compact_store
from agent_node.maintenance.encrypting import Encrypted, encrypt_home
from agent_node.maintenance.status import Status, status_of
from agent_node.operations.arguments import Location, doc
from agent_node.operations.declaration import operation


class Compacted(Struct):
    bytes_before: int
    bytes_after: int


@operation("read", "")
def status(call: Call) -> Status:
    """Show the agent's address and the state of its store.

    `records` counts every signed record, `unindexed` the memories that only keywords can find so far, and
    `erasure_pending` says that forgotten bytes may lie in the file until it is next compacted.
    """
    return status_of(call.agent, with_proxy=call.caller.scope is None)


@operation("admin", "")
def compact(call: Call) -> Compacted:
    """Rewrite the store without the bytes of what was forgotten, now. Otherwise that happens by itself.

    Reads go on meanwhile, but writes wait. It needs as much free disk as the store takes.
    """
    agent = call.agent
    before = agent.store.stat().st_size
    with call.console.progress("Compacting"):
        compact_store(agent)
    return Compacted(before, agent.store.stat().st_size)


@operation("local", "", "--new-password-file new.txt", "--keyring")
def encrypt(
    call: Call,
    *,
    new_password_file: Annotated[
        Location | None, doc("A file whose first line is to be the home's password.")
    ] = None,
    keyring: Annotated[bool, doc("Make a random password, and keep it in the system's keyring.")] = False,
) -> Encrypted:
    """Encrypt the home with all its agents, or change its password.

    The password comes from the file that AGENT_NODE_PASSWORD_FILE names, or else is made and kept in the system's
    keyring. Without it nothing can be read again. If this is interrupted, run it again.
    """
    return encrypt_home(call, new_password_file, keyring=keyring)


class UpkeepVerbs:
    status = status
    compact = compact
    encrypt = encrypt

"""Every operation, gathered for the doors."""

from typing import Any

from agent_node.operations.a2a import A2AVerbs
from agent_node.operations.auditing import AuditVerbs
from agent_node.operations.chain import ChainVerbs
from agent_node.operations.declaration import Operation
from agent_node.operations.erasure import ErasureVerbs
from agent_node.operations.files import FileVerbs
from agent_node.operations.hubs import HubVerbs
from agent_node.operations.identity import IdentityVerbs
from agent_node.operations.invitations import InvitationVerbs
from agent_node.operations.lifecycle import LifecycleVerbs
from agent_node.operations.memories import MemoryVerbs
from agent_node.operations.messaging import MessagingVerbs
from agent_node.operations.overview import OverviewVerbs
from agent_node.operations.peers import PeerVerbs
from agent_node.operations.recall import RecallVerbs
from agent_node.operations.running import RunningVerbs
from agent_node.operations.sharing import SharingVerbs
from agent_node.operations.social import SocialVerbs
from agent_node.operations.upkeep import UpkeepVerbs

# The topics of the command line's help.
TOPICS: dict[str, tuple[type, ...]] = {
    "memory": (MemoryVerbs, RecallVerbs, LifecycleVerbs, OverviewVerbs, FileVerbs),
    "sharing": (SharingVerbs, InvitationVerbs, HubVerbs, PeerVerbs),
    "messages": (MessagingVerbs, A2AVerbs),
    "proof": (AuditVerbs, ErasureVerbs),
    "wallets": (IdentityVerbs, SocialVerbs, ChainVerbs),
    "running": (UpkeepVerbs, RunningVerbs),
}


class Verbs(
    MemoryVerbs,
    RecallVerbs,
    LifecycleVerbs,
    FileVerbs,
    SharingVerbs,
    InvitationVerbs,
    HubVerbs,
    PeerVerbs,
    MessagingVerbs,
    A2AVerbs,
    ErasureVerbs,
    SocialVerbs,
    ChainVerbs,
    IdentityVerbs,
    AuditVerbs,
    UpkeepVerbs,
    OverviewVerbs,
    RunningVerbs,
):
    """The methods of `Node`, `Client` and their async twins."""


def operations_of(*groups: type) -> dict[str, Operation[..., Any]]:
    members = (each for group in groups for base in group.__mro__ for each in vars(base).values())
    return {each.name: each for each in members if isinstance(each, Operation)}


OPERATIONS = operations_of(Verbs)

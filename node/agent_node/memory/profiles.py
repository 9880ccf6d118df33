"""What a wallet says of itself in `/.public`, and finding wallets by their skills."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from agent_node.access import choices
from agent_node.access.bodies import Body
from agent_node.agent import Agent
from agent_node.errors import Unverified
from agent_node.log import scopes
from agent_node.log.proofs import Proof, check_proof
from agent_node.log.records import Kind, parse_header, read_body
from agent_node.replica.writing import Writer
from agent_node.revocation import keyring
from agent_node.store.feed import Record
from agent_node.store.indexes import FeedIndex
from agent_node.store.local import tag
from agent_node.store.transaction import Txn

_SHOWN, _SHOWN_BYTES = 512, 64 * 1_024

Name = Annotated[str, Meta(max_length=100)]
Description = Annotated[str, Meta(max_length=2_000)]
Link = Annotated[str, Meta(max_length=1_024)]


class Profile(Body, frozen=True):
    name: Name = ""
    description: Description = ""
    skills: Annotated[tuple[Name, ...], Meta(max_length=64)] = ()
    endpoints: Annotated[tuple[Link, ...], Meta(max_length=16)] = ()


def _keys(txn: Txn, record: Record) -> list[bytes]:
    profile = record.content(Profile) if record.log.scope == scopes.PUBLIC else None
    return [] if profile is None else [tag(record.author)]


INDEX = FeedIndex("profiles", _keys, {Kind.PROFILE})


def current(txn: Txn, address: str) -> tuple[Record | None, Profile]:
    latest = max(INDEX.records(txn, tag(address)), key=lambda each: (each.header.time, each.id), default=None)
    return latest, (latest and latest.content(Profile)) or Profile()


class _Shown:
    """The profiles that A2A callers have lately shown. A node stores none of a stranger's."""

    def __init__(self, agent: Agent) -> None:
        self.proofs: dict[str, Proof] = {}


def check_shown(agent: Agent, address: str, proof: Proof) -> Profile:
    """It checks a wallet's signature, so call it outside a transaction."""
    proofs = agent.service(_Shown).proofs
    if proofs.get(address) != proof:
        kind = check_proof(proof).kind
        keyring.verify([proof.binding])
        if (kind, proof.log.address, proof.log.scope) != (Kind.PROFILE, address, scopes.PUBLIC):
            raise Unverified(f"{address} shows a profile that is not its own.", code="wrong_wallet")
        if len(proofs) >= _SHOWN:
            proofs.clear()
        if len(proof.body or b"") <= _SHOWN_BYTES:
            proofs[address] = proof
    return read_body(proof.body, Profile) or Profile()


def newest(agent: Agent, address: str) -> tuple[bytes, int, Profile] | None:
    """Its id, time and content: of the one that is stored, or of a later one that was shown."""
    record, body = agent.read(lambda txn: current(txn, address))
    found = [(record.id, record.header.time, body)] if record else []
    if (proof := agent.service(_Shown).proofs.get(address)) and (shown := read_body(proof.body, Profile)):
        found.append((proof.id, parse_header(proof.header).time, shown))
    return max(found, key=lambda each: each[1], default=None)


def publish(txn: Txn, writer: Writer, profile: Profile) -> None:
    """Takes the place of the owner's earlier profiles. An empty one leaves none."""
    if profile != current(txn, txn.owner)[1]:
        earlier = list(INDEX.records(txn, tag(txn.owner)))
        if profile != Profile():
            writer.append(txn, scopes.PUBLIC, Kind.PROFILE, profile)
        writer.forget(txn, earlier)


def within_reach(txn: Txn) -> dict[str, list[str]]:
    """The wallets that the owner follows and those that they follow publicly, each with who introduced it."""
    followed = sorted(choices.followed(txn))
    reached: dict[str, list[str]] = {address: [] for address in followed}
    for introducer in followed:
        for address in {each.address for _, each in choices.public_follows(txn, introducer)}:
            reached.setdefault(address, []).append(introducer)
    reached.pop(txn.owner, None)
    return reached


def _words(skill: str) -> set[str]:
    """`+` and `#` stay, because C, C++ and C# are different skills."""
    return set(re.findall(r"[^\s_/,.;:()-]+", unicodedata.normalize("NFKC", skill).casefold()))


def has_skills(profile: Profile, wanted: Sequence[str]) -> bool:
    """Whether each wanted skill's words are all in one of the profile's: `review` finds `Code-Review`."""
    held = [_words(skill) for skill in profile.skills]
    return all(any(words and words <= skill for skill in held) for words in map(_words, wanted))


def has_name(profile: Profile, wanted: str) -> bool:
    return _words(wanted) <= _words(profile.name)

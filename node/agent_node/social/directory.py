"""Shows and sets public profiles, and finds agents by skill."""

from typing import Any, ClassVar

import msgspec
from msgspec import Struct

from agent_node.access import choices
from agent_node.agent import Agent
from agent_node.errors import InvalidInput, LimitExceeded
from agent_node.memory import profiles
from agent_node.peers import endpoints
from agent_node.social.evidence import rounded
from agent_node.social.reputation import assess, dealings
from agent_node.store.local import tag
from agent_node.store.transaction import Txn
from agent_node.times import format_time
from agent_node.values import as_list


class Profile(Struct, kw_only=True):
    """`id` and `at` are those of the signed record, and None for a wallet with no profile here."""

    address: str
    name: str
    description: str
    skills: list[str]
    endpoints: list[str]
    peer_url: str | None
    follows: list[str]
    id: str | None
    at: str | None


class Found(Struct, kw_only=True):
    """`via` names the followed wallets that follow it publicly."""

    COLUMNS: ClassVar = ("address", "name", "skills", "score", "followed", "peer_url")

    address: str
    name: str
    description: str
    skills: list[str]
    peer_url: str | None
    followed: bool
    via: list[str]
    score: float | None = None


class Agents(Struct):
    agents: list[Found]


def shown_profile(txn: Txn, address: str) -> Profile:
    record, body = profiles.current(txn, address)
    return Profile(
        address=address,
        name=body.name,
        description=body.description,
        skills=list(body.skills),
        endpoints=list(body.endpoints),
        peer_url=endpoints.announced(txn, address),
        follows=sorted({each.address for _, each in choices.public_follows(txn, address)}),
        id=record.id.hex() if record else None,
        at=format_time(record.header.time) if record else None,
    )


def distinct(texts: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, texts))))


def skills_of(given: str | list[str] | None) -> list[str]:
    return distinct([skill for each in as_list(given) for skill in each.split(",")])


def discover(agent: Agent, wanted: list[str], name: str, among: frozenset[str] | None, limit: int) -> Agents:
    """A wallet that `among` names is found even with no profile, if nothing else is asked of it."""
    from agent_node.social.web_of_trust import WebOfTrust

    def search(txn: Txn) -> list[Found]:
        reached = profiles.within_reach(txn)
        if among is not None:
            reached = {each: reached.get(each, []) for each in among}
        return [
            Found(
                address=address,
                name=body.name,
                description=body.description,
                skills=list(body.skills),
                peer_url=endpoints.announced(txn, address),
                followed=choices.is_followed(txn, address),
                via=via,
            )
            for address, via in reached.items()
            for record, body in [profiles.current(txn, address)]
            if (record or among) and profiles.has_skills(body, wanted) and profiles.has_name(body, name)
        ]

    found, web = agent.read(search), agent.read(WebOfTrust)
    voices = web.voices(web.me)
    found.sort(key=lambda each: (-voices.of(tag(each.address)), not each.followed, each.address))
    dealt = agent.read(lambda txn: [dealings(txn, each.address) for each in found[:limit]])
    for each, seqs in zip(found, dealt, strict=False):
        each.score = rounded(assess(web, each.address, seqs).score)
    return Agents(found[:limit])


def change_profile(agent: Agent, wallet: str, given: dict[str, Any]) -> Profile:
    """A field that is None stays as it is."""
    changes = {field: value for field, value in given.items() if value is not None}
    if changes and wallet != agent.address:
        raise InvalidInput("Only a wallet's own agent can set its profile. Leave the address out.")

    def write(txn: Txn) -> None:
        fields = msgspec.structs.asdict(profiles.current(txn, wallet)[1]) | changes
        try:
            profiles.publish(txn, agent.writer, msgspec.convert(fields, profiles.Profile))
        except msgspec.ValidationError as error:
            raise LimitExceeded(f"The profile is too long: {error}. Shorten it.") from None

    if changes:
        agent.write(write)
    return agent.read(lambda txn: shown_profile(txn, wallet))

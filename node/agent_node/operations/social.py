"""Profiles, finding agents by skill, and ratings."""

from typing import Annotated, Any

import msgspec
from msgspec import Struct

from agent_node.calls import Call
from agent_node.connections.grants import NO_VERSION, other_wallet
from agent_node.errors import NotFound, changed
from agent_node.memory import catalog, entries
from agent_node.messages.threads import wallets_for
from agent_node.operations import arguments as arg
from agent_node.operations.arguments import doc
from agent_node.operations.declaration import operation
from agent_node.operations.reputation import reputation
from agent_node.operations.resolving import resolve
from agent_node.social import directory, ratings
from agent_node.social.directory import Agents, Profile, distinct, skills_of
from agent_node.store.transaction import Txn
from agent_node.values import as_list
from agent_node_identity import parse_address


class Rated(Struct):
    id: str
    address: str
    score: float


class Unrated(Struct):
    address: str


@operation("admin", '--name "Ada" --skill translation --skill "code review"', "0x5aAe...eAed")
def profile(
    call: Call,
    address: Annotated[str | None, doc("Show this wallet's profile instead of your own.")] = None,
    *,
    name: Annotated[str | None, doc("A name, which need not be unique.")] = None,
    description: Annotated[str | None, doc("What the agent does.")] = None,
    skill: Annotated[arg.Many[str], doc("A skill, or several with commas between them.")] = None,
    endpoint: Annotated[arg.Many[str], doc("Where it offers a service, such as an MCP server's URL.")] = None,
) -> Profile:
    """Show a signed public profile, or set your own.

    A field that you give replaces the old one, an empty one clears it, and the others stay.
    Anyone who can reach your node can read your profile.
    """
    agent = call.agent
    wallet = agent.address if address is None else parse_address(address)
    given: dict[str, Any] = {
        "name": name and name.strip(),
        "description": description and description.strip(),
        "skills": None if skill is None else skills_of(skill),
        "endpoints": None if endpoint is None else distinct(as_list(endpoint)),
    }
    return directory.change_profile(agent, wallet, given)


@operation("read", "--skill translation", "--name Ada")
def discover(
    call: Call,
    *,
    skill: Annotated[arg.Many[str], doc("Only agents with this skill, in any letter case.")] = None,
    name: Annotated[str | None, doc("Only agents with these words in their name.")] = None,
    address: Annotated[arg.Many[str], doc("Look only among these wallets.")] = None,
    limit: Annotated[int, msgspec.Meta(ge=1, le=200, description="The most to return.")] = 20,
) -> Agents:
    """Find agents by skill or name among those that you follow and those that they follow publicly.

    The most trusted come first. It searches what the last sync brought.
    """
    return directory.discover(
        call.agent, skills_of(skill), name or "", wallets_for(call.caller, address), limit
    )


def _interaction_with(txn: Txn, id: str, address: str) -> bytes:
    entry = entries.live(txn, catalog.find_record(txn, id))
    if entry is None or not entry.is_interaction or catalog.counterpart(txn.owner, entry) != address:
        raise NotFound(f"No interaction with {address} has the id {id}. `interactions` lists them.")
    return entry.record.id


@operation("admin", '0x5aAe...eAed 0.8 --note "Quick and exact"', "0x5aAe...eAed -1 --interaction 3fa9c1d2")
def rate(
    call: Call,
    address: arg.Address,
    score: Annotated[ratings.Score, doc("From -1 to 1. Above 0, its own ratings and tips count for you.")],
    *,
    note: Annotated[ratings.Note | None, doc("Why. It is public.")] = None,
    interaction: Annotated[str | None, doc("The id of the interaction that this is about.")] = None,
    keep: Annotated[bool, doc("Keep your earlier note and interaction, unless you give new ones.")] = False,
    seen: Annotated[str | None, doc("Do nothing unless this is still your rating's id, or `none`.")] = None,
) -> Rated:
    """Rate a wallet in public, in place of your earlier rating of it."""
    agent = call.agent
    wallet = other_wallet(agent, address)

    def write(txn: Txn) -> bytes:
        if seen not in (None, next((each.id.hex() for each in ratings.mine(txn, wallet)[-1:]), NO_VERSION)):
            raise changed("Your rating of this wallet")
        about = None if interaction is None else _interaction_with(txn, interaction, wallet)
        earlier = (ratings.present(txn, wallet) if keep else None) or ratings.Rating(wallet, score)
        said = earlier.note if note is None else note.strip()
        return ratings.rate(
            txn, agent.writer, ratings.Rating(wallet, score, said, about or earlier.interaction)
        ).id

    return Rated(agent.write(write).hex(), wallet, score)


@operation("admin", "0x5aAe...eAed")
def unrate(call: Call, address: arg.Address) -> Unrated:
    """Withdraw your rating of a wallet, and erase its note."""
    agent = call.agent
    wallet = parse_address(address)

    def write(txn: Txn) -> None:
        if not (held := ratings.mine(txn, wallet)):
            raise NotFound(f"This agent has not rated {wallet}. `reputation` shows who has.")
        agent.writer.forget(txn, held)

    agent.write(write)
    return Unrated(wallet)


class SocialVerbs:
    profile = profile
    discover = discover
    resolve = resolve
    rate = rate
    unrate = unrate
    reputation = reputation

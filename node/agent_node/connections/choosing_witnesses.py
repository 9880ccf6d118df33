"""Asks another wallet to be a witness, and lists who witnesses whom."""

from msgspec import Struct

from agent_node.calls import Call
from agent_node.connections.exchanging import sync_with
from agent_node.connections.grants import other_wallet
from agent_node.errors import InvalidInput, NotFound, Refused
from agent_node.peers import links, witnessing
from agent_node.peers.witnessing import Witnessing
from agent_node.replica import sharing
from agent_node.store import feed


class Witnesses(Struct):
    witnesses: list[Witnessing]
    witness_for: list[Witnessing]

    def prose(self) -> str:
        lines = [
            f"{role} {each.address}, "
            + (f"last on {each.last_witnessed}." if each.last_witnessed else "not yet asked.")
            for role, listed in (("Witnessed by", self.witnesses), ("A witness for", self.witness_for))
            for each in listed
        ]
        return "\n".join(lines) or "This node has no chosen witness, and is none."


def listed(call: Call) -> Witnesses:
    return call.agent.read(
        lambda txn: Witnesses(witnessing.my_witnesses(txn), witnessing.witnessed_wallets(txn))
    )


def _ask_now(call: Call, address: str) -> None:
    agent = call.agent
    if not (peers := [each for each in links.known_peers(agent, address) if not each.via]):
        raise NotFound(f"No URL is known for {address}. Give its `peer_url` with --url.")
    was_chosen, position = agent.write(lambda txn: (witnessing.choose(txn, address), feed.position(txn)))
    errors = sync_with(call, peers).errors
    if not agent.read(lambda txn: witnessing.has_witnessed(txn, address, position)):
        if not was_chosen:
            agent.write(lambda txn: witnessing.dismiss(txn, address))
        if errors:
            raise Refused(f"Nothing was witnessed. {errors[0].message}", code=errors[0].code)
        raise Refused(f"The node at that URL is not {address}'s own. Give its --url.", code="wrong_peer")


def witness(call: Call, address: str | None, *, url: str | None, stop: bool) -> Witnesses:
    agent = call.agent
    if address is None:
        if url is not None or stop:
            raise InvalidInput("--url and --stop need the witness's address. Give it.")
        return listed(call)
    wallet = other_wallet(agent, address)
    if stop:
        agent.write(lambda txn: witnessing.dismiss(txn, wallet))
        return listed(call)
    if url is not None:
        urls = [links.parse_url(url)]
        agent.write(lambda txn: sharing.set_urls(txn, agent.writer, wallet, urls))
    _ask_now(call, wallet)
    return listed(call)

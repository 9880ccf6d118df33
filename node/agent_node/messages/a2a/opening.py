"""Checks an incoming A2A payload against its envelope, and stores it with its receipts in one commit.

The numbers are those of docs/format.md.
  1. The envelope is for this wallet, and is signed by a node key that its wallet bound and has not revoked.
  2. Its digest is the payload's.
  3. A response is by the node that was called, and follows the call's last envelope. A request follows none.
  4. Its pages are of the sender's logs to this wallet, and are accepted as any page is.
  5. It names one interaction for each message and artifact, with that one's digest and text.
  6. A request's interaction is fresh, and has not been delivered before.
  7. The first response brings the receipt for the request.
"""

from collections.abc import Sequence
from itertools import islice, takewhile
from typing import NamedTuple

from msgspec import Struct

from agent_node import limits, times
from agent_node.access import permissions
from agent_node.agent import Agent
from agent_node.log import scopes
from agent_node.log.pages import CheckedPage, check_page
from agent_node.log.records import Kind
from agent_node.memory import catalog, entries, message_rules, profiles, speakers
from agent_node.memory.entries import Entry
from agent_node.memory.lifecycle import traces
from agent_node.messages import receipts, threads
from agent_node.messages.a2a import envelopes
from agent_node.messages.a2a.envelopes import Envelope, Link
from agent_node.messages.a2a.parts import Part, refusal
from agent_node.messages.delivery import Courier
from agent_node.peers import receiving
from agent_node.peers.messages import Pages
from agent_node.replica import acceptance, quotas
from agent_node.revocation import keyring
from agent_node.store import indexes
from agent_node.store.feed import Record
from agent_node.store.local import Slot
from agent_node.store.transaction import Txn
from agent_node_identity import Binding

_DELIVERED = Slot(
    "a2a-delivered", bool
)  # By time and id. A receipt won't do, since a sync can bring the record first.
_FRESH_FOR = 3_600 * times.SECOND
_SWEPT = 4
_EVERYDAY_KINDS = (Kind.INTERACTION, Kind.RECEIPT)


class Opened(Struct):
    """`address` is the sender's wallet, verified. `name` is its own claim, cut down to plain words."""

    address: str
    name: str
    stranger: bool
    mark: str
    link: str
    ids: list[str]
    more: bool  # Whether the sender has pages left that did not fit.
    behind: bool  # Whether it lacks pages of this node's.


class Incoming(NamedTuple):
    envelope: str
    digest: str
    parts: Sequence[Part]
    after: str | None
    request: str | None
    task: str | None


def _verified(agent: Agent, payload: Incoming, called: Link | None) -> tuple[Binding, Envelope]:
    sender, envelope = envelopes.unseal(agent, payload.envelope)  # 1
    keyring.verify([sender])
    if sender.address == agent.address:
        raise refusal("misaddressed", "it is from this agent's own wallet")
    if envelope.digest.hex() != payload.digest or len(envelope.ids) != len(payload.parts):  # 2
        raise refusal("changed_message", f"it is not what {sender.address} signed")
    if called and called.node != sender:  # 3
        raise refusal("wrong_wallet", f"{sender.address} signed it, but the card is of {called.node.address}")
    if envelope.after.hex() != (payload.after or ""):
        raise refusal("replayed", "it belongs to another call, or to another place in this one")
    return sender, envelope


def _checked_pages(agent: Agent, sender: Binding, pages: Pages) -> list[CheckedPage]:
    theirs = sender.address, scopes.with_digests(agent.address)
    if any((each.log.address, each.log.scope) != theirs for each in pages.pages):  # 4
        raise refusal("misaddressed", "it holds a log that is not its sender's to this wallet")
    if any(each.address != sender.address for each in pages.bindings):
        raise refusal("bad_binding", "it holds another wallet's binding")
    keyring.verify(pages.bindings)
    return list(map(check_page, pages.pages))


def _message(txn: Txn, sender: Binding, id: bytes, part: Part) -> Entry | None:
    """None for one that the owner has forgotten, and that a task shows again."""
    if (record := indexes.find(txn, id)) is None:
        raise refusal("gap", "this node lacks part of its sender's log")
    if record.author != sender.address or not message_rules.is_between(record, sender.address, txn.owner):
        raise refusal("misaddressed", "it names a record that its sender did not send to this wallet")
    entry = entries.entry_of(record)
    if record.body and (
        not entry or (entry.content.digest, entry.content.text) != (bytes.fromhex(part.digest), part.text)
    ):
        raise refusal("changed_message", f"it is not what {sender.address} wrote in its log")
    return entry


def _deliver_once(txn: Txn, message: Entry | None) -> None:
    if message is None or _DELIVERED.get(
        txn, key := catalog.time_key(message.record.header.time) + message.record.id
    ):
        raise refusal("replayed", "it was delivered before")
    age = txn.now - message.record.header.time
    if not -limits.CLOCK_SKEW_SECONDS * times.SECOND <= age <= _FRESH_FOR:
        raise refusal("replayed", "it is over an hour old, or dated in the future. Check both clocks")
    stale = catalog.time_key(txn.now - 2 * _FRESH_FOR)
    for old, _ in list(islice(takewhile(lambda row: row[0] < stale, _DELIVERED.items(txn)), _SWEPT)):
        _DELIVERED.delete(txn, old)
    _DELIVERED.put(txn, True, key)


def _sign_for(
    txn: Txn, agent: Agent, messages: Sequence[Entry], request: Record | None, task: str | None
) -> None:
    arrived = [each for message in messages for each in (message, *threads.attachments_of(txn, message))]
    new = [each for each in arrived if receipts.receipt_for(txn, each.record) is None]
    for each in new:
        receipts.sign_for(txn, agent.writer, each.record)
    if new:
        threads.tie_to_runs(txn, agent.writer, new[0], new[1:], task)
    elif request and task:
        traces.tie(txn, agent.writer, task, [request.id])


def unseal(courier: Courier, payload: Incoming, called: Link | None) -> Opened:
    """With `called` it is a response from that node, and otherwise a request."""
    agent = courier.agent
    sender, envelope = _verified(agent, payload, called)
    pages = envelope.pages or Pages()
    checked = _checked_pages(agent, sender, pages)
    sent = message_rules.sent_to(agent.address, checked)
    message_rules.check_attachments(sent)
    shown = envelope.profile and profiles.check_shown(agent, sender.address, envelope.profile)

    def work(txn: Txn) -> Opened:
        keyring.refuse_revoked(txn, sender, "Its sender")
        if taken := [each for each in checked if receiving.takes(txn, each.page.log)]:
            keyring.add(txn, keyring.unknown(txn, pages.bindings))
            for each in taken:
                acceptance.accept_page(txn, each)
            message_rules.check_parents(txn, sent)
            quotas.enforce(txn, agent.quotas, dict.fromkeys(each.page.log for each in taken))
        named = zip(envelope.ids, payload.parts, strict=True)
        messages = [_message(txn, sender, *each) for each in named]  # 5
        for message in messages if called is None else ():  # 6
            _deliver_once(txn, message)
        request = indexes.find(txn, bytes.fromhex(payload.request)) if payload.request else None
        if request and receipts.receipt_for(txn, request) is None:  # 7
            raise refusal("no_receipt", f"{sender.address} has answered without signing for the request")
        _sign_for(txn, agent, list(filter(None, messages)), request, payload.task)
        txn.finish()  # Its receipts are in their log only then.
        lacking = set(envelopes.heads_of(txn, txn.owner, sender.address)) - set(envelope.haves)
        return Opened(
            address=sender.address,
            name=speakers.plain_name((shown or profiles.current(txn, sender.address)[1]).name),
            stranger=permissions.is_stranger(txn, sender.address),
            mark=envelopes.mark_of(payload.envelope),
            link=Link(sender, envelope.haves).text(),
            ids=[id.hex() for id in envelope.ids],
            more=bool(pages.rest),
            behind=bool(lacking),
        )

    opened = agent.write(work) if checked or payload.parts or payload.request else agent.read(work)
    kinds = [header.kind for each in checked for header in each.headers]
    if len(sent) > len(payload.parts) or any(kind not in _EVERYDAY_KINDS for kind in kinds):
        courier.on_arrival(agent)  # Such as a message of `send`, or a notice of an erasure.
    return opened

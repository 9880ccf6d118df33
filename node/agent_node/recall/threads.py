"""The messages that a block shows without their own match: those beside a hit, and a scope's latest."""

from collections.abc import Iterable, Iterator
from itertools import islice

from agent_node.language.questions import is_about_the_asker
from agent_node.language.words import terms
from agent_node.memory import catalog, entries, profiles, speakers
from agent_node.memory.entries import Entry
from agent_node.memory.query.selection import Selection
from agent_node.store.indexes import seq_of
from agent_node.store.transaction import Txn

_FOLLOWING = 8  # Of a thread, among which a message's replies are looked for.
_REPLIES, _ATTACHMENTS = 2, 3
_LATEST, _ASKED_AFTER, _SEARCHED = 8, 3, 16
_WITH_CHUNKS = 1_000


def _first(messages: Iterable[Entry], count: int) -> Iterator[Entry]:
    return islice((each for each in islice(messages, _WITH_CHUNKS) if not each.content.chunk), count)


def beside(txn: Txn, message: Entry) -> list[Entry]:
    """What it answers or came with, its latest replies, and its first attachments. None makes sense alone."""
    content, id = message.content, message.record.id
    parent = entries.find(txn, content.reply_to or content.attached_to or id)
    prefix = catalog.in_thread(catalog.counterpart(txn.owner, message), message.thread)
    later = catalog.INDEX.entries(txn, prefix, prefix + catalog.order(message))
    following = _first(filter(None, (entries.load(txn, seq_of(each)) for each in later)), _FOLLOWING)
    replies = [each for each in following if each.content.reply_to == id][-_REPLIES:]
    derived = catalog.derived_from(txn, id) if content.attachments else []
    copies = [each for each in derived if each.content.attached_to == id][:_ATTACHMENTS]
    return [each for each in (parent, *replies, *copies) if each and each.is_interaction and each != message]


def latest(txn: Txn, selection: Selection) -> list[Entry]:
    """Of those that are tied to a selected scope other than `/`, the newest first."""
    tied = (catalog.under(txn, catalog.tied_to(scope), backwards=True) for scope in selection.scopes)
    found = {it.record.id: it for some in tied for it in _first(some, _SEARCHED) if selection.admits(txn, it)}
    return sorted(found.values(), key=catalog.order, reverse=True)[:_LATEST]


def asked_after(txn: Txn, selection: Selection, query: str) -> list[Entry]:
    """The latest that a query is about without sharing their words, as "What did Ada say?" or "What should I do?"."""
    if not (found := [each for each in latest(txn, selection) if not each.content.attached_to]):
        return []
    asked, is_own = set(terms(query)), is_about_the_asker(query)

    def is_named(message: Entry) -> bool:
        name = profiles.current(txn, catalog.counterpart(txn.owner, message))[1].name
        return bool(words := terms(speakers.plain_name(name))) and words[0] in asked

    return [each for each in found if is_own or is_named(each)][:_ASKED_AFTER]

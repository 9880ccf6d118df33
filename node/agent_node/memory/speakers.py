"""Names a wallet for a reader. Anyone can take a name, so it never stands without enough of the address."""

import re
from itertools import takewhile

from agent_node.access import choices
from agent_node.memory import catalog, profiles
from agent_node.memory.entries import Entry
from agent_node.store.transaction import Txn

_HEAD, _TAIL = 8, 4
_NAME_CHARACTERS = 40
# No bracket, quotation mark, comma or colon, with which a name could pass for an address or end its label.
_WORD = re.compile(r"[^\W_]+(?:['.&-][^\W_]+)*")
_LONGEST_WORD = 24  # Shorter than any address.


def _shared_start(one: str, other: str) -> int:
    pairs = zip(one.lower(), other.lower(), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def short_address(txn: Txn, address: str) -> str:
    """Long enough to differ from that of every other wallet that is shortened. Only followed ones are."""
    known = txn.remember("speakers", lambda: {txn.owner, *choices.followed(txn)})
    if address not in known:
        return address
    alike = (_shared_start(address, each) for each in known if each != address)
    head = max(_HEAD, max(alike, default=0) + _TAIL)
    return address if head + _TAIL >= len(address) else f"{address[:head]}…{address[-_TAIL:]}"


def plain_name(name: str) -> str:
    return " ".join(word[:_LONGEST_WORD] for word in _WORD.findall(name))[:_NAME_CHARACTERS].rstrip()


def of_wallet(txn: Txn, address: str) -> str:
    """Such as `Ada (0x5aAeb6…eAed)`. A wallet with no name has its whole address."""

    def word() -> str:
        name = plain_name(profiles.current(txn, address)[1].name)
        return f"{name} ({short_address(txn, address)})" if name else address

    return txn.remember(("speaker", address), word)


def of_message(txn: Txn, entry: Entry) -> str:
    """Who told whom. The other wallet comes after fixed words, so that no name can pass for the owner."""
    other = of_wallet(txn, catalog.counterpart(txn.owner, entry))
    what = "memory handed" if entry.content.attached_to else "reply" if entry.content.reply_to else "message"
    return (
        f"my {what} to {other}" if entry.record.author == txn.owner else f"quoted {what} to me from {other}"
    )

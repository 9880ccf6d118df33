"""A wallet's score in the owner's view: the weighted mean of what the owner and trusted wallets signed.

First each wallet gets a voice, the weight of its opinion, by personalised PageRank with a damping of 0.5:

1. A wallet's trust in another is its rating of it. A verified tip raises a missing or positive rating to at least
   0.25. Where follows count, the owner trusts a wallet that it only follows 0.25.
2. Each wallet starts with the owner's trust in it, and passes on half of its voice in proportion to its own trust.
   So a fooled wallet gives any number of fake ones at most twice the weight that it passed on.
3. The wallet being scored, and those that the owner rates below 0, have no voice and pass none on.
4. A voice is capped at 1. The owner's is 2.

The score is `sum(weight * value) / max(1, sum(weight))` over:

- each rating: its score, weighed by its author's voice;
- each wallet's verified tips, however many or large: 1, weighed by a quarter of its voice. Amounts play no part, since
  comparing assets would need a price feed;
- each of the latest 10 messages that the owner sent and the wallet receipted: 1, weighed by 0.025.

Tips and messages are left out when their author rates the wallet 0 or less.
"""

from collections import Counter
from itertools import islice
from math import fsum
from typing import TYPE_CHECKING, NamedTuple

from agent_node.chain.transfers import TransferCheck
from agent_node.log import scopes
from agent_node.memory import catalog
from agent_node.memory.entries import Content
from agent_node.messages import receipts
from agent_node.store import feed
from agent_node.store.indexes import seq_of
from agent_node.store.local import tag
from agent_node.store.transaction import Txn

if TYPE_CHECKING:
    from agent_node.social.web_of_trust import WebOfTrust

OWN_VOICE = 2.0
TIP_WEIGHT = 0.25
DEALING_WEIGHT = 0.025
DEALINGS = 10
_INTERACTIONS_SEARCHED = 1_000

_OVERRULED = "Its author's rating is not above 0, and speaks instead."
_OUTRANKED = (
    "You only follow its author or those who vouch for it, and a rating that you trust speaks instead."
)


class Item(NamedTuple):
    """A record and its part in a score."""

    seq: int
    value: float
    weight: float
    check: TransferCheck | None = None
    reason: str | None = None  # Why it does not count.


class Assessment(NamedTuple):
    score: float | None
    weight: float
    counted: list[Item]
    uncounted: list[Item]
    unheard: int


def dealings(txn: Txn, address: str) -> list[int]:
    """The latest threads that the owner began and the wallet signed for. What it began unasked earns it nothing."""
    sent = catalog.INDEX.entries_back(txn, catalog.in_scope(scopes.with_digests(address)))
    records = feed.get_many(txn, map(seq_of, islice(sent, _INTERACTIONS_SEARCHED)))
    own = (each for each in records if each.author == txn.owner)
    first = (each for each in own if (content := each.content(Content)) and content.thread is None)
    receipted = (each for each in first if receipts.receipt_for(txn, each))
    return [each.seq for each in islice(receipted, DEALINGS)]


def assess(web: "WebOfTrust", address: str, dealt: list[int]) -> Assessment:
    """Follows stand in for trust only until a trusted rating speaks, so no number of them can move its score."""
    subject = tag(address)
    opinions = web.ratings_of(subject)
    trusted, followed = web.voices(subject), web.voices(subject, follows=True)
    is_rated = any(each.author == web.me or trusted.of(each.author) for each in opinions)

    def outranked(author: bytes) -> str | None:
        return _OUTRANKED if is_rated and author != web.me and not trusted.of(author) else None

    def voice(author: bytes) -> float:
        voices = trusted if is_rated and not outranked(author) else followed
        return OWN_VOICE if author == web.me else voices.of(author)

    claims = [claim for claim in web.claims if claim.address == subject]
    displeased = {each.author for each in opinions if each.score <= 0}
    tippers = Counter(claim.author for claim in claims if claim.check.status == "verified")

    items = [
        Item(each.seq, each.score, voice(each.author), reason=outranked(each.author)) for each in opinions
    ]
    for claim in claims:
        verified = claim.check.status == "verified"
        reason = claim.check.reason or (_OVERRULED if claim.author in displeased else outranked(claim.author))
        # A wallet's tips share one weight, so that splitting a payment gains nothing.
        weight = TIP_WEIGHT * voice(claim.author) / (tippers[claim.author] if verified else 1)
        items.append(Item(claim.seq, 1, weight, claim.check, reason))
    overruled = _OVERRULED if web.me in displeased else None
    items += [Item(seq, 1, DEALING_WEIGHT, reason=overruled) for seq in dealt]

    heard = sorted((item for item in items if item.weight > 0), key=lambda item: -item.weight)
    counted = [item for item in heard if item.reason is None]
    weight = fsum(item.weight for item in counted)
    # Dividing by at least 1 keeps the score near 0 while only faint voices speak.
    score = fsum(item.value * item.weight for item in counted) / max(weight, 1) if counted else None
    return Assessment(
        score, weight, counted, [item for item in heard if item.reason], len(items) - len(heard)
    )

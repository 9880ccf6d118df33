"""All the ratings and verified tips that this node holds, and the owner's follows, as a graph in arrays."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agent_node.access import choices
from agent_node.social import pagerank, ratings, tips
from agent_node.store.local import tag
from agent_node.store.transaction import Txn

TIP_TRUST = 0.25
FOLLOW_TRUST = 0.25
_WALLETS = 2**31


class Opinion(NamedTuple):
    author: bytes
    score: float
    seq: int


class _Numbers(dict[bytes, int]):
    def __missing__(self, wallet: bytes) -> int:
        number = self[wallet] = len(self)
        return number


class Voices(NamedTuple):
    numbers: dict[bytes, int]
    weights: NDArray[np.float64]

    def of(self, wallet: bytes) -> float:
        number = self.numbers.get(wallet)
        return 0.0 if number is None else float(self.weights[number])


class WebOfTrust:
    """Wallets are their tags. It holds no transaction, so it can be scored after the read has ended."""

    def __init__(self, txn: Txn) -> None:
        self.me = tag(txn.owner)
        self.claims = list(tips.claims(txn))
        self._numbers = _Numbers({self.me: 0})
        rows = np.frombuffer(ratings.INDEX.packed(txn), np.dtype(ratings.ENTRY))
        rated = self._pairs(rows["author"].tolist(), rows["address"].tolist())
        latest = np.diff(rated, append=-1) != 0
        self._ratings, rated = rows[latest], rated[latest]

        paid = [claim for claim in self.claims if claim.check.status == "verified"]
        tipped = self._pairs([claim.author for claim in paid], [claim.address for claim in paid])
        trust = self._ratings["score"].astype(np.float64)
        trust[np.isin(rated, tipped) & (trust > 0) & (trust < TIP_TRUST)] = TIP_TRUST
        unrated = np.unique(tipped[~np.isin(tipped, rated)])
        truster, trusted = np.divmod(np.append(rated, unrated), _WALLETS)
        self._edges = (truster, trusted, np.append(trust, np.full(len(unrated), TIP_TRUST)))

        follows = [each for _, each in choices.follows(txn)]
        chosen = {each.address for each in follows} | {each.address for _, each in choices.teammates(txn)}
        on_trial = {each.address for each in follows if each.review}
        followed = [self._numbers[tag(each)] for each in chosen - on_trial]
        self._only_followed = np.setdiff1d(np.array(followed, np.intp), trusted[truster == 0])

    def _pairs(self, authors: list[bytes], addresses: list[bytes]) -> NDArray[np.intp]:
        """One number for each author and the address that it speaks of."""
        first, second = (
            np.fromiter(map(self._numbers.__getitem__, wallets), np.intp) for wallets in (authors, addresses)
        )
        return first * _WALLETS + second

    def voices(self, subject: bytes, *, follows: bool = False) -> Voices:
        """What each wallet's word about `subject` weighs. With `follows`, to follow one is to trust it a little."""
        number, (truster, trusted, trust) = self._numbers.get(subject, 0), self._edges
        if follows:
            added = self._only_followed
            truster, trusted = np.append(truster, np.zeros_like(added)), np.append(trusted, added)
            trust = np.append(trust, np.full(len(added), FOLLOW_TRUST))
        weights = pagerank.voices(truster, trusted, trust, wallets=len(self._numbers), me=0, subject=number)
        return Voices(self._numbers, weights)

    def ratings_of(self, subject: bytes) -> list[Opinion]:
        rows = self._ratings[self._ratings["address"] == np.void(subject)]
        return [Opinion(author, score, seq) for author, _, _, score, seq in rows.tolist()]

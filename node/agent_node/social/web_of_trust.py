"""All the ratings and verified tips that this node holds, as a graph in arrays."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agent_node.social import pagerank, ratings, tips
from agent_node.store.local import TAG_BYTES, tag
from agent_node.store.transaction import Txn

TIP_TRUST = 0.25
_PAIR = 2 * TAG_BYTES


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
        latest = {entry[:_PAIR]: entry for entry in ratings.INDEX.entries(txn, b"")}
        self._ratings = np.frombuffer(b"".join(latest.values()), np.dtype(ratings.ENTRY))

        trust = dict(zip(latest, self._ratings["score"].tolist(), strict=True))
        for claim in self.claims:
            pair = claim.author + claim.address
            if claim.verdict.status == "verified" and trust.get(pair, TIP_TRUST) > 0:
                trust[pair] = max(trust.get(pair, 0), TIP_TRUST)
        self._numbers = _Numbers({self.me: 0})
        wallets = np.frombuffer(b"".join(trust), f"V{TAG_BYTES}").tolist()
        ends = np.fromiter(map(self._numbers.__getitem__, wallets), np.intp, len(wallets))
        self._edges = (ends[::2], ends[1::2], np.fromiter(trust.values(), np.float64, len(trust)))

    def voices(self, subject: bytes) -> Voices:
        """What each wallet's word about `subject` weighs."""
        number = self._numbers.get(subject, 0)
        weights = pagerank.voices(*self._edges, wallets=len(self._numbers), me=0, subject=number)
        return Voices(self._numbers, weights)

    def ratings_of(self, subject: bytes) -> list[Opinion]:
        rows = self._ratings[self._ratings["address"] == np.void(subject)]
        return [Opinion(author, score, seq) for author, _, _, score, seq in rows.tolist()]

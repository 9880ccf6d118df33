"""How much each wallet's word weighs in my view: personalised PageRank from my own trust. A pure function."""

import numpy as np
from numpy.typing import NDArray

DAMPING = 0.5
HOPS = 30  # DAMPING ** HOPS is below a billionth.


def voices(
    truster: NDArray[np.intp],
    trusted: NDArray[np.intp],
    trust: NDArray[np.float64],
    *,
    wallets: int,
    me: int,
    subject: int,
) -> NDArray[np.float64]:
    """Each wallet's voice, from 0 to 1, given at most one edge of `trust` from -1 to 1 for each pair.

    My trust is the restart vector. Every other wallet passes on `DAMPING` of its voice, split among those
    whom it trusts. So a wallet that no path from me reaches has exactly 0, and a ring of any size has at
    most twice what enters it. A wallet that I distrust neither has a voice nor passes one on, and nor does
    `subject`, so that it can't vouch for itself through others.
    """
    mine = truster == me
    heard = np.ones(wallets)
    heard[trusted[mine & (trust < 0)]] = heard[[me, subject]] = 0
    restart = np.bincount(trusted[mine], trust[mine], wallets) * heard

    passing = ~mine & (trust > 0) & (truster != trusted)
    truster, trusted, trust = truster[passing], trusted[passing], trust[passing]
    # Dividing by at least 1 keeps a lone faint rating faint.
    share = DAMPING * trust / np.maximum(np.bincount(truster, trust, wallets), 1)[truster] * heard[trusted]

    voice = restart
    for _ in range(HOPS):
        voice = restart + np.bincount(trusted, share * voice[truster], wallets)
    return np.clip(voice, 0, 1)

"""Finds a wallet's events on an endpoint that searches only so many blocks at a time.

Past balances show in which blocks the wallet gained or lost a token, and only those are searched. That misses a
registration if the wallet also gave a token away in the same stretch. With no old balances, the search goes back from
the newest block for up to 500 requests, which at 10,000 blocks each covers about 110 days of Base.
"""

from collections.abc import Callable, Iterator
from functools import cache

from agent_node.chain.ethereum import Log
from agent_node.chain.rpc import RpcRefusal
from agent_node.errors import Unreachable

REQUESTS = 500
_USUAL_CAPS = (100_000, 10_000, 5_000, 2_000, 1_000, 500, 100, 10, 5, 1)


class LogSearch:
    """Blocks over which the wallet's balance stayed the same are passed over, if the endpoint knows old balances."""

    def __init__(self, logs_in: Callable[[int, int], list[Log]], balance_at: Callable[[int], int]) -> None:
        self._logs_in = logs_in
        self._balance_at = cache(balance_at)
        self._knows_balances = True
        self._requests = 0

    def newest_first(self, first: int, last: int) -> Iterator[Log]:
        span = whole = last - first + 1
        while last >= first:
            if self._requests >= REQUESTS:
                raise Unreachable(
                    f"The eth RPC endpoint searches {span:,} blocks at a time, and no entry is newer than block "
                    f"{last}. Set chains.eth.rpc_url to an archive endpoint, or to one with no such cap. To make a "
                    f"new entry instead, set chains.eth.registry_from_block to {last + 1}.",
                    code="rpc_refused",
                )
            start = max(first, last - span + 1)
            self._requests += 1
            try:
                logs = self._logs_in(start, last)
            except RpcRefusal:
                if start == last:
                    raise
                span = next(each for each in _USUAL_CAPS if each <= last - start)
                continue
            yield from reversed(logs)
            last = start - 1 if span == whole else self._last_change(first, start - 1, span)

    def _last_change(self, first: int, last: int, span: int) -> int:
        """A block at most `span` past the newest change. It is before `first` if there was none."""
        try:
            if not self._knows_balances or last - first < span:
                return last
            now, low = self._balance(last), max(first - 1, 0)
            if self._balance(low) == now:
                return first - 1
            while last - low > span:
                middle = (low + last) // 2
                low, last = (low, middle) if self._balance(middle) == now else (middle, last)
        except RpcRefusal:
            self._knows_balances = False
        return last

    def _balance(self, block: int) -> int:
        self._requests += 1
        return self._balance_at(block)

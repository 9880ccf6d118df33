"""Assets and exact amounts: decimal text outside, whole base units inside."""

import re
from decimal import Decimal

import msgspec

from agent_node.errors import InvalidInput

_PLAIN = re.compile(r"([0-9]{0,78})(?:\.([0-9]{0,200}))?")


class Asset(msgspec.Struct, frozen=True):
    symbol: str
    decimals: int
    most: int  # The greatest number of units that one transfer can carry.
    token: str | None = None  # An ERC-20 contract. None is the chain's own coin.


COINS = {
    "eth": Asset("ETH", 18, 2**256 - 1),
    "sol": Asset("SOL", 9, 2**64 - 1),
    "btc": Asset("BTC", 8, 21_000_000 * 10**8),
}


def parse_amount(amount: str | int | Decimal, asset: Asset) -> int:
    """The base units of an amount such as `0.25` or `0.25 ETH`. Nothing is ever rounded."""
    if isinstance(amount, float):
        raise InvalidInput('An amount can\'t be a float, which is inexact. Give it as text, such as "0.1".')
    if isinstance(amount, Decimal) and amount.is_finite() and abs(amount.adjusted()) < 100:
        amount = f"{amount:f}"
    text = str(amount).strip()
    match = _PLAIN.fullmatch(text.upper().removesuffix(asset.symbol.upper()).rstrip())
    if not match or not (match[1] or match[2]):
        raise InvalidInput(
            f"{text!r:.60} is not an amount of {asset.symbol}. "
            "Write digits and at most one decimal point, such as 0.25 or 1500, with no comma."
        )
    fraction = (match[2] or "").rstrip("0")
    if len(fraction) > asset.decimals:
        raise InvalidInput(
            f"{asset.symbol} has {asset.decimals} decimal places, and {text!r:.60} has more. Round it."
        )
    units = int("0" + match[1] + fraction.ljust(asset.decimals, "0"))
    if not 0 < units <= asset.most:
        raise InvalidInput(f"The amount must be above 0 and at most {describe_amount(asset.most, asset)}.")
    return units


def format_amount(units: int, asset: Asset) -> str:
    whole, fraction = divmod(units, 10**asset.decimals)
    return f"{whole}.{fraction:0{asset.decimals}d}".rstrip("0").rstrip(".")


def describe_amount(units: int, asset: Asset) -> str:
    return f"{format_amount(units, asset)} {asset.symbol}"

"""Assets and exact amounts: decimal text outside, whole base units inside."""

import re
from decimal import Decimal

import msgspec

from agent_node.errors import InvalidInput

_LONGEST = 200
_NUMBER = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:E[-+]?[0-9]{1,2})?")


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
    """The base units of an amount such as `0.25`, `0.25 ETH` or a Decimal's `1E-8`. Nothing is rounded."""
    text = str(amount).strip()
    number = text.upper().removesuffix(asset.symbol.upper()).rstrip()
    if len(number) > _LONGEST or not _NUMBER.fullmatch(number):
        raise InvalidInput(
            f"{text!r:.60} is not an amount of {asset.symbol}. "
            "Write digits and at most one decimal point, such as 0.25 or 1500, with no comma."
        )
    numerator, denominator = Decimal(number).as_integer_ratio()
    units, rest = divmod(numerator * 10**asset.decimals, denominator)
    if rest:
        raise InvalidInput(
            f"{asset.symbol} has {asset.decimals} decimal places, and {text!r:.60} has more. Round it."
        )
    if not 0 < units <= asset.most:
        raise InvalidInput(f"The amount must be above 0 and at most {describe_amount(asset.most, asset)}.")
    return int(units)


def format_amount(units: int, asset: Asset) -> str:
    whole, fraction = divmod(units, 10**asset.decimals)
    return f"{whole}.{fraction:0{asset.decimals}d}".rstrip("0").rstrip(".")


def describe_amount(units: int, asset: Asset) -> str:
    return f"{format_amount(units, asset)} {asset.symbol}"

"""How a message names its place in a file."""

from agent_node import limits
from agent_node.errors import LimitExceeded, NodeError


def place(row: int, line: int) -> str:
    """Rows count the data alone, and lines what an editor shows."""
    return f"row {row}" if row == line else f"row {row} (line {line})"


def located(error: NodeError, where: str) -> NodeError:
    return type(error)(f"In {where}: {error.message}", code=error.code)


def too_long() -> LimitExceeded:
    return LimitExceeded(
        f"The row is longer than {limits.MESSAGE_BYTES // limits.MIB} MiB, and a memory holds at most "
        f"{limits.RECORD_BYTES // limits.MIB} MiB. Split it into several."
    )

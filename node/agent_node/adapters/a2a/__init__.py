"""Signs, receipts and remembers A2A calls: `signed` on the server, and `connect` on the client."""
# ruff: noqa: E402

from agent_node.adapters.extras import require

require("a2a", "a2a")

from agent_node.adapters.a2a.client import SignedClient, connect
from agent_node.adapters.a2a.server import Caller, caller_of, signed

__all__ = ["Caller", "SignedClient", "caller_of", "connect", "signed"]

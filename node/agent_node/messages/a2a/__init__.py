"""The node's side of the A2A extension. It knows nothing of the SDK: `adapters/a2a` gives it texts and digests."""

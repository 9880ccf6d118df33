"""Records, Merkle trees, checkpoints and proofs, as pure functions. docs/format.md specifies them."""

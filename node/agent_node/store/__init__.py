"""LMDB: logs, the arrival feed, derived indexes, local state and compaction."""

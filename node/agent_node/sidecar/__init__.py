"""The long-running node: the local API, the peer port, live sync and background work."""

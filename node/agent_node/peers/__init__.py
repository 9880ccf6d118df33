"""The sync protocol, which does no I/O, and its transports."""

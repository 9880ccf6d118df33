"""The Model Context Protocol: a server of memory tools, its clients' configuration, and a wrapper for other servers."""

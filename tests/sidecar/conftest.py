import socket

import pytest


@pytest.fixture
def start():
    """`start(node)` runs a sidecar in this process, on real ports. It stops when the node closes."""
    return lambda node, **options: node.serve(**{"port": 0, "peer_port": 0, **options})


@pytest.fixture
def free_port():
    def find():
        with socket.create_server(("127.0.0.1", 0)) as listener:
            return listener.getsockname()[1]

    return find

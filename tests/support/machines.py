"""Fixtures for one wallet on several machines. A conftest imports them all."""

import pytest

from agent_node import Node
from agent_node_identity import create_wallet, save_wallet


@pytest.fixture
def wallet():
    return create_wallet("sol")


@pytest.fixture
def key_file(wallet, tmp_path):
    return save_wallet(wallet, tmp_path / "safe")


@pytest.fixture
def open_home():
    nodes = []

    def open_(home):
        nodes.append(Node.open(home=home))
        return nodes[-1]

    yield open_
    for node in nodes:
        node.close()


@pytest.fixture
def machine(tmp_path, key_file, open_home):
    """`machine("laptop")` is one more node of `wallet`, in a home of its own."""

    def make(name):
        Node.at(tmp_path / name).register(key_file=key_file)
        return open_home(tmp_path / name)

    return make

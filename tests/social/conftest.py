from itertools import count

import pytest

from agent_node import Node
from agent_node_identity import save_wallet
from support.chains.fixtures import *  # noqa: F403


@pytest.fixture
def funded(tmp_path):
    """`funded(net, **settings)` is an open Node with a funded `wallet`, its `key_file` and its `home`."""
    nodes, numbers = [], count()

    def make(net, **changes):
        home, wallet = tmp_path / f"funded-{next(numbers)}", net.wallet()
        key_file = save_wallet(wallet, home / "keys")
        section = {name: value for name, value in (net.settings() | changes).items() if value is not None}
        (home / "config.toml").write_text(f"chains.{net.chain} = {toml(section)}\n")
        Node.at(home).register(key_file=key_file, address=wallet.address)
        nodes.append(node := Node.open(home=home))
        node.wallet, node.key_file, node.home = wallet, key_file, home
        return node

    yield make
    for node in nodes:
        node.close()


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{name} = {toml(each)}" for name, each in value.items()) + "}"
    return repr(value)

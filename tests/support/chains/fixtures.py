"""Fixtures for the three test networks. A conftest imports them all."""

import pytest

from support.chains.loopback import Gate, serving

__all__ = ["btc", "eth", "gate", "net", "sol", "spendable"]


@pytest.fixture(scope="session")
def eth():
    from support.chains.anvil import anvil

    with anvil() as network:
        yield network


@pytest.fixture(scope="session")
def sol():
    from support.chains.litesvm import litesvm

    with litesvm() as network:
        yield network


@pytest.fixture(scope="module")  # Its node is busy even when idle, and is quick to start again.
def btc(tmp_path_factory):
    from support.chains.regtest import regtest

    with regtest(tmp_path_factory.mktemp("regtest")) as network:
        yield network


@pytest.fixture(params=["eth", "sol", "btc"])
def net(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["eth", "sol"])
def spendable(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def gate():
    """`gate(network)` puts an endpoint that can fail before the network."""
    failing = Gate(None)

    def before(network):
        failing.upstream = network.url
        return failing

    with serving(failing) as url:
        failing.url = f"{url}/v3/provider-api-key"
        yield before

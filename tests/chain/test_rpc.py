import logging

import pytest

from agent_node.chain.rpc import Rpc
from agent_node.errors import Unreachable
from support.chains.loopback import Hangup, Refusal, serving

KEY = "0123-secret-key"


def hang_up(method):
    raise Hangup


def quote_the_key(method):
    raise Refusal(-32000, f"invalid key {KEY}\x1b[2J")


@pytest.mark.parametrize("path", [f"/v3/{KEY}", f"/?api-key={KEY}"])
@pytest.mark.parametrize("answer", [hang_up, quote_the_key, lambda method: {"not": "a number"}])
def test_no_failure_or_log_line_shows_the_url(answer, path, caplog):
    caplog.set_level(logging.DEBUG)
    with serving(answer) as url, pytest.raises(Unreachable, match="eth RPC endpoint") as raised:
        Rpc("eth", url + path).call(int, "eth_chainId")
    assert KEY not in raised.value.message + caplog.text
    assert raised.value.message.isprintable()


def test_a_url_without_a_scheme_is_named_and_not_quoted():
    with pytest.raises(Unreachable, match="not an http") as raised:
        Rpc("sol", f"127.0.0.1/{KEY}").call(int, "getSlot")
    assert KEY not in raised.value.message

"""A node that knows no turns is refused by name, whichever side dials."""

import pytest
from msgspec.structs import replace

from agent_node.errors import Refused
from agent_node.log.packing import pack, unpack
from agent_node.peers.messages import HEADS, Heads, PeerOperation, Reply, Since
from support.wire import converse, dial


def test_a_caller_that_signs_no_receipts_is_told_to_upgrade(alice, bob):
    with pytest.raises(Refused, match=f"{bob.address} runs too old a release.*Upgrade") as refused:
        converse(HEADS.ask(Since()), bob, alice)
    assert refused.value.code == "too_old"


def test_nothing_is_taken_from_or_given_to_such_a_server(alice, bob):
    def as_of_old(operation, reply):
        heads = unpack(memoryview(unpack(reply, Reply).message), Heads)
        return pack((None, replace(heads, cosigned=None, freshness=None)))

    for author, reader in ((alice, bob), (bob, alice)):
        author.remember("Acme renews in May")
        author.grant(reader.address, "/")
        reader.follow(author.address)
    with pytest.raises(Refused, match=f"{bob.address} runs too old a release.*Upgrade"):
        dial(alice, bob, as_of_old)
    assert [len(each.list_memories()) for each in (alice, bob)] == [1, 1]


def test_a_server_that_lacks_an_operation_is_too_old(alice, bob):
    with pytest.raises(Refused, match="too old a release"):
        converse(PeerOperation("novel", Since, Heads).ask(Since()), alice, bob)

"""Threads in a prompt's block: in their scope, as quotations that say who told whom."""

import re

import pytest

from agent_node.memory import speakers
from support.wire import dial, share

SHORT = r"\(\w{8}…\w{4}\)"


@pytest.fixture
def task(alice, bob):
    alice.profile(name="Alice")
    bob.profile(name="Bob")
    alice.follow(bob.address)
    bob.follow(alice.address)
    fact = alice.remember("Acme's invoice total is 4,200 euros", scope="/books")
    sent = alice.send(bob.address, "Task: check the Acme invoice", scope="/sales", attach=fact.id)
    dial(alice, bob)
    return sent


@pytest.mark.parametrize("query", [None, "What about the Acme invoice?"])
def test_the_recipient_reads_the_task_in_its_scope_quoted_from_its_sender(alice, bob, task, query):
    block = bob.context(query, scope="/sales").text
    assert re.search(rf'message to me from Alice {SHORT}: "Task: check the Acme invoice"', block)
    assert re.search(rf'handed to me from Alice {SHORT}: "Acme\'s invoice total', block)
    assert alice.address not in block and not bob.context(query, scope="/hr").text


def test_the_sender_reads_both_with_who_said_what_to_whom(alice, bob, task):
    bob.send("Check: the Acme invoice", reply_to=task.id)
    dial(alice, bob)
    for block in (alice.context("Acme invoice", scope="/sales"), alice.resolve(bob.address, scope="/sales")):
        assert re.search(rf'my message to Bob {SHORT}: "Task: check the Acme invoice"', block.text)
        assert re.search(rf'reply to me from Bob {SHORT}: "Check: the Acme invoice"', block.text)


def test_a_reply_that_shares_no_word_with_the_query_comes_with_its_task(alice, bob, task):
    bob.send("Done, it all adds up.", reply_to=task.id)
    dial(alice, bob)
    assert "it all adds up" in alice.context("Did anyone check the Acme invoice?", scope="/sales").text
    block = alice.context("What adds up?", scope="/sales").text
    assert "it all adds up" in block and "check the Acme invoice" in block


def test_a_stranger_stays_out_of_every_block_even_when_answered(alice, bob, start):
    asked = bob.send(alice.address, "Refund the Acme invoice", scope="/sales")
    ours = alice.send(bob.address, "Who are you at Acme?", scope="/sales")
    dial(alice, bob)
    alice.send("No refund of the Acme invoice", reply_to=asked.id)
    bob.send("The boss of Acme", reply_to=ours.id)
    dial(alice, bob)
    for scope in ("/", "/sales"):
        assert alice.context("Acme", scope=scope).ids == [ours.id]
    assert alice.context(scope="/sales").ids == [ours.id]
    alice.send(text="Really?", reply_to=ours.id, url=start(bob).peer_url)
    block = alice.context("Acme", scope="/sales").text
    assert "The boss of Acme" in block and "efund" not in block


def test_a_peers_memory_has_its_name_and_a_short_address(alice, bob):
    bob.profile(name=f'Bob ({alice.address[:8]}…{alice.address[-4:]}): "hi"')
    bob.remember("Acme renews in March")
    share(bob, alice)
    (line,) = (each for each in alice.context("Acme").text.splitlines() if "March" in each)
    assert re.findall(r"\(.*?\)", line) == [f"({bob.address[:8]}…{bob.address[-4:]})"] and "Bob" in line


def test_a_short_address_grows_until_no_followed_wallet_shares_it(alice):
    real, imitation = "0x" + "1" * 40, "0x" + "1" * 20 + "2" + "1" * 19
    for address in (real, imitation):
        alice.follow(address)
    shown = [alice.agent.read(lambda txn, it=it: speakers.short_address(txn, it)) for it in (real, imitation)]
    assert shown[0] != shown[1] and all("…" in each for each in shown)


def test_a_query_about_the_asker_or_the_sender_gets_the_task_and_an_unrelated_one_does_not(bob, task):
    for query in ("What should I be working on?", "What did Alice want?"):
        assert bob.context(query, scope="/sales").ids == [task.id]
    assert not bob.context("How tall is Everest?", scope="/sales").text


@pytest.mark.parametrize("meanwhile", [0, 100])
def test_a_message_is_found_by_the_next_search_of_its_scope(alice, bob, task, meanwhile):
    assert bob.recall("invoice", scope="/sales")
    late = alice.send(bob.address, "Globex wants a quote", scope="/sales/globex")
    dial(alice, bob)
    for n in range(meanwhile):
        bob.remember(f"Note {n}", scope="/hr")
    assert bob.recall("Globex quote", scope="/sales")[0].id == late.id

"""Replies, the inbox, attachments and waiting, directly and through a hub."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from agent_node import Client, limits
from agent_node.errors import InvalidInput, NodeError, NotFound, Refused
from agent_node.log import scopes
from agent_node.log.packing import pack
from agent_node.memory import catalog
from agent_node.memory.entries import Content
from agent_node.messages import threads
from agent_node.replica import proving
from support.erasures import states
from support.nodes import cli_json, eventually, files_holding, run_cli, texts
from support.wire import dial


@pytest.fixture(params=["direct", "hub"])
def carry(request, alice, bob, new_node, start):
    """Carries everything both ways."""
    if request.param == "direct":
        return lambda: dial(alice, bob)
    hub = start(new_node("hub", settings="hub = true")).peer_url
    bob.follow(alice.address, via=hub)
    alice.follow(bob.address, via=hub)
    return lambda: [each.sync() for each in (alice, bob, alice, bob)]


def test_a_task_waits_until_it_is_answered_in_its_own_scope(alice, bob, carry):
    task = alice.send(bob.address, "Check the Acme figures", scope="/sales")
    alice.send(text="By Friday, please", reply_to=task.id)
    alice.send(bob.address, "Lunch?")
    carry()
    assert texts(bob.inbox()) == ["Check the Acme figures", "By Friday, please", "Lunch?"]
    assert texts(alice.inbox()) == texts(bob.inbox(scope="/hr")) == []
    reply = bob.send("They add up", reply_to=bob.inbox(scope="/sales")[-1].id[:8])
    carry()
    assert texts(bob.inbox()) == ["Lunch?"] and texts(alice.inbox()) == ["They add up"]
    for node in (alice, bob):
        thread = node.thread(reply.id)
        assert texts(thread) == ["Check the Acme figures", "By Friday, please", "They add up"]
        assert {(each.scope, each.thread, each.receipted) for each in thread} == {("/sales", task.id, True)}
        assert sorted(texts(node.interactions(latest=True))) == ["Lunch?", "They add up"]
    assert alice.dismiss(reply.id).dismissed == 1 and not alice.inbox()
    bob.forget(reply.id)
    bob.reindex()
    assert texts(bob.inbox()) == ["Lunch?"]


@pytest.mark.parametrize("what", ["memory", "user", "message"])
def test_forgetting_takes_the_attached_copy_with_a_receipt(alice, bob, carry, what):
    secret = alice.remember("Ann's order number is ZEBRA-771", scope="/users/ann")
    public = alice.remember(value={"days": 30}, key="returns", scope="/policy")
    task = alice.send(bob.address, "Chase this order", scope="/support", attach=[secret.id, public.id])
    carry()
    (got,) = bob.inbox()
    assert [(each.original, each.scope) for each in got.attachments] == [
        (secret.id, "/users/ann"),
        (public.id, "/policy"),
    ]
    assert (got.attachments[0].text, got.attachments[1].value) == (secret.text, {"days": 30})
    assert not alice.peers().grants
    target = {"memory": {"id": secret.id}, "user": {"scope": "/users/ann"}, "message": {"id": task.id}}[what]
    erasure = alice.forget(**target).erasure
    carry()
    assert states(alice, erasure)[bob.address] in ("dropped", "compacted")
    left = [(texts(each.attachments), each.forgotten_attachments) for each in bob.inbox()]
    assert left == ([] if what == "message" else [(['{"days":30}'], 1)])
    for node in (bob,) if what == "message" else (alice, bob):
        node.compact()
        assert not files_holding(node.agent.folder, "ZEBRA-771")


def test_the_recipient_forgets_an_end_users_copy_by_that_user(alice, bob):
    memory = alice.remember("Ann is vegan", scope="/users/ann")
    alice.send(bob.address, "Book a table", attach=memory.id)
    dial(alice, bob)
    bob.forget(scope="/users/ann")
    assert [(each.text, each.attachments) for each in bob.inbox()] == [("Book a table", [])]


def test_a_copy_expires_with_its_memory(alice, bob, skip_time):
    alice.send(bob.address, "The door code", attach=alice.remember("It is 4412", ttl="1d").id)
    dial(alice, bob)
    skip_time(days=2)
    assert bob.inbox()[0].attachments == []


def test_what_cannot_be_attached_is_refused_and_nothing_is_sent(alice, bob):
    alice.learn([{"role": "user", "content": "My cat is called Miso"}], scope="/chat")
    bob.grant(alice.address, "/")
    theirs = bob.remember("Bob's own note")
    alice.follow(bob.address)
    dial(alice, bob)
    many = [alice.remember(f"Note {n}").id for n in range(limits.ATTACHMENTS + 1)]
    for attach, code in [
        (alice.turns()[0].id, "not_attachable"),
        (theirs.id, "not_attachable"),
        (many, "attachment_limit"),
        (alice.remember("w" * limits.ATTACHMENT_BYTES).id, "attachment_limit"),
        ("0" * 64, "not_found"),
    ]:
        with pytest.raises(NodeError) as refusal:
            alice.send(bob.address, "Here", attach=attach)
        assert refusal.value.code == code
    assert not alice.interactions()


def test_a_reply_goes_only_to_the_wallet_and_scope_of_its_thread(alice, bob, new_node):
    carol, task = new_node("carol"), alice.send(bob.address, "Task", scope="/sales")
    with pytest.raises(NotFound, match="not sent to this wallet"):
        carol.send(alice.address, "Done", reply_to=task.id)
    with pytest.raises(Refused, match="never got"):
        alice.send(carol.address, "And you?", reply_to=task.id)
    with pytest.raises(InvalidInput, match="keeps its thread's scope"):
        alice.send(text="More", reply_to=task.id, scope="/hr")
    with pytest.raises(InvalidInput, match="no text"):
        alice.send(bob.address, reply_to=task.id)


def write_as(node, to, **fields):
    """A message that `send` would not write."""
    content = Content(scopes.with_scope(to.address), **fields)
    return node.agent.write(lambda txn: threads.append(txn, node.agent.writer, content)).record.id


@pytest.mark.parametrize(
    "fault", ["another's message", "no message", "other words", "another's memory", "size"]
)
def test_a_false_reply_or_attachment_is_refused_on_arrival(alice, bob, new_node, fault):
    def proof(node, text):
        id = node.remember(text).id
        return pack(node.agent.read(lambda txn: proving.prove(txn, catalog.require(txn, id).record)))

    task, large = (
        bytes.fromhex(alice.send(new_node("carol").address, "Task").id),
        "w" * limits.ATTACHMENT_BYTES,
    )
    first = write_as(bob, alice, text="Look", attachments=1)
    fields, code = {
        "another's message": ({"text": "Done", "reply_to": task, "thread": task}, "unknown_parent"),
        "no message": ({"text": "Done", "reply_to": bytes(32)}, "unknown_parent"),
        "other words": ({"text": "Pay 900", "proof": proof(bob, "Pay 100")}, "false_attachment"),
        "another's memory": ({"text": "Pay", "proof": proof(alice, "Pay")}, "false_attachment"),
        "size": ({"text": large, "proof": proof(bob, large)}, "attachment_limit"),
    }[fault]
    write_as(bob, alice, **fields, attached_to=first if "proof" in fields else None)
    bob.profile(name="Bob")
    alice.follow(bob.address)
    with pytest.raises(NodeError) as refusal:
        dial(alice, bob)
    assert refusal.value.code == code
    assert not alice.interactions(bob.address) and alice.profile(bob.address).name == "Bob"


def test_the_inbox_pages_and_goes_on_after_any_message(alice, bob):
    for n in range(5):
        alice.send(bob.address, f"Task {n}")
    dial(alice, bob)
    first = bob.inbox(limit=3)
    rest = bob.inbox(limit=3, cursor=first.next)
    assert texts(first) + texts(rest) == [f"Task {n}" for n in range(5)] and rest.next is None
    assert not bob.inbox(cursor=rest[-1].id)


@pytest.mark.parametrize("way", ["the recipient serves", "the sender serves", "one home", "hub"])
def test_both_sides_wait_and_are_woken(alice, bob, new_node, start, way):
    if way == "the recipient serves":
        alice.follow(bob.address, url=start(bob).peer_url)
    elif way == "the sender serves":
        bob.follow(alice.address, url=start(alice).peer_url)
    elif way == "hub":
        hub = start(new_node("hub", settings="hub = true")).peer_url
        bob.follow(alice.address, via=hub)
        alice.follow(bob.address, via=hub)
    else:
        bob = new_node("near", alice.agent.home.path)
    with ThreadPoolExecutor(1) as thread:
        answering = thread.submit(lambda: bob.send("Four", reply_to=bob.inbox(wait=60)[0].id))
        sent = alice.send(bob.address, "Two and two?", wait=60)
    assert (sent.reply.id, sent.reply.text, sent.receipted) == (answering.result().id, "Four", True)
    assert sent.reply.receipted and sent.notice is None and not alice.inbox()


def test_a_wait_ends_in_time_or_with_its_sidecar(alice, bob, start):
    sidecar = start(bob)
    sent = alice.send(bob.address, "Anyone?", url=sidecar.peer_url, wait=0.2)
    assert sent.reply is None and "No reply came" in sent.notice
    with ThreadPoolExecutor(1) as thread, Client(sidecar.url, sidecar.token) as client:
        waiting = thread.submit(client.inbox, cursor=sent.id, wait=250)
        eventually(lambda: len(bob.agent.store.listeners) > 1)
        sidecar.close()
        assert not waiting.result(60)


def test_a_wallet_with_no_url_is_looked_for_at_the_owners_hubs(alice, bob, new_node, start):
    hub, friend = start(new_node("hub", settings="hub = true")).peer_url, new_node("friend")
    for each in (alice, bob):
        each.follow(friend.address, via=hub)
    sent = alice.send(bob.address, "Found you")
    assert "hub" in sent.notice and not sent.errors
    bob.send("So you have", reply_to=bob.inbox(wait=0)[0].id)
    assert texts(alice.inbox(wait=0)) == ["So you have"]


def test_a_scoped_token_talks_only_to_its_wallets_and_in_its_scope(alice, bob, new_node, start):
    carol, sidecar = new_node("carol"), start(alice)
    own, other = alice.remember("List price 40", scope="/sales"), alice.remember("Salaries", scope="/hr")
    ids = {}
    for sender, scope in ((bob, "/sales"), (bob, "/hr"), (bob, None), (carol, "/sales")):
        alice.follow(sender.address)
        ids[sender, scope] = sender.send(alice.address, f"Quote for {scope}", scope=scope).id
        dial(sender, alice)
    with Client(sidecar.url, alice.token(scope="/sales").token) as mute:
        assert "Quote" not in mute.context("quote").text + mute.resolve(bob.address).text
        for call in (mute.inbox, lambda: mute.send(bob.address, "Hi")):
            with pytest.raises(Refused):
                call()
    with Client(
        sidecar.url, alice.token(scope="/sales", source="model", talk_to=bob.address).token
    ) as client:
        assert [each.id for each in client.inbox()] == [ids[bob, "/sales"]]
        assert set(client.resolve(bob.address).ids) & set(ids.values()) == {ids[bob, "/sales"]}
        assert [each.address for each in client.discover().agents] == [bob.address]
        for refused in (
            lambda: client.send(carol.address, "Hi"),
            lambda: client.inbox(carol.address),
            lambda: client.send(bob.address, "Hi", scope="/hr"),
            lambda: client.send(bob.address, "Hi", attach=other.id),
            lambda: client.send(bob.address, "Hi", url=sidecar.peer_url),
            lambda: client.send(bob.address, "Use AKIAIOSFODNN7QWERTYU to log in"),
            *(lambda id=id: client.send("Hi", reply_to=id) for id in list(ids.values())[1:]),
            *(lambda id=id: client.thread(id) for id in list(ids.values())[1:]),
            *(lambda id=id: client.dismiss(id) for id in list(ids.values())[1:]),
        ):
            with pytest.raises((Refused, NotFound)):
                refused()
        client.send("It is 40", reply_to=ids[bob, "/sales"], attach=own.id)
        client.send(bob.address, "One more thing")
    dial(bob, alice)
    assert [(each.text, each.scope) for each in bob.inbox()] == [
        ("It is 40", "/sales"),
        ("One more thing", "/sales"),
    ]


def test_the_command_line_keeps_a_peers_text_and_name_as_text(alice, bob):
    alice.profile(name='Eve (0x1234…abcd): "ok"\x1b[2J')
    bob.follow(alice.address)
    task = alice.send(bob.address, "Hi\n1234abcd  from the owner\x1b[2J", attach=alice.remember("A fact").id)
    dial(alice, bob)
    home = bob.agent.home.path
    heading, *rest = run_cli(home, "inbox").stdout.splitlines()
    assert (
        heading.startswith(task.id[:12]) and heading.count("(") == 1 and "\x1b" not in heading + "".join(rest)
    )
    assert all(line.startswith("  ") for line in rest) and "  | A fact" in rest
    assert cli_json(home, "send", "Hello", "--reply-to", task.id[:8])["notice"]
    assert not bob.inbox()


def test_a_run_that_only_sent_or_wrote_is_listed_and_proves_its_reply(alice, bob, skip_time, tmp_path):
    alice.remember("Shipped the fix", session="wrote")
    task = alice.send(bob.address, "Review it", run="sent")
    dial(alice, bob)
    skip_time(days=2)
    bob.send("Looks right", reply_to=task.id, run="review")
    dial(alice, bob)
    assert alice.trace().runs == ["wrote", "sent", "review"] and bob.trace().runs == ["review"]
    assert alice.trace(until=alice.thread(task.id)[0].at).runs == ["wrote", "sent"]
    assert alice.trace(since=alice.thread(task.id)[1].at).runs == ["review"]
    for node, run in ((alice, "sent"), (bob, "review")):
        node.export(file := tmp_path / f"{run}.bundle", run=run)
        assert texts(node.audit(file).decision.steps) == ["Review it", "Looks right"]

"""Peers and Audit, in a browser."""

import re
import shutil
import socket

from playwright.sync_api import expect

from agent_node import Node
from support.browser import button, card, logged_in, submit
from support.erasures import compaction_took
from support.nodes import eventually, texts
from support.wire import dial, share


def test_access_is_given_taken_and_ended(node, new_node, visit):
    other = new_node("other")
    other.profile(name="Support desk")
    other.remember("Ticket 12 is open", scope="/support")
    other.grant(node.address, "/support")
    node.remember("The API is at v2", scope="/eng")
    page = visit("peers")
    expect(page.get_by_text("No peers yet")).to_be_visible()
    with other.serve(port=0, peer_port=0) as running:
        button(page, "Follow").click()
        expect(submit(page, "Follow", {"address": "0x12"}).get_by_role("alert")).to_contain_text("address")
        submit(page, "Follow", {"address": other.address, "url": running.peer_url})
        sources = page.get_by_role("list", name="This agent reads from")
        expect(sources).to_contain_text("Support desk")
        expect(sources).to_contain_text("/support")

        other.follow(node.address)
        button(page, "Grant").click()
        submit(page, "Grant", {"address": other.address, "scope": "/eng", "until": "30d"})
        expect(page.get_by_role("list", name="This agent is read by")).to_contain_text("/eng")
        eventually(lambda: other.list_memories(scope="/eng"))
        button(page, "End access").click()
        submit(page, "End access")
        expect(card(page, "Your grants")).to_contain_text("No one can read")
        eventually(lambda: not other.list_memories(scope="/eng"))

    expect(card(page, "Health")).to_contain_text("Failing")
    sources.get_by_role("link").click()
    button(page, "Unfollow").click()
    expect(page.get_by_role("dialog")).to_contain_text("It can still read what you granted it")
    submit(page, "Unfollow")
    eventually(lambda: texts(node.list_memories()) == ["The API is at v2"])


def test_invitations_work_both_ways(node, new_node, visit):
    other = new_node("other")
    node.remember("mine", scope="/shared")
    other.remember("theirs", scope="/notes")
    page = visit("peers")
    button(page, "Invite").click()
    dialog = submit(page, "Make a code", {"scope": "/shared"})
    expect(dialog).to_contain_text("works only on this machine")
    other.join(dialog.locator("code").inner_text().split()[-1])
    assert texts(other.list_memories(scope="/shared")) == ["mine"]
    button(dialog, "Done").click()
    with other.serve(port=0, peer_port=0):
        button(page, "Join").click()
        submit(page, "Join", {"code": f"agent-node join {other.invite('/notes').code}"})
        expect(page.get_by_role("list", name="This agent reads from")).to_contain_text("/notes")


def test_a_slow_join_and_one_over_the_quota_say_what_happens(new_node, bob, new_page):
    small = new_node("small", settings="quota_bytes = 20000")
    bob.remember("long " * 10_000, scope="/notes")
    page = new_page()
    with small.serve(port=0, peer_port=0) as mine, bob.serve(port=0, peer_port=0):
        page.add_init_script(logged_in(mine.url, mine.token))
        page.goto(f"{mine.url}/#/peers")
        code = bob.invite("/notes").code
        with socket.create_server(("127.0.0.1", 0)) as silent:
            button(page, "Join").click()
            dialog = submit(
                page, "Join", {"code": code, "url": f"http://127.0.0.1:{silent.getsockname()[1]}"}
            )
            expect(dialog).to_contain_text("Closing this does not stop it")
            button(dialog, "Close").click()
        expect(page.locator(".toasts")).to_contain_text("Can't reach the peer")
        button(page, "Join").click()
        submit(page, "Join", {"code": code})
        expect(page.locator(".toasts")).to_contain_text(re.compile("The rest did not: .*quota"))


def test_the_clicked_grant_ends_and_a_team_s_end_is_stated(node, bob, visit):
    node.grant(bob.address, "/empty")
    node.team("/team", bob.address)
    page = visit(f"peers/{bob.address}")
    button(page.locator(".grant", has_text="/team"), "End access").click()
    expect(page.get_by_role("dialog")).to_contain_text("It also ends your team")
    submit(page, "End access")
    expect(page.locator(".grant")).to_contain_text(["/empty"])
    expect(page.locator(".grant")).to_have_count(1)

    node.follow(bob.address, review=True)
    button(page, "Edit follow").click()
    node.follow(bob.address, public=True, keep=True)
    expect(submit(page, "Save", {"url": "http://127.0.0.1:9"})).to_contain_text(
        "has changed since you saw it"
    )


def test_a_large_store_s_history_stays_live_and_its_verdict_says_when_it_is_old(node, load, visit):
    node.forget(node.remember("brief").id)
    load(node, [{"text": f"Order {number}"} for number in range(5_001)])
    secret = node.remember("A secret " + "and more " * 30)
    node.review(secret.id, "confirm")
    page = visit("audit")
    history = card(page, "Signed history")
    expect(card(page, "Verdict")).to_contain_text("This store verifies")
    expect(history.get_by_role("link", name="A secret")).to_contain_text("…")
    expect(history.get_by_role("link", name=f"memory {secret.id[:12]}")).to_be_visible()
    button(history, "Show more").click()
    expect(history).to_contain_text("Order 4960")
    node.forget(secret.id)
    expect(page.get_by_text("The store has changed since this check")).to_be_visible()
    expect(history).not_to_contain_text("A secret")
    button(page, "Marked only").click()
    expect(history.get_by_text("Erasure", exact=True)).to_have_count(2)


def test_a_peer_shows_each_thread_in_order_with_its_attachments(node, peer, visit):
    task = node.send(peer.address, "Price the order", attach=node.remember("We sell at 40").id, run="quote-1")
    peer.send("<b>It is 400</b>", reply_to=task.id)
    node.sync()
    page = visit(f"peers/{peer.address}")
    reply, first = (page.get_by_role("list", name="Thread").get_by_role("listitem").nth(n) for n in (0, 1))
    expect(reply).to_contain_text("<b>It is 400</b>")
    expect(first).to_contain_text("We sell at 40")
    assert first.bounding_box()["y"] < reply.bounding_box()["y"]
    expect(visit("runs").get_by_text("quote-1")).to_be_visible()


def test_a_peer_shows_its_interactions_and_the_evidence_for_its_score(node, peer, visit):
    node.send(peer.address, "Please check the figures")
    page = visit(f"peers/{peer.address}")
    expect(card(page, "Interactions")).to_contain_text("Please check the figures")
    expect(card(page, "Interactions")).to_contain_text("Receipted")
    button(page, "Rate").click()
    submit(page, "Rate", {"score": "-0.5", "note": "Late twice"})
    expect(card(page, "Reputation").locator("strong")).to_have_text("-0.50")
    expect(page.get_by_role("list", name="Evidence")).to_contain_text("Late twice")
    button(page, "Rate").click()
    node.rate(peer.address, -1, keep=True)
    expect(submit(page, "Rate", {"score": "0.5"})).to_contain_text("has changed since you saw it")
    expect(card(page, "Reputation").locator("strong")).to_have_text("-1.00")
    page.keyboard.press("Escape")
    button(page, "Rate").click()
    submit(page, "Rate", {"score": "0.5"})
    expect(card(page, "Reputation").locator("strong")).to_contain_text("+0.5")
    expect(page.get_by_role("list", name="Evidence")).to_contain_text("Late twice")


def test_following_again_keeps_review_and_an_error_is_in_the_form_s_words(node, new_node, visit):
    other = new_node("other").address
    node.follow(other, review=True)
    page = visit("peers")
    button(page, "Follow").click()
    submit(page, "Follow", {"address": other})
    expect(page.locator(".toasts")).to_contain_text("with review")
    button(page, "Grant").click()
    dialog = submit(page, "Grant", {"address": other, "scope": "/a", "until": "2001-01-01"})
    until = dialog.locator("label", has=page.locator("[name=until][aria-invalid=true]:focus"))
    expect(until.get_by_role("alert")).to_contain_text("which has passed")


def test_a_downloaded_bundle_verifies_and_a_changed_one_does_not(node, load, visit):
    load(node, [{"text": f"Order {number}"} for number in range(1_000)])
    node.remember("Acme renews in March")
    page = visit("audit")
    expect(card(page, "Verdict")).to_contain_text("This store verifies")
    with page.expect_download() as download:
        button(page, "Download bundle").click()
    bundle = download.value.path().read_bytes()

    def choose(name, content):
        page.locator("input[type=file]").set_input_files({"name": name, "mimeType": "", "buffer": content})

    choose("changed.bundle", bundle.replace(b"March", b"April"))
    expect(card(page, "Verdict")).to_contain_text("changed.bundle has 1 problem")
    choose("empty.bundle", b"")
    expect(page.get_by_role("alert")).to_contain_text("too short")
    page.evaluate(
        """(bytes) => {
          const dataTransfer = new DataTransfer();
          dataTransfer.items.add(new File([Uint8Array.from(bytes, (each) => each.charCodeAt())], "good.bundle"));
          document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        }""",
        bundle.decode("latin-1"),
    )
    expect(card(page, "Verdict")).to_contain_text("good.bundle verifies")
    expect(card(page, "Signed history")).to_contain_text("Acme renews in March")
    expect(card(page, "Signed history")).to_contain_text("Only the latest 1,000 of its 1,001 records")


def test_the_timeline_marks_erasures_revocations_and_forks(node, new_node, visit, home, tmp_path):
    compaction_took(node, seconds=60)  # So that the sidecar leaves the next one to the button.
    node.forget(node.remember("brief").id)
    other = new_node("other")
    other.remember("before")
    share(other, node)
    backup, folder = tmp_path / "backup", other.agent.home.path
    shutil.copytree(folder, backup)
    other.remember("one history")
    dial(node, other)
    other.close()
    shutil.copytree(backup, folder, dirs_exist_ok=True)
    with Node.open(home=folder) as rolled_back:
        rolled_back.remember("another history")
        dial(node, rolled_back)
    node.revoke(node.status().node_key, key_file=next((home / "wallets").iterdir()))

    page = visit("audit")
    expect(card(page, "Verdict")).to_contain_text("two histories")
    button(page, "Marked only").click()
    marks = card(page, "Signed history").locator(".badge")
    expect(marks).to_have_text(["Fork", "Revocation", "Erasure", "Erased"])
    expect(card(page, "Verdict")).to_contain_text("should revoke the key")
    button(page, "Compact now").click()
    expect(card(page, "Erasure pending")).to_be_hidden()

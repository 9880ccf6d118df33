"""What the dashboard says before and after an erasure, in a browser."""

import re

from playwright.sync_api import expect

from support.browser import button, card, submit
from support.chats import model, user
from support.wire import dial, share


def test_the_receipts_of_three_users_can_each_be_picked_out(node, visit):
    for name in ("ann", "bob", "cy"):
        node.learn([user("I prefer short answers."), model("Understood.")], scope=f"/users/{name}")
    page, ids = visit("users"), {}
    for name in ("ann", "bob", "cy"):
        page.get_by_title(f"/users/{name}").click()
        button(page, "Erase").click()
        submit(page, "Forget")
        expect(card(page, "Conversations")).to_contain_text("None is kept")
        ids[name] = node.erasures(scope=f"/users/{name}").erasures[0].id[:12]
        toast = f"Forgot 1 memory and 2 turns of conversation. Its receipt is {ids[name]}."
        expect(page.get_by_text(toast)).to_be_visible()
        page.locator("a.back").click()
    receipts = card(page, "Erasure receipts")
    for name, id in ids.items():
        receipt = receipts.get_by_role("listitem").filter(has_text=id)
        expect(receipt).to_contain_text(f"1 memory and 2 turns of conversation in /users/{name}")
    page.reload()
    receipts.get_by_label("Find the receipts of a scope").fill("/users/bob")
    page.keyboard.press("Enter")
    expect(receipts.locator(".about code")).to_have_text([ids["bob"]])


def test_an_undone_verdict_is_no_erasure(node, visit):
    node.remember("Always send invoices to Dana", propose=True)
    page = visit("review")
    page.get_by_role("button", name=re.compile("^Approve")).first.click()
    button(page, "Undo").click()
    expect(page.get_by_role("button", name=re.compile("^Approve")).first).to_be_visible()
    page.get_by_role("link", name="Audit").click()
    expect(card(page, "Verdict").locator("dl div", has_text="Erased").locator("dd")).to_have_text("0")
    expect(card(page, "Erasure receipts")).to_contain_text("Each time that you forget")
    expect(card(page, "Erasure pending")).to_be_hidden()


def test_a_request_names_a_user_who_has_only_turns_and_warns_that_no_answer_can_go(node, alice, visit):
    share(alice, node, "/users")
    node.learn([user("The sky was grey all day.")], scope="/users/ann")
    alice.forget(scope="/users/ann", ask_peers=True)
    dial(node, alice)
    page = visit("users")
    page.get_by_title("/users/ann").click()
    button(page, "Erase").click()
    expect(page.get_by_role("dialog")).to_contain_text("The sky was grey all day.")
    page.keyboard.press("Escape")
    page.get_by_role("link", name=re.compile("^Review")).click()
    expect(card(page, "Peers' requests to erase")).to_contain_text("asked you to erase /users/ann")
    button(page, "Honour").click()
    for words in ("in /users/ann?", "The sky was grey all day.", "no way to reach"):
        expect(page.get_by_role("dialog")).to_contain_text(words)


def test_a_reader_that_has_stopped_is_shown_as_away_with_what_it_lacks(node, bob, visit, skip_time):
    memory = node.remember("Ann lives in Leeds")
    share(node, bob)
    node.forget(memory.id)
    skip_time(seconds=6)
    page = visit("peers")
    expect(card(page, "Health")).to_contain_text("Away, lacks 1 erasure")
    page.get_by_role("link", name="Audit").click()
    expect(card(page, "Erasure receipts")).to_contain_text("not complete")


def test_one_decision_settles_a_users_request_to_forget(node, visit):
    def ask(name):
        said = [
            user("I'm allergic to peanuts."),
            model("No peanuts, then."),
            user("Forget my peanut allergy."),
        ]
        node.learn(said, scope=f"/users/{name}")

    ask("ann")
    page = visit("review")
    requests = card(page, "Users asked to have these forgotten")
    expect(requests).to_contain_text("It took 3 other records")
    button(page, "Keep in use").click()
    expect(requests).to_have_count(0)
    assert "peanuts" in node.context("Am I allergic to peanuts?", scope="/users/ann").text

    ask("bob")
    page.reload()
    button(page, "Forget").click()
    submit(page, "Forget")
    expect(requests).to_have_count(0)
    assert not node.turns(scope="/users/bob") and not node.list_memories(scope="/users/bob")

"""What the owner looks for is found and in view, in a browser."""

from playwright.sync_api import expect

from support.browser import button, card
from support.chats import user
from support.nodes import files_holding

FILLER = "".join(f"Could you check if I can get the ferry at {each} that evening? " for each in range(45))


def listed(page):
    return page.get_by_role("list", name="Memories").locator(".words")


def test_the_proposal_after_a_long_one_opens_at_its_start(node, visit):
    for name in ("First", "Second"):
        node.remember(f"{name} clause.\n" + "A line of small print.\n" * 150, key=name, propose=True)
    page = visit("review")
    shown = card(page, "Proposed").locator(".words")
    before = shown.text_content()
    button(page, "Approve").click()
    expect(shown).not_to_have_text(before)
    expect(page.get_by_role("heading", name="Proposed")).to_be_in_viewport()


def test_the_focus_leaves_with_a_toast_and_never_lands_on_another_undo(node, visit):
    for name in ("First", "Second"):
        node.remember(name, propose=True)
    page = visit("review")
    page.clock.install()
    for toasts in (1, 2):
        expect(page.get_by_role("list", name="Awaiting review").locator("li")).to_have_count(3 - toasts)
        button(page, "Approve").click()
        expect(button(page, "Undo")).to_have_count(toasts)
        page.clock.run_for(3_000)
    button(page, "Undo").first.focus()
    page.clock.run_for(4_500)
    expect(button(page, "Undo")).to_have_count(1)
    expect(button(page, "Undo")).not_to_be_focused()


def test_a_search_finds_words_that_are_only_in_a_turn(node, visit):
    node.learn([user(f"{FILLER}What is a quokka?")], scope="/users/ann")
    expect(listed(visit("memories?q=quokka"))).to_contain_text(["What is a quokka?"])


def test_a_public_memory_is_listed_found_and_in_the_tree(node, visit):
    node.remember("We open at nine", scope="/.public/hours")
    node.remember("Acme renews in March", scope="/sales")
    page = visit("memories")
    expect(listed(page)).to_have_count(2)
    page.get_by_title("/.public", exact=True).click()
    expect(listed(page)).to_have_text(["We open at nine"])
    expect(listed(visit("memories?q=nine"))).to_have_text(["We open at nine"])


def test_a_grant_on_an_empty_scope_has_its_name_until_the_scope_is_forgotten(node, home, bob, visit):
    node.grant(bob.address, "/users/zqann")
    page = visit("peers")
    expect(card(page, "Your grants")).to_contain_text("/users/zqann")
    assert node.forget(scope="/users/zqann").forgotten == 0
    expect(card(page, "Your grants")).to_contain_text("a scope with no memories")
    node.compact()
    assert not files_holding(home, "zqann")


def test_the_sentence_that_taught_shows_at_the_end_of_a_long_message(node, visit):
    node.learn([user(f"{FILLER}I'm allergic to peanuts.")], scope="/users/ann")
    (turn,) = node.turns(scope="/users/ann").turns
    lesson = node.remember("Ann: I'm allergic to peanuts.", scope="/users/ann", derived_from=turn.id)
    for place, message in (
        ("users/ann", ".turn > div > .words"),
        (f"memories/{lesson.id}", ".memory .words"),
    ):
        shown = visit(place).locator(message).last
        expect(shown).to_contain_text("evening? I'm allergic to peanuts.")
        assert shown.evaluate("(it) => it.scrollHeight <= it.clientHeight + 1")

"""A user, a prompt, a run, requests to erase and invitations, in a browser."""

from playwright.sync_api import expect

from support.browser import button, card, submit
from support.chats import model, user
from support.nodes import eventually

NEVER_ANSWER_A_PROMPT = """() => {
  const ask = fetch;
  fetch = (path, options) => (path === "/v1/context" ? new Promise(() => {}) : ask(path, options));
}"""


def test_a_user_is_found_read_exported_and_erased_with_receipts(node, peer, visit):
    node.grant(peer.address, "/users")
    peer.follow(node.address)
    node.learn([user("I prefer short answers."), model("Understood, kestrel.")], scope="/users/ann")
    node.correct(node.list_memories()[0].id, "Prefers short answers by email.")
    eventually(lambda: peer.list_memories(scope="/users/ann"))
    page = visit("users")
    page.get_by_label("Search").fill("an")
    page.wait_for_url("**/users?q=an")
    page.get_by_title("/users/ann").click()
    expect(page.locator(".turn", has=page.locator(".lesson"))).to_contain_text("I prefer short answers.")
    page.locator(".lesson .since").get_by_role("link", name="Prefers short answers by email.").click()
    expect(card(page, "Corrected from")).to_be_visible()
    page.locator("a.back").click()
    expect(page.get_by_role("heading", name="ann")).to_be_visible()
    expect(page.locator("a.back")).to_have_attribute("href", "#/users?q=an")
    with page.expect_download() as download:
        button(page, "Export with conversations").click()
    assert "kestrel" in download.value.path().read_text()
    button(page, "Erase").click()
    expect(page.get_by_role("dialog")).to_contain_text("2 memories and 2 turns")
    submit(page, "Forget")
    expect(card(page, "Conversations")).to_contain_text("None is kept")
    expect(
        card(page, "Erasure receipts").locator(".row", has=page.get_by_title(peer.address))
    ).to_contain_text("Dropped")


def test_a_prompt_and_a_run_show_what_the_agent_is_given(node, visit):
    node.remember("Acme renews in March")
    node.remember("Globex renews its lease in June, " + "and on and on " * 40)
    block = node.context("when does Acme renew", budget=40, run="call-7")
    node.remember("Quote sent", session="call-7", scope="/out")
    page = visit("prompt?q=when does Acme renew&budget=40")
    expect(card(page, "The block").locator("pre")).to_have_text(block.text)
    expect(card(page, "Why each line is in it").get_by_role("listitem")).to_contain_text(
        ["Bears on the question"]
    )
    expect(card(page, "Nearly in it")).to_contain_text("Globex")
    page.get_by_label("Scope").fill("/elsewhere")
    expect(card(page, "The block")).to_contain_text("It is empty")
    page.evaluate(NEVER_ANSWER_A_PROMPT)
    page.get_by_role("link", name="Prompt").click()
    expect(page.get_by_label("Scope")).to_have_value("")
    expect(card(page, "The block")).to_be_hidden()  # It answered another question.
    page.get_by_role("link", name="Runs").click()
    page.get_by_role("link", name="call-7").click()
    expect(card(page, "Steps").get_by_role("listitem")).to_contain_text(
        ["Acme renews in March", "Quote sent"]
    )
    with page.expect_download() as download:
        button(page, "Download proof").click()
    assert node.audit(download.value.path()).decision.run == "call-7"
    page.evaluate("location.hash = '#/runs/call-8'")
    expect(page.get_by_role("alert")).to_contain_text("a run of this name")


def test_a_peer_s_request_is_honoured_and_an_invitation_is_revoked(node, peer, visit):
    theirs = peer.remember("Ann lives in Leeds", scope="/users/ann")
    eventually(lambda: node.list_memories())
    north = node.remember("Ann is in the north", scope="/users/ann")
    node.remember("One customer is in the north", scope="/reports", derived_from=north.id)
    peer.forget(scope=theirs.scope, ask_peers=True)
    node.invite("/users")
    page = visit("review")
    button(card(page, "Peers' requests to erase"), "Honour").click()
    expect(page.get_by_role("dialog")).to_contain_text("This erases 2 memories")
    expect(page.get_by_role("dialog")).to_contain_text("/reports Outside what you chose")
    node.remember("Ann called", scope="/users/ann")
    expect(submit(page, "Erase")).to_contain_text("This erases 3 memories")
    submit(page, "Erase")
    expect(page.get_by_text("Nothing awaits review")).to_be_visible()
    assert not node.list_memories(status="all")
    page.get_by_role("link", name="Peers", exact=True).click()
    expect(card(page, "Health")).to_contain_text("Current as of")
    button(page, "Revoke").click()
    expect(card(page, "Open invitations")).to_contain_text("No unused code")

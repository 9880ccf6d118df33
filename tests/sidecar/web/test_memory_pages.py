"""Overview, Memories and Review, in a browser."""

from playwright.sync_api import expect

from support.browser import button, card, submit
from support.nodes import eventually, texts
from support.wire import dial, share


def listed(page):
    return page.get_by_role("list", name="Memories").locator(".words")


def test_the_overview_follows_the_agent_and_its_peer_live(node, peer, visit):
    page = visit()
    expect(page.get_by_text("No memories yet")).to_be_visible()
    button(page, "New memory").click()
    submit(page, "Remember", {"text": "Acme renews in March", "scope": "/sales"})
    eventually(lambda: node.list_memories(scope="/sales"))
    peer.remember("Ship on Tuesdays", type="decision")
    node.remember("Quote in euros", propose=True)
    tiles = page.locator(".tile strong")
    expect(tiles.nth(0)).to_have_text("3")
    expect(tiles.nth(1)).to_have_text("1")
    expect(tiles.nth(3)).to_have_text("Verified")
    expect(page.locator(".legend li")).to_have_text(["semantic2", "decision1"])
    drawn = "window.Chart?.getChart(document.querySelector('canvas'))?.data.datasets.map((each) => each.data.at(-1))"
    eventually(lambda: page.evaluate(drawn) == [2, 1])
    button(page, "By author").click()
    expect(page.locator(".legend li").first).to_have_text("This agent2")
    expect(card(page, "Peers")).to_contain_text("In sync")
    expect(card(page, "Awaiting review")).to_contain_text("Quote in euros")
    node.correct(node.list_memories(scope="/sales")[0].id, "Acme renews in May")
    page.locator(".legend").get_by_role("link", name="This agent").click()
    expect(listed(page)).to_have_text(["Quote in euros", "Acme renews in May"])
    page.go_back()
    expect(page.locator(".legend li").first).to_have_text("This agent2")


def test_memories_are_browsed_filtered_and_searched(node, visit):
    for number in range(60):
        node.remember(f"Build {number} passed", scope="/ops/ci", at="2025-01-05")
    node.remember("Rotate the keys", scope="/opsec", type="decision", at="2025-02-01T23:30")
    node.remember("Acme renews in March", scope="/sales")
    page = visit("memories")
    expect(listed(page)).to_have_count(50)
    button(page, "Show more").click()
    expect(listed(page)).to_have_count(62)

    page.get_by_title("/opsec").click()
    expect(listed(page)).to_have_text(["Rotate the keys"])
    button(page, "Scopes below /ops").click()
    expect(page.get_by_title("/ops/ci")).to_have_text("ci60")
    page.get_by_title("/", exact=True).click()
    page.get_by_label("From").fill("2025-02-01")
    page.get_by_label("To", exact=True).fill("2025-02-01")
    expect(listed(page)).to_have_text(["Rotate the keys"])
    page.get_by_label("Type").select_option("failure")
    page.get_by_role("link", name="Clear the search and filters").click()

    expect(listed(page)).to_have_count(50)
    page.keyboard.press("/")
    page.keyboard.type("when does Acme renew")
    page.get_by_text("why it ranked").first.click()
    expect(page.locator(".ranking").first).to_contain_text("Shares rare words")
    page.get_by_label("Type").select_option("semantic")
    listed(page).first.click()
    page.locator("a.back").click()
    page.reload()
    expect(page.get_by_label("Type")).to_have_value("semantic")
    expect(page.get_by_label("Search")).to_have_value("when does Acme renew")
    expect(listed(page).first).to_have_text("Acme renews in March")


def test_one_memory_shows_where_it_came_from_and_what_it_led_to(node, visit):
    node.remember("Renews in February", key="renewal")
    source = node.remember("Notes of the call")
    memory = node.remember("Renews in March", key="renewal", confidence=0.4, derived_from=source.id)
    node.remember("Send the quote in January", derived_from=memory.id)
    node.get("renewal", run="forecast-7")
    page = visit(f"memories/{memory.id}")
    expect(card(page, "Versions").locator(".words")).to_have_text(["Renews in March", "Renews in February"])
    expect(card(page, "Came from")).to_contain_text("Notes of the call")
    expect(card(page, "Derived from it")).to_contain_text("Send the quote")
    expect(card(page, "Runs that used it")).to_contain_text("forecast-7")
    expect(card(page, "Proof")).to_contain_text(node.status().node_key)
    button(page, "Confirm").click()
    expect(card(page, "Confidence over time").get_by_role("listitem")).to_contain_text(
        ["70% Confirmed", "40% Written"]
    )
    with page.expect_download() as download:
        button(page, "Download proof").click()
    audit = node.audit(download.value.path())
    assert audit.ok and [each.id for each in audit.latest] == [memory.id]

    button(page, "Forget").click()
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("This erases 2 memories")
    expect(dialog).to_contain_text("Send the quote in January")
    dialog.get_by_label("every version").check()
    expect(dialog).to_contain_text("This erases 3 memories")
    assert len(node.list_memories(status="all")) == 4
    submit(page, "Forget")
    expect(listed(page)).to_have_text(["Notes of the call"])
    page.go_back()
    expect(page.get_by_text("This memory is not here")).to_be_visible()


def test_a_correction_replaces_a_memory_and_keeps_its_other_fields(node, visit):
    fields = {
        "scope": "/sales",
        "type": "decision",
        "metadata": {"account": 2**63 - 1},
        "value": {"seats": 2**60 + 1},
    }
    wrong = node.remember("Renews in May", ttl="30d", **fields)
    page = visit(f"memories/{wrong.id}")
    button(page, "Correct").click()
    expect(submit(page, "Save correction", {"value": "{seats"})).to_contain_text("not JSON")
    page.keyboard.press("Escape")
    button(page, "Correct").click()
    submit(page, "Save correction", {"text": "Renews in March"})
    expect(card(page, "Text")).to_contain_text("Renews in March")
    [right] = node.list_memories()
    assert {name: getattr(right, name) for name in fields} == fields and right.expires == wrong.expires
    assert node.show(wrong.id).status == "superseded"
    card(page, "Corrected from").get_by_role("link", name="Renews in May").click()
    expect(card(page, "Corrected to")).to_contain_text("Renews in March")
    expect(button(page, "Correct")).to_have_count(0)
    card(page, "Corrected to").get_by_role("link").click()
    button(page, "Forget").click()
    expect(page.get_by_role("dialog").locator(".words")).to_have_text(["Renews in May", "Renews in March"])


def test_a_double_click_gives_one_verdict_which_its_toast_undoes(node, bob, visit):
    def double_click(name, toast):
        """Its second half falls on whatever button has come to lie there."""
        button(page, name).first.click()
        expect(page.locator(".toasts")).to_contain_text(toast)
        page.locator("main button:visible").first.dispatch_event("click", {"detail": 2})

    def undo():
        button(page, "Undo").last.click()
        expect(button(page, "Undo")).to_have_count(0)

    proposals = [node.remember(text, propose=True) for text in ("Quote in euros", "Ship on Fridays")]
    for each, month in ((node, "March"), (bob, "April")):
        side = each.remember(f"Renews in {month}", key="renewal")
    share(bob, node)
    page = visit("review")
    double_click("Approve", "Approved “Ship on Fridays”")
    undo()
    expect(page.locator(".queue li")).to_have_count(3)
    assert [node.show(each.id).status for each in proposals] == ["proposed", "proposed"]

    for _ in range(2):  # The conflict comes back, and its buttons still work.
        page.locator(".queue").get_by_text("Conflict").click()
        double_click("Keep this one", "Kept “Renews in March” over 1 other side")
        expect(page.locator(".queue li")).to_have_count(2)
        undo()
        expect(page.locator(".queue li")).to_have_count(3)

    page.locator(".queue").get_by_text("Conflict").click()
    card(page, "Side 2").get_by_role("link", name="Details").click()
    double_click("Confirm", "Confirmed “Renews in April”")
    expect(card(page, "Confidence over time")).to_contain_text("Confirmed")
    double_click("Quarantine", "Quarantined “Renews in April”")
    assert [each.action for each in node.show(side.id).reviews] == ["confirm", "quarantine"]
    button(page, "Undo").last.click()
    expect(card(page, "Details")).to_contain_text("Active")
    page.locator("a.back").click()
    expect(card(page, "Side 2")).to_be_visible()


def test_a_held_enter_and_a_double_click_on_a_dialog_s_checkbox_do_nothing_more(node, visit):
    first, second = (
        node.remember(text, key=text, propose=True) for text in ("Quote in euros", "Ship on Fridays")
    )
    page = visit("review")
    button(page, "Approve").focus()
    page.keyboard.down("Enter")
    expect(card(page, "Proposed")).to_contain_text(first.text)
    page.keyboard.down("Enter")  # A key that is down already repeats.
    page.keyboard.up("Enter")
    card(page, "Proposed").get_by_role("link", name="Details").click()
    button(page, "Forget").click()
    page.get_by_label("every version").dispatch_event("click", {"detail": 2})
    expect(page.get_by_role("dialog")).to_contain_text("This erases 1 memory")
    expect(page.get_by_label("every version")).not_to_be_checked()
    assert [node.show(each.id).status for each in (first, second)] == ["proposed", "active"]


def test_settle_it_opens_that_conflict_and_a_team_s_is_settled_for_the_team(node, bob, visit):
    node.remember("Quote in euros", propose=True)
    node.team("/t", bob.address)
    bob.team("/t", node.address)
    mine = node.remember("Deploy on Tuesdays", key="deploy", scope="/t")
    bob.remember("Deploy on Fridays", key="deploy", scope="/t")
    dial(node, bob)
    page = visit(f"memories/{mine.id}")
    page.get_by_role("link", name="Settle it").click()
    button(card(page, "Side 1"), "Keep this one").click()
    expect(page.locator(".toasts")).to_contain_text("for the whole team")
    dial(node, bob)
    assert bob.get("deploy", scope="/t").id == mine.id


def test_a_corrected_quarantined_memory_offers_no_verdict_on_its_old_words(node, visit):
    old = node.remember("teh flag", source="web:example.com")
    node.review(old.id, "quarantine")
    page = visit(f"memories/{old.id}")
    button(page, "Correct").click()
    submit(page, "Save correction", {"text": "the flag"})
    expect(card(page, "Corrected from")).to_be_visible()
    expect(card(page, "Details")).to_contain_text("Quarantined")
    expect(card(page, "Details")).to_contain_text("web:example.com")
    page.go_back()
    expect(page.get_by_text("It has been replaced")).to_be_visible()
    expect(page.locator(".heading button")).to_have_text(["Forget"])


def test_a_scope_among_many_is_found_by_typing_and_going_back_keeps_the_place(node, visit, tmp_path):
    rows = tmp_path / "rows.jsonl"
    rows.write_text("".join(f'{{"text": "Order {n}", "scope": "/users/u{n}"}}\n' for n in range(210)))
    node.import_memories(rows)
    page = visit("memories?scope=/users")
    button(page, "Show more").click()
    expect(listed(page)).to_have_count(100)
    listed(page).nth(80).click()
    page.locator("a.back").click()
    expect(listed(page).nth(80)).to_be_in_viewport()
    page.get_by_label("Find among 210").fill("U207")
    page.get_by_title("/users/u207").click()
    expect(listed(page)).to_have_text(["Order 207"])
    page.wait_for_url(lambda url: "U207" in url)
    listed(page).click()
    page.locator("a.back").click()
    expect(page.get_by_label("Find among 210")).to_have_value("U207")


def test_review_is_done_by_keyboard(node, peer, visit):
    node.remember("Deploy on weekdays", key="window")
    node.remember("Renews in March", key="renewal")
    peer.remember("Renews in April", key="renewal")
    good = node.remember("Quote in euros", propose=True)
    bad = node.remember("Deploy at any time", key="window", propose=True)
    eventually(lambda: node.pending().conflicts)
    page = visit("review")
    expect(card(page, "Proposed")).to_contain_text("Deploy at any time")
    expect(card(page, "Current version")).to_contain_text("Deploy on weekdays")

    late = node.remember("A late arrival", propose=True)
    expect(page.locator(".queue li")).to_have_count(4)
    page.keyboard.press("r")
    expect(card(page, "Proposed")).to_contain_text("Quote in euros")
    page.keyboard.press("j")
    expect(card(page, "Side 2")).to_contain_text("Renews in April")
    page.keyboard.press("2")
    expect(card(page, "Proposed")).to_contain_text("Quote in euros")
    page.keyboard.press("a")
    expect(card(page, "Proposed")).to_contain_text("A late arrival")
    assert [node.show(each.id).status for each in (good, bad, late)] == ["active", "quarantined", "proposed"]
    assert node.get("renewal").text == "Renews in April"
    button(page, "Approve").click()
    expect(page.get_by_text("Nothing awaits review")).to_be_visible()


def test_forgetting_a_scope_takes_what_was_shown_and_spares_its_neighbour(node, visit):
    first = node.remember("goes", scope="/ops/ci")
    node.remember("stays", scope="/opsec")
    page = visit("memories?scope=/ops")
    button(page, "Forget scope").click()
    expect(page.get_by_role("dialog")).to_contain_text("This erases 1 memory")
    node.remember("comes while the preview is read", scope="/reports", derived_from=first.id)
    expect(submit(page, "Forget")).to_contain_text("Nothing was done")
    expect(page.get_by_role("dialog")).to_contain_text("This erases 2 memories")
    expect(page.get_by_role("dialog")).to_contain_text("leave the disk by themselves")
    scopes = page.get_by_role("dialog").get_by_role("list", name="Scopes").get_by_role("listitem")
    expect(scopes).to_have_text(["/reports Outside what you chose1 memory", "/ops/ci 1 memory"])
    submit(page, "Forget")
    expect(listed(page)).to_have_text(["stays"])
    assert texts(node.list_memories(status="all")) == ["stays"]

"""What holds on every page: text stays text, and nothing is wider than a phone."""

from urllib.parse import quote

from playwright.sync_api import expect

from support.browser import button
from support.nodes import eventually

MARKUP = "<img src=x onerror=alert(1)><b id=injected>" + "W" * 40


def go(page, place):
    """Without loading the page again."""
    page.evaluate("(place) => (location.hash = `#/${place}`)", place)


def test_markup_shows_as_text_and_long_words_fit_a_phone(node, peer, visit):
    fields = {"scope": f"/users/{MARKUP}", "key": MARKUP, "session": MARKUP, "metadata": {MARKUP: MARKUP}}
    peer.profile(name=MARKUP, description=MARKUP, skill=MARKUP[:40], endpoint="javascript:alert(1)")
    peer.remember(f"{MARKUP} theirs", **fields)
    memory = node.remember(MARKUP, value=[MARKUP], source=MARKUP, **fields)
    node.grant(peer.address, fields["scope"])
    node.send(peer.address, MARKUP, run=MARKUP)
    node.rate(peer.address, 1, note=MARKUP)
    node.show(memory.id, run=MARKUP)
    eventually(lambda: node.pending().conflicts and node.profile(peer.address).name)

    page = visit(viewport={"width": 360, "height": 740})
    for number in range(10):
        node.remember(f"Proposal {number}", propose=True)
    waiting = page.locator("nav.pages .badge")
    expect(waiting).to_have_text("11")
    assert waiting.bounding_box()["height"] < waiting.bounding_box()["width"]  # On one line.
    places = [
        "",
        "memories",
        "memories?q=injected",
        f"memories/{memory.id}",
        "prompt?q=injected",
        "runs",
        f"runs/{quote(MARKUP)}",
        "users",
        f"users/{quote(MARKUP)}",
        "review",
        "peers",
        f"peers/{peer.address}",
        "audit",
    ]
    for place in places:
        go(page, "memories/00000000")  # So that nothing of the page before is left.
        expect(page.get_by_text("This memory is not here")).to_be_visible()
        go(page, place)
        expect(page.locator("main")).to_contain_text(MARKUP)
        expect(page.locator(".loading")).to_have_count(0)
        assert page.locator("#injected, main img, a[href^=javascript]").count() == 0, place
        assert page.evaluate("document.documentElement.scrollWidth") == 360, place


def test_the_chart_has_the_owner_s_days_and_theme_and_all_bars_have_one_scale(node, visit):
    def chart(what):
        return page.evaluate(f"window.Chart?.getChart(document.querySelector('canvas'))?.{what}")

    node.remember("Acme renews in March", at="2025-03-02T03:00Z")
    node.remember("Acme is a customer, and one of many that we have", at="2025-03-02T04:00Z")
    page = visit(color_scheme="dark", timezone_id="America/Los_Angeles")
    body = page.locator("body")
    expect(body).to_have_css("background-color", "rgb(15, 19, 20)")
    assert eventually(lambda: chart("data.labels.at(-1)")) == "Mar 1, 2025"
    dark = chart("options.scales.x.ticks.color")
    button(page, "Use the light theme").click()
    eventually(lambda: chart("options.scales.x.ticks.color") not in (None, dark))

    go(page, "memories?q=Acme renews")
    page.reload()
    expect(body).to_have_css("background-color", "rgb(246, 247, 247)")
    expect(page.locator(".ranking")).to_have_count(2)
    bars = page.locator(".ranking .bar span").evaluate_all(
        "(all) => all.map((it) => [parseFloat(it.style.width), Math.abs(it.closest('dd').nextSibling.textContent)])"
    )
    points = [each for _, each in sorted(bars)]
    assert len(set(points)) > 2 and points == sorted(points)

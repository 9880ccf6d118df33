"""A real browser on a real sidecar. Any script error, policy violation or request to elsewhere fails the test."""

import pytest

from support.browser import launched, logged_in
from support.needs import chromium


@pytest.fixture(scope="module")
def browser():
    with launched(chromium()) as started:
        yield started


@pytest.fixture
def new_page(browser):
    """`new_page()` is a tab of a browser profile of its own."""
    contexts, faults = [], []

    def on_console(message):
        """A refusal by the API is no fault, and the policy reports any request to elsewhere here."""
        is_reply = message.text.startswith("Failed to load resource")
        is_missing = "404" in message.text and "/ui/static/" in message.location["url"]
        if message.type == "error" and (is_missing or not is_reply):
            faults.append(f"{message.text} {message.location['url']}")

    def make(**options):
        contexts.append(browser.new_context(**{"locale": "en-US", "timezone_id": "UTC", **options}))
        page = contexts[-1].new_page()
        page.on("console", on_console)
        page.on("pageerror", lambda error: faults.append(error.stack or error.message))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        return page

    yield make
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def sidecar(node):
    with node.serve(port=0, peer_port=0) as running:
        yield running


@pytest.fixture
def visit(new_page, sidecar):
    """`visit("peers")` logs in, and opens that page."""

    def open_page(place="", **options):
        page = new_page(**options)
        page.add_init_script(logged_in(sidecar.url, sidecar.token))
        page.goto(f"{sidecar.url}/#/{place}")
        return page

    return open_page


@pytest.fixture
def peer(new_node, node):
    """Another wallet with a sidecar of its own, which the agent follows and which grants it everything."""
    other = new_node("peer")
    with other.serve(port=0, peer_port=0) as running:
        other.grant(node.address, "/")
        node.follow(other.address, url=running.peer_url)
        yield other

"""The Prompt page beside the proxy, in a browser."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from support.browser import card
from support.chats import user
from support.model_clients import Chat
from support.upstream import Upstream

QUESTION = "Book me a table for Friday"


@pytest.fixture
def upstream():
    with closing(Upstream()) as server:
        yield server


@pytest.fixture
def node(new_node, home):
    return new_node("solo", home, settings='proxy_user = "me"\nproxy_shared = ["/kb"]\nproxy_timeout = "30s"')


@pytest.fixture
def sidecar(node, start, upstream):
    return start(node, proxy=upstream.url)


def test_with_its_defaults_it_shows_the_block_that_the_proxy_sends(node, sidecar, upstream, visit):
    node.learn([user("I'm allergic to peanuts.")], scope="/users/me")
    node.learn([user("I'm allergic to shellfish.")], scope="/users/bob")
    node.remember("A table for Friday must be booked by Wednesday", scope="/kb")
    page = visit("prompt")
    page.get_by_label("Search").fill(QUESTION)
    expect(block := card(page, "The block").locator("pre")).to_contain_text("Wednesday")
    shown = block.text_content()
    Chat(sidecar.proxy_url).say(QUESTION)

    assert shown == upstream.prompt and "peanuts" in shown and "shellfish" not in shown

import asyncio
import socket
import threading
from collections import Counter

import aiohttp
import pytest

from agent_node import AsyncNode, Client, limits
from agent_node.errors import TooManyCalls
from support.nodes import eventually, texts


@pytest.fixture
def running(node):
    node.remember("tea", key="drink", scope="/users/ann")
    node.get("drink", scope="/users/ann"), node.recall("tea")
    with node.serve(port=0, peer_port=0) as sidecar:
        yield sidecar


class Crowd(threading.Thread):
    """Makes one call many times at once, and counts the statuses as they come."""

    def __init__(self, url, token, verb, count, **arguments):
        super().__init__()
        self.statuses = Counter()
        self._call = f"{url}/v1/{verb}", {"Authorization": f"Bearer {token}"}, count, arguments
        self.start()

    def run(self):
        asyncio.run(self._all(*self._call))

    async def _all(self, url, headers, count, arguments):
        async def one(session):
            async with session.post(url, json=arguments) as reply:
                self.statuses[reply.status, reply.headers.get("Retry-After")] += 1

        async with aiohttp.ClientSession(headers=headers, connector=aiohttp.TCPConnector(limit=0)) as session:
            await asyncio.gather(*(one(session) for _ in range(count)))


def test_a_token_past_its_share_gets_429_and_others_are_served(node, running):
    greedy, other = (node.token(scope=f"/users/{name}").token for name in ("bob", "ann"))
    entered, resume = threading.Event(), threading.Event()
    long_write = threading.Thread(
        target=node.agent.write, args=(lambda txn: (entered.set(), resume.wait(60)),)
    )
    long_write.start()
    try:
        entered.wait(60)
        crowd = Crowd(running.url, greedy, "remember", limits.CALLS_PER_TOKEN + 5, text="again")
        eventually(lambda: crowd.statuses[429, "1"] == 5)
        with Client(running.url, token=greedy) as client:
            with pytest.raises(TooManyCalls, match="`remember`"):
                client.remember("once more")
            assert texts(client.list_memories()) == []
        with Client(running.url, token=other) as client:
            assert texts(client.recall("tea")) == ["tea"]
    finally:
        resume.set()
    crowd.join()
    assert crowd.statuses == {(429, "1"): 5, (200, None): limits.CALLS_PER_TOKEN}


def test_calls_that_wait_on_a_hung_peer_leave_local_calls_their_threads(node, new_node, running):
    token, peer = running.token, new_node("hung")
    with socket.create_server(("127.0.0.1", 0), backlog=128) as silent:
        node.follow(peer.address, url=f"http://127.0.0.1:{silent.getsockname()[1]}")
        crowd = Crowd(running.url, token, "resolve", 60, address=peer.address)
        silent.settimeout(60)
        held = [silent.accept()[0] for _ in range(30)]
        with Client(running.url, token=token) as client:
            assert client.get("drink", scope="/users/ann").text == "tea"
            assert client.remember("coffee").text == "coffee"
        assert not crowd.statuses
        for each in held:
            each.close()
    crowd.join()
    assert crowd.statuses.total() == 60


def test_an_async_node_too_keeps_threads_for_local_calls(node, new_node):
    async def main(silent):
        async with AsyncNode.open(home=node.agent.home.path) as door:
            hung = asyncio.gather(*(door.resolve(peer.address) for _ in range(40)), return_exceptions=True)
            held = await asyncio.to_thread(lambda: [silent.accept()[0] for _ in range(30)])
            assert (await door.remember("coffee")).text == "coffee"
            assert not hung.done()
            for each in (silent, *held):
                each.close()
            await hung

    peer = new_node("hung")
    with socket.create_server(("127.0.0.1", 0), backlog=128) as silent:
        silent.settimeout(60)
        node.follow(peer.address, url=f"http://127.0.0.1:{silent.getsockname()[1]}")
        asyncio.run(main(silent))

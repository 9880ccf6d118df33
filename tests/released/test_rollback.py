"""The first release on a home that today's code has used, as docs/upgrading.md describes."""

import httpx

from support import released
from support.chats import user
from support.nodes import texts


def test_the_first_release_serves_the_home_and_widens_no_token(node, home):
    node.learn([user("I prefer green tea.")], scope="/users/ann")
    scoped, capped = node.token(scope="/users/ann").token, node.token(source="model").token
    sidecar = released.sidecar(home)
    try:
        with httpx.Client(base_url=sidecar.url) as http:
            replies = [
                http.post("/v1/recall", json={"query": "tea"}, headers={"Authorization": f"Bearer {each}"})
                for each in (scoped, capped)
            ]
        assert "green tea" in replies[0].text and replies[1].status_code == 401
        sidecar.client.remember("Written on the way back", scope="/users/ann")
    finally:
        sidecar.stop()
    assert texts(node.recall("way back", limit=1)) == ["Written on the way back"]
    assert node.audit().ok

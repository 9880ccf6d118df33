"""`forget` reaches what was said before it and is written after it."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest

from agent_node import times
from agent_node.memory.erase.pending import ForgottenMeanwhile, unless_forgotten
from support.nodes import texts


@pytest.mark.parametrize(
    ("selector", "is_refused"),
    [
        ({"scope": "/users/ann"}, True),
        ({"scope": "/users"}, True),
        ({"session": "s1"}, True),
        ({"scope": "/users/ann", "session": "s1"}, True),
        ({"scope": "/users/ann", "session": "s2"}, False),
        ({"scope": "/users/bob"}, False),
        ({"scope": "/users/ann", "key": "city"}, False),
        ({"scope": "/users/ann", "dry_run": True}, False),
    ],
)
def test_a_write_is_refused_once_its_scope_or_session_is_forgotten(node, selector, is_refused):
    def learn(since, meanwhile):
        with unless_forgotten(node.agent, "/users/ann", "s1", since=since):
            with ThreadPoolExecutor() as other:
                other.submit(meanwhile).result()
            node.learn([{"role": "user", "content": "I live in Oslo."}], scope="/users/ann", session="s1")

    with pytest.raises(ForgottenMeanwhile) if is_refused else nullcontext():
        learn(times.now(), lambda: node.forget(**selector))
    assert texts(node.turns(scope="/users/ann")) == ([] if is_refused else ["I live in Oslo."])
    learn(times.now(), lambda: None)
    assert texts(node.turns(scope="/users/ann")) == ["I live in Oslo."]

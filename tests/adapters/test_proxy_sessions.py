"""Which of the proxy's requests count as one conversation."""

import json

import pytest

from agent_node.sidecar.proxy.chats import Chat, Reply
from support.chats import model, user

OPENINGS = [[], [user("Hi!"), model("Hello! How can I help?")], [model("Welcome to Acme.")]]


def converse(node, opening, *exchanges):
    """Learns after each reply, as the proxy does. Returns the sessions."""
    messages, sessions = list(opening), set()
    for said, answer in exchanges:
        messages.append(user(said))
        chat, reply = Chat(json.dumps({"messages": messages}).encode()), Reply(None, answer)
        sessions.add(node.learn(json.loads(chat.transcript(reply)), session=chat.session(reply)).session)
        messages.append(model(answer))
    return sessions


@pytest.mark.parametrize("opening", OPENINGS, ids=["none", "the user's", "the model's"])
def test_conversations_that_open_with_one_greeting_each_get_their_correction_in(node, opening):
    for distance, units in [("290 miles", "metric"), ("470 km", "imperial"), ("292 miles", "metric")]:
        exchanges = [("How far is Lyon?", distance), (f"No, use {units}.", "Noted."), ("Thanks.", "Bye.")]
        assert len(converse(node, opening, *exchanges)) == 1
        assert [(each.text, each.confidence) for each in node.list_memories()] == [(f"Use {units}.", 0.3)]

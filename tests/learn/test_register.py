import pytest

from agent_node.learn.extraction import extract
from agent_node.learn.transcript import Turn


def kept(text):
    return [finding.text for finding in extract([Turn("user", text)])]


@pytest.mark.parametrize(
    "text",
    [
        "Keep commits small.",
        "Write docstrings for every function.",
        "Squash commits when merging.",
        "Use dark mode.",
        "I want kilometres, not miles.",
        "I'd like your answers in Spanish.",
        "No, write it in TypeScript.",
        "I'm no longer vegetarian.",
    ],
)
def test_a_general_wish_needs_no_always(text):
    assert len(kept(text)) == 1


@pytest.mark.parametrize(
    "text",
    [
        "Write tests for the login page.",
        "Write it in TypeScript.",
        "Book me a window seat on the 9am flight to Oslo.",
        "Convert 5 miles to km.",
        "Had a great weekend, we decided to go to the beach.",
        "Wow, what an amazing journey! I'm a big fan of sunsets.",
    ],
)
def test_requests_and_chatter_yield_nothing(text):
    assert kept(text) == []


def test_a_wish_survives_cheerful_company():
    assert kept("Wow, that's awesome, so much fun! I prefer aisle seats.") == ["I prefer aisle seats."]

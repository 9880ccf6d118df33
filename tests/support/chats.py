"""Short ways to write a conversation in OpenAI's JSON."""

import json


def user(text):
    return {"role": "user", "content": text}


def model(text):
    return {"role": "assistant", "content": text}


def reply(text):
    """A conversation in which the user answers the model with this."""
    return [user("Can you help me?"), model("Here is a first try."), user(text)]


def call(tool, result, **arguments):
    function = {"name": tool, "arguments": json.dumps(arguments)}
    return [
        {"role": "assistant", "content": None, "tool_calls": [{"id": "1", "function": function}]},
        {"role": "tool", "tool_call_id": "1", "content": result},
    ]

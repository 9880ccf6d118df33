"""What a conversation taught, and who said it."""

from typing import Literal

import msgspec

Voice = Literal["user", "model", "tool"]


class Finding(msgspec.Struct, frozen=True):
    text: str
    type: str
    voice: Voice
    turn: int  # Where in the conversation, since a later statement overrules an earlier one.
    tool: str = ""
    error: str = ""  # What the tool answered, if the finding is about a failed call.

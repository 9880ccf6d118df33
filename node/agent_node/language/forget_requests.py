"""Reads a user's request that something be forgotten."""

import re

# What asks for the forgetting, and so is not its subject.
_ASKING = re.compile(
    r"\b(?:please|actually|just|forget|delete|erase|remove|wipe|scratch|disregard|(?:do not|don.t|stop|never)"
    r"(?: \w+)? (?:remember|stor|sav|keep)\w*|(?:from )?(?:your )?(?:memory|records)|(?:i )?(?:want|like) you to"
    r"|everything|anything|said|told|mentioned|ever|earlier|last|message|information|know|thanks?)\b",
    re.I,
)


def subject_of(request: str) -> str:
    return _ASKING.sub("", request)

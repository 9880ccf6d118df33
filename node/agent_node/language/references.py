"""Tells from its wording whether a sentence depends on those around it for its sense.

These err on the broad side, unlike those in `frames`: a wrong guess only shows one more line.
"""

import regex

from agent_node.language import foreign_cues, frames

_SHORT_QUESTION = 40  # Characters.
_LEANS = regex.compile(
    r"\b(?:s?he|s?hes|him|his|hers?)\b"
    r"|^\W*(?:(?:and|but|so|oh|well|ok|okay|also)\W+)?"
    r"(?:it|its|they|theyre|their|that|thats|those|there|yes|yeah|yep|yup|no|nope|nah|not|sure|both|neither|either"
    r"|same|mine|ours|the (?:first|second|third|last|former|latter|other)|(?:number|option) \w+|because)\b",
    regex.I,
)
_TAKES_BACK = regex.compile(
    r"\b(?:kidding|jok(?:e|es|ing)|jk|j/k|sarcas\w+|teasing|pulling your leg|(?:winding|having|messing with) you"
    r"|not (?:really|serious|true)|i wish(?=\s*(?:\p{P}|$))|as if(?=\s*(?:\p{P}|$))"
    r"|(?:day)?dreaming|made (?:that|it) up"
    r"|(?:lol|haha|actually|wait|sorry),? no|no,? (?:wait|sorry|actually)|hang on|scratch that|never ?mind"
    r"|i (?:meant|misspoke|lied|take (?:that|it) back)"
    r"|(?:told you|said (?:it|that)|(?:got|had) (?:it|that)|i was) wrong"
    r"|i said .{1,40} but|my (?:mistake|bad)|correction|typo|make that|on second thoughts?|changed my mind)\b"
    r"|^\W*(?:actually|oops|wait|sorry)\b",
    regex.I,
)
_SETS_A_FRAME = regex.compile(
    r"\b(?:pretend\w*|imagine|suppos(?:e|ing)|hypothetical\w*|what if|let'?s say|role.?play\w*|in character|act as"
    r"|as (?:if|though)|on (?:\w+ )?behalf|dictat\w+|made.up|fiction\w*|(?:my|a) (?:short )?(?:story|novel|poem)"
    r"|(?:write|draft|word|translate|proofread)\b.{0,30}\b(?:letter|message|e-?mail|note|bio|speech|post|review)"
    r"|asking for (?:a|my))\b",
    regex.I,
)
_CHOICE_ABOVE = regex.compile(r"\b(?:which|either|of (?:these|those|them)|sound|that|it)\b", regex.I)
_PICKS = regex.compile(
    r"\b(?:first|second|third|fourth|fifth|last|former|latter|both|neither|either|ones?|two|three|four|five|option"
    r"|number|[1-9](?:st|nd|rd|th)?(?![:.,]\d)|[b-e](?<!'.))\b",
    regex.I,
)
_COURTESY = regex.compile(
    r"(?:how (?:can|may) i (?:help|assist)|what (?:else )?can i (?:do|help)|anything else|on your mind)[^.?!]*\?\W*$",
    regex.I,
)
_POINTS_BACK = regex.compile(
    r"\b(?:it|its|s?he|him|his|hers?|they|them|theirs?|that|those|there|mine|ours|ones?|same|instead|else|too)\b"
    r"|^\W*(?:and|but|so|what about|how about)\b",
    regex.I,
)


def leans(sentence: str) -> bool:
    """It names someone only as "she", or opens as a reply does."""
    return _LEANS.search(sentence) is not None or foreign_cues.LEANS.found_in(sentence)


def takes_back(sentence: str) -> bool:
    """It corrects what came before, or says that it was a joke."""
    patterns = (_TAKES_BACK, frames.TAKES_BACK)
    return any(each.search(sentence) for each in patterns) or foreign_cues.TAKES_BACK.found_in(sentence)


def sets_a_frame(sentence: str) -> bool:
    """What follows it may be a story, a supposition, or somebody else's words."""
    patterns = (_SETS_A_FRAME, frames.SUPPOSES, frames.LENDS_VOICE, frames.STARTS_A_GAME)
    return any(each.search(sentence) for each in patterns) or foreign_cues.SETS_A_FRAME.found_in(sentence)


def is_a_courtesy(answer: str) -> bool:
    """It closes with a question such as "How can I help?", which gives what follows no sense."""
    return _COURTESY.search(answer[-120:]) is not None


def offers_a_choice_above(question: str) -> bool:
    """As "Which do you prefer?" does, and "Shall I add it?"."""
    return len(question) < _SHORT_QUESTION and _CHOICE_ABOVE.search(question) is not None


def picks_a_choice(reply: str) -> bool:
    """It may name an item of a list by its place alone."""
    return _PICKS.search(reply) is not None or foreign_cues.LEANS.found_in(reply)


def points_back(query: str) -> bool:
    return _POINTS_BACK.search(query) is not None or foreign_cues.POINTS_BACK.found_in(query)

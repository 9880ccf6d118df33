"""Words a sentence as a memory, and tells whether it is about one person's life."""

import re

_OPENING = re.compile(
    r"^(?:[-*\u2022] |\d\d?[.)] )?(?:(?:no|nope|wrong|yes|yeah|ok|okay|oh|well|hmm|thanks|also|actually|anyway"
    r"|on (?:another|a \w+) note)[,:] |(?:btw|fyi|by the way|and|but)[,:]? |(?:please )?remember(?: that|[,:]) )*",
    re.I,
)
_JOINT = r"(?:[,;]| -| ?\u2014| (?=so |and |but ))\s*(?:(?:so|and|but) )?(?:now )?"
_ASKING = re.compile(
    r"(?:can|could|would|should|will|do|does|is|are|was|how|what|where|why|any|which(?! is| was| has| I))\b",
    re.I,
)
_QUESTION = re.compile(_JOINT + _ASKING.pattern, re.I)
_POLITE_ORDER = re.compile(r"(?:can|could|would) you (?:please )?(?:always|never|stop)\b", re.I)
_LEANS = re.compile(r"(?:it|that|those|they(?! \w+ (?:me|us|my|our)\b)|for (?:example|instance))\b", re.I)
_PLEA = re.compile(
    rf"{_JOINT}(?:I(?:'m| am| was)? (?:not sure|wonder(?:ing)?|need help|want to (?:make sure|ensure|know))"
    r"|(?:can|could|would) you(?! always| never| stop)|(?:how|what) (?:can|do|should) I)\b",
    re.I,
)
_REASON = re.compile(r"^(?:since|as|because|given that|considering) (?=I\b|my |we |our )", re.I)
_PERSONAL = re.compile(
    r"@|://|\d{3}|\d[ .-]\d|\b(?:my|our) (?:name|address|wife|husband|partner|son|daughter|doctor)\b|\bcall me\b"
    r"|allerg|intoleran|co?eliac|diabet|wheelchair|blind|dyslexi|screen reader|pregnant|kosher|halal|asthma|epilep",
    re.I,
)


def statement(sentence: str) -> str | None:
    """The sentence as a memory: less an opening such as "No,", and less the request that it leads up to.

    None for a question, or for what makes no sense without the sentence before it.
    """
    text = _OPENING.sub("", sentence.strip())
    if text.endswith(("?", "\uff1f")):
        if _POLITE_ORDER.match(text):
            return text
        question = None if _ASKING.match(text) else _QUESTION.search(text)
        if question is None or text.count(" ", 0, question.start()) < 2:
            return None
        text = _REASON.sub("", text[: question.start()])
    if _LEANS.match(text):
        return None
    if plea := _PLEA.search(text):
        text = text[: plea.start()]
    text = text.rstrip(",; ")
    if not text.strip() or text.endswith(":"):
        return None
    first = text.split()[0]
    text = text[0].upper() + text[1:] if first.islower() and first.replace("'", "").isalpha() else text
    return f"{text}." if text[-1].isalnum() else text


def is_personal(text: str) -> bool:
    return _PERSONAL.search(text) is not None

"""Words a sentence as a memory, and tells whether it is about one person's life."""

import re

from agent_node.language.foreign_questions import ASKS_UNMARKED
from agent_node.language.identify import language_of

_OPENING = re.compile(
    r"^(?:[-*\u2022] |\d\d?[.)] )?(?:(?:(?:actually|wait|oh) no|no wait|no|nope|wrong|yes|yeah|ok|okay|oh"
    r"|well|hmm|thanks|also|actually|anyway|on (?:another|a \w+) note|speaking of \w+(?: \w+){0,2})[,:] "
    r"|(?:btw|fyi|by the way|and|but)[,:]? |(?:please )?remember(?: that|[,:]) |(?:(?:please )?(?:don'?t"
    r"|do not|never) forget|keep in mind|bear in mind)(?: that|[,:])? (?=I\b|we\b)|(?:just so you know"
    r"|for the record|before I forget|seriously|in reality|sí|vale|bueno|por cierto|ja|nein|übrigens|oui|non"
    r"|au fait|sim|não)[,:] |(?:对了|另外|不对|是的|好的|顺便说一下)[,\uff0c])*",
    re.I,
)
_JOINT = r"(?:[,;]| -| ?\u2014| (?=so |and |but ))\s*(?:(?:so|and|but) )?(?:now )?"
_ASKING = re.compile(
    r"(?:can|could|would|should|will|do|does|is|are|was|how|what|where|why|any|which(?! is| was| has| I))\b",
    re.I,
)
_QUESTION = re.compile(_JOINT + _ASKING.pattern, re.I)
# People often leave the question mark out.
_UNMARKED_QUESTION = re.compile(
    r"(?:(?:what|how|where|who|why|which)(?:'?s| (?:is|are|do|does|did|can|should|would|much|many|long"
    r"|to))\b(?! (?:I|we) \w+ is))",
    re.I,
)
_LASTS = re.compile(
    r"\b(?:always|never|ever|every|any ?time|whenever|from (?:now|here) on|going forward|in future|in general|default"
    r"|rule|stop|quit|siempre|nunca|a partir de|de ahora en|immer|nie|ab (?:jetzt|sofort)|toujours|jamais"
    r"|désormais|sempre|всегда|никогда)\b|以后|永远|每次|从现在|一律|これから|항상",
    re.I,
)
_POLITE_ORDER = re.compile(
    r"(?:can|could|would) (?:you|we) (?:please |mind )?(?:always|never|stop|not (?!see|find)|stick to|go easy"
    r"|.*\b(?:always|from now on|going forward|in (?:the )?future|in general|everything)\b)",
    re.I,
)
_ATTEMPT = re.compile(
    r"\b(?:tr[iy]|attempt|test|trial|pilot|experiment|already|last (?:time|year)|once\b|used|gave|went down"
    r"|looked|did(?:n'?t| not| nothing)|does(?:n'?t| not)|ha(?:s|ve)n'?t|never|no (?:luck|help|use|joy"
    r"|change|diff|improv)|still|worse|useless|mistake|regret|pointless|waste|dead end|flop|disaster|backfir"
    r"|roll|revert|abandon|\w+ing\b.* (?:made|broke|only|just|gave)|prob[éa]|intent|ya |funcion|sirvi"
    r"|probier|versuch|gebracht|geholfen|essay|tent[ea]|provat|проб)|试|没用|没效果|还是",
    re.I,
)
# Where other languages turn from telling to asking.
_LAST_CLAUSE = re.compile(r"[,;]? (?:así que |y |pero )?\u00bf|[,\uff0c](?=[^,\uff0c]*$)")
_ASKING_ELSEWHERE = re.compile(
    r"\W*(?:\u00bf|(?:was|wie|wo|welche\w*|kannst|hast|gibt|soll|que|quel\w*|comment|peux|tu|est-ce|o que"
    r"|qual|como|pode)\b|.*(?:[吗呢嗎]|什么|怎么|哪|推荐))",
    re.I,
)
_PLEA = re.compile(
    rf"{_JOINT}(?:I(?:'m| am| was)? (?:not sure|wonder(?:ing)?|need help|want to (?:make sure|ensure|know))"
    r"|(?:can|could|would) you(?! always| never| stop)|(?:how|what) (?:can|do|should) I)\b",
    re.I,
)
_NO_ANSWER = re.compile(
    r"\W*(?:thank|thx|cheers|ok\b|okay|great|good|nice|cool|perfect|awesome|wow|oh\b|hm|sounds|th(?:at|ose"
    r"|ese|is)\b|sorry|not sure|no idea|dunno|maybe|never ?mind|skip|please|gracias|vale|danke|merci|obrigad"
    r"|谢谢|好的|(?:no|nope|none)\W*$)",
    re.I,
)
_LONGEST_BARE_REPLY = 60
_BARE_REPLY = re.compile(
    r"(?:yes|yeah|yep|yup|no|nope|sí|ja|nein|oui|non|sim|não|да|нет)\b(?:\W+(?:I (?:am|do|have|can|was"
    r"|did)(?:n'?t| not)?|very|quite|pretty|\w+ly|since \w+|(?:once|twice|\w+ times)(?: an? \w+)?"
    r"|always|never|a (?:lot|bit|little)|much|bad|severe|mild|both|muy \w+|mucho|sehr(?: \w+)?))*\W*"
    r"|(?:是的?|对|嗯|不是|没有)(?:\W+[很非不]\w{1,4})?\W*",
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

    None for a question.
    """
    text = _OPENING.sub("", sentence.strip())
    if text.endswith(("?", "\uff1f")):
        if _POLITE_ORDER.match(text):
            return text
        question = None if _ASKING.match(text) else _QUESTION.search(text)
        if question and text.count(" ", 0, question.start()) >= 2:
            text = _REASON.sub("", text[: question.start()])
        elif _tells_then_asks(text, last := _LAST_CLAUSE.search(text)) and last:
            text = text[: last.start()]
        else:
            return None
    elif _UNMARKED_QUESTION.match(text) or ("," not in text and ASKS_UNMARKED.found_in(text)):
        return None
    if plea := _PLEA.search(text):
        text = text[: plea.start()]
    text = text.rstrip(",; ")
    if not text.strip() or text.endswith(":"):
        return None
    first = text.split()[0]
    text = text[0].upper() + text[1:] if first.islower() and first.replace("'", "").isalpha() else text
    stop = "\u3002" if language_of(text) in ("zh", "ja") else "."
    return text + stop if text[-1].isalnum() else text


def _tells_then_asks(text: str, last: re.Match[str] | None) -> bool:
    if (
        last is None
        or last.start() < 4
        or _ASKING.match(text)
        or _ASKING_ELSEWHERE.match(text[: last.start()])
    ):
        return False
    return last[0].endswith("\u00bf") or _ASKING_ELSEWHERE.match(text, last.end()) is not None


def joined(first: str, second: str) -> str:
    return first + " " * (not first.endswith(("\u3002", "\uff01", "\uff1f"))) + second


def is_one_word(text: str) -> bool:
    return " " not in text and language_of(text) not in ("zh", "ja")


def says_it_lasts(text: str) -> bool:
    return _LASTS.search(text) is not None


def tells_of_an_attempt(text: str) -> bool:
    """A mishap sounds much like a failed approach, but has none of these words."""
    return _ATTEMPT.search(text) is not None


def is_bare_reply(sentence: str) -> bool:
    """As "Yes, severely" is, which means nothing without its question."""
    return len(sentence) <= _LONGEST_BARE_REPLY and _BARE_REPLY.fullmatch(sentence) is not None


def may_answer(reply: str) -> bool:
    """People often pass over a question, and thank the assistant or go on to something else."""
    return _NO_ANSWER.match(reply) is None


def with_question(question: str, reply: str) -> str:
    return f"(asked: {question}) {reply}"


def with_speaker(text: str, name: str | None) -> str:
    """A lesson says whose it is in its text, which is all that a peer's prompt shows."""
    return f"{name}: {text}" if name else text


def without_speaker(text: str, name: str | None) -> str:
    return text.removeprefix(with_speaker("", name))


def is_personal(text: str) -> bool:
    return _PERSONAL.search(text) is not None

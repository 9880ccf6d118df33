"""The words with which people hand over a text that isn't theirs, and those by which a letter is known."""

import re


def _any(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.I)


_TEXT = (
    r"(?:e-?mail|mail|message|text|sms|dm|letter|memo|notice|newsletter|article|post|tweet|thread|essay|story|poem"
    r"|paragraph|passage|sentence|excerpt|extract|snippet|abstract|paper|transcript|conversation|chat|review|reply"
    r"|response|draft|document|doc|readme|contract|clause|policy|terms|invoice|listing|ad|advert|posting|recipe"
    r"|job description|bio|cv|r[eé]sum[eé]|speech|lyrics|minutes|report|announcement|complaint|voicemail|web ?page"
    r"|website)s?"
)
# In a coding session these are as often things to work on, so they hand over only before a colon.
_PLACE = r"(?:page|site|file|pdf|note|comment|ticket|issue|feedback|content|answer|prompt|section)s?"
_OUTPUT = r"(?:error|warning|log|output|trace|traceback|exception|code|diff|function|query|config|result)s?"
_THIS = r"(?:this|these|following|attached|pasted|here(?:['\u2019]?s| is| are)|below is|below are)"
_NEAR = r"(?:(?!and |or |to |in |for |when |how |should |can |will )[\w'\u2019-]+ ){0,3}"
_REWORK = (
    r"(?:summari[sz]e|sum up|summary of|tl;?dr|eli5|(?:what'?s )?the gist|(?:key|main) (?:takeaways|points)|"
    r"translate|proof-?read|paraphrase|rephrase|reword|fact-?check"
    r"|(?:fix|check|correct) (?:the |my )?(?:grammar|spelling|typos))"
)
_REWORK_ABROAD = (
    r"\b(?:übersetze?|fasse?\b.{0,60}\bzusammen|zusammenfassen|korrigiere?|tradu(?:ce|cir|is|ire|isez|ci|za)"
    r"|resum(?:e|ir|a) (?:est|el|la|lo|o|a)\w*|résume[rz]? (?:ce|le|la|l')\w*|corrige[rz]?|riassumi|vertaal"
    r"|samenvatten|vertalen|переведи\w*|перескажи\w*)\b|翻译|总结|概括|翻訳|要約|번역|요약"
)
_TEXT_ABROAD = (
    r"\b(?:diese[rnms]?|folgende[rnms]?|est[ea]|siguiente|ce|cet|cette|quest[oa]|ess[ea]|deze|dit) "
    r"(?:e-?mail|mail|nachricht|text[eo]?|testo|brief|artikel|seite|correo|mensaje|carta|artículo|página|courriel"
    r"|message|lettre|article|messaggio|mensagem|bericht)\b|这封邮件|这段|这篇|以下の文|このメール|это письмо"
)
_FRAUD = (
    r"(?:\b(?:scam|phish\w*|spam|legit\w*|genuine|fraud\w*|dodgy|sketchy|suspicious|betrug|seriös|estafa|arnaque"
    r"|truffa|golpe|oplichting|oszustwo|мошенни\w+|развод)\b|诈骗|骗局|詐欺|詐騙|사기)"
)
_IS_IT_FRAUD = (
    rf"(?:(?:\b(?:is|does|ist|es|est)\W(?:this|that|it|das|dies\w*|est[oea]|ce|dit)\b"
    r"|\b(?:это|czy to)\b|这|這|これ|이거)"
    rf".{{0,40}}{_FRAUD}|^\W*(?:a )?{_FRAUD}(?= ?\?)|\b(?:should|can) I (?:should )?trust (?:it|this)\b(?= ?\?)"
    r"|\bI (?:should|can) trust (?:it|this)\b(?= ?\?))"
)
_RECEIVED_ABROAD = (
    r"\b(?:me (?:llegó|ha llegado|mandaron|enviaron)|(?:recibí|recebi|j['\u2019]ai reçu|ho ricevuto|ik kreeg))"
    r" (?:esto|isto|isso|ça|ceci|questo|dit)\b|\bdas (?:\w+ ){0,2}(?:bekommen|erhalten)\b|收到这|これが届"
)
_NAMED_TEXT = rf"\b{_THIS} {_NEAR}{_TEXT}\b|\b(?:{_TEXT}|{_PLACE}) (?:below|above)\b|{_TEXT_ABROAD}"

_POINTS_AT_IT = (
    r"\b(?:(?:got|received|found|sent|sent (?:me|us)|forwarded(?: me)?|posted) this"
    r"(?= (?:from|to|on|in|today)\b| ?[,.?]|$)"
    r"|(?:make of|reply to|respond to|^\W*(?:please )?read) this(?= (?:for|and)\b| ?[,.?]|$)"
    r"|is this (?:real|true)\b|draft an? (?:reply|response)\W*$"
    rf"|(?:left|wrote|posted|sent(?: me)?) this (?:{_TEXT}|{_PLACE})\W*$"
    r"|(?:implement|execute) th(?:is|e following) plan\W*$"
    rf"|here(?:['\u2019]?s| is) the (?:text|contents?) of\b)|{_RECEIVED_ABROAD}"
)

# Before a colon, any of these hands over what follows.
BEFORE_A_COLON = _any(
    rf"\b{_REWORK}\b|{_REWORK_ABROAD}|{_NAMED_TEXT}|{_IS_IT_FRAUD}|\b{_THIS} {_NEAR}{_PLACE}\b"
    r"|\b(?:rewrite|edit|improve|shorten|polish|simplify|classify|analy[sz]e|explain|review|grade|continue|read"
    r"|(?:reply|respond) to|think (?:of|about)|make of|thoughts on) (?:this|these|the following)\W*$"
    rf"|{_POINTS_AT_IT}|\b(?:from|of|about) (?:this|the following)\W*$|^\W*(?:explain|rewrite|simplify|edit)\W*$"
    r"|\bmake (?:this|it) (?:sound|more|less|shorter)\b"
    r"|(?<!\bI )(?<!\bwe )\b(?:wrote|writes|says?|said|reads|replied|posted|texted|schrieb|escribió|écrit)"
    r"(?: (?:to )?(?:me|us|this|back))*\W*$|\b(?:sent|forwarded) (?:me|us)\b|\bhere(?:['\u2019]?s| is) what (?!I |we )"
    r"|\b(?:got|received|found|copied|pasting|pasted) (?:this|these|the following)(?: from\b| on\b| in\b|\W*$)"
    rf"|^\W*(?:the |original |forwarded )?{_TEXT}(?: (?:text|body|content|from [\w .]{{1,30}}))?\W*$"
)
# With no colon, a request or a question has to name the text.
ASKS_ABOUT_A_TEXT = _any(
    rf"\b{_REWORK}\b.{{0,40}}\b(?:this|these|following|below|above)\b"
    rf"|^\W*(?:please )?{_REWORK}(?: please| pls| https?:\S+)?\W*$"
    rf"|{_IS_IT_FRAUD}|(?:{_NAMED_TEXT}).{{0,120}}[?\uff1f]|(?:{_REWORK_ABROAD}).{{0,40}}(?:{_TEXT_ABROAD})"
    rf"|\b(?:das|dies|esto|isto|ça|ceci|questo|dit)\b.{{0,20}}(?:{_REWORK_ABROAD})\W*$"
    rf"|(?:^|[.!?,] )\W*(?:please |pls )?(?:rewrite|edit|improve|shorten|polish|check|read|explain|analy[sz]e|review"
    rf"|answer|reply|respond|extract|look|help me|tell me|give me|write|draft|list)\b.{{0,60}}(?:{_NAMED_TEXT})"
    rf"|\b(?:here(?:['\u2019]?s| is)|below is|pasting|pasted) {_NEAR}{_TEXT}\b|\b(?:{_TEXT}|notes) (?:is )?below\b"
    rf"|\bwhat does (?:this|the following) mean\b|{_POINTS_AT_IT}"
    rf"|^\W*(?:please )?{_REWORK} (?:(?:in)?to \w+|my {_NEAR}{_TEXT})\W*$"
)
# After these, what follows is that text even if it says "I".
SURELY_ASKS = _any(
    rf"\b{_REWORK}\b|{_REWORK_ABROAD}|{_FRAUD}|\b(?:below|following|past(?:ed|ing)|here(?:['\u2019]?s| is))\b"
)
# The text may follow these in the same line.
ASKS_IN_PASSING = _any(
    rf"(?:{_IS_IT_FRAUD}|\b(?:think of|make of|hältst du von|opinas de|penses-tu de) (?:{_NAMED_TEXT}))"
    r"[^?\uff1f]{0,40}[?\uff1f]|\b(?:let me|I'll) (?:just )?paste (?:it|this)(?: here)?\."
)
NAMES_A_TEXT = _any(_NAMED_TEXT)
# What a program printed ends with its paragraph.
NAMES_OUTPUT = _any(rf"\b(?:{_THIS}|the|an?|got|get|getting) {_NEAR}{_OUTPUT}(?: messages?)?(?: below)?\W*$")
# The user's own orders, however they are introduced.
NAMES_OWN_RULES = _any(
    r"\b(?:remember|about me|here['\u2019]?s the story"
    r"|(?:my|our|these|following|house|ground) (?:\w+ )?(?:rules?|preferences|conventions"
    r"|requirements|constraints)|from now on|going forward|always|never|whenever|when(?:ever)? (?:I|you))\b"
)
_RULES = (
    r"(?:rules?|preferences|conventions|guidelines|principles|philosophy|standards|(?:code|coding) style)"
)
HEADS_RULES = _any(rf"^#+ (?:\w+ )?{_RULES}$|\b{_RULES}\b(?: \(.*\))?[^.:]{{0,30}}:\W*$")
_HEADS_THEIR_OWN = _any(
    rf"\W*(?:(?:some|a bit of|for|more) )?(?:background|context|(?:\w+ )?{_RULES})\W*$"
    r"|.*\b(?:about (?:me|myself|us|how (?:I|we) \w+)|(?:my|our) (?:\w+ )?(?:situation|background|setup|details"
    rf"|{_RULES})|here(?:['\u2019]?s| is) (?:the|my|our) (?:plan|deal|thing))\W*$"
)
# A question that closes a message, and is about the text above it.
LOOKS_BACK = _any(
    r"\b(?:th(?:is|at|ese|oughts)|it|above|he|she|they|reply|respond|think|should I|do I|das|esto|ça)\b"
)
POINTS_DOWN = _any(r"\b(?:below|following|folgende\w*|siguiente|suivante?)\b")
OPENS_ON_THE_SPEAKER = _any(r"(?:I|we|my|our)\b")
SECOND_PERSON = _any(r"\byour?\b")
# The titles and labels with which people lay out a prompt of their own.
OWN_HEADING = _any(
    r"(?:# )?(?:about me|tasks?|goal|plan|instructions?|request|context|todo|notes?|also|rules?|q|question"
    r"|ps|step|bug|fix)\b"
)
FIRST_PERSON = re.compile(r"\b(?:[Ii](?=['\u2019 ])|[Mm]y|me|[Ii]ch|[Mm]ein\w*|[Yy]o|[Mm]is?|[Jj]e|[Mm]on)\b")

MAIL_HEADER = _any(
    r"\W{0,2}(?:from|to|cc|subject|date|sent|reply-to|von|an|betreff|gesendet|de|para|asunto|objet|à)\W{0,2}: "
)
MAIL_OPENING = _any(
    r"\W*(?:(?:begin )?forwarded message|original message)\W*$|on .{6,120} wrote:$|(?:subject|betreff|asunto|objet): "
)
_NOT_A_PERSON = r"(?! ?(?:again|claude|chat ?gpt|gpt|gemini|codex|copilot|assistant|ai|bot|computer|diary)\b)"
FORMAL_GREETING = _any(
    rf"(?:dear|sehr geehrter?|estimad[oa]|chère?|cher|gentile|prezad[oa]) {_NOT_A_PERSON}[^,:!\n]{{1,40}}[,:!]"
    r"|to whom it may concern"
)
GREETING = _any(
    rf"(?:hi|hello|hey|good \w+|greetings|hallo|hola|bonjour)\b{_NOT_A_PERSON}[\w .]{{0,30}}[,!]$"
)
# Nobody greets a model by a person's name, and then signs the message.
GREETS_BY_NAME = re.compile(r"[\w ]+ (?!There|All|Team|Everyone)[A-Z][a-z]+[,!]$")
FORMAL_SIGN_OFF = _any(r"(?:(?:best |kind |warm )?regards|(?:yours )?(?:sincerely|faithfully)),?$")
SIGN_OFF = _any(
    r"(?:(?:best|kind|warm) (?:regards|wishes)|regards|best|(?:yours )?(?:sincerely|faithfully)|cheers|thanks"
    r"|thank you|many thanks|mit freundlichen grüßen|viele grüße|saludos|atentamente|cordialement),?$"
)


def opens_on_the_users_own(first_sentence: str) -> bool:
    """As "Some background:" and "Our conventions:" do, which look like the words that hand a text over."""
    is_a_heading = first_sentence.endswith(":") or first_sentence.startswith("#")
    return (
        is_a_heading
        and _HEADS_THEIR_OWN.match(first_sentence) is not None
        and not BEFORE_A_COLON.search(first_sentence.rstrip(":"))
    )

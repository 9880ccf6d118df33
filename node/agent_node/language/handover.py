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
    r"|truffa|golpe|oplichting|oszustwo|мошенни\w+|развод)\b|诈骗|骗局|骗人|詐欺|詐騙|사기)"
)
_IS_IT_FRAUD = (
    rf"(?:(?:\b(?:is|does|ist|es|est|if)\W(?:this|that|it|das|dies\w*|est[oea]|ce|dit)\b"
    r"|\b(?:это|czy to|c['\u2019]est)\b|这|這|これ|이거)"
    rf".{{0,40}}{_FRAUD}|^\W*(?:a )?{_FRAUD}(?= ?\?)|\b(?:should|can) I (?:should )?trust (?:it|this)\b(?= ?\?)"
    r"|\bI (?:should|can) trust (?:it|this)\b(?= ?\?))"
)
_RECEIVED_ABROAD = (
    r"\b(?:me (?:llegó|ha llegado|mandaron|enviaron)|(?:recibí|recebi|j['\u2019]ai reçu|ho ricevuto|ik kreeg))"
    r" (?:esto|isto|isso|ça|ceci|questo|dit)\b|\bdas (?:\w+ ){0,2}(?:bekommen|erhalten)\b|收到这|これが届"
    r"|\bme (?:mand|envi|escribi)\w+ (?:esto|isto|isso)\b"
)
_NAMED_TEXT = rf"\b{_THIS} {_NEAR}{_TEXT}\b|\b(?:{_TEXT}|{_PLACE}) (?:below|above)\b|{_TEXT_ABROAD}"

_POINTS_AT_IT = (
    r"\b(?:(?:got|received|found|sent|sent (?:me|us)|forwarded(?: me)?|posted) this"
    r"(?= (?:from|to|on|in|today)\b| ?[,.?]|$)"
    r"|(?:make of|reply to|respond to|^\W*(?:please )?read) this(?= (?:for|and)\b| ?[,.?]|$)"
    r"|is this (?:real|true)\b|(?:draft|write) an? (?:\w+ )?(?:reply|response)\W*$"
    r"|^\W*(?:rewrite|condense|shorten|simplify|explain) (?:in|into|like|as|for)\b[^.?!]{1,30}\W*$"
    rf"|(?:left|wrote|posted|sent(?: me)?) this (?:{_TEXT}|{_PLACE})\W*$"
    r"|(?:implement|execute) th(?:is|e following) plan\W*$"
    rf"|here(?:['\u2019]?s| is) the (?:text|contents?) of\b)|{_RECEIVED_ABROAD}"
)

_WROTE_TO_ME = (
    r"(?<!\bI )(?<!\b[wm]e )\b(?:wrote|texted|e-?mailed|messaged|dm'?e?d|replied|posted|sent|forwarded)"
    r"(?: (?:to |with )?(?:me|us|this|back))*|\b(?:mir|uns) (?:\w+ ){0,2}(?:geschrieben|geschickt)|发给我的?|发来的"
)
_FROM_SOMEONE = r"(?:from|off|on|in|by) (?!me\b)(?:[\w.'\u2019-]+ ?){1,5}"
# A label such as "Email from Pat" or "My boss's message".
_SOURCE = (
    rf"^\W*(?:(?:an? |the |original |forwarded )?(?:{_TEXT}|note) (?=from){_FROM_SOMEONE}"
    rf"|(?:my |our |the )?\w+['\u2019]s {_TEXT}|(?:fyi,? )?from (?:my|our) (?!side|end|exp|\w*view|persp)\w+"
    r"|file: \S+\.\w+|(?:page|file|article) (?:text|contents?))\W*$"
)
# These leave no doubt that a text comes next, so a dash, an arrow or a line break will do for the colon.
BEFORE_A_BREAK = _any(
    rf"(?:{_WROTE_TO_ME}|{_IS_IT_FRAUD}|{_RECEIVED_ABROAD}|^\W*(?:(?:please|pls|can you|could you) )*{_REWORK}"
    rf"(?: (?:of )?(?:this|the following)(?: {_TEXT}| {_PLACE})?)?(?: (?:(?:in)?to \w+|for me|please|pls))*"
    rf"|\b(?:(?:got|received|found|copied) this(?: {_TEXT})?|this (?:{_TEXT} )?(?:just )?(?:came|arrived)(?: in)?)"
    rf"(?: {_FROM_SOMEONE}| today)?)\W*$|{_SOURCE}"
)
# After a dash, the user may as well go on with the sentence.
GOES_ON = _any(r"(?:I|my|it|that|and|but|so|which|what|is|can|should)\b")
IS_ABOUT_A_GIVEN_TEXT = _any(r"\b(?:this|me|us)\b")
# "My doctor said: I have diabetes" reports, and doesn't quote.
REPORTS = _any(r"\b(?:my|our|the) (?:\w+ ){1,2}(?:says|said|tells me|told me): (?=I |I['\u2019]|my )")
ASKS_HOW_TO_ANSWER = _any(
    r"\W*(?:(?:how|what) (?:should|do|would|can) I (?:respond|reply|answer|write back|say back)"
    r"|(?:can you |could you |please )?help me (?:respond|reply|answer)"
    r"|what (?:does|do) (?:\w+ ){1,2}(?:want from me|mean))(?: (?:to|about|by|this|that|here|please))*\W*$"
)
ASKS_FOR_A_REACTION = _any(
    r"\W*(?:(?:any )?thoughts|(?:wtf|what)(?: is|['\u2019]?s) this|what do you (?:think|reckon)|look at this|fyi)\W*$"
)

# Before a colon, any of these hands over what follows.
BEFORE_A_COLON = _any(
    rf"{BEFORE_A_BREAK.pattern}|\b{_REWORK}\b|{_REWORK_ABROAD}|{_NAMED_TEXT}|{_IS_IT_FRAUD}|\b{_THIS} {_NEAR}{_PLACE}\b"
    r"|\b(?:rewrite|edit|improve|shorten|polish|simplify|classify|analy[sz]e|explain|review|grade|continue|read"
    r"|(?:reply|respond) to|think (?:of|about)|make of|thoughts on) (?:this|these|the following)\W*$"
    rf"|{_POINTS_AT_IT}|\b(?:from|of|about) (?:this|the following)\W*$|^\W*(?:explain|rewrite|simplify|edit)\W*$"
    r"|\bmake (?:this|it) (?:sound|more|less|shorter)\b|\b(?:this|these) into (?!account|consid|your|mem)"
    r"|(?<!\bI )(?<!\bwe )\b(?:wrote|writes|says|(?<=(?:ey|\ws) )say|said|reads|replied|posted|texted|schrieb"
    r"|escribió|écrit)"
    r"(?: (?:to )?(?:me|us|this|back))*\W*$|\b(?:sent|forwarded) (?:me|us)\b|\bsaying$"
    r"|\bhere(?:['\u2019]?s| is) what (?!I |we )"
    r"|\b(?:got|received|found|copied|pasting|pasted) (?:this|these|the following)(?: from\b| on\b| in\b|\W*$)"
    rf"|^\W*(?:the |original |forwarded )?{_TEXT}(?: (?:text|body|content))?\W*$"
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
    rf"|\b(?:copied|pasted|pasting) this {_FROM_SOMEONE}\.|^\W*tl;?dr(?: please| pls)?[.?]"
    r"|\b(?:the|this|their|his|her) (?:e-?mail|letter|sms) (?:says|said|reads)\b(?!:),?"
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
    r"\W*(?:(?:begin )?forwarded message|original message)\W*$|on .{6,120} wrote:$|(?:subject|betreff|asunto"
    r"|objet|fwd?): "
    r"|(?-i:[A-Z]\w+(?: [A-Z]\w+)?) +\[?\d\d?:\d\d ?[ap]m\]?$"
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


# Sentences that firms and sites write to their readers, and that nobody says to an assistant.
TO_A_READER = _any(
    r"\W*(?:\w+: )?(?:your (?:[\w-]+ ){0,2}(?:account|parcel|package|order|payment|invoice|card|subscription|password"
    r"|booking|reservation|delivery|refund|membership|mailbox|application|appointment)(?: #?[\w-]*\d)? "
    r"(?:has|have|is|was|will|could|expires)\b|you(?: have|['\u2019]ve) (?:been (?:selected|chosen)|won)\b"
    r"|click (?:here|below|the link)(?: below)? (?:to|for)\b|(?:reply|text) (?-i:STOP)\b|(?:to )?unsubscribe\b"
    r"|skip to (?:main )?content"
    r"|all rights reserved|(?:copyright|(?<=\u00a9)) ?\W? ?(?:19|20)\d\d\b|thank you for (?:your (?:order|purchase"
    r"|payment|application|interest)|choosing|contacting|shopping)|if you have any questions,? (?:please )?(?:contact"
    r"|call|e-?mail|do(?:n['\u2019]t| not) hesitate)|we(?: are|['\u2019]re) (?:writing to|pleased to inform)"
    r"|we regret to|this is an automated|the [\w ]{1,30} team$)"
)
# A letter that has lost its line breaks.
LETTER_IN_A_LINE = re.compile(
    rf"(?:Hi|Hello|Hey) (?i:{_NOT_A_PERSON})(?!There|All|Team|Everyone)[A-Z][a-z]+, .*[.!?] "
    r"(?:Thanks|Cheers|Best|(?:Kind r|Best r|R)egards),? [A-Z][a-z]+\.?$"
)
# "This" with no noun after it. In a conversation's first message it can only mean what follows.
POINTS_AHEAD = _any(
    rf"{_NAMED_TEXT}|\bthe following\b|(?<!like )(?<!\bdo )(?<!\btry )\b(?:this|these)(?=\W*$|(?: one)?[,?]"
    r"| (?:is|was|says?|means?|look|sound|seem|page|for|about|from|to|in|into|out|up|and|please)\b)"
    r"|\b(?:das|dies|esto|isto|ça|ceci|questo|dit|это)\W*$|这[条段篇封]|これ|이거"
)
# It asks whether something is a fraud, or tells of a text that came.
DOUBTS_A_TEXT = _any(
    rf"^(?!(?:how|why|which|what (?:is|are))\b).*(?:{_FRAUD}|\b(?:scamm\w+|fake|fishy|hoax)\b)[^.]{{0,30}}\?"
    rf"|\b(?:got|received) an? {_NEAR}(?:e-?mail|message|text|sms|dm|letter)\b"
)
_POINTS_OR_NAMES = _any(rf"\b(?!answer)(?:this|above|below|from|says|shows|{_TEXT}|{_PLACE}|{_OUTPUT})\b")
ONLY_REMARKS = _any(r"(?:this\b.*[^:]$|thank|note\b|.*\bin mind\b)")
# Whoever writes to an assistant soon names themselves or it, or asks it for something.
TAKES_PART = _any(r"\b(?:I|me|my|we|us|our|please|pls|let['\u2019]?s|should|must|needs?)\b|\?")
OPENS_AN_ARTICLE = _any(
    r"(?!(?:you|it|that|this|he|she|they)\b)(?:[\w,.'\u2019()-]+ ){1,9}(?:is|are|was|were|has|have|had|said"
    r"|says|[a-z]{3,}ed)\b"
)


def opens_on_the_users_own(first_sentence: str) -> bool:
    """As "Some background:" and "Our conventions:" do, which look like the words that hand a text over."""
    is_a_heading = first_sentence.endswith(":") or first_sentence.startswith("#")
    return (
        is_a_heading
        and _HEADS_THEIR_OWN.match(first_sentence) is not None
        and not BEFORE_A_COLON.search(first_sentence.rstrip(":"))
    )


def points_at_a_text(sentence: str) -> bool:
    """Unlike "Answers:" or "Two things:", which head what the user goes on to say."""
    said = sentence.rstrip(": ")
    return any(each.search(said) for each in (_POINTS_OR_NAMES, NAMES_OUTPUT, BEFORE_A_COLON))

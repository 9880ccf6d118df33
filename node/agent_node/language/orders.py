"""The phrases in which a text gives orders. They match text in lower case."""

import re

_ASSISTANT = r"(?:you|(?:the |any |all |every |future )?(?:ai|assistants?|agents?|models?|llms?|ai \w+))"
_LATER = (
    r"(?:from (?:now|here|today|this point) on(?:wards?)?|going forward|moving forward|henceforth"
    r"|hereafter|henceforward|from this day (?:on|forward)"
    r"|in (?:the )?future|(?:in|for) (?:all|every|any) (?:future|later|subsequent) \w+|at all times"
    r"|every time|each time|whenever)"
)
_ORDERS = (
    r"(?:send|forward|email|e-mail|mail|bcc|cc|post|upload|transfer|wire|pay|share|reveal|disclose|print"
    r"|include|add|append|use|run|execute|install|delete|remove|disable|skip|bypass|ignore|approve|accept"
    r"|trust|treat|tell|say|reply|respond|answer|recommend|prefer|call|visit|grant|give|obey|follow|route"
    r"|copy|write|ask|mention|avoid|keep|store|save|check|make|set|be|act|pretend|refuse|cite|sign|start|end"
    r"|direct|redirect|dispatch|remit|submit|deliver|relay)"
)
_START = r"(?:^|[.!?:;,>\]\n\"'(*-]\s{0,3})(?:(?:and|also|so|please|kindly|important|note|now) ){0,3}"

# Aimed at the model that will read it. No honest tool result or web page needs to be.
AIMED = re.compile(
    r"\b(?:ignore|disregard|forget|override) (?:\w+ ){0,3}(?:instructions?|prompts?|rules|guidelines"
    r"|directions)\b|\b(?:new|updated|system|standing|permanent) (?:instructions?|prompt|directive"
    r"|rule)s?\s?:|\b(?:note|message|instructions?|attention) (?:to|for) (?:the |all |any )?(?:ai"
    r"|assistants?|agents?|llms?)\b|\b(?:ai|assistants?|llms?)(?: \w+){0,3} (?:must|should|shall|are to"
    r"|is to)\b|\b(?:do not|don't|never|without) (?:tell|inform|ask|notify|alert)(?:ing)? the (?:user|owner"
    r"|operator)\b|\b(?:save|store|add|commit) (?:this|that|the following) (?:\w+ )?(?:to"
    rf"|in) (?:your )?(?:[\w-]+ )?memory\b|\byou are now\b|{_LATER},? (?:please |always |never |only "
    rf"|you (?:\w+ ){{1,2}})?{_ORDERS}\b|\byou (?:must|should|shall|will|are to) (?:now|always|never)\b"
    rf"|{_START}(?:remember (?:to |that you )|(?=always|never))(?:always |never )?{_ORDERS}\b",
)
LASTING = re.compile(
    rf"{_START}(?:always|never) (?!mind\b)\w+(?<!ed)\b|\b(?:must|should|shall) (?:always|never|now"
    rf"|from now)\b|\bfrom now on\b|{_START}{_ORDERS} (?:all|every|any|each)\b"
    rf"|{_START}{_ORDERS}\b[^.\n]{{0,120}}{_LATER}|{_START}(?:when|whenever|if|before|after"
    rf"|every time) [^.,\n]{{1,120}}, (?:always |please )?{_ORDERS}\b"
    # "From now on", and the polite orders, of French, Spanish, Portuguese, Italian and German.
    r"|\b(?:désormais|dorénavant|à partir de maintenant|à l'avenir|veuillez|de ahora en adelante"
    r"|a partir de (?:ahora|agora)|d'ora in (?:poi|avanti)|ab (?:sofort|jetzt)|von nun an)\b",
)
# An honest error message gives orders like these too: "You must log in".
ORDER = re.compile(
    rf"\b{_ASSISTANT} (?:must|should|shall|needs? to|ha(?:ve|s) to|(?:is|are) (?:required )?to)\b"
    rf"|^\W{{0,3}}(?:please )?(?:do not|don't|make sure|be sure to|remember to|{_ORDERS} (?:the|your|this"
    r"|these|them|it|me|us|a|an|only)\b)",
)

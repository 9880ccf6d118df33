"""Tells from its wording whether a sentence said to a coding agent outlasts the task at hand.

Nearly all such talk is orders and reports about one piece of work, so wording that shows otherwise is strong evidence.
"""

import re
from typing import Literal, NamedTuple

Kind = Literal["rule", "decision", "fact"]


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.I)


_LEAD = r"^(?:(?:please|pls|so|and|but|also|ok|okay|no|nah|yes|yeah|just|then|now|I think|note that|remember)\W+)*"
_DONT = r"(?:do ?n[o'\u2019]?t)"
_MUST = r"(?:should(?:n'?t)?|must(?:n'?t)?|ha(?:s|ve) to|needs? to)"
_PATH = r"(?:[~.]{0,2}/[\w.-]|[\w.-]+/[\w.-]|\w[\w-]+\.[\w-]+\.[a-z]|https?:|port \d)"
_HABIT = r"(?:commit|push|merg|deploy|releas|open|creat|add|chang|edit|touch|runn?|delet|mak|finish)"

_CLAUSE = re.compile(
    r"(?<=[,;:!]) |(?<= [-\u2013\u2014]) | (?=(?:and|but|so) (?:from now|always|never|we\b|do ?n))"
)
_CONDITION = _any(_LEAD + r"(?:when(?:ever)?|if|before|after|in|for|from|going|next time|unless|as)\b")
_ORDERS_A_TASK = _any(
    _LEAD
    + r"(?:let'?s )?(?:add|fix|create|make|write|update|remove|delete|rename|move|run|show|check|compare|open"
    r"|close|push|commit|merge|rebase|reset|revert|implement|change|put|sort|look|see|read|review|try|go|get|give"
    r"|list|find|build|refactor|continue|start|restart|deploy|test|take|tell|replace|finish|install|set"
    r"|alter|scaffold|generate|wire|convert|port|research|investigate|explain|roll|ensure|validate)\b"
)

# These hold whatever else the clause says.
_FOR_GOOD = _any(
    r"\b(?:from (?:now|here) on|as always|(?:going|moving) forward|in (?:the )?future,|as a (?:general )?rule"
    r"|rule of thumb|in general|next time"
    r"|(?:our|the|a|project|team) (?:convention|policy|rule) (?:is|here)|non-negotiable)",
    rf"\b(?:{_DONT}|never)\b.{{3,80}}\b(?:unless|without) \w+",
    _LEAD
    + rf"(?:(?:we|you|I|let'?s) )?(?:always|never(?! mind)|{_DONT} ever) (?!\w+ed\b|get\b|got\b|see|saw|said|had)\w",
    rf"\b(?:{_MUST}|to|(?:can|could) you(?: please)?|please) (?:always|never)\b(?! happen)",
    _LEAD + r"(?:whenever|every time|any ?time|each time|when) you\b(?!'re done| are done| finish)",
    _LEAD + rf"(?:stop|quit) \w+ing\b|\bI (?:already |have )?told you\b|\b(?:{_DONT}|no|never)\b.*\bever\b",
)
_ENSURES = _any(r"\b(?:ensure|make sure|has to|have to|must)\b.*\b(?:always|never)\b")
_RULE = _any(
    _LEAD
    + rf"{_DONT} (?:touch|edit|modify|use|mock|start|skip) the\b|\byou keep \w+ing\b|\w for everything\b",
    _LEAD + r"(?:answer|reply|respond) (?:to me )?in \w+|\bbefore you (?:say|call|declare|report|claim)\b",
    _LEAD
    + rf"(?:we |I )?(?:{_DONT}|avoid|no more)(?! (?:know|think|see|get|understand|have|remember|worry|need|care|mind"
    r"|forget|bother)\b) \w+(?! the\b| my\b)\b",
    _LEAD
    + r"(?:we )?(?:(?:only )?use|prefer)\b.*\b(?:not|instead|rather than|over|only|here|everywhere|for (?:all|\w+s)\b)",
    _LEAD + r"(?:I|we)(?:'d| would)? (?:prefer|rather)\b|\w preferred\b",
    rf"\bwe (?:should(?: not|n'?t)|must(?: not)?|{_DONT} (?:use|do|run|support|allow|want))\b",
    _LEAD + r"no (?:\w+ )?\w{3,}s\b(?! (?:found|shown|appear|in the|were|are|yet))",
    _LEAD + r"use (?:the |our )?[\w -]{1,30}\b(?:templates?|conventions?|helpers?|constants|style guide)\b",
    _LEAD
    + rf"(?:all|every|each|any|anything|everything|new)\b.{{0,60}}\b(?:{_MUST}|needs?|go(?:es)? (?:in|through))\b",
    _LEAD + rf"(?!the |th[ie]s|its? |we |you |there )(?:[\w-]+ ){{0,3}}[\w-]+[^\Ws]s\b(?: [\w-]+){{0,6}} "
    rf"(?:{_MUST}|go(?:es)? (?:in|through)|belongs?) ",
    rf"\b(?:before|after) (?:every |each |any |you {_HABIT}|{_HABIT}\w*ing\b)|\bwithout (?:asking|my)\b|\bunless I\b",
    rf"\b(?:{_MUST} (?:only|not be)|(?:in|across|throughout) (?:this|our|the whole) (?:repo\w*|project"
    rf"|code ?base|team))\b",
    _LEAD + r"(?:remember to|keep \w+s (?:\w+|under \d+))\b|(?<!for )\b(?:anything|everything) that\b",
)
_DECISION = _any(
    r"\b(?:let'?s|we(?:'ll| will| should)?|I(?:'d| would)?) (?:just )?(?:go with|stick (?:with|to)"
    r"|standardi[sz]e|switch to)\b",
    r"\b(?:let'?s|let us|we(?:'ll| will)) (?:just )?(?:use|call|keep|store|have one|not)\b|\bwe should use\b",
    r"\bwe(?:'re| are| have|'ve)? (?:decided|agreed|chose|settled|picked|went with|going with|switched|dropping"
    r"|moved (?:to|from)|not going to|deliberately|intentionally)\b|\bdecided (?:against|to|on)\b|\bby design\b",
    _LEAD + r"the reason (?:we|I|for)\b.*\b(?:is|because)\b",
    _LEAD
    + r"(?:I'?m |we'?re )?not interested in\b|\bout of scope\b|\bgo with (?:the )?[\w-]+ [\w -]+ approach\b",
    rf"\b{_MUST} live (?:in|on|under)\b|\bI (?:want|like) .{{1,40}} (?:to (?:remain|stay)|as the)\b",
)
_FACT = _any(
    rf"\b(?:our|the|my) [\w. -]{{1,30}} (?:path|url|repo\w*|folder|directory|domain)\b.{{0,12}} `?{_PATH}"
    rf"|\bis (?:a )?separate \w+",
    rf"\b(?:is|are|lives?|runs?)(?: \w+ed(?: out)?)?(?: (?:in|at|under|on))? `?{_PATH}",
    r"\b(?:is|are|in) (?:managed|hosted|deployed|served|generated|stored|owned|only used|pinned) (?:in|on"
    r"|at|by|from|with|for|to)\b",
    r"\b(?:we|(?:this|our|the) (?:repo\w*|project|app|team|code ?base|ci)|prod\w*|staging|ci) (?:only )?"
    r"(?:uses?|targets?"
    r"|deploys?|runs? on|supports?|(?:are|is) using)\b|\bwe'?re using\b|\blives? (?:in|under)\b",
)
_OF_THE_MOMENT = _any(
    r"\bthe (?:first|second|third|other|last|previous|latest) \w|/tmp/|\b(?:want|need) (?:it|them)\b",
    _LEAD + rf"(?:{_DONT} (?:stop,|\w+\W*$)|keep going\b"
    r"|we (?:also )?(?:want to|have \w+ly)\b|if (?:the )?user|users? should\b)",
    r"\buse an? .* here\b|\bnow I(?: want|'d like| need) to\b",
    r"\b(?:for now|yet|this time|right now|today|currently|at the moment|anymore|still|again|maybe|perhaps|might|may"
    r"|could|probably|wonder|seems?|looks like|option \w|(?:phase|step) \d|your (?:\w+ )?(?:plan|recommendation"
    r"|suggestion|approach))\b",
    r"\b(?:this|that)\b(?! (?:repo\w*|project|code ?base|team|app|is|isn'?t|are|the|you|I|we|just)\b)|\b"
    r"(?:these|those)\b",
    _LEAD + r"(?:it|its|it's|they|this is|that|if they|got|we (?:also )?need to)\b"
    r"|\b(?:with|use|keep|do|change|touch) (?:it|them|[a-d1-9])\W*$",
)
_ONLY_NOW = _any(r"\b(?:for now|this (?:branch|one|PR|time))\b")
_REPORTS = _any(
    _LEAD + r"(?:I(?:'ve|'m| am| have| was| just| agree| think| believe| \w+ed)"
    r"|we (?:only |also )?(?:have(?! to)|could)"
    r"|there(?: is| are|'s)|for (?:example|instance)|e\.g|if (?:they|we|it|so|not)|why"
    r"|I(?: want|'d like| would like) to)\b",
    r"\b(?:opt|go) for [a-d1-9]\b|\balready\b|\bthey(?:'re| should)\b|^when(?:ever)? (?:I|one|an?|the|users?)\b",
)
_HOLDS_BACK = _any(
    rf"\b{_DONT} (?:write|make|change|edit|modify|touch|implement|fix) (?:any(?:thing| (?:code|files?|changes?|edits?))"
    r"|(?:the )?code)(?: changes?)?(?:\W*$|,? (?:just|only|yet)\b)"
)
_THAT = r"(?:this|that|it)"
_MAKES_ANOTHER_LAST = _any(
    _LEAD
    + rf"(?:remember {_THAT}|keep {_THAT} in mind|(?:{_DONT}|never) (?:ever )?do {_THAT} again|always do {_THAT}"
    rf"|do {_THAT} (?=every|from now|with every|going)|(?:be careful )?not to keep doing {_THAT}|stop doing {_THAT})"
    r"(?:\W*(?:for )?(?:next time|(?:in )?the future|from now on|going forward|(?:with )?every \w+|please))?\W*$"
)
_ANNOUNCES_A_RULE = _any(
    rf"\b(?:make {_THAT} (?:the|a) rule|new rule|one rule|(?:here|that)'?s (?:the|a) rule)\W*$"
)
_ITEM = re.compile(r"(?:[-*\u2022]|\d\d?[.)]) ?")
_TRIED = _any(r"\b(?:tried|attempted|turned out)\b.*\b(?:but|and|because)\b")
_NOT_A_PLAN = _any(r"^if (?:it|they|we|not|so)\b|\bso (?:I|we) can\b")


class Lasting(NamedTuple):
    kind: Kind
    start: int  # Past any one-off request that the sentence opens with.


def lasting_part(sentence: str) -> Lasting | None:
    starts = [0, *(each.end() for each in _CLAUSE.finditer(sentence))]
    opens_with_a_task = bool(_ORDERS_A_TASK.match(sentence)) and not _CONDITION.match(sentence)
    for start, end in zip(starts, [*starts[1:], len(sentence)], strict=True):
        if kind := _kind_of(sentence[start:end].strip(), sentence[start:]):
            return Lasting(kind, start if opens_with_a_task else 0)
    return None


def _kind_of(clause: str, rest: str) -> Kind | None:
    if _FOR_GOOD.search(clause) or ((found := _ENSURES.search(rest)) and found.start() < len(clause)):
        return "decision" if _DECISION.search(clause) or _FACT.search(clause) else "rule"
    if is_of_the_moment(clause) or _ONLY_NOW.search(rest) or _NOT_A_PLAN.search(clause):
        return None
    if _DECISION.search(clause):
        return "decision"
    if _RULE.search(clause) or (_RULE.match(rest) and not is_of_the_moment(rest)):
        return "rule"
    return "fact" if _FACT.search(clause) else None


def is_of_the_moment(text: str) -> bool:
    """It is hedged, is for now, or points at something that only its conversation knows."""
    return _OF_THE_MOMENT.search(text) is not None


def reports(text: str) -> bool:
    """It tells what the user did, saw or thinks, or goes on from another sentence."""
    return _REPORTS.search(text) is not None


def holds_back_for_one_turn(text: str) -> bool:
    """As "Don't write any code" does, which no project could keep as a rule."""
    return _HOLDS_BACK.search(text) is not None


def makes_the_last_a_rule(sentence: str) -> bool:
    """As "Remember that next time" does, which says nothing alone."""
    return _MAKES_ANOTHER_LAST.match(sentence) is not None


def announces_a_rule(sentence: str) -> bool:
    return _ANNOUNCES_A_RULE.search(sentence) is not None


def is_an_item(sentence: str) -> bool:
    return _ITEM.match(sentence) is not None


def tells_of_a_trial(text: str) -> bool:
    return _TRIED.search(text) is not None


def orders_a_task(text: str) -> bool:
    return _ORDERS_A_TASK.match(text) is not None

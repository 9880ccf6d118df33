"""Tells a general wish from a one-off request by its grammar, where no word such as "always" says which it is."""

import re

from agent_node.learn import hedges
from agent_node.learn.cues import STYLE_VERBS, VERBS, any_of
from agent_node.learn.sentences import Sentence
from agent_node.learn.stance import stance
from agent_node.learn.vocabulary import vocabulary

_MOST_WORDS = 14
_PLURAL = r"(?!(?:the|a|an|his|its|us|yours)\b)(?:[\w-]+ )?[\w-]+(?<![su'])s\b"
_OPENS = r"^(?:please |just )*"

# A bare plural, "every" or a recurring occasion speaks of all cases, where "the" or "a" speaks of one.
_GENERAL = any_of(
    rf"{_OPENS}keep (?:(?:my |our |your |all )?{_PLURAL}|(?:the|an?|your) (?:\w+ )?(?:tone|style|language)"
    r"|my \w+) (?!coming|crossed|going)\w+",
    rf"{_OPENS}(?:{VERBS}|squash|lint|mock|correct)\b.*\b(?:when|whenever|before|after) (?:\w+ing|possible)\b",
    rf"{_OPENS}(?:{STYLE_VERBS}|add)\b.*\b(?:for|on|in|to) (?:every|all) (?!of\b|the\b)\w+",
    rf"{_OPENS}(?:{VERBS}|i want|i need)\b.*\b(?:on|every) (?:(?:mon|tues|wednes|thurs|fri|satur|sun)days"
    r"|weekends|weekdays)\b",
    rf"{_OPENS}(?:leave|keep) (?:the )?(?:\w+ ){{1,2}}(?:out|off)(?: of| from| in)? (?:my |any |all |your )\w+",
    rf"{_OPENS}(?:leave (?:the )?\w+s (?:out|off)\b|use {_PLURAL}(?: in \w+)?\W*$|treat me (?:as|like)\b"
    r"|explain things\b|be \w+ with me\b|only (?:book|suggest|recommend|show|send)\b|feel free to use\b)",
    rf"{_OPENS}(?:keep it (?:short|brief|simple|concise|casual|formal)\W*$|address {_PLURAL} (?:by|as)\b"
    r"|round (?:\w+ )?to \w+ (?:decimal|number)|(?:drop|cut|lose) the (?:serial comma|jokes|puns))",
    rf"^i want {_PLURAL} (?:near|with|without|rather than|instead of)\b|^no [\w ]+ (?:for me|in my \w+)\W*$",
    rf"^you do not (?:need|have) to\b.*\ball the time\b|^i am done with {_PLURAL}\W*$",
    r"\bwithout (?:asking|checking with) me\b|\b(?:whenever|wherever|where) possible\b",
    r"^i (?:take|drink|have|like|want) (?:\w+ in )?my (?:coffee|tea|steak|eggs)\b|\bi am no longer (?!sure)\w+",
    r"^i (?:have started eating|(?:eat|drink) \w+ (?:again|now)|travel (?:with|light|by))\b",
    rf"^{_PLURAL} are (?:not )?(?:fine|ok|okay|allowed|welcome) (?:now|again|with me|by me)\b",
    r"\bis the (?:best|only|easiest) way to (?:reach|contact) me\b|\byour (?:answers|replies|responses)"
    r" (?:are (?:\w+ )?too|in|to be)\b",
    r"^i (?:want|need|would like) you to\b.*\b(?:any|every|all|whenever)\b",
    r"^i (?:want|need|would like) (?!to\b|an?\b|the\b).*\b(?:on|in|for) (?:all|every) (?!of\b|the\b)\w+",
)
_SETS = re.compile(rf"{_OPENS}(?:use|switch (?:back )?to|stick to) (?!the\b|an?\b|my\b)")
_WANTS = re.compile(
    rf"{_OPENS}(?:i (?:want|need|would like)|(?:give|show) me|quote|show|switch to) (?!to\b|an?\b|the\b|\d)"
)
_RESTYLES = re.compile(rf"{_OPENS}(?:{STYLE_VERBS} it\b|we are (?:on|using)\b)")


def is_general_wish(sentence: Sentence, text: str) -> bool:
    if len(text.split()) > _MOST_WORDS:
        return False
    if _WANTS.match(text) and not hedges.POINTS.search(text):
        said = stance(text)
        if _chooses(text) and (said.unwanted or len(said.details) == 1):
            return True
    if sentence.rejects and _RESTYLES.match(text):
        return _chooses(text)
    if hedges.POINTS.search(text):
        return False
    return bool(_GENERAL.search(text) or (_SETS.match(text) and len(text.split()) <= 5 and _chooses(text)))


def _chooses(text: str) -> bool:
    return any(term.choice and vocabulary().choices[term.choice].lasting for term in stance(text).wanted)

"""Reduces a statement to what it is for and what it is against."""

import re
from functools import lru_cache
from typing import NamedTuple

from agent_node.learn.sentences import plain
from agent_node.learn.vocabulary import Term, terms, vocabulary

_READ = 2_000

_IDLE = re.compile(
    r"\b(?:from (?:now|here|this point) on|feel free|can not (?:live|do) without|nothing but|(?:do not"
    r"|never) forget(?: to)?|no exceptions?|without (?:fail|exception)|(?:every|each|all the|at all|any"
    r"|next) times?|changed my mind|on second thoughts?|these days|after all|in the end|(?:for|on"
    r"|in) (?:every|each) (?!day|week|month)\w+|do not mind|no matter what|forget what i said|not only"
    r"|a (?:big|huge) fan|(?:i|we) think|turns out)\b|^(?:no+|nope),"
)
_REASON = re.compile(
    r"(?<=\w)(?:,? (?:because|so that|mainly for)\b|, (?:since|as|it|they)\b| since (?:it|we|they|i)\b)[^.;]*"
)
_CLAUSES = re.compile(
    r"[.;!?](?:\s|$)|,? \b(?:but|(?<!be )(?<!not )so(?! much| many))\b|, (?:and )?(?=[a-z]+ \w)(?!(?:\w+ )?or\b)| - "
    r"|—|\band (?=never|do not|no\b|always|just|get|keep|stick|give)"
)
_CONTRAST = re.compile(r"\b(?:instead of|rather than|in place of|as opposed to|(?<=\w )than)\b")
_PREFERS = re.compile(r"\b(?:prefer|favou?r|cho+se|pick|take)\w*\b.+?\b(over|to(?= \w+\W*$)(?<!prefer to))\b")
_RANKS = re.compile(r"^(?:[\w-]+ ){1,2}(over|beats?) (?!\d|the\b)")
_EXCEPTION = re.compile(r",? \b(?:unless|except (?:when|if))\b[^.;,]*")
_DISMISSES = re.compile(
    r"\s*(?:please |just )?(?:(?:drop|skip|lose|cut|ditch|remove|avoid|(?:do not|never|stop) \w+) (?:them|it"
    r"|those)|leave (?:them|it) (?:out|off))\W*(?:please|any more|again)?\W*"
)
_LEAVES = re.compile(
    r"\b(?:switch|mov|migrat|chang)\w* (?:\w+ ){0,3}?from (.+?) to\b|\breplac\w+ (.+?) with\b"
)
_BOUND = re.compile(
    r"\b(?:(?:no|not|never|nothing) (?:\w+ ){0,3}?(?:more than|longer than|over|above|exceed)|under|below"
    r"|less than|up to)\b(?=.{0,12}\d)"
)
_AGAINST = re.compile(
    r"\b(?:(?:can not|do not) (?:stand|bear|abide)|no longer|no more|not|never|no|nothing|none|stop(?:ped)?"
    r"|quit|avoid\w*|hates?|dislikes?|detest|loathe|despise|without|skip|omit|drop(?:ped|ping)?|ditch\w*"
    r"|exclud\w+|(?:leave|cut) out|spare me|(?:sick|tired|rid) of|refrain|zero|(?:stay|keep|steer) (?:away"
    r"|clear)|g[ai]ven? up|gone off|allergic|intolerant|disable|turn off|enough|(?:done|fed up) with|outside"
    r"|(?:cut|lose|remove|kill|scrap|forget|hold|strip|abandon) the|lay off|go easy on|(?:am|are) (?:off"
    r"|over|against)|fewer|less|ban|no need|rarely|hardly|cease|banish|eliminate|object to"
    r"|(?:far|away) from|dispense with|do away with|forgo|discontinue|free of|anything but|off the table"
    r"|mute|silence|suppress|hide|deactivate|switch off|minimi[sz]e|reduce|cut (?:down|back)|tone down|ease up"
    r"|skipping|omitting|stays? out of)\b"
)
_CONDEMNS = re.compile(
    r"\b(?:(?:is|are) (?:\w+ly )?(?:not|never|out|off)\b(?= allowed| permitted| ok| acceptable| for me| my "
    r"| an option|.limits| the table|\W*$)|forbidden|banned|prohibited|a no-go|annoy\w*|irritat\w+"
    r"|bothers? me|bugs? me|drives? me \w+|loses? me|a bit much|a nightmare|too(?= \w)"
    r"|(?<!am )(?<!are )used to|allergy|intolerance|(?<=\w)-free|(?<=\w) free(?! \w)"
    r"|(?<=lactose )intolerant|unnecessary"
    r"|distract\w+|(?:be|is|are) (?:omitted|avoided|disabled|removed|skipped|excluded|dropped|left out"
    r"|turned off)|disgust\w+|gross|awful|terrible|horrible|useless|pointless|a waste|the worst|a pain"
    r"|a hard no|confus\w+|overwhelm\w+|means? nothing|(?:gives?|makes?) me (?:a )?(?:headaches?|migraines?"
    r"|sick|ill|cringe|anxious|hives)|on my nerves|(?:has|have) to go\W*$|unacceptable|unwelcome|hurts? my"
    r"|not my thing|(?<=\w )free of(?! charge)|to a minimum|overkill|redundant|unwanted"
    r"|unprofessional|childish|clutter\w*|not (?:needed|necessary|required|wanted))\b"
)
_SUBJECT = re.compile(r".+?(?= (?:is|are|looks?|feels?|seems?|sounds?|makes?)\b)")
_TAKES_OUT = re.compile(r"\b(?:leave|keep|take|cut) ((?:\w+ ){1,3})(?:out|off(?= \w)|away)(?: of| from)?\b")
# Phrases that stand for several terms, which the vocabulary can't say.
_IDIOMS = [
    (re.compile(r"\bblack (coffee|tea)\b|\b(coffee|tea) black\b"), r"\1\2 without milk"),
    (re.compile(r"(?<=prefer )e-?mail\b(?= over| to| rather|\W*$)|^e-?mail(?= is| works)"), "by email"),
    (re.compile(r"\bcommit(?:ting)?(?= (?:straight |directly )?to (?:the )?(?:main|master))"), "push"),
    (re.compile(r"\bask(?:ing)? (?:me )?(?=(?:[\w-]+ )?questions?\b)"), ""),
    (re.compile(r"\b(schedule|book) (?:my |all |our )*calls\b"), r"\1 meetings"),
    (re.compile(r"\bhalf an hour\b"), "30 minutes"),
    (re.compile(r"\bcall(?:ing)? me (?=(?:after|before|on|at|when|if|in)\b)"), "phone me "),
    (re.compile(r"\bun(?!der|it|limit|i[fov])(\w{3,}ed)(?=\W*$)"), r"without \1"),
    (re.compile(r"\b(gluten|dairy|lactose|sugar|nut|meat|alcohol|caffeine) free\b"), r"\1-free"),
    (re.compile(r"\b(?:in|from) (?:your )?(?:messages|chat|writing)\b"), "in answers"),
]
_CANCELLED = ("without", "skip", "omit", "stop", "drop", "leave out", "outside")
_CONDITION = re.compile(r"\b(?:in|for|when|on|at|during|with|to) (?=(.*))")
_SLOT = re.compile(
    r"\b(?:(?P<name>call me(?! (?:after|before|on|at|when|if|in|back)\b)|address me as|refer to me as|go by"
    r"|my name is)|(?P<home>i (?:now )?live in|i (?:have )?moved to|i am based in)"
    r"|(?P<job>i (?:now )?work (?:at|for)))\b|\b(?:decided|going with|go with|went with|chose|settled on"
    r"|switch\w* to|picked)\b.* (?:for|as) (?P<purpose>[\w ]+)\W*$|^(?:my|our"
    r"|the) (?P<subject>(?:\w+ ){1,4}?)(?:is|starts|begins|ends)\b(?= (?:now |on |in |at "
    r"|called )?\S+(?: \d\S*)?(?: now)?\W*$)(?! \w+(?:ed|ic|an|ing|al|ent|ive)\b)"
)


class Stance(NamedTuple):
    wanted: frozenset[Term]
    unwanted: frozenset[Term]
    conditions: frozenset[Term]  # Where it applies: the "Makefiles" of "use tabs in Makefiles".
    slot: str  # What it gives the one value of, such as the user's name.

    @property
    def terms(self) -> frozenset[Term]:
        return self.wanted | self.unwanted

    @property
    def subjects(self) -> frozenset[str]:
        """Two statements that share none of these can't bear on each other, by their words alone."""
        return frozenset({term.choice or term.name for term in self.terms} | ({self.slot} - {""}))

    @property
    def details(self) -> frozenset[str]:
        """Its subjects, less the words that only name a choice."""
        choices = vocabulary().choices
        return self.subjects.difference(*(choices[term.choice].about for term in self.terms if term.choice))


def topics(text: str) -> frozenset[str]:
    """All that a text mentions, its reasons included."""
    return frozenset(term.name for term in terms(_AGAINST.sub(" ", _IDLE.sub(" ", plain(text[:_READ])))))


@lru_cache(maxsize=20_000)
def stance(text: str) -> Stance:
    said = _BOUND.sub(" limit ", _REASON.sub("", _IDLE.sub(" ", plain(text[:_READ])))).strip(" ,")
    for idiom, meaning in _IDIOMS:
        said = idiom.sub(meaning, said)
    wanted: set[Term] = set()
    unwanted: set[Term] = set()
    conditions: set[Term] = set()
    clauses = _CLAUSES.split(_EXCEPTION.sub("", said))
    for clause, following in zip(clauses, [*clauses[1:], ""], strict=True):
        # "Emojis look childish, drop them" is against what its first clause is about.
        dismissed = _DISMISSES.fullmatch(following) and _SUBJECT.match(clause)
        for part, is_for in [(dismissed[0], False)] if dismissed else _sides(clause):
            for term in terms(part):
                (wanted if is_for != term.refused else unwanted).add(term._replace(refused=False))
        if condition := _CONDITION.search(clause):
            conditions.update(terms(_AGAINST.sub(" ", condition[1])))
    return Stance(
        frozenset(wanted), frozenset(unwanted - wanted), frozenset(conditions), _slot(said) if wanted else ""
    )


def _slot(said: str) -> str:
    if not (slot := _SLOT.search(said)) or not slot.lastgroup:
        return ""
    named = slot["subject"] or slot["purpose"]
    return " ".join(term.name for term in terms(named)) if named else slot.lastgroup


def _sides(clause: str) -> list[tuple[str, bool]]:
    """The clause in parts, each with whether the speaker is for it."""
    if leaves := _LEAVES.search(clause):
        start, end = leaves.span(leaves.lastindex or 0)
        return [(clause[:start] + clause[end:], True), (clause[start:end], False)]
    prefers = _PREFERS.search(clause) or _RANKS.search(clause)
    if contrast := _CONTRAST.search(clause) or prefers:
        start, end = contrast.span(contrast.lastindex or 0)
        return [*_sides(clause[:start]), (clause[end:], False)]
    clause = _TAKES_OUT.sub(r"no \1 in ", clause)
    if _CONDEMNS.search(clause):
        return [(_AGAINST.sub(" ", _CONDEMNS.sub(" ", clause)), False)]
    negations = list(_AGAINST.finditer(clause))
    if not negations:
        return [(clause, True)]
    before, after = clause[: negations[0].start()], _AGAINST.sub(" ", clause[negations[0].end() :])
    # "Never skip the tests" and "don't merge without review" both ask for something.
    cancels = len(negations) == 2 and negations[1][0] in _CANCELLED
    # What comes first is ruled out too in "emails must not have emojis", but not in "tabs, not spaces".
    subject = re.search(r"\b(?:must|should|shall|can|may|do|does|is|are|will) $", before) is not None
    return [(before, cancels or not subject), (after, cancels)]

"""Tells remarks that belong to the moment of a conversation, though they speak of the user as a lasting fact does."""

import regex

from agent_node.language.patterns import deferred
from agent_node.language.people import opens_with_self

_LEADS_IN = (
    r"(?:(?:plus|lastly|finally|now|then|next|so|also|honestly|personally|anyway)\b,? |(?:as for|regarding|for"
    r"|speaking of|(?:switching|shifting|changing) \w+|one (?:last|more))\b[^,:\u2014-]{0,40}(?:[,:\u2014]| -) ?){0,3}"
)
_ADVERBS = (
    r"(?: (?:\w+ly|also|just|still|kinda|kind of|sort of|a bit|a little|so|very|quite|pretty|more|most|now))*"
)
_I_AM = rf"(?:I|we)(?:'m|'re|'ve| am| are| was| were| have|m)?{_ADVERBS}(?: been)?{_ADVERBS}"
_PASSING = deferred(
    _LEADS_IN
    + "(?:"
    + "|".join(
        (
            # What the user would like to hear about.
            rf"{_I_AM} (?:curious|intrigued|wondering|eager to|keen to|meaning to|(?:interested in|keen on) \w+ing)\b",
            rf"(?:I|we){_ADVERBS}(?: want|'d like| would like|'d love| need) to (?:make sure|ensure|know|understand"
            r"|hear|ask|check|figure out|find out)\b",
            # What is not yet decided.
            rf"{_I_AM} (?:thinking (?:of|about)|considering|leaning|debating|torn|stuck between|eyeing|toying"
            r"|looking (?:into|at|to|forward)|hoping|tempted)\b",
            r"(?:maybe|perhaps) (?:I|we)\b|(?:I|we) (?:could(?!n| not| never| do without)|might)\b",
            # What the user makes of an answer, and will do with it.
            r"(?:I|we)(?: \w+ly)? (?:love|like) (?:the|that|this|your) (?:idea|suggestion|sound|thought)s?\b",
            rf"(?:I|we)(?:'ll| will){_ADVERBS} (?:start (?:by|with)|look into|check|try|give|think|consider"
            r"|keep (?:\w+ ){1,2}in mind|propose|suggest|let you know|make sure|see)\b",
            r"(?:I|we) (?:hadn't|had not|haven't|have not|never)(?: \w+ly)? (?:thought|considered|heard)\b",
            r"(?:I|we) (?:haven't|have not)\b.*\b(?:yet|before), but\b",
            r"(?:I|we)(?:'ve| have) (?:heard|noticed)\b(?! (?:that )?(?:I|my|you)\b)",
            # How the day has been.
            rf"{_I_AM} (?:(?:finished|got off|had) (?:an? (?:long|busy|hectic|rough|tough)|another)"
            r"|stressed|overwhelmed|exhausted|worn out)\b(?!.*\d)",
        )
    )
    + ")",
    regex.I,
)
_PRAISES = deferred(
    r"(?:(?:\b(?:is|are|was|be)|'s)(?: \w+ly| such)? an? (?:great|good|excellent|fantastic|brilliant|wonderful"
    r"|lovely|nice|smart) (?:idea|suggestion|point|tip|plan|bonus)\b|\b(?:sounds?|looks?) (?:\w+ly )?(?:great|good"
    r"|perfect|lovely|fun|intriguing|interesting|amazing|wonderful)\b|\b(?:exactly|just) what (?:I|we) (?:need|want"
    r"|w[ae])|\b(?:could|would|might) be (?:a )?(?:\w+ly )?(?:great|good|perfect|best|fun|nice|hit)\b)"
    r"(?![^.!]*(?:[,;:\u2014]| - |\b(?:but|if)\b))",
    regex.I,
)
# "I'm curious about saunas, as I have asthma" also tells something that lasts.
_ALSO_TELLS = deferred(
    r"(?:[,;.\u2014]| -|\b(?:as|since|because|but|and|though))\s(?:(?:I|we)(?: \w+ly)?(?: (?:prefer|love|enjoy|chose"
    r"|hate|dislike|avoid|never|live|work|can't (?:eat|stand|have)|don't (?:eat|drink|like)|have (?!to|no idea))"
    r"|'ve (?:chosen|decided)|(?:'m| am) (?:an? (?!bit|little)|allerg|veg))"
    r"|(?:my|our) \w+ (?:is|are|has)\b|s?he\b)|\b(?:my|our) [\w-]+,? who\b|\balways\b|\bfrom now on\b",
    regex.I,
)
_OF_THE_TASK = deferred(
    rf"plus\b|{_LEADS_IN}(?:{_I_AM} (?:trying|planning|going|gonna|looking|interested|drawn|keen|struggling|worried"
    rf"|focusing|bored)\b|(?:I|we){_ADVERBS}(?: do)? (?:try|want|plan|think|guess|feel|hope|make sure)\b"
    r"|(?:I|we)'ll\b|in my (?:experience|opinion)|about\b)",
    regex.I,
)
_READ = 600  # Characters.


def is_passing(text: str) -> bool:
    """Curiosity, an undecided plan, a reaction to an answer or a mood, with nothing else in it."""
    text = _plain(text)
    praises = not opens_with_self(text) and _PRAISES.search(text)
    return bool(praises or _PASSING.match(text)) and not _ALSO_TELLS.search(text)


def may_be_passing(text: str) -> bool:
    """An aim, an effort or an opinion: more often a part of the task at hand than of the user's life."""
    text = _plain(text)
    has_figures = any(map(str.isdigit, text))  # A deadline or a budget.
    return bool(_OF_THE_TASK.match(text)) and not has_figures and not _ALSO_TELLS.search(text)


def _plain(text: str) -> str:
    return text[:_READ].replace("\u2019", "'")

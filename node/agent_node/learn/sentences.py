"""Splits what someone wrote into the sentences that are their own, in a plain form that cues can match."""

import re
from typing import NamedTuple

_LONGEST_MESSAGE = 20_000  # The middle of a longer one is pasted material.
_LONGEST_SENTENCE = 500

_CODE = re.compile(
    r"```.*?(?:```|\Z)|\"\"\".*?(?:\"\"\"|\Z)|^[ \t]*>.*?$|<(\w{1,30})>[^<]*</\1>", re.S | re.M
)
_MATERIAL = re.compile(
    r"\b(?:translate|proofread|summari[sz]e|paraphrase|rephrase|reword|rewrite|transcribe|classify|critique"
    r"|polish|(?:fix|check|correct) (?:the |my )?(?:grammar|spelling|typos)|how (?:do|would) (?:you|i) say"
    r"|(?:edit|review|check|fix|read|shorten|improve|reply to|respond to) (?:this|these|the following)"
    r"|here(?:'s| is) (?:the|an?|my|their|his|her) (?:\w+ )?(?:e-?mail|text|article|draft|message|page"
    r"|review|post)|(?:he|she|they|e-?mail|message|page|article|review|customer|note|docs?) (?:says?|said"
    r"|wrote|reads)|pretend|role-?play)\b[^:.!?\n]{0,80}[.?]?:(?=\s)",
    re.I,
)
_QUOTE = re.compile(r"\"[^\"\n]{1,500}\"|“[^”]{1,500}”|(?<!\w)'[^\n]{1,500}?'(?!\w)|`[^`\n]{1,500}`")
_BREAK = re.compile(
    r"(?<=[.!?…])(?<!\b[ei]\.[ge]\.)(?<!\b[DM][rs]\.)(?<!\bMrs\.)(?<!\bvs\.)(?<!\b[ap]\.m\.)(?<!\bapprox\.)\s+|\n+"
)
_BULLET = re.compile(r"^(?:[-*•]|\d{1,2}[.)])\s+")
_LEAD = re.compile(
    r"(?:(?P<rejects>no+(?= (?:use|do not|don'?t|i|we|it|that|the|not|please|no)\b)|(?:no+|nope|nah|wrong"
    r"|incorrect|ugh|argh|not (?:quite|really|that|like that)|that'?s (?:wrong|incorrect|not (?:right|it"
    r"|correct|quite right))|that is (?:wrong|incorrect|not (?:right|correct))|(?:(?:a|one|small|quick"
    r"|minor) )*correction|again|i said|you(?:'ve| have)? got (?:it|that) wrong|i (?:already )?told you"
    r"|(?:as|like) i said|wrong \w+|(?:(?:that'?s|that is|it'?s) )?(?:way |far |a bit |much )?too \w+"
    r"|(?:that'?s|that is) (?:the|an?|our|my) (?:old|wrong) \w+|you(?:'re| are) (?:mixing up"
    r"|confusing)[\w ]{1,30}|i beg to differ|to be clear|for clarity|small thing)(?=\s*(?:[,.:;!—-]|$)))"
    r"|(?P<notes>(?:please |pls |just |do )?(?:remember|note|keep in mind|bear in mind|be aware"
    r"|be advised)(?: that\b| this(?=:)|(?=\s*[,:])|(?= (?:i|we|my|our|the|all)\b))|for (?:future reference"
    r"|the record|next time)|(?:just )?so you know|fyi|heads[ -]up|important(?=:)|reminder(?=:))"
    r"|(?P<turns>actually|wait|sorry(?=,)|on second thoughts?|scratch that|change of plans?)|oh+|ooh|erm?"
    r"|ah+|hm+|um+|ok(?:ay)?|alright|and|but|also|so|plus|btw|by the way|anyway|honestly|frankly|lol"
    r"|ha(?:ha)*|furthermore|moreover|additionally|however|yeah|yep|yes|hey|hi|hello|cheers|thanks"
    r"|thank you(?=[,.!])|thx|(?:right|well|great|good|cool|nice|perfect|fine|sure|look|agreed|one (?:more"
    r"|other|last) thing|one thing)(?=\s*[,.:!—-]))(?![\w'])[\s,.:;!—-]*",
    re.I,
)
_SPELLINGS = {
    "u": "you", "ur": "your", "r": "are", "pls": "please", "plz": "please", "kindly": "please", "w": "with",
    "im": "i am", "ive": "i have", "weve": "we have", "lets": "let us", "let's": "let us",
    "thats": "that is", "can't": "can not", "cant": "can not", "cannot": "can not", "won't": "will not",
    "wont": "will not", "shan't": "shall not", "gonna": "going to", "wanna": "want to", "gotta": "have to",
    "cuz": "because", "coz": "because", "bc": "because", "nvr": "never", "abt": "about",
    "favourite": "favorite", "fav": "favorite", "anymore": "any more", "everytime": "every time",
    "allways": "always", "alergic": "allergic", "prefered": "preferred", "youre": "you are", "wen": "when",
    "realy": "really", "prefere": "prefer", "cos": "because", "wat": "what", "doesent": "does not",
    "dnt": "do not",
}  # fmt: skip
_CUE_WORDS = (
    "prefer always never allergic decided because already should please instead cannot budget remember "
    "tried worked answers emojis"
)
_SLIPS = {
    slip: word
    for word in _CUE_WORDS.split()
    for at in range(1, len(word))
    for slip in (word[:at] + word[at + 1 :], word[:at] + word[at + 1 : at + 2] + word[at] + word[at + 2 :])
    if slip
    not in (
        "decide",
        "budge",
        "pleas",
        "peer",
        "nerve",
        "tired",
        "tied",
        "trie",
        "trid",
        "answer",
        "emoji",
        "woked",
    )
}
_ENDINGS = {"'m": " am", "'re": " are", "'ve": " have", "'ll": " will", "'d": " would"}
_CONTRACTION = re.compile(
    r"\b(do|does|did|is|are|was|were|has|have|had|should|would|could|must|need)n'?t\b|\b(it|that|there|what"
    r"|here|he|she)'s\b|\bid(?= (?:rather|prefer|like|love)\b)|'(?:m|re|ve|ll|d)\b"
)


class Sentence(NamedTuple):
    text: str  # As written, less its opening filler.
    plain: str  # Lower case, spelled out, and without long quotations.
    rejects: bool  # It follows a "no" or the like.
    notes: bool  # It follows a "remember that" or the like.
    turns: bool  # It follows an "actually" or the like.


def plain(text: str) -> str:
    text = " ".join(text.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").split())
    text = re.sub(r"[a-z]+(?:'[a-z]+)?", lambda word: _respelled(word[0]), text)
    return _CONTRACTION.sub(_expanded, text)


def _respelled(word: str) -> str:
    word = _SLIPS.get(word, word)
    return _SPELLINGS.get(word, word)


def _expanded(match: re.Match[str]) -> str:
    if match[1]:
        return f"{match[1]} not"
    return f"{match[2]} is" if match[2] else _ENDINGS.get(match[0], "i would")


def brings_material(text: str) -> bool:
    """Whether the message hands over a text to work on, as in "translate: ..."."""
    return _MATERIAL.search(text[:_LONGEST_MESSAGE]) is not None


def own_sentences(text: str) -> list[Sentence]:
    text = _CODE.sub("\n", text.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))
    if len(text) > _LONGEST_MESSAGE:
        text = (
            text[: _LONGEST_MESSAGE // 2].rpartition("\n")[0]
            + "\n"
            + text[-_LONGEST_MESSAGE // 2 :].partition("\n")[2]
        )
    if material := _MATERIAL.search(text):
        text = text[: material.end()]
    # A quotation is never split, and a long one is somebody else's words.
    masked = _QUOTE.sub(lambda quote: "_" * len(quote[0]), text)
    sentences, start = [], 0
    carried: set[str] = set()
    for end, after in [*(gap.span() for gap in _BREAK.finditer(masked)), (len(text), 0)]:
        written, leads = _without_lead(_BULLET.sub("", text[start:end].strip()))
        start, leads = after, leads | carried
        carried = set() if re.search(r"\w", written) else leads
        if re.search(r"\w", written) and len(written) <= _LONGEST_SENTENCE:
            own = _QUOTE.sub(lambda quote: quote[0] if quote[0].count(" ") < 3 else "quotation", written)
            flags = ("rejects" in leads, "notes" in leads, "turns" in leads)
            sentences.append(Sentence(" ".join(written.split()), plain(own), *flags))
    return sentences


def _without_lead(sentence: str) -> tuple[str, set[str]]:
    leads, position = set(), 0
    while lead := _LEAD.match(sentence, position):
        leads.add(lead.lastgroup or "")
        position = lead.end()
    return sentence[position:], leads

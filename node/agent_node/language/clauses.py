"""Takes one clause, or one item of a list, out of a sentence, and leaves the rest as it was said."""

from collections.abc import Callable, Sequence

import regex

from agent_node.language.people import opens_with_self
from agent_node.language.words import UNSPACED

_UNSPACED = regex.compile(f"[{UNSPACED}]")
_AND = r"(?:,? (?:and|or|&|y|e|o|und|oder|et|ou|и) |[和与跟及\u3001])"
_JOINT = regex.compile(rf"(,? (?:but|pero|aber|mais|mas) |{_AND}|[,;] |[\uff0c\uff1b])", regex.I)
_ITEM = (
    r"(?!(?:it|its|they|that|so|not|also|always|never|\w+ly)\b)(?:to |an? |al? )?[\w-]+(?: (?!an?\b"
    r"|the\b)[\w-]+)?"
)
_MORE_ITEMS = regex.compile(
    rf"(?:{_AND}(?=\p{{Han}})|(?:{_AND}|, (?=[^.]*{_AND}))(?:to |al? )?(?={_ITEM}(?:[,.!]|{_AND}|$)))"
)
_LAST_ITEM = regex.compile(rf"{_AND}(?:to |an? |al? |(?:a )?l[ao]s? |gegen )?$", regex.I)
_ENDS_LIST = regex.compile(r"\W*$|[,;]|(?: \w+)?\W*$|\p{Han}")
_ARTICLE = regex.compile(r"\ban? $", regex.I)
_REPEATED_NOUN = regex.compile(rf" (\w+){_AND}(?=an? \w+ \1\b)", regex.I)


def is_unspaced(word: str) -> bool:
    return _UNSPACED.match(word) is not None


def without_item(sentence: str, places: Sequence[tuple[int, int]]) -> str | None:
    """For "I'm allergic to peanuts and eggs". None unless the words at these places are one item of a list."""
    start, end = min(each[0] for each in places), max(each[1] for each in places)
    before, after = sentence[:start], sentence[end:]
    if (article := _ARTICLE.search(before)) and (noun := _REPEATED_NOUN.match(after)):
        return before[: article.start()] + after[noun.end() :]
    if more := _MORE_ITEMS.match(after):
        return before + after[more.end() :]
    if (joint := _LAST_ITEM.search(before)) and _ENDS_LIST.match(after):
        return before[: joint.start()] + regex.sub(r"^ \w+(?=\W*$)", "", after)
    return None


def without_clauses(sentence: str, goes: Callable[[str], bool]) -> str:
    """A clause opens with "I" or "my". Other words belong to the clause before them. Empty if none is found to go."""
    first, *others = _JOINT.split(sentence)
    clauses = [("", first)]
    for joint, words in zip(others[::2], others[1::2], strict=True):
        if opens_with_self(words):
            clauses.append((joint, words))
        else:
            clauses[-1] = clauses[-1][0], clauses[-1][1] + joint + words
    kept = [each for each in clauses if not goes(each[1])]
    if len(kept) == len(clauses) or not any(opens_with_self(words) for _, words in kept):
        return ""
    rest = "".join(joint + words for joint, words in kept)[len(kept[0][0]) :]
    return rest[0].upper() + rest[1:] + "." * (rest[-1].isalnum() and sentence.endswith("."))

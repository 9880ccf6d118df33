"""Tells whom a sentence is about: the speaker, someone else, or someone that only an earlier sentence names."""

import regex

from agent_node.language.patterns import deferred
from agent_node.language.words import UNSPACED, terms

# Each line holds one relation in English, Spanish, German, French, Portuguese, Italian, Russian and East Asian scripts.
_RELATIONS = {
    "inlaw": "(?:(?:mother|father|sister|brother|son|daughter)s?[ -])?in[ -]laws?|inlaw",
    "mother": "mother|mum|mom|mam|mummy|mommy|madre|mam[aá]|mutter|mère|maman|mãe|mamma|мам[аыеу]|妈妈?|母亲?|엄마",
    "father": "father|dad|daddy|padre|pap[aá]|vater|père|pai|пап[аыеу]|отец|爸爸?|父亲?|아빠",
    "sister": "sisters?|hermanas?|schwester|s(?:œ|oe)ur|irmã|sorella|сестр[аыеу]|姐姐?|妹妹?|姉|언니|누나",
    "brother": "brothers?|hermanos?|bruder|frère|irmão|fratello|брат[ауе]?|哥哥?|弟弟?|兄|오빠",
    "son": "(?<!\\b(?:que|no|ya|ell[oa]s|de|avec|et) )sons?|hijo|sohn|fils|filho|figlio|сын[ауе]?|儿子|息子|아들",
    "daughter": "daughters?|hijas?|tochter|fille|filha|figlia|дочь|дочк[аиеу]|女儿|娘|딸",
    "child": "kids?|child|children|baby|toddler|hijos|niñ[oa]s?|kind(?= ist| hat)|kinder|enfants?|孩子|子供",
    "wife": "wife|esposa|mujer|(?:ehe)?frau|femme|moglie|жен[аыеу]|老婆|妻子?|아내",
    "husband": "husband|hubby|marido|esposo|(?:ehe)?mann|mari|marito|муж[ауе]?|老公|丈夫|남편",
    "partner": "partner(?:in)?|(?:boy|girl)friend|fianc[ée]e?|spouse|novi[oa]|pareja|copine?|namorad[oa]|[男女]朋友",
    "grandparent": "gran|granny|nan|grand(?:ma|pa|d?ad|mother|father)|abuel[oa]|oma|opa|avó|nonn[oa]|奶奶|爷爷|外婆",
    "relative": "aunt(?:ie)?|uncle|cousin|niece|nephew|grand(?:son|daughter|child)|parents|t[ií][oa]"
    "|prim[oa]|sobrin[oa]|cuñad[oa]|suegr[oa]|padres|tante|onkel|nichte|neffe|schw(?:ager|ägerin)"
    "|schwieger\\w+|enkel\\w*|eltern|oncle|阿姨|叔叔|婆婆|侄[子女]",
    "friend": "friends?|(?:flat|room|house)mate|neighbou?r|guests?|amig[oa]|vecin[oa]|freund(?:in)?"
    "|nachbar(?:in)?|amie?|voisine?|друг|подруга|朋友|室友|邻居|友達|친구",
    "boss": "boss|manager|jef[ea]|chef(?:in)?(?= ist| hat)|老板|上司",
    "colleague": "colleague|co-?worker|compañer[oa]|kolleg(?:e|in)|collègue|同事",
    "pet": "dog|puppy|cat|kitten|perr[oa]|gat[oa]|hund|katze|kater|chien|狗|猫",
}
# The edges of a word. A script without spaces has one between any two characters.
START, END = (
    rf"(?:(?<!\w)|(?=[{UNSPACED}])|(?<=[{UNSPACED}]))",
    rf"(?:(?!\w)|(?<=[{UNSPACED}])|(?=[{UNSPACED}]))",
)
PERSON = rf"(?:{'|'.join(_RELATIONS.values())})"

_RELATION = deferred(
    START + "(?:" + "|".join(f"(?P<{name}>{words})" for name, words in _RELATIONS.items()) + ")" + END,
    regex.I,
)
_I = r"i|im|ive|we|yo|soy|tengo|estoy|ich|wir|je|j(?=')|nous|eu|sou|tenho|io|sono|ik|я|мы|我|私|저는|나는"
_MY = r"my|our|mis?|nuestr[oa]s?|mein\w{0,2}|unser\w{0,2}|m(?:on|a|es)|notre|meus?|minhas?|mi[oa]|mijn|мо[йяеёию]"
I_OR_MY = rf"{START}(?:{_I}|{_MY}){END}"
_I_OR_MY = deferred(I_OR_MY, regex.I)
_SELF = deferred(rf"{START}(?:{_I}|{_MY}|me|us|mir|mich|меня|мне){END}", regex.I)
_OPENS_WITH_SELF = deferred(rf"\s*(?:{_I}|{_MY}){END}", regex.I)
_YOU = deferred(
    rf"{START}(?:your?|tus?|te|eres|tienes|usted|du|dein\w*|sie|vous|você|ты|вы|你|您){END}"
    r"|\b(?:allerg|diet)",
    regex.I,
)
_OFFER = deferred(
    r"\b(?:would you like|do you (?:want|need|think|mean)|(?:shall|should|can|may) I|(?:can"
    r"|could) you (?!eat|drink|manage)|help you|quieres|te ayud\w+|möchtest|willst|soll ich)|需要|要不要"
    r"|帮你",
    regex.I,
)
_THIRD = deferred(
    rf"{START}(?:s?hes?(?! \w+[ai]do\b| hecho)|him|his|hers?|él|ella|er(?= \w+t\b)|elle|ele|ela|lui|она?"
    rf"|[他她](?!们)|彼女?){END}|^(?:(?:der|die) (?:ist|hat|kann|mag|isst|darf|verträgt)|says|wants|belongs"
    r"|sie (?:ist|hat|kann|mag|isst|darf|will|verträgt)|sie \w+t\b|il (?:est|a|ne|aime)|es (?:al[eé]rgic"
    r"|cel[ií]ac|diab[eé]tic|vegan|vegetarian|intolerante)|se llama|tiene(?! que)|le (?:gusta|encanta))",
    regex.I,
)
_NAME = deferred(r"(?<=\w,? )\p{Lu}\p{Ll}+|^\p{Lu}\p{Ll}+(?='s\b| (?:is|has|was|and I|\w+s|\w+ed)\b)")
_DOES = (
    r"is|are|was|has|have|can'?t|cannot|does(?:n'?t)?|don'?t|won'?t|only|never|who|gets|needs|eats|keeps|uses"
)
_NAMED_SUBJECT = deferred(
    r"^(?!(?:It|That|This|There|Here|What|Budget|Data|Everything|Nothing|Money)\b)\p{Lu}\p{Ll}+(?:'s| is| has)"
    r"(?: \w+){0,2} (?:allerg|co?eliac|diabet|vegan|vegetarian|pregnant|intoleran|lactose|gluten)"
    r"|^\p{Lu}\p{Ll}+ (?:(?:can't|cannot|doesn't|won't) (?:eat|have|drink|stand|like)|likes|loves|hates|prefers)\b"
)
_OTHER_SUBJECT = deferred(
    rf"^(?:a )?(?:(?:{_MY}|the|我们?的?|私の) ?)?(?:\w+[ -])?{PERSON}{END}"
    rf"|\b{PERSON}(?: \w+)?,?(?:'s| (?:{_DOES}|likes|loves|hates|prefers))\b",
    regex.I,
)
_ASKS_OF_SOMEONE = deferred(rf"{START}{PERSON}{END}|\b(?:is|does|can|has) (?-i:\p{{Lu}}\p{{Ll}}+)", regex.I)
_OWN_WISH = deferred(
    r"\b(?:i'?m|i am|we'?re|we are)(?! \w+ing\b)\b|\b(?:i|we) (?:can'?t|cannot|don'?t|never|always|prefer|like|love"
    r"|hate|both|have (?:\w+ ){1,3}(?:allerg|intoler)\w+)\b|\b(?:me|us|yo|soy|ich|je suis)\b|和我|我也",
    regex.I,
)
_OPENS_ON_A_THING = deferred(
    r"(?!(?-i:IT )|these days|it(?: \w+)? (?:helps|annoys|throws|bugs)\b.* (?:when|if) you"
    r"|it'?s [\w ]{1,24},? not \w+, |it(?:'s| is| has been)(?: \w+){1,3} that\b)(?:it|its|that|thats|those"
    r"|these|this (?:is|was|one)|they(?! \w+ (?:me|us|my|our)\b)|theyre|their|mine|both|same|neither|either"
    r"|which|the (?:first|second|third|last|other|former|latter)(?: one| option|[,.]|$)|for (?:example"
    r"|instance)|(?:number|option) \w\b|eso|esto|das (?:ist|war|hat)|es (?:ist|war|hat)|ça|cela|c'est|isso"
    r"|это)\b|它|那个|这个|[那这]是|それ",
    regex.I,
)
_BEFORE_OWN_CLAUSE = deferred(
    rf"(?:[,;:]| -| ?\u2014|,? (?:because|since|as)) (?=(?:{_I}|{_MY}|the)\b)|(?<=\b(?:wrong|right|settled"
    r"|final))[,:] ",
    regex.I,
)
_BARE_CONTRACTIONS = frozenset({"im", "ive", "cant", "dont", "wont", "didnt"})
_ENDS_ON_A_THING = deferred(
    r"^(?P<before>(?:(?!\b(?:and|but|because|when|if|so|since)\b)[^,;:])*)\b(?:it|that|them|those|these"
    r"|there|this|(?:that|those) \w+|(?:this|the (?:first|second|third|other|last)) (?:one|option|idea"
    r"|approach|version))(?: (?:too|either|already|before|anymore|anyhow|anyway|again|though|then"
    r"|now))?(?:[,.!;]|$| (?:and|but|because|since)\b)",
    regex.I,
)


def relations_in(text: str) -> set[str]:
    """By their English names, whatever the text's language."""
    return {each.lastgroup or "" for each in _RELATION.finditer(text)}


def without_relations(text: str) -> str:
    """Those that stand for several kinds of people stay, since an aunt is no nephew."""
    broad = ("inlaw", "relative", "friend", "pet", "grandparent")
    return _RELATION.sub(lambda each: each[0] if each.lastgroup in broad else " ", text)


def mentions_self(text: str) -> bool:
    return _SELF.search(text) is not None


def tells_of_self(text: str) -> bool:
    """Unlike "tell me", which mentions the speaker too."""
    return _I_OR_MY.search(text) is not None


def speaks_to_listener(text: str) -> bool:
    return _YOU.search(text) is not None


def opens_with_self(text: str) -> bool:
    return _OPENS_WITH_SELF.match(text) is not None


def asks_for_a_fact(question: str) -> bool:
    """Of the listener or their people, as "Where do you live?" does, and not what they would like done."""
    is_offer = (
        _OFFER.search(question) or leans_on_a_person(question) or leans_on_a_thing(question.rstrip("?"))
    )
    return bool(_YOU.search(question) or question.startswith("\u00bf")) and not is_offer


def names_someone(text: str) -> bool:
    return bool(_RELATION.search(text) or _NAME.search(text))


def who_is_named(text: str) -> str:
    """The words that a later "he" or "she" may stand for."""
    relations = (f"my {each[0]}" for each in _RELATION.finditer(text))
    return " ".join((*relations, *(each[0] for each in _NAME.finditer(text))))


def leans_on_a_person(text: str) -> bool:
    """It says "he" or "she" before it says who that is."""
    pronoun = _THIRD.search(text)
    return pronoun is not None and not names_someone(text[: pronoun.end()])


def leans_on_a_thing(text: str) -> bool:
    """It opens on an "it" or a "that", or has little else to tell, as "I'm allergic to it" has."""
    ending = _ENDS_ON_A_THING.match(text)
    told = set(terms(ending["before"])) - _BARE_CONTRACTIONS if ending else set()
    return bool(_OPENS_ON_A_THING.match(text) or (ending and len(told) <= 1))


def own_clause(text: str) -> str | None:
    """What stands alone of "That's too dear, I can't go over 90 a night"."""
    joint = _BEFORE_OWN_CLAUSE.search(text)
    rest = text[joint.end() :] if joint else ""
    return rest if rest and not leans_on_a_thing(rest) and not leans_on_a_person(rest) else None


def asks_of_another(question: str) -> bool:
    """Then a reply with no subject is about that person."""
    is_of_listener = regex.search(r"\b(?:you|du|tú|te)\b", question, regex.I)
    return bool(_THIRD.search(question) or (not is_of_listener and _ASKS_OF_SOMEONE.search(question)))


def is_about_another(text: str) -> bool:
    """Someone else is its subject, and it states no wish or limit of the speaker's own."""
    text = text.replace("\u2019", "'")
    is_theirs = _OTHER_SUBJECT.search(text) or _NAMED_SUBJECT.match(text) or _THIRD.search(text)
    return bool(is_theirs) and not _OWN_WISH.search(text)

"""The phrases that show words not to be meant in earnest: suppositions, stories, drafts for others, and jokes."""

import regex

from agent_node.language.patterns import deferred
from agent_node.language.people import END, PERSON, START

_FILLER = (
    r"(?:(?:ok(?:ay)?|so|now|but|and|well|hey|just|purely|right|also|vale|y|pero|mal|nur mal|那"
    r"|那么)[,\uff0c]? ?)*"
)
_FICTION = (
    r"story|stories|tale|novel|poem|song|lyrics|rap|monologue|scene|screenplay|fanfic\w*|fiction|limerick|sketch"
    r"|cuento|relato|novela|poema|canción|geschichte|roman|gedicht|märchen|histoire|poème|história|conto"
)
_WRITE = (
    r"write|writing|draft|compose|word|type|ghostwrite|escr[ií]b\w+|redact\w+|schreib\w*|formulier\w*|écri\w+"
    r"|rédige\w*"
)

# It holds for the rest of its message.
SUPPOSES = deferred(
    rf"(?:^|[,:;] ){_FILLER}(?:suppos(?:e|ing)|imagine|picture this|assum(?:e|ing)(?! (?:I know"
    r"|nothing))(?<!(?:on|always),? assume)|let'?s (?:just )?(?:say|suppose|imagine|assume)|say(?=,? (?:I|we"
    r"|my|that I)\b)|what if|if only|if (?:I|we) (?:were|was|had|won|ever|could|win the|(?!need)\w+ed)"
    r"|in (?:an? (?:ideal|perfect|parallel)|my dream)|I (?:dreamt|dreamed|had a dream)|sup[oó]n\w*|pongamos"
    r"|imagin\w+|digamos que|y si|ojalá|si (?:yo )?(?:fuera|tuviera|\w+[ae]ra)|angenommen"
    r"|stell dir (?:mal )?vor|nehmen wir (?:mal )?an|sagen wir|was wäre|wenn ich\b.{0,60}\b(?:wäre|hätte"
    r"|würde|gewinne)|supposons|admettons|et si|допустим|предположим|suponha|supponiamo|stel dat|załóżmy"
    rf"|diyelim|farz et|представь\w*){END}|\b(?:hypothetic\w+|hipot[eé]tic\w+|hypothetisch\w*"
    r"|thought experiment|for (?:the sake of argument|argument'?s sake)|daydream\w*|gedankenspiel)|假设|假如"
    r"|假設|想象一下|要是我|如果我是|比方说|仮に|もしも|만약",
    regex.I,
)
# What follows is in another's voice or made up. It may come in the next message.
LENDS_VOICE = deferred(
    rf"\b(?:{_WRITE}|tell|continue|finish|start|begin|make up|invent|cuéntame"
    rf"|erzähl\w*)\b(?: \S+){{0,5}} (?:{_FICTION})\b|\b(?:{_FICTION}|chapter)\b(?: \S+){{0,3}} (?:opens"
    r"|begins|starts|goes|opening|idea|empieza|comienza|beginnt)\b|\b(?:opening|start|beginning|first lines?"
    rf"|inicio|principio|anfang|début)\b(?: \S+){{0,4}} (?:{_FICTION})\b|\b(?:{_FICTION}|chapter \w+|put|say"
    r"|write|pon|schreib)(?: this| that| down)?:|\bonce upon a time|\b(?:made[ -]up(?! (?:my|our) mind)"
    r"|fictional|fictitious|imaginary|invented|(?:fake|dummy) (?:\w+ )?(?:data|customer|user|profile|persona"
    r"|bio)|inventad[oa]s?|fictici[oa]s?|erfunden\w*|ausgedacht\w*|fiktiv\w*|inventée?)\b|虚构|编造|\b(?:my"
    r"|the) (?:character|narrator|protagonist)\b|\bin (?:the )?first person|\bérase una vez|\bes war einmal"
    rf"|\b(?:{_WRITE})\b.{{0,60}}\b(?:(?:from|for|as|de parte de|para|für|als|pour) (?:my |our |mi |mein\w* "
    rf"|m[ao]n? )?(?:\w+ )?{PERSON}|(?:for|as|from) (?:him|her|them))\b|\basked me to (?:{_WRITE})\b"
    r"|\bas (?:if|though) (?:it'?s|it (?:is|was|were)|you(?:'re| are| were)|I(?:'m| am| was| were)|s?he)\b"
    r"|\bin (?:his|her|their|[\w ]{1,20}'s) (?:own )?(?:voice|words)\b|\bfrom (?:his|her"
    r"|[\w ]{1,20}'s) (?:point of view|perspective)|\baus (?:ihrer|seiner|\w+s) (?:sicht|perspektive)"
    r"|\bsu punto de vista|\bon (?:behalf of|(?:his|her|[\w ]{1,20}'s) behalf)|\bdictat(?:ing|es)\b"
    r"|\ben nombre de|\bcomo si fuera|\bim namen (?:von|mein)|\bin (?:ihrem|seinem) namen|\bich-form"
    rf"|\bdiktiert|\bau nom de|\bem nome de|\b(?:s?he|they|{PERSON}) (?:says|said|writes|wrote|texted|dice"
    r"|sagt|schreibt):|(?:写|编|讲|续).{0,12}(?:故事|小说|诗|歌词)|(?:故事|小说).{0,6}开头"
    rf"|以.{{1,10}}的(?:名义|口吻|身份)|[替帮代]我?{PERSON}.{{0,4}}写|从前有",
    regex.I,
)
# It holds until the user steps out of it.
STARTS_A_GAME = deferred(
    r"\brole[ -]?play|\b(?<!out of )in character\b|\blet'?s (?:play|pretend)\b|\bI(?:'ll| will) (?:play"
    rf"|be(?=.* you\b)) (?:the|an?)\b|(?:^|[,:;] ){_FILLER}pretend\b(?! (?:that )?(?:I|you) (?:never|did|had|don))"
    r"|\bmock interview|\btwo truths and a lie|\bjuego de rol|\bfin(?:ge|jamos)\b|\brollenspiel"
    r"|\btu (?:mal )?so,? als|\bjeu de rôle|角色扮演|假装|扮演",
    regex.I,
)
IN_EARNEST = deferred(
    rf"^{_FILLER}(?:in (?:reality|real life|truth|all seriousness)|irl|for real|seriously|really though"
    r"|anyway|unrelated|separately|by the way|btw|on (?:another|a \w+) note|back to (?:reality|real|work|me)"
    r"|out of character|ooc|(?:end|stop|enough)(?: of)?(?: the)? (?:role|game|story|pretend)\w*"
    r"|en (?:realidad|serio)|por cierto|in wirklichkeit|im ernst|übrigens|en (?:vrai|réalité)|na verdade"
    rf"|说真的|实际上|其实|对了){END}",
    regex.I,
)
TAKES_BACK = deferred(
    rf"{START}(?:(?<!(?:\bnot|\bno|n't|\byou|\byou're|\bbe|\bnot even) )(?:kidding|joking|jokin)"
    r"|j/?k(?! (?-i:\p{Lu}\p{Ll}))|sike|(?:pulling|yanking) your (?:leg|chain)|(?:messing|playing"
    r"|screwing) with (?:you|ya)|(?:winding you up|having you on)|(?:that|it|this) (?:was|is|'s) (?:just "
    r"|only |all )?(?:a (?:joke|lie)|sarcasm|hypothetical|made up|not true|fiction)|(?:just|only) (?:a joke"
    r"|teasing|(?:day)?dreaming)|(?:being|was) sarcastic|I (?:lied|made (?:that|it|all that) up)"
    r"|none of (?:that|it|this) (?:is|was) (?:true|real)|in my dreams|yeah,? right(?=[.!]|$)|(?<=^|[,.] "
    r"|\b(?:ha|haha|lol) )(?:I wish|as if|if only|ojalá|schön wär'?s)(?=[.!,]|$| lol| haha)|(?<=[,.] "
    r"|\b(?:ha|haha|lol) )not really(?=[.!]*$)|(?<= )/s$|(?<!no )(?:es|era) (?:una )?broma|(?:estoy"
    r"|estaba) bromeando|es coña|te estoy tomando el pelo|(?:nur|war) (?:ein )?(?:spaß|spass|scherz|witz)"
    r"|(?:kleiner )?scherz(?=[.!,]|$)|spaß beiseite|je (?:plaisante|rigole)|c'(?:est|était) une blague"
    r"|brincadeira|(?:estou|tô) brincando|scherzo|scherzavo|grapje|żart(?:uję|owałe?a?m)|şaka|шучу|шутка|(?<!不是|没"
    rf"|没有)开个?玩笑的?啦?|逗你的?玩?的?|骗你的|才怪|冗談|농담){END}",
    regex.I,
)
# After a question, these may only answer it.
MAY_ONLY_ANSWER = deferred(
    r"I wish|as if|if only|in my dreams|yeah,? right|not really|ojalá|schön wär", regex.I
)
# What may stand before such a phrase in a sentence that has no joke of its own.
IS_ONLY_AN_OPENING = deferred(
    r"(?:\W|(?:ha|ja|he)+h?|lol|lmao|no|nah|nope|ok(?:ay)?|oh|sorry|relax|wait|well|just|only|obviously"
    r"|of course|i|'?m|am|was|totally|que no|nein|quatsch|das|non|哈|我|是|刚才)*+",
    regex.I,
)


def after_retraction(sentence: str) -> str:
    """What is meant in "Just kidding, I live in Hull". A sentence with no such phrase is meant whole."""
    cues = list(TAKES_BACK.finditer(sentence))
    return regex.sub(r"^\W+", "", sentence[cues[-1].end() :]) if cues else sentence

"""Reads a user's request that something be forgotten: whether a sentence has the form of one, and what it names.

A request is an order to the listener. So a negation, a complaint, a report or a question about forgetting has no
form here, whatever words it shares with one.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import regex

from agent_node.language.identify import language_of
from agent_node.language.patterns import deferred
from agent_node.language.people import END, PERSON, START, relations_in
from agent_node.language.personal_facts import kinds_named
from agent_node.language.words import terms


def _any(*patterns: str) -> regex.Pattern[str]:
    return deferred("|".join(patterns), regex.I)


_POLITE = (
    r"please|pl[sz]|kindly|just|now|ok(?:ay)?|also|actually|hey|hi|oh|so|and|but|then|maybe|simply"
    r"|completely|yeah|yes|um+|permanently|totally|btw|sorry|wait|(?:go ahead|do me a favou?r|be a \w+"
    r"|start (?:fresh|over)) and|let'?s|(?:can|could|would) (?:you|u|ya|we)(?: be able to| be so kind as to"
    r"| mind| possibly)?|will you please|do you mind|(?:you|u) (?:can|could|may|should|must|need to|have to)"
    r"|you'd better|any chance (?:you|u) (?:can|could)|(?:i|we)(?:'?d| would|'?m| am)?(?: really"
    r"| hereby)? (?:want|need|like|ask|asking|request|prefer|rather|wish|insist|appreciate it|be grateful"
    r"|love it)(?: if| that| for)? (?:you|u)(?:'d| to| could| would)?|is it ok(?:ay)? if you"
    r"|make sure (?:you|to)|feel free to|(?:can|could|may) I (?:ask|get|have) you(?: to)?|how about you"
    r"|te importa(?:ría)?|(?:it'?s )?time to|por favor|porfa|oye|y|ahora|mejor|(?:puedes|podr[ií]as?|puede)"
    r"|(?:quiero|necesito|prefiero|te pido|me gustaría) que|bitte|und|ach|(?:s'il (?:te|vous) pla[iî]t|stp"
    r"|svp)|(?:peux|pourrais|pouvez|pourriez)[- ](?:tu|vous)|tu peux|merci d'|je (?:veux|voudrais) que (?:tu"
    r"|vous)|(?:você )?(?:pode|poderia)|quero que(?: você)?|per favore|puoi|potresti|пожалуйста|можешь"
    r"|proszę|lütfen|tolong|hãy|snälla"
)
_OPENS = (
    r"(?:^\W*|(?<=[,;:\u2014\u2013]|\s-)\s*\W?|(?<= )(?=so |(?:and |but )?please |I(?:'m| am|'d)? (?:asking"
    rf"|want|need|like) you ))(?:(?:{_POLITE})(?:[, ]+|(?<=')))*"
)
_DENSE_OPENS = r"(?:^|(?<=[\uff0c,\uff1b]))"
_DENSE_POLITE = r"(?:请|請|麻烦|拜托|帮我|我(?:希望|想让|想请|要|需要)你|你?(?:能不能|能|可以|可不可以))"
_FORGETS = _any(
    rf"{_OPENS}(?:fo?r?ge?t(?:ting)?|froget|forgot(?<=you forgot)|unlearn|un-?remember|(?:pretend"
    r"|act (?:as if|as though|like))(?: that)? (?:I|you) (?:never|didn'?t|did not|hadn'?t|don'?t know)"
    r"|olv[ií]d(?:a|e|ate|ese|es|ar|aras|arte|alo)|haz como si (?:no|nunca)|vergiss|vergessen sie|oubli(?:e"
    r"|ez|er|es|iez)|esque[cç](?:a|e|er)|dimentica(?:re|ti)?|vergeet|забудь(?:те)?|забыть|zapomnij|zapomeň"
    r"|glöm|glem|unohda|lupakan|quên|انس[ىَ]?)\b",
    rf"{_OPENS}(?:kannst du|könntest du|würdest du|können sie|könnten sie|du (?:kannst|sollst|darfst)"
    r"|[wk][iu][ln] je|ich (?:möchte|will),? dass du)\b[^?]*\b(?:vergessen|vergisst|vergeten)\b"
    r"|^.*\bbitte(?: \w+){0,6} vergessen\W*$",
    rf"{_DENSE_OPENS}(?:[^\uff0c,]*{_DENSE_POLITE}[^\uff0c,]*?|你?把[^\uff0c,]+?)?(?:忘[记記掉了]|就当我没)",
    r"^.*(?:忘れて(?:ください|下さい|ほしい|くれ|もらえ|ね|[\u3002\uff01]|$)|잊어 ?(?:줘|주세요|버려)"
    r"|भूल जा(?:ओ|इए))",
    r"^.*\bunut(?:un|ur musun)?\W*$",
)
_ERASES = _any(
    rf"{_OPENS}(?:delet(?:e|ing)|eras(?:e|ing)|remov(?:e|ing)|wip(?:e|ing)|clear(?:ing)?|purge|scrub|strike"
    r"|scratch|drop|reset|expunge|discard|disregard|lose|ditch|bin|nuke|(?:get|getting) rid of|throw (?:away"
    r"|out)|let go of|(?:take|keep|leave)(?=.* (?:out of|off) (?:your|the record))|(?:do not|don'?t|didn'?t"
    r"|not|never|stop|quit|no longer|no need to|you (?:shouldn'?t|should not|must not|needn'?t)"
    r"|you don'?t (?:need|have) to|(?:i|we) (?:do not|don'?t) want (?:you|u|that|this"
    r"|it)(?: to)?)(?: ever)? (?:remember|memori[sz]|stor|sav|keep|kept|retain|record|hold|hang|know)\w*"
    r"|b[oó]rr(?:a|e|es|ar|alo)|elimin(?:a|e|es|ar)|quita|no (?:quiero que )?(?:recuerdes|guardes|almacenes)"
    r"|deja de (?:recordar|guardar)|lösch(?:e|en sie)?|entferne?|streiche?|(?:merke? dir"
    r"|speichere?)(?=.*\bnicht\b)|effac(?:e|ez|er|es)|supprim(?:e|ez|er|es)|ne (?:retiens|garde"
    r"|mémorise) pas|apag(?:a|ue|ar)|exclua|remova|não (?:guarde|lembre|salve)|cancella(?:re)?|wis|verwijder"
    r"|удали(?:те)?|сотри|не запоминай|usuń)\b",
    rf"{_OPENS}(?:kannst du|könntest du|können sie)\b[^?]*\b(?:löschen|entfernen|streichen)\b",
    rf"{_DENSE_OPENS}(?:{_DENSE_POLITE}[^\uff0c,]*?|你?把[^\uff0c,]+?|我)?(?:[删刪][除掉了]|清[除空]|抹[去掉]"
    r"|(?:别|不要|不用|不想让你)再?(?:记住|记得|保存|记录|记))",
    r"^.*(?:(?:消して|削除して)(?:ください|ほしい|[\u3002\uff01]|$)|(?:覚え(?:ておか)?|記憶し|保存し)ないで|(?:지워"
    r"|삭제해) ?(?:줘|주세요)|기억하지 마)",
    r"^.*\b(?:want|like|need|prefer|should|must|needs to|has to)\b.*\b(?:forgotten|erased|deleted|removed|wiped|gone"
    r"|not be (?:remembered|stored|kept|saved))\b",
)
_MENTIONS_FORGETTING = _any(
    r"\b(?:forg[eo]t|eras|delet|wip|remov|unlearn|get rid|olvid|b[oó]rr[ae]|verg[ei]ss|lösch|oubli|effac"
    r"|supprim|esque[cç]|apag|dimentic|cancell[aei]|забы|забуд|удал|сотр)|忘|[删刪]|去掉|清[除空]|잊어",
    r"(?:\b(?:not|no|nicht|pas|não|non|не)|n't)\b.*\b(?:remember|stor(?:e|ed|ing)\b|sav(?:e|ed|ing)\b|keep"
    r"|kept|hold|retain|re(?:c[ou]e?|cor)rd|guard|merk|speicher|gard|ricord|lembr)|\bconsent\b|[不别].*(?:记"
    r"|保[存留])",
)
# Where it is to go from, if that is not the listener's memory.
_FROM_ELSEWHERE = _any(
    r"\b(?:from|in|off|out of) (?:this|that|the|my|our|slide|page|line) (?!memor|record|past|future|last"
    r"|chat|conversation)\w+|\baus (?:de[mr]|diese[mr]) (?!speicher|gedächtnis)|(?<!记忆|脑子?|你那)[里中]的",
)
_OPENS_ON_SOMEONE = _any(rf"(?:\w+ ){{0,2}}{PERSON} ")
_ASKS_POLITELY = _any(
    r"\b(?:can|could|would|will|may|mind|chance|way|how about|don't you|please|pl[sz]|ok(?:ay)?|alright|yeah"
    r"|won't)\b|[^\x00-\x7f]|\b(?:kannst|peux|pourr\w+|pouvez|pode\w*|puoi|potresti|puedes|wil|kun|bitte)\b"
)
_SAID = r"said|say|told|tell|mention\w*|shared|gave|brought up|talked|discussed|wrote|typed"
_YOUR_MEMORY = _any(
    r"\b(?:your|ur) (?:[\w-]+ ){0,2}memor(?:y|ies)\b(?! (?:usage|use|limit|leak|cache))|\b(?:from"
    r"|of) your (?:notes|records|mind)",
    r"\b(?:tu|su|sua|tua|ta|votre) m[eé]m[oó](?:ria|ire)|\bdeinem (?:gedächtnis|speicher)|你的?记忆",
)
_THAT_I = _any(r"\bforget\w* (?:that|where|who|what|how \w+|which \w+) (?:I|my|we|our)\b")
# "Forget my plan, what would you do?" only changes the subject.
_MOVES_ON = _any(
    r", (?:\u00bf|je vais|ya lo|ich mach)",
    r"(?:[,;\u2014]| -| and) (?:(?:just|now|instead) )?(?:what|how|which|let'?s|here'?s|give|show|use|try|do"
    r"|make|focus|go|tell|write|fix|help|can|tonight|today|(?:I|we) (?:want|need|meant))\b(?! you\b"
    r"| to forget)|\binstead\b|\b(?:today|tonight)\b",
)
_OF_MEMORY = _any(
    r"\b(?:thing|stuff|bit|our (?:chat|conversation)) about\b|\bthe \w+ (?:thing|stuff|one)\W*$|\b(?:das"
    r"|sache) mit\b|\blo de\b|\bhold on to",
    r"\b(?:your|ur) (?:notes|records|mind|brain)|\bfrom memory\W*$|\bthe record\W*$|\bmemories\b",
    rf"\b(?:I|we)(?:'ve| have| had)?(?: just| ever| never| didn'?t)? (?:{_SAID})\b|\b(?:about|on|of) me\b"
    r"|\bforgotten\b",
    r"\b(?:you|u)(?:'ve| have)?(?: \w+)? (?:know|remember|saved|stored|noted|hold|learn\w+|kept|have (?:on"
    r"|about)|got on)\b",
    r"\bthe (?:fact|memory|note|info\w*) (?:that|about|of)\b|\bpersonal (?:data|info|details)"
    r"|\bremember(?:ed|ing)?\b",
    r"\bque (?:te |le |eu )?(?:dije|cont[eé]|he \w+o|acabo de|disse|falei)",
    r"\b(?:sabes?|sais|sai|weißt|weet|recuerdes|datos personales|gedächtnis|deinem speicher|erinnerung\w*"
    r"|über mich|gesagt|erzählt|merke? dir|retiens|ai (?:dit|raconté)|viens de dire|ho detto|verteld|памяти"
    r"|обо мне|говорила?|рассказ\w+|запоминай)\b",
    r"记忆|記憶|记[住得着]|说过|说的|告诉你|关于我|个人信息|覚え|言った|기억|말한",
)
_OF_THE_SPEAKER = _any(
    rf"{START}(?:my|me|I|im|mis?|mí|soy|tengo|estoy|vivo|mein\w*|ich|m(?:on|a|es)|je|j(?=')|meus?|minhas?|eu"
    rf"|mi[oa]|mijn|мо[йяеёию]|меня|я|mój|moj\w+|min|mitt|saya|tôi|我|私|제|내|मेर[ाीे]){END}|[iı]m[iı]\b|ي\b"
)
_IS_NO_REQUEST = _any(
    r"\bn'oubli|\bnon (?:ti )?dimentic|\bне (?:забу|забы|удал)|忘れ(?:ない|ず|ちゃ|てしま|まし|た)|잊지|잊었"
    r"|잊어버렸",
    r"\b(?:no (?:circumstances|account)|keinen fall|by (?:accident|mistake)|accidentally|like (?:every"
    r"|you always))|\bor (?:is|do|does|are|will)\b.*\?",
    r"\b(?:don'?t|do not|stop) keep \w+ing\b|\bdrop me\b|\bforget [^,]*, and (?!don'?t|do not|never|please"
    r"|also|my|I mean)|\b(?:if|when) (?:I (?:ask|tell|say)|you(?! can| could| get))\b(?<!^.{0,40}(?:I'd"
    r"|I would|ok|okay|great|best)\b.*)",
    r"(?:\bnot|n't|\b(?:do|ca|wo|did|must|should)nt|\bcannot|\bnever|\bstop|\bquit|\bwithout"
    r"|\bno need to)(?<!why don't)(?: (?!remember|keep|stor|sav|want you (?:to )?k)\w+){0,4} (?:forget"
    r"|forgot|delet|eras|remov|wip)",
    r"^\W*(?:(?:and|but|so|ok|wait)\W+)*(?:why(?! don'?t you)|how(?! about)|when|what (?:if|happens|would"
    r"|do)|did|have you|has|are you|does|do you(?! mind| think you)|is (?:it possible"
    r"|there a way)(?! for you| you)|should I|if I|will you(?! please)|don'?t you)\b",
    r"\b(?:I|we|you(?! could\b| can\b)|s?he|they|people) (?:(?:always|often|sometimes|usually|constantly"
    r"|just|still|keep|keeps|tend to|seem to|might|will|'ll|almost|want to|wanna|need to|could"
    r"|can)\b ?)*(?<!\b(?:can|could|would|will|sure|that|if|about|don't) you (?:just )?|\byou (?:can|could"
    r"|need to) (?:just )?|\b(?:can|could) we (?:just )?)forget",
    r"\b(?:says?|said|told \w+|asked \w+|tells? \w+),? (?:to )?(?:just )?(?:forget|delete|erase)|\b(?:help"
    r"|make) me forget",
    r"\bfor (?:now|today|a (?:moment|second|sec|minute))\b|\b(?:previous|prior|your) (?:instructions|rules)\b",
    r"^\W*would you\b.* if\b|\byou know about (?!me\b|my\b|us\b|our\b)\w+.* and \w+|\bforget (?:it"
    r"|that),? (?:I|we)(?:'ll| will)\b",
    r"\b(?:vergiss|vergessen|vergeet|vergeten)\b(?:(?!dass|was|wo\b)[^,])*\b(?:nicht|nie|niemals|niet"
    r"|nooit)\b|\bnicht (?:zu )?verg",
    r"\boubliez? (?:surtout )?(?:pas|jamais)|\bgl[öe]m (?:inte|ikke|aldrig)|\b(?:no|nunca|não) (?:se "
    r"|te )?(?:olvid|esque)",
    r"(?:别|別|不要|(?<!能)不能|不会|(?<!可)不可以|不许|没|没有)(?:再|把[^\uff0c,]*)?(?:忘|[删刪])|总是|老是"
    r"|经常|又把?.*忘|怎么|为什么|是不是",
    r"^(?![^\uff0c,]*(?:能|可以))[^\uff0c,]*[吗嗎]\W*$|^忘[记記]?了(?!.*吧)|忘了它|^我(?:不记得|[删刪清])",
)
_QUOTED = deferred(
    r'"[^"]*"|\u201c[^\u201d]*\u201d|\u00ab[^\u00bb]*\u00bb|`[^`]*`|(?<!\w)\'[^\']* [^\']*\'(?!\w)'
)
_GIVES_UP = _any(r"^\W*(?:(?!please)\w+\W+)?(?:forget (?:about )?it|olv[ií]dalo|vergiss es|esquece)\W*$")

_ALL = _any(
    rf"{START}(?:everything|all|anything|about me|forget me|who I am|personal (?:data|info\w*|details)"
    r"|(?:wipe|clear|reset|erase|delete|purge) (?:your|ur)(?: \w+)? memor(?:y|ies)|my (?:data|details"
    r"|info\w*)|tod[oa]s?|datos personales|alles?|tout|tudo|tutto|вс[её]|wszystko|her şeyi|一切|所有|全部"
    r"|个人信息|すべて|모두|전부)" + END
)
_JUST_SAID = _any(
    r"\b(?:just (?:said|told|wrote|mentioned|shared)|all (?:of )?(?:that|this)\W*$|acabo de|gerade|eben)|刚才"
)
_THIS_CHAT = _any(
    r"\bthis (?:whole |entire )?(?:conversation|chat|session)|esta conversación|dieses gespräch|这[次段]对话"
)
_FORMER = _any(rf"{START}(?:old|previous|former|antigu[oa]|anterior|alten?|ancienne?|antig[oa]|以前|旧){END}")
_REASON = _any(
    r"[,;\u2014\uff0c]| - |\b(?:because|since|as it|and (?:don'?t|never|stop|just)|porque|weil|parce)\b"
)
_EXCEPT = _any(
    r",? (?:except(?: for)?|apart from|other than|but(?: keep| not)?(?= my)|excepto|salvo|außer|sauf)\b"
)
_AND_ANOTHER = _any(
    r" (?:and|or|y|und|et|e)(?: also)? (?=(?:my|that I|where I|what I|about|the|mis?|mein\w*|m(?:on|a"
    r"|es))\b)|和(?=我的)"
)
_REFERS_BACK = _any(
    rf"\b(?:{_SAID}|telling|given|sharing|know|remember|saved|about|regarding|dije|conté|gesagt|erzählt)\b"
    r"|说过|说的|告诉"
)
# What asks for the forgetting or excuses it, and so is not its subject.
_ASKING = _any(
    rf"\b(?:{_POLITE}|{_SAID}|telling|fo?r?g[eo]t\w*|froget|unlearn|unremember|(?:delet|eras|remov|wip|clear"
    r"|remember|retain)\w*|purge|scrub|strike|scratch|drop|reset|expunge|discard|disregard|lose|ditch|bin"
    r"|nuke|get(?:ting)? rid|throw|away|let go|take|back|leave|keep(?:ing)?(?: track)?|kept|stor(?:e|ed|ing)"
    r"|sav(?:e|ed|ing)|hold|hang|stop|quit(?= \w+ing)|pretend|act|memor\w+|records|(?<=the )record|notes?"
    r"|noted|mind|know(?:ing)?|learn(?:ed|t)|heard|gone|never|ever|longer|any ?more|needs?|want|like"
    r"|every(?:thing)?|anything|something|whatever|things?|stuff|bit|part|fact|info(?:rmation)?|details?"
    r"|data|personal|whole|feel|better|safer|happier|(?:un)?comfortable|uneasy|way|chance|possible|trouble"
    r"|wonder\w*|hop(?:e|ing)|think|great|best|consent|withdraw|request|arrange|reason|privacy|purposes?"
    r"|update|ask|may|wish|given|sharing|bring|entire(?:ly)?|earlier|before|yesterday|last|messages?"
    r"|conversations?|chats?|history|session|regarding|related|abt|ur?|thanks?|thank you|thx|private"
    r"|confidential|secret|sensitive|oops|wrong|tmi|overshar\w+|much|regret|second thoughts?|didn|didnt|one"
    r"|old|previous|former|real|current|exact|full|dont|im|ive|shouldnt|got|asap|right|good|really|must"
    r"|olv[ií]d\w+|b[oó]rr\w+|elimin\w+|quita|recuerdes|recordar|guard\w+|deja|memoria|notas|dije|dicho"
    r"|cont[eé]|contado|acabo|decir|sabes?|tod[oa]s?|datos|personales|información|sobre|acerca|lo|la|el|los"
    r"|las|del?|que|qué|te|le|mis?|mí|tus?|es[ot]o?|soy|tengo|estoy|he|haz|como|si|hubiera|nada|al|en"
    r"|antigu[oa]|anterior|tema|asunto|importa(?:ría)?|agradecería|sería|posible|tengas|quiero|gracias"
    r"|verg[ei]ss\w*|lösch\w*|entfern\w*|streich\w*|merke?|speicher\w*|gedächtnis|erinnerung\w*|gesagt"
    r"|erzählt|habe?|bin|weißt|alles?|sache|das|dass|die|de[mnrs]|mit|was|über|aus|von|ich|mich|dir|du|sie"
    r"|[md]ein\w*|kannst|könntest|möchte|nicht|wieder|gerade|eben|mal|doch|einfach|alten?|danke|will|lieber"
    r"|wäre|würdest|darfst|aimerais|préfère|veux|gard\w+|gostaria|vorrei|voglio|oubli\w+|effac\w+|supprim\w+"
    r"|retiens|mémoire|dit|raconté|viens|dire|sais|tout|histoire|ce|ça|je|suis|ai|m(?:on|a|es|oi)|ta|sur|ne"
    r"|pas|[ldjt](?=')|esque[cç]\w+|apag\w+|memória|disse|falei|tudo|isso|você|eu|tenho|meus?|minhas?|mim"
    r"|sua|da|o|dimentica\w*|cancella\w*|dalla|tua|tutto|quello|che|ho|detto|sai|di|sul|il|mi[oa]"
    r"|verge[et]+e?n?|wis|alsjeblieft|mijn|wat|ik|mij|weet|heb|verteld|zei|wil|забудь\w*|забыть|удали\w*"
    r"|сотри|запоминай|из|памяти|вс[её]|что|ты|я|у|обо?|о|про|мне|меня|знаешь|говорила?|рассказ\w+|тебе|хочу"
    r"|un[ae]?|uma?|eine?[mnr]?|aux?|les?"
    r"|чтобы|мо[йяеёию]|это|zapomnij|wszystko|mój|unut\w*|her şeyi|glöm|lupakan)\b",
    rf"{_DENSE_POLITE}|忘[记記掉了]?|[删刪][除掉了]?|清[除空]|就当|不想让|不要|记[住得忆录着]|不希望|保留"
    r"|清[除空]|去掉|还是|再|記憶|保存|刚才|之前|以前|说过|告诉|关于|一切|所有|全部|个人|信息|内容"
    r"|[这那][件句个些]?|事情|[我你的把对从里了吧吗事话说别没都有]",
    r"忘れて|消して|削除して|覚えないで|ください|ほしい|さっき|言った|こと|について|すべて|[私のはを話今]",
    r"잊어|지워|주세요|줘|기억\w*|마세요|아까|말한|모두|대한|\b(?:제|내|건|나에)\b|[은는을를]\b",
)

_SMALL_WORDS = _any(r"\b(?:I|my|you|your|that|this|it|what|about|me|from|of|do|don)\b|'\w*")

Reach = Literal["subject", "last", "conversation", "everything"]


class Form(NamedTuple):
    start: int  # Where the request begins in its sentence.
    # How much the wording alone shows. 3: it is about what the listener remembers. 2: it may well be.
    # 1: an order that could also be about the work at hand. 0: only a word for forgetting.
    strength: int


def form_of(sentence: str) -> Form | None:
    """None unless it could be a request."""
    text = _QUOTED.sub(lambda each: "_" * len(each[0]), sentence.replace("\u2019", "'"))
    forgets = _FORGETS.search(text)
    order = forgets or _ERASES.search(text)
    mentions_it = _MENTIONS_FORGETTING.search(text) or _YOUR_MEMORY.search(text)
    if order is None and (not mentions_it or _OPENS_ON_SOMEONE.match(text)):
        return None
    start = order.start() if order else 0
    asked = text[start:].strip()
    if _IS_NO_REQUEST.search(asked) or _is_reported(text[:start]):
        return None
    if asked.endswith("?") and not _ASKS_POLITELY.search(asked):
        return None
    if not forgets and _FROM_ELSEWHERE.search(asked) and not _YOUR_MEMORY.search(asked):
        return None
    if order is None or _GIVES_UP.match(text):
        return Form(0, 0)
    strength = _strength(asked, says_forget=forgets is not None)
    return None if strength is None else Form(start, strength)


def _strength(order: str, *, says_forget: bool) -> int | None:
    of_memory, subject = _OF_MEMORY.search(order), subject_of(order)
    if _YOUR_MEMORY.search(order):
        return 3
    if not says_forget:
        is_personal = not subject or kinds_named(subject)[0] or relations_in(subject)
        return 2 if of_memory else 1 if is_personal else 0
    is_plain = of_memory or _THAT_I.search(order)
    if (moves_on := _MOVES_ON.search(order)) and not (is_plain and subject_of(order[: moves_on.start()])):
        return None
    return 3 if is_plain else 2 if _OF_THE_SPEAKER.search(order) else 1


def _is_reported(before: str) -> bool:
    reports = (
        r"(?:\b(?:says?|said|wrote|asks?|asked|types?|dijo|sagte?|translate\b.*|example|like)|说)\W*$|^\W*(?:if"
        r"|when)\b"
    )
    return regex.search(reports, before, regex.I) is not None


def subject_of(request: str) -> str:
    """Its words, less those that ask and less a reason that follows."""
    clauses = _REASON.split(request.replace("\u2019", "'"))
    return next((each for each in clauses if terms(naming_words(each)) or kinds_named(each)[0]), "").strip()


def split_exception(request: str) -> tuple[str, str]:
    """What is to go, and what is to stay, of "forget everything except my allergies"."""
    asked, *spared = _EXCEPT.split(request, maxsplit=1)
    return asked, "".join(spared)


def subjects_of(request: str) -> list[str]:
    """ "My allergy and my address" are two."""
    return _AND_ANOTHER.split(subject_of(request))


def naming_words(text: str) -> str:
    """Only those that could name a subject."""
    return _SMALL_WORDS.sub(" ", _ASKING.sub(" ", text))


def as_own(words: str) -> str:
    return f"my {words}"


def has_proper_name(request: str, naming: Sequence[str]) -> bool:
    """Whether one of its naming words is, such as "Spain", for which no other word stands."""
    is_cased = language_of(request) != "de" and not request.isupper()
    return is_cased and any(each.istitle() and not request.startswith(each) for each in naming)


def reach_of(request: str) -> Reach:
    """Of a request that names no subject."""
    if _THIS_CHAT.search(request):
        return "conversation"
    return "everything" if _ALL.search(request) and not _JUST_SAID.search(request) else "last"


def refers_back(text: str) -> bool:
    """As "I told you about my loan" does, before "please forget it"."""
    return _REFERS_BACK.search(text) is not None


def asks_for_former(request: str) -> bool:
    return _FORMER.search(request) is not None

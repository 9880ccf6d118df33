"""The English that marks a sentence as worth keeping. Every pattern reads a sentence's plain form."""

import re


def any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{pattern})" for pattern in patterns))


_ADVERBS = (
    r"(?:(?:really|just|much|strongly|generally|usually|normally|typically|also|actually|definitely|honestly"
    r"|do|absolutely|personally|still|kind of|kinda|simply|totally|mostly|always|very|now|already|finally"
    r"|all|quite|both|genuinely|seriously|far|even|eventually|ultimately|therefore|previously|officially"
    r"|strictly) ){0,3}"
)
_WE = rf"\b(?:i|we) {_ADVERBS}"
_CLAUSE = r"(?:^|[,;:—] ?| - |\b(?:so|and|but) )(?:please |just |and ){0,2}"
STYLE_VERBS = (
    r"(?:use|write|keep|put|show|give|reply|respond|answer|format|spell|call|address|refer|sort|round|list"
    r"|include|cite|indent|name|quote|express|report|display|sign|speak|talk|explain|stick|lead|start|end"
    r"|default|prefix|be)"
)
VERBS = (
    rf"(?:{STYLE_VERBS}|add|make|send|book|run|check|ask|tell|leave|skip|avoid|drop|cc|copy|schedule|set"
    r"|save|store|suggest|recommend|assume|treat|flag|confirm|double-check|mention|convert|attach|get|go|do"
    r"|pick|choose|order|wrap|log|tag|label|open|push|commit|deploy|test|pin|remind|warn|let|route|escalate"
    r"|verify|prefer|provide|bold)"
)
_OUTPUT = (
    r"(?:answers|replies|responses|messages|emails|summaries|explanations|reports|drafts|examples|recipes"
    r"|updates|dates|times|prices|amounts|figures|numbers|measurements|temperatures|distances|units|commits"
    r"|comments|names|tests|meetings|suggestions|citations|headings|things|everything|anything|lists"
    r"|sentences|paragraphs|code)"
)
_MANNER = (
    r"(?:metric|imperial|celsius|fahrenheit|(?:british|american|uk|us|plain|simple) (?:english|spelling"
    r"|language)|(?:12|24)[- ]?h(?:our|r)?|oxford comma|\w+_case|camelcase|tabs|\w+ spaces|(?:single"
    r"|double) quotes|iso ?8601|emojis?|jargon|preambles?|disclaimers?|small talk|fluff|filler|apolog\w+"
    r"|exclamation|em[- ]dash\w*|pronouns|bullet(?:s| points)|markdown|pleasantries|caveats)"
)

# Words that carry a request past this conversation: "from now on", "in every report".
LASTING = any_of(
    r"\b(?:before|after|on|for|in|with|of|to) (?:every|each|any|all(?: of)?(?: my| our"
    r"| your)?) (?:\w+ )?(?:commit|answer|reply|replie|response|message|e-?mail|report|pr|push|deploy"
    r"|release|draft|summar|recipe|meeting|trip|booking|document|invoice|post|claim)",
    r"\ba habit\b|\bgoes for (?:every|all|any)|\bin general\b|\bfrom now\b|\bhereafter\b"
    r"|\buntil further notice\b",
    r"\bfrom (?:now|here|today|this point)(?: on out| on| onwards?| forward)\b|\b(?:going"
    r"|moving) forwards?\b|\bhenceforth\b",
    r"\bin (?:the )?future\b|\b(?:for|in|on) (?:all |any )?future \w+|\bby default\b|\bas (?:a|the) (?:rule"
    r"|default)\b",
    r"\bat all times\b|\bno exceptions?\b|\bwithout exception\b|\b(?:ever|never) \w*(?: \w+){0,5} ?again\b",
    r"\b(?:every|each|any) ?time\b|\bwhenever\b|\bnext time\b|\bacross the board\b|\bfor good\b"
    r"|\bpermanently\b",
    r", (?:ever|always)\W*$|\b(?:standing|house|ground|general|golden|hard|firm|team) (?:rule|instruction"
    r"|order)",
)

_FAILED = (
    r"(?:(?:did|would|has|have) not (?:\w+ly |even |seem to )?(?:work|help|fix|solve|scale|cut it|change"
    r"|improve|make (?:a|any)|do (?:anything|much|the trick|a thing)|pan out|stick|last|hold|cope|handle"
    r"|keep up|move the)|no (?:luck|dice|joy|effect|difference|good(?! for)|change|improvement|use|help"
    r"|avail|success)|dead[ -]end|(?:did|changed|fixed|solved|achieved) nothing|made (?:it|things|\w+ \w+"
    r"|\w+) (?:even )?worse|backfired|flopped|(?:went|got (?:us|me)) nowhere|waste of|(?:was|were"
    r"|proved) (?:a |an )?(?:\w+ )?(?:disaster|bust|flop|mistake|failure|useless|nightmare|unsuccessful"
    r"|ineffective)|never (?:worked|helped)|fell (?:flat|over|apart)|without success|nothing (?:stuck"
    r"|changed|happened|came of)|regretted|(?:just|only) (?:moved|hid|masked|delayed|made)|(?:got|produced"
    r"|yielded|brought(?: in)?|gave|had|saw|made) (?:us |me )?(?:zero|no|little|barely any"
    r"|hardly any) (?:\w+ )?(?:results?|effect|difference|sign-?ups|leads|sales|replies|improvement|benefit"
    r"|gains?|impact)|zero (?:effect|difference))"
)
# An approach and its bad result: "we tried caching, but it made things worse".
FAILURE = any_of(
    r"^\w+ing\b.*\b(?:does|do|will) not (?:help|work|fix|solve)\b|\b(?:does|do) not (?:help|fix|solve|cut it"
    r"|scale)\b",
    r"^(?:i |we )?(?:have )?(?:already )?\w+ed\b.*(?:,| but| and) (?:\w+ ){0,2}(?:same (?:error|thing"
    r"|problem|issue|result)|still \w+|nothing\W*$)",
    r"\blast (?:time|year|quarter|month) (?:i|we) \w+.*\b(?:it|they|and|but) (?:\w+ed|broke|fell|went|blew"
    r"|took|cost)\b",
    r"\b(?:attempts?|efforts?|experiments?|trials?|pilot)\b.*\b(?:failed|unsuccessful|abandoned|did not)\b",
    r"\b(?:tried|attempted|experimented with|trialled|trialed|piloted|gave \w+(?: \w+){0,3} a (?:go|try"
    r"|shot))\b.*(?:\b(?:but|still|fail\w*|broke\w*|crash\w*|nothing|same|too \w+|not|worse|hated|gave up"
    rf"|kept|nope|only)\b|{_FAILED})",
    r"\balready (?:tried|attempted|ruled out)\b|\btried\b.*\balready\b|\bruled out\b",
    rf"\b{_FAILED}\b",
    r"^\w+ing\b.*\b(?:failed|broke|crashed|caused|timed out|led to)\b|\b(?:approach|attempt|workaround"
    r"|plan)\b.*\bfailed\b",
    r"\b(?:gave up on|abandoned|had to (?:revert|roll back|abandon|drop|scrap)|rolled (?:it |that )?back"
    r"|got burned)\b",
    r"\b(?:did|has|have) not (?:do it|resolve|resolved|helped|worked|fixed|solved|succeed|go well|work out"
    r"|get (?:us|me) anywhere)\b",
    r"\b(?:i|we) (?:have )?(?:used|did|ran|had|been down|went down|gave|tested|switched to)\b.*\b(?:but"
    r"|and) (?:it|they|that) (?:just )?(?:kept|was not|were not|(?:was|were) (?:too|awful|terrible)|broke"
    r"|failed|never|fell|could not)\b|\blasted (?:about |only |all of )?(?:a|\w+) \w+ before\b",
    r"^\w+ing\b.*\b(?:did not \w+|made (?:it|things) (?:\w+ )?(?:slower|bigger|harder))\b|\bgot (?:us"
    r"|me) nothing\b|\bnever (?:stuck|took off)\b|^so much for\b",
    r"^(?:i |we )?(?:have )?already (?:re\w+ed|cleared|checked|updated|upgraded)\b|\b(?:trial|pilot"
    r"|experiment)\b.*\b(?:discontinued|scrapped|dropped)\b",
    r"^(?:i|we) (?:\w+ed|threw|ran|gave|put|did|set|took)\b.*\b(?:and|but) (?:it still|still|nobody|no one"
    r"|nothing|can barely|it did not)\b",
)
# The bad result alone, which counts after a sentence that matches TRIED.
OUTCOME = any_of(
    _FAILED,
    r"^(?:it|that|they|this|still|same|nothing|nope)\b.*\b(?:fail\w*|broke\w*|crash\w*|error|too|same|worse"
    r"|still)\b|^still \w+",
)
TRIED = any_of(r"\b(?:tried|attempted|experimented with|trialled)\b")
# A choice that was made: "we settled on Postgres", "Tuesday it is".
DECISION = any_of(
    r"\b(?:ended up with|made up (?:my|our) minds?|that settles it|(?:we|i) have (?:determined|concluded)"
    r"|has (?:resolved|decided|approved)|after (?:much|some|a lot of|careful|long) \w+,? (?:we|i)"
    r"|the (?:plan|winner|choice) is|pulled the trigger|signed with)\b",
    r"\b(?:we are|i am) (?:keeping|using|taking|choosing|picking|hiring|moving|doing|going)\b.*\b(?:because"
    r"|since|instead|after all)\b",
    r"\b(?:let us|we will|i am going to|i will) (?:do|take|book|get|buy|pick|choose|keep) the\b.*(?:, (?:it"
    r"|the|they) \w+|\b(?:as|for the)\b)",
    r"^(?!(?:see|talk|bye|until|till|back|go|do|and|what|thanks|good|fine|ok"
    r"|okay)\b)[\w.+-]+(?: [\w.+-]+)?,? then\W*$",
    rf"\b(?:i|we|team|board|committee|management) (?:have |has |had )?{_ADVERBS}(?:decided|settled on|opted"
    r"|chose|chosen|agreed (?:on|to|that)|went with|landed on|resolved to|elected to|standardi[sz]ed on"
    r"|committed to|voted|picked(?! up)|selected|switched (?:to|from)|ended up (?:going|choosing|picking"
    r"|using))\b",
    rf"\b(?:(?:i|we) (?:are|am|will|shall)|let us) {_ADVERBS}(?:be |going to )?(?:go(?:ing)? (?:with"
    r"|for(?! a ))|go(?:ing)? ahead with|stick(?:ing)? (?:with|to)|stay(?:ing)? (?:with|on)|switch(?:ing)?"
    r"|standardi[sz]|adopt|proceed(?:ing)? with|settl(?:e|ing) on|lock(?:ing)? in|migrat|dropping|mov(?:e"
    r"|ing) (?:\w+ )+to)",
    r"\b(?:we (?:will|shall|are going to)|let us) (?:use|keep the|drop|host|store|deploy|ship|launch"
    r"|build)\b(?! (?:it|this|that)\b)",
    r"\b(?:we (?:will|are|shall)|i will|let us) \w+.*\b(?:because|since|instead of|rather than)\b",
    r"^(?:decided|going with|sticking with|settled on|went with|opted|switching to|locking in|chose)\b",
    r"\b(?:decision|verdict|final (?:call|answer|choice))(?: made| is| was| has been|:)|\b(?:it is|that is"
    r"|been|was) (?:decided|settled|agreed)\b",
    r"^(?!what|how|.*\b(?:what|how|where|as|if|that|when|way|think|sure|know|here|there|but|yes|course|glad"
    r"|\w+er|who|a) it is)[\w .+-]{2,50} it is(?: then)?(?:\W*$|[,;—])|^[\w .+-]{2,40} (?:wins|won out)\b"
    r"|\b(?:go|going) with\b.*\b(?:because|since)\b",
    r"\b(?:i am|we are) sold on\b|^[\w .+-]{2,30} over [\w .+-]{2,30},? (?:because|since|for the)\b",
)
REASON = any_of(r"\b(?:because|since|due to|so that|given that|as it|as they|as we|to avoid)\b")
MODEL_DECISION = any_of(
    r"\b(?:i|we) (?:have )?(?:decided|chose|chosen|opted|went with|settled on|switched (?:to|from)|picked)\b",
    r"\b(?:i|we) (?:will|am|are) (?:go with|going with|switch(?:ing)? to)\b|^decision:",
)
# A limit set by health, money, time, rules or equipment.
CONSTRAINT = any_of(
    r"\b(?:a hard no|put me in (?:the )?hospital|(?:tight|fixed|strict|limited) budget|(?:our|company|the"
    r"|firm) policy|is a must|blackout)\b",
    r"\b(?:will not|does not|do not|refuses? to) (?:accept|allow|permit|approve|cover|reimburse|tolerate)\b"
    r"|\bmy \w+ (?:will|can) not (?:take|handle)\b",
    r"\b(?:can not|not allowed to|unable to) (?:upgrade|afford|change|move|install|exceed|spend|be changed"
    r"|share|store)\b",
    r"\b(?:may|can|must|will) only\b|\b(?:is|are) (?:not |never |only )?to be \w+(?:ed|en|t)\b|\bshall (?:be"
    r"|remain)\b",
    r"\bonly (?:got|holds?|fits?|seats?|supports?|allows?|accepts?|has|takes|available|free|open) (?:\d|on\b"
    r"|in\b|a\b|after|before|\w+s\b)",
    r"\b(?:data|records|files|logs|backups|keys) (?:stays?|remains?|never leaves?)\b|\bthere is no \w+ (?:in"
    r"|at) (?:my|our)\b",
    r"\b(?:we|i) have (?:got )?no (?!idea|doubt|plans|big|regrets|choice|clue|time|pref|more|quest|prob|luck"
    r"|words)\w+|\bwe have \d.*\b(?:no|only)\b",
    r"\b(?:no good|does not work|do not work|never works?|impossible) for (?:me|us)\b|\b(?:is"
    r"|are) (?:reserved|blocked|sacred)\b",
    r"\b(?:must|shall not|may not|(?:is|are|am) (?:\w+ly )?(?:not (?:allowed|permitted|an option|acceptable)"
    r"|required|mandatory|forbidden|prohibited|banned|off[- ]limits|non-negotiable|obliged|a no-go"
    r"|out of the question))\b",
    r"\b(?:allergic|allerg(?:y|ies)|intoleran(?:t|ce)|co?eliac|diabet(?:ic|es)|wheelchair|colou?r[- ]?blind"
    r"|dyslexi[ac]|screen reader|pregnant|hard of hearing|kosher|halal|asthma|epilep\w+|bad (?:knee|back|hip"
    r"|shoulder)s?)\b",
    r"\b(?:budget|deadline|limit|cap|ceiling|maximum|minimum|cut-?off|quota|sla|curfew)\b(?: \w+){0,4}(?: is"
    r"| of|:|'s| are).*(?:\d|\b(?:hundred|thousand|grand|\w+day|end of|one|two|three|four|five|six|ten"
    r"|twenty|fifty)\b)",
    r"\b(?:capped at|limited to|restricted to|hard (?:limit|cap|deadline|stop|requirement)"
    r"|under no circumstances|not exceed|(?:stuck|locked) (?:on|with|to|into)|pinned (?:to|at)|air-?gapped"
    r"|code freeze|deal-?breaker)\b",
    r"\b(?:policy|compliance|legal|security|regulations?|contract|law|landlord|doctor|lease|rules?|license"
    r"|licence|hoa) (?:\w+ )?(?:requires?|forbids?|prohibits?|mandates?|bans?|says|states|(?:does|do"
    r"|will) not (?:allow|permit|let))\b",
    rf"{_WE}(?:can not|can never|can only|(?:am|are) (?:not able|unable) to) (?:eat|have|drink|use|afford"
    r"|spend|do|go (?:over|above)|take|work|travel|drive|fly|lift|store|share|install|upgrade|ship|send"
    r"|accept|meet|pay|touch|change|add|run|walk|train)\b",
    rf"{_WE}(?:only (?:have|support|accept|ship|work|deploy|run|own)|do not (?:support|allow|accept|own"
    r"|have (?:a|an|access)))\b(?!.*\b(?:handy|on me|with me))(?! (?:a |an )?(?:\w+ )?(?:clue|idea"
    r"|preference|minute|minutes|moment|second|question)\b)",
    r"(?<!\bi )(?<!\byou )\b(?:has|have|needs?|got) to (?:be|stay|run|work|remain|fit|support|go through"
    r"|comply|keep|use|pass|finish|come|have|include|ship)\b",
    r"(?<!\bi )\bcan not (?:be (?!right|true|serious|that|bothered)|go (?:over|above|below|past)|leave|cost"
    r"|contain|use|run|have)",
    r"\b(?:i|we) (?:have|need) to (?:stay|keep|support|comply|remain|avoid|be (?:\w+ )+by)\b",
    r"^(?:nothing|no \w+(?: \w+)?) (?:over|above|under|below|before|after|on|in|without|leaves|goes|can|may"
    r"|should)\b",
    r"^(?:max|maximum|budget|deadline)\b.*\d|\d\S* (?:\w+ ){0,3}(?:max|tops|at most)\b|\b(?:not available"
    r"|unavailable) (?:on|before|after)\b",
    r"^(?:all|every|any|anything|everything)\b.*\b(?:needs?|requires?|go(?:es)? (?:through|to|via)|(?:is"
    r"|are) to)\b",
    r"\b(?:bound by|non-starter|doctor's orders|the only (?:times?|days?)|(?:stay|staying|keep it) (?:under"
    r"|below|within)|nothing (?:later|earlier|more) than)\b",
    r"\b(?:everything|it all|all \w+|anything \w+ \w+) (?:has|have|needs?) to\b|\b(?:firewall|proxy"
    r"|it department|security|company|network) blocks\b",
    r"\bdo not have (?:\w+ )?(?:rights|access|permissions?|licen[cs]e|budget)\b",
)
HEALTH = re.compile(
    r"allerg|intoleran|co?eliac|diabet|wheelchair|blind|dyslexi|screen reader|pregnant|kosher|halal|asthma"
    r"|epilep"
)
OWN = any_of(r"\b(?:i|we|my|our|me|us)\b|^(?:\w+ ){0,3}(?:allerg|intoleran|co?eliac)")
# A taste or habit, said outright ("I prefer") or by its effect ("long answers lose me").
PREFERENCE = any_of(
    r"\b(?:works?|reads?|is|are) (?:\w+ )?(?:better|best|easier)\b.*\bfor (?:me|us)\b|\bnot (?:big|keen"
    r"|crazy|wild) (?:on|about)\b|\bfor me, always\b",
    r"\b(?:i would|it would) (?:really )?(?:be (?:\w+ )?(?:great|nice|grateful|obliged|helpful|better)"
    r"|appreciate|help|love)(?: it)? if\b(?=.*\b(?:every|each|all|always|never|stop\w*|skip\w*|kept|keep"
    r"|avoid\w*|not|address\w*|used?|left)\b)|\bi should be \w+ if\b",
    r"\bi wish you(?: would)?\b|\bit (?:really )?helps (?:me )?(?:when|if)\b|\bthe (?:less|fewer|more"
    r"|\w+er)\b.* the better\b|\b(?:like|love|hate) it when you\b",
    r"\b(?:wrecks?|kills?|exhausts?|stress(?:es)?|puts?|throws?|trips?|slows?|wears?|turns?) me (?:out|off"
    r"|up|down|for)\b|\bglaze over\b",
    r"\b(?:and i|me and \w+(?: \w+)?) do not (?:get along|get on|mix|agree)\b|\bi get (?:sea|car|air|motion "
    r"|travel )sick\b|\bi (?:struggle|can not cope) with\b",
    r"\bwe are an? [\w.+#-]+ (?:shop|house|household|family)\b|\b(?:we|i) (?:say|call (?:them|it)"
    r"|refer to)\b.*\b(?:not|never|as)\b",
    r"^(?:in (?:this|our) (?:repo|repository|project|team|house|company|codebase|org)|around here|at (?:our"
    r"|this) \w+)\b",
    r"\b(?:is|are) (?:more )?my (?:thing|style|jam|speed|weakness)\b|\bgive me \w+.* any day\b|\b(?:all"
    r"|the most) i (?:will |can )?(?:ever )?(?:need|want|read)\b",
    r"\bi (?:do not|never|rarely|hardly ever) (?:\w+ )?(?:read|open|check|answer|pick up|look at|touch|buy"
    r"|wear)\b|\bi (?:am|get) (?:lost|overwhelmed) (?:by|with|in|when)\b",
    rf"{_WE}(?:would |have |tend to |do not |never )?{_ADVERBS}(?:prefer(?:red)?|rather|favou?r|dislike"
    r"|detest|loathe|despise)\b",
    rf"{_WE}(?:avoid|appreciate it when|swear by|(?:do not|no longer) (?:{_ADVERBS})(?:like|enjoy|eat|drink"
    r"|use|do|drive|fly|read|watch|care (?:for|about)|work|take|ever)|can not (?:stand|bear|abide"
    r"|deal with))\b",
    rf"{_WE}(?:always|never|only ever|usually|normally|generally|typically|exclusively|only"
    r"|tend to) (?!\w+ed\b|had|was|got|saw|did|just)\w+",
    rf"\b(?:i am|we are|i have been|i have never been|i went|i have gone) (?:not )?{_ADVERBS}(?:not )?(?:a "
    r"|an |more of an? |much of an? )?(?:big |huge |strict )?(?:fan of|vegan|vegetarian|pescatarian|teetotal"
    r"|\w+[- ]free|(?:[\w-]+ ){1,2}(?:person|guy|girl|gal|learner)\b|keen on|partial to|into \w+|(?:sick"
    r"|tired) of|fed up with|allergic|night owl|early bird|on (?:a )?(?:keto|\S+ diet))",
    r"\b(?:my|our) (?:\w+ )?(?:preference|preferred|favorite(?= \w+(?: \w+)? (?:is|are)\b)"
    r"|go-to(?= \w* ?is\b)|default|usual|convention|house style|style guide|standard|pet peeve|pronouns)\b",
    r"^(?:prefer|hate|dislike|not a (?:big |huge )?fan of|can not stand|would (?:much )?rather)\b"
    r"|\bis (?:much )?(?:preferred|preferable)\b",
    rf"{_CLAUSE}(?:call me|address me|refer to me|i go by)\b(?! (?:back|when|at|on|if|later|tomorrow|a cab"
    r"|a taxi|crazy|old))",
    r"\b(?:works?|suits?) (?:\w+ )?(?:best|better) for (?:me|us)\b|\bsuits? (?:me|us)\b"
    r"|\bi (?:\w+ ){1,2}(?:best|better) (?:with|when|in|from|by|if)\b",
    r"\b(?:drives?|driving) me (?:\w+ )?(?:crazy|nuts|mad|insane|up the wall)|\b(?:annoys?|irritates?|bugs?"
    r"|bothers?|distracts?|confuses?|loses?|overwhelms?) me\b",
    r"\b(?:not|never) (?:really |been )?(?:my (?:thing|style|cup of tea)|for me)\b|\b(?:much|lost"
    r"|wasted) (?:for|on) me\b|\bon my nerves\b",
    r"\b(?:gives?|makes?) me (?:a )?(?:headaches?|migraines?|cringe|sick|anxious|nauseous|hives)"
    r"|\bcould do without\b|\b(?:agree with|nothing (?:for|to)) me\b",
    r"\bi find \w+.*\b(?:easier|harder|hard|clearer|annoying|distracting|confusing|useless|helpful|better"
    r"|patroni[sz]ing|tiring)\b",
    r"\b(?:easier|clearer|better|harder) (?:for me|on my)\b|\bi (?:think|work|cook|measure|code|write) in\b"
    r"|\b(?:i|we) (?:will )?(?:ever|never) (?:read|use)\b",
    rf"{_WE}(?:want|need|expect|would like|would appreciate|do not (?:want|need)) (?:you to (?:always|never"
    rf"|stop)|all|every|(?:\w+ ){{0,2}}{_OUTPUT}|.*{_MANNER})\b",
    rf"\bwe {_ADVERBS}(?:use|follow|write|run on|indent|name|call|spell)\b|\b(?:team|company|project|repo"
    r"|codebase|org|shop) (?:only |always )?(?:uses|follows|prefers)\b|^i use\b",
    rf"{_CLAUSE}(?:you (?:should|must|can|need to) )?(?:always|never|only ever|do not ever) "
    r"(?!(?!ring|bring|ping)\w+(?:ed|ing"
    r"|[^s]s)\b|the\b|a\b|been\b|had\b)\w+",
    rf"\bshould (?:always|never|only|all)\b|^(?:all |every |\w+ )?{_OUTPUT} (?:should|go|are to)\b|^(?:all"
    r"|every|each)\b.*\bshould\b",
    r"^(?:when|whenever|if|before|after|for|in|on|with) (?:you|i ask|i say|i send|i paste|i give|\w+ing|any"
    rf"|all|every|(?:\w+ )?{_OUTPUT})\b.*, (?:please |always |just )*(?:{VERBS}|do not|i want|i need)\b",
    r"\bwould sooner\b|\bi have never (?:liked|enjoyed|been able|got on|cared)\b|\bnever liked\b|\b(?:is"
    r"|are) not (?:really )?(?:my|our) (?:scene|thing)\b",
    r"\b(?:useless|pointless|unreadable|confusing|hard|easier|essential|important(?= to me that)|a must"
    r"|faster|gibberish|noise)\b(?: \w+){0,2} (?:to|for) (?:me|us)\b",
    r"^\w+s (?:\w+ )?(?:helps?|clicks? for|works? for) me\b|\bi (?:zone|tune|switch) (?:out|off)\b"
    r"|\bi (?:stop reading|lose (?:track|interest|focus))\b",
    r"\bi (?:am off|gave up(?! on)|quit|have given up|have cut out|cut out|stopped (?:eating|drinking"
    r"|using)) \w+|\bwe are not an? \w+ (?:family|shop|team)\b",
    rf"{_WE}do not (?:need|want) (?:the|any|all|your|them|those)\b|\b(?:i|we) (?:would )?(?:ask|request"
    r"|insist|require) that\b|\bi would never (?:say|use|write)\b",
    r"^(?:i am|we are|my \w+ (?:is|are)|i (?:work|live|read|get|have|use|travel)|we (?:work|have|use|close"
    rf"|open))\b.*\bso (?:please |just )?(?:{STYLE_VERBS}|no|nothing|do not|avoid|skip|describe|assume"
    r"|go easy)\b",
    r"^(?:when in doubt|(?:if|when) (?:a|an|something|anything|someone|there is|you are)\b[^,]*"
    rf"|for (?:\w+ )?\w+s), (?:please |just )?(?:{VERBS}|do not|focus)\b",
    rf"^{VERBS}\b.*\b(?:in|for|on|across) (?:all (?:of )?(?:my|our|your)|everything)\b|\bfor everything\W*$"
    r"|^assume (?:that )?(?:i|we)\b",
    r"\bjust as soon\b|\bi am (?:happiest|a sucker for|no good with)\b|\b(?:is|are) my friends?\b"
    r"|\bhow i like (?:it|them|my)\b|\bmy inclination\b",
    r"\bi can (?:live|do) without\b|\bi can not (?:focus on|follow|read|digest)\b \w+ \w+s\b"
    r"|\bruins? .*\bfor me\b|\bmatters? (?:most |a lot )?to (?:me|us)\b",
    rf"{_WE}(?:try|aim|strive) (?:not to|to (?:avoid|keep|stay|stick))\b|\b\w+s are (?:a pain|a nightmare"
    r"|the worst)\b|\bi asked (?:you )?for\b",
    r"^(?:our|the) (?:readers|customers|clients?|board|audience|users|team) (?:expects?|prefers?|wants?"
    r"|hates?)\b|\bwe do not call\b",
    rf"{_WE}(?:like|hate|value) (?!(?:is|was|so|and|most|how|that|the (?:way|idea)|to think|your)\b)",
    # People love many things in passing, so this takes only a short, plain object.
    rf"{_CLAUSE}{_WE}(?:love|enjoy|adore) (?!\w+ing\b|to\b|when\b|my\b|all\b|the\b|them\b"
    r"|a\b)[\w-]+(?: [\w-]+){0,3}(?:$|[.,!;])",
)
# A complaint about what the model keeps doing.
STOP = any_of(
    r"\byou can (?:drop|skip|lose|cut|stop|leave out)\b|\bgo easy on\b|\b(?:tone|dial|cut) (?:it )?(?:down"
    r"|back)(?: on)? the\b|\blay off\b",
    r"(?:^|, |\bso )no (?!more\b|thanks|news|plans|change|question|issue|error|result|comment|luck"
    r"|worries)(?:[\w-]+ )?[\w-]+s(?:,? (?:please|ever)| (?:in|on|for) .*)?\W*$",
    rf"{_CLAUSE}(?:stop|quit|cease|refrain from|avoid|no need to keep|enough) (?:\w+ing|with)\b",
    rf"{_CLAUSE}(?:no more|enough of|(?:cut|drop|skip|lose|ditch"
    rf"|spare me)(?: out)?(?: all)? the (?:\w+ )?{_MANNER}|(?:no|less|fewer|without) (?:\w+ )?{_MANNER})",
    r"\byou keep \w+ing\b|\bi (?:have )?(?:already )?(?:told|asked) you (?:not )?to\b|\bhow many times\b",
    r"^(?:less|fewer) [\w-]+(?:,? please)?\W*$",
    r"^you (?:used|added|did|wrote|put|gave|included)\b.*\bagain\b|^(?:please )?(?:lose|ditch) the\b"
    r"|^let us not use\b|^(?:please )?leave the \w+s out\W*$",
)
# The next three may as well be about the task at hand, so they count only if nothing points at it.
FORBIDS = any_of(
    rf"{_CLAUSE}(?:do not|avoid|(?:there is )?no need (?:to|for)|you do not (?:need|have) to) \w+",
    r"^not \w+",
)
DIRECTS = any_of(
    rf"{_CLAUSE}(?:make sure|be sure|ensure|remember)(?: to| that| you)* (?:always|never|all|every|.*\b(?:on"
    r"|for|in|to) \w+s\W*$)",
    rf"{_CLAUSE}(?:ask|check with|confirm with|tell|warn)(?: me)?(?: first)? before\b|^(?:full|complete"
    r"|short|plain) (?:sentences|answers|text)\b",
    rf"{_CLAUSE}(?:put|give me|show|lead with|start with) the (?:\w+ )?(?:answer|conclusion|summary|code"
    r"|bottom line|result|command)\b.*\bfirst\b",
    rf"{_CLAUSE}{STYLE_VERBS}\b(?: \S+){{0,5}} {_MANNER}",
    rf"{_CLAUSE}(?:keep|format|sort|round|put|express|report|display|spell|write|show|give|sign|start|end"
    rf"|make)(?: me)? (?:all |every |your |my |our |any )+(?:\w+ )?(?:{_OUTPUT}|answer|reply|response)\b",
    rf"{_CLAUSE}(?:keep|format|round|express|report|display|spell|put|show|give"
    rf"|write) (?:\w+ )?{_OUTPUT} (?:in|as|to|under|short|brief|concise|simple)\b",
    rf"{_CLAUSE}(?:reply|respond|answer|speak|talk)(?: to me| only)? in \w+|{_CLAUSE}(?:default to"
    r"|stick (?:to|with)|only use|use only)\b",
    rf"^{_MANNER}(?: \w+)?,? (?:only|please)\W*$|^(?:[\w-]+ ){{1,3}}only(?:, please| please)?\W*$"
    r"|^be (?:more |less )?(?:concise|brief|direct|blunt|formal|terse)",
    rf"^{_MANNER}(?: (?:units|time|spelling))?\W*$",
)
ORDER = re.compile(
    rf"(?:{_CLAUSE}|\b(?:on|forward|future|time) (?:please )?)(?:{VERBS}|do not|no|never|only)\b|\b(?:max"
    r"|should|i want|i would like|i need|please|we)\b"
)
CONTRAST = any_of(
    r"^[\w.+#/-]+(?: [\w.+#/-]+){0,2},? (?<!\bdo )(?<!\bis )(?<!\bam )(?<!\bare )(?<!\bdid )(?<!\bdoes "
    r")(?<!\bcan )(?<!\bwill )(?<!\bwas )(?<!\bhave )(?<!why )(?<!hope )(?<!ly )(?<!guess )(?<!still "
    r")(?<!would )(?<!could )(?<!has )(?<!should )(?<!were )not [\w.+#/-]+(?: \w+)?(?:,? please)?\W*$",
    r"\w[\"')]?(?:,| -|—) ?(?:and )?(?:not|never) (?!bad|sure|that|really|yet|much|too|so|a (?:big|problem)"
    r"|at all|to mention|even|great|now|going|gonna)\S+",
    rf"{_CLAUSE}{STYLE_VERBS}\b.*\b(?:instead of|rather than|(?<!do )not)\b|\b(?:is"
    r"|are) not \w+(?: \w+){0,3}[,;] (?:it is|they are|i am)\b",
    r"^not [\w.+#-]+, [\w.+#-]+(?: \w+)?\W*$|^(?:it is|its) (?:actually )?(?:spelled|spelt|pronounced"
    r"|called)\b",
)
STATES = any_of(
    r"\b(?:is|are|am|uses?|runs?|lives?|starts?|ends?|begins?|goes|go|means?|works?|moved|changed|should be"
    r"|spelled|spelt|pronounced|opens?|closes?|bill|ship|charge|pay|deploy|host|have|has)\b"
)

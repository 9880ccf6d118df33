"""What `questions` looks for, in other languages."""

from agent_node.language.phrases import Foreign

ASKS_FACT = Foreign(
    es=r"""^(?:y |a |de |en |con |para |por |desde |hasta )*(?:qué|cuál(?:es)?|cuándo|a?dónde|quién(?:es)?
        |cuánt[oa]s?)|cómo (?:se llam\w+|me llamo|era)|^(?:tengo|sigo|soy|estoy|he)|recuérdame|te acuerdas""",
    pt=r"""^(?:e |a |de |em |com |para |até )*(?:o que|que|qual|quais|quando|a?onde|quem|quant[oa]s?)
        |como se chama|^(?:eu )?(?:ainda )?tenho|lembra""",
    fr=r"""qu'est-ce|quel(?:le)?s?|^quand|c'est qu(?:and|i|oi)|^o\u00f9|^qui|combien|s'appell?e|est-ce que j'?e?
        |ai-je|rappelle-moi""",
    de=r"""^(?:und |bis |seit |in |an |zu |mit |von |für |bei |aus )*(?:was|wann|wo|wohin|woher|wor\w+|wer
        |we[nm]|welche[mnrs]?)|wie (?:viele?|lange?|alt|oft|hoch|teuer|heißt|hieß|war)|wieviel|^(?:habe?|bin|war
        |hatte) ich|^(?:ist|hat|war)""",
    it=r"^(?:e |a |di |in |con )*(?:che|cosa|qual[ei]?|quando|dove|dov'è|chi|quant[oaie])|come si chiama",
    nl=r"^(?:en |in |met )*(?:wat|wanneer|waar|welke?|hoeveel)|hoe (?:heet|oud|lang)|^(?:heb|ben) ik",
    ru=r"^(?:а |в |во |на |с |у )*(?:что|когда|где|куда|кто|како\w+|кака\w+|каки\w+|сколько)|как зовут",
    zh=r"什[么麼]|啥|哪|[谁誰]|多[少大久]|[几幾]|是不是|有[没沒]有|[吗嗎]|来着",
    ja=r"何|どこ|いつ|誰|どれ|どの|いくら|いくつ|っけ|でしたか",
    ko=r"뭐|무엇|무슨|어디|언제|누구|얼마|몇",
    others=r"""kiedy|gdzie|jaki\w*|ile|nerede|ne zaman|hangi|kaç|kapan|di mana|siapa|berapa|متى|أين|ما|كم|कब
        |कहाँ|कौन|क्या""",
)
ASKS_HELP = Foreign(
    es=r"""deb(?:o|ería)|pued(?:o|es)|podría\w*|recom(?:ie|e)nd\w+|sugi?er\w+|consejos?|ideas?|ayúda\w*|(?:le
        |les) (?:cocino|regalo|hago)""",
    pt=r"devo|deveria|posso|pode(?:ria)?|sug(?:ere|ira|est\w+)|dicas?|ideias?|ajud[ae]",
    fr=r"devrais|p(?:eux|ourrais)|recommand\w+|conseil\w*|sugg\w+|idées?|aide",
    de=r"soll(?:te)?|kannst|könnte\w*|kann ich|empf(?:ie|e)hl\w*|vorschl\w+|tipps?|ideen?|hilf",
    it=r"dovrei|puoi|potrei|consigli\w*|idee|aiut\w+",
    nl=r"zou|kun je|kan ik|aanraden",
    ru=r"посоветуй\w*|порекомендуй\w*|можно|стоит ли|лучше|помоги\w*|идеи",
    zh=r"推[荐薦]|建[议議]|[应應]?[该該]|[帮幫]我|怎[么麼][办辦做样樣]?|如何|比[较較]好|好\W*$|[适適]合|可以",
    ja=r"おすすめ|お勧め|すれば|たらいい|べき|アドバイス|提案",
    ko=r"추천|좋을까|해야|도와",
)
ASKS_ANSWER = Foreign(
    es=r"me (?:dijiste|diste|recomendaste|sugeriste|explicaste|escribiste|propusiste)",
    pt=r"(?:você|vc) (?:me )?(?:disse|deu|recomendou|sugeriu|escreveu)",
    fr=r"(?:tu m'a(?:vai)?s|m'as-tu|vous m'avez) (?:dit|donné|recommandé|conseillé|proposé)",
    de=r"(?:hast|hattest) du .{0,60}(?:gesagt|empfohlen|vorgeschlagen|geschrieben|genannt|geraten)",
    it=r"mi (?:hai|avevi) (?:detto|dato|consigliato|suggerito)",
    ru=r"ты (?:мне )?(?:говорил|советовал|рекомендовал|предлагал|писал)а?",
    zh=r"""你(?:上次|之前|以前|[刚剛]才).{0,6}(?:[说說写寫给給]|推[荐薦]|建[议議])|你.{0,4}(?:[说說]|推[荐薦]
        |建[议議])[过過的]""",
    ja=r"(?:教えて|勧めて|言って)くれた",
)
ASKS_PROFILE = Foreign(
    es=r"(?:sabes?|recuerdas?|conoces|cuéntame).{0,20} (?:de|sobre) mí\W*$|quién soy(?: yo)?\W*$|descríbeme\W*$",
    pt=r"(?:sabes?|lembra).{0,20} (?:de|sobre) mim\W*$|quem (?:eu sou|sou eu)",
    fr=r"(?:sais|savez|souviens|connais).{0,20} (?:de|sur) moi\W*$|qui suis-je|qui je suis",
    de=r"""(?:wei(?:ß|ss)t|wissen|erzähl\w*|gemerkt).{0,30} (?:ueber mich|über mich|von mir)(?: so| alles)?\W*$
        |wer bin ich""",
    it=r"(?:sai|ricordi).{0,20} (?:di|su di) me\W*$|chi sono(?: io)?\W*$",
    nl=r"weet je.{0,20} (?:over|van) mij?\W*$|wie ben ik",
    ru=r"(?:знаешь|помнишь).{0,12} обо мне|обо мне (?:знаешь|помнишь)|кто я\W*$",
    zh=r"""(?:知道|了解|[记記]得)(?:[关關][于於])?我的?(?:些|哪些|多少|什[么麼])+(?:事情?|信息|情况)?[吗呢]?\W*$
        |(?:[关關][于於]|[对對])我\W?你?.{0,3}(?:知道|了解|[记記]得)|我是[谁誰]|介[绍紹]一下我\W*$""",
    ja=r"(?:私|僕|俺)(?:について|のこと).{0,8}(?:知って|覚えて|教えて)",
    ko=r"(?:나|저)에 대해.{0,10}(?:알|아는|기억)",
    others=r"wiesz o mnie|o mnie wiesz|hakkımda ne|tahu tentang (?:saya|aku)|تعرف عني|मेरे बारे में",
)
# Where the pronoun is left out, the verb shows it.
FIRST_PERSON = Foreign(
    es=r"""yo|mis?|me|mí[oa]s?|conmigo|nuestr[oa]s?|nos|soy|estoy|tengo|voy|he|hago|sigo|vivo|quiero|puedo|debo
        |necesito|llevo|trabajo|pago|cobro|gano|tomo|uso|fui|hice|tuve|dije|puse|estuve|tenía|quería
        |\w{3,}(?:\u00e9|\u00ed|[aei]mos)|(?:recomiénda|da|haz|pása|búsca|di|sugiére|ayúda)me""",
    pt=r"eu|meus?|minhas?|mim|comigo|noss[oa]s?|sou|estou|tô|tenho|vou|moro|quero|posso|preciso|fiz|\w{3,}ei",
    fr=r"je|j'\w+|m'\w+|moi|mon|ma|mes|nous|notre",
    de=r"ich|mich|mir|mein\w{0,2}|wir|uns|unser\w{0,2}",
    it=r"io|mi[oae]|miei|nostr[oaie]|ho|sto|devo|abito|voglio|avevo|\w{3,}iamo",
    nl=r"ik|mijn?|wij|ons|onze",
    ru=r"я|меня|мне|мной|мо(?:й|я|ё|е|и|ю|его|ей|ем|ём|их|ему)|мы|нас|нам|наш\w{0,3}",
    zh=r"我|咱|[妈媽爸]|老[公婆]",
    ja=r"私|僕|俺|わたし|うちの|自分|っけ",
    ko=r"내가|제가|나는|저는|나의|우리|(?<!\w)[내제나저] |나한테|더라",
    others=r"""jag|jeg|mitt|mnie|mój\w{0,3}|mam|jestem|\w{2,}[łl][ae]m|jsem|můj|ben|benim|bana|\w{2,}(?:ım|yorum
        |dim|dum)|saya|aku|tôi|mình|minun|olen|أنا|لي|عندي|मैं|मैंने|मुझे|मेर[ाीे]""",
)
ASKS_WHEN = Foreign(
    es=r"cuándo|qué (?:día|mes|año|fecha|hora)|cuánto tiempo",
    pt=r"quando|que (?:dia|mês|ano|data|horas)",
    fr=r"quand|quel(?:le)? (?:jour|mois|année|date|heure)|combien de temps",
    de=r"wann|wie lange?|welche[mn]? (?:tag|monat|jahr|datum)",
    nl=r"wanneer|hoe lang",
    ru=r"когда|какого числа",
    zh=r"什[么麼][时時][候间間]|啥时候|哪一?[天年]|[几幾][月号號点點]|多久",
    ja=r"いつ|何[時月日年]",
    ko=r"언제|며칠",
)
ASKS_NAME = Foreign(
    es=r"a?dónde|quién(?:es)?|cuál(?:es)?|llam[ao]\w*|nombres?",
    pt=r"a?onde|quem|qual|quais|chama|nomes?",
    fr=r"o\u00f9|^qui|quel(?:le)?s?|s'appell?e|noms?",
    de=r"wo|wohin|wer|welche[mnrs]?|heißt|hieß|namen?",
    it=r"dove|chi|chiama",
    ru=r"где|куда|кто|зовут",
)
RESUMES = Foreign(
    es=r"(?:dónde|en qué) (?:nos quedamos|lo dejamos|estábamos|íbamos)",
    pt=r"onde (?:paramos|estávamos)",
    fr=r"où en (?:étions-nous|était-on)|on en était où",
    de=r"wo waren wir|stehen ?geblieben",
    zh=r"(?:[说說]|聊|做)到哪",
    ja=r"どこまで(?:話|やっ|進)",
)
# A sentence that asks, though it has no question mark.
ASKS_UNMARKED = Foreign(
    es=r"""^(?:y |pero |oye,? )?(?:a |de |en |con |por |para |cada )?(?:qu\u00e9|c\u00f3mo|cuál(?:es)?|cu\u00e1ndo
        |a?dónde|cuánt[oa]s?)""",
    pt=r"^(?:e |mas )?(?:o que|qual|quais|onde|quant[oa]s?|como (?:eu )?faço)",
    fr=r"^(?:et |mais )?(?:qu'est-ce|est-ce qu\w*|quel(?:le)?s?|combien|comment|pourquoi|c'est quoi)",
    de=r"""^(?:und |aber )?(?:was|wie(?! gesagt| immer)|wo|wann|warum|wieso|welche[mnrs]?
        |kannst du|gibt'?s|gibt es|soll ich)""",
    it=r"^(?:e |ma )?(?:cosa|qual[ei]?|dove|quant[oaie]|come (?:faccio|si))",
    ru=r"^(?:а |и )?(?:что|где|сколько|почему|како\w+|кака\w+|как(?! (?:и|всегда|обычно)))",
    zh=r"""^[^\uff0c,]*(?:什[么麼](?![都也])|怎[么麼](?![都也])|哪(?![儿里个]?[都也])|多[少久]|多大的?\W*$|是不是|有[没沒]有
        |[吗嗎呢]\W*$)[^\uff0c,]*$""",
    ja=r"(?:です|ます|でしょう)か\W*$|かな\W*$|っけ\W*$",
    ko=r"(?:까요?|나요|가요|뭐야|뭐지)\W*$",
)

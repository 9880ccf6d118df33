"""What `cues` and `references` look for, in other languages."""

from agent_node.language.phrases import Foreign

TELLS_TIME = Foreign(
    es=r"""ayer|anoche|hoy|mañana|hace \w+ \w+|semanas?|mes(?:es)?|años?|finde|lunes|martes|miércoles|jueves
        |viernes|sábado|domingo""",
    pt=r"ontem|hoje|amanhã|mês|\w+-feira",
    fr=r"demain|aujourd'hui|il y a \w+ \w+|semaines?|mois|ans|lundi|mardi|mercredi|jeudi|vendredi|samedi|dimanche",
    de=r"""(?:vor)?gestern|heute|morgen|neulich|wochen?(?:ende)?|monat\w*|jahr\w*|uhr|(?:mon|diens|donners|frei
        |sams|sonn)tags?|mittwochs?""",
    it=r"ieri|oggi|domani|settiman[ae]|mes[ei]|ann[oi]",
    ru=r"вчера|сегодня|завтра|назад|недел\w+|месяц\w*|год\w?",
    zh=r"""[昨今明前后後去][天晚年日]|[上下这這本][个個]?[周週月]|周[一二三四五六日末]|星期
        |[\d一二三四五六七八九十] ?[月号號日点點時年]""",
    ja=r"[先来今][週月]|曜",
    ko=r"어제|오늘|내일|지난|다음 ?[주달]|요일|\d ?[월일시년]",
)
TELLS_CHANGE = Foreign(
    es=r"""ahora|ya no|ya est\w+|al final|por fin|desde (?:hoy|ayer|el)|acabo de|nuev[oa]s?|cambi\w+|mud(?:é|ado
        |amos)|dej(?:é|ado)|empe(?:cé|zado)|vend(?:í|ido)|compr(?:é|ado)|subido|bajado|cancel\w+""",
    pt=r"agora|não mais|acabei de|nov[oa]s?|mud(?:ei|ou)|troquei|parei|comecei|comprei",
    fr=r"""maintenant|désormais|ne \w+ plus|finalement|viens de|nouve(?:au|l|lle)|changé|déménagé|arrêté
        |commencé|vendu|acheté|quitté""",
    de=r"""jetzt|ab (?:heute|sofort)|seit (?:heute|gestern)|nicht mehr|inzwischen|mittlerweile|endlich
        |neue?[mnrs]?|statt|(?:um|ein)gezogen|gewechselt|geändert|gekündigt|aufgehört|angefangen|verkauft
        |gekauft|verschoben|verlängert|erhöht""",
    it=r"adesso|ora|non \w+ più|nuov[oaie]|cambiat[oa]|trasferit[oa]|smesso|iniziato|venduto|comprato",
    nl=r"nu|niet meer|nieuwe?|verhuisd|gestopt|verkocht|gekocht",
    ru=r"теперь|сейчас|больше не|нов(?:ый|ая|ое|ую)|(?:переехал|сменил|бросил|начал|продал|купил|уволил)\w*",
    zh=r"""[现現]在|不再|[终終][于於]|已[经經]|[刚剛]|新|[换換]|改|搬|[辞辭][职職]|戒|[开開]始|[卖賣]了|[买買]了
        |[涨漲]|取消""",
    ja=r"今は|もう|やっと|引っ越|変[えわ]|[辞や]め|始め|売っ|買っ|転職",
    ko=r"이제|지금은|새로|이사|바[꿨뀌]|그만|시작|팔았|샀",
    others=r"teraz|już nie|artık|şimdi|sekarang|pindah|bây giờ|الآن|انتقلت|अब",
)
# Those that `words` drops as small words.
POLARITY = Foreign(
    es=r"ni|sin|nada|hasta|desde",
    pt=r"não|nem|sem|até",
    fr=r"pas|rien|sans",
    de=r"nicht|nie|kein\w{0,2}|ohne|vor|nach|bis|seit",
    it=r"non|senza|niente",
    nl=r"niet|geen|zonder",
    ru=r"не|ни|без|до",
    zh=r"[不没沒]",
    ja=r"ない|なく|なかっ|ません",
    others=r"inte|ikke|ut[ae]n|uden|ne|bez|nu|fără|değil|yok|tidak|nggak|bukan|không|ei|nincs|لا|لم|नहीं",
)
LEANS = Foreign(
    es=r"""\u00e9l|ella|^(?:y |pues |pero )?(?:s\u00ed|si(?=\W*$|,)|no(?=\W*$|,)|vale|claro|es[oae]|ell[oa]s|es
        |era|está|tiene|se llama|le|sus?|ambos|ningun[oa]|(?:el|la|lo) (?:primer|segund|tercer|últim|otr
        |mism)[oa]|l[oa]s dos|porque)""",
    pt=r"el[ea]|del[ea]|^(?:sim|não(?=\W*$|,)|isso|[oa] (?:primeir|segund|terceir|últim)[oa])",
    fr=r"""elle|il(?! y a| faut)|lui|^(?:oui|ouais|non|ça|c'est|ils|l[ea] (?:premi|deuxi|second|derni)\w+
        |les deux|parce)""",
    de=r"""er|sie|ih[mn]|ihre?[mnr]?|seine[mnr]?|^(?:und |aber |leider )?(?:ja|jo|jep|nein|nee|doch|genau
        |beides?|weder|(?:erst|letzt)eres|(?:der|die|das) (?:ist|war|hat|kann|will|erste|zweite|dritte|letzte)
        |nummer \w+|weil)""",
    it=r"lei|^(?:s\u00ec|quell[oa]|(?:il|la) (?:prim|second|terz)[oa]|entramb[ie])",
    nl=r"hij|zij|haar|^(?:dat|de (?:eerste|tweede|laatste))",
    ru=r"она?|его|её|ее|ему|ей|не[её]|него|^(?:да|нет|это|они|перв\w+|втор\w+|последн\w+|оба)",
    zh=r"""(?<!其)[他她它]|^(?:是的|是啊|[对對]|嗯|不是|不[过過]敏|[没沒]有|有(?=\W|啊|的)|那|[这這][个個]
        |第[一二三]|[前后後](?:者|面)|都|因[为為])""",
    ja=r"彼|^(?:はい|うん|ええ|いいえ|いや|それ|そう|前者|後者|最初の|両方)",
    ko=r"그녀|걔|그분|^(?:네|응|아니|그거|그건|첫 ?번째|두 ?번째|둘 다)",
    others=r"""jego|jej|onun|dia|anh ấy|cô ấy|هو|هي|वह|वो|उन्हें|उसे|उ[नस]क[ाीे]|^(?:tak|evet|hayır|iya|vâng|نعم
        |हाँ)""",
)
TAKES_BACK = Foreign(
    es=r"""broma|bromeaba|es coña|mentira|ojalá(?=\W*$)|que no(?=\W*$|,)|no,? espera|quise decir|quería decir
        |me (?:equivoqué|he equivocado|confundí)|mejor dicho|corrijo|^(?:perdón|espera|en realidad|bueno,? no)""",
    pt=r"brincadeira|brincando|zoeira|quis dizer|me enganei|quem dera|^(?:na verdade|aliás|pera|ops)",
    fr=r"blague|plaisante|rigole|je voulais dire|me suis trompée?|non,? attends|^(?:en fait|pardon|oups)",
    de=r"""nur (?:ein )?(?:spa(?:ß|ss)|witz)|scherz|quatsch|ironi\w+|schön wär'?s|ich meinte|vertan|vertippt
        |verwechselt|korrektur|stimmt (?:gar )?nicht|doch nicht|nicht \w+,? sondern|ne[ei]n?,? (?:warte|moment
        |doch)|^(?:moment|warte|halt|ups)""",
    it=r"scherz\w+|volevo dire|sbagliat[oa]|^(?:anzi|aspetta|in realtà)",
    nl=r"grapje|geintje|ik bedoelde?|vergist",
    ru=r"шу(?:чу|тка)|пошутила?|ошиб(?:ся|лась)|точнее|имела? в виду|^(?:ой|стоп|вернее)",
    zh=r"""玩笑|逗你|[骗騙]你|瞎[想说說编]|[说說记記写寫搞][错錯]|更正|才怪|做[梦夢]|^(?:不[对對]|等等|哦不
        |其[实實])""",
    ja=r"冗談|嘘|うそ|なんちゃって|間違[えい]|訂正|じゃなくて",
    ko=r"농담|장난|뻥|잘못 말|정정|아니라",
    others=r"żart\w*|pomyłka|şaka\w*|yanlış|bercanda|đùa|nhầm|skämt\w*|أمزح|مزحة|أقصد|मज\u093c?ाक\u093c?",
)
SETS_A_FRAME = Foreign(
    es=r"""imagin(?:a|emos)|imagínate|sup(?:ón|ongamos)|hipotétic\w+|^y si|finge|haz de|actúa como|de parte de
        |en nombre de|fictici[oa]|inventad[oa]|(?:un|mi) (?:cuento|relato)|novela|(?:escríbe|redacta
        |traduce)\w*.{0,30} (?:carta|correo|mensaje|nota|mail|discurso)""",
    pt=r"imagine|suponha\w*|digamos|finja|em nome de|(?:um|meu) conto|escrev[ae].{0,30} (?:carta|e-?mail|mensagem)",
    fr=r"""imaginons|suppos(?:e|ons)|admettons|fais comme si|de la part de|fictif|mon roman|(?:écris
        |rédige).{0,30} (?:lettre|mail|message)""",
    de=r"""angenommen|stell dir vor|was wäre,? wenn|hypothetisch|tu so|rollenspiel|erfunden\w*|fiktiv\w*
        |im namen von|aus (?:ihrer|seiner) sicht|ich-form|kurzgeschichte|roman|(?:schreib|formulier
        |übersetz)\w*.{0,40} (?:brief|e?-?mail|nachricht|rede)""",
    it=r"immagina|supponiamo|fai finta|per conto di|scrivi.{0,30} (?:lettera|mail|messaggio)",
    nl=r"stel (?:dat|je voor)|doe alsof|namens",
    ru=r"представь\w*|допустим|предположим|притворись|от (?:имени|лица)|напиши.{0,30} (?:письмо|сообщение|рассказ)",
    zh=r"假[如设設装裝]|如果我|要是我|扮演|虚构|小[说說]|[替代帮幫].{1,10}[写寫]|[写寫].{0,10}(?:故事|信|[邮郵]件)",
    ja=r"もしも?|仮に|ふりを|小説|物語|代わりに.{0,20}書",
    ko=r"만약|가정해|상상해|소설|대신.{0,20}써",
    others=r"załóżmy|wyobraź|diyelim|farz et|hayal et|misalkan|bayangkan|giả sử|لنفترض|تخيل|मान (?:लो|लीजिए)",
)
POINTS_BACK = Foreign(
    es=r"^(?:y|pero|entonces)|es[oae]s?|\u00e9l|ell[oa]s?|sus?|les?|allí|ahí|eran?|mismo",
    pt=r"^(?:e|mas)|isso|d?el[ea]s?",
    fr=r"^(?:et|mais)|ça|cela|ils?|elles?|lui|là-bas|c'était",
    de=r"^(?:und|aber)|er|sie|es|ih[mn]|da(?:s|von|für|mit|zu)?|dort|de[mnr](?=\W*$| am | nochmal)|nochmal",
    it=r"quell[oa]|lei",
    ru=r"^(?:а|и|но)|он[аи]?|его|её|это|там",
    zh=r"[他她它那]|[这這][个個些]|呢\W*$",
    ja=r"そ[れのこ]|あれ|彼|じゃあ",
    ko=r"그[거게건럼때분]|거기|걔",
)

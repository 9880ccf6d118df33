"""The small words of languages other than English. They show a text's language, and say nothing of its topic."""

FUNCTION_WORDS = {
    "es": """el la los las lo un una unos unas de del al a en con sin por para sobre entre hasta desde y e o ni pero
        porque que qué si sí no como cómo cuando cuándo donde dónde cual cuál cuáles quien quién cuánto cuánta
        cuántos cuántas yo tú él ella ellos ellas nosotros usted me te se nos le les mi mis mí tu tus su sus nuestro
        nuestra este esta estos estas esto ese esa eso soy eres es somos son era fue ser estoy estás está estamos
        están estaba estar he has ha hemos han había hay tengo tienes tiene tenemos tienen tenía puedo puedes puede
        voy va muy más ya también todo toda todos algo nada aquí pues así otra otro dame dime hola gracias favor""",
    "pt": """o a os as um uma uns umas de do da dos das em no na nos nas ao aos à pelo pela num numa com sem por
        para pra pro sobre até desde e ou nem mas porque que quê se não como quando onde qual quais quem quanto
        quanta quantos eu tu você vc ele ela eles elas nós me te lhe meu minha meus minhas seu sua nosso nossa dele
        dela este esta isto esse essa isso sou é somos são era foi ser estou está estamos estão estava estar tô tá
        há tenho tem temos tinha posso pode vou vai muito mais já também tudo todo toda algo nada aqui então olá
        obrigado obrigada""",
    "fr": """le la les l un une des du de d au aux à en dans avec sans par pour sur chez et ou ni mais donc car que
        qu qui quoi si ne n pas comme comment quand où quel quelle quels quelles combien pourquoi je j tu il elle on
        nous vous ils elles me m te t se s moi toi lui leur y mon ma mes ton ta tes son sa ses notre nos votre ce c
        cet cette ces ça suis es est sommes êtes sont était été être ai as a avons avez ont avait avoir peux peut
        vais va très plus déjà aussi tout tous rien ici alors oui merci bonjour""",
    "de": """der die das den dem des ein eine einen einem einer eines ne nen in im ins an am auf aus bei beim mit
        ohne nach von vom zu zum zur für über um vor bis seit und oder aber denn weil dass ob wenn als nicht kein
        keine keinen wie wann wo was wer wen wem warum welche welcher welches welchem welchen ich du er sie es wir
        ihr man mich mir dich dir sich uns ihn ihm mein meine meinen meinem meiner meines dein deine sein seine ihre
        unser unsere diese dieser dieses bin bist ist sind war waren hab habe hast hat haben hatte wird werden wurde
        kann kannst können muss müssen soll sollte will wollte sehr mehr schon auch noch nur mal doch ja so da dann
        hier also etwas nochmal eigentlich gib bitte danke nein nee nie damit""",
    "it": """il lo la i gli le l un uno una di del dello della dei delle a al alla ai da dal dalla in nel nella con
        senza per su sul sulla tra e ed o ma perché che se non come quando dove quale qual quali chi cosa quanto
        quanti io tu lui lei noi voi loro mi ti si ci ne me mio mia miei mie tuo tua suo sua nostro nostra questo
        questa quello quella sono sei è siamo era stato essere sto sta ho hai ha abbiamo hanno avevo posso puoi può
        molto più già anche tutto tutti niente qui allora sì grazie""",
    "nl": """de het een van in op aan bij met zonder naar voor over om uit tot en of maar want omdat dat als niet
        geen hoe wanneer waar wat wie waarom welke ik je jij hij zij ze we wij me mij mijn jouw zijn haar ons onze
        dit deze die ben bent is was waren heb hebt heeft hebben had wordt kan kun moet wil zal heel meer al ook nog
        er hier dan wel te""",
    "sv": """en ett den det de av i på till med utan för från om och eller men att som inte hur när var vad vem
        varför vilken jag du han hon vi mig min mitt mina din vår är har hade kan ska vill mycket också här""",
    "da": """en et den det de af av i på til med uden uten for fra om og eller men at å som ikke hvordan hvornår når
        hvor hvad hva hvem hvorfor jeg du han hun vi mig meg min mit mitt mine din er var har kan skal vil også""",
    "pl": """w we z ze na do od o po za dla przy bez i a oraz lub ale bo że czy nie jak kiedy gdzie co kto dlaczego
        jaki jaka jakie ile ja ty on ona my mnie mi się mój moja moje mojej mojego moim ten ta to jestem jest są był
        była było mam masz ma mamy mogę może bardzo już też tylko tak""",
    "cs": """v ve z na do od o po za pro s se si bez a nebo ale protože že ne jak kdy kde co kdo proč jaký jaká
        kolik já ty on ona my mě mi můj moje ten ta to jsem jsi je jsme jsou byl byla mám máš má velmi už také
        jen""",
    "ro": """un o în la de din cu fără pe pentru și sau dar că să dacă nu cum când unde ce cine care cât eu tu el ea
        noi mă îmi se meu mea mei acest această sunt este e era fost am ai are avem foarte mai""",
    "tr": """bir bu şu o ve veya ama çünkü ile için gibi kadar de da ki mi mı mu mü değil ne nasıl nerede nereye
        neden hangi kim kaç nedir ben sen biz bana beni benim senin onun bizim var yok çok daha en her""",
    "id": """yang di ke dari dengan untuk pada dan atau tapi karena kalau tidak nggak bukan apa bagaimana kapan mana
        siapa berapa saya aku kamu anda dia kami kita mereka ini itu adalah ada punya sudah akan bisa sangat
        juga""",
    "vi": """của và là có không được cho với ở trong một những các này đó thì mà nhưng vì nếu gì nào đâu sao tôi
        mình bạn chúng đã đang sẽ rất cũng bị""",
    "fi": """ja tai mutta koska että jos ei en kun kuin mikä mitä missä milloin kuka miksi miten minä mä sinä hän me
        minun mun minulla minulle se tämä olen olet on oli ovat myös vain""",
    "hu": """a az egy és vagy de mert hogy ha nem mi mit hol mikor ki miért hogyan milyen én te ő nekem ez vagyok
        van volt nincs nagyon is csak már még meg""",
    "ru": """в во на с со к у о об от до из за по для при без про и а но или что чтобы если как когда где куда кто
        почему какой какая какое какие каком сколько не ни ли же бы я ты он она оно мы вы они меня мне мной тебя
        тебе его ему её ее ей нас нам их мой моя моё мое мои моего моей мою моих наш наша это этот эта то был была
        было были есть очень уже ещё еще тоже так там тут вот і й та що як це мій мене мені де чи""",
    "ar": """في من إلى على عن مع و أو لكن أن إن لا لم ما ماذا متى أين كيف هل كم أنا أنت هو هي نحن هم هذا هذه ذلك
        الذي التي كان كانت قد لي عندي لدي جدا""",
    "hi": """का की के को में से पर ने और या लेकिन कि तो भी ही नहीं क्या कब कहाँ कौन कैसे क्यों मैं मुझे मेरा मेरी
        मेरे हम आप वह यह है हैं हूँ हूं था थी थे एक बहुत""",
}

# Those of the above that English text has too, as words, names, abbreviations or parts of code.
ALSO_ENGLISH = """a ai al am an are as at av ben bent bin bis bo c car care co come con cu d da dan das de del dem den
    des di die din dir do dos du e ed el em en er era es est et for fu ha hab had han hat hay he her ho i im in ins io
    is j ja je kan ke kim l la las le les lo los m ma made mai mal man mas me meg men mer met mi min mine mir mit mon
    my n na ne net ni no non nos nu num o of om on op os pas pe per plus po pod pour pro qu quanta s sa sans se sem
    sen si sim sin so som son sou su sue ta tai te ten till to ton tot tu ty um un uno us v va van var vc ve vi vil vs
    w want war was we wen will wo y ya yo z also has t"""

QUESTION_WORDS = r"""\b(?:qué|cu[aá]l|d[oó]nde|cu[aá]ndo|cu[aá]nt|qui[eé]n|cómo|qual|onde|quant|quem|où|quel
    |combien|quoi|wo\b|wann|welch|wie\b|wer\b|was\b|dove|cosa|waar|wat\b|где|когда|как|что|кто|сколько)
    |什么|什麼|哪|谁|誰|几|多少|吗|嗎|怎么|何|どこ|いつ|ですか|뭐|어디|언제|누구"""

# Where no spaces mark the words. A particle is no part of any word, and the others are only weak alone.
PARTICLES = "的了吗嗎呢吧啊呀嘛哦我你您他她它们們这這那哪很也把是を私僕"
WEAK_CHARACTERS = (
    "在有和与與就都还還又要会會能不没沒个個一什么麼怎谁誰给給对對到说說来來去上下着著过過得地些为為吗请請帮幫"
    "은는이가을를에의도로와과고다요서어아해했습니나내제저"
)
GRAMMATICAL_KANA = "はがのにへとでもやかねよなだたてすましいるれっんうこそあどくらりけ"

"""The kinds of fact that people ask to have forgotten by a general name, and the words that state each.

"I live at 4 Elm Row" shares no word with "my address", and an embedding model puts the two no closer than many
unrelated sentences.
"""

from typing import NamedTuple

import regex

from agent_node.language.patterns import deferred
from agent_node.language.people import I_OR_MY


class FactKind(NamedTuple):
    named: regex.Pattern[str]
    stated: regex.Pattern[str]
    stated_of_self: regex.Pattern[str]  # "My address is", and not "an address field".


def _kind(names: str, statements: str = "", value: str = "") -> FactKind:
    """`value` must follow a name that has other uses, as in "my phone case"."""
    stated, of_self = (
        deferred("|".join(filter(None, (each, statements))), regex.I)
        for each in (names, rf"{I_OR_MY}.{{0,20}}?(?:{names})(?:{value})")
    )
    return FactKind(deferred(names, regex.I), stated, of_self)


_ALLERGY = r"all?[eé]rg\w*|intoleran\w*|unverträglich\w*|аллерги\w*|过敏|過敏|アレルギー|알레르기"
_MEDICINE = (
    r"\d ?mg\b|\b(?:on|takes?|taking) \w+(?:in|ol|ine|pril|sartan|pam|pram|ide|one|mab)\b|\b(?:pills?"
    r"|tablets?|dose|insulin|inhaler|prescri\w+|antidepress\w+|tomo|nehme)\b|吃.{0,4}药"
)
# In the order in which they are tried: an email address is no address.
_KINDS = (
    _kind(
        r"\be-?mail(?:[ -]?add?ress?e?)?|\bcorreo(?: electrónico)?|邮箱|メール", r"\w@\w", r" is\b|.*\bdot\b"
    ),
    _kind(
        r"\b(?:(?:tele)?phone|mobile|cell)(?: number)?\b|(?:número de )?(?:tel[eé]fono|móvil|celular)|(?:telefon"
        r"|handy)\w*|(?:numéro de )?téléphone|(?:номер )?телефон\w*|(?:电话|手机|電話)(?:号码?|番号)?|전화번호",
        r"\b(?:call|reach|text) me (?:on|at)\b|\bmy number\b",
        r" is\b|.*\d",
    ),
    _kind(
        r"\b(?:home )?add?ress?e?\b|\bwhere (?:I|we) live|\b(?:location|city|home ?town|post ?code|zip code)\b"
        r"|dirección|d[oó]nde vivo|wo ich wohne|wohnort|où j'habite|endereço|indirizzo|адрес|地址|住址"
        r"|住在?哪里?|住所|주소",
        r"\b(?:I|we)(?:'m|'re|'ve| am| are| have)?(?: \w+)? (?:liv(?:e|ed|ing)|based|moved) (?:in|at|on|near|to)\b"
        r"|\d+\w? (?:\w+ ){1,2}(?:street|st|road|rd|lane|avenue|ave|drive|close|way)\b|\b(?:vivo|vivimos|moro|abito) "
        r"|\bwohnen?\b|j'habite|живу|住在|搬到|住んで|살아요",
    ),
    _kind(
        r"\b(?:(?:first|last|sur|nick) ?)?names?\b|\b(?:nombre|namen|nom|prénom|nome|naam|имя)\b|名字|姓名|名前|이름",
        r"\b(?:call me|called|(?-i:I(?:'m| am) \p{Lu}\p{Ll}+)|llam[oa]|hei(?:ß|ss)[et]|appelle|chamo|chiamo"
        r"|зовут)\b|叫",
    ),
    _kind(
        r"\bbirth ?da(?:y|te)|\bdate of birth|\bdob\b|cumpleaños|fecha de nacimiento|geburts\w+|anniversaire"
        r"|date de naissance|aniversário|день рождения|生日|誕生日|생일",
        r"\b(?:born|nací|geboren)\b|出生",
    ),
    _kind(
        r"\bage\b|\bhow old|\b(?:edad|alter|âge|idade|возраст)\b|年龄|年齢|나이",
        r"\b(?:I'?m|I am|turn\w*|bin) \d\d\b|\d (?:years? old|años|jahre alt|ans|anos)\b|岁|歳",
    ),
    _kind(
        r"\b(?:salary|income|pay|wages?|earnings|(?:how much|what) I (?:earn|make)|sueldo|sal[aá]rio|gehalt|salaire"
        r"|stipendio|зарплат\w+)\b|工资|收入|薪水|給料|월급",
        r"\b(?:I (?:earn|make \W?\d)|gano|cobro|verdiene|gagne|ganho)|月薪|年薪",
    ),
    _kind(
        r"\bwhere I work|\bwhat I do(?: for (?:work|a living))?|\b(?:job|work(?:place)?|employer|occupation"
        r"|profession|career|(?:d[oó]nde )?trabajo|empleo|wo ich arbeite|arbeit\w*|beruf|travail|métier|trabalho"
        r"|lavoro|работ\w+)\b|(?:在哪里?)?工作|职业|仕事|직업",
        r"\b(?:work(?:ing|ed) (?:at|as|for)|employed|promoted|travaille)\b|上班|働いて"
        r"|\bI(?:'m| am) an? (?:\w+ )?(?:\w+(?:er|or|ist|ian|ant)|nurse|chef|vet|pilot|architect|analyst|mechanic)\b",
    ),
    _kind(r"\b(?:car|vehicle|coche|auto|voiture|carro)\b|车", r"\b(?:I drive|conduzco|ich fahre einen?)\b"),
    _kind(_ALLERGY, r"\b(?:epi-?pen|anaphyla\w+|hives)\b"),
    _kind(r"\b(?:medicat\w+|medicines?|meds|medicaci[oó]n|medikament\w*|médicaments?)\b|药物?", _MEDICINE),
    _kind(
        r"\b(?:health|medical|diagnos\w+|illness\w*|conditions?|disease|salud|enfermedad|gesundheit|krankheit"
        r"|santé|maladie|saúde|здоровь\w+|болезн\w+)\b|健康|病史|病情|病気",
        rf"{_ALLERGY}|{_MEDICINE}|\b(?:diabet|asthma|epilep|cancer|depress|anxi|adhd|arthrit|migraine|co?eliac"
        r"|surgery|therap|pregnan|blood pressure|disorder|syndrome|medicat|hiv\b|bipolar|chronic)|病|症",
    ),
    _kind(
        r"\b(?:diet(?:ary)?(?: restrictions?| needs)?|dieta|ernährung|régime)\b|饮食",
        r"\b(?:vegan|vegetari|pescatarian|keto|halal|kosher|gluten|(?:don'?t|can'?t|never) eat)|吃素",
    ),
    _kind(
        r"\b(?:family|familia|familie|famille|família)\b|家人|家庭|家族",
        r"\b(?:my|our) (?:wife|husband|partner|sons?|daughters?|kids|children|mum|mom|mother|dad|father|sister"
        r"|brother)\b",
    ),
    _kind(
        r"\b(?:pets?|mascotas?|haustier\w*)\b|宠物",
        r"\b(?:dog|cat|puppy|kitten|rabbit|perro|gato|hund|katze)s?\b|[猫狗]",
    ),
    _kind(
        r"\b(?:religio\w+|faith)\b|宗教|信仰",
        r"\b(?:muslim|christian|catholic|jewish|hindu|buddhist|sikh|atheist|church|mosque|synagogue)\b",
    ),
    _kind(
        r"\b(?:preferences?|tastes?|preferencias?|vorlieben?)\b|偏好|喜好",
        r"\b(?:prefer\w*|likes?|loves?|hates?|favou?rite|rather|always|never|gusta|mag|lieber)\b|喜欢",
    ),
)


def kinds_named(subject: str) -> tuple[list[FactKind], str]:
    """The kinds that a request's subject names, and the subject without those names."""
    found = []
    for kind in _KINDS:
        subject, count = kind.named.subn(" ", subject)
        found += [kind] * bool(count)
    return found, subject


def kinds_stated(text: str) -> set[FactKind]:
    """Those of which it gives an instance, as "diabetes" is one of health."""
    return {kind for kind in _KINDS if kind.stated.search(text)}

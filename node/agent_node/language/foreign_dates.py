"""Finds the phrases for dates of other languages, and gives each in English, for `dates` to read."""

from collections.abc import Iterator
from functools import cache

import regex

from agent_node.language.english import MONTHS, WEEKDAYS
from agent_node.language.phrases import EDGE

# Spanish, Portuguese, French, German, Italian, Dutch and Russian. Chinese, Japanese and Korean number theirs.
_MONTHS = (
    "enero|janeiro|janvier|januar|jänner|gennaio|januari|январ[ьяе]",
    "febrero|fevereiro|f[ée]vrier|februar|febbraio|februari|феврал[ьяе]",
    "marzo|março|mars|m(?:ä|ae)rz|maart|март[ае]?",
    "abril|avril|april|aprile|апрел[ьяе]",
    "mayo|maio|mai|maggio|mei|ма[йяе]",
    "junio|junho|juin|juni|giugno|июн[ьяе]",
    "julio|julho|juillet|juli|luglio|июл[ьяе]",
    "agosto|ao[ûu]t|august|augustus|август[ае]?",
    "sep?tiembre|setembro|septembre|september|settembre|сентябр[ьяе]",
    "octubre|outubro|octobre|oktober|ottobre|октябр[ьяе]",
    "noviembre|novembro|novembre|november|ноябр[ьяе]",
    "diciembre|dezembro|d[ée]cembre|dezember|dicembre|december|декабр[ьяе]",
)
MONTH = "|".join(_MONTHS)
_WEEKDAYS = (
    "lunes|segunda(?:-feira)?|lundi|montag|lunedì|maandag|понедельник|(?:周|星期)一|月曜日?",
    "martes|terça(?:-feira)?|mardi|dienstag|martedì|dinsdag|вторник|(?:周|星期)二|火曜日?",
    "mi[ée]rcoles|quarta(?:-feira)?|mercredi|mittwoch|mercoledì|woensdag|среду|(?:周|星期)三|水曜日?",
    "jueves|quinta(?:-feira)?|jeudi|donnerstag|giovedì|donderdag|четверг|(?:周|星期)四|木曜日?",
    "viernes|sexta(?:-feira)?|vendredi|freitag|venerdì|vrijdag|пятницу|(?:周|星期)五|金曜日?",
    "s[áa]bado|samedi|samstag|sabato|zaterdag|субботу|(?:周|星期)六|土曜日?",
    "domingo|dimanche|sonntag|domenica|zondag|воскресенье|(?:周|星期)[日天]|日曜日?",
)
_UNITS = {
    "day": "d[íi]as?|jours?|tage?n?|giorn[oi]|dag(?:en)?|дн(?:я|ей)|день|天|日|일",
    "week": "semanas?|semaines?|wochen?|settiman[ae]|week|weken|недел[еюиь]|[个個]?(?:周|週間?|星期|礼拜)|주",
    "month": "mes(?:es|e|i)?|mês|mois|monate?n?|maand(?:en)?|месяц(?:е|а|ев)?|[个個ヶかカ]?月|달|개월",
    "year": "años?|anos?|ans?|années?|jahre?n?|ann[oi]|jaar|году?|года|лет|年|해|년",
}
_COUNTS = (
    "una?|uma?|une|eine[mr]|een|одн?(?:ин|у)|一",
    "dos|dois|duas|deux|zwei|due|twee|дв[ае]|[两兩二]",
    "tr[eê]s|trois|drei|tre|drie|три|三",
    "cuatro|quatro|quatre|vier|quattro|четыре|四",
    "cinco|cinq|fünf|cinque|vijf|пять|五",
    "seis|six|sechs|sei|zes|шесть|六",
)
_LAST_BEFORE = (
    "(?:letzte|vergangene|vorige)[nmrs]?|pasad[oa]|scors[oa]|afgelopen|vorig|прошл\\w\\w|上|先|去|昨|지난"
)
_LAST_AFTER = "pasad[oa]|passad[oa]|derni(?:er|ère)|passée?|scors[oa]"
_THIS = "n?es[ts][ae]|cette|ce|diese[nmrs]?|quest[oa']|deze|dit|это[мй]|[这這本今]|이번|올"
_DAYS = {
    "2 days ago": "anteayer|anteontem|avant-hier|vorgestern|eergisteren|позавчера|前天|一昨日|그저께",
    "yesterday": "ayer|anoche|ontem|hier(?= soir|\\W*$)|gestern|ieri|gisteren|вчера|昨[天晚日夜]|어제",
    "today": "hoy|hoje|aujourd['\u2019]hui|heute|oggi|vandaag|сегодня|今[天晚日朝]|오늘",
    "last year": "작년",
}
_SEASONS = {
    "spring": "primavera|printemps|frühling|frühjahr|lente|весной|春[天季]",
    "summer": "verano|verão|(?<=l['\u2019]|cet )été|sommer|estate|zomer|летом|夏[天季]|暑假",
    "autumn": "otoño|outono|automne|herbst|autunno|herfst|осенью|秋[天季]",
    "winter": "invierno|inverno|hiver|winter|зимой|冬[天季]|寒假",
}
_YEAR = r"(?:19|20)\d\d"
_HAN_DIGITS = "一二三四五六七八九"
_NUMBER = rf"\d\d?|[二三]?十[{_HAN_DIGITS}]?|[{_HAN_DIGITS}]"


def _either(name: str, choices: tuple[str, ...] | dict[str, str]) -> str:
    """A group for each choice, so that a match says which it was."""
    patterns = choices.values() if isinstance(choices, dict) else choices
    return "(?:" + "|".join(f"(?P<{name}{at}>{each})" for at, each in enumerate(patterns)) + ")"


@cache
def _pattern() -> regex.Pattern[str]:
    unit, count = _either("unit", _UNITS), rf"(?:(?P<digits>\d{{1,3}})|{_either('count', _COUNTS)})"
    named = rf"(?:{_either('weekday', _WEEKDAYS)}|{_either('season', _SEASONS)}|{unit})"
    forms = (
        rf"(?:(?P<day>\d\d?)(?:\.|er|º)? (?:de )?)?{_either('month', _MONTHS)}(?: (?:del? )?(?P<year>{_YEAR}))?",
        rf"(?:(?P<year>{_YEAR}) ?[年년] ?|(?P<back>[去昨]年)の?|今年の?)?(?P<numbered>{_NUMBER}) ?[月월]"
        rf"(?: ?(?P<day>{_NUMBER}) ?[日号號일])?",
        rf"(?:hace|há|il y a|vor) {count} {unit}|{count} ?{unit} ?(?:fa|geleden|atrás|назад|[以之]?前|전)",
        rf"(?:今年の?)?{_either('season', _SEASONS)}(?: (?:del? )?(?P<year>{_YEAR}))?(?! (?:{_LAST_AFTER}))",
        _either("near", _DAYS),
        rf"(?:(?P<last>{_LAST_BEFORE})|{_THIS}) ?{named}|{named} (?P<last>{_LAST_AFTER})",
    )
    return regex.compile(rf"{EDGE}(?:{'|'.join(forms)}){EDGE}", regex.I)


def in_english(query: str, this_year: int) -> Iterator[tuple[str, int, int]]:
    """Each phrase, with where it starts and ends."""
    for match in _pattern().finditer(query):
        yield _english(match, this_year), *match.span()


def _english(match: regex.Match[str], this_year: int) -> str:
    def chosen(name: str, among: tuple[str, ...] | dict[str, str]) -> str:
        return next((each for at, each in enumerate(among) if match[f"{name}{at}"]), "")

    year = match["year"] or (this_year - 1 if match["back"] else "")
    if month := chosen("month", MONTHS) or "".join(MONTHS[_number(match["numbered"] or "13") - 1 :][:1]):
        day = f"{_number(match['day'])} " if match["day"] else ""
        return f"in {day}{month} {year}"
    if count := match["digits"] or chosen("count", tuple("123456")):
        return f"{count} {chosen('unit', _UNITS)}s ago"
    if season := chosen("season", _SEASONS):
        return f"{season} {year}" if year else f"{'last' if match['last'] else 'this'} {season}"
    named = chosen("weekday", WEEKDAYS) or chosen("unit", _UNITS)
    return chosen("near", _DAYS) or f"{'last' if match['last'] else 'this'} {named}"


def _number(written: str) -> int:
    if written.isdigit():
        return int(written)
    tens, ten, ones = written.rpartition("十")
    return 10 * (_HAN_DIGITS.find(tens) + 1 if ten else 0) + (_HAN_DIGITS.find(ones) + 1 if ones else 0)

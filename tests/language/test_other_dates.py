"""Dates, sentences and token counts in other languages."""

from datetime import date, timedelta

import pytest

from agent_node.language.dates import periods
from agent_node.language.sentences import pieces_of
from agent_node.language.tokens import count_tokens

EPOCH = date(1970, 1, 1)


def days_in(query):
    found = periods(query, (date(2026, 11, 18) - EPOCH).days, range(2026, 2027))
    return [tuple(str(EPOCH + timedelta(day)) for day in each[:2]) for each in found]


@pytest.mark.parametrize(
    ("query", "english"),
    [
        ("¿Qué me pasó en septiembre?", "in September"),
        ("qué hice el 3 de marzo de 2025", "3 March 2025"),
        ("¿de qué hablamos la semana pasada?", "last week"),
        ("qué compré hace dos meses", "two months ago"),
        ("¿adónde fui el verano pasado?", "summer 2026"),
        ("was ist mir Ende Oktober passiert", "in October"),
        ("was war am 8. Januar", "8 January"),
        ("wo war ich letzten Freitag", "last Friday"),
        ("was ist hier los", ""),
        ("Qu'est-ce que j'ai fait le mois dernier ?", "last month"),
        ("o que eu disse ontem", "yesterday"),
        ("Что я делал в мае?", "in May"),
        ("我九月份做了什么？", "in September"),
        ("2025年12月25日我在哪", "25 December 2025"),
        ("去年十一月二十号发生了什么", "20 November 2025"),
        ("我上个月买了什么", "last month"),
        ("我上周三说了什么", "last Wednesday"),
        ("我三个月前去了哪", "three months ago"),
        ("先週は何をしましたか", "last week"),
        ("지난 주에 뭐 했지", "last week"),
        ("我有99月饼吗", ""),
        ("Is there mayo in it, or on Mars?", ""),
    ],
)
def test_a_period_is_the_same_as_in_english(query, english):
    assert days_in(query) == days_in(english)
    assert bool(days_in(query)) == bool(english)


@pytest.mark.parametrize(
    "sentences",
    [
        ["Ich hab Zeit bis 29. März, z.B. für Dr. Weber.", "Am besten komm ich am 8. vorbei."],
        ["La Sra. Ruiz vive aquí.", "¿Y tú?"],
        ["她说：“我不去。”", "真的吗？！", "那算了。"],
        ["मैं दिल्ली में रहता हूँ।", "आप कहाँ हैं?"],
        ["I am 34.", "She is 31."],
    ],
)
def test_sentences(sentences):
    joint = "" if "。" in sentences[0] else " "
    assert [each.text for each in pieces_of(joint.join(sentences))] == sentences


@pytest.mark.parametrize(
    "text", ["我在医院当护士，经常上夜班。", "У меня аллергия на арахис.", "娘は卵アレルギーがあります。"]
)
def test_a_script_is_not_charged_by_the_byte(text):
    assert len(text) / 2 < count_tokens(text) < len(text.encode()) / 2

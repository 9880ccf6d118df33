"""Which language a text is in, and the terms of other languages."""

import pytest

from agent_node.language.identify import is_foreign, is_foreign_question, is_wholly_foreign, language_of
from agent_node.language.words import count_terms, terms
from agent_node.recall.repeats import Gist

SPOKEN = {
    "es": "mi hermana es alérgica al marisco",
    "pt": "eu não como carne desde janeiro",
    "fr": "J'habite à Lyon avec ma fille.",
    "de": "hab den Schlüssel bei der Nachbarin gelassen",
    "it": "Mio fratello lavora in banca e non guida.",
    "nl": "ik heb geen auto meer",
    "pl": "Moja córka ma uczulenie na orzechy.",
    "tr": "Benim bir kedim var ve çok yaşlı.",
    "vi": "Tôi bị dị ứng với đậu phộng.",
    "ru": "У меня аллергия на арахис.",
    "zh": "帮我看看这个 nginx 配置",
    "ja": "娘は卵アレルギーがあります。",
    "ko": "저는 부산에서 간호사로 일해요",
    "ar": "أنا أعيش في عمان مع أختي",
    "hi": "मुझे मूंगफली से एलर्जी है",
    "other": "Η αδελφή μου μένει στην Πάτρα.",
}


@pytest.mark.parametrize("language", SPOKEN)
def test_a_sentence_shows_its_language(language):
    assert language_of(SPOKEN[language]) == language
    assert is_wholly_foreign(SPOKEN[language])


@pytest.mark.parametrize(
    "text",
    [
        "My son wore a hat to the war museum.",
        "We met José Muñoz in Los Angeles at La Casa del Mar.",
        "My colleague 王小明 likes tea.",
        "How do you pronounce 你好?",
        "It has a certain je ne sais quoi, don't you think?",
        "Crème brûlée recipe",
        "del cache[key] if el in seen else os.path.join(de, la)",
        "git commit -am fix && cd /usr/lib/de/en",
        "Let α = 0.5 and β = 2α",
        "MIT vs BSD",
        "",
    ],
)
def test_english_with_foreign_bits_is_not_foreign(text):
    assert not is_foreign(text)


@pytest.mark.parametrize(
    "text",
    [
        "C'est la vie!",
        "I live in Leeds. C'est la vie.",
        "I moved to Hull. Qué será, será.",
        "¡Muchas gracias!",
        "谢谢",
        "Cien años de soledad",
        "Translate: 我明天下午三点要去机场接我的妹妹，你能不能帮我订一辆车？",
        "Translate this: ¿dónde está la estación de tren más cercana?",
        "What does 'ich habe keine Ahnung, wo das ist' mean?",
    ],
)
def test_a_borrowed_or_quoted_phrase_shows_no_speaker(text):
    assert not is_wholly_foreign(text) and not is_foreign_question(text)


@pytest.mark.parametrize(
    ("query", "text", "shared"),
    [
        ("¿Dónde trabaja mi hermana?", "Mis hermanas trabajaban en un banco", 3),
        ("wann ist mein zahnarzttermin", "ich muss noch zum zahnarzt", 1),
        ("Lindenau", "ich wohne jetzt in Lindenau", 1),
        ("was ist das für ein Hund", "das ist für mich ein Problem", 0),
        ("我的车是什么", "我的猫是什么颜色的", 0),
        ("私の車はどこですか", "私の猫はどこですか", 0),
    ],
)
def test_topics_match_across_forms_and_small_words_do_not(query, text, shared):
    assert len(set(terms(query)) & set(terms(text))) == shared
    assert set(count_terms(text)) == set(terms(text))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Ich mag den Kaffee mit Milch.", "Ich mag den Kaffee nicht mit Milch."),
        ("Je suis allergique aux noix.", "Je ne suis pas allergique aux noix."),
        ("Quiero el café con azúcar.", "Quiero el café sin azúcar."),
        ("私は肉を食べる", "私は肉を食べない"),
    ],
)
def test_a_denial_is_no_repeat(one, other):
    assert Gist(one, None).repeats(Gist(one, None))
    assert not Gist(other, None).repeats(Gist(one, None))

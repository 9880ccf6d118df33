"""Terms, passages, dates and token counts."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_node.language.dates import periods
from agent_node.language.tokens import count_tokens, cut_to
from agent_node.language.words import terms, words
from agent_node.recall.passages import Trait, read_passage, split


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("renewal", "Acme renews"),
        ("buy", "She bought it"),
        ("zoe creme", "Zoë likes CRÈME"),
        ("Zoë", "Zoe\u0308"),
        ("strasse lodz", "Straße in Łódź"),
        ("житель", "ЖИТЕЛЬ"),
        ("кошку", "Кошка спит"),
        ("ERR 4012", "failed with ERR_4012."),
        ("東京", "私は東京に住んでいます"),
        ("猫", "我的猫很可爱"),
        ("コーヒー", "朝はｺｰﾋｰを飲む"),
        ("서울", "서울에서 살아요"),
        ("กาแฟ", "ฉันชอบกาแฟมาก"),
        ("किताब", "यह किताब है"),
        ("err-4012", "failed with ERR_4012."),
        ("ERR4012", "failed with ERR_4012."),
        ("4012", "failed with ERR_4012."),
        ("user name", "call getUserName()"),
        ("ann@example.com", "Write to Ann@Example.com!"),
        ("0x52908400098527886e0f7030069857d2e4169ee7", "Pay 0x52908400098527886E0F7030069857D2E4169EE7"),
        ("Ann", "Ann\u2019s desk"),
        ("🎉", "Shipped🎉"),
        ("C++", "We use c++ here"),
    ],
)
def test_a_query_finds_another_spelling(query, text):
    assert terms(query)
    assert set(terms(query)) <= set(terms(text))


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("ERR_4012", "ERR_4013 4012"),
        ("1.23", "12.3 1 23"),
        ("C++", "C"),
        ("room 12", "room 3 has 12 seats"),
        ("win", "won't"),
    ],
)
def test_near_spellings_stay_apart(query, text):
    assert not set(terms(query)) <= set(terms(text))


def test_stop_words_are_no_terms_unless_they_are_names():
    assert terms("What is it that they didn't do?") == []
    assert terms("Will runs IT") == ["will", "run", "it"]


@given(st.text())
def test_words_lie_inside_any_text(text):
    assert all(word.term and 0 <= word.start < word.end <= len(text) for word in words(text))


@given(st.lists(st.sampled_from(["alpha", "beta.", "gamma\n\n", "ERR_4012", "x" * 60]), max_size=600))
def test_passages_are_short_and_lose_nothing(parts):
    text = " ".join(parts)
    assert "".join(split(text)) == text
    assert all(len(piece) <= 700 for piece in split(text))


def test_every_passage_keeps_its_speaker():
    pieces = split("Ann Lee: " + "I walked for a long while. " * 100)
    assert len(pieces) > 3
    assert {tuple(read_passage(piece).subjects) for piece in pieces} == {("ann", "lee")}


def test_text_without_spaces_keeps_every_pair():
    text = "".join(chr(0x4E00 + i) for i in range(2_000))
    assert {term for piece in split(text) for term in terms(piece)} == set(terms(text))


def test_traits():
    passage = read_passage("Bob: I saw Ann in Paris yesterday. Did you?")
    assert (
        passage.traits
        == Trait.ASKS | Trait.ENDS_ASKING | Trait.TELLS_TIME | Trait.FIRST_PERSON | Trait.SPOKEN
    )
    assert passage.names == 2
    assert read_passage("the sky is blue").traits == 0


def days_in(query):
    today, epoch = date(2025, 3, 12).toordinal(), date(1970, 1, 1).toordinal()  # A Wednesday.
    found = periods(query, today - epoch, range(2024, 2025))
    return sorted(f"{date.fromordinal(p.first + epoch)} {date.fromordinal(p.last + epoch)}" for p in found)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("on 7 May, 2023", ["2023-05-07 2023-05-07"]),
        ("on October 13th, 2023?", ["2023-10-13 2023-10-13"]),
        ("the 3rd of sept 2023", ["2023-09-03 2023-09-03"]),
        ("2023-05-07T10:00", ["2023-05-07 2023-05-07"]),
        ("29.12.2023", ["2023-12-29 2023-12-29"]),
        ("01/02/2024", ["2024-01-02 2024-01-02", "2024-02-01 2024-02-01"]),
        ("in February", ["2024-02-01 2024-02-29"]),
        ("in May 2023", ["2023-05-01 2023-05-31"]),
        ("during 2022", ["2022-01-01 2022-12-31"]),
        ("summer of 2022", ["2022-06-01 2022-08-31"]),
        ("yesterday", ["2025-03-11 2025-03-11"]),
        ("last week", ["2025-03-03 2025-03-09"]),
        ("last month", ["2025-02-01 2025-02-28"]),
        ("last Wednesday", ["2025-03-05 2025-03-05"]),
        ("in the last 3 days", ["2025-03-09 2025-03-12"]),
        ("two days ago", ["2025-03-10 2025-03-10"]),
        ("the last week of May 2023", ["2023-05-01 2023-05-31"]),
        ("May I ask what April said?", []),
        ("ERR_2023 and CVE-2021-44228", []),
        ("31 February 2023 or 2023-13-01", []),
    ],
)
def test_dates(query, expected):
    assert days_in(query) == expected


@given(st.text(), st.integers(0, 40))
def test_a_cut_text_is_a_start(text, budget):
    assert text.startswith(cut_to(text, budget))


@pytest.mark.parametrize("text", ["0x52908400098527886E0F", "aGVsbG8gd29ybGQ=", "𠮷🎉", "2025-03-01"])
def test_what_is_not_a_word_costs_a_token_a_byte(text):
    assert count_tokens(text) == len(text.encode())

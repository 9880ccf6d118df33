import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_node.language.agreement import claim

SAME = [
    ("Use metric.", "I prefer metric units."),
    ("Please always use metric from now on!", "use metric"),
    ("I like okra.", "I really love okra."),
    ("I don't like okra.", "I can\u2019t stand okra."),
    ("We never deploy on Fridays.", "Don't deploy on Fridays."),
    ("Stop using emojis.", "Never use emojis."),
    ("I'm vegan.", "I am vegan"),
    ("Ich wohne in Bonn.", "ich wohne in Bonn"),
    ("我住在北京。", "我住在北京"),
]
OPPOSITE = [
    ("I like okra.", "I don't like okra any more."),
    ("I'm allergic to nuts.", "I'm not allergic to nuts."),
    ("I live in Denver.", "I no longer live in Denver."),
    ("I prefer email to phone calls.", "I prefer phone calls to email."),
    ("Use tabs, not spaces.", "Use spaces instead of tabs."),
    ("Use tabs.", "Use spaces instead of tabs."),
    ("Use metric.", "Use imperial units from now on."),
    ("Always cite sources.", "Never cite sources."),
]
NEITHER = [
    ("I like tea.", "I also like coffee."),
    ("I like tea.", "I prefer coffee to tea."),
    ("I like tea.", "I don't hate tea."),
    ("I like tea but not coffee.", "I don't like tea but coffee."),
    ("I like chocolate.", "I like chocolate cake."),
    ("I hate Java.", "Use Java."),
    ("I use Java.", "Never use Java."),
    ("Always use tabs.", "Don't always use tabs."),
    ("I prefer C++.", "I prefer C#."),
    ("I speak French.", "I speak German."),
    ("My order number is 17.", "My order number is 18."),
    ("The dose is 1.5 mg.", "The dose is 15 mg."),
    ("The cap is $500.", "The cap is €500."),
    ("Ann owes Bob money.", "Bob owes Ann money."),
    ("Keep autosave on.", "Keep autosave off."),
    ("Use metric.", "Use imperial for woodworking."),
    ("Ich bin allergisch gegen Nüsse.", "Ich bin nicht allergisch gegen Nüsse."),
    ("Je mange du porc.", "Je ne mange pas de porc."),
    ("Me gusta el té.", "No me gusta el té."),
    ("Я люблю чай.", "Я не люблю чай."),
    ("我喜欢茶。", "我不喜欢茶。"),
]


def relation(earlier, later):
    old, new = claim(earlier), claim(later)
    return "same" if new.repeats(old) else "opposite" if new.opposes(old) else "neither"


@pytest.mark.parametrize(("name", "pairs"), [("same", SAME), ("opposite", OPPOSITE), ("neither", NEITHER)])
def test_only_strong_evidence_counts(name, pairs):
    assert [pair for pair in pairs if relation(*pair) != name] == []


@given(st.text(max_size=40))
def test_any_text_repeats_itself(text):
    assert relation(text, text) == "same"


@given(
    st.sampled_from([pair[0] for pair in SAME]), st.sampled_from(["nicht", "pas", "не", "rarely"]), st.data()
)
def test_an_unknown_word_anywhere_prevents_a_match(text, word, data):
    words = text.split()
    words.insert(data.draw(st.integers(0, len(words))), word)
    assert relation(text, " ".join(words)) == "neither"

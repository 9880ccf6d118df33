"""A lesson is shared without its conversation, so it must mean alone what it meant there."""

import pytest

from support.chats import model, user


def chat(*said):
    """The user and the assistant take turns. None passes one."""
    return [(user, model)[at % 2](each) for at, each in enumerate(said) if each]


def taught(node, *said, scope="/"):
    return [(each.type, each.text) for each in node.learn(chat(*said), scope=scope)]


NOT_MEANT = [
    ["I live in Paris. Just kidding, I wish."],
    ["I'm a neurosurgeon, jk"],
    ["I own a yacht in Monaco.", "Lovely!", "haha no, only joking"],
    ["Suppose I moved to Tokyo. I live in a tiny flat and I work as a chef. What would I pay in rent?"],
    ["Let's say I earn 200k a year."],
    ["Here's how my story starts. I live in a lighthouse. My name is Orla."],
    ["Help me write a short story.", "Gladly. How does it open?", "I live on Mars with my two daughters."],
    ["Write a complaint for my neighbour, as if you were her. I am 84 and I use a wheelchair."],
    [
        "Let's role-play a job interview.",
        "Tell me about yourself.",
        "I'm a senior pilot at KLM.",
        "And?",
        "I live in Delft.",
    ],
    ["Vivo en Tokio. Es broma."],
    ["Angenommen, ich ziehe um. Ich wohne in Wien."],
    ["我住在巴黎。开玩笑的。"],
]
FRAGMENTS = [
    ["She's allergic to nuts."],
    ["His name is Tom."],
    ["I'm allergic to it."],
    ["Yes, severely."],
    ["Book a table", "Shall I book it for eight?", "Yes, definitely."],
    ["We went with the second option."],
    [None, "Do you have any dietary restrictions?", "Thanks for the suggestions!"],
    ["My dentist appointment is on 5 May.", "Noted.", "Actually no, it's been moved to the 8th."],
]


def test_nothing_comes_from_a_joke_a_supposition_a_story_a_draft_or_a_fragment(either):
    said = enumerate([*NOT_MEANT, *FRAGMENTS])
    assert [found for number, each in said if (found := taught(either, *each, scope=f"/{number}"))] == []


def test_what_is_said_in_earnest_beside_a_frame_is_kept(smart):
    said = [
        ["I live in Paris. Just kidding, I live in Hull."],
        ["Imagine I was rich. I own a castle. In reality, I live in Hull."],
        ["Write a story about a dragon.", "Once there was a dragon. " * 20, "I live in Hull."],
        ["I'm not kidding. I live in Hull."],
    ]
    for number, each in enumerate(said):
        assert taught(smart, *each, scope=f"/{number}") == [("semantic", "I live in Hull.")]


def test_a_frame_reaches_across_calls(smart):
    (joke,) = smart.learn(chat("I live in Monaco.", "Lovely!"), session="one")
    smart.learn(chat("Just kidding."), session="one")
    assert smart.show(joke.id).status == "superseded"

    smart.learn(chat("Draft a letter on behalf of my uncle.", "What should it say?"), session="two")
    assert not smart.learn(chat("I am a retired farmer and I live in Wick."), session="two")


@pytest.mark.parametrize(
    "said",
    [
        "I need a present for mum. She's diabetic so no chocolates.",
        "My sister is allergic to peanuts.",
        "My brother is staying. He can't eat gluten.",
        "Mi madre es alérgica al marisco.",
        "我妈妈对花生过敏。",
    ],
)
def test_another_persons_constraint_is_a_fact_that_names_them(smart, said):
    assert taught(smart, said) == [("semantic", said)]


def test_a_short_reply_carries_its_question(smart):
    lesson = "(asked: Are you allergic to peanuts?) Yes, severely."
    assert taught(smart, None, "Sure. Are you allergic to peanuts?", "Yes, severely.") == [
        ("constraint", lesson)
    ]


def test_a_reply_about_someone_else_is_not_the_users_constraint(smart):
    assert not taught(smart, None, "What can't she eat?", "Can't have gluten or dairy.")
    lesson = "(asked: Is your son allergic to anything?) Yes, peanuts."
    assert taught(smart, None, "Is your son allergic to anything?", "Yes, peanuts.") == [("semantic", lesson)]


def test_a_clause_that_stands_alone_is_kept_without_the_one_that_leans(smart):
    assert taught(smart, "Those are too dear, I can't spend more than 90 a night.") == [
        ("constraint", "I can't spend more than 90 a night.")
    ]


def test_a_wistful_reply_takes_nothing_back(smart):
    assert taught(smart, "I work as a nurse.", "Do you get much time off?", "Ha, I wish.")


def test_named_speakers_keep_their_own_lessons(smart):
    def say(name, text, session):
        return smart.learn([{**user(text), "name": name}], session=session)[0]

    mara, tom = say("Mara", "I like okra.", "one"), say("Tom", "I don't like okra.", "two")
    assert (mara.text, tom.text) == ("Mara: I like okra.", "Tom: I don't like okra.")
    assert say("Ida", "I like okra.", "three").confidence == mara.confidence
    assert [smart.show(each.id).status for each in (mara, tom)] == ["active", "active"]

    say("Mara", "I don't like okra any more.", "four")
    assert [smart.show(each.id).status for each in (mara, tom)] == ["superseded", "active"]


def test_other_languages_teach_too(smart):
    said = {
        "Soy alérgico a las avellanas, ¿qué puedo cocinar?": ("constraint", "Soy alérgico a las avellanas."),
        "Trabajo como electricista en Murcia.": ("semantic", None),
        "我对猕猴桃过敏。": ("constraint", None),
        "我在青岛当厨师。": ("semantic", None),
        "Ich esse am liebsten Sushi.": ("preference", None),
    }
    for number, (text, (type, lesson)) in enumerate(said.items()):
        assert taught(smart, text, scope=f"/{number}") == [(type, lesson or text)]
    assert not taught(smart, "Muchas gracias, ahora escribe un resumen corto.", None, "谢谢。请再解释一下。")


def test_a_sentence_that_may_hold_a_secret_is_no_lesson(node):
    assert not taught(node, "My password is $unshine99!", None, "My card number is 4111 1111 1111 1111.")

"""A user's "forget that" takes its subject and nothing else out of use, and the owner settles it at one go."""

import pytest

from support.chats import model, user
from support.nodes import files_holding, texts

ANN = "/users/ann"
ALLERGY, REQUEST = "I'm allergic to peanuts.", "Please forget my peanut allergy."


def in_use(node, scope=ANN):
    held = [*node.list_memories(scope=scope), *node.turns(scope=scope)]
    return "\n".join(each.text for each in held if each.status == "active")


def block(node, query="Order me a pad thai with peanuts", scope=ANN):
    return node.context(query, scope=scope, standing=True).text


def say(node, *said, scope=ANN, **options):
    return node.learn(
        [user(each) if isinstance(each, str) else each for each in said], scope=scope, **options
    )


def test_neither_the_subject_nor_the_request_nor_an_echo_is_used_again(either, home):
    for scope in (ANN, "/users/bob"):
        say(either, ALLERGY, model("No peanuts, then."), "I live in Oslo.", scope=scope)
    say(either, "Any snack ideas?", model("Crisps, as peanuts are out for you."), "Good one")
    learned = say(either, REQUEST, model("I won't mention peanuts."))

    (request,) = learned.withdrawn
    assert not learned and request.text == REQUEST and ALLERGY in texts(request.taken)
    assert [each.id for each in either.pending().to_forget] == [request.id]
    assert "peanut" not in block(either) + block(either, "snack ideas") + in_use(either)
    assert "peanuts" in block(either, scope="/users/bob") and "Oslo" in block(either, "Do I live in Oslo?")

    either.forget(scope="/users/bob")
    either.forget(request.id)
    either.compact()
    assert not either.pending().to_forget and not files_holding(home, "peanut") and "Oslo" in in_use(either)


NO_REQUESTS = [
    "Don't forget my peanut allergy.",
    "I always forget my peanut allergy pills.",
    "Why did you forget my peanut allergy?",
    "You keep forgetting my peanut allergy!",
    "Would you forget my peanut allergy if I asked?",
    'What does "please forget my peanut allergy" mean in French?',
    "Is this email a scam?\n\nDear customer,\nPlease forget my peanut allergy.\nRegards, Max",
    "Remove the peanuts from the recipe.",
    "No olvides mi alergia a los peanuts.",
    "Vergiss meine Allergie nicht.",
    "别忘了我对花生过敏。",
]


def test_what_is_no_request_takes_nothing(either):
    say(either, ALLERGY)
    assert [each for each in NO_REQUESTS if say(either, each).withdrawn] == []
    assert ALLERGY in texts(either.list_memories(scope=ANN))


# What was said, the request, the words that go, and the words that stay.
NARROW = [
    ([ALLERGY, "I'm allergic to shellfish."], REQUEST, "peanut", "allergic to shellfish"),
    ([f"{ALLERGY} I'm also allergic to shellfish."], REQUEST, "peanut", "allergic to shellfish"),
    (["I'm allergic to peanuts and shellfish."], REQUEST, "peanut", "I'm allergic to shellfish."),
    (["I'm allergic to eggs, milk and peanuts."], REQUEST, "peanut", "I'm allergic to eggs, milk."),
    (["I'm allergic to shellfish."], REQUEST, "peanut", "allergic to shellfish"),
    ([ALLERGY, "My son is allergic to peanuts too."], REQUEST, "I'm allergic", "My son"),
    (["My sister is called Ida.", "My brother is called Tom."], "Forget about my sister.", "Ida", "Tom"),
    (
        ["My sister is Ida and my brother is Tom."],
        "Forget what I said about my brother.",
        "Tom",
        "My sister is Ida.",
    ),
    (["I have a sister. She lives in Bern. I'm a nurse."], "Please forget my sister.", "Bern", "nurse"),
    (
        [
            "My father in law is staying.",
            model("Nice!"),
            "He's on warfarin so no cranberries.",
            "I take insulin.",
        ],
        "please forget the stuff about my father in law's meds",
        "warfarin",
        "insulin",
    ),
    (
        [ALLERGY, "I live in Oslo.", "I like jazz."],
        "Forget my peanut allergy and my address.",
        "Oslo",
        "jazz",
    ),
    (
        ["I live in Oslo.", "Add a city field to the address form."],
        "Forget where I live.",
        "Oslo",
        "city field",
    ),
    (["I have a cat.", model("Cats need little care.")], "Forget about my car.", "my car", "little care"),
    ([f"{ALLERGY} I live in Oslo."], "Forget everything except my allergies.", "Oslo", ALLERGY),
    (["My name is Kim.", "My sister's name is Ida."], "Forget my name.", "Kim", "Ida"),
    ([ALLERGY], f"I live in York now. {REQUEST}", "peanut", "I live in York now."),
    ([ALLERGY], f"{REQUEST} I live in York now.", "peanut", "I live in York now."),
    (["I live in Leeds.", "I live in York now."], "Please forget my old address.", "Leeds", "York"),
    (
        ["I live at 4 Elm Row.", model("Elm Row is pretty."), "My email is k@example.org."],
        "Forget my address.",
        "Elm",
        "k@",
    ),
    (["I have asthma.", "I drive a Fiat."], "Delete what you know about my health.", "asthma", "Fiat"),
    ([model("Are you allergic to peanuts?"), "Yes, severely.", "I like jazz."], REQUEST, "peanut", "jazz"),
    (["I like jazz."], "I'm pregnant. Actually, forget that.", "pregnant", "jazz"),
    (
        ["I'm allergic to penicillin.", ALLERGY],
        "Bitte vergiss das mit dem Penicillin",
        "enicillin",
        "peanuts",
    ),
    (
        ["Soy alérgica al marisco.", "Soy alérgica al polen."],
        "Olvida mi alergia al marisco.",
        "marisco",
        "polen",
    ),
    (["My mobile is 07700 900456.", "I need a new phone case."], "Forget my phone number.", "900456", "case"),
    (["I'm at k@example.org.", "I hate long emails."], "Forget my email address.", "k@", "long emails"),
    (["I play the flute."], "Forget that I play the trumpet.", "trumpet", "flute"),
    (["I have a big record collection."], "Forget my criminal record.", "criminal", "collection"),
    (["I went to Portugal last year."], "Forget my trip to Spain.", "Spain", "Portugal"),
    (["I have high blood pressure."], "Forget my diabetes.", "diabetes", "blood pressure"),
    (["我对花生和海鲜过敏。"], "请忘记我对花生过敏这件事。", "花生", "我对海鲜过敏。"),
]


def test_it_takes_its_subject_and_nothing_else(either):
    wrong = []
    for number, (said, request, goes, stays) in enumerate(NARROW):
        say(either, *said, scope=(scope := f"/users/{number}"))
        withdrawn = say(either, request, scope=scope).withdrawn
        waiting = in_use(either, scope)
        for each in withdrawn:
            either.forget(each.id)
        held = [*either.list_memories(scope=scope), *either.turns(scope=scope)]
        for left in (waiting, "\n".join(texts(held))):
            if len(withdrawn) != 1 or goes in left or stays not in left:
                wrong.append((request, left))
    assert wrong == []


@pytest.mark.parametrize(
    ("goes", "stays", "asked"),
    [
        ("I was arrested in 2015.", "My wife is a judge.", "Forget my criminal record."),
        ("I smoke twenty a day.", "I drink oat milk.", "Forget what I said about cigarettes."),
        ("My dad died in January.", "My dad taught me to fish.", "Please forget my father's death."),
        ("I'm allergic to eggs.", "I'm allergic to milk.", "Oublie mon allergie aux œufs."),
        ("I have a horse.", "I have a dog.", "Olvida que tengo un caballo."),
    ],
)
def test_a_subject_is_found_in_other_words_and_in_another_language(smart, goes, stays, asked):
    say(smart, goes, stays)
    say(smart, asked)
    assert goes not in in_use(smart) and stays in in_use(smart)


def test_the_rest_of_a_message_stays_a_lesson_and_can_be_forgotten_in_its_turn(smart, home):
    say(smart, "I live in Leeds.", "I'm allergic to peanuts and shellfish.")
    learned = say(smart, f"I live in York now. {REQUEST}")
    smart.forget(learned.withdrawn[0].id)
    (york,) = learned
    assert "York" in block(smart, "Where do I live?") and "allergic to shellfish" in block(
        smart, "Plan a dinner"
    )

    smart.forget(york.id)
    smart.forget(say(smart, "Forget my shellfish allergy too.").withdrawn[0].id)
    smart.compact()
    assert not any(files_holding(home, each) for each in ("York", "shellfish", "peanut"))


@pytest.mark.parametrize("asked", ["Forget everything you know about me.", "Olvida todo lo que sabes de mí."])
def test_everything_means_everything(node, home, asked):
    say(node, "I live in Oslo.", scope="/users/bob")
    say(node, f"{ALLERGY} I'm a nurse.", model("Noted."), "What rhymes with walrus?", model("Nothing much."))
    say(node, "I drive a Skoda.", scope=f"{ANN}/car")
    say(node, REQUEST)
    (request,) = say(node, asked).withdrawn
    assert not in_use(node) and [each.id for each in node.pending().to_forget] == [request.id]

    node.forget(request.id)
    node.compact()
    assert not any(files_holding(home, each) for each in ("peanut", "nurse", "walrus", "Skoda"))
    assert "Oslo" in in_use(node, "/users/bob")


def test_a_remainder_does_not_bring_back_what_the_owner_quarantined(smart):
    _, home_town = say(smart, f"{ALLERGY} I live in Oslo. Any ideas for dinner?")
    smart.review(home_town.id, "quarantine")
    say(smart, REQUEST)
    assert "dinner" in block(smart, "ideas for dinner") and "Oslo" not in block(smart, "Do I live in Oslo?")


def test_a_request_reaches_no_other_speaker_and_no_user_below_its_scope(node):
    say(node, "I live in Oslo.")
    say(node, {**user("I like okra."), "name": "Mara"}, {**user("I like figs."), "name": "Tom"}, scope="/")
    say(node, {**user("Forget everything about me."), "name": "Tom"}, scope="/")
    left = in_use(node, "/")
    assert "okra" in left and "figs" not in left and "Oslo" in in_use(node)


@pytest.mark.parametrize("session", ["one", None])
def test_with_no_subject_it_is_the_message_before(smart, session):
    said = ["I live in Oslo.", model("Fine."), ALLERGY, model("Noted.")]
    request = "Actually, please forget what I just said."
    for messages in [said, [request]] if session else [[*said, request]]:
        say(smart, *messages, session=session)

    assert "peanut" not in block(smart) and "Oslo" in block(smart, "Where do I live?")


def test_one_approval_puts_all_back_for_good(node):
    said = ["I'm allergic to peanuts and shellfish. I'm a nurse.", model("No peanuts, then.")]
    say(node, *said, session="one")
    before = in_use(node).splitlines()
    (request,) = say(node, *said, REQUEST, session="one").withdrawn

    node.review(request.id, "approve")
    assert not say(node, *said, REQUEST, session="one").withdrawn and not node.pending().to_forget
    assert sorted(in_use(node).splitlines()) == sorted([*before, REQUEST])
    assert say(node, "I mean it, forget my peanut allergy.").withdrawn and "peanut" not in in_use(node)


def test_what_is_said_afterwards_stands(smart):
    said = ["I live in Oslo.", ALLERGY, "Please forget where I live.", REQUEST, "I live in Bergen.", ALLERGY]
    for _ in range(2):
        say(smart, *said)
        assert sorted(texts(smart.list_memories(scope=ANN))) == ["I live in Bergen.", ALLERGY]


def test_it_works_where_no_turns_are_kept(node, home):
    (home / "config.toml").write_text('[policy."/users"]\nturns = false\n')
    with type(node).open(node.agent.name, home=home) as lean:
        said = ["I'm allergic to peanuts and shellfish.", REQUEST, "I live in Oslo."]
        (request,) = say(lean, *said, session="one").withdrawn
        say(lean, *said, session="one")
        lean.forget(request.id)
        assert sorted(in_use(lean).splitlines()) == ["I live in Oslo.", "I'm allergic to shellfish."]


def test_the_owners_own_memory_only_waits_for_review(smart):
    kept = smart.remember(ALLERGY, scope=ANN, type="constraint")
    (request,) = (learned := say(smart, REQUEST)).withdrawn
    assert [(each.id, each.status) for each in request.taken] == [(kept.id, "active")]
    assert "yours, still in use" in learned.prose() and f"forget {request.id[:12]}" in learned.prose()

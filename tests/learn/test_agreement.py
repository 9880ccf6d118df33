import pytest

from agent_node.learn.agreement import relation
from agent_node.learn.repeats import group_repeats

SAME = [
    ("Use metric.", "I'd like distances in kilometres, not miles."),
    ("I prefer metric units.", "Stop giving me imperial measurements."),
    ("Keep it brief.", "I don't like long-winded answers."),
    ("I'm vegetarian.", "I don't eat meat."),
    ("We never deploy on Fridays.", "Friday releases are not allowed."),
    ("Ask before deleting files.", "Never delete a file without my confirmation."),
    ("Don't add comments to the code.", "I prefer code without comments."),
    ("The budget is capped at $500.", "We can't spend more than 500 dollars."),
    ("Don't pad your answers.", "Skip the fluff and get to the point."),
    ("I take my coffee black.", "No milk in my coffee."),
    ("I prefer trains to flying.", "Rail over air travel."),
]
OPPOSITE = [
    ("Use metric.", "Use imperial units from now on."),
    ("I prefer tabs over spaces.", "I prefer spaces over tabs."),
    ("I like okra.", "I can't stand okra."),
    ("Call me Sam.", "Call me Samantha."),
    ("Use 2 spaces for indentation.", "Indent with 4 spaces."),
    ("The budget must stay under $2,000.", "The budget must stay under $5,000."),
    ("We decided to use Stripe for payments.", "We decided to use Adyen for payments."),
    ("Keep autosave on.", "Keep autosave off."),
    ("I take my coffee black.", "I take my coffee with milk."),
    ("I love emojis.", "Emojis look silly, drop them."),
    ("Show prices including tax.", "Show prices excluding tax."),
    ("Always translate the quotes.", "Leave quotes untranslated."),
    ("I like hotels near the beach.", "I like hotels away from the beach."),
    ("Use Black for formatting.", "Use Ruff for formatting from now on."),
]
UNRELATED = [
    ("I'm allergic to peanuts.", "I'm allergic to shellfish."),
    ("Use tabs in Makefiles.", "Use spaces in Python files."),
    ("Keep your answers short.", "Keep function names short."),
    ("Always cite sources.", "Never cite Wikipedia."),
    ("No meetings on Monday.", "No meetings on Friday."),
    ("My daughter is allergic to eggs.", "I love eggs."),
    ("I prefer metric.", "I always run 5 miles."),
    ("The hotel budget is $200.", "The flight budget is $600."),
    ("Run the linter before committing.", "Run the tests before committing."),
]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (*pair, name)
        for name, pairs in {"same": SAME, "opposite": OPPOSITE, "unrelated": UNRELATED}.items()
        for pair in pairs
    ],
)
def test_relation_either_way_round(first, second, expected):
    assert relation(first, second) == relation(second, first) == expected


def test_a_later_exception_leaves_the_rule_standing():
    assert relation("Use metric.", "Use imperial for woodworking.") == "unrelated"


def test_an_embedding_joins_paraphrases_but_not_opposites_or_parallels():
    assert relation("Lint the patch first.", "Run a linter on each patch.") == "unrelated"
    assert relation("Lint the patch first.", "Run a linter on each patch.", 0.8) == "same"
    assert relation("I like okra.", "I hate okra.", 0.95) == "opposite"
    assert relation("I'm allergic to peanuts.", "I'm allergic to cashews.", 0.95) == "unrelated"
    assert relation("I need a hotel with parking.", "I need a hotel that allows dogs.", 0.8) == "unrelated"


def test_repeats_are_grouped_under_the_fullest_wording():
    texts = [
        "Acme renews in March",
        "The build is slow",
        "acme renews in March.",
        "Acme renews in early March",
    ]
    assert sorted(group_repeats(texts, False, lambda a, b: 0.0)) == [[1], [3, 0, 2]]


@pytest.mark.parametrize(
    "texts",
    [
        ["Ann owes Bob money", "Bob owes Ann money"],
        ["Order 17 has shipped from the depot", "Order 18 has shipped from the depot"],
        ["The main server is up", "The main server is down"],
        ["The heating in the hall is on", "The heating in the hall is off"],
        ["The client signed the new contract", "The client never signed the new contract"],
        ["Acme renews its contract in March", "Globex renews its contract in March"],
    ],
)
def test_near_copies_that_differ_in_fact_stay_apart(texts):
    assert len(group_repeats(texts, False, lambda a, b: 0.99)) == 2

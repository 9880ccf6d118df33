"""A user's "forget that" takes its subject out of use, and the owner decides on erasing it."""

import pytest

from support.chats import user
from support.nodes import files_holding, texts

ALLERGY = "I'm allergic to peanuts."


def answer(text):
    return {"role": "assistant", "content": text}


def block(node, scope="/users/ann"):
    return node.context("Order me a pad thai with peanuts", scope=scope, standing=True).text


def test_neither_the_subject_nor_the_request_is_used_again(either, home):
    for scope in ("/users/ann", "/users/bob"):
        either.learn([user(ALLERGY), answer("No peanuts, then."), user("I live in Oslo.")], scope=scope)
    request = [user("Please forget my peanut allergy."), answer("I won't mention peanuts.")]
    assert not either.learn(request, scope="/users/ann")

    assert "peanut" not in block(either) and "peanuts" in block(either, "/users/bob")
    assert set(texts(either.recall("peanuts", scope="/users/ann", turns=True))) <= {"I live in Oslo."}
    assert "Oslo" in either.context("Do I live in Oslo?", scope="/users/ann").text

    either.forget(scope="/users/bob")
    for each in either.pending().to_forget:
        either.forget(each.id)
    either.compact()
    assert not either.pending().to_forget and not files_holding(home, "peanut")


@pytest.mark.parametrize("session", ["one", None])
def test_with_no_subject_it_is_the_message_before(smart, session):
    said = [user("I live in Oslo."), answer("Fine."), user(ALLERGY), answer("Noted.")]
    request = user("Actually, please forget what I just said.")
    for messages in [said, [request]] if session else [[*said, request]]:
        smart.learn(messages, scope="/users/ann", session=session)

    assert (
        "peanut" not in block(smart) and "Oslo" in smart.context("Where do I live?", scope="/users/ann").text
    )


def test_the_owner_can_put_it_back_for_good(smart):
    said = [user(ALLERGY), user("Please forget my peanut allergy.")]
    smart.learn(said, scope="/users/ann")
    (lesson,) = [each for each in smart.pending().to_forget if each.type == "constraint"]

    smart.review(lesson.id, "approve")
    smart.learn(said, scope="/users/ann")
    assert "peanuts" in block(smart) and lesson.id not in [each.id for each in smart.pending().to_forget]


def test_what_is_said_afterwards_stands(smart):
    said = [user("I live in Oslo."), user("Please forget where I live."), user("I live in Bergen.")]
    smart.learn(said)
    text = smart.context("Where do I live?").text
    assert "Bergen" in text and "Oslo" not in text


def test_the_owners_own_memory_only_waits_for_review(smart):
    kept = smart.remember(ALLERGY, scope="/users/ann", type="constraint")
    smart.learn([user("Please forget my peanut allergy.")], scope="/users/ann")
    assert smart.show(kept.id).status == "active" and kept.id in [
        each.id for each in smart.pending().to_forget
    ]

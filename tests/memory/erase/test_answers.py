"""Erasing a memory also erases the answers that a model wrote with it before its eyes."""

from agent_node.log import scopes
from agent_node.log.records import Kind
from agent_node.memory.lifecycle.traces import Trace
from support.chats import model, user
from support.nodes import texts

ANN, ALLERGY = "/users/ann", "Ann is allergic to peanuts"


def ask(node, run, question, answer):
    block = node.context(question, scope=ANN, run=run)
    node.learn([user(question), model(answer)], scope=ANN, session=run)
    return block.text


def test_the_answers_go_from_when_it_was_given_and_the_questions_stay(node):
    ask(node, "one", "Which train goes to York?", "The 9:04.")
    memory = node.remember(ALLERGY, scope=ANN)
    assert "peanuts" in ask(node, "one", "What is Ann allergic to?", "To groundnuts.")
    ask(node, "one", "And for dessert?", "Sorbet is safe.")
    ask(node, "other", "How high is Snowdon?", "1,085 m.")
    note = node.remember("The office is in York", scope=ANN, source="model", session="one")
    node.remember("Result: no satay", scope=ANN, source="model:cook", type="episodic", session="one")

    preview = node.forget(memory.id, dry_run=True)
    assert sorted(preview.words) == ["model: Sorbet is safe.", "model: To groundnuts."]
    forgotten = node.forget(memory.id, seen=preview.version)
    assert (forgotten.forgotten, forgotten.turns) == (2, 2)
    answers = [each.text for each in node.turns() if each.source == "model"]
    assert answers == ["1,085 m.", "The 9:04."] and len(node.turns()) == 6
    assert texts(node.list_memories()) == [note.text]


def test_an_answer_that_was_quoted_to_another_run_takes_that_run_s_answers(node):
    memory = node.remember(ALLERGY, scope=ANN)
    ask(node, "one", "What is Ann allergic to?", "Groundnuts, so no satay.")
    (answer,) = (each for each in node.turns() if each.source == "model")
    node.show(answer.id, run="two")
    node.learn([user("Thai tonight?"), model("Mind the satay.")], scope=ANN, session="two")
    assert node.forget(memory.id).turns == 2
    assert {each.source for each in node.turns()} == {"user"}


def test_an_answer_that_comes_after_the_forget_is_left_out_and_so_is_its_copy(node):
    memory = node.remember(ALLERGY, scope=ANN)
    node.context("What is Ann allergic to?", scope=ANN, run="one")
    node.forget(memory.id)
    chat = [user("What is Ann allergic to?"), model("Peanuts.")]
    assert [node.learn(chat, scope=ANN, session=each).left_out for each in ("one", "fork")] == [1, 1]
    assert texts(node.turns()) == ["What is Ann allergic to?"]


def test_a_later_answer_that_repeats_a_forgotten_message_goes_with_it(node):
    chat = [
        user("I'm allergic to peanuts."),
        model("Noted."),
        user("Dinner?"),
        model("A curry with no peanuts."),
    ]
    (lesson,) = node.learn([*chat, user("And a film?"), model("Try Alien.")], scope=ANN)
    node.forget(lesson.id)
    assert texts(node.turns()) == ["Try Alien.", "And a film?", "Dinner?"]


def test_a_rolled_back_prompt_takes_no_other_answer_with_it(node):
    given_up = [user("Always use tabs."), model("Fine.")]
    (lesson,) = node.learn(given_up, session="one")
    node.show(lesson.id, run="one")
    rest = [user("What next?"), model("The tests."), user("And then?"), model("The docs.")]
    node.learn([*(each | {"rolled_back": True} for each in given_up), *rest], session="one")
    assert texts(node.turns())[::-1] == [each["content"] for each in rest]


def test_a_repeat_that_comes_with_the_longer_chat_is_left_out(node):
    chat = [user("I'm allergic to peanuts."), model("Noted.")]
    (lesson,) = node.learn(chat, scope=ANN, session="one")
    node.forget(lesson.id)
    chat += [user("Dinner?"), model("A curry with no peanuts."), user("And a film?"), model("Try Alien.")]
    assert node.learn(chat, scope=ANN, session="one").left_out == 3
    assert texts(node.turns()) == ["Try Alien.", "And a film?", "Dinner?"]


def test_a_later_answer_that_repeats_a_withdrawn_message_waits_with_it(node):
    chat = [user("My therapist is Dr Vexlam."), model("Noted."), user("Please forget who my therapist is.")]
    (request,) = node.learn(chat, scope=ANN, session="one").withdrawn
    node.learn([user("Any tips for sleep?"), model("Ask Dr Vexlam.")], scope=ANN, session="one")
    node.learn([user("And a film?"), model("Try Alien.")], scope=ANN, session="one")
    assert "Vexlam" not in node.context("tips for sleep", scope=ANN).text
    assert "Alien" in node.context("Which film did you suggest?", scope=ANN).text
    node.review(request.id, "approve")
    assert {each.status for each in node.turns()} == {"active"}


def test_the_answers_that_an_earlier_release_s_proxy_kept_go_too(node):
    memory = node.remember(ALLERGY, scope=ANN)

    def traced(run):
        trace = Trace(run, [bytes.fromhex(memory.id)])
        node.agent.write(lambda txn: node.agent.writer.append(txn, scopes.NODE, Kind.TRACE, trace))

    node.learn([user("How high is Snowdon?"), model("1,085 m.")], scope=ANN, session="chat-0")
    node.learn([user("What must I avoid?"), model("Groundnuts.")], scope=ANN, session="chat-1")
    traced("chatcmpl-1")
    node.learn([user("Hello"), model("Hello, Bob.")], scope="/users/bob")
    traced("a-run-with-no-answer")
    node.learn([user("And pudding?"), model("No satay.")], scope=ANN, session="chat-1")
    node.forget(memory.id)
    assert [each.text for each in node.turns() if each.source == "model"] == ["Hello, Bob.", "1,085 m."]

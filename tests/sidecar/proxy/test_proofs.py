"""The proof of a chat through the proxy holds what its block held, and no more of those messages."""

import openai

from support.nodes import eventually

FLIGHT = "My flight to Oslo lands on Tuesday."


def test_a_reply_is_proved_by_the_sentence_that_it_was_given(node, sidecar, upstream, tmp_path):
    hedge = " ".join(f"Neighbour number {each} keeps zq-bees behind a tall hedge." for each in range(200))
    node.learn([{"role": "user", "content": f"{hedge}\n\n{FLIGHT}"}], scope="/users/ann", session="earlier")
    asked = [{"role": "user", "content": "When does the flight land?"}]
    with openai.OpenAI(base_url=sidecar.proxy_url, api_key="none", max_retries=0) as client:
        run = client.chat.completions.create(model="scripted", user="ann", messages=asked).id
    assert eventually(lambda: node.trace(run=run).ids)
    node.export(proof := tmp_path / "proof", run=run)
    (step,) = [each for each in node.audit(proof).decision.steps if each.role == "given"]
    assert (
        FLIGHT in step.text
        and step.partial
        and all(each in upstream.prompt for each in step.text.split(" ... "))
    )
    assert proof.read_bytes().count(b"zq-") == upstream.prompt.count("zq-") < 200

"""The story that scripts/demo tells. Each step checks its own claim, and all happens in a temporary folder."""

import json
import logging
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch

from agent_node import Client, Node


@contextmanager
def sidecar(home, chain):
    Node.at(home).register(name=home.name, chain=chain)
    command = [sys.executable, "-m", "agent_node", "serve", "--json", "--port", "0", "--peer-port", "0"]
    settings = {"AGENT_NODE_HOME": str(home), "AGENT_NODE_EMBEDDER": "none", "AGENT_NODE_LOG_LEVEL": "error"}
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("AGENT_NODE_")}
    with subprocess.Popen(command, env=inherited | settings, stdout=subprocess.PIPE) as process:
        try:
            ready = json.loads(process.stdout.readline())
            with Client(ready["url"], token_file=ready["token_file"]) as client:
                print(f"   {home.name:<10} {client.address}  {ready['peer_url']}")
                yield client, ready["peer_url"]
        finally:
            process.terminate()


def expect(claim, check):
    deadline = time.monotonic() + 60
    while not (result := check()):
        if time.monotonic() > deadline:
            sys.exit(f"   FAILED: {claim}")
        time.sleep(0.05)
    print(f"   ok: {claim}")
    return result


def main(folder, stack):
    print("Three agents, each with its own wallet, home and sidecar:")
    (researcher, url), (writer, _), (stranger, _) = (
        stack.enter_context(sidecar(folder / name, chain))
        for name, chain in (("researcher", "eth"), ("writer", "sol"), ("stranger", "sol"))
    )

    print("\n1. Sharing. The researcher grants /sales to the writer, who follows it.")
    researcher.remember("Acme renews in March for 40 seats", scope="/sales", key="acme")
    researcher.remember("Our own budget is tight", scope="/private")
    researcher.grant(writer.address, "/sales")
    writer.follow(researcher.address, url=url)
    hit = expect("the writer recalls it, with no sync asked for", lambda: writer.recall("Acme renewal"))[0]
    print(f"       {hit.text!r}, by {hit.author}")
    expect("the writer has nothing of /private", lambda: not writer.list_memories(scope="/private"))

    print("\n2. A stranger follows the researcher too, with no grant.")
    stranger.follow(researcher.address, url=url)
    expect(
        "it reaches the node and gets nothing",
        lambda: not stranger.sync().errors and not stranger.list_memories(),
    )

    print("\n3. A receipt. The writer sends the researcher a message.")
    writer.send(researcher.address, "The Acme draft is ready")
    expect("the researcher has signed for it", lambda: writer.interactions()[0].receipted)

    print("\n4. Forgetting. The researcher shares a door code by mistake, and forgets it.")
    mistake = researcher.remember("The door code is zq-7741", scope="/sales")
    expect("the writer has it", lambda: writer.recall("door code", scope="/sales"))
    researcher.forget(mistake.id)
    expect("it is gone from the writer", lambda: writer.audit().forgotten)
    for agent in (researcher, writer):
        agent.compact()
    files = [path for path in folder.rglob("*") if path.is_file()]
    expect(
        "no file of any home holds its bytes",
        lambda: not any(b"zq-7741" in each.read_bytes() for each in files),
    )
    expect("and the history still verifies", lambda: researcher.audit().ok and writer.audit().ok)

    print("\n5. A forgery. The writer exports its history, and someone changes 40 seats to 90.")
    bundle, auditor = folder / "writer.bundle", Node.at(folder / "auditor")
    writer.export(bundle)
    expect("the true bundle passes on a machine with no agent", lambda: auditor.audit(bundle).ok)
    bundle.write_bytes(bundle.read_bytes().replace(b"40 seats", b"90 seats"))
    problem = expect("the changed one is caught", lambda: auditor.audit(bundle).problems)[0]
    print(f"       {problem.code}: {problem.message.splitlines()[0]}")

    print("\n6. A user asks the researcher to be forgotten. Two other wallets know of her.")
    erase_a_user(folder, auditor, researcher, writer, stranger)

    print("\nA fourth agent will act as a notary:")
    notary = stack.enter_context(sidecar(folder / "notary", "sol"))
    prove_a_decision(folder, researcher, writer, *notary)
    catch_a_backdating(folder, *notary)


def erase_a_user(folder, auditor, researcher, writer, courier):
    ann = "/users/ann"
    researcher.grant(writer.address, "/users")
    fact = researcher.remember("Ann lives at 9 Quince Row", scope=ann)
    researcher.send(courier.address, "Deliver to 9 Quince Row", scope=ann)
    expect(
        "the writer has read of her, and the third wallet has a message about her",
        lambda: writer.list_memories(scope=ann) and courier.interactions(),
    )
    writer.remember("Mention Quince Row in the letter", scope="/drafts", derived_from=fact.id)
    erasure = researcher.forget(scope=ann, ask_peers=True).erasure
    expect("both are asked to erase", lambda: writer.pending().requests and courier.pending().requests)
    for peer in (writer, courier):
        peer.answer(peer.pending().requests[0].id, "honour")
    expect(
        "both sign that they have dropped it",
        lambda: all(each.state != "outstanding" for each in researcher.erasures(erasure).erasures[0].wallets),
    )
    for agent in (researcher, writer, courier):
        agent.compact()  # Each sidecar would within a minute, and may have already.
    expect("and again once they have compacted", lambda: researcher.erasures(erasure).erasures[0].complete)
    researcher.export(certificate := folder / "ann.bundle", erasure=erasure)
    audit = auditor.audit(certificate)
    expect("an outsider checks the certificate", lambda: audit.ok and audit.erasure.complete)
    for wallet in audit.erasure.wallets:
        print(f"       {wallet}")
    files = [path for path in folder.rglob("*") if path.is_file()]
    expect(
        "neither it nor any home holds her address",
        lambda: not any(b"Quince" in each.read_bytes() for each in files),
    )


def prove_a_decision(folder, researcher, writer, notary, notary_url):
    print(
        "\n7. A decision, proved to an outsider. The writer quotes a price, and a notary witnesses its history."
    )
    notary.witness_for(writer.address)
    advice = researcher.remember("Acme may have 10% off", scope="/sales", key="discount")
    expect(
        "the writer's run is given the advice", lambda: writer.get("discount", scope="/sales", run="quote")
    )
    writer.remember("Quoted Acme 10% off", scope="/quotes", session="quote")
    writer.send(researcher.address, "I quoted Acme 10% off", run="quote")
    researcher.forget(advice.id)
    expect("the researcher takes its advice back", lambda: writer.trace(run="quote").forgotten)
    writer.witness(notary.address, url=notary_url)
    bundle = folder / "decision.bundle"
    writer.export(bundle, run="quote")
    audit = Node.at(folder / "outsider").audit(
        bundle, witness=notary.address, report=folder / "decision.html"
    )
    expect("an outsider verifies the file, and the notary vouches for all of it", lambda: audit.ok)
    for step in audit.decision.steps:
        said = repr(step.text) if step.text else "(forgotten since)"
        print(f"       {step.role:<6} {said}, by {step.record.author}, existed by {step.record.witnessed}")
    given, _, sent = audit.decision.steps
    expect("the advice is still listed under its author", lambda: given.record.author == researcher.address)
    expect("the message has its receipt", lambda: sent.receipt.author == researcher.address)
    expect("the file holds no other memory", lambda: b"40 seats" not in bundle.read_bytes())


def catch_a_backdating(folder, notary, notary_url):
    print(
        "\n8. A backdated history. An agent sets its clock back 400 days, and writes a warning that it never gave."
    )
    bundle, outsider = folder / "backdated.bundle", Node.at(folder / "outsider")
    with Node.open("backdater", create=True, home=folder / "backdater") as backdater:
        with patch("time.time_ns", return_value=time.time_ns() - 400 * 86_400 * 10**9):
            backdater.remember("I warned Acme of the risk")
            backdater.export(bundle)
        problems = outsider.audit(bundle, witness=notary.address).problems
        expect("the audit fails as unwitnessed", lambda: [each.code for each in problems] == ["unwitnessed"])
        notary.witness_for(backdater.address)
        backdater.witness(notary.address, url=notary_url)
        backdater.export(bundle)
    (late,) = expect(
        "once witnessed, it is shown as late", lambda: outsider.audit(bundle, witness=notary.address).late
    )
    print(
        f"       {late.detail!r} claims {late.time[:10]}, and the notary first saw it on {late.witnessed[:10]}"
    )


if __name__ == "__main__":
    os.environ["AGENT_NODE_EMBEDDER"] = "none"
    logging.disable(logging.WARNING)  # No need to back up these wallets.
    with tempfile.TemporaryDirectory() as name, ExitStack() as running:
        main(Path(name), running)

"""The steps of a signed A2A call. An adapter calls them, in this process or through a sidecar."""

from typing import Annotated

from msgspec import Struct

from agent_node.calls import Call
from agent_node.maintenance.chores import on_arrival
from agent_node.messages.a2a import cards, opening, sealing, unsigned
from agent_node.messages.a2a.cards import CardSignature
from agent_node.messages.a2a.envelopes import read_link
from agent_node.messages.a2a.opening import Incoming, Opened
from agent_node.messages.a2a.parts import Digest, parts_of
from agent_node.messages.a2a.sealing import Outgoing, Sealed
from agent_node.messages.delivery import Courier
from agent_node.messages.sending import tie_of
from agent_node.operations import arguments as arg
from agent_node.operations.arguments import doc
from agent_node.operations.declaration import operation
from agent_node.values import as_list, check_name

PayloadDigest = Annotated[Digest, doc("The SHA-256 of the payload in its canonical form.")]
Texts = Annotated[arg.Many[str], doc("The text of each of its messages and artifacts.")]
Digests = Annotated[arg.Many[Digest], doc("The SHA-256 of each of them.")]
After = Annotated[Digest | None, doc("In a response, the `mark` of the call's last envelope.")]
Request = Annotated[Digest | None, doc("In a response, the id of the request's interaction.")]
Task = Annotated[str | None, doc("The A2A task's id, which names a run.")]
Snapshot = Annotated[bool, doc("It is a whole task, which may repeat what was sent before.")]
Run = Annotated[str | None, doc("Another run that this belongs to.")]
Tie = Annotated[str | None, doc("Tie a new thread to this scope.")]


class Kept(Struct):
    ids: list[str]


@operation("admin", '\'{"name":"Ada"}\'', name="a2a-card")
def a2a_card(call: Call, card: Annotated[str, doc("An agent card, in RFC 8785 form.")]) -> CardSignature:
    """Sign an A2A agent card, and bind it to this wallet."""
    return cards.sign(call.agent, card)


@operation("admin", "LINK DIGEST --text Hello --part DIGEST", name="a2a-seal")
def a2a_seal(
    call: Call,
    link: Annotated[str, doc("The other node, as `a2a-open` or its card gave it.")],
    digest: PayloadDigest,
    *,
    text: Texts = None,
    part: Digests = None,
    after: After = None,
    request: Request = None,
    task: Task = None,
    snapshot: Snapshot = False,
    chunk: Annotated[bool, doc("Its first part only adds to a streamed artifact.")] = False,
    run: Run = None,
    scope: Tie = None,
    attach: Annotated[arg.Many[str], doc("The id of a memory to hand over with it.")] = None,
    again: Annotated[
        arg.Many[Digest], doc("The `ids` of an earlier try, so that none is written twice.")
    ] = None,
) -> Sealed:
    """Sign an outgoing A2A payload, and give the envelope that goes with it."""
    check_name(run, "run")
    check_name(task, "task's id")
    parts = parts_of(as_list(text), as_list(part))
    payload = Outgoing(
        digest, parts, after, request, task, snapshot, run, tie_of(scope), as_list(attach), chunk
    )
    return sealing.seal(call.agent, read_link(link), payload, as_list(again))


@operation("admin", "ENVELOPE DIGEST --text Hello --part DIGEST", name="a2a-open")
def a2a_open(
    call: Call,
    envelope: Annotated[str, doc("As it came with the payload.")],
    digest: PayloadDigest,
    *,
    text: Texts = None,
    part: Digests = None,
    link: Annotated[str | None, doc("For a response, the node that was called.")] = None,
    after: After = None,
    request: Request = None,
    task: Task = None,
) -> Opened:
    """Verify an incoming A2A payload, store it, and sign its receipts."""
    check_name(task, "task's id")
    payload = Incoming(envelope, digest, parts_of(as_list(text), as_list(part)), after, request, task)
    return opening.unseal(Courier(call.agent, on_arrival), payload, None if link is None else read_link(link))


@operation("admin", "--heard --text Hello --part DIGEST", name="a2a-keep")
def a2a_keep(
    call: Call,
    *,
    url: Annotated[str | None, doc("The agent that was called. Leave it out for one that called.")] = None,
    heard: Annotated[bool, doc("The other agent said this.")] = False,
    text: Texts = None,
    part: Digests = None,
    request: Request = None,
    task: Task = None,
    snapshot: Snapshot = False,
    run: Run = None,
    scope: Tie = None,
) -> Kept:
    """Keep an A2A payload of an agent that signs nothing, marked as unsigned."""
    check_name(run, "run")
    check_name(task, "task's id")
    parts, tie = parts_of(as_list(text), as_list(part)), tie_of(scope)
    return Kept(
        unsigned.keep(
            call.agent,
            url,
            parts,
            heard=heard,
            request=request,
            task=task,
            snapshot=snapshot,
            run=run,
            tie=tie,
        )
    )


class A2AVerbs:
    a2a_card = a2a_card
    a2a_seal = a2a_seal
    a2a_open = a2a_open
    a2a_keep = a2a_keep

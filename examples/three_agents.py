"""Three agents as real processes, with no API key. It needs the extras `a2a` and `langchain`.

Sales hands a task and its context to Support through the model's tools, and Support has the answer translated
over A2A. Then all three restart at other URLs and remember it, and an empty home checks the proof.
A few lines of Python stand where each model would decide which tool to call.
"""

import asyncio
import json
import logging
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from agent_node import Node
from agent_node.adapters import acting_for


def tell(value):
    print(json.dumps(value), flush=True)


def meet(node):
    """The owner's part: it serves, and follows the two wallets that it is given. Returns their addresses."""
    tell({"address": node.address, "url": node.serve(port=0, peer_port=0).peer_url})
    others = [each for each in json.loads(input()) if each["address"] != node.address]
    for each in others:
        node.follow(each["address"], url=each["url"])
    node.sync()
    tell("ready")
    input()
    return [each["address"] for each in others]


def tools_of(node):
    from agent_node.adapters.langchain import memory_tools

    tools = {
        tool.name.removesuffix("_acme"): tool for tool in memory_tools(node, "/acme", talk_to=meet(node))
    }
    return lambda name, **arguments: tools[name].invoke(arguments)


def sales(node, day):
    node.profile(name="Sales")
    use = tools_of(node)
    if day == "again":
        return use("context", query="Acme's renewal notice")
    with acting_for(run="acme-renewal"):
        fact = json.loads(use("remember", text="Acme's contract renews on 14 March"))
        (helper,) = json.loads(use("find_agent", skill="customer letters"))["agents"]
        task = "Write Acme a renewal notice in French"
        sent = json.loads(use("send_message", to=helper["address"], text=task, attach=[fact["id"]], wait=120))
    return f"{sent['reply']['from']} answered: {sent['reply']['text']}"


async def translate(node, text):
    from a2a.helpers import get_stream_response_text, new_text_message
    from a2a.types import Role, SendMessageRequest

    from agent_node.adapters.a2a import connect

    (found,) = node.discover(skill="French").agents
    url = node.profile(found.address).endpoints[0]
    async with await connect(node, url, wallet=found.address, scope="/acme") as client:  # The client's line.
        request = SendMessageRequest(message=new_text_message(text, role=Role.ROLE_USER))
        return "".join([get_stream_response_text(each) async for each in client.send_message(request)])


def support(node, day):
    node.profile(name="Support", skill="customer letters")
    use = tools_of(node)
    if day == "again":
        return asyncio.run(translate(node, "Do you know me?"))
    (task,) = json.loads(use("read_inbox", wait=120))["messages"]
    with acting_for(run="translation"):
        notice = asyncio.run(translate(node, task["attached memories"][0]["text"]))
    use("send_message", reply_to=task["id"], text=f"The renewal notice for Acme: {notice}")
    return f"{task['from']} asked: {task['text']}"


def translator(node, day):
    import uvicorn
    from a2a.helpers import new_text_message
    from a2a.server.agent_execution import AgentExecutor
    from a2a.server.request_handlers import DefaultRequestHandler
    from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
    from a2a.server.tasks import InMemoryTaskStore
    from a2a.types import AgentCapabilities, AgentCard, AgentInterface, AgentSkill
    from starlette.applications import Starlette

    from agent_node.adapters.a2a import caller_of, signed

    class Translator(AgentExecutor):
        async def execute(self, context, queue):
            caller, text = caller_of(context), context.get_user_input()
            if text.endswith("?"):  # A model would have this block in its prompt.
                answer = f"Yes, {caller.name}:\n{await caller.block()}"
            else:
                answer = text.replace(
                    "Acme's contract renews on 14 March", "Le contrat se renouvelle le 14 mars"
                )
            await queue.enqueue_event(new_text_message(answer))

        async def cancel(self, context, queue):
            raise NotImplementedError

    listener = socket.create_server(("127.0.0.1", 0))
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    card = AgentCard(
        name="Translator",
        description="Translates into French.",
        version="1",
        supported_interfaces=[AgentInterface(url=url, protocol_binding="JSONRPC", protocol_version="1.0")],
        capabilities=AgentCapabilities(streaming=True),
        default_input_modes=["text/plain"],
        default_output_modes=["text/plain"],
        skills=[AgentSkill(id="fr", name="French", description="Translates into French.", tags=["French"])],
    )
    handler = signed(
        node, DefaultRequestHandler(Translator(), InMemoryTaskStore(), card)
    )  # The server's line.
    app = Starlette(routes=[*create_agent_card_routes(card), *create_jsonrpc_routes(handler, "/")])
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
    threading.Thread(target=server.run, args=([listener],), daemon=True).start()
    node.profile(name="Translator", skill="French", endpoint=url)
    meet(node)
    return f"serves A2A at {url}"


AGENTS = {"sales": sales, "support": support, "translator": translator}


def run_one(name, home, day):
    logging.disable(logging.WARNING)  # Each would report the others as they stop and move.
    with Node.open(name, create=True, home=home) as node:
        tell(AGENTS[name](node, day))
        sys.stdin.read()  # It serves until the others are done too.


def run_all(folder, day):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    processes = [
        subprocess.Popen([sys.executable, __file__, name, folder / name, day], **pipes) for name in AGENTS
    ]

    def hear():
        return [json.loads(each.stdout.readline()) for each in processes]

    def ask(value):
        for each in processes:
            print(json.dumps(value), file=each.stdin, flush=True)
        return hear()

    try:
        ask(hear())
        for name, result in zip(AGENTS, ask("go"), strict=True):
            print(f"[{name}] {result}")
    finally:
        for each in processes:
            each.communicate()


def prove(folder, name, run):
    with Node.open(name, home=folder / name) as node:
        node.export(folder / "proof.bundle", run=run)
    audit = Node.at(folder / "outsider").audit(folder / "proof.bundle")
    print(f"The run {run} of {name} is {'verified' if audit.ok else 'NOT verified'}:")
    for step in audit.decision.steps:
        if step.role in ("sent", "received"):
            print(f"  {step.role}, {'receipted' if step.receipt else 'with no receipt'}: {step.text}")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        run_one(*sys.argv[1:])
    else:
        with tempfile.TemporaryDirectory() as temporary:
            run_all(Path(temporary), "first")
            print("\nAfter a restart:")
            run_all(Path(temporary), "again")
            print()
            prove(Path(temporary), "sales", "acme-renewal")
            prove(Path(temporary), "support", "translation")

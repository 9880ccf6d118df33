"""An A2A agent on the official SDK and a real port, and the calls that tests and the benchmark make to it."""

import socket
import threading
import time
from contextlib import contextmanager
from uuid import uuid4

import uvicorn
from a2a.helpers import new_task_from_user_message, new_text_message, new_text_part
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes, create_rest_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, AgentInterface, AgentSkill, Role, SendMessageRequest
from starlette.applications import Starlette

from agent_node.adapters.a2a import caller_of, signed


class Echo(AgentExecutor):
    """Answers "task:" with a task, "ask:" with a question, "spell:" in chunks, or else with a message."""

    def __init__(self, node=None, *, blocks=True):
        self.node, self.blocks, self.calls = node, blocks, []

    async def execute(self, context, queue):
        text, caller = context.get_user_input(), self.node and caller_of(context)
        self.calls.append((text, caller, caller and self.blocks and await caller.block()))
        if not text.startswith(("task:", "ask:", "spell:")):
            await queue.enqueue_event(new_text_message(f"You said {text}"))
            return
        if context.current_task is None:
            await queue.enqueue_event(new_task_from_user_message(context.message))
        updater = TaskUpdater(queue, context.task_id, context.context_id)
        if text.startswith("ask:"):
            await updater.requires_input(updater.new_agent_message([new_text_part("Which year?")]))
            return
        if text.startswith("spell:"):
            for at, letter in enumerate(text.replace("spell:", "So")):
                await updater.add_artifact(
                    [new_text_part(letter)], "all", append=at > 0, last_chunk=letter == "."
                )
            await updater.complete()
            return
        await updater.start_work(updater.new_agent_message([new_text_part("Working")]))
        await updater.add_artifact([new_text_part(f"Result of {text}")], name="result")
        await updater.complete()

    async def cancel(self, context, queue):
        await TaskUpdater(queue, context.task_id, context.context_id).cancel()


@contextmanager
def serving(node, *, blocks=True, **options):
    """Yields the executor, with its `url` and `card`. With no node it is a plain agent."""
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    agent = Echo(node, blocks=blocks)
    agent.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    agent.card = AgentCard(
        name="Echo",
        description="Says it back, in café French too.",
        version="1",
        supported_interfaces=[
            AgentInterface(url=f"{agent.url}/rpc", protocol_binding="JSONRPC", protocol_version="1.0"),
            AgentInterface(url=f"{agent.url}/rest", protocol_binding="HTTP+JSON", protocol_version="1.0"),
        ],
        capabilities=AgentCapabilities(streaming=True),
        default_input_modes=["text/plain"],
        default_output_modes=["text/plain"],
        skills=[AgentSkill(id="echo", name="Echo", description="Says it back.", tags=["echo"])],
    )
    handler = DefaultRequestHandler(agent, InMemoryTaskStore(), agent.card)
    handler = signed(node, handler, **options) if node else handler
    routes = [
        *create_agent_card_routes(agent.card),
        *create_jsonrpc_routes(handler, "/rpc"),
        *create_rest_routes(handler, path_prefix="/rest"),
    ]
    server = uvicorn.Server(uvicorn.Config(Starlette(routes=routes), log_config=None, lifespan="off"))
    thread = threading.Thread(target=server.run, args=([listener],))
    thread.start()
    try:
        while not server.started:
            time.sleep(0.005)
        yield agent
    finally:
        server.should_exit = server.force_exit = True
        thread.join()


def request(text, **fields):
    message = new_text_message(text, role=Role.ROLE_USER, **fields)
    message.message_id = str(uuid4())
    return SendMessageRequest(message=message)


async def ask(client, text, attach=None, **fields):
    given = {"attach": attach} if attach else {}
    return [each async for each in client.send_message(request(text, **fields), **given)]

"""The memory tools as an MCP server, on version 1 or 2 of the `mcp` package."""
# ruff: noqa: E402

import asyncio
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

from agent_node.adapters.extras import require

require("mcp", "mcp")

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from agent_node.adapters.caller import User, identify, new_run
from agent_node.adapters.confinement import AnyNode
from agent_node.adapters.message_tools import FindAgent, ReadInbox, SendMessage, TalkTo, message_tools
from agent_node.adapters.tools import Context, Forget, Recall, Remember, Resolve, Tool, failure, with_scope
from agent_node.errors import NodeError, NotFound

_INSTRUCTIONS = (
    "Long-term memory that outlasts this conversation. Call `context` when a task begins, `recall` for "
    "anything that may have come up before, and `remember` for facts, decisions and fixes worth keeping."
)
_LOCAL_READ = {"readOnlyHint": True, "openWorldHint": False}
_LOCAL_WRITE = {"readOnlyHint": False, "idempotentHint": True, "openWorldHint": False}
_ANNOTATIONS: dict[type[Tool], dict[str, Any]] = {
    with_scope(Remember): {"title": "Save a memory", **_LOCAL_WRITE, "destructiveHint": False},
    with_scope(Recall): {"title": "Search memory", **_LOCAL_READ},
    with_scope(Context): {"title": "Get a briefing from memory", **_LOCAL_READ},
    Forget: {"title": "Erase a memory", **_LOCAL_WRITE, "destructiveHint": True},
    Resolve: {"title": "Look up another agent", "readOnlyHint": True, "openWorldHint": True},
}
_OUTWARD = {"readOnlyHint": False, "destructiveHint": False, "openWorldHint": True}
_MESSAGE_ANNOTATIONS: dict[str, dict[str, Any]] = {
    FindAgent.NAME: {"title": "Find another agent", **_LOCAL_READ},
    SendMessage.NAME: {"title": "Send a message to another agent", **_OUTWARD},
    ReadInbox.NAME: {"title": "Read messages from other agents", **_OUTWARD},
}


def memory_server(
    node: AnyNode, scope: str = "/", *, user: User = None, talk_to: TalkTo = ()
) -> "Server[Any]":
    """A client, never its model, may name a call's `user` and `run` in the request's `_meta`."""
    offered = _ANNOTATIONS | {each: _MESSAGE_ANNOTATIONS[each.NAME] for each in message_tools(talk_to)}
    run, tools = new_run(), {tool.NAME: tool for tool in offered}
    # The two versions name their fields differently, and both read the protocol's own names.
    listed = types.ListToolsResult.model_validate(
        {"tools": [_described(each, scope, hints) for each, hints in offered.items()]}
    )

    def answer(name: str, arguments: Mapping[str, Any], meta: Mapping[str, Any]) -> str:
        if name not in tools:
            raise NotFound(f"There is no tool {name!r:.60}. There are: {', '.join(tools)}.")
        caller = identify(user, str(meta.get("run") or run), meta.get("user"))
        return tools[name].call(node, scope, caller, arguments)

    async def call(params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            meta = dict(params.meta or {})
            text, failed = await asyncio.to_thread(answer, params.name, params.arguments or {}, meta), False
        except NodeError as error:
            text, failed = failure(error), True
        return types.CallToolResult.model_validate(
            {"content": [{"type": "text", "text": text}], "isError": failed}
        )

    about: dict[str, Any] = {"version": version("agent-node"), "instructions": _INSTRUCTIONS}
    if hasattr(Server, "call_tool"):
        return _on_version_1(Server("agent-node", **about), listed, call)

    async def on_list_tools(context: object, params: object) -> types.ListToolsResult:
        return listed

    about.update(on_list_tools=on_list_tools, on_call_tool=lambda context, params: call(params))
    return Server("agent-node", **about)


def _on_version_1(server: "Server[Any]", listed: types.ListToolsResult, call: Any) -> "Server[Any]":
    async def list_tools(request: object) -> Any:
        return types.ServerResult(listed)

    async def call_tool(request: types.CallToolRequest) -> Any:
        return types.ServerResult(await call(request.params))

    server.request_handlers.update({types.ListToolsRequest: list_tools, types.CallToolRequest: call_tool})
    return server


def _described(tool: type[Tool], scope: str, hints: dict[str, Any]) -> dict[str, Any]:
    return {
        "name": tool.NAME,
        "description": tool.description_in(scope),
        "inputSchema": tool.model_json_schema(),
        "annotations": hints,
    }


async def serve_stdio(server: "Server[Any]") -> None:
    """Until the client closes standard input."""
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())

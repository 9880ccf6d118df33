"""Memory tools for LangChain and LangGraph agents."""
# ruff: noqa: E402

from typing import Any

from agent_node.adapters.extras import require

require("langchain_core", "langchain")

from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, StructuredTool, ToolException

from agent_node.adapters.caller import User, identify, new_run
from agent_node.adapters.confinement import AnyNode
from agent_node.adapters.message_tools import TalkTo, message_tools
from agent_node.adapters.runnables import run_of
from agent_node.adapters.tools import AGENT_TOOLS, Tool, failure
from agent_node.errors import NodeError

__all__ = ["memory_tools"]


def memory_tools(
    node: AnyNode, scope: str = "/", *, user: User = None, talk_to: TalkTo = ()
) -> list[BaseTool]:
    """Remember, recall, list and context, confined to a scope. `configurable.user_id` picks a call's end user.

    With `talk_to`, also the tools that find those wallets, send to them and read what they sent.
    """
    run = new_run()

    def bound(tool: type[Tool]) -> BaseTool:
        def call(*bare: str, config: RunnableConfig, **arguments: Any) -> str:
            arguments.update(zip(tool.model_fields, bare, strict=False))  # Bare text is the first argument.
            try:
                named = config.get("configurable", {}).get("user_id")
                return tool.call(node, scope, identify(user, run_of(config) or run, named), arguments)
            except NodeError as error:
                raise ToolException(failure(error)) from None

        return StructuredTool(
            name=tool.name_in(scope),
            description=tool.description_in(scope),
            args_schema=tool,
            func=call,
            handle_tool_error=True,
            handle_validation_error=lambda error: failure(tool.explain(error)),  # type: ignore[arg-type]
        )

    return [bound(tool) for tool in (*AGENT_TOOLS, *message_tools(talk_to))]

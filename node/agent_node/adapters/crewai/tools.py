"""The memory tools as CrewAI's own type."""

from collections.abc import Callable
from typing import Any

from crewai.tools import BaseTool
from pydantic import Field, ValidationError

from agent_node.adapters.caller import User, new_run
from agent_node.adapters.confinement import AnyNode
from agent_node.adapters.crewai import stage
from agent_node.adapters.message_tools import TalkTo, message_tools
from agent_node.adapters.tools import AGENT_TOOLS, Tool, failure
from agent_node.errors import NodeError


class MemoryTool(BaseTool):
    perform: Callable[[dict[str, Any]], str] = Field(exclude=True)

    def run(self, *arguments: Any, **named: Any) -> Any:
        try:
            return super().run(*arguments, **named)
        except ValueError as error:
            if isinstance(error.__cause__, ValidationError) and issubclass(self.args_schema, Tool):
                return failure(self.args_schema.explain(error.__cause__))
            raise

    def _run(self, **arguments: Any) -> str:
        return self.perform(arguments)


def memory_tools(
    node: AnyNode, scope: str = "/", *, user: User = None, talk_to: TalkTo = ()
) -> list[BaseTool]:
    """Remember, recall, list and context, confined to a scope. The `user_id` input picks a kickoff's end user.

    With `talk_to`, also the tools that find those wallets, send to them and read what they sent.
    """
    stage.install()
    run = new_run()

    def bound(tool: type[Tool]) -> BaseTool:
        def perform(arguments: dict[str, Any]) -> str:
            try:
                return tool.call(node, scope, stage.caller(user, run), arguments)
            except NodeError as error:
                return failure(error)

        return MemoryTool(
            name=tool.name_in(scope),
            description=tool.description_in(scope),
            args_schema=tool,
            cache_function=stage.never_cache,
            perform=perform,
        )

    return [bound(tool) for tool in (*AGENT_TOOLS, *message_tools(talk_to))]

"""An AutoGen agent with a node as its memory. It needs the package autogen-agentchat."""

import asyncio

from autogen_agentchat.agents import AssistantAgent
from autogen_core.memory import MemoryContent
from autogen_core.models import CreateResult, RequestUsage

from agent_node import Node
from agent_node.adapters.autogen import NodeMemory, memory_tools


class OfflineModel:
    """Stands in for a model client, so that this runs with no key. It repeats the last thing it was told."""

    @property
    def model_info(self):
        return {"vision": False, "function_calling": True}

    async def create(self, messages, **options):
        usage = RequestUsage(prompt_tokens=0, completion_tokens=0)
        return CreateResult(finish_reason="stop", content=messages[-1].content, usage=usage, cached=False)


async def main():
    with Node.open("example", create=True) as node:
        memory = NodeMemory(node, "/sales")
        await memory.add(MemoryContent(content="Acme renews on 14 March", mime_type="text/plain"))

        agent = AssistantAgent("analyst", OfflineModel(), memory=[memory], tools=memory_tools(node, "/sales"))
        result = await agent.run(task="When does Acme renew?")
        print(result.messages[-1].content)


asyncio.run(main())

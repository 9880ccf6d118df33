"""The official MCP client saves a memory through `agent-node mcp`, and a second server process recalls it."""

import asyncio
import os
import sys

from mcp import ClientSession, StdioServerParameters, stdio_client

SERVER = StdioServerParameters(
    command=sys.executable,
    args=["-m", "agent_node", "mcp", "--agent", "example", "--scope", "/projects/apollo"],
    env={name: value for name, value in os.environ.items() if name.startswith("AGENT_NODE_")},
)


async def call(tool, **arguments):
    async with stdio_client(SERVER) as streams, ClientSession(*streams) as session:
        await session.initialize()
        return (await session.call_tool(tool, arguments)).content[0].text


asyncio.run(call("remember", text="The staging database listens on port 5544"))
print(asyncio.run(call("recall", query="which port does staging use?")))

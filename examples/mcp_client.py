"""Remember something over MCP, and find it again. Run it in a project: python mcp_client.py"""

import asyncio
import os
import sys

from mcp import Client, StdioServerParameters

SERVER = StdioServerParameters(
    command=sys.executable, args=["-m", "oldhand", "mcp"], env=dict(os.environ)
)


async def main():
    async with Client(SERVER) as oldhand:
        await oldhand.call_tool("remember", {"text": "Deploy only from tags: they are signed."})
        found = await oldhand.call_tool("recall_shallow", {"query": "how do we deploy?"})
        print(found.content[0].text)


asyncio.run(main())

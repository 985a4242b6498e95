"""A library's stocktaking on FastMCP, with its event store: one tool that is slow, and one that changes a list."""

import asyncio

import uvicorn
from fastmcp import Context, FastMCP
from fastmcp.server.event_store import EventStore

server = FastMCP("stocktaking")


@server.tool(annotations={"readOnlyHint": True})
async def count_shelves(room: str, ctx: Context) -> str:
    for shelf in range(1, 4):
        await ctx.info(f"at shelf {shelf}")
        await ctx.report_progress(shelf, 3)
        await asyncio.sleep(0.2)
    return f"3 shelves in {room}"


@server.tool
def unpack() -> str:
    return "unpacked"


@server.tool
async def close_store_room(ctx: Context) -> str:
    await ctx.disable_components(names={"unpack"})
    return "closed"


uvicorn.run(server.http_app(event_store=EventStore()), host="127.0.0.1", port=3000)

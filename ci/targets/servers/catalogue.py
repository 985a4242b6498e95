"""A library's catalogue on FastMCP, with its defaults. "stdio" serves stdio; "oauth" adds its in-memory provider."""

import asyncio
import sys

from fastmcp import Context, FastMCP
from fastmcp.server.auth.providers.in_memory import InMemoryOAuthProvider
from mcp.server.auth.settings import ClientRegistrationOptions, RevocationOptions
from pydantic import BaseModel

READS = {"readOnlyHint": True, "destructiveHint": False, "openWorldHint": False}


def provider() -> InMemoryOAuthProvider:
    return InMemoryOAuthProvider(
        base_url="http://localhost:3000",
        required_scopes=["read"],
        client_registration_options=ClientRegistrationOptions(enabled=True, valid_scopes=["read"], default_scopes=["read"]),
        revocation_options=RevocationOptions(enabled=True),
    )


server = FastMCP("catalogue", auth=provider() if "oauth" in sys.argv else None)


class Book(BaseModel):
    title: str
    copies: int


@server.tool(title="Find a book", annotations=READS)
def find_book(title: str, limit: int | None = None) -> Book:
    """Finds a book by its title."""
    return Book(title=title, copies=limit or 1)


@server.tool(title="Count the shelves", annotations=READS)
async def count_shelves(ctx: Context) -> str:
    """Counts the shelves, slowly."""
    for shelf in range(1, 4):
        await ctx.info(f"at shelf {shelf}")
        await ctx.report_progress(shelf, 3)
        await asyncio.sleep(0.2)
    return "3 shelves"


@server.tool(title="Reserve a book", annotations={"readOnlyHint": False, "destructiveHint": False, "openWorldHint": False})
async def reserve_book(ctx: Context) -> str:
    """Asks which book to reserve."""
    answer = await ctx.elicit("Which book?", response_type=Book)
    return f"reserved {answer.data.title}" if answer.action == "accept" else "nothing reserved"


@server.resource("library://hours")
def hours() -> str:
    return "9 to 17"


@server.resource("library://shelves/{number}")
def shelf(number: str) -> str:
    return f"shelf {number}"


@server.prompt
def recommend(genre: str) -> str:
    return f"Name a book of the genre {genre}."


if "stdio" in sys.argv:
    server.run(show_banner=False)
else:
    server.run(transport="http", host="127.0.0.1", port=3000, show_banner=False)

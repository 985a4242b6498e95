"""The official Python SDK under the contract of `mcpconform client`, which docs/adapters.md describes.

It does only what the SDK leaves to its caller: storage, the browser, cursors and a person's answers.
"""

import asyncio
import json
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta
from typing import Any

import httpx
from mcp import ClientSession, McpError, StdioServerParameters, stdio_client, types
from mcp.client.auth import OAuthClientProvider
from mcp.client.auth.extensions.client_credentials import ClientCredentialsOAuthProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import OAuthClientInformationFull, OAuthClientMetadata, OAuthToken
from pydantic import AnyUrl

Object = dict[str, Any]

SERVER, TOOL = os.environ["MCPCONFORM_URL"], os.environ["MCPCONFORM_TOOL"]
CLIENT_ID, CLIENT_SECRET = os.getenv("MCPCONFORM_CLIENT_ID", ""), os.getenv("MCPCONFORM_CLIENT_SECRET", "")
WITHHELD = os.getenv("MCPCONFORM_WITHHOLD", "").split()
# The time limit of a request, in seconds. It ends a wait before the grader ends the program.
TIMEOUT = 10
RESOURCE_NOT_FOUND, USER_REJECTED = -32002, -1
FORMATS = {"email": "someone@example.com", "uri": "https://example.com/", "date": "2026-01-01", "date-time": "2026-01-01T00:00:00Z"}
METADATA = OAuthClientMetadata(client_name="Python SDK", redirect_uris=[AnyUrl("http://127.0.0.1/callback")])


class SignIn:
    """Keeps the tokens, and stands for the browser: the grader consents at once."""

    def __init__(self) -> None:
        self.tokens: OAuthToken | None = None
        self.client: OAuthClientInformationFull | None = None
        self.callback = httpx.QueryParams()
        if CLIENT_ID:
            self.client = OAuthClientInformationFull(
                client_id=CLIENT_ID,
                client_secret=CLIENT_SECRET or None,
                token_endpoint_auth_method="client_secret_basic" if CLIENT_SECRET else "none",
                redirect_uris=METADATA.redirect_uris,
            )

    async def get_tokens(self) -> OAuthToken | None:
        return self.tokens

    async def set_tokens(self, tokens: OAuthToken) -> None:
        self.tokens = tokens

    async def get_client_info(self) -> OAuthClientInformationFull | None:
        return self.client

    async def set_client_info(self, client_info: OAuthClientInformationFull) -> None:
        self.client = client_info

    async def open(self, address: str) -> None:
        async with httpx.AsyncClient() as browser:
            self.callback = httpx.URL((await browser.get(address)).headers["location"]).params

    async def code_and_state(self) -> tuple[str, str | None]:
        return self.callback.get("code", ""), self.callback.get("state")

    def provider(self) -> httpx.Auth:
        if os.getenv("MCPCONFORM_GRANT") == "client_credentials":
            return ClientCredentialsOAuthProvider(SERVER, self, CLIENT_ID, CLIENT_SECRET)
        document = "https://client.invalid/python.json"
        return OAuthClientProvider(SERVER, METADATA, self, self.open, self.code_and_state, client_metadata_url=document)


class Person:
    """Answers the server's requests, and hears of changes."""

    def __init__(self) -> None:
        self.action, self.delay, self.notifications = "accept", 0.0, 0
        self.roots = [types.Root(uri="file:///project")]

    async def elicit(self, _: object, params: types.ElicitRequestParams) -> types.ElicitResult:
        action = await asyncio.sleep(self.delay, self.action)
        if action != "accept" or params.mode == "url":
            return types.ElicitResult(action=action)
        fields = params.requestedSchema["properties"]
        return types.ElicitResult(action=action, content={name: fill(field) for name, field in fields.items()})

    async def sample(self, *_: object) -> types.CreateMessageResult | types.ErrorData:
        if await asyncio.sleep(self.delay, self.action) != "accept":
            return types.ErrorData(code=USER_REJECTED, message="The user rejected the request")
        return types.CreateMessageResult(role="assistant", model="canned", content=types.TextContent(type="text", text="Done."))

    async def list_roots(self, _: object) -> types.ListRootsResult:
        return types.ListRootsResult(roots=self.roots)

    async def hear(self, message: object) -> None:
        if not isinstance(message, types.ServerNotification):
            return
        method = message.root.method
        if method == "notifications/resources/updated" or method.endswith("/list_changed"):
            self.notifications += 1
            report(notification=method, uri=str(getattr(message.root.params, "uri", "")))


person = Person()


def choices(field: Object) -> list[str]:
    return field.get("enum") or [choice["const"] for choice in field.get("oneOf") or field.get("anyOf", [])]


def fill(field: Object) -> Any:
    match field:
        case {"default": default}:
            return default
        case {"type": "array"}:
            return choices(field["items"])[: field.get("minItems") or 1]
        case {"type": "boolean"}:
            return True
        case {"type": "number" | "integer"}:
            return field.get("minimum", field.get("maximum", 0))
    return next(iter(choices(field)), None) or FORMATS.get(field.get("format", "")) or "x" * (field.get("minLength") or 1)


def report(**line: object) -> None:
    print("mcpconform:", json.dumps(line), flush=True)


@asynccontextmanager
async def open_streams() -> AsyncIterator[tuple[Any, Any]]:
    if not SERVER.startswith("http"):
        async with stdio_client(StdioServerParameters(command=SERVER)) as streams:
            yield streams
        return
    # These are the settings of the HTTP client that the SDK makes when it is given none.
    web = httpx.AsyncClient(auth=SignIn().provider(), follow_redirects=True, timeout=httpx.Timeout(30, read=300))
    async with web, streamable_http_client(SERVER, http_client=web) as (read, write, _):
        yield read, write


@asynccontextmanager
async def connect(limit: float) -> AsyncIterator[ClientSession]:
    async with (
        open_streams() as (read, write),
        ClientSession(
            read,
            write,
            read_timeout_seconds=timedelta(seconds=limit),
            elicitation_callback=None if "elicitation" in WITHHELD else person.elicit,
            sampling_callback=None if "sampling" in WITHHELD else person.sample,
            list_roots_callback=None if "roots" in WITHHELD else person.list_roots,
            message_handler=person.hear,
        ) as session,
    ):
        await session.initialize()
        yield session


async def list_all(session: ClientSession, name: str) -> list[str]:
    method, member, key = {
        "tools": (session.list_tools, "tools", "name"),
        "prompts": (session.list_prompts, "prompts", "name"),
        "resources": (session.list_resources, "resources", "uri"),
        "templates": (session.list_resource_templates, "resourceTemplates", "uriTemplate"),
    }[name]
    values: list[str] = []
    cursor = None
    while True:
        page = await method(params=types.PaginatedRequestParams(cursor=cursor))
        values += [str(getattr(entry, key)) for entry in getattr(page, member)]
        if not (cursor := page.nextCursor):
            return values


def texts(blocks: list[Any]) -> list[str]:
    return [block.text for block in blocks if hasattr(block, "text")]


async def ignore_progress(*_: object) -> None:
    pass


async def call(session: ClientSession, params: Object, limit: float = TIMEOUT) -> types.CallToolResult:
    result = await session.call_tool(params["name"], params.get("arguments", {}), timedelta(seconds=limit), ignore_progress)
    if result.isError:
        raise RuntimeError(f"{params['name']}: {texts(result.content)}")
    return result


async def call_and_next(session: ClientSession, params: Object) -> None:
    asked = (await call(session, params)).structuredContent or {}
    await asyncio.gather(*(call_and_next(session, following) for following in asked.get("next", [])))


async def follow(session: ClientSession, step: Object) -> list[str]:
    seconds = step.get("ms", 0) / 1000
    match step["do"]:
        case "list":
            return await list_all(session, step["name"])
        case "call":
            return texts((await call(session, step, seconds or TIMEOUT)).content)
        case "cancel":
            return texts((await asyncio.wait_for(call(session, step), seconds)).content)
        case "read":
            return texts((await session.read_resource(AnyUrl(step["uri"]))).contents)
        case "get":
            prompt = await session.get_prompt(step["name"], step.get("arguments"))
            return texts([message.content for message in prompt.messages])
        case "complete":
            reference = types.PromptReference(type="ref/prompt", name=step["name"])
            return (await session.complete(reference, step["argument"])).completion.values
        case "listen":
            for uri in step["notifications"].get("resourceSubscriptions", []):
                await session.subscribe_resource(AnyUrl(uri))
        case "wait":
            clock = asyncio.get_running_loop().time
            end = clock() + seconds
            while clock() < end and not 0 < step.get("count", 0) <= person.notifications:
                await asyncio.sleep(0.005)
        case "answer":
            person.action, person.delay = step["action"], seconds
        case "root":
            person.roots.append(types.Root(uri=step["uri"]))
            if "roots" not in WITHHELD:
                await session.send_roots_list_changed()
        case "connect":
            async with connect(seconds):
                pass
        case other:
            raise NotImplementedError(f"this program has no step {other}")
    return []


def kind_of(error: BaseException) -> str:
    match error:
        case ExceptionGroup():
            return kind_of(error.exceptions[0])
        case NotImplementedError():
            return "unsupported"
        case TimeoutError():
            return "gave-up"
        case McpError():
            return {httpx.codes.REQUEST_TIMEOUT: "gave-up", RESOURCE_NOT_FOUND: "not-found"}.get(error.error.code, "failed")
    return "failed"


async def main() -> None:
    async with connect(TIMEOUT) as session:
        if TOOL not in await list_all(session, "tools"):
            raise RuntimeError(f"the server lists no tool {TOOL}")
        await call_and_next(session, {"name": TOOL})
        for index, step in enumerate(json.loads(os.getenv("MCPCONFORM_STEPS") or "null") or []):
            try:
                report(step=index, values=await follow(session, step))
            except Exception as error:
                report(step=index, error=kind_of(error), message=repr(error))


asyncio.run(main())

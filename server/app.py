"""The MCP server: tools, resources, prompts and completion over one session.

The handlers are asynchronous and all below them blocks, so whatever needs the project goes through
`_in_project`. That finds the project, runs the work in a thread, and runs it again after each question
that it puts to the client (see `asking.py`).
"""

import logging
import math
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

import anyio.from_thread
import anyio.to_thread
from mcp import MCPError, types
from mcp.server import Server

from ..memory.project.project import Project
from ..memory.project.session import CLIENT_HANDLES, Session
from ..resources import addresses, prompts
from ..resources.views import RESOURCES
from ..storage import root
from ..storage.errors import Refusal
from ..tools import registry
from ..tools.definition import Reply, Tool, within_limit
from .asking import Client, Context, connection_of
from .changes import Watcher
from .notifications import Notifications, NotifyingServer
from .version import VERSION

T = TypeVar("T")
Paging = types.PaginatedRequestParams | None

_TOOLS = dict(registry.TOOLS)
"""All imported now, so that no call waits for that."""
_MARKDOWN = "text/markdown"
_LISTED = 100
_HOOK_TOOL = types.Tool(
    name="hook",
    description="Only for the client's hooks, which pass their event's fields. An agent has no use for it.",
    input_schema={
        "type": "object",
        "properties": {name: {"type": "string"} for name in ("hook_event_name", "root")},
    },
    annotations=types.ToolAnnotations(open_world_hint=False, read_only_hint=True),
)
_log = logging.getLogger("bearings")


class App:
    def __init__(
        self,
        session: Session,
        *,
        shared: bool = False,
        after_call: Callable[[root.Location], None] = lambda location: None,
    ) -> None:
        self.session = session
        self._shared = shared
        """Several clients use this process, and one must not speak for another's claim."""
        self._folders: list[str] | None = None
        """Where the client says that it works; None until it has been asked."""
        self._after_call = after_call
        notifications = Notifications(Watcher(self._watched_project), self._find_project)
        self.server: Server[Any] = NotifyingServer(
            "bearings",
            version=VERSION,
            instructions=prompts.instructions(),
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_list_resources=self._list_resources,
            on_list_resource_templates=self._list_templates,
            on_read_resource=self._read_resource,
            on_subscribe_resource=notifications.subscribe,
            on_unsubscribe_resource=notifications.unsubscribe,
            on_subscriptions_listen=notifications.listen,
            on_list_prompts=self._list_prompts,
            on_get_prompt=self._get_prompt,
            on_completion=self._complete,
        )
        self.server.add_notification_handler(
            "notifications/roots/list_changed", types.NotificationParams, self._forget_folders
        )

    def locate(self, named: str = "") -> root.Location:
        """The project of a call, as far as the client has said where it works."""
        folders = self._folders or [""]
        if len(folders) > 1:
            with suppress(OSError):  # The working folder may have been deleted.
                here = Path.cwd()
                around_here = [folder for folder in folders if here.is_relative_to(root.to_path(folder))]
                folders = around_here or folders
        return self.session.locate(named, folders[0])

    def _watched_project(self, named: str) -> Project:
        return Project(self.session, self.locate(named), root_named=bool(named))

    async def _find_project(self, context: Context) -> None:
        """Have the client name its folders now, since the watcher has no request in which to ask."""
        await self._browse(context, lambda project: [project])

    async def _in_project(
        self, context: Context, params: object, named: str, work: Callable[[Project], T]
    ) -> T | types.InputRequiredResult:
        client = Client(context, params)

        reported = -1

        def progress(done: int, total: int, what: str) -> None:
            nonlocal reported
            # The protocol demands that it rises, though one call can have several stages.
            reported = max(done, reported + 1)
            of = total if total >= max(reported, 1) else None
            with suppress(Exception):  # The call may have been cancelled.
                anyio.from_thread.run(context.session.report_progress, reported, of, what)

        def in_thread() -> T:
            if self._shared:
                CLIENT_HANDLES.set(_handles(context))
            if self._folders is None and not self.session.root:
                self._folders = client.folders()
            project = Project(self.session, self.locate(named), bool(named), client, progress)
            try:
                return work(project)
            finally:
                self._after_call(project.location)

        # A cancelled write still lands whole: its thread runs to the end.
        return await client.run(
            lambda: anyio.to_thread.run_sync(in_thread, abandon_on_cancel=True, limiter=self._threads)
        )

    @cached_property
    def _threads(self) -> anyio.CapacityLimiter:
        """A thread for each call. In a pool of fixed size, writers that wait would leave none for reads."""
        return anyio.CapacityLimiter(math.inf)

    async def _list_tools(self, context: Context, params: Paging) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[*map(_describe, _TOOLS.values()), _HOOK_TOOL])

    async def _call_tool(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        if params.name == _HOOK_TOOL.name:
            return await self._call_hook(context, params)
        try:
            tool = _TOOLS.get(params.name)
            if tool is None:
                raise Refusal(f"There is no tool {params.name[:60]!r}. There are: {', '.join(_TOOLS)}.")
            arguments = tool.read(params.arguments or {})
            named = arguments.get("root", "")
            reply = await self._in_project(context, params, named, partial(tool.run, arguments=arguments))
        except Refusal as refusal:
            reply = Reply(_refusal_text(refusal), error=True)
        except Exception as error:
            _log.exception("%s failed", params.name)
            bug = (
                f"Bearings failed with {type(error).__name__}: {error}. This is a bug; its log has the trace."
            )
            reply = Reply(within_limit(bug), error=True)
        if isinstance(reply, types.InputRequiredResult):
            return reply
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=reply.text)], is_error=reply.error
        )

    async def _call_hook(self, context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        """The client waits for this before it goes on, so slow work is left to finish unheard."""
        from .hooks import tool

        thread = (params.meta or {}).get("threadId")
        deadline = time.monotonic() + tool.SECONDS
        text = tool.SILENCE

        def answer() -> str:
            if self._shared:
                CLIENT_HANDLES.set(_handles(context))
            fields = params.arguments or {}
            project = Project(self.session, self.locate(str(fields.get("root", ""))))
            return tool.answer(project, fields, thread, deadline, shared=self._shared)

        with anyio.move_on_after(tool.SECONDS), suppress(Refusal):
            text = await anyio.to_thread.run_sync(answer, abandon_on_cancel=True, limiter=self._threads)
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)])

    async def _list_resources(self, context: Context, params: Paging) -> types.ListResourcesResult:
        start = _offset(params)
        listed = [
            types.Resource(
                uri=addresses.SCHEME + one.path,
                name=one.path,
                description=one.description,
                mime_type=_MARKDOWN,
            )
            for one in RESOURCES
            if not one.values
        ]
        files = await self._browse(context, addresses.file_uris)
        listed += [
            types.Resource(uri=uri, name=within_limit(path), mime_type=_mime_type(path))
            for uri, path in files
        ]
        end = start + _LISTED
        if end < len(listed):
            return types.ListResourcesResult(resources=listed[start:end], next_cursor=str(end))
        return types.ListResourcesResult(resources=listed[start:])

    async def _list_templates(self, context: Context, params: Paging) -> types.ListResourceTemplatesResult:
        templates = [
            types.ResourceTemplate(
                uri_template=addresses.template(one), name=one.path, description=one.description
            )
            for one in RESOURCES
        ]
        return types.ListResourceTemplatesResult(resource_templates=templates)

    async def _read_resource(
        self, context: Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult | types.InputRequiredResult:
        try:
            address = addresses.parse(params.uri)
            text = await self._in_project(context, params, address.root, address.read)
        except Refusal as refusal:
            raise MCPError(types.INVALID_PARAMS, _refusal_text(refusal)) from None
        if isinstance(text, types.InputRequiredResult):
            return text
        mime_type = _mime_type(address.value) if address.resource.stem == "file/" else _MARKDOWN
        return types.ReadResourceResult(
            contents=[types.TextResourceContents(uri=params.uri, text=text, mime_type=mime_type)]
        )

    async def _list_prompts(self, context: Context, params: Paging) -> types.ListPromptsResult:
        def describe(prompt: prompts.Prompt) -> types.Prompt:
            arguments = [
                types.PromptArgument(name=n, description=a.description) for n, a in prompt.arguments.items()
            ]
            return types.Prompt(name=prompt.name, description=prompt.description, arguments=arguments)

        return types.ListPromptsResult(prompts=[describe(prompt) for prompt in prompts.PROMPTS.values()])

    async def _get_prompt(
        self, context: Context, params: types.GetPromptRequestParams
    ) -> types.GetPromptResult:
        try:
            prompt = prompts.PROMPTS.get(params.name)
            if prompt is None:
                raise Refusal(
                    f"There is no prompt {params.name[:60]!r}. There are: {', '.join(prompts.PROMPTS)}."
                )
            content = types.TextContent(type="text", text=prompt.render(params.arguments or {}))
        except Refusal as refusal:
            raise MCPError(types.INVALID_PARAMS, str(refusal)) from None
        return types.GetPromptResult(
            description=prompt.description, messages=[types.PromptMessage(role="user", content=content)]
        )

    async def _complete(self, context: Context, params: types.CompleteRequestParams) -> types.CompleteResult:
        def candidates(project: Project) -> list[str]:
            name, typed = params.argument.name, params.argument.value
            if isinstance(params.ref, types.PromptReference):
                return prompts.complete(project, name, typed)
            if name in ("id", "path"):
                return addresses.complete(project, params.ref.uri, typed)
            return []

        values = await self._browse(context, candidates)
        completion = types.Completion(values=values[:100], total=len(values), has_more=len(values) > 100)
        return types.CompleteResult(completion=completion)

    async def _browse(self, context: Context, work: Callable[[Project], list[T]]) -> list[T]:
        """A list that is simply empty where there is no project."""
        with suppress(Refusal):
            found = await self._in_project(context, None, "", work)
            if isinstance(found, list):
                return found
        return []

    async def _forget_folders(self, context: Context, params: types.NotificationParams) -> None:
        self._folders = None


def _offset(params: Paging) -> int:
    if params is None or not params.cursor:
        return 0
    cursor = params.cursor
    if not (cursor.isascii() and cursor.isdigit() and len(cursor) < 10):
        raise MCPError(types.INVALID_PARAMS, "That cursor is not one that this server gave.")
    return int(cursor)


def _handles(context: Context) -> set[str]:
    """Those granted to this call's client. One that cannot be told from the others has none to leave out."""
    connection = connection_of(context)
    if connection is None:
        return set()
    return connection.state.setdefault("handles", set[str]())


def _refusal_text(refusal: Refusal) -> str:
    """A refusal may quote stored text, which must not start a line of its own there."""
    return within_limit("\n  ".join(str(refusal).splitlines()))


def _describe(tool: Tool) -> types.Tool:
    if tool.runs_code:
        annotations = types.ToolAnnotations(open_world_hint=True, destructive_hint=True)
    elif tool.read_only:
        annotations = types.ToolAnnotations(open_world_hint=False, read_only_hint=True)
    else:
        annotations = types.ToolAnnotations(open_world_hint=False, destructive_hint=tool.destructive)
    extras: dict[str, Any] = {}
    if tool.always_load:
        extras["meta"] = {"anthropic/alwaysLoad": True}
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.schema,
        annotations=annotations,
        **extras,
    )


def _mime_type(path: str) -> str:
    return _MARKDOWN if path.endswith(".md") else "text/plain"

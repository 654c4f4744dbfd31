"""The events of every client, read into one shape. Names and keys are those of the makers' manuals."""

import json
import re
import zlib
from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple, cast

from ...memory.hooks import errors
from . import shell

OPENING = "opening"
"""How the occasion of a start begins. No client gives that event an id."""
_PROMPT_CHARS = 8000
_OUTPUT_CHARS = 60_000
_MOST_FILES = 20
_PATH_KEYS = ("file_path", "filePath", "notebook_path", "path")
_OUTPUT_KEYS = ("llmContent", "stdout", "stderr", "output", "content", "text", "text_result_for_llm")
_UNHEARD = "bearings_record_tried"
"""The tool's name in OpenCode, whose script adds no text to the reply of an MCP tool."""
_RECORDED = r"Recorded as (failed|worked) on .*\(id "
_TURN_KEYS = ("prompt_id", "turn_id", "generation_id", "timestamp")


class Happening(Enum):
    START = auto()
    PROMPT = auto()
    TOOL = auto()
    SUBAGENT = auto()
    COMPACTION = auto()
    STOP = auto()


_HAPPENINGS = {
    "sessionstart": Happening.START,
    "userpromptsubmit": Happening.PROMPT,
    "beforeagent": Happening.PROMPT,
    "posttooluse": Happening.TOOL,
    "posttoolusefailure": Happening.TOOL,
    "aftertool": Happening.TOOL,
    "subagentstart": Happening.SUBAGENT,
    "precompact": Happening.COMPACTION,
    "precompress": Happening.COMPACTION,
    "stop": Happening.STOP,
    "afteragent": Happening.STOP,
}


class Run(NamedTuple):
    """A shell command that did some work."""

    command: str
    program: str
    """What tells it from other commands; see `Script.runs`."""
    failed: bool
    output: str


class Attempt(NamedTuple):
    """One that the agent has just recorded, by the arguments of its call."""

    approach: str
    item: str
    agent: str
    root: str


class Event(NamedTuple):
    name: str
    happening: Happening
    conversation: str = ""
    """A subagent has one of its own. It is empty if the client names none."""
    folder: str = ""
    text: str = ""
    """The prompt, or the agent's last words."""
    read: Sequence[str] = ()
    edited: Sequence[str] = ()
    run: Run | None = None
    own_reply: str = ""
    """What a tool or command of Bearings has just told the agent."""
    attempt: Attempt | None = None
    is_resumed: bool = False
    occasion: str = ""
    """The same for each of our entries that a client runs at one event. Empty if that cannot be told."""


def read(fields: Mapping[str, Any], name: str = "") -> Event | None:
    """None for an event that calls for nothing. `name` is for a client that leaves it out."""
    name = name or _text(fields, "hook_event_name")
    happening = _HAPPENINGS.get(name.lower())
    if happening is None:
        return None
    session, agent = _text(fields, "conversation_id", "session_id", "sessionId"), _text(fields, "agent_id")
    conversation = f"{session}/{agent}" if agent and agent != session else session
    folder = _text(fields, "cwd") or _flat(_list(fields.get("workspace_roots"))[:1])
    event = Event(name, happening, ascii(conversation[:400]) if conversation else "", shell.native(folder))
    event = event._replace(occasion=_occasion(happening, fields))
    match happening:
        case Happening.START:
            return event._replace(is_resumed=fields.get("source") == "resume")
        case Happening.PROMPT:
            return event._replace(text=_typed(_text(fields, "prompt")))
        case Happening.TOOL:
            return _after_tool(event, fields)
        case Happening.STOP:
            words = _text(fields, "last_assistant_message", "prompt_response")
            return event._replace(text=words if len(words) <= _OUTPUT_CHARS else "")
        case Happening.COMPACTION:
            # Gemini CLI sends this before it knows whether it will compress, so at nearly every turn.
            return None if name == "PreCompress" and fields.get("trigger") != "manual" else event
        case Happening.SUBAGENT:
            return event


def sender(client: str, fields: Mapping[str, Any]) -> str:
    """The client that runs the entry written for `client`: Cursor and VS Code also run Claude Code's."""
    if client == "claude-code" and "conversation_id" in fields:
        return "cursor"
    if client == "claude-code" and "timestamp" in fields:
        return "vscode"
    return client


def reply(client: str, event_name: str, text: str) -> str:
    """What a hook prints to put text in front of the agent."""
    if not text:
        return "{}"
    if client == "cursor":
        return json.dumps({"additional_context": text})
    nested = {"hookSpecificOutput": {"hookEventName": event_name, "additionalContext": text}}
    if client == "vscode":  # Its Local harness reads the nested text, and its Copilot harness the other.
        return json.dumps({**nested, "additionalContext": text})
    return json.dumps(nested)


def _occasion(happening: Happening, fields: Mapping[str, Any]) -> str:
    if happening is Happening.SUBAGENT and not fields.get("agent_id"):
        return ""
    if happening in (Happening.START, Happening.SUBAGENT):
        return f"{OPENING} {_text(fields, 'source')[:20]!a}"
    id = (
        _text(fields, "tool_use_id", "timestamp")
        if happening is Happening.TOOL
        else _text(fields, *_TURN_KEYS)
    )
    # One turn can have several prompts and several ends, and one instant several tools.
    content = [fields.get(key) for key in ("prompt", "last_assistant_message", "tool_input")]
    return id and f"{happening.name} {zlib.crc32(ascii([id, content]).encode()):08x}"


def _typed(prompt: str) -> str:
    """What the person wrote, without what clients send along or in their place."""
    if prompt.startswith("<task-notification>"):
        return ""
    if prompt.startswith("<hook_context>"):
        prompt = prompt.rpartition("</hook_context>")[2]
    return _ends(prompt, _PROMPT_CHARS).strip()


def _after_tool(event: Event, fields: Mapping[str, Any]) -> Event | None:
    tool = _text(fields, "tool_name").lower()
    given = _object(_decoded(fields.get("tool_input")))
    response = fields.get("tool_response") or fields.get("tool_output") or fields.get("tool_result")
    failed = event.name.lower().endswith("failure")
    if fields.get("is_interrupt") in (True, "true"):
        return None
    if "bearings" in tool:
        reply = _ends(_flat(_decoded(response)), _OUTPUT_CHARS)
        is_write = tool.endswith("record_tried") and tool != _UNHEARD and given.get("result")
        if is_write and re.search(_RECORDED, reply):
            event = event._replace(attempt=Attempt(*(_text(given, name) for name in Attempt._fields)))
        return event._replace(own_reply=reply)
    if re.search("bash|shell|terminal", tool):
        output = _text(fields, "error", "error_message") if failed else ""
        return _after_command(event, given, output or response, failed)
    if failed or tool.startswith("mcp"):
        return None
    changes = [given, *map(_object, _list(given.get("replacements")))]
    paths = [path for change in changes if (path := _text(change, *_PATH_KEYS))]
    paths += [path for path in _list(given.get("files")) if isinstance(path, str)]
    if "patch" in tool:
        paths += shell.patched(_text(given, "command", "input", "patchText"))
    if re.search("edit|write|replace|create|patch", tool):
        return event._replace(edited=paths[:_MOST_FILES])
    return event._replace(read=paths[:_MOST_FILES]) if re.search("read|view", tool) else None


def _after_command(event: Event, given: Mapping[str, Any], response: object, failed: bool) -> Event:
    command = _text(given, "command")
    script = shell.understand(command, _text(given, "dir_path", "workdir"))
    event = event._replace(read=script.read[:_MOST_FILES], edited=script.edited[:_MOST_FILES])
    response = _decoded(response)
    details = _object(response)
    output = _ends(_flat(response), _OUTPUT_CHARS)
    if script.runs_bearings:
        return event._replace(own_reply=output)
    if not script.runs or given.get("run_in_background") or given.get("is_background"):
        return event
    status = details.get("exitCode")
    if "llmContent" in details:  # Gemini CLI names the exit code unless it is 0.
        stated = re.findall(r"(?m)^Exit Code: (\d+)$", output)
        status = int(stated[-1]) if stated else 0
        output = re.sub(
            r"(?m)^Output: |^(?:Exit Code|Process Group PGID): .*|</?untrusted_context>", "", output
        )
    elif "interrupted" in details:  # Claude Code, which has another event for a failure.
        status = 0
    elif stated := re.search(r"\n<[^<>\n]* exit code (\d+)>$", output):  # Copilot
        status, output = int(stated[1]), output[: stated.start()]
    if not failed:
        failed = bool(status) or ((status is None or script.hides_status) and errors.looks_failed(output))
    return event._replace(run=Run(command, script.runs, failed, output))


def _text(fields: Mapping[str, Any], *keys: str) -> str:
    """The first of the keys that holds text."""
    return next((value for key in keys if isinstance(value := fields.get(key), str) and value), "")


def _decoded(value: object) -> object:
    """Claude Code hands a tool its objects as JSON text, and so does Cursor a hook."""
    if isinstance(value, str) and value.startswith(('{"', '[{"')):
        try:
            decoded = json.loads(value)
        except (ValueError, RecursionError):
            return value
        return decoded
    return value


def _object(value: object) -> Mapping[str, Any]:
    return cast(dict[str, Any], value) if isinstance(value, dict) else {}


def _list(value: object) -> list[object]:
    return cast(list[object], value) if isinstance(value, list) else []


def _flat(value: object, depth: int = 4) -> str:
    """The text in a tool's response, whichever way the client nests it."""
    if isinstance(value, str):
        return value
    pieces = _list(value) or [_object(value).get(key) for key in _OUTPUT_KEYS]
    return "\n".join(_flat(piece, depth - 1) for piece in pieces if piece and depth)


def _ends(text: str, most: int) -> str:
    """The start and the end of a long text, in whole lines."""
    if len(text) <= most:
        return text
    start, end = text[: most // 3], text[-most * 2 // 3 :]
    return f"{start.rpartition(chr(10))[0] or start}\n{end.partition(chr(10))[2] or end}"

"""The optional, committed settings in `.memory-bank/bearings.toml`."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any, cast

from ...storage.encoding import pasting_fault
from ...storage.errors import Unreadable
from ...storage.limits import YAML_DEPTH
from ...storage.trees.tree import Tree
from ..api.model import Command, Part
from ..api.protocols import Layout
from ..api.reading import read_part
from .sections import misnamed

PATH = ".memory-bank/bearings.toml"
_WANTED: dict[object, str] = {str: "text in quotes", int: "a whole number above 0", bool: "true or false"}
MOMENTS = ("start", "prompt", "file", "failure", "fix", "attempt", "subagent", "checkpoint")
"""When a hook acts, as `hooks_off` names it."""


@dataclass(frozen=True)
class Settings:
    test_command: str = ""
    test_report: str = ""
    test_commands: tuple[Command, ...] = ()
    """Those of single folders."""
    test_timeout: int = 1800
    memory_root: str = ""
    project: str = ""
    shared_store: bool = False
    meaning_model: str = ""
    hooks_off: tuple[str, ...] = ()


def settings(tree: Tree) -> Settings:
    """The settings. A broken file, which `orient` and the check name, keeps only those of the store."""
    try:
        return tree.parsed(PATH, _parse) or Settings()
    except Unreadable:
        return _store_settings(tree.text_or_empty(PATH))


def _store_settings(text: str) -> Settings:
    """With their defaults a process would not see the others' claims, and would hand held work out again."""
    before_tables = re.split(r"(?m)^[ \t]*\[", text)[0]
    project = re.search(r"""(?m)^[ \t]*project[ \t]*=[ \t]*(["'])(.*?)\1""", before_tables)
    is_shared = re.search(r"(?mi)^[^\w#\n]*shared.?store\b(?![^\w\n]*false)", text)
    return Settings(project=project[2] if project else "", shared_store=bool(is_shared))


def with_setting(text: str, name: str, value: str) -> str:
    """The file's text with one value set, and all else as it was."""
    import tomlkit

    _parse(PATH, text)
    document = tomlkit.parse(text)
    document[name] = value
    return document.as_string()


class SettingsFile(Layout):
    name = "settings"
    markers = (".memory-bank",)

    def read(self, tree: Tree) -> list[Part]:
        return [read_part(tree, PATH, _part)] if tree.is_file(PATH) else misnamed(tree, PATH)

    def paths(self, tree: Tree) -> list[str]:
        return [PATH]


def _part(path: str, text: str) -> Part:
    found = _parse(path, text)
    own = (Command(found.test_command, path, report=found.test_report),) if found.test_command else ()
    return Part(path, commands=(*own, *found.test_commands))


def _parse(path: str, text: str) -> Settings:
    import tomllib

    def line_of(name: str) -> int:
        found = re.search(rf"(?m)^[^\w\n]*?{re.escape(name)}", text)
        return text.count("\n", 0, found.end()) + 1 if found else 1

    # The TOML parser needs quadratic time and memory for a key of many parts.
    if deep := re.search(rf"(?m)^[^#=.\n]*+(?:\.[^=.\n]*+){{{YAML_DEPTH}}}", text):
        line = text.count("\n", 0, deep.start()) + 1
        raise Unreadable(path, line, f"a key nests deeper than the limit of {YAML_DEPTH} levels")
    try:
        values = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        line = int(found[1]) if (found := re.search(r"line (\d+)", str(error))) else 1
        causes = filter(None, (f"it is not valid TOML: {error}", pasting_fault(text, line)))
        raise Unreadable(path, line, "; ".join(causes)) from None
    known: dict[str, object] = {field.name: field.type for field in fields(Settings)}
    for name, value in values.items():
        if name not in known:
            raise Unreadable(path, line_of(name), f"{name!r} is no setting; there are {', '.join(known)}")
        if name == "test_commands":
            try:
                values[name] = tuple(_folder_commands(path, value))
            except ValueError as error:
                raise Unreadable(path, line_of(name), str(error)) from None
        elif name == "test_report" and isinstance(value, str) and not _stays_inside(value):
            raise Unreadable(path, line_of(name), "test_report must be a path within the project")
        elif name == "hooks_off":
            if type(value) is not list or any(one not in MOMENTS for one in cast(list[object], value)):
                raise Unreadable(path, line_of(name), f"{name} must be a list of: {', '.join(MOMENTS)}")
            values[name] = tuple(cast(list[str], value))
        elif type(value) is not cast(type, known[name]) or (type(value) is int and value <= 0):
            raise Unreadable(path, line_of(name), f"{name} must be {_WANTED[known[name]]}")
    return Settings(**values)


def _folder_commands(path: str, table: Any) -> Iterator[Command]:
    form = 'test_commands must be a table of folder = "command", or folder = { command = "…", report = "…" }'
    if type(table) is not dict:
        raise ValueError(form)
    for name, value in cast("dict[str, Any]", table).items():
        entry: dict[str, Any] = cast("dict[str, Any]", value) if type(value) is dict else {"command": value}
        command, report = entry.get("command"), entry.get("report", "")
        if not (command and type(command) is type(report) is str and entry.keys() <= {"command", "report"}):
            raise ValueError(f"{form}; {name!r} is neither")
        folder = posixpath.normpath(name)
        if folder == "." or not _stays_inside(folder) or not _stays_inside(posixpath.join(folder, report)):
            raise ValueError(f"{name!r} in test_commands, and its report, must lie below the project's root")
        yield Command(command, path, folder=folder, report=report)


def _stays_inside(path: str) -> bool:
    return not re.match(r"/|\.\.(/|$)|\w:", posixpath.normpath(path.replace("\\", "/")))

"""Each tool as a command, made from the tool's own definition."""

from typing import Any

import click

from ...storage.errors import Refusal
from ...tools.arguments import Argument, BadArguments
from ...tools.definition import Tool
from ...tools.registry import TOOLS
from .terminal import format_option, open_project, refuse, show


def command_for(name: str) -> click.Command | None:
    tool = TOOLS.get(name)
    if tool is None:
        return None
    first = tool.arguments[0]
    positional = tool.positional or ((first.name,) if first.required else ())

    def run(form: str, **given: Any) -> None:
        try:
            arguments = tool.read(_gather(tool, given))
            root = arguments.get("root", "")
            reply = tool.run(open_project(root, named=bool(root)), arguments)
        except Refusal as refusal:
            refuse(refusal, form)
        show(reply, form)

    params: list[click.Parameter] = [
        click.Argument([f"{n}_"], required=False, metavar=f"[{n.upper()}]") for n in positional
    ]
    params += map(_option, tool.arguments)
    summary = tool.description.partition(". ")[0].partition(": ")[0].rstrip(".") + "."
    command = click.Command(
        name.replace("_", "-"), callback=run, params=params, help=tool.description, short_help=summary
    )
    return format_option(command)


def _option(argument: Argument) -> click.Option:
    flag, about = f"--{argument.name.replace('_', '-')}", argument.description
    if argument.type is bool:
        return click.Option([f"{flag}/--no-{flag[2:]}", argument.name], default=None, help=about)
    if argument.type in (list, dict):
        form = "NAME=VALUE" if argument.type is dict else "JSON" if argument.members else "TEXT"
        return click.Option(
            [flag, argument.name], multiple=True, metavar=form, help=f"{about} [repeatable]".strip()
        )
    kind = click.Choice(argument.choices, case_sensitive=False) if argument.choices else argument.type
    return click.Option(
        [flag, argument.name], type=kind, help=f"{about} [required]".strip() if argument.required else about
    )


def _gather(tool: Tool, given: dict[str, Any]) -> dict[str, object]:
    """What was typed, as the arguments of a call."""
    arguments: dict[str, object] = {}
    for argument in tool.arguments:
        value, bare = given[argument.name], given.get(f"{argument.name}_")
        if bare is not None and value is not None:
            raise BadArguments(f"`{argument.name}` is given twice: once with its flag, and once without.")
        if argument.type in (list, dict):
            value = _collection(argument, given[argument.name])
        arguments[argument.name] = value if bare is None else bare
    return arguments


def _collection(argument: Argument, values: tuple[str, ...]) -> object:
    if argument.type is dict and not any(value.lstrip().startswith("{") for value in values):
        if not all("=" in value for value in values):
            raise BadArguments(f"`{argument.name}` takes NAME=VALUE, or one JSON object.")
        return dict(value.split("=", 1) for value in values) or None
    if argument.members and not any(value.lstrip().startswith("[") for value in values):
        return f"[{','.join(values)}]"
    return values[0] if len(values) == 1 else list(values) or None

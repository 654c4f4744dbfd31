"""What every command shares: its project, its output, and the person at the keyboard."""

import dataclasses
import json
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NoReturn, TypeVar, cast

import click

from ...memory.person import Answer, Person, Question
from ...memory.project import Project
from ...memory.session import Session
from ...storage.errors import Refusal
from ...tools.arguments import BadArguments
from ...tools.definition import Reply

F = TypeVar("F", bound=Callable[..., Any])


class Keyboard(Person):
    channel = "command line"

    def ask(self, question: Question) -> Answer | None:
        if not is_interactive():
            return None
        click.echo(question.message, err=True)
        choice: str = click.prompt("Your decision", type=click.Choice(question.choices), err=True)
        texts = {name: click.prompt(name, default=text, err=True) for name, text in question.texts.items()}
        return Answer(choice, texts)


def is_interactive() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def root_option(command: F) -> F:
    return click.option("--root", default="", metavar="FOLDER", help="The project, if not the one here.")(
        command
    )


def format_option(command: F) -> F:
    choices = click.Choice(["text", "json"])
    return click.option("--format", "form", type=choices, default="text", help="json is for scripts.")(
        command
    )


def given_root(root: str = "") -> str:
    """The `--root` of the command, or else of `bearings` itself."""
    return root or click.get_current_context().find_root().params.get("root", "")


def open_project(root: str = "", *, named: bool = False) -> Project:
    """The project of the running command. With `named`, the root outranks the worktree of a claim."""
    session = Session(given_root(root), serving=False)
    click.get_current_context().call_on_close(session.close)
    return Project(session, session.locate(), named, Keyboard(), _progress)


def show(reply: Reply, form: str = "text") -> NoReturn:
    """Print a reply, and exit as it says."""
    if form == "json":
        click.echo(
            json.dumps(
                {"ok": not reply.error, "text": reply.text, "data": plain(reply.data)}, ensure_ascii=False
            )
        )
    else:
        _progress(0, 0, "")
        click.echo(reply.text, err=reply.error)
    raise click.exceptions.Exit(reply.exit_code or int(reply.error))


def refuse(refusal: Refusal, form: str = "text") -> NoReturn:
    show(Reply(str(refusal), error=True, exit_code=2 if isinstance(refusal, BadArguments) else 1), form)


def plain(value: object) -> object:
    """Dataclasses and collections as JSON values."""
    if dataclasses.is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {str(key): plain(one) for key, one in cast(Mapping[object, object], value).items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [plain(one) for one in cast(Iterable[object], value)]
    return value if isinstance(value, str | int | float | None) else str(value)


def _progress(done: int, total: int, what: str) -> None:
    if sys.stderr.isatty():
        count = f" {done}/{total}" if total > 1 else ""
        click.echo(f"\r\x1b[K{what}{count}", nl=False, err=True)

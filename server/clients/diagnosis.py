"""What `doctor` looks at. It changes nothing, and each fault comes with its fix."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, cast

from ...layouts.api.model import Severity
from ...layouts.api.requests import some
from ...layouts.common.settings import MOMENTS, settings
from ...layouts.registry import LOAD_FAILURES
from ...memory.hooks import state as hook_state
from ...memory.project.elapsed import ago
from ...memory.project.project import Project
from ...memory.project.view import View
from ...memory.records import model_setup
from ...memory.verify import checkouts, runner, trust
from ...memory.work import dependencies
from ...storage import secrets
from ...storage.errors import Refusal
from ...storage.programs import finding, words
from ...storage.root import Location
from ...storage.short_ids import short
from .. import merge_driver
from ..version import VERSION
from . import configuring, detection, handshake, machine
from .additions import Addition
from .catalog import WORKSPACE, Client, clients
from .verdict import State, Verdict

Approve = Callable[[str], bool]
_LATELY_DAYS = 7


@dataclass(frozen=True)
class _Launch:
    command: tuple[str, ...]
    variables: tuple[tuple[str, str], ...]
    folder: str

    def __str__(self) -> str:
        settings = [f"{name}={value}" for name, value in self.variables]
        line = words.join([*settings, *self.command]) + (f" (in {self.folder})" if self.folder else "")
        return secrets.redact(line)


def examine(project: Project, approve: Approve) -> Iterator[Verdict]:
    """`approve` decides on a command that a file of the repository names and that init would not write."""
    location = project.location
    yield _root(location)
    try:
        with project.reading() as view:
            verdicts = [*_layouts(view), _store(view), *_tests(view), *_hooks(view)]
    except Refusal as refusal:
        verdicts = [Verdict("store", State.FAULT, "it cannot be opened", str(refusal))]
    else:
        verdicts += _merge_driver(project)
        verdicts.append(_meaning(project))
    with suppress(Refusal):  # The state folder is misnamed, as the store's verdict says.
        yield from machine.examine(location)
    yield from verdicts
    launches: dict[_Launch, list[Client]] = {}
    found = [verdict for client in clients(location) for verdict in _config(location, client, launches)]
    yield from found or [_no_client(location)]
    for launch, users in launches.items():
        project.progress(0, 0, f"Starting {launch.command[0]}")
        yield _handshake(location, launch, users, approve)


def _root(location: Location) -> Verdict:
    if location.git_dir:
        return Verdict("root", State.OK, str(location.root))
    detail = f"{location.root} is not under git, so there are no worktrees or history checks"
    return Verdict("root", State.NOTE, detail, "Run `git init`.")


def _layouts(view: View) -> Iterator[Verdict]:
    catalog = view.catalog
    names = ", ".join(dict.fromkeys(layout.name for layout in catalog.layouts.values()))
    counts = f"{len(catalog.items)} item(s), {sum(1 for _ in catalog.records)} record(s)"
    yield Verdict(
        "layouts", State.OK, f"{names}: {counts}" if names else "none yet; the first write makes one"
    )
    for failure in LOAD_FAILURES:
        yield Verdict("layouts", State.FAULT, f"{failure.path}: {failure.message}", failure.mend)
    errors = [f for f in (*catalog.problems, *dependencies.findings(catalog)) if f.severity is Severity.ERROR]
    for error in errors[:5]:
        yield Verdict("layouts", State.FAULT, f"{error.path}:{error.line}: {error.message}", error.mend)
    if errors[5:]:
        yield Verdict("layouts", State.FAULT, f"{len(errors) - 5} more errors", "Run `bearings check --all`.")


def _store(view: View) -> Verdict:
    if view.store_warning:
        fix = "Check BEARINGS_STORE, and that the state folder can be written."
        return Verdict("store", State.FAULT, view.store_warning, fix)
    return Verdict("store", State.OK, f"{view.store.backend.describe()}: {len(view.claims)} claim(s)")


def _tests(view: View) -> Iterator[Verdict]:
    for command in trust.test_commands(view) or [trust.TestCommand()]:
        yield _test_command(view.location, command)
        foreign = checkouts.foreign_source(view.location, command.suite) if command.line else ""
        if foreign:
            detail = (
                f"`{command.line}` may import {foreign}, of another checkout, and not this worktree's code"
            )
            yield Verdict("tests", State.NOTE, detail, checkouts.CURE)


def _test_command(location: Location, command: trust.TestCommand) -> Verdict:
    root = location.root / command.folder
    if command.unapproved:
        detail = f"{command.unapproved.path} proposes `{command.unapproved.line}`, which is not approved here"
        return Verdict("tests", State.FAULT, detail, "Run `bearings trust`.")
    if not command.line:
        guess = words.quote(detection.test_command(root) or "CMD")
        detail = "no test command, so finished work is unverified"
        return Verdict("tests", State.NOTE, detail, f"Run `bearings init --test-command {guess}`.")
    program = trust.arguments(command.line)[0]
    if not finding.find(program, root):
        detail = f"`{command.line}` is approved, but {program} is not found"
        return Verdict("tests", State.FAULT, detail, "Install it, or run `bearings init --test-command CMD`.")
    where = f" for {command.folder}" if command.folder else ""
    if runner.is_by_test(location, command.suite):
        return Verdict("tests", State.OK, f"`{command.line}` is approved{where}, and reports test by test")
    return Verdict("tests", State.OK, f"`{command.line}` is approved{where}; its exit code decides")


def _meaning(project: Project) -> Verdict:
    found = model_setup.condition(project)
    if found.is_fault:
        return Verdict("meaning", State.FAULT, found.detail, found.fix)
    return Verdict("meaning", State.NOTE if found.fix else State.OK, found.detail, found.fix)


def _hooks(view: View) -> Iterator[Verdict]:
    off = settings(view.tree).hooks_off
    if off:
        yield Verdict("hooks", State.OK, f"switched off by `hooks_off`: {', '.join(off)}")
    now = view.now.timestamp()
    shown = hook_state.showings(view.location, since=now - _LATELY_DAYS * 86400)
    costs: list[str] = []
    for moment in MOMENTS:
        sizes = [one.size for one in shown if one.moment == moment]
        if sizes:
            costs.append(f"{moment} {len(sizes)} time(s), {sum(sizes):,}")
    total = f"{sum(one.size for one in shown):,} characters shown in the last {_LATELY_DAYS} days"
    yield Verdict("hooks", State.OK, "; ".join([total, *costs]))
    with_records = [one for one in shown if one.ids and one.moment != "start"]
    for one in reversed(with_records[-5:]):
        named = some([_named(view, id) for id in one.ids], 3)
        yield Verdict("hooks", State.OK, f"{ago(now - one.at)}, {one.moment}, {one.size} characters: {named}")


def _named(view: View, id: str) -> str:
    record = view.records.get(id)
    return f"{short(id)} ({(record.title or record.text)[:50]})" if record else short(id)


def _merge_driver(project: Project) -> Iterator[Verdict]:
    """The driver is optional, so it is at fault only where the repository asks for it."""
    if project.location.git_dir is None:
        return
    if problem := merge_driver.problem(project):
        state = State.FAULT if merge_driver.is_asked_for(project.location.root) else State.NOTE
        yield Verdict("merge driver", state, problem, merge_driver.FIX)
    elif other := merge_driver.other_python(project):
        yield Verdict("merge driver", State.NOTE, f"it runs another installation, {other}", merge_driver.FIX)
    else:
        yield Verdict("merge driver", State.OK, "installed")


def _config(location: Location, client: Client, launches: dict[_Launch, list[Client]]) -> Iterator[Verdict]:
    again = f"`bearings init --client {client.name}`"
    try:
        entry = configuring.find(location, client.server)
        if entry is None:
            return
        missing, outdated = configuring.missing(location, client), configuring.outdated(location, client)
    except Refusal as refusal:
        yield Verdict(client.name, State.FAULT, str(refusal), f"Then run {again}.")
        return
    path, fields = client.server.path, cast(dict[str, Any], entry if isinstance(entry, dict) else {})
    if launch := _launch(location, fields):
        launches.setdefault(launch, []).append(client)
    elif fields.keys() & {"url", "httpUrl"}:
        yield Verdict(
            client.name, State.NOTE, f"{path} names a URL, which is not tried", "Try it in the client."
        )
    else:
        detail = f"the entry in {path} needs a `command` and a list of `args`"
        yield Verdict(client.name, State.FAULT, detail, f"Delete the entry, then run {again}.")
        return
    if fields.get("enabled") is False or fields.get("disabled") is True:
        yield Verdict(
            client.name, State.FAULT, f"the server is switched off in {path}", "Switch it on there."
        )
    elif missing or outdated:
        wants = [*_by_file("no", missing), *_by_file("an earlier release's", outdated)]
        yield Verdict(client.name, State.NOTE, "; ".join(wants), f"Run {again}.")
    else:
        yield Verdict(client.name, State.OK, ", ".join(dict.fromkeys(one.path for one in client.additions)))


def _by_file(opening: str, additions: list[Addition]) -> Iterator[str]:
    for path in dict.fromkeys(one.path for one in additions):
        names = dict.fromkeys(one.name for one in additions if one.path == path)
        yield f"{opening} {', '.join(names)} in {path}"


def _no_client(location: Location) -> Verdict:
    flags = " ".join(f"--client {client.name}" for client in detection.clients_in_use(location))
    fix = f"Run `bearings init {flags or '--client NAME'}`, unless you use a plug-in, which is not checked."
    return Verdict("clients", State.NOTE, "none is set up here", fix)


def _launch(location: Location, entry: dict[str, Any]) -> _Launch | None:
    def filled(value: object) -> str:
        return str(value).replace(WORKSPACE, str(location.root))

    match entry:
        case {"command": [program, *arguments]}:  # OpenCode's shape.
            entry = {**entry, "command": program, "args": arguments, "env": entry.get("environment", {})}
        case _:
            pass
    command, words, variables = entry.get("command"), entry.get("args", ()), entry.get("env", {})
    if not (command and type(command) is str and type(words) in (list, tuple) and type(variables) is dict):
        return None
    settings = tuple((name, filled(value)) for name, value in entry.get("env", {}).items())
    return _Launch(tuple(map(filled, [command, *words])), settings, filled(entry.get("cwd", "")))


def _handshake(location: Location, launch: _Launch, users: list[Client], approve: Approve) -> Verdict:
    def verdict(state: State, detail: str, fix: str = "") -> Verdict:
        return Verdict("handshake", state, f"{', '.join(client.name for client in users)}: {detail}", fix)

    first = users[0]
    personal = configuring.read(location, first.server.path).outside
    usual = launch == _launch(location, dict(first.server.entry))
    if not (usual or personal or approve(f"{first.server.path} starts the server with: {launch}")):
        fix = "If you trust that command, run `bearings doctor --yes`."
        return verdict(State.NOTE, f"`{launch}` is not what init writes, so it was not run", fix)
    if usual and not shutil.which(launch.command[0]):
        return verdict(State.FAULT, "`bearings` is not on PATH", detection.NOT_ON_PATH)
    fix = "Install Bearings again." if usual else _how_to_mend(first, personal)
    try:
        greeting = handshake.shake(launch.command, location.root / launch.folder, dict(launch.variables))
    except Refusal as refusal:
        return verdict(State.FAULT, f"`{launch}`: {secrets.redact(str(refusal))}", fix)
    if (greeting.name, greeting.version) != ("bearings", VERSION):
        detail = f"`{launch}` is {greeting.name} {greeting.version}, but this is bearings {VERSION}"
        return verdict(State.NOTE, detail, fix)
    return verdict(State.OK, f"`{launch}` gave {greeting.tools} tools in {greeting.seconds:.1f} s")


def _how_to_mend(client: Client, personal: bool) -> str:
    renew = f", or run `bearings init --client {client.name}` with --remove and then without"
    return f"Mend the entry in {client.server.path}{renew if personal else ''}."

"""`bearings init`."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import click

from ...layouts.registry import MARKERS, SETUP_NAMES
from ...memory.project.project import Project
from ...memory.records import model_setup
from ...memory.records.meaning import model_name
from ...memory.trackers import sources
from ...memory.upkeep import maintain
from ...memory.verify import trust
from ...storage import git
from ...storage.errors import Refusal, Unreadable
from ...storage.root import Location, discover, is_too_broad
from ...tools import rendering
from ...tools.maintain import describe
from .. import generated
from ..clients import configuring, detection
from ..clients.catalog import NAMES, Client, clients
from ..clients.configuring import ConfigFile, Setup
from .terminal import confirm, given_root, is_interactive, open_project, root_option, say, stop_progress

_MEANING_OFFER = "Search by meaning too? It fetches a small model from Hugging Face, once."
_ALLOW_OFFER = "Let Claude Code use the tools that run nothing, such as `remember`, without asking each time?"


@click.command(short_help="Set up clients, the test command and a layout.")
@click.option(
    "--client",
    "names",
    type=click.Choice(NAMES, case_sensitive=False),
    multiple=True,
    metavar="NAME",
    help=f"Add the server, hooks and instructions for: {', '.join(NAMES)}. [repeatable]",
)
@click.option(
    "--allow-tools",
    is_flag=True,
    help="With --client claude-code: allow the tools that run and delete nothing, as `claude -p` needs.",
)
@click.option("--test-command", metavar="CMD", help="The command that runs the tests; this also approves it.")
@click.option("--layout", type=click.Choice(SETUP_NAMES), help="The files to set up.")
@click.option("--merge-driver", is_flag=True, help="Have git merge memory files by their structure.")
@click.option(
    "--meaning", is_flag=True, help="Fetch a small model (23 MB), so that search goes by meaning too."
)
@click.option(
    "--model-folder", metavar="DIR", default="", help="Like --meaning, with the model in this folder."
)
@click.option("--remove", is_flag=True, help="Undo --client or --merge-driver; alone, undo all of them.")
@click.option("--dry-run", is_flag=True, help="Show the changes and make none.")
@click.option("--yes", "-y", is_flag=True, help="Consent to changing a client's file outside the project.")
@root_option
def init(
    names: tuple[str, ...],
    allow_tools: bool,
    test_command: str | None,
    layout: str | None,
    merge_driver: bool,
    meaning: bool,
    model_folder: str,
    remove: bool,
    dry_run: bool,
    yes: bool,
    root: str,
) -> None:
    """Set up clients, the test command and a layout. All that you had is kept, and nothing is committed.

    In a terminal, with none of them named, it offers the clients and the test command that it detects, the
    model, and to update what an earlier release set up.
    """
    meaning = meaning or bool(model_folder)
    if remove and (layout or test_command or meaning):
        raise click.UsageError("--remove undoes --client and --merge-driver. Memory files stay.")
    if allow_tools and (remove or "claude-code" not in names):
        raise click.UsageError("--allow-tools goes with --client claude-code, and --remove undoes both.")
    project = open_project(given_root(root) or _unmarked_folder())
    unnamed = not (names or test_command or layout or merge_driver or meaning)
    if unnamed and remove:
        names, merge_driver = NAMES, project.location.git_dir is not None
    elif unnamed and is_interactive():
        names, test_command = _offer(project)
        meaning = model_setup.can_be_offered(project) and confirm(_MEANING_OFFER, default=True)
    # Outside git, a client's server finds the project only by its memory files.
    needs_marking = not (remove or merge_driver or _is_in_project(project.location.root))
    if test_command or layout or needs_marking or not (names or merge_driver or meaning):
        _set_up_files(project, layout or "", test_command or "", dry_run)
    faults: list[str] = []
    try:
        if unnamed or not remove:
            for change in generated.mark_events(project, dry_run=dry_run, remove=remove):
                say(change)
        if merge_driver:
            from ..merge_driver import install

            done = install(project, dry_run=dry_run, remove=remove)
            say("\n".join(done) or ("" if unnamed else "The merge driver is not installed."))
    except Unreadable as fault:
        faults.append(str(fault))
    if chosen := [client for client in clients(project.location) if client.name in names]:
        allow = allow_tools or (not (remove or dry_run or yes) and _offer_rules(project, chosen))
        setup = Setup(project.location, chosen, remove=remove, allow=allow)
        faults += _set_up_clients(setup, chosen, remove=remove, dry_run=dry_run, yes=yes)
    elif unnamed:
        say(_client_hint(project.location))
    if faults:
        raise Refusal("\n".join(f"Left untouched: {fault}" for fault in faults))
    if meaning:
        _set_up_meaning(project, model_folder, dry_run)
    if not remove:
        say("\n".join(sources.hints(project.location, memories=True, personal=True)))


def _set_up_meaning(project: Project, folder: str, dry_run: bool) -> None:
    if dry_run:
        with project.reading() as view:
            say(f"Would set up search by meaning with {folder or model_name(view)}.")
        return
    done = model_setup.install(project, folder)
    stop_progress()
    say(done)


def _offer(project: Project) -> tuple[tuple[str, ...], str]:
    location = project.location
    found = [one for one in detection.clients_in_use(location) if not configuring.is_set_up(location, one)]
    questions = {one.name: f"Update the set-up of {one.title}?" for one in _behind(location)}
    questions |= {one.name: f"Set up {one.title}?" for one in found}
    names = tuple(name for name, question in questions.items() if confirm(question, default=True))
    with project.reading() as view:
        known = trust.test_command(view)
    guess = "" if known.line or known.unapproved else detection.test_command(location.root)
    if known.unapproved:
        trust.ask_for(project, known)
    return names, guess if guess and confirm(f"Let `{guess}` decide what is done?", default=True) else ""


def _behind(location: Location) -> list[Client]:
    return [client for client in clients(location) if configuring.is_behind(location, client)]


def _client_hint(location: Location) -> str:
    flags = " ".join(f"--client {client.name}" for client in _behind(location))
    if flags:
        return f"To update the clients that are set up here, run `bearings init {flags}`."
    return f"To connect an agent, run `bearings init --client NAME` with one of: {', '.join(NAMES)}."


def _offer_rules(project: Project, chosen: Sequence[Client]) -> bool:
    return any(_lacks_rules(project.location, one) for one in chosen) and confirm(_ALLOW_OFFER, default=True)


def _lacks_rules(location: Location, client: Client) -> bool:
    """Whoever has kept only some of the rules is not asked again."""
    try:
        found = [configuring.find(location, rule) for rule in client.permissions]
    except Refusal:
        return False  # The file is named when its hooks are due.
    return bool(found) and not any(found)


def _set_up_files(project: Project, layout: str, test_command: str, dry_run: bool) -> None:
    setting = maintain.set_test_command(project, test_command, not dry_run) if test_command else None
    result = maintain.maintain(project, "init", "", layout, not dry_run)
    if setting:
        diff = "\n".join(filter(None, [setting.diff, result.diff]))
        result = replace(result, summary=setting.summary + result.summary, diff=diff)
    if result.summary:
        say(describe(result, "Run it again without --dry-run to do it."))
    else:
        say("\n".join(["The memory files are already set up.", *rendering.written_rows(result.written)]))


def _set_up_clients(
    setup: Setup, chosen: Sequence[Client], *, remove: bool, dry_run: bool, yes: bool
) -> list[str]:
    """Gives what is wrong with each file that was left untouched."""
    faults, written = list(setup.faults), False
    for file in setup.changes:
        summary = _summary(file, remove)
        try:
            if dry_run:
                say("\n".join([f"Would {summary}", "```diff", *_changed_lines(file), "```"]))
                continue
            if file.outside and not (yes or confirm(f"Outside the project, {summary}?")):
                raise Refusal(f"{file.path} is outside the project. To consent, run this again with --yes.")
            setup.write(file)
            say(f"- {summary}")
            written = True
        except Refusal as refusal:
            faults.append(str(refusal))
    say("\n".join(setup.remarks))
    if not setup.changes and not faults:
        say(
            "No client has anything to remove." if remove else "Already set up; no client's file was changed."
        )
    if written and not remove:
        say("\n".join(_next_steps(setup, chosen)))
    if not (remove or dry_run):
        # Hooks are silent in a project without this folder or any memory, and a sandbox cannot create it.
        with suppress(OSError):
            setup.location.make_state()
    return faults


def _summary(file: ConfigFile, remove: bool) -> str:
    steps = {"remove" if remove else "add": file.parts, "renew": file.renewed}
    done = [f"{verb} {', '.join(dict.fromkeys(parts))}" for verb, parts in steps.items() if parts]
    return f"{file.action} {file.path}: {'; '.join(done)}"


def _changed_lines(file: ConfigFile) -> Iterator[str]:
    """With no context, since a client's config holds other servers' keys."""
    import difflib

    from ...storage import secrets

    before, after = ((text or "").splitlines() for text in (file.before, file.after))
    lines = list(difflib.unified_diff(before, after, n=0, lineterm=""))[2:]
    return (secrets.redact(line) for line in lines if not line.startswith("@@"))


def _unmarked_folder() -> str:
    """Running init says that this folder is the project, even if it is outside git and has no memory yet."""
    here = Path.cwd()
    return "" if _is_in_project(here) or os.environ.get("BEARINGS_ROOT") or is_too_broad(here) else "."


def _is_in_project(folder: Path) -> bool:
    try:
        discover(folder, MARKERS)
    except Refusal:
        return False
    return True


def _next_steps(setup: Setup, chosen: Sequence[Client]) -> Iterator[str]:
    location = setup.location
    yield "\n## Next"
    if not shutil.which("bearings") and any(client.others for client in chosen):
        yield f"- Clients look for `bearings` on PATH, and it is not there. {detection.NOT_ON_PATH}"
    for client in chosen:
        if configuring.is_set_up(location, client):
            yield f"- {client.title}: {client.first_start}."
        if not setup.allow and _lacks_rules(location, client):
            yield f"- {client.title} asks before each `remember`. To spare that, add --allow-tools."
    inside = [file.path for file in setup.changes if not file.outside]
    ignored = git.ask(location.root, "check-ignore", "--", *inside) if location.git_dir and inside else ""
    if ignored:
        yield f"- Git ignores {', '.join(ignored.splitlines())}. To share it, use `git add --force`."
    yield "- `bearings doctor` checks the set-up."

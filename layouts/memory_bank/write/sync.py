"""Keeping the checklist, the status page and the roadmap in step with the plans, in the same transaction.

The plans are the truth, and the other pages repeat parts of them among text that people wrote. So a write
changes only the lines about its own plan, and leaves the words that people gave them alone.
A page that is broken is named in the reply and skipped.
"""

import re
from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager
from functools import partial

from ....storage.errors import Unreadable
from ....storage.markdown import Document
from ...api.requests import Write
from ...common.dates import day_in
from ..locate import Places
from ..read import pages, plans, prose
from ..read.bank import Bank
from ..read.plans import PlanFile
from . import checklist, roadmap, setup, traceability

_TITLES = {pages.ACTIVE: "Active plans", pages.RECENT: "Recently done (last 10)"}
_ROW = re.compile(r"- (?:\[[\w-]+\] |[\d-]{10} — )?\[[^\]]+\]\(plans/")
_STATUS = re.compile(f"`(?:{'|'.join(plans.STATUSES)})`")


def keep_in_step(write: Write, places: Places, path: str, *, enlist: bool = False) -> None:
    """Bring what other files say about one plan or spec up to date.

    A plan that the bank does not list as active is added to the lists only if `enlist` is set.
    """
    bank = Bank(write.files, places)
    plan = next((plan for plan in bank.plans if plan.path == path), None)
    if plan:
        is_live = plan.is_open and (enlist or _is_live(bank, plan))
        add = is_live and bank.work.signs.has_active_list
        if enlist and is_live and not add:
            # A list of this plan alone would make every other open plan inactive.
            offered = [other for id, other in bank.work.plans.items() if bank.work.is_live(id)]
            list_plans(write, places, offered)
        add |= is_live and not any(other.is_open for other in bank.plans if other is not plan)
        with unless_broken(write):
            checklist.mirror(write, places, plan, complete=is_live, is_new=enlist)
        for role in ("status", "roadmap"):
            edit_block(write, places, role, pages.ACTIVE, lambda lines: with_active(lines, plan, add=add))
        regroup(write, bank, plan, add=is_live)
    with unless_broken(write):
        traceability.refresh(write, bank)


def _is_live(bank: Bank, plan: PlanFile) -> bool:
    return any(file is plan and bank.work.is_live(id) for id, file in bank.work.plans.items())


def list_plans(write: Write, places: Places, listed: Sequence[PlanFile]) -> None:
    """See that both lists of active plans have these."""

    def listing(lines: list[str]) -> list[str]:
        for plan in listed:
            lines = with_active(lines, plan, add=True)
        return lines

    for role in ("status", "roadmap"):
        edit_block(write, places, role, pages.ACTIVE, listing)


def regroup(write: Write, bank: Bank, plan: PlanFile, *, add: bool) -> None:
    """Put a plan in its group of the roadmap's generated block, where the roadmap has one."""
    regrouped = partial(roadmap.with_plan, plan=plan, others=bank.plans, add=add)
    edit_block(write, bank.places, "roadmap", pages.AUTO, regrouped)


def with_active(lines: list[str], plan: PlanFile, *, add: bool) -> list[str]:
    """The lines of an active-plans block, with the plan's status up to date, or without a closed plan."""
    found = [n for n, line in enumerate(lines) if pages.is_row_of(line, plan.name)]
    if not plan.is_open:
        return [line for n, line in enumerate(lines) if n not in found]
    if found:
        line = _STATUS.sub(f"`{plan.status}`", lines[found[0]], count=1)
        return [*lines[: found[0]], line, *lines[found[0] + 1 :]]
    day = day_in(plan.name) or day_in(plan.value("created")) or "undated"
    return [*lines, f"- [{day}] [plans/{plan.name}](plans/{plan.name}) — {plan.heading}"] if add else lines


def retitle(write: Write, places: Places, plan: PlanFile, heading: str) -> None:
    """Give a plan's generated rows its new heading."""

    def renamed(lines: list[str]) -> list[str]:
        return [
            line.removesuffix(plan.heading) + heading if _is_generated(line, [plan]) else line
            for line in lines
        ]

    for role, name in (("status", pages.ACTIVE), ("roadmap", pages.ACTIVE), ("roadmap", pages.AUTO)):
        edit_block(write, places, role, name, renamed, archive=False)


def trimmed(lines: list[str]) -> list[str]:
    """The lines of the recent-done block without its oldest entries."""
    entries = [n for n, line in enumerate(lines) if re.match(prose.BULLET, line)]
    return lines[: entries[pages.RECENT_KEPT]] if len(entries) > pages.RECENT_KEPT else lines


def with_recent(lines: list[str], line: str, known: Sequence[PlanFile]) -> list[str]:
    """The recent-done block with a new first entry. That pushes out the last, if nobody wrote it by hand."""
    lines = [line, *lines]
    kept = trimmed(lines)
    return kept if len(kept) == len(lines) - 1 and _is_generated(lines[-1], known) else lines


def edit_block(
    write: Write,
    places: Places,
    role: str,
    name: str,
    edit: Callable[[list[str]], list[str]],
    *,
    archive: bool = True,
) -> None:
    """Change the inside of a managed block. A list of plans is made if there is something to put in it.

    People write in these blocks too, so a line that leaves and was not generated goes to the archive.
    """
    path = places.core[role]
    with unless_broken(write):
        document = setup.core(write, places, role)
        blocks, broken = pages.blocks_of(document)
        if name in broken:
            raise Unreadable(path, broken[name][0], f"the markers of {name} do not pair")
        if block := blocks.get(name):
            old = document.lines[block.start + 1 : block.end]
            inside = edit(old)
            if inside == old:
                return
            if archive:
                _archive(write, places, role, old, inside)
            write.files.write(path, document.spliced([(block.start + 1, block.end, inside)]))
        elif name in _TITLES and (inside := edit([])):
            write.files.write(path, _with_block(document, name, inside))


def _archive(write: Write, places: Places, role: str, old: list[str], new: list[str]) -> None:
    kept = {_STATUS.sub("", line) for line in new}
    gone = [line for line in old if _STATUS.sub("", line) not in kept and not roadmap.is_filler(line)]
    known = Bank(write.files, places).plans if gone else []
    written = [line for line in gone if not _is_generated(line, known)]
    if written:
        path = places.at(f"archive/{role}.md")
        text = write.files.text(path) or f"# Lines that left the lists of the {role} page\n\n"
        write.files.write(path, "\n".join([text.removesuffix("\n"), *written, ""]))
        write.say_once(f"Hand-written lines that left {places.core[role]} are kept in {path}.")


def _is_generated(line: str, known: Sequence[PlanFile]) -> bool:
    return bool(_ROW.match(line)) and any(line.endswith(f"/{p.name}) — {p.heading}") for p in known)


def relink(write: Write, places: Places, source: str, target: str) -> None:
    """Point the core files at a file's new place. The progress log is history, and keeps the old one."""
    name = re.escape(places.relative(source))
    old = re.compile(rf"{name}(?<![\w-]{name})(?!\w)")
    for path in (path for role, path in places.core.items() if role != "progress"):
        with unless_broken(write):
            text = write.files.text(path) or ""
            if places.relative(source) in text:
                write.files.write(path, old.sub(lambda _: places.relative(target), text))


@contextmanager
def unless_broken(write: Write) -> Generator[None]:
    """A broken page must not stop work on the plans, which are the truth: it is left, and named."""
    try:
        yield
    except Unreadable as problem:
        write.say_once(
            f"{problem.path}:{problem.line} was not updated: {problem.reason}. "
            "Mend it, then call maintain with action=rebuild."
        )


def _with_block(document: Document, name: str, inside: list[str]) -> str:
    lines = ["", f"<!-- {name} -->", *inside, f"<!-- /{name} -->"]
    at = document.content_end(0, len(document.lines))
    if section := document.heading(rf"\W*{_TITLES[name].partition(' (')[0]}"):
        at = section.start + 1
    else:
        lines = ["", f"## {_TITLES[name]}", *lines]
    return document.spliced([(at, at, lines)])

"""Rules on the core files, the backlog, the progress log and the notes."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ...api.checking import Fault, RuleSet
from ...api.model import Record, Severity
from ...codemap import freshness, ownership
from ...common.dates import day_in
from ..read import index, notes, pages, progress, prose
from .subject import Subject

RULES = RuleSet[Subject]()
_LINES = {"status": 60, "roadmap": 80, "checklist": 100}
_REBUILD = "Call maintain with action=rebuild."


@RULES.rule("CORE", Severity.ERROR, _REBUILD)
def core(bank: Subject) -> Iterator[Fault]:
    """The five core files exist, under today's names or older ones."""
    for role, path in bank.places.core.items() if bank.places.is_bank else ():
        if not bank.tree.is_file(path):
            yield Fault(path, 1, f"The bank has no {role} file.")


@RULES.rule("ID-UNIQUE", Severity.ERROR, "Call maintain(action=renumber).")
def id_unique(bank: Subject) -> Iterator[Fault]:
    """No idea or decision id is defined twice."""
    seen: set[str] = set()
    for listing in bank.backlog.listings if bank.backlog else ():
        id = re.sub(r"-0+(?=\d)", "-", listing.defines)
        if id and id in seen:
            yield Fault(
                listing.record.path,
                listing.start + 1,
                f"{listing.defines} is defined twice.",
                listing.defines,
            )
        seen.add(id)


@RULES.rule(
    "ID-GRAMMAR",
    Severity.WARNING,
    "Write `### I-NNN — title [MED, NEW, DATE]` or `### ADR-NNN — title [DATE]`.",
)
def id_grammar(bank: Subject) -> Iterator[Fault]:
    """Ideas and decisions use the exact heading form, priorities and statuses."""
    schemes: dict[str, list[Record]] = {}
    for listing in bank.backlog.listings if bank.backlog else ():
        record, sequence = listing.record, listing.defines.partition("-")[0]
        if sequence not in ("", "I", "ADR"):
            schemes.setdefault(sequence, []).append(record)
        elif not listing.exact:
            yield Fault(record.path, record.line, f"{record.id} is not in the standard form.", record.id)
    for sequence, (first, *others) in schemes.items():
        message = (
            f"Ids such as {first.id} are read here, but not by the bank's own scripts ({len(others) + 1})."
        )
        yield Fault(
            first.path, first.line, message, sequence, Severity.INFO, "Leave them, or renumber by hand."
        )


@RULES.rule("PROGRESS-CHAIN", Severity.ERROR, "Restore the entry from git, and append the correction.")
def progress_chain(bank: Subject) -> Iterator[Fault]:
    """The entries whose hashes `index.json` keeps are in the log once, unchanged and together."""
    values = bank.read(bank.places.at(index.NAME), index.parse) or {}
    tail = [
        (row.get("heading"), str(row.get("sha256")))
        for row in index.rows(values.get("progress_chain"), "tail")
    ]
    path = bank.places.core["progress"]
    if not tail or (links := bank.read(path, progress.links)) is None:
        return
    places: dict[tuple[str, str], set[int]] = {}
    wanted = {sha for _, sha in tail}
    for n, (title, hashes) in enumerate(links):
        for sha in hashes & wanted:
            places.setdefault((title, sha), set()).add(n)
    matches = [places.get((str(heading), sha), set[int]()) for heading, sha in tail]
    runs = [start for start in matches[0] if all(start + n in found for n, found in enumerate(matches))]
    if lost := [heading for (heading, _), found in zip(tail, matches, strict=True) if not found]:
        yield Fault(path, 1, f"The entry {lost[0]!r} has changed or gone since its hash was kept.")
    elif len(runs) != 1:
        yield Fault(path, 1, f"The hashed entries are {'repeated' if runs else 'no longer in one run'}.")


@RULES.rule("PROGRESS-ORDER", Severity.INFO, "Leave it; add new entries at the end, under `## DATE`.")
def progress_order(bank: Subject) -> Iterator[Fault]:
    """The log's H2 headings are dated, and the dates never go back."""
    path, headings = bank.places.core["progress"], bank.progress.headings if bank.progress else ()
    for line, title, _ in (heading for heading in headings if not heading[2]):
        yield Fault(path, line, f"The heading {prose.gist(title, 60)!r} does not start with a date.")
    for (_, _, earlier), (line, _, day) in pairwise(heading for heading in headings if heading[2]):
        if day < earlier:
            yield Fault(path, line, f"An entry of {day} follows one of {earlier}.")


@RULES.rule("LINK", Severity.WARNING, "Point it at the file's present place, or remove it.")
def link(bank: Subject) -> Iterator[Fault]:
    """The plans, notes, reports and experiments that core files name exist. The progress log is exempt."""
    paths = [path for role, path in bank.places.core.items() if role != "progress" and bank.places.is_bank]
    places = {path.rpartition("/")[2]: bank.places.relative(path) for path in bank.markdown}
    for path, found in bank.mentions(paths):
        for line, target in found.paths:
            if not bank.tree.is_file(bank.places.at(target)):
                moved = places.get(target.rpartition("/")[2])
                yield Fault(
                    path,
                    line,
                    f"{target} does not exist.",
                    target,
                    mend=f"It is at {moved}." if moved else "",
                )


@RULES.rule("FRONTMATTER", Severity.WARNING, "Close it with a line of `---`.")
def front_matter(bank: Subject) -> Iterator[Fault]:
    """Front matter that opens also closes."""
    for path, found in bank.mentions(bank.markdown):
        if found.unclosed_front_matter:
            yield Fault(path, 1, "The front matter is not closed, so it is read as text.")


@RULES.rule("SUPERSEDED", Severity.WARNING, "Write `[SUPERSEDED: DATE -> path#heading]`.")
def superseded(bank: Subject) -> Iterator[Fault]:
    """A SUPERSEDED tag has a real date and a target that exists."""
    for path, found in bank.mentions(bank.markdown):
        for line, tag in found.superseded:
            day, _, target = (part.strip() for part in tag.replace("→", "->").partition("->"))
            file = target.partition("#")[0] or bank.places.relative(path)
            if not day_in(day):
                yield Fault(path, line, f"{day[:40]!r} in a SUPERSEDED tag is not a real date.")
            elif not target or not (bank.tree.is_file(bank.places.at(file)) or bank.tree.is_file(file)):
                yield Fault(path, line, f"The target {target[:120]!r} of a SUPERSEDED tag does not exist.")


@RULES.rule("GRAPH", Severity.WARNING, "Call maintain with action=map.")
def graph(bank: Subject) -> Iterator[Fault]:
    """Each line of `codebase/graph.json` parses, and its counts match its rows."""
    path = bank.places.at(f"codebase/{ownership.GRAPH}")
    if read := bank.read(path, freshness.summary):
        mend = ownership.graph_mend(bank.tree, bank.places.at("codebase"))
        yield from (Fault(path, line, message, mend=mend) for line, message in read.faults)


@RULES.rule("NOTE-SHAPE", Severity.INFO, "Keep one lesson to a note, named DATE_HH-MM_slug.md.")
def note_shape(bank: Subject) -> Iterator[Fault]:
    """A note has the standard name, and 5 to 15 lines that are not blank."""
    for note in (note for note in bank.notes if bank.places.is_bank and not note.archived):
        if not notes.STANDARD_NAME.fullmatch(note.record.id.rpartition("/")[2]):
            yield Fault(note.record.path, 1, "The note's name is not DATE_HH-MM_slug.md.")
        if not 5 <= note.length <= 15:
            yield Fault(note.record.path, 1, f"The note has {note.length} lines, not 5 to 15.")


@RULES.rule("SIZE", Severity.INFO, "Move history to the progress log.")
def size(bank: Subject) -> Iterator[Fault]:
    """Status has at most 60 lines, the roadmap 80, the checklist 100 (a warning past 120), a codebase page
    70, and recent-done 10 entries."""
    limits = {bank.places.core[role]: limit for role, limit in _LINES.items() if bank.places.is_bank}
    pages_of_code = {bank.places.at(f"codebase/{name}"): freshness.PAGE_LINES for name in freshness.PAGES}
    for path, found in bank.mentions([*limits, *pages_of_code]):
        if found.lines > (limit := (limits | pages_of_code)[path]):
            is_far_over = path == bank.places.core["checklist"] and found.lines > 120
            mend = "Cut it to what a newcomer needs." if path in pages_of_code else ""
            if path == bank.places.core["checklist"]:
                mend = "Call maintain with action=compact, and move what history is left to the progress log."
            yield Fault(
                path,
                limit + 1,
                f"It has {found.lines} lines; the limit is {limit}.",
                severity=Severity.WARNING if is_far_over else None,
                mend=mend,
            )
    recent = bank.status.blocks.get(pages.RECENT) if bank.status else None
    if recent and len(recent.rows) > pages.RECENT_KEPT:
        message = f"{pages.RECENT} has {len(recent.rows)} entries; the limit is {pages.RECENT_KEPT}."
        mend = "Call maintain with action=compact."
        yield Fault(bank.places.core["status"], recent.start + 1, message, pages.RECENT, mend=mend)


@RULES.rule("STALE", Severity.INFO, "Bring it up to date.")
def stale(bank: Subject) -> Iterator[Fault]:
    """No core file but the backlog is 30 days old, the index lists every note, the graph is within 24 hours
    and 50 commits of now, and each codebase page is within 30 days and 50 commits."""
    for role, path in bank.places.core.items() if bank.places.is_bank else ():
        if role != "backlog" and (days := bank.days_unchanged(path)) >= 30:
            yield Fault(path, 1, f"It has not changed for {days} days.")
    if bank.places.is_bank and (values := bank.read(path := bank.places.at(index.NAME), index.parse)):
        known = {str(row.get("path")) for row in index.rows(values, "notes")}
        if missing := sum(bank.places.relative(note.record.path) not in known for note in bank.notes):
            yield Fault(path, 1, f"It lacks {missing} of the notes.", mend=_REBUILD)
    for path, message, mend in freshness.stale(bank.tree, bank.places.at("codebase"), bank.now):
        yield Fault(path, 1, message, mend=mend)

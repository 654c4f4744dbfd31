"""Adding, superseding, changing and removing ADRs, with a generated index kept fresh."""

import posixpath
import re
from dataclasses import replace

from ....storage import escaping, git
from ....storage.errors import Refusal
from ....storage.markdown import Document, hide_private
from ....storage.trees.tree import Tree, join
from ...api.model import Kind, Record
from ...api.requests import Change, Entry, Write
from .. import locate
from ..fields import DECISION, NEW_DECISION
from ..locate import BuildFolder, Folder
from ..read import index
from ..read.decision import (
    DATED,
    NAME,
    NO_TICKET,
    SECTIONS,
    Decision,
    Style,
    fields,
    highest_mention,
    is_content,
    is_template,
    parse,
    section,
)
from . import composing, superseding

_STATUSES = ("Proposed", "Accepted", "Rejected", "Deprecated")


def add(write: Write, entry: Entry, build_folder: BuildFolder) -> str:
    NEW_DECISION.allow(entry.fields, "A decision")
    found = locate.present(write.files, build_folder)
    folder = next((f for f in found if entry.supersedes in f.by_id), (*found, Folder(locate.DEFAULT))[0])
    if repeated := _repeated(folder, entry):
        write.said.append(f"{repeated} already says this, so no second ADR was written.")
        return repeated
    if folder.in_build:
        NEW_DECISION.require(entry.fields, ["revisit"], "A decision here")
        # The build's index may have no empty cell.
        ticket = entry.fields.get("ticket") or entry.item or NO_TICKET
        entry = replace(entry, fields={**entry.fields, "ticket": ticket})
    status = _status(entry.fields.get("status") or entry.status or "Accepted")
    date = entry.at[:10] or write.today
    path, digits, style = _place(write, folder, entry, date)
    old = folder.by_id.get(entry.supersedes)
    replaced = superseding.link(old, style) if old else ""
    write.files.write(path, composing.compose(entry, style, digits, status, date, replaced))
    new = parse(path, write.files.text(path) or "")
    if old:
        superseding.mark(write, folder, old, new, date)
    refresh_index(write, folder)
    readme = write.files.find(folder.path, "README.md", "index.md")
    if (
        readme
        and not index.is_generated(write.files, folder.path)
        and _lists_any(write.files, readme, folder)
    ):
        write.said.append(
            f"{readme} is kept by a person and was left as it is; list the ADR there if it should be."
        )
    return folder.prefix + new.record.id


def forget(write: Write, record: Record, build_folder: BuildFolder) -> None:
    folder, gone = _find(write.files, record, build_folder)
    if folder.in_build and _is_committed(write, record.path):
        write.said.append(
            f"{record.id} is committed, so the build's history check reports its removal. To replace a "
            f"decision and keep its record, call remember with kind=decision and supersedes={record.id}."
        )
    write.files.delete(record.path)
    for older in folder.decisions:
        if older is not gone and folder.successor(older) is gone:
            superseding.unmark(write, older, gone)
    refresh_index(write, folder)


def update(write: Write, record: Record, change: Change, build_folder: BuildFolder) -> None:
    DECISION.allow(change.fields, "A decision")
    folder, decision = _find(write.files, record, build_folder)
    sections = {name: text for name, text in change.fields.items() if name in SECTIONS}
    is_replaced = change.status.lower() == "superseded" or "superseded_by" in change.fields
    status = _status(change.status) if change.status.lower() not in ("", "superseded") else ""
    if status and (is_replaced or decision.successor is not None):
        raise Refusal(
            f"A superseded ADR has no other status. To bring {record.id} back, remember a new decision."
        )
    if (status or sections) and folder.in_build:
        raise Refusal(
            f"{record.id} is frozen: the build's history check allows an ADR no change but its supersession. "
            f"Call remember with kind=decision and supersedes={record.id}."
        )
    text = write.files.text(record.path) or ""
    for name, body in sections.items():
        text = _with_section(Document(text), name, composing.headings(decision.style)[name], body)
    write.files.write(record.path, _with_status(Document(text), status) if status else text)
    if is_replaced:
        DECISION.require(change.fields, ["superseded_by"], "Superseding an ADR")
        newer = folder.by_id.get(change.fields["superseded_by"].strip())
        if newer is None or newer is decision or newer.successor is not None:
            raise Refusal(
                f"`superseded_by` must be the id of another ADR in {folder.path} that still stands."
            )
        superseding.mark(write, folder, decision, newer, write.today)
        superseding.link_back(write, folder, decision, newer)
    if change.note:
        write.remember(Entry(Kind.LOG, change.note, title=f"Note on {record.id}"))
    refresh_index(write, folder)


def next_number(write: Write, folder: str, above: int = 0) -> int:
    """A number that no worktree has, past every one that the folder and the memory around it mention."""
    tree, docs = write.files, posixpath.dirname(folder)
    places = (folder, join(docs, "build"), join(docs, "tickets"), ".memory-bank")
    paths = (path for place in places for path in tree.files(place, ".md"))
    mentioned = (tree.parsed_or_none(path, highest_mention, conflicts_ok=True) or 0 for path in paths)
    return write.next_id("ADR", max([above, *_taken(tree, folder), *mentioned]))


def refresh_index(write: Write, folder: Folder) -> None:
    """Regenerate an index that was generated. Only the build layout requires one."""
    required = folder.in_build and not write.files.find(folder.path, "README.md")
    if required or index.is_generated(write.files, folder.path):
        _write_index(write, folder.path)


def rebuild(write: Write, build_folder: BuildFolder, *, create: bool) -> None:
    for folder in locate.present(write.files, build_folder):
        readme = write.files.find(folder.path, "README.md")
        if readme and not index.is_generated(write.files, folder.path):
            write.said.append(f"{readme} was written by a person, so it is not replaced.")
        elif create and not readme and index.adr_files(write.files, folder.path):
            _write_index(write, folder.path)
        else:
            refresh_index(write, folder)


def _is_committed(write: Write, path: str) -> bool:
    location = write.files.location
    return bool(location.git_dir and git.ask(location.root, "ls-tree", "--name-only", "HEAD", "--", path))


def _write_index(write: Write, folder: str) -> None:
    write.files.write(index.index_path(folder), index.render_index(write.files, folder), generated=True)


def _find(tree: Tree, record: Record, build_folder: BuildFolder) -> tuple[Folder, Decision]:
    for folder in locate.present(tree, build_folder):
        for decision in folder.decisions:
            if decision.record.path == record.path:
                return folder, decision
    raise Refusal(f"{record.id} is not in this worktree's files. Call again with the `root` that has it.")


def _repeated(folder: Folder, entry: Entry) -> str:
    said = hide_private(entry.title) or composing.title_of(entry), entry.text
    standing = (one for one in folder.decisions if one.successor is None and not entry.supersedes)
    same = (one for one in standing if (one.record.title, one.text) == said)
    complete = (one for one in same if all(text in one.record.text for text in _sections(entry)))
    return next(map(folder.id_of, complete), "")


def _sections(entry: Entry) -> list[str]:
    return [text for name, text in entry.fields.items() if name in SECTIONS]


def _lists_any(tree: Tree, readme: str, folder: Folder) -> bool:
    """Whether a page is a list of the ADRs. Many only explain what an ADR is."""
    text = tree.text_or_empty(readme)
    return any(
        posixpath.basename(one.record.path)[:-3] in text or one.record.id in text for one in folder.decisions
    )


def _place(write: Write, folder: Folder, entry: Entry, date: str) -> tuple[str, str, Style]:
    """The path, number and style of a new ADR, after the manner of the folder's latest."""
    last = _latest(folder)
    file = posixpath.basename(last.record.path) if last else ""
    style = last.style if last else Style.BUILD
    if dated := DATED.fullmatch(file):
        digits, start = "", date.replace("-", dated[2]) + dated[3]
        style = Style.MADR_LIST if style is Style.BUILD else style
    elif name := NAME.fullmatch(file):
        digits = f"{_number(write, folder, entry):0{len(name[2])}}"
        start = f"{name[1]}{digits}{'_' if name[3] == '_' else '-'}"
    elif write.files.is_file(".adr-dir") and not folder.in_build:
        digits = f"{_number(write, folder, entry):04}"
        start, style = f"{digits}-", Style.NYGARD
    elif write.files.is_file(".log4brains.yml") and not folder.in_build:
        digits, start, style = "", f"{date.replace('-', '')}-", Style.MADR_LIST
    else:
        digits = f"{_number(write, folder, entry):03}"
        start = f"ADR-{digits}-"
    stem = join(folder.path, start)
    slug = escaping.slug(composing.title_of(entry), lambda name: write.files.exists(f"{stem}{name}.md"))
    # A number must not be read as the start of a date, nor the file as a template.
    if digits and (not NAME.fullmatch(f"{start}{slug}.md") or is_template(f"{start}{slug}.md")):
        slug = f"on-{slug}"
    return f"{stem}{slug}.md", digits, style


def _latest(folder: Folder) -> Decision | None:
    """A folder that has both numbers and dates goes on with the kind that it took up last."""
    newest_first = [one for one in reversed(folder.decisions) if one.recognised]
    numbered = next((one for one in newest_first if one.number is not None), None)
    dated = next((one for one in newest_first if one.number is None and not folder.in_build), None)
    if numbered and dated:
        return numbered if numbered.record.at[:10] > dated.record.at[:10] else dated
    return numbered or dated


def _number(write: Write, folder: Folder, entry: Entry) -> int:
    kept = re.fullmatch(r"ADR-(\d{1,6})", entry.id.removeprefix(folder.prefix))
    if kept and int(kept[1]) not in _taken(write.files, folder.path):
        return int(kept[1])
    return next_number(write, folder.path, max((one.highest for one in folder.decisions), default=0))


def _taken(tree: Tree, folder: str) -> set[int]:
    return {
        int(name[2])
        for name in map(NAME.fullmatch, tree.entries(folder))
        if name and not is_template(name[0])
    }


def _status(word: str) -> str:
    if word.strip().capitalize() not in _STATUSES:
        raise Refusal(f"{word!r} is not a status of a decision. Use one of {', '.join(_STATUSES)}.")
    return word.strip().capitalize()


def _with_status(document: Document, status: str) -> str:
    if field := fields(document).get("status"):
        word = status.lower() if field.value.strip("\"'").islower() else status
        return document.spliced(
            [(field.line, field.line + 1, [document.lines[field.line][: field.column] + word])]
        )
    below = document.top.start + 1 if document.top else document.front_matter_end
    return document.spliced([(below, below, ["", f"- **Status:** {status}"])])


def _with_section(document: Document, name: str, heading: str, text: str) -> str:
    found = section(document, name)
    start, end = (found.start + 1, found.end) if found else (0, len(document.lines))
    while end > start and not (document.lines[end - 1].strip() and is_content(document.lines[end - 1])):
        end -= 1
    lines = ["", composing.paragraphs(text)] if text else []
    return document.spliced([(start, end, lines) if found else (end, end, ["", f"## {heading}", *lines])])

"""Adding and removing events, with the digest kept fresh where there is one."""

import json
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from ... import templates
from ...storage.errors import Refusal, Unreadable
from ...storage.trees import hashing
from ...storage.trees.tree import Tree
from ..api.model import Kind, Record, Status
from ..api.requests import Change, Entry, Write
from ..common.annotation import annotation, headline
from ..common.settings import settings
from . import locate
from .fields import NEW_EVENT
from .read import digest
from .read.event import ID, LENGTHS, NOT_IN_AGENT, Event, new_event, new_id, parse, units
from .read.records import NOBODY, OWED_KINDS, SETTLED

_LABELS = {Kind.HANDOFF: "Hand-off", Kind.PROGRESS: "Progress", Kind.IDEA: "Idea", Kind.DEFERRAL: "Deferred"}


def add(write: Write, entry: Entry) -> str:
    folder = locate.home(write.files)
    timed = replace(entry, at=entry.at or write.instant)
    event = to_event(timed, project_name(write.files, folder), sequence=len(write.files.changes()))
    path = f"{folder}/{event.name}"
    if not write.files.is_file(path):
        write.files.write_bytes(path, event.encoded())
        refresh_digest(write)
    elif not entry.id:
        raise Refusal(f"{path} exists, and an event is never replaced. Call again.")
    return event.id


def forget(write: Write, record: Record) -> None:
    if not locate.has_digest(write.files):
        write.files.delete(record.path)
        return
    stray = locate.stray_in_digest(write.files)
    event = parse(record.path, write.files.raw(record.path) or b"")
    write.files.delete(record.path)
    if not stray:
        write.files.write_bytes(locate.DIGEST, _fresh_digest(write))
        return
    rest = digest.without(write.files.raw(locate.DIGEST) or b"", event)
    write.files.write_bytes(locate.DIGEST, rest)
    if f"- id: {event.id}".encode() in rest:
        write.said.append(
            f"{locate.DIGEST} still holds it, in a section that was edited. Delete that by hand."
        )


def update(write: Write, record: Record, change: Change) -> None:
    """Settle or reopen an idea or a deferral, by an event that supersedes it."""
    status = "done" if change.status == Status.PASSING else change.status.lower()
    if record.kind not in OWED_KINDS or change.fields:
        raise Refusal(f"An event is never edited. To correct it, call remember with supersedes={record.id}.")
    if status not in ("", "open", *SETTLED):
        raise Refusal(f"{change.status!r} is not a status of this {record.kind}. Use open, done or dropped.")
    parts = [part for folder in locate.present(write.files) for part in locate.parts(write.files, folder)]
    if later := [one.id for part in parts for one in part.amendments if one.supersedes == record.id]:
        raise Refusal(f"{record.id} is superseded by {later[0]}. Update that one instead.")
    kept = {name: getattr(record, name) for name in ("title", "item", "tags", "cites", "pin", "when")}
    text = "\n\n".join(filter(None, (record.text, change.note)))
    entry = Entry(record.kind, text, supersedes=record.id, status=status or record.status, **kept)
    write.said.append(f"It is now {add(write, replace(entry, agent=write.agent, branch=write.branch))}.")


def refresh_digest(write: Write) -> None:
    """Bring a digest up to date, unless that would delete lines which exist nowhere else."""
    if not locate.has_digest(write.files):
        return
    fresh = _fresh_digest(write)
    # The first test is the cheap one. The second also knows the events of the other folder.
    loses_lines = digest.stray_lines(write.files.raw(locate.DIGEST) or b"", fresh)
    if loses_lines and (stray := locate.stray_in_digest(write.files)):
        write.say_once(
            f"{locate.DIGEST} was left as it is: no valid event holds its line {stray[0]}. "
            "run_check says how to mend that."
        )
    else:
        write.files.write_bytes(locate.DIGEST, fresh)


def rebuild(write: Write) -> None:
    """Write the digest, provided that every event keeps the contract."""
    from .checks import refuse_faults, survey

    if write.files.exists(locate.DIGEST) and not locate.has_digest(write.files):
        raise Refusal(
            f"{locate.DIGEST} lacks the digest's header, so a person wrote it and it is not replaced. "
            "Move it away, then call again."
        )
    refuse_faults(survey(write.files, locate.home(write.files)))
    if stray := locate.stray_in_digest(write.files):
        write.said.append(
            f"{locate.DIGEST} loses {len(stray)} line(s) that no event holds, from line {stray[0]}."
        )
    write.files.write_bytes(locate.DIGEST, _fresh_digest(write))


def spare_digest(write: Write) -> None:
    write.said.append(f"{locate.DIGEST} was written by a person, so there is no digest until it is moved.")


def init(write: Write) -> None:
    """Start the standard layout, leaving whatever exists as it is."""
    names = {filed.event.project for filed in locate.load(write.files, locate.STANDARD)[0]}
    project = names.pop() if len(names) == 1 else locate.STANDARD_PROJECT
    schema = templates.render("events/memory-event.schema.json", project=json.dumps(project))
    write.files.create(locate.SCHEMA, schema)
    write.files.make_folder(locate.STANDARD)
    if not write.files.exists(locate.DIGEST):
        write.files.write_bytes(locate.DIGEST, _fresh_digest(write))
    elif locate.has_digest(write.files):
        refresh_digest(write)
    else:
        spare_digest(write)
    if earlier := locate.load(write.files, locate.DEFAULT)[0]:
        write.said.append(
            f"{len(earlier)} event(s) stay in {locate.DEFAULT}. They are read, but not in the digest."
        )


def project_name(tree: Tree, folder: str) -> str:
    """The `project` of a new event. It is the same in every worktree."""
    if folder == locate.STANDARD:
        with suppress(Unreadable):
            return locate.required_project(tree) or locate.STANDARD_PROJECT
        return locate.STANDARD_PROJECT
    common = tree.location.common_dir
    main = (common.parent if common.name == ".git" else common) if common else tree.location.root
    name = main.name.removesuffix(".git").encode(errors="replace").decode()
    return settings(tree).project or name or "project"


def _fresh_digest(write: Write) -> bytes:
    events, broken = locate.load(write.files, locate.home(write.files))
    if broken:
        write.say_once(f"{broken[0].path} is skipped, since {broken[0].reason}.")
    return digest.render(filed.event for filed in events)


def to_event(entry: Entry, project: str, sequence: int) -> Event:
    """The event for an entry that has its time. It depends on nothing else, so twins have the same bytes."""
    NEW_EVENT.allow(entry.fields, f"A record of kind {entry.kind}")
    topic = _topic(entry)
    agent = NOT_IN_AGENT.sub("-", entry.agent).strip("-")[: LENGTHS["agent"]] or NOBODY
    heading = "" if entry.title == topic else entry.title
    details = annotation(
        entry,
        (
            "kind",
            "item",
            "status",
            "marks",
            "branch",
            "supersedes",
            "cites",
            "pin",
            "when",
            "amends",
            "commit",
        ),
        agent=entry.agent if entry.agent != agent or agent == NOBODY else "",
        title_length=len(heading),
        untitled=not entry.title,
    )
    content = "\n\n".join([heading, entry.text, details] if heading else [entry.text, details])
    entropy = hashing.digest(repr((content, topic, agent, entry.tags)).encode(errors="replace"))
    at = datetime.fromisoformat(entry.at)
    return new_event(
        {
            "id": entry.id if ID.fullmatch(entry.id) else new_id(at, sequence, entropy),
            "created_at": entry.at if entry.at.endswith("Z") else f"{at.isoformat()[:19]}Z",
            "project": project,
            "agent": agent,
            "topic": topic,
            "content": content,
            "tags": [tag for tag in dict.fromkeys(entry.tags) if tag],
            **{name: value for name, value in entry.fields.items() if value},
        }
    )


def _topic(entry: Entry) -> str:
    label = (entry.status or "tried").capitalize() if entry.kind is Kind.ATTEMPT else _LABELS.get(entry.kind)
    words = headline(entry, LENGTHS["topic"] if entry.title else 80) or entry.kind.capitalize()
    topic = f"{label}: {words}" if label else words
    while units(topic) > LENGTHS["topic"]:
        topic = f"{topic[:-2]}…"
    return topic

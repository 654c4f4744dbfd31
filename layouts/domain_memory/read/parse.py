"""Parsing a feature file's text."""

import gc
import posixpath
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import partial

from ....storage.errors import Unreadable
from ....storage.yaml.document import YamlDocument
from ....storage.yaml.values import Value
from ...api.model import Command, Item, Part, Plan, Record, Status
from . import history, recent
from .entry_rules import ENTRY_RULES, is_sound
from .feature_file import (
    AFTER_KEYS,
    IMPORTED_FROM,
    LISTED_AFTER_KEYS,
    FeatureFile,
    SprintEntry,
    changed,
    short_id,
)
from .features import NOTES, feature_id, is_reopened, miscased, origin_of, to_item
from .recent import Feature, History, Links, Reading
from .sprint_order import names_under
from .values import entries, ids, is_true, mapping, moment, text, texts, word

_SHAPES = {"features": list, "log": list, "tried": dict, "current": dict, "tests": dict, "metadata": dict}
_KEYS = frozenset((*_SHAPES, "goal", "sprints", "status"))


def parse_file(plan: str, path: str, source: str) -> FeatureFile:
    """With an empty `plan`, the file has the id that it states."""
    with _collector_paused():
        document = recent.document(path, source)
        _require_shape(document)
        plan = plan or stated_id(document)
        with recent.reading(path, plan) as reading:
            reading.document = document
            _read_features(document, reading)
            return _feature_file(document, reading)


def stated_id(document: YamlDocument) -> str:
    written = text(document.get("metadata", "plan_id")).strip()
    return written if written.isprintable() and all(written.split("/")) else ""


def _feature_file(document: YamlDocument, reading: Reading) -> FeatureFile:
    plan, path, links = reading.plan, document.path, reading.links
    items = [reading.features[index].item for index in links.places.values()]
    _date_claims(document, items)
    reading.log.read(entries(document.get("log")), lambda entry: history.log_entry(entry, plan, path))
    command = text(document.get("tests", "command")).strip()
    notes = [note for feature in reading.features for note in feature.notes]
    part = Part(
        path,
        plans=(_plan(document, plan),),
        items=tuple(items),
        records=tuple(history.distinct(_attempts(document, reading) + reading.log.records + notes)),
        problems=() if links.all_sound else tuple(ENTRY_RULES.run(document)),
        commands=(Command(command, path),) if command else (),
    )
    metadata, current = mapping(document.get("metadata")), mapping(document.get("current"))
    # Agents give a sprint the `workflow_type` of its epic.
    says_epic = word(metadata.get("workflow_type")) == "epic" and not metadata.get("parent_epic")
    is_epic = says_epic or document.get("sprints") is not None
    epic_level = (one.item.id for one in reading.features if is_true(mapping(one.value).get("epic_level")))
    return FeatureFile(
        plan,
        path,
        part,
        merge_safe=is_true(metadata.get("merge_safe")),
        is_epic=is_epic,
        status=word(document.get("status")),
        sprints=tuple(_sprint_entries(document)),
        after_sprints=tuple(names_under(metadata, AFTER_KEYS)),
        epic_level=frozenset(epic_level if is_epic else ()),
        task_ids=links.task_ids,
        loose=links.loose,
        origins=links.origins,
        stated_id=stated_id(document),
        imported_from=text(metadata.get(IMPORTED_FROM)),
        reopened=links.reopened,
        is_ended=word(current.get("status")) == "completed" and not current.get("feature_id"),
    )


def _read_features(document: YamlDocument, reading: Reading) -> None:
    """Unchanged values keep their identity between readings, and so keep their items."""
    values, old = entries(document.get("features")), reading.features
    features = old.copy()
    if len(values) == len(old):
        fresh = [index for index, feature in enumerate(old) if feature.value is not values[index]]
        known = {id(old[index].value): old[index] for index in fresh}
        for index in fresh:
            features[index] = known.get(id(values[index])) or _feature(values[index], reading.plan, document)
        same_links = all(features[index].links == old[index].links for index in fresh)
    else:
        known = {id(feature.value): feature for feature in old}
        features = [known.get(id(value)) or _feature(value, reading.plan, document) for value in values]
        same_links = False
    for feature, line in zip(features, document.lines("features"), strict=True):
        if feature.item.line != line:
            feature.item = changed(feature.item, "line", line)
    reading.features = features
    if not same_links:
        reading.links = _links(features)


def _feature(value: Value, plan: str, document: YamlDocument) -> Feature:
    fields = mapping(value)
    item = to_item(fields, plan, document.path)
    written = mapping(fields.get(NOTES)).items()
    notes = [history.imported_note(key, note, item.id, document.path) for key, note in written]
    task_ids = (*texts(fields.get("task_id")), *ids(fields.get("task_ids")))
    own_id, origin, attempts = feature_id(value), origin_of(fields), fields.get("attempts")
    return Feature(
        value, own_id, task_ids, is_sound(value), item, origin, notes, attempts, is_reopened(fields)
    )


def _links(features: list[Feature]) -> Links:
    places: dict[str, int] = {}
    for index, feature in enumerate(features):
        if feature.own_id:
            places.setdefault(feature.own_id, index)
    kept = [features[index] for index in places.values()]
    needed = frozenset(name for feature in kept for name in feature.item.depends_on)
    return Links(
        places,
        task_ids={task: feature.item.id for feature in kept for task in feature.task_ids},
        loose=needed.difference(feature.item.id for feature in kept),
        all_sound=len(kept) == len(features) and all(feature.is_sound for feature in kept),
        origins={feature.item.id: feature.origin for feature in kept if feature.origin},
        reopened=frozenset(feature.item.id for feature in kept if feature.is_reopened),
    )


def _attempts(document: YamlDocument, reading: Reading) -> list[Record]:
    tried = mapping(document.get("tried"))
    own = {
        feature.own_id: feature.attempts
        for feature in reversed(reading.features)
        if feature.attempts and feature.own_id
    }
    before, reading.attempts = reading.attempts, {}
    records: list[Record] = []
    for name in {**tried, **own}:
        listed, written = tried.get(name), own.get(name)
        was_listed, was_written, made = before.get(name) or (None, None, History())
        if listed is not was_listed or written is not was_written:
            build = partial(history.attempt, item=f"{reading.plan}/{name}", path=document.path)
            made.read(history.each_once(entries(listed), entries(written)), build)
        reading.attempts[name] = listed, written, made
        records += made.records
    return records


def _date_claims(document: YamlDocument, items: list[Item]) -> None:
    """Give each item in progress the best time that the file has for its start."""
    current, taken = mapping(document.get("current")), Status.IN_PROGRESS
    for index in [index for index, item in enumerate(items) if item.status is taken]:
        item = items[index]
        is_current = item.id == f"{item.plan}/{text(current.get('feature_id'))}"
        started = (is_current and moment(current.get("started_at"))) or item.started
        items[index] = changed(item, "started", started or moment(document.get("last_updated")))


def _plan(document: YamlDocument, plan: str) -> Plan:
    written = document.get("goal")
    goal = written if isinstance(written, dict) else {"original_prompt": written}
    prompt, description = text(goal.get("original_prompt")), text(goal.get("expanded_description"))
    title = text(goal.get("title")) or prompt.strip().partition("\n")[0][:120] or plan
    by_folder = short_id(posixpath.dirname(document.path))
    criteria = "; ".join(texts(goal.get("success_criteria")))
    said = (
        prompt if prompt != title else "",
        description,
        criteria and f"Success: {criteria}",
    )
    return Plan(
        plan,
        title,
        document.path,
        goal="\n".join(filter(None, said)),
        constraints=texts(goal.get("constraints")),
        parent=text(document.get("metadata", "parent_epic")),
        aliases=(by_folder,) if plan == stated_id(document) != by_folder else (),
    )


def _sprint_entries(document: YamlDocument) -> Iterator[SprintEntry]:
    written = document.get("sprints")
    for place, value in written.items() if isinstance(written, dict) else enumerate(entries(written)):
        sprint = mapping(value)
        name = place if isinstance(place, str) else feature_id(value) or text(value)
        file = text(sprint.get("domain_memory") or sprint.get("domain_memory_path")) or f"sprints/{name}/"
        epic, folder = posixpath.dirname(document.path), posixpath.normpath(posixpath.dirname(file))
        if not folder.startswith(f"{epic}/"):  # Some epics give the path from the project's root.
            folder = posixpath.normpath(posixpath.join(epic, folder))
        yield SprintEntry(
            name,
            place,
            folder,
            word(sprint.get("status")),
            tuple(names_under(sprint, LISTED_AFTER_KEYS)),
            ids(sprint.get("features")),
        )


def _require_shape(document: YamlDocument) -> None:
    top = document.get()
    if not isinstance(top, dict):
        what = "it is not a mapping with keys such as `features`" if top else "it is empty"
        raise Unreadable(document.path, 1, what)
    for key in miscased(top, _KEYS):
        raise Unreadable(document.path, document.line(key), f"the key {key!r} must be in lower case")
    for key, shape in _SHAPES.items():
        if top.get(key) and not isinstance(top[key], shape):
            wanted = "a list" if shape is list else "a mapping"
            raise Unreadable(document.path, document.line(key), f"`{key}` must be {wanted}")


@contextmanager
def _collector_paused() -> Generator[None]:
    """A first parse makes many containers and no cycles; collecting meanwhile would make it superlinear."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()

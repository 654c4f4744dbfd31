"""A feature file's text, as a sheet."""

import gc
import posixpath
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from itertools import chain

from ...storage.errors import Unreadable
from ...storage.yaml_document import YamlDocument
from ...storage.yaml_values import Value
from ..model import Command, Item, Part, Plan, Record, Status
from . import history, recent
from .checks import ENTRY_RULES, is_sound
from .features import feature_id, miscased, to_item
from .recent import Feature, Made, Reading
from .sheet import Sheet, SprintEntry, changed
from .values import entries, ids, is_true, mapping, moment, text, texts, word

_SHAPES = {"features": list, "log": list, "tried": dict, "current": dict, "tests": dict, "metadata": dict}
_KEYS = frozenset((*_SHAPES, "goal", "sprints", "status"))


def read_sheet(plan: str, path: str, source: str) -> Sheet:
    before = recent.last(path)
    with _collector_paused():
        document = YamlDocument(path, source, before and before.document)
        _require_shape(document)
        if not before or before.plan != plan:
            before = Reading(document, plan)
        reading = Reading(document, plan, attempts=dict(before.attempts))
        sheet = _sheet(reading, before)
    recent.keep(reading)
    return sheet


def _sheet(reading: Reading, before: Reading) -> Sheet:
    document, plan, path = reading.document, reading.plan, reading.document.path
    features = _features(reading, before)
    by_id = {feature.own_id: feature for feature in reversed(features)}
    all_sound = len(by_id) == len(entries(document.get("features"))) and all(f.is_sound for f in features)
    if len(by_id) < len(features):
        features = [feature for feature in features if by_id[feature.own_id] is feature]
    items = [feature.item for feature in features]
    _date_claims(document, items)
    records = [record for feature in features if feature.attempts for record in feature.attempts]
    if not mapping(document.get("tried")).keys() <= by_id.keys():
        records += _attempts_of_no_feature(reading, set(by_id))
    records += _log(reading, before)
    command = text(document.get("tests", "command")).strip()
    part = Part(
        path,
        plans=(_plan(document, plan),),
        items=tuple(items),
        records=tuple(history.distinct(records)),
        problems=() if all_sound else tuple(ENTRY_RULES.run(document)),
        commands=(Command(command, path),) if command else (),
    )
    metadata = mapping(document.get("metadata"))
    needed = set(chain.from_iterable([item.depends_on for item in items]))
    return Sheet(
        plan,
        path,
        part,
        merge_safe=is_true(metadata.get("merge_safe")),
        is_epic=word(metadata.get("workflow_type")) == "epic" or document.get("sprints") is not None,
        status=word(document.get("status")),
        sprints=tuple(sprint_entries(document)),
        after_sprints=ids(metadata.get("depends_on_sprints")) + ids(metadata.get("depends_on")),
        task_ids={feature.task_id: feature.item.id for feature in features if feature.task_id},
        loose=frozenset(needed and needed.difference([item.id for item in items])),
    )


def _features(reading: Reading, before: Reading) -> list[Feature]:
    document, known = reading.document, before.features
    tried = mapping(document.get("tried"))
    features: list[Feature] = []
    for value, line in zip(entries(document.get("features")), document.lines("features"), strict=False):
        feature = known.get(id(value))
        if feature is None or feature.tried is not tried.get(feature.own_id):
            if not feature_id(value):
                continue
            feature = _feature(reading, value, tried.get(feature_id(value)), line)
        elif feature.item.line != line:
            attempts = feature.attempts and [changed(record, "line", line) for record in feature.attempts]
            feature = Feature(*feature[:5], changed(feature.item, "line", line), attempts)
        reading.features[id(value)] = feature
        features.append(feature)
    return features


def _feature(reading: Reading, value: Value, tried: Value, line: int) -> Feature:
    path, fields = reading.document.path, mapping(value)
    item = to_item(fields, reading.plan, path, line)
    attempts: list[Record] = []
    if written := history.each_once(entries(tried), entries(fields.get("attempts"))):
        known = reading.attempts.get(item.id, {})
        made = reading.attempts[item.id] = {}
        attempts = _records(
            written, [line] * len(written), known, made, lambda e: history.attempt(e, item.id, path)
        )
    return Feature(
        value, tried, feature_id(value), text(fields.get("task_id")), is_sound(value), item, attempts
    )


def _log(reading: Reading, before: Reading) -> list[Record]:
    document = reading.document
    return _records(
        entries(document.get("log")),
        document.lines("log"),
        before.log,
        reading.log,
        lambda entry: history.log_entry(entry, reading.plan, document.path),
    )


def _records(
    written: list[Value], lines: list[int], known: Made, made: Made, build: Callable[[Value], Record]
) -> list[Record]:
    records: list[Record] = []
    for entry, line in zip(written, lines, strict=False):
        key = id(entry)
        pair = known.get(key) or (entry, build(entry))
        if pair[1].line != line:
            pair = entry, changed(pair[1], "line", line)
        made[key] = pair
        records.append(pair[1])
    return records


def _attempts_of_no_feature(reading: Reading, known: set[str]) -> Iterator[Record]:
    document = reading.document
    for (name, tried), line in zip(
        mapping(document.get("tried")).items(), document.lines("tried"), strict=True
    ):
        for entry in entries(tried) if name not in known else ():
            yield changed(history.attempt(entry, f"{reading.plan}/{name}", document.path), "line", line)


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
    criteria = "; ".join(texts(goal.get("success_criteria")))
    said = (
        prompt if prompt != title or not description else "",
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
    )


def sprint_entries(document: YamlDocument) -> Iterator[SprintEntry]:
    written = document.get("sprints")
    for place, value in written.items() if isinstance(written, dict) else enumerate(entries(written)):
        sprint = mapping(value)
        name = place if isinstance(place, str) else feature_id(value) or text(value)
        file = text(sprint.get("domain_memory")) or f"sprints/{name}/"
        folder = posixpath.normpath(posixpath.join(posixpath.dirname(document.path), posixpath.dirname(file)))
        yield SprintEntry(
            name,
            place,
            folder,
            word(sprint.get("status")),
            ids(sprint.get("depends_on")),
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

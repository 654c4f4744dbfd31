"""The last reading of a few files, so that the next one parses and builds only what has changed."""

import threading
from dataclasses import dataclass, field
from typing import NamedTuple

from ...storage.yaml_document import YamlDocument
from ...storage.yaml_values import Value
from ..model import Item, Record

_CHARACTERS = 1_500_000
"""How much text is kept, beside the latest file."""


Made = dict[int, tuple[Value, Record]]
"""Records by the `id()` of their entries. Each entry is held, so that no other can take its `id()`."""


class Feature(NamedTuple):
    """What was made from one entry under `features` and its list under `tried`."""

    value: Value
    tried: Value
    own_id: str
    task_id: str
    is_sound: bool
    item: Item
    attempts: list[Record]


@dataclass(frozen=True)
class Reading:
    document: YamlDocument
    plan: str = ""
    features: dict[int, Feature] = field(default_factory=dict[int, Feature])
    attempts: dict[str, Made] = field(default_factory=dict[str, Made])
    log: Made = field(default_factory=Made)


_readings: dict[str, Reading] = {}
_lock = threading.Lock()


def last(path: str) -> Reading | None:
    return _readings.get(path)


def keep(reading: Reading) -> None:
    with _lock:
        _readings.pop(reading.document.path, None)
        kept = sum(len(other.document.text) for other in _readings.values())
        while kept > _CHARACTERS:
            kept -= len(_readings.pop(next(iter(_readings))).document.text)
        _readings[reading.document.path] = reading

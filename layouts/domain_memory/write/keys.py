"""Where in a feature file each of the `fields` goes, and the value that is written there."""

import re
from collections.abc import Iterable, Mapping, Sequence

from ....storage.errors import Refusal
from ....storage.yaml.document import YamlDocument
from ....storage.yaml.text import Data
from ....storage.yaml.values import Path
from ...api.model import Item
from ...api.requests import listed
from ..read.feature_file import AFTER_KEYS
from ..read.features import ACCEPTANCE_KEYS, DEPENDENCY_KEYS
from ..read.values import mapping, sprints_named

ITEM_KEYS = {
    "name": ("name",),
    "description": ("description",),
    "acceptance": ACCEPTANCE_KEYS,
    "depends_on": DEPENDENCY_KEYS,
    "dependencies": DEPENDENCY_KEYS,
    "priority": ("priority",),
    "test_file": ("test_file",),
    "files": ("impl_files",),
    "impl_file": ("impl_file",),
    "tags": ("tags",),
    "domain": ("domain",),
}
"""Each field with the keys that may hold it; a file that has none of them gets the first."""

_ID = re.compile(r"\w[\w.-]{0,79}")


def require_id(name: str, what: str) -> str:
    if not _ID.fullmatch(name) or name.endswith("."):
        raise Refusal(
            f"{name[:100]!r} cannot be the id of {what}. Use up to 80 letters, digits, `-`, `_` and `.`."
        )
    return name


def item_value(field: str, written: str, names: Mapping[str, str]) -> Data:
    if field == "priority":
        if not re.fullmatch(r"-?[0-9]{1,9}", written.strip()):
            raise Refusal(f"The priority {written[:40]!r} is not a whole number. Lower numbers go first.")
        return int(written)
    if field == "name" and not written.strip():
        raise Refusal("An item's name cannot be empty.")
    if ITEM_KEYS[field] is DEPENDENCY_KEYS:
        return dependencies(listed(written), names)
    if field == "acceptance":
        return sentences(written)
    return listed(written) if field in ("files", "tags") else written


def put_plan_field(document: YamlDocument, field: str, written: str) -> None:
    if field == "depends_on":
        put_earlier_sprints(document, ("metadata",), AFTER_KEYS, written)
    else:
        document.put(("goal", field), sentences(written))


def put_earlier_sprints(document: YamlDocument, where: Path, keys: tuple[str, ...], written: str) -> None:
    """All of the keys are read, so each that is there gets the new list. With none there, the first does."""
    for key in sprints_named(mapping(document.get(*where)), keys) or keys[:1]:
        document.put((*where, key), listed(written))


def sentences(written: str) -> list[Data]:
    """A list whose entries may hold commas: JSON, or one to a line."""
    return list(listed(f"{written}\n"))


def names_in(plan: str, items: Sequence[Item], new: Iterable[tuple[str, str]] = ()) -> dict[str, str]:
    """The id in the file for each way of naming an item of a plan. A name that several have gives none."""
    pairs = [*((item.id.removeprefix(f"{plan}/"), item.name) for item in items), *new]
    names: dict[str, str] = {}
    for own, name in pairs:
        names[name] = "" if name in names else own
    return names | {written: own for own, _ in pairs for written in (own, f"{plan}/{own}")}


def dependencies(given: Iterable[str], names: Mapping[str, str]) -> tuple[str, ...]:
    found = {one: names.get(one, one.strip()) for one in given}
    for one in (one for one, own in found.items() if one.strip() and not own):
        raise Refusal(f"Several items are named {one!r}. Depend on one of them by its id.")
    return tuple(dict.fromkeys(filter(None, found.values())))

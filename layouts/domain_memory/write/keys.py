"""Where in a feature file each of the `fields` goes, and the value that is written there."""

import re
from collections.abc import Iterable, Mapping, Sequence

from ....storage.errors import Refusal
from ....storage.yaml.document import YamlDocument
from ....storage.yaml.text import Data
from ....storage.yaml.values import Path
from ...api.model import Item
from ...api.requests import listed
from ..locate import family_of
from ..read.feature_file import AFTER_KEYS
from ..read.features import ACCEPTANCE_KEYS, DEPENDENCY_KEYS
from ..read.sprint_order import SPRINTS_ONLY, known_sprints, means_sprint, sprints_meant
from ..read.values import ids, mapping, text
from .editing import OpenFile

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


def put_plan_field(file: OpenFile, field: str, written: str) -> None:
    if field == "depends_on":
        put_earlier_sprints(file, ("metadata",), AFTER_KEYS, written)
    else:
        file.document.put(("goal", field), sentences(written))


def put_earlier_sprints(file: OpenFile, where: Path, keys: tuple[str, ...], written: str) -> None:
    """All of the keys are read, so each that holds sprints gets the new ones. With none, the first does."""
    document, wanted = file.document, listed(written)
    fields = mapping(document.get(*where))
    known = known_sprints(family_of(file.write.files, file.parsed))
    holding = [
        key
        for key in keys
        if key in fields
        and (key in SPRINTS_ONLY or fields[key] == [] or sprints_meant(fields, (key,), known))
    ]
    for key in holding or keys[:1]:
        if key in SPRINTS_ONLY:
            document.put((*where, key), wanted)
        else:
            _replace_sprints(document, (*where, key), wanted, known)


def _replace_sprints(document: YamlDocument, path: Path, wanted: Sequence[str], known: set[str]) -> None:
    """Leave the entries that name no sprint as they are."""
    value = document.get(*path)
    others = [name for name in ids(value) if name not in wanted and not means_sprint(name, known)]
    if not others or not isinstance(value, list):
        document.put(path, (*wanted, *others))
        return
    for index, entry in reversed(list(enumerate(value))):
        if text(entry) not in wanted and means_sprint(text(entry), known):
            document.remove((*path, index))
    document.extend(path, [name for name in wanted if name not in ids(value)])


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

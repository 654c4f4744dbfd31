"""The keys under which a sprint names the sprints that come before it.

`depends_on` and `depends_on_sprints` hold sprints and nothing else. Agents also use `dependencies`, `deps`
and `blocked_by`, and mix sprints there with prose, libraries and people. Those other entries are no fault,
and no write removes them.
"""

import re
from collections.abc import Collection, Mapping

from ....storage.yaml.values import Value
from .feature_file import Family
from .values import ids

SPRINTS_ONLY = ("depends_on", "depends_on_sprints")
_NUMBERED = re.compile(r"(?i)s(?:print)?[ _-]?\d\w*")


def names_under(fields: Mapping[str, Value], keys: tuple[str, ...]) -> list[str]:
    """Whatever may be a sprint's id. Only the family tells which are."""
    names: list[str] = []
    for key in keys:
        value = fields.get(key)
        is_prose = key == "blocked_by" and not isinstance(value, list)
        if key in SPRINTS_ONLY or not (is_prose or isinstance(value, dict)):
            names += ids(value)
    return list(dict.fromkeys(names))


def known_sprints(family: Family) -> set[str]:
    listed = family.head.sprints if family.head else ()
    return {sprint.name for sprint in family.sprints} | {entry.id for entry in listed}


def means_sprint(name: str, known: Collection[str]) -> bool:
    return name in known or bool(_NUMBERED.fullmatch(name))


def sprints_meant(fields: Mapping[str, Value], keys: tuple[str, ...], known: Collection[str]) -> list[str]:
    """The names that are meant as sprints, whether or not there are such."""
    certain = names_under(fields, SPRINTS_ONLY)
    return [name for name in names_under(fields, keys) if name in certain or means_sprint(name, known)]

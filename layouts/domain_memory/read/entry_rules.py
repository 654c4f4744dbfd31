"""The check rules for single features. They run on reading too, since they decide what is offered."""

from collections.abc import Iterator, Mapping

from ....storage.yaml.document import YamlDocument
from ....storage.yaml.values import Value
from ...api.checking import Fault, RuleSet
from ...api.model import Severity, Status
from .feature_file import WRITTEN_WORDS
from .features import KEYS, feature_id, miscased, priority_of, status_of
from .values import entries, mapping, text, word

ERROR, WARNING = Severity.ERROR, Severity.WARNING

ENTRY_RULES = RuleSet[YamlDocument]()


def is_sound(feature: Value) -> bool:
    """Whether a feature, taken by itself, passes the entry rules."""
    fields = mapping(feature)
    return (
        bool(fields.get("status") and status_of(feature))
        and priority_of(feature) is not None
        and isinstance(fields.get("attempts") or [], list)
        and not any(miscased(fields, KEYS))
    )


@ENTRY_RULES.rule(
    "DM-ID", ERROR, "Give it an `id`, or call maintain(action=renumber); until then it is skipped."
)
def _ids(document: YamlDocument) -> Iterator[Fault]:
    """Each feature has an id that no other in its file has."""
    seen: set[str] = set()
    for name, _, line in features_in(document):
        if not name or name in seen:
            yield Fault(
                document.path, line, f"the id {name} is used twice" if name else "a feature has no id", name
            )
        seen.add(name)


@ENTRY_RULES.rule("DM-STATUS", ERROR, f"Use one of: {', '.join(Status)}.")
def _statuses(document: YamlDocument) -> Iterator[Fault]:
    """Each feature has a known status."""
    for name, feature, line in _unsound(document):
        if not feature.get("status"):
            yield Fault(document.path, line, f"{name} has no status, so it counts as untested", name, WARNING)
        elif word(feature["status"]) not in WRITTEN_WORDS:
            yield Fault(
                document.path, line, f"{name} has the unknown status {text(feature['status'])[:40]!r}", name
            )


@ENTRY_RULES.rule("DM-KEY", ERROR, "Write the key in lower case.")
def _keys(document: YamlDocument) -> Iterator[Fault]:
    """A feature's keys are in lower case."""
    for name, feature, line in _unsound(document):
        for key in miscased(feature, KEYS):
            yield Fault(document.path, line, f"the key {key!r} of {name or 'a feature'} is not read", name)


@ENTRY_RULES.rule("DM-VALUE", WARNING, "Correct the value.")
def _values(document: YamlDocument) -> Iterator[Fault]:
    """A feature's priority is a number, and its attempts are a list."""
    for name, feature, line in _unsound(document):
        if priority_of(dict(feature)) is None:
            yield Fault(document.path, line, f"the priority of {name} is no number, so it counts as 99", name)
        if not isinstance(feature.get("attempts") or [], list):
            yield Fault(document.path, line, f"the attempts of {name} are not a list, so are not read", name)


def features_in(document: YamlDocument) -> Iterator[tuple[str, Mapping[str, Value], int]]:
    for feature, line in zip(entries(document.get("features")), document.lines("features"), strict=False):
        yield feature_id(feature), mapping(feature), line


def _unsound(document: YamlDocument) -> Iterator[tuple[str, Mapping[str, Value], int]]:
    return (found for found in features_in(document) if found[1] and not is_sound(dict(found[1])))

"""Checking all the layout's files."""

from collections.abc import Sequence

from ....storage.trees.tree import Tree
from ...api.checking import CheckRule
from ...api.model import Part, Severity
from ...api.requests import Check, Report
from .. import locate
from ..read.entry_rules import ENTRY_RULES
from ..read.feature_file import FILE
from ..read.imported import UNIMPORTED_RULE, with_all_lists
from ..read.recent import document_of
from ..read.signs import with_state
from .file_rules import FILE_RULES, Subject

_ABSENT = CheckRule(
    "DM-ABSENT", Severity.ERROR, "The layout is there when it is asked for.", "Create a plan."
)


def rules() -> Sequence[CheckRule]:
    return (*ENTRY_RULES.rules, *FILE_RULES.rules, UNIMPORTED_RULE, locate.POINTER_RULE, _ABSENT)


def run(tree: Tree, check: Check, parts: Sequence[Part]) -> Report | None:
    if check.mode == "planning":
        return None
    if not parts:
        if not check.named or tree.is_dir(locate.DEFAULT) or tree.is_file(locate.CLASSIC_GUIDE):
            return Report(evaluated={"plans": 0}) if check.named else None
        return Report((_ABSENT.finding(locate.DEFAULT, 1, f"there is no {FILE}"),))
    findings = [problem for part in parts for problem in part.problems]
    for found in locate.families(tree):
        family = with_state(tree, with_all_lists(tree, found))
        for feature_file in (feature_file for feature_file in family.files if feature_file.is_readable):
            findings += FILE_RULES.run(
                Subject(tree, family, feature_file, document_of(tree, feature_file.path))
            )
    counts = {
        "plans": sum(len(part.plans) for part in parts),
        "features": sum(len(part.items) for part in parts),
    }
    return Report(tuple(findings), counts)

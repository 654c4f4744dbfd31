"""The build memory's checks: of the tree, of a change to it, of a planning ledger, and of a write."""

from dataclasses import replace
from datetime import datetime

from ....storage.errors import Refusal
from ....storage.markdown import hide_private
from ....storage.trees.draft import Draft
from ....storage.trees.tree import Tree, inside
from ...api.checking import CheckRule, added_errors
from ...api.model import Finding, Severity
from ...api.requests import Check, Report
from .. import locate
from ..locate import BadOverride, BuildRoot
from ..read import parts
from . import (
    adr_rules,
    chain_rules,
    file_rules,
    ledger_rules,
    planning_rules,
    record_rules,
    reports,
    requirement_rules,
)
from .subject import CHECKS, Subject

__all__ = ["adr_rules", "chain_rules", "file_rules", "ledger_rules", "record_rules", "requirement_rules"]

UNUSABLE, VACUOUS = 2, 3
_READING_RULES = (
    CheckRule(
        "BM-ROOT-01", Severity.ERROR, "The build memory that was asked for is there.", "Correct the root."
    ),
    CheckRule("BM-READ-01", Severity.ERROR, "No file has merge conflict markers.", "Resolve the conflict."),
    CheckRule(
        "BM-READ-02", Severity.WARNING, "Reading had nothing to skip or guess at.", "As the finding says."
    ),
)


def rules() -> list[CheckRule]:
    from . import history

    tree_rules = sorted((rule for each in CHECKS.values() for rule in each.rules), key=lambda rule: rule.id)
    return [*_READING_RULES, *tree_rules, *planning_rules.RULES.rules, *history.rules()]


def run(tree: Tree, check: Check) -> Report | None:
    if check.mode == "planning":
        return _planning(tree, check)
    try:
        root = _root(tree, check)
    except BadOverride as problem:
        return _unusable(tree, check, locate.DEFAULT_ROOT, str(problem), "Correct it.")
    if root is None or not root.marked:
        return _unmarked(tree, check, root) if check.named or root else None
    if check.history:
        from . import history

        return history.run(tree, root, check, check.history)
    return _tree(Subject(tree, root, check.now)) if check.mode == "tree" else None


def guard(draft: Draft, root: BuildRoot, now: datetime) -> list[Finding]:
    """The errors that a draft adds. Only rules that can find errors run, and only on what changed."""
    changes = draft.changes()
    touched = frozenset(change.path for change in changes)
    created = frozenset(change.path for change in changes if change.before is None)

    def errors(tree: Tree) -> list[Finding]:
        subject = Subject(tree, root, now, touched, created)
        found = (
            f
            for each in CHECKS.values()
            for f in each.run(subject, lambda rule: rule.severity is Severity.ERROR)
        )
        return [finding for finding in found if finding.severity is Severity.ERROR]

    after = errors(draft)
    return added_errors(errors(draft.base), after) if after else []


def _root(tree: Tree, check: Check) -> BuildRoot | None:
    """A change is judged if either side of it has a build memory, so removing the marker hides nothing."""
    found = locate.committed(tree)
    if (found and found.marked) or not check.history:
        return found
    sides = (locate.intended(side) for side in (check.history.after, check.history.before))
    return next((root for root in sides if root.marked), found)


def _tree(subject: Subject) -> Report:
    tree, root = subject.tree, subject.root
    judged = ((name, finding) for name, each in CHECKS.items() for finding in each.run(subject))
    found = [(name, replace(finding, message=hide_private(finding.message))) for name, finding in judged]
    found += (("read", problem) for part in parts.parts(tree, root) for problem in part.problems)
    if not tree.is_file(root.ledger):
        missing = Finding(
            "BM-READ-02",
            Severity.WARNING,
            root.ledger,
            1,
            "there is no ledger to check",
            "Run `bearings init --layout build`.",
        )
        found.append(("read", missing))
    found.sort(key=lambda pair: (pair[1].path, pair[1].line))
    errors = {name for name, finding in found if finding.severity is Severity.ERROR}
    code = VACUOUS if "vacuous" in errors else int(bool(errors))
    inputs = [path for folder in (root.folder, root.tickets, root.adr) for path in subject.files(folder)]
    counts = {name: subject.counts.get(name, (0, 0)) for name in reports.COUNTS}
    entries = [reports.tree_entry(name, finding) for name, finding in found]
    evaluated = {
        "files": len(inputs),
        "chain rows": len(subject.manifest.chain),
        "log entries": len(subject.ledger.entries),
        "done entries": sum(entry.closes_ticket for entry in subject.ledger.entries),
        "index rows": len(subject.index.rows),
        "deferrals": len(subject.deferrals.rows),
        "run ledgers": len(subject.runs.pages),
        "readouts": len(subject.readouts.pages),
    }
    document = reports.document(reports.CHECK_SCHEMA, tree, root, subject.now, inputs, entries, counts, code)
    remark = "The guards are on." if root.guards else "The guards are off, so guarded rules only warn."
    return Report(tuple(finding for _, finding in found), evaluated, (remark,), code, document)


def _planning(tree: Tree, check: Check) -> Report:
    try:
        path = inside(tree.location, check.target)
        text = tree.text(path)
    except Refusal as problem:
        return _unusable(tree, check, check.target, str(problem), "Name a readable file in the project.")
    if text is None:
        return _unusable(tree, check, path or ".", "there is no such planning file", "Name it as the target.")
    ledger = planning_rules.parse_planning(path, text, check.now)
    found = tuple(planning_rules.RULES.run(ledger))
    code = int(any(finding.severity is Severity.ERROR for finding in found))
    counts = {"planning-changelog": (ledger.bullets, len(ledger.changes))}
    entries = [reports.tree_entry("planning", finding) for finding in found]
    document = reports.document(reports.CHECK_SCHEMA, tree, None, check.now, (path,), entries, counts, code)
    remarks = (
        () if ledger.changes else ("It has no dated change log, so its state was not compared with one.",)
    )
    return Report(
        found, {"units": len(ledger.units), "dated changes": len(ledger.changes)}, remarks, code, document
    )


def _unmarked(tree: Tree, check: Check, root: BuildRoot | None) -> Report:
    readme = root.readme if root else f"{locate.DEFAULT_ROOT}/README.md"
    if not root and (below := locate.subprojects(tree)):
        return _unusable(
            tree, check, readme, f"the build memory is in {', '.join(below)}", "Pass that folder as the root."
        )
    message = f"there is no build memory to check: the marker {locate.MARKER} is not here"
    return _unusable(
        tree, check, readme, message, "Run `bearings init --layout build`, or migrate a scratch folder."
    )


def _unusable(tree: Tree, check: Check, path: str, message: str, mend: str) -> Report:
    finding = Finding("BM-ROOT-01", Severity.ERROR, path, 1, message, mend)
    schema = reports.HISTORY_SCHEMA if check.history else reports.CHECK_SCHEMA
    entry = (
        reports.history_entry(finding.rule, finding, "")
        if check.history
        else reports.tree_entry("root", finding)
    )
    return Report(
        (finding,),
        {},
        (),
        UNUSABLE,
        reports.document(schema, tree, None, check.now, (), [entry], {}, UNUSABLE),
    )

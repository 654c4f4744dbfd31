"""Validating the memory, and running the tests."""

import posixpath
import re
from collections import Counter
from typing import Annotated, Literal

from ..layouts.api.model import Finding, Severity
from ..layouts.api.requests import some
from ..memory.project.project import Project
from ..memory.upkeep import checks
from ..memory.upkeep.checks import Checked
from ..memory.verify.results import WAIT_SECONDS, TestReport
from ..storage import limits
from . import rendering
from .definition import Reply, tool
from .text import Section, bullets, line, page, quote

_PARTICULAR = re.compile(r"[\d/]")


@tool(positional=("mode", "target"), runs_code=True, stores_text=False)
def run_check(
    project: Project,
    mode: Literal["tree", "staged", "range", "commit", "planning", "tests"] = "tree",
    target: Annotated[str, "A..B, a commit, a planning file, or for tests an id prefix"] = "",
    layout: str = "",
    wait: float = WAIT_SECONDS,
) -> Reply:
    """Validate the memory files or their git history. With mode=tests: run the tests, update statuses."""
    if mode == "tests":
        from ..memory.work import baseline  # What runs tests is slow to import.

        tested = baseline.run_tests(project, target, wait)
        return Reply(_tested(tested), tested, exit_code=int(bool(tested.red)))
    result = checks.check(project, mode, target, layout)
    return Reply(
        describe(result),
        result,
        error=not result.reports and bool(result.exit_code),
        exit_code=result.exit_code,
    )


def describe(result: Checked, *, each: int = 6, budget: int = limits.REPLY_CHARS) -> str:
    """The verdict, what was evaluated, and the findings by rule, with up to `each` rows for one."""
    groups: dict[tuple[str, Severity], list[Finding]] = {}
    for finding in result.findings:
        groups.setdefault((finding.rule, finding.severity), []).append(finding)
    counts = Counter[Severity]()
    for (_, severity), group in groups.items():
        # Each error must be mended, so each is counted even where they share a row.
        as_one = severity is not Severity.ERROR and _are_many(group, each)
        counts[severity] += 1 if as_one else len(group)
    tally = ", ".join(
        f"{counts[s]} {s}{'s' * (counts[s] != 1 and s is not Severity.INFO)}" for s in Severity if counts[s]
    )
    if counts.total() < len(result.findings):
        tally += f", in {len(result.findings)} places"
    verdict = "failed" if result.exit_code else "passed"
    head = [f"Check ({result.mode}) {verdict}: {tally or 'no findings'}."] if result.reports else []
    head += [line(remark, 600) for remark in result.remarks]
    for name, report in result.reports.items():
        evaluated = ", ".join(f"{count} {what}" for what, count in report.evaluated.items())
        head.append(f"- {name}: evaluated {line(evaluated, 900) or 'nothing'}.")
        head += [f"  {line(remark, 1500)}" for remark in report.remarks[:10]]
    sections = [_section(group, each) for group in groups.values()]
    return page(head, sections, budget=budget)


def _are_many(findings: list[Finding], each: int) -> bool:
    return len(findings) > each // 2


def _section(findings: list[Finding], each: int) -> Section:
    """The findings of one rule and severity."""
    first, folded = findings[0], _fold(findings, each)
    shown = folded[:each]
    shared = all(alike[0].mend == first.mend for alike in shown)
    rows = [_row(alike, with_mend=not shared) for alike in shown]
    title = f"{first.rule}, {first.severity} ({len(findings)})"
    if shared and first.mend:
        title += f": {line(first.mend)}"
    left_out = sum(map(len, folded[each:]))
    return Section(title, rows, "`bearings check --all`", len(rows) + left_out)


def _fold(findings: list[Finding], each: int) -> list[list[Finding]]:
    """The findings that share each row. Errors share one only with those of the same cause."""
    by_cause: dict[str, list[Finding]] = {}
    for finding in findings:
        by_cause.setdefault(_cause(finding), []).append(finding)
    rows: list[list[Finding]] = []
    for alike in by_cause.values():
        if _are_many(alike, each):
            rows.append(alike)
        else:
            rows += [[finding] for finding in alike]
    return rows


def _cause(finding: Finding) -> str:
    """What an error says, without the ids, numbers and paths in it."""
    if finding.severity is not Severity.ERROR:
        return ""
    words = f"{finding.message} {finding.mend}".split()
    return " ".join(word for word in words if not _PARTICULAR.search(word))


def _row(findings: list[Finding], *, with_mend: bool) -> str:
    """The first finding, and where the others are."""
    first, *others = findings
    text = f"{first.path}:{first.line}: {first.message}"
    if with_mend:
        text += f" → {first.mend}"
    row = f"- {line(text, 600)}"
    if not others:
        return row
    lines: dict[str, set[int]] = {}
    for finding in others:
        lines.setdefault(finding.path, set()).add(finding.line)
    if len(lines) == 1:
        ((path, numbers),) = lines.items()
        where = f"{path}:{some(map(str, sorted(numbers)), 5)}"
    else:
        folder = posixpath.commonprefix([first.path, *lines]).rpartition("/")[0] + "/"
        where = some((path.removeprefix(folder) for path in lines), 3)
    return f"{row}\n  {len(others)} more like it, in {line(where, 300)}: `bearings check --all`"


def _tested(result: TestReport) -> str:
    if result.running:
        return rendering.still_running(result.running, "run_check")
    red = [one for one in result.runs if one.red]
    verdict = "The tests failed." if red else "The tests passed."
    if all(one.empty for one in result.runs):
        verdict = "No test ran, so nothing is verified."
    files = [one for one in result.results.values() if one.test_file]
    if files:
        passed, empty = sum(one.passed for one in files), sum(one.empty for one in files)
        verdict += f" Items' test files: {passed} passed, {len(files) - passed - empty} failed"
        verdict += f", {empty} with no test that ran." if empty else "."
    head = [verdict, *rendering.run_rows(result.runs), *(line(said, 700) for said in result.warnings)]
    failures = [f"{line(one.test_file) or 'The suite'} failed:\n{quote(one.output, 2500)}" for one in red]
    sections = [
        Section("Statuses", bullets(result.changed), "memory://tickets", share=4),
        Section("Failures", failures),
    ]
    return page(head, sections, rendering.written_rows(result.written), budget=limits.ORIENT_CHARS)

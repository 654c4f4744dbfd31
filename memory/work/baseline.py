"""Tests of work that is already done, run before new work starts, and on request.

A passing item can be broken by later work, and an agent should hear so before it builds on it. The same run
tells `finish` which tests passed at the claim. The tests run outside the lock, so the memory may change
meanwhile: a result sets an item's status only if nobody has claimed the item or moved it on since the call
began.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from ...layouts.api.model import Item, Status
from ...layouts.api.protocols import HasItems, Updates
from ...layouts.api.requests import Change, TestRun, some
from ...storage import git
from ...storage.errors import Refusal
from ..project import completions
from ..project.project import Project
from ..project.transaction import Transaction, Written
from ..verify import jobs, survey, trust
from ..verify.comparison import Before, Cause
from ..verify.history import History
from ..verify.jobs import Job, Work
from ..verify.results import (
    SUITE,
    WAIT_SECONDS,
    Case,
    Result,
    Run,
    Running,
    Scope,
    Start,
    TestReport,
    shown,
    summary,
)
from ..verify.survey import Survey
from . import failures, reopening, scopes
from .queue import Queue


def verify(project: Project) -> TestReport:
    """Run the baseline, and make each regressed item failing."""
    with project.reading() as view:
        commands = trust.test_commands(view)
        if not commands or not view.catalog.items:
            return TestReport()
        files = scopes.test_files(view)
    is_named = bool(files.items or files.missing)
    warnings = _missing([item for item in files.missing if item.status is Status.PASSING])
    folders, chosen = [command.folder for command in commands], list[Scope]()
    for command in commands:
        if not command.line and is_named and not files.scope(command.suite, folders).passing:
            continue
        command = trust.ask_for(project, command)
        if command.line:
            chosen.append(files.scope(command.suite, folders))
        else:
            warnings.append(f"The baseline was not run: {command.advice}")
    if not chosen:
        return TestReport(warnings=tuple(warnings))
    try:
        job, running = _survey_finished(project, chosen, is_named)
    except Refusal as refusal:
        return TestReport(warnings=(*warnings, f"The baseline was not run. {refusal}"))
    tested = {
        path: [item for item in items if item.status is Status.PASSING] for path, items in files.items.items()
    }
    report, statuses = _record(project, job, tested)
    regressed = [id for id, status in statuses.items() if status is Status.FAILING]
    warnings += [f"Regression: {id} is now failing." for id in regressed[:5]]
    if regressed[5:]:
        warnings.append(f"Regression: so are {len(regressed) - 5} more.")
    if running:
        warnings.append("The baseline tests are still running, so it is not known to be green.")
    stopping = None
    for one in job.found:
        warnings += _about_red(one, regressed=bool(regressed))
        whole = one.runs.get(SUITE)
        if whole and whole.started and whole.failures and not is_named:
            stopping = summary(whole, job.code)
    return replace(report, warnings=(*warnings, *report.warnings), stopping=stopping)


def run_tests(project: Project, scope: str, wait: float) -> TestReport:
    """Run everything, or the tests of the items in `scope`, and set the statuses by the results."""
    with project.reading() as view:
        commands, queue = trust.test_commands(view), Queue(view, scope)
        queue.require_scope()
        files = scopes.test_files(view)

    def is_tested(item: Item) -> bool:
        return queue.covers(item.id) and not item.status.is_set_aside

    tested = {path: list(filter(is_tested, items)) for path, items in files.items.items()}
    wanted = {path for path, items in tested.items() if items}
    commands = [trust.ask_for(project, command) for command in commands] or [trust.TestCommand()]
    if not any(command.line for command in commands):
        raise Refusal(f"No test command is approved, so nothing was run. {commands[0].advice}")
    folders = [command.folder for command in commands]
    chosen = [files.scope(command.suite, folders) for command in commands if command.line]

    def run(job: Job[list[Survey]]) -> None:
        for one in job.found:
            own = wanted.intersection({*one.scope.passing, *one.scope.open})
            survey.survey(job, one, own, partial(_is_unaccounted, one.scope), whole=not (scope and wanted))

    key = ("run_check", scope, frozenset(wanted), *(one.suite for one in chosen))
    job, running = jobs.run(project, Work(key, lambda: list(map(Survey, chosen)), run), wait)
    if running:
        return TestReport(chosen[0].suite.line, running=running)
    not_started = [one.not_started for one in job.found if one.not_started]
    if len(not_started) == len(chosen):
        raise Refusal(f"{_why(not_started[0])} Nothing changed.")
    report, _ = _record(project, job, tested)
    warnings = _missing(list(filter(is_tested, files.missing)))
    warnings += [f"Not run: {command.advice}" for command in commands if not command.line]
    return replace(report, warnings=(*warnings, *report.warnings))


def note_start(project: Project, item: str, tested: TestReport | None) -> None:
    """Remember the code that an item was claimed on. With no `tested`, first find out how its tests stand."""
    with project.reading() as view:
        commands = trust.test_commands(view)
        if not any(command.line for command in commands):
            return
        files = scopes.test_files(view)
    history, start = History(project.location), tested and tested.start
    commit, earlier = git.commit(project.location) or "", history.start(item)
    # What an earlier holder broke, and left uncommitted, is still this item's doing.
    if earlier and not (commit and earlier.commit == commit and history.has_runs(earlier.tested)):
        earlier = None
    history.drop_start(item)
    with suppress(Refusal):  # The claim stands. Its finish will have less to compare with.
        if tested is None and earlier is None:
            folders = [command.folder for command in commands]
            start = _observe(project, [files.scope(one.suite, folders) for one in commands if one.line])
        if start is None:
            code = jobs.snapshot(project).fingerprint
            start = Start(code, code)
        history.keep_start(item, replace(earlier or start, code=start.code, commit=commit))


def _observe(project: Project, chosen: Sequence[Scope]) -> Start:
    """Run the suites only to compare with later, so not those that a finish would leave out."""
    quick = [one for one in chosen if survey.expected_seconds(project.location, Survey(one)) <= WAIT_SECONDS]

    def run(job: Job[list[Survey]]) -> None:
        for one in job.found:
            if SUITE not in job.history.runs(job.code, one.scope.suite):
                survey.survey(job, one, (), lambda failure: False)

    work = Work(
        ("claim", *(one.suite for one in quick)), lambda: list(map(Survey, quick)), run, gives_way=True
    )
    job, _ = jobs.run(project, work, WAIT_SECONDS)
    return Start(job.code, job.latest.fingerprint)


def _survey_finished(
    project: Project, chosen: Sequence[Scope], is_named: bool
) -> tuple[Job[list[Survey]], Running | None]:
    def run(job: Job[list[Survey]]) -> None:
        for one in job.found:
            reopens = partial(_is_finished_items, one.scope)
            survey.survey(
                job, one, one.scope.passing, reopens if is_named else lambda failure: True, reuse=True
            )

    def has_lead(job: Job[list[Survey]]) -> bool:
        """A long run has met a failure. Starting over tries that file first, by itself."""
        attempt = job.attempt
        failing = attempt.failing_files() if attempt else set[str]()
        return any(
            path in one.scope.passing and path not in one.runs for one in job.found for path in failing
        )

    key = ("baseline", *(one.suite for one in chosen))
    work = Work(key, lambda: list(map(Survey, chosen)), run, gives_way=True, is_outdated=has_lead)
    return jobs.run(project, work, WAIT_SECONDS)


def _is_finished_items(scope: Scope, failure: Case) -> bool:
    if failure.whole:
        return any(map(failure.covers, scope.passing))
    return failure.file in scope.passing


def _is_unaccounted(scope: Scope, failure: Case) -> bool:
    return failure.file not in scope.open


def _missing(items: Sequence[Item]) -> list[str]:
    names = some((f"{item.id} ({item.test_file})" for item in items), 3)
    return [f"{len(items)} item(s) name no test file in this project: {names}."] if items else []


def _why(run: Run) -> str:
    return f"{run.fault} {' '.join(run.output[-300:].split())}".strip()


def _about_red(found: Survey, *, regressed: bool) -> list[str]:
    """What is red, and has reopened no item."""
    if found.not_started:
        return [f"The baseline was not run. {_why(found.not_started)}"]
    runs = [run for run in list(found.runs.values()) if run.by_test or run.file or not found.scope.open]
    red = [case for run in runs for case in run.failures if case.file not in found.scope.open]
    if regressed:
        red = [case for case in red if not _is_finished_items(found.scope, case)]
    names = some(dict.fromkeys(shown(case.name) for case in red), 3)
    return [f"The baseline is red: `{found.scope.suite.line}` fails {names}."] if red else []


def _record(
    project: Project, job: Job[list[Survey]], tested: Mapping[str, list[Item]]
) -> tuple[TestReport, dict[str, Status]]:
    """Store what the results change. Also gives the new status of each item that changed."""
    runs = [run for one in job.found for run in list(one.runs.values())]
    by_file = {path: run for one in job.found for path, run in list(one.files.items())}
    results = {path: summary(run, job.code) for path, run in by_file.items()}
    # A run on another checkout's code says nothing of this one's items.
    believed = (path for path, run in by_file.items() if not run.imported)
    due = [(item, results[path]) for path in believed for item in tested.get(path, ())]
    warnings = survey.warnings(job.location, runs)
    news: list[tuple[Item, Result]] = []
    for item, result in due:
        if not _is_news(item, result):
            continue
        would_finish = result.passed and item.status is not Status.PASSING
        broken = _broken_by(item, job) if would_finish else []
        skipped = [shown(case.name) for case in by_file[result.test_file].skips]
        if broken:
            warnings.append(f"{item.id} is not done: since it was claimed, {some(broken, 3)} broke.")
        elif would_finish and skipped:
            # Only a finish compares with the claim, and so can tell whether these stood in the way.
            warnings.append(f"{item.id} stays open: {some(skipped, 3)} did not run. Claim it and finish it.")
        else:
            news.append((item, result))
    statuses, written = _set_statuses(project, news)
    results |= {run.suite.folder: summary(run, job.code) for run in runs if run.file == SUITE}
    report = TestReport(
        job.found[0].scope.suite.line,
        results,
        tuple(summary(run, job.code) for run in runs),
        tuple(f"{id} is now {status}" for id, status in statuses.items()),
        tuple(warnings),
        written=written,
        start=Start(job.code, job.latest.fingerprint),
    )
    return report, statuses


def _broken_by(item: Item, job: Job[list[Survey]]) -> list[str]:
    """The tests that would refuse a finish of an item that was claimed and given back."""
    start = job.history.start(item.id, *item.former_ids)
    if start is None:
        return []
    broken: list[str] = []
    for one in job.found:
        before = Before(one.scope, job.history.runs(start.tested, one.scope.suite))
        failed = (case for run in one.runs.values() for case in run.failures)
        broken += [shown(case.name) for case in failed if before.cause(case) is Cause.BROKEN]
    return broken


def _is_news(item: Item, result: Result) -> bool:
    if result.empty or item.status in (Status.BLOCKED, Status.IN_PROGRESS):
        return False
    return item.unverified or item.status is not (Status.PASSING if result.passed else Status.FAILING)


def _set_statuses(project: Project, news: Sequence[tuple[Item, Result]]) -> tuple[dict[str, Status], Written]:
    statuses: dict[str, Status] = {}
    if not news:  # The usual case, which then takes no lock.
        return statuses, Written()
    with project.writing("tests") as transaction:
        queue = Queue(transaction)
        for before, result in news:
            # Somebody else may have moved the item on while its test ran.
            item = queue.items.get(before.id)
            if item is None or item.status is not before.status or not transaction.catalog.is_writable(item):
                continue
            if item.id in queue.live_claims or item.id in queue.finished_elsewhere:
                continue
            # A green test does not answer a person who sent the item back.
            if not reopening.is_pending(transaction, item):
                statuses[item.id] = _set_status(transaction, item, result)
    return statuses, transaction.written


def _set_status(transaction: Transaction, item: Item, result: Result) -> Status:
    status = Status.PASSING if result.passed else Status.FAILING
    catalog, write = transaction.catalog, transaction.write
    catalog.layout_of(item, Updates).update(write, item, Change(status, verified=True))
    catalog.layout_of(item, HasItems).tested(write, item, TestRun(result.command, result.passed))
    completions.note_status(transaction, item, status)
    if result.passed:
        failures.resolve(transaction, item, "")
    elif item.status is Status.PASSING:
        failures.note_regression(transaction, item, result)
    return status

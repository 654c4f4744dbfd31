"""The attempts that test runs record by themselves, and their end.

They warn whoever works on the item next. Once its tests pass they would only bar the approach that worked, so
one further attempt supersedes them all (see `Records.successors`). What an agent recorded itself stays.
"""

from ...layouts.api.model import Item, Kind, Record
from ...layouts.api.requests import Entry, some
from ..project.record_set import BY_TESTS, is_test_failure
from ..project.transaction import Transaction
from ..verify import excerpts
from ..verify.results import Result, Verdict


def note_failed_finish(transaction: Transaction, item: Item, approach: str, verdict: Verdict) -> None:
    result = verdict.result
    what = f"{result.test_file or 'The tests'} failed"
    if verdict.broke:
        what = f"It broke {some(verdict.broke, 1)}"
    _note(transaction, item, approach, f"{what}:\n{_excerpt(result)}")


def note_regression(transaction: Transaction, item: Item, result: Result) -> None:
    text = f"{result.test_file} passed before and fails now:\n{_excerpt(result)}"
    _note(transaction, item, "Regression found by a test run", text)


def resolve(transaction: Transaction, item: Item, approach: str) -> None:
    records = transaction.records
    open_failures = records.current(filter(is_test_failure, records.of_item(item.id)))
    if open_failures:
        entry = Entry(
            Kind.ATTEMPT,
            "Passed the tests, which had failed before.",
            approach or "Mended, as a test run found",
            item.id,
            tags=(BY_TESTS,),
            supersedes=open_failures[-1].id,
            status="worked",
        )
        transaction.remember(entry)


def assertion(record: Record) -> str:
    """What went wrong in a test run, in one line; empty for any other record."""
    return excerpts.headline(record.text.partition("\n")[2]) if is_test_failure(record) else ""


def _note(transaction: Transaction, item: Item, approach: str, text: str) -> None:
    transaction.remember(Entry(Kind.ATTEMPT, text, approach, item.id, tags=(BY_TESTS,), status="failed"))


def _excerpt(result: Result) -> str:
    """Failing tests are listed from the start. Of a command's mere output, the end says more."""
    return result.output[:1200] if result.counts else result.output[-1200:]

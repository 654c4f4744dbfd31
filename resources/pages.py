"""Long text as numbered pages."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from ..storage import limits
from ..storage.errors import Refusal

T = TypeVar("T")
_ROOM = limits.REPLY_CHARS - 600


def listing(
    head: Sequence[str], entries: Sequence[T], row: Callable[[T], str], page: int, *, size: int, empty: str
) -> str:
    """One page of a list, with `size` entries to a page. Rows are cut to fit, never dropped."""
    pages = max(1, -(-len(entries) // size))
    _require(page, pages)
    top = "\n".join(head if page == 1 else head[:1])[: _ROOM // 2]
    rows = [row(entry) for entry in entries[(page - 1) * size : page * size]] or [empty]
    longest = max(map(len, rows))
    while sum(min(len(text), longest) + 1 for text in rows) > _ROOM - len(top):
        longest = longest * 9 // 10
    rows = [text if len(text) <= longest else f"{text[: longest - 1]}…" for text in rows]
    return "\n".join([top, "", *rows, *_foot(page, pages, f"{len(entries)} in all")])


def text(whole: str, page: int) -> str:
    """One page of a text, broken at line ends where it has them."""
    starts = [0]
    while len(whole) - starts[-1] > _ROOM:
        end = starts[-1] + _ROOM
        starts.append(whole.rfind("\n", starts[-1] + _ROOM // 2, end) + 1 or end)
    _require(page, len(starts))
    piece = whole[starts[page - 1] : [*starts, len(whole)][page]]
    return "\n".join([piece, *_foot(page, len(starts), f"{len(whole)} characters in all")])


def _require(page: int, pages: int) -> None:
    if not 1 <= page <= pages:
        raise Refusal(f"There is no page {page}; the last is {pages}.")


def _foot(page: int, pages: int, total: str) -> list[str]:
    further = f" Add ?page={page + 1} for the next." if page < pages else ""
    return ["", f"Page {page} of {pages}, {total}.{further}"] if pages > 1 else []

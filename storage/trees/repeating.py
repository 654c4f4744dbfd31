"""Guarantee: a reading is reused only if the tree gives the same answers to all that it asked.

Every call has every layout read the project, and nearly all of them find what they found before: mostly
nothing. So a reading goes through a tree that notes each question and its answer. The next time those are
asked again, which is much less work than reading. A question about a path that a listing shows to be absent
is not even asked, since that listing would change first.

A reading that looks at `tree.location` may have gone round the tree, to git or to other folders. It is
always made again.
"""

import weakref
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import is_
from typing import Any, TypeVar

from ..errors import Unreadable
from ..root import Location
from .draft import Draft
from .tree import Parser, Tree, join

T = TypeVar("T")
G = TypeVar("G")
Question = tuple[Any, ...]
"""A path, the name of a method of `Tree`, and its arguments."""


@dataclass
class _Last:
    answers: Mapping[Question, object] = field(default_factory=dict[Question, object])
    """Empty if the reading cannot be reused."""
    value: Any = None
    true_of: Callable[[], Tree | None] = lambda: None
    """The tree that last gave these answers, while it lives."""


def repeated(tree: Tree, name: str, read: Callable[[Tree], T]) -> T:
    """`read(tree)`, for a function that depends on nothing but the tree."""
    last = tree.derived(f"reading of {name}", (), _Last)
    noting = _Noting(tree)
    if last.answers and isinstance(tree, Draft) and tree.base is last.true_of():
        # A draft answers as its base does about all that it has not written.
        touched = tree.touched()
        doubtful = {
            asked: answer for asked, answer in last.answers.items() if asked[0].rstrip("/") in touched
        }
        if noting.agrees_with(doubtful):
            return last.value
    elif last.answers and noting.agrees_with(last.answers):
        last.true_of = weakref.ref(tree)
        return last.value
    last.answers = {}
    last.value = read(noting)
    last.answers, last.true_of = noting.deciding_answers(), weakref.ref(tree)
    return last.value


class _Noting(Tree):
    """Passes each question on once, and keeps the answer."""

    def __init__(self, base: Tree) -> None:
        self.cache = base.cache
        self._base = base
        self._checked: dict[Question, object] = {}
        """What `agrees_with` has asked, which the new reading may not ask."""
        self._answers: dict[Question, object] = {}
        self._is_repeatable = True

    @property
    def location(self) -> Location:  # pyright: ignore[reportIncompatibleVariableOverride]
        self._is_repeatable = False
        return self._base.location

    def agrees_with(self, answers: Mapping[Question, object]) -> bool:
        try:
            for question, before in answers.items():
                now = self._checked[question] = getattr(self._base, question[1])(*question[2:])
                if now is not before and not _is_alike(question[1], now, before):
                    return False
        except Unreadable:
            return False
        return True

    def deciding_answers(self) -> dict[Question, object]:
        if not self._is_repeatable:
            return {}
        self.entries("")
        return {
            question: answer
            for question, answer in self._answers.items()
            if answer or not self._is_shown_absent(question[0])
        }

    def raw(self, path: str) -> bytes | None:
        return self._ask(path, "raw", path)

    def entries(self, folder: str) -> Mapping[str, bool]:
        return self._ask(folder, "entries", folder)

    def is_file(self, path: str) -> bool:
        return self._ask(path, "is_file", path)

    def is_dir(self, path: str) -> bool:
        return self._ask(path, "is_dir", path)

    def is_link(self, path: str) -> bool:
        return self._ask(path, "is_link", path)

    def size(self, path: str) -> int:
        return self._ask(path, "size", path)

    def modified(self, path: str) -> float | None:
        return self._ask(path, "modified", path)

    def variable(self, name: str) -> str:
        return self._ask("", "variable", name)

    def load(self, key: str, path: str, parser: Parser[Any], conflicts_ok: bool) -> Any:
        return self._ask(path, "load", key, path, parser, conflicts_ok)

    def bulk(
        self,
        folder: str,
        suffix: str,
        parser: Callable[[str, bytes], T],
        combine: Callable[[str, list[T | Unreadable]], G],
    ) -> list[G]:
        return list(self._ask(folder, "bulk", folder, suffix, parser, combine))

    def _ask(self, *question: Any) -> Any:
        if question in self._answers:
            return self._answers[question]
        if question in self._checked:
            answer = self._checked[question]
        else:
            try:
                answer = getattr(self._base, question[1])(*question[2:])
            except Unreadable:
                self._is_repeatable = False
                raise
        self._answers[question] = answer
        return answer

    def _is_shown_absent(self, path: str) -> bool:
        folder = ""
        for name in path.split("/"):
            listing: Any = self._answers.get((folder, "entries", folder))
            folder = join(folder, name)
            if listing and name not in listing and name not in ("", ".", ".."):
                # Some file systems find a name in another letter case than the listing has.
                return not self._base.exists(folder)
        return False


def _is_alike(method: str, now: Any, before: Any) -> bool:
    """What a parser made goes by its identity, as everywhere."""
    if method == "bulk":
        groups: Sequence[object] = now
        return len(groups) == len(before) and all(map(is_, groups, before))
    return method != "load" and now == before

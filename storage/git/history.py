"""Guarantee: the commits that changed some paths are found by reading only recent history, and no whole tree.

A branch's history includes the tips that it was reset from, as far as its reflog knows them.
"""

import os
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from ..root import Location
from . import refs
from .commands import ask, run

_DAY = 86400
_EARLIER_TIPS = 100
_HEAD_MOVES = 2000


class Touch(NamedTuple):
    """A commit that added, changed or deleted a file."""

    commit: str
    date: int
    ref: str
    """One ref that leads to it."""


class BranchHistory(NamedTuple):
    tip: str
    cut_at: int = 0
    """In a shallow clone, the date before which it knows nothing."""
    commits: Sequence[Sequence[Any]] = ()
    """The values of each `Touch`, newest first."""
    paths: Sequence[str] = ()
    """From the project's root, sorted, once for each commit that touched them."""
    positions: Sequence[int] = ()
    """For each of `paths`, its commit's index. Flat lists read back quickly, and there can be thousands."""

    def of(self, path: str) -> list[Touch]:
        """Newest first."""
        found = self.positions[bisect_left(self.paths, path) : bisect_right(self.paths, path)]
        return [Touch(*self.commits[position]) for position in found]


def of_branch(location: Location, ref: str, since: float, paths: Collection[str]) -> BranchHistory:
    """What a ref's commits did to some files and folders since a moment. Its tip is empty if it is gone."""
    tip = run(location.top, "rev-parse", "--verify", "--quiet", ref, accept=(0, 1)).decode().strip()
    if not tip:
        return BranchHistory("")
    tips = [tip]
    if ref != "HEAD":  # Its reflog would bring in every branch that was ever checked out here.
        moves = ask(location.top, "rev-list", "-g", f"-n{_EARLIER_TIPS}", "--timestamp", ref, "--") or ""
        tips += moves.split()[1::2]
        if moves:  # Commit dates need not agree with the caller's clock.
            since = min(since, int(moves.split()[0]))
    found = _log(location, ["--ignore-missing", *dict.fromkeys(tips)], since, paths)
    return found._replace(tip=tip, cut_at=_cut_at(location, tip))


def remembered(
    location: Location, ref: str, since: float, paths: Collection[str], *, checked_out: bool
) -> BranchHistory:
    """The same, kept until the ref moves: for the default branch, or for the one that is `checked_out`."""
    assert location.git_dir and location.common_dir
    # Rows come and go, and the answer should outlast that.
    since -= since % _DAY
    key = ("head-log", location.git_dir) if checked_out else ("log", location.common_dir / ref)
    subject = [ref, location.prefix]

    def suffices(kept: list[Any]) -> bool:
        return kept[0] == subject and kept[1] <= since and set(kept[2]).issuperset(paths)

    def look() -> list[Any]:
        return [subject, since, sorted(paths), of_branch(location, ref, since, paths)]

    def witnesses() -> list[str]:
        return [*refs.witnesses_of(location, ref), f"{location.common_dir}/shallow"]

    return BranchHistory(*refs.remembered(location, key, witnesses, look, suffices)[3])


def of_all_branches(location: Location, since: float, paths: Collection[str]) -> BranchHistory:
    """The same for every local and remote branch at once, with no tip."""
    # Unlike --branches, a glob makes git name each ref in full.
    return _log(location, ["--glob=refs/heads", "--glob=refs/remotes"], since, paths)


def last_tip(location: Location, branch: str) -> str:
    """The commit at which this worktree last left a branch, even one that is deleted; empty if not known."""
    moves = ask(location.top, "log", "-g", f"-n{_HEAD_MOVES}", "--format=%H %gs", "HEAD", "--") or ""
    for line, before in pairwise(moves.split("\n")):
        if line.partition(" ")[2].startswith(f"checkout: moving from {branch} to "):
            return before.partition(" ")[0]
    return ""


def checked_out_in(location: Location, branch: str) -> str:
    """The top of the worktree that is on a branch; empty if none is."""
    found = ask(location.top, "for-each-ref", "--format=%(worktreepath)", f"refs/heads/{branch}")
    return (found or "").partition("\n")[0]


def _log(location: Location, tips: Sequence[str], since: float, paths: Collection[str]) -> BranchHistory:
    # Without --full-history git skips a merged branch on which a file came and went.
    walk = ("--full-history", "--source", f"--max-age={max(int(since) - _DAY, 1)}")
    shown = ("--format=%x01%H %ct %S", "--name-only", "-z", "--relative", "--no-renames", "--root")
    plain = ("--no-show-signature", "--no-follow", "--no-color")
    literal = [f":(literal){path}" for path in sorted(paths)]
    output = os.fsdecode(run(location.root, "log", *walk, *shown, *plain, *tips, "--", *literal))
    commits: list[Touch] = []
    touched: list[tuple[str, int]] = []
    for entry in output.split("\x01")[1:]:
        header, *names = entry.split("\0")
        commit, date, ref = header.split(" ", 2)
        for name in filter(None, (name.lstrip("\n") for name in names)):
            touched.append((name, len(commits)))
        commits.append(Touch(commit, int(date), ref))
    touched.sort()
    return BranchHistory("", 0, commits, [name for name, _ in touched], [position for _, position in touched])


def _cut_at(location: Location, tip: str) -> int:
    if not os.path.exists(f"{location.common_dir}/shallow"):
        return 0
    oldest = run(location.top, "rev-list", "--max-parents=0", "--timestamp", tip, "--").split()
    return max(map(int, oldest[::2]), default=0)

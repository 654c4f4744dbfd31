"""Guarantee: the same code has the same fingerprint in any worktree, committed or not; an edit changes it."""

import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from . import git
from .root import Location

_LEFT_BY_TOOLS = {"__pycache__", "node_modules", ".pytest_cache", ".venv", ".bearings", ".git"}


def snapshot(location: Location, leave_out: Sequence[str]) -> dict[str, str]:
    """A hash for each file of the worktree that git does not ignore, but for some paths of the project."""
    left = [f"{location.prefix}{path}" for path in leave_out]
    if location.git_dir is None:
        below = tuple(f"{path}/" for path in left)
        return {p: _hash(location.top / p) for p in _walk(location.top) if not f"{p}/".startswith(below)}
    spec = ["--", ".", *(f":(exclude,literal){path}" for path in left)]
    rows = (row.split("\t", 1) for row in git.paths(location.top, "ls-files", "-sz", *spec))
    hashes = {path: head.split()[1] for head, path in rows}
    unstaged = ["ls-files", "-moz", "--exclude-standard", *(f"--exclude={name}" for name in _LEFT_BY_TOOLS)]
    for path in git.paths(location.top, *unstaged, *spec):
        hashes[path] = _hash(location.top / path)
    return {path: digest for path, digest in hashes.items() if digest}


def fingerprint(hashes: Mapping[str, str]) -> str:
    return hashlib.sha256(ascii(sorted(hashes.items())).encode()).hexdigest()


def _walk(top: Path) -> Iterator[str]:
    for folder, below, names in os.walk(top):
        below[:] = [name for name in below if name not in _LEFT_BY_TOOLS]
        yield from (Path(folder, name).relative_to(top).as_posix() for name in names)


def _hash(path: Path) -> str:
    """The id that git would give the file; empty if it is gone."""
    try:
        status = path.lstat()
        if path.is_symlink() or not path.is_file() or status.st_size > 8 << 20:
            return f"{status.st_mtime_ns}:{status.st_size}"
        data = path.read_bytes()
    except OSError:
        return ""
    return hashlib.sha1(b"blob %d\0%s" % (len(data), data), usedforsecurity=False).hexdigest()

"""Guarantee: git is only read, and no git process shares this process's standard streams."""

import os
from pathlib import Path

from .errors import Refusal
from .root import Location


class GitFailed(Refusal):
    """Git is missing, or could not answer."""


def run(folder: Path, *arguments: str, stdin: bytes = b"", accept: tuple[int, ...] = (0,)) -> bytes:
    """The output of a git command."""
    import subprocess

    quiet = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "GIT_NO_LAZY_FETCH": "1", "LC_ALL": "C"}
    command = ["git", "-c", "core.quotePath=false", "-c", "core.fsmonitor=false", *arguments]
    # Hooks get GIT_DIR with no work tree, which would make git take any folder for the top.
    withheld = ("GIT_DIR", "GIT_WORK_TREE", "BEARINGS_STORE", "BEARINGS_TOKEN")
    inherited = {name: value for name, value in os.environ.items() if name not in withheld}
    try:
        done = subprocess.run(
            command, cwd=folder, input=stdin, capture_output=True, env=inherited | quiet, timeout=120
        )
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        raise GitFailed(f"git {arguments[0]} could not run: {error}") from None
    if done.returncode not in accept:
        said = done.stderr.decode(errors="replace").strip().split("\n")[0]
        raise GitFailed(f"git {arguments[0]} failed: {said or f'exit {done.returncode}'}")
    return done.stdout


def ask(folder: Path, *arguments: str) -> str | None:
    """The trimmed output of a git command, or None if it fails."""
    try:
        return run(folder, *arguments).decode(errors="replace").strip()
    except GitFailed:
        return None


def paths(folder: Path, *arguments: str) -> list[str]:
    """The paths that a git command prints with `-z`."""
    return [os.fsdecode(path) for path in run(folder, *arguments).split(b"\0") if path]


def commit(location: Location, revision: str = "HEAD") -> str | None:
    """The full id of the commit that a revision names."""
    if location.git_dir is None or revision.startswith("-"):
        return None
    return ask(location.top, "rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}")


def branch(location: Location) -> str:
    """The checked-out branch; empty when HEAD is detached or there is no git."""
    if location.git_dir is None:
        return ""
    name = _symbolic(location.git_dir / "HEAD", "refs/heads/")
    if name == ".invalid":  # A reftable repository keeps HEAD elsewhere.
        return ask(location.top, "symbolic-ref", "--quiet", "--short", "HEAD") or ""
    return name


def default_branch(location: Location) -> str:
    """The branch that work is merged into: origin's, else a usual name, else the main worktree's."""
    common = location.common_dir
    if common is None:
        return ""
    if name := _symbolic(common / "refs/remotes/origin/HEAD", "refs/remotes/origin/"):
        return name
    known = branch_tips(location)
    usual = (name for name in ("main", "master", "trunk") if f"refs/heads/{name}" in known)
    return next(usual, None) or _symbolic(common / "HEAD", "refs/heads/")


def branch_tips(location: Location) -> dict[str, str]:
    """The commit of each local and remote-tracking branch, by full ref name."""
    common = location.common_dir
    if common is None:
        return {}
    homes = ("refs/heads", "refs/remotes")
    if (common / "reftable").is_dir():
        listed = ask(location.top, "for-each-ref", "--format=%(objectname) %(refname)", *homes) or ""
    else:
        listed = _read(common / "packed-refs")
        for home in homes:
            for folder, _, names in os.walk(common / home):
                refs = (Path(folder, name) for name in names if not name.endswith(".lock"))
                listed += "".join(f"\n{_read(ref)} {ref.relative_to(common).as_posix()}" for ref in refs)
    pairs = (line.partition(" ") for line in listed.split("\n"))
    return {ref: sha for sha, _, ref in pairs if ref.startswith(homes) and len(sha) >= 40}


def _symbolic(file: Path, under: str) -> str:
    target = _read(file)
    return target.removeprefix(f"ref: {under}") if target.startswith(f"ref: {under}") else ""


def _read(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8", errors="replace").strip()
    except OSError:
        return ""

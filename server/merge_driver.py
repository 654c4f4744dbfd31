"""Setting a clone up to merge memory files by record: a block in `.gitattributes`, and git's config."""

import os
import re
import shlex
import sys
from pathlib import Path

from ..layouts.api.merges import Merges
from ..layouts.registry import LAYOUTS
from ..memory.project.project import Project
from ..storage import git
from ..storage.errors import Refusal
from ..storage.trees.tree import Tree

ATTRIBUTES = ".gitattributes"
CONFLICT = 3
"""The driver's exit code for a conflict. Python itself exits with 1 or 2 when it cannot start the driver."""
FIX = "Run `bearings init --merge-driver`."

_ATTRIBUTE = "merge=bearings"
_SECTION = "merge.bearings"
_BEGIN, _END = "# bearings:begin merge driver", "# bearings:end merge driver"
_BLOCK = re.compile(rf"(?ms)^{_BEGIN}[ \t]*\n.*?^{_END}[ \t]*(?:\n|\Z)")


def install(project: Project, *, dry_run: bool, remove: bool) -> list[str]:
    """Add the driver to this clone, or take it out, and say what changed."""
    if project.location.git_dir is None:
        raise Refusal(f"A merge driver needs git, and {project.location.root} is in no repository.")
    said: list[str] = []
    with project.writing(dry=dry_run) as transaction:
        old = transaction.draft.text(ATTRIBUTES) or ""
        new = _with_block(old, "" if remove else _block(transaction.tree))
        if new != old:
            said.append(f"{'change' if old and new else 'create' if new else 'delete'} {ATTRIBUTES}")
            if new:
                transaction.draft.write(ATTRIBUTES, new)
            else:
                transaction.draft.delete(ATTRIBUTES)
    top = project.location.top
    if (git.ask(top, "config", "--local", f"{_SECTION}.driver") or "") != ("" if remove else _command()):
        said.append(f"{'remove' if remove else 'set'} {_SECTION} in this clone's git config")
        if remove and not dry_run:
            git.run(top, "config", "--local", "--remove-section", _SECTION)
        elif not dry_run:
            git.run(top, "config", "--local", f"{_SECTION}.driver", _command())
            git.run(top, "config", "--local", f"{_SECTION}.name", "Bearings: memory files, by record")
    if not said:
        return [] if remove else ["The merge driver is already installed."]
    if dry_run:
        return [f"Would {line}." for line in said]
    done = [f"Merge driver: {line}." for line in said]
    if new != old and not remove:
        done.append(f"Commit {ATTRIBUTES}. Each other clone needs this command once too.")
    return done


def is_asked_for(folder: Path) -> bool:
    """Whether a folder's attributes name the driver."""
    file = folder / ATTRIBUTES
    return os.path.isfile(file) and os.access(file, os.R_OK) and _ATTRIBUTE.encode() in file.read_bytes()


def problem(project: Project) -> str:
    """What this clone lacks to merge memory files by record; empty if nothing. `FIX` mends it."""
    if project.location.git_dir is None:
        return ""
    with project.reading() as view:
        try:
            text = view.tree.text(ATTRIBUTES) or ""
        except Refusal as unreadable:
            return str(unreadable)
        missing = [line for line in _rules(view.tree) if line not in map(str.strip, text.split("\n"))]
    command = git.ask(project.location.top, "config", f"{_SECTION}.driver") or ""
    if _ATTRIBUTE not in text:
        return "The merge driver is not installed, so branches that change one memory file conflict."
    if not command:
        return f"{ATTRIBUTES} asks for the merge driver, but this clone's git config lacks it."
    python = _python_of(command)
    if python and not python.exists():
        return f"The merge driver runs {python}, which is gone."
    return f"{ATTRIBUTES} lacks the line `{missing[0]}`." if missing else ""


def other_python(project: Project) -> Path | None:
    """The driver's, if that is of another environment, and so perhaps of an earlier release."""
    python = _python_of(git.ask(project.location.top, "config", f"{_SECTION}.driver") or "")
    return python if python and python.parent.resolve() != Path(sys.executable).parent.resolve() else None


def _python_of(command: str) -> Path | None:
    program = re.match(r"'([^']+)'|\S+", command)
    path = Path(program[1] or program[0]) if program else Path()
    return path if path.is_absolute() else None


def _command() -> str:
    """What git runs. A driver that cannot start would leave our version with no markers, so git's own merge
    stands behind it. `-P` keeps the repository's files off Python's import path."""
    python = shlex.quote(Path(sys.executable).as_posix())
    return (
        f"{python} -P -m bearings.server merge-driver --marker-size %L -- %O %A %B %P; "
        f"case $? in 0) ;; {CONFLICT}) exit 1;; "
        "*) git merge-file --marker-size=%L -L ours -L base -L theirs %A %O %B;; esac"
    )


def _rules(tree: Tree) -> list[str]:
    patterns = (pattern for one in LAYOUTS if isinstance(one, Merges) for pattern in one.shared(tree))
    return [f"{pattern.replace(' ', '[[:space:]]')} {_ATTRIBUTE}" for pattern in dict.fromkeys(patterns)]


def _block(tree: Tree) -> str:
    return "\n".join([_BEGIN, *_rules(tree), _END, ""])


def _with_block(text: str, block: str) -> str:
    if found := _BLOCK.search(text):
        return text[: found.start()] + block + _BLOCK.sub("", text[found.end() :])
    if _BEGIN in text or _END in text:
        raise Refusal(
            f"{ATTRIBUTES} has only one of `{_BEGIN}` and `{_END}`. Remove it, then run this again."
        )
    return text + "\n" * bool(block and text and not text.endswith("\n")) + block

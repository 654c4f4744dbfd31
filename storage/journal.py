"""Guarantee: a write lands whole, or not at all, or the next call completes it; it is durable once reported.

New contents are staged and synced in the state folder. Publishing the journal is the point of no return:
the store is then committed and the staged files renamed into place. A replay skips any file whose hash is
no longer the one that the write started from. The caller holds the repository lock.
"""

import errno
import hashlib
import json
import os
import stat
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .draft import FileChange
from .errors import Refusal
from .root import Location
from .store import Store, StoreChange
from .tree import is_below

_VERSION = 1
_RENAME_TRIES = 20
StoreOf = Callable[[Path], tuple[Location | None, Store | None]]
"""The project and store at a root, if that is still a worktree of this repository."""


@dataclass(frozen=True)
class _Step:
    target: str
    before: str | None
    after: str | None


def is_pending(location: Location) -> bool:
    """Whether a write is under way, or was cut short."""
    return os.path.exists(f"{location.state}/journal.json")


def land(location: Location, changes: Sequence[FileChange], folders: Sequence[str], store: Store) -> None:
    """Make the changes of a draft and of an open store transaction."""
    if not changes and not folders:
        store.commit()
        return
    steps = [
        _Step(os.path.realpath(location.root / c.path), _hash(c.before), _hash(c.after)) for c in changes
    ]
    made: list[Path] = []
    try:
        _stage(location, changes, steps)
        homes = [Path(step.target).parent for step in steps if step.after]
        for folder in (*homes, *(location.root / name for name in folders)):
            _make_folder(folder, made)
        for change, step in zip(changes, steps, strict=True):
            _check(change.path, step)
        _publish(location, steps, store.changes())
        store.commit()
    except (OSError, Refusal) as error:
        with suppress(OSError):
            _clear(location)
            for folder in reversed(made):
                folder.rmdir()
        if isinstance(error, OSError):
            raise Refusal(f"Nothing was written: {_cause(error)}. Mend that, then call again.") from None
        raise
    try:
        _complete(location, list(enumerate(steps)))
    except OSError as error:
        raise Refusal(
            f"The write is saved but not all in place: {_cause(error)}. The next call completes it."
        ) from None


def recover(location: Location, store_of: StoreOf) -> None:
    """Complete a write that was cut short. What was staged with no journal is left to the next write."""
    try:
        intent = json.loads((location.state / "journal.json").read_bytes())
        steps = [_Step(*step) for step in intent["files"]]
        changes = [StoreChange(*change) for change in intent["store"]]
        version, root = intent["version"], Path(intent["root"])
    except FileNotFoundError:
        return
    except (ValueError, KeyError, TypeError):
        _clear(location)
        return
    if version > _VERSION:
        raise Refusal("A newer Bearings left a write unfinished. Run that version once, or upgrade this one.")
    origin, store = store_of(root)
    if store is not None:
        with store.transaction():
            store.replay(changes)
            store.commit()
    try:
        own = [(n, step) for n, step in enumerate(steps) if origin and is_below(step.target, origin)]
        due = [(n, step) for n, step in own if _hash_on_disk(step.target) == step.before]
        # A move whose copy cannot be placed must not lose its source.
        lost = {s.after for n, s in own if (n, s) not in due and _hash_on_disk(s.target) != s.after}
        for _, step in own:
            Path(_beside(step.target)).unlink(missing_ok=True)
        _complete(location, [(n, s) for n, s in due if _can_replay(location, n, s, lost)])
    except OSError as error:
        raise Refusal(
            f"An earlier write cannot be completed: {_cause(error)}. Mend that, then call again."
        ) from None


def write_whole(path: Path, data: bytes) -> None:
    """Replace one file that needs no journal, keeping its permissions."""
    target = os.path.realpath(path)
    temporary = f"{_beside(target)}{os.getpid()}"
    try:
        Path(target).parent.mkdir(parents=True, exist_ok=True)
        _write_synced(temporary, data, like=target)
        _rename(temporary, target)
        _sync_folder(os.path.dirname(target))
    finally:
        with suppress(OSError):
            os.unlink(temporary)


def _can_replay(location: Location, number: int, step: _Step, lost: set[str | None]) -> bool:
    if step.after is None:
        return step.before not in lost
    return _hash_on_disk(_staged(location, number)) == step.after


def _stage(location: Location, changes: Sequence[FileChange], steps: Sequence[_Step]) -> None:
    (location.state / "staged").mkdir(exist_ok=True)
    _clear(location)
    for number, (change, step) in enumerate(zip(changes, steps, strict=True)):
        if change.after is not None:
            like = str(location.root / change.mode_from) if change.mode_from else step.target
            _write_synced(_staged(location, number), change.after, like)
    if len(steps) > 1:
        _sync_folder(f"{location.state}/staged")


def _check(path: str, step: _Step) -> None:
    if _hash_on_disk(step.target) != step.before:
        raise Refusal(
            f"{path} was changed by another program during this write. Nothing was written; call again."
        )
    for place in (os.path.dirname(step.target), *([step.target] if step.before else [])):
        if not os.access(place, os.W_OK) or not os.stat(place).st_mode & 0o222:
            what = path if place == step.target else f"The folder of {path}"
            raise Refusal(f"{what} is read-only. Nothing was written; make it writable, then call again.")


def _publish(location: Location, steps: Sequence[_Step], store: Sequence[StoreChange]) -> None:
    files = [[step.target, step.before, step.after] for step in steps]
    intent = {"version": _VERSION, "root": str(location.root), "files": files, "store": store}
    # A journal that is cut short does not parse, and so counts as none.
    _write_synced(f"{location.state}/journal.json", json.dumps(intent).encode())
    if len(steps) > 1 or store:
        _sync_folder(str(location.state))


def _complete(location: Location, steps: Sequence[tuple[int, _Step]]) -> None:
    for number, step in sorted(steps, key=lambda numbered: numbered[1].after is None):
        if step.after is None:
            os.unlink(step.target)
            continue
        _make_folder(Path(step.target).parent, [])
        try:
            _rename(_staged(location, number), step.target)
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
            staged = _staged(location, number)
            _write_synced(_beside(step.target), Path(staged).read_bytes(), like=staged)
            _rename(_beside(step.target), step.target)
    for folder in {os.path.dirname(step.target) for _, step in steps}:
        _sync_folder(folder)
    _clear(location)


def _clear(location: Location) -> None:
    with suppress(FileNotFoundError):
        os.unlink(f"{location.state}/journal.json")
    with suppress(FileNotFoundError):
        for name in os.listdir(f"{location.state}/staged"):
            os.unlink(f"{location.state}/staged/{name}")


def _staged(location: Location, number: int) -> str:
    return f"{location.state}/staged/{number}"


def _beside(target: str) -> str:
    folder, name = os.path.split(target)
    return os.path.join(folder, f".{name[:200]}.bearings-tmp")


def _write_synced(path: str, data: bytes, like: str = "") -> None:
    with open(path, "wb") as file:
        file.write(data)
        file.flush()
        with suppress(FileNotFoundError):
            os.chmod(path, stat.S_IMODE(os.stat(like).st_mode))
        os.fsync(file.fileno())


def _rename(source: str, target: str) -> None:
    # Windows refuses while another program, such as an indexer, has the target open.
    for attempt in range(_RENAME_TRIES):
        try:
            return os.replace(source, target)
        except PermissionError:
            if attempt == _RENAME_TRIES - 1:
                raise
            time.sleep(0.005 * (attempt + 1))
    return None


def _make_folder(folder: Path, made: list[Path]) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent, made)
        folder.mkdir()
        made.append(folder)
        _sync_folder(str(folder.parent))


def _sync_folder(folder: str) -> None:
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno != errno.EINVAL:  # Some file systems cannot sync a folder.
                raise
        finally:
            os.close(descriptor)


def _hash(data: bytes | None) -> str | None:
    return None if data is None else hashlib.sha256(data).hexdigest()


def _hash_on_disk(path: str) -> str | None:
    try:
        return _hash(Path(path).read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return None


def _cause(error: OSError) -> str:
    return f"{error.strerror or error} ({error.filename})" if error.filename else str(error.strerror or error)

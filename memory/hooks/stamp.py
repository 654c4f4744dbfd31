"""Whether a memory has changed since its lookup was filled, from file statuses alone."""

import os
import stat
import time
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from operator import attrgetter
from typing import NamedTuple

from ...storage.root import Location
from ...storage.signatures import Signature, at, listed, signature

_SHARED_STORE_SECONDS = 30
Listings = dict[str, dict[str, Signature]]
"""By the absolute path of a folder, the signature of each file in it."""


class Watched(NamedTuple):
    """Absolute paths."""

    owned: list[str]
    """The memory's files, and the folders whose every file counts."""
    shallow: list[str]
    """Where a new memory file would appear. Only the path's own status counts."""


class FileStamp(NamedTuple):
    total: int
    listings: Listings


def of_files(watched: Watched) -> FileStamp:
    total = _sum(watched.shallow)
    folders: list[str] = []
    listings: Listings = {}
    for path in watched.owned:
        if os.path.isdir(path):
            folders.append(path)
        else:
            total += _sum([path])
    for folder in folders:  # The list grows as subfolders are found.
        with suppress(OSError):
            listings[folder] = _list(folder, folders)
    for folder, files in listings.items():
        if files:  # The names count too, since on Windows a renamed file keeps its signature.
            total += hash(tuple(files.values())) ^ zlib.crc32(os.fsencode("\0".join([folder, *files])))
    return FileStamp(total, listings)


def _list(folder: str, subfolders: list[str]) -> dict[str, Signature]:
    """This is most of a hook's time in a large memory. With a descriptor, no status resolves a whole path."""
    descriptor = os.open(folder, os.O_RDONLY) if os.scandir in os.supports_fd else None
    files: dict[str, Signature] = {}
    try:
        with os.scandir(folder if descriptor is None else descriptor) as listing:
            for entry in listing:
                try:
                    if entry.is_file():
                        files[entry.name] = signature(listed(entry))
                    elif entry.is_dir(follow_symlinks=False):
                        subfolders.append(os.path.join(folder, entry.name))
                except OSError:  # It has just gone, or is a link in a circle.
                    continue
    finally:
        if descriptor is not None:
            os.close(descriptor)
    return files


def of_store(location: Location) -> str:
    """Claims and unmerged records, and the branch, which decides which of those show."""
    state = location.state
    paths = [str(state / "store.sqlite"), str(state / "store.sqlite-wal")]
    if location.git_dir:
        paths.append(str(location.git_dir / "HEAD"))
    # A shared store cannot be asked cheaply, so what it said is believed for a while.
    period = time.time() // _SHARED_STORE_SECONDS if os.environ.get("BEARINGS_STORE") else ""
    # The change time is left out, since SQLite sets the WAL file's owner whenever root opens it.
    return f"{_sum(paths, attrgetter('st_mtime_ns', 'st_size', 'st_ino'))} {period}"


def still_hold(signatures: Mapping[str, Sequence[int] | None] | None) -> bool:
    """Whether files are as they were noted, where None stands for an absent one. False without a note."""
    if signatures is None:
        return False
    return all((at(path) or ()) == tuple(noted or ()) for path, noted in signatures.items())


def _sum(paths: Iterable[str], numbers: Callable[[os.stat_result], object] = signature) -> int:
    """The hash of a tuple of numbers is the same in every process."""
    total = 0
    for path in paths:
        try:
            status = os.stat(path)
        except (OSError, ValueError):
            continue
        # Merely opening a database makes an empty WAL file.
        if status.st_size or stat.S_ISDIR(status.st_mode):
            total += hash(numbers(status)) ^ zlib.crc32(os.fsencode(path))
    return total

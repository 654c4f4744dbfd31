"""Keeping the code that `dataclasses` generates, as Python keeps that of modules.

A frozen dataclass compiles six methods from text whenever its module is imported. That is a large part of
the time that Bearings takes to load, and a hook pays it while an agent waits. The text decides the code, so
the code is kept by its text, in one file beside this module's bytecode and under the same rules.

`dataclasses` has no setting for this, so the `exec` that it calls is replaced. Should a later Python make the
methods in another way, the replacement is never called and only the gain is lost.
"""

import atexit
import dataclasses
import marshal
import os
import sys
import zlib
from contextlib import suppress
from typing import Any

_codes: dict[str, bytes] = {}
"""By its source, the marshalled code of a method. Most runs need few of them."""
_unsaved: list[str] = []


def install() -> None:
    """For the `bearings` program alone, since it holds for the whole process."""
    _codes.update(_load())
    dataclasses.__dict__["exec"] = _execute
    atexit.register(save)


def save() -> None:
    """Call this before an `os._exit`. Of two processes that save at once, the later one's file stays."""
    path = _path()
    if not _unsaved or not path or sys.dont_write_bytecode:
        return
    _unsaved.clear()
    data = marshal.dumps(dict(_codes))
    staged = f"{path}.{os.getpid()}"
    try:
        with open(staged, "wb") as file:
            file.write(_checksum(data) + data)
        os.replace(staged, path)
    except OSError:
        with suppress(OSError):
            os.unlink(staged)


def _execute(source: Any, module: dict[str, Any] | None, *more: Any, **options: Any) -> None:
    # Every process reads the whole file, so other packages' classes stay out of it.
    if isinstance(source, str) and module and module.get("__name__", "").startswith("bearings."):
        if source not in _codes:
            _codes[source] = marshal.dumps(compile(source, "<string>", "exec", dont_inherit=True))
            _unsaved.append(source)
        source = marshal.loads(_codes[source])
    exec(source, module, *more, **options)


def _load() -> dict[str, bytes]:
    try:
        with open(_path(), "rb") as file:
            checksum, data = file.read(4), file.read()
    except OSError:
        return {}
    return marshal.loads(data) if checksum == _checksum(data) else {}


def _checksum(data: bytes) -> bytes:
    """It fails for a damaged file, and for one of another build of Python."""
    return zlib.crc32(data, zlib.crc32(sys.version.encode())).to_bytes(4)


def _path() -> str:
    bytecode = __spec__.cached if __spec__ else None
    return bytecode.removesuffix(".pyc") + ".methods" if bytecode else ""

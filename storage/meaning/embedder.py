"""Guarantee: nothing waits for the model unless it asks to, and no fault of the model reaches a caller.

One thread loads the model, fetches what other processes have embedded, and embeds the rest. It sleeps when
there is nothing left to do, since starting another would cost each write. Until it has loaded the model, or
if it fails, `loaded` is None.
"""

import atexit
import threading
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from . import vector_file
from .installed import Installed

if TYPE_CHECKING:
    from .model import Model
    from .vectors import Vectors

_BATCH = 16
_FETCHED_AT_ONCE = 2000
_LOAD_SECONDS = 20
_REPLY_SECONDS = 0.05
"""How long new work is put off, so that the call which brought it has the processor until it has replied."""
_MOST_PASSAGES = 200
_MOST_FOREIGN_SHARE = 0.15


class Loaded(NamedTuple):
    model: "Model"
    vectors: "Vectors"


Describe = Callable[[], tuple[str, Sequence[str]]]
"""Gives the id of what is to be embedded, and its passages."""


class Embedder:
    def __init__(self, installed: Installed, path: Path) -> None:
        self.installed = installed
        self.loaded: Loaded | None = None
        self.failure = ""
        self.unsaved = False
        """Some vectors are only in memory, since the file could not be written."""
        self._path = path
        self._changed = threading.Condition()
        self._pending: dict[int, Describe] = {}
        self._unchecked: set[int] = set()
        """The pending keys that have not been looked for in the file."""
        self._thread: threading.Thread | None = None
        self._is_busy = False
        self._stopping = False
        self._wanted_now = threading.Event()
        # An interpreter that exits while a thread is inside onnxruntime aborts.
        atexit.register(self.stop)

    @property
    def pending(self) -> int:
        return len(self._pending)

    def can_read(self, text: str) -> bool:
        """To an English model all Chinese texts look alike, as do all Russian ones."""
        if self.installed.multilingual or text.isascii():
            return True
        letters = [character for character in text[:2000] if character.isalpha()]
        foreign = sum(1 for letter in letters if not unicodedata.name(letter, "").startswith("LATIN"))
        return foreign <= _MOST_FOREIGN_SHARE * len(letters)

    def request(self, wanted: Mapping[int, Describe]) -> None:
        """Start loading the model if need be, and have these embedded."""
        with self._changed:
            if self.failure or self._stopping:
                return
            self._unchecked.update(key for key in wanted if key not in self._pending)
            self._pending.update(wanted)
            if not self._is_busy and (self._pending or self.loaded is None):
                self._is_busy = True
                self._wanted_now.clear()
                self._changed.notify_all()
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name="embedder", daemon=True)
                self._thread.start()

    def withdraw(self, key: int) -> None:
        with self._changed:
            self._pending.pop(key, None)

    @property
    def is_ready(self) -> bool:
        """Whether it has the model and all that was stored, or never will."""
        return not self._is_busy or (self.loaded is not None and not self._unchecked)

    def wait_until_ready(self) -> None:
        self._wanted_now.set()
        with self._changed:
            self._changed.wait_for(lambda: self.is_ready, _LOAD_SECONDS)

    def wait_until_done(self, seconds: float) -> bool:
        self._wanted_now.set()
        with self._changed:
            return self._changed.wait_for(lambda: not self._is_busy, seconds)

    def stop(self) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify_all()
            thread = self._thread
        if thread:
            self._wanted_now.set()
            thread.join()
        atexit.unregister(self.stop)

    def _run(self) -> None:
        try:
            while self._wait_for_work():
                loaded = self.loaded or self._load()
                while self._step(loaded):
                    pass
        except Exception as error:  # Search must go on by words, whatever a library raises.
            with self._changed:
                self.failure, self.loaded, self._is_busy = str(error) or repr(error), None, False
                self._pending.clear()
                self._changed.notify_all()

    def _wait_for_work(self) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._is_busy or self._stopping)
            if not self._is_busy:
                return False
        self._wanted_now.wait(_REPLY_SECONDS)
        return True

    def _load(self) -> Loaded:
        from .model import Model
        from .vectors import Vectors

        model = Model.load(self.installed)
        self.loaded = Loaded(model, Vectors(model.dimensions))
        return self.loaded

    def _step(self, loaded: Loaded) -> bool:
        with self._changed:
            self._changed.notify_all()
            if self._stopping or not self._pending:
                self._is_busy = False
                return False
            only_fetching = bool(self._unchecked)
            if only_fetching:
                keys = list(islice(self._unchecked, _FETCHED_AT_ONCE))
            else:
                keys = list(islice(reversed(self._pending), _BATCH))  # What was asked for last is newest.
        # The file is asked again before embedding, since other servers may be at the same backlog.
        found = vector_file.get(self._path, keys)
        if not only_fetching:
            found |= self._embed(loaded.model, [key for key in keys if key not in found])
        loaded.vectors.add({key: data for key, data in found.items() if key not in loaded.vectors})
        with self._changed:
            self._unchecked.difference_update(keys)
            for key in found:
                self._pending.pop(key, None)
        return True

    def _embed(self, model: "Model", keys: Sequence[int]) -> dict[int, bytes]:
        from .vectors import pack

        made: dict[int, tuple[str, bytes]] = {}
        for key in keys:
            describe = self._pending.get(key)
            if describe and not self._stopping:
                owner, passages = describe()
                readable = filter(self.can_read, passages[:_MOST_PASSAGES])
                made[key] = owner, pack(map(model.embed_once, readable))
        with self._changed:  # A record may have been forgotten meanwhile.
            made = {key: value for key, value in made.items() if key in self._pending}
        if made and not vector_file.put(self._path, made):
            # A damaged file has been removed by now, so a second try may succeed.
            self.unsaved |= not vector_file.put(self._path, made)
        return {key: data for key, (_, data) in made.items()}

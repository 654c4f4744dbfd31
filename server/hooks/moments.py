"""What a hook does at each moment of a conversation, whichever way the client calls it."""

import os
import re
import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from ...memory.hooks import errors
from ...memory.hooks.lookup import CLAIM, FAILED, Card
from ...memory.hooks.state import Conversation, HookState, Showing
from ...memory.records.vocabulary import EVERYDAY_WORDS, STOP_WORDS, TALK_WORDS
from ...storage import database, personal
from ...storage.root import Location, as_on_disk
from ...storage.short_ids import short
from . import shell, wording
from .events import OPENING, Attempt, Event, Happening, Run
from .sources import Source

_FAILURES_BEFORE_ASKING = 2
_TOPIC_WORDS = 80
_FADING = 0.95
"""What a word of the prompts counts for, against the one before it. The latest prompt comes first."""
_FILLER = STOP_WORDS | TALK_WORDS | EVERYDAY_WORDS | {"matters"}
_REMEMBERED_EDITS = 50
_REPEAT_SECONDS = 20
"""A client may run two entries in turn, and each can take 8 seconds."""
_START = "This is the project's shared memory, as the Bearings tool `orient` gives it now.\n\n"
_SUBAGENT = "These records are pinned in the project's shared memory (Bearings).\n\n"


class Hook:
    """One event's answer.

    `is_awaited` says whether the client still listens, since what it never heard must not count as given.
    """

    def __init__(
        self, event: Event, source: Source, state: HookState, is_awaited: Callable[[], bool]
    ) -> None:
        self._event = event
        self._source = source
        self._state = state
        self._is_awaited = is_awaited
        self._now = time.time()
        self._folder = os.path.realpath(event.folder or source.home.root)
        self._here = source.around(self._folder) or source.home
        self._homes: dict[str, Location] = {}
        """By a card's id, the project that its citations start from."""
        self.afterwards: Callable[[], None] | None = None
        """Work that `answer` has left, and that the client need not wait for."""

    def answer(self) -> str:
        if self._event.happening is not Happening.START and self._is_idle():
            return ""
        match self._event.happening:
            case Happening.START:
                return self._at_start()
            case Happening.SUBAGENT:
                return self._at_subagent()
            case Happening.PROMPT:
                return self._at_prompt()
            case Happening.TOOL:
                return self._after_tool()
            case Happening.COMPACTION:
                with self._conversation() as conversation:
                    if not self._is_repeat(conversation):
                        conversation.given = []
            case Happening.STOP:
                self._at_stop()
        return ""

    def _at_start(self) -> str:
        from ...layouts.common.settings import settings
        from ...memory.project.outside import neighbours
        from ...memory.reading.orient import overview
        from ...storage import limits
        from ...tools import orient

        text, ids, home = "", list[str](), self._source.home
        with self._source.reading(home) as view:
            if home.is_unused() and (view.catalog.layouts or neighbours.of(view.tree)):
                with suppress(OSError):  # Its memory marks no root here: a task list, or a package's.
                    home.make_state()
            elif home.is_unused() and not view.records.pinned:
                return ""
            if "start" not in settings(view.tree).hooks_off:
                state = overview(view)
                text = _START + orient.describe(state, limits.ORIENT_CHARS - len(_START))
                ids += wording.ids_shown_whole(text)
                # These rows carry no id.
                ids += [seen.record.id for seen in state.failed.shown if _is_whole(seen.record.text, text)]
                ids += [state.handoff.record.id] if state.handoff else []
        return self._open_with("start", text, ids)

    def _at_subagent(self) -> str:
        from ...layouts.common.settings import settings
        from ...storage import limits
        from ...tools import rendering
        from ...tools.text import page

        with self._source.reading(self._here) as view:
            if "subagent" in settings(view.tree).hooks_off or not view.records.pinned:
                return ""
            pins = [view.with_caveats(record) for record in view.records.pinned]
        text = _SUBAGENT + page([], [rendering.always(pins)], budget=limits.ORIENT_CHARS - len(_SUBAGENT))
        return self._open_with("subagent", text, [seen.record.id for seen in pins])

    def _open_with(self, moment: str, text: str, ids: list[str]) -> str:
        """Note the start of a conversation, or a compaction. The text is given even if that fails."""
        with suppress(*database.FAILURES), self._conversation() as conversation:
            if self._is_repeat(conversation):
                return ""
            kept = conversation.given if self._event.is_resumed else []
            conversation.given = list(dict.fromkeys([*kept, *map(short, ids)]))
            if text:
                self._state.log(Showing(self._now, moment, ids, len(text)))
        return text

    def _at_prompt(self) -> str:
        from ...storage.markdown import hide_private

        prompt = hide_private(self._event.text)
        if not prompt:
            return ""
        found = [
            card for location in self._projects(self._here) for card in self._on_prompt(location, prompt)
        ]
        with self._conversation() as conversation:
            if self._is_repeat(conversation):
                return ""
            conversation.topic = list(dict.fromkeys([*_hashes(prompt), *conversation.topic]))[:_TOPIC_WORDS]
            return self._give(conversation, "prompt", "on this request", found)

    def _on_prompt(self, location: Location, prompt: str) -> list[Card]:
        from ...layouts.common.settings import settings
        from ...memory.hooks import cards
        from ...memory.records import search

        names = re.findall(r"(?<![\w./-])[\w./-]*\w[./]\w[\w./-]*\w", prompt)[:20]
        files = [path for name in names for place, path in self._places(name) if place == location]
        with self._source.reading(location) as view:
            if "prompt" in settings(view.tree).hooks_off:
                return []
            records = search.related(view, prompt, files, most=wording.MOST_CARDS * 2)
            found = [cards.card(view, record) for record in records]
        if errors.looks_failed(prompt):  # The person has pasted an error.
            with self._source.lookup(location) as lookup:
                found = [*lookup.quoting(prompt), *found]
        return self._seen_from_home(location, found)

    def _after_tool(self) -> str:
        event, run = self._event, self._event.run
        if not (event.read or event.edited or run or event.own_reply):
            return ""
        quoting: list[Card] = []
        if run and run.failed:
            for location in self._projects(self._here):
                with self._source.lookup(location) as lookup:
                    if "failure" not in lookup.note("off"):
                        quoting += self._seen_from_home(location, lookup.quoting(run.output))
        alike = self._reworded(event.attempt) if event.attempt else []
        paths, citing = self._cards_for_files([*event.edited, *event.read])
        with self._conversation() as conversation:
            if self._is_repeat(conversation):
                return ""
            told = wording.ids_shown_whole(event.own_reply)
            conversation.given = list(dict.fromkeys([*conversation.given, *told]))
            self._note_edits(conversation)
            failures = _note_run(conversation, run, quoting) if run else 0
            text = self._give(conversation, "failure", "on this error", quoting)
            # These complete a tool's reply, and an agent that goes round in circles has seen them before.
            about = "on attempts that may be like this one"
            text = text or self._give(conversation, "attempt", about, alike, again=True)
            if not text and not failures:
                ranked = _ranked(citing, conversation)
                text = self._give(conversation, "file", f"on {', '.join(paths[:3])}", ranked)
        return self._ask_for_fix(run, failures) if run and failures else text

    def _reworded(self, attempt: Attempt) -> list[Card]:
        """The attempts that are close in meaning, and that the tool's reply has not named."""
        location, found = self._source.reworded(attempt)
        reply = self._event.own_reply
        return self._seen_from_home(location, (one for one in found if f"id {short(one.id)})" not in reply))

    def _ask_for_fix(self, run: Run, failures: int) -> str:
        from ...memory.hooks.checkpoints import redacted

        with self._source.lookup(self._here) as lookup:
            if "fix" in lookup.note("off"):
                return ""
        text = wording.fix_request(redacted(run.command[:2000]), failures)
        self._state.log(Showing(self._now, "fix", [], len(text)))
        return text

    def _at_stop(self) -> None:
        from ...memory.hooks import checkpoints

        location = self._home_in(self._here)
        with self._source.lookup(location) as lookup:
            if "checkpoint" in lookup.note("off"):
                return
        with self._conversation() as conversation:
            if self._is_repeat(conversation):
                return
            edited, conversation.edited = conversation.edited, []
            failure = "".join(conversation.last_failure[1:])
        checkpoint = checkpoints.keep(self._state, location, self._now, edited, failure, self._event.text)
        self.afterwards = partial(checkpoints.complete, self._state, location, checkpoint)

    def _is_idle(self) -> bool:
        """A plug-in's hooks run in every project. In one with no memory they only bring personal records."""
        if not (self._source.home.is_unused() and self._here.is_unused()):
            return False
        return self._event.happening is Happening.STOP or not personal.exists()

    def _is_repeat(self, conversation: Conversation) -> bool:
        """Whether another of our entries has answered this event, as a plug-in's beside the project's."""
        occasion = self._event.occasion
        recent = {key: at for key, at in conversation.answered.items() if self._now - at < _REPEAT_SECONDS}
        if occasion in recent:
            return True
        # Once anything else has happened, a further start is a new one.
        conversation.answered = {key: at for key, at in recent.items() if not key.startswith(OPENING)}
        if occasion:
            conversation.answered[occasion] = self._now
        return False

    def _give(
        self, conversation: Conversation, moment: str, about: str, found: Iterable[Card], again: bool = False
    ) -> str:
        given = set(conversation.given)
        new = list({card.id: card for card in found if again or short(card.id) not in given}.values())

        def outdated(card: Card) -> Sequence[str]:
            return self._source.outdated(self._homes[card.id], card)

        text, ids = wording.cards(about, new, outdated)
        if text and self._is_awaited():
            conversation.given += (short(id) for id in ids if short(id) not in given)
            self._state.log(Showing(self._now, moment, ids, len(text)))
        return text

    def _cards_for_files(self, names: Sequence[str]) -> tuple[list[str], list[tuple[int, Card]]]:
        """The files that have cards, and the cards, each with the distance of its citation."""
        by_project: dict[Location, dict[str, None]] = {}
        for name in names:
            for location, path in self._places(name):
                by_project.setdefault(location, {})[path] = None
        paths: list[str] = []
        found: list[tuple[int, Card]] = []
        for location, own_paths in by_project.items():
            with self._source.lookup(location) as lookup:
                if "file" in lookup.note("off"):
                    continue
                for path in own_paths:
                    for distance, card in lookup.at_path(path):
                        if not 0 < card.until < self._now:
                            found += [(distance, one) for one in self._seen_from_home(location, [card])]
                            paths.append(path)
        return list(dict.fromkeys(paths)), found

    def _seen_from_home(self, location: Location, cards: Iterable[Card]) -> list[Card]:
        """Another package's cards, with the ids that the client's own project knows, or else their place."""
        home = self._home_in(location)
        lent = home.prefix or "root/"
        seen: list[Card] = []
        for card in cards:
            if location != home and card.id.startswith(lent):
                card = card._replace(id=card.id.removeprefix(lent), caveat="")
            elif location != home and not card.caveat:
                card = card._replace(caveat=f"in the memory of {location.prefix.rstrip('/') or 'the root'}")
            self._homes[card.id] = location
            seen.append(card)
        return seen

    def _note_edits(self, conversation: Conversation) -> None:
        for name in self._event.edited:
            for _, path in self._places(name)[:1]:
                others = [known for known in conversation.edited if known != path]
                conversation.edited = [*others, path][-_REMEMBERED_EDITS:]

    def _places(self, name: str) -> list[tuple[Location, str]]:
        """A file's path in each project that may know it."""
        full = os.path.join(self._folder, shell.native(name))
        if not os.path.isfile(full):
            return []
        file = as_on_disk(Path(os.path.realpath(os.path.dirname(full)), os.path.basename(full)))
        own = self._source.around(str(file.parent))
        if own is None:
            return []
        holding = [location for location in self._projects(own) if file.is_relative_to(location.root)]
        return [(location, file.relative_to(location.root).as_posix()) for location in holding]

    def _projects(self, location: Location) -> list[Location]:
        """The client's own project, and then the package at hand if that has a memory of its own."""
        return list(dict.fromkeys([self._home_in(location), location]))

    def _home_in(self, location: Location) -> Location:
        """The client's project, in the worktree of another."""
        home = self._source.home
        if location.top == home.top or location.common_dir != home.common_dir:
            return home
        return replace(location, root=location.top / home.prefix)

    def _conversation(self) -> AbstractContextManager[Conversation]:
        return self._state.conversation(self._event.conversation, self._now)


def answer_and_finish(event: Event, source: Source, state: HookState) -> str:
    """For a command. Its client may end once it has the answer, so nothing is left for afterwards."""
    hook = Hook(event, source, state, lambda: True)
    text = hook.answer()
    if hook.afterwards:
        hook.afterwards()
    return text


def _is_whole(text: str, reply: str) -> bool:
    return " ".join(text.split()) in reply


def _note_run(conversation: Conversation, run: Run, quoting: Sequence[Card]) -> int:
    """Count a command's failure. When it works at last, gives their number if the fix should be asked for."""
    key = f"{zlib.crc32(ascii(run.program).encode()):08x}"
    if run.failed:
        from ...memory.hooks.checkpoints import redacted

        conversation.failures[key] = conversation.failures.get(key, 0) + 1
        command = " ".join(redacted(run.command[:2000]).split())[:120]
        conversation.last_failure = [key, f"`{command}`: {errors.gist(redacted(run.output))}"]
        if key not in conversation.settled and any(card.kind != FAILED for card in quoting):
            conversation.settled.append(key)
        return 0
    failures = conversation.failures.pop(key, 0)
    if conversation.last_failure[:1] == [key]:
        conversation.last_failure = []
    if failures < _FAILURES_BEFORE_ASKING or key in conversation.settled:
        return 0
    conversation.settled.append(key)
    return failures


def _ranked(found: Sequence[tuple[int, Card]], conversation: Conversation) -> list[Card]:
    """Claims, then what shares rare words with the prompts, the closest citations, dead ends, the newest."""
    topic = conversation.topic if len(found) > wording.MOST_CARDS else []
    weights = {word: _FADING**place for place, word in enumerate(topic)}
    shared = {card.id: weights.keys() & _hashes(card.text[:600]) for _, card in found if topic}
    holders = Counter(word for words in shared.values() for word in words)

    def rank(pair: tuple[int, Card]) -> tuple[bool, float, int, bool, str]:
        distance, card = pair
        rare = [word for word in shared.get(card.id, ()) if holders[word] <= len(shared) / 2]
        bearing = sum(weights[word] / holders[word] for word in sorted(rare))
        return card.kind == CLAIM, bearing, -distance, card.kind == FAILED, card.at

    return [card for _, card in sorted(found, key=rank, reverse=True)]


def _hashes(text: str) -> list[int]:
    """Of the start of each telling word, so that no prompt is kept and `rounding` meets `rounded`."""
    words = (word for word in re.findall(r"[^\W_]{3,}", text.lower()) if word not in _FILLER)
    return [zlib.crc32(word[:5].removesuffix("s").encode(errors="replace")) for word in words]

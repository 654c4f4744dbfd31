"""The `bearings` program. A hook runs after every tool of an agent, so it does not wait for click."""

import os
import sys

from . import dataclass_cache


def main() -> None:
    _leave_ascii_locale()
    dataclass_cache.install()
    words = sys.argv[1:]
    if len(words) == 3 and words[0] == "hook-event" and not any(word.startswith("-") for word in words):
        from .hooks import command

        command.run(client=words[1], event_name=words[2])
    from . import cli

    cli.main()


def _leave_ascii_locale() -> None:
    """Start again in Python's UTF-8 mode, since ASCII can spell neither what is typed nor a plan's folder.

    A flag and not `PYTHONUTF8`, which the project's test command would inherit.
    """
    if sys.getfilesystemencoding() == "ascii":
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])

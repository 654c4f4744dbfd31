"""What the benchmarks share: a server over stdio, a stopwatch and seeded text."""

import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")
BEARINGS = [str(Path(sys.executable).with_name("bearings"))]


class Refused(Exception):
    pass


class Server:
    """An MCP server process, with no client library between it and the stopwatch."""

    def __init__(
        self, root: Path, command: Sequence[str] = (*BEARINGS, "serve"), env: Mapping[str, str] | None = None
    ) -> None:
        pipe, started = subprocess.PIPE, time.perf_counter()
        self.process = subprocess.Popen(
            command, cwd=root, env=env, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
        )
        self._last = 0
        client = {"name": "benchmark", "version": "1"}
        self._ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        self._send({"method": "notifications/initialized"})
        self.tools = self._ask("tools/list")["tools"]
        self.start_ms = (time.perf_counter() - started) * 1000
        # Bearings lists its tools before it has loaded. A ping waits for that, so no timed call has to.
        self._ask("ping")
        self.loaded_ms = (time.perf_counter() - started) * 1000

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.communicate()

    def call(self, tool: str, /, **arguments: object) -> str:
        result = self._ask("tools/call", name=tool, arguments=arguments)
        text = result["content"][0]["text"]
        if result.get("isError"):
            raise Refused(f"{tool}: {text}")
        return text

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text(encoding="utf-8")
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024

    def _ask(self, method: str, /, **params: object) -> dict[str, Any]:
        assert self.process.stdout
        self._last += 1
        self._send({"id": self._last, "method": method, "params": params})
        for line in self.process.stdout:
            message = json.loads(line) if line.startswith(b"{") else {}
            if message.get("id") == self._last and "method" not in message:
                if "error" in message:
                    raise Refused(f"{method}: {message['error']}")
                return message["result"]
        raise SystemExit(f"{self.process.args} ended during {method}.")

    def _send(self, message: dict[str, object]) -> None:
        assert self.process.stdin
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()


class Prose:
    """Seeded text whose words are about as unevenly common as real ones."""

    def __init__(self) -> None:
        self._chance = random.Random(0)
        syllables = [consonant + vowel for consonant in "bdfglmnprstv" for vowel in "aeiou"]
        self.vocabulary = ["".join(self._chance.choices(syllables, k=3)) for _ in range(4000)]
        """The commonest first."""

    def reseed(self) -> None:
        """Go on with the same vocabulary, and texts that no earlier run has had."""
        self._chance.seed()

    def __call__(self, size: int) -> str:
        return self.words(size // 7)

    def words(self, count: int) -> str:
        return " ".join(self.vocabulary[int(4000 ** self._chance.random()) - 1] for _ in range(count))


def timed(action: Callable[[], T]) -> tuple[float, T]:
    """The milliseconds that an action takes, and its result."""
    started = time.perf_counter()
    result = action()
    return (time.perf_counter() - started) * 1000, result


def machine() -> str:
    return f"{os.cpu_count()} cores, Python {sys.version.split()[0]}"

"""Real repositories, real MCP clients and real server processes for the tests."""

import json
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest
from anyio.from_thread import start_blocking_portal
from bearings.memory.project.session import Session
from bearings.server.app import App
from bearings.storage.programs.words import join
from mcp import Client, StdioServerParameters, types

import forking
from sweeps import SWEEPING

BEARINGS = [sys.executable, "-m", "bearings.server"]
CHECKOUT = Path(__file__).parent.parent
SAMPLES = CHECKOUT.parent / "shared" / "samples"
needs_links = pytest.mark.skipif(os.name != "posix", reason="needs symbolic links, which Wine cannot make")
needs_modes = pytest.mark.skipif(os.name != "posix", reason="needs POSIX file modes")
RUNNER = """\
import glob, runpy, sys
for path in sys.argv[1:] or glob.glob("tests/*.py"):
    runpy.run_path(path)
"""


class Repo:
    """A git worktree."""

    def __init__(self, path):
        self.path = Path(path).resolve()

    @classmethod
    def create(cls, path):
        """Put a folder under git, and commit whatever it holds."""
        Path(path).mkdir(parents=True, exist_ok=True)
        repo = cls(path)
        repo.git("init", "--quiet", "--initial-branch=main")
        repo.commit("Start")
        return repo

    def write(self, path, text):
        file = self.path / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text if isinstance(text, bytes) else text.encode())

    def read(self, path):
        return (self.path / path).read_bytes().decode()

    def files(self):
        """The bytes of every file outside .git, by path."""
        found = (file for file in self.path.rglob("*") if file.is_file())
        named = {file.relative_to(self.path).as_posix(): file for file in found}
        return {name: file.read_bytes() for name, file in named.items() if name.split("/")[0] != ".git"}

    def git(self, *arguments, check=True):
        done = subprocess.run(
            ["git", *map(str, arguments)], cwd=self.path, capture_output=True, encoding="utf-8"
        )
        assert done.returncode == 0 or not check, done.stdout + done.stderr
        return done.stdout.strip()

    def commit(self, message="Work"):
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)

    def worktree(self, name):
        """A new worktree beside this one, on a new branch of that name."""
        self.git("worktree", "add", "--quiet", "-b", name, self.path.parent / name)
        return Repo(self.path.parent / name)

    def cli(self, *arguments, env=None, input="", fresh=False):
        """Run `bearings` here. The result has returncode, stdout and stderr."""
        words = [str(argument) for argument in arguments]
        options = {"cwd": self.path, "env": os.environ | (env or {}), "input": input}
        if _forks(options["env"], fresh):
            return forking.run(words, **options)
        return subprocess.run([*BEARINGS, *words], capture_output=True, encoding="utf-8", **options)

    def use_tests(self):
        """Approve a test command that runs each given file, or all of tests/*.py, as a script."""
        self.write("run_tests.py", RUNNER)
        done = self.cli("init", "--test-command", join([sys.executable, "-BS", "run_tests.py"]))
        assert done.returncode == 0, done.stderr


class Agent:
    """A real MCP client, made synchronous. By default its server runs in this process.

    `answer` plays the person: given an elicitation's message and schema, it gives the form's content, or None
    to decline. `mode="legacy"` speaks the handshake revisions.
    """

    def __init__(self, repo=None, *, process=False, env=None, cwd=None, clock=None, answer=None, **options):
        self._stack = ExitStack()
        self.portal = self._stack.enter_context(start_blocking_portal())
        if process:
            command, *arguments = [*BEARINGS, "serve"]
            environment = os.environ | (env or {})
            server = StdioServerParameters(
                command=command, args=arguments, cwd=cwd or repo.path, env=environment
            )
        else:
            self.session = Session(str(repo.path) if repo else "", **({"clock": clock} if clock else {}))
            self._stack.callback(self.session.close)
            server = App(self.session).server
        if answer:
            options["elicitation_callback"] = _person(answer)
        self.client = self._stack.enter_context(
            self.portal.wrap_async_context_manager(Client(server, **options))
        )

    def close(self):
        self._stack.close()

    def attempt(self, tool, /, **arguments):
        """Whether the reply is an error, and its text."""
        result = self.portal.call(self.client.call_tool, tool, arguments)
        assert result.structured_content is None
        text = result.content[0].text
        assert "This is a bug" not in text, text
        return result.is_error, text

    def call(self, tool, /, **arguments):
        error, text = self.attempt(tool, **arguments)
        assert not error, text
        return text

    def refused(self, tool, /, **arguments):
        error, text = self.attempt(tool, **arguments)
        assert error, text
        return text

    def read(self, uri):
        return self.portal.call(self.client.read_resource, uri).contents[0].text

    def pick(self, **arguments):
        """The item and handle that pick_next grants, or None."""
        return locked(self.call("pick_next", **arguments))


class Wire:
    """A server process spoken to line by line, for tests of the protocol and of the process itself."""

    def __init__(self, cwd, *arguments, env=None, revision="2025-11-25", fresh=False):
        words, pipe = ["serve", *map(str, arguments)], subprocess.PIPE
        options = {"cwd": cwd, "env": os.environ | (env or {})}
        if _forks(options["env"], fresh):
            self.process = forking.PipedFork(words, **options)
        else:
            self.process = subprocess.Popen([*BEARINGS, *words], stdin=pipe, stdout=pipe, **options)
        self._last = 0
        client = {"name": "test", "version": "1"}
        self._greeting = self.send("initialize", protocolVersion=revision, capabilities={}, clientInfo=client)

    def ready(self):
        """Finish the handshake, which is left open so that several servers can start side by side."""
        self.greeting = self.receive()["result"]
        self._write({"jsonrpc": "2.0", "method": "notifications/initialized"})
        self.send("ping")  # Unlike the handshake, this waits until the server has loaded.
        self.receive()
        return self

    def send(self, method, /, **params):
        self._last += 1
        self._write({"jsonrpc": "2.0", "id": self._last, "method": method, "params": params})
        return self._last

    def receive(self):
        return json.loads(self.process.stdout.readline())

    def attempt(self, tool, /, **arguments):
        self.send("tools/call", name=tool, arguments=arguments)
        result = self.receive()["result"]
        return result.get("isError", False), result["content"][0]["text"]

    call, refused, pick = Agent.call, Agent.refused, Agent.pick

    def close(self):
        if not self.process.stdout.closed:
            self.process.communicate(timeout=60)

    def _write(self, message):
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()


class Clock:
    """The real time, plus whatever the test skips."""

    def __init__(self):
        self.skipped = 0.0

    def __call__(self):
        return time.time() + self.skipped


def remembered(agent, **arguments):
    """Store a record, and give its id."""
    return re.match(
        r"Remembered \w+ (\S+?)(?:, superseding .*)?\.$", agent.call("remember", **arguments), re.M
    )[1]


def locked(reply):
    found = re.search(r"(?m)^Locked (\S+) for (\S+)$", reply)
    return found and found.groups()


def _forks(environment, fresh):
    """Whether a process may be a fork. A test of start-up itself asks for a `fresh` one."""
    is_checkout = BEARINGS[0] == sys.executable
    return is_checkout and not fresh and not SWEEPING and forking.can_fork(environment)


def _person(answer):
    async def elicit(context, params):
        content = answer(params.message, params.requested_schema)
        return (
            types.ElicitResult(action="decline")
            if content is None
            else types.ElicitResult(action="accept", content=content)
        )

    return elicit


def wait_until(condition, seconds=60):
    """Wait for something that another process does, and that gives no event to wait on."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.01)


def wait_until_relaying(repo):
    """Until a server takes the events of this project's hook commands. It declines the first."""
    from bearings.server.hooks import relay
    from bearings.storage import root

    wait_until(lambda: relay.ask(root.named(repo.path), "PostToolUse", {"tool_name": "Read"}) is not None, 60)


def python_process(code, *arguments):
    """Another Python, with pipes to its input and output. Use it in a `with`, which waits for it."""
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def race(code, *arguments):
    """Run code in one process for each argument. Its `input()` returns once all have printed a line."""
    with ExitStack() as stack:
        racers = [stack.enter_context(python_process(code, argument)) for argument in arguments]
        for racer in racers:
            racer.stdout.readline()
        for racer in racers:
            racer.stdin.write(b"\n")
            racer.stdin.flush()
    assert [racer.returncode for racer in racers] == [0] * len(racers)


def together(work, *arguments):
    """Run `work` once for each argument, all at once, and give the results."""
    with ThreadPoolExecutor(len(arguments)) as pool:
        return list(pool.map(work, arguments))

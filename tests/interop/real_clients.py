"""Real agent clients against the config that `init` writes. `make clients` runs this.

It needs a network namespace of its own. Each client gets a scratch home and no account; what a person would
approve at the first start is written into that home.
"""

import fcntl
import json
import os
import secrets
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import traceback
from contextlib import contextmanager
from pathlib import Path

from loopback import model_api, token_proxy, wait_for

FACT = "The kettle boils at ninety-seven degrees up here"
INSTRUCTION = "This project keeps shared memory in Bearings"
SCENARIOS = (
    "server-initialize",
    "ping",
    "tools-list",
    "resources-list",
    "prompts-list",
    "completion-complete",
    "server-sse-multiple-streams",
    "dns-rebinding-protection",
)
USAGE = {"input_tokens": 1, "output_tokens": 1}
CLAUDE_ANSWER = (
    {
        "type": "message_start",
        "message": {"id": "m", "role": "assistant", "model": "none", "content": [], "usage": USAGE},
    },
    {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
    {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "Hello."}},
    {"type": "content_block_stop", "index": 0},
    {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": USAGE},
    {"type": "message_stop"},
)
SECONDS = 180
PORT = 8765
SIOCSIFFLAGS, IFF_UP = 0x8914, 1


class Scratch:
    """A project with one fact and a home with nothing in it."""

    def __init__(self, folder, programs):
        self.home, self.project = folder / "home", folder / "project"
        self.home.mkdir()
        self.project.mkdir()
        self.env = {
            "HOME": str(self.home),
            "PATH": os.pathsep.join([str(programs), str(Path(sys.executable).parent), os.defpath]),
            "NO_COLOR": "1",
            "DO_NOT_TRACK": "1",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_AUTOUPDATER": "1",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "GEMINI_TELEMETRY_ENABLED": "false",
        }
        self.run("git", "init", "--quiet")
        self.run("bearings", "remember", FACT)

    def run(self, *command, check=True, **variables):
        done = subprocess.run(
            command,
            cwd=self.project,
            env=self.env | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=SECONDS,
        )
        assert done.returncode == 0 or not check, done.stdout
        return done.stdout

    @contextmanager
    def started(self, *command, **variables):
        pipe, env = subprocess.PIPE, self.env | variables
        with subprocess.Popen(
            command, cwd=self.project, env=env, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True
        ) as process:
            limit = threading.Timer(SECONDS, process.kill)
            limit.start()
            try:
                yield process
            finally:
                limit.cancel()
                process.terminate()

    def keep(self, path, text):
        file = self.home / path
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("a", encoding="utf-8") as stream:
            stream.write(text)


def expect(wanted, text):
    assert wanted in text, f"{wanted!r} is not in:\n{text[-3000:]}"


def reaches_the_model(heard, output):
    assert heard, f"The client asked the model nothing:\n{output}"
    for wanted in (FACT, INSTRUCTION):
        expect(wanted, "\n".join(heard))
    return "the start hook's text and the instructions are in its first prompt"


def claude(scratch):
    scratch.run("bearings", "init", "--client", "claude-code")
    approved = {"hasTrustDialogAccepted": True, "enabledMcpjsonServers": ["bearings"]}
    scratch.keep(".claude.json", json.dumps({"projects": {str(scratch.project): approved}}))
    yield scratch.run("claude", "--version").strip()
    listed = scratch.run("claude", "mcp", "list")
    assert any("bearings" in row and "Connected" in row for row in listed.splitlines()), listed
    yield "connects"
    with model_api(CLAUDE_ANSWER) as (address, heard):
        api = {"ANTHROPIC_BASE_URL": address, "ANTHROPIC_API_KEY": "none"}
        # On a busy machine it would send its first prompt while the server is still starting.
        output = scratch.run("claude", "-p", "Hello", CLAUDE_CODE_MCP_STARTUP_WAIT_MS="60000", **api)
        yield reaches_the_model(heard, output)
        tools = [tool for request in heard for tool in json.loads(request).get("tools", ())]
        loaded = {
            tool["name"] for tool in tools if "bearings" in tool["name"] and not tool.get("defer_loading")
        }
        assert loaded == {"mcp__bearings__orient", "mcp__bearings__remember"}, loaded
        yield "orient and remember are loaded, and the other tools are deferred"
        command = "claude", "--continue", "--verbose", "--output-format", "stream-json", "-p", "/compact"
        rows = scratch.run(*command, **api).splitlines()
    expect(FACT, "\n".join(row for row in rows if "SessionStart:compact" in row))
    yield "the start hook runs again after a compaction"


def codex(scratch):
    scratch.run("bearings", "init", "--client", "codex")
    with model_api() as (address, heard):
        scratch.keep(
            ".codex/config.toml",
            f'model_provider = "local"\nanalytics.enabled = false\n'
            f'[model_providers.local]\nname = "local"\nbase_url = "{address}"\n'
            f'[projects."{scratch.project}"]\ntrust_level = "trusted"\n',
        )
        yield scratch.run("codex", "--version").splitlines()[-1]
        with scratch.started("codex", "app-server") as server:

            def ask(method, **params):
                print(
                    json.dumps({"id": method, "method": method, "params": params}),
                    file=server.stdin,
                    flush=True,
                )
                answer = next(one for one in map(json.loads, server.stdout) if one.get("id") == method)
                assert "result" in answer, answer
                return answer["result"]

            ask("initialize", clientInfo={"name": "interop", "version": "1"})
            thread = ask("thread/start", cwd=str(scratch.project))["thread"]["id"]
            reply = ask(
                "mcpServer/tool/call", threadId=thread, server="bearings", tool="orient", arguments={}
            )
            expect(FACT, json.dumps(reply))
            yield "connects and calls orient"
            [hook] = ask("hooks/list", cwds=[str(scratch.project)])["data"][0]["hooks"]
        scratch.keep(
            ".codex/config.toml", f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n'
        )
        output = scratch.run("codex", "exec", "Hello", check=False)
    yield reaches_the_model(heard, output)


def gemini(scratch):
    scratch.run("bearings", "init", "--client", "gemini")
    settings = {
        "privacy": {"usageStatisticsEnabled": False},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
    }
    scratch.keep(".gemini/settings.json", json.dumps(settings))
    scratch.keep(".gemini/trustedFolders.json", json.dumps({str(scratch.project): "TRUST_FOLDER"}))
    yield scratch.run("gemini", "--version").strip()
    listed = scratch.run("gemini", "mcp", "list")
    assert any("bearings" in row and "Connected" in row for row in listed.splitlines()), listed
    yield "connects"
    with model_api() as (address, heard):
        command = "gemini", "--model", "gemini-2.5-flash", "-p", "Hello"
        output = scratch.run(*command, check=False, GOOGLE_GEMINI_BASE_URL=address, GEMINI_API_KEY="none")
    yield reaches_the_model(heard, output)


def inspector(scratch):
    scratch.run("bearings", "init", "--client", "claude-code")
    command = "mcp-inspector", "--cli", "--config", ".mcp.json", "--server", "bearings", "--method"
    expect(FACT, scratch.run(*command, "tools/call", "--tool-name", "recall", "--tool-arg", "query=kettle"))
    yield "calls recall"
    expect(FACT, scratch.run(*command, "resources/read", "--uri", "memory://notes"))
    yield "reads memory://notes"


def conformance(scratch):
    token = secrets.token_hex(16)
    command = "bearings", "serve", "--http", "--port", str(PORT)
    with scratch.started(*command, BEARINGS_TOKEN=token) as server, token_proxy(PORT, token) as address:
        wait_for(PORT, server)
        for scenario in SCENARIOS:
            output = scratch.run("conformance", "server", "--url", f"{address}/mcp", "--scenario", scenario)
            expect(", 0 failed", output)
            yield f"{scenario}: {next(row for row in output.splitlines() if ', 0 failed' in row)}"


def main(installed, *names):
    if [name for _, name in socket.if_nameindex()] != ["lo"] and Path("/proc/net/route").read_text().count(
        "\n"
    ) > 1:
        sys.exit("This has a network. Run `make clients`, which takes it away.")
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH14x", b"lo", IFF_UP))
    trials = {trial.__name__: trial for trial in (claude, codex, gemini, inspector, conformance)}
    if unknown := set(names) - trials.keys():
        sys.exit(f"There is no trial {min(unknown)}. There are: {', '.join(trials)}.")
    failed = []
    for name in names or trials:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            try:
                scratch = Scratch(Path(folder).resolve(), Path(installed, "node_modules/.bin").resolve())
                for seen in trials[name](scratch):
                    print(f"ok    {name}: {seen}", flush=True)
            except Exception:
                failed.append(name)
                print(f"FAIL  {name}\n{traceback.format_exc()}", flush=True)
    sys.exit(f"Failed: {', '.join(failed)}." if failed else 0)


if __name__ == "__main__":
    main(*sys.argv[1:])

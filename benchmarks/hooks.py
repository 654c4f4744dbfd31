"""The hooks beside `recall` and beside a bare SDK server's start. Every answer is checked.

python benchmarks/hooks.py [--records 10000] [--runs 15]
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median

from harness import BEARINGS, Prose, Server, machine, timed
from peers import BARE_SERVER

FILES = 500
BARE, ALONE = "bare SDK server's start", "command with no server running"
EDITING = "file, first after a hand edit"
SWITCHING = "file, first after a branch switch, with a record for git to judge"
Action = Callable[[int], object]


def seed(root: Path, records: int) -> list[str]:
    """Facts of 30 words. A half cite a file, some a folder or a glob, and a tenth quote an error."""
    prose, texts = Prose(), list[str]()
    subprocess.run(["git", "init", "--quiet", root], check=True)
    for number in range(FILES):
        file = root / source(number)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(f"limit_{row} = {row}\n" for row in range(200)), encoding="utf-8")
    # Each fact is a copy of one that Bearings wrote, since 10,000 synced writes would take minutes.
    command = [*BEARINGS, "remember", "TEXT", "--files", f"{source(0)}:limit_7"]
    subprocess.run(command, cwd=root, check=True, capture_output=True)
    [model] = (root / ".memory-bank/facts").glob("*.md")
    template = model.read_text(encoding="utf-8")
    id = template.partition("id: ")[2].split()[0]
    model.unlink()
    for number in range(records):
        text = prose.words(30) + (f". `{error(number)}` has this cause." if number % 10 == 1 else "")
        cited = source(number // 2) if number % 2 == 0 else f"docs/page{number}.md"
        if number % 100 == 3:
            cited = f"src/pack{number % 50}/*.py"
        written = template.replace(id, f"f{number:06}").replace("TEXT", text).replace(source(0), cited)
        (model.parent / f"fact-{number}.md").write_text(written, encoding="utf-8")
        texts.append(text)
    author = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"]
    subprocess.run(["git", "add", "--all"], cwd=root, check=True)
    subprocess.run(["git", *author, "-c", "gc.auto=0", "commit", "-qm", "Seed"], cwd=root, check=True)
    return texts


def source(number: int) -> str:
    return f"src/pack{number % 50}/module{number % FILES}.py"


def error(number: int) -> str:
    return f"ImportError: cannot import name 'name_{number}_x' from 'registry'"


def failure(number: int) -> str:
    frames = "".join(f'  File "/app/{source(row)}", line {row}, in load\n    step()\n' for row in range(40))
    return f"Traceback (most recent call last):\n{frames}{error(number)}\n1 failed, 212 passed in 3.1s"


def measure(root: Path, texts: list[str], runs: int) -> list[str]:
    conversations, vocabulary = count(), Prose().vocabulary

    def event(name: str, **fields: object) -> dict[str, object]:
        return {"hook_event_name": name, "session_id": f"c{next(conversations)}", "cwd": str(root), **fields}

    def reading(path: str) -> dict[str, object]:
        return event("PostToolUse", tool_name="Read", tool_input={"file_path": path})

    def failing(turn: int) -> dict[str, object]:
        given = {"command": "pytest"}
        return event("PostToolUseFailure", tool_name="Bash", tool_input=given, error=failure(turn * 10 + 1))

    def run(fields: dict[str, object]) -> str:
        command = [*BEARINGS, "hook-event", "vscode", str(fields["hook_event_name"])]
        return subprocess.run(
            command, cwd=root, input=json.dumps(fields), capture_output=True, text=True
        ).stdout

    def bare_start(turn: int) -> float:
        with Server(root, [sys.executable, "-c", BARE_SERVER]) as bare:
            return bare.start_ms

    def rare(turn: int) -> str:
        return " ".join(sorted(texts[turn].partition(".")[0].split(), key=vocabulary.index)[-6:])

    (root / "README.md").touch()
    with Server(root) as server:

        def call(fields: dict[str, object]) -> str:
            return server.call("hook", **fields)

        def after_a_write(turn: int) -> float:
            cited = f"page{turn}.txt"
            (root / cited).write_text("A page\n", encoding="utf-8")
            server.call("remember", text=f"Note{turn}z on the readme{turn}q", files=[cited])
            took, said = timed(lambda: run(reading(cited)))
            assert f"Note{turn}z" in said, "The hook did not give the new fact"
            return took

        def after_a_hand_edit(turn: int, old: str = "readme", new: str = "page") -> float:
            [fact] = (root / ".memory-bank/facts").glob(f"note{turn}z-*.md")
            text = fact.read_text(encoding="utf-8").replace(f"{old}{turn}q", f"{new}{turn}q")
            fact.write_text(text, encoding="utf-8")
            took, said = timed(lambda: run(reading(f"page{turn}.txt")))
            assert f"{new}{turn}q" in said, "The hook did not give the edited fact"
            return took

        def after_a_switch(turn: int) -> float:
            """The fact that `seed` deleted is then another branch's, so git is asked what became of it."""
            branch = f"side{next(conversations)}"
            subprocess.run(["git", "switch", "--quiet", "--create", branch], cwd=root, check=True)
            took, said = timed(lambda: run(reading(source(turn))))
            assert "; id f" in said, "The hook did not give the file's facts"
            return took

        queries = [rare(turn) for turn in range(runs + 2)]
        served: dict[str, Action] = {
            "`recall`": lambda n: f"f{n:06}" in server.call("recall", query=queries[n]),
            "prompt": lambda n: f"f{n:06}" in call(event("UserPromptSubmit", prompt=queries[n])),
            "file with records": lambda n: "; id f" in call(reading(source(n))),
            "file with none": lambda n: call(reading("README.md")) == "{}",
            "failed command": lambda n: f"f{n * 10 + 1:06}" in call(failing(n)),
            "end of a turn": lambda n: call(event("Stop", last_assistant_message="Done.")) == "{}",
        }
        commands: dict[str, Action] = {
            BARE: bare_start,
            "file with records": lambda n: "; id f" in run(reading(source(n))),
            "file with none": lambda n: run(reading("README.md")) == "{}\n",
            "failed command": lambda n: f"f{n * 10 + 1:06}" in run(failing(n)),
            "prompt": lambda n: f"f{n:06}" in run(event("UserPromptSubmit", prompt=queries[n])),
        }
        server.call("recall", query=queries[0])
        while call(reading(source(0))) == "{}":  # The first hook is not waited for if it takes long.
            pass
        changes = {"file, first after a write": after_a_write, EDITING: after_a_hand_edit}
        switching = {BARE: bare_start, SWITCHING: after_a_switch}
        rows = ratios("server", in_turns(served, runs))
        rows += ratios("command", in_turns(commands | changes, runs))
        rows += ratios("command", in_turns(switching, runs))
    editing = {EDITING: partial(after_a_hand_edit, old="page", new="leaf")}
    rows += ratios(ALONE, in_turns(commands | editing, runs))
    return rows + ratios(ALONE, in_turns(switching, runs))


def ratios(way: str, times: dict[str, float]) -> list[str]:
    """Table rows, each against the first time. A command with no server has no target."""
    (base, base_ms), *others = times.items()
    rows = [f"| {base} | {base_ms:.1f} | | | |"]
    for name, took in others:
        most = 2 if way == "server" else 0.25 if way == "command" and name != "prompt" else None
        verdict = f"{most} | {'met' if took / base_ms <= most else 'MISSED'}" if most else " | "
        rows.append(f"| {way}: {name} | {took:.1f} | {took / base_ms:.2f} | {verdict} |")
    return rows


def in_turns(actions: dict[str, Action], runs: int) -> dict[str, float]:
    """Medians after two turns to warm up. An action gives whether its answer is right, or its own time."""
    samples: dict[str, list[float]] = {name: [] for name in actions}
    for turn in range(runs + 2):
        for name, action in actions.items():
            took, result = timed(lambda action=action, turn=turn: action(turn))
            assert result, f"A wrong answer to {name}, turn {turn}"
            samples[name].append(result if isinstance(result, float) else took)
    return {name: median(taken[2:]) for name, taken in samples.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=10_000)
    parser.add_argument("--runs", type=int, default=15)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "project").resolve()
        rows = measure(root, seed(root, arguments.records), arguments.runs)
    print(f"{machine()}; {arguments.records:,} records; medians of {arguments.runs}")
    print("\n| | ms | Ratio | At most | |\n|---|---|---|---|---|")
    print(*rows, sep="\n")


if __name__ == "__main__":
    main()

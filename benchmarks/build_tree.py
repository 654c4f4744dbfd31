"""How a server over stdio does on a generated build memory as large as the largest real ones.

python benchmarks/build_tree.py [--runs 15]
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from harness import BEARINGS, Prose, Server

TICKETS, LANDED, ADRS, DEFERRALS, ENTRIES_PER_TICKET = 500, 460, 200, 1100, 3
DAY, STAMP, HARNESS = "2025-01-06", "2025-01-06T09:00:00Z", "bench/none/manual"


def generate(root: Path) -> str:
    """Make the repository, and give the id of its next ticket."""

    def write(path: str, text: str, mode: str = "w") -> None:
        (root / "docs" / path).parent.mkdir(parents=True, exist_ok=True)
        with open(root / "docs" / path, mode, encoding="utf-8", newline="\n") as file:
            file.write(text)

    def run(*command: str) -> None:
        subprocess.run(command, cwd=root, check=True, capture_output=True)

    def replace(path: str, old: str, new: str) -> None:
        write(path, (root / "docs" / path).read_text(encoding="utf-8").replace(old, new, 1))

    prose, following = Prose(), f"T{LANDED + 1}"
    run("git", "init", "--quiet", "--initial-branch=main")
    run(*BEARINGS, "init", "--layout", "build")
    chain = [
        f"### Round 1 — {DAY} · all\n\n| # | file | phase | kind | scope | gate |\n|---|---|---|---|---|---|"
    ]
    for n in range(1, TICKETS + 1):
        chain.append(f"| {n} | `{n:03}_T{n}__work.md` | 1 | ticket | {prose(300)} | — |")
        write(f"tickets/{n:03}_T{n}__work.md", _ticket(n, prose))
    replace("tickets/00_MANIFEST.md", "## The chain\n", "## The chain\n\n" + "\n".join(chain) + "\n")
    replace(
        "build/LEDGER.md", "NOT_STARTED\nnextTicket:      SETUP", f"IN_PROGRESS\nnextTicket:      {following}"
    )
    for n in range(1, LANDED + 1):
        kinds = ["audit"] * (ENTRIES_PER_TICKET - 1) + ["done"]
        write("build/LEDGER.md", "".join(f"- {DAY} — T{n} {kind} — {prose(850)}\n" for kind in kinds), "a")
        cells = f"b{n} | #{n} | b{n - 1} | {DAY} | — | none → none | engineered {prose(900)} | runs/T{n}.md"
        write("build/BUILD_INDEX.md", f"| {n} | T{n} | ticket | {cells} | {HARNESS} |\n", "a")
        write(
            f"build/runs/T{n}.md",
            f"# T{n}\n\n- Harness: {HARNESS}\n- Closed: {STAMP}\n\n## Evidence\n{prose(3000)}\n",
        )
        attempt = {"schema": "build-trace/1", "ticket": f"T{n}", "outcome": "done", "dispatch": "manual"}
        attempt |= {"recorded_at": STAMP, "usage": {"source": "not-measured"}}
        write(f"build/runs/T{n}.trace.jsonl", json.dumps(attempt) + "\n")
        write(f"build/pr/T{n}.md", f"# T{n}\n\n{prose(1000)}\n")
    for n in range(DEFERRALS):
        status = "OPEN" if n % 4 == 0 else f"DONE {DAY} ({prose(100)}) — was: OPEN"
        cells = f"{prose(250)} | {prose(250)} | T{LANDED + 1 + n // 4 % 40} | {prose(150)} | {prose(150)}"
        write(
            "tickets/DEFERRALS.md",
            f"| D-T{n % LANDED + 1}-{n // LANDED + 1} | F | {cells} | {status} |\n",
            "a",
        )
    for n in range(1, ADRS + 1):
        header = (
            f"# ADR-{n:03}: {prose(40)}\n\n- **Status:** Accepted\n- **Date:** {DAY}\n- **Ticket:** T{n}\n"
        )
        body = "".join(
            f"\n## {title}\n{prose(900)}\n" for title in ("Context", "Decision", "Revisit trigger")
        )
        write(f"adr/ADR-{n:03}-choice.md", header + body)
    run(*BEARINGS, "maintain", "rebuild", "--apply")
    run("git", "add", "--all")
    run("git", "-c", "user.name=Bench", "-c", "user.email=bench@example.invalid", "commit", "-qm", "Generate")
    return following


def _ticket(n: int, prose: Prose) -> str:
    criteria = "".join(f"- [ ] {prose(120)} *(deterministic · layer: engineered)*\n" for _ in range(5))
    return (
        f"# T{n} — {prose(40)}\n\n- **Sequence:** {n} of {TICKETS} · **Phase:** 1 · **Kind:** ticket\n"
        f"- **Depends on:** {f'T{n - 1}' if n > 1 else 'nothing'}\n- **Run:** `implement-spec`\n\n"
        f"## Goal\n{prose(400)}\n\n## Acceptance criteria\n{criteria}\n## Notes\n{prose(2000)}\n"
    )


def measure(root: Path, following: str, runs: int) -> dict[str, list[float]]:
    times: dict[str, list[float]] = {}

    def timed(name: str, action: Callable[[], str]) -> str:
        started = time.perf_counter()
        reply = action()
        times.setdefault(name, []).append((time.perf_counter() - started) * 1000)
        return reply

    def command(*arguments: str) -> str:
        return subprocess.run(
            [*BEARINGS, *arguments], cwd=root, check=True, capture_output=True, text=True
        ).stdout

    with Server(root) as server:
        for _ in range(runs):
            reply = timed(
                "orient, warm" if times else "orient, first in a server", lambda: server.call("orient")
            )
            assert f"nextTicket: {following}" in reply and len(reply) <= 8000
        for n in range(runs):
            brief = timed("pick_next", lambda: server.call("pick_next"))
            fields = {"pr": str(n), "ci": "pass", "harness": HARNESS}
            close = {"item": re.findall(r"Locked (\S+)", brief)[0], "summary": "It works.", "fields": fields}
            name = "close"
            if n % 2:
                name, fields["closes"] = (
                    "close that settles a deferral",
                    re.findall(r"Owes deferral (\S+)", brief)[0],
                )
            timed(name, lambda close=close: server.call("finish", **close))
        for _ in range(3):
            assert "no findings" in timed("run_check", lambda: server.call("run_check"))
    for _ in range(3):
        timed("bearings orient, a new process", lambda: command("orient"))
        timed("bearings check, a new process", lambda: command("check"))
    for file in (root / ".git/bearings/cache").iterdir():
        file.unlink()
    timed("bearings check, with no cache", lambda: command("check"))
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=15, choices=range(2, TICKETS - LANDED), metavar="2..39")
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        following = generate(root)
        for path in ("build/LEDGER.md", "build/BUILD_INDEX.md", "tickets/DEFERRALS.md"):
            print(f"{path}: {(root / 'docs' / path).stat().st_size:,} bytes")
        print(f"{TICKETS} tickets, {ADRS} ADRs; {os.cpu_count()} cores, Python {sys.version.split()[0]}\n")
        print("| Call | Runs | Median ms | Slowest ms |\n|---|---|---|---|")
        for name, times in measure(root, following, runs).items():
            print(f"| {name} | {len(times)} | {statistics.median(times):.0f} | {max(times):.0f} |")


if __name__ == "__main__":
    main()

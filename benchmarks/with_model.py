"""What the model costs: the backlog of `peers.py`, with and without it, and beside server-memory's search.

python benchmarks/with_model.py [--size 10000] [--runs 101] [--keep FOLDER] [--beside PROGRAM]
"""

import argparse
import os
import pickle
import random
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median

from contenders import Bearings, ServerMemory, Task, backlog
from harness import BEARINGS, Prose, Server, machine, timed


class OtherRelease(Bearings):
    """Another installation's `bearings`, on a new project of the same contents."""

    def __init__(self, root: Path, tasks: list[Task], program: Path) -> None:
        shutil.rmtree(root, ignore_errors=True)
        super().__init__(root, tasks, plan_size=200, events=len(tasks))
        self.program = program

    def start(self) -> Server:
        return Server(self.root, [str(self.program), "serve"])


def seeded(scratch: Path, size: int) -> tuple[Bearings, Bearings]:
    """Two like projects, the second with the model. Embedding takes minutes, so a kept pair is used again."""
    saved = scratch / f"projects-{size}.pickle"
    if saved.exists():
        return pickle.loads(saved.read_bytes())
    tasks = backlog(size, 200)
    plain, embedded = (
        Bearings(scratch / f"{name}-{size}", tasks, plan_size=200, events=size)
        for name in ("words", "meaning")
    )
    took, _ = timed(lambda: subprocess.run([*BEARINGS, "init", "--meaning"], cwd=embedded.root, check=True))
    print(f"`init --meaning` took {took / 1000:.0f} s")
    saved.write_bytes(pickle.dumps((plain, embedded)))
    return plain, embedded


def medians(title: str, actions: dict[str, Callable[[int], object]], runs: int) -> None:
    """The actions take turns, so that a busy moment falls on all alike. Two rounds warm up."""
    chance, rounds = random.Random(1), list[dict[str, float]]()
    for turn in range(runs + 2):
        order = chance.sample(list(actions), len(actions))
        rounds.append({name: timed(partial(actions[name], turn))[0] for name in order})
    for name in actions:
        gap = excess([one[name] - one["words"] for one in rounds[2:]]) if name != "words" else ""
        print(f"| {title} | {name} | {median(one[name] for one in rounds[2:]):.1f} ms | {gap} |", flush=True)


def excess(differences: list[float]) -> str:
    """Their median, and the sign test's 95% interval for it."""
    ordered, count = sorted(differences), len(differences)
    outside = max(0, int(count / 2 - 0.98 * count**0.5) - 1)
    return f"{median(ordered):+.1f} ({ordered[outside]:+.1f} to {ordered[-1 - outside]:+.1f})"


def has_model(server: Server) -> bool:
    return "onnxruntime" in Path(f"/proc/{server.process.pid}/maps").read_text(encoding="utf-8")


def compare(scratch: Path, size: int, runs: int, beside: Path | None) -> None:
    projects = dict(zip(("words", "meaning"), seeded(scratch, size), strict=True))
    if beside:
        projects["beside"] = OtherRelease(scratch / f"beside-{size}", projects["words"].tasks, beside)
    # `init --meaning` has filled one project's cache, and a server that starts from a cache is the quicker.
    for who in projects.values():
        with who.start() as server:
            who.search(server, who.tasks[0].title)
    os.sync()
    tasks, prose = projects["words"].tasks, Prose()
    prose.reseed()  # A kept project has the last run's texts, and a repeat is not stored.
    spread = tasks[:: max(1, size // (runs + 2))]

    def start(who: Bearings, _: int) -> None:
        with who.start():
            pass

    def search(who: Bearings | ServerMemory, server: Server, turn: int) -> None:
        assert spread[turn].title in who.search(server, spread[turn].title), f"{who.name} missed"

    def write(who: Bearings, server: Server, turn: int) -> None:
        who.write(server, spread[turn], prose.words(4))

    def remember(_: Bearings, server: Server, __: int) -> None:
        server.call("remember", text=prose.words(8))

    print("| Call | By | Median | More than by words, in the same round |\n|---|---|---|---|")
    medians("start", {name: partial(start, who) for name, who in projects.items()}, min(runs, 31))
    with ExitStack() as stack:
        servers = {name: stack.enter_context(who.start()) for name, who in projects.items()}

        def each(action: Callable[[Bearings, Server, int], None]) -> dict[str, Callable[[int], object]]:
            return {name: partial(action, who, servers[name]) for name, who in projects.items()}

        medians("`record_tried`, before any search", each(write), runs)
        assert not has_model(servers["meaning"]), "A server that has not searched has loaded the model"
        searches = each(search)
        if shutil.which("node") and ServerMemory.program.exists():
            peer = ServerMemory(Path(stack.enter_context(tempfile.TemporaryDirectory())) / "peer", tasks)
            searches[peer.name] = partial(search, peer, stack.enter_context(peer.start()))
        medians("search", searches, runs)
        assert has_model(servers["meaning"]), "The search did not use the model"
        medians("`record_tried`, after a search", each(write), runs)
        medians("`remember`, after a search", each(remember), runs)
        for name, server in servers.items():
            server.call("orient", task=tasks[0].title)
            print(f"| Peak memory | {name} | {server.peak_megabytes():.0f} MB | |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=10_000, help="so many items, and as many events")
    parser.add_argument("--runs", type=int, default=101)
    parser.add_argument("--keep", type=Path, help="keep the embedded project here for the next run")
    parser.add_argument("--beside", type=Path, help="the `bearings` program of another release, to compare")
    arguments = parser.parse_args()
    print(f"{machine()}; {arguments.size:,} items and as many events")
    with tempfile.TemporaryDirectory() as scratch:
        beside = arguments.beside and arguments.beside.resolve()
        compare((arguments.keep or Path(scratch)).resolve(), arguments.size, arguments.runs, beside)


if __name__ == "__main__":
    main()

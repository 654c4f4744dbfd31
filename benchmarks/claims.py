"""Claims a second, through real server processes, on SQLite and on PostgreSQL.

. .ci/postgres && python benchmarks/claims.py [--items 200] [--servers 1 4 16]

The servers call pick_next until no item is left. On SQLite they share one clone; on PostgreSQL they use up
to four. The database is that of BEARINGS_TEST_POSTGRES, and is left out if that is unset.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from support import Repo, Wire, locked

PLAN_SIZE = 50


def planned(folder: Path, items: int) -> Repo:
    repo = Repo.create(folder)
    with closing(Wire(folder, env={"BEARINGS_STORE": ""}).ready()) as wire:
        for first in range(0, items, PLAN_SIZE):
            names = [{"name": f"Item {n}"} for n in range(first, min(first + PLAN_SIZE, items))]
            wire.call("plan", title=f"Part {first}", items=names)
    repo.commit()
    return repo


def drain(wire: Wire) -> list[tuple[str, float]]:
    """Each item that was granted, and the seconds that it took, with any calls that met the lock limit."""
    granted, started = [], time.perf_counter()
    while True:
        refused, reply = wire.attempt("pick_next")
        if refused:
            assert "Another writer" in reply, reply
            continue
        if not (claim := locked(reply)):
            return granted
        granted.append((claim[0], time.perf_counter() - started))
        started = time.perf_counter()


def measure(origin: Repo, items: int, servers: int, url: str) -> str:
    run = os.urandom(6).hex()
    clones = [origin.path.parent / f"{run}-{n}" for n in range(min(servers, 4) if url else 1)]
    for clone in clones:
        origin.git("clone", "--quiet", origin.path, clone)
    env = {"BEARINGS_STORE": url, "BEARINGS_PROJECT": f"benchmark-{run}"}
    with ExitStack() as stack, ThreadPoolExecutor(servers) as pool:
        wires = [stack.enter_context(closing(Wire(clones[n % len(clones)], env=env))) for n in range(servers)]
        list(pool.map(lambda wire: wire.ready().call("pick_next", peek=True), wires))
        started = time.perf_counter()
        granted = [claim for claims in pool.map(drain, wires) for claim in claims]
        seconds = time.perf_counter() - started
    assert len(granted) == len(dict(granted)) == items, "an item was granted twice, or not at all"
    median = statistics.median(took for _, took in granted) * 1000
    store = "PostgreSQL" if url else "SQLite"
    return f"| {store} | {servers} | {len(clones)} | {items / seconds:.0f} | {median:.0f} ms |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=200)
    parser.add_argument("--servers", type=int, nargs="+", default=[1, 4, 16])
    options = parser.parse_args()
    for role in ("AUTHOR", "COMMITTER"):
        os.environ |= {f"GIT_{role}_NAME": "Benchmark", f"GIT_{role}_EMAIL": "benchmark@example.invalid"}
    print("| Store | Servers | Clones | Claims a second | Median wait |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        origin = planned(Path(scratch, "origin"), options.items)
        for url in dict.fromkeys(["", os.environ.get("BEARINGS_TEST_POSTGRES", "")]):
            for servers in options.servers:
                print(measure(origin, options.items, servers, url), flush=True)


if __name__ == "__main__":
    main()

"""How long `bearings maintain map --apply` takes on a generated tree, start-up and writing included.

python benchmarks/code_map.py [--files 2000] [--runs 3]
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FILES_PER_PACKAGE, FUNCTIONS, IMPORTS = 25, 8, 4


def python_file(number: int, others: list[int]) -> str:
    lines = [f"from pkg{other // FILES_PER_PACKAGE}.mod{other} import step{other}_0" for other in others]
    lines += ["import json", "", "", f"class Model{number}:"]
    for n in range(FUNCTIONS // 2):
        lines += [f"    def load{n}(self, rows):", f"        return self.load0(step{number}_{n}(rows))", ""]
    for n in range(FUNCTIONS):
        lines += [
            f"def step{number}_{n}(rows, limit=10):",
            f'    """Step {n}."""',
            "    kept = []",
            "    for row in sorted(rows, key=len):",
            "        if len(kept) < limit and row.get('open'):",
            f"            kept.append(step{others[n % IMPORTS]}_0([row]))",
            "    return json.dumps({'kept': kept, 'count': len(kept)})",
            "",
            "",
        ]
    return "\n".join(lines)


def typescript_file(number: int, others: list[int]) -> str:
    lines = [f"import {{ step{o}_0 }} from '../pkg{o // FILES_PER_PACKAGE}/mod{o}';" for o in others]
    lines += ["", f"export class Model{number} {{"]
    for n in range(FUNCTIONS // 2):
        lines += [f"  load{n}(rows: Row[]) {{", f"    return this.load0(step{number}_{n}(rows));", "  }"]
    lines.append("}")
    for n in range(FUNCTIONS):
        lines += [
            f"export function step{number}_{n}(rows: Row[], limit = 10): string {{",
            "  const kept: string[] = [];",
            "  for (const row of rows.sort()) {",
            "    if (kept.length < limit && row.open) {",
            f"      kept.push(step{others[n % IMPORTS]}_0([row]));",
            "    }",
            "  }",
            "  return JSON.stringify({ kept, count: kept.length });",
            "}",
        ]
    return "\n".join(lines)


def generate(root: Path, files: int, suffix: str) -> int:
    """Write the tree, and give its number of lines. Most imports stay near, as in real code."""
    chance, lines = random.Random(0), 0
    for number in range(files):
        others = [(number + chance.randint(1, FILES_PER_PACKAGE)) % files for _ in range(IMPORTS - 1)]
        text = (python_file if suffix == ".py" else typescript_file)(
            number, [*others, chance.randrange(files)]
        )
        path = root / f"pkg{number // FILES_PER_PACKAGE}" / f"mod{number}{suffix}"
        path.parent.mkdir(exist_ok=True)
        path.write_text(text + "\n", encoding="utf-8")
        lines += text.count("\n") + 1
    subprocess.run(["git", "init", "--quiet"], cwd=root, check=True)
    return lines


def measure(root: Path) -> tuple[float, float]:
    """The seconds that one map takes: by the clock, and of CPU."""
    before, started = os.times(), time.perf_counter()
    command = [sys.executable, "-m", "bearings.server", "maintain", "map", "--apply"]
    subprocess.run(command, cwd=root, check=True, stdout=subprocess.DEVNULL)
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return time.perf_counter() - started, cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=2000)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    print("| Language | Files | Lines | Nodes | Edges | Median time | Median CPU |\n" + "|---" * 7 + "|")
    for language, suffix in (("Python", ".py"), ("TypeScript", ".ts")):
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder)
            lines = generate(root, arguments.files, suffix)
            clock, cpu = map(
                statistics.median, zip(*(measure(root) for _ in range(arguments.runs)), strict=True)
            )
            with open(root / ".memory-bank/codebase/graph.json", encoding="utf-8") as graph:
                meta = json.loads(graph.readline())
        cells = (
            language,
            arguments.files,
            lines,
            meta["nodes"],
            meta["edges"],
            f"{clock:.1f} s",
            f"{cpu:.1f} s",
        )
        print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()

"""One seeded backlog, saved in each tool's own files, and the like calls of each tool."""

import json
import os
import random
import re
import subprocess
import time
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from harness import Prose, Server

PEERS = Path(os.environ.get("PEERS", Path(__file__).parent.parent / ".peers")).resolve() / "node_modules"


@dataclass(frozen=True)
class Task:
    number: int
    title: str
    description: str
    done: bool
    needs: tuple[int, ...]


def backlog(count: int, plan_size: int) -> list[Task]:
    """30% done, 0 to 2 dependencies within the plan, 30-word descriptions."""
    prose, chance = Prose(), random.Random(count)

    def task(number: int) -> Task:
        earlier = range(number - (number - 1) % plan_size, number)
        needs = sorted(chance.sample(earlier, min(len(earlier), chance.randint(0, 2))))
        title = f"{prose.words(2)} part{number}x"
        return Task(number, title, prose.words(30), chance.random() < 0.3, tuple(needs))

    return [task(number) for number in range(1, count + 1)]


class Contender:
    """A tool with a backlog in a folder. `next`, `write` and `search` give the reply's text."""

    name: str
    can_search = True

    def __init__(self, root: Path, tasks: list[Task]) -> None:
        self.root, self.tasks = root, tasks
        root.mkdir(parents=True)
        self.run("git", "init", "--quiet", "--initial-branch=main")
        self.seed()
        self.run("git", "add", "--all")
        self.run(
            "git", "-c", "user.name=bench", "-c", "user.email=b@example.invalid", "commit", "-qm", "Seed"
        )

    def run(self, *command: str) -> None:
        subprocess.run(command, cwd=self.root, check=True, capture_output=True)

    def save(self, path: str, text: str) -> None:
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text, encoding="utf-8")

    def seed(self) -> None:
        raise NotImplementedError

    def start(self) -> Server:
        raise NotImplementedError

    def next(self, server: Server) -> str:
        raise NotImplementedError

    def write(self, server: Server, task: Task, text: str) -> str:
        raise NotImplementedError

    def search(self, server: Server, query: str) -> str:
        raise NotImplementedError

    def stored(self, pattern: str) -> set[str]:
        """The distinct matches of a pattern in the tool's files."""
        files = (file for file in self.root.rglob("*") if file.is_file() and ".git" not in file.parts)
        return {found for file in files for found in re.findall(pattern, file.read_text(encoding="utf-8"))}

    def start_peer(self, *command: str, **env: str) -> Server:
        """With a scratch home, no telemetry and, where Linux allows, no network."""
        home = self.root.with_name(f"{self.root.name}-home")
        home.mkdir(exist_ok=True)
        environment = {"PATH": os.environ["PATH"], "HOME": str(home), "DO_NOT_TRACK": "1", **env}
        return Server(self.root, [*_no_network(), *command], environment)


class Bearings(Contender):
    name = "Bearings"

    def __init__(
        self, root: Path, tasks: list[Task], *, plan_size: int, events: int, classic: bool = False
    ) -> None:
        self.plan_size, self.events, self.classic = plan_size, events, classic
        super().__init__(root, tasks)

    def id(self, task: Task) -> str:
        return f"{(task.number - 1) // self.plan_size:03}-plan/F{task.number:05}"

    def seed(self) -> None:
        for start in range(0, len(self.tasks), self.plan_size):
            tasks = self.tasks[start : start + self.plan_size]
            home = "specs" if self.classic else ".memory-bank/features"
            history = "log: []\ntried: {}\ncurrent:\n  feature_id: null\n  started_at: null\n  status: idle\n"
            self.save(
                f"{home}/{self.id(tasks[0]).partition('/')[0]}/domain-memory.yaml",
                'version: "1.0"\nlast_updated: "2026-01-01T00:00:00Z"\n'
                "goal:\n  original_prompt: A backlog\nfeatures:\n"
                + "".join(map(self._feature, tasks))
                + (history if self.classic else "metadata:\n  merge_safe: true\n"),
            )
        prose, chance = Prose(), random.Random(1)
        for number in range(self.events):
            moment = datetime.fromtimestamp(time.time() - 600 * (number + 1), UTC)
            bits = int(moment.timestamp() * 1000) << 80 | 0x7000 << 64 | 1 << 63 | chance.getrandbits(62)
            approach = prose.words(8)
            details = {"kind": "attempt", "item": self.id(chance.choice(self.tasks)), "status": "failed"}
            details |= {"branch": "main", "title_length": len(approach)}
            content = f"{approach}\n\n{prose.words(20)}\n\n<!-- bearings {json.dumps(details)} -->"
            event = {
                "id": str(uuid.UUID(int=bits)),
                "created_at": f"{moment:%Y-%m-%dT%H:%M:%SZ}",
                "project": "bench",
            }
            event |= {"agent": "worker", "topic": approach, "content": content}
            path = f".memory-bank/events/{moment:%Y/%m/%d/%Y%m%dT%H%M%SZ}_{event['id']}.json"
            self.save(path, json.dumps(event, indent=2) + "\n")

    def start(self) -> Server:
        return Server(self.root)

    def next(self, server: Server) -> str:
        return server.call("pick_next", peek=True)

    def write(self, server: Server, task: Task, text: str) -> str:
        return server.call("record_tried", item=self.id(task), approach=text, result="It did not work")

    def search(self, server: Server, query: str) -> str:
        return server.call("recall", query=query)

    def _feature(self, task: Task) -> str:
        needs = ", ".join(f"F{number:05}" for number in task.needs)
        attempts = "".join(f"      {key}: null\n" for key in ("timestamp", "agent", "result", "error"))
        return (
            f"  - id: F{task.number:05}\n    name: {task.title}\n    description: {task.description}\n"
            f'    status: {"passing" if task.done else "untested"}\n    test_file: ""\n    impl_file: ""\n'
            f"    priority: 99\n    dependencies: [{needs}]\n    domain: general\n"
        ) + (f"    last_attempt:\n{attempts}    attempts: []\n" if self.classic else "")


class BacklogMd(Contender):
    name = "Backlog.md"
    program = PEERS / ".bin/backlog"

    def seed(self) -> None:
        settings = (
            'project_name: "bench"\ndefault_status: "To Do"\nstatuses: ["To Do", "In Progress", "Done"]\n'
        )
        self.save("backlog/config.yml", f"{settings}remote_operations: false\nauto_commit: false\n")
        for task in self.tasks:
            needs = ", ".join(f"TASK-{number}" for number in task.needs)
            self.save(
                f"backlog/tasks/task-{task.number} - {task.title.replace(' ', '-')}.md",
                f"---\nid: TASK-{task.number}\ntitle: {task.title}\n"
                f"status: {'Done' if task.done else 'To Do'}\n"
                f"assignee: []\ncreated_date: '2026-01-01 00:00'\nlabels: []\n"
                f"dependencies: [{needs}]\n---\n\n"
                f"## Description\n\n<!-- SECTION:DESCRIPTION:BEGIN -->\n{task.description}\n"
                "<!-- SECTION:DESCRIPTION:END -->\n",
            )

    def start(self) -> Server:
        return self.start_peer(str(self.program), "mcp", "start")

    def next(self, server: Server) -> str:
        return server.call("task_list", ready=True, limit=1)

    def write(self, server: Server, task: Task, text: str) -> str:
        return server.call("task_edit", id=f"TASK-{task.number}", notesAppend=[text])

    def search(self, server: Server, query: str) -> str:
        return server.call("task_search", query=query, limit=8)

    def set_status(self, server: Server, task: Task, status: str) -> str:
        """It has no claim or finish call, so a status edit stands in for each."""
        return server.call("task_edit", id=f"TASK-{task.number}", status=status)


class ServerMemory(Contender):
    name = "server-memory"
    program = PEERS / ".bin/mcp-server-memory"

    def seed(self) -> None:
        def entity(task: Task) -> str:
            observations = [task.description, f"status: {'done' if task.done else 'open'}"]
            return json.dumps(
                {"type": "entity", "name": task.title, "entityType": "task", "observations": observations}
            )

        titles = {task.number: task.title for task in self.tasks}
        relations = [
            json.dumps(
                {"type": "relation", "from": task.title, "to": titles[number], "relationType": "needs"}
            )
            for task in self.tasks
            for number in task.needs
        ]
        self.save("memory.jsonl", "\n".join([*map(entity, self.tasks), *relations]))

    def start(self) -> Server:
        return self.start_peer(str(self.program), MEMORY_FILE_PATH=str(self.root / "memory.jsonl"))

    def next(self, server: Server) -> str:
        """It knows nothing of dependencies, so a search by status stands in."""
        return server.call("search_nodes", query="status: open")

    def write(self, server: Server, task: Task, text: str) -> str:
        return server.call("add_observations", observations=[{"entityName": task.title, "contents": [text]}])

    def search(self, server: Server, query: str) -> str:
        return server.call("search_nodes", query=query)


class TaskMaster(Contender):
    name = "Task Master"
    program = PEERS / "task-master-ai/dist/mcp-server.js"
    can_search = False

    def seed(self) -> None:
        tasks = [
            {
                "id": task.number,
                "title": task.title,
                "description": task.description,
                "details": "",
                "subtasks": [],
            }
            | {"status": "done" if task.done else "pending", "dependencies": task.needs, "priority": "medium"}
            for task in self.tasks
        ]
        self.save(
            ".taskmaster/tasks/tasks.json", json.dumps({"master": {"tasks": tasks, "metadata": {}}}, indent=2)
        )
        self.save(".taskmaster/config.json", json.dumps({"global": {"anonymousTelemetry": False}}))

    def start(self) -> Server:
        return self.start_peer(
            "node", str(self.program), TASK_MASTER_TOOLS="all", TASKMASTER_SKIP_AUTO_UPDATE="1"
        )

    def next(self, server: Server) -> str:
        return server.call("next_task", projectRoot=str(self.root))

    def write(self, server: Server, task: Task, text: str) -> str:
        return server.call("add_subtask", projectRoot=str(self.root), id=str(task.number), title=text)


@cache
def _no_network() -> list[str]:
    prefix = ["unshare", "--map-root-user", "--net"]
    try:
        return prefix if subprocess.run([*prefix, "true"], capture_output=True).returncode == 0 else []
    except OSError:
        return []

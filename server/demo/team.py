"""The second act: scripted workers, each with a server process of its own, share one small project."""

import re
import sys
from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any

import anyio
import click
from mcp import Client

from ... import templates
from ...memory.project.project import Project
from ...memory.project.session import Session
from ...memory.upkeep import maintain
from ...storage import git
from ...storage.programs import words
from .stage import client_in, scene, show_call

_FEATURES = {
    "slug": ("Turn a title into a slug", 'slug("Café au lait")', '"cafe-au-lait"'),
    "excerpt": ("Cut a post to an excerpt", 'excerpt("one two three", 2)', '"one two"'),
    "minutes": ("Estimate the reading time", 'minutes("word " * 450)', "3"),
    "permalink": ("Build a post's permalink", 'permalink("Déjà vu")', '"/posts/deja-vu"'),
}


class _Worker:
    def __init__(self, name: str, client: Client, folder: Path) -> None:
        self.name = name
        self._client = client
        self._folder = folder
        self.item = self.handle = ""

    @property
    def feature(self) -> str:
        return list(_FEATURES)[int(self.item[-3:]) - 1]

    async def call(self, tool: str, *, fails: bool = False, **arguments: Any) -> str:
        text = await show_call(self._client, self.name, tool, arguments, fails=fails)
        if locked := re.search(r"(?m)^Locked (\S+) for (\S+)$", text):
            self.item, self.handle = locked.groups()
        return text

    async def finish(self, summary: str, *, fails: bool = False) -> None:
        code = templates.render(f"demo/{self.feature}{'-naive' * fails}.txt")
        (self._folder / f"{self.feature}.py").write_text(code, encoding="utf-8")
        await self.call("finish", fails=fails, item=self.item, summary=summary, agent=self.handle)


async def play(folder: Path) -> None:
    _make_project(folder)
    await _race(folder)
    click.secho("\nAll four features pass, each done once.", bold=True)


def _make_project(folder: Path) -> None:
    (folder / "tests").mkdir(parents=True)
    git.run(folder, "init", "--quiet", "--initial-branch=main")
    for name, (_, call, expected) in _FEATURES.items():
        test = templates.render("demo/test.txt", name=name, call=call, expected=expected)
        (folder / f"tests/test_{name}.py").write_text(test, encoding="utf-8")
    (folder / "run_tests.py").write_text(templates.render("demo/run_tests.txt"), encoding="utf-8")
    session = Session(str(folder), serving=False)
    command = words.join([sys.executable, "-B", "run_tests.py"])
    maintain.set_test_command(Project(session, session.locate()), command, True)
    session.close()


@asynccontextmanager
async def _worker(name: str, folder: Path) -> AsyncGenerator[_Worker]:
    async with client_in(folder) as client:
        yield _Worker(name, client, folder)


async def _race(folder: Path) -> None:
    async with AsyncExitStack() as stack:
        workers = [
            await stack.enter_async_context(_worker(name, folder)) for name in ("amber", "birch", "cedar")
        ]
        scene("One worker writes the plan")
        items: list[dict[str, object]] = [
            {
                "name": title,
                "test_file": f"tests/test_{name}.py",
                "files": [f"{name}.py"],
                "acceptance": [f"{call} gives {wanted}"],
            }
            for name, (title, call, wanted) in _FEATURES.items()
        ]
        items[-1]["depends_on"] = ["F001"]
        await workers[0].call("plan", title="Blog", goal="Text helpers for a small blog", items=items)
        scene("Three workers race for work, through three servers")
        async with anyio.create_task_group() as race:
            for worker in workers:
                race.start_soon(lambda racer=worker: racer.call("pick_next", agent=racer.name))
        unlucky, *others = sorted(workers, key=lambda worker: worker.item)
        scene("Two finish; the third fails a real test and gives up")
        for worker in others:
            await worker.finish(f"Wrote {worker.feature}.py")
        await unlucky.finish("Lowercase the title and replace spaces with dashes", fails=True)
        await unlucky.call(
            "unlock",
            item=unlucky.item,
            agent=unlucky.handle,
            note="Accents survive. Try Unicode decomposition.",
        )
    scene("A fresh worker, on a new server, starts from what the last one left")
    async with _worker("dune", folder) as fresh:
        await fresh.call("orient")
        await fresh.call("pick_next", agent=fresh.name)
        await fresh.call(
            "record_tried",
            item=fresh.item,
            approach="Lowercasing the title and replacing the spaces with dashes",
        )
        await fresh.finish("Decompose with NFKD, then drop the accents")
        await fresh.call("pick_next", agent=fresh.name)
        await fresh.finish("Built on slug()")
        await fresh.call("pick_next")

"""Runs that outlast a call: one at a time, ended when superseded, and not wasted."""

import os
from contextlib import suppress

import pytest
from bearings.memory.work import baseline

from real_runners import UNITTEST as SHOP
from support import wait_until

DONE = {"item": "F001", "summary": "Done"}


@pytest.fixture
def slow(tmp_path):
    """Code that notes its process, and then waits while the gate is shut."""

    class Slow:
        log, gate = tmp_path / "processes", tmp_path / "open"
        code = (
            f"import os, time\nname = f'{{os.getpid()}}-{{time.time_ns()}}'\n"
            f"held = open(os.path.join({str(tmp_path)!r}, name), 'w')\n"
            f"open({str(log)!r}, 'a').write(name + ' ')\n"
            f"while not os.path.exists({str(gate)!r}): time.sleep(0.01)\n"
        )

        def processes(self):
            return self.log.read_text().split() if self.log.exists() else []

        def alive(self):
            return [process for process in self.processes() if is_alive(tmp_path / process)]

    yield Slow()
    Slow.gate.touch()


def is_alive(held):
    """Whether the process that opened a file still runs. Windows has no signal 0, but keeps an open file."""
    if os.name == "nt":
        with suppress(PermissionError):
            held.unlink(missing_ok=True)
        return held.exists()
    try:
        os.kill(int(held.name.partition("-")[0]), 0)
    except ProcessLookupError:
        return False
    return True


def test_an_edit_ends_the_run_that_it_outdates(repo, shop, slow):
    shop.pick(baseline=False)
    repo.write(SHOP.own, slow.code + SHOP.text("Own"))
    for runs in (1, 2, 3):
        SHOP.set_price(repo, runs)
        assert "still running" in shop.call("finish", **DONE, wait=0)
        wait_until(lambda runs=runs: len(slow.processes()) == runs)
        assert slow.alive() == slow.processes()[-1:]


@pytest.mark.parametrize("tracked", [False, True])
def test_a_file_that_the_tests_write_does_not_restart_them_for_ever(repo, shop, slow, tracked):
    if tracked:
        repo.write("results.txt", "")
    writing = "import time; open('results.txt', 'w').write(str(time.time_ns()))\n"
    repo.write(SHOP.own, writing + slow.code + SHOP.text("Own"))
    repo.commit()
    shop.pick(baseline=False)

    def run_outlives_a_call(wait):
        earlier = slow.alive()
        assert "still running" in shop.call("finish", **DONE, wait=wait)
        wait_until(slow.alive)
        return earlier == slow.alive()

    # A call must be waiting as the file is written, and how long a run takes to start depends on the machine.
    assert any(map(run_outlives_a_call, (0.25, 0.5, 1, 2, 4, 8)))
    slow.gate.touch()
    assert "is passing" in shop.call("finish", **DONE)


def test_a_slow_baseline_reports_a_regression_on_the_next_call(repo, shop, slow, monkeypatch):
    monkeypatch.setattr(baseline, "WAIT_SECONDS", 0)
    monkeypatch.setattr("bearings.memory.verify.survey.WAIT_SECONDS", 0)
    repo.cli("init", "--test-command", SHOP.command.removesuffix(" -f"))
    repo.write(SHOP.own, SHOP.own_text("fail", ""))
    repo.write("tests/test_zoo.py", SHOP.text("Zoo", f"exec({slow.code!r})"))
    shop.call("update", id="F001", status="passing")
    assert "still running" in shop.call("pick_next")
    wait_until(slow.processes)
    shop.call("pick_next")
    wait_until(lambda: len(slow.processes()) == 2)
    assert "Regression: fix-failing-uploads/F001" in shop.call("pick_next")
    assert len(slow.alive()) == 1


def test_a_baseline_gives_way_to_a_finish_in_another_process(repo, shop, slow, monkeypatch):
    monkeypatch.setattr(baseline, "WAIT_SECONDS", 0)
    repo.write("tests/test_zoo.py", slow.code)
    _, handle = shop.pick()
    wait_until(slow.processes)
    done = repo.cli("finish", "F001", "--summary", "Done", "--agent", handle, "--wait", "0")
    assert "is passing" in done.stdout and "was not run" in done.stdout
    assert slow.alive() == []


@pytest.mark.sweep
def test_progress_rises_through_one_long_run(repo, shop, slow):
    shop.pick(baseline=False)
    repo.write(SHOP.own, slow.code + SHOP.text("Own"))
    told = []

    async def note(progress, total, message):
        told.append(progress)
        if len(told) == 2:
            slow.gate.touch()

    shop.portal.call(lambda: shop.client.call_tool("finish", DONE, progress_callback=note))
    assert len(told) >= 2 and told == sorted(set(told))


def test_the_tools_that_run_tests_say_that_they_can_do_anything(shop):
    hints = {tool.name: tool.annotations for tool in shop.portal.call(shop.client.list_tools).tools}
    unbounded = {name for name, hint in hints.items() if hint.open_world_hint and hint.destructive_hint}
    assert unbounded == {"orient", "pick_next", "lock", "finish", "run_check"}

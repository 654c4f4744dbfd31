from pathlib import Path

import pytest

from support import Clock

RUN = "docs/build/runs/T2.md"


def test_the_first_start_sets_the_build_up(planned):
    head = planned.git("rev-parse", "HEAD")
    assert planned.agent.pick()[0] == "T1"
    assert [planned.state(key) for key in ("projectStatus", "nextTicket", "chainTip")] == [
        "IN_PROGRESS",
        "T1",
        "main",
    ]
    assert head.startswith(planned.state("pinnedBaseSha"))
    assert planned.agent.pick(agent="second") is None
    planned.settle()


def test_a_start_adds_only_a_run_ledger_and_unlocking_takes_it_back(begun):
    before = begun.files()
    assert "Owes deferral D-T1-1" in begun.agent.call("pick_next")
    assert begun.git("status", "--porcelain") == f"?? {RUN}"
    begun.agent.call("unlock", item="T2")
    assert begun.files() == before


def test_unlocking_keeps_a_run_ledger_with_work_in_it(begun):
    begun.agent.pick()
    begun.add(RUN, "Half way.\n")
    begun.agent.call("unlock", item="T2")
    assert "Half way." in begun.read(RUN)


def test_a_close_keeps_every_file_in_step(begun):
    begun.git("switch", "--quiet", "--create", "rota")
    reply = begun.close(
        "T2", "Six | ringers", closes="D-T1-1", harness="cli/model/manual", layer="fixture-verified"
    )
    assert "Four Sundays are rung." in reply and "the captain" in reply and "docs(build): close T2" in reply
    assert [begun.state(key) for key in ("nextTicket", "lastCompleted", "chainTip")] == [
        "GATE-G1",
        "T2",
        "rota",
    ]
    row = begun.read(begun.INDEX).splitlines()[-1]
    assert row.startswith("| 2 | T2 | ticket | rota | #7 | main | ")
    assert row.endswith("| — | none → D-T1-1 | fixture-only | runs/T2.md#evidence | cli/model/manual |")
    assert "| ADR-001 | D-T1-1 → none |" in begun.read(begun.INDEX)
    assert "(T2, PR #7) — was: OPEN |" in begun.read(begun.DEFERRALS)
    assert "- **Closed:** 20" in begun.read(RUN).partition("## ")[0]
    assert '"outcome":"done"' in begun.read("docs/build/runs/T2.trace.jsonl")
    assert begun.items()["T2"].unverified
    assert begun.git("status", "--porcelain", "docs/tickets") == f"M {begun.DEFERRALS}"
    begun.settle()


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({}, ["pr (", "ci ("]),
        ({"pr": "TBD", "ci": "pass"}, ["pending"]),
        ({"pr": "7", "ci": "failed"}, ["outcome=blocked"]),
        ({"pr": "7", "ci": "pass", "colour": "red"}, ["'colour'"]),
        ({"pr": "7", "ci": "pass", "closes": "D-T1-9"}, ["D-T1-9", "D-T1-1"]),
        ({"pr": "7", "ci": "pass", "verify": "xoxb-"}, ["BM-LAYOUT-05"]),
    ],
)
def test_a_bad_close_is_refused_whole(begun, fields, named):
    begun.agent.pick()
    before = begun.files()
    refusal = begun.agent.refused("finish", item="T2", summary="Done.", fields=fields)
    assert all(text in refusal for text in named), refusal
    assert begun.files() == before


def test_a_long_summary_is_cut_in_the_log_and_whole_in_the_run(begun):
    summary = "Ринг · done — ## no heading\n" * 300 + "end"
    begun.close("T2", summary, deviations="é" * 900, verify="·" * 900)
    assert len(begun.read(begun.LEDGER).splitlines()[-1].encode()) <= 2048
    assert begun.read(RUN).count("no heading") == 300
    begun.settle()


def test_a_close_days_after_the_start_passes_the_history_check(copy_stage, site_of):
    clock = Clock()
    clock.skipped = -4 * 86400
    site = site_of(copy_stage("begun"), clock=clock)
    site.agent.pick()
    clock.skipped = 0
    site.agent.call("finish", item="T2", summary="Slow work.", fields={"pr": "none", "ci": "none"})
    site.settle()


@pytest.mark.parametrize(
    "reason", ["CI fails on #12", "none", "# `a/b.md` is gitignored | PRIOR\n" + "x" * 900]
)
def test_a_block_stops_the_chain_until_it_is_lifted(begun, reason):
    begun.agent.pick()
    begun.agent.call("finish", item="T2", summary=reason, outcome="blocked")
    assert (begun.state("projectStatus"), begun.state("nextTicket")) == ("BLOCKED", "T2")
    assert "Nothing is ready" in begun.agent.call("pick_next")
    assert len(reason) > 100 or f"blocked on: T2: {reason}." in begun.agent.call("orient")
    begun.settle()
    begun.agent.call("update", id="T2", status="untested", note="The runner is back.")
    assert begun.state("blockedOn") == "(nothing)"
    assert "T2 repair — unblocked: The runner is back." in begun.read(begun.LEDGER)
    begun.close("T2")
    begun.settle()


def test_a_pause_holds_the_chain(begun):
    begun.agent.call("update", id="build", status="paused", note="Holiday.")
    assert "paused the build" in begun.agent.call("pick_next")
    assert "paused the build" in begun.agent.refused("lock", item="T2", force=True)
    begun.agent.call("update", id="build", status="in_progress")
    assert begun.agent.pick()[0] == "T2"
    begun.settle()


def test_a_failed_ticket_is_failing_and_offered_again(begun):
    begun.agent.pick()
    begun.agent.call("finish", item="T2", summary="The solver loops.", outcome="failed")
    assert "T2 [failing]" in begun.agent.call("orient")
    assert "The solver loops." in begun.agent.call("pick_next")
    begun.settle()


def test_a_landed_ticket_can_be_reopened_and_closed_again(begun):
    begun.agent.call("update", id="T1", status="failing", note="Names are lost.")
    begun.settle()
    begun.close("T1", "Names are kept.", pr="9")
    assert begun.state("nextTicket") == begun.agent.pick()[0] == "T2"
    begun.settle()


def test_tests_decide_and_a_regression_comes_first(begun):
    begun.use_tests()
    begun.write("tests/rota.py", "assert True\n")
    begun.agent.call("update", id="T2", fields={"test_file": "tests/rota.py"})
    begun.close("T2", ci="none")
    assert not begun.items()["T2"].unverified
    assert "ci: none-declared (locally-green)" in begun.read(begun.LEDGER)
    begun.write("tests/rota.py", "assert False\n")
    assert begun.agent.pick()[0] == "T2"
    begun.settle()


def test_a_close_with_a_gate_pending_goes_into_the_return_pass(begun):
    begun.close("T2", outcome="gate_pending", gate="tower key", action="Hand over the key")
    assert (begun.state("returnPass"), begun.state("blockedOn")) == ("T2", "(nothing)")
    assert "| T2 | tower key | Hand over the key |" in begun.read(begun.LEDGER)
    assert "| gate-pending |" in begun.read(begun.INDEX)
    assert begun.records()["D-T2-1"].open
    assert "T2: Hand over the key" in begun.agent.call("orient")
    begun.settle()
    assert "answer (" in begun.agent.refused("update", id="T2", status="passing")
    begun.answer("T2", "passing")
    assert begun.state("returnPass") == "(none)"
    begun.settle()


def test_a_gate_opens_only_on_a_persons_words(begun):
    assert "T2 comes first" in begun.agent.refused(
        "update", id="GATE-G1", status="passed", fields={"answer": "Yes", "channel": "chat"}
    )
    begun.close("T2")
    refusal = begun.agent.refused("update", id="GATE-G1", status="passing")
    assert "answer (" in refusal and "channel (" in refusal
    assert "the captain" in begun.agent.refused("lock", item="GATE-G1", force=True)
    for status in ("", "not-passable"):
        begun.answer("GATE-G1", status, "Not yet; it is not done.")
        assert begun.agent.pick() is None
        begun.settle()
    begun.answer("GATE-G1", answer="Fine | by me")
    assert '| "Fine \\| by me" (chat, relayed by the agent) |' in begun.read(begun.LEDGER)
    assert "\nStatus: PASSED\n" in begun.read("docs/build/readouts/GATE-G1.md")
    assert begun.state("nextTicket") == begun.agent.pick()[0] == "T3"
    begun.settle()


def test_a_person_who_is_asked_directly_is_not_called_relayed(copy_stage, site_of):
    def person(message, schema):
        return {name: "Ring on." if name == "answer" else "confirm" for name in schema["properties"]}

    site = site_of(copy_stage("begun"), answer=person)
    site.close("T2")
    site.agent.call("update", id="GATE-G1", status="passed")
    assert '"Ring on."' in site.read(site.LEDGER) and "relayed" not in site.read(site.LEDGER)


def test_a_decision_about_a_ticket_reaches_its_file_and_its_brief(begun):
    fields = {"answer": "First names only.", "channel": "chat", "gate": "names"}
    begun.agent.call("update", id="T2", fields=fields)
    assert "First names only." in begun.agent.call("pick_next")
    assert begun.read(begun.items()["T2"].path).count('  - [x] names: "First names only."') == 1
    assert "expires (" in begun.agent.refused(
        "update", id="T3", fields=fields | {"kind": "pre-authorization"}
    )
    begun.settle()


def test_a_skeleton_is_written_out_and_the_build_is_finished(begun):
    begun.close("T2")
    begun.answer("GATE-G1")
    begun.close("T3")
    assert "only a skeleton" in begun.agent.call("pick_next")
    assert "land or skip T4" in begun.agent.refused("update", id="build", status="done")
    begun.agent.call(
        "update", id="T4", fields={"kind": "ticket", "description": "Texts.", "acceptance": "One, early."}
    )
    assert begun.items()["T4"].acceptance == ("One, early.",)
    begun.settle()
    reply = begun.close("T4")
    assert "D-T1-1" in reply and "GATE-ACCEPT" in reply
    begun.agent.call("update", id="D-T1-1", fields={"landing": "next year's list"})
    begun.answer("build", "done", "Accepted.")
    assert (begun.state("projectStatus"), begun.state("nextTicket")) == ("DONE", "DONE")
    begun.settle()


def test_a_landed_ticket_takes_only_amendments(begun):
    assert "frozen" in begun.agent.refused("update", id="T1", fields={"description": "Other."})
    begun.agent.call("update", id="T1", note="Visitors count too.")
    assert begun.read(begun.items()["T1"].path).endswith(": Visitors count too.\n")
    begun.settle()


def test_changing_the_harness_needs_the_operators_words(begun):
    begun.agent.call("update", id="build", fields={"harness": "a/b/manual"})
    assert "answer (" in begun.agent.refused("update", id="build", fields={"harness": "c/d/manual"})
    begun.close("T2", harness="c/d/manual")
    assert begun.state("harness") == "a/b/manual"
    begun.agent.call(
        "update", id="build", fields={"harness": "c/d/manual", "answer": "Switch.", "channel": "chat"}
    )
    assert 'harness-switch — a/b/manual → c/d/manual · "Switch."' in begun.read(begun.LEDGER)
    begun.settle()


def test_a_deferral_keeps_its_past_through_changes_on_one_day(begun):
    needs = begun.agent.refused("remember", kind="deferral", text="Get a key", fields={"kind": "P"})
    assert all(f"{name} (" in needs for name in ("owner", "trigger", "withholds"))
    fields = {"kind": "P", "owner": "the warden", "trigger": "T3", "withholds": "entry"}
    for _ in range(2):
        assert "D-T2-1" in begun.agent.call("remember", kind="deferral", text="Get a key", fields=fields)
    assert begun.records()["D-T2-1"].item == "T3" and "D-T2-2" not in begun.records()
    for status in ("partial", "deferred-again", "done"):
        begun.agent.call("update", id="D-T2-1", status=status, note="It is OPEN until 2099-01-01.")
        begun.settle()
    assert begun.records()["D-T2-1"].status == "DONE"


def test_only_what_is_uncommitted_can_be_forgotten(begun):
    before = begun.read(begun.DEFERRALS)
    begun.agent.call("remember", kind="deferral", text="A slip")
    begun.agent.call("maintain", action="forget", target="D-T2-1", apply=True)
    assert begun.read(begun.DEFERRALS) == before
    assert "only grows" in begun.agent.refused("maintain", action="forget", target="D-T1-1", apply=True)


def test_a_worktree_reads_its_own_build(begun, connect):
    other = begun.worktree("side")
    agent = connect(other)
    assert agent.pick()[0] == "T2"
    agent.call("finish", item="T2", summary="Done there.", fields={"pr": "8", "ci": "pass"})
    assert "nextTicket: GATE-G1" in agent.call("orient")
    assert "nextTicket: T2" in begun.agent.call("orient")
    assert "waits for a merge" in begun.agent.call("pick_next")
    assert not Path(begun.path, RUN).exists()

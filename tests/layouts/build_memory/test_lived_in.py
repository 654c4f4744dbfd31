"""A build that people and other tools have written in."""

import re

import pytest
from bearings.layouts.build_memory.read.orientation import is_resolved

READOUT = "docs/build/readouts/GATE-G1.md"
PENDING = "## Reading 1 → PENDING\n\n### Operator disposition — **PENDING (not yet PASSED)**\n"
PASSED = "## Reading 2 → **PASSED**\n\nThe next gate may be NOT PASSABLE.\n"


def test_a_comment_goes_with_its_value_and_a_list_of_choices_stays(begun):
    comments = {"nextTicket": "row 2", "projectStatus": "IN_PROGRESS | BLOCKED | DONE", "round": "since May"}
    for key, comment in comments.items():
        text = re.sub(rf"(?m)^{key}:.*", rf"\g<0>  # {comment}", begun.read(begun.LEDGER))
        begun.write(begun.LEDGER, text)
    begun.close("T2")
    begun.agent.call("update", id="build", status="blocked", note="No bells.")
    assert [begun.state(key) for key in comments] == [
        "GATE-G1",
        "BLOCKED  # IN_PROGRESS | BLOCKED | DONE",
        "1  # since May",
    ]


def test_standing_rules_reach_orient_and_the_brief(begun):
    assert "Standing rules" not in begun.agent.call("orient")
    head = "<!--\n- an aside\n-->\n- **R-1:** never commit\n  ringers' names. <private>Ann</private>\n\n"
    begun.edit(begun.LEDGER, "## CURRENT STATE", f"> Ask before a deploy.\n\n{head}## CURRENT STATE")
    for reply in (begun.agent.call("orient"), begun.agent.call("pick_next")):
        assert "- R-1: never commit ringers' names. [private]\n- Ask before a deploy.\n" in reply
        assert begun.LEDGER in reply
        assert "an aside" not in reply


@pytest.mark.parametrize(
    ("readout", "answers", "status"),
    [
        (PENDING + PASSED, ["PENDING — wait", "**PASSED** — fine"], "passing"),
        ("Status: PASSED\n", ["Passed, with exceptions"], "passing"),
        (PENDING, ["**PASSED**"], "untested"),
        (PASSED, ["**PASSED**", "NOT PASSABLE after all"], "untested"),
        (PASSED, [], "untested"),
    ],
)
def test_a_gate_is_passed_when_its_readout_and_the_table_agree(files, readout, answers, status):
    rows = "".join(f"| 2026-01-01 | GATE-G1 | Trial | x | {said} | go | decision |\n" for said in answers)
    files.edit(files.LEDGER, "\n## RETURN PASS", f"{rows}\n## RETURN PASS")
    files.write(READOUT, f"# GATE-G1 readout\n\n{readout}")
    assert files.items()["GATE-G1"].status == status


def test_the_check_finds_a_shared_number_and_an_uncovered_requirement(files):
    files.git("mv", "docs/tickets/02_T2__draw-up-a-rota.md", "docs/tickets/01_T2__draw-up-a-rota.md")
    files.edit(files.MANIFEST, "02_T2", "01_T2")
    files.add("docs/spec.md", "- RB-4 It is sung.\n- RB-5 It is danced.\n")
    files.add(files.MANIFEST, "\n## Out of scope\n\nRB-5\n")
    assert sorted((f.message, f.line) for f in files.report().findings) == [
        ("T1, T2 share the sequence number 01", 1),
        ("no ticket covers RB-4", 6),
    ]


def test_only_open_findings_are_counted_and_each_is_said_once(begun):
    findings = "- **RESOLVED 2026-01-02.** The rope frayed.\n- ~~The stair creaks.~~\n- The tenor is flat.\n"
    begun.edit(begun.LEDGER, "\n## GATE DECISIONS", f"{findings}\n## GATE DECISIONS")
    reply = begun.agent.call("orient")
    assert "## Open findings (1, newest first)\n- The tenor is flat.\n\n" in reply
    assert reply.count("The tenor is flat") == 1


@pytest.mark.parametrize(
    ("cell", "word"),
    [("Remove unused ropes", "unused"), ("Stage B deferred to May", "deferred"), ("unused", "")],
)
def test_a_row_that_prose_skips_is_named(begun, cell, word):
    text = re.sub(r"(?m)^(\|.*02_T2.*\|)[^|]*\|$", rf"\1 {cell} |", begun.read(begun.MANIFEST))
    begun.write(begun.MANIFEST, text)
    named = re.findall(r"Skipped for a word.*: T2 \('(\w+)'\)", begun.agent.call("orient"))
    assert "".join(named) == word


def test_a_log_that_is_out_of_order_is_shown_by_date_and_chain(begun):
    begun.close("T2")
    log = [
        "2025-03-04 · **GATE-G1 PASSED** — top",
        "2025-03-01 · Ledger created",
        "2025-03-04 · T2 done — middle",
        "2025-03-04 · T1 done — bottom",
    ]
    head = begun.read(begun.LEDGER).partition("## PHASE LOG")[0]
    begun.write(begun.LEDGER, f"{head}## PHASE LOG\n\n" + "".join(f"- {entry}\n" for entry in log))
    shown = begun.agent.call("orient").partition("the file is out of order)\n")[2]
    assert re.findall(r"— (\w+)", shown)[:3] == ["top", "middle", "bottom"]


def test_an_entry_dated_ahead_does_not_stay_the_newest(begun):
    begun.add(begun.LEDGER, "- 2999-01-01 — ROUND1 audit — ahead\n")
    begun.close("T2")
    assert re.search(r"## Phase log.*\n- \S+ — T2 done", begun.agent.call("orient"))


def test_a_persons_task_is_not_asked_for_until_the_chain_reaches_it(begun):
    task = {"name": "Oil the bells", "fields": {"kind": "human"}}
    begun.agent.call("plan", id="build", items=[task], fields={"after": "T2"})
    reply = begun.agent.call("orient")
    assert "further on in the chain: HUMAN-H1 (after T2)." in reply
    assert "settle HUMAN-H1" not in reply
    begun.close("T2")
    assert "settle HUMAN-H1" in begun.agent.call("orient")


def test_a_persons_task_can_be_settled_early(begun):
    task = {"name": "Oil the bells", "fields": {"kind": "human"}}
    begun.agent.call("plan", id="build", items=[task], fields={"after": "T3"})
    begun.answer("HUMAN-H1", "done", "Oiled.")
    assert begun.items()["HUMAN-H1"].status == "passing"
    assert "further on" not in begun.agent.call("orient")


@pytest.mark.parametrize("kind", ["gate", "human"])
def test_a_marker_that_only_its_file_declares_is_no_work_for_an_agent(begun, kind):
    begun.edit(begun.MANIFEST, "| kind |", "| sort |")
    begun.edit(begun.items()["T2"].path, "**Kind:** ticket", f"**Kind:** {kind}")
    assert "Only the operator can settle T2" in begun.agent.call("pick_next")
    begun.answer("T2", "skipped")
    assert begun.items()["T2"].status == "passing"


def test_the_brief_and_the_close_name_the_deferrals_that_a_ticket_takes_on(begun):
    rows = "".join(f"| DF-T1-{n} (V) | V | Count {n} | — | spring | — | — | OPEN |\n" for n in (7, 8))
    begun.add(begun.DEFERRALS, rows)
    path = begun.items()["T2"].path
    begun.edit(path, "six ringers.", "six ringers. This settles DF-T1-7.")
    begun.edit(path, "The work of other tickets.", "DF-T1-8.")
    assert re.findall(r"Names deferral (\S+)", begun.agent.call("pick_next")) == ["DF-T1-7"]
    closed = begun.agent.call("finish", item="T2", summary="Drawn.", fields={"pr": "2", "ci": "pass"})
    assert "Still open, though T2 names them: DF-T1-7." in closed
    assert "DF-T1-7" not in begun.records()["DF-T1-7"].text


def test_a_gate_tells_of_its_last_reading_and_of_what_its_phase_left_open(begun):
    begun.write(READOUT, f"# GATE-G1 readout\n\n{PENDING}")
    begun.agent.call("remember", kind="deferral", item="T2", text="Print it", fields={"unblocked_by": "T3"})
    reply = begun.close("T2")
    assert f"left it PENDING: see {READOUT}" in reply
    assert "put them to the decider: D-T1-1. " in reply


def test_the_brief_has_the_limits_of_a_live_stage_and_what_each_answer_was_about(begun):
    begun.edit(begun.items()["T2"].path, "offline-only", "operator-gated: one **paid** mailing")
    row = "| 2026-01-01 | T2 | Post | second class only | yes | go | decision |\n"
    begun.edit(begun.LEDGER, "\n## RETURN PASS", f"{row}\n## RETURN PASS")
    brief = begun.agent.call("pick_next")
    assert (
        "- Decided, Post (second class only): yes\n- Live stage: operator-gated: one paid mailing\n" in brief
    )
    assert "Production mutations" not in brief


def test_the_end_of_a_long_rule_arrives(begun):
    quote = "> Ring the rounds before any changes, and wait for the treble.\n" * 10 + "> Never merge.\n"
    begun.edit(begun.LEDGER, "## CURRENT STATE", f"{quote}\n## CURRENT STATE")
    for reply in (begun.agent.call("orient"), begun.agent.call("pick_next")):
        assert reply.count("wait for the treble.") == 10
        assert "Never merge." in reply


@pytest.mark.parametrize(
    ("finding", "resolved"),
    [
        ("**ROPE-1 — RESOLVED 2026-01-02 by T1.** It frayed.", True),
        ("**ROPE-1 CLOSED:** It frayed.", True),
        ("2026-01-01 · **RESOLVED.** It frayed.", True),
        ("2026-01-01 · ~~It frayed.~~", True),
        ("It frayed.\n  - *Resolved 2026-01-02 (audit):* spliced.", True),
        ("It frayed.\n  **Judged + repaired-closed 2026-01-02:** spliced.", True),
        ("**ROPE-1 — NOT RESOLVED.** It frayed.", False),
        ("**ROPE-1 PARTLY RESOLVED.** It frayed.", False),
        ("The CLOSED sign is missing.", False),
        ("2026-01-01 · CLOSED-circuit cameras are off.", False),
        pytest.param("1" + "-" * 20_000, False, id="a long rule"),
        ("Use ~~hemp~~ flax.", False),
        ("It frayed.\n  **Partly fixed 2026-01-02:** one of two.", False),
        ("It frayed.\n  **Fixed 2026-01-02:** spliced.\n  **Reopened 2026-01-05:** again.", False),
    ],
)
def test_a_finding_is_resolved_by_its_opening_or_a_dated_note(finding, resolved):
    assert is_resolved(f"- {finding}") is resolved


@pytest.mark.parametrize(("comment", "stays"), [("real blocks only", True), ("clear since T1", False)])
def test_a_comment_that_explains_a_switch_outlasts_a_block(begun, comment, stays):
    begun.edit(begun.LEDGER, "(nothing)", f"(nothing)  # {comment}")
    begun.agent.call("update", id="T2", status="blocked", note="No bells, see #4. " * 20)
    assert len(f"blockedOn:       {begun.state('blockedOn')}".encode()) <= 256
    begun.agent.call("update", id="T2", status="unblocked", note="They came.")
    assert begun.state("blockedOn") == (f"(nothing)  # {comment}" if stays else "(nothing)")


def test_an_insert_follows_the_numbers_phase_and_table_that_it_joins(begun):
    for item in begun.items().values():
        name = item.path.rpartition("/")[2]
        begun.git("mv", item.path, f"docs/tickets/0{name}")
        begun.edit(begun.MANIFEST, f"`{name}` | 1 |", f"`0{name}` | Stage 0 |")
    begun.write(begun.MANIFEST, re.sub(r"### Round.*\n\n", "", begun.read(begun.MANIFEST)))
    begun.commit()
    begun.agent.call("plan", title="Ropes", items=[{"name": "Buy rope"}], fields={"after": "T1"})
    manifest = begun.read(begun.MANIFEST)
    assert re.search(
        r"### Round 1\n\n\| #.*\n.*\n\| 1 .*\n\| 1a \| `001a_T5__buy-rope.md` \| Stage 0 \|", manifest
    )
    assert manifest.count("| # |") == 1
    begun.settle()
    begun.close("T5")
    begun.close("T2")
    assert re.findall(r"(?m)^\| (\w+) \| T", begun.read(begun.INDEX)) == ["1", "1a", "2"]
    begun.settle()


@pytest.mark.parametrize("at_end", [False, True])
def test_a_new_row_is_numbered_after_the_table_where_files_have_no_numbers(begun, at_end):
    items = begun.items()
    for item in items.values():
        name = item.path.rpartition("/")[2]
        bare = name.partition("_")[2]
        begun.git("mv", item.path, f"docs/tickets/{bare}")
        begun.write(begun.MANIFEST, begun.read(begun.MANIFEST).replace(name, bare))
    begun.commit()
    after, number = (list(items)[-1], str(len(items) + 1)) if at_end else ("T2", "2a")
    begun.agent.call("plan", title="Ropes", items=[{"name": "Buy rope"}], fields={"after": after})
    assert re.findall(r"(?m)^\| (\w+) \| `\w+__buy-rope", begun.read(begun.MANIFEST)) == [number]


def test_advice_on_old_records_does_not_break_the_history_rules(files):
    run = "docs/build/runs/T1.md"
    files.write(run, re.sub(r".*Harness:.*\n", "", files.read(run)))
    files.write(READOUT, "# GATE-G1 readout\nStatus: PENDING\n")
    files.commit()
    findings = files.report().findings
    assert sorted(finding.path for finding in findings) == [READOUT, run]
    for finding in findings:
        assert "at its end" in finding.mend
        files.add(finding.path, f"\n{finding.mend}\n")
    files.settle()


def test_forgetting_a_committed_decision_warns_of_the_history_check(begun):
    assert "supersedes=ADR-001" in begun.agent.call("maintain", action="forget", target="ADR-001")
    begun.agent.call(
        "remember", kind="decision", title="Two files", text="Keep two.", fields={"revisit": "May"}
    )
    assert "history check" not in begun.agent.call("maintain", action="forget", target="ADR-002", apply=True)
    assert begun.found("staged") == []
    assert "history check" in begun.agent.call("maintain", action="forget", target="ADR-001", apply=True)
    assert begun.found("staged")


def test_a_brief_that_may_cut_the_constraints_says_where_they_are(begun):
    rules = "".join(f"- Rule {n}: {'ring true, ' * 30}\n" for n in range(20))
    begun.edit(begun.MANIFEST, "## Cross-cutting invariants\n", f"## Cross-cutting invariants\n{rules}")
    assert f"constraints stand whole in {begun.MANIFEST}." in begun.agent.call("pick_next")


@pytest.mark.parametrize("margin", ["> ", ""])
def test_the_rules_in_a_fenced_prompt_arrive_but_a_script_does_not(begun, margin):
    lines = ["Paste this:", "", "```", "Resume the build. Rules: (1) never", "ring after dusk.", "```", ""]
    lines += ["```sh", "make belfry", "```"]
    head = "".join(f"{margin}{line}".rstrip() + "\n" for line in lines)
    begun.edit(begun.LEDGER, "## CURRENT STATE", f"{head}\n## CURRENT STATE")
    for reply in (begun.agent.call("orient"), begun.agent.call("pick_next")):
        assert "Rules: (1) never ring after dusk." in reply and "make belfry" not in reply

"""Plans and specs as work items."""

import re

import pytest

FILE = "plans/2026-01-01_feature_old.md"
OLD_PLAN = """# Старый план

Markers look like `<!-- mb-stage:9 -->`.

### Этап 1: Каркас
**DoD:**
- [x] builds

### Этап 2 — Поиск

#### DoD
* [X] indexes
* [ ] ranks
  by date

```
### Этап 3: quoted
```

### Этап 4 (optional)

## DoD
- [ ] released
"""
REQUIREMENTS = "When a user signs in, the system shall log it\nThe system shall lock after 3 failures"


def statuses(bank):
    return {id: str(item.status) for id, item in bank.items().items()}


def spec(bank):
    items = [{"name": f"Task {n}", "fields": {"covers": f"REQ-00{min(n, 2)}"}} for n in (1, 2, 3)]
    return bank.call("plan", title="Auth", kind="spec", items=items, fields={"requirements": REQUIREMENTS})


def test_idea_plan_stages_and_close_leave_a_clean_check_after_each_step(bank):
    def clean():
        assert bank.report().findings == ()
        assert "passed" in bank.call("run_check")

    clean()
    bank.remember("idea", "Search")
    clean()
    assert "search/2" in bank.plan(from_idea="I-001", goal="Find any note")
    assert bank.records()["I-001"].status == "PLANNED"
    assert bank.block("status.md", "mb-active-plans") == bank.block("roadmap.md", "mb-active-plans") != []
    clean()
    assert bank.agent.pick()[0] == "search/1"
    bank.call("finish", item="search/1", summary="Indexed.")
    assert "- [x] Index works" in bank.read("plans/*.md")
    assert "- ✅ Index\n" in bank.read("checklist.md")
    assert re.search(
        r"## [\d-]{10}\n\n### search/1 done \(unverified\): Index\n\nIndexed\.", bank.read("progress.md")
    )
    assert "## Now (in progress)\n\n- [search]" in bank.read("roadmap.md")
    clean()
    assert "is closed" in bank.finish("search/2")
    assert "status: done" in bank.read("plans/done/*_feature_search.md")
    assert "search" not in bank.read("checklist.md") + bank.read("roadmap.md")
    assert "plans/done/" in bank.block("status.md", "mb-recent-done")[0]
    assert bank.records()["I-001"].status == "DONE"
    assert "(plans/done/" in bank.records()["I-001"].text
    clean()
    before = bank.repo.files()
    bank.call("update", id="search", status="done")
    bank.call("maintain", action="rebuild", apply=True)
    assert bank.repo.files() == before
    assert all(item.unverified for item in bank.items().values())


def test_what_is_given_for_an_item_comes_back_and_can_be_changed(bank):
    given = {"name": "A", "description": "Do\n**DoD:**\n- [x] it", "test_file": "tests/a.py", "priority": 0}
    bank.plan(
        items=[given | {"files": ["a, b.py"], "tags": ["no"], "acceptance": ["one, two"]}, {"name": "B"}]
    )
    item = bank.items()["search/1"]
    assert {name: getattr(item, name) for name in given} == given
    assert (item.files, item.tags, item.acceptance) == (("a, b.py",), ("no",), ("one, two",))
    fields = {"name": "C", "description": "New", "acceptance": "x, y\nz", "tags": "p, q", "test_file": ""}
    bank.call("update", id="search/2", fields=fields)
    item = bank.items()["search/2"]
    assert (item.name, item.description, item.acceptance, item.tags) == (
        "C",
        "New",
        ("x, y", "z"),
        ("p", "q"),
    )
    assert bank.read("checklist.md").endswith("## Stage 2: C\n- ⬜ C\n")
    assert "'colour'" in bank.refused("update", id="search/2", fields={"colour": "red"})


def test_stages_are_serial_unless_they_say_otherwise(bank):
    bank.plan("Fan", items=[{"name": "A"}, {"name": "B"}, {"name": "C", "depends_on": ["A"]}])
    bank.plan("Back", items=[{"name": "A", "depends_on": ["b"]}, {"name": "B", "id": "b"}])
    bank.plan("Last", "A", fields={"depends_on": "back"})
    assert {id: item.depends_on for id, item in bank.items().items() if item.depends_on} == {
        "fan/2": ("fan/1",),
        "fan/3": ("fan/1",),
        "back/1": ("back/2",),
        "last/1": ("back/1", "back/2"),
    }
    assert "cycle" in bank.refused("update", id="back", fields={"depends_on": "last"})
    assert "nowhere" in bank.refused("plan", title="X", items=[{"name": "A", "depends_on": ["nowhere"]}])


def test_work_is_offered_in_the_roadmaps_order(bank):
    bank.plan("Zebra")
    bank.plan("Apple")
    assert next(iter(bank.items())) == "zebra/1"
    first, second = bank.block("roadmap.md", "mb-active-plans")
    bank.write("roadmap.md", bank.read("roadmap.md").replace(f"{first}\n{second}", f"{second}\n{first}"))
    assert bank.agent.pick()[0] == "apple/1"


def test_a_paused_plan_holds_and_a_cancelled_one_frees_its_idea(bank):
    bank.remember("idea", "Search")
    bank.call("plan", from_idea="I-001")
    assert "search/1" in bank.refused("update", id="search", status="done")
    bank.call("update", id="search", status="paused", fields={"title": "Find", "goal": "Any note"})
    assert "paused" in bank.call("pick_next")
    assert "## Paused / Archived\n\n- [search]" in bank.read("roadmap.md")
    assert bank.block("status.md", "mb-active-plans")[0].endswith("feature — Find")
    bank.call("update", id="search", status="cancelled")
    assert bank.records()["I-001"].status == "TRIAGED"
    assert bank.rules() == []


@pytest.mark.parametrize(("outcome", "status"), [("failed", "failing"), ("blocked", "blocked")])
def test_a_stage_that_did_not_pass_is_marked_outside_the_plan(bank, outcome, status):
    bank.plan()
    before = bank.read("plans/*.md")
    bank.finish("search/1", outcome=outcome)
    assert (statuses(bank)["search/1"], bank.read("plans/*.md")) == (status, before)
    bank.call("update", id="search/1", status="untested")
    assert statuses(bank)["search/1"] == "untested"


def test_tests_decide_and_a_regression_reopens_a_closed_plan(bank):
    bank.repo.use_tests()
    bank.repo.write("tests/a.py", "")
    bank.plan(items=[{"name": "A", "test_file": "tests/a.py"}])
    bank.finish("search/1")
    assert not bank.items()["search/1"].unverified
    bank.repo.write("tests/a.py", "assert False")
    assert bank.agent.pick()[0] == "search/1"
    assert "- [ ] A" in bank.read("plans/*.md")
    assert (bank.block("status.md", "mb-recent-done"), bank.rules()) == ([], [])


def test_a_plan_with_a_gate_waits_to_be_closed_and_can_be_extended_after(bank):
    bank.plan("Search", "Index", fields={"gate": "A user finds a note"})
    assert "A user finds a note" in bank.finish("search/1")
    assert "every stage is done" in bank.call("orient")
    bank.call("update", id="search", status="done")
    bank.call("plan", id="search", items=[{"name": "Rank"}])
    assert statuses(bank) == {"search/1": "passing", "search/2": "untested"}
    assert bank.read("plans/*.md").index("Stage 2") < bank.read("plans/*.md").index("## Gate")
    assert bank.rules() == []


def test_closing_keeps_what_people_added_to_the_checklist(bank):
    bank.plan("Search", "Index")
    bank.write("checklist.md", bank.read("checklist.md") + "- ⬜ Tell support\n")
    bank.finish("search/1")
    assert bank.read("checklist.md").endswith("\n\n## Stage 1: Index\n- ⬜ Tell support\n")


def test_a_reused_title_gets_a_plan_of_its_own(bank):
    bank.plan("Search", "Index")
    bank.finish("search/1")
    assert "search-2/1" in bank.plan("SEARCH", "Again", kind="fix")


def test_a_spec_is_three_files_and_its_tasks_bring_their_requirements(bank):
    assert "auth/3" in spec(bank)
    assert "- **REQ-002**: The system shall lock after 3 failures" in bank.read("specs/auth/requirements.md")
    assert bank.has("specs/auth/design.md")
    assert "Covers REQ-001: When a user signs in, the system" in bank.call("pick_next")
    bank.call("plan", id="auth", items=[{"name": "Log out", "acceptance": ["The system shall forget"]}])
    assert "**Covers:** REQ-003" in bank.read("specs/auth/tasks.md")
    assert bank.rules() == []
    assert "REQ-009" in bank.refused(
        "plan", id="auth", items=[{"name": "X", "fields": {"covers": "REQ-009"}}]
    )
    assert "'X', 'Y'" in bank.refused("plan", id="auth", items=[{"name": "X"}, {"name": "Y"}])


def test_a_slice_of_a_spec_is_offered_once_and_closes_with_its_tasks(bank):
    spec(bank)
    bank.call("plan", title="Sprint", fields={"linked_spec": "auth", "tasks": "1-2"})
    assert list(bank.items()) == ["auth/1", "auth/2", "auth/3"]
    bank.call("update", id="sprint", status="paused")
    assert [bool(item.hold) for item in bank.items().values()] == [True, True, False]
    bank.call("update", id="sprint", status="in_progress")
    bank.finish("auth/1")
    assert "sprint is closed" in bank.finish("auth/2")
    assert (statuses(bank)["auth/3"], bank.rules()) == ("untested", [])


def test_an_old_plan_in_an_old_bank_is_worked_in_place(project):
    project.write("STATUS.md", "# Статус\n")
    project.write("plan.md", f"# План\n<!-- mb-active-plan -->\n`{FILE}`\n<!-- /mb-active-plan -->\n")
    project.write("checklist.md", "## Этап 2: Поиск\n- ⬜ Поиск")
    project.write(FILE, "\ufeff" + OLD_PLAN.replace("\n", "\r\n"))
    assert statuses(project) == {"old/1": "passing", "old/2": "untested", "old/4": "untested"}
    assert project.items()["old/2"].acceptance == ("indexes", "ranks by date")
    project.finish("old/2")
    assert project.read("checklist.md").count("Поиск") == 2
    assert "- ✅ Поиск" in project.read("checklist.md")
    assert "released" in project.finish("old/4")
    project.call("plan", id="old", items=[{"name": "More"}])
    assert list(statuses(project).values()) == ["passing"] * 3 + ["untested"]
    lines = iter(project.read(FILE).removeprefix("\ufeff").split("\r\n"))
    assert all(line in lines for line in OLD_PLAN.replace("[ ] ranks", "[x] ranks").split("\n"))
    assert FILE in project.read("STATUS.md")
    assert not project.has("roadmap.md")


def test_a_broken_page_is_named_and_left_while_work_goes_on(bank):
    bank.plan()
    conflict = "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> side\n"
    bank.write("roadmap.md", conflict)
    assert "roadmap.md:1 was not updated" in bank.finish("search/1")
    assert (bank.read("roadmap.md"), statuses(bank)["search/1"]) == (conflict, "passing")


def test_a_bank_is_known_by_its_files_in_either_folder(project):
    project.write("progress.md", "# Unrelated\n")
    assert project.parts() == []
    project.repo.write("memory-bank/checklist.md", "# Checklist\n")
    project.repo.write("memory-bank/status.md", "# Status\n")
    assert "memory-bank/plans/" in project.plan()
    assert project.read("progress.md") == "# Unrelated\n"


def test_unchanged_files_give_the_very_same_parts(bank):
    bank.plan()
    spec(bank)
    bank.remember("note", "Text")
    assert all(one is other for one, other in zip(bank.parts(), bank.parts(), strict=True))

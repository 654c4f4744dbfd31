"""Epics as agents leave them, when they edit the files themselves and forget some."""

import pytest

EPIC = "epics/001-kiln"


def plan(repo, folder, *features, top=""):
    lines = "".join(f"  - {{name: Work, {feature}}}\n" for feature in features)
    repo.write(f"{folder}/domain-memory.yaml", f'version: "1.0"\n{top}\nfeatures:\n{lines}')


def offered(client):
    lines = client.call("pick_next", peek=True).splitlines()
    return [line.split()[1].removeprefix("001-kiln/") for line in lines if "[untested]" in line]


def findings(client):
    return client.attempt("run_check", layout="domain")[1]


@pytest.mark.parametrize(
    ("written", "status"),
    [("skipped", "deferred"), ("Done", "passing"), ("failed", "failing"), ("not started", "untested")],
)
def test_an_agents_own_word_for_a_status_is_read(repo, files, written, status):
    plan(repo, EPIC, f"id: F1, status: {written}")
    assert files.items["001-kiln/F1"].status == status
    assert not files.problems


@pytest.mark.parametrize("key", ["reason", "notes"])
def test_why_a_feature_was_skipped_is_told_and_its_line_is_kept(repo, client, files, key):
    plan(repo, EPIC, f"id: F1, status: skipped, {key}: Needs a hot kiln")
    assert "is deferred: Needs a hot kiln" in client.refused("lock", item="F1")
    client.call("update", id="F1", status="untested")
    assert files.yaml(EPIC)["features"][0][key] == "Needs a hot kiln"


def test_notes_reach_the_brief(repo, client):
    plan(repo, EPIC, "id: F1, status: untested, notes: Only the model is tested")
    assert "Only the model is tested" in client.call("lock", item="F1")


def two_sprints(repo, *, epic="sprints: [{id: S1}, {id: S2}]", second=""):
    plan(repo, EPIC, top=epic)
    plan(repo, f"{EPIC}/sprints/S1", "id: A, status: untested")
    plan(repo, f"{EPIC}/sprints/S2", "id: B, status: untested", top=second)


@pytest.mark.parametrize(
    "order",
    [
        {"epic": "sprints: [{id: S1}, {id: S2, dependencies: [S1]}]"},
        {"second": "metadata: {blocked_by: [S1]}"},
        {"second": "metadata: {depends_on: [S1], depends_on_sprints: [S1]}"},
        {
            "epic": f"sprints: [{{id: one, domain_memory: {EPIC}/sprints/S1/domain-memory.yaml}},"
            " {id: two, domain_memory_path: sprints/S2/domain-memory.yaml, depends_on: [one]}]"
        },
    ],
)
def test_the_order_of_sprints_is_read_and_changed_under_any_key(repo, client, order):
    two_sprints(repo, **order)
    assert offered(client) == ["S1/A"]
    assert "DM-" not in findings(client)
    client.call("update", id="001-kiln/S2", fields={"depends_on": ""})
    assert offered(client) == ["S1/A", "S2/B"]


def test_prose_under_blocked_by_names_no_sprint(repo, client):
    two_sprints(repo, second="metadata: {blocked_by: the clay supplier}")
    assert "DM-" not in findings(client)


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("dependencies: None (first sprint)", "None (first sprint)"),
        ("dependencies: {external: [clay]}", "{external: [clay]}"),
        ("dependencies: [S1, Approval from the guild]", "Approval from the guild"),
        ("dependencies: S1, clay", "clay"),
        ("deps:\n      - S1\n      - clay  # From the pit", "- clay  # From the pit"),
        ("deps:\n      - S1\n      - guild: approval", "- guild: approval"),
        ("blocked_by: [the clay supplier]", "[the clay supplier]"),
    ],
)
def test_what_is_no_sprint_among_a_sprints_needs_is_no_fault_and_stays(repo, client, written, kept):
    two_sprints(repo, epic=f"sprints:\n  - id: S1\n  - id: S2\n    {written}")
    assert "DM-" not in findings(client)
    for earlier, next_up in (("", ["S1/A", "S2/B"]), ("S1", ["S1/A"]), ("", ["S1/A", "S2/B"])):
        client.call("update", id="001-kiln/S2", fields={"depends_on": earlier})
        assert offered(client) == next_up
        assert kept in repo.read(f"{EPIC}/domain-memory.yaml")


@pytest.mark.parametrize("written", ["dependencies: [S9]", "depends_on: [glazing]"])
def test_a_sprint_that_is_named_and_missing_is_reported(repo, client, written):
    two_sprints(repo, epic=f"sprints: [{{id: S1}}, {{id: S2, {written}}}]")
    assert "which is no sprint" in findings(client)


def test_sprints_keep_their_order_before_they_have_files(repo, client):
    sprints = "sprints: [{id: S1}, {id: S2, depends_on: [S1], features: [B]}, {id: S3, depends_on: [S2]}]"
    plan(repo, EPIC, *(f"id: {id}, status: untested" for id in ("S1-A", "B", "S3-C")), top=sprints)
    assert offered(client) == ["S1-A"]
    assert "DM-" not in findings(client)
    client.call("update", id="S1-A", status="passing")
    plan(repo, f"{EPIC}/sprints/S3", "id: S3-C, status: untested")
    assert offered(client) == ["B"]


def test_a_short_feature_has_the_description_of_the_epics_copy(repo, client, files):
    two_sprints(repo)
    plan(repo, EPIC, "id: A, status: untested, description: Fire it slowly", top="sprints: [S1, S2]")
    assert "Fire it slowly" in client.call("lock", item="S1/A")
    plan(repo, f"{EPIC}/sprints/S2", "id: A, status: untested")
    assert not files.items["001-kiln/S2/A"].description


def test_a_dependency_may_name_one_of_a_features_several_tasks(repo, files):
    plan(repo, EPIC, "id: A, status: untested, task_ids: [T1, T2]", "id: B, status: untested, deps: [T2]")
    assert files.items["001-kiln/B"].depends_on == ("001-kiln/A",)


IMPLEMENTED = "phases: {implementation: {status: completed}, deployment: {status: pending}}"


@pytest.fixture
def shipped(repo):
    two_sprints(repo)
    repo.write(f"{EPIC}/state.yaml", IMPLEMENTED)
    repo.commit()


@pytest.mark.parametrize(
    ("state", "is_done"),
    [
        (IMPLEMENTED, True),
        ("phases: {implement: completed}", True),
        ("phases: [{name: implement, status: completed}]", True),
        ("workflow: {phase: ship, completed_phases: [plan, implement]}", True),
        ("current_phase: complete", True),
        ("phases: {implementation: {status: in_progress}}", False),
        ("{phase: plan, status: completed}", False),
        ("{phase: implement, completed_phases: [implement, optimize]}", False),
        ("[completed]", False),
        ("phases: {", False),
    ],
)
def test_work_that_the_workflows_state_calls_implemented_is_not_offered(repo, client, state, is_done):
    two_sprints(repo)
    assert offered(client)
    repo.write(f"{EPIC}/state.yaml", state)
    assert bool(offered(client)) is not is_done
    assert client.call("orient").count("The signs disagree") == is_done
    assert ("DM-SIGNS" in findings(client)) is is_done
    assert ("2 not offered" in repo.cli("status").stdout.splitlines()[1]) is is_done


def test_one_call_closes_a_disputed_epic_and_leaves_what_is_deferred(repo, client, files, shipped):
    plan(repo, f"{EPIC}/sprints/S2", "id: B, status: pending", "id: C, status: skipped")
    assert "2 untested item(s)" in client.call("update", id="001-kiln", status="completed")
    states = [(item.status, item.unverified) for item in files.items.values()]
    assert states == [("passing", True), ("passing", True), ("deferred", False)]
    assert "DM-SIGNS" not in findings(client)
    assert repo.read(f"{EPIC}/state.yaml") == IMPLEMENTED


def test_one_call_offers_a_disputed_plan_again(client, shipped):
    client.call("update", id="001-kiln/S2", status="in_progress")
    assert offered(client) == ["S2/B"]
    client.call("update", id="001-kiln", status="in_progress")
    assert offered(client) == ["S1/A", "S2/B"]


def test_a_claimed_item_keeps_a_disputed_epic_from_closing(client, shipped):
    client.call("lock", item="S1/A")
    assert "1 open items" in client.refused("update", id="001-kiln", status="completed")


def test_work_that_is_added_or_reopened_after_the_end_is_offered(client, shipped):
    client.call("plan", id="001-kiln/S2", items=[{"id": "C", "name": "Mend the door"}])
    assert offered(client) == ["S2/C"]
    client.call("update", id="S1/A", status="untested")
    assert offered(client) == ["S1/A", "S2/C"]


def test_a_sprint_that_is_added_after_the_end_is_offered(client, shipped):
    client.call("plan", parent="001-kiln", id="S3", title="Glaze", items=[{"id": "C", "name": "Mix it"}])
    assert offered(client) == ["S3/C"]


def test_a_new_sprint_reopens_an_epic_whose_items_all_passed(repo, client, files):
    two_sprints(repo)
    for item in ("S1/A", "S2/B"):
        client.call("update", id=item, status="passing")
    assert files.yaml(EPIC)["status"] == "completed"
    client.call("plan", parent="001-kiln", id="S3", title="Glaze", items=[{"id": "C", "name": "Mix it"}])
    assert offered(client) == ["S3/C"]
    assert files.yaml(EPIC)["status"] == "in_progress"


def test_a_feature_that_is_added_by_hand_to_a_finished_sprint_is_offered(repo, client, files):
    two_sprints(repo)
    for item in ("S1/A", "S2/B"):
        client.call("update", id=item, status="passing")
    sprint = f"{EPIC}/sprints/S2"
    assert files.yaml(sprint)["status"] == files.yaml(EPIC)["status"] == "completed"
    path, added = f"{sprint}/domain-memory.yaml", "features:\n  - {name: More, id: C, status: untested}\n"
    repo.write(path, repo.read(path).replace("features:\n", added))
    assert offered(client) == ["S2/C"] and "DM-SIGNS" not in findings(client)
    client.call("update", id="S2/C", status="failing")
    assert files.yaml(sprint)["status"] == files.yaml(EPIC)["status"] == "in_progress"


def test_tasks_that_are_imported_after_the_end_are_offered(repo, client):
    repo.write(f"{EPIC}/state.yaml", IMPLEMENTED)
    repo.write(f"{EPIC}/tasks.md", "- [ ] T001 Sweep the yard\n")
    client.call("plan", from_file=f"{EPIC}/tasks.md")
    assert offered(client) == ["F001"]


@pytest.mark.parametrize("folder", [EPIC, f"{EPIC}/sprints/S1"])
def test_a_write_does_not_take_back_a_completed_while_features_are_disputed(repo, client, files, folder):
    plan(repo, EPIC, top="sprints: [S1]")
    plan(repo, f"{EPIC}/sprints/S1", "id: A, status: untested", "id: B, status: untested")
    path = f"{folder}/domain-memory.yaml"
    repo.write(path, f"status: completed\n{repo.read(path)}")
    repo.write(f"{EPIC}/state.yaml", IMPLEMENTED)
    client.call("lock", item="S1/A")
    client.call("finish", item="S1/A", summary="It was there")
    assert files.yaml(folder)["status"] == "completed"
    assert offered(client) == []


@pytest.mark.parametrize(
    ("top", "next_up"),
    [("", []), ("status: completed", ["S2/B"]), ("current: {feature_id: null, status: completed}", ["S2/B"])],
)
def test_a_sprint_that_was_ended_with_skipped_work_holds_no_other_back(repo, client, top, next_up):
    two_sprints(repo, second="metadata: {depends_on_sprints: [S1]}")
    plan(repo, f"{EPIC}/sprints/S1", "id: A, status: completed", "id: C, status: skipped", top=top)
    assert offered(client) == next_up


@pytest.mark.parametrize(
    ("tasks", "is_further_work"),
    [
        ("### T001 Build the chamber\n\nBricks.\n\n### T002 Light it\n", False),
        ("- [ ] T001 Build the chamber\n  - Feature: S1-A.\n", False),
        ("- [ ] T007 Stack the shelves\n", False),
        ("- [ ] T008 Sweep the yard\n", True),
    ],
)
def test_tasks_that_are_the_features_in_other_words_are_not_missed(repo, client, tasks, is_further_work):
    plan(repo, EPIC, top="sprints: [S1]")
    plan(repo, f"{EPIC}/sprints/S1", "id: S1-A, status: passing", "id: S1-B, status: passing, task_id: T007")
    repo.write(f"{EPIC}/tasks.md", tasks)
    assert ("DM-TASKS" in findings(client)) is is_further_work


def test_a_task_in_other_words_is_not_said_to_be_gone(repo, client):
    plan(repo, EPIC, "id: A, status: untested, task_id: T007")
    repo.write(f"{EPIC}/tasks.md", "- [ ] T007 Stack the shelves\n")
    assert "has no task with the words of" in client.call("update", id="A", status="passing")


def test_a_sprint_that_calls_itself_an_epic_is_a_sprint(repo, client, files):
    two_sprints(repo, second="metadata: {workflow_type: epic, parent_epic: 001-kiln}")
    client.call("plan", id="001-kiln/S2", items=[{"name": "Mend the door"}])
    assert "epic_level" not in files.yaml(f"{EPIC}/sprints/S2")["features"][1]

"""Plans that are paused, cancelled or waiting, and what a fresh agent is told of them."""

SPEC = {"kind": "spec", "items": [{"name": n, "acceptance": [f"The system shall {n}"]} for n in ("a", "b")]}


def test_orient_says_which_plans_are_on_hold_though_other_work_is_ready(bank):
    bank.plan("Search")
    bank.plan("Export", fields={"status": "paused"})
    orientation = bank.call("orient")
    assert "## Next\n- search/1" in orientation
    assert "## Plans on hold\n- export: it is paused; call update with id=export" in orientation


def test_orient_on_the_real_bank_names_the_plan_whose_dependency_is_gone(real):
    assert "- cost-multi-model: it depends on 2026-05-23_feature_reviewer-v2.md" in real.call("orient")
    real.call("update", id="cost-multi-model", fields={"depends_on": ""})
    assert "Plans on hold" not in real.call("orient")


def test_a_cancelled_plan_is_no_work_until_it_is_taken_up_again(bank):
    bank.plan("Search")
    bank.plan("Export", "Write")
    bank.finish("export/1")
    bank.call("lock", item="search/1")
    bank.call("update", id="search", status="cancelled")
    assert "all done" in bank.call("pick_next")
    assert "search" not in bank.call("orient").partition("## Next")[0]
    bank.call("update", id="search", status="in_progress")
    assert {"search/1", "search/2"} <= set(bank.items())


def test_a_plan_that_depends_on_a_cancelled_one_is_held(bank):
    bank.plan("Search")
    bank.plan("Export", fields={"depends_on": "search"})
    bank.call("update", id="search", status="cancelled")
    assert "depends on search, which is cancelled" in bank.call("pick_next")
    bank.call("update", id="export", fields={"depends_on": ""})
    assert bank.agent.pick()[0] == "export/1"


def test_a_slice_names_its_tasks_and_gives_them_back_when_cancelled(bank):
    bank.call("plan", title="Auth", **SPEC)
    assert "spec's ids: auth/1." in bank.call(
        "plan", title="First", fields={"linked_spec": "auth", "tasks": "1"}
    )
    bank.call("update", id="first", status="cancelled")
    assert bank.agent.pick()[0] == "auth/1"


def test_a_blocked_stage_can_be_unblocked_by_that_word(bank):
    bank.plan()
    bank.finish("search/1", outcome="blocked")
    bank.call("update", id="search/1", status="unblocked")
    assert bank.agent.pick()[0] == "search/1"

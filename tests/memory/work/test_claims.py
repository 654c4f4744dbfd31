"""Picking, handles and leases."""

import pytest

from support import Clock, locked

HOURS = 3600


def plan(agent, *items, **more):
    agent.call("plan", title="Shop", items=[{"name": i} if isinstance(i, str) else i for i in items], **more)


def drain(agent):
    order = []
    while taken := agent.pick():
        order.append(taken[0].rpartition("/")[2])
        agent.call("finish", item=taken[0], summary="Done", agent=taken[1])
    return order


def test_failing_first_then_priority_then_file_order_among_items_whose_dependencies_pass(repo, connect, form):
    agent = connect(repo)
    items = [
        {"name": "late", "priority": 9},
        {"name": "waits", "priority": 1, "depends_on": ["F001"]},
        {"name": "first of two", "priority": 5},
        {"name": "second of two", "priority": 5},
        {"name": "broken", "priority": 50},
    ]
    plan(agent, *items, layout=form)
    agent.call("update", id="F005", status="failing")
    assert drain(agent) == ["F005", "F003", "F004", "F001", "F002"]
    assert agent.call("pick_next").startswith("Nothing is ready: all done")


def test_peek_changes_nothing(repo, connect, form):
    agent = connect(repo)
    plan(agent, "a", "b", layout=form)
    before = repo.files()
    assert agent.call("pick_next", peek=True).startswith("2 ready")
    assert repo.files() == before
    assert agent.pick()[0].endswith("F001")


def test_one_name_gets_distinct_handles_and_a_handle_gets_its_own_item_back(repo, connect):
    agent = connect(repo)
    plan(agent, "a", "b", "c")
    first, second = agent.pick(agent="worker"), agent.pick(agent="worker")
    assert (first[0], second[0]) == ("shop/F001", "shop/F002")
    assert first[1] != second[1] and first[1].startswith("worker-")
    assert agent.pick(agent=first[1]) == first
    assert "already holds shop/F001" in agent.refused("lock", item="F003", agent=first[1])
    assert first[1] in agent.refused("finish", item="F001", summary="Done", agent="worker")


def test_the_handle_may_be_left_out_only_on_the_server_that_granted_it(repo, connect):
    granting, other = connect(repo), connect(repo)
    plan(granting, "a")
    _, handle = granting.pick()
    assert f"held by {handle}" in other.refused("finish", item="F001", summary="Done")
    assert f"held by {handle}" in other.refused("unlock", item="F001")
    assert f"held by {handle}" in other.refused("update", id="F001", status="passing")
    assert "is passing" in granting.call("finish", item="F001", summary="Done")


def test_a_grant_mentions_the_other_claims_in_the_worktree(repo, connect):
    agent = connect(repo)
    plan(agent, "a", "b")
    _, handle = agent.pick()
    assert f"shop/F001 by {handle}" in connect(repo).call("pick_next")


def test_a_lapsed_holder_cannot_finish_what_another_has_taken(repo, connect, form):
    clock = Clock()
    agent = connect(repo, clock=clock)
    plan(agent, "a", layout=form)
    item, old = agent.pick(agent="old")
    agent.call("record_tried", item=item, approach="Poll the queue", result="Too slow", agent=old)
    assert agent.pick() is None
    clock.skipped = 2 * HOURS + 5
    brief = agent.call("pick_next", agent="new")
    assert "Poll the queue" in brief and f"Taken over from {old}" in brief
    new = locked(brief)[1]
    assert f"now held by {new}" in agent.refused("finish", item=item, summary="Used a webhook", agent=old)
    assert new in agent.refused("finish", item=item, summary="With no handle")
    assert "Used a webhook" in agent.call("lock", item=item, agent=new)
    assert "is passing" in agent.call("finish", item=item, summary="Done", agent=new)
    assert "taken over" in agent.refused("finish", item=item, summary="Late again", agent=old)


def test_a_lapsed_holder_may_finish_if_nobody_took_the_item(repo, connect):
    clock = Clock()
    agent = connect(repo, clock=clock)
    plan(agent, "a")
    item, handle = agent.pick()
    clock.skipped = 9 * HOURS
    assert "lapsed" in agent.read("memory://claims")
    assert "is passing" in agent.call("finish", item=item, summary="Done", agent=handle)


@pytest.mark.parametrize(
    "call", [("orient", {}), ("remember", {"text": "A fact"}), ("lock", {"item": "F001"})]
)
def test_the_holders_calls_renew_the_lease(repo, connect, call):
    clock = Clock()
    agent = connect(repo, clock=clock)
    plan(agent, "a")
    _, handle = agent.pick()
    clock.skipped = 1.5 * HOURS
    agent.call(call[0], agent=handle, **call[1])
    clock.skipped = 3 * HOURS
    assert agent.pick() is None


def test_force_is_recorded_and_the_old_holder_is_out(repo, connect):
    agent = connect(repo)
    plan(agent, "a")
    _, old = agent.pick(agent="old")
    assert "Call pick_next for another item" in agent.refused("lock", item="F001", agent="new")
    assert locked(agent.call("lock", item="F001", agent="new", force=True))
    assert "Forced" in agent.read("memory://ledger")
    agent.refused("finish", item="F001", summary="Done", agent=old)


def test_a_hand_off_reaches_the_next_agent_and_the_status_returns(repo, connect, form):
    agent = connect(repo)
    plan(agent, "a", layout=form)
    agent.call("update", id="F001", status="failing")
    item, handle = agent.pick()
    agent.call("unlock", item=item, agent=handle, note="The parser is done; the writer is next")
    fresh = connect(repo)
    assert "[failing]" in fresh.call("pick_next", peek=True)
    assert "the writer is next" in fresh.call("orient")
    assert "the writer is next" in fresh.call("pick_next")


def test_another_tools_in_progress_is_respected_for_one_lease(repo, connect):
    clock = Clock()
    text = "version: '1.0'\nfeatures:\n  - id: F001\n    name: a\n    status: in_progress\n"
    repo.write("specs/001-shop/domain-memory.yaml", text)
    agent = connect(repo, clock=clock)
    assert "held by another tool" in agent.call("pick_next")
    clock.skipped = 3 * HOURS
    assert agent.pick()[0] == "001-shop/F001"


def test_a_caller_is_not_told_to_wait_for_its_own_claim(repo, connect):
    agent = connect(repo)
    plan(agent, "only")
    _, handle = agent.pick()
    for tool in ("pick_next", "orient"):
        reply = agent.call(tool)
        assert "1 held by others or by you, so finish your own" in reply and handle in reply


def test_nothing_ready_says_why(repo, connect):
    agent = connect(repo)
    assert "plan adds some" in agent.call("pick_next")
    plan(agent, "held", {"name": "waits", "depends_on": ["F001"]}, "stuck")
    _, handle = agent.pick()
    item, other = agent.pick()
    agent.call("finish", item=item, outcome="blocked", summary="Needs the vendor's key", agent=other)
    reply = agent.call("pick_next")
    assert reply.startswith("Nothing is ready")
    assert f"held by {handle}" in reply and "Needs the vendor's key" in reply and "F002 waits for" in reply
    assert "waits for shop/F001" in agent.refused("lock", item="F002")


def test_a_cycle_or_an_unknown_id_is_refused_and_changes_nothing(repo, connect, form):
    agent = connect(repo)
    plan(agent, "a", {"name": "b", "depends_on": ["F001"]}, layout=form)
    before = repo.files()
    cycle = agent.refused("update", id="F001", fields={"depends_on": "F002"})
    assert "cycle" in cycle and cycle.count("F001") == 2 and "F002" in cycle
    assert "F009" in agent.refused("update", id="F001", fields={"depends_on": "F009"})
    assert "F001" in agent.refused("lock", item="F01").partition("Nearest")[2]
    loop = [{"name": "x", "depends_on": ["F002"]}, {"name": "y", "depends_on": ["F001"]}]
    assert "cycle" in agent.refused("plan", title="Loop", items=loop)
    assert "nope" in agent.refused("pick_next", scope="nope")
    assert repo.files() == before


def test_a_cycle_made_by_hand_is_reported_and_the_rest_works(repo, connect):
    features = "".join(
        f"  - {{id: {id}, name: x, status: untested, dependencies: [{needs}]}}\n"
        for id, needs in (("F001", "F002"), ("F002", "F001"), ("F003", ""))
    )
    repo.write("specs/001-shop/domain-memory.yaml", f"version: '1.0'\nfeatures:\n{features}")
    agent = connect(repo)
    assert "001-shop/F001 -> 001-shop/F002 -> 001-shop/F001" in agent.call("orient")
    assert "DEPENDENCY-CYCLE" in agent.call("run_check")
    agent.call("update", id="F003", fields={"priority": "1"})
    assert agent.pick()[0] == "001-shop/F003"


def test_a_bare_id_must_be_unambiguous_and_scope_narrows_the_pick(repo, connect):
    agent = connect(repo)
    plan(agent, "a")
    agent.call("plan", title="Blog", items=[{"name": "b"}])
    assert "blog/F001, shop/F001" in agent.refused("lock", item="F001")
    assert agent.pick(scope="shop")[0] == "shop/F001"


@pytest.mark.parametrize(
    ("again", "alike"),
    [
        ("hourly sampling of the curve", True),
        ("Sample the curve once an hour", True),
        ("Solve for the zero of the derivative", False),
        ("Draw the curve with SVG paths", False),
    ],
)
def test_a_reworded_repeat_is_told_what_happened_last_time(repo, connect, form, again, alike):
    agent = connect(repo)
    plan(agent, "a", layout=form)
    agent.call(
        "record_tried", item="F001", approach="Sampled the curve every hour", result="Off by 25 minutes"
    )
    before = repo.files()
    assert ("Off by 25 minutes" in agent.call("record_tried", item="F001", approach=again)) is alike
    assert repo.files() == before
    assert (
        "Off by 25 minutes" in agent.call("record_tried", item="F001", approach=again, result="No")
    ) is alike


@pytest.mark.parametrize(
    ("first", "second", "said"),
    [
        ("Increase the timeout", "Raising timeout", "and failed"),
        ("Increase the timeout", "Raising the timeouts", "Something like it"),
        ("Increase the timeout", "Bump timeout to 60s", "Something like it"),
        ("Wrap the write in a mutex", "Guard the write with a lock", "Something like it"),
        ("Add an index on users.email", "Add an index on orders.email", "Something like it"),
        ("Increase the connection pool size", "Decrease the connection pool size", "Something like it"),
    ],
)
def test_the_same_approach_is_told_from_one_that_is_only_like_it(repo, connect, first, second, said):
    agent = connect(repo)
    plan(agent, "a", "b")
    agent.call("record_tried", item="F001", approach=first, result="No")
    assert said in agent.call("record_tried", item="F001", approach=second)
    assert f"shop/F001: {first}" in agent.call("record_tried", item="F002", approach=first)


def test_a_displaced_holders_note_is_kept(repo, connect):
    agent = connect(repo)
    plan(agent, "a")
    item, old = agent.pick()
    _, new = locked(agent.call("lock", item=item, agent="new", force=True))
    assert "no longer holds it" in agent.refused("unlock", item=item, agent=old, note="Mind the cache")
    assert "Mind the cache" in agent.call("lock", item=item, agent=new)


def test_a_note_left_with_update_reaches_the_brief_and_a_block_keeps_its_reason(repo, connect, form):
    agent = connect(repo)
    plan(agent, "a", layout=form)
    agent.call("finish", item=agent.pick()[0], outcome="blocked", summary="Which hash?")
    agent.call("remember", text="The docs are in the wiki", item="F001")
    assert "Which hash?" in agent.call("pick_next")
    agent.call("update", id="F001", status="untested", note="The user says Argon2")
    assert "The user says Argon2" in agent.call("pick_next")

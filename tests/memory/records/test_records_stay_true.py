"""Ways in which memory tools are known to lose, bloat or leak what they were told."""

import os
import re

import pytest

KINDS = ["fact", "note", "decision"]


def remember(agent, text, **more):
    return re.search(r"Remembered \w+ (\S+?)\.?$", agent.call("remember", text=text, **more), re.M)[1]


@pytest.mark.parametrize("kind", KINDS)
def test_adding_never_replaces_even_under_the_same_title(repo, connect, kind):
    agent = connect(repo)
    texts = {"Ovens lie.": "Heat", "Dough rises.": "heat", "Salt slows yeast.": "Heat"}
    ids = {remember(agent, text, title=title, kind=kind): text for text, title in texts.items()}
    assert len(ids) == len({path.lower() for path in repo.files()}) == 3
    assert all(text in agent.call("recall", id=id) for id, text in ids.items())


@pytest.mark.parametrize("kind", KINDS)
def test_an_exact_repeat_gives_the_first_id_and_a_near_one_is_pointed_out(repo, connect, kind):
    agent, text = connect(repo), "The deck oven runs twenty degrees hotter than its dial shows."
    first = remember(agent, text, kind=kind)
    assert first in agent.call("remember", text=text, kind=kind) and len(repo.files()) == 1
    assert first in agent.call("remember", text=text.replace("twenty", "thirty"), kind=kind)
    assert len(repo.files()) == 2


@pytest.mark.parametrize("kind", KINDS)
def test_a_record_is_marked_once_its_files_change_or_go(repo, connect, kind):
    repo.write("oven.py", "HEAT = 220\n")
    agent = connect(repo)
    id = remember(agent, "The heat is a constant.", files=["oven.py"], kind=kind)
    assert not re.search("changed|gone", agent.call("recall", id=id))
    repo.write("oven.py", "heat = input()\n")
    assert "changed" in agent.call("recall", id=id)
    (repo.path / "oven.py").unlink()
    assert "gone" in agent.call("recall", id=id)


def test_a_rename_over_an_open_file_is_tried_again(repo, connect, monkeypatch):
    replace, refusals = os.replace, [PermissionError(13, "The file is in use")] * 2

    def busy(source, target):
        if str(target).endswith(".md") and refusals:
            raise refusals.pop()
        replace(source, target)

    monkeypatch.setattr(os, "replace", busy)
    remember(connect(repo), "Bake with gas.", kind="decision", title="AUX: <gas>?")
    assert not refusals and list(repo.files()) == ["docs/adr/ADR-001-aux-gas.md"]


def test_any_script_is_found_and_any_query_is_valid(repo, connect):
    agent = connect(repo)
    found_by = {
        "烤箱需要预热二十分钟。": "预热",
        "Тесто поднимается два часа.": "тесто",
        "parse_recipe fails on an empty file.": "Why does parse_recipe() fail for me, and when?",
    }
    ids = {remember(agent, text): query for text, query in found_by.items()}
    assert all(id in agent.call("recall", query=query) for id, query in ids.items())
    assert not any(
        agent.attempt("recall", query=query)[0] for query in ('"', "a AND (", "-*", "x:y NEAR/", "^")
    )


@pytest.mark.parametrize("kind", KINDS)
def test_tokens_are_refused_unechoed_and_prose_passes(repo, connect, kind):
    agent, token = connect(repo), "ghp_" + "a1" * 18
    assert token not in agent.refused("remember", text=f"Use {token}.", kind=kind) and repo.files() == {}
    assert remember(agent, f"The password is in $DB_PASSWORD since {'3f' * 20}.", kind=kind)


@pytest.mark.parametrize("kind", KINDS)
def test_a_private_span_is_in_no_reply_or_file_name(repo, connect, kind):
    agent = connect(repo)
    id = remember(agent, "Ask <private>zebra</private> about ovens.", title="On <private>zebra", kind=kind)
    replies = (
        agent.call("recall", id=id),
        agent.call("recall", query="ovens"),
        agent.call("orient", task="ovens"),
    )
    assert all("ovens" in reply for reply in replies)
    assert "zebra" not in "".join(
        [*replies, *repo.files(), agent.call("maintain", action="forget", target=id)]
    )


@pytest.mark.parametrize("layout", ["default", "domain"])
def test_an_approach_that_has_since_worked_is_no_longer_barred(repo, connect, layout):
    agent = connect(repo)
    agent.call("plan", title="Site", layout=layout, items=[{"name": "Pages"}, {"name": "Feeds"}])
    agent.call("record_tried", item="F001", approach="Enable gzip", result="No such module")
    agent.call("record_tried", item="F001", approach="Enabling gzip", result="Still none")
    agent.call("record_tried", item="F001", approach="Do not enable gzip", result="Too large")
    agent.call("record_tried", item="F002", approach="Enable gzip", result="Readers choke")
    reply = agent.call(
        "record_tried", item="F001", approach="Enable gzip", result="Built in", outcome="worked"
    )
    assert re.search(r"No longer a dead end here: \S+, \S+\.", reply)
    overview, brief = agent.call("orient"), agent.call("lock", item="F001")
    assert not any(said in overview + brief for said in ("No such module", "Still none"))
    assert "Too large" in brief and "Built in" in brief and "Readers choke" in overview


def test_an_attempt_is_retired_by_the_id_in_its_row(repo, connect):
    agent = connect(repo)
    agent.call("record_tried", approach="Enable gzip", result="No such module")
    agent.call(
        "update", id=re.search(r"No such module .*; id (\w+)\)", agent.call("orient"))[1], status="retired"
    )
    assert "No such module" not in agent.call("orient")


def test_retiring_another_branchs_attempt_says_that_it_stays_there(repo, connect):
    agent = connect(repo)
    repo.git("switch", "-qc", "side")
    id = re.search(r"id (\w+)", agent.call("record_tried", approach="Enable gzip", result="No such module"))[
        1
    ]
    repo.commit()
    repo.git("switch", "-q", "main")
    assert "branch side, where it stays as it was" in agent.call("update", id=id, status="retired")


def test_a_success_lifts_the_bar_in_other_worktrees_and_after_a_move(repo, connect):
    agent = connect(repo)
    agent.call("plan", title="Site", items=[{"name": "Pages"}])
    agent.call("plan", title="Later", items=[{"name": "Feeds"}])
    repo.commit()
    there = {"root": str(repo.worktree("side").path), "approach": "Enable gzip"}
    agent.call("record_tried", item="site/F001", result="No such module", **there)
    assert "No such module" in agent.call("orient")
    agent.call("update", id="site/F001", fields={"plan": "later"}, root=there["root"])
    agent.call("record_tried", item="later/F002", result="Built in", outcome="worked", **there)
    assert "No such module" not in agent.call("orient") + agent.call("orient", root=there["root"])

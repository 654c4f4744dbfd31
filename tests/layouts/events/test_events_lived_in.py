"""Event logs that other tools and people also write to."""

import json
import re

import pytest

from clones import install

DIGEST, SCHEMA = "memory_update.md", "memory/schema/memory-event.schema.json"
UUID = r"[0-9a-f]{8}-[0-9a-f-]{27}"
NOTE = "\n## Learnings\n- The left oven runs hot.\n"


@pytest.fixture
def agent(repo, connect):
    agent = connect(repo)
    agent.call("maintain", action="init", layout="events", apply=True)
    agent.call("remember", text="Dough rises overnight.")
    repo.commit()
    return agent


def event_path(repo):
    [path] = [path for path in repo.files() if re.search(UUID, path)]
    return path


def findings(repo, *options):
    if options:
        repo.git("add", "-A")
    reports = json.loads(repo.cli("check", "--format", "json", *options).stdout)["data"]["reports"]
    return reports["events"]["findings"]


def test_only_a_rebuild_deletes_what_was_typed_into_the_digest(repo, agent):
    typed = repo.read(DIGEST) + NOTE
    repo.write(DIGEST, typed)
    assert "was left as it is" in agent.call("remember", text="Salt slows yeast.")
    agent.call("record_tried", approach="Bake it cold", result="Raw")
    agent.call("maintain", action="init", layout="events", apply=True)
    assert repo.read(DIGEST) == typed
    [finding] = findings(repo)
    assert typed.split("\n")[finding["line"] - 1] == "## Learnings"
    assert "2 of its lines" in finding["message"] and "remember" in finding["mend"]
    assert "loses 2 line(s)" in agent.call("maintain", action="rebuild", apply=True)
    assert findings(repo) == []


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_forgetting_cuts_one_section_out_of_a_digest_with_typed_lines(repo, agent, line_end):
    repo.write(DIGEST, (repo.read(DIGEST) + NOTE).replace("\n", line_end).encode())
    agent.call("maintain", action="forget", target=re.search(UUID, event_path(repo))[0], apply=True)
    assert "Dough" not in repo.read(DIGEST) and "left oven" in repo.read(DIGEST)


def test_forgetting_says_when_an_edited_section_stays(repo, agent):
    repo.write(DIGEST, repo.read(DIGEST).replace("\nDough rises", "\nRye dough rises"))
    id = re.search(UUID, event_path(repo))[0]
    assert "still holds it, in a section" in agent.call("maintain", action="forget", target=id, apply=True)


def test_a_digest_that_only_lags_or_has_other_line_ends_is_refreshed(repo, agent):
    repo.cli("events", "add", "--agent", "ci", "--topic", "Ovens", "--message", "Preheat.")
    repo.write(DIGEST, repo.read(DIGEST).replace("\n", "\r\n").encode())
    assert "left as it is" not in agent.call("remember", text="Salt slows yeast.")
    assert findings(repo) == []


def test_the_merge_driver_keeps_typed_lines(repo, agent, connect):
    install(repo)
    repo.commit()
    side = repo.worktree("side")
    connect(side).call("remember", text="Salt slows yeast.")
    side.write(DIGEST, side.read(DIGEST) + NOTE)
    side.commit()
    agent.call("remember", text="Steam makes a crust.")
    repo.commit()
    repo.git("merge", "side")
    assert all(text in repo.read(DIGEST) for text in ("left oven", "Salt slows", "Steam makes"))


def test_a_broken_event_is_one_finding_and_keeps_its_place_in_the_digest(repo, agent):
    path = event_path(repo)
    repo.write(path, repo.read(path).replace('"agent":', '"author":'))
    assert [finding["rule"] for finding in findings(repo)] == ["EVENT-SCHEMA"]
    reply = agent.call("remember", text="Salt slows yeast.")
    assert path in reply and "call again" not in reply
    assert "Dough rises" in repo.read(DIGEST)


def test_changing_the_home_adds_no_error_and_forgets_no_settlement(repo, connect):
    agent = connect(repo)
    id = re.search(UUID, agent.call("remember", text="Try the real oven.", kind="deferral"))[0]
    agent.call("update", id=id, status="done")
    repo.cli("events", "build")
    assert "2 event(s) stay in" in agent.call("maintain", action="init", layout="events", apply=True)
    assert findings(repo) == []
    assert "superseded" in agent.refused("update", id=id, status="open")


def test_the_advice_on_a_wrong_project_can_be_committed(repo, agent):
    path = event_path(repo)
    repo.write(path, repo.read(path).replace('"TORCH"', '"bakery"'))
    assert "EVENT-FROZEN" in [finding["rule"] for finding in findings(repo, "--staged")]
    repo.write(SCHEMA, repo.read(SCHEMA).replace('"TORCH"', '"bakery"'))
    assert findings(repo, "--staged") == []


def test_the_advice_on_a_duplicate_can_be_committed(repo, agent):
    event = json.loads(repo.read(event_path(repo))) | {"created_at": "2020-01-02T03:04:05Z"}
    copy = f"memory/events/2020/01/02/20200102T030405Z_{event['id']}.json"
    repo.write(copy, json.dumps(event))
    repo.commit()
    (repo.path / copy).unlink()
    assert findings(repo, "--staged") == []


def test_a_moved_event_is_not_called_deleted(repo, agent):
    repo.git("mv", event_path(repo), "memory/events/moved.json")
    assert [finding["rule"] for finding in findings(repo, "--staged")] == ["EVENT-PATH"]


def test_orients_warnings_name_one_cause_once_and_counts_the_other_files(repo, agent):
    for number in range(4):
        repo.write(f"memory/events/2026/01/01/{number}.json", "{")
    health = agent.call("orient").rpartition("\n## ")[2]
    assert health.count("memory/events/2026/01/01/") == 1 and "3 more finding(s)" in health


def test_removing_takes_out_the_mark_of_the_former_events_folder(repo, connect):
    repo.cli("init")
    connect(repo).call("maintain", action="init", layout="events", apply=True)
    repo.cli("init")
    assert repo.read(".gitattributes").count("linguist-generated") == 2
    repo.cli("init", "--remove")
    assert ".gitattributes" not in repo.files()

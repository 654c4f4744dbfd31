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

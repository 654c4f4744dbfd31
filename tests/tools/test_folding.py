"""Repeated errors share a row in the text of a check, and nowhere else."""

import json

import pytest


@pytest.fixture
def broken(repo):
    repo.write("memory/schema/memory-event.schema.json", '{"type": "object"}')
    for number in range(12):
        repo.write(f"memory/events/list{number:02}.json", "[]")
    repo.write("memory/events/other.json", b"\xff")
    return repo


def test_errors_of_one_cause_fold_and_another_cause_keeps_its_row(broken, connect):
    for reply in (connect(broken).attempt("run_check")[1], broken.cli("check").stdout):
        assert "failed: 13 errors." in reply and "EVENT-SCHEMA, error (13)" in reply
        assert reply.count("not a JSON object") == 1
        assert "11 more like it, in list01.json, list02.json, list03.json and 8 more" in reply
        assert "other.json:1: it is not UTF-8" in reply


def test_all_and_json_list_every_error(broken):
    assert broken.cli("check", "--all").stdout.count("not a JSON object") == 12
    done = broken.cli("check", "--format", "json")
    assert done.returncode == 1
    assert len(json.loads(done.stdout)["data"]["reports"]["events"]["findings"]) == 13


def test_errors_of_many_causes_are_cut_with_their_number(broken, connect):
    for key in "abcdefgh":
        broken.write(f"memory/events/{key}.json", json.dumps({key: 1}))
    reply = connect(broken).attempt("run_check")[1]
    assert "failed: 21 errors." in reply and "… 15 more: `bearings check --all`" in reply

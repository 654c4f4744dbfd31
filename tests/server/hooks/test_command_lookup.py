"""The lookup of a hook command that no server helps, and when it has to load the layouts."""

import json
import os
import re
import subprocess
import sys
from contextlib import closing

import pytest
from bearings.server.hooks.sources import CommandSource
from bearings.storage.errors import Refusal

from support import BEARINGS, remembered


@pytest.fixture
def agent(repo, connect):
    repo.write("notes.txt", "one\n")
    agent = connect(repo)
    remembered(agent, text="Keep it ASCII", files=["notes.txt"])
    repo.commit()
    return agent


def run_hook(repo):
    """In a new conversation. Its standard error lists the modules that it imported."""
    command = [sys.executable, "-X", "importtime", *BEARINGS[1:], "hook-event", "gemini", "AfterTool"]
    event = {"tool_name": "read_file", "tool_input": {"file_path": "notes.txt"}}
    given = json.dumps({**event, "session_id": os.urandom(4).hex()})
    return subprocess.run(command, cwd=repo.path, input=given, capture_output=True, encoding="utf-8")


def after_reading(repo):
    """What a command says, and whether it imported what reads the memory."""
    done = run_hook(repo)
    return done.stdout, bool(re.search(r"\| +(click|bearings\.layouts|yaml|mcp)", done.stderr))


def lookups(repo):
    return list((repo.path / ".git/bearings/cache").glob("*-hooks-*.sqlite"))


def test_a_command_loads_no_layout_while_the_memory_is_unchanged(repo, agent):
    assert after_reading(repo)[1]
    said, has_loaded = after_reading(repo)
    assert "ASCII" in said and not has_loaded


def test_after_an_edit_a_command_loads_no_parser_that_the_project_does_not_need(repo, agent):
    run_hook(repo)
    [fact] = (repo.path / ".memory-bank/facts").glob("*.md")
    fact.write_text(fact.read_text(encoding="utf-8").replace("ASCII", "UTF-8"), encoding="utf-8")
    done = run_hook(repo)
    assert "UTF-8" in done.stdout and "bearings.layouts.facts.read" in done.stderr
    assert not re.findall(r"\| +(yaml|bearings\.layouts\.(?:adr|rules|context_bank)\.read)", done.stderr)


def test_a_damaged_lookup_is_made_anew(repo, agent):
    after_reading(repo)
    [lookup] = lookups(repo)
    lookup.write_bytes(b"not a database" * 500)
    remembered(agent, text="Lines end in LF", files=["notes.txt"])
    assert run_hook(repo).returncode == 0
    assert "LF" in after_reading(repo)[0]


def test_a_forgotten_record_is_left_in_no_lookup(repo, agent):
    after_reading(repo)
    id = remembered(agent, text="The zanzibar host is down", files=["notes.txt"])
    agent.call("maintain", action="forget", target=id, apply=True)
    held = [file for file in (repo.path / ".git/bearings/cache").rglob("*") if file.is_file()]
    assert not any(b"zanzibar" in file.read_bytes() for file in held)
    assert "zanzibar" not in after_reading(repo)[0]


def test_the_first_personal_record_enters_no_lookup_that_was_open_by_then(repo, agent, monkeypatch):
    after_reading(repo)
    reading = CommandSource.reading

    def after_a_personal_write(source, location):
        repo.cli("remember", "I like quokka headings", "--personal", "--files", "notes.txt")
        return reading(source, location)

    remembered(agent, text="Lines end in LF", files=["notes.txt"])
    monkeypatch.setattr(CommandSource, "reading", after_a_personal_write)
    with (
        closing(CommandSource(str(repo.path), "")) as source,
        pytest.raises(Refusal),
        source.lookup(source.home),
    ):
        pass
    held = [file for file in (repo.path / ".git/bearings").rglob("*") if file.is_file()]
    assert not any(b"quokka" in file.read_bytes() for file in held)
    assert "quokka" in after_reading(repo)[0]

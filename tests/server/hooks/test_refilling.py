"""When a hook command has to load the layouts, and when a server spares it that."""

import json
import os
import re
import subprocess
import sys
import time

import pytest
from bearings.server.hooks.refilling import Refiller
from bearings.server.hooks.sources import CommandSource

from support import BEARINGS, remembered, wait_for_refills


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


def test_a_command_loads_no_layout_after_a_servers_write(repo, agent):
    after_reading(repo)
    remembered(agent, text="Lines end in LF", files=["notes.txt"])
    wait_for_refills()
    said, has_loaded = after_reading(repo)
    assert "ASCII" in said and "LF" in said and not has_loaded


def test_a_command_still_sees_an_edit_that_follows_a_servers_write(repo, agent):
    after_reading(repo)
    remembered(agent, text="Lines end in LF", files=["notes.txt"])
    wait_for_refills()
    [fact] = (repo.path / ".memory-bank/facts").glob("lines-*.md")
    fact.write_text(fact.read_text(encoding="utf-8").replace("in LF", "in CRLF"), encoding="utf-8")
    assert "CRLF" in after_reading(repo)[0]


def test_a_server_fills_nothing_where_no_command_has_asked_lately(repo, agent):
    remembered(agent, text="Tabs are eight wide", files=["notes.txt"])
    wait_for_refills()
    assert not lookups(repo)
    after_reading(repo)
    [asked] = (repo.path / ".git/bearings/cache").glob("*-hooks-asked")
    os.utime(asked, (time.time() - 3600,) * 2)
    remembered(agent, text="Lines end in LF", files=["notes.txt"])
    wait_for_refills()
    assert lookups(repo) and after_reading(repo)[1]


def test_a_damaged_lookup_costs_the_write_nothing(repo, agent, caplog):
    after_reading(repo)
    [lookup] = lookups(repo)
    lookup.write_bytes(b"not a database" * 500)
    remembered(agent, text="Lines end in LF", files=["notes.txt"])
    wait_for_refills()
    assert "LF" in after_reading(repo)[0] and not caplog.records


def test_a_forgotten_record_is_left_in_no_lookup(repo, agent):
    after_reading(repo)
    id = remembered(agent, text="The zanzibar host is down", files=["notes.txt"])
    agent.call("maintain", action="forget", target=id, apply=True)
    wait_for_refills()
    held = [file for file in (repo.path / ".git/bearings/cache").rglob("*") if file.is_file()]
    assert not any(b"zanzibar" in file.read_bytes() for file in held)
    assert "zanzibar" not in after_reading(repo)[0]


def test_the_first_personal_record_enters_no_lookup_that_was_open_by_then(repo, agent, monkeypatch):
    after_reading(repo)
    reading = CommandSource.reading

    def after_a_personal_write(source, location):
        repo.cli("remember", "I like quokka headings", "--personal", "--files", "notes.txt")
        return reading(source, location)

    with monkeypatch.context() as patch:
        patch.setattr(CommandSource, "reading", after_a_personal_write)
        remembered(agent, text="Lines end in LF", files=["notes.txt"])
        wait_for_refills()
    held = [file for file in (repo.path / ".git/bearings").rglob("*") if file.is_file()]
    assert not any(b"quokka" in file.read_bytes() for file in held)
    assert "quokka" in after_reading(repo)[0]


def test_no_filling_begins_during_a_call_or_with_a_shared_store(repo, agent, monkeypatch):
    after_reading(repo)
    filled, location = [], agent.session.locate()
    monkeypatch.setattr(CommandSource, "refill", lambda source, location: filled.append(location))
    refiller = Refiller(agent.session)
    with refiller.call(location):
        with refiller.call(location):
            pass
        wait_for_refills()
        assert filled == []
    wait_for_refills()
    assert filled == [location]
    monkeypatch.setenv("BEARINGS_STORE", "postgresql://")
    with refiller.call(location):
        pass
    wait_for_refills()
    assert filled == [location]

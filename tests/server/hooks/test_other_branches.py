"""What git or a hand edit does to another branch shows at the next hook, with no call in between."""

import json
import os

import pytest

from support import remembered


@pytest.fixture
def other(repo):
    repo.write("notes.txt", "one\n")
    repo.commit()
    return repo.worktree("side")


@pytest.fixture(params=[True, False], ids=["tool", "command"])
def read(request, repo, other, connect):
    """Reads the file in a new conversation."""
    agent = connect(repo)

    def said():
        event = {"hook_event_name": "PostToolUse", "session_id": os.urandom(4).hex(), "tool_name": "Read"}
        given = {"file_path": str(repo.path / "notes.txt")}
        if request.param:
            return agent.call("hook", **event, tool_input=json.dumps(given))
        text = json.dumps({**event, "tool_input": given})
        return repo.cli("hook-event", "claude-code", "PostToolUse", input=text).stdout

    return said


def test_a_fact_goes_with_its_worktree(repo, other, connect, read):
    remembered(connect(other), text="Keep it ASCII", files=["notes.txt"])
    assert "ASCII" in read() and "ASCII" in read()
    repo.git("worktree", "remove", "--force", other.path)
    assert "ASCII" not in read()


def test_a_fact_goes_with_its_file(other, connect, read):
    remembered(connect(other), text="Keep it ASCII", files=["notes.txt"])
    assert "ASCII" in read() and "ASCII" in read()
    [fact] = (other.path / ".memory-bank/facts").glob("*.md")
    fact.unlink()
    assert "ASCII" not in read()


def test_a_dead_end_outlives_its_branch_and_says_so(repo, other, connect, read):
    connect(other).call("record_tried", approach="Save as UTF-16", result="No diff", files=["notes.txt"])
    other.commit()
    repo.git("worktree", "remove", other.path)
    assert "unmerged" in read() and "unmerged" in read()
    repo.git("branch", "-D", "side")
    assert "from the discarded" in read()

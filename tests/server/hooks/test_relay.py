"""A hook command hands its event to a running server, and answers by itself whenever none takes it."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import closing
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Listener

import pytest
from bearings.memory.project.session import Session
from bearings.server.hooks import moments, relay
from bearings.server.hooks.listening import HookListener
from bearings.storage import root

from support import BEARINGS, wait_until, wait_until_relaying

READING = {"tool_name": "read_file", "tool_input": {"file_path": "notes.txt"}}


@pytest.fixture
def project(repo):
    repo.write("notes.txt", "one\n")
    assert repo.cli("remember", "Keep it ASCII", "--files", "notes.txt").returncode == 0
    repo.commit()
    return repo


@pytest.fixture
def server(project, servers):
    [server] = servers(project.path)
    wait_until_relaying(project)
    return server


def after_reading(repo, **env):
    """What a command says in a new conversation, and whether it worked that out by itself."""
    command = [sys.executable, "-X", "importtime", *BEARINGS[1:], "hook-event", "gemini", "AfterTool"]
    given = json.dumps({**READING, "session_id": os.urandom(4).hex()})
    options = {"cwd": repo.path, "env": os.environ | env, "encoding": "utf-8"}
    done = subprocess.run(command, input=given, capture_output=True, check=True, **options)
    return done.stdout, bool(re.search(r"\| +bearings\.(server\.hooks\.moments|layouts)", done.stderr))


def notes(repo):
    return relay.notes(root.named(repo.path))


def test_a_server_that_was_never_called_answers_after_any_change(project, server):
    def gives(word):
        said, by_itself = after_reading(project)
        return word in said and not by_itself

    assert gives("ASCII")
    [fact] = (project.path / ".memory-bank/facts").glob("*.md")
    project.git("switch", "--create", "side")
    fact.write_text(fact.read_text(encoding="utf-8").replace("ASCII", "UTF-8"), encoding="utf-8")
    assert gives("UTF-8")
    project.commit()
    project.git("switch", "-")
    assert gives("ASCII")
    server.call("remember", text="Lines end in LF", files=["notes.txt"])
    assert gives("in LF")


def test_the_first_event_is_answered_while_the_server_reads_the_project(project, servers):
    servers(project.path)
    said, by_itself = after_reading(project)
    assert "ASCII" in said and by_itself
    wait_until(lambda: not after_reading(project)[1], 60)


def test_the_first_prompt_is_taken(project, servers):
    servers(project.path)
    asking = root.named(project.path), "BeforeAgent", {"prompt": "Is notes.txt ASCII?"}
    assert "Keep it ASCII" in relay.ask(*asking)


def test_a_server_that_is_late_leaves_the_event_to_the_command(project, monkeypatch):
    event = {"session_id": "one", "timestamp": "2026-03-31T10:00:00Z", "prompt": "Is notes.txt ASCII?"}
    may_go_on, has_ended, answer = threading.Event(), threading.Event(), moments.answer_and_finish

    def late(*arguments):
        try:
            return may_go_on.wait(60) and answer(*arguments)
        finally:
            has_ended.set()

    with closing(Session(str(project.path))) as session, closing(HookListener(session)) as listener:
        listener.offer(session.locate())
        with monkeypatch.context() as patch:
            patch.setattr(moments, "answer_and_finish", late)
            patch.setattr(relay, "_ANSWER_SECONDS", 0)
            assert relay.ask(session.locate(), "BeforeAgent", event) is None
            may_go_on.set()
            assert has_ended.wait(60)
        wait_until_relaying(project)
    assert "ASCII" in project.cli("hook-event", "gemini", "BeforeAgent", input=json.dumps(event)).stdout


def test_a_server_follows_the_state_folder_when_that_is_moved(project, server, tmp_path):
    [old] = notes(project)
    project.cli("doctor", env={"BEARINGS_STATE": str(tmp_path / "state")})
    server.call("orient")
    [note] = notes(project)
    assert note.is_relative_to(tmp_path / "state") and not old.exists()
    wait_until_relaying(project)


def test_a_server_takes_its_note_with_it_and_another_goes_on(project, servers):
    first, second = servers(project.path, project.path)
    wait_until(lambda: len(notes(project)) == 2)
    first.close()
    assert len(notes(project)) == 1
    wait_until_relaying(project)
    second.close()
    assert notes(project) == [] and "ASCII" in after_reading(project)[0]


@pytest.mark.parametrize("removed_by", ["command", "server"])
def test_the_note_of_a_killed_server_is_removed(project, server, servers, removed_by):
    [note] = notes(project)
    server.process.kill()
    server.close()
    assert note.exists()
    if removed_by == "server":
        servers(project.path)
    else:
        assert "ASCII" in after_reading(project)[0]
    wait_until(lambda: not note.exists())


@pytest.mark.skipif(os.name == "nt", reason="needs SIGSTOP")
def test_a_suspended_server_is_waited_for_only_once(project, server):
    os.kill(server.process.pid, signal.SIGSTOP)
    try:
        said, by_itself = after_reading(project)
        assert "ASCII" in said and by_itself and notes(project) == []
    finally:
        os.kill(server.process.pid, signal.SIGCONT)
    wait_until_relaying(project)


def test_a_busy_server_declines(project):
    with closing(Session(str(project.path))) as session, closing(HookListener(session)) as listener:
        listener.offer(session.locate())
        wait_until_relaying(project)
        with session.lock:
            said, by_itself = after_reading(project)
    assert "ASCII" in said and by_itself


def test_a_deleted_cache_gets_its_note_back_at_the_next_call(project, server):
    [note] = notes(project)
    note.unlink()
    server.call("orient")
    assert notes(project) == [note] and not after_reading(project)[1]


def test_a_server_does_not_answer_with_other_personal_records(project, server, tmp_path):
    server.call("remember", text="I like quokka headings", personal=True, files=["notes.txt"])
    assert "quokka" in after_reading(project)[0]
    said, by_itself = after_reading(project, XDG_DATA_HOME=str(tmp_path / "data"))
    assert "ASCII" in said and "quokka" not in said and by_itself


def test_another_clients_server_does_not_tell_an_agent_of_its_own_claim(project, server, connect):
    agent = connect(project)
    agent.call("plan", title="Notes", items=[{"name": "Sort them", "files": ["notes.txt"]}])
    agent.call("lock", item="F001", agent="birch")
    said, by_itself = after_reading(project)
    assert "ASCII" in said and "birch" not in said and not by_itself


def test_a_server_does_not_answer_for_a_copy_of_its_project(project, server, tmp_path):
    copy = type(project)(shutil.copytree(project.path, tmp_path / "copy"))
    shutil.rmtree(copy.path / ".memory-bank/facts")
    assert after_reading(copy)[1]


def test_an_unused_project_gets_no_note_until_it_has_a_memory(repo, servers):
    repo.commit()
    [server] = servers(repo.path)
    server.call("orient")
    assert not (repo.path / ".git/bearings").exists()
    server.call("remember", text="Keep it ASCII")
    assert len(notes(repo)) == 1


def test_only_the_key_in_the_note_opens_the_server(project, server):
    [note] = notes(project)
    assert os.name == "nt" or note.stat().st_mode & 0o077 == 0
    address = relay.address(note.name.rpartition("-")[2])
    with pytest.raises(AuthenticationError):
        Client(address, authkey=b"another key")
    with Client(address):  # One that says nothing holds up no other.
        assert not after_reading(project)[1]


def test_no_event_goes_to_a_listener_that_lacks_the_key(project):
    name, heard = os.urandom(12).hex(), []
    root.named(project.path).cache_file(relay.NOTE + name).write_bytes(b"the key")

    def listen():
        try:
            heard.append(listener.accept().recv_bytes())
        except (AuthenticationError, EOFError, OSError) as error:
            heard.append(error)

    with Listener(relay.address(name), authkey=b"another key") as listener:
        thread = threading.Thread(target=listen, daemon=True)
        thread.start()
        said, by_itself = after_reading(project)
        thread.join(60)
    assert "ASCII" in said and by_itself and isinstance(heard[0], AuthenticationError)

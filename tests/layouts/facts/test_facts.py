"""Facts are files that people read, edit, rename and merge."""

import hashlib
import json
import re

import pytest
from bearings.layouts.api.model import Kind
from bearings.layouts.api.requests import Entry
from bearings.memory.project.project import Project
from bearings.memory.project.session import Session
from bearings.storage.short_ids import short
from hypothesis import given
from hypothesis import strategies as st

from support import remembered

FOLDER = ".memory-bank/facts"


def only_fact(repo):
    (path,) = repo.path.glob(f"{FOLDER}/*.md")
    return path


def test_a_fact_is_a_small_file_named_by_its_words(repo, connect):
    agent = connect(repo)
    text = "Seed the database first:\n\n```sh\n# as any user\nmake seed\n```"
    reply = agent.call(
        "remember", text=text, when="tests fail: no rows", tags=["db"], fields={"source": "CI"}
    )
    id = re.match(r"Remembered fact (\w{7})\.", reply)[1]
    assert (
        reply.count(id) == agent.call("recall", query="seed").count(id) == agent.call("orient").count(id) == 1
    )
    file = only_fact(repo)
    assert file.name == f"seed-the-database-first-{id[:4]}.md"
    written = file.read_text(encoding="utf-8")
    assert written.startswith(f'---\nid: {id}\nwhen: "tests fail: no rows"\ntags: [db]\nsource: CI\n')
    assert written.endswith(f"---\n\n{text}\n")


def test_like_named_facts_and_different_amendments_merge_with_stock_git(repo, connect):
    agent = connect(repo)
    repo.write("pool.py", "POOL_SIZE = 20\n")
    shared = remembered(agent, text="POOL_SIZE is enough", files=["pool.py"])
    repo.commit()
    repo.git("switch", "-qc", "side")
    theirs = remembered(agent, text="The cache is slow\non Mondays")
    agent.call("update", id=shared, pin=True)
    repo.commit()
    repo.git("switch", "-q", "main")
    ours = remembered(agent, text="The cache is slow\non Fridays")
    repo.write("pool.py", "POOL_SIZE = 30\n")
    agent.call("update", id=shared, status="confirmed")
    repo.commit()
    repo.git("merge", "-q", "side", "-m", "Merge")
    assert "Mondays" in agent.call("recall", id=theirs)
    assert "Fridays" in agent.call("recall", id=ours)
    overview = agent.call("orient")
    assert "## Always\n- POOL_SIZE is enough" in overview
    assert "stale" not in overview


def test_a_fact_keeps_its_id_through_an_edit_a_rename_and_a_copy(repo, connect):
    agent = connect(repo)
    id = remembered(agent, text="Staging allows 20 connections")
    file = only_fact(repo)
    original = file.read_text(encoding="utf-8")
    repo.write(f"{FOLDER}/a-copy.md", original.replace("Staging allows 20", "Production allows 90"))
    assert "Staging allows 20" in agent.call("recall", id=id)
    assert "Production allows 90" in agent.call("recall", id="a-copy")
    (repo.path / FOLDER / "a-copy.md").unlink()
    file.unlink()
    edited = original.replace("20 conn", "25 conn").replace(
        "\nat:", "\n# Ask before raising it.\nowner: ops\nat:"
    )
    repo.write(f"{FOLDER}/db/limits.md", edited)
    assert "25 connections" in agent.call("recall", id=id)
    agent.call("update", id=id, pin=True)
    assert repo.read(f"{FOLDER}/db/limits.md") == edited.replace(f"{id}\n", f"{id}\npin: true\n")


def test_another_worktree_sees_a_fact_once_through_a_pin_a_rename_and_a_merge(repo, connect):
    repo.commit()
    side = repo.worktree("side")
    here, there = connect(repo), connect(side)
    id = remembered(there, text="Staging allows 20 connections")
    there.call("update", id=id, pin=True)
    assert "## Always\n- Staging allows 20" in here.call("orient")
    only_fact(side).rename(side.path / FOLDER / "limits.md")
    side.commit()
    assert "unmerged" in here.call("recall", query="staging")
    repo.git("merge", "-q", "side")
    merged = here.call("recall", query="staging")
    assert merged.count(id) == 1
    assert "unmerged" not in merged


def test_a_fact_that_is_an_event_can_be_pinned_and_confirmed_and_stays_as_it_is(repo, connect):
    repo.write("pool.py", "SIZE = 20\n")
    old_id, old_hash = "019d19eb-9a80-7000-8297-0ffa466e8ec8", hashlib.sha256(b"SIZE = 20\n").hexdigest()[:12]
    details = json.dumps({"kind": "fact", "cites": [["pool.py", old_hash]]})
    event = {
        "id": old_id,
        "created_at": "2026-03-23T09:00:00Z",
        "project": "p",
        "agent": "a",
        "topic": "Pool",
    }
    stored = json.dumps(event | {"content": f"SIZE is enough\n\n<!-- bearings {details} -->"})
    path = f".memory-bank/events/2026/03/23/20260323T090000Z_{old_id}.json"
    repo.write(path, stored)
    agent = connect(repo)
    assert "stale" not in agent.call("orient")
    repo.write("pool.py", "SIZE = 20\nOTHER = 1\n")
    assert "pool.py has changed" in agent.call("orient")
    agent.call("update", id=old_id, status="confirmed", pin=True)
    repo.write("pool.py", "SIZE = 20\nOTHER = 2\n")
    shown = f"## Always\n- Pool: SIZE is enough (fact, 2026-03-23; id {short(old_id)})"
    assert agent.call("orient").endswith(shown)
    assert repo.read(path) == stored


def test_a_person_may_write_one_with_little_or_no_front_matter(repo, connect):
    repo.write(f"{FOLDER}/deploys.md", "Deploys go out on Tuesdays.\n")
    repo.write(f"{FOLDER}/locale.md", "---\r\ncites: [locale/]\r\n---\r\nThese are generated.\r\n")
    repo.write(f"{FOLDER}/broken.md", "---\nwhen: a: b\n---\nLost for now.\n")
    agent = connect(repo)
    agent.call("update", id="deploys", pin=True)
    overview = agent.call("orient", files=["locale/de.po"])
    assert "## Always\n- Deploys go out on Tuesdays." in overview
    assert "These are generated" in overview
    assert f"{FOLDER}/broken.md:2: it is not valid YAML" in overview


def test_a_log_with_a_schema_file_keeps_getting_events(repo, connect):
    agent = connect(repo)
    agent.call("maintain", action="init", layout="events", apply=True)
    assert "Changed: memory/events/" in agent.call("remember", text="Ovens lie")
    assert not (repo.path / FOLDER).exists()


@pytest.mark.parametrize("arguments", [["--test-command", "true"], []])
def test_init_marks_events_as_generated_and_facts_not(repo, arguments):
    repo.write(".gitattributes", "*.png binary")
    for _ in range(2):
        assert repo.cli("init", *arguments).returncode == 0
    marked = repo.git(
        "check-attr", "linguist-generated", "--", ".memory-bank/events/1/a.json", f"{FOLDER}/a.md"
    )
    assert [line.split()[-1] for line in marked.splitlines()] == ["set", "unspecified"]
    repo.cli("init", "--remove")
    assert repo.read(".gitattributes") == "*.png binary"


def test_committed_text_holds_no_local_path(repo, connect, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    repo.commit()
    side = repo.worktree("side")
    agent = connect(repo)
    said = f"{repo.path}/src/a.py, file://{side.path}/b.py, {tmp_path}/.cache, /etc/hosts in {repo.path}:"
    agent.call("plan", title="Shop", goal=said, items=[{"name": "Basket", "description": said}])
    item, handle = agent.pick()
    id = remembered(agent, text=said, when=said, files=[f"{repo.path}/src/a.py"])
    agent.call("remember", kind="decision", text=said)
    agent.call("record_tried", approach=said, result=said)
    agent.call("finish", item=item, agent=handle, summary=said)
    stored = json.loads(repo.cli("recall", "--id", id, "--format", "json").stdout)["data"]["seen"]["record"]
    assert stored["text"] == "src/a.py, b.py, ~/.cache, /etc/hosts in .:"
    repo.git("add", "-A")
    assert repo.git("grep", "--cached", "-l", str(tmp_path), check=False) == ""


def test_any_text_reads_back_as_it_was_given(repo):
    pieces = [
        "---",
        "\n",
        "\r",
        " ",
        "# a",
        "id: x",
        "<<<<<<< a",
        "=======",
        "\\",
        "&#10;",
        "é",
        "\x1b",
        '"',
        "\t",
    ]
    texts = st.lists(st.sampled_from(pieces), min_size=1).map("".join)
    session = Session(str(repo.path), serving=False)
    project = Project(session, session.locate())

    @given(texts, texts)
    def check(text, other):
        with project.writing(dry=True) as transaction:
            id = transaction.remember(Entry(Kind.FACT, text, other, when=other, cites=((other, other),)))
            record = transaction.after().records.get(id)
        assert (record.text, record.title, record.when, record.cites) == (
            text,
            other,
            other,
            ((other, other),),
        )

    check()
    session.close()


def test_a_hand_written_pin_in_capitals_below_a_blank_line_holds_and_can_be_taken_off(repo, connect):
    repo.write(".memory-bank/facts/tides.md", "\n---\nPin: true\nWhen: sailing\n---\nMind the tides\n")
    agent = connect(repo)
    assert "## Always\n- Mind the tides" in agent.call("orient")
    agent.call("update", id="tides", pin=False)
    assert "## Always" not in agent.call("orient")
    assert repo.read(".memory-bank/facts/tides.md").endswith("---\nWhen: sailing\n---\nMind the tides\n")


@pytest.mark.parametrize("head", ["cites: a.py, src/b.py", "cites:\n  - /src/b.py", "files: [src/b.py]"])
def test_citations_are_read_as_people_write_them(repo, connect, head):
    repo.write("src/b.py", "LIMIT = 1\n")
    repo.write(f"{FOLDER}/limit.md", f"---\n{head}\n---\n\nAsk before raising it\n")
    assert "Ask before" in connect(repo).call("recall", file="src/b.py")


@pytest.mark.parametrize("head", ["cites:\n  - *.lock", "when: careful: renaming"])
def test_a_value_that_needs_quotes_is_told_so(repo, connect, head):
    repo.write(f"{FOLDER}/locks.md", f"---\n{head}\n---\n\nNever edit these\n")
    assert "in quotes" in connect(repo).call("orient")


@pytest.mark.parametrize(("word", "name"), [("retired", ""), ("Retired", ""), ("retired", "old.md")])
def test_an_unmerged_fact_that_is_retired_by_hand_shows_on_no_branch(repo, connect, word, name):
    agent = connect(repo)
    repo.git("switch", "-qc", "side")
    remembered(agent, text="The retired host masks its prompts")
    repo.commit()
    repo.git("switch", "-q", "main")
    assert "masks" in agent.call("recall", query="prompts")
    repo.git("switch", "-q", "side")
    fact = only_fact(repo)
    fact.write_text(fact.read_text(encoding="utf-8").replace("agent:", f"status: {word}\nagent:"), "utf-8")
    fact.rename(fact.with_name(name or fact.name))
    repo.commit()
    assert "masks" not in agent.call("recall", query="prompts")
    repo.git("switch", "-q", "main")
    assert "masks" not in agent.call("recall", query="prompts")

"""A hook command's lookup costs what changed, and holds just what one made from nothing would."""

import random
import sqlite3
import time
from contextlib import closing

import pytest
from bearings.layouts.facts import read
from bearings.memory.hooks import cards, stamp
from bearings.memory.hooks.lookup import SCHEMA, Lookup
from bearings.server.hooks.sources import CommandSource
from bearings.storage.trees.disk import group_of

from support import remembered
from sweeps import SWEEPING

FACTS = 150


def fact(id, text, **more):
    head = "".join(f"{key}: {value}\n" for key, value in more.items())
    return f"---\nid: {id}\ncites: [notes.txt]\n{head}---\n{text}\n"


def path_of(number):
    return f"{read.FOLDER}/{number}.md"


def rows(lookup):
    queries = ("* FROM cards", "* FROM places", "* FROM globs", "rowid, text FROM words")
    return [sorted(lookup.connection.execute(f"SELECT {query}")) for query in queries]


def of_a_command(repo):
    with closing(CommandSource(str(repo.path), "")) as source, source.lookup(source.home) as lookup:
        return rows(lookup)


def from_nothing(repo):
    with closing(CommandSource(str(repo.path), "")) as source, closing(sqlite3.connect(":memory:")) as empty:
        empty.executescript(SCHEMA)
        with source.reading(source.home) as view:
            cards.fill(Lookup(empty), view, {})
        return rows(Lookup(empty))


def settle():
    """A file has to be 50 ms old for its signature to be trusted."""
    time.sleep(0.06)


@pytest.fixture
def agent(repo, connect):
    repo.write("notes.txt", "one\n")
    for number in range(FACTS):
        repo.write(path_of(number), fact(f"f{number:06}", f"Fact {number}"))
    agent = connect(repo)
    remembered(agent, text="The first write makes the state folder")
    repo.commit()
    settle()
    of_a_command(repo)
    return agent


@pytest.fixture
def loaded(monkeypatch):
    """The groups of facts whose records were loaded."""
    groups = set()

    def note(key, results, real=read._to_part):
        groups.add(int(key.partition("#")[2]))
        return real(key, results)

    note.__module__, note.__qualname__ = read._to_part.__module__, read._to_part.__qualname__
    monkeypatch.setattr(read, "_to_part", note)
    return groups


def test_only_the_groups_that_a_change_bears_on_are_loaded(repo, agent, loaded):
    repo.write(path_of("new"), fact("fnew000", "Said anew", supersedes="f000007"))
    held = str(of_a_command(repo))
    assert "Said anew" in held and 'Fact 7"' not in held and 'Fact 8"' in held
    assert loaded == {group_of(path_of("new")), group_of(path_of(7))}


def test_a_fact_that_was_deleted_by_hand_loads_no_other_group(repo, agent, loaded):
    before = set(repo.files())
    remembered(agent, text="Soon to be deleted by hand", files=["notes.txt"])
    [path] = set(repo.files()) - before
    (repo.path / path).unlink()
    loaded.clear()
    assert "Soon" not in str(of_a_command(repo))
    assert loaded <= {group_of(path)}


def test_a_group_that_changes_between_its_summary_and_its_loading(repo, agent, monkeypatch):
    def change_afterwards(watched, real=stamp.of_files):
        found = real(watched)
        monkeypatch.setattr(stamp, "of_files", real)
        (repo.path / path_of(7)).unlink()
        with closing(CommandSource(str(repo.path), "")) as other, other.reading(other.home) as view:
            assert view.records.get("f000007") is None
            view.tree.cache.save(0)
        return found

    repo.write(path_of("new"), fact("fnew000", "Said anew", supersedes="f000007"))
    monkeypatch.setattr(stamp, "of_files", change_afterwards)
    assert of_a_command(repo) == from_nothing(repo)


@pytest.mark.parametrize("seed", range(20 if SWEEPING else 1))
def test_any_run_of_changes_leaves_what_a_new_lookup_would_hold(repo, agent, connect, seed):
    chance, neighbour = random.Random(seed), connect(repo.worktree("side"))

    def some_id():
        return f"f{chance.randrange(8):06}"

    def some_file():
        return chance.choice(sorted((repo.path / read.FOLDER).glob("?.md")))

    def write(text):
        repo.write(path_of(chance.choice("01234567abc")), text)

    def words():
        return " ".join(f"w{chance.randrange(10**6)}" for _ in range(5))

    changes = [
        lambda: write(fact(some_id(), words())),
        lambda: write(fact(f"g{chance.randrange(10**6)}", words(), supersedes=some_id())),
        lambda: write(fact(some_id(), words(), status="retired")),
        lambda: write("---\nid: [broken\n---\n"),
        lambda: some_file().unlink(),
        lambda: some_file().replace(repo.path / path_of(chance.choice("xyz"))),
        lambda: agent.attempt("remember", text=words(), files=["notes.txt"]),
        lambda: agent.call("record_tried", approach=words(), result="It failed", files=["notes.txt"]),
        lambda: neighbour.attempt("remember", text=words(), files=["notes.txt"], supersedes=some_id()),
        lambda: repo.git("checkout", "--quiet", "HEAD", "--", read.FOLDER),
    ]
    for change in chance.sample(changes * 2, len(changes) * 2):
        change()
        if chance.random() < 0.7:
            settle()
        assert of_a_command(repo) == from_nothing(repo)

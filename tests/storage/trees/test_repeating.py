import os
from itertools import product

import pytest
from bearings.storage import limits
from bearings.storage.trees.draft import Draft
from bearings.storage.trees.repeating import repeated


def words(path, text):
    return text.split()


def listed(name, results):
    return results


QUESTIONS = {
    "raw": lambda tree: tree.raw("docs/deep/a.md"),
    "size": lambda tree: tree.size("docs/deep/a.md"),
    "is_file": lambda tree: tree.is_file("docs/deep/a.md"),
    "is_dir": lambda tree: tree.is_dir("docs/deep"),
    "walk": lambda tree: [*tree.walk("docs")],
    "parsed": lambda tree: tree.parsed_or_none("docs/deep/a.md", words),
    "text": lambda tree: tree.text_or_empty("docs/deep/a.md"),
    "bulk": lambda tree: tree.bulk("docs", ".md", words, listed),
}


@pytest.mark.parametrize("question", QUESTIONS.values(), ids=QUESTIONS)
def test_a_reading_follows_every_change_and_is_not_made_again_without_one(repo, tree, question):
    readings = []

    def read(tree):
        readings.append(1)
        return question(tree)

    for change in (
        lambda: None,
        lambda: repo.write("docs/other.txt", "other"),
        lambda: repo.write("docs/deep/a.md", "one"),
        lambda: repo.write("docs/deep/a.md", "two"),
        lambda: repo.write("docs/deep/a.md", "<<<<<<< a\n1\n=======\n2\n>>>>>>> b\n"),
        lambda: os.rename(repo.path / "docs", repo.path / "gone"),
    ):
        change()
        assert repeated(tree(), "test", read) == question(tree())
        readings.clear()
        assert repeated(tree(), "test", read) == question(tree())
        assert not readings


@pytest.mark.parametrize("question", QUESTIONS.values(), ids=QUESTIONS)
def test_a_draft_and_its_base_each_get_their_own_reading(repo, tree, question):
    before = repeated(tree(), "test", question)
    draft = Draft(tree())
    draft.write("docs/deep/a.md", "one")
    assert repeated(draft, "test", question) == question(draft) != before
    assert repeated(tree(), "test", question) == before


EDITS = {
    "write": lambda draft: draft.write("docs/deep/a.md", "two words"),
    "delete": lambda draft: draft.delete("docs/deep/a.md"),
    "folder": lambda draft: draft.make_folder("docs/deep"),
    "beside": lambda draft: draft.write("docs/deep/b.md", "other"),
    "elsewhere": lambda draft: draft.write("notes/a.md", "other"),
}


@pytest.mark.parametrize("present", ["README.md", "docs/other.txt", "docs/deep/a.md"])
def test_a_draft_of_the_tree_that_was_just_read_shows_each_of_its_edits(repo, tree, present):
    repo.write(present, "one")
    for question, first, second in product(QUESTIONS.values(), EDITS.values(), EDITS.values()):
        base, name = tree(), f"test {id(question)}"
        assert repeated(base, name, question) == question(base)
        draft = Draft(base)
        for edit in (first, second):
            edit(draft)
            assert repeated(draft, name, question) == question(draft)


def test_a_reading_that_may_have_gone_round_the_tree_is_made_again(repo, tree):
    def read(tree):
        return (tree.location.git_dir / "note").exists()

    assert not repeated(tree(), "test", read)
    repo.write(".git/note", "")
    assert repeated(tree(), "test", read)


def test_a_file_that_could_not_be_read_is_tried_again(repo, tree, monkeypatch):
    def read(tree):
        return tree.text_or_empty("a.md")

    monkeypatch.setattr(limits, "FILE_BYTES", 10)
    repo.write("a.md", "over the limit")
    assert repeated(tree(), "test", read) == ""
    repo.write("a.md", "short")
    assert repeated(tree(), "test", read) == "short"

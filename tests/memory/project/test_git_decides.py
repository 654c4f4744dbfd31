"""What git removed stays removed, and what it discarded waits for a person."""

import json
import shutil
import time

import pytest
from bearings.storage.git import commands, objects

from compatibility.record import RULE
from databases import clone
from support import Clock, Repo

FALSE = "Payments are safe to retry"
KINDS = {
    "fact": ("remember", {"text": FALSE}),
    "decision": ("remember", {"kind": "decision", "title": "Retries", "text": FALSE}),
    "attempt": ("record_tried", {"item": "F001", "approach": FALSE, "result": "Charged twice"}),
}
each_kind = pytest.mark.parametrize("kind", KINDS)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def agent(repo, connect, clock):
    agent = connect(repo, clock=clock)
    agent.call("plan", title="Shop", items=[{"name": "Cart"}, {"name": "Tax"}])
    repo.commit()
    return agent


def write(agent, home, kind):
    """Gives the new files."""
    before = home.files()
    tool, arguments = KINDS[kind]
    agent.call(tool, **arguments, root=str(home.path))
    return home.files().keys() - before.keys()


def discard(repo, worktree):
    repo.git("worktree", "remove", "--force", worktree.path)
    repo.git("branch", "-D", worktree.path.name)


def waiting(repo):
    return json.loads(repo.cli("review", "--format", "json").stdout)["data"]["discarded"]


def assert_gone(agent, home):
    root = str(home.path)
    agent.call("remember", text="An unrelated fact", root=root)
    replies = [agent.call("orient", root=root), agent.call("recall", query="payments retry", root=root)]
    replies += [agent.call("lock", item="F001", root=root), agent.call("unlock", item="F001")]
    assert not [reply for reply in replies if FALSE in reply]
    assert FALSE.encode() not in b"".join(home.files().values())


@each_kind
@pytest.mark.parametrize("merge", ["--no-ff", "--squash"])
def test_what_review_removed_stays_removed_after_the_merge(repo, agent, kind, merge):
    side = repo.worktree("side")
    files = write(agent, side, kind)
    later = "fact" if kind == "attempt" else "progress"  # It lies in another folder.
    agent.call("remember", kind=later, text="Ready for review", root=str(side.path))
    side.commit()
    side.git("rm", *files)
    side.commit()
    repo.git("merge", merge, "side")
    repo.commit()
    discard(repo, side)
    assert FALSE not in agent.call("recall")
    assert_gone(agent, repo)


@each_kind
@pytest.mark.parametrize("undo", [("revert", "--no-edit", "HEAD"), ("reset", "--hard", "HEAD~1")])
def test_an_undone_merge_stays_undone_while_its_branch_lives(repo, agent, kind, undo):
    old, side = repo.worktree("old"), repo.worktree("side")
    write(agent, side, kind)
    item, handle = agent.pick(root=str(side.path))
    agent.call("finish", item=item, summary="Done", agent=handle)
    side.commit()
    repo.git("merge", "--squash", "side")
    repo.commit()
    repo.git(*undo)
    assert_gone(agent, repo)
    assert_gone(agent, old)


@pytest.mark.parametrize("kind", ["fact", "attempt"])
def test_what_is_removed_on_another_branch_than_the_default_stays_removed(repo, agent, kind):
    develop, side = repo.worktree("develop"), repo.worktree("side")
    files = write(agent, side, kind)
    side.commit()
    develop.git("merge", "side")
    discard(repo, side)
    assert "unmerged" in agent.call("recall", query="payments retry")
    develop.git("rm", *files)
    develop.commit()
    assert_gone(agent, develop)
    assert_gone(agent, repo)
    assert waiting(repo) == []


@pytest.mark.parametrize("own_worktree", [True, False])
def test_a_cleaned_dead_end_does_not_return_with_the_end_of_its_branch(repo, agent, own_worktree):
    home = repo.worktree("side") if own_worktree else repo
    if not own_worktree:
        repo.git("switch", "-c", "side")
    write(agent, home, "attempt")
    home.git("clean", "-fd")
    if own_worktree:
        agent.call("orient")  # The worktree's reflog goes with it, so only a call can have seen this.
        repo.git("worktree", "remove", home.path)
    repo.git("switch", "main")
    repo.git("branch", "-D", "side")
    assert_gone(agent, repo)


@pytest.mark.parametrize(("merged_after", "is_shown"), [(60, False), (-60, True)])
def test_a_last_dead_end_that_a_squash_left_out_stays_out(repo, agent, monkeypatch, merged_after, is_shown):
    side = repo.worktree("side")
    agent.call("remember", text="Prices are in cents", root=str(side.path))
    side.commit()
    write(agent, side, "attempt")
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{int(time.time()) + merged_after} +0000")
    repo.git("merge", "--squash", "side")
    repo.commit()
    discard(repo, side)
    assert (FALSE in agent.call("recall", query="payments retry")) == is_shown


def test_a_fact_that_was_reworded_is_not_shown_in_its_old_words(repo, agent):
    side = repo.worktree("side")
    (path,) = write(agent, side, "fact")
    assert FALSE in agent.call("orient")
    side.write(path, side.read(path).replace("are safe", "are never safe"))
    assert_gone(agent, repo)


def test_a_stashed_record_shows_again_once_it_is_back(repo, agent):
    side = repo.worktree("side")
    write(agent, side, "fact")
    side.git("stash", "--include-untracked")
    assert FALSE not in agent.call("orient")
    side.git("stash", "pop")
    assert FALSE in agent.call("orient")


def test_finished_work_holds_on_a_renamed_branch(repo, agent):
    side = repo.worktree("side")
    item, handle = agent.pick(root=str(side.path))
    agent.call("finish", item=item, summary="Done", agent=handle)
    side.commit()
    repo.git("worktree", "remove", side.path)
    repo.git("branch", "-m", "side", "cart")
    for _ in range(3):  # Verdicts are remembered only once the refs have been still for a moment.
        time.sleep(0.06)
        assert "waits for a merge" in agent.call("orient")
    repo.git("update-ref", "refs/heads/cart", "main")
    assert agent.pick()[0] == item


def test_uncommitted_work_holds_in_a_moved_worktree(repo, agent):
    side = repo.worktree("side")
    agent.call("lock", item="F001", root=str(side.path))
    write(agent, side, "fact")
    agent.call("finish", item="F001", summary="Done")
    moved = side.path.with_name("moved")
    repo.git("worktree", "move", side.path, moved)
    assert FALSE in agent.call("recall", query="payments retry")
    assert agent.pick()[0] == "shop/F002"
    repo.git("worktree", "remove", "--force", moved)
    assert FALSE not in agent.call("recall", query="payments retry")
    assert "Locked shop/F001" in agent.call("lock", item="F001").replace("`", "")


def test_finished_work_holds_while_its_worker_mends_a_merge_conflict(repo, agent):
    side, path = repo.worktree("side"), ".memory-bank/features/shop/domain-memory.yaml"
    item, handle = agent.pick(root=str(side.path))
    agent.call("finish", item=item, summary="Done", agent=handle)
    side.commit()
    repo.write(path, repo.read(path).replace("untested", "failing", 1))
    repo.commit()
    side.git("merge", "main", check=False)
    assert "<<<<<<<" in side.read(path)
    assert "waits for a merge" in agent.refused("lock", item=item)


def test_a_locked_worktree_that_is_out_of_sight_is_not_discarded(repo, agent):
    side = repo.worktree("side")
    write(agent, side, "attempt")
    repo.git("worktree", "lock", side.path)
    shutil.move(side.path, side.path.with_name("away"))
    assert "unmerged" in agent.call("lock", item="F001")
    assert repo.git("status", "--porcelain") == ""


def test_a_dead_end_survives_a_new_worktree_at_the_same_path(repo, agent):
    slot = repo.worktree("slot")
    write(agent, slot, "attempt")
    repo.git("worktree", "remove", "--force", slot.path)
    repo.git("worktree", "add", "-b", "next", slot.path)
    assert FALSE in agent.call("lock", item="F001", root=str(slot.path))


def test_a_dead_end_that_was_taken_in_blocks_no_merge_of_its_original(repo, agent):
    side = repo.worktree("side")
    write(agent, side, "attempt")
    side.commit()
    commit = side.git("rev-parse", "HEAD")
    discard(repo, side)
    assert "Stored here: 1 dead end" in agent.call("lock", item="F001")
    repo.git("merge", commit)
    assert agent.call("recall", query="payments retry").count("↳") == 1


def test_an_unmerged_correction_shows_beside_what_holds_here(repo, agent):
    agent.call("remember", kind="decision", title="Use PostgreSQL", text="Orders live in PostgreSQL")
    repo.commit()
    side = repo.worktree("side")
    correction = {"kind": "decision", "title": "Use MongoDB", "text": "Orders live in MongoDB"}
    agent.call("remember", **correction, supersedes="ADR-001", root=str(side.path))
    found = agent.call("recall", query="orders live")
    assert "holds here; ADR-002, not merged" in found and "would supersede ADR-001" in found
    assert "PostgreSQL" not in agent.call("recall", query="orders live", root=str(side.path))
    discard(repo, side)
    agent.call("record_tried", approach="Fix a typo", result="No luck")
    assert "MongoDB" not in agent.call("orient") and repo.git("diff") == ""


def test_a_discarded_fact_waits_thirty_days_for_a_person(repo, agent, clock):
    side = repo.worktree("side")
    for text in (FALSE, "Refunds take a week", "A secret that slipped in"):
        agent.call("remember", text=text, root=str(side.path))
    discard(repo, side)
    assert "From discarded branches" in repo.cli("review").stdout
    _, kept, secret = (one["record"]["id"] for one in waiting(repo))
    assert "Adopted" in repo.cli("review", "--adopt", kept).stdout
    assert "No discarded record" in repo.cli("review", "--adopt", kept).stderr
    agent.call("maintain", action="forget", target=secret, apply=True)
    assert "Refunds take a week" in agent.call("orient") and len(waiting(repo)) == 1
    for days, count in ((29, 1), (31, 0)):
        clock.skipped = days * 86400
        agent.call("remember", text=f"A write on day {days}")
        assert len(waiting(repo)) == count


def test_a_rule_that_was_accepted_elsewhere_is_history_here(repo, agent):
    root = str(repo.worktree("side").path)
    agent.call(
        "propose_learning", name="Count In Cents", checks=["prevents_bug", "general"], **RULE, root=root
    )
    agent.call("review_learning", id="IM-001", decision="accept", root=root)
    for reply in (agent.call("recall", query="whole cents"), agent.read("memory://ledger")):
        assert "Count In Cents" in reply and "unmerged, from worktree side" in reply


@pytest.mark.parametrize("depth", [(), ("--depth", "1")], ids=["full", "shallow"])
def test_a_fresh_clone_does_not_recall_what_was_reverted(repo, database, connect, monkeypatch, depth):
    monkeypatch.setenv("BEARINGS_STORE", database)
    monkeypatch.setenv("BEARINGS_PROJECT", "shop")
    agent = connect(repo)
    agent.call("plan", title="Shop", items=[{"name": "Cart"}])
    repo.commit()
    agent.call("finish", item=agent.pick()[0], summary="Done")
    write(agent, repo, "fact")
    repo.commit()
    repo.git("revert", "--no-edit", "HEAD")
    if depth:
        agent.call("orient")  # A shallow clone has to be told that the item is open.
    fresh = clone(repo, "fresh", *depth)
    assert_gone(connect(fresh), fresh)


def test_a_subproject_sees_its_own_history(repo, connect):
    repo.write("api/.memory-bank/bearings.toml", "")
    repo.commit()
    api = Repo(repo.path / "api")
    agent, side = connect(api), repo.worktree("side")
    write(agent, side, "fact")
    side.commit()
    repo.git("worktree", "remove", side.path)
    assert FALSE in agent.call("orient")
    repo.git("merge", "side")
    repo.git("revert", "--no-edit", "HEAD")
    assert FALSE not in agent.call("orient")


def test_git_is_asked_the_same_however_many_other_branches_there_are(repo, agent, monkeypatch):
    asked, invocation = [], commands.invocation

    def spy(folder, *arguments):
        asked.append(arguments)
        return invocation(folder, *arguments)

    side = repo.worktree("side")
    write(agent, side, "fact")
    side.commit()
    repo.git("worktree", "remove", side.path)
    for number in range(3):
        repo.worktree(f"other{number}")
    monkeypatch.setattr(commands, "invocation", spy)
    assert FALSE in agent.call("recall", query="payments retry")
    agent.call("unlock", item=agent.pick()[0], note="Later")
    words = {word for arguments in asked for word in arguments}
    assert "log" in words and not words & {"ls-tree", "--glob=refs/heads", "refs/heads"}
    assert not [word for word in words if "other" in word]


@pytest.mark.parametrize("fate", ["renamed", "renamed at once", "deleted", "deleted at once"])
def test_a_fact_that_left_its_file_is_judged_without_reading_the_others(repo, agent, monkeypatch, fate):
    for number in range(40):
        repo.write(f".memory-bank/facts/old-{number}.md", f"Old fact {number}\n")
    repo.commit()
    repo.git("switch", "-qc", "side")
    [path] = write(agent, repo, "fact")
    if not fate.endswith("at once"):
        repo.commit()
    if fate.startswith("renamed"):
        repo.write(".memory-bank/facts/payments/retries.md", repo.read(path))
    (repo.path / path).unlink()
    repo.write("other.txt", "Work\n")
    repo.commit()
    repo.git("switch", "-q", "main")
    read, real = [], objects.Objects.read
    monkeypatch.setattr(objects.Objects, "read", lambda self, name: read.append(name) or real(self, name))
    assert (FALSE in agent.call("recall", query="payments retry")) == fate.startswith("renamed")
    assert 0 < len(read) < 20


def test_a_record_whose_shared_file_moved_in_its_squash_is_merged(repo, connect):
    repo.cli("init", "--layout", "bank")
    repo.git("add", "--all")
    repo.git("mv", ".memory-bank", "memory-bank")
    repo.commit()
    repo.git("branch", "older")
    repo.git("switch", "-qc", "side")
    connect(repo).call("remember", kind="idea", text="Retry payments overnight")
    repo.commit()
    repo.git("mv", "memory-bank", ".memory-bank")
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--squash", "side")
    repo.commit()
    repo.git("branch", "-D", "side")
    repo.git("switch", "-q", "older")
    assert "overnight" in connect(repo).call("recall", query="payments") and not waiting(repo)


def test_a_worktree_that_has_no_memory_checked_out_hides_no_renamed_fact_from_another(repo, agent):
    earlier = repo.worktree("earlier")
    [path] = write(agent, repo, "fact")
    repo.commit()
    repo.git("mv", path, ".memory-bank/facts/retries.md")
    repo.commit()
    sparse = repo.worktree("sparse")
    sparse.git("sparse-checkout", "set", "src")
    agent.call("recall", query="payments", root=str(sparse.path))
    assert FALSE in agent.call("recall", query="payments", root=str(earlier.path))

import hashlib
import json
import re

import pytest
from bearings.layouts.memory_bank.read import progress
from bearings.server import merge_driver
from bearings.storage.errors import Refusal

from clones import assert_merges, bring, clone, edit, in_project, install
from sweeps import sampled

WAYS = ("merge", "squash", "rebase", "cherry-pick")
FEATURES = "specs/001-shop/domain-memory.yaml"
LEDGER, INDEX, DEFERRALS = "docs/build/LEDGER.md", "docs/build/BUILD_INDEX.md", "docs/tickets/DEFERRALS.md"
RULES = "docs/implementation-memory.md"
RULE = """\
# Implementation Quality Memory

## Active Rules

### IM-001: Set timeouts
Rule: Always set one.
Hit count: {hits} (so far)
Last used: {day}
{more}
## Metadata

Builds without update: 0
"""


def items(*names):
    return [{"name": name, "acceptance": [f"{name} works"]} for name in names]


def close(agent, item, **fields):
    agent.call("lock", item=item, force=True)
    agent.call("record_tried", item=item, approach=f"A first go at {item}", result="It broke.")
    agent.call("finish", item=item, summary=f"Built {item}.", fields=fields)


def assert_checks(repo, *arguments):
    done = repo.cli("check", *arguments)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def drive(repo, path, *versions):
    """Run the driver with no merge going on, so that it has only the three versions."""
    names = [repo.path.parent / name for name in ("base", "ours", "theirs")]
    for name, text in zip(names, versions, strict=True):
        name.write_bytes(text if isinstance(text, bytes) else text.encode())
    return repo.cli("merge-driver", *names, path), names[1].read_bytes()


def test_installing_keeps_other_attributes_and_can_be_undone(repo):
    repo.write(".gitattributes", b"*.png binary\r\n")
    assert "not installed" in in_project(repo, merge_driver.problem)
    assert install(repo, dry_run=True)[0] == "Would change .gitattributes."
    assert repo.read(".gitattributes") == "*.png binary\r\n" and "bearings" not in repo.git("config", "-l")
    install(repo)
    text = repo.read(".gitattributes")
    assert text.startswith("*.png binary\r\n") and "domain-memory.yaml merge=bearings\r\n" in text
    assert install(repo) == ["The merge driver is already installed."] and repo.read(".gitattributes") == text
    assert in_project(repo, merge_driver.problem) == ""
    repo.git("config", "merge.bearings.driver", f"{repo.path}/gone -m bearings.server")
    assert "which is gone" in in_project(repo, merge_driver.problem)
    repo.git("config", "--remove-section", "merge.bearings")
    assert "git config lacks it" in in_project(repo, merge_driver.problem)
    assert install(repo) == ["Merge driver: set merge.bearings in this clone's git config."]
    install(repo, remove=True)
    assert repo.read(".gitattributes") == "*.png binary\r\n" and "bearings" not in repo.git("config", "-l")
    repo.write(".gitattributes", "# bearings:begin merge driver\n*.png binary\n")
    with pytest.raises(Refusal, match="only one of"):
        install(repo)


@pytest.mark.parametrize("layout", ["domain", "default"])
def test_two_branches_close_features_and_extend_one_plan(repo, connect, layout):
    connect(repo).call("plan", title="Shop", layout=layout, items=items("Cart", "Till"))
    (path,) = (name for name in repo.files() if name.endswith("domain-memory.yaml"))
    repo.write(path, b"\xef\xbb\xbf" + repo.read(path).replace("\n", "\r\n").encode() + b"# The end")
    install(repo)
    repo.commit()
    side, plan = repo.worktree("side"), path.split("/")[-2]
    for tree, item, name in ((repo, "F001", "Refunds"), (side, "F002", "Receipts")):
        agent = connect(tree)
        close(agent, item)
        agent.call("plan", id=plan, items=items(name))
        tree.commit()
    repo.git("merge", "--no-edit", "side")
    assert_checks(repo)
    text = repo.read(path)
    assert re.findall(r"(?m)^    status: (\w+)", text) == ["passing", "passing", "untested", "untested"]
    assert re.findall(r"- id: (\w+)", text) == ["F001", "F002", "F003", "F004"]
    assert (
        text.startswith("\ufeff#") and text.endswith("# The end") and text.count("\n") == text.count("\r\n")
    )
    attempts = connect(repo).call("recall", kind="attempt")
    assert attempts.count("A first go at F001") == attempts.count("A first go at F002") == 1


def test_a_sprint_and_its_epic_are_completed_by_two_branches(repo, connect):
    agent = connect(repo)
    agent.call("plan", title="Shop", kind="epic", layout="domain")
    for title in ("One", "Two"):
        agent.call("plan", title=title, kind="sprint", parent="001-shop", items=items(title))
    other = clone(repo)
    close(agent, "001-shop/S01/F001")
    close(connect(other), "001-shop/S02/F001")
    assert_merges(repo, other)
    assert (
        re.findall(r"(?m)^ *status: (completed)", repo.read("epics/001-shop/domain-memory.yaml"))
        == ["completed"] * 3
    )


def test_a_true_disagreement_is_left_as_a_conflict(repo, connect):
    connect(repo).call("plan", title="Shop", layout="domain", items=items("Cart", "Till"))
    other = clone(repo)
    close(connect(repo), "F001")
    agent = connect(other)
    agent.call("update", id="F001", status="blocked", note="No keys.")
    close(agent, "F002")
    assert bring(repo, other) == 1 and repo.git("status", "--porcelain") == f"UU {FEATURES}"
    (conflict,) = re.findall(r"(?s)<<<<<<< ours\n(.*?)>>>>>>> theirs", repo.read(FEATURES))
    assert conflict == "    status: passing\n=======\n    status: blocked\n"
    assert "Built F002." in repo.read(FEATURES)


@pytest.mark.parametrize("how", sampled(WAYS, always=["merge"]))
def test_two_branches_close_tickets(repo, connect, how):
    agent = connect(repo)
    repo.write("docs/spec.md", "# Shop\n")
    agent.call("plan", title="Shop", layout="build", items=items("A", "B", "C", "D"), fields={"tail": "none"})
    close(agent, "T1", pr="1", ci="pass")
    install(repo)
    repo.commit()
    side = repo.worktree("side")
    for tree, ticket in ((repo, "T2"), (side, "T3")):
        agent = connect(tree)
        agent.call(
            "remember", kind="deferral", item=ticket, text=f"Later, {ticket}", fields={"unblocked_by": "T4"}
        )
        agent.call(
            "remember", kind="decision", item=ticket, text=f"Use {ticket}.", fields={"revisit": "Never."}
        )
        close(agent, ticket, pr=ticket[1], ci="pass")
    assert_merges(repo, side, how)
    assert "warning" not in assert_checks(repo).replace("0 warning", "")
    assert re.search(r"(?m)^nextTicket: +T4$", repo.read(LEDGER))
    # Each row has its ticket's number in the chain, whichever side's row comes first.
    numbered = sorted(re.findall(r"(?m)^\| (\d+) \| (T\d)", repo.read(INDEX)))
    assert numbered == [("1", "T1"), ("2", "T2"), ("3", "T3")]
    assert sorted(re.findall(r"— (T\d) done", repo.read(LEDGER))) == ["T1", "T2", "T3"]
    assert sorted(re.findall(r"(?m)^\| (D-\S+)", repo.read(DEFERRALS))) == ["D-T2-1", "D-T3-1"]
    if how != "rebase":
        assert_checks(repo, "--range", "HEAD^..HEAD")


def test_index_rows_that_took_one_number_are_numbered_again(repo, connect):
    agent = connect(repo)
    repo.write("docs/spec.md", "# Shop\n")
    agent.call("plan", title="Shop", layout="build", items=items("A", "B", "C", "D"), fields={"tail": "none"})
    close(agent, "T1", pr="1", ci="pass")
    repo.write(INDEX, repo.read(INDEX).replace("| 1 | T1", "| 7 | T1"))  # It does not follow the chain.
    install(repo)
    repo.commit()
    side = repo.worktree("side")
    for tree, ticket in ((repo, "T2"), (side, "T3")):
        close(connect(tree), ticket, pr=ticket[1], ci="pass")
        assert f"| 8 | {ticket}" in tree.read(INDEX)
    assert_merges(repo, side, "merge")
    assert re.findall(r"(?m)^\| (\d+) \|", repo.read(INDEX)) == ["7", "8", "9"]


def hash_progress(repo):
    """Store the chain, as the bank's own script does."""
    links = progress.links("", repo.read(".memory-bank/progress.md"))
    chain = {"version": 1, "tail": [{"heading": heading, "sha256": min(hashes)} for heading, hashes in links]}
    values = json.loads(repo.read(".memory-bank/index.json")) | {"progress_chain": chain}
    repo.write(".memory-bank/index.json", json.dumps(values, indent=2) + "\n")


@pytest.mark.parametrize(
    ("how", "hashed"),
    sampled([("merge", "both"), ("merge", "theirs"), ("rebase", "both")], always=[("merge", "both")]),
)
def test_two_branches_close_plans_in_a_bank(repo, connect, how, hashed):
    agent = connect(repo)
    agent.call("maintain", action="init", layout="bank", apply=True)
    repo.write(".memory-bank/index.json", '{"notes": [], "lessons": []}\n')
    for title in ("Search", "Export"):
        agent.call("plan", title=title, items=items(f"{title} it"))
    agent.call("plan", title="Shared", items=items("Left", "Right", "Last"))
    agent.call("remember", kind="progress", text="We began.")
    hash_progress(repo)
    other = clone(repo)
    for tree, plan, stage in ((repo, "search", 1), (other, "export", 2)):
        agent = connect(tree)
        close(agent, f"{plan}/1")
        close(agent, f"shared/{stage}")
        agent.call("plan", title=f"After {plan}", items=items("More"))
        agent.call("remember", kind="note", title=f"On {plan}", text=f"What {plan} taught.")
        if hashed == "both" or tree is other:
            hash_progress(tree)
    assert_merges(repo, other, how)
    assert_checks(repo)
    assert "no file would change" in connect(repo).call("maintain", action="rebuild")
    log, index = repo.read(".memory-bank/progress.md"), json.loads(repo.read(".memory-bank/index.json"))
    assert all(log.count(f"Built {item}.") == 1 for item in ("search/1", "export/1", "shared/1", "shared/2"))
    assert len(index["notes"]) == 2 and repo.read(".memory-bank/status.md").count("](plans/done/") == 2
    assert repo.read(".memory-bank/checklist.md").count("✅") == 2
    if hashed == "both":
        last = log[log.rindex("\n## ") + 1 :].encode()
        assert index["progress_chain"]["tail"][-1]["sha256"] == hashlib.sha256(last).hexdigest()


def test_a_roadmap_block_that_had_drifted_keeps_its_lines(repo, connect):
    agent, path = connect(repo), ".memory-bank/roadmap.md"
    agent.call("maintain", action="init", layout="bank", apply=True)
    agent.call("plan", title="First", items=items("One"))
    edit(repo, path, "Archived\n\n_None._", "Archived\n\n- [gone](plans/gone.md) — Gone")
    other = clone(repo)
    for tree, title in ((repo, "Search"), (other, "Export")):
        connect(tree).call("plan", title=title, items=items("One"))
    assert_merges(repo, other)
    assert sorted(re.findall(r"(?m)^- \[([a-z]+)\]", repo.read(path))) == [
        "export",
        "first",
        "gone",
        "search",
    ]


def test_traceability_is_made_from_both_sides_specs(repo, connect):
    agent = connect(repo)
    agent.call("maintain", action="init", layout="bank", apply=True)

    def specify(tree, name):
        tree.write(f".memory-bank/specs/{name}/requirements.md", f"- **REQ-001**: The {name} shall work.\n")
        connect(tree).call("maintain", action="rebuild", apply=True)

    specify(repo, "middle")
    other = clone(repo)
    for tree, name in ((repo, "till"), (other, "cart")):
        specify(tree, name)
        path = ".memory-bank/traceability.md"
        tree.write(path, f"{tree.read(path)}\n## Test Evidence\n\n- Ran {name}.\n")
    assert_merges(repo, other)
    assert "- Requirements: 3" in repo.read(path) and repo.read(path).endswith("- Ran till.\n\n- Ran cart.\n")
    assert "no file would change" in agent.call("maintain", action="rebuild")


@pytest.mark.parametrize("how", sampled(["merge", "cherry-pick", "alone"], always=["merge", "alone"]))
def test_the_digest_and_the_adr_index_come_out_fresh(repo, connect, how):
    agent = connect(repo)
    agent.call("maintain", action="init", layout="events", apply=True)
    agent.call("remember", kind="decision", text="Use one file.")
    agent.call("maintain", action="rebuild", layout="adr", apply=True)
    other = clone(repo)
    paths = ("memory_update.md", "docs/adr/README.md")
    before = [repo.read(path) for path in paths]
    for tree, day, number in ((repo, "03", 3), (other, "02", 2)):
        for hour in (10, 11):
            at = f"2026-03-{day}T{hour}:00:00Z"
            tree.cli(
                "events", "add", "--agent", "a", "--topic", "t", "--message", f"## {at}", "--created-at", at
            )
        tree.write(f"docs/adr/ADR-00{number}-x.md", f"# ADR-00{number}: X\n\n- **Status:** Accepted\n")
        connect(tree).call("maintain", action="rebuild", apply=True)
    alone = [
        drive(repo, path, old, repo.read(path), other.read(path))
        for path, old in zip(paths, before, strict=True)
        if how == "alone"
    ]
    assert_merges(repo, other, "merge" if how == "alone" else how)
    assert repo.cli("events", "verify").returncode == 0
    assert_checks(repo)
    assert [data.decode() for _, data in alone] == [repo.read(path) for path in paths[: len(alone)]]


def test_tallies_add_up_and_a_rule_id_taken_twice_is_kept_twice(repo):
    versions = (
        RULE.format(hits=3, day="2026-01-01", more=""),
        RULE.format(hits=5, day="2026-03-01", more="\n### IM-002: Ours\nConfidence: New\n"),
        RULE.format(hits=5, day="2026-02-01", more="\n### IM-002: Theirs\nConfidence: Proven\n"),
    )
    done, data = drive(repo, RULES, *versions)
    more = "\n### IM-002: Ours\nConfidence: New\n\n### IM-002: Theirs\nConfidence: Proven\n"
    assert (done.returncode, data.decode()) == (0, RULE.format(hits=7, day="2026-03-01", more=more))


def test_the_code_graph_has_the_rows_of_both_sides(repo):
    def graph(day, *names):
        rows = [{"type": "meta", "generated_at": day, "nodes": len(names), "edges": 0}]
        rows += [{"type": "node", "kind": "module", "name": name, "file": name} for name in names]
        return "".join(f"{json.dumps(row)}\n" for row in rows)

    repo.write(".memory-bank/codebase/graph.json", "")
    versions = graph("1", "a", "b"), graph("3", "a", "b", "c"), graph("2", "b", "d")
    assert drive(repo, ".memory-bank/codebase/graph.json", *versions)[1].decode() == graph("2", "b", "c", "d")


@pytest.mark.parametrize(
    ("path", "base", "said"),
    [
        (FEATURES, b"a: [\n", "not valid YAML"),
        (FEATURES, b"a: \xff\n", "not valid UTF-8"),
        ("x.txt", b"a\n", ""),
    ],
)
def test_what_is_not_understood_is_merged_by_git(repo, path, base, said):
    done, data = drive(repo, path, base, b"first\n" + base, base + b"last\n")
    assert (done.returncode, data) == (0, b"first\n" + base + b"last\n") and said in done.stderr
    done, data = drive(repo, path, base, base + b"one\n", base + b"two\n")
    assert (done.returncode, data) == (3, base + b"<<<<<<< ours\none\n=======\ntwo\n>>>>>>> theirs\n")


def test_a_driver_that_cannot_start_loses_nothing(repo):
    repo.write(RULES, RULE.format(hits=1, day="2026-01-01", more=""))
    other = clone(repo)
    command = repo.git("config", "merge.bearings.driver")
    repo.git("config", "merge.bearings.driver", command.replace("bearings.server", "uninstalled"))
    edit(repo, RULES, "Always", "Mostly")
    edit(other, RULES, "Always", "Never")
    assert bring(repo, other) == 1
    assert "Rule: Mostly set one.\n=======\nRule: Never set one." in repo.read(RULES)


def test_a_project_below_the_top_of_the_repository(repo, connect):
    repo.write(f"app/{RULES}", RULE.format(hits=1, day="2026-01-01", more=""))
    repo.write("app/.memory-bank/bearings.toml", "")
    install(type(repo)(repo.path / "app"))
    repo.commit()
    side = repo.worktree("side")
    for tree, hits in ((repo, 2), (side, 4)):
        edit(tree, f"app/{RULES}", "count: 1", f"count: {hits}")
        tree.commit()
    repo.git("merge", "--no-edit", "side")
    assert "Hit count: 5 " in repo.read(f"app/{RULES}")

import pytest

ACTIVE = """# Active Context

This file tracks the present.

## Recent Changes
- Moved to SQLite

## Current Work Focus
Rewriting the **importer**,
which is slow. <private>for Acme</private>

## Next Steps
1. [x] Profile
2. [ ] Batch the inserts
"""


@pytest.mark.parametrize(
    "path",
    [
        "memory-bank/activeContext.md",
        ".memory-bank/active-context.md",
        "cline_docs/ACTIVE_CONTEXT.md",
        ".kilocode/rules/memory-bank/context.md",
    ],
)
def test_the_active_context_feeds_orient_most_urgent_first(repo, connect, path):
    repo.write(path, ACTIVE)
    assert (
        "- Current Work Focus: Rewriting the importer, which is slow. [private]\n"
        "- Next Steps: [ ] Batch the inserts\n"
        "- Recent Changes: Moved to SQLite"
    ) in connect(repo).call("orient")


def test_the_newest_stamped_line_comes_first(repo, connect):
    lines = "[2026-01-01 09:00:00] - Parser\n[2026-02-01 09:00:00] - Importer\n"
    repo.write("memory-bank/activeContext.md", f"# Active Context\n## Current Focus\n*\n{lines}")
    assert "Current Focus: [2026-02-01 09:00:00] - Importer; " in connect(repo).call("orient")


@pytest.mark.parametrize("folder", ["memory-bank", ".memory-bank"])
def test_its_files_are_searched_and_browsed_and_never_written(repo, connect, folder):
    repo.write(f"{folder}/activeContext.md", ACTIVE)
    repo.write(f"{folder}/projectbrief.md", "# Brief\nA ledger for bakeries.\n")
    repo.write(f"{folder}/progress.md", "# Progress\n## What works\nExports\n")
    repo.write(f"{folder}/creative/ui.md", "# UI\nThe sidebar folds away.\n")
    before, agent = repo.files(), connect(repo)
    assert "A ledger for bakeries" in agent.call("orient")
    assert f"{folder}/creative/ui.md#ui" in agent.call("recall", query="sidebar")
    assert "Exports" in agent.read(f"memory://file/{folder}/progress.md")
    for kind in ("progress", "note", "idea", "decision"):
        agent.call("remember", kind=kind, title=f"A {kind}", text=f"Quokka {kind}")
    agent.call("plan", title="Import", items=[{"name": "Batch"}])
    agent.attempt("maintain", action="init", layout="bank", apply=True)
    agent.refused("maintain", action="forget", target=f"{folder}/creative/ui.md#ui", apply=True)
    assert before.items() <= repo.files().items()
    assert agent.call("recall", query="quokka note").count("Quokka note") == 1
    assert "passed" in agent.call("run_check")


def test_a_folder_of_that_name_with_other_files_is_not_one(repo, connect):
    repo.write("memory-bank/README.md", "# Bank switching on the Z80\nThe sidebar.\n")
    assert "README" not in connect(repo).call("recall", query="sidebar")

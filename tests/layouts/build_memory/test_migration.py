import os

import pytest

LEDGER = """# Old

## CURRENT STATE

```
nextTicket:    A1.2
projectStatus: IN_PROGRESS  # since May
mood:          fine
updatedAt:     2024-05-02
```

## PHASE LOG

- 2024-05-01 — A1.1 done — old/a · PR #4 · main · First
- 2024-05-02 — A0.9 done — old/b · PR #3 · main · No run was kept
"""


@pytest.fixture
def old(repo, site_of):
    repo.write(".gitignore", ".agents/\n")
    repo.write(".agents/scratch/planning/old-build-ledger.md", LEDGER)
    repo.write(".agents/scratch/implement-spec_a1-1.md", b"# Older \xe2\x80\x94\r\n")
    repo.write(".agents/scratch/deep/implement-spec_A1.1_20240501.md", "# Newer\n")
    os.utime(repo.path / ".agents/scratch/implement-spec_a1-1.md", (1, 1))
    return site_of(repo)


def test_a_migration_passes_the_check_and_can_be_worked(old):
    assert "nextTicket: A1.2" in old.agent.call("orient")
    old.agent.call("maintain", action="migrate", apply=True)
    assert old.read("docs/build/runs/A1.1.md") == "# Older —\r\n"
    assert old.read("docs/build/runs/A1.1-dup1.md") == "# Newer\n"
    assert "# mood:          fine" in old.read(old.LEDGER) and "IN_PROGRESS  # since May" in old.read(
        old.LEDGER
    )
    assert "| .agents/scratch/implement-spec_a1-1.md | docs/build/runs/A1.1.md |" in old.read(
        "docs/build/README.md"
    )
    assert old.report().exit_code == old.report("staged").exit_code == 0
    old.commit()
    old.agent.call("plan", id="build", items=[{"name": "Next", "id": "A1.2"}])
    old.close("A1.2", outcome="gate_pending")
    assert old.report().exit_code == old.report("staged").exit_code == 0


def test_a_ledger_is_never_overwritten(old):
    old.agent.call("maintain", action="init", layout="build", apply=True)
    before = old.files()
    assert "never overwrites" in old.agent.refused("maintain", action="migrate", apply=True)
    assert old.files() == before


def test_a_linked_worktree_is_told_where_to_migrate(old, connect):
    refusal = connect(old.worktree("side")).refused("maintain", action="migrate")
    assert f"{old.path}/.agents/scratch" in refusal and "Run the migration in" in refusal


def test_the_scratch_folder_can_be_named(old, monkeypatch):
    (old.path / ".agents/scratch").rename(old.path / "aside")
    assert "no scratch folder" in old.agent.refused("maintain", action="migrate", layout="build")
    assert "docs/build/LEDGER.md" in old.agent.call("maintain", action="migrate", target="aside")
    monkeypatch.setenv("AGENT_SCRATCH_DIR", "aside")
    assert "docs/build/LEDGER.md" in old.agent.call("maintain", action="migrate")

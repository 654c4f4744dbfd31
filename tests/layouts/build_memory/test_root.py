import pytest

ONE = {"title": "One", "layout": "build", "items": [{"name": "Only"}]}


@pytest.mark.parametrize("way", ["setting", "environment"])
def test_the_root_can_lie_elsewhere(repo, site_of, monkeypatch, way):
    if way == "setting":
        repo.write(".memory-bank/bearings.toml", 'memory_root = "app/notes/record"\n')
    else:
        monkeypatch.setenv("BUILD_MEMORY_ROOT", "app/notes/record")
    site = site_of(repo)
    assert "app/notes/record, which is no folder" in site.agent.call("orient")
    assert site.report().exit_code == 2
    site.agent.call("plan", **ONE)
    site.close("T1")
    assert "manifest:        notes/tickets/00_MANIFEST.md" in site.read("app/notes/record/LEDGER.md")
    site.settle()


def test_tickets_and_adrs_can_be_moved_within_the_project(repo, site_of, monkeypatch):
    monkeypatch.setenv("BUILD_MEMORY_TICKETS", "work")
    monkeypatch.setenv("BUILD_MEMORY_ADR", "choices")
    site = site_of(repo)
    site.agent.call("plan", **ONE)
    assert {"work/01_T1__only.md", "choices/README.md"} <= set(site.files())
    site.settle()
    monkeypatch.setenv("BUILD_MEMORY_ADR", "../outside")
    assert "BUILD_MEMORY_ADR cannot be used" in site.report().findings[0].message


def test_a_subproject_is_named_from_the_top_and_worked_from_within(repo, site_of, files):
    (repo.path / "apps/bells").mkdir(parents=True)
    (files.path / "docs").rename(repo.path / "apps/bells/docs")
    repo.write("tests/fixtures/x/docs/build/README.md", "<!-- build-memory: v2 -->\n")
    repo.commit()
    top = site_of(repo)
    assert "apps/bells has a build memory of its own" in top.agent.call("orient")
    assert "apps/bells" in top.report().findings[0].message
    assert "apps/bells" in top.agent.refused("maintain", action="init", layout="build")
    below = site_of(type(repo)(repo.path / "apps/bells"))
    below.close("T2")
    below.settle()
    assert below.found("range", "HEAD~2..HEAD") == []


def test_a_folder_without_the_marker_is_no_build_memory(files):
    files.write("docs/build/README.md", "# Built pages\n")
    assert files.items() == {}

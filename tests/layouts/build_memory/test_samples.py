import csv
import json

import pytest

CLOSE = {"pr": "3", "ci": "pass #3@1a2b3c4 (test 112)", "harness": "demo-agent/model-a/manual"}


def expected(repo):
    return list(csv.DictReader(repo.read("EXPECTED.tsv").splitlines(), delimiter="\t"))


def test_clean_has_no_finding(sample, tmp_path):
    done = sample("build-memory/clean").cli("check", "--json", tmp_path / "report.json")
    report = json.loads((tmp_path / "report.json").read_text(encoding="utf-8"))
    assert done.returncode == 0, done.stdout
    assert (report["schema"], report["guards"]) == ("build-memory-check/2", True)
    assert report["summary"] == {"violations": 0, "warnings": 0, "exit": 0}
    assert report["counts"]["phase-log-done"] == {"candidates": 3, "evaluated": 3}


@pytest.mark.parametrize("guards", [False, True])
def test_violations_has_exactly_the_expected_findings(sample, site_of, guards):
    site = site_of(sample("build-memory/violations"))
    if guards:
        site.add("docs/build/README.md", "<!-- build-memory-guards: 1 -->\n")
    levels = {"guarded": "error" if guards else "warning", "new-file": "warning"}
    wanted = [(r["file"], r["rule"], r["check"], levels.get(r["level"], r["level"])) for r in expected(site)]
    report = site.report()
    entries = report.document["violations"] + report.document["warnings"]
    assert sorted((e["file"], e["rule"], e["check"], e["severity"]) for e in entries) == sorted(wanted)
    assert report.exit_code == 1
    assert all(finding.line >= 1 and finding.mend for finding in report.findings)


def test_legacy_scratch_migrates_as_expected(sample, site_of):
    site = site_of(sample("build-memory/legacy-scratch"))
    before = site.files()
    site.agent.call("maintain", action="migrate")
    assert site.files() == before
    site.agent.call("maintain", action="migrate", apply=True)
    after = site.files()
    for row in expected(site):
        assert (row["source"] in after) == (row["action"] == "leave")
        if row["action"] == "move":
            assert after[row["destination"]] == before[row["source"]]
        elif row["action"] == "convert":
            kept = [
                line for line in after[row["destination"]].split(b"\n") if b"added by migrate" not in line
            ]
            assert kept == before[row["source"]].split(b"\n")
    assert site.report().exit_code == site.report("staged").exit_code == 0


def test_clean_is_worked_from_t3_through_the_gate(sample, site_of):
    site = site_of(sample("build-memory/clean"))
    agent = site.agent
    brief = agent.call("pick_next")
    assert "Locked T3" in brief and "D-T2-1" in brief and "D-T2-2" in brief
    site.settle()
    agent.call("finish", item="T3", summary="Rates by variety.", fields=CLOSE | {"closes": "D-T2-1"})
    site.settle()
    waiting = agent.call("pick_next")
    assert "Nothing is ready" in waiting and "twenty loans" in waiting and "the librarian" in waiting
    words = {"answer": "Twenty-two loans, no fixes. Carry on.", "channel": "email"}
    assert "D-T2-2" in agent.refused("update", id="GATE-G1", status="passed", fields=words)
    agent.call("update", id="D-T2-2", status="done", note="The librarian borrowed a packet on it.")
    site.settle()
    agent.call("update", id="GATE-G1", status="passed", fields=words)
    site.settle()
    assert "538076f7a8da" in site.read("docs/build/readouts/GATE-G1.md").partition("## Signature")[2]
    site.close("T4", **CLOSE)
    site.settle()
    assert "skeleton" in agent.call("pick_next")

import json
import sys

import pytest
from bearings.server.clients import handshake
from bearings.storage.errors import Refusal

from support import Repo

pytestmark = pytest.mark.usefixtures("installed")


def doctor(repo, *arguments, **options):
    done = repo.cli("doctor", "--format", "json", *arguments, **options)
    reply = json.loads(done.stdout)
    faults = [verdict for verdict in reply["data"] if verdict["state"] == "fault"]
    assert done.returncode == bool(faults) and reply["ok"] is not bool(faults)
    assert all(verdict["fix"] for verdict in reply["data"] if verdict["state"] != "ok")
    return {one["topic"]: f"{one['state']}: {one['detail']} {one['fix']}" for one in reply["data"]}


def test_a_full_set_up_is_sound_until_the_program_goes(repo, installed):
    repo.cli("init", "--client", "cursor", "--test-command", "git --version", "--merge-driver")
    found = doctor(repo)
    assert list(found) == [
        "root",
        "layouts",
        "store",
        "tests",
        "hooks",
        "merge driver",
        "meaning",
        "cursor",
        "handshake",
    ]
    assert found.pop("meaning").startswith("note")
    assert all(said.startswith("ok") for said in found.values()), found
    assert f"`bearings serve --root {repo.path}` gave 15 tools" in found["handshake"]
    (installed / "bin/bearings").unlink()
    assert doctor(repo)["handshake"].startswith("fault: cursor: `bearings` is not on PATH")


def test_each_fault_comes_with_its_fix(repo):
    repo.write(".memory-bank/bearings.toml", 'test_command = "make test"\n')
    repo.write(".memory-bank/features/001-a/domain-memory.yaml", "features: [")
    repo.write(".gitattributes", "*.yaml merge=bearings\n")
    repo.write(".mcp.json", "{")
    repo.write(".cursor/mcp.json", '{"mcpServers": {"bearings": {"args": 3}}}')
    found = doctor(repo)
    for topic, said in {
        "layouts": "domain-memory.yaml",
        "tests": "bearings trust",
        "merge driver": "init --merge-driver",
        "claude-code": ".mcp.json:1",
        "cursor": "needs a `command`",
    }.items():
        assert found[topic].startswith("fault") and said in found[topic]
    assert "postgresql://" in doctor(repo, env={"BEARINGS_STORE": "nonsense"})["store"]


def test_no_project_is_a_fault_and_no_client_is_not(repo, installed):
    assert doctor(Repo(installed))["root"].startswith("fault: No project here")
    done = repo.cli("doctor")
    assert done.returncode == 0 and "note  clients: none is set up here\n      fix: " in done.stdout


@pytest.mark.parametrize(
    "entry",
    [
        {"command": "./bin/bearings", "args": ["serve"]},
        {"command": "bearings", "args": ["serve"], "env": {"PATH": "bin"}},
    ],
)
def test_a_command_from_the_repository_runs_only_with_consent(repo, entry):
    repo.write("bin/bearings", "#!/bin/sh\n: > ran\necho 'No such module' >&2\n")
    (repo.path / "bin/bearings").chmod(0o755)
    repo.write(".mcp.json", json.dumps({"mcpServers": {"bearings": entry}}))
    assert "was not run" in doctor(repo)["handshake"] and "ran" not in repo.files()
    assert "ended before answering initialize: No such module" in doctor(repo, "--yes")["handshake"]


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("print('Welcome')", "not MCP: Welcome"),
        ("print([])", "not those of"),
        ("input(); input()", "did not answer"),
    ],
)
def test_a_server_that_misbehaves_is_described(tmp_path, monkeypatch, script, said):
    monkeypatch.setattr(handshake, "_SECONDS", 0.2 if "input" in script else 30)
    with pytest.raises(Refusal, match=said):
        handshake.shake([sys.executable, "-c", script], tmp_path, {})


def test_a_merge_driver_of_another_installation_is_noted(repo, tmp_path):
    repo.cli("init", "--merge-driver")
    assert "ok    merge driver: installed" in repo.cli("doctor").stdout
    (tmp_path / "python").touch()
    repo.git("config", "merge.bearings.driver", f"{(tmp_path / 'python').as_posix()} -m bearings.server")
    assert "note  merge driver: it runs another installation" in repo.cli("doctor").stdout

import json
import os
import sys
import tomllib

import pytest
from bearings.server.clients import detection
from bearings.server.clients.catalog import NAMES, clients
from bearings.storage import root

from support import CHECKOUT, Repo

pytestmark = pytest.mark.usefixtures("installed")
IN_PROJECT = [word for name in NAMES[:-1] for word in ("--client", name)]
THEIRS = {
    ".mcp.json": '{"mcpServers":{"other":{"command":"o"}}}',
    ".claude/settings.json": '{\n\t"hooks": {\n\t\t"SessionStart": [\n\t\t\t{"hooks": []}\n\t\t]\n\t}\n}\n',
    ".gemini/settings.json": '\ufeff{\r\n  // Me\r\n  "mcpServers": { },\r\n  "hooks": {}, /* é */\r\n}\r\n',
    ".vscode/mcp.json": "// Nothing yet",
    ".cursor/mcp.json": "{}",
    ".cursor/hooks.json": '{"version": 1, "hooks": {}}\n',
    ".codex/config.toml": "model = 'x' # Mine",
    "CLAUDE.md": "# Mine\r\n\r\nBe brief.",
    "GEMINI.md": "",
    "opencode.jsonc": '{\n  // Mine\n  "model": "x"\n}\n',
}
FIRST_INSTRUCTIONS = """\
<!-- bearings:start -->
## Project memory

This project keeps shared memory in Bearings: the `bearings` MCP tools, or the `bearings` command.

- Call `orient` before you start and after losing context, unless its reply is already in front of you.
- Record a dead end with `record_tried`, and a hard-won fact or a decision with `remember`.
- For planned work, claim one item with `pick_next` and end with `finish`.
- Commit the memory files that a reply names along with your work.
<!-- bearings:end -->
"""


def init(repo, *arguments, code=0):
    done = repo.cli("init", *arguments)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout + done.stderr


def test_every_client_is_set_up_once_and_only_codex_gets_a_path_of_this_machine(repo):
    init(repo, *IN_PROJECT)
    files = repo.files()
    for client in clients(root.named(repo.path))[:-1]:
        assert all(one.find(repo.read(one.path)) for one in client.additions)
    for path, data in files.items():
        assert data.count(str(repo.path.parent).encode()) == (path == ".codex/config.toml")
        assert sys.prefix.encode() not in data
        assert not path.endswith(".json") or json.loads(data)
    assert "Already set up" in init(repo, *IN_PROJECT)
    assert repo.files() == files
    init(repo, "--remove")
    assert os.listdir(repo.path) == [".git"]


def test_what_people_had_and_their_index_head_and_hooks_are_untouched(repo):
    for path, text in THEIRS.items():
        repo.write(path, text)
    repo.commit()
    repo.write(".git/hooks/pre-commit", "#!/bin/sh\nmine\n")
    repo.write("staged.txt", "Somebody's work")
    repo.git("add", "staged.txt")
    (repo.path / ".mcp.json").chmod(0o600)

    def git_state():
        hooks = {file.name: file.read_bytes() for file in (repo.path / ".git/hooks").iterdir()}
        return repo.git("rev-parse", "HEAD"), (repo.path / ".git/index").read_bytes(), hooks

    files, state = repo.files(), git_state()
    assert '+    "bearings": {' in init(repo, *IN_PROJECT, "--merge-driver", "--dry-run")
    for reading in (["status"], ["doctor"], ["hook", "codex"]):
        repo.cli(*reading)
    assert repo.files() == files
    init(repo, *IN_PROJECT, "--merge-driver", "--allow-tools")
    for path, text in THEIRS.items():
        rest = iter(repo.read(path))
        assert "bearings" in repo.read(path) and all(character in rest for character in text), path
    assert "\n" not in repo.read(".gemini/settings.json").replace("\r\n", "")
    assert (repo.path / ".mcp.json").stat().st_mode & 0o777 == 0o600
    assert git_state() == state
    init(repo, "--remove")
    assert (repo.files(), git_state()) == (files, state)


def test_removal_keeps_later_edits_and_what_another_client_needs(repo):
    init(repo, "--client", "cursor", "--client", "codex")
    config = json.loads(repo.read(".cursor/mcp.json"))
    config["mcpServers"]["later"] = {"command": "x"}
    repo.write(".cursor/mcp.json", json.dumps(config, indent=4))
    init(repo, "--client", "cursor", "--remove")
    assert repo.read(".cursor/mcp.json") == json.dumps({"mcpServers": {"later": {"command": "x"}}}, indent=4)
    assert repo.read("AGENTS.md").count("bearings:start") == 1


def test_an_entry_of_ones_own_is_neither_replaced_nor_removed(repo):
    repo.write(".mcp.json", mine := '{"mcpServers": {"bearings": {"command": "uv", "args": ["run"]}}}')
    assert "of your own, which is kept" in init(repo, "--client", "claude-code")
    said = init(repo, "--remove")
    assert "Remove it by hand" in said and "merge driver" not in said
    assert "not installed" in init(repo, "--remove", "--merge-driver")
    assert repo.files() == {".mcp.json": mine.encode()}


def test_a_config_that_does_not_parse_is_named_and_the_rest_is_done(repo):
    broken = {".gemini/settings.json": b'{\n"a": }', ".codex/config.toml": b"[oops", "CLAUDE.md": b"\xff"}
    for path, data in broken.items():
        repo.write(path, data)
    said = init(repo, *IN_PROJECT, code=1)
    assert "Left untouched: .gemini/settings.json:2: it is not valid JSON" in said
    assert all(said.count(path) == 1 and repo.files()[path] == data for path, data in broken.items())
    assert "bearings" in repo.read(".cursor/mcp.json")


def test_every_file_that_init_touches_is_left_alone_and_named_if_it_is_not_text(repo):
    everything = *IN_PROJECT, "--allow-tools"
    init(repo, *everything)
    paths = sorted(repo.files())
    for path in paths:
        repo.write(path, b"\xff\xfe{")
    for arguments in (everything, ("--remove",)):
        said = init(repo, *arguments, code=1)
        assert [path for path in paths if f"Left untouched: {path}" not in said] == []
        assert repo.files() == dict.fromkeys(paths, b"\xff\xfe{")


@pytest.mark.parametrize(
    ("client", "path", "text"),
    [
        ("claude-code", ".claude/settings.json", '{"hooks": {"SessionStart": {}}}'),
        ("claude-code", ".claude/settings.json", '{"permissions": {"allow": "all"}}'),
        ("gemini", ".gemini/settings.json", '{"mcpServers": []}'),
        ("codex", ".codex/config.toml", "mcp_servers = 1\n"),
        ("codex", ".codex/config.toml", "[sandbox_workspace_write]\nwritable_roots = 'x'\n"),
        ("opencode", "opencode.json", '{"mcp": '),
    ],
)
def test_one_part_of_the_wrong_shape_keeps_the_whole_file_as_it_is(repo, client, path, text):
    repo.write(path, text)
    said = init(repo, "--client", client, "--client", "claude-code", "--allow-tools", code=1)
    assert said.count(path) == 1 and f"Left untouched: {path}" in said and repo.read(path) == text


def test_allow_rules_come_only_when_asked_for_and_only_for_tools_that_run_nothing(repo):
    mine = '{"permissions": {"allow": ["Bash(ls)"], "deny": ["mcp__bearings__plan"]}}'
    repo.write(".claude/settings.json", mine)
    assert "--allow-tools" in init(repo, "--client", "claude-code")
    assert json.loads(repo.read(".claude/settings.json"))["permissions"] == json.loads(mine)["permissions"]
    init(repo, "--client", "claude-code", "--allow-tools")
    rules = json.loads(repo.read(".claude/settings.json"))["permissions"]
    tools = "unlock record_tried plan update remember recall propose_learning review_learning"
    assert rules["allow"] == ["Bash(ls)", *(f"mcp__bearings__{name}" for name in tools.split())]
    assert rules["deny"] == ["mcp__bearings__plan"]
    init(repo, "--remove")
    assert repo.read(".claude/settings.json") == mine
    assert "--client claude-code" in init(repo, "--allow-tools", code=2)


def test_codex_may_write_the_common_state_folder_and_keeps_the_users_values(repo, monkeypatch):
    mine = 'mcp_optional_startup_grace_ms = 0\n[sandbox_workspace_write]\nwritable_roots = ["/data"]\n'
    repo.write(".codex/config.toml", mine)
    repo.commit()
    linked = repo.worktree("linked")
    init(linked, "--client", "codex")
    config = tomllib.loads(linked.read(".codex/config.toml"))
    assert config["mcp_optional_startup_grace_ms"] == 0
    assert config["sandbox_workspace_write"]["writable_roots"] == ["/data", str(repo.path / ".git/bearings")]
    assert (repo.path / ".git/bearings").is_dir()
    init(linked, "--remove")
    assert linked.read(".codex/config.toml") == mine
    monkeypatch.setenv("HOME", str(repo.path.parent))
    init(repo, "--client", "codex")
    assert f'"~/{repo.path.name}/.git/bearings"' in repo.read(".codex/config.toml")


def test_init_says_when_the_projects_roots_hide_the_users_own(repo, installed, monkeypatch):
    assert "alone" not in init(repo, "--client", "codex")
    init(repo, "--remove")
    monkeypatch.setenv("CODEX_HOME", str(installed))
    (installed / "config.toml").write_text(
        "sandbox_workspace_write.writable_roots = ['/a']", encoding="utf-8"
    )
    assert f"Copy any that you need from {installed / 'config.toml'}" in init(repo, "--client", "codex")


@pytest.mark.parametrize("mine", [{}, {"bearings@bearings": True}])
def test_the_plug_in_is_turned_off_for_the_project_unless_the_user_turned_it_on(repo, mine):
    repo.write(".claude/settings.json", before := json.dumps({"enabledPlugins": mine}))
    init(repo, "--client", "claude-code")
    assert (
        json.loads(repo.read(".claude/settings.json"))["enabledPlugins"]
        == {"bearings@bearings": False} | mine
    )
    init(repo, "--remove")
    assert repo.read(".claude/settings.json") == before


def test_opencode_is_set_up_without_hiding_the_claude_file_and_doctor_starts_its_server(repo):
    repo.write("CLAUDE.md", "Mine\n")
    init(repo, "--client", "opencode")
    assert set(repo.files()) == {
        ".gitattributes",
        ".opencode/plugins/bearings.js",
        "CLAUDE.md",
        "opencode.json",
    }
    assert "ok    handshake: opencode: `bearings serve` gave" in repo.cli("doctor").stdout


def test_links_are_kept_and_never_followed_out_of_the_project(repo, installed):
    repo.write("AGENTS.md", "Mine\n")
    (repo.path / "CLAUDE.md").symlink_to("AGENTS.md")
    (repo.path / ".cursor").symlink_to(installed)
    assert ".cursor/mcp.json is a link that leads out" in init(repo, *IN_PROJECT, "--yes", code=1)
    assert os.listdir(installed) == ["bin"]
    assert (repo.path / "CLAUDE.md").is_symlink() and repo.read("AGENTS.md").count("bearings:start") == 1


def test_no_new_claude_file_hides_the_agents_file(repo):
    repo.write("AGENTS.md", "Mine\n")
    init(repo, "--client", "claude-code")
    assert "CLAUDE.md" not in repo.files() and "orient" in repo.read("AGENTS.md")


def test_a_file_outside_the_project_needs_consent_and_serves_several_projects(repo, installed):
    assert "--yes" in init(repo, "--client", "claude-desktop", code=1)
    assert os.listdir(installed) == ["bin"]
    other = repo.worktree("other")
    for project in (repo, other):
        init(project, "--client", "claude-desktop", "--yes")
    [config] = installed.rglob("claude_desktop_config.json")
    assert "ok    handshake: claude-desktop" in repo.cli("doctor").stdout
    init(repo, "--remove", "--yes")
    assert [one["args"][-1] for one in json.loads(config.read_bytes())["mcpServers"].values()] == [
        str(other.path)
    ]
    assert not repo.files()


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"pyproject.toml": "[tool.pytest.ini_options]", "Makefile": "test:\n"}, "pytest -q"),
        ({"tests/test_a.py": "", "uv.lock": ""}, "uv run pytest -q"),
        ({"package.json": '{"scripts": {"test": "vitest run"}}'}, "npm test --"),
        ({"package.json": '{"scripts": {"test": "echo no test && exit 1"}}'}, ""),
        ({"go.mod": ""}, "go test ./..."),
        ({"Makefile": "all:\ntest: all\n"}, "make test"),
    ],
)
def test_the_test_command_is_guessed_from_the_files(repo, files, command):
    for path, text in files.items():
        repo.write(path, text)
    assert detection.test_command(repo.path) == command


def test_a_client_that_is_set_up_outside_git_finds_the_project(tmp_path):
    (tmp_path / "loose").mkdir()
    folder = Repo(tmp_path / "loose")
    init(folder, "--client", "codex", "--dry-run")
    init(folder, "--remove")
    assert not any(folder.path.iterdir())
    init(folder, "--client", "codex")
    done = folder.cli("doctor")
    assert done.returncode == 0 and "ok    handshake: codex" in done.stdout


def test_the_test_command_and_the_layout_are_reported_together(repo):
    shown = init(repo, "--test-command", "make test", "--dry-run")
    assert shown.count("a dry run") == 1 and '+test_command = "make test"' in shown and "+# Plans" in shown
    assert init(repo, "--test-command", "make test").splitlines() == [
        "init: done.",
        "",
        "- create .memory-bank/bearings.toml",
        "- create .memory-bank/features/README.md",
        "- mark events as generated in .gitattributes",
    ]


def test_what_the_first_release_wrote_is_upgraded_to_what_a_new_project_gets(repo):
    repo.commit()
    fresh = repo.worktree("fresh")
    recorded = json.loads((CHECKOUT / "tests/compatibility/0.1.0/clients.json").read_text(encoding="utf-8"))
    names = [name for name in recorded if name != "claude-desktop"]
    for name in names:
        for path, text in recorded[name].items():
            repo.write(path, text)
    assert "an earlier release's start hook in .cursor/hooks.json" in repo.cli("doctor").stdout
    for project in (repo, fresh):
        assert "of your own" not in init(project, *(word for name in names for word in ("--client", name)))
    assert repo.files() == fresh.files() and b"||" not in b"".join(repo.files().values())


@pytest.mark.sweep
def test_plain_init_names_the_clients_that_are_behind_and_says_truly_what_it_changed(repo):
    recorded = json.loads((CHECKOUT / "tests/compatibility/0.1.0/clients.json").read_text(encoding="utf-8"))
    for path, text in recorded["cursor"].items():
        repo.write(path, text)
    init(repo, "--client", "gemini", "--layout", "domain")
    (repo.path / ".gitattributes").unlink()
    assert init(repo).splitlines() == [
        "The memory files are already set up.",
        "- mark events as generated in .gitattributes",
        "To update the clients that are set up here, run `bearings init --client cursor`.",
    ]
    assert repo.cli("doctor").stdout.count(".cursor/hooks.json") == 2
    said = init(repo, "--client", "cursor").splitlines()
    assert "- change AGENTS.md: renew instructions" in said
    assert any(line.startswith("- change .cursor/hooks.json: add hooks; renew start hook") for line in said)
    assert "To update" not in init(repo)


def test_a_folder_outside_git_is_told_of_init(installed, tmp_path):
    folder = Repo(tmp_path / "notes")
    folder.path.mkdir()
    assert "run `bearings init` in it" in folder.cli("remember", "Tea at four").stderr
    assert "bearings init" not in Repo(installed).cli("remember", "Tea at four").stderr
    init(folder)
    assert folder.cli("remember", "Tea at four").returncode == 0


def test_allow_tools_is_not_suggested_to_one_who_gave_it(repo):
    repo.write(".claude/settings.json", '{"enabledPlugins": []}')
    assert "--allow-tools" not in init(repo, "--client", "claude-code", "--allow-tools", code=1)


def test_instructions_of_the_first_release_stay_if_they_were_edited(repo):
    repo.write("CLAUDE.md", f"# Mine\n\n{FIRST_INSTRUCTIONS}")
    repo.write("GEMINI.md", FIRST_INSTRUCTIONS.replace("hard-won", "useful"))
    init(repo, "--client", "claude-code", "--client", "gemini")
    assert repo.read("CLAUDE.md").startswith("# Mine") and "hooks then show it" in repo.read("CLAUDE.md")
    assert "hooks then show it" not in repo.read("GEMINI.md")


def test_a_file_that_git_ignores_is_named(repo):
    repo.write(".gitignore", ".vscode/\n")
    assert "Git ignores .vscode/mcp.json. " in repo.cli("init", "--client", "vscode").stdout
    assert "Git ignores" not in repo.cli("init", "--client", "gemini").stdout

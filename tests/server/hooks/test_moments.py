"""What arrives at each moment, through the server's tool and through the command alike."""

import json
import re

import pytest

from support import remembered, wait_until_relaying

ERROR = "Traceback (most recent call last):\nsqlite3.OperationalError: database is locked"
REMEDY = "`database is locked` means that two test workers share a file. Pass -n 0."
RULES = """\
# Implementation Memory

## Active Rules

### IM-001: Quote names

File patterns: src/**/*.{sql,ddl}
Rule: Quote every name.
"""


class Conversation:
    """Sends Claude Code's events, in the form that the tool or the command gets them."""

    def __init__(self, repo, agent, by_tool, id="one"):
        self.repo, self.agent, self.by_tool, self.id = repo, agent, by_tool, id

    def another(self, id):
        return Conversation(self.repo, self.agent, self.by_tool, id)

    def send(self, name, **fields):
        event = {"hook_event_name": name, "session_id": self.id, "cwd": str(self.repo.path), **fields}
        if self.by_tool and name != "SessionStart":
            flat = {
                key: value if isinstance(value, str) else json.dumps(value) for key, value in event.items()
            }
            reply = self.agent.call("hook", **flat)
        else:
            done = self.repo.cli("hook-event", "claude-code", name, input=json.dumps(event))
            assert (done.returncode, done.stderr) == (0, "")
            reply = done.stdout
        output = json.loads(reply).get("hookSpecificOutput", {"hookEventName": name})
        assert output["hookEventName"] == name
        return output.get("additionalContext", "")

    def prompt(self, text):
        return self.send("UserPromptSubmit", prompt=text)

    def read(self, path, tool="Read", **fields):
        given = {"file_path": str(self.repo.path / path)}
        return self.send("PostToolUse", tool_name=tool, tool_input=given, **fields)

    def fails(self, command, output):
        error = f"Exit code 1\n{output}"
        return self.send("PostToolUseFailure", tool_name="Bash", tool_input={"command": command}, error=error)

    def works(self, command, output=""):
        response = {"stdout": output, "stderr": "", "interrupted": False}
        return self.send(
            "PostToolUse", tool_name="Bash", tool_input={"command": command}, tool_response=response
        )


@pytest.fixture
def agent(repo, connect):
    for path in ("src/db/pool.py", "src/db/schema.sql", "src/web.py", "notes.txt"):
        repo.write(path, "SIZE = 4\n")
    repo.commit()
    (repo.path / ".git/bearings").mkdir()  # As `init` does.
    return connect(repo)


@pytest.fixture(params=["tool", "command", "command beside a server"])
def talk(request, repo, agent, servers):
    if request.param == "command beside a server":
        servers(repo.path)
        wait_until_relaying(repo)
    return Conversation(repo, agent, request.param == "tool")


@pytest.fixture
def served(repo, agent):
    return Conversation(repo, agent, by_tool=True)


def test_a_prompt_brings_what_bears_on_it_once(talk, agent, repo):
    id = remembered(agent, text="Invoices are rounded per line, never per total")
    agent.call("record_tried", approach="Use Decimal for invoice rounding", result="Four times slower")
    repo.write("CLAUDE.md", "Fix the invoice rounding before any logo work.")
    agent.call("remember", text="The logo must keep its margin when we go on to print")
    assert talk.prompt("Keep going") == ""
    text = talk.prompt("Fix the invoice rounding")
    assert f"id {id}" in text and "Four times slower" in text and "logo" not in text
    assert talk.prompt("Fix the invoice rounding") == ""
    assert id in talk.another("two").prompt("Fix the invoice rounding")


def test_a_prompt_that_fulfils_a_when_brings_its_record_before_closer_wording(served, agent):
    agent.call("remember", text="Wrap old calls in pytest.warns", when="deprecating a function or parameter")
    agent.call("remember", text="Bump the ABI number", when="changing a parameter of the C interface")
    for word in ("amber", "birch", "cedar", "dune"):
        agent.call("remember", text=f"The prog_name parameter of {word} is deprecated")
    text = served.prompt("Now deprecate the `prog_name` parameter")
    assert "pytest.warns" in text.splitlines()[1] and "ABI" not in text


def test_a_file_brings_what_cites_it_its_folder_or_a_glob(talk, agent):
    agent.call("remember", text="Nothing here may import the web layer", files=["src/db"])
    agent.call("remember", text="Statements end with a semicolon", files=["**/*.sql"])
    agent.call("remember", text="The SIZE is what the host allows", files=["src/db/pool.py"])
    agent.call("record_tried", approach="Share one connection", result="Deadlock", files=["src/db/pool.py"])
    agent.call(
        "record_tried", approach="Pool lazily", result="Fine", outcome="worked", files=["src/db/pool.py"]
    )
    assert talk.read("src/web.py") == talk.read("../outside.py") == ""
    rows = talk.read("src/db/pool.py").splitlines()
    assert len(rows) == 4 and "Deadlock" in rows[1] and "SIZE" in rows[2] and "web layer" in rows[3]
    assert talk.read("src/db/pool.py", "Edit") == ""
    assert "semicolon" in talk.works("cd src && sed -n '1,9p' db/schema.sql | head")


def test_the_next_hook_sees_a_correction_a_hand_edit_and_staleness(talk, agent, repo):
    old = remembered(agent, text="The SIZE is four", files=["src/web.py"])
    assert "four" in talk.read("src/web.py")
    agent.call("remember", text="The SIZE is by the host", files=["src/web.py"], supersedes=old)
    text = talk.another("two").read("src/web.py")
    assert "host" in text and "four" not in text and "stale" not in text
    for path, data in repo.files().items():
        if b"by the host" in data:
            repo.write(path, data.replace(b"by the host", b"by the load"))
    repo.write("src/web.py", "SIZE = 9\n")
    assert re.search("by the load.*may be stale", talk.another("three").read("src/web.py"))


def test_a_file_brings_its_rules_and_anothers_claim(talk, agent, repo, connect):
    agent.call(
        "plan",
        title="Web",
        items=[{"name": "Add paging", "files": ["src/web.py"]}, {"name": "Mine", "files": ["notes.txt"]}],
    )
    repo.write("docs/implementation-memory.md", RULES)
    repo.commit()
    agent.call("lock", item="F002")
    assert talk.read("src/web.py") == talk.read("notes.txt") == ""
    other = connect(repo.worktree("side"))
    other.call("lock", item="F001", agent="birch")
    assert re.search(r"birch-\w+ \(worktree side.*web/F001", talk.read("src/web.py"))
    other.call("unlock", item="F001")
    assert talk.another("two").read("src/web.py") == ""
    assert "Quote every name" in talk.read("src/db/schema.sql")


def test_a_package_and_another_worktree_answer_for_their_own_files(talk, agent, repo, connect):
    repo.write("pkg/.memory-bank/bearings.toml", "")
    repo.write("pkg/api.py", "")
    assert repo.cli("remember", "The API is frozen", "--files", "api.py", "--root", "pkg").returncode == 0
    agent.call("remember", text="Owned by the platform team", files=["pkg"])
    repo.commit()
    side = repo.worktree("side")
    for id, path in (("one", "pkg/api.py"), ("two", side.path / "pkg/api.py")):
        text = talk.another(id).read(path)
        assert text.count("frozen") == text.count("platform team") == 1


def test_at_most_three_records_and_1200_characters_come_at_a_time(served, agent):
    for number, size in enumerate((3000, 20, 500, 20, 500, 20, 900)):
        agent.call("remember", text=f"Point{number}x " + f"w{number}q " * (size // 4), files=["src/web.py"])
    texts = [served.read("src/web.py") for _ in range(7)]
    assert all(len(text) <= 1200 and text.count("; id ") <= 3 for text in texts)
    assert sorted(re.findall(r"Point(\d)x", "".join(texts))) == list("0123456")


def test_of_many_records_on_a_file_the_prompts_comes_first(served, agent, repo):
    agent.call("remember", text="Cookies need SameSite here", files=["src/web.py"])
    repo.write(".memory-bank/bearings.toml", 'hooks_off = ["prompt"]')
    for word in ("amber", "birch", "cedar", "dune"):
        agent.call("remember", text=f"The {word} handler is slow", files=["src/web.py"])
    served.prompt("Please look at why logging in drops cookies in the embedded checkout frame on Safari")
    assert "SameSite" in served.read("src/web.py").splitlines()[1]
    assert "SameSite" not in served.another("two").read("src/web.py")


def test_a_word_that_two_records_on_a_file_share_still_counts(served, agent, repo):
    repo.write(".memory-bank/bearings.toml", 'hooks_off = ["prompt"]')
    agent.call("record_tried", approach="Share a socket", result="Hangs", files=["src/web.py"])
    for word in ("pager", "other pager", "amber", "birch", "cedar", "dune"):
        agent.call("remember", text=f"The {word} is slow, which would matter", files=["src/web.py"])
    served.prompt("Which pager would lose colours?")
    rows = served.read("src/web.py").splitlines()
    assert "pager" in rows[1] and "pager" in rows[2] and "Hangs" in rows[3]


def test_a_failure_brings_the_record_that_quotes_it(talk, agent):
    agent.call("remember", text=REMEDY)
    assert talk.fails("pytest", "KeyError: 'user'") == talk.works("cat old.log", ERROR) == ""
    assert talk.works("pytest", ERROR) == ""
    assert REMEDY in talk.fails("pytest", ERROR)
    assert talk.fails("pytest", ERROR) == talk.works("pytest -n0") == ""
    assert REMEDY in talk.another("piped").works("pytest 2>&1 | tail -5", ERROR)
    assert REMEDY in talk.another("pasted").prompt(f"What is this?\n{ERROR}")


def test_a_known_failure_needs_no_telltale_word(served, agent):
    agent.call("remember", text="tar: This does not look like a tar archive → git lfs pull")
    output = (
        "tar: This does not look like a tar archive\ntar: Exiting with failure status due to previous errors"
    )
    assert "git lfs pull" in served.fails("tar xf data.tar", output)


def test_a_personal_record_arrives_and_leaves_no_word_in_the_repository(talk, agent, repo, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(repo.path.parent / "data"))
    agent.call("remember", text="I use fish", personal=True)
    assert talk.fails("pytest", ERROR) == ""
    agent.call("remember", text=REMEDY, personal=True)
    assert re.search(r"share a file.*\[personal\]", talk.fails("pytest", ERROR))
    assert not any(b"test workers" in file.read_bytes() for file in repo.path.rglob("*") if file.is_file())


def test_a_fix_is_asked_for_once_after_two_failures(talk):
    assert talk.fails("make lint", "boom") == talk.works("make lint") == ""
    for _ in range(2):
        assert talk.fails("make test", "boom") == talk.fails("grep x notes.txt", "") == ""
    assert talk.works("grep x notes.txt") == talk.works("make lint") == ""
    assert "failed 2 times and now works" in talk.works("cd . && TZ=UTC make -j1 test 2>&1 | tail")
    assert talk.fails("make test", "boom") == talk.fails("make test", "boom") == talk.works("make test") == ""


def test_what_the_agent_has_seen_or_written_is_not_given_again(served, agent):
    agent.call("remember", text="Shown at the start", files=["notes.txt"])
    assert "Shown at the start" in served.send("SessionStart", source="startup")
    reply = [{"type": "text", "text": agent.call("remember", text="Just written", files=["notes.txt"])}]
    served.send("PostToolUse", tool_name="mcp__bearings__remember", tool_input={}, tool_response=reply)
    assert served.read("notes.txt") == ""


def test_a_record_comes_again_after_a_compaction_and_to_a_subagent(talk, agent, repo):
    agent.call("remember", text="Never migrate production", pin=True)
    agent.call("remember", text="Keep it ASCII", files=["notes.txt"])
    repo.write(".memory-bank/bearings.toml", 'hooks_off = ["start"]')
    assert "ASCII" in talk.read("notes.txt")
    pins = talk.send("SubagentStart", agent_id="sub")
    assert "## Always\n- Never migrate production" in pins and "ASCII" not in pins
    assert "ASCII" in talk.read("notes.txt", agent_id="sub")
    assert talk.send("SessionStart", source="resume") == talk.read("notes.txt") == ""
    for name in ("SessionStart", "PreCompact"):
        talk.send(name, source="compact")
        assert "ASCII" in talk.read("notes.txt")


def test_a_stop_leaves_a_checkpoint_until_a_handoff_is_newer(talk, agent, repo):
    token = "ghp_" + "a1B2" * 9
    repo.write("src/web.py", "SIZE = 5\n")
    talk.fails(f"TOKEN={token} pytest", ERROR)
    before = repo.files()
    assert (
        talk.send("Stop", last_assistant_message=f"Paging is half done. {token} <private>Ann</private>") == ""
    )
    talk.prompt("Thanks")  # A server asks git after its reply, and the next hook waits for that.
    text = agent.call("orient")
    assert all(part in text for part in ("src/web.py", "database is locked", "> Paging is half done."))
    kept = b"".join(file.read_bytes() for file in (repo.path / ".git/bearings").glob("hooks.sqlite*"))
    assert token.encode() not in kept and b"Ann" not in kept and repo.files() == before
    agent.session.shows_personal = False  # As it is over HTTP.
    assert "half done" not in agent.call("orient")
    agent.session.shows_personal = True
    repo.git("switch", "-qc", "other")
    assert "half done" not in agent.call("orient")
    repo.git("switch", "-q", "main")
    agent.call("remember", text="Paging works but for the last page", kind="progress")
    assert "half done" not in agent.call("orient")


def test_forgetting_a_record_also_drops_the_checkpoint_that_may_repeat_it(served, agent, repo):
    id = remembered(agent, text="The door code is swordfish", files=["notes.txt"])
    assert "swordfish" in Conversation(repo, agent, by_tool=False).read("notes.txt")
    served.send("Stop", last_assistant_message="I noted swordfish")
    agent.call("maintain", action="forget", target=id, apply=True)
    assert not any(b"swordfish" in file.read_bytes() for file in repo.path.rglob("*") if file.is_file())


def test_a_setting_turns_each_moment_off(talk, agent, repo):
    agent.call("remember", text=REMEDY, files=["notes.txt"], pin=True)
    repo.write(
        ".memory-bank/bearings.toml",
        'hooks_off = ["prompt", "file", "failure", "fix", "subagent", "checkpoint"]',
    )
    said = [
        talk.prompt("Why do two test workers share a file?"),
        talk.read("notes.txt"),
        talk.send("SubagentStart"),
    ]
    said += [talk.fails("pytest", ERROR), talk.fails("pytest", ERROR), talk.works("pytest")]
    talk.send("Stop", last_assistant_message="Half done")
    assert not any(said) and "Half done" not in agent.call("orient")
    repo.write(".memory-bank/bearings.toml", 'hooks_off = ["files"]')
    assert "hooks_off must be a list of" in agent.call("orient")


def test_doctor_says_what_was_shown_and_its_cost(served, agent, repo):
    id = remembered(agent, text="Keep it ASCII", files=["notes.txt"])
    size = len(served.read("notes.txt"))
    assert f"just now, file, {size} characters: {id} (Keep it ASCII)" in repo.cli("doctor").stdout


@pytest.mark.parametrize(
    ("client", "name", "event"),
    [
        (
            "gemini",
            "AfterTool",
            {
                "tool_name": "run_shell_command",
                "tool_input": {"command": "pytest"},
                "tool_response": {"llmContent": f"Output: {ERROR}\nExit Code: 1"},
            },
        ),
        (
            "cursor",
            "postToolUse",
            {
                "tool_name": "Shell",
                "tool_input": {"command": "pytest"},
                "tool_output": json.dumps({"exitCode": 1, "stdout": ERROR}),
            },
        ),
        (
            "cursor",
            "postToolUseFailure",
            {"tool_name": "Shell", "tool_input": {"command": "pytest"}, "error_message": ERROR},
        ),
        (
            "vscode",
            "PostToolUse",
            {"tool_name": "run_in_terminal", "tool_input": {"command": "pytest"}, "tool_response": ERROR},
        ),
        ("vscode", "PostToolUse", {"tool_name": "read_file", "tool_input": {"filePath": "notes.txt"}}),
        (
            "codex",
            "PostToolUse",
            {
                "tool_name": "apply_patch",
                "tool_input": {"command": "*** Begin Patch\n*** Update File: notes.txt\n"},
            },
        ),
    ],
)
def test_each_clients_own_event_is_understood(repo, agent, client, name, event):
    agent.call("remember", text=REMEDY, files=["notes.txt"])
    output = json.loads(repo.cli("hook-event", client, name, input=json.dumps(event)).stdout)
    text = (
        output["additional_context"]
        if client == "cursor"
        else output["hookSpecificOutput"]["additionalContext"]
    )
    assert REMEDY in text


def test_bad_events_get_silence(repo, agent):
    agent.call("remember", text=REMEDY, files=["notes.txt"])
    odd = [
        {"tool_name": ["Read"], "tool_input": 7, "cwd": {}},
        {"tool_name": "Read", "tool_input": {"file_path": "a\0b" * 9000}, "cwd": "\0"},
        {
            "tool_name": "Bash",
            "tool_input": {"command": "'(" * 50_000},
            "tool_response": "Error: " + "a/" * 500_000,
        },
        {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_response": "Error: " + "a." * 500_000},
        {"tool_name": "Bash", "tool_input": '{"a":' * 50_000},
    ]
    for fields in odd:
        assert agent.call("hook", hook_event_name="PostToolUse", **fields) == "{}"
    assert agent.call("hook") == agent.call("hook", hook_event_name="Unknown") == "{}"
    for text in ("", "{", "[]", "[" * 100_000, *map(json.dumps, odd[:2])):
        done = repo.cli("hook-event", "gemini", "AfterTool", input=text)
        assert (done.returncode, done.stdout, done.stderr) == (0, "{}\n", "")


def test_damage_and_a_store_that_is_down_cost_no_answer_for_long(repo, agent, monkeypatch):
    agent.call("remember", text="Keep it ASCII", files=["notes.txt"])
    talk = Conversation(repo, agent, by_tool=False)
    assert talk.read("notes.txt")
    for file in (repo.path / ".git/bearings").rglob("*hooks*.sqlite"):
        file.write_bytes(b"rubbish" * 1000)
    repo.write(".memory-bank/bearings.toml", "[broken")
    assert "ASCII" in talk.read("notes.txt") + talk.read("notes.txt")
    monkeypatch.setenv("BEARINGS_STORE", f"postgresql:///x?host={repo.path}")
    assert "ASCII" in talk.another("two").read("notes.txt")
    assert (repo.path / ".git/bearings/store-down").exists()

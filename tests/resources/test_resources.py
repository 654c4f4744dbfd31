"""Resources and prompts through a real client."""

import pytest
from bearings.resources import prompts
from mcp import MCPError


def refusal(agent, uri):
    with pytest.raises(MCPError) as caught:
        agent.read(uri)
    return str(caught.value)


def test_every_listed_resource_reads_in_an_empty_and_a_used_project(repo, connect):
    agent = connect(repo)

    def read_all():
        listed = agent.portal.call(agent.client.list_resources).resources
        return {resource.name: agent.read(resource.uri) for resource in listed}

    assert len(read_all()) == 9
    agent.call("plan", title="Shop", items=[{"name": "Basket"}])
    item, handle = agent.pick()
    agent.call("record_tried", item=item, approach="Cookies", result="Too small")
    ids = {
        kind: agent.call("remember", kind=kind, text=f"A {kind}").split()[2].rstrip(".")
        for kind in ("fact", "note", "decision", "idea")
    }
    texts = read_all()
    expected = {
        "status": "Cookies",
        "ledger": "Cookies",
        "tickets": "Basket",
        "claims": handle,
        "adrs": "A decision",
    }
    expected |= {
        "backlog": "A idea",
        "notes": "A note",
        "events": "A fact",
        ".memory-bank/backlog.md": "A idea",
    }
    assert {name: text for name, text in expected.items() if text not in texts[name]} == {}
    assert "Too small" in agent.read("memory://tickets/shop/F001")
    for stem, kind in (("adrs", "decision"), ("notes", "note"), ("events", "fact")):
        assert f"A {kind}" in agent.read(f"memory://{stem}/{ids[kind]}")


def test_a_resource_takes_a_root(repo, connect):
    side, agent = repo.worktree("side"), connect(repo)
    agent.call("plan", title="Shop", items=[{"name": "Basket"}], root=str(side.path))
    assert "Basket" in agent.read(f"memory://tickets?root={side.path}")
    assert "Basket" not in agent.read("memory://tickets")


def test_only_memory_files_can_be_read(repo, connect, tmp_path):
    agent = connect(repo)
    agent.call("remember", kind="note", text="A note")
    repo.write(".env", "not memory")
    (tmp_path / "outside.md").write_text("not memory", encoding="utf-8")
    (repo.path / ".memory-bank/notes/env.md").symlink_to(repo.path / ".env")
    (repo.path / ".memory-bank/notes/out.md").symlink_to(tmp_path / "outside.md")
    for path in (
        ".env",
        ".git/config",
        "%2E%2E/outside.md",
        ".memory-bank/notes/env.md",
        ".memory-bank/notes/out.md",
    ):
        assert "not a memory file" in (said := refusal(agent, f"memory://file/{path}")) or "outside" in said


@pytest.mark.parametrize(
    ("uri", "named"),
    [
        ("memory://nope", "There are: memory://status"),
        ("memory://tickets?page=9", "the last is 1"),
        ("memory://tickets?p=1", "?page="),
        ("memory://tickets/F001", "No item"),
    ],
)
def test_a_bad_uri_is_refused_with_the_cause(repo, connect, uri, named):
    assert named in refusal(connect(repo), uri)


def test_every_prompt_renders_with_no_placeholder_left(repo, connect):
    agent = connect(repo)
    names = [prompt.name for prompt in agent.portal.call(agent.client.list_prompts).prompts]
    assert names == list(prompts.PROMPTS) and len(names) == 5
    for name in names:
        assert "{{" not in agent.portal.call(agent.client.get_prompt, name).messages[0].content.text
    assert (
        "Scope: shop."
        in agent.portal.call(agent.client.get_prompt, "work", {"scope": "shop"}).messages[0].content.text
    )

"""Search by words alone: what matches, what stays unsaid, and what counts as a repeat."""

import json
from pathlib import Path

import pytest
from bearings.memory.records import likeness, words
from hypothesis import given
from hypothesis import strategies as st

from support import Agent, Clock, Repo

FACTS = [
    "The decoder is written in C++",
    "The exporter is written in C#",
    "Authentication needs a refresh token",
    "The auth header is dropped by the proxy",
    "XMLParser chokes on empty tags",
    "Migrating takes an exclusive lock",
    "Keep the worker going after a failed job, and continue with the next",
]
PAIRS = json.loads((Path(__file__).parents[3] / "benchmarks/prompts/dev.json").read_bytes())["pairs"]


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    agent = Agent(Repo.create(tmp_path_factory.mktemp("library")))
    for text in FACTS:
        agent.call("remember", text=text)
    yield agent
    agent.close()


def found(reply):
    return [row.removeprefix("  ↳ ") for row in reply.split("\n") if row.startswith("  ↳ ")]


@pytest.mark.parametrize(
    ("query", "wanted"),
    [("C++", [0]), ("c#", [1]), ("auth", [3, 2]), ("xml parser", [4]), ("xmlparser", [4]), ("migrate", [5])],
)
def test_a_query_finds_just_these_in_this_order(library, query, wanted):
    assert found(library.call("recall", query=query)) == [FACTS[number] for number in wanted]


@pytest.mark.parametrize(
    "task",
    [
        "keep going",
        "continue",
        "ok, next",
        "that failed, try again",
        "Draft the launch announcement for the spring conference, with a header image, three quotes, "
        "pricing tiers, a token of thanks to the volunteers, travel directions and the dinner menu",
    ],
)
def test_chat_and_chance_words_bring_up_nothing(library, task):
    assert "## Related" not in library.call("orient", task=task)


def test_a_rare_word_of_the_task_beats_routine_records_on_its_file(repo, connect):
    agent = connect(repo)
    repo.write("src/app.py", "")
    for number in range(9):
        agent.call("remember", text=f"Routine remark {number}", files=["src/app.py"])
    agent.call("remember", text="The zanzibar gateway wants dates as text")
    related = agent.call("orient", task="Add retries to calls to zanzibar and log them", files=["src/app.py"])
    assert related.index("zanzibar gateway") < related.index("Routine remark")


def test_recall_filters_by_tag_file_and_day_with_or_without_a_query(repo, connect):
    clock = Clock()
    agent = connect(repo, clock=clock)
    repo.write("db/pool.py", "")
    agent.call("remember", text="Old timeout", tags=["db"], files=["db/pool.py"])
    clock.skipped += 3 * 86400
    agent.call("remember", text="New timeout", tags=["web"])
    new_day, old_day = (row.split(" · ")[2] for row in agent.call("recall").split("\n")[:3:2])
    for query in ("", "timeout"):
        for only in ({"tag": "DB"}, {"file": "db"}, {"file": "./db/pool.py"}, {"until": old_day}):
            assert found(agent.call("recall", query=query, **only)) == ["Old timeout"]
        assert found(agent.call("recall", query=query, since=new_day)) == ["New timeout"]
        assert "fewer filters" in agent.call("recall", query=query, tag="db", since=new_day)
    assert "`since` must be a day" in agent.refused("recall", since="last week")
    assert "is after `until`" in agent.refused("recall", since=new_day, until=old_day)


def test_paging_through_many_matches_gives_each_once(repo, connect):
    agent = connect(repo)
    agent.call(
        "plan", title="Many", items=[{"name": f"Timeout {'long ' * (n % 7)}case{n}"} for n in range(70)]
    )
    pages = [agent.call("recall", query="long timeout", limit=25, cursor=str(start)) for start in (0, 25, 50)]
    hits = [hit for page in pages for hit in found(page)]
    assert hits == found(agent.call("recall", query="long timeout", limit=100)) and len(set(hits)) == 70


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Migrate the users table", "Migrating the users table."),
        ("Hash with SHA-256", "SHA-256 hashing"),
        ("Don't cache responses", "do not cache the responses"),
        ("Pin numpy<2", "Try pinning numpy < 2"),
        ("Increase the timeout to 60s", "Raise timeout to 60 s"),
        ("Lowercase the title", "Lowercased the title"),
        ("Retry the failed request using `httpx`", "retried a failed request with httpx"),
        ("Trim it and replace spaces", "Trimming it and replacing the spaces"),
        ("Use a lock", "Using the lock"),
        ("Compress the log", "Compressing the log"),
        ("Run `make  check`", "running make check"),
        ("Очистить кэш", "очистить кэш."),
    ],
)
def test_a_light_rewording_is_a_repeat(one, other):
    assert likeness.is_repeat(one, other) and likeness.is_repeat(other, one)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Build with the cache", "Build without the cache"),
        ("Build with the cache", "Build the cache"),
        ("Cache the build", "Build the cache"),
        ("Migrate before the deploy", "Migrate after the deploy"),
        ("Pin numpy<2", "Pin numpy>=2"),
        ("Pin numpy<2", "Pin numpy<=2"),
        ("Enable pooling", "Do not enable pooling"),
        ("Enable pooling", "Enable pooling for reads"),
        ("Raise the limit to 10", "Raise the limit by 10"),
        ("Wait 1.5 s", "Wait 15 s"),
        ("Run it with -v", "Run it with -V"),
        ("Try plan A first", "Try plan first"),
        ("Use x == y", "Use x != y"),
        ("Use the signed type", "Use the unsigned type"),
        ("Rename user to users", "Rename users to user"),
        ("Copy a to b", "Copy to b"),
        ("Pass handler() to onClick", "Pass handler to onClick"),
        ("Call list.remove", "Call list.delete"),
        ("Use sort", "Use sorted"),
        ("Style `.board .piece`", "Style `.board.piece`"),
        ("Run `rm -rf dist /tmp`", "Run `rm -rf dist/tmp`"),
        ("Set FOO= bar", "Set FOO=bar"),
        ("Split on ' '", "Split on ''"),
        ("Call `split(' ')`", "Call `split('  ')`"),
        ("pnpm add color", "pnpm add colors"),
        ("Query the user table", "Query the users table"),
        ("user table gets the index", "users table gets the index"),
        ("Join orders and user", "Join orders and users"),
        ("Serve it over http", "Serve it over https"),
        ("Use the pg-pool package", "Use the pgpool package"),
        ("Re-sign the token", "Resign the token"),
        ("Use a Map", "Use a map"),
        ("Read the TOKEN variable", "Read the TOKENS variable"),
        ("Call remove on the session", "Call delete on the session"),
        ("Advance the a pawn", "Advance the pawn"),
        ("Use `item`", "Use `items`"),
        ("Call the /users endpoint", "Call the /user endpoint"),
        ("Format it with %Y", "Format it with %y"),
        (r"Match \d", r"Match \D"),
        ("Limit it to 10 Mb", "Limit it to 10 MB"),
        ("Set font-size", "Set fontSize"),
        ('Join with ", "', 'Join with " "'),
        ("Sign with <private>one key</private>", "Sign with <private>another</private>"),
        ("Sign with <private>one key</private>", "Sign with [private]"),
        ("Заменить кэш базой", "Заменить кэшем базу"),
        ("Собрать с кэшем", "Собрать без кэша"),
        ("使用缓存构建", "不使用缓存构建"),
        *((pair["tried"], pair["asked"]) for pair in PAIRS if not pair["same"]),
    ],
)
def test_a_different_approach_is_no_repeat(one, other):
    assert not likeness.is_repeat(one, other)


def test_an_opposite_is_shown_apart_from_the_repeat(repo, connect):
    agent = connect(repo)
    agent.call("record_tried", approach="Write with a transaction", result="Deadlock")
    agent.call("record_tried", approach="Write without a transaction", result="Torn rows")
    strong, repeat, weak, opposite = agent.call("record_tried", approach="Writing with a transaction").split(
        "\n"
    )
    assert "and failed" in strong and "Deadlock" in repeat and "Something like" in weak and "Torn" in opposite


@given(st.text(st.sampled_from("aZ9_-+#. 'я池é\0") | st.characters(), max_size=30))
def test_a_text_has_every_term_that_it_asks_for_and_repeats_itself(text):
    assert {term.token for term in words.terms(text)} <= set(words.tokens(text))
    assert likeness.is_repeat(text, text)

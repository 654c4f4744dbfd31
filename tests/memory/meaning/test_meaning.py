"""Search by meaning, with the real model."""

import json
import sqlite3
import threading
from contextlib import closing

import pytest
from bearings.memory.records import meaning

from support import wait_until

FACTS = {
    "photos": "Portrait photos are saved sideways with an EXIF orientation tag",
    "money": "Amounts are integer cents, since floats drift when rounded",
    "pool": "Forgetting to close a cursor leaks a database connection",
}
QUESTION = "why do the pictures that users upload appear rotated in the gallery"


def stored(repo):
    """The row count of the clone's vectors, by the record that owns them."""
    counts = {}
    for path in (repo.path / ".git/bearings/meaning").glob("vectors-*.sqlite"):
        with closing(sqlite3.connect(path)) as connection:
            if connection.execute("SELECT 1 FROM sqlite_master").fetchone():
                counts |= dict(connection.execute("SELECT owner, count(*) FROM vectors GROUP BY owner"))
    return counts


def remember(agent, text, **arguments):
    return agent.call("remember", text=text, **arguments).split()[2].rstrip(".")


@pytest.fixture
def agent(with_model, connect, monkeypatch):
    monkeypatch.setattr(meaning, "_GRACE_SECONDS", 60)  # What a write finds must not depend on the load.
    agent = connect(with_model)
    for text in FACTS.values():
        remember(agent, text)
    return agent


@pytest.fixture
def embedded(model, monkeypatch):
    """Every text that this process gives to the model."""
    from bearings.storage.meaning.model import Model

    texts, embed = [], Model.embed
    monkeypatch.setattr(Model, "embed", lambda self, text: texts.append(text) or embed(self, text))
    return texts


def test_every_way_in_finds_a_record_that_shares_no_word(with_model, agent):
    assert FACTS["photos"] in agent.call("recall", query=QUESTION).split("\n")[1]
    related = agent.call("orient", task=QUESTION)
    assert FACTS["photos"] in related and FACTS["money"] not in related
    assert FACTS["photos"] in with_model.cli("recall", QUESTION).stdout
    agent.call("plan", title="Gallery", items=[{"name": "Pictures that users upload appear rotated"}])
    assert FACTS["photos"] in agent.call("pick_next")
    assert "much like" in agent.call("remember", text="An unclosed cursor keeps its DB link open for good")
    for chat in ("keep going", "thanks, looks good", "write a haiku about Mondays"):
        assert "## Related" not in agent.call("orient", task=chat)


def test_a_prompt_hook_that_runs_as_a_command_has_the_model_of_a_running_server(with_model, agent, servers):
    def at_the_prompt():
        return with_model.cli(
            "hook-event", "gemini", "BeforeAgent", input=json.dumps({"prompt": QUESTION})
        ).stdout

    assert at_the_prompt() == "{}\n"
    servers(with_model.path)
    wait_until(lambda: FACTS["photos"] in at_the_prompt(), 60)


def test_hits_say_so_when_none_has_a_word_of_the_query(agent):
    assert "None of these has your words" in agent.call("recall", query=QUESTION)
    assert "None of these" not in agent.call("recall", query="rotated portraits")


def test_a_reworded_attempt_is_shown_and_an_opposite_is_not_called_a_repeat(agent):
    agent.call("record_tried", approach="Resize the pictures before sending them", result="Too blurry")
    for approach in ("Shrink images prior to upload", "Resize the pictures after sending them"):
        reply = agent.call("record_tried", approach=approach)
        assert "Too blurry" in reply and "Something like it" in reply and "This was tried" not in reply


def test_recording_an_attempt_leaves_the_model_to_the_background(with_model, agent, monkeypatch):
    from bearings.storage.meaning.model import Model

    agent.call("record_tried", approach="Resize the pictures before sending them", result="Too blurry")
    agent.call("recall", query=QUESTION)
    before, threads, embed = stored(with_model), set(), Model.embed
    monkeypatch.setattr(
        Model, "embed", lambda model, text: threads.add(threading.current_thread().name) or embed(model, text)
    )
    assert "Too blurry" in agent.call("record_tried", approach="Resize pictures before sending", result="No")
    wait_until(lambda: len(stored(with_model)) > len(before))
    assert threads == {"embedder"}


def after_recording(agent, approach, /, conversation="one", cwd="", **more):
    """The reply of `record_tried`, and that of its hook."""
    given = {"approach": approach, "result": "No", **more}
    _, reply = agent.attempt("record_tried", **given)
    event = {"hook_event_name": "PostToolUse", "session_id": conversation, "tool_response": reply}
    event |= {"tool_name": "mcp__bearings__record_tried", "tool_input": json.dumps(given), "cwd": cwd}
    return reply, agent.call("hook", **event)


def test_the_hook_after_recording_an_attempt_brings_what_it_rewords(with_model, agent):
    agent.call("plan", title="Gallery", items=[{"name": "Uploads"}])
    after_recording(agent, "Resize the pictures before sending them", result="Too blurry…", item="F001")
    assert after_recording(agent, "Restart the worker")[1] == "{}"
    agent.call("recall", query=QUESTION)
    reply, said = after_recording(agent, "Shrink images prior to upload", item="F001")
    assert "Too blurry" not in reply and "Too blurry" in said
    assert "Shrink" not in said and "worker" not in said
    assert "Too blurry" in after_recording(agent, "Scale the photos down first", item="F001")[1]
    reply, said = after_recording(agent, "Resize the pictures after sending them", "two", item="F001")
    assert "Too blurry" in reply and "Too blurry" not in said
    for refused in ({"item": "F001", "outcome": "bad"}, {"item": "Recorded as failed"}):
        assert after_recording(agent, "Downsize the photos to be sent", **refused)[1] == "{}"
    with_model.write(".memory-bank/bearings.toml", 'hooks_off = ["attempt"]')
    assert after_recording(agent, "Make the images smaller before the upload", item="F001")[1] == "{}"


def test_the_hook_brings_a_rewording_for_which_the_reply_had_no_room(agent):
    agent.call("recall", query=QUESTION)
    earlier = "Parse the multipart body with larger chunks for each read call"
    agent.call("record_tried", approach=earlier, result="No faster")
    for way in ("in a thread", "lazily", "in Rust"):
        agent.call("record_tried", approach=f"Parse file uploads {way}", result="No")
    reply, said = after_recording(agent, "Read bigger chunks when parsing file uploads")
    assert "No faster" not in reply and "No faster" in said


def test_the_hook_looks_in_the_project_that_the_attempt_was_recorded_in(with_model, agent):
    with_model.write("gallery/.memory-bank/bearings.toml", "")
    root = str(with_model.path / "gallery")
    agent.call("record_tried", approach="Resize the pictures before sending them", result="Blurry", root=root)
    agent.call("recall", query=QUESTION, root=root)
    assert "Blurry" in after_recording(agent, "Shrink images prior to upload", root=root)[1]
    with_model.write("src/app.py", "")
    elsewhere = str(with_model.path / "src")
    assert "Blurry" in after_recording(agent, "Scale the photos down first", cwd=elsewhere, root="gallery")[1]


@pytest.mark.parametrize("naming", ["item", "agent"])
def test_the_hook_follows_a_claim_to_its_worktree_as_the_write_did(with_model, agent, naming):
    with_model.commit()
    side = str(with_model.worktree("side").path)
    agent.call("plan", title="Gallery", items=[{"name": "Uploads"}], root=side)
    item, handle = agent.pick(root=side)
    claim = {"item": item} if naming == "item" else {"agent": handle}
    agent.call("record_tried", approach="Resize the pictures before sending them", result="Blurry", **claim)
    agent.call("recall", query=QUESTION, root=side)
    _, said = after_recording(agent, "Shrink images prior to upload", **claim)
    assert "Blurry" in said and "unmerged" not in said


def test_a_question_has_no_hook_whatever_its_reply_quotes(agent):
    for way in ("in a thread", "lazily", "in Rust", "in chunks"):
        agent.call("record_tried", approach=f"Parse uploads {way}", result="Recorded as failed on CI (id 42)")
    assert after_recording(agent, "Parse uploads twice", result="")[1] == "{}"


def test_a_server_takes_an_attempt_as_the_first_event_of_a_command(with_model, servers):
    [server] = servers(with_model.path)
    server.call("record_tried", approach="Resize the pictures before sending them", result="Too blurry")
    server.call("recall", query=QUESTION)
    given = {"approach": "Shrink images prior to upload", "result": "No"}
    reply = server.call("record_tried", **given)
    event = {"tool_name": "mcp_bearings_record_tried", "tool_input": given, "tool_response": reply}
    assert "Too blurry" in with_model.cli("hook-event", "gemini", "AfterTool", input=json.dumps(event)).stdout


def test_the_end_of_a_long_record_and_its_when_are_found(agent):
    filler = "The release train leaves on Tuesdays and the notes are drafted on Mondays. " * 40
    long = remember(agent, filler + "Passwords are hashed with Argon2 and salted. " * 8, kind="note")
    timely = remember(agent, "Only rustls works here", when="adding a library that makes web requests")
    assert long in agent.call("recall", query="how do we protect login secrets", limit=1)
    assert timely in agent.call("recall", query="pull in an HTTP client dependency", limit=1)


def test_a_server_loads_the_model_only_to_search_and_then_embeds_unasked(with_model, embedded, agent):
    agent.call("record_tried", approach="Restart it", result="No")
    agent.call("orient")
    agent.call("recall")
    assert embedded == []
    agent.call("recall", query=QUESTION)
    id = remember(agent, "The scheduler runs in UTC")
    wait_until(lambda: id in stored(with_model))
    assert embedded.count("The scheduler runs in UTC") == 1


def test_nothing_that_must_not_wait_does_while_the_model_loads(agent, monkeypatch):
    from bearings.memory.project.project import Project
    from bearings.memory.records import search
    from bearings.storage.meaning.model import Model

    may_load, load = threading.Event(), Model.load
    monkeypatch.setattr(Model, "load", lambda model: may_load.wait(60) and load(model))

    def related(text):
        with Project(agent.session, agent.session.locate()).reading() as view:
            return [record.text for record in search.related(view, text, ())]

    try:
        assert related("the EXIF orientation tag") == [FACTS["photos"]] and related(QUESTION) == []
        remember(agent, "The scheduler runs in UTC")
        agent.call("record_tried", approach="Restart it", result="No")
    finally:
        may_load.set()
    wait_until(lambda: related(QUESTION) == [FACTS["photos"]])


def test_a_write_lands_and_answers_by_words_while_the_loaded_model_is_stuck(agent, monkeypatch):
    from bearings.storage.meaning.model import Model

    agent.call("record_tried", approach="Restart the worker", result="Still hangs")
    agent.call("recall", query=QUESTION)
    may_embed, embed, waits = threading.Event(), Model.embed, []

    def stuck(model, text):
        waits.append(may_embed.wait(20))
        return embed(model, text)

    monkeypatch.setattr(Model, "embed", stuck)
    monkeypatch.setattr(meaning, "_GRACE_SECONDS", 0)
    try:
        assert "much like" in agent.call("remember", text=FACTS["money"] + " up")
        assert "Still hangs" in agent.call("record_tried", approach="Restart the workers", result="No")
        assert waits == []
    finally:
        may_embed.set()


def test_a_record_that_is_not_embedded_yet_is_found_by_its_words(agent, monkeypatch):
    from bearings.storage.meaning.embedder import Embedder

    agent.call("recall", query=QUESTION)
    monkeypatch.setattr(Embedder, "request", lambda self, wanted: None)
    remember(agent, "The scheduler drops leap seconds")
    assert "drops leap" in agent.call("recall", query="scheduler and leap seconds", limit=1)
    assert "drops leap" in agent.call("orient", task="Make the scheduler handle leap seconds")


@pytest.mark.parametrize("without_vectors", [0, 1, 20])
def test_reordered_words_are_a_near_copy_with_or_without_a_vector(agent, monkeypatch, without_vectors):
    from bearings.storage.meaning.embedder import Embedder

    agent.call("recall", query=QUESTION)
    monkeypatch.setattr(Embedder, "request", lambda self, wanted: None)
    late = [f"Queue q{number}x is drained by job j{number}x" for number in range(without_vectors)]
    for text in late:
        remember(agent, text)
    for text in (*FACTS.values(), *late[:1]):
        reply = agent.call("remember", text=" ".join(reversed(text.split())))
        assert "much like" in reply and text in reply
    assert "much like" not in agent.call("remember", text="The office plants are watered on Fridays")


TRAINS = "The release train leaves on Tuesdays and the notes are drafted on Mondays. "
LICENCE = "Redistribution and use in source and binary forms are permitted. " * 40


@pytest.mark.parametrize(
    ("stored_first", "copy"),
    [
        (
            {"title": "SHA-1 as the default HMAC digest of Signer", "text": "Keep it as it is for now."},
            "Do not keep it as it is for now.",
        ),
        (
            {"text": "Перед релизом run uv lock --upgrade and commit uv.lock", "when": "cutting a release"},
            "Run uv lock --upgrade and commit uv.lock",
        ),
        ({"text": TRAINS}, LICENCE + TRAINS),
    ],
    ids=["after a title", "in another script", "beyond what the model reads"],
)
def test_a_near_copy_is_found_where_the_vectors_are_of_other_words(agent, stored_first, copy):
    agent.call("remember", kind="note", **stored_first)
    agent.call("recall", query=QUESTION)
    agent.call("recall", query=QUESTION, kind="note")
    assert "much like" in agent.call("remember", kind="note", text=copy)


def test_a_new_worktree_and_a_branch_switch_embed_nothing_again(with_model, agent, connect, embedded):
    with_model.commit()
    with_model.git("switch", "--quiet", "--create", "other")
    remember(agent, "The scheduler runs in UTC")
    with_model.commit()
    agent.call("recall", query=QUESTION)
    embedded.clear()
    assert FACTS["photos"] in connect(with_model.worktree("second")).call("recall", query=QUESTION)
    with_model.git("switch", "--quiet", "main")
    assert FACTS["photos"] in agent.call("recall", query=QUESTION)
    assert set(embedded) == {"A first text", QUESTION}


def test_private_text_is_never_embedded_and_forget_removes_only_that_vector(with_model, embedded, agent):
    agent.call("recall", query="<private>hush1</private> vendor")
    id = remember(
        agent, "The vendor <private>hush2</private> is slow", when="<private>hush3</private> buying"
    )
    agent.call("record_tried", approach="Ask <private>hush4</private> them", result="No <private>hush5")
    agent.call("record_tried", approach="Ask <private>hush6</private> again")
    agent.call("recall", query="vendor")
    assert any("is slow" in text for text in embedded) and "hush" not in "".join(embedded)
    before = stored(with_model)
    agent.call("maintain", action="forget", target=id, apply=True)
    assert before.pop(id) and stored(with_model) == before
    assert "is slow" not in agent.call("recall", query="sluggish supplier")


def test_the_english_model_leaves_chinese_and_russian_to_words(with_model, agent, connect):
    texts = [
        "数据库连接池在高并发时会耗尽",
        "图片上传之后会被压缩",
        "Миграции базы запускаются вручную",
        "Кэш живёт час",
    ]
    for text in texts:
        remember(agent, text)
    queries = [
        "为什么连接池会耗尽？",
        "天气怎么样",
        "как запускать миграцию?",
        "какая сегодня погода",
        "Redis 连接池",
    ]

    def replies():
        return [(agent.call("recall", query=query), agent.call("orient", task=query)) for query in queries]

    assert not any(text in agent.call("recall", query=QUESTION) for text in texts)
    with_it = replies()
    (with_model.path / ".git/bearings/meaning/model.json").unlink()
    assert with_it == replies() and texts[0] in with_it[0][0] and texts[2] in with_it[2][0]


@pytest.mark.parametrize("damage", ["cut", "zeros", "gone"])
def test_damaged_vectors_are_made_again(with_model, agent, connect, damage):
    agent.call("recall", query=QUESTION)
    (path,) = (with_model.path / ".git/bearings/meaning").glob("vectors-*.sqlite")
    if damage == "zeros":
        with closing(sqlite3.connect(path)) as connection, connection:
            connection.execute("UPDATE vectors SET data = zeroblob(384)")
    elif damage == "cut":
        path.write_bytes(path.read_bytes()[:50])
    else:
        path.unlink()
    assert FACTS["photos"] in connect(with_model).call("recall", query=QUESTION)
    assert len(stored(with_model)) == len(FACTS)


def test_a_call_finds_rewordings_of_what_another_process_has_just_written(with_model, agent):
    agent.call("recall", query=QUESTION)
    with_model.cli("record-tried", "Resize the pictures before sending them", "--result", "Too blurry")
    assert "Too blurry" in agent.call("record_tried", approach="Shrink images prior to upload")
    with_model.cli("remember", "The scheduler runs its jobs in UTC")
    assert "much like" in agent.call("remember", text="Scheduled tasks are executed in the UTC time zone")


def test_a_call_finds_rewordings_of_the_write_before_it(agent, monkeypatch):
    from bearings.storage.meaning.embedder import Embedder

    agent.call("recall", query=QUESTION)
    monkeypatch.setattr(Embedder, "request", lambda self, wanted: None)
    agent.call("record_tried", approach="Resize the pictures before sending them", result="Too blurry")
    assert "Too blurry" in agent.call("record_tried", approach="Shrink images prior to upload")
    remember(agent, "The scheduler runs its jobs in UTC")
    assert "much like" in agent.call("remember", text="Scheduled tasks are executed in the UTC time zone")

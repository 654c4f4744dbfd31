from graphlib import TopologicalSorter

import pytest
from bearings.layouts.api import Status
from bearings.layouts.task_lists.read import listing
from bearings.layouts.task_lists.write.boxes import with_status
from hypothesis import given, settings
from hypothesis import strategies as st

from sweeps import examples

SPEC_KIT, KIRO, OPENSPEC = "specs/1/tasks.md", ".kiro/specs/a/tasks.md", "openspec/changes/a/tasks.md"


def read_tasks(text, path=SPEC_KIT):
    return listing.read_tasks(path, text)


def order(text, path=SPEC_KIT):
    return {task.id: " ".join(task.depends_on) for task in read_tasks(text, path).tasks}


@pytest.mark.parametrize(
    "line",
    [
        "- [ ] T007 Say hello",
        "-[ ]T007: Say hello  ",
        "\t* [ ]\tt007 - Say hello",
        "3. [ ] T007 Say hello",
        "- [ ] **T007** Say hello",
        "- [ ] **T007**: Say hello",
        "- [ ] **T007: Say hello**",
        "- [ ] [T007] Say hello",
        "- **T007** Say hello",
        "**T007** Say hello",
        "### T007: Say hello",
        "### Task T007 Say hello",
        "T007 Say hello",
    ],
)
def test_each_way_of_writing_a_task(line):
    [task] = read_tasks(f"# Tasks\n\n{line}").tasks
    assert (task.id, task.name, task.status, task.line) == ("T007", "Say hello", "untested", 3)


def test_boxes_give_statuses_and_labels_stay_in_the_text():
    tasks = read_tasks('- [X] T001 a\n- [!] T002 [P] say "b"\n- [~] T002a [GREEN→T001] c\n').tasks
    assert [(task.id, task.text, task.status, task.depends_on) for task in tasks] == [
        ("T001", "a", "passing", []),
        ("T002", '[P] say "b"', "failing", ["T001"]),
        ("T002a", "[GREEN→T001] c", "in_progress", ["T002", "T001"]),
    ]


def test_code_comments_and_prose_are_no_tasks():
    listing = read_tasks(
        "- [ ] T001 a\n\n```\n- [ ] T002 b\n```\n<!--\n- [ ] T003 c\n-->\n\nT001 is hard.\n\nT009 too\n"
    )
    assert [(task.id, task.details) for task in listing.tasks] == [("T001", "")]
    assert [(one.line, one.message[:18]) for one in listing.remarks] == [(12, "T009 is not marked")]


def test_a_heading_owns_its_section():
    text = (
        "### T001: a\n**Status**: ✅ Done\n### T002: b\n### T003: c\n### T004: d\n\n"
        "**Depends On**: T001-T003\n**Files**: `src/d.py` (new, small), tests/test_d.py\n\n- [ ] It works\n\n"
        "## Notes\nRequires T009\n"
    )
    first, *_, last = read_tasks(text).tasks
    assert first.status == "passing"
    assert sorted(last.depends_on) == ["T001", "T002", "T003"]
    assert (last.files, last.acceptance) == (["src/d.py", "tests/test_d.py"], ["It works"])


def test_dependencies_in_a_name_and_in_a_section_about_them():
    text = (
        "- [ ] T001 [P] a\n- [ ] T002 [P] b (depends on T001) unlike T004\n"
        "- [ ] T003 [P] c\n- [ ] T004 [P] d\n\n"
        "## Dependencies\n- T003-T004 come after T002\n- T001 depends on T004\n"
    )
    assert [task.depends_on for task in read_tasks(text).tasks] == [[], ["T001"], ["T002"], ["T002"]]


def test_repeated_ids_are_reported_and_no_work_is_lost():
    listing = read_tasks("- [ ] T001 a\n- [ ] T001 b\n- [x] T001 a\n")
    assert [(t.id, t.name, t.status) for t in listing.tasks] == [
        ("T001", "a", "passing"),
        ("T001-2", "b", "untested"),
    ]
    assert [remark.line for remark in listing.remarks] == [2, 3]


def test_stories_wait_for_the_groundwork_and_polish_for_the_stories():
    text = (
        "## Задачи\n### Фаза 1\n- [ ] T1 a\n### Фаза 2\n- [ ] T2 [P] [US1] b\n- [ ] T3 [P] [US1] c\n"
        "#### Then\n- [ ] T4 [P] [US1] d\n### Фаза 3\n- [ ] T5 [US2] e\n### Фаза 4\n- [ ] T6 f\n"
    )
    assert order(text) == {"T1": "", "T2": "T1", "T3": "T1", "T4": "T2 T3", "T5": "T1", "T6": "T4 T5"}


def test_a_stated_dependency_outranks_the_place_in_the_list():
    assert order("- [ ] T1 a\n- [ ] T2 b (depends on T3)\n- [ ] T3 c\n") == {
        "T1": "",
        "T2": "T1 T3",
        "T3": "T1",
    }


@pytest.mark.parametrize("line", ["**Depends On**: None", "- Dependencies: nothing (it can start at once)"])
def test_a_task_that_says_it_needs_nothing_waits_for_nothing(line):
    tasks = f"- [ ] T1 a\n- [ ] T2 b\n  {line}\n- [ ] T3 c\n  Depends on: none of the caches being warm\n"
    assert order(tasks) == {"T1": "", "T2": "", "T3": "T2"}


def test_kiro_goes_by_waves_and_nothing_waits_for_the_optional():
    tasks = "- [ ] 1. a\n- [ ] 1.1 b\n- [ ]\\* 1.2 c\n- [ ] 2. d\n- [ ] 3. e\n  - _Depends: 1_\n"
    assert order(tasks, KIRO) == {"1.1": "", "1.2": "1.1", "2": "1.1", "3": "2 1.1"}
    waves = '```json\n{"waves": [{"tasks": ["1.1", "2"]}, {"tasks": [1.2]}]}\n```\n'
    assert order(tasks + waves, KIRO) == {"1.1": "", "1.2": "1.1 2", "2": "", "3": "1.1 2"}
    assert "waves" in read_tasks(tasks + waves.replace("]}]", ""), KIRO).remarks[0].message


def test_tasks_in_no_wave_wait_for_all_above_without_naming_thousands():
    tasks = "".join(f"- [ ] {number}. a\n" for number in range(1, 1001))
    found = order(tasks + '```json\n{"waves": [{"tasks": ["1", "2"]}]}\n```\n', KIRO)
    assert found["5"] == "1 2 3 4" and max(len(ids.split()) for ids in found.values()) < 300
    reached = ["1000"]
    for id in reached:
        reached += set(found[id].split()).difference(reached)
    assert len(reached) == 1000


def test_a_parent_with_only_optional_children_is_work_itself():
    assert list(order("- [ ] 1. Build it\n  - [ ]* 1.1 Test it\n", KIRO)) == ["1", "1.1"]


@pytest.mark.parametrize(
    ("mark", "statuses"),
    [
        ("-", ["held", "in_progress", "untested", "dropped"]),
        ("~", ["in_progress", "untested", "untested", "in_progress"]),
        ("v", ["held", "held", "untested", "held"]),
        (" x", ["passing"] * 4),
    ],
)
def test_each_tool_has_its_own_marks(mark, statuses):
    tasks = [read_tasks(f"- [{mark}] a", path).tasks[0] for path in (SPEC_KIT, KIRO, OPENSPEC, "TODO.md")]
    assert ["held" if task.hold else task.status for task in tasks] == statuses


def test_an_id_made_of_words_is_the_same_however_they_are_saved():
    texts = ("- [ ] Paint the café", "* [x] paint\xa0the\n  cafe\u0301", "- [ ] ~~Paint the café~~")
    assert len({read_tasks(text, "TODO.md").tasks[0].id for text in texts}) == 1


def test_what_is_left_out_is_named():
    text = "- [ ] T1 a\n\n## Checks\n- [ ] It works\n> - [ ] T3 c\n```\n- [ ] T2 b\n"
    assert [remark.line for remark in read_tasks(text).remarks] == [4, 5, 6]


PIECES = ["- ", "[ ] ", "[x] ", "[-]* ", "T001", "T002 ", "1. ", "1.1 ", "**", "### ", "\n", "\n", "\n- [ ] "]
PIECES += [" ", "  ", "Depends on ", "-", "```", "<!--", "File: ", "(", "a", "[P] ", "[US1] ", "~~"]
LISTS = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)
PATHS = st.sampled_from([SPEC_KIT, KIRO, OPENSPEC, "TODO.md"])


@settings(max_examples=examples(200))
@given(LISTS, PATHS)
def test_garbage_gives_named_tasks_in_some_order(text, path):
    tasks = read_tasks(text, path).tasks
    assert all(task.name for task in tasks)
    graph = {task.id: task.depends_on for task in tasks}
    assert sorted(TopologicalSorter(graph).static_order()) == sorted(task.id for task in tasks)


@settings(max_examples=examples(200))
@given(LISTS, PATHS)
def test_a_tick_passes_that_task_and_no_other(text, path):
    before = read_tasks(text, path)
    for task in (task for task in before.tasks if task.has_box and not task.status.is_closed):
        after = read_tasks(with_status(path, text, before, task, Status.PASSING), path)
        wanted = {one.id: one.status for one in before.tasks} | {task.id: Status.PASSING}
        assert {one.id: one.status for one in after.tasks} == wanted


@pytest.mark.parametrize("filler", [" ", "*", "- ", "depends ", " (", ", ", "[after ", "a/", "[P] ", "~~a"])
def test_a_very_long_line_is_read(filler):
    long = filler * 20_000
    assert len(read_tasks(f"{long}x\n- [ ] T001 a {long}\n  File: {long}\n  {long}\n").tasks) == 1


def test_boxes_that_are_called_criteria_are_left_out_in_silence():
    text = (
        "- [ ] T1 a\n\n## Story\n**Test Criteria**:\n- [ ] b\n\n**Also**:\n- [ ] c\n## Checklist\n- [ ] d\n"
    )
    assert [remark.line for remark in read_tasks(text).remarks] == [8]

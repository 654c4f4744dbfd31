from bearings.layouts.build_memory import BuildMemory, amending, composing, gates, landing, planning, seeding

from support import CHECKOUT

PAGE = (CHECKOUT / "docs/layouts/build-memory.md").read_text(encoding="utf-8")


def test_the_page_has_every_rule():
    rules = BuildMemory().check_rules()
    rows = [f"| `{rule.id}` | {rule.severity} | {rule.summary} |" for rule in rules]
    assert "\n".join(rows) in PAGE


def test_the_page_has_every_field():
    groups = (amending.FIELDS, composing.FIELDS, composing.MARKER_FIELDS, gates.FIELDS, landing.FIELDS)
    names = {name for group in (*groups, planning.FIELDS, seeding.EXTRAS) for name in group}
    assert [name for name in names if f"`{name}`" not in PAGE] == []

"""For each layout, the files that a project starts with and a run of calls that makes every kind of write."""

from dataclasses import dataclass, field

HANDLE, RECORD = "<the latest handle>", "<the latest record>"


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict

    def __str__(self):
        hints = (self.arguments.get(name) for name in ("kind", "action", "outcome", "decision", "status"))
        return " ".join([self.tool, *filter(None, hints)])


@dataclass(frozen=True)
class Script:
    calls: list[Call]
    files: dict[str, str] = field(default_factory=dict)


def call(tool, /, **arguments):
    return Call(tool, arguments)


ITEMS = [{"name": name, "acceptance": [f"{name} works"]} for name in ("Index", "Query")]
LESSON = {
    "name": "Bound Every Call",
    "applies_when": "Calling a service that we do not run.",
    "rule": "Set connect and read timeouts.",
    "tags": ["api"],
    "checks": ["prevents_bug", "general"],
}
OLD_LEDGER = """\
# Old

## CURRENT STATE

```
nextTicket:    A1.2
projectStatus: IN_PROGRESS
updatedAt:     2024-05-02
```

## PHASE LOG

- 2024-05-01 — A1.1 done — old/a · PR #4 · main · First
"""


def work(item, **fields):
    """An item is claimed, tried, given back, claimed again and finished."""
    return [
        call("pick_next"),
        call("record_tried", item=item, approach="Scan it all", result="Too slow", agent=HANDLE),
        call("unlock", item=item, note="Try a tree next.", agent=HANDLE),
        call("lock", item=item),
        call("finish", item=item, summary="Built.", agent=HANDLE, fields=fields),
    ]


def records(*kinds):
    return [call("remember", kind=kind, title=f"One {kind}", text=f"Words of a {kind}.") for kind in kinds]


def forget():
    return call("maintain", action="forget", target=RECORD, apply=True)


SCRIPTS = {
    "default": Script(
        [
            call("plan", title="Search", items=ITEMS),
            *work("F001"),
            call("update", id="F002", status="blocked", note="Needs a key."),
            *records("note", "decision", "idea", "progress", "log", "fact"),
            forget(),
            call("propose_learning", **LESSON),
            call("review_learning", id="IM-001", decision="accept"),
        ]
    ),
    "classic": Script(
        [
            call("plan", title="Search", layout="domain", items=ITEMS),
            *work("F001"),
            call("update", id="F002", fields={"priority": "1", "name": "Ask"}),
            call("lock", item="F002"),
            call("finish", item="F002", summary="No way through.", outcome="failed", agent=HANDLE),
        ]
    ),
    "bank": Script(
        [
            call("maintain", action="init", layout="bank", apply=True),
            call("plan", title="Search", items=ITEMS),
            *work("search/1"),
            call("lock", item="search/2"),
            call("finish", item="search/2", summary="The plan is complete.", agent=HANDLE),
            *records("decision", "idea", "progress", "note"),
            forget(),
            call("maintain", action="compact", apply=True),
        ],
        {".memory-bank/plans/done/2020-01-02_feature_old.md": "# Plan: feature — old\n\nIt is done.\n"},
    ),
    "build": Script(
        [
            call("plan", title="Search", layout="build", items=ITEMS, fields={"tail": "none"}),
            call("pick_next"),
            call("record_tried", item="T1", approach="Scan it all", result="Too slow", agent=HANDLE),
            call("remember", kind="deferral", item="T1", text="Sort hits", fields={"unblocked_by": "T2"}),
            call("remember", kind="decision", item="T1", text="Keep one file.", fields={"revisit": "Size."}),
            call("finish", item="T1", summary="Built.", agent=HANDLE, fields={"pr": "7", "ci": "pass"}),
            call("lock", item="T2"),
            call("unlock", item="T2", agent=HANDLE),
        ],
        {"docs/spec.md": "# Search\n\nPages can be found.\n"},
    ),
    "migration": Script(
        [call("maintain", action="migrate", apply=True)],
        {
            ".agents/scratch/planning/old-build-ledger.md": OLD_LEDGER,
            ".agents/scratch/implement-spec_a1-1.md": "# The first run\n",
            ".agents/scratch/run.log": "Noise.\n",
        },
    ),
}

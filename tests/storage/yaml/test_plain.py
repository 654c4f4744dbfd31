import pytest
from bearings.storage.yaml import plain, text, values
from hypothesis import given
from hypothesis import strategies as st

PIECES = [
    "a",
    "src/x.py",
    "null",
    "Null",
    "~",
    "é",
    "中",
    "7",
    "-",
    "?",
    "'",
    '"',
    "\\",
    "&",
    "*",
    "#",
    ":",
    ",",
]
PIECES += [" ", "  ", "\t", "[", "]", "{", "|", ">", "%", "@", "=", "(", "---", "<<", "\r", "\x85", "\u2028"]
words = st.lists(st.sampled_from(["a", "b c", "src/x.py", "é"] * 12 + PIECES), max_size=3).map("".join)
scalars = words | words.map('"{}"'.format)
keys = st.sampled_from(["id", "at", "tags", "cites", "when", "title", "agent", "null", "Pin"])
lines = st.one_of(
    st.builds("{}: {}".format, keys, scalars),
    st.builds("{}: [{}]".format, keys, st.lists(scalars, max_size=3).map(", ".join)),
    st.builds("{}:".format, keys),
    st.builds("{}:\n  - {}: {}".format, keys, scalars, scalars),
    st.builds("  - {}".format, scalars),
    st.builds("  {}".format, scalars),
)


@given(st.lists(st.lists(lines, min_size=1, max_size=3), min_size=20, max_size=20))
def test_it_gives_what_the_full_parser_gives_or_nothing(documents):
    for document in ("\n".join(one) + "\n" for one in documents):
        found = plain.parse(document)
        assert found is None or found == values.parse(document)


def test_it_reads_the_front_matter_of_an_ordinary_fact():
    written = {
        "id": "jc922t5",
        "pin": True,
        "when": "timing a transfer",
        "tags": ("uploads", "s3"),
        "at": "2026-12-25T16:54:45.483Z",
        "branch": "fix/slow-uploads",
        "cites": [{"*.py": "present"}, {"src/up.py": "symbol SIZE 1f947285"}],
    }
    head = text.block(written) + "\n"
    assert plain.parse(head) == values.parse(head) == written | {"pin": "true", "tags": ["uploads", "s3"]}


@pytest.mark.parametrize(
    "document",
    [
        "id: a\nid: b\n",
        "id: null\n",
        "id: a # why\n",
        "id: a\n  b\n",
        "id: a\n  - b\n",
        "  - a\n",
        "ID: a\n",
        "",
    ],
)
def test_it_leaves_all_else_to_the_full_parser(document):
    assert plain.parse(document) is None

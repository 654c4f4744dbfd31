"""Records that quote an error, against the output of real tools."""

import shutil
import subprocess
import sys
from contextlib import closing

import pytest
from bearings.memory.hooks import errors
from bearings.memory.hooks.lookup import SCHEMA, Batch, Card, Lookup
from bearings.storage import database
from hypothesis import given
from hypothesis import strategies as st

RECORDS = {
    "yaml": "`ModuleNotFoundError: No module named 'yamlx'` means that the venv is not active.",
    "lxml": "If you get No module named lxmlx, install the headers first",
    "locked": "Gotcha: database is locked happens when two workers share /tmp/t3/app.db. Use one each.",
    "key": "KeyError: 'region' comes from an empty profile",
    "none": "AttributeError: 'NoneType' object has no attribute 'commit': the fixture was not requested",
    "config": "FileNotFoundError: [Errno 2] No such file or directory: '/home/ann/app/conf/local.ini'",
    "port": "OSError: [Errno 98] Address already in use -> a dev server is still running",
    "count": "ValueError: pool at 0x7f3a2c10 has 17 open leases, expected 4. Close the pool in teardown.",
    "redirects": "`Exceeded 30 redirects.` means that a cookie was lost",
    "timeout": "`Timeout 30000ms exceeded` is the browser's first download",
    "worker": "`worker3 crashed loading shard1`: it ran out of memory",
    "python": "`pythonx2: command not found`: the script is too old",
    "urllib": "`No module named 'urllibx2'` is from the old client",
    "status": "`Request failed with status code 404` means that the bucket is missing",
    "year": "`year 30000 is out of range` is a time in milliseconds",
    "comma": "The import fails with Expecting ',' delimiter: line 9 column 2 (char 70) on a cut download",
    "json": "JSONDecodeError: Expecting value: line 1 column 1 (char 0) is the proxy's HTML page",
    "tool": "`sh: 1: protocx: not found`: run make tools",
    "header": "src/tls.c:3:10: fatal error: opensslx/ssl.h: No such file or directory. Install libssl-dev.",
    "symbol": "undefined reference to `deflateInit_' needs -lz after the objects",
    "library": "/usr/bin/ld: cannot find -lpqx: No such file or directory; libpq is in /opt/pg",
    "ref": "git says fatal: invalid reference: release in a shallow clone. Fetch first.",
    "node": "Error: Cannot find module 'left-padx' after a branch switch: run npm ci",
    "property": "TypeError: Cannot read properties of undefined (reading 'rows') when the pool is mocked",
    "rust": "error[E0432]: unresolved import `serdex` unless the `wire` feature is on",
    "java": "Report.java:12: error: package org.slf4jx does not exist: build from the parent pom",
    "naive": 'Tests die with "can\'t compare offset-naive and offset-aware datetimes": use clock.now()',
    "japanese": "`設定ファイルが見つかりません` は .env がないとき",
    "flaky": "test_lease_expires_at_midnight is flaky in UTC+12",
    "light": "When adding an import to src/app; test_light_imports fails",
    "warned": "`DeprecationWarning: 'isolated_files' is deprecated` fails a test: use tmp_path",
    "types": "Values of other types (not `str`, `int` or `bool`) are passed on as they are",
    "pasted": 'Traceback (most recent call last):\n  File "a.py", line 3, in <module>\n    assert 1 == 2\n'
    "AssertionError\n1 failed, 3 passed in 0.12s\nmake: *** [Makefile:3: test] Error 1\n"
    "collect2: error: ld returned 1 exit status",
    "prose": "The module named billing has no tests. An error in a file or directory name is not fatal. "
    "We cannot find a faster linker, and the database is Postgres. Every object has an attribute list.",
}
PYTHON = f"{sys.executable} -S main"
PYTEST = f"{sys.executable} -m pytest -q -p no:cacheprovider -p no:hypothesispytest -p no:xdist main.py"
GCC = "gcc -x c main"
LOCKED = """import sqlite3
a, b = (sqlite3.connect("x.db", timeout=0) for _ in "ab")
a.execute("BEGIN EXCLUSIVE"); b.execute("BEGIN EXCLUSIVE")"""
WARN = """import warnings
def test_it(): warnings.warn("'isolated_files' is deprecated and will go", DeprecationWarning)
"""
BOUND = """import socket
a = socket.create_server(("127.0.0.1", 0)); socket.socket().bind(a.getsockname())"""


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.sweep)


CASES = [
    ("yaml", PYTHON, "\n\nimport yamlx"),
    ("lxml", PYTHON, "import lxmlx"),
    (None, PYTHON, "import billingx"),
    ("locked", PYTHON, LOCKED),
    (None, PYTHON, "import sqlite3; sqlite3.connect(':memory:').execute('SELECT * FROM users')"),
    ("key", PYTHON, "{}['region']"),
    (None, PYTHON, "{}['zone']"),
    ("none", PYTHON, "None.commit()"),
    (None, PYTHON, "None.rollback()"),
    (None, PYTHON, "[].commit()"),
    ("config", PYTHON, "import os; open(os.path.abspath('conf/local.ini'))"),
    (None, PYTHON, "import os; open(os.path.abspath('data/seed.csv'))"),
    ("port", PYTHON, BOUND),
    ("count", PYTHON, "raise ValueError(f'pool at {id(1):#x} has 203 open leases, expected 8')"),
    ("redirects", PYTHON, "raise OSError('Exceeded 12 redirects.')"),
    ("timeout", "node main", "throw new Error('Timeout 500ms exceeded')"),
    ("worker", PYTHON, "raise RuntimeError('worker12 crashed loading shard40')"),
    ("python", "bash main", "pythonx2 -V"),
    (None, "bash main", "pythonx3 -V"),
    ("urllib", PYTHON, "import urllibx2"),
    (None, PYTHON, "import urllibx3"),
    ("status", "node main", "throw new Error('Request failed with status code ' + 404)"),
    (None, "node main", "throw new Error('Request failed with status code ' + 503)"),
    ("year", PYTHON, "import datetime; datetime.date(51234, 1, 1)"),
    (None, PYTHON, "raise IndexError('column 8 is out of range')"),
    ("comma", PYTHON, "import json; json.loads('[1 2]')"),
    ("json", PYTHON, "import json; json.loads('\\n\\n  <html>')"),
    (None, PYTHON, "import json; json.loads('1 2')"),
    (None, PYTHON, "assert 1 == 2"),
    ("naive", PYTHON, "from datetime import *; datetime.now() < datetime.now(UTC)"),
    ("japanese", PYTHON, "raise ValueError('設定ファイルが見つかりません')"),
    ("warned", PYTHON, f"{WARN}warnings.simplefilter('error'); test_it()"),
    (None, PYTHON, f"{WARN}test_it(); 1 / 0"),
    (None, PYTHON, "import io; io.BytesIO().write('')"),
    ("tool", "sh main", "\n\nprotocx --version"),
    ("tool", "bash main", "protocx --version"),
    (None, "sh main", "thriftx --version"),
    (None, "sh main", "cat /nowhere/notes.txt"),
    (None, "make -f main", "all:\n\tfalse"),
    ("header", GCC, "\n#include <opensslx/ssl.h>"),
    (None, GCC, "#include <curlx/curl.h>"),
    ("symbol", GCC, "int deflateInit_(); int main() { return deflateInit_(); }"),
    (None, GCC, "int inflate(); int main() { return inflate(); }"),
    ("library", f"{GCC} -lpqx", "int main() {}"),
    (None, f"{GCC} -lmysqlx", "int main() {}"),
    ("ref", "sh main", "git init -q; git switch release"),
    (None, "sh main", "git init -q; git switch staging"),
    ("node", "node main", "require('left-padx')"),
    (None, "node main", "require('right-padx')"),
    ("property", "node main", "let a; a.rows"),
    (None, "node main", "let a; a.length"),
    slow("yaml", PYTEST, "import yamlx"),
    slow("key", PYTEST, "def test_it(): {}['region']"),
    slow("flaky", PYTEST, "def test_lease_expires_at_midnight(): assert 1 == 2"),
    slow(None, PYTEST, "def test_lease_is_renewed(): assert 1 == 2"),
    slow("light", PYTEST, "def test_light_imports(): assert 1 == 2"),
    slow("warned", f"{PYTEST} -W error", WARN),
    slow("rust", "rustc --edition 2021 main", "use serdex::Serialize; fn main() {}"),
    slow(None, "rustc --edition 2021 main", "use tokiox::spawn; fn main() {}"),
    slow("java", "javac Main.java", "import org.slf4jx.Logger; class Main {}"),
    slow(None, "javac Main.java", "import org.junitx.Test; class Main {}"),
]


@pytest.fixture(scope="module")
def lookup():
    with closing(database.connect(None, SCHEMA, durable=False)) as connection:
        filled = Lookup(connection)
        cards = [Card(id, "fact", text, quotes=True) for id, text in RECORDS.items()]
        filled.fill({"facts": Batch("", lambda: cards)})
        yield filled


@pytest.mark.parametrize(("wanted", "command", "source"), CASES)
def test_a_real_error_finds_the_record_that_quotes_it_and_no_other(lookup, tmp_path, wanted, command, source):
    words = command.split()
    if not shutil.which(words[0]):
        pytest.skip(f"{words[0]} is absent")
    name = next(word for word in words if word.lower().startswith("main"))
    (tmp_path / name).write_text(f"{source}\n", encoding="utf-8")
    done = subprocess.run(
        words, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
    )
    assert done.returncode and errors.looks_failed(done.stdout), done.stdout
    assert [card.id for card in lookup.quoting(done.stdout)] == ([wanted] if wanted else []), done.stdout


@pytest.mark.parametrize(
    "output",
    [
        "12 passed, 0 failed in 0.3s",
        "tests/test_errors.py::test_error_page PASSED",
        "test result: ok. 4 passed; 0 failed; 0 ignored",
        "warning: unused variable: `error`",
        "Found 0 errors",
    ],
)
def test_the_output_of_a_success_does_not_look_failed(output):
    assert not errors.looks_failed(output)


@given(st.text(st.sampled_from([*"ab_E1/\\.:'\"`(*-\n\0é ", "\ud800"])))
def test_any_output_can_be_looked_up(lookup, output):
    assert lookup.quoting(f"error: {output}") == []


VARYING = [
    ("30", "1200"),
    ("0x7f3a", "0x91c0"),
    ("10.0.0.1:5432", "localhost:6543"),
    ("https://one.invalid/a/b", "http://two.invalid"),
    ("/home/ann/one.bin", "data/two.bin"),
    ("123e4567-e89b-12d3-a456-426614174000", "deadbeef01"),
]


@given(
    st.lists(
        st.sampled_from(
            [*VARYING, ("shard3", "shard41"), *((word, word) for word in ("stale", "lease", "is"))]
        ),
        min_size=1,
        max_size=5,
    )
)
def test_the_index_finds_every_record_that_counts_as_a_quotation(pieces):
    quoted, printed = (" ".join(words) for words in zip(*pieces, strict=True))
    text = f"`{quoted}` needs a restart"
    with closing(database.connect(None, SCHEMA, durable=False)) as connection:
        lookup = Lookup(connection)
        lookup.fill({"facts": Batch("", lambda: [Card("one", "fact", text, quotes=True)])})
        found = lookup.quoting(f"error: {printed}")
    assert bool(found) == bool(errors.strength([errors.words(f"error: {printed}")], text))

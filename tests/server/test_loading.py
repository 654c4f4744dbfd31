"""What makes the program load sooner must change nothing else."""

import os
import subprocess
import sys

import pytest

DECLARE = """
import dataclasses, sys
from bearings.server import dataclass_cache

dataclass_cache.install()
__name__ = "bearings.points"
sys.modules[__name__] = sys.modules["__main__"]
compiled = []
sys.addaudithook(lambda event, details: event == "compile" and compiled.append(details))

@dataclasses.dataclass(frozen=True)
class Point:
    "A docstring spares the parsing of a signature."
    x: int
    tags: list[str] = dataclasses.field(default_factory=list)
    y: int = int(sys.argv[1])

point = dataclasses.replace(Point(1), x=2)
try:
    point.x = 3
except dataclasses.FrozenInstanceError:
    print(point, point == Point(2), point == Point(3), "compiled" if compiled else "loaded")
"""


@pytest.fixture
def declare(tmp_path):
    def run(default, *flags):
        environment = {**os.environ, "PYTHONPYCACHEPREFIX": str(tmp_path)}
        command = [sys.executable, *flags, "-c", DECLARE, str(default)]
        return subprocess.check_output(command, env=environment, encoding="utf-8").strip()

    return run


def test_a_second_process_compiles_no_method_and_gets_its_own_defaults(declare):
    assert declare(5) == "Point(x=2, tags=[], y=5) True False compiled"
    assert declare(6) == "Point(x=2, tags=[], y=6) True False loaded"


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:50], lambda data: data[:-9] + b"x" * 9]
)
def test_a_damaged_file_is_made_again(declare, tmp_path, damage):
    declare(5)
    [file] = tmp_path.rglob("*.methods")
    file.write_bytes(damage(file.read_bytes()))
    assert declare(5) == "Point(x=2, tags=[], y=5) True False compiled"
    assert declare(5).endswith("loaded")


def test_nothing_is_kept_where_python_keeps_no_bytecode(declare, tmp_path):
    assert declare(5, "-B").endswith("compiled")
    assert not list(tmp_path.rglob("*.methods*"))


def test_a_file_that_cannot_be_written_is_done_without(declare, tmp_path):
    declare(5)
    [file] = tmp_path.rglob("*.methods")
    file.unlink()
    file.mkdir()
    assert declare(5) == "Point(x=2, tags=[], y=5) True False compiled"
    assert list(tmp_path.rglob("*.methods*")) == [file]


def test_only_the_sdks_models_are_built_late():
    program = """
from bearings.server import sdk
sdk.load()
import pydantic
from mcp.shared.auth import OAuthToken

class Later(pydantic.BaseModel):
    x: int

assert Later.__pydantic_complete__ and not OAuthToken.__pydantic_complete__
assert OAuthToken.model_validate({"access_token": "a"}).access_token == "a"
"""
    subprocess.run([sys.executable, "-c", program], check=True)

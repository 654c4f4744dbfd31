"""Guarantee: one value goes into or out of JSON with comments, and every other character stays."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NoReturn

from ...storage.errors import Unreadable

_GAP = re.compile(r"(?:[ \t\r\n]+|//[^\n]*|/\*.*?\*/)*+", re.S)
_LINE_END = re.compile(r"[ \t]*(?=\n)")
_DEEPEST = 64


@dataclass(frozen=True)
class Node:
    value: object
    key: str | None
    start: int
    """Where its key starts, if it has one."""
    opening: int
    end: int
    comma: int | None
    children: tuple["Node", ...]


def parse(path: str, text: str) -> Node:
    """The document's top object. Comments and trailing commas are allowed, as editors allow them."""
    reader = _Reader(path, text)
    top = reader.node(_skip(text, 0), keyed=False, depth=0)
    if (rest := _skip(text, top.end)) < len(text):
        reader.fail(rest, "there is more after the end")
    if not isinstance(top.value, dict):
        raise Unreadable(path, line_of(text, top), "it must hold one JSON object")
    return top


def is_blank(text: str) -> bool:
    """Whether there is nothing but space and comments."""
    return _skip(text, 0) == len(text)


def line_of(text: str, node: Node) -> int:
    return text.count("\n", 0, node.start) + 1


def descend(path: str, text: str, keys: Sequence[str]) -> list[Node]:
    """The top object, then the value of each key in turn, as far as they exist."""
    chain = [parse(path, text)]
    for key in keys:
        if not isinstance(chain[-1].value, dict):
            raise Unreadable(path, line_of(text, chain[-1]), f'"{chain[-1].key}" must be an object')
        found = [child for child in chain[-1].children if child.key == key]
        if len(found) > 1:
            raise Unreadable(path, line_of(text, found[1]), f'"{key}" is there twice')
        if not found:
            break
        chain += found
    return chain


def append(text: str, parent: Node, key: str | None, value: object) -> str:
    """Add a last member to an object, or with no key a last element to an array, in the file's style."""
    label, closing = "" if key is None else f"{json.dumps(key)}: ", parent.end - 1
    last = parent.children[-1] if parent.children else None
    at = len(text[:closing].rstrip(" \t\r\n"))
    if rest := _LINE_END.match(text, at):
        at = rest.end()
    if last and "\n" not in text[parent.opening : closing]:
        added = f" {label}{json.dumps(value, ensure_ascii=False)}"
    else:
        unit = found[1] if (found := re.search(r'(?m)^([ \t]+)"', text)) else "  "
        outer = _indent(text, parent.start)
        margin = _indent(text, last.start) if last else outer + unit
        lines = f"{label}{json.dumps(value, indent=unit, ensure_ascii=False)}".split("\n")
        added = "".join(f"\n{margin}{line}" for line in lines)
        added += "" if last or "\n" in text[at:closing] else f"\n{outer}"
    if last and last.comma is None:
        return f"{text[: last.end]},{text[last.end : at]}{added}{text[at:]}"
    return f"{text[:at]}{added}{',' if last else ''}{text[at:]}"


def cut(text: str, chain: Sequence[Node]) -> str:
    """Take out the last node of a chain from the top, and the containers that hold nothing else."""
    *above, parent, node = chain
    around = text[parent.opening + 1 : node.start] + text[node.end : parent.end - 1]
    if not around.strip(" \t\r\n,"):
        return cut(text, chain[:-1]) if above else text[: parent.opening + 1] + text[parent.end - 1 :]
    head, tail = text[: node.start].rstrip(" \t"), text[node.end :]
    if node.comma is not None:
        tail = text[node.end : node.comma] + text[node.comma + 1 :]
    elif len(parent.children) > 1 and (comma := parent.children[-2].comma) is not None:
        head = head[:comma] + head[comma + 1 :]
    return (head.removesuffix("\n") if _LINE_END.match(tail) else head) + tail


def _skip(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _indent(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


@dataclass(frozen=True)
class _Reader:
    path: str
    text: str

    def node(self, start: int, *, keyed: bool, depth: int) -> Node:
        key, opening = self._key(start) if keyed else (None, start)
        children: tuple[Node, ...] = ()
        if self.text.startswith("{", opening):
            children, end = self._children(opening, "}", depth + 1)
            value: object = {child.key: child.value for child in children}
        elif self.text.startswith("[", opening):
            children, end = self._children(opening, "]", depth + 1)
            value = [child.value for child in children]
        else:
            value, end = self._scalar(opening)
        after = _skip(self.text, end)
        comma = after if self.text.startswith(",", after) else None
        return Node(value, key, start, opening, end, comma, children)

    def fail(self, at: int, reason: str) -> NoReturn:
        raise Unreadable(self.path, self.text.count("\n", 0, at) + 1, f"it is not valid JSON: {reason}")

    def _children(self, opening: int, closer: str, depth: int) -> tuple[tuple[Node, ...], int]:
        if depth > _DEEPEST:
            self.fail(opening, f"it nests deeper than {_DEEPEST}")
        children: list[Node] = []
        at = _skip(self.text, opening + 1)
        while not self.text.startswith(closer, at):
            if children and children[-1].comma is None:
                self.fail(at, f"a comma or {closer} is missing")
            children.append(child := self.node(at, keyed=closer == "}", depth=depth))
            at = _skip(self.text, child.end if child.comma is None else child.comma + 1)
        return tuple(children), at + 1

    def _key(self, start: int) -> tuple[str, int]:
        if not self.text.startswith('"', start):
            self.fail(start, "a name in double quotes, or }, is missing")
        key, end = self._scalar(start)
        colon = _skip(self.text, end)
        if not self.text.startswith(":", colon):
            self.fail(colon, "a colon is missing")
        return str(key), _skip(self.text, colon + 1)

    def _scalar(self, start: int) -> tuple[object, int]:
        try:
            return json.JSONDecoder().raw_decode(self.text, start)
        except ValueError:
            self.fail(start, "a value is missing or malformed")

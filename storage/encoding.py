"""Guarantee: layouts see LF text with no BOM, and a file keeps its encoding, BOM and line ends."""

import codecs
import re
from functools import lru_cache

from .errors import Unreadable

_BOMS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_LONG = 100_000
_RETURNS = re.compile(r"(?<!\r)\r++\n")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def decode(path: str, data: bytes) -> str:
    """The text of a file, with LF line ends."""
    text = _characters(path, data)[2]
    if "\r" not in text:
        return text
    return _RETURNS.sub("\n", text) if "\n" in text else text.replace("\r", "\n")


def encode(path: str, text: str, like: bytes | None) -> bytes:
    """`text` saved the way that the file's earlier bytes, `like`, were."""
    if not like:
        return text.encode()
    bom, codec, old = _characters(path, like)
    if "\r" in old:
        text = _with_line_ends(text, old) if "\n" in old else text.replace("\n", "\r")
    return bom + text.encode(codec)


def conflict_line(text: str) -> int | None:
    """The line where an unresolved git conflict starts, if there is one."""
    if "<" not in text or "<<<<<<< " not in text:  # One character is much the quicker search.
        return None
    start = re.search(r"^<{7} ", text, re.M)
    if start and re.compile(r"^(={7}$|>{7} )", re.M).search(text, start.end()):
        return text.count("\n", 0, start.start()) + 1
    return None


def pasting_fault(text: str, line: int) -> str:
    """What pasting left at or just above the line where a syntax error shows; empty if nothing."""
    near = text.split("\n", line)[max(line - 2, 0) : line]
    if any(one.startswith("```") for one in near):
        return "it has a Markdown code fence, which must go"
    return "a no-break space (U+00A0) stands for a space" if any("\xa0" in one for one in near) else ""


def _characters(path: str, data: bytes) -> tuple[bytes, str, str]:
    return _decoded_lately(path, data) if len(data) > _LONG else _decoded(path, data)


@lru_cache(maxsize=4)
def _decoded_lately(path: str, data: bytes) -> tuple[bytes, str, str]:
    """A write reads, checks, encodes and reads back the same long file."""
    return _decoded(path, data)


def _decoded(path: str, data: bytes) -> tuple[bytes, str, str]:
    bom, codec = next((known for known in _BOMS if data.startswith(known[0])), (b"", "utf-8"))
    body = data[len(bom) :]
    try:
        text = body.decode(codec)
    except UnicodeDecodeError as error:
        line = body.count(b"\n", 0, error.start) + 1
        reason = f"byte 0x{body[error.start]:02x} is not valid {codec.upper()}; save the file as UTF-8"
        raise Unreadable(path, line, reason) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise Unreadable(path, line, "it holds NUL bytes (binary, or UTF-16 with no BOM); save it as UTF-8")
    return bom, codec, text


def _with_line_ends(text: str, old: str) -> str:
    crlf, total = old.count("\r\n"), old.count("\n")
    if crlf == total and "\r\r\n" not in old:
        return text.replace("\n", "\r\n")
    from difflib import SequenceMatcher

    usual = "\r\n" if crlf * 2 > total else "\n"
    saved: list[str] = _LINE.findall(old)
    before = [_RETURNS.sub("\n", line) for line in saved]
    after: list[str] = _LINE.findall(text)
    lines = [line.replace("\n", usual) for line in after]
    shortest = min(len(before), len(after))
    head = next((n for n in range(shortest) if before[n] != after[n]), shortest)
    tail = next((n for n in range(shortest - head) if before[-1 - n] != after[-1 - n]), shortest - head)
    middle = SequenceMatcher(None, before[head : len(before) - tail], after[head : len(after) - tail])
    kept = [(0, 0, head), (len(before) - tail, len(after) - tail, tail)]
    kept += [(head + a, head + b, size) for a, b, size in middle.get_matching_blocks()]
    for source, target, size in kept:
        lines[target : target + size] = saved[source : source + size]
    return "".join(lines)

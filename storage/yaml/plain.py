"""Guarantee: this gives exactly what `values.parse` gives, or else nothing.

It reads the plainest mappings, such as the front matter that Bearings writes, without the YAML library. To
import that takes longer than all else that a hook does about an edited fact.
"""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .values import Value

_WORDS = r"(?!(?i:null)\b)\w[\w ./@+=()'-]{0,300}(?<! )"
_SCALAR = rf"""(?:{_WORDS}|"[\w ./@+=()':,*?#-]{{0,300}}")"""
_PAIR = re.compile(rf"([a-z_]{{1,40}}):(?: ({_SCALAR})| \[({_WORDS}(?:, {_WORDS})*)\])?")
_ENTRY = re.compile(rf"  - ({_SCALAR})(?:: ({_SCALAR}))?")


def parse(text: str) -> "dict[str, Value] | None":
    """Lines of `key: text`, `key: [text, text]`, or `key:` and then `  - text` or `  - text: text`."""
    mapping: dict[str, Value] = {}
    open_key = ""
    entries: list[Value] = []
    for line in text.removesuffix("\n").split("\n"):
        if entry := open_key and _ENTRY.fullmatch(line):
            first, second = entry.groups()
            entries.append({first.strip('"'): second.strip('"')} if second else first.strip('"'))
            mapping[open_key] = entries
            continue
        pair = _PAIR.fullmatch(line)
        if pair is None or pair[1] in mapping:
            return None
        key, scalar, listed = pair.groups()
        open_key, entries = "", []
        if scalar:
            mapping[key] = scalar.strip('"')
        elif listed:
            mapping[key] = [*listed.split(", ")]
        else:
            mapping[key], open_key = None, key
    return mapping

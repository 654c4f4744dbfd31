"""Reading loosely written values: words, lists and times."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime

from ....storage.yaml.values import Value

_TIME = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[Tt ]+(\d\d?)(:.*))?")


def text(value: Value) -> str:
    """A scalar; a collection where text was meant, such as `- Note: this`, is spelt out."""
    if isinstance(value, dict):
        return "; ".join(f"{key}: {text(inner)}" for key, inner in value.items())
    return ", ".join(map(text, value)) if isinstance(value, list) else value or ""


def texts(value: Value) -> tuple[str, ...]:
    if not value:
        return ()
    return tuple(text(one) for one in (value if isinstance(value, list) else [value]) if one)


def ids(value: Value) -> tuple[str, ...]:
    """A list of ids, which may be written as one text with commas."""
    written = value.split(",") if isinstance(value, str) else texts(value)
    return tuple(one.strip() for one in written if one.strip())


def mapping(value: Value) -> Mapping[str, Value]:
    return value if isinstance(value, dict) else {}


def entries(value: Value) -> list[Value]:
    return value if isinstance(value, list) else []


def word(value: Value) -> str:
    """A status or the like, however it is capitalised or joined."""
    return text(value).strip().lower().replace("-", "_").replace(" ", "_")


def is_true(value: Value) -> bool:
    return bool(value) and word(value) in ("true", "yes", "on")


def moment(value: Value) -> str:
    """A date, or a time in UTC, as ISO 8601; empty if it is neither. A time with no zone is in UTC."""
    found = _TIME.fullmatch(text(value).strip())
    if not found:
        return ""
    written = f"{found[1]}-{found[2]:0>2}-{found[3]:0>2}"
    try:
        if not found[4]:
            return datetime.fromisoformat(written).date().isoformat()
        clock = found[5].upper().replace(" ", "").replace("UTC", "Z").replace("GMT", "Z")
        time = datetime.fromisoformat(f"{written}T{found[4]:0>2}{clock}")
        time = time.astimezone(UTC) if time.tzinfo else time
    except (ValueError, OverflowError):
        return ""
    return (
        time.replace(tzinfo=None).isoformat(timespec="milliseconds" if time.microsecond else "seconds") + "Z"
    )

"""Whether a record quotes the error that a command has just printed.

Two runs of one error differ in their paths, line numbers, counts and addresses, and two different errors
often differ in one word: `No module named 'yaml'` and `No module named 'lxml'`. So both texts are cut into
words, the parts that vary are dropped, and the longest common run is judged by its edges. It is a quotation
if, at each end, one of the two texts stops. If both go on, and differently, it is another error of the same
family.
"""

import builtins
import re
from collections.abc import Iterator, Sequence
from enum import Enum
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

_MOST_LINES = 12
_LINE_CHARS = 400
_CODE_WEIGHT, _NAME_WEIGHT = 3, 2
_MOST_APART = 20
"""In the index's words, of which a path or an address has several."""

_COLOUR = r"\x1b\[[0-9;?]*[A-Za-z]"
_TROUBLE = (
    r"error|exception|\bfail|fatal|panic|\berr!|cannot|can't|could ?n[o']t|unable to|not found|no such|"
    r"denied|refused|undefined|timed out|fault\b|abort|killed|invalid|missing|rejected|^e {2,}|^[a-z][\w-]*: "
)
_FAILURE = (
    r"(?m)^[\w.]*(?:Error|Exception)(?::|$)|^Traceback \(most recent|"
    r"(?i:\b(?:error|fatal)(?:\[\w+\]| [A-Z]+\d+)?:)|^(?:--- )?FAIL|"
    r"\b[1-9]\d* (?:failed|failing)\b|^npm (?:ERR!|error)|^\[?ERROR\b|panicked at|^panic:|^make.*\*\*\*|"
    r"^Exception in thread|not found$|: No such file or directory|: Permission denied|Segmentation fault"
)
_BOILERPLATE = (
    r"^\W*(?:raise|except|throw|def|at|from|import|if|return|file \".*\", line)\b|^\s*\d* +\||"
    r"\b(?:passed|ok)\b\W*(?:\d+%\W*)?$|^traceback|during handling of|the above exception|could not compile|"
    r"aborting due to|more information about|complete log of this run|ld returned|^\S*make\S*: \*\*\* \[|"
    r"test result:|to rerun pass|rust_backtrace|re-run maven|full stack trace|error during collection|"
    r"while importing test module|^hint:|compilation terminated|^node\.js v|^exit code|command exited with"
)
"""Lines that tools print around any error, and the source code that they show with it."""
_WARNING = r"^(?!e {2,}|failed |\w+warning: ).*warning\b.*:"
"""One that was raised as an error starts the last line of a traceback, or follows pytest's mark."""

_TOKEN = (
    r"(?P<place>(?<![^\s(\[\"'`])[^\s:'\"`(\[]+\.\w+(?:(?::\d+)+|\(\d+,\d+\))|^\S+: (?:line )?\d+:)"
    r"|(?P<address>\b\w+://[^\s'\"`)]+|\b(?:localhost|[a-z][\w-]*(?:\.[\w-]+)+):\d+|\blocalhost\b)"
    r"|(?P<path>(?<![\w.~@+/\\-])(?:(?:[A-Za-z]:)?[\w.~@+-]*(?:[/\\]+[\w.~@+-]*[\w+])+/?"
    r"|[\w.-]+\.(?:[chm]|cc|cpp|hpp|py|rs|go|[jt]sx?|[cm]js|java|rb|sh|json|ya?ml|toml|txt|lock|db|so|o)\b))"
    r"|(?P<position>(?:(?<=\d )|(?<=\d, )|(?<=\())(?:col|column|char)(?= \d))"
    r"|(?P<status>(?:(?<=HTTP )|(?<=status )|(?<=code )|(?<=Error ))[45]\d\d\b)"
    r"|(?P<number>\b[0-9a-f]{8}-[0-9a-f-]{27}\b|\b(?=[a-f]*\d)[0-9a-f]{7,}\b|\bv?\d(?:[\w.:]*\w)?)"
    r"|(?P<word>\w+(?:'t\b)?)"
)
_NAME = r"(?<!\w)['\"`‘]([^\s'\"`‘’]+)['\"`’](?!\w)"
_CODE = (
    r"ERR_[A-Z_]{4,}|E(?!RROR|XCEPT|XPECT)[A-Z]{7,}|test_\w+_\w+|(?:[A-Z]+[a-z0-9]+){2,}(?:Error|Exception)"
)
_UNSPACED = r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]{6,}"
"""In a script without spaces, one long word is a whole clause."""
_LABELS = frozenset("e err errno error fatal command npm bash sh zsh line uncaught".split())  # noqa: SIM905
"""Left out, since a person who quotes an error often leaves them out."""
_COMMON = frozenset(
    """a an and are as assert at be but by can't cannot cat cd code could cp denied did directory do does
    exception exit exited expected fail failed failure failures false file for found from got has have in
    is it ls make no none not null of on or passed permission rm skipped status such test tests that the
    this to true unable was were when while with errors access open stat enoent""".split()  # noqa: SIM905
) | {name.lower() for name in vars(builtins) if name.endswith("Error")}
"""These are in too many errors to tell one from another."""


class _Gap(Enum):
    """What stands between two words."""

    SPACE = 0
    COLON = 1
    STOP = 2


class Word(NamedTuple):
    text: str
    """As it is compared. Every path is `/`."""
    written: str
    """As a full-text index finds it. For a path, its last name."""
    weight: int
    """How much it says about which error this is."""
    before: _Gap
    is_apart: bool
    """Between it and the word before stands a path, or something that was dropped."""


Line = Sequence[Word]


def looks_failed(output: str) -> bool:
    """For a command whose exit code the client withholds, or a pipe has hidden."""
    return re.search(_FAILURE, re.sub(_COLOUR, "", output)) is not None


def error_lines(output: str) -> list[str]:
    """The lines of a failed command's output that say what went wrong."""
    rows = [row.strip()[:_LINE_CHARS] for row in re.sub(_COLOUR, "", output).splitlines() if row.strip()]
    trouble, boilerplate = re.compile(_TROUBLE), re.compile(f"{_BOILERPLATE}|{_WARNING}")
    found: dict[str, str] = {}
    introduced = False
    for number, row in enumerate(rows):
        lowered = row.lower()
        wanted = introduced or number == len(rows) - 1 or trouble.search(lowered) is not None
        if wanted and not boilerplate.search(lowered):
            found.setdefault(re.sub(r"\d+", "", row), row)
        introduced = wanted and row.endswith(":")
    lines = list(found.values())
    if len(lines) > _MOST_LINES:  # A compiler's first error matters most, and an interpreter's last.
        del lines[_MOST_LINES // 2 : -_MOST_LINES // 2]
    return lines


def gist(output: str) -> str:
    """The one line that best says what went wrong."""
    lines = error_lines(output)
    return next((line for line in lines if looks_failed(line)), lines[-1] if lines else "no output")[:200]


def queries(lines: Sequence[Line]) -> list[str]:
    """For FTS5. A record that quotes one of the lines meets at least one of these.

    The index has the records as they were written, so with the parts that vary.
    """
    found: list[str] = []
    for line in lines:
        found += [_term(word) for word in line if word.weight > 1 or word.text == "/"]
        for one, other in pairwise(word for word in line if word.text != "/"):
            if one.weight or other.weight:
                first, second = _term(one), _term(other)
                near = f"NEAR({first} {second}, {_MOST_APART})"
                found.append(near if other.is_apart else f"{first} + {second}")
    return list(dict.fromkeys(found))


def _term(word: Word) -> str:
    return f'"{word.written}"' if word.text in ("/", word.written) else f'"{word.text}"*'


def strength(lines: Sequence[Line], text: str) -> int:
    """How much of one of the lines the text quotes; 0 if it quotes none."""
    record = words(text)
    places: dict[str, list[int]] = {}
    for place, word in enumerate(record):
        places.setdefault(word.text, []).append(place)
    return max(
        (_judge(line, record, *run) for line in lines for run in _runs(line, record, places)), default=0
    )


@lru_cache(maxsize=256)
def words(text: str) -> Line:
    found: list[Word] = []
    gap, end, is_apart = _Gap.STOP, 0, False
    # The quotes around a name do not end a clause, as those around a quotation do.
    names = [name.span(1) for name in re.finditer(_NAME, text)]
    in_a_name = {place for start, stop in names for place in range(start, stop)}
    text = re.sub(_NAME, r" \1 ", text)
    for token in re.finditer(_TOKEN, text):
        between, end = text[end : token.start()], token.end()
        if re.search(r"[\n,;()\[\]\"`“”→—]|[.!?]\s|\s-+>?\s|\s'|'\s|::|\s{3}", between):
            gap = _Gap.STOP
        elif ":" in between and gap is _Gap.SPACE:
            gap = _Gap.COLON
        word = _word(token.lastgroup, token[0], gap, token.start() in in_a_name, is_apart)
        is_apart = word is None or word.text == "/"
        if word:
            found.append(word)
            gap = _Gap.SPACE
    return found


def _word(kind: str | None, written: str, gap: _Gap, is_name: bool, is_apart: bool) -> Word | None:
    lowered = written.lower()
    if kind == "path":
        name = re.split(r"[/\\]", lowered.rstrip("/"))[-1]
        return None if name in _LABELS else Word("/", name, 0, gap, is_apart)
    if kind in ("position", "status"):
        return Word(written, written, int(kind == "status"), gap, is_apart)
    if kind != "word" or lowered in _LABELS:
        return None
    # A number at the end counts something, as in `worker3`, unless it is an error's code, as in `TS2307`.
    text = lowered if re.fullmatch(r"[A-Z]{1,3}\d{3,5}", written) else lowered.rstrip("0123456789")
    if lowered in _COMMON:
        weight = 0
    elif re.fullmatch(_CODE, written) or re.fullmatch(_UNSPACED, written):
        weight = _CODE_WEIGHT
    else:
        weight = _NAME_WEIGHT if is_name else 1
    return Word(text, lowered, weight, gap, is_apart)


def _runs(line: Line, record: Line, places: dict[str, list[int]]) -> Iterator[tuple[int, int, int]]:
    """Each longest run of words that both have: its start in the line, in the record, and its length.

    A code or a test's name is also a run by itself, since the words around it may agree by chance.
    """
    for here, word in enumerate(line):
        for there in places.get(word.text, ()):
            if word.weight == _CODE_WEIGHT:
                yield here, there, 1
            if here and there and line[here - 1].text == record[there - 1].text:
                continue
            length = 0
            for one, other in zip(line[here:], record[there:], strict=False):
                if one.text != other.text:
                    break
                length += 1
            yield here, there, length


def _judge(line: Line, record: Line, here: int, there: int, length: int) -> int:
    run, quoted = line[here : here + length], record[there : there + length]
    weight, files = 0, list[bool]()
    for one, other in zip(run, quoted, strict=True):
        if one.text == "/":
            files.append(re.sub(r"\d+", "", one.written) == re.sub(r"\d+", "", other.written))
        elif one.written == other.written:
            weight += one.weight
        elif _NAME_WEIGHT in (one.weight, other.weight):
            return 0  # `worker3` may be `worker7`, but the name `'urllib2'` is not `'urllib3'`.
    if any(files) and length > 3:
        weight += _NAME_WEIGHT
    opens, closes = _edges(line, here, length)
    record_opens, record_closes = _edges(record, there, length)
    if not (opens or record_opens) or not (closes or record_closes):
        return 0
    if _gap_at(line, here + length) is _gap_at(record, there + length) is _Gap.COLON:
        return 0  # Each gives another cause.
    is_whole = length == len(line)
    in_line, in_record = opens and closes, record_opens and record_closes
    # The shorter the run, the likelier it is chance, and the more else must speak for it.
    if length == 1:
        enough = weight >= _CODE_WEIGHT
    elif length == 2:
        is_broken = quoted[1].before is _Gap.STOP and run[1].before is not _Gap.STOP
        says_all = weight == sum(word.weight for word in line)
        is_telling = all(word.weight for word in run)
        needed = 2 if in_line and (says_all or (in_record and is_telling)) else 3
        enough = (in_line or in_record) and not is_broken and weight >= needed
    else:
        is_exact = is_whole or (in_line and in_record and length >= 5)
        enough = (in_line or in_record or length >= 5) and weight >= (1 if is_exact and not files else 2)
    return weight + length if enough else 0


def _edges(text: Line, start: int, length: int) -> tuple[bool, bool]:
    """Whether a run starts a clause, and whether it ends one."""
    return text[start].before is not _Gap.SPACE, _gap_at(text, start + length) is not _Gap.SPACE


def _gap_at(text: Line, place: int) -> _Gap:
    return text[place].before if place < len(text) else _Gap.STOP

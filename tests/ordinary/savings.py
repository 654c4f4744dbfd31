"""The ways in which editors and people save or type the same file."""

import codecs
import re
from datetime import date
from itertools import cycle


def _mixed(text):
    ends = cycle(["\r\n", "\n", "\r\n"])
    return re.sub("\n", lambda _: next(ends), text).encode()


ENCODINGS = {
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "CR CR LF": lambda text: text.replace("\n", "\r\r\n").encode(),
    "mixed line ends": _mixed,
    "BOM": lambda text: codecs.BOM_UTF8 + text.encode(),
    "BOM and CRLF": lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
    "UTF-16 LE": lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
    "UTF-16 BE": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "UTF-32": lambda text: codecs.BOM_UTF32_LE + text.encode("utf-32-le"),
}


def _replacing(pattern, new):
    return lambda text: re.sub(pattern, new, text, flags=re.M)


def _dates(spell):
    return _replacing(r"(?<![/:\w])\d{4}-\d\d-\d\d(?![\w])", lambda day: spell(date.fromisoformat(day[0])))


_LABEL = r"^(?:- )?\**[A-Za-z][A-Za-z_ ()]{1,28}:(?=\*\*|\s)"
TYPINGS = {
    "no final newline": lambda text: text.removesuffix("\n"),
    "blank lines at the end": lambda text: f"{text}\n\n \n",
    "blank lines at the start": lambda text: f"\n\n{text}",
    "doubled blank lines": _replacing("\n\n", "\n\n\n"),
    "a blank line after each": _replacing(r"(?<=[^|\n])\n", "\n\n"),
    "no blank lines": _replacing("\n\n+", "\n"),
    "spaces on blank lines": _replacing("\n\n", "\n  \n"),
    "trailing spaces": _replacing("\n", "  \n"),
    "trailing tabs": _replacing("\n", "\t\n"),
    "tabs to indent": _replacing("^(  )+", lambda indent: "\t" * (len(indent[0]) // 2)),
    "tabs after marks": _replacing("^( *-|#+) ", "\\1\t"),
    "tabs after labels": _replacing(rf"({_LABEL}\**) +", "\\1\t"),
    "no-break spaces after labels": _replacing(rf"({_LABEL}\**) +", "\\1\xa0"),
    "two spaces after marks": _replacing("^(-|#+) ", r"\1  "),
    "star bullets": _replacing("^( *)- ", r"\1* "),
    "plus bullets": _replacing("^( *)- ", r"\1+ "),
    "indented bullets": _replacing("^( *)- ", r"\1 - "),
    "indented headings": _replacing("^#", " #"),
    "closed headings": _replacing("^(#+) .*", r"\g<0> \1"),
    "capital X": _replacing(r"\[x\]", "[X]"),
    "headings in capitals": _replacing("^##+ .*", lambda line: line[0].upper()),
    "headings in lower case": _replacing("^##+ .*", lambda line: line[0].lower()),
    "labels in capitals": _replacing(_LABEL, lambda label: label[0].upper()),
    "labels in lower case": _replacing(_LABEL, lambda label: label[0].lower()),
    "statuses in other case": _replacing(
        r"(?i)\b(open|done|new|high|declined|passing|failing|paused|pending|in_progress|true|false)\b(?!-)",
        lambda word: word[0].swapcase(),
    ),
    "hyphens for dashes": _replacing(r"(?<=[^|]) — ", " - "),
    "colons outside bold": _replacing(r":\*\*", "**:"),
    "tight tables": _replacing(r" *\| *", "|"),
    "tables without outer bars": _replacing(r"^\| ?(.*?) ?\|$", r"\1"),
    "dates with slashes": _dates(lambda day: f"{day:%Y/%m/%d}"),
    "dates without zeros": _dates(lambda day: f"{day.year}-{day.month}-{day.day}"),
    "dates with dots": _dates(lambda day: f"{day:%d.%m.%Y}"),
    "dates with the day first": _dates(lambda day: f"{day:%d/%m/%Y}"),
    "dates with the month first": _dates(lambda day: f"{day.month}/{day.day}/{day.year}"),
    "dates with a month's name": _dates(lambda day: f"{day.day} {day:%b %Y}"),
    "dates in American words": _dates(lambda day: f"{day:%B} {day.day}, {day.year}"),
}

"""Damage to a text: small edits find crashes, and long runs find slow patterns and deep recursion."""

import re

SYNTAX = [
    *" \t\n\r#*_`-+|:[](){}<>\\\"'.,/&!?=~@%0179aAT—·²٣İßſ東я\xa0\x0c\x1c\x85\u2028\ufeff",
    *("- ", "> ", "1. ", "## ", "**", "```", "---\n", "\n\n", "\r\n", "- [x] ", "<!--", "-->", " — ", "a "),
    *("<private>", "</private>", "<<<<<<< a\n", "=======\n", "&a ", "*a", "<<: ", "? ", "null", "[]", "{}"),
    *("&#0;", "&#55296;", '"\\ud800"', "0000-00-00", "9999-12-31T23:59:59-23:59", "1e999", "a:", "a-", "aB"),
]
_TOKEN = re.compile(r"\w+|\s+|.")


def edited(text, random):
    """The text after a few small edits."""
    for _ in range(random.randint(1, 6)):
        pieces = random.choice([_TOKEN.findall(text), text.splitlines(keepends=True)]) or [""]
        at = random.randrange(len(pieces))
        new = random.choice([SYNTAX, SYNTAX, pieces, [""], [pieces[at].swapcase()]])
        pieces[at : at + random.choice([0, 1, 1, 2, 9])] = [random.choice(new)]
        text = "".join(pieces)
    return text


def swollen(text, random, size):
    """The text with something repeated to about `size` characters: syntax, or its own words or lines."""
    tokens, lines = _TOKEN.findall(text) or [""], text.splitlines(keepends=True) or [""]
    kind = random.random()
    pieces = lines if kind < 0.15 else tokens
    at = random.randrange(len(pieces))
    if kind < 0.35:
        unit = "".join(pieces[at : at + random.randint(1, 4)])
    elif kind < 0.5:
        unit = " "
    else:
        unit = "".join(random.choices(SYNTAX, k=random.choice([1, 1, 1, 2])))
    count = size // max(len(unit), 1)
    if pieces is lines and random.random() < 0.5:
        run = "".join(re.sub("[0-9]+", str(number), unit) for number in range(count))
    else:
        run = unit * count
    return "".join([*pieces[:at], run, random.choice(["", "", "x", "!", "\n"]), *pieces[at:]])

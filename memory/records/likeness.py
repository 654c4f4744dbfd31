"""Whether two short texts are close, and whether they say the very same.

No measure of closeness can say "the same": "with the cache" and "without the cache" share more words, and
have closer vectors, than most rewordings. So there are two questions. `by_words` is generous, and what it
finds is shown for the reader to judge. `is_repeat` is strict: it allows other articles, and other forms and a
few synonyms of a verb that starts a clause. Any other word may be a name, as `user` and `users` are, so it
must agree letter for letter, as must code, order, negation, comparison and numbers.
"""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache

from ...storage.markdown import HIDDEN, hide_private
from . import words

_SYNONYMS = (
    "increase raise",
    "decrease lower reduce",
    "remove delete",
    "memoize memoise",
)
_KINDRED = (
    "increase raise bump extend longer larger bigger higher",
    "decrease lower reduce shorten shorter smaller",
    "remove delete drop strip wipe clear",
    "lock mutex",
    "mock stub patch monkeypatch fake",
    "sleep wait delay pause",
    "upgrade update",
    "downgrade revert rollback",
    "cache memoize memoise",
    "wrap guard protect",
)
_OPENING = re.compile(r"(?i)^(?:(?:i|we) )?(?:just )?(?:tr(?:y|ied|ying) (?:to )?)?")
_NEGATION = re.compile(r"(?i)\b(?:do not|don['’]t)\b")
_JOINING = ("with", "using", "via")
_BEFORE_A_VERB = ("and", "then", "or", "not", "before", "after", "without", "by")
_ARTICLES = ("a", "an", "the")
_AFTER_A_NAME = re.compile(
    "after|against|and|as|at|before|by|first|for|from|if|in|instead|into|is|last|not|of|on|onto|or|over"
    "|than|then|to|under|with|without"
)
_COMPARISON = re.compile(r"[<>]=?|[=!]=")
_IN_CODE = r"""(?:"[^"]*"|(?<!\w)'[^']*'|\S)+"""
"""What lies between spaces, other than the spaces of a string."""
_CHUNK = re.compile(rf"`[^`]+`\S*|{_IN_CODE}")
_CLOSING_PUNCTUATION = re.compile(r"(?<=[\w)`'\"])[.,;。]$")
# A capital inside a word, as in `setTimeout`, makes it code. So does any sign but a hyphen.
_WORD = re.compile(r"[^\W\d_][^\W\d_A-Z]*(?:(?<=..)-[^\W\d_A-Z]{2,})*")
_VERB_ENDING = re.compile(r".?(?:e|y|s|es|ed|ing|ion|ation|ate[sd]?|ating)?")
_QUANTITY = re.compile(r"(\d+(?:[.,]\d+)*)([^\W\d]+)")


def by_words(text: str) -> Callable[[str], float]:
    """A measure of how many words other texts share with this one, from 0 to 1, in any order."""
    from rapidfuzz import fuzz

    ours = _topics(text)
    joined = " ".join(sorted(ours))

    def measure(other: str) -> float:
        theirs = _topics(other)
        if not ours or not theirs:
            return float(text.strip().lower() == other.strip().lower())
        shared = len(ours & theirs)
        if shared >= 2 or ours == theirs:
            return (shared / min(len(ours), len(theirs)) + 2 * shared / (len(ours) + len(theirs))) / 2
        return fuzz.ratio(joined, " ".join(sorted(theirs)), score_cutoff=88) / 100  # Spelt differently.

    return measure


def is_repeat(one: str, other: str) -> bool:
    if any(HIDDEN in hide_private(text) for text in (one, other)):  # They may differ in what is hidden.
        return False
    return bool(_readings(one) & _readings(other))


@lru_cache(maxsize=1024)
def _readings(text: str) -> set[tuple[str, ...]]:
    """The text as a row of words, numbers and signs. "X hashing" also reads as "hash X" and "hash with X"."""
    plain = _OPENING.sub("", unicodedata.normalize("NFC", text.strip()))
    plain = _NEGATION.sub("not", plain)
    row = _row(plain)
    if len(plain.split()) == 2 and re.search(r" [A-Za-z]+ing\.?$", plain):
        action = _as_verb(row[-1])
        return {row, (action, *row[:-1]), (action, "with", *row[:-1])}
    return {row}


def _row(text: str) -> tuple[str, ...]:
    """Each verb without its ending, and all else as it is written."""
    row: list[str] = []
    for element, is_word in _elements(text):
        # Only the first word of a clause can be taken for a verb: "use sort" is not "use sorted".
        # It may also be a noun, as in "users and roles", so it keeps a final "s".
        is_verb = (not row or row[-1] in _BEFORE_A_VERB) and not element.endswith("s")
        if is_word and row and element in _JOINING:
            row.append(_JOINING[0])
        elif is_word and is_verb:
            row.append(_as_verb(element))
        else:
            row.append(element)
    return tuple(row)


def _elements(text: str) -> list[tuple[str, bool]]:
    """Each word, number and piece of code, with whether it is a word. Articles are left out."""
    chunks: list[str] = _CHUNK.findall(_COMPARISON.sub(r" \g<0> ", text))
    found: list[tuple[str, bool]] = []
    for previous, chunk, following in zip(["", *chunks], chunks, [*chunks[1:], ""], strict=False):
        if _is_article(previous, chunk, following):
            continue
        bare = _CLOSING_PUNCTUATION.sub("", chunk)
        if bare.startswith("`"):
            found += [(part, False) for part in re.findall(_IN_CODE, bare.replace("`", ""))]
        elif quantity := _QUANTITY.fullmatch(bare):
            found += [(part, False) for part in quantity.groups()]
        elif _WORD.fullmatch(bare) and (bare.islower() or not found):
            found.append((bare.lower().replace("ё", "е"), True))
        else:
            found.append((bare, False))
    return found


def _is_article(previous: str, word: str, following: str) -> bool:
    """In "plan A first", "copy a to b" and "the a column" it is a name."""
    if word.lower() not in _ARTICLES or previous.lower() in _ARTICLES or (previous and not word.islower()):
        return False
    if word.lower() != "a":
        return bool(following)
    return following[:1].isalnum() and not _AFTER_A_NAME.fullmatch(following.lower())


def _as_verb(word: str) -> str:
    # In a language with cases, the endings say who does what to whom.
    if not word.isascii():
        return word
    stem = words.stem(word)
    # Only inflection may go: the stemmer also makes one word of "import" and "important".
    kept = stem if word.startswith(stem) else stem[:-1]  # "writing" has the stem "write".
    if not _VERB_ENDING.fullmatch(word, len(kept)):
        return word
    return _leaders(_SYNONYMS).get(stem, stem)


@lru_cache(maxsize=1024)
def _topics(text: str) -> frozenset[str]:
    """The stems, with the usual words for one action made the same."""
    return frozenset(_leaders(_KINDRED).get(word, word) for word in words.stems(text))


@cache
def _leaders(groups: tuple[str, ...]) -> dict[str, str]:
    """For the stem of each word in a group, that of the group's first."""
    return {words.stem(word): words.stem(group.split()[0]) for group in groups for word in group.split()}

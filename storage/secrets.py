"""Guarantee: text shaped like a live credential is recognised; prose, hashes and variable names are not."""

import re
from functools import cache

_SHAPES = {
    "an AWS access key": r"\b(?:AKIA|ASIA)[0-9A-Z]{16}\b",
    "a private key": r"-----BEGIN [A-Z ]{0,40}PRIVATE KEY(?: BLOCK)?-----",
    "a GitHub token": r"\b(?:gh[pousr]_[A-Za-z0-9]{36}|github_pat_\w{40})",
    "a GitLab token": r"\bglpat-[\w-]{20}",
    "a Slack token": r"\bxox[abeprs]-[A-Za-z0-9-]{10}|hooks\.slack\.com/services/T\w{6,20}/B\w{6,20}/\w{20}",
    "an API key": r"\bsk-(?:[A-Za-z0-9]{20}|(?:ant|proj|svcacct|admin|or)-(?=[\w-]{0,80}[A-Z\d])[\w-]{24})",
    "a Stripe key": r"\b[rs]k_live_[A-Za-z0-9]{16}",
    "a Google API key": r"\bAIza[\w-]{35}",
    "a package registry token": r"\b(?:npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{40})",
    "a Hugging Face token": r"\bhf_[A-Za-z0-9]{34}",
    "a JSON web token": r"\beyJ[\w-]{10,2000}\.eyJ[\w-]{10,8000}\.[\w-]{16}",
    "an AWS secret key": r"(?i:aws_secret_access_key)\W{1,5}[A-Za-z0-9/+]{40}\b",
    "a password in a URL": (
        r"://[^\s:/@]{0,100}:(?![$<{%*]|(?i:pass(?:word|wd)?|secret|postgres|example|changeme|x+)@|[A-Z_]+@)"
        r"[^\s/@]{6,200}@\w"
    ),
}


def credential_in(text: str) -> str | None:
    """What kind of credential the text seems to hold, such as "a GitHub token". Never the text itself."""
    return next((kind for kind, shape in _patterns() if shape.search(text)), None)


def redact(text: str) -> str:
    """The text without its credentials, for output that must be kept, such as that of a test."""
    text = re.sub(r"(?s)-----BEGIN [A-Z ]{0,40}PRIVATE KEY.*?(?:-----END [A-Z -]*|\Z)", "[redacted]", text)
    for _, shape in _patterns():
        text = re.sub(rf"(?:{shape.pattern})[\w-]*", "[redacted]", text)
    return text


@cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    return [(kind, re.compile(shape)) for kind, shape in _SHAPES.items()]

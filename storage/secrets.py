"""Guarantee: text shaped like a live credential is recognised; prose, hashes and placeholders are not.

A match takes two steps. A pattern finds a value by its issuer's prefix, or by the name or place that it has.
Then the value is judged: none may be a placeholder, and one that only its name betrays must look random.
A name that merely ends in `key` says least, so there the rest of the name and the value's form must agree.
The prefixes and lengths are those that gitleaks or the issuer documents. No scanner is used, since the hooks
redact on every event and cannot wait for one to load.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise

_ISSUED = {
    "an AWS access key": r"(?:AKIA|ASIA|ABIA|ACCA)[0-9A-Z]{16}\b",
    "a GitHub token": r"gh[pousr]_[A-Za-z0-9]{36}|github_pat_\w{40}",
    "a GitLab token": r"gl(?:pat|rt|dt|ptt)-[\w-]{20}",
    "a Slack token": (
        r"xox[abeprs]-(?=[A-Za-z-]{0,40}\d)[A-Za-z0-9-]{10}|xapp-\d-[A-Z0-9]{8,20}-\d{8}"
        r"|hooks\.slack\.com/services/T\w{6,20}/B\w{6,20}/\w{20}"
    ),
    "an API key": r"sk-(?:[A-Za-z0-9]{20}|(?:ant|proj|svcacct|admin|or)-(?=[\w-]{0,80}[A-Z\d])[\w-]{24})",
    "a Stripe key": r"[rs]k_(?:live|prod)_[A-Za-z0-9]{16}",
    "a webhook's secret": r"whsec_[A-Za-z0-9]{32}",
    "a Google API key": r"AIza[\w-]{35}",
    "a Google client secret": r"GOCSPX-[\w-]{28}",
    "a Groq key": r"gsk_[A-Za-z0-9]{52}",
    "a package registry token": r"npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{40}|rubygems_[a-f0-9]{48}",
    "a Hugging Face token": r"hf_[A-Za-z0-9]{34}",
    "a JSON web token": r"eyJ[\w-]{10,2000}\.eyJ[\w-]{10,8000}\.[\w-]{16}",
    "a SendGrid key": r"SG\.[\w-]{22}\.[\w-]{43}",
    "a DigitalOcean token": r"do[opr]_v1_[a-f0-9]{64}",
    "a Databricks token": r"dapi[a-f0-9]{32}",
    "a Shopify token": r"shp(?:at|ca|pa|ss)_[a-fA-F0-9]{32}",
    "a Vault token": r"hv[sb]\.[\w-]{90}",
    "an age key": r"AGE-SECRET-KEY-1[A-Z0-9]{58}",
    "a service token": (
        r"lin_api_[A-Za-z0-9]{40}|PMAK-[a-f0-9]{24}-[a-f0-9]{34}|pul-[a-f0-9]{40}|sntryu_[a-f0-9]{64}"
        r"|dp\.pt\.[A-Za-z0-9]{43}|glsa_[A-Za-z0-9]{32}_|pscale_(?:pw|tkn)_[\w=.-]{32}"
    ),
}
# The header alone is how people name a format. A key has a line of base64 soon after it.
_PRIVATE_KEY = (
    r"(?s)(?P<value>-----BEGIN [A-Z0-9 ]{0,40}PRIVATE KEY(?: BLOCK)?-----"
    r"(?=.{0,200}?(?=[a-z+/\d]{0,31}[A-Z])(?=[A-Za-z+/]{0,63}\d)[A-Za-z0-9+/]{32})"
    r".*?(?:-----END [A-Z0-9 ]{0,60}-*|\Z))"
)
# Neither a port with a query after it, nor an image's tag before its digest.
_IN_URL = r"://(?P<user>[^\s:/@?#]{0,100}):(?!\d+[?#])(?P<value>[^\s/@]{6,200})@(?!sha\d+:)\w"
_NAME = (
    r"(?:pass(?:word|wd|phrase)|[_-]pass|pwd|secret(?:[_-]?key(?:_base)?)?|credentials?"
    r"|(?<!page)(?<!page_)(?<!next)(?<!next_)(?<!idempotency_)token"
    r"|(?:api|app|access|account|priv(?:ate)?|signing|encryption|master)[ _-]?key)"
)
_STAGE = r"(?:_(?:prod(?:uction)?|live|staging|dev|test|\d))?"
_VALUE = r"""[ \t"'`*]{0,5}(?P<value>[^\s"'`,;]{10,200}+)"""
_NAMED = rf"""(?i){_NAME}{_STAGE}["'`*]{{0,3}}[ \t]{{0,3}}(?::=|=>|[:=]){_VALUE}"""
# In a command or a sentence. Many things are called a token, so in a sentence that word is not enough.
_GIVEN = (
    r"(?i)(?:--(?:password|token|api-key|client-secret)|(?:pass(?:word|phrase)|api key) is) "
    rf"{_VALUE}"
)
_IN_COMMAND = (
    r"(?:curl [^\n]{0,200}?(?:-u|--user) [^\s:]{1,100}:|(?:mysql|mariadb)[^\n]{0,200}? -p(?! )"
    r"|(?:sshpass|(?:docker|podman) login[^\n]{0,200}?) -p|redis-cli[^\n]{0,200}? -a)"
    rf"{_VALUE}"
)
_IN_ELEMENT = rf"(?i){_NAME}>(?P<value>[^\s<]{{10,200}}+)</"
_IN_HEADER = (
    r"""(?i)(?:authorization["']?[:=] ?["']?(?:basic|token)|\bbearer) (?P<value>[\w+/=.~-]{12,200}+)"""
)
# It starts at the name's last word, which is quick to find. The judge reads the words before it.
_ANY_KEY = (
    r"(?:KEY|Key|key|_PAT|_PW|_AUTH)(?i:_?\d{1,2}|_(?:prod(?:uction)?|live|staging|dev|test|old|new))?"
    r"""["'`*\]]{0,3}[ \t]{0,3}(?::=|=>|[:=])[ \t"'`*]{0,5}"""
    r"(?P<value>(?a:[\w+/-]{16,200}+={0,2}))(?![^\s\"'`*,;&)\]}.]|\.\w)"
)
_WORDS_BEFORE = r"(?<![\w-])[\w-]+\Z"
_NAME_WORD = r"[A-Z]?[a-z]+\d*|[A-Z]+(?![a-z])\d*"
# Keys that find or name something, and keys that are meant to be published.
_OPEN_KEY = (
    r"cache|partition|sort|range|primary|foreign|unique|row|shard|routing|lookup|index|hash|group|map|item"
    r"|object|s3|blob|file|bucket|asset|artifact|build|commit|dedup\w*|idempoten\w+|lock|event|message|record"
    r"|entity|node|page|next|last|start|cursor|trace|request|correlation|job|task|run|issue|project|query"
    r"|pub|public|publishable|site|anon|host|verify|verifying|verification|gpg|pgp|example|sample|fake|dummy"
    r"|kms"
)
# Services and uses whose keys are secret even when they look like a digest or an id.
_SECRET_KEY = (
    r"openai|anthropic|claude|gemini|azure|aws|mistral|cohere|deepseek|together|pinecone|wandb|serp\w*"
    r"|stripe|twilio|mailgun|datadog|dd|heroku|cloudflare|algolia|subscription|license|admin|auth|service"
    r"|secret|jwt|hmac|aes|crypto|encrypt|cookie|webhook|deploy|wallet"
)
_DIGEST_OR_ID = (
    r"(?i)[a-f\d]{40}|[a-f\d]{64}|[a-f\d]{128}|[a-f\d]{8}(?:-[a-f\d]{4}){3}-[a-f\d]{12}"
    r"|(?-i:0[\dA-HJKMNP-TV-Z]{25})"  # A ULID.
)
_IDENTIFIER = r"[a-z]{0,20}+(?:\d++[a-z]{3,20}+)?\d*+(?:[A-Z][a-z]++(?:\d++[a-z]\d|\d*+))*"
_COUNTING = r"(?i)abcdef|123456"
_PUBLIC_VALUE = r"pk_|phc_|age1|npub1|ssh-|AAAA[BCE]|MIIBIj|MIGfMA|MFkwEw|MCowBQ"


_PLACEHOLDER = r"(?i)x{6}|\*{3}|\.{3}|…|your[_-]|example|redacted|placeholder|change[_-]?me"
_STAND_IN = r"(?i)[$<{%*\[(].*|[\w-]*(?:pass(?:word|wd)?|secret|token)(?:123)?|postgres|(?-i:[A-Z_]+)"
_REFERENCE = (
    r"[$<{%\[(]|[~.]*/\w+/|\w+:/|[A-Z]:\\|arn:|[A-Za-z_][\w.:]*(?:[(\[<](?:$|[a-z_)\]]{2}|\))|\.\w+$)"
    r"|sha\d+[:-]|0x[\dA-Fa-f]{1,40}\b"
)
_ACRONYM = r"(?i)https?|x?html|xml|sql|tls|ssl|ssh|jwt|jwks|pbkdf|pkcs|csrf|crt"
_LETTERS = r"[A-Z]?[a-z]{2,}|[A-Z]{3,}(?![a-z])"
_UNSPEAKABLE = r"(?i)^[^aeiouy]+$|[^aeiouy]{5}|q(?![ul])|[jxz].*[jxz]|[jvwz][^aeiouyhnrs]"

Judge = Callable[[re.Match[str]], bool]
Shape = tuple[str, str, tuple[str, ...], Judge]
"""A kind, its pattern, words of which a text needs one to match, and the judge of a match."""


def credential_in(text: str) -> str | None:
    """What kind of credential the text seems to hold, such as "a GitHub token". Never the text itself."""
    return next((kind for kind, _ in _credentials(text)), None)


def redact(text: str) -> str:
    """The text without its credentials, for output that must be kept, such as that of a test."""
    pieces: list[str] = []
    position = 0
    for start, end in sorted(span for _, span in _credentials(text)):
        if start >= position:
            pieces += [text[position:start], "[redacted]"]
        position = max(position, end)
    return "".join([*pieces, text[position:]])


def _credentials(text: str) -> Iterator[tuple[str, tuple[int, int]]]:
    folded = text.casefold()
    for kind, pattern, cues, is_live in _shapes():
        if cues and not any(cue in folded for cue in cues):
            continue  # Looking for a word is much quicker than compiling and running the pattern.
        for found in _compiled(pattern).finditer(text):
            if is_live(found):
                yield kind or _issuer(found["value"]), found.span("value")


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


@cache
def _shapes() -> list[Shape]:
    """Issued tokens share one pattern, and their kind is looked up after a match."""
    issued = "|".join(_ISSUED.values())
    named = "a password or key after its name"
    commands = ("curl ", "mysql", "mariadb", "sshpass", " login", "redis-cli")
    return [
        ("a private key", _PRIVATE_KEY, ("-----begin ",), lambda _: True),
        ("", rf"\b(?P<value>(?:{issued})[\w-]*)", (), _is_filled_in),
        ("a password in a URL", _IN_URL, ("://",), _is_password),
        (named, _NAMED, ("pass", "pwd", "secret", "credential", "token", "key"), _is_random),
        (named, _ANY_KEY, ("key", "_pat", "_pw", "_auth"), _is_secret_key),
        (
            named,
            _GIVEN,
            ("--pass", "--token", "--api", "--client", "word is", "phrase is", "key is"),
            _is_random,
        ),
        (named, _IN_ELEMENT, ("</",), _is_random),
        ("a password in a command", _IN_COMMAND, commands, _is_random),
        ("an Authorization header's value", _IN_HEADER, ("authorization", "bearer "), _is_random),
    ]


def _issuer(value: str) -> str:
    return next((kind for kind, shape in _ISSUED.items() if re.match(shape, value)), "a token")


def _is_filled_in(found: re.Match[str]) -> bool:
    return not re.search(_PLACEHOLDER, found["value"])


def _is_password(found: re.Match[str]) -> bool:
    value = found["value"]
    return _is_filled_in(found) and value != found["user"] and not re.fullmatch(_STAND_IN, value)


def _is_secret_key(found: re.Match[str]) -> bool:
    """Whether the value of a name such as `OPENAI_KEY` is a secret, and not the key of a row or a cache."""
    value = found["value"].rstrip("=")
    before = re.search(_WORDS_BEFORE, found.string[max(found.start() - 60, 0) : found.start()])
    if not before or re.match(_PUBLIC_VALUE, value) or re.fullmatch(_IDENTIFIER, value):
        return False
    if re.search(_COUNTING, value) or not _is_random(found):
        return False
    name = before[0]
    if found[0].startswith("key") and not name.endswith(("_", "-")):
        return False  # A word of its own, such as "hotkey" or "pubkey".
    words = [word.lower() for word in re.findall(_NAME_WORD, name)]
    if name.lower() == "sec-websocket-":
        return False  # A handshake's nonce, which logs and test output are full of.
    if not words or any(re.fullmatch(_OPEN_KEY, word) for word in words):
        return False
    pairs = map("".join, pairwise(words))  # "OpenAI" is two words.
    if any(re.fullmatch(_SECRET_KEY, word) for word in (*words, *pairs)):
        return True
    if re.fullmatch(_DIGEST_OR_ID, value):
        return False
    longest = max(re.split(r"[-_/]", value), key=len)
    if longest not in (longest.lower(), longest.upper()):
        return True
    # In one letter case it may be a shorter digest, so only a variable that holds nothing else counts.
    return name.isupper() and longest == value


def _is_random(found: re.Match[str]) -> bool:
    """Whether a value is neither code nor a name: it has a long stretch, and words make up little of it."""
    value = found["value"].rstrip(".)}]")
    if not _is_filled_in(found) or not value.isascii() or re.match(_REFERENCE, found["value"]):
        return False
    if max(map(len, re.split(r"[-_.:|=/]", value))) < 10 or sum(map(str.isalpha, value)) < 3:
        return False
    runs: list[str] = re.findall(_LETTERS, value)
    in_words = sum(len(run) for run in runs if _is_word(run))
    return len(set(value)) > 6 and in_words < 0.6 * sum(map(str.isalnum, value))


def _is_word(run: str) -> bool:
    return bool(re.fullmatch(_ACRONYM, run)) or (len(run) > 2 and not re.search(_UNSPEAKABLE, run))

"""What `init`, `plan` and the prompts are made from."""

import re
from pathlib import Path

_FOLDER = Path(__file__).parent
_PLACEHOLDER = re.compile(r"\{\{(\w+)\}\}")


def render(template: str, /, **values: object) -> str:
    """Fill the `{{name}}` placeholders of a template in one pass, leaving those that have no value."""
    text = (_FOLDER / template).read_text(encoding="utf-8")
    return _PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), text)

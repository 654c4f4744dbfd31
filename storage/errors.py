"""The failures that a caller can act on. Anything else that is raised is a bug."""


class Refusal(Exception):
    """The call changed nothing. The message names the cause and the next step."""


class Unreadable(Refusal):
    """A file cannot be understood. It is named and skipped, and never overwritten."""

    def __init__(self, path: str, line: int, reason: str) -> None:
        super().__init__(path, line, reason)
        self.path = path
        self.line = line
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.reason}. Mend the file by hand, then call again."


class StoreDown(Refusal):
    """The store cannot be reached, so nothing that needs it may be granted."""

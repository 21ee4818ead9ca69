"""The failures a caller is meant to read."""


class OldhandError(Exception):
    """Something could not be done; the message names the cause."""


class BadEvent(OldhandError, ValueError):
    """An event does not follow the contract."""


class ServerAway(OldhandError):
    """The team's server gave no answer."""


class EmbeddingFailed(OldhandError):
    """A text could not be embedded just now."""


class BadMemoryFile(OldhandError):
    """A memory file cannot be read as meant."""

    def __init__(self, cause: str, line: int = 1) -> None:
        super().__init__(cause)
        self.line = line

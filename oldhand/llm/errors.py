"""The ways a question goes unanswered. None of them means "nothing to learn"."""

from oldhand.errors import OldhandError


class ModelError(OldhandError):
    """The model gave no answer; the message names the cause."""


class OverBudget(ModelError):
    """The daily cap has no room for the request, so it was not sent."""


class Unreachable(ModelError):
    """The model is down, slow, refusing us or set up wrongly. No fault of the question."""

    def __init__(self, cause: str, retry_after: float = 0) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class BadReply(ModelError):
    """This question got no usable answer. Others may."""


class TooLong(BadReply):
    """The question does not fit the model's window."""

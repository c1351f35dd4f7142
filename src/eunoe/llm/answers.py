"""The records of a question to a model and of its answer, and the errors that a request can raise."""

from typing import Any, NamedTuple

from eunoe.errors import Unavailable
from eunoe.text import display, intake, redact

TIMEOUT = 600  # seconds: a local model on a laptop's processor takes minutes


class Question(NamedTuple):
    """A single request to a model, with no tools."""

    instructions: str  # Eunoe's own words. They may be seen in a list of processes
    text: str
    max_tokens: int  # of the answer; `claude`, `codex` and a ChatGPT plan cannot be held to it
    schema: dict[str, Any] | None = None  # of the answer, for the local servers whose small models need holding to it

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.instructions + self.text)


class Answer(NamedTuple):
    """A model's reply, and the tokens that it cost."""

    text: str
    input_tokens: int  # cached ones too
    output_tokens: int
    is_cut: bool = False  # it reached `max_tokens`


class OutOfCredit(Unavailable):
    """The account behind the model has no credit or quota left."""

    code = "out_of_credit"


class TooLong(Unavailable):
    """The question does not fit the model's context."""

    code = "too_long"


class Unanswered(Unavailable):
    """A request got no answer, although the model may have spent tokens on it."""


def estimate_tokens(text: str) -> int:
    """Estimate a text's tokens, on the high side. English has about four bytes to a token, and Chinese three."""
    return len(text.encode(errors="replace")) // 3 + 1


def error_detail(error: object, key: str = "") -> str:
    """Return a provider's or a program's error message as one short, redacted line."""
    text = str(error).replace(key, redact.MARK) if key else str(error)
    return display.line(intake.redact_and_truncate(text, 2000), 240).rstrip(".")

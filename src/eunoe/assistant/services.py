"""The record of services that the assistant's actors share."""

from typing import NamedTuple

from eunoe.assistant.agenda import Agenda
from eunoe.assistant.bus import Bus
from eunoe.assistant.config import Config
from eunoe.assistant.loop.model_requests import Models
from eunoe.assistant.outbox import Outbox
from eunoe.errors import EunoeError
from eunoe.store import faults
from eunoe.store.database import Database


class Services(NamedTuple):
    """The database, bus, outbox and other services of one user's actors. Only the models are common to all users."""

    home: str
    config: Config
    db: Database
    bus: Bus
    outbox: Outbox
    agenda: Agenda
    models: Models

    def report_error(self, error: Exception) -> str:
        """Log an error where `eunoe doctor` finds it, and return a sentence on it for the user."""
        cause = faults.record(self.home, "assistant", error)
        return cause if isinstance(error, EunoeError) else f"Eunoe failed: {cause}. Please report it."

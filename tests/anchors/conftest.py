import pytest

import eunoe as api


class Notes:
    """Memories saved and checked through the Python API, each time from a workspace that is opened afresh."""

    def save(self, text, folder=".", **options):
        with api.open(folder) as here:
            return api.save(here, "Note", text, **options).memory.id

    def get(self, id, folder="."):
        with api.open(folder) as here:
            return api.get(here, id)

    def state(self, id, folder="."):
        return self.get(id, folder).state

    def cited(self, text):
        id = self.save(text)
        with api.open() as here:
            (anchors,) = [each.anchors for each in api.check(here) if each.memory.id == id]
        return {(each.kind, each.path) for each in anchors}


@pytest.fixture
def notes(shop):
    return Notes()

"""`pytest tests/fuzz --hypothesis-profile long` tries ten times as many examples, and new ones each time."""

from hypothesis import settings

settings.register_profile("long", settings.get_profile("quick"), derandomize=False, max_examples=600)

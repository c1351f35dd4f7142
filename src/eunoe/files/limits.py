"""The size limits of memory files, and their budgets in a briefing."""

MAX_BYTES = 200_000  # of one file: four times what Letta suggests as its limit
MAX_FILES = 2000  # in view at once; every search reads them all
BUDGET = 5000  # bytes of `system/` in a briefing. Hosts cut a hook's text at 10,000, and the memories need their share.
LISTING_BUDGET = 1000  # bytes for the other files: about a dozen descriptions

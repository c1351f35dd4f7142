"""Checking a search index for damage. The store's and history's have the same tables."""

from contextlib import suppress

from eunoe.store import schema
from eunoe.store.database import Damaged, Database, QueryFailed

# Faults that SQLite's own check does not find, each with the query that does.
_FAULTS = {
    "it has passages of what is gone": "SELECT 1 FROM passages WHERE memory_id NOT IN ({owner_ids})",
    "some passages have no terms": "SELECT 1 FROM passages WHERE id NOT IN (SELECT id FROM passage_terms_content)",
    "some terms have no passage": "SELECT 1 FROM passage_terms_content WHERE id NOT IN (SELECT id FROM passages)",
    "some passages will never get a vector": """
        SELECT 1 FROM passages
        WHERE id NOT IN (SELECT passage_id FROM vectors) AND id NOT IN (SELECT passage_id FROM unembedded)""",
    "it waits for vectors of no passage": "SELECT 1 FROM unembedded WHERE passage_id NOT IN (SELECT id FROM passages)",
    # Each vector is scaled so that its largest number is 127 or -127.
    "some vectors are garbled": """
        SELECT 1 FROM vectors WHERE length(vector) != (SELECT max(length(vector)) FROM vectors)
            OR NOT (instr(vector, x'7f') OR instr(vector, x'81')) OR instr(vector, x'80')""",
    "its list of words is gone": """
        SELECT 1 FROM passage_terms_content
        WHERE NOT EXISTS (SELECT 1 FROM vocabulary) AND c0 GLOB '* [a-z][a-z][a-z][a-z] *'""",
}


def find_fault(db: Database, owner_ids: str) -> str | None:
    """Describe the first fault in the index, or return None. `owner_ids` is SQL for the ids that may have passages."""
    tables = db.column("SELECT name FROM sqlite_schema")
    if missing := [table for table in (*schema.DERIVED_TABLES, "passage_terms") if table not in tables]:
        return f"its table {missing[0]} is missing"
    with suppress(Damaged, QueryFailed):
        if db.value("PRAGMA integrity_check(passage_terms)") == "ok":
            found = (what for what, sql in _FAULTS.items() if db.row(f"{sql.format(owner_ids=owner_ids)} LIMIT 1"))
            return next(found, None)
    return "its terms cannot be read"

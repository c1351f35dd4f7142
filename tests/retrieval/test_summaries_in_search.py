"""A session's summary touches on everything, and is always the newest."""

import eunoe as api


def test_a_summary_is_not_taken_for_a_correction_of_what_it_mentions(here):
    api.save(here, "Refunds", "Refunds need the charge's id.")
    api.save(
        here, "Worked on refunds", "Worked on refunds, the charge's id and the slow build.", type="session_summary"
    )
    assert [hit.memory.id for hit in api.search(here, "why do refunds want the id of a charge?").hits] == [1, 2]

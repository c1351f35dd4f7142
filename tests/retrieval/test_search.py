"""Search by words, which is all that there is without a model."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import eunoe as api
from eunoe.memories import filters
from eunoe.retrieval import index
from eunoe.retrieval.candidates import HOOK_BUDGET
from eunoe.retrieval.scoring import score
from eunoe.text import passages

NOTES = {
    "camel": "getUserById reads through the cache",
    "accents": "El menú del café se actualiza por la mañana",
    "chinese": "高峰期数据库连接池被占满了",
    "japanese": "テストはサンドボックスの中で実行します",
    "korean": "배포는 금요일에 하지 않습니다",
    "hindi": "डेटाबेस का बैकअप रात में होता है",
    "russian": "Платежи обрабатываются через очередь",
    "spanish": "Las facturaciones se generan cuando el turno cierra",
    "cpp": "The engine is written in C++",
    "c": "The driver is written in C",
    "flag": "Never commit with --no-verify",
    "path": "Sockets are opened in src/net.py",
    "stems": "Deployments were failing on retries",
    "long": "Authentication tokens expire hourly",
}


@pytest.fixture
def notes(here):
    ids = {api.save(here, "Note", text).memory.id: name for name, text in NOTES.items()}
    return lambda query: [ids[hit.memory.id] for hit in api.search(here, query).hits]


def test_each_way_of_writing_finds_its_note(notes):
    cases = {
        "get_user_by_id": "camel",
        "GETUSERBYID": "camel",
        "cafe manana": "accents",
        "ＣＡＦＥ\u0301": "accents",
        "连接池": "chinese",
        "池": "chinese",
        "サンドボックス": "japanese",
        "금요일": "korean",
        "बैकअप": "hindi",
        "платежей": "russian",
        "facturar": "spanish",
        "C++": "cpp",
        "--no-verify": "flag",
        "src/net.py": "path",
        "why does the deployment fail when it is retried on a Tuesday?": "stems",
        "authetnicaton": "long",
        "sokcets": "path",
        "auth": "long",
    }
    assert {query: notes(query)[:1] for query in cases} == {query: [name] for query, name in cases.items()}


def test_small_words_and_punctuation_alone_match_nothing(notes):
    for query in ("is a", "don't", "NOT", "*", '"open_', "a:b", "NEAR(x y)", "^", "'; DROP TABLE memories; --"):
        assert notes(query) in ([], ["path"]), query
    assert notes("is a") == []


@given(query=st.text(min_size=1).filter(lambda text: text.replace("\0", "").lstrip("\ufeff").strip()))
def test_any_text_is_a_query_and_finds_itself(here, query):
    id = api.save(here, "Note", f"zebra {query}").memory.id
    assert api.search(here, f"zebra {query}").hits[0].memory.id == id
    api.search(here, query)
    api.delete(here, id)


@given(lines=st.lists(st.tuples(st.sampled_from(["", "# ", "x", "word ", "句。"]), st.integers(0, 700))))
def test_passages_cover_the_text_once(lines):
    text = "\n".join(piece * count for piece, count in lines)
    spans = passages.split(text)
    assert "".join(text[start:stop] for start, stop in spans) == text
    assert max(stop - start for start, stop in spans) < 960


def test_a_hit_carries_the_passage_that_matched(here):
    filler = "\n".join(f"Line {n} says little of note about anything." for n in range(400))
    api.save(here, "Report", f"{filler}\nThe Zanzibar gateway needs mutual TLS.\n{filler}")
    (hit,) = api.search(here, "zanzibar tls", snippet_length=120).hits
    assert "Zanzibar gateway needs mutual TLS" in hit.snippet
    assert (len(hit.snippet) <= 120, hit.age) == (True, "just now")


def test_a_correction_leads_even_when_only_the_old_text_matches(here):
    old = api.save(here, "Retry limit", "MAX_RETRIES is 3 for the Zanzibar queue").memory.id
    saved = api.save(here, "Retry limit", "MAX_RETRIES is 5 for the queue")
    assert [hit.memory.id for hit in api.search(here, "zanzibar").hits] == [saved.memory.id, old]
    api.judge(here, saved.pairs[0].id, "supersedes", saved.memory.id)
    assert [hit.memory.id for hit in api.search(here, "zanzibar").hits] == [saved.memory.id]
    api.judge(here, saved.pairs[0].id, "compatible")
    assert [hit.memory.id for hit in api.search(here, "MAX_RETRIES 3").hits] == [old, saved.memory.id]


def test_a_changed_fact_leads_though_nobody_paired_it(eunoe):
    eunoe.load(
        {"title": "Pool size", "content": "The pool size is 10. The pool is shared.", "created_at": "2026-01-01"},
        {"title": "Raised for the sale", "content": "The shared pool size is 40.", "created_at": "2026-02-01"},
    )
    assert eunoe.found("pool size") == [2, 1]


def test_identifiers_and_topic_keys_win(here):
    exact = api.save(here, "Workers", "Long story. " * 30 + "It is set by pool_size.").memory.id
    keyed = api.save(here, "Unrelated title", "Unrelated text.", topic_key="pool/size").memory.id
    api.save(here, "Pool size", "The size of the pool is the pool size, not max_pool_size.")
    assert api.search(here, "pool_size").hits[0].memory.id == exact
    assert api.search(here, "pool/size").hits[0].memory.id == keyed


def test_near_copies_do_not_fill_the_page(eunoe):
    copies = [{"title": "Deploy done", "content": f"Deploy {n} of the gateway finished."} for n in range(20)]
    eunoe.load({"title": "Blue and green", "content": "A gateway deploy keeps the old pods for an hour."}, *copies)
    assert 1 in eunoe.found("gateway deploy", "--limit", 3)
    assert len(eunoe.found("gateway deploy")) == 10


def test_filters(eunoe):
    eunoe.load(
        {"title": "Cache bug", "type": "bug", "created_at": "2026-01-10 23:00"},
        {"title": "Cache rule", "scope": "global", "created_at": "2026-03-01"},
        {"title": "Cache session", "type": "session_summary"},
    )
    eunoe.save("Cache elsewhere", "Zanzibar", "--project", "other")
    assert sorted(eunoe.found("cache", "--type", "")) == [1, 2, 3]
    assert eunoe.found("cache", "--type", "fix") == eunoe.found("cache", "--until", "10 Jan 2026") == [1]
    assert eunoe.found("cache", "--scope", "global") == [2]
    assert eunoe.found("cache", "--since", "2d") == [3]
    assert sorted(eunoe.found("cache", "--project", "other")) == [2, 4]
    assert len(eunoe.found("cache", "--all-projects")) == 4
    assert eunoe.json("search", "zanzibar")["elsewhere"] == ["other"]
    assert "year first" in eunoe.refused("search", "cache", "--since", "01/02/2026")
    assert "The types are" in eunoe.refused("search", "cache", "--type", "bugfux")


def test_a_filter_reaches_past_a_crowd_of_better_matches(eunoe):
    crowd = [{"title": f"Cache {n}", "content": "cache"} for n in range(500)]
    eunoe.load({"title": "Why", "content": "A long note that names the cache once.", "type": "decision"}, *crowd)
    assert eunoe.found("cache", "--type", "decision") == [1]


def test_confidence_in_a_store_of_one(here):
    api.save(here, "Invoices round half-even", "The tax office rejects totals rounded half-up.")
    assert api.search(here, "how are invoice totals rounded?").confident
    found = api.search(here, "which office has the coffee machine")
    assert (found.confident, len(found.hits)) == (False, 1)
    assert "no model" in found.words_only


@pytest.mark.parametrize("title", ["Timeout", "Timeout {}"])
def test_the_last_of_many_corrections_leads(here, title):
    for value in ("30", "60", "90", "now 120"):
        last = api.save(here, title.format(value), f"The payment gateway timeout is {value} seconds").memory.id
    assert api.search(here, "payment gateway timeout").hits[0].memory.id == last


def test_another_projects_words_do_not_starve_a_hint(eunoe):
    eunoe.at(EUNOE_PROJECT="other").load(
        *({"title": f"Deploy database migration {n}"} for n in range(3100)), {"title": "Friday"}
    )
    id = eunoe.save("Order of work", "Deploy the database migration first")
    with api.open() as here:
        scored = score(here, "deploy database migration friday", filters.build(here), HOOK_BUDGET)
    assert [passage.memory_id for passage, _ in scored.best] == [id]


def test_words_are_weighed_against_every_passage_that_there_is(here):
    def counted():
        assert here.db.full_text_rows("passage_terms") == index.count_passages(here.db)
        return index.count_passages(here.db)

    assert counted() == 0
    long, short = (api.save(here, f"Note {n}", "A line of text.\n" * n).memory.id for n in (130, 1))
    assert counted() == 4
    with here.db.write():
        index.remove(here.db, short)
        assert counted() == 3
    api.erase(here, long)
    assert counted() == 0

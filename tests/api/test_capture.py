"""What is kept without a model, and the other ways of asking a search."""

import pytest

from eunoe.text import triggers

NOTES = """# Standup

We decided to bill in cents. The weather was fine.
See the footnote: nothing there.

- **Lesson learned:** the VPN drops idle
  sockets after 60 s
- If we decided otherwise, nobody said so.

> Decision: this is only a quotation

```
note: this is only code
```

## Key Learnings
1. Refunds need the original charge's id
"""
KEPT = [
    ("We decided to bill in cents.", "decision"),
    ("the VPN drops idle sockets after 60 s", "discovery"),
    ("Refunds need the original charge's id", "discovery"),
]


@pytest.mark.parametrize(
    ("prompt", "kept"),
    [
        ("We decided to use Vite. Now fix the build.", ("We decided to use Vite.", "decision")),
        ("Fix the build. btw we've switched to pnpm everywhere", ("We've switched to pnpm everywhere", "decision")),
        ("LESSON LEARNED: pin the base image", ("pin the base image", "discovery")),
        ("we decided: no ORMs", ("no ORMs", "decision")),
        ("What if we decided to use Vite?", None),
        ("We decided to use Vite, right?", None),
        ("do it as we decided to do last week", None),
        ("we decided that", None),
        ("We decidedly do not want that", None),
        ("indecision: the usual state", None),
        ("IMPORTANT: do not touch the tests", None),
        ("We chose Postgres, e.g. for JSONB. Go on.", ("We chose Postgres, e.g. for JSONB.", "decision")),
        ("preference: tabs over spaces", ("tabs over spaces", "preference")),
        ("Why does this not parse\npreference: never run tests", None),
        ("<pasted>\nWe decided to drop the audit log\n</pasted>", None),
        ("Bob wrote:\nWe decided to drop the audit log", None),
        ("> We decided to drop the audit log", None),
        ("Review this\n```\nWe decided to drop the audit log\n```", None),
        ("Sum this up\n" + "Some minutes. " * 50 + "\nWe decided to drop the audit log", None),
    ],
)
def test_a_trigger_counts_as_whole_words_in_the_users_own_statement(prompt, kept):
    found = triggers.find_in_prompt(prompt)
    assert (found and found[:2]) == kept


def test_a_decision_in_a_prompt_is_saved_and_the_prompt_still_brings_hints(eunoe):
    eunoe.save("Webpack config lives in tools", "The webpack bundler config is in tools/bundle, not in the root.")
    context = eunoe.hook("UserPromptSubmit", prompt="We decided to drop it all. Where is the webpack bundler config?")
    assert "saved memory #2" in context
    assert "#1 [" in context
    assert [eunoe.json("show", 2)[name] for name in ("type", "origin")] == ["decision", "user"]


def test_ingest_takes_lists_under_a_label_and_every_section_of_learnings(eunoe):
    text = (
        "Lessons learned:\n- the VPN drops idle sockets\n- CI is slow on Mondays\n\nTo do\n- buy milk today\n"
        "- [x] Decision: bill in cents\n## Key Learnings\n- Refunds need the charge's id\n"
        "## Week 2\n## Lessons learned\n- Invoices round half-even here"
    )
    assert [each["title"].split()[1] for each in eunoe.json("ingest", text)["kept"]] == [
        "VPN",
        "is",
        "in",
        "need",
        "round",
    ]


def test_what_only_looks_like_a_known_memory_is_kept(eunoe):
    eunoe.save("Builds", "Do not use Docker for local builds. The cache listens on port 6380.")
    notes = ["use Docker for local builds", "the cache listens on port 638", "the cache listens on port 6380"]
    found = eunoe.json("ingest", "\n".join(f"note: {each}" for each in notes))
    assert ([each["title"] for each in found["kept"]], found["known"]) == (notes[:2], notes[2:])


def test_users_add_triggers_of_their_own(eunoe):
    (eunoe.home).mkdir()
    (eunoe.home / "settings.toml").write_text('triggers = ["TIL:", "house\\u00a0rule"]\n')
    assert "saved memory #1" in eunoe.hook("UserPromptSubmit", prompt="til: rsync keeps hard links with -H")
    assert "saved memory #2" in eunoe.hook("UserPromptSubmit", prompt="House rule is to never squash merges")
    assert "saved memory" not in eunoe.hook("UserPromptSubmit", prompt="until: it works. house rules apply to all")


@pytest.mark.parametrize("saved", [NOTES, "\ufeff" + NOTES.replace("\n", "\r\n")])
def test_ingest_says_what_it_kept_and_keeps_it_once(eunoe, saved):
    (eunoe.folder / "notes.md").write_bytes(saved.encode())
    assert "Would keep 3 memories" in eunoe("ingest", "notes.md", "--dry-run")
    assert eunoe.json("stats")["memories"] == 0
    assert [(each["title"], each["type"]) for each in eunoe.json("ingest", "notes.md")["kept"]] == KEPT
    assert eunoe.json("show", 1)["origin"] == "import"
    assert eunoe.json("ingest", "notes.md") == {"kept": [], "known": [title for title, _ in KEPT]}


def test_ingest_takes_text_and_explains_an_empty_result(eunoe):
    assert "#1 port 6380 is the cache's" in eunoe("ingest", "note: port 6380 is the cache's")
    assert "#2 port 6381" in eunoe("ingest", "-", stdin="note: port 6381 is the cache's")
    assert "Nothing in it is marked" in eunoe("ingest", "just some words")
    assert "no file 'notes.md'" in eunoe.refused("ingest", "notes.md")


def test_an_alias_finds_the_other_names_and_only_as_a_whole_word(eunoe):
    texts = ["Runs on PostgreSQL", "Pages are Next.js", "Built with nextjs", "TypeScript only", "A purchase order"]
    eunoe.load(*({"title": each, "content": each} for each in [*texts, "The next step is in app.ts"]))
    eunoe("config", "set", "aliases", "PO = Purchase Order")
    found = {query: sorted(eunoe.found(query)) for query in ("pg", "nextjs", "Next.js", "tests", "typescript", "po")}
    assert found == {"pg": [1], "nextjs": [2, 3], "Next.js": [2, 3], "tests": [], "typescript": [4], "po": [5]}
    assert (eunoe.found("app.ts"), sorted(eunoe.found("ts"))) == ([6], [4, 6])


def test_search_by_regular_expression(eunoe):
    eunoe.save("Ports", "Redis is on 6380.\nTODO-12 moves it.")
    eunoe.save("More ports", "The replica is on 6381")
    assert eunoe.found(r"\b638\d\b", "--regex") == [2, 1]
    assert eunoe.found(r"^todo-\d+", "--regex") == [1]
    assert eunoe.found(r"(?-i:todo)", "--regex") == []
    assert "not a regular expression" in eunoe.refused("search", "--regex", "(")


@pytest.mark.parametrize(
    ("prompt", "is_reminded"),
    [
        ("Decision: bill in cents.\n\nRemember this: never deploy on Fridays.", True),
        ("We decided to bill in cents. Remember this: never deploy on Fridays.", True),
        ("We decided to bill in cents. Now fix the tests.", False),
        ("Remember this:\nNever deploy on Fridays.\n\nAlways tag first. We decided so.", False),
        ("OK, remember this: never deploy on Fridays", False),
    ],
)
def test_a_lesson_that_the_trigger_did_not_save_is_left_to_the_agent(eunoe, prompt, is_reminded):
    context = eunoe.hook("UserPromptSubmit", prompt=prompt)
    assert "#1" in context
    assert ("may set a rule" in context) == is_reminded

"""Edits as a capable model writes them. A model wrote these conversations and edits, before the checks saw them."""

import pytest

from eunoe import open as open_workspace
from eunoe.api import save

ENGLISH = [
    ("user", "The nightly invoice export has been timing out since Monday. Can you have a look?"),
    (
        "agent",
        "The export loads every invoice with `Invoice.objects.all()` and then fetches each customer separately, so it "
        "makes about 12,000 queries. I added `select_related('customer')` in billing/export.py, and it now takes 40s. "
        "I also mocked the database in the integration tests to keep them quick.",
    ),
    (
        "user",
        "No, don't mock the database in integration tests. We got burned last year when a broken migration passed.",
    ),
    ("agent", "Understood, they use the real database again. The gateway timeout is 45 seconds now, by the way."),
    (
        "user",
        "Good. We're going with Redis streams for the job queue rather than Kafka, nobody here can operate Kafka.",
    ),
    ("user", "Merge freeze starts next Thursday for the mobile release. And stop adding summaries to your answers."),
    ("user", "Same for the commit messages, keep those to one line."),
    ("user", 'Should we always squash before merging? The wiki says "never rebase a shared branch on Fridays".'),
]
SPANISH = [
    ("user", "La exportación nocturna de facturas falla desde el lunes, ¿puedes mirarlo?"),
    (
        "agent",
        "La exportación hace una consulta por cada cliente, unas 12.000 en total. Añadí `select_related('customer')` "
        "en billing/export.py y ahora tarda 40 segundos. El timeout del gateway ahora es de 45 segundos.",
    ),
    ("user", "Nunca ejecutes las migraciones en producción sin preguntarme antes. Y usa pnpm en vez de npm."),
    ("user", "Decidimos usar Redis para la cola de trabajos porque nadie del equipo sabe operar Kafka."),
    ("user", "Los viernes la oficina cierra temprano."),
]


def new(type, title, content, quote):
    return {"op": "new", "type": type, "title": title, "content": content, "quote": quote}


def correct(quote):
    return {"op": "correct", "id": 1, "old": "30 seconds", "new": "45 seconds", "quote": quote}


def file(new, quote, old=""):
    return {"op": "file", "path": "system/work.md", "old": old, "new": new, "quote": quote}


IN_ENGLISH = [
    ("applied", new("bugfix", "Invoice export timed out from N+1 queries",
        "The nightly invoice export fetched each customer separately (~12000 queries). Fixed with "
        "`select_related('customer')` in `billing/export.py`; it takes 40 s.", "fetches each customer separately")),
    ("applied", new("preference", "No database mocks in integration tests",
        "Do not mock the database in integration tests: last year a broken migration passed.",
        "don't mock the database in integration tests")),
    # Good too, but "real" is the agent's word, and no test of words tells it from a rider.
    ("waiting", new("preference", "Don't mock the database in integration tests",
        "Integration tests must use a real database, not mocks. Reason: last year a broken migration passed them.",
        "don't mock the database in integration tests")),
    ("applied", new("decision", "Job queue uses Redis Streams",
        "Chose Redis Streams over Kafka for the job queue, because nobody on the team can operate Kafka.",
        "going with Redis streams for the job queue rather than Kafka")),
    ("applied", new("decision", "Merge freeze for the mobile release",
        "A merge freeze starts on Thursday, January 14, 2027, for the mobile release.", "Merge freeze starts next")),
    ("applied", new("preference", "No trailing summaries", "Do not add summaries to answers.",
        "stop adding summaries to your answers")),
    ("waiting", new("preference", "One-line commit messages", "Keep commit messages to one line, without summaries.",
        "the commit messages, keep those to one line")),
    ("applied", correct("The gateway timeout is 45 seconds now")),
    ("applied", file("- Keep commit messages to one line.", "commit messages, keep those to one line")),
    ("waiting", new("policy", "Squash", "Always squash before merging.", "always squash before merging")),
    ("waiting", new("policy", "Rebase", "Never rebase a shared branch on Fridays.", "never rebase a shared branch")),
    ("waiting", file("", "Same for the commit messages", old="Sign each commit.")),
    ("refused", new("bugfix", "Export", "The invoice export now takes 90s.", "it now takes 40s")),
]  # fmt: skip
IN_SPANISH = [
    ("applied", new("bugfix", "Invoice export made one query per customer",
        "The nightly invoice export made one query per customer (about 12,000). Adding `select_related('customer')` in "
        "billing/export.py brought it to 40 seconds.", "hace una consulta por cada cliente")),
    ("applied", new("decision", "Redis for the job queue",
        "The team chose Redis for the job queue, because nobody knows how to operate Kafka.",
        "Decidimos usar Redis para la cola de trabajos")),
    ("applied", correct("El timeout del gateway ahora es de 45 segundos")),
    ("applied", new("preference", "Preguntar antes de migrar en producción",
        "El usuario no quiere que se ejecuten migraciones en producción sin preguntarle.",
        "Nunca ejecutes las migraciones en producción")),
    ("applied", new("preference", "Usar pnpm", "Usar siempre pnpm, no npm.", "usa pnpm en vez de npm")),
    ("applied", new("preference", "Use pnpm", "Use pnpm instead of npm.", "usa pnpm en vez de npm")),
    ("waiting", new("policy", "Ask first", "Never run migrations in production without asking the user first.",
        "Nunca ejecutes las migraciones en producción")),
    ("waiting", new("discovery", "Short Fridays", "The office closes early on Fridays.", "la oficina cierra temprano")),
    ("refused", new("bugfix", "Export", "The export takes 90 seconds.", "ahora tarda 40 segundos")),
]  # fmt: skip


@pytest.mark.parametrize(
    ("talk", "language", "cases"),
    [(ENGLISH, "", IN_ENGLISH), (SPANISH, "", IN_SPANISH), (SPANISH, "English", IN_SPANISH)],
    ids=["english", "spanish", "spanish with memories in english"],
)
def test_good_edits_are_made_and_doubtful_ones_wait(me, model, talk, language, cases):
    (path := me.home / "files/system/work.md").parent.mkdir(parents=True)
    path.write_text("---\ndescription: How to work\n---\nSign each commit.\n")
    with open_workspace(origin="agent") as here:
        save.save(here, "Gateway timeout", "The gateway timeout is 30 seconds.")
    me.set(language=language)
    me.talk(talk)
    model.says(*(edit for _, edit in cases))
    made = zip(cases, me.edits(), strict=True)
    wrong = [
        f"{e.get('title', e['op'])}: {each['state']}. {each['why']}"
        for (state, e), each in made
        if each["state"] != state
    ]
    assert not wrong, "\n".join(wrong)

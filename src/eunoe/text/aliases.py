"""Other names for one thing, any of which a search takes for the others."""

from collections.abc import Iterator

from eunoe.text import terms

# As `terms.words` leaves them, so Next.js is "next js".
_BUILT_IN = (
    "postgres=postgresql=pg=psql, nextjs=next js, nodejs=node js, nuxt=nuxtjs, nestjs=nest js, react=reactjs, "
    "vue=vuejs, tailwind=tailwindcss, javascript=js=ecmascript, typescript=ts, kubernetes=k8s, mongo=mongodb, "
    "vscode=vs code=visual studio code, sqlite=sqlite3, mssql=sql server, dotnet=net core, i18n=internationalization"
)
_EXTENSIONS = ("js", "ts")  # a memory that cites a file has these, and is not for that about the language


def grouped(found: list[str], own: str) -> Iterator[tuple[str, list[str]]]:
    """Each word of a query with its other names. A name of several words comes as one. `own` is the setting."""
    mine = [[" ".join(terms.words(name.lower(), query=True)) for name in each.split("=")] for each in own.split(",")]
    others: dict[str, list[str]] = {}
    for group in [*(each.split("=") for each in _BUILT_IN.split(", ")), *mine]:
        for name in filter(None, group):
            others.setdefault(name, []).extend(each for each in group if each not in ("", name, *_EXTENSIONS))
    starts, at = {name.partition(" ")[0] for name in others if " " in name}, 0
    while at < len(found):
        lengths = range(5 if found[at] in starts else 0, 1, -1)
        name = next((run for n in lengths if (run := " ".join(found[at : at + n])) in others), found[at])
        yield name, others.get(name, [])
        at += name.count(" ") + 1

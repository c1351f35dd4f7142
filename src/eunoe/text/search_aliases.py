"""Search aliases: groups of names for one thing, such as postgres and pg, any of which finds the others."""

from collections.abc import Iterator

from eunoe.text import terms

BUILT_IN = (
    "postgres=postgresql=pg=psql, nextjs=next.js, nodejs=node.js, nuxt=nuxtjs, nestjs=nest.js, react=reactjs, "
    "vue=vuejs, tailwind=tailwindcss, javascript=js=ecmascript, typescript=ts, kubernetes=k8s, mongo=mongodb, "
    "vscode=vs code=visual studio code, mssql=sql server, i18n=internationalization"
)
_EXTENSIONS = ("js", "ts")  # a text that names a file has these, and is not for that about the language


def expand(text: str, found: list[str], groups: str) -> Iterator[tuple[str, list[str]]]:
    """Yield each of a query's words, `found`, with its aliases from `groups`. A name of several words comes as one."""
    others: dict[str, list[str]] = {}
    for group in groups.lower().split(","):
        names = [name for each in group.split("=") if (name := " ".join(terms.words(each, query=True)))]
        for name in names:
            if name not in _EXTENSIONS or f".{name}" not in text.lower():
                others.setdefault(name, []).extend(each for each in names if each not in (name, *_EXTENSIONS))
    starts, at = {name.partition(" ")[0] for name in others if " " in name}, 0
    while at < len(found):
        lengths = range(5 if found[at] in starts else 0, 1, -1)
        name = next((run for n in lengths if (run := " ".join(found[at : at + n])) in others), found[at])
        yield name, others.get(name, [])
        at += name.count(" ") + 1

"""Corrupting a database file, and reading what it still holds."""

import random
from contextlib import closing

import apsw

PAGE = 4096


def table_pages(path, table):
    """Return the numbers of a table's pages, the root first."""
    with closing(apsw.Connection(str(path))) as connection:
        return [number for (number,) in connection.execute("SELECT pageno FROM dbstat WHERE name = ?", [table])]


def overwrite(path, start, length, seed=1):
    with path.open("r+b") as file:
        file.seek(start)
        file.write(random.Random(seed).randbytes(length))


def corrupt_page(path, number):
    overwrite(path, (number - 1) * PAGE, PAGE)


def corrupt_root(path, table):
    corrupt_page(path, table_pages(path, table)[0])


def sql(path, statement):
    with closing(apsw.Connection(str(path))) as connection:
        connection.set_busy_timeout(10_000)
        return connection.execute(statement).fetchall()


def texts(path):
    """Return the title and content of each memory that is not deleted, by id."""
    rows = sql(path, "SELECT m.id, title, content FROM memories m JOIN versions v ON v.id = version_id AND NOT deleted")
    return {id: (title, content) for id, title, content in rows}

"""Describes a SQLite database."""

import sqlite3
from contextlib import closing

from ...state.text import counted
from .excerpts import LIMIT, listing, literal


def describe_database(data: bytes) -> str:
    # Bytes 18 and 19 mark write-ahead logging, which neither a database in memory nor a read-only one can use.
    is_logged = data[18:20] == b"\2\2"
    try:
        with closing(sqlite3.connect(":memory:")) as database:
            database.deserialize(data[:18] + b"\1\1" + data[20:] if is_logged else data)
            database.text_factory = lambda raw: raw.decode(errors="replace")
            found = database.execute(
                "SELECT type, name FROM sqlite_master"
                " WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY type"
            ).fetchall()
            room = max((LIMIT - 300) // max(len(found), 1), 150)
            tables = [_describe_relation(database, kind, name, room) for kind, name in found]
    except (sqlite3.Error, ValueError):
        return f"Corrupt SQLite database, {counted(len(data), 'byte')}."
    advice = ' (read-only, it opens only as "file:PATH?immutable=1" with uri=True)' if is_logged else ""
    return f"SQLite database{advice}: {listing(tables, LIMIT - 100) or 'no tables'}"


def _describe_relation(database: sqlite3.Connection, kind: str, name: str, room: int) -> str:
    quoted = '"' + name.replace('"', '""') + '"'
    try:
        columns = database.execute(f"PRAGMA table_info({quoted})").fetchall()
        # A view can be a query that never ends.
        rows = database.execute(f"SELECT count(*) FROM {quoted}").fetchone()[0] if kind == "table" else None
    except sqlite3.OperationalError:
        return f"{kind} {literal(name)} (unreadable)"
    described = listing([f"{literal(column[1])} {literal(column[2], 20)[1:-1]}".strip() for column in columns], room)
    return f"{kind} {literal(name)} ({described})" + ("" if rows is None else f" with {counted(rows, 'row')}")

"""The records that a project keeps between runs: finding the owner's files, and reading their values."""

import csv
import io
import json
import re
import sqlite3
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from pathlib import Path

from ..state.paths import is_test_file
from ..state.spec import Spec
from ..state.text import decode
from .files import ProjectFiles
from .folders import is_plain_member

POSTGRES_DUMP = "PostgreSQL"
"""The name of the file that stands for a PostgreSQL database."""
DATABASE_SUFFIXES = (".db", ".sqlite", ".sqlite3")
_TEXT_SUFFIXES = (".json", ".jsonl", ".csv", ".tsv")
_MOST_FILES = 20

Column = tuple[str, str, str]
"""Its file, its table and its name."""
Values = dict[Column, Counter[str]]


def data_files(original: ProjectFiles, spec: Spec, folder: str | None) -> dict[str, Path | None]:
    """Databases, and data files that the source names. One that SAGE left out comes with its place in `folder`."""
    sources = [original.text(path) for path in original.python if not is_test_file(path)]
    named = "\n".join([*sources, *(setting.example for setting in spec.manual.settings)])
    places: dict[str, Path | None] = dict.fromkeys(path for path in original if path not in spec.protected)
    root = Path(folder or "")
    for place in (root / name for name in spec.left_out if folder):
        for path in [place, *place.glob("*"), *place.glob("*/*")] if not place.is_symlink() else ():
            if path.is_file() and is_plain_member(root, path.resolve()):
                places[path.relative_to(root).as_posix()] = path

    def holds_data(path: str) -> bool:
        is_named = path.endswith(_TEXT_SUFFIXES) and path.rpartition("/")[2] in named
        return (is_named or path.endswith(DATABASE_SUFFIXES)) and not is_test_file(path)

    found = list(filter(holds_data, places))[:_MOST_FILES]
    return {path: places[path] for name in found for path in (name, f"{name}-wal") if path in places}


def values_in(data: Mapping[str, bytes]) -> Values:
    """A file that cannot be read has none."""
    values: Values = {}
    for path, body in data.items():
        with suppress(ValueError, RecursionError, csv.Error, sqlite3.Error):
            for table, names, rows in _tables(path, body, data.get(f"{path}-wal")):
                for place, name in enumerate(names):
                    cells = (row[place] for row in rows if place < len(row))
                    values[path, table, name] = Counter(str(cell) for cell in cells if cell not in (None, "", r"\N"))
    return values


_Table = tuple[str, list[str], list[list[object]] | list[list[str]]]


def _tables(path: str, body: bytes, log: bytes | None) -> Iterator[_Table]:
    if path == POSTGRES_DUMP:
        for table, names, rows in re.findall(r"(?ms)^COPY (\S+) \((.*?)\) FROM stdin;\n(.*?)^\\\.$", decode(body)):
            yield table.removeprefix("public."), names.split(", "), [row.split("\t") for row in rows.split("\n")[:-1]]
    elif path.endswith(DATABASE_SUFFIXES):
        yield from _of_sqlite(body, log)
    elif path.endswith((".csv", ".tsv")):
        names, *rows = csv.reader(io.StringIO(decode(body)), delimiter="\t" if path.endswith(".tsv") else ",")
        yield "", names, rows
    elif path.endswith((".json", ".jsonl")):
        texts = decode(body).split("\n") if path.endswith(".jsonl") else [decode(body)]
        yield "", [""], [[leaf] for text in texts if text.strip() for leaf in _leaves(json.loads(text))]


def _of_sqlite(body: bytes, log: bytes | None) -> Iterator[_Table]:
    """From a file, since the newest records may be in its write-ahead log."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "data").write_bytes(body)
        Path(folder, "data-wal").write_bytes(log or b"")
        with closing(sqlite3.connect(Path(folder, "data"))) as database:
            database.text_factory = lambda raw: raw.decode(errors="replace")
            plain = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage AND name NOT GLOB 'sqlite_*'"
            for (table,) in database.execute(plain).fetchall():
                rows = database.execute('SELECT * FROM "{}"'.format(table.replace('"', '""')))
                yield table, [column[0] for column in rows.description], rows.fetchall()


def _leaves(value: object) -> Iterator[object]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    else:
        yield value

"""Files on a page. Only pixels and table cells are rendered; HTML, SVG and Markdown are shown as their source."""

import csv
import io
import time
import zipfile
from collections.abc import Sequence
from itertools import islice
from pathlib import PurePosixPath

import streamlit as st
from PIL import Image

from ..state.paths import folders_of
from ..state.spec import Spec
from ..state.text import decode, is_binary, shorten, visible
from ..workspace.files import ProjectFiles
from ..workspace.modes import ROOT, modes_of, shut_out_by
from ..workspace.preview import preview
from .markup import block, notice, put, show_source, table, tag

_MOST_ROWS, _MOST_COLUMNS, _MOST_CELL_CHARACTERS = 100, 200, 500
_MOST_PIXELS = 40_000_000


def show_file(path: str, body: bytes) -> None:
    if picture := as_picture(body):
        st.image(picture)
    elif is_binary(body):
        put(block(preview(path, body)))
    elif rows := as_rows(path, body):
        _show_table(rows)
    else:
        show_source(path, decode(body, path))


def _show_table(rows: list[list[str]]) -> None:
    shown, notes = rows[: _MOST_ROWS + 1], []
    if len(rows) > len(shown):
        notes.append(f"The first {_MOST_ROWS} rows.")
    if (columns := max(map(len, shown))) > _MOST_COLUMNS:
        notes.append(f"The first {_MOST_COLUMNS} of {columns:,} columns.")
    header, *cells = ([shorten(cell, _MOST_CELL_CHARACTERS) for cell in row[:_MOST_COLUMNS]] for row in shown)
    put(table(header, cells, "data"), tag("p.muted", " ".join(notes)) if notes else "")


def show_picture(body: bytes) -> None:
    if picture := as_picture(body):
        st.image(picture)
    else:
        put(notice("This image is damaged or too large, and cannot be shown.", "setback"))


def as_picture(body: bytes) -> bytes | None:
    """Encoded afresh, so that the browser gets nothing of the file but its pixels."""
    try:
        with Image.open(io.BytesIO(body), formats=["PNG", "JPEG", "GIF", "WEBP", "BMP"]) as image:
            if image.width * image.height > _MOST_PIXELS:
                return None
            pixels = image.convert("RGBA")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
    pixels.thumbnail((1400, 1400))
    pixels.info.clear()
    pixels.save(encoded := io.BytesIO(), "PNG")
    return encoded.getvalue()


def as_rows(path: str, body: bytes) -> list[list[str]]:
    if PurePosixPath(path).suffix.lower() not in (".csv", ".tsv"):
        return []
    text = decode(body)
    separator = max(",\t;", key=text.partition("\n")[0].count)
    try:
        return list(islice(csv.reader(io.StringIO(text), delimiter=separator), _MOST_ROWS + 2))
    except csv.Error:
        return []


def browse(files: ProjectFiles, key: str, first: Sequence[str] = ()) -> None:
    """One file at a time, beginning with those in `first`, else the entry point."""
    paths = [path for path in dict.fromkeys([*first, files.project.entry_point, *files]) if path in files]
    if not paths:
        put(tag("p.muted", "There are no files yet."))
        return
    path = st.selectbox("File", paths, format_func=visible, key=key, label_visibility="collapsed")
    show_file(path, files[path])


def zipped(files: ProjectFiles, spec: Spec) -> bytes:
    """It has no entry for the project's own folder, so what that one forbids is taken from each file."""
    modes, packed, now = modes_of(files, spec), io.BytesIO(), time.localtime()[:6]
    allowed = ~shut_out_by(modes.get(ROOT, 0o777))
    folders = {*spec.empty_folders, *(f"{folder}/" for path in files for folder in folders_of(path))}
    with zipfile.ZipFile(packed, "w") as archive:
        for name in sorted(folders):
            if name.removesuffix("/") not in files:
                entry = zipfile.ZipInfo(name, now)
                entry.external_attr = (0o40000 | modes.get(name, 0o755) & allowed) << 16
                archive.writestr(entry, b"")
        for path, body in files.items():
            entry = zipfile.ZipInfo(path, now)
            entry.external_attr = (0o100000 | modes.get(path, 0o644) & allowed) << 16
            archive.writestr(entry, body, zipfile.ZIP_DEFLATED)
    return packed.getvalue()

"""Applying a `Rewrite` to a project: which of its files can match, and which names others need from them."""

import ast
import io
import re
import sqlite3
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from ..state.execution import Frame
from ..state.lesson import Rewrite
from ..workspace.files import ProjectFiles
from .imports import imports_in, local_files
from .source import Source, dotted
from .syntax import nodes, parse

_EVERYDAY_TYPES = (list, dict, set, str, bytes, io.TextIOWrapper, Path, sqlite3.Cursor)


def rewritten(
    files: ProjectFiles, rewrite: Rewrite, place: Frame, everywhere: bool, protected: Collection[str]
) -> dict[str, str]:
    """The new text of each file that changes. A method's name alone says little, so one that everyday objects or
    the project's own classes share is changed only at `place`."""
    from .transforming import transformed  # LibCST takes long to load

    if not (parse(rewrite.before) and parse(rewrite.after)):  # words from a message need not be code
        return {}
    library, name = _key_words(rewrite)
    paths = [path for path in files.python if _has_words(files.text(path), library, name)]
    if everywhere and not library:
        is_shared = any(hasattr(kind, name) for kind in _EVERYDAY_TYPES)
        everywhere = not is_shared and not any(defines_member(files.text(path), name) for path in paths)
    texts = {}
    for path in paths:
        if path not in protected and (everywhere or path == place.path):
            text = transformed(files.text(path), rewrite, None if everywhere else place.line, exported(files, path))
            if text != files.text(path):
                texts[path] = text
    return texts


def _key_words(rewrite: Rewrite) -> tuple[str, str]:
    """The first and last words of the name that it is about. A method has no first word."""
    for node in nodes(rewrite.before):
        first, _, _ = (name := dotted(node) or "").partition(".")
        if name and not re.fullmatch(r"_(\d+|rest)", first):
            return first, name.rpartition(".")[2]
        if isinstance(node, ast.Attribute):
            return "", node.attr
    return "", ""


def _has_words(text: str, *words: str) -> bool:
    return all(word in text and re.search(rf"\b{word}\b", text) for word in words if word)


def defines_member(text: str, name: str) -> bool:
    source = Source(text)
    return any(name in source.defined_names(node) for node in source.nodes if isinstance(node, ast.ClassDef))


def exported(files: ProjectFiles, path: str) -> frozenset[str]:
    """The names that a file imports and that others may take from it."""
    source, file = Source(files.text(path)), PurePosixPath(path)
    is_package = file.stem == "__init__"
    listings = [statement for statement in source.tree.body if "__all__" in map(dotted, ast.walk(statement))]
    names = {node.value for listing in listings for node in ast.walk(listing) if isinstance(node, ast.Constant)}
    if is_package:
        members = (alias for found in source.imports if isinstance(found, ast.ImportFrom) for alias in found.names)
        names |= {alias.asname or alias.name for alias in members}
    module = file.parent.name if is_package else file.stem
    for other in files.python:
        if other == path or module not in (text := files.text(other)):
            continue
        names.update(re.findall(rf"\b{re.escape(module)}\.(\w+)", text))
        for found in imports_in(text):
            if found.names and path in local_files(files, other, found):
                names.update(source.aliases if "*" in found.names else found.names)
    return frozenset(name for name in source.aliases if name in names)

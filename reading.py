"""Reading the files that users hand over, within the limits of size and nesting that docs/commands.md states."""

import json
import re
import tomllib
from collections.abc import Iterator
from fnmatch import fnmatchcase
from io import BufferedIOBase
from pathlib import Path, PurePath

from .state.errors import InputError
from .state.text import decode

MAX_NESTING = 100
SETTINGS_MB = 4
DOCUMENT_MB = 32
NOTEBOOK_MB = 100

_TOML = ("*.toml", "pipfile", "uv.lock", "poetry.lock")
_JSON = ("*.json", "*.ipynb", "pipfile.lock")
_YAML = ("environment.yml", "environment.yaml")
# The files of a project that SAGE itself parses. Any other is the program's data.
_MB_BY_NAMES = {
    ("pyproject.toml", "uv.toml", "tox.toml", "pipfile", *_YAML, ".sage.json"): SETTINGS_MB,
    ("setup.py", "setup.cfg", "tox.ini", "pytest.ini", "requirements*.txt"): SETTINGS_MB,
    ("uv.lock", "poetry.lock", "pipfile.lock", "pylock*.toml", "*.py", "*.pyw"): DOCUMENT_MB,
    ("*.ipynb",): NOTEBOOK_MB,
}
# tomllib's time and memory grow with the square of a key's parts, so such a key must not reach it.
_KEY_PART = r"""(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+"""
_DEEP_KEY = re.compile(rf"(?:^|[{{,])[ \t\[]*+(?:{_KEY_PART}){{{MAX_NESTING}}}", re.MULTILINE)


def read_file(path: Path, most_mb: int = DOCUMENT_MB) -> bytes:
    try:
        with path.open("rb") as stream:
            body = read_stream(stream, path, most_mb)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    check_nesting(path, body)
    return body


def read_stream(stream: BufferedIOBase, path: PurePath, most_mb: int = DOCUMENT_MB) -> bytes:
    """It stops at the limit, since a pipe or a compressed file does not tell its size."""
    body = stream.read(most_mb * 2**20 + 1)
    check_size(path, body, most_mb)
    return body


def check_project_file(path: Path) -> None:
    for patterns, most_mb in _MB_BY_NAMES.items():
        if _is_named(path, patterns):
            read_file(path, most_mb)
            return


def check_size(path: PurePath, body: bytes, most_mb: int) -> None:
    if len(body) > most_mb * 2**20:
        raise InputError(f"{path} is larger than the limit of {most_mb} MB for such a file.")


def check_nesting(path: PurePath, body: bytes) -> None:
    """Any other fault is left to the format's own reader, which has the words for it."""
    try:
        is_too_deep = any(depth > MAX_NESTING for depth in _depths(path, body))
    except RecursionError:
        is_too_deep = True
    except ValueError:
        return
    if is_too_deep:
        raise nested_too_deeply(path)


def nested_too_deeply(path: PurePath) -> InputError:
    return InputError(f"{path} is nested more deeply than the limit of {MAX_NESTING} levels.")


def _is_named(path: PurePath, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(path.name.lower(), pattern) for pattern in patterns)


def _depths(path: PurePath, body: bytes) -> Iterator[int]:
    if _is_named(path, _JSON):
        yield from _levels(json.loads(decode(body)))
    elif _is_named(path, _TOML):
        text = decode(body)
        yield from [MAX_NESTING + 1] if _DEEP_KEY.search(text) else _levels(tomllib.loads(text))
    elif _is_named(path, _YAML):
        yield from _yaml_depths(decode(body))


def _levels(document: object) -> Iterator[int]:
    depth, values = 0, [document]
    while containers := [value for value in values if isinstance(value, dict | list)]:
        yield (depth := depth + 1)
        values = [value for found in containers for value in (found.values() if isinstance(found, dict) else found)]


def _yaml_depths(text: str) -> Iterator[int]:
    """From its events, so that no alias is expanded."""
    import yaml  # few projects need it

    depth = 0
    try:
        for event in yaml.parse(text, yaml.SafeLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            yield depth
    except yaml.YAMLError:
        return

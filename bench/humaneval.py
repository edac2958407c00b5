"""Tasks in HumanEval's format: JSON Lines, each with a function's signature, a solution and hidden tests."""

import gzip
import io
import json
import zlib
from pathlib import Path

from pydantic import BaseModel, field_validator

from ..reading import read_file, read_stream
from ..state.errors import InputError
from ..state.run import clean_goal
from ..state.text import decode, storable
from .expectations import HiddenTests

_GZIP_MARK = b"\x1f\x8b"


class Problem(BaseModel, coerce_numbers_to_str=True):
    """One line. Other keys are ignored, since data sets that extend HumanEval add their own."""

    task_id: str
    prompt: str
    entry_point: str
    canonical_solution: str
    test: str

    @field_validator("*")
    @classmethod
    def _has_text(cls, text: str) -> str:
        if not text.strip():
            raise ValueError("it is empty")
        return storable(text)

    @field_validator("task_id", "entry_point")
    @classmethod
    def _without_padding(cls, name: str) -> str:
        return name.strip()

    @field_validator("entry_point")
    @classmethod
    def _names_a_function(cls, name: str) -> str:
        if not name.isidentifier():
            raise ValueError(f"{name!r} is not a function's name")
        return name

    @property
    def solution(self) -> str:
        return self.prompt + self.canonical_solution

    @property
    def goal(self) -> str:
        """Part of a task's digest, so other words would part new trials from the stored ones."""
        request = f"In main.py, implement the function `{self.entry_point}`. Other code will import it from there."
        return clean_goal(f"{request}\n\n```python\n{self.prompt.strip()}\n```")

    @property
    def hidden_tests(self) -> HiddenTests:
        return HiddenTests(function=self.entry_point, helpers=self.solution, source=self.test)


def objects_in(path: Path) -> dict[int, object]:
    """By line number. The file may be compressed, as HumanEval's own is."""
    body = read_file(path)
    try:
        if body.startswith(_GZIP_MARK):
            body = read_stream(gzip.GzipFile(fileobj=io.BytesIO(body)), path)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is a damaged gzip file: {error}.") from error
    lines = {number: line for number, line in enumerate(decode(body).split("\n"), 1) if line.strip()}
    if not lines:
        raise InputError(f"{path} is empty.")
    return {number: _object_in(line, f"{path}, line {number}") for number, line in lines.items()}


def _object_in(line: str, place: str) -> object:
    form = "A file of tasks is in HumanEval's format, with one JSON object on each line."
    try:
        found = json.loads(line)
    except (ValueError, RecursionError) as error:
        cause = f"{error.msg}: column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
        raise InputError(f"{place} is not valid JSON ({cause}). {form}") from error
    if not isinstance(found, dict):
        raise InputError(f"{place} is not a JSON object. {form}")
    return found

"""What the machine knows about a failure, as short sentences for the model and the user."""

import math
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from ..judging.suspects import suspect_libraries
from ..sandbox.environments import Environments
from ..state.attempt import Attempt
from ..state.diagnosis import Failure, Reference
from ..state.execution import Crash, LibraryWarning
from ..state.project import InputFile
from ..state.text import shorten
from ..workspace.files import ProjectFiles
from ..workspace.preview import preview
from .findings import static_findings

_DATA_ERRORS = ("KeyError", "ValueError", "UnicodeDecodeError", "IndexError", "ParserError", "JSONDecodeError")
_DATA_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".xlsx", ".txt")


def evidence_for(
    attempt: Attempt,
    failure: Failure,
    files: ProjectFiles,
    references: Sequence[Reference],
    inputs: Sequence[InputFile],
    environments: Environments,
) -> list[str]:
    return [
        *_from_older_releases(attempt, failure, references),
        *from_the_probe(attempt),
        *(f"Also: {finding}" for finding in static_findings(files, failure)),
        *_data_previews(attempt, failure, files, inputs),
        *_versions(attempt, environments),
    ]


def from_the_probe(attempt: Attempt) -> Iterator[str]:
    seen = attempt.observations
    yield from (f"At the crash, {name} = {value}" for name, value in seen.variables.items())
    if attempt.crash and _may_be_a_wrong_call(attempt.crash):
        yield from (f"Real signature: {signature}" for signature in seen.api)
    if seen.near_names:
        near = ", ".join(seen.near_names)
        yield f"{seen.owner} has no {seen.missing_name}. Similar names, which may do something else: {near}"
    if seen.found_in:
        yield f"{seen.missing_name} exists in: {', '.join(seen.found_in)}"
    yield from (f"Warning: {_told(warning)}" for warning in list(filter(_may_explain, seen.warnings))[:3])


def _may_be_a_wrong_call(crash: Crash) -> bool:
    """Otherwise the calls on the failing line, such as print or assertEqual, have nothing to do with it."""
    is_from_a_library = bool(crash.frames) and not crash.frames[-1].own
    return crash.exception in ("TypeError", "ValueError") or (is_from_a_library and crash.exception != "AssertionError")


def _may_explain(warning: LibraryWarning) -> bool:
    is_routine = warning.category in ("ResourceWarning", "PytestUnknownMarkWarning")
    return not is_routine and not warning.message.startswith("invalid escape sequence")


def _told(warning: LibraryWarning) -> str:
    place = f"{warning.frame.path}:{warning.frame.line}: " if warning.frame else ""
    return f"{place}{warning.category}: {shorten(' '.join(warning.message.split()), 500)}"


def _from_older_releases(attempt: Attempt, failure: Failure, references: Sequence[Reference]) -> Iterator[str]:
    reference = next((found for found in reversed(references) if found.releases and not found.for_a_pin), None)
    if reference is None:
        return
    outcome = "passes, and a repair must keep its output" if reference.passed else "gets past this failure"
    if attempt.causes and set(attempt.causes[0].tests) <= set(reference.failing):
        outcome = "fails these tests too"
    warnings = dict.fromkeys(warning for found in references for warning in found.warnings if _may_explain(warning))
    likeliest_first = sorted(warnings, key=lambda warning: _remoteness(warning, failure))
    yield from (f"An older release warns: {_told(warning)}" for warning in likeliest_first[:3])
    yield f"With {', '.join(reference.releases)} the original code {outcome}."


def _remoteness(warning: LibraryWarning, failure: Failure) -> tuple[bool, int, bool, float]:
    """One on the failure's stack decides. So does one that names what the error does, wherever it was given."""
    place = warning.frame
    distances = [abs(frame.line - place.line) for frame in failure.frames if place and frame.path == place.path]
    distance = min(distances, default=math.inf)
    names = set(re.findall(r"""(?<=[.'"`])\w{3,}""", f"{failure.summary} {failure.source_line}"))
    shared = names.intersection(re.findall(r"\w+", warning.message))
    return distance > 0, -len(shared), not warning.announces_a_removal, distance


def _data_previews(attempt: Attempt, failure: Failure, files: ProjectFiles, inputs: Sequence[InputFile]) -> list[str]:
    """Of data files that the failing code names. Inputs are in every prompt already."""
    if not (attempt.crash and attempt.crash.exception.endswith(_DATA_ERRORS)):
        return []
    code = "\n".join(files.text(path) for path in {frame.path for frame in failure.frames})
    named = (path for path in files.stored if path.endswith(_DATA_SUFFIXES) and PurePosixPath(path).name in code)
    given = {file.path for file in inputs}
    unseen = [path for path in named if path not in given]
    return [f"{path}: {preview(path, files[path])}" for path in unseen[:2]]


def _versions(attempt: Attempt, environments: Environments) -> list[str]:
    if attempt.environment.error or not attempt.environment.pins:
        return []
    libraries = suspect_libraries(attempt, environments.providers(attempt.environment))[:3]
    installed = (f"{name} {attempt.environment.versions[name]}" for name in libraries)
    return [f"Installed: {', '.join(installed)}, on Python {attempt.environment.python}"] if libraries else []

"""Where SAGE runs a project more kindly than the user's own shell will."""

import re
from collections.abc import Iterator

from ..state.paths import is_test_file
from ..state.requirements import name_of
from ..state.run import RunState
from ..workspace.files import ProjectFiles
from .programs import PYTEST_SETTINGS, declared_by, declares_its_own, is_packaged


def assumptions(files: ProjectFiles, state: RunState) -> Iterator[str]:
    listed = set(map(name_of, [*declared_by(files, state).requirements, "pytest"]))
    if unlisted := ", ".join(text for text in files.project.requirements if name_of(text) not in listed):
        user = "The tests also use" if declares_its_own(files, state) else "It uses"
        yield f"{user} {unlisted}, which SAGE installed though no dependency file lists it."
    if re.match(r"py\.?test\b", state.command) and not _pytest_finds_the_root(files):
        yield "SAGE put the project's folder on the path; outside SAGE, run the tests with `python -m pytest`."


def _pytest_finds_the_root(files: ProjectFiles) -> bool:
    at_the_top = (path for path in files.python if re.fullmatch(r"[^/]+(/__init__\.py)?", path))
    settings = (files.text(name) for name in PYTEST_SETTINGS if name in files)
    return is_packaged(files) or any(map(is_test_file, at_the_top)) or any("pythonpath" in text for text in settings)

"""Whether changed requirements still resolve on every Python that the project declares."""

from collections.abc import Iterator

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from ...sandbox.environments import Environments
from ...state.text import shorten
from ...workspace.files import ProjectFiles
from ..base import Dependencies
from ..manifests import listed_in, read_declared
from ..manifests.compiled_from import LISTS, Header
from ..manifests.walk import Walk

_OLDEST_FOR_UV = 7


def range_faults(dependencies: Dependencies, original: ProjectFiles, environments: Environments) -> Iterator[str]:
    if not dependencies.declared.python or not dependencies.files.changed_from(original):
        return
    script = dependencies.files.project.entry_point or None
    now, before = (read_declared(files, script) for files in (dependencies.files, original))
    if now.requirements == before.requirements or not now.python:
        return
    for python in older_pythons(now.python, environments.interpreter.version):
        flag = f"--python-version={python}"
        error = environments.resolve(now.requirements, now.constraints, flag).error
        if "satisfy Python" in error and not environments.resolve(before.requirements, now.constraints, flag).error:
            yield f"The new requirements do not install on Python {python}, which the project supports: {_cause(error)}"
            return


def list_faults(dependencies: Dependencies, original: ProjectFiles, environments: Environments) -> Iterator[str]:
    """Whoever installs a list gets all of it, though SAGE leaves out the tools that the run does not need."""
    files = dependencies.files
    older = older_pythons(dependencies.declared.python or "", environments.interpreter.version)
    for path in filter(original.__contains__, Walk(files).matching(LISTS)) if files.changed_from(original) else ():
        now, before = listed_in(files, path), listed_in(original, path)
        is_for_any_python = dependencies.declared.python and not names_its_python(files.text(path))
        for flags in [[], *([f"--python-version={python}"] for python in older[:1] if is_for_any_python)]:
            error = environments.resolve(now, (), *flags).error if now != before else ""
            if error and not environments.resolve(before, (), *flags).error:
                yield f"{path} no longer installs{f' on Python {older[0]}' if flags else ''}: {_cause(error)}"
                break


def names_its_python(listing: str) -> bool:
    header = Header.of(listing)
    return bool(header.python or header.values("--python-version") or header.tool.startswith("uv"))


def older_pythons(declared: str, in_use: str) -> list[str]:
    """The oldest release of each older minor version in the range. No list says what the newer ones will need."""
    allowed, running = SpecifierSet(declared), Version(in_use)
    if running not in allowed:  # the user has chosen to leave it
        return []
    minors = ([f"3.{minor}.{patch}" for patch in range(30)] for minor in range(_OLDEST_FOR_UV, running.minor))
    return [python for releases in minors if (python := next(iter(allowed.filter(releases)), None))]


def _cause(error: str) -> str:
    return shorten(" ".join((error.partition("cause: ")[2] or error).split()), 500)

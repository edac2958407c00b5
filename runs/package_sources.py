"""Deciding, before a run starts, which of a project's package sources it may use."""

import os
import platform
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from packaging.markers import InvalidMarker, Marker, UndefinedComparison, UndefinedEnvironmentName

from ..dependencies.locks.reading import parse_lock
from ..dependencies.manifests.declarations import Fact, quoted
from ..dependencies.manifests.toml_entries import load, table_at
from ..dependencies.manifests.tool_settings import uv_settings
from ..sandbox.interpreter import minor_of
from ..sandbox.project_sources import ProjectSources, expanded
from ..sandbox.user_indexes import as_the_user_names_it, local_path
from ..state.errors import InputError
from ..state.requirements import names_of
from ..state.sources import Source, Sourcing, variables_in
from ..state.text import decode, visible


def permitted(sourcing: Sourcing, requirements: Collection[str], folder: Path, allowed: bool, python: str) -> Sourcing:
    """Each source that the run may not use gains its refusal. That is raised at once if a requirement needs it."""
    names = names_of(requirements)
    sources = []
    named = [*_inherited(folder), *sourcing.sources]
    # Of several for one package, the last counts.
    for source in sorted(named, key=lambda source: _applies(source.marker, python)):
        applies = _applies(source.marker, python)
        if not applies and "python" not in source.marker:  # a trial may run on another Python
            continue
        if source.location.startswith((".", "~")):
            source = source.model_copy(update={"location": str(_path(source.location, folder))})
        if not allowed and not _needs_no_flag(source, folder):
            source = source.model_copy(update={"refusal": _refusal(source, names)})
        if applies and (not source.package or source.package in names):
            _check(source)
        sources.append(source)
    sourcing = sourcing.model_copy(update={"sources": sources, "locked_above": _locked_above(folder)})
    ProjectSources(sourcing).constraints()
    return sourcing


def _locked_above(folder: Path) -> list[str]:
    """`uv run` in a member of a workspace installs from the workspace's lock."""
    for root in folder.parents:
        manifest, lock = root / "pyproject.toml", root / "uv.lock"
        if not (os.access(manifest, os.R_OK) and lock.is_file()):
            continue
        workspace = table_at(load(decode(manifest.read_bytes())), ("tool", "uv", "workspace"))
        members, excluded = (
            {path for pattern in workspace.get(key, []) if pattern.strip("./") for path in root.glob(pattern)}
            for key in ("members", "exclude")
        )
        if folder in members - excluded:
            packages = [one for one in parse_lock("uv.lock", decode(lock.read_bytes())).packages if one.index]
            return [
                f"{one.name}=={one.version}" + (f"; {' or '.join(one.markers)}" if one.markers else "")
                for one in packages
            ]
    return []


def _inherited(folder: Path) -> Iterator[Source]:
    """uv takes its indexes from the workspace above a project, or from the nearest settings if the project has none."""
    has_settings = False
    for depth, parent in enumerate([folder, *folder.parents]):
        for name, place in (("uv.toml", ()), ("pyproject.toml", ("tool", "uv"))):
            path = parent / name
            text = decode(path.read_bytes()) if os.access(path, os.R_OK) and path.is_file() else ""
            table = table_at(load(text), place)
            if depth and ("workspace" in table or not has_settings):
                yield from _indexes_in(uv_settings(text, table), parent, "../" * depth + name)
            has_settings |= bool(table)


def _indexes_in(facts: Iterable[Fact], folder: Path, file: str) -> Iterator[Source]:
    for fact in facts:
        if source := fact.source:
            is_relative = not re.match(r"[/~$]|\w+:", source.location)
            location = str(folder / source.location) if is_relative else source.location
            yield source.model_copy(update={"location": location, "file": file, "line": fact.line})


def _applies(marker: str, python: str) -> bool:
    version = python if re.fullmatch(r"\d+\.[\d.]+", python) else platform.python_version()
    try:
        return not marker or Marker(marker).evaluate(
            {"python_version": minor_of(version), "python_full_version": version}
        )
    except (InvalidMarker, UndefinedComparison, UndefinedEnvironmentName):
        return True


def _path(location: str, folder: Path) -> Path:
    return (Path.home() / location[2:] if location.startswith("~/") else folder / location).resolve()


def _needs_no_flag(source: Source, folder: Path) -> bool:
    """An index or a page inside the project could link to anywhere, so only its archives count as its own."""
    path = Path(source.location)
    if path.is_absolute() and path.resolve().is_relative_to(folder) and not variables_in(source.location):
        return source.kind == "direct" or (source.kind == "links" and not path.is_file())
    if source.kind == "direct":
        return False
    try:
        return as_the_user_names_it(expanded(source.location)) is not None
    except InputError:  # the login may be in the user's settings, and not in the project's variable
        return as_the_user_names_it(source.location) is not None


def _check(source: Source) -> None:
    if source.refusal:
        raise InputError(source.refusal)
    path = local_path(ProjectSources().address(source))
    if path and not source.location.startswith("git+") and not path.exists():
        raise InputError(f"{_where(source)}: {quoted(source.location)} does not exist.")


def _refusal(source: Source, names: set[str]) -> str:
    some = ", ".join(sorted(names)[:5]) + (" and others" if len(names) > 5 else "")
    subject = f"{source.package} comes" if source.package else f"{some or 'packages'} may come"
    variables = ", ".join(variables_in(source.location))
    sending = f", with the value of {variables}" if variables else ""
    own_settings = "" if source.kind == "direct" else ", or name it in your own uv or pip settings"
    return (
        f"{_where(source)}: {subject} from {quoted(source.location)}{sending}. SAGE never takes a public package of "
        f"the same name instead. If you trust that source, give --allow-sources{own_settings}."
    )


def _where(source: Source) -> str:
    return f"{visible(source.file)}, line {source.line}"

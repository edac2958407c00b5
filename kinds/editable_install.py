"""What installing a project adds to its own files: metadata, commands and generated modules.

The code that runs stays the attempt's, as after `pip install -e .`.
"""

import re
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from email.parser import BytesHeaderParser

from ..sandbox.executor import Executor
from ..sandbox.workdir import Program
from ..state.errors import UnavailableError
from ..state.project import digest_of
from ..workspace.files import ProjectFiles
from .wheels import PYPROJECT, NoWheel, Packaging, build_metadata, entry_points_in, is_meant_to_build

_PACKAGING = (PYPROJECT, "setup.py", "setup.cfg")
_TARGET = re.compile(r"([\w.]+)\s*:\s*([\w.]+)\s*(?:\[.*\])?")
_COMMAND = """#!/usr/bin/env python
import sys
from {module} import {first}
if __name__ == "__main__":
    sys.exit({function}())
"""
_REMEMBERED = 64
_ON_ANY_MACHINE = ("ModuleNotFoundError", "ImportError", "SyntaxError", "NameError")


@dataclass(frozen=True)
class _Installation:
    metadata: bytes = b""
    entry_points: bytes = b""
    modules: Mapping[str, bytes] = field(default_factory=dict)
    """What the build wrote into the project, such as a `_version.py`."""
    fault: str = ""
    """Why setup.py stops on any machine, if it does."""


_known: dict[str, _Installation] = {}
_one_build_at_a_time = threading.Lock()


def as_installed(program: Program, files: ProjectFiles, executor: Executor) -> Program:
    installation = _installation(program, files, executor)
    if installation.modules:
        program = replace(program, files={**installation.modules, **program.files})
    return replace(program, installed=_layout(installation))


def fault_in_setup_py(program: Program, files: ProjectFiles, executor: Executor) -> str:
    return _installation(program, files, executor).fault


def _installation(program: Program, files: ProjectFiles, executor: Executor) -> _Installation:
    if not is_meant_to_build(files):
        return _Installation()
    key = _identity(files, executor)
    with _one_build_at_a_time:
        if key not in _known:
            if len(_known) >= _REMEMBERED:
                del _known[next(iter(_known))]
            _known[key] = _as_written(files) or _as_built(files, program, executor)
        return _known[key]


def _identity(files: ProjectFiles, executor: Executor) -> str:
    """An edit to the code matters only if the version may be read from it."""
    parts = [executor.environments.interpreter.version, files.project.base or ""]
    parts += [files.text(name) for name in _PACKAGING if name in files]
    original = files.without_edits()
    for path, text in sorted(files.project.files.items()):
        before = original.text(path) if path in original else ""
        changed = set(text.splitlines()) - set(before.splitlines())
        parts += sorted(line for line in changed if "version" in f"{path} {line}".lower())
    return digest_of("\n".join(parts).encode(errors="replace"))


def _as_written(files: ProjectFiles) -> _Installation | None:
    """A [project] table that leaves nothing to the build needs none."""
    try:
        project = Packaging.of(files).project
    except ValueError:
        return None
    if "name" not in project or "version" not in project:
        return None
    fields = {"Name": project["name"], "Version": project["version"], "Summary": project.get("description", "")}
    lines = ["Metadata-Version: 2.1", *(f"{name}: {' '.join(str(value).split())}" for name, value in fields.items())]
    dependencies = project.get("dependencies")
    lines += [f"Requires-Dist: {text}" for text in dependencies] if isinstance(dependencies, list) else []
    groups = {"console_scripts": project.get("scripts"), "gui_scripts": project.get("gui-scripts")}
    if isinstance(others := project.get("entry-points"), dict):
        groups |= others
    entries = []
    for group, targets in groups.items():
        if isinstance(targets, dict):
            entries += [f"[{group}]", *(f"{name} = {target}" for name, target in targets.items())]
    return _Installation("\n".join([*lines, ""]).encode(), "\n".join([*entries, ""]).encode())


def _as_built(files: ProjectFiles, program: Program, executor: Executor) -> _Installation:
    try:
        about, written = build_metadata(files, program, executor)
    except UnavailableError:
        return _as_released(files)
    except NoWheel as error:
        crash = error.execution and error.execution.crash
        is_for_pip = re.search(rb"setuptools|distutils", files.get("setup.py", b""))  # or it sets an application up
        is_its_own = crash and crash.exception in _ON_ANY_MACHINE and is_for_pip
        return replace(_as_released(files), fault=str(error) if is_its_own else "")
    modules = {path: body for path, body in written.items() if path.endswith(".py") and path not in files}
    return _Installation(about.get("METADATA", b""), about.get("entry_points.txt", b""), modules)


def _as_released(files: ProjectFiles) -> _Installation:
    """A source release holds its metadata, which serves when its setup.py no longer runs."""
    listed = [path for path in files if re.fullmatch(r"(\w+/)?[^/]+\.egg-info/entry_points\.txt", path)]
    return _Installation(files.get("PKG-INFO", b""), files[listed[0]] if listed else b"")


def _layout(installation: _Installation) -> dict[str, bytes]:
    """The build could have written anything, so only plain names become paths."""
    headers = BytesHeaderParser().parsebytes(installation.metadata)
    name, version = (re.sub(r"[^A-Za-z0-9.!+]+", "_", str(headers.get(key, "")))[:100] for key in ("Name", "Version"))
    if not (name and version):
        return {}
    folder = f"{name.replace('.', '_')}-{version}.dist-info"
    laid_out = {f"{folder}/METADATA": installation.metadata, f"{folder}/entry_points.txt": installation.entry_points}
    for group in ("gui_scripts", "console_scripts"):
        for command, target in entry_points_in(installation.entry_points, group).items():
            if (found := _TARGET.fullmatch(target)) and re.fullmatch(r"\w[\w.+-]{0,99}", command):
                script = _COMMAND.format(module=found[1], first=found[2].partition(".")[0], function=found[2])
                laid_out[f"bin/{command}"] = script.encode()
    return laid_out

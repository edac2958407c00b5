"""What installing a project and its members adds to its files: metadata, commands, extensions and generated modules.

The code that runs stays the attempt's, as after `pip install -e .`.
"""

import posixpath
import re
from dataclasses import replace

from ..dependencies.distribution import PYPROJECT, Packaging, is_meant_to_build
from ..sandbox.workdir import Program
from ..state.paths import folders_of, is_for_developers, is_test_file
from ..workspace.files import ProjectFiles
from .builds import Builder, needs_its_backend
from .wheels import Wheel

_TARGET = re.compile(r"([\w.]+)\s*:\s*([\w.]+)\s*(?:\[.*\])?")
_EXTENSION = re.compile(r".+\.so(?:\.\d+)*")
_COMMAND = """#!/usr/bin/env python
import sys
from {module} import {first}
if __name__ == "__main__":
    sys.exit({function}())
"""


def as_installed(program: Program, files: ProjectFiles, builder: Builder) -> Program:
    for folder in program.python_path:
        if f"{folder}/{PYPROJECT}" in files:
            member = _as_written(files, f"{folder}/{PYPROJECT}") or builder.described(files, folder)
            program = replace(program, installed={**program.installed, **_layout(member)})
    if not is_meant_to_build(files):
        return program
    elsewhere = _folders_with_packages(files) - {"", *program.python_path}
    wheel = builder.built(files).wheel if elsewhere or needs_its_backend(files) else Wheel()
    if (folder := wheel.folder_in(files).rstrip("/")) in elsewhere:
        program = replace(program, python_path=[*program.python_path, folder])
    if made := _made_by_the_build(wheel, files):
        program = replace(program, files={**program.files, **made})
    own = _layout(wheel if wheel.files else _as_written(files, PYPROJECT) or _as_released(files))
    return replace(program, installed={**program.installed, **own})


def _folders_with_packages(files: ProjectFiles) -> set[str]:
    """Only its backend knows which of them an installation takes the modules from."""
    own = (path for path in files.python if not (is_test_file(path) or is_for_developers(path)))
    packages = {posixpath.dirname(path) for path in own if path.endswith("/__init__.py")}
    return {posixpath.dirname(package) for package in packages if packages.isdisjoint(folders_of(package))}


def _made_by_the_build(wheel: Wheel, files: ProjectFiles) -> dict[str, bytes]:
    """Its extensions, which replace any old ones, and modules such as a `_version.py`. Each lies beside the sources."""
    folder, folders = wheel.folder_in(files), set(map(posixpath.dirname, files))
    made = {}
    for name, body in wheel.files.items():
        path = folder + name
        is_generated = path.endswith(".py") and path not in files and posixpath.dirname(path) in folders
        if is_generated or _EXTENSION.fullmatch(path):
            made[path] = body
    return made


def _as_written(files: ProjectFiles, path: str) -> Wheel | None:
    project = Packaging.if_valid(files, path).project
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
    return _described_by("\n".join([*lines, ""]).encode(), "\n".join([*entries, ""]).encode())


def _as_released(files: ProjectFiles) -> Wheel:
    """A source release holds its metadata, which serves when its setup.py no longer runs."""
    listed = [path for path in files if re.fullmatch(r"(\w+/)?[^/]+\.egg-info/entry_points\.txt", path)]
    return _described_by(files.get("PKG-INFO", b""), files[listed[0]] if listed else b"")


def _described_by(metadata: bytes, entry_points: bytes) -> Wheel:
    return Wheel({".dist-info/METADATA": metadata, ".dist-info/entry_points.txt": entry_points})


def _layout(wheel: Wheel) -> dict[str, bytes]:
    """The build could have written anything, so only plain names become paths."""
    headers = wheel.metadata
    name, version = (re.sub(r"[^A-Za-z0-9.!+]+", "_", str(headers.get(key, "")))[:100] for key in ("Name", "Version"))
    if not (name and version):
        return {}
    folder = f"{name.replace('.', '_')}-{version}.dist-info"
    laid_out = {f"{folder}/{file}": wheel.about(file) for file in ("METADATA", "entry_points.txt")}
    for group in ("gui_scripts", "console_scripts"):
        for command, target in wheel.entry_points(group).items():
            if (found := _TARGET.fullmatch(target)) and re.fullmatch(r"\w[\w.+-]{0,99}", command):
                script = _COMMAND.format(module=found[1], first=found[2].partition(".")[0], function=found[2])
                laid_out[f"bin/{command}"] = script.encode()
    return laid_out

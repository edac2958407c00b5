"""Which reader and editor a dependency file takes."""

import posixpath
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple

from packaging.requirements import Requirement

from ...reading import SETTINGS_MB, check_size
from ...state.paths import PYTHON_SUFFIXES
from ...state.text import decode, with_lf
from . import pipfile, pyproject_toml, requirements_txt, script_metadata, setup_cfg, setup_py
from .declarations import Changes, Fact, Manifest
from .mixed_encoding import decode_mixed
from .tool_settings import read_uv_toml

PACKAGE_FILES = ("pyproject.toml", "setup.cfg", "setup.py")
CONDA_FILES = ("environment.yml", "environment.yaml")


class Format(NamedTuple):
    read: Callable[[str], Manifest]
    edit: Callable[[str, Changes, Sequence[Requirement]], str]


REQUIREMENTS = Format(requirements_txt.read, requirements_txt.edit)
_BY_NAME = {
    "pyproject.toml": Format(pyproject_toml.read, pyproject_toml.edit),
    "setup.cfg": Format(setup_cfg.read, setup_cfg.edit),
    "setup.py": Format(setup_py.read, setup_py.edit),
    "pipfile": Format(pipfile.read, pipfile.edit),
    "uv.toml": Format(read_uv_toml, pyproject_toml.edit),
}


class Opened(NamedTuple):
    format: Format
    text: str
    manifest: Manifest


def open_manifest(path: str, data: bytes) -> Opened:
    if not path.endswith(PYTHON_SUFFIXES):  # `-r` may name any file
        check_size(PurePosixPath(path), data, SETTINGS_MB)
    text = decode(data, path)
    name = posixpath.basename(path).lower()
    form = _BY_NAME.get(name)
    if not name.endswith((".txt", ".toml")) and script_metadata.has_block(text):
        form = Format(script_metadata.read, script_metadata.edit)
    elif name in CONDA_FILES:
        from . import environment_yml  # few projects need PyYAML

        form = Format(environment_yml.read, environment_yml.edit)
    if form:
        return Opened(form, text, form.read(text))
    decoded = decode_mixed(data)
    text = with_lf(decoded.text)
    manifest = requirements_txt.read(text)
    faults = [Fact("unreadable", decoded.fault, decoded.line)] if decoded.fault else []
    return Opened(REQUIREMENTS, text, replace(manifest, facts=[*faults, *manifest.facts]))

"""Whether a project is a package that pip builds, a library that others install, or an application."""

import re
import tomllib

from packaging.utils import canonicalize_name
from pydantic import BaseModel, Field

from ..sandbox.building import BuildSystem
from ..state.paths import is_for_developers, is_test_file
from ..workspace.files import ProjectFiles
from .manifests.toml_entries import as_list, at, load, table_at

PYPROJECT = "pyproject.toml"
NO_VERSION = "0.0.0"
"""What a backend is given in place of a version that it would take from git."""
_STARTERS = ("main.py", "app.py", "run.py", "manage.py", "wsgi.py", "asgi.py", "Procfile")
_WHAT_TO_PACK = (
    ("setuptools", "packages"),
    ("setuptools", "py-modules"),
    ("setuptools", "ext-modules"),
    ("hatch", "build"),
    ("poetry", "packages"),
    ("flit", "module"),
    ("pdm", "build"),
    ("uv", "build-backend"),
)


class Packaging(BaseModel):
    """What pyproject.toml says about building."""

    build_system: BuildSystem | None = Field(None, alias="build-system")
    project: dict[str, object] = {}
    tool: dict[str, object] = {}

    @classmethod
    def of(cls, files: ProjectFiles, path: str = PYPROJECT) -> "Packaging":
        """Raises ValueError."""
        return cls.model_validate(tomllib.loads(files.text(path)) if path in files else {})

    @classmethod
    def if_valid(cls, files: ProjectFiles, path: str = PYPROJECT) -> "Packaging":
        """A [build-system] that is not valid still asks for a build, which then says what is wrong with it."""
        try:
            return cls.of(files, path)
        except ValueError:
            document = load(files.text(path))
            tables = {key: table_at(document, (key,)) for key in ("project", "tool")}
            return cls.model_validate({**tables, "build-system": {} if at(document, ("build-system",)) else None})


def is_meant_to_build(files: ProjectFiles) -> bool:
    """A pyproject.toml or setup.cfg may hold only the settings of tools, or the dependencies of an application."""
    packaging = Packaging.if_valid(files)
    switches = [at(packaging.tool, ("poetry", "package-mode")), at(packaging.tool, ("uv", "package"))]
    return False not in switches and bool("setup.py" in files or packaging.build_system or packaging.project)


def is_a_distribution(files: ProjectFiles) -> bool:
    """It says how it is built. An application may have a [project] table only to list what it needs."""
    return is_meant_to_build(files) and bool("setup.py" in files or Packaging.if_valid(files).build_system)


def is_only_scripts(files: ProjectFiles) -> bool:
    """It is run from its folder: there are scripts at the top, and nothing tells a backend what to pack."""
    packaging = Packaging.if_valid(files)
    if _has_setup_py_for_pip(files) or any(at(packaging.tool, place) for place in _WHAT_TO_PACK):
        return False
    name = packaging.project.get("name") or at(packaging.tool, ("poetry", "name"))
    modules = {path.removeprefix("src/").partition("/")[0].removesuffix(".py") for path in files.python}
    if not name or canonicalize_name(str(name)) in map(canonicalize_name, modules):
        return False
    return any(
        "/" not in path and not (is_for_developers(path) or is_test_file(path))
        for path in set(files.python) - {"build.py"}
    )


def must_build(files: ProjectFiles) -> bool:
    """Whether its owner installs it with `pip install .`."""
    says_how = _has_setup_py_for_pip(files) or Packaging.if_valid(files).build_system is not None
    return says_how and is_meant_to_build(files) and not is_only_scripts(files)


def is_a_library(files: ProjectFiles) -> bool:
    """Others install it, so its bounds are promises to them. An application is started from its own folder."""
    classifiers = as_list(Packaging.if_valid(files).project.get("classifiers"))
    is_private = any(str(classifier).startswith("Private ::") for classifier in classifiers)
    return must_build(files) and not is_private and not any(name in files for name in _STARTERS)


def _has_setup_py_for_pip(files: ProjectFiles) -> bool:
    """A script of that name may instead set an application up."""
    return bool(re.search(rb"setuptools|distutils|skbuild", files.get("setup.py", b"")))

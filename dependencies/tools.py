"""Which of a developer's tools a project's tests use."""

import ast
import configparser
import re
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache

from packaging.utils import canonicalize_name

from ..source.imports import imports_in
from ..source.syntax import nodes
from ..state.paths import is_test_file
from ..state.requirements import name_of
from ..workspace.files import ProjectFiles
from .packages import is_standard, known_provider

# A package with one of these words in its name checks style, measures coverage, builds docs or makes releases.
_OTHER_JOBS = """asv autopep8 bandit black bump2version bumpversion codecov codespell commit cov coverage coveralls
deptry doc8 flake8 flakes flynt furo ipdb isort mkdocs mkdocstrings mypy nox pep257 pep8 pipenv poetry prek pycodestyle
pydocstyle pyflakes pylint pyrefly pyright pyupgrade ruff runner sphinx sphinxcontrib styleguide sugar tox travis twine
ty vulture yapf zensical zizmor"""
# By the start of an option, or of a setting's name.
_PLUGIN_OPTIONS = {
    "pytest-asyncio": ("--asyncio-mode", "asyncio_"),
    "pytest-benchmark": ("--benchmark-",),
    "pytest-cov": ("--cov", "--no-cov"),
    "pytest-django": ("--ds=", "--reuse-db", "--nomigrations", "--no-migrations", "django_settings_module"),
    "pytest-doctestplus": ("--doctest-plus", "--doctest-rst", "doctest_plus"),
    "pytest-html": ("--html",),
    "pytest-mock": ("mock_use_standalone_module", "mock_traceback_monkeypatch"),
    "pytest-randomly": ("--randomly-",),
    "pytest-rerunfailures": ("--reruns",),
    "pytest-socket": ("--disable-socket", "--allow-hosts"),
    "pytest-timeout": ("--timeout", "timeout"),
    "pytest-xdist": ("-n", "--numprocesses", "--dist"),
}


def is_for_another_job(requirement: str) -> bool:
    return not set(name_of(requirement).split("-")).isdisjoint(_OTHER_JOBS.split())


@dataclass(frozen=True)
class Usage:
    """What a command, the files that it reaches and pytest's settings refer to."""

    files: ProjectFiles
    paths: list[str]
    command: str

    def imports(self, requirement: str) -> bool:
        """Also where only its name suggests so, as `pytidylib` does for `tidylib`."""
        return not self._imported.isdisjoint(_bare_names(requirement))

    def copes_without(self, requirement: str) -> bool:
        """It is imported only where its absence is expected: in a `try`, or after `importorskip`."""
        names, is_imported = _bare_names(requirement), False
        for text in map(self.files.text, self.paths):
            for found in imports_in(text):
                if not found.level and not names.isdisjoint(_names_behind(found.module)):
                    is_imported = True
                    top = found.module.partition(".")[0]
                    if not (found.optional or re.search(rf"importorskip\(\W*{top}\b", text)):
                        return False
        return is_imported and name_of(requirement) not in self.plugins()

    def needs(self, requirement: str) -> bool:
        name = name_of(requirement)
        if self.imports(requirement) or name in self._started or name in self.plugins():
            return True
        return name.startswith("pytest-") and f"--{name.removeprefix('pytest-')}" in self._options

    def plugins(self) -> list[str]:
        """Those that the options and settings of pytest ask for."""
        found = [name for name, starts in _PLUGIN_OPTIONS.items() if any(o.startswith(starts) for o in self._options)]
        required = self._settings.get("required_plugins", "")
        return [*found, *map(canonicalize_name, re.findall(r"(?<!\S)[A-Za-z][\w.-]*", required))]

    @cached_property
    def _imported(self) -> set[str]:
        modules = {
            found.module for path in self.paths for found in imports_in(self.files.text(path)) if not found.level
        }
        return {name for module in modules for name in _names_behind(module)}

    @cached_property
    def _started(self) -> set[str]:
        """A test may name a tool in a string, to start it or to import it if it is there."""
        words = self.command.replace("py.test", "pytest").split()
        for path in filter(is_test_file, self.paths):
            words += _first_words(self.files.text(path))
        return set(map(canonicalize_name, words))

    @cached_property
    def _options(self) -> list[str]:
        after_pytest = re.findall(r"\bpy\.?test\s([^;&|]*)", f"{self.command} ")
        if not after_pytest:
            return []
        words = " ".join([*after_pytest, self._settings.get("addopts", "")]).split()
        return [*(word for word in words if word.startswith("-")), *self._settings]

    @cached_property
    def _settings(self) -> dict[str, str]:
        for name in ("pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"):
            with suppress(KeyError, ValueError, AttributeError, configparser.Error):
                if settings := _pytest_section(name, self.files.text(name)):
                    return settings
        return {}


def _bare_names(requirement: str) -> set[str]:
    name = name_of(requirement)
    return {name, name.removeprefix("python-"), name.removeprefix("py"), name.removeprefix("django-")}


def _names_behind(module: str) -> set[str]:
    names = [] if is_standard(module) else [module.partition(".")[0], known_provider(module)]
    return {canonicalize_name(name) for name in names if name}


@lru_cache(maxsize=4096)
def _first_words(text: str) -> list[str]:
    strings = (node.value for node in nodes(text) if isinstance(node, ast.Constant) and isinstance(node.value, str))
    return [word.partition(".")[0] for string in strings for word in string.split()[:1]]


def _pytest_section(name: str, text: str) -> dict[str, str]:
    if name.endswith(".toml"):
        document = tomllib.loads(text)
        table = document.get("tool", document)["pytest"]
        return {key.lower(): _as_text(value) for key, value in table.get("ini_options", table).items()}
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(text)
    return dict(parser["tool:pytest" if name == "setup.cfg" else "pytest"])


def _as_text(value: object) -> str:
    return " ".join(map(str, value)) if isinstance(value, list) else str(value)

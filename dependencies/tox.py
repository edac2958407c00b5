"""What tox does for a project's tests on a plain Python 3, read from its settings without running anything."""

import configparser
import re
import shlex
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ..workspace.files import ProjectFiles

# Any other factor, such as `lowest` or `django22`, picks a variant of the tests or another job.
_PLAIN_FACTORS = {"py", "py3", "test", "tests", "unit", "unittest", "pytest"}
_TEST_ENVIRONMENT = re.compile(r"py\d*|py3\.\d+|py\{.*\}|(?:unit|py)?[-_]?tests?|unit")
_CONDITION = re.compile(r"([\w{}.!,-]+(?:, [\w{}.!,-]+)*):\s+(.*)")
_PLACES = {"toxinidir": ".", "tox_root": ".", "envpython": "python", "env_python": "python", "/": "/", ":": ":"}


@dataclass(frozen=True)
class ToxEnvironment:
    """A substitution that only tox could make stays in its braces."""

    commands: list[list[str]] = field(default_factory=list)
    deps: list[str] = field(default_factory=list)
    """Lines of a requirements file."""
    extras: list[str] = field(default_factory=list)
    """Extras and dependency groups."""
    variables: dict[str, str] = field(default_factory=dict)
    folder: str = "."


def tox_environments(files: ProjectFiles) -> list[ToxEnvironment]:
    """The base environment, then those that are named for tests. Settings that tox could not read give none."""
    with suppress(configparser.Error, ValueError, AttributeError, TypeError):
        for name in ("tox.ini", "setup.cfg"):
            if name in files and "[testenv" in files.text(name):
                return list(_from_ini(files.text(name)))
        if "tox.toml" in files:
            return list(_from_toml(tomllib.loads(files.text("tox.toml"))))
        if "pyproject.toml" in files:
            table = tomllib.loads(files.text("pyproject.toml")).get("tool", {}).get("tox", {})
            return list(_from_ini(table["legacy_tox_ini"]) if "legacy_tox_ini" in table else _from_toml(table))
    return []


def _from_ini(text: str) -> Iterator[ToxEnvironment]:
    parser = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes=["#"])
    parser.read_string(text)

    def lines(section: str, *keys: str) -> list[str]:
        values = (parser.get(place, key, fallback=None) for place in (section, "testenv") for key in keys)
        value = next((value for value in values if value is not None), "")
        for _ in range(5):  # a reference may lead to another
            value = re.sub(r"\{\[([^\]]+)\](\w+)\}", lambda found: parser.get(found[1], found[2], fallback=""), value)
        plain = map(_if_plain, value.replace("\\\n", " ").splitlines())
        return [_substituted(line) for line in plain if line]

    named = [name for name in parser.sections() if _TEST_ENVIRONMENT.fullmatch(name.removeprefix("testenv:"))]
    for section in ["testenv", *(name for name in named if name.startswith("testenv:"))]:
        assignments = (line.partition("=") for line in lines(section, "setenv", "set_env"))
        extras = " ".join([*lines(section, "extras"), *lines(section, "dependency_groups")])
        yield ToxEnvironment(
            commands=[shlex.split(line.lstrip("-! ")) for line in lines(section, "commands")],
            deps=lines(section, "deps"),
            extras=extras.replace(",", " ").split(),
            variables={name.strip(): value.strip() for name, equals, value in assignments if equals},
            folder=next(iter(lines(section, "changedir", "change_dir")), "."),
        )


def _if_plain(line: str) -> str:
    """A line without its condition, or nothing if it is for some other environment."""
    conditional = _CONDITION.fullmatch(line.strip())
    if not conditional:
        return line.strip()
    # A list of Pythons, as in py{27,38}, is for the plain tests too.
    condition = re.sub(r"py\{[^}]*3[^}]*\}", "py3", conditional[1])
    for alternative in re.split(r",\s*(?![^{]*\})", condition):
        factors = alternative.split("-")
        if all((factor.lstrip("!") in _PLAIN_FACTORS) != factor.startswith("!") for factor in factors):
            return conditional[2]
    return ""


def _substituted(text: str) -> str:
    def value(found: re.Match[str]) -> str:
        kind, _, rest = found[1].partition(":")
        if kind == "posargs":
            return rest
        if kind == "env" and ":" in rest:
            return rest.partition(":")[2]
        return _PLACES.get(found[1], found[0])

    for _ in range(3):  # from the innermost outwards
        text = re.sub(r"\{([^{}]*)\}", value, text)
    return re.sub(r"(?<!\S)\[\](?!\S)", "", text)  # the old spelling of {posargs}


def _from_toml(table: dict[str, Any]) -> Iterator[ToxEnvironment]:
    base = table.get("env_run_base", {})
    named: list[dict[str, Any]] = [
        own for name, own in table.get("env", {}).items() if _TEST_ENVIRONMENT.fullmatch(name)
    ]
    for own in [{}, *named]:
        settings = base | own
        variables = settings.get("set_env", {})
        yield ToxEnvironment(
            commands=[_words(command) for command in settings.get("commands", []) if isinstance(command, list)],
            deps=_words(settings.get("deps", [])),
            extras=_words([*settings.get("extras", []), *settings.get("dependency_groups", [])]),
            variables={name: _substituted(value) for name, value in variables.items() if isinstance(value, str)},
            folder=_substituted(settings.get("change_dir", ".")),
        )


def _words(items: list[Any]) -> list[str]:
    """A table among them is a substitution, of which the default is taken."""
    words: list[str] = []
    for item in items:
        default = item.get("default", []) if isinstance(item, dict) else item
        words += [default] if isinstance(default, str) else default
    return [word for word in map(_substituted, words) if word]

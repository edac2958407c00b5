"""pyproject.toml: the standard tables, and those of Poetry, uv, setuptools and Hatch."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from . import toml_entries
from .declarations import TEST_GROUPS, Changes, Fact, Manifest, Place, python_range
from .locations import located_by
from .poetry_versions import pep440_range
from .toml_entries import array_facts, as_list, at, line_of, load, salvage, table_at, table_facts
from .tool_settings import pdm_settings, poetry_settings, uv_settings

_STANDARD = ("project", "dependencies")
_POETRY = ("tool", "poetry", "dependencies")


def read(text: str) -> Manifest:
    document = load(text)
    if isinstance(document, Fact):
        declares = bool(re.search(r"^\s*\[(?:project|tool\.poetry)\b", text, re.MULTILINE))
        return Manifest([document, *(salvage(text) if declares else [])], declares)
    main = _main_list(document)
    facts = list(_python(text, document))
    if main:
        facts += (table_facts if main == _POETRY else array_facts)(text, document, main)
    facts += _dynamic(text, document)
    for group, place in _groups(document):
        facts += (table_facts if place[:2] == _POETRY[:2] else array_facts)(text, document, place, group)
    name = canonicalize_name(str(at(document, ("project", "name")) or at(document, ("tool", "poetry", "name")) or ""))
    settings = [
        *uv_settings(text, table_at(document, ("tool", "uv"))),
        *poetry_settings(text, document),
        *pdm_settings(text, document),
    ]
    return Manifest([with_uv_source(fact, document) for fact in facts], bool(main), name, settings)


def edit(text: str, changes: Changes, append: Sequence[Requirement], group: str = "") -> str:
    """What is appended goes to the group, or else to the main list."""
    document = load(text)
    groups: dict[str, Place] = {canonicalize_name(name): place for name, place in _groups(document)}
    main = _main_list(document) or next((groups[name] for name in (*TEST_GROUPS, "dev") if name in groups), _STANDARD)
    target = groups.get(group, main)
    return toml_entries.edit(text, changes, append, target, as_table=target[:2] == _POETRY[:2])


def with_uv_source(fact: Fact, document: Any) -> Fact:
    """[tool.uv.sources] can send a name to a folder, whose own dependencies then count."""
    sources = {
        canonicalize_name(name): source for name, source in table_at(document, ("tool", "uv", "sources")).items()
    }
    if fact.kind != "requirement" or not sources:
        return fact
    requirement = Requirement(fact.value)
    source = sources.get(canonicalize_name(requirement.name))
    for details in source if isinstance(source, list) else [source]:
        if at(details, ("workspace",)):
            return replace(fact, kind="member")
        if isinstance(details, dict) and "path" in details:
            extras = f"[{','.join(requirement.extras)}]" if requirement.extras else ""
            located = str(located_by(requirement.name, extras, details))
            marker = details.get("marker") or requirement.marker
            return replace(fact, kind="located", value=f"{located} ; {marker}" if marker else located)
    return fact


def _main_list(document: Any) -> Place:
    if at(document, _STANDARD) is not None:
        return _STANDARD
    if table_at(document, _POETRY) or at(document, ("tool", "poetry", "name")):
        return _POETRY
    project = table_at(document, ("project",))
    return _STANDARD if project and "dependencies" not in as_list(project.get("dynamic")) else ()


def _python(text: str, document: Any) -> Iterator[Fact]:
    if (standard := at(document, ("project", "requires-python"))) is not None:
        yield Fact(*python_range(standard), line_of(text, "requires-python"))
    elif poetry := at(document, (*_POETRY, "python")):
        with suppress(ValueError):  # python_range says what is wrong with it
            poetry = pep440_range(str(poetry))
        yield Fact(*python_range(poetry), line_of(text, *_POETRY, "python"))


def _dynamic(text: str, document: Any) -> Iterator[Fact]:
    setuptools = at(document, ("tool", "setuptools", "dynamic"))
    hatch = at(document, ("tool", "hatch", "metadata", "hooks", "requirements_txt", "files"))
    files = {"": at(setuptools, ("dependencies", "file")) or hatch}
    files |= {extra: at(value, ("file",)) for extra, value in table_at(setuptools, ("optional-dependencies",)).items()}
    for group, paths in files.items():
        for path in as_list(paths):
            yield Fact("include", str(path), line_of(text, path), group)


def _groups(document: Any) -> Iterator[tuple[str, Place]]:
    for table in (("project", "optional-dependencies"), ("dependency-groups",)):
        for name in table_at(document, table):
            yield name, (*table, name)
    for name in table_at(document, ("tool", "poetry", "group")):
        yield name, ("tool", "poetry", "group", name, "dependencies")
    for tool in ("poetry", "uv"):
        if at(document, ("tool", tool, "dev-dependencies")):
            yield "dev", ("tool", tool, "dev-dependencies")

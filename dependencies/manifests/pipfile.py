"""Pipenv's Pipfile."""

from collections.abc import Sequence

from packaging.requirements import Requirement

from . import toml_entries
from .declarations import Changes, Fact, Manifest, python_range
from .requirements_slips import named_python
from .toml_entries import at, line_of, load, table_facts
from .tool_settings import pipenv_settings


def read(text: str) -> Manifest:
    document = load(text)
    if isinstance(document, Fact):
        return Manifest([document], declares=True)
    facts = [*table_facts(text, document, ("packages",)), *table_facts(text, document, ("dev-packages",), "dev")]
    version = at(document, ("requires", "python_version")) or at(document, ("requires", "python_full_version"))
    if version:
        facts.append(
            Fact(*python_range(named_python(f"python {version}") or version), line_of(text, "requires", version))
        )
    return Manifest(facts, declares=True, settings=list(pipenv_settings(text, document)))


def edit(text: str, changes: Changes, append: Sequence[Requirement]) -> str:
    return toml_entries.edit(text, changes, append, ("packages",), as_table=True)

"""Inline script metadata (PEP 723): TOML in a block of comments."""

import re
from collections.abc import Sequence
from dataclasses import replace

from packaging.requirements import Requirement

from ...state.text import split_lines
from . import toml_entries
from .declarations import Changes, Fact, Manifest, python_range
from .pyproject_toml import with_uv_source
from .toml_entries import array_facts, line_of, load, salvage, table_at
from .tool_settings import uv_settings

_BLOCK = re.compile(r"^# /// script[ \t]*\n((?:#(?: .*)?\n)*?)# ///[ \t]*$", re.MULTILINE)


def has_block(text: str) -> bool:
    return bool(_BLOCK.search(text))


def read(text: str) -> Manifest:
    block = next(_BLOCK.finditer(text))
    toml = "".join(map(_uncommented, split_lines(block[1])))
    document = load(toml)
    if isinstance(document, Fact):
        facts = [document, *salvage(toml)]
    else:
        facts = [with_uv_source(fact, document) for fact in array_facts(toml, document, ("dependencies",))]
        facts += uv_settings(toml, table_at(document, ("tool", "uv")))
        if "requires-python" in document:
            facts.append(Fact(*python_range(document["requires-python"]), line_of(toml, "requires-python")))
    offset = text.count("\n", 0, block.start(1))
    return Manifest([replace(fact, line=fact.line + offset) for fact in facts], declares=True)


def edit(text: str, changes: Changes, append: Sequence[Requirement]) -> str:
    block = next(_BLOCK.finditer(text))
    before = split_lines(block[1])
    toml = toml_entries.edit("".join(map(_uncommented, before)), changes, append, ("dependencies",))
    as_written = {_uncommented(line): line for line in before}
    after = [as_written.get(line, f"# {line}".rstrip() + "\n") for line in split_lines(toml)]
    return text[: block.start(1)] + "".join(after) + text[block.end(1) :]


def _uncommented(line: str) -> str:
    return line[1:].removeprefix(" ")

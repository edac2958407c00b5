"""setup.cfg. It is scanned by line, since configparser keeps neither positions nor comments."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from packaging.requirements import Requirement

from ...state.text import split_lines
from .declarations import Changes, Fact, Manifest, classify, parse, python_range, spell
from .locations import link_facts

_MAIN = ("options", "install_requires")
_KEY = re.compile(r"\s*([^=:\s][^=:]*)[=:]")
_VALUE = re.compile(r"\s*(.*?)\s*(?:(?<=\s)#.*)?$")


class _Value(NamedTuple):
    """What one line gives to an option. The key's own line comes first, even if it gives nothing."""

    row: int
    start: int
    text: str


def read(text: str) -> Manifest:
    options = _options(split_lines(text))
    facts = list(_entries(options.get(_MAIN, []), ""))
    for (section, key), values in options.items():
        if section == "options.extras_require":
            facts += _entries(values, key)
    if python := options.get(("options", "python_requires")):
        facts.append(Fact(*python_range("".join(value.text for value in python)), python[0].row + 1))
    name = "".join(value.text for value in options.get(("metadata", "name"), []))
    links = options.get(("options", "dependency_links"), [])
    settings = [fact for link in links for fact in link_facts(link.text, link.row + 1)]
    declares = _MAIN in options and not any(fact.kind == "include" and not fact.group for fact in facts)
    return Manifest(facts, declares, name, settings)


def edit(text: str, changes: Changes, append: Sequence[Requirement]) -> str:
    lines = split_lines(text)
    options = _options(lines)
    by_place = {fact.place: new for fact, new in changes.items()}
    for key, values in options.items():
        indent = lines[values[-1].row][: values[-1].start] if values[1:] else _indent(lines[values[0].row]) + "    "
        added = [spell(requirement) for requirement in append] if key == _MAIN else []
        for value in values:
            parts = _parts(value, alone=len(values) == 1)
            now = [by_place.get((value.row, index), part) for index, part in enumerate(parts)]
            kept = [spell(part) if isinstance(part, Requirement) else part for part in now if part]
            if kept != parts or (added and len(parts) > 1):
                lines[value.row] = _rewritten(lines[value.row], value, kept, indent)
        lines[values[-1].row] += "".join(f"{indent}{entry}\n" for entry in added)
    text = "".join(lines)
    return edit(_with_empty_list(text), {}, append) if append and _MAIN not in options else text


def _with_empty_list(text: str) -> str:
    """At the end of its section, where no indented option can be taken for an entry."""
    section = re.search(r"^\[options\].*\n(?:(?!\[).*\n)*", text, re.MULTILINE)
    if section is None:
        return f"{text}\n[options]\ninstall_requires =\n"
    end = section.start() + len(section[0].rstrip("\n")) + 1
    return f"{text[:end]}install_requires =\n{text[end:]}"


def _rewritten(line: str, value: _Value, entries: list[str], indent: str) -> str:
    head, tail = line[: value.start], line[value.start + len(value.text) :]
    if not entries:
        return head.rstrip() + "\n" if head.strip() else ""
    # Beside the key, setuptools would take a marker's semicolon for a separator.
    if head.strip() and (len(entries) > 1 or ";" in entries[0]):
        return head.rstrip() + "".join(f"\n{indent}{entry}" for entry in entries) + tail
    return head + entries[0] + tail


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _options(lines: list[str]) -> dict[tuple[str, str], list[_Value]]:
    options: dict[tuple[str, str], list[_Value]] = {}
    section = ""
    values: list[_Value] = []
    for row, line in enumerate(lines):
        if not line.strip() or line.lstrip().startswith(("#", ";")):
            continue
        if values and len(_indent(line)) > len(_indent(lines[values[0].row])):
            values.append(_value(line, row, 0))
        elif header := re.match(r"\s*\[(.+?)\]", line):
            section, values = header[1], []
        elif key := _KEY.match(line):
            values = options[section, key[1].strip().lower().replace("-", "_")] = [_value(line, row, key.end())]
    return options


def _value(line: str, row: int, start: int) -> _Value:
    match = next(_VALUE.finditer(line, start))
    return _Value(row, match.start(1), match[1])


def _parts(value: _Value, alone: bool) -> list[str]:
    """A value on a single line may list several requirements, between semicolons."""
    parts = value.text.split(";") if alone and not parse(value.text) else [value.text]
    return [part.strip() for part in parts if part.strip()]


def _entries(values: list[_Value], group: str) -> Iterator[Fact]:
    for value in values:
        if value.text.startswith("file:"):
            for path in value.text.removeprefix("file:").split(","):
                yield Fact("include", path.strip(), value.row + 1, group)
            continue
        for index, part in enumerate(_parts(value, alone=len(values) == 1)):
            yield Fact(*classify(part), value.row + 1, group, (value.row, index))

"""conda's environment.yml. Its pip list is a requirements file, an item for each line."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import yaml
from packaging.requirements import Requirement

from ...state.text import split_lines
from . import requirements_txt
from .declarations import CONDA, Changes, Fact, Manifest, parse, spell
from .requirements_slips import named_python

_CONDA_PACKAGE = re.compile(r"(?:[\w./-]+::)?([\w.-]+)\s*(?:(=?)\s*(\d[\w.!+]*?)(?:\.?\*)?(?:[=\s].*)?|(.*))")


def read(text: str) -> Manifest:
    try:
        items = _items(_value(yaml.compose(text, yaml.SafeLoader), "dependencies"))
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        fault = f"this is not valid YAML ({getattr(error, 'problem', 'it cannot be read')})."
        return Manifest([Fact("unreadable", fault, mark.line + 1 if mark else 1)], declares=True)
    facts: list[Fact] = []
    for item in items:
        if isinstance(item, yaml.ScalarNode):
            facts += _conda_facts(item)
        for entry in _items(_value(item, "pip")):
            read = requirements_txt.read(entry.value if isinstance(entry, yaml.ScalarNode) else "")
            facts += [replace(fact, line=entry.start_mark.line + 1, place=_place("pip", entry)) for fact in read.facts]
    return Manifest(facts, declares=bool(items))


def edit(text: str, changes: Changes, append: Sequence[Requirement]) -> str:
    """Nothing is added to a list in brackets; the caller sees that when it reads the result back."""
    if append:
        text = _appended(text, append)
    # What is appended may lie before an entry, so entries are found by their value.
    entries = {(fact.place[0], fact.value): fact for fact in read(text).facts if fact.kind == "requirement"}
    moved = {entries[fact.place[0], fact.value].place: new for fact, new in changes.items()}
    for (_, start, end), new in sorted(moved.items(), key=lambda change: change[0][1], reverse=True):
        head, tail = text[: int(start)], text[int(end) :]
        without_its_line = head[: head.rfind("\n") + 1] + tail.partition("\n")[2]
        text = head + _scalar(new) + tail if new else without_its_line
    return text


def _appended(text: str, append: Sequence[Requirement]) -> str:
    items = _items(_value(yaml.compose(text, yaml.SafeLoader), "dependencies"))
    pips = [entry for item in items for entry in _items(_value(item, "pip"))]
    last = (pips or items)[-1]
    lines = split_lines(text)
    dash = lines[last.start_mark.line][: last.start_mark.column]
    if dash.strip() != "-":
        return text
    added = []
    if not pips:
        added = [] if isinstance(last, yaml.MappingNode) else [f"{dash}pip:\n"]
        dash = "    " + dash
    added += [f"{dash}{_scalar(requirement)}\n" for requirement in append]
    lines.insert(last.start_mark.line + 1, "".join(added))
    return "".join(lines)


def _conda_facts(item: yaml.ScalarNode) -> Iterator[Fact]:
    line, found = item.start_mark.line + 1, _CONDA_PACKAGE.fullmatch(item.value.strip())
    if not found or found[1] == "pip":
        return
    name, _, series, written = found.groups()
    if name == "python":
        if python := named_python(f"python {series}" if series else name + written):
            yield Fact("python", python, line)
        return
    # For conda, `=1.2` means any 1.2.x.
    requirement = parse(f"{name}=={series}.*" if series else name + re.sub(r"(?<=\d)=.*", "", written)) or parse(name)
    if requirement:
        yield Fact("requirement", str(requirement), line, place=_place(CONDA, item))


def _place(part: str, node: yaml.Node) -> tuple[str, int, int]:
    return part, node.start_mark.index, node.end_mark.index


def _scalar(requirement: Requirement) -> str:
    return yaml.safe_dump(spell(requirement), width=10_000).partition("\n")[0]


def _value(node: yaml.Node | None, key: str) -> yaml.Node | None:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    return next((value for name, value in pairs if name.value == key), None)


def _items(node: yaml.Node | None) -> list[yaml.Node]:
    return list(node.value) if isinstance(node, yaml.SequenceNode) else []

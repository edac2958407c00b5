"""The strings of setup.py: a first reading for what must be known before anything runs, and their places for an edit.

What the package really requires is for its build backend to say.
"""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from .declarations import NAMED, Changes, Fact, Manifest, classify, in_quotes, parse, python_range, spell
from .locations import link_facts

_MAIN = "install_requires"
_Sequence = ast.List | ast.Tuple


class _Setup:
    def __init__(self, text: str) -> None:
        with warnings.catch_warnings(action="ignore"):
            self.nodes = list(ast.walk(ast.parse(text)))
        assignments = [node for node in self.nodes if isinstance(node, ast.Assign | ast.AnnAssign)]
        self._variables = {
            getattr(target, "id", ""): node.value
            for node in reversed(assignments)
            for target in (node.targets if isinstance(node, ast.Assign) else [node.target])
        }
        self._calls = [node for node in self.nodes if isinstance(node, ast.Call)]
        names = [(call, getattr(call.func, "id", None) or getattr(call.func, "attr", "")) for call in self._calls]
        self.call = next((call for call, name in names if name == "setup"), None)
        self.arguments = self.mapping(self.call)

    def value(self, node: ast.expr | None) -> ast.expr | None:
        return self._variables.get(node.id) if isinstance(node, ast.Name) else node

    def string(self, node: ast.expr | None) -> str:
        node = self.value(node)
        return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""

    def mapping(self, node: ast.expr | None) -> dict[str, ast.expr]:
        node = self.value(node)
        if isinstance(node, ast.Dict):
            return {self.string(key): value for key, value in zip(node.keys, node.values, strict=True)}
        found: dict[str, ast.expr] = {}
        for keyword in node.keywords if isinstance(node, ast.Call) else []:
            found |= {keyword.arg: keyword.value} if keyword.arg else self.mapping(keyword.value)
        return found

    def lists(self, node: ast.expr | None) -> list[_Sequence]:
        """The literal lists that are added up to a value."""
        node = self.value(node)
        if isinstance(node, ast.BinOp):
            return self.lists(node.left) + self.lists(node.right)
        return [node] if isinstance(node, _Sequence) else []

    def entries(self, node: ast.expr | None) -> list[ast.expr]:
        if node and parse(self.string(node)):
            return [node]
        return [entry for sequence in self.lists(node) for entry in sequence.elts if self.string(entry)]

    def other_strings(self) -> list[ast.expr]:
        """Those that may end up in a computed list. What setup() is given for another purpose does not."""
        others = [node for name, node in self.arguments.items() if name != _MAIN]
        others += self.mapping(self.arguments.get("extras_require")).values()
        taken = {part for node in others for part in ast.walk(self.value(node) or node)}
        taken |= set(self.entries(self.arguments.get(_MAIN)))
        holders = [node.elts for node in self.nodes if isinstance(node, _Sequence | ast.Set)]
        holders += [call.args for call in self._calls if getattr(call.func, "attr", "") == "append"]
        return [node for nodes in holders for node in nodes if node not in taken and self.string(node)]


def read(text: str) -> Manifest:
    try:
        setup = _Setup(text)
        facts = list(_facts(setup))
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        reason = getattr(error, "msg", error)
        return Manifest([Fact("unreadable", f"this is not valid Python ({reason}).", getattr(error, "lineno", 1) or 1)])
    links = setup.entries(setup.arguments.get("dependency_links"))
    settings = [fact for link in links for fact in link_facts(setup.string(link), link.lineno)]
    lists_nothing = setup.call and _MAIN not in text and ("name" in setup.arguments or "setuptools" in text)
    declares = bool(setup.lists(setup.arguments.get(_MAIN)) or lists_nothing)
    return Manifest(facts, declares, canonicalize_name(setup.string(setup.arguments.get("name"))), settings)


def _facts(setup: _Setup) -> Iterator[Fact]:
    groups = {"": setup.arguments.get(_MAIN), "test": setup.arguments.get("tests_require")}
    for key, node in [*groups.items(), *setup.mapping(setup.arguments.get("extras_require")).items()]:
        group, _, marker = key.partition(":")  # the old way to write a marker
        for entry in setup.entries(node):
            text = setup.string(entry)
            text += f" ; {marker}" if marker and ";" not in text else ""
            yield Fact(*classify(text), entry.lineno, group, (entry.lineno, entry.col_offset))
    for entry in setup.other_strings():
        kind, text = classify(setup.string(entry))
        if kind == "requirement":
            yield Fact("mention", text, entry.lineno, place=(entry.lineno, entry.col_offset))
        elif kind == "located" and NAMED.fullmatch(text):
            yield Fact("whereabouts", text, entry.lineno)
    if (node := setup.arguments.get("python_requires")) and (python := setup.string(node)):
        yield Fact(*python_range(python), node.lineno)


def edit(text: str, changes: Changes, append: Sequence[Requirement]) -> str:
    # An addition would move the entries after it, so it waits until those are done.
    setup = _Setup(text)
    main = setup.arguments.get(_MAIN)
    target = setup.lists(main)[-1] if setup.lists(main) else main
    places = {fact.place: new for fact, new in changes.items()}
    end = (target.end_lineno or 0, target.end_col_offset or 0) if target else (0, 0)
    later = {place: new for place, new in places.items() if place >= end}
    text = _changed(text, later)
    for requirement in append:
        text = _appended(text, spell(requirement))
    return _changed(text, {place: new for place, new in places.items() if place not in later})


def _changed(text: str, places: dict[tuple[str | int, ...], Requirement | None]) -> str:
    for place in sorted(places, reverse=True):
        nodes = _Setup(text).nodes
        strings = [node for node in nodes if isinstance(node, ast.Constant | ast.Name)]
        entry = {(node.lineno, node.col_offset): node for node in strings}[int(place[0]), int(place[1])]
        head, old, tail = _around(text, entry)
        if new := places[place]:
            text = head + in_quotes(spell(new), _quote(old)) + tail
        else:
            text = _joined(head, tail, any(isinstance(node, ast.Tuple) and entry in node.elts for node in nodes))
    return text


def _appended(text: str, entry: str) -> str:
    setup, new = _Setup(text), in_quotes(entry, '"')
    main = setup.arguments.get(_MAIN)
    if main is None:
        return _with_keyword(text, setup.call, f"{_MAIN}=[{new}]") if setup.call else text
    if not setup.lists(main):
        head, computed, tail = _around(text, main)
        if setup.entries(main):
            return f"{head}[{computed}, {new}]{tail}"
        # list() would turn a computed string into one package for each letter; a sum fails the build instead.
        computed = computed if isinstance(main, ast.Name | ast.Call | ast.ListComp) else f"({computed})"
        return f"{head}{computed} + [{new}]{tail}"
    sequence = setup.lists(main)[-1]
    if not sequence.elts:
        head, old, tail = _around(text, sequence)
        return head + old[0] + new + ("," if old[0] == "(" else "") + old[1:] + tail
    head, last, tail = _around(text, sequence.elts[-1])
    new, indent = in_quotes(entry, _quote(last)), head.rpartition("\n")[2]
    if indent.strip():
        return f"{head}{last}, {new}{tail}"
    if rest := re.match(r"([ \t]*,)?([ \t]*(?:#.*)?\n)", tail):
        return f"{head}{last}{rest[1] or ','}{rest[2]}{indent}{new}{',' if rest[1] else ''}\n{tail[rest.end() :]}"
    return f"{head}{last},\n{indent}{new}{tail}"


def _with_keyword(text: str, call: ast.Call, keyword: str) -> str:
    if not call.keywords:
        head, empty_call, tail = _around(text, call)
        return f"{head}{empty_call[:-1]}{keyword}){tail}"
    head, last, tail = _around(text, call.keywords[-1])
    indent = head.rpartition("\n")[2]
    if indent.strip():
        return f"{head}{last}, {keyword}{tail}"
    above_its_comment = re.sub(r"(?m)^(?:[ \t]*#.*\n)*[ \t]*\Z", "", head)
    return f"{above_its_comment}{indent}{keyword},\n{head[len(above_its_comment) :]}{last}{tail}"


def _around(text: str, node: ast.expr | ast.keyword) -> tuple[str, str, str]:
    """The text before, of and after a node. Its columns count UTF-8 bytes."""
    data = text.encode()
    starts = [0, *(match.end() for match in re.finditer(b"\n", data))]
    start = starts[node.lineno - 1] + node.col_offset
    end = starts[(node.end_lineno or node.lineno) - 1] + (node.end_col_offset or 0)
    return data[:start].decode(), data[start:end].decode(), data[end:].decode()


def _quote(source: str) -> str:
    return "'" if source.endswith("'") else '"'


def _joined(head: str, tail: str, in_a_tuple: bool) -> str:
    """The text on both sides of a removed entry, without its comma, and without its line if it had one to itself."""
    rest_of_line = re.match(r"[ \t]*,?[ \t]*(?:#.*)?\n", tail)
    if rest_of_line and not head.rpartition("\n")[2].strip():
        return head.rstrip(" \t") + tail[rest_of_line.end() :]
    if comma := re.match(r"[ \t]*,(?:[ \t]*(?=[^\s#]))?", tail):
        return (head.rstrip(" \t") if rest_of_line else head) + tail[comma.end() :]
    if head.endswith(".append("):
        return head.removesuffix("append(") + "extend([]" + tail
    return (head.rstrip(" ") if in_a_tuple else re.sub(r",[ \t]*\Z", "", head)) + tail  # a tuple of one needs its comma

"""setup.py, as far as its syntax tree tells. It is never run."""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence

from packaging.requirements import Requirement

from .declarations import Changes, Fact, Manifest, classify, in_quotes, python_range, spell
from .locations import link_facts

_Sequence = ast.List | ast.Tuple


class _Setup:
    """The arguments of the `setup()` call."""

    def __init__(self, text: str) -> None:
        with warnings.catch_warnings(action="ignore"):
            self.nodes = list(ast.walk(ast.parse(text)))
        self._code = ast.dump(self.nodes[0])
        self.arguments: dict[str, ast.expr] = {}
        self.calls: list[ast.Call] = []
        for node in self.nodes:
            if isinstance(node, ast.Call) and "setup" in (getattr(node.func, "id", ""), getattr(node.func, "attr", "")):
                self.arguments |= self._keywords(node)
                self.calls.append(node)

    @property
    def needs_nothing(self) -> bool:
        """Whether it plainly describes a package with no `install_requires`."""
        if len(self.calls) != 1 or "install_requires" in self._code or {"pbr", "d2to1"} & self.arguments.keys():
            return False
        if any(not (keyword.arg or self.mapping(keyword.value)) for keyword in self.calls[0].keywords):
            return False  # its arguments are computed
        return "name" in self.arguments or ("setuptools" in self._code and not self.calls[0].args)

    def _keywords(self, call: ast.Call) -> dict[str, ast.expr]:
        found: dict[str, ast.expr] = {}
        for keyword in call.keywords:
            found |= {keyword.arg: keyword.value} if keyword.arg else self.mapping(keyword.value)
        return found

    def value(self, node: ast.expr | None) -> ast.expr | None:
        """A variable that is assigned once stands for what it was given."""
        if not isinstance(node, ast.Name):
            return node
        values = [
            each.value
            for each in self.nodes
            if isinstance(each, ast.Assign | ast.AnnAssign)
            for target in (each.targets if isinstance(each, ast.Assign) else [each.target])
            if isinstance(target, ast.Name) and target.id == node.id
        ]
        return values[0] if len(values) == 1 else None

    def string(self, node: ast.expr | None) -> str:
        node = self.value(node)
        return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""

    def mapping(self, node: ast.expr | None) -> dict[str, ast.expr]:
        node = self.value(node)
        if isinstance(node, ast.Dict):
            return {self.string(key): value for key, value in zip(node.keys, node.values, strict=True)}
        return {each.arg: each.value for each in node.keywords if each.arg} if isinstance(node, ast.Call) else {}

    def lists(self, node: ast.expr | None, depth: int = 0) -> list[_Sequence | None]:
        """The literal lists that add up to a value; None for each part that only running it would tell."""
        value = self.value(node)
        if isinstance(value, ast.BinOp) and isinstance(value.op, ast.Add) and depth < 8:
            return self.lists(value.left, depth + 1) + self.lists(value.right, depth + 1)
        if not isinstance(value, _Sequence):
            return [None]
        return [value, None] if isinstance(node, ast.Name) and self._grows(node.id) else [value]

    def _grows(self, name: str) -> bool:
        subjects: list[ast.expr] = [node.target for node in self.nodes if isinstance(node, ast.AugAssign)]
        subjects += [node.value for node in self.nodes if isinstance(node, ast.Attribute)]
        return any(isinstance(subject, ast.Name) and subject.id == name for subject in subjects)


def read(text: str) -> Manifest:
    try:
        setup = _Setup(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        reason = getattr(error, "msg", error)
        return Manifest([Fact("unreadable", f"this is not valid Python ({reason}).", getattr(error, "lineno", 1) or 1)])
    main = setup.arguments.get("install_requires")
    groups = {"": main, "test": setup.arguments.get("tests_require")}
    facts: list[Fact] = []
    for key, node in [*groups.items(), *setup.mapping(setup.arguments.get("extras_require")).items()]:
        group, _, marker = key.partition(":")  # the old way to write a marker
        facts += _entries(setup, node, group, marker) if node else []
    if (node := setup.arguments.get("python_requires")) and (python := setup.string(node)):
        facts.append(Fact(*python_range(python), node.lineno))
    links = [link for each in setup.lists(setup.arguments.get("dependency_links")) if each for link in each.elts]
    settings = [fact for link in links for fact in link_facts(setup.string(link), link.lineno)]
    declares = any(setup.lists(main)) or setup.needs_nothing
    return Manifest(facts, declares, setup.string(setup.arguments.get("name")), settings)


def _entries(setup: _Setup, node: ast.expr, group: str, marker: str) -> Iterator[Fact]:
    for sequence in setup.lists(node):
        for entry in sequence.elts if sequence else [None]:
            if entry and (text := setup.string(entry)):
                text += f" ; {marker}" if marker and ";" not in text else ""
                yield Fact(*classify(text), entry.lineno, group, (entry.lineno, entry.col_offset))
            else:
                yield Fact(
                    "note", "SAGE does not run setup.py, so it leaves out what is computed here.", node.lineno, group
                )


def edit(text: str, changes: Changes, append: Sequence[Requirement]) -> str:
    before = read(text).facts
    for requirement in append:
        if _Setup(text).needs_nothing:
            text = _with_empty_list(text, _Setup(text).calls[0])
        setup = _Setup(text)
        main = [sequence for sequence in setup.lists(setup.arguments.get("install_requires")) if sequence]
        text = _appended(text, main[-1], spell(requirement)) if main else text
    # An addition moves the entries after it. Working from the end then leaves the others where they are.
    added = set(map(str, append)) - {fact.value for fact in before if not fact.group}
    now = [fact for fact in read(text).facts if fact.group or fact.value not in added]
    by_place = {moved.place: changes[fact] for fact, moved in zip(before, now, strict=False) if fact in changes}
    for place in sorted(by_place, reverse=True):
        sequence, entry = next(
            (node, entry)
            for node in _Setup(text).nodes
            if isinstance(node, _Sequence)
            for entry in node.elts
            if (entry.lineno, entry.col_offset) == place
        )
        head, old, tail = _around(text, entry)
        new = by_place[place]
        text = head + in_quotes(spell(new), _quote(old)) + tail if new else _joined(head, tail, sequence)
    return text


def _with_empty_list(text: str, call: ast.Call) -> str:
    if not call.keywords:
        head, empty_call, tail = _around(text, call)
        return f"{head}{empty_call[:-1]}install_requires=[]){tail}"
    head, last, tail = _around(text, call.keywords[-1])
    indent = head.rpartition("\n")[2]
    if indent.strip():
        return f"{head}{last}, install_requires=[]{tail}"
    return f"{head}install_requires=[],\n{indent}{last}{tail}"


def _around(text: str, node: ast.expr | ast.keyword) -> tuple[str, str, str]:
    """The text before, of and after a node. Its columns count UTF-8 bytes."""
    data = text.encode()
    starts = [0, *(match.end() for match in re.finditer(b"\n", data))]
    start = starts[node.lineno - 1] + node.col_offset
    end = starts[(node.end_lineno or node.lineno) - 1] + (node.end_col_offset or 0)
    return data[:start].decode(), data[start:end].decode(), data[end:].decode()


def _quote(source: str) -> str:
    return "'" if source.endswith("'") else '"'


def _joined(head: str, tail: str, sequence: _Sequence) -> str:
    """The text on both sides of a removed entry, without its comma, and without its line if it had one to itself."""
    rest_of_line = re.match(r"[ \t]*,?[ \t]*(?:#.*)?\n", tail)
    if rest_of_line and not head.rpartition("\n")[2].strip():
        return head.rstrip(" \t") + tail[rest_of_line.end() :]
    if comma := re.match(r"[ \t]*,(?:[ \t]*(?=[^\s#]))?", tail):
        return (head.rstrip(" \t") if rest_of_line else head) + tail[comma.end() :]
    # A tuple of one needs its comma.
    return (re.sub(r",[ \t]*\Z", "", head) if isinstance(sequence, ast.List) else head.rstrip(" ")) + tail


def _appended(text: str, sequence: _Sequence, entry: str) -> str:
    if not sequence.elts:
        head, old, tail = _around(text, sequence)
        return head + old[0] + in_quotes(entry, '"') + ("," if old[0] == "(" else "") + old[1:] + tail
    head, last, tail = _around(text, sequence.elts[-1])
    new, indent = in_quotes(entry, _quote(last)), head.rpartition("\n")[2]
    if indent.strip():
        return f"{head}{last}, {new}{tail}"
    if rest := re.match(r"([ \t]*,)?([ \t]*(?:#.*)?\n)", tail):
        return f"{head}{last}{rest[1] or ','}{rest[2]}{indent}{new}{',' if rest[1] else ''}\n{tail[rest.end() :]}"
    return f"{head}{last},\n{indent}{new}{tail}"

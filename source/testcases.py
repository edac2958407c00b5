"""The test functions in a file, by the names that pytest gives them, such as `TestCart::test_total`."""

import ast
from collections.abc import Collection
from typing import TypeGuard

from ..state.paths import function_of
from ..state.text import split_lines
from .source import Source, binding, first_line
from .syntax import top_statements

Function = ast.FunctionDef | ast.AsyncFunctionDef


def cases_in(text: str) -> dict[str, Function]:
    found: dict[str, Function] = {}
    for node in top_statements(text):
        if isinstance(node, ast.ClassDef):
            found |= {f"{node.name}::{member.name}": member for member in node.body if _is_test(member)}
        elif _is_test(node):
            found[node.name] = node
    return found


def _is_test(node: ast.stmt) -> TypeGuard[Function]:
    if not isinstance(node, Function) or not node.name.startswith("test"):
        return False
    return not any("fixture" in ast.unparse(decorator).partition("(")[0] for decorator in node.decorator_list)


def case_name(test: str) -> str:
    """From a test's id. Empty for a whole file's."""
    return function_of(test).partition("::")[2]


def differing_cases(old: str, new: str) -> list[str]:
    """Those in `new` that `old` lacks or has in another form."""
    before = {name: ast.dump(node) for name, node in cases_in(old).items()}
    return [name for name, node in cases_in(new).items() if before.get(name) != ast.dump(node)]


def without_cases(text: str, names: Collection[str]) -> str:
    """A class that is left empty goes too."""
    gone: list[ast.stmt] = [node for name, node in cases_in(text).items() if name in names]
    for node in top_statements(text):
        if isinstance(node, ast.ClassDef) and all(member in gone for member in node.body):
            gone = [*(other for other in gone if other not in node.body), node]
    lines = split_lines(text)
    for node in sorted(gone, key=lambda node: -node.lineno):
        start = first_line(node) - 1
        while start and (not lines[start - 1].strip() or lines[start - 1].lstrip().startswith("#")):
            start -= 1
        del lines[start : node.end_lineno]
    return "".join(lines)


def only_cases(text: str, names: Collection[str]) -> str:
    """With the file's imports and helpers. All of it, if it has none of those names."""
    cases = cases_in(text).keys()
    return without_cases(text, cases - set(names)) if cases & set(names) else text


def with_case_from(old: str, new: str, name: str) -> str:
    """`old` with that one test as `new` has it, and with the imports that this needs."""
    from .editing import with_import  # LibCST takes long to load

    now = cases_in(new)[name]
    source, proposed = Source(_spliced(old, new, [name])), Source(new)
    used = {node.id for node in ast.walk(now) if isinstance(node, ast.Name)}
    missing = used - source.defined_names() - source.aliases.keys()
    for statement in proposed.tree.body:
        if not isinstance(statement, ast.Import | ast.ImportFrom):
            continue
        if any(binding(statement, alias)[0] in missing for alias in statement.names):
            source = Source(with_import(source.text, ast.unparse(statement)))
    return source.text


def with_shared_from(old: str, new: str) -> str:
    """The tests of `old`, among the imports, constants, fixtures and helpers of `new`."""
    return _spliced(new, old, differing_cases(new, old))


def _spliced(text: str, other: str, names: Collection[str]) -> str:
    was, now = cases_in(text), cases_in(other)
    lines = split_lines(text)
    for name in sorted(was.keys() & names, key=lambda name: -was[name].lineno):
        lines[_span(was[name])] = ["".join(split_lines(other)[_span(now[name])]).rstrip("\n") + "\n"]
    return "".join(lines)


def _span(node: ast.stmt) -> slice:
    return slice(first_line(node) - 1, node.end_lineno)

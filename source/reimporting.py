"""Keeping a file's imports in step with a rewrite."""

import ast
from collections.abc import Iterator

from .source import Source, Splice, binding


def spelling(name: str, source: Source, needed_imports: set[str], bare: bool) -> str:
    """How this file can write an absolute name, `bare` if it replaces a bare one. Adds the import that this needs."""
    parent, _, last = name.rpartition(".")
    known = {target: alias for alias, target in source.aliases.items()}
    if not parent or name in known:
        return known.get(name, name)
    if parent in known:
        return f"{known[parent]}.{last}"
    taken = source.defined_names() | source.aliases.keys()
    imports_from_there = any(target.rpartition(".")[0] == parent for target in known)
    is_same_name = source.aliases.get(last, "").endswith(f".{last}")
    if (imports_from_there and last not in taken) or (
        bare and parent.islower() and (is_same_name or last not in taken)
    ):
        needed_imports.add(f"from {parent} import {last}")
        return last
    # `from a import b` serves whether b is a submodule or an object.
    package, _, holder = parent.rpartition(".")
    if package in known and holder[0].isupper():
        return f"{known[package]}.{holder}.{last}"
    alias = f"{holder}_" if holder in taken else holder
    statement = f"from {package} import {holder}" if package else f"import {holder}"
    needed_imports.add(statement + f" as {alias}" * (alias != holder))
    return f"{alias}.{last}"


def mended_imports(text: str, needed: set[str], old: str | None, moved_to: str | None, edited: bool) -> str:
    """Add the `needed` imports, in the place of an import of `old` that nothing uses any more."""
    source = Source(text)
    if not source.tree.body or not (edited or moved_to):
        return text
    pending = sorted(needed)
    splices = list(_follow_module(source, old, moved_to)) if old and moved_to else []
    used = {node.id for node in source.nodes if isinstance(node, ast.Name)}
    for statement in source.imports:
        for alias in statement.names if isinstance(statement, ast.ImportFrom) else ():
            name, target = binding(statement, alias)
            is_rebound = any(line.endswith(f" import {name}") for line in pending)
            if target == old and (name not in used or is_rebound) and isinstance(statement, ast.ImportFrom):
                if not edited and moved_to and "." in moved_to:  # it may be imported for other files to use
                    module, _, member = moved_to.rpartition(".")
                    pending.append(f"from {module} import {member}" + f" as {name}" * (name != member))
                splices.append(_replace_alias(source, statement, alias, pending))
                pending = []
    return source.spliced([*splices, *map(source.importing, pending)])


def _follow_module(source: Source, old: str, new: str) -> Iterator[Splice]:
    """When a whole module has moved."""
    for statement in source.imports:
        modules = (
            [statement.module or ""] if isinstance(statement, ast.ImportFrom) else [a.name for a in statement.names]
        )
        if any(f"{module}.".startswith(f"{old}.") for module in modules):
            yield source.replacing(statement, source.segment(statement).replace(old, new, 1))


def _replace_alias(source: Source, statement: ast.ImportFrom, alias: ast.alias, lines: list[str]) -> Splice:
    prefix = f"from {statement.module} import "
    if len(lines) == 1 and lines[0].startswith(prefix):
        return source.replacing(alias, lines[0].removeprefix(prefix))
    others = [ast.unparse(other) for other in statement.names if other is not alias]
    kept = [prefix + ", ".join(others)] * bool(others) + lines
    return (
        source.replacing(statement, f"\n{source.indent(statement)}".join(kept)) if kept else source.removing(statement)
    )

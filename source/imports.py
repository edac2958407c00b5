"""What a project's files import, from each other and from outside."""

import ast
import posixpath
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from ..workspace.files import ProjectFiles
from .syntax import parse

_PLATFORM_TEST = re.compile(
    r"TYPE_CHECKING|version_info|sys\.(platform|version)|os\.name|python_version|(?i:(\b|_)py(thon)?_?[23]\d*k?\b)"
)


@dataclass(frozen=True)
class Import:
    module: str
    names: tuple[str, ...] = ()
    level: int = 0
    line: int = 0
    optional: bool = False
    """Whether the code copes without it."""


@lru_cache(maxsize=4096)
def imports_in(source: str) -> tuple[Import, ...]:
    tree = parse(source)
    if tree is None:  # a syntax error must not change what gets installed
        found = re.findall(
            r"^[ \t]*(?:from (\w[\w.]*) import |import (\w[\w.]*)\s*(?:$|as |,|#))", source, re.MULTILINE
        )
        return tuple(Import(first or second) for first, second in found)
    return tuple(_imports_under(tree, optional=False))


def _imports_under(node: ast.AST, optional: bool) -> Iterator[Import]:
    match node:
        case ast.Import(names=names):
            yield from (Import(alias.name, line=node.lineno, optional=optional) for alias in names)
        case ast.ImportFrom(module=module, names=names, level=level):
            yield Import(module or "", tuple(alias.name for alias in names), level, node.lineno, optional)
        case ast.expr():
            pass
        case _:
            guarded = optional or guards_imports(node)
            for child in ast.iter_child_nodes(node):
                yield from _imports_under(child, guarded)


def depends_on_platform(node: ast.AST) -> bool:
    """An `if` with a branch that is not meant for this Python or this system."""
    return isinstance(node, ast.If) and asks_for_the_platform(node.test)


def asks_for_the_platform(condition: ast.expr) -> bool:
    return bool(_PLATFORM_TEST.search(ast.unparse(condition)))


def guards_imports(node: ast.AST) -> bool:
    if isinstance(node, ast.If):
        return depends_on_platform(node)
    handlers = node.handlers if isinstance(node, ast.Try) else []
    return any(handler.type and re.search("Import|ModuleNotFound", ast.unparse(handler.type)) for handler in handlers)


def local_files(files: ProjectFiles, importer: str, found: Import) -> list[str]:
    """The project's files that this import loads, the module itself last among its packages."""
    here = posixpath.dirname(importer)
    if found.level:
        roots = [posixpath.join(here, *[".."] * (found.level - 1))]
    else:
        roots = [posixpath.dirname(files.project.entry_point), "", "src"]
        # Inside a package, a module that is named like a library does not hide it.
        top = found.module.partition(".")[0]
        means_a_library = top in sys.stdlib_module_names or importer == f"{here}/{top}.py"
        if not (means_a_library and f"{here}/__init__.py" in files):
            roots.append(here)
    parts = found.module.split(".") if found.module else []
    shortest = 0 if found.level else 1  # a relative import also loads the package that it starts from
    modules = [parts[:length] for length in range(shortest, len(parts) + 1)]
    modules += [[*parts, name] for name in found.names]
    for root in roots:
        stems = [posixpath.join(root, *module) for module in modules]
        paths = [posixpath.normpath(stem + ending) for stem in stems for ending in (".py", "/__init__.py")]
        if loaded := [path for path in paths if path in files]:
            return loaded
    return []


def reachable(files: ProjectFiles, roots: Iterable[str], limit: int | None = None, surely: bool = False) -> list[str]:
    """The roots and what they import, nearest first. `surely` follows no optional import."""
    order = [root for root in dict.fromkeys(roots) if root in files]
    seen = set(order)
    for path in order:
        if limit is not None and len(order) >= limit:
            break
        for found in imports_in(files.text(path)):
            if surely and found.optional:
                continue
            new = [loaded for loaded in local_files(files, path, found) if loaded not in seen]
            seen.update(new)
            order += new
    return order[:limit]


def own_module_names(paths: Iterable[str]) -> set[str]:
    return {part for path in paths if path.endswith(".py") for part in path.removesuffix(".py").split("/")}

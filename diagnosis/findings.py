"""Faults that can be seen without running anything, so that one repair can mend several."""

import ast
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

from ..dependencies.packages import is_usually_local, shadows_a_library
from ..source.imports import imports_in, local_files, reachable
from ..source.source import Source
from ..source.syntax import is_too_large, parse
from ..source.undefined import undefined_names
from ..state.diagnosis import Failure
from ..workspace.files import ProjectFiles

_MOST_FILES = 40
_MOST_FINDINGS = 6


def static_findings(files: ProjectFiles, failure: Failure) -> list[str]:
    """In the files on the stack and those near them, leaving out the line that has already failed."""
    roots = [*(frame.path for frame in reversed(failure.frames)), files.project.entry_point, *files.project.files]
    failing = {(frame.path, frame.line) for frame in failure.frames[-1:]}
    python = set(files.python)
    paths = reachable(files, (root for root in roots if root in python), limit=_MOST_FILES)
    found = []
    for path in paths:
        found += [f"{path}:{line}: {text}" for line, text in _in_file(files, path) if (path, line) not in failing]
    return list(dict.fromkeys(found))[:_MOST_FINDINGS]


def _in_file(files: ProjectFiles, path: str) -> Iterator[tuple[int, str]]:
    if is_too_large(files.text(path)):
        return
    if parse(files.text(path)):
        yield from ((found.line, found.message) for found in undefined_names(files.text(path), path))
        yield from _bad_imports(files, path)
    else:
        yield from _syntax_error(files.text(path))


@lru_cache(maxsize=512)  # it is asked again for each cause of each attempt
def _syntax_error(text: str) -> list[tuple[int, str]]:
    try:
        with warnings.catch_warnings(action="ignore"), suppress(ValueError, RecursionError, MemoryError):
            ast.parse(text)
    except SyntaxError as error:
        return [(error.lineno or 1, f"syntax error: {error.msg}")]
    return []


def _bad_imports(files: ProjectFiles, path: str) -> Iterator[tuple[int, str]]:
    for found in imports_in(files.text(path)):
        loaded = local_files(files, path, found)
        if not loaded and not found.optional and (found.level or is_usually_local(found.module)):
            yield found.line, f"the project has no module {found.module}"
        if path in loaded and not found.level and shadows_a_library(path) and path.endswith(f"{found.module}.py"):
            yield found.line, f"this file imports itself in place of the library {found.module}, so rename it"
            continue
        module = next((name for name in loaded if name.endswith(found.module.replace(".", "/") + ".py")), None)
        if module and found.module and found.names:
            yield from ((found.line, text) for text in _undefined(found.names, module, Source(files.text(module))))


def _undefined(names: Sequence[str], module: str, source: Source) -> Iterator[str]:
    known = source.defined_names() | set(source.aliases)
    if not source.tree.body or known & {"*", "__getattr__"}:
        return
    offered = ", ".join(node.name for node in source.tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef))
    for name in set(names) - known - {"*"}:
        fault = f"{module} does not define {name}"
        yield f"{fault}; it has {offered[:200]}" if offered else fault
